import shlex
import shutil
from datetime import UTC, datetime

import pytest
from debts import add_record, move, rebuild
from support import editing, find, store

from contextkit import writer
from contextkit.evidence import Judge
from contextkit.evidence.signoff import make_signoff
from contextkit.memory.loading import load_snapshot
from contextkit.memory.models.records import Amendment

NOW = datetime(2026, 3, 1, tzinfo=UTC)


def refile(root, scope, file, **changes):
    """Store an amendment under the name that goes with its content, as a merge does."""
    record = Amendment.model_validate_json(file.read_bytes()).model_copy(update=changes)
    file.unlink()
    return add_record(root, scope, record)


def rewrites(branch):
    rebuild(branch.root)
    (history,) = (check for check in branch.check().checks if check.name == "history")
    return [" ".join(filter(None, (problem.rule, problem.task_id))) for problem in history.problems]


def amend(root):
    """Replace the failing receipt of T-004, as `task evidence` does."""
    with editing(store(root, "WF-0002")) as content:
        content["revision"] += 1
        content["tasks"][3]["evidenceRefs"] = ["reports/junit.xml"]
    fields = {
        "added": ("reports/junit.xml",),
        "removed": ("npm test exit 1",),
        "actor": "qa",
        "reason": "Rerun",
    }
    record = Amendment(
        schema_version=1, task_id="T-004", moves=3, revision=content["revision"], at=NOW, **fields
    )
    return add_record(root, "WF-0002", record)


