import json
import shutil
from datetime import UTC, date, datetime

import pytest
from debts import FAILING, PASSING, Branch, add_record, move, places, rebuild
from repositories import Git
from support import editing, find, put, store

from contextkit import writer
from contextkit.evidence.gate.changed import changed_scopes
from contextkit.evidence.gate.checks import check_project
from contextkit.evidence.gate.output import as_annotations
from contextkit.memory.models.records import Waiver
from contextkit.migration import migrate

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def state(root, scope="WF-0002"):
    return find(root, f"{scope}-*/workflow-state.json")


def mark_done(root, **changes):
    with editing(state(root)) as content:
        content |= {"status": "done", "phase": "conclusion", "revision": content["revision"] + 1, **changes}
    rebuild(root)


def waiver(**changes):
    fields = {"schema_version": 1, "rule": "broken-evidence", "task_id": "T-004", "cycle": 1, "until": None}
    fields |= {"covers": ("npm test exit 1",), "actor": "lead", "reason": "Flaky runner", "at": NOW}
    return Waiver(**fields | changes)


def test_an_empty_branch_passes_where_the_plain_gate_fails(branch):
    assert not check_project(branch.root).passed
    result = branch.check()
    assert result.passed
    assert result.comparison.summary == "No task was finished or added; 2 old problems unchanged."


@pytest.mark.parametrize(
    ("evidence", "rule"), [("exit 1", "broken"), ("reports/gone.xml", "broken"), ("TODO", "unproven")]
)
def test_a_task_newly_done_on_bad_evidence_fails(branch, evidence, rule):
    move(branch.root, "WF-0002", "T-002", "done", evidence)
    assert branch.failures() == [f"{rule}-evidence WF-0002 T-002"]


def test_the_same_problem_in_a_later_cycle_is_new(branch):
    for status in ("backlog", "working", "testing"):
        move(branch.root, "WF-0002", "T-004", status)
    move(branch.root, "WF-0002", "T-004", "done", "npm test exit 1")
    assert branch.failures() == ["broken-evidence WF-0002 T-004"]


def test_reused_evidence_fails(branch):
    for status in ("backlog", "working", "testing"):
        move(branch.root, "WF-0002", "T-001", status)
    move(branch.root, "WF-0002", "T-001", "done", "reports/junit.xml")
    assert branch.failures() == ["reused-evidence WF-0002 T-001"]


def test_a_file_outside_the_memory_is_judged_as_each_side_has_it(branch):
    put(branch.root, "build/Results/junit.xml", PASSING)
    move(branch.root, "WF-0002", "T-002", "done", str(branch.root / "build/Results/junit.xml"))
    branch.settle()
    put(branch.root, "build/Results/junit.xml", FAILING)
    assert branch.failures() == ["broken-evidence WF-0002 T-002"]
    assert changed_scopes(branch.root, "main") == ["WF-0002"]
    branch.settle()
    assert branch.failures() == changed_scopes(branch.root, "main") == []


@pytest.mark.parametrize("scope", [(), ("WF-0002",)])
def test_marking_a_workflow_done_makes_its_open_work_new(branch, scope):
    assert branch.failures(*scope) == []
    mark_done(branch.root)
    assert branch.failures(*scope) == [
        "open-tasks WF-0002 T-002",
        "open-tasks WF-0002 T-003",
        "qa-unproven WF-0002",
    ]


def test_a_problem_stays_old_when_its_package_moves_and_its_wording_changes(branch):
    board = find(branch.root, "WF-0002-*/index.md")
    board.write_text("Mine")
    branch.settle()
    shutil.move(board.parent, board.parents[1] / "done")
    put(find(branch.root, "WF-0001-*"), "reports/Cards.md", "A near miss, which the cause points out")
    result = branch.check()
    assert result.passed and result.comparison.summary.endswith("; 3 old problems unchanged.")


def failing(*names):
    cases = "".join(f'<testcase name="{name}"><failure/></testcase>' for name in names)
    return f"<testsuite>{cases}</testsuite>"


