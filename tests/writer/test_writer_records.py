"""Amendments, waivers and sign-offs, and blocking and cancelling a workflow."""

import json
import os
from datetime import timedelta

import pytest
from support import put

import contextkit
from contextkit import RevisionConflict, writer
from contextkit.evidence.closeout import verdict_of
from contextkit.support.errors import UsageError
from contextkit.testing import junit
from contextkit.writer import Refused

SIGNED = {"reason": "Why", "actor": "lead"}


@pytest.fixture
def broken(bench):
    """T-001 is done on a file that is not there."""
    bench.test(bench.add().task_id)
    bench.move("T-001", "done", evidence_refs=["reports/gone.xml"])
    put(bench.root, "junit.xml", junit(3))
    return bench


def test_an_amendment_is_one_revision_and_one_record_and_changes_nothing_else(broken):
    before = json.loads(broken.store.read_bytes())
    later = broken.now + timedelta(days=170)
    result = broken.amend("T-001", remove=["reports/gone.xml"], add=["junit.xml"], now=later)
    copy, record = result.created
    before["tasks"][0]["evidenceRefs"] = [copy]
    assert json.loads(broken.store.read_bytes()) == before | {"revision": 5}
    assert json.loads((broken.folder / record).read_bytes()) == {
        "schemaVersion": 1,
        "taskId": "T-001",
        "moves": 3,
        "revision": 5,
        "added": [copy],
        "removed": ["reports/gone.xml"],
        "actor": "lead",
        "reason": "Why",
        "at": "2026-08-19T09:00:00.000Z",
    }
    assert (result.status, broken.grade()) == ("done", "verified")
    broken.assert_sound()


def test_after_an_amendment_every_qa_and_time_figure_is_unchanged(history, command):
    scope = history.workflow("Demo")
    scope.task("First").finish().reject("Wrong").finish(evidence="reports/gone.xml")
    scope.task("Second").finish()
    scope.complete()
    now = history.now + timedelta(days=200)

    def figures():
        project = history.load(now)
        summary = json.loads(
            command("summary", "--json", "--as-of", now.isoformat(), "--root", history.root).out
        )
        tasks = project.tasks.drop(columns=project.tasks.filter(regex="evidence|grade").columns)
        rest = {key: value for key, value in summary.items() if key not in ("evidence", "closeout")}
        return rest, tasks.to_csv(), project.cycles.to_csv(), project.events.to_csv()

    before = figures()
    assert before[0]["qa"]["rejections"] == 1
    mend = {"add": ["9 passed"], "now": now - timedelta(days=25), **SIGNED}
    writer.amend_task_evidence(
        history.root, "demo", "T-001", remove=["reports/gone.xml"], expected_revision=scope.revision, **mend
    )
    result = writer.amend_qa_evidence(history.root, "demo", **mend)
    assert (result.status, result.moved) == ("done", False)
    assert figures() == before


def test_a_reference_given_with_the_task_counts_once_it_is_offered_again(history):
    scope = history.workflow("Demo")
    scope.task("Sum", evidence_refs=["https://example.org/1"]).finish(evidence="TODO")
    writer.amend_task_evidence(
        history.root, "demo", "T-001", add=["https://example.org/1"], expected_revision=4, **SIGNED
    )
    assert set(history.load().evidence["grade"]) == {"asserted"}


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"remove": ["ci:2"]}, "does not cite 'ci:2'. It cites 'ci:1'"),
        ({"remove": ["ci:1"]}, "must cite something"),
        ({"remove": ["ci:1"], "add": ["TODO"]}, "needs fresh evidence"),
        ({"add": ["2 failed"]}, "on a failure"),
        ({"add": ["ci:2"], "reason": " "}, "reason: should not be blank"),
        ({"add": ["ci:2"], "actor": ""}, "actor: should not be blank"),
        ({}, "name something"),
    ],
)
def test_a_bad_amendment_changes_nothing(bench, options, match):
    bench.finish(bench.add().task_id)
    bench.refuses(Refused, match, bench.amend, "T-001", **options)


def test_several_faults_can_be_mended_one_at_a_time(broken):
    assert "graded broken" in broken.amend("T-001", attach=["junit.xml"]).warnings[0]
    broken.refuses(
        RevisionConflict, "revision 5", broken.amend, "T-001", attach=["junit.xml"], expected_revision=4
    )
    assert broken.amend("T-001", remove=["reports/gone.xml"]).warnings == ()
    assert broken.grade() == "verified"


def test_an_amendment_that_is_repeated_later_after_a_kill_keeps_its_one_record(broken, monkeypatch):
    def killed(*_):
        raise KeyboardInterrupt

    options = {"remove": ["reports/gone.xml"], "add": ["3 passed"]}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(os, "replace", killed)
        broken.amend("T-001", **options)
    assert broken.judge.amendments(broken.scope, "T-001") == []
    broken.amend("T-001", now=broken.now + timedelta(hours=1), **options)
    assert (
        len(list(broken.folder.glob("reports/records/*")))
        == len(broken.judge.amendments(broken.scope, "T-001"))
        == 1
    )


