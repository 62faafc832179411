"""``resolve`` on real repositories: what it merges without asking."""

import json
import shutil

import pytest
from branches import Team
from support import editing, put

from contextkit import writer
from contextkit.evidence import Judge
from contextkit.memory.loading import load_snapshot
from contextkit.testing import junit

BOTH_STARTED = {"T-001": ("Cards", "working"), "T-002": ("Refund", "working")}


def start_one_each(team):
    return lambda: team.start("Cards"), lambda: team.start("Refund")


@pytest.mark.parametrize("on", ["main", "work"])
def test_moves_of_two_tasks_are_both_kept_and_main_keeps_its_numbers(team, on):
    team.merge(*start_one_each(team), on=on)
    assert team.resolve().merged == ("WF-0001",)
    store = team.scope().store
    assert team.board() == BOTH_STARTED and store.revision == 4
    assert [(e.id, e.revision) for e in store.events] == [("WF-0001:T-001:r3", 3), ("WF-0001:T-002:r4", 4)]
    before = team.everything()
    assert not writer.resolve(team.root).changed and team.everything() == before


@pytest.mark.parametrize(
    ("on", "arguments", "operation"),
    [
        ("work", "rebase main", "rebase"),
        ("work", "rebase --apply main", "rebase"),
        ("main", "cherry-pick work", "cherry-pick"),
        ("main", "merge --squash work", "squash"),
        ("main", "merge -s recursive work", "merge"),
        ("main", "-c merge.conflictStyle=diff3 merge work", "merge"),
    ],
)
def test_each_way_of_combining(team, on, arguments, operation):
    team.fork(*start_one_each(team), on=on)
    team.git(*arguments.split(), check=False)
    assert team.resolve(against=["main"]).operation == operation
    assert team.board() == BOTH_STARTED


def test_uncommitted_work_that_was_put_aside(team):
    team.fork(lambda: team.on().task("Search"), [], on="work")
    team.on().task("Tax").finish(evidence=["reports/gone.md"])
    writer.waive(team.root, "shop", "broken-evidence", task_id="T-003", reason="Lost", actor="lead")
    team.on().advance("prd")
    team.git("merge", "--autostash", "main", check=False)
    done = writer.resolve(team.root)
    assert (done.operation, len(done.warnings)) == ("stash", 1)
    assert team.board()["T-004"] == ("Tax", "done") and team.scope().state.phase == "prd"
    assert team.verdicts()["Tax"] == ("broken", "broken-evidence")
    assert team.git("ls-files", "--unmerged") == ""


def test_markers_that_were_committed(team):
    team.merge(*start_one_each(team))
    team.git.commit("Merge")
    team.git.commit("Later")
    assert team.resolve(against=["work"]).operation == "committed"
    assert team.board() == BOTH_STARTED


def test_a_crlf_checkout_of_a_project_in_a_sub_folder_of_a_worktree(tmp_path):
    team = Team(tmp_path / "repository", inside="apps/-shop [x]")
    team.fork(*start_one_each(team))
    team.git("config", "core.autocrlf", "true")
    team.git("worktree", "add", "-q", tmp_path / "tree", "work")
    team.git.folder, team.root = tmp_path / "tree", tmp_path / "tree/apps/-shop [x]"
    team.git("merge", "main", check=False)
    assert b"\r\n<<<<<<<" in next(team.root.rglob("tasks.json")).read_bytes()
    assert team.resolve().warnings == () and team.board() == BOTH_STARTED