@pytest.mark.parametrize("waived", [False, True])
@pytest.mark.parametrize("ref", ["out/run.xml", "out/", "see out/a.xml and out/run.xml"])
@pytest.mark.parametrize(
    ("before", "after", "is_new"),
    [
        (None, failing("x"), True),
        (PASSING, failing("x"), True),
        (failing("x"), failing("y"), True),
        (failing("x"), failing("x", "y"), True),
        (failing("x", "y"), failing("y"), False),
        (failing("x"), failing('x" classname="other'), True),
        (failing("x" * 200), failing("x" * 201), True),
    ],
    ids=["was lost", "passed", "another test", "one more", "one fewer", "another class", "a long name"],
)
def test_an_old_problem_or_a_waiver_covers_only_its_own_fault(branch, waived, ref, before, after, is_new):
    put(branch.root, "out/a.xml", failing("a"))
    if before:
        put(branch.root, "out/run.xml", before)
    move(branch.root, "WF-0002", "T-002", "done", "reports/lost.md", ref)
    if waived:
        writer.waive(branch.root, "WF-0002", "broken-evidence", task_id="T-002", reason="Known", actor="lead")
    branch.settle()
    put(branch.root, "out/run.xml", after)
    assert branch.failures() == ["broken-evidence WF-0002 T-002"] * is_new


@pytest.mark.parametrize(("count", "is_new"), [(1, False), (2, False), (3, True)])
@pytest.mark.parametrize(
    ("ref", "text"),
    [("out/run.log", "{} failed, 3 passed in 0.1s"), ("out/run.xml", '<testsuite tests="5" failures="{}"/>')],
)
def test_more_failures_are_new_where_they_have_no_names(branch, ref, text, count, is_new):
    put(branch.root, ref, text.format(2))
    move(branch.root, "WF-0002", "T-002", "done", ref)
    branch.settle()
    put(branch.root, ref, text.format(count))
    assert branch.failures() == ["broken-evidence WF-0002 T-002"] * is_new


def test_another_blocker_or_another_edit_of_a_projection_is_new(branch):
    with editing(state(branch.root, "WF-0001")) as content:
        content["blockers"] = ["Legal"]
    rebuild(branch.root)
    (board := find(branch.root, "WF-0002-*/index.md")).write_text("Mine")
    branch.settle()
    with editing(state(branch.root, "WF-0001")) as content:
        content["blockers"] += ["Security"]
    rebuild(branch.root)
    board.write_text("Mine too")
    assert branch.failures() == ["blockers WF-0001", "edited-projection WF-0002"]


@pytest.mark.parametrize("actor", ["qa", " QA"])
def test_nobody_waives_their_own_work_on_its_branch(branch, actor):
    def waive(task, by):
        writer.waive(branch.root, "WF-0002", "broken-evidence", task_id=task, reason="Flaky", actor=by)

    move(branch.root, "WF-0002", "T-002", "done", "exit 1")
    waive("T-002", actor)
    waive("T-004", actor)  # The same actor closed this one, but before the branch.
    result = branch.check()
    assert places(result.waived) == ["broken-evidence WF-0002 T-004"]
    assert [p.task_id for p in result.problems if "does not count" in p.detail] == ["T-002"]
    waive("T-002", "lead")
    waive("T-002", actor)
    assert branch.failures() == []


def test_who_only_rejected_a_task_may_waive_it_once_it_is_done_again(branch):
    revision = branch.content()["revision"]
    writer.reject_task(branch.root, "WF-0002", "T-002", "Wrong sum", actor="lead", expected_revision=revision)
    for step in (("working",), ("testing",), ("done", "exit 1")):
        move(branch.root, "WF-0002", "T-002", *step, at="2090-01-01T00:00:00.000Z")
    writer.waive(branch.root, "WF-0002", "broken-evidence", task_id="T-002", reason="Flaky", actor="lead")
    assert branch.failures() == []


def test_nobody_waives_the_closeout_of_a_scope_that_they_worked_on(branch):
    move(branch.root, "WF-0002", "T-002", "done", "12 passed")
    mark_done(branch.root)
    for actor, stands in (("qa", True), ("lead", False)):
        writer.waive(branch.root, "WF-0002", "qa-unproven", reason="No time", actor=actor)
        assert ("qa-unproven WF-0002" in branch.failures()) == stands


@pytest.mark.parametrize("name", ["waiver-lead.json", "{}-2.json"])
def test_another_name_does_not_make_an_edited_waiver_count(branch, name):
    move(branch.root, "WF-0002", "T-002", "done", "exit 1")
    writer.waive(branch.root, "WF-0002", "broken-evidence", task_id="T-002", reason="Flaky", actor="qa")
    file = find(branch.root, "waiver-*")
    file.write_text(file.read_text().replace('"qa"', '"lead"'))
    file.rename(file.with_name(name.format(file.stem)))
    assert {"broken-evidence WF-0002 T-002", "record-altered WF-0002"} <= {*branch.failures()}


