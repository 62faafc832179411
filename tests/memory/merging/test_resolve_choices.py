"""``resolve`` where a person has to choose, or has already been at work."""

import json

import pytest
from branches import Team
from support import editing, put

from contextkit import writer
from contextkit.memory.loading import load_snapshot
from contextkit.writer.core import disk
from contextkit.writer.core.locks import locked

STORE = "contextkit/memory/workflows/WF-0001-shop/pipeline/tasks.json"
BOARD = STORE.replace(".json", ".md")


@pytest.fixture
def stopped(team):
    """A merge that stopped at a store in which each side started another task."""
    team.merge(lambda: team.start("Cards"), lambda: team.start("Refund"))
    return team


def copies(team):
    return [file.read_text() for file in team.root.rglob("*.edited-*")]


def test_one_task_moved_differently_is_a_question_whose_answer_works(team, command):
    def work():
        team.task("Cards").finish(evidence=["reports/x.md"]).amend("More", add=["https://example.org/1"])
        team.start("Refund")

    team.merge(lambda: team.task("Cards").move("cancelled", actor="lead"), work)
    (question,) = team.refused().values()
    assert "cancelled by lead" in question.options["ours"] and "reports/x.md" in question.options["theirs"]
    call = command("resolve", "--root", team.root, "--json")
    assert call.code == 1 and "contextkit resolve --ours WF-0001/T-001" in call.err
    assert [each["name"] for each in json.loads(call.out)["questions"]] == ["WF-0001/T-001"]
    team.resolve(ours=["WF-0001/T-001"], against=["main"])
    assert team.board() == {"T-001": ("Cards", "cancelled"), "T-002": ("Refund", "working")}
    assert not list(team.root.rglob("amendment-*"))
    before = team.everything()
    assert not writer.resolve(team.root).changed and team.everything() == before


def test_all_questions_come_at_once_and_nothing_else_is_merged_meanwhile(team):
    team.history.batch("Chores")

    def side(value):
        team.call(writer.update_task, "Cards", priority=value)
        writer.set_preference(team.root, "qa.depth", value, expected_revision=0)
        team.file("spec.md").write_text(value)
        team.on("chores").task(value)

    team.merge(lambda: side("P0"), lambda: side("P4"), on="work")
    questions = team.refused()
    assert list(questions) == ["WF-0001/T-001", "WF-0001/spec.md", "prefs/qa.depth"]
    assert questions["WF-0001/T-001"].options == {"theirs": 'priority "P0"', "ours": 'priority "P4"'}
    team.resolve(ours=["WF-0001"], theirs=["prefs/qa.depth"])
    assert (team.scope().tasks[0].priority, team.file("spec.md").read_text()) == ("P4", "P4")
    assert load_snapshot(team.root).preferences.store.preferences[0].value == "P0"


@pytest.mark.parametrize(("answer", "status"), [("ours", "done"), ("theirs", "backlog")])
def test_a_completion_does_not_swallow_the_other_sides_new_task(team, answer, status):
    team.close()
    team.merge(lambda: team.on().complete(), lambda: team.on().task("Tax"))
    assert "T-003" in team.refused()["WF-0001/state"].problem
    team.resolve(**{answer: ["WF-0001/state"]})
    assert (team.scope().status, team.board()["T-003"]) == (status, ("Tax", "backlog"))
    before = team.everything()
    assert not writer.resolve(team.root).changed and team.everything() == before


def test_new_criteria_are_not_passed_off_as_met(team):
    team.merge(
        lambda: team.task("Cards").finish(),
        lambda: team.call(writer.update_task, "Cards", acceptance=["Amex"]),
    )
    assert "Amex" in team.refused()["WF-0001/T-001"].options["both"]
    team.resolve(both=["WF-0001/T-001"])
    assert (team.scope().tasks[0].status, team.scope().tasks[0].acceptance) == ("done", ("Amex",))


def test_dependencies_that_only_together_form_a_cycle(team):
    def need(title, other):
        return lambda: team.call(writer.update_task, title, depends_on=[other])

    team.merge(need("Cards", "T-002"), need("Refund", "T-001"))
    team.resolve(theirs=list(team.refused()))
    assert [task.depends_on for task in team.scope().tasks] == [(), ("T-001",)]


