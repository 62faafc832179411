"""The rules for tasks, and what a write keeps."""

import codecs
import json
from datetime import datetime, timedelta

import pytest
from support import editing

from contextkit import RevisionConflict, writer
from contextkit.memory.models.base import STATUSES
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.support.errors import UsageError
from contextkit.writer import Refused


def test_status_and_event_are_one_commit(bench):
    bench.add()
    result = bench.move("T-001", "working", actor=" ana ", note="Started")
    (task,), (event,) = bench.scope.tasks, bench.scope.events
    assert (result.revision, result.status, task.status) == (2, "working", "working")
    assert (event.id, event.actor, event.note, event.at) == ("WF-0001:T-001:r2", "ana", "Started", bench.now)
    bench.assert_sound()


def test_only_legal_moves_leave_the_backlog(bench):
    bench.add()
    for status in set(STATUSES) - {"working", "cancelled"}:
        bench.refuses(Refused, "It can go to working or cancelled", bench.move, "T-001", status)


def test_the_expected_revision_is_required_and_compared(bench):
    bench.add()
    bench.refuses(RevisionConflict, "is at revision 1, not 0", bench.add, expected_revision=0)
    for wrong in (None, True, "1", 1.0, -1):
        bench.refuses(Refused, "expected_revision", bench.add, expected_revision=wrong)


def test_a_change_that_the_node_program_made_is_not_taken_for_our_own(bench):
    """It leaves two projections stale after each task write, which is not work of ours to finish."""
    old = {name: (bench.folder / name).read_bytes() for name in ("index.md", "CONTINUATION-PROMPT.md")}
    bench.add()
    for name, data in old.items():
        (bench.folder / name).write_bytes(data)
    bench.refuses(RevisionConflict, "revision 1", bench.add, expected_revision=0)