@pytest.mark.parametrize("on", ["main", "work"])
def test_a_task_that_took_a_taken_id_moves_with_its_events_dependants_and_records(team, on):
    seen = {}

    def main():
        search = team.on().task("Search").finish(evidence=["reports/lost.md"])
        search.amend("Also this", add=["https://example.org/runs/1"])
        seen.update(team.verdicts())

    def work():
        scope = team.on()
        tax = scope.task("Tax").finish(evidence=["reports/lost.md"])
        scope.task("Invoice", depends_on=[tax.id]).finish(evidence=["reports/typo.xml"]).amend(
            "A typo", remove=["reports/typo.xml"], add=[scope.report("junit.xml", junit())]
        )
        writer.waive(team.root, "shop", "broken-evidence", task_id=tax.id, reason="Lost", actor="lead")
        seen.update(team.verdicts())

    team.merge(main, work, on=on)
    (warning,) = team.resolve().warnings
    assert warning.endswith('("Tax") is now T-005')
    tasks = {task.title: task for task in team.scope().tasks}
    assert (tasks["Search"].id, tasks["Invoice"].id, tasks["Invoice"].depends_on) == (
        "T-003",
        "T-004",
        ("T-005",),
    )
    assert team.verdicts() == seen
    assert [seen[title] for title in ("Search", "Tax", "Invoice")] == [
        ("broken",),
        ("broken", "broken-evidence"),
        ("verified",),
    ]
    assert len(list(team.file("reports/records").iterdir())) == 3
    before = team.everything()
    assert not writer.resolve(team.root).changed and team.everything() == before


def test_later_commits_of_a_rebase_follow_a_task_to_its_new_id(team):
    steps = [
        lambda: team.on().task("Tax"),
        lambda: team.task("Tax").finish().amend("One", add=["https://example.org/1"]),
        lambda: team.task("Tax").amend("Two", remove=["https://example.org/1"]),
        lambda: team.on().task("Invoice", depends_on=["T-003"]),
    ]
    team.fork(lambda: team.on().task("Search"), steps, on="work")
    team.git("rebase", "main", check=False)
    for _ in steps:
        team.resolve(against=["main"])
        team.git("rebase", "--continue", check=False)
    assert team.git("branch", "--show-current") == "work"
    assert list(team.board().values())[2:] == [("Search", "backlog"), ("Tax", "done"), ("Invoice", "backlog")]
    assert team.scope().tasks[4].depends_on == ("T-004",)
    records = [json.loads(file.read_bytes()) for file in sorted(team.file("reports/records").iterdir())]
    records.sort(key=lambda record: record["revision"])
    assert [(r["taskId"], r["reason"]) for r in records] == [("T-004", "One"), ("T-004", "Two")]
    assert team.scope().events[-1].revision < records[0]["revision"] < records[1]["revision"]


@pytest.mark.parametrize(
    ("on", "arguments"), [("main", "merge work"), ("work", "merge main"), ("work", "rebase main")]
)
def test_grades_that_rest_on_gits_history_stay_as_they_were(team, on, arguments):
    seen = {}

    def submit():
        for title in ("Rewritten", "Reused"):
            scope = team.on()
            scope.task(title).move("working", "testing", evidence=[scope.report(f"{title}.md", "First try")])

    def reject():
        for title in ("Rewritten", "Reused"):
            team.task(title).reject("Not yet")

    def finish():
        team.file("reports/Rewritten.md").write_text("Second try")
        for title in ("Rewritten", "Reused"):
            team.task(title).finish(evidence=[f"reports/{title}.md"])
        seen.update(team.verdicts())

    team.fork(lambda: team.on().task("Search").move("working"), [submit, reject, finish], on=on)
    team.git(*arguments.split(), check=False)
    while team.git("ls-files", "--unmerged"):
        team.resolve(against=["main"])
        team.git(arguments.split()[0], "--continue", check=False)
    assert (seen["Rewritten"], seen["Reused"]) == (("asserted",), ("reused",))
    assert team.verdicts() == seen | {"Search": (None,)}


def test_a_sign_off_and_its_waivers_follow_a_task_and_no_longer_hold(team, command):
    team.close()

    def work():
        tax = team.on().task("Tax").finish(evidence=["reports/lost.md"])
        writer.waive(team.root, "shop", "broken-evidence", task_id=tax.id, reason="Lost", actor="lead")
        writer.sign_off(team.root, "shop", actor="lead")

    team.merge(lambda: team.on().task("Search").finish(), work)
    assert "contextkit signoff WF-0001" in team.resolve().warnings[1]
    assert command("verify", "shop", "--root", team.root).code == 1