@pytest.mark.parametrize(
    "change",
    [
        {"actor": "lead"},
        {"at": "2026-01-06T09:00:00.000Z"},
        {"note": "Added later"},
        {"evidenceRefs": ["ok"]},
        {"reportRefs": ["reports/junit.xml"]},
        {"to": "cancelled"},
        {"id": "another"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_changed_event_fails(branch, change):
    with editing(store(branch.root, "WF-0002")) as content:
        content["events"][0] |= change
    assert rewrites(branch) == ["event-changed T-001"]


@pytest.mark.parametrize("position", [0, 2])
def test_a_removed_event_fails(branch, position):
    with editing(store(branch.root, "WF-0002")) as content:
        del content["events"][position]
    assert rewrites(branch) == ["event-removed T-001"]


def test_a_deleted_task_fails_and_mends_nothing_even_if_its_id_is_taken_again(branch):
    with editing(store(branch.root, "WF-0002")) as content:
        content["events"] = [event for event in content["events"] if event["taskId"] != "T-004"]
        content["tasks"][3] = content["tasks"][2] | {"id": "T-004", "title": "Another"}
    assert rewrites(branch) == ["task-deleted T-004"] and not branch.check().comparison.fixed


def test_a_deleted_scope_fails_whichever_scope_is_named(branch):
    shutil.rmtree(find(branch.root, "WF-0001-*"))
    assert branch.failures("WF-0002") == ["scope-deleted WF-0001"]
    branch.git(*shlex.split(branch.check().checks[2].problems[0].command)[1:])
    assert branch.failures() == []


def test_the_remedy_shows_the_change_in_a_package_that_has_moved(branch):
    with editing(store(branch.root, "WF-0002")) as content:
        content["events"][0]["actor"] = "lead"
    shutil.move(find(branch.root, "WF-0002-*"), find(branch.root, "done"))
    branch.git.commit()
    shown = branch.git(*shlex.split(branch.check().checks[2].problems[0].command)[1:])
    assert [line for line in shown.splitlines() if line.startswith("+ ")] == ['+      "actor": "lead",']


@pytest.mark.parametrize("file", ["WF-0002-*/workflow-state.json", "owner-preferences.json"])
def test_a_revision_that_went_back_fails(branch, file):
    with editing(find(branch.root, file)) as content:
        content["revision"] -= 1
    assert rewrites(branch) == ["revision-lowered"]


def test_taking_one_side_of_a_store_fails(branch):
    earlier = store(branch.root, "WF-0002").read_bytes()
    move(branch.root, "WF-0002", "T-003", "working")
    branch.settle()
    store(branch.root, "WF-0002").write_bytes(earlier)
    assert rewrites(branch) == ["revision-lowered", "event-removed T-003"]


@pytest.mark.parametrize("then", [None, "done"])
def test_a_status_changed_with_no_event_fails_even_if_real_moves_follow(branch, then):
    with editing(store(branch.root, "WF-0002")) as content:
        content["tasks"][2]["status"] = "testing"
    if then:
        move(branch.root, "WF-0002", "T-003", then, "reports/junit.xml")
    assert rewrites(branch) == ["status-without-event T-003"]


def test_a_workflow_cancelled_by_hand_and_a_backdated_task_fail(branch):
    with editing(find(branch.root, "WF-0002-*/workflow-state.json")) as content:
        content["status"] = "cancelled"
    with editing(store(branch.root, "WF-0002")) as content:
        content["tasks"][0]["createdAt"] = "2020-01-01T00:00:00.000Z"
    assert rewrites(branch) == ["status-without-revision", "task-changed T-001"]


def test_an_amendment_is_no_rewrite_until_it_is_altered(branch):
    file = amend(branch.root)
    assert rewrites(branch) == [] and not branch.check().warnings
    assert branch.check().comparison.summary == "1 amendment added; 1 old problem unchanged, 1 fixed."
    branch.settle()
    file = refile(branch.root, "WF-0002", file, revision=branch.content()["revision"] + 1)
    assert rewrites(branch) == []
    with editing(file) as content:
        content["actor"] = "lead"
    assert rewrites(branch) == ["record-altered"]


def test_the_record_of_a_write_that_was_cut_off_may_be_deleted(branch):
    before = store(branch.root, "WF-0002").read_bytes()
    file = amend(branch.root)
    store(branch.root, "WF-0002").write_bytes(before)
    branch.settle()
    file.unlink()
    assert rewrites(branch) == []


@pytest.mark.parametrize("how", ["changed", "deleted"])
def test_an_altered_signoff_fails(branch, how):
    (find(branch.root, "WF-0001-*") / "reports/cards.md").write_text("Seen to work")
    snapshot = load_snapshot(branch.root)
    file = add_record(
        branch.root, "WF-0001", make_signoff(Judge(snapshot.layout), snapshot.scopes[0], "lead", NOW)
    )
    assert "1 sign-off added" in branch.check().comparison.summary
    branch.settle()
    with editing(file) as content:
        content["subject"][0]["digest"]["sha256"] = "0" * 64
    if how == "deleted":
        file.unlink()
    assert rewrites(branch) == ["record-altered"]


def test_another_spelling_of_the_same_files_is_no_rewrite(branch):
    file = store(branch.root, "WF-0002")
    with editing(file) as content:
        content["events"][0]["at"] = content["events"][0]["at"].replace(".000Z", "+00:00")
        content["events"].reverse()
        content["tasks"][0]["title"] = "A better title"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    assert rewrites(branch) == []


def test_a_task_and_a_workflow_keep_their_history_and_debts_under_new_ids(branch):
    amend(branch.root)
    move(
        branch.root, "WF-0002", "T-002", "done", "contextkit/memory/workflows/WF-0002-search/reports/gone.md"
    )
    branch.settle()
    folder = find(branch.root, "WF-0002-*")
    for file in folder.rglob("*.json"):
        text = file.read_text().replace("WF-0002", "WF-0007")
        file.write_text(text.replace("T-002", "T-012").replace("T-004", "T-014"))
    folder.rename(folder.with_name("WF-0007-search"))
    refile(branch.root, "WF-0007", find(branch.root, "amendment-*"))
    assert rewrites(branch) == branch.failures() == []
    assert branch.check().comparison.summary == "No task was finished or added; 2 old problems unchanged."


@pytest.mark.parametrize("revisions", [0, 1])
@pytest.mark.parametrize(
    "change",
    [
        lambda state: state["qa"].update(status="skipped"),
        lambda state: state["qa"].update(evidenceRefs=["all green"]),
        lambda state: state.update(lastReportRef=None),
        lambda state: state.update(lastReportRef=None, completedAt="2090-01-01T00:00:00.000Z"),
    ],
)
def test_a_qa_receipt_changed_by_hand_is_a_rewrite(branch, change, revisions):
    with editing(find(branch.root, "WF-0001-*/workflow-state.json")) as state:
        change(state)
        state["revision"] += revisions
    assert rewrites(branch) == ["qa-changed"]


def test_the_reviewer_hears_of_a_workflow_that_was_completed_again(branch):
    with editing(find(branch.root, "WF-0001-*/workflow-state.json")) as state:
        state |= {"revision": state["revision"] + 5, "completedAt": "2090-01-01T00:00:00.000Z"}
    assert branch.check().comparison.summary.startswith("1 workflow completed, 1 reopened;")


def test_a_qa_receipt_may_be_amended(branch):
    (find(branch.root, "WF-0001-*") / "reports/other.md").write_text("Seen again")
    signed = {"reason": "Retested", "actor": "qa"}
    writer.amend_qa_evidence(
        branch.root, "WF-0001", add=["9 passed"], report_ref="reports/other.md", **signed
    )
    assert rewrites(branch) == []


def test_a_blocker_taken_out_by_hand_is_a_rewrite(branch):
    writer.block_workflow(branch.root, "WF-0002", "No licence")
    branch.settle()
    with editing(find(branch.root, "WF-0002-*/workflow-state.json")) as state:
        state["blockers"] = []
    assert rewrites(branch) == ["status-without-revision"]