def test_a_task_that_one_side_deleted_is_not_dropped_unasked(team):
    def delete():
        with editing(team.root / STORE) as store:
            del store["tasks"][1]
            store["revision"] += 2

    team.merge(lambda: team.start("Cards"), delete)
    assert list(team.refused()) == ["WF-0001/T-002"]
    writer.resolve(team.root, ours=["WF-0001/T-002"])
    assert len(team.board()) == 2


@pytest.mark.parametrize(("answer", "count"), [("ours", 1), ("theirs", 0)])
def test_a_scope_that_one_side_deleted(team, answer, count):
    team.merge(
        lambda: team.start("Cards"), lambda: team.git("rm", "-rq", "contextkit/memory/workflows/WF-0001-shop")
    )
    writer.resolve(team.root, **{answer: list(team.refused())})
    snapshot = load_snapshot(team.root)
    assert (len(snapshot.scopes), snapshot.findings, team.git("ls-files", "--unmerged")) == (count, (), "")


def test_a_side_that_is_invalid_is_named_and_a_merge_by_hand_is_taken(team):
    def spoil():
        team.start("Refund")
        with editing(team.root / STORE) as store:
            store["tasks"][0]["colour"] = "red"

    team.merge(lambda: team.start("Cards"), spoil)
    assert f"theirs:{STORE}: tasks[0].colour" in team.refused()["WF-0001"].problem
    team.git("checkout", "--ours", STORE)
    team.git("add", STORE)
    writer.resolve(team.root)
    assert team.board()["T-001"] == ("Cards", "working") and team.git("ls-files", "--unmerged") == ""


def test_a_picked_task_never_comes_to_depend_on_a_stranger_with_the_same_id(team):
    steps = [lambda: team.on().task("Tax"), lambda: team.on().task("Invoice", depends_on=["T-003"])]
    team.fork(lambda: team.on().task("Search"), steps)
    team.git("cherry-pick", "work", check=False)
    assert "dependsOn" in team.refused()["WF-0001"].problem
    team.git("checkout", "--ours", STORE)
    team.git("add", STORE)
    assert '"Invoice"' in team.resolve(against=["main"]).warnings[0]


def test_a_document_that_was_merged_by_hand_follows_its_package(team):
    team.close()

    def main():
        team.file("spec.md").write_text("One way\n")
        team.on().complete()

    team.merge(main, lambda: team.file("spec.md").write_text("Another way\n"))
    problem = team.refused()["WF-0001/spec.md"].problem
    put(team.root, problem.partition("edit ")[2].partition(",")[0], "Both ways\n")
    team.resolve()
    assert team.file("spec.md").read_text() == "Both ways\n"


def test_a_conflict_in_a_note_waits_for_a_person(team):
    note = "contextkit/memory/GLOSSARY.md"
    team.merge(*(lambda t=title: (team.start(t), put(team.root, note, t)) for title in ("Cards", "Refund")))
    assert list(team.refused()) == [note]
    team.git("add", put(team.root, note, "Both"))
    assert team.resolve().merged == ("WF-0001",)


def test_two_owners_that_took_one_id_are_not_passed_as_valid(team):
    team.merge(lambda: team.history.operation("Upkeep"), lambda: team.history.operation("Support"))
    assert "OP-0001-support" in team.refused()["OP-0001"].problem


def test_an_edit_of_a_projection_is_kept_whether_committed_or_made_since(team):
    def work():
        team.start("Refund")
        with open(team.root / BOARD, "a") as board:
            board.write("\nAsk the bank first\n")

    team.merge(lambda: team.start("Cards"), work)
    with open(team.root / BOARD.replace("pipeline/tasks", "index"), "a") as index:
        index.write("\nTyped during the merge\n")
    assert len(team.resolve().warnings) == 2
    assert sorted(text.splitlines()[-1] for text in copies(team)) == [
        "Ask the bank first",
        "Typed during the merge",
    ]