def test_both_sides_reopen_a_completed_workflow(team):
    team.close()
    team.on().complete()
    team.merge(
        lambda: team.task("Cards").reject("Amex fails"), lambda: team.task("Refund").reject("Too slow")
    )
    team.resolve()
    assert (team.scope().status, [task.status for task in team.scope().tasks]) == ("working", ["backlog"] * 2)


def test_both_sides_amend_the_qa_of_a_completed_workflow(team):
    team.close()
    team.on().complete()

    def amend(number):
        url = f"https://example.org/runs/{number}"
        return lambda: writer.amend_qa_evidence(team.root, "shop", add=[url], reason="Rerun", actor="qa")

    team.merge(amend(1), amend(2))
    team.resolve()
    scope, judge = team.scope(), Judge(load_snapshot(team.root).layout)
    assert len(scope.state.qa.evidence_refs) == 3 and scope.status == "done"
    assert [each.revision for each in judge.applied(scope)[None]] == [
        scope.state.revision - 1,
        scope.state.revision,
    ]


def test_work_that_was_cherry_picked_earlier_is_not_doubled(team):
    team.fork(
        lambda: team.start("Cards"),
        [lambda: team.on().task("Tax").move("working"), lambda: team.task("Tax").move("testing")],
    )
    team.git("cherry-pick", "work~1", check=False)
    team.resolve()
    team.git.commit()
    team.git("merge", "work", check=False)
    team.resolve()
    assert team.board()["T-003"] == ("Tax", "testing") and len(team.scope().events) == 3


def test_different_fields_of_one_task_combine(team):
    team.merge(lambda: team.start("Cards"), lambda: team.call(writer.update_task, "Cards", priority="P0"))
    team.resolve()
    assert (team.scope().tasks[0].status, team.scope().tasks[0].priority) == ("working", "P0")


def test_a_store_that_git_merged_without_a_conflict_gets_a_revision_of_its_own(team):
    for title in "ABCDEFGH":
        team.on().task(title)

    def retitle(title):
        return lambda: team.call(writer.update_task, title, title=f"{title} again")

    team.merge(retitle("A"), retitle("H"))
    assert team.git("ls-files", "--unmerged") == "" and team.scope().store.revision == 11
    team.resolve()
    assert team.scope().store.revision == 12 and team.board()["T-010"][0] == "H again"


def test_state_keeps_the_later_phase_the_blockers_and_unknown_keys(team):
    def change(key, step):
        step()
        with editing(team.file("workflow-state.json")) as state:
            state["team"] = {key: True}

    def block():
        writer.block_workflow(team.root, "shop", "No keys", now=team.history.tick())

    team.merge(lambda: change("a", lambda: team.on().advance("spec")), lambda: change("b", block))
    team.resolve()
    expected = {"status": "blocked", "phase": "spec", "blockers": ["No keys"], "revision": 3}
    assert team.state().items() >= (expected | {"team": {"a": True, "b": True}}).items()


@pytest.mark.parametrize("owned", [False, True])
@pytest.mark.parametrize("on", ["main", "work"])
def test_a_package_that_one_side_moved_to_done_gets_the_others_files(tmp_path, on, owned):
    team = Team(tmp_path / "repository", owned=owned)
    team.close()
    owner = {"owner": "OP-0001"} if owned else {}

    def work():
        team.on().report("late/notes.md", "Worth keeping")
        team.task("Cards").amend("A better run", add=["https://example.org/runs/2"])
        team.file("spec.md").write_text("# The real spec\n")
        team.history.workflow("Search", **owner).task("Rank")

    team.merge(lambda: team.on().complete(), work, on=on)
    team.resolve()
    assert team.scope().place.in_done and team.scope().status == "done"
    assert team.file("reports/late/notes.md").read_text() == "Worth keeping"
    assert team.file("spec.md").read_text() == "# The real spec\n"
    assert "https://example.org/runs/2" in team.scope().tasks[0].evidence_refs
    assert team.board("search") == {"T-001": ("Rank", "backlog")} and len(list(team.root.rglob("WF-*"))) == 2