def test_another_request_at_the_old_revision_is_stale_even_with_work_pending(bench):
    bench.add("First")
    (bench.folder / "pipeline" / "tasks.md").unlink()
    bench.refuses(RevisionConflict, "revision 1", bench.add, "Other", expected_revision=0)
    assert not bench.add("First", expected_revision=0).changed
    bench.assert_sound()


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"title": "half \ud83d"}, "title: .*surrogate"),
        ({"title": 7}, "title: should be text"),
        ({"id": "a\n## b"}, "id: should be one line"),
        ({"acceptance": "one text"}, "acceptance: should be a list"),
        ({"touch_hints": ["a", None]}, r"touch_hints\[1\]"),
        ({"now": datetime.fromisoformat("2026-01-01")}, "now: .*time zone"),
        ({"report_refs": ["reports/"]}, "should be a path"),
        ({"report_refs": ["reports/../prd.md"]}, "should be a path"),
        ({"report_refs": ["reports/none.md"]}, "is not a file"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(bench, options, match):
    bench.refuses(Refused, match, bench.add, **options)


def test_update_touches_only_descriptive_fields(bench):
    bench.add(acceptance=["a"])
    bench.refuses(Refused, "status: is not a descriptive field", bench.update, "T-001", status="done")
    bench.refuses(Refused, "name something to change", bench.update, "T-001")
    bench.update("T-001", acceptance=["[a] handles 1,000 rows"], priority="P0")
    (task,) = bench.scope.tasks
    assert (task.acceptance, task.priority, bench.scope.events) == (("[a] handles 1,000 rows",), "P0", ())


def test_dependencies_exist_and_form_no_new_cycle(bench):
    bench.add()
    bench.add(depends_on=["T-001"])
    bench.add(depends_on=["T-002"])
    bench.refuses(Refused, "unknown task 'T-009'", bench.add, depends_on=["T-009"])
    bench.refuses(Refused, "cycle", bench.update, "T-001", depends_on=["T-003"])


def test_an_existing_cycle_or_dangling_report_blocks_no_write_and_can_be_mended(bench):
    bench.add()
    bench.add(depends_on=["T-001"])
    with editing(bench.store) as store:
        store["tasks"][0].update(dependsOn=["T-002"], reportRefs=["reports/gone.md"])
    bench.add()
    bench.update("T-001", depends_on=["T-002", "T-003"])
    bench.move("T-001", "working", report_refs=["reports/gone.md"])
    writer.advance_workflow(bench.root, "demo")
    bench.update("T-001", depends_on=[], drop_missing_reports=True)
    assert (bench.scope.tasks[0].report_refs, bench.scope.findings) == ((), ())


def test_open_dependencies_and_broken_evidence_are_warned_of(bench):
    bench.add()
    bench.add(depends_on=["T-001"])
    assert "still open: T-001" in bench.move("T-002", "working").warnings[0]
    bench.move("T-001", "cancelled")
    bench.move("T-002", "testing")
    (warning,) = bench.move("T-002", "done", evidence_refs=["reports/later.md"]).warnings
    assert "proves nothing yet" in warning


def test_done_needs_fresh_evidence_from_this_move_or_the_last_one_to_testing(bench):
    bench.add(evidence_refs=["given at the start"])
    bench.test("T-001")
    bench.refuses(Refused, "needs fresh evidence.*--evidence", bench.move, "T-001", "done")
    bench.refuses(
        Refused, "carried over from 3.x", bench.move, "T-001", "done", evidence_refs=["migration:v3:a"]
    )
    bench.test("T-001", evidence_refs=["ci:1"])
    assert bench.move("T-001", "done").status == "done"


def test_rejection_starts_a_fresh_cycle_and_keeps_the_history(bench):
    bench.add()
    writer.add_report(bench.root, "demo", "run.md", "Text")
    bench.test("T-001", evidence_refs=["ci:1"], report_refs=["reports/run.md"])
    bench.reject("T-001", "Fails when empty")
    (task,), events = bench.scope.tasks, bench.scope.events
    assert (task.status, task.evidence_refs, task.report_refs) == ("backlog", (), ("reports/run.md",))
    assert (events[1].evidence_refs, events[2].note, events[2].actor) == (("ci:1",), "Fails when empty", "qa")
    bench.test("T-001", evidence_refs=["reports/run.md"])
    bench.reject("T-001")
    bench.test("T-001")
    bench.refuses(
        Refused, "before the rejection", bench.move, "T-001", "done", evidence_refs=["./reports/run.md"]
    )
    assert bench.move("T-001", "done", evidence_refs=["ci:2"]).status == "done"


def test_an_event_id_makes_a_repeat_harmless_and_a_different_request_is_refused(bench):
    bench.add()
    bench.move("T-001", "working", event_id="e1")
    bench.move("T-001", "testing")
    before = bench.tree()
    again = bench.move("T-001", "working", event_id="e1", expected_revision=1)
    assert (again.changed, again.revision, again.status, bench.tree()) == (False, 3, "testing", before)
    bench.refuses(
        Refused, "differs in: evidence", bench.move, "T-001", "working", event_id="e1", evidence_refs=["x"]
    )


def test_event_ids_of_the_generated_form_neither_can_be_taken_nor_block_a_move(bench):
    bench.add()
    bench.refuses(Refused, "generated", bench.move, "T-001", "working", event_id="WF-0001:T-001:r3")
    bench.move("T-001", "working")
    with editing(bench.store) as store:
        store["events"][0]["id"] = "WF-0001:T-001:r3"
    assert bench.move("T-001", "testing").revision == 3


def test_a_task_made_by_a_clock_that_was_ahead_can_be_moved(bench):
    bench.add(now=bench.now + timedelta(days=1))
    bench.move("T-001", "working")
    assert bench.scope.events[0].at == bench.now + timedelta(days=1)


def test_task_numbers_are_exact(bench):
    bench.add(id="T-9007199254740992")
    assert bench.add().task_id == "T-9007199254740993"


def test_a_store_saved_by_other_tools_loses_nothing(bench):
    bench.add("Ação \\ud83d")
    document = json.loads(bench.store.read_bytes())
    task = dict(reversed(document["tasks"][0].items()))
    task |= {"createdAt": "2026-03-02T06:00:00-03:00", "acceptance": ["lone \ud83d"]}
    foreign = dict(reversed(document.items())) | {"tasks": [task], "revision": 1.0}
    bench.store.write_bytes(codecs.BOM_UTF8 + json.dumps(foreign, indent="\t").replace("\n", "\r\n").encode())
    bench.add()
    data = bench.store.read_bytes()
    written = json.loads(data)
    assert (list(written), list(written["tasks"][0].items())) == (list(foreign), list(task.items()))
    assert data.startswith(b'{\n  "tasks"') and b"\r" not in data and b'"revision": 2,' in data
    bench.assert_sound()


@pytest.mark.parametrize(
    ("damage", "match"),
    [
        (
            lambda data: data.replace(b'"title"', b'"owner": "ana", "title"'),
            r"tasks\[0\].owner: is not a known",
        ),
        (lambda data: data.replace(b"A task", b"A t\xe2che"), "is not UTF-8"),
        (lambda data: data[:50], "truncated"),
    ],
)
def test_an_invalid_store_is_refused_with_its_file_and_field(bench, damage, match):
    bench.add()
    bench.store.write_bytes(damage(bench.store.read_bytes()))
    call = (writer.add_task, bench.root, "demo", "x")
    bench.refuses(InvalidAuthority, f"pipeline/tasks.json.*{match}", *call, expected_revision=1)


def test_a_scope_is_named_by_a_whole_id_slug_or_path_and_a_typo_makes_no_folder(bench):
    for revision, name in enumerate(("WF-0001", "demo", bench.folder, bench.store, bench.scope.path)):
        assert writer.add_task(bench.root, name, "x", expected_revision=revision).scope == "WF-0001"
    for name in ("mo", "0001", "contextkit/memory/workflows/typo"):
        bench.refuses(
            UsageError, "unknown scope", writer.add_task, bench.root, name, "x", expected_revision=5
        )


def test_broken_evidence_is_doubted_on_the_move_to_testing_too(bench):
    bench.add()
    (warning,) = bench.test("T-001", evidence_refs=["pytest exit 1"]).warnings
    assert "'pytest exit 1' proves nothing" in warning