def test_a_waiver_that_was_extended_by_hand_does_not_count(branch):
    file = add_record(branch.root, "WF-0002", waiver(until=date(2090, 1, 1)))
    branch.settle()
    file.write_text(file.read_text().replace("2090", "2099"))
    assert branch.failures() == ["broken-evidence WF-0002 T-004", "record-altered WF-0002"]


@pytest.mark.parametrize(("task", "warned"), [("T-002", ["moved-goalpost WF-0002 T-002"]), ("T-003", [])])
def test_retitling_a_rejected_task_is_shown(branch, task, warned):
    move(branch.root, "WF-0002", "T-002", "backlog")
    branch.settle()
    writer.update_task(
        branch.root, "WF-0002", task, title="Less", expected_revision=branch.content()["revision"]
    )
    assert places(branch.check().warnings) == warned


@pytest.mark.parametrize(
    ("moves", "said"),
    [
        ([("working",), ("testing", "2 failed")], ["was cancelled on a failure"]),
        ([("backlog",)], ["was cancelled after it was rejected"]),
        ([], []),
    ],
)
@pytest.mark.parametrize("with_workflow", [False, True])
def test_cancelling_failed_work_is_shown(branch, moves, said, with_workflow):
    for step in moves:
        move(branch.root, "WF-0002", "T-002", *step)
    if with_workflow:
        writer.cancel_workflow(branch.root, "WF-0002", "Dropped")
    else:
        move(branch.root, "WF-0002", "T-002", "cancelled")
    assert [each.detail.partition(":")[0] for each in branch.check().warnings] == said


@pytest.mark.parametrize(("count", "last"), [(10, "reports/9.md"), (13, "And 4 more")])
def test_no_annotation_is_lost_to_githubs_limit(branch, count, last):
    move(branch.root, "WF-0002", "T-002", "done", *(f"reports/{n}.md" for n in range(count)))
    errors = [line for line in as_annotations(branch.check()) if line.startswith("::error")]
    assert len(errors) == 10 and last in errors[-1] and f"reports/{count - 1}.md: no such" in errors[-1]


def test_another_edited_projection_is_new(branch):
    find(branch.root, "WF-0002-*/index.md").write_text("Mine")
    branch.settle()
    find(branch.root, "WF-0002-*/pipeline/tasks.md").write_text("Mine")
    assert branch.failures() == ["edited-projection WF-0002"]


def test_an_unreadable_file_is_old_only_while_nobody_changes_it(branch):
    file = store(branch.root, "WF-0002")
    sound = file.read_text()
    file.write_text(sound + ",")
    assert len(branch.failures()) == 1 and not branch.check().comparison.fixed
    branch.settle()
    assert branch.failures() == []
    file.write_text(sound.replace("testing", "done") + ",")
    assert len(branch.failures()) == 1
    file.write_text(sound)
    assert "history-unknown WF-0002" in places(branch.check().warnings)


def test_the_summary_is_for_the_reviewer(branch):
    root = branch.root
    move(root, "WF-0002", "T-002", "done", "exit 1")
    for status in ("working", "testing"):
        move(root, "WF-0002", "T-003", status)
    move(root, "WF-0002", "T-003", "done", "reports/junit.xml")
    add_record(root, "WF-0002", waiver(task_id="T-002", covers=("exit 1",)))
    put(find(root, "WF-0001-*"), "reports/cards.md", "Seen to work")
    result = branch.check()
    assert result.passed and places(result.waived) == ["broken-evidence WF-0002 T-002"]
    assert result.comparison.summary == (
        "2 tasks done, 1 on failing evidence; 1 waiver added; 1 old problem unchanged, 1 fixed."
    )


def test_a_file_that_git_ignores_is_warned_of_and_mends_nothing(branch):
    put(branch.root, ".gitignore", "build/\n")
    put(branch.root, "build/junit.xml", PASSING)
    move(branch.root, "WF-0002", "T-002", "done", "build/junit.xml")
    branch.settle()
    result = branch.check()
    assert result.passed and places(result.warnings) == ["ignored-evidence WF-0002"]
    assert not result.comparison.fixed