def test_a_new_package_that_git_takes_for_the_moved_one_is_left_as_it_was(team):
    def main():
        team.close()
        team.on().complete()
        team.history.workflow("Shop 2")

    team.merge(main, lambda: team.on().advance("prd"))
    team.resolve()
    assert (team.scope().status, team.scope("shop-2").state.phase) == ("done", "intake")


@pytest.mark.parametrize("title", ["Tax", "Search"])
def test_two_workflows_that_took_one_id_are_told_apart_with_what_refers_to_them(team, title):
    def create(title, follower, number):
        made = team.history.workflow(title)
        folder = team.scope(made.id).path
        made.task(f"For {follower}").finish(evidence=[f"{folder}/{made.report('run.xml', junit(number))}"])
        team.history.workflow(follower, id=f"WF-001{number}", dependencies=[made.id])
        put(team.root, f"contextkit/memory/sessions/2026-01-05-0{number}-go.md", f"# Go\n\nOn {made.id}.\n")

    team.merge(lambda: create("Search", "Rank", 1), lambda: create(title, "Invoice", 2))
    assert team.resolve().warnings[0].endswith(f"is now WF-0013-{title.lower()}")
    assert team.verdicts("WF-0002") == {"For Rank": ("verified",)}
    assert team.verdicts("WF-0013") == {"For Invoice": ("verified",)}
    assert [team.scope(name).definition.dependencies for name in ("rank", "invoice")] == [
        ("WF-0002",),
        ("WF-0013",),
    ]
    notes = sorted((team.root / "contextkit/memory/sessions").glob("2026*"))
    assert [note.read_text().split()[-1] for note in notes] == ["WF-0002.", "WF-0013."]
    before = team.everything()
    assert not writer.resolve(team.root).changed and team.everything() == before


def test_two_batches_that_took_one_id(team):
    team.merge(
        lambda: team.history.batch("Chores").task("Sweep"), lambda: team.history.batch("Bugs").task("Fix")
    )
    team.resolve()
    assert team.board("BATCH-0002") == {"T-001": ("Fix", "backlog")}


def prefer(team, key, value):
    store = load_snapshot(team.root).preferences.store
    writer.set_preference(team.root, key, value, expected_revision=store.revision, now=team.history.tick())


@pytest.mark.parametrize("on", ["main", "work"])
def test_preferences_and_their_audit(team, on):
    prefer(team, "qa.old", 1)

    def work():
        writer.reset_preferences(team.root, expected_revision=1, now=team.history.tick())
        prefer(team, "qa.style", "short")

    team.merge(lambda: prefer(team, "qa.depth", "thorough"), work, on=on)
    assert team.resolve().merged == ("prefs",)
    found = load_snapshot(team.root).preferences
    assert {entry.key: entry.value for entry in found.store.preferences} == {
        "qa.depth": "thorough",
        "qa.style": "short",
    }
    assert found.store.revision == len(found.log) == 4


def test_an_owners_file_is_merged_by_key(team):
    team.history.operation("Upkeep")

    def add(key):
        with editing(next(team.root.rglob("operation.json"))) as content:
            content[key] = "yes"

    team.merge(lambda: add("paid"), lambda: add("staffed"))
    assert team.resolve().merged == ("OP-0001",)
    assert json.loads(next(team.root.rglob("operation.json")).read_bytes()).keys() >= {"paid", "staffed"}


def test_a_tracked_index_is_rebuilt(team):
    index = put(team.root, "contextkit/memory/SESSIONS.md", "")
    writer.sync(team.root)
    team.git("add", "-f", index)

    def note(number):
        put(team.root, f"contextkit/memory/sessions/2026-01-05-0{number}-go.md", f"# Note {number}\n")
        writer.sync(team.root)

    team.merge(lambda: note(1), lambda: note(2))
    done = team.resolve()
    assert (done.merged, done.warnings) == (("SESSIONS.md",), ())
    assert "**2**" in index.read_text() and "<<<" not in index.read_text()