def test_a_completed_workflows_qa_and_report_are_amended_in_place(bench, command):
    bench.conclude()
    bench.complete()
    state, amend = bench.scope.state, (writer.amend_qa_evidence, bench.root, "demo")
    bench.refuses(Refused, "needs evidence", *amend, remove=["ci:900"], **SIGNED)
    bench.refuses(Refused, "cannot cite a failure", *amend, add=["1 failed"], **SIGNED)
    bench.refuses(Refused, "is not a file", *amend, report_ref="reports/none.md", **SIGNED)
    writer.add_report(bench.root, "demo", "again.md", "Fine.")
    line = "workflow evidence demo --remove ci:900 --add ci:901 --report reports/again.md --reason X"
    assert command(*line.split(), "--actor", "qa", "--root", bench.root).code == 0
    after = bench.scope.state
    assert (after.qa.evidence_refs, after.last_report_ref, after.revision) == (
        ("ci:901",),
        "reports/again.md",
        10,
    )
    assert (after.status, after.completed_at) == ("done", state.completed_at)
    assert bench.judge.amendments(bench.scope, None)[0].previous_report == "reports/final.md"
    bench.assert_sound()


def test_a_waiver_lets_a_workflow_complete_until_it_expires(broken):
    broken.conclude()
    waive = {"task_id": "T-001", "until": "2026-03-02", "now": broken.now, **SIGNED}
    assert [writer.waive(broken.root, "demo", "broken-evidence", **waive).changed for _ in range(2)] == [
        True,
        False,
    ]
    broken.now += timedelta(days=1)
    broken.refuses(Refused, "broken-evidence: T-001", broken.complete)
    broken.now -= timedelta(days=1)
    assert "waived: broken-evidence: T-001" in broken.complete().warnings[0]
    assert broken.grade() == "broken"


@pytest.mark.parametrize(
    ("rule", "options", "error", "match"),
    [
        ("reused-evidence", {"task_id": "T-001"}, Refused, "no reused-evidence to waive"),
        ("broken-evidence", {}, Refused, "with --task: T-001"),
        ("broken-evidence", {"task_id": "T-009"}, Refused, "no task 'T-009'"),
        ("broken-evidence", {"task_id": "T-001", "until": "2020-01-01"}, Refused, "has passed"),
        ("broken-evidence", {"task_id": "T-001", "until": "soon"}, UsageError, "until: should be a day"),
        ("unreadable", {}, Refused, "cannot be waived"),
        ("anything", {}, UsageError, "neither a closeout reason"),
    ],
)
def test_a_bad_waiver_changes_nothing(broken, rule, options, error, match):
    broken.refuses(error, match, writer.waive, broken.root, "demo", rule, **SIGNED, **options)


def test_a_sign_off_needs_a_ready_scope_and_survives_completion(broken, command):
    def run(line):
        return command(*line.split(), "--root", broken.root)

    broken.conclude()
    broken.refuses(Refused, "broken-evidence", writer.sign_off, broken.root, "demo", actor="lead")
    assert run("waive --scope demo --task T-001 --rule broken-evidence --reason Lost --actor lead").code == 0
    assert "reports/records/signoff-" in run("signoff demo --actor lead").out
    assert not writer.sign_off(broken.root, "demo", actor="lead").changed
    broken.now = contextkit.load(broken.root).now
    broken.complete()
    assert run("verify demo").code == 0
    assert writer.sign_off(broken.root, "demo", actor="auditor").changed


def test_blockers_come_and_go_with_a_note_of_who_and_why(bench, command):
    def run(*words):
        return json.loads(command("workflow", *words, "--json", "--root", bench.root).out)

    bench.conclude()
    assert run("block", "demo", "--reason", "Legal")["status"] == "blocked"
    assert [run("block", "demo", "--reason", text)["changed"] for text in ("Legal", "Keys")] == [False, True]
    bench.refuses(Refused, "blockers: Legal", bench.complete)
    bench.refuses(
        Refused,
        "It lists 'Legal', 'Keys'",
        writer.unblock_workflow,
        bench.root,
        "demo",
        "x",
        blockers=["Tax"],
    )
    assert run("unblock", "demo", "--blocker", "Keys", "--reason", "Found")["status"] == "blocked"
    cleared = run("unblock", "demo", "--reason", "They agreed", "--actor", "lead")
    note = (bench.folder / cleared["created"][0]).read_text()
    assert cleared["status"] == "working" and all(words in note for words in ("lead", "Legal", "They agreed"))
    assert not run("unblock", "demo", "--reason", "Again")["changed"]
    bench.complete()
    for change in (writer.block_workflow, writer.cancel_workflow):
        bench.refuses(Refused, "is done. Reopen it", change, bench.root, "demo", "Late")
    bench.assert_sound()


def test_a_cancelled_workflow_has_no_verdict_takes_no_work_and_can_be_reopened(bench):
    bench.add()
    writer.block_workflow(bench.root, "demo", "Legal")
    bench.refuses(Refused, "reason: should not be blank", writer.cancel_workflow, bench.root, "demo", " ")
    assert [writer.cancel_workflow(bench.root, "demo", "No budget").changed for _ in range(2)] == [
        True,
        False,
    ]
    assert verdict_of(bench.judge, bench.scope, bench.now).ready is None
    bench.refuses(Refused, "is cancelled", bench.add)
    bench.refuses(Refused, "cancelled", writer.sign_off, bench.root, "demo", actor="lead")
    assert "is cancelled" in bench.move("T-001", "working").warnings[0]
    result = writer.reopen_workflow(bench.root, "demo")
    assert (result.status, result.phase) == ("blocked", "intake")
    bench.assert_sound()