def test_removing_a_waiver_makes_its_problem_new(branch):
    file = add_record(branch.root, "WF-0002", waiver())
    branch.settle()
    file.unlink()
    assert branch.failures() == ["broken-evidence WF-0002 T-004"]
    assert "1 waiver removed" in branch.check().comparison.summary


@pytest.mark.parametrize(
    ("changes", "warning", "fails"),
    [
        ({"until": date(2026, 3, 1)}, None, False),
        ({"until": date(2026, 2, 28)}, "expired-waiver", True),
        ({"cycle": 2}, "earlier-cycle-waiver", True),
        ({"task_id": "T-001"}, "unused-waiver", True),
    ],
)
def test_a_waiver_that_does_nothing_is_reported(branch, changes, warning, fails):
    add_record(branch.root, "WF-0002", waiver(**changes))
    result = check_project(branch.root, now=NOW)
    assert [each.rule for each in result.warnings] == ([warning] if warning else [])
    assert any(p.task_id == "T-004" for check in result.checks for p in check.problems) == fails


def test_a_waived_task_never_counts_as_coverage(branch):
    add_record(branch.root, "WF-0002", waiver())
    (problem,) = check_project(branch.root, min_coverage=0.4).checks[-1].problems
    assert problem.detail.startswith("1 of 3 done tasks")


def test_a_share_that_was_too_low_fails_only_if_it_falls(branch):
    assert branch.failures(min_verified=0.9) == []
    move(branch.root, "WF-0002", "T-002", "done", "Tried by hand")
    assert branch.failures(min_verified=0.9, min_coverage=0.9) == ["min-verified"]
    assert branch.failures(min_verified=0.25) == []


@pytest.mark.parametrize(
    ("task", "criteria", "shown"),
    [
        (1, ["Ranks by date"], "was started, and its criteria no longer include “Ignores case”"),
        (
            1,
            ["Ranks", "Ignores case"],
            "was started, and its criteria changed from “Ranks by date” to “Ranks”",
        ),
        (1, ["Ignores  case", "Ranks by date", "One more"], None),
        (2, [], None),
    ],
)
def test_moved_goalposts_are_shown_and_do_not_fail(branch, task, criteria, shown):
    with editing(store(branch.root, "WF-0002")) as content:
        content["tasks"][task]["acceptance"] = criteria
    rebuild(branch.root)
    result = branch.check()
    assert result.passed and [each.detail for each in result.warnings] == ([shown] if shown else [])


def test_evidence_changed_by_hand_and_a_task_born_done_are_shown(branch):
    with editing(store(branch.root, "WF-0002")) as content:
        content["tasks"][3]["evidenceRefs"] = ["npm test exit 0"]
        content["tasks"].append(content["tasks"][0] | {"id": "T-005", "title": "Born done"})
    rebuild(branch.root)
    assert places(branch.check().warnings) == ["evidence-edited WF-0002 T-004", "no-history WF-0002 T-005"]


def test_every_problem_is_new_where_the_base_has_no_project(branch):
    branch.git("switch", "--orphan", "empty")
    branch.git.commit()
    branch.git("switch", "-c", "adopt")
    branch.git("checkout", "main", "--", ".")
    branch.base = "empty"
    assert len(branch.failures()) == 2


def test_only_the_scopes_that_differ_have_changed(branch):
    put(branch.root, "src/code.py", "x")
    assert changed_scopes(branch.root, "main") == []
    put(find(branch.root, "WF-0001-*"), "reports/note.md", "x")
    writer.create_batch(branch.root, "Chores")
    assert changed_scopes(branch.root, "main") == ["BATCH-0001", "WF-0001"]


def test_a_commit_is_checked_without_the_working_tree(branch, command):
    move(branch.root, "WF-0002", "T-002", "done", "exit 1")
    branch.git.commit()
    branch.git("switch", "main")
    call = command("check", "--root", branch.root, "--ref", "work", "--base", "main", "--json")
    assert call.code == 1 and [p["task"] for p in json.loads(call.out)["problems"]] == ["T-002"]


def test_a_migration_brings_only_old_debts(copy_of):
    root = copy_of("legacy-3x/before")
    git = Git.init(root)
    git.commit()
    git("switch", "-c", "work")
    migrate(root, apply=True)
    assert not check_project(root).passed and Branch(root, git).failures() == []