def test_the_command_leaves_other_conflicts_and_unrelated_edits_alone(team, command):
    def side(title):
        return lambda: (team.start(title), put(team.root, "app.py", title))

    team.fork(side("Cards"), side("Refund"))
    prd, draft = team.file("prd.md"), put(team.file("reports"), "draft.md", "Not ready")
    prd.write_text("Mine")
    team.git("merge", "work", check=False)
    call = command("resolve", "--root", team.root)
    assert (call.code, call.out) == (0, "Merged and staged WF-0001.\n") and "app.py" in call.err
    assert (
        team.git("diff", "--name-only", "--", "contextkit").endswith("prd.md") and prd.read_text() == "Mine"
    )
    assert team.git("ls-files", "--others").endswith(draft.name)


def test_with_no_merge_and_with_no_git(team, history, command):
    team.git.commit()
    assert command("resolve", "--root", team.root)[:2] == (0, "No merge has stopped in the memory.\n")
    call = command("resolve", "--root", history.root)
    assert call.code == 2 and "not in a git repository" in call.err


@pytest.mark.parametrize("has_own_commit", [False, True])
def test_untracked_files_follow_their_package_and_stay_untracked(team, has_own_commit):
    team.close()
    own = [lambda: put(team.file("evidence"), "run.json", "{}")] if has_own_commit else []
    team.fork(own, lambda: team.on().complete())
    put(team.file("."), "private.md", "Mine")
    team.git("merge", "--no-commit", "work", check=False)
    writer.resolve(team.root)
    assert (
        team.git("ls-files", "--others") == f"{team.scope().path}/private.md" and team.scope().place.in_done
    )
    assert bool(team.git("ls-files", team.file("evidence"))) == has_own_commit


def test_an_untracked_note_and_attachments_when_a_workflow_is_renumbered(team):
    def work():
        team.history.workflow("Tax")
        put(team.file("evidence", "tax"), "run.json", '"WF-0002-tax"')

    team.fork(lambda: team.history.workflow("Search"), work)
    note = put(team.root, "contextkit/memory/private.md", "See workflows/WF-0002-tax")
    team.git("merge", "--no-commit", "work")
    writer.resolve(team.root)
    assert note.read_text() == "See workflows/WF-0003-tax" and team.git("ls-files", note) == ""
    run = team.file("evidence/run.json", "WF-0003")
    assert run.read_text() == '"WF-0002-tax"' and team.git("ls-files", run)


@pytest.mark.skipif(not (shutil.which("base64") and shutil.which("gzip")), reason="needs base64 and gzip")
@pytest.mark.parametrize(("clean", "smudge"), [("base64", "base64 -d"), ("gzip -n", "gzip -d")])
@pytest.mark.parametrize("how", ["merge work", "rebase --apply main"])
def test_files_that_git_stores_through_a_filter(team, clean, smudge, how):
    team.git("config", "filter.code.clean", clean)
    team.git("config", "filter.code.smudge", smudge)
    put(team.root, ".gitattributes", "*.json filter=code\n*.md filter=code\n")
    team.fork(*start_one_each(team), on="work" if "rebase" in how else "main")
    team.git(*how.split(), check=False)
    assert team.resolve(against=["main"]).warnings == () and team.board() == BOTH_STARTED
    assert team.git("grep", "--cached", "-l", "Refund", check=False) == ""


def test_a_run_that_is_cut_off_before_staging_is_finished_by_the_next(team, monkeypatch):
    team.close()
    team.merge(
        lambda: team.on().complete(), lambda: team.task("Cards").amend("More", add=["https://a.example"])
    )
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("contextkit.writer.merges.stage", lambda *_: 1 / 0)
        writer.resolve(team.root)
    team.resolve()
    assert team.git("ls-files", team.file("reports/records")).count("amendment-") == 1