@pytest.mark.parametrize("notes_result", [True, False])
def test_a_half_resolved_store_is_not_overwritten_unasked(stopped, notes_result):
    if not notes_result:
        (stopped.git.folder / ".git/AUTO_MERGE").unlink(missing_ok=True)
    file = stopped.root / STORE
    file.write_text(file.read_text().replace('"Cards"', '"Cards and wallets"'))
    (name,) = stopped.refused()
    writer.resolve(stopped.root, both=[name])
    assert len(stopped.scope().events) == 2 and "Cards and wallets" in copies(stopped)[0]


def test_taking_one_side_counts_only_once_it_is_staged_and_what_it_drops_is_named(stopped):
    stopped.git("checkout", "--ours", STORE, BOARD)
    assert "`git add`" in stopped.refused()["WF-0001/pipeline/tasks.json"].problem
    stopped.git("add", STORE)
    (warning,) = stopped.resolve(against=["main"]).warnings
    assert warning.endswith("lacks the move of T-002 to working") and len(stopped.scope().events) == 1


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
def test_what_taking_one_side_drops_is_named_when_there_is_nothing_to_rebuild(stopped, side):
    stopped.git("checkout", side, "contextkit")
    stopped.git("add", "-u")
    (warning,) = writer.resolve(stopped.root).warnings
    assert "lacks the move of" in warning


@pytest.mark.parametrize("arguments", [("add", "-A"), ("checkout", "--conflict=diff3", STORE)])
def test_markers_that_were_staged_or_written_again_are_still_gits(stopped, arguments):
    stopped.git(*arguments)
    assert stopped.resolve().warnings == () and len(stopped.scope().events) == 2


def test_work_done_after_resolving_survives_another_call(stopped):
    stopped.resolve()
    stopped.task("Cards").move("testing")
    stopped.on().advance("prd")
    writer.resolve(stopped.root)
    assert stopped.board()["T-001"] == ("Cards", "testing") and stopped.scope().state.phase == "prd"


def test_a_revert_is_refused(team):
    team.fork([lambda: team.start("Cards"), lambda: team.start("Refund")], [])
    team.git("revert", "HEAD~1", check=False)
    with pytest.raises(writer.Refused, match="git checkout HEAD"):
        writer.resolve(team.root)


def test_a_busy_scope_is_waited_for(stopped, command):
    before = stopped.everything()
    with locked(load_snapshot(stopped.root).layout, stopped.root / f"{STORE}.lock"):
        assert command("resolve", "--root", stopped.root, "--wait", 0).code == 3
    assert stopped.everything() == before


@pytest.mark.sweep
@pytest.mark.parametrize("fails_at", range(1, 14))
def test_a_run_that_is_cut_off_is_finished_by_the_next(tmp_path, monkeypatch, fails_at):
    team, calls, flush = Team(tmp_path / "repository"), [], disk._flush_folder
    team.close()

    def main():
        team.on().task("Search").finish().scope.complete()

    def work():
        team.on().task("Tax").finish().amend("More", add=["https://example.org/1"])
        team.on().report("notes.md", "Worth keeping")

    def failing(folder):
        calls.extend(() if ".lock" in folder.name else [folder])
        if len(calls) == fails_at and ".lock" not in folder.name:
            raise OSError(28, "No space left on device")
        flush(folder)

    team.merge(main, work)
    with monkeypatch.context() as patch:
        patch.setattr(disk, "_flush_folder", failing)
        try:
            writer.resolve(team.root)
        except writer.WriteFailed:
            assert len(calls) >= fails_at
    team.resolve()
    (record,) = team.file("reports/records").iterdir()
    assert json.loads(record.read_bytes())["taskId"] == "T-004" and team.board()["T-004"] == ("Tax", "done")
    assert team.file("reports/notes.md").read_text() == "Worth keeping"


@pytest.mark.parametrize("on", ["main", "work"])
def test_a_card_that_one_side_deleted_stays_deleted(team, on):
    def work():
        team.on("chores").task("Dust")
        team.file("batch.json", "chores").unlink()

    team.history.batch("Chores")
    team.merge(lambda: team.on("chores").task("Sweep"), work, on=on)
    writer.resolve(team.root)
    assert {title for title, _ in team.board("chores").values()} == {"Sweep", "Dust"}
    assert not team.file("batch.json", "chores").exists() and not team.git("ls-files", "--unmerged")
