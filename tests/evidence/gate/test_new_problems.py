import json
import shutil
from datetime import UTC, date, datetime

import pytest
from debts import FAILING, PASSING, Branch, add_record, move, places, rebuild
from repositories import Git
from support import editing, find, put, store

from contextkit import writer
from contextkit.evidence.gate import changed_scopes, check_project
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
    put(find(branch.root, "WF-0001-*"), "reports/cards.md", "Verdict: FAIL")
    result = branch.check()
    assert result.passed and result.comparison.summary.endswith("; 3 old problems unchanged.")


def test_another_edited_projection_is_new(branch):
    find(branch.root, "WF-0002-*/index.md").write_text("Mine")
    branch.settle()
    find(branch.root, "WF-0002-*/pipeline/tasks.md").write_text("Mine")
    assert branch.failures() == ["edited-projection WF-0002"]


def test_an_unreadable_file_is_old_only_while_nobody_changes_it(branch):
    file = store(branch.root, "WF-0002")
    sound = file.read_text()
    file.write_text(sound + ",")
    assert len(branch.failures()) == 1 and not branch.check().comparison.mended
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
        "2 tasks done, 1 on failing evidence; 1 waiver added; 1 old problem unchanged, 1 mended."
    )


def test_a_file_that_git_ignores_is_warned_of_and_mends_nothing(branch):
    put(branch.root, ".gitignore", "build/\n")
    put(branch.root, "build/junit.xml", PASSING)
    move(branch.root, "WF-0002", "T-002", "done", "build/junit.xml")
    branch.settle()
    result = branch.check()
    assert result.passed and places(result.warnings) == ["ignored-evidence WF-0002"]
    assert not result.comparison.mended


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
