"""What cards, sidecars and task lists become."""

import json
import os
from datetime import UTC, datetime

import pytest
from support import editing

from contextkit import writer

BATCH = "BATCH-0001"
SOME_TIME = 1_780_000_000_000
BLOCKER = {"category": "external_condition", "explanation": "No seed until spring"}
BODY = """## Card

**Context / why:** Slugs eat the [lettuce](docs/lettuce.md).

**Acceptance criteria:**
- [x] No holes
- [ ] No trails
- [ ]

## QA Sign-off (2026-05-01T03:00:00.000Z)

```text
- [x] pytest exit 0
```
"""


def test_a_card_keeps_its_body_criteria_dependencies_dates_and_events(old):
    old.card("001")
    old.card("002", "conclusion", BODY, dependencies="[001]", wsjf="8.5", concluded="2026-05-01")
    old.sidecar("002", "backlog", "working", "testing", "conclusion")
    task = old.migrated()[f"{BATCH}/T-002"]
    assert (task.status, task.priority, task.batch_id) == ("done", "P1", BATCH)
    assert (task.acceptance, task.depends_on) == (("No holes", "No trails"), ("T-001",))
    assert task.created_at == datetime(2026, 4, 30, tzinfo=UTC)
    assert task.updated_at == datetime(2026, 5, 1, 3, tzinfo=UTC)
    events = [(e.to_status, e.actor, e.at.hour, e.revision) for e in old.scopes[BATCH].events]
    assert events == [("working", "qa", 1, 1), ("testing", "qa", 2, 2), ("done", "qa", 3, 3)]
    report = old.read(BATCH, *task.report_refs)
    assert BODY in report and "wsjf: 8.5" in report
    assert old.warnings == ""


def test_a_card_gains_no_proof(old):
    old.put("../docs/lettuce.md", "A real file")
    old.card("001", "conclusion", BODY, links="docs/lettuce.md")
    old.sidecar("001", "testing", "conclusion")
    old.card("002", "conclusion", evidence="pytest exit 0, docs/lettuce.md")
    tasks = old.migrated()
    assert tasks[f"{BATCH}/T-001"].evidence_refs == ("migration:v3:pipeline/conclusion/001-card.md",)
    assert tasks[f"{BATCH}/T-001"].report_refs == ("reports/migrated/T-001.md",)
    assert old.scopes[BATCH].events[0].evidence_refs == ()
    assert tasks[f"{BATCH}/T-002"].evidence_refs[:2] == ("pytest exit 0", "docs/lettuce.md")


@pytest.mark.parametrize(
    ("lanes", "cause"),
    [
        (("backlog", "conclusion"), "backlog to conclusion is not a legal move"),
        (("backlog", "working"), "they end at working, but the task is done"),
        (("backlog", "limbo"), "backlog to limbo is not a legal move"),
    ],
)
def test_moves_that_are_no_legal_chain_stay_in_the_report(old, lanes, cause):
    old.card("001", "conclusion")
    old.sidecar("001", *lanes)
    task = old.migrated()[f"{BATCH}/T-001"]
    assert (task.status, old.scopes[BATCH].events) == ("done", ())
    assert cause in old.warnings
    assert f'"to": "{lanes[1]}"' in old.read(BATCH, *task.report_refs)


def test_no_move_is_made_up_to_close_a_gap(old):
    old.card("001", "conclusion")
    moves = [
        {"ts": SOME_TIME + 1, "from": "backlog", "to": "working"},
        {"ts": SOME_TIME + 2, "from": "testing", "to": "conclusion"},
    ]
    old.sidecar("001", events=moves)
    old.migrated()
    assert old.scopes[BATCH].events == ()
    assert "no move leads from working to testing" in old.warnings


def test_a_clock_that_ran_backwards_does_not_reorder_moves(old):
    old.card("001", "testing")
    moves = [
        {"ts": SOME_TIME + 9, "from": "backlog", "to": "working"},
        {"ts": SOME_TIME + 2, "from": "working", "to": "testing"},
    ]
    old.sidecar("001", under="pipeline", events=moves)
    old.migrated()
    assert [event.to_status for event in old.scopes[BATCH].events] == ["working", "testing"]


def test_a_time_in_seconds_does_not_date_a_task_to_1970(old):
    old.card("001", "working")
    old.sidecar("001", events=[{"ts": SOME_TIME // 1000, "from": "backlog", "to": "working"}])
    assert old.migrated()[f"{BATCH}/T-001"].created_at.year == 2026
    assert old.scopes[BATCH].events == () and "no time in epoch milliseconds" in old.warnings


def test_ids_7_and_007_are_two_tasks(old):
    old.card("007")
    old.card("7")
    old.card("008", dependencies="[7]")
    tasks = old.migrated()
    assert [tasks[f"{BATCH}/{id}"].title for id in ("T-007", "T-007-2")] == ["Card 007", "Card 7"]
    assert tasks[f"{BATCH}/T-008"].depends_on == ("T-007-2",)


def test_a_repeated_id_gets_neither_a_guessed_sidecar_nor_guessed_dependants(old):
    old.card("001", "working")
    old.card("001", "working", name="001-other")
    old.sidecar("001", "backlog", "working", blocker=BLOCKER)
    old.card("002", dependencies="[001]")
    tasks = old.migrated()
    assert [(task.status, task.depends_on) for task in tasks.values()] == [
        *[("working", ())] * 2,
        ("backlog", ()),
    ]
    assert old.scopes[BATCH].events == ()
    assert "names several tasks" in old.warnings


def test_a_title_keeps_its_quotation_marks(old):
    old.card("001", title='Rename: #1 to "Kale"')
    assert old.migrated()[f"{BATCH}/T-001"].title == 'Rename: #1 to "Kale"'


def test_a_byte_order_mark_and_crlf_change_nothing(old, old_project, tmp_path):
    clean = old_project(tmp_path / "clean")
    for project in (clean, old):
        project.typical().card("002", "testing", BODY)
    for path, data in old.files().items():
        (old.root / path).write_bytes(b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    expected, found = clean.migrated(), old.migrated()
    assert found.keys() == expected.keys()
    assert all(found[key] == expected[key] for key in expected if key != "OP-0001/T-N1")
    assert old.read(BATCH, "reports/migrated/T-002.md") == clean.read(BATCH, "reports/migrated/T-002.md")


@pytest.mark.parametrize(
    ("lane", "word", "status"),
    [
        ("conclusion", "backlog", "done"),
        ("conclusion", "blocked", "done"),
        ("conclusion", "Canceled", "cancelled"),
        ("backlog", "done", "backlog"),
        ("working", "blocked", "blocked"),
        ("review", "", "testing"),
        ("archive", "in progress", "working"),
    ],
)
def test_the_lane_wins_over_a_stale_status(old, lane, word, status):
    old.card("001", lane, status=word)
    assert old.migrated()[f"{BATCH}/T-001"].status == status


def test_a_blocker_blocks_only_unfinished_work_and_is_explained(old):
    for id, lane in (("001", "conclusion"), ("002", "working")):
        old.card(id, lane)
        old.sidecar(id, blocker=BLOCKER)
    old.operation({"id": "N1", "status": "blocked", "blocker": BLOCKER})
    tasks = old.migrated()
    assert [task.status for task in tasks.values()] == ["done", "blocked", "blocked"]
    for key, task in tasks.items():
        assert "No seed until spring" in old.read(key.split("/")[0], *task.report_refs)


def test_a_scratch_note_is_no_task(old):
    old.card("001")
    old.put("pipeline/backlog/001-card.scratch.md", "Half a thought")
    old.put("pipeline/backlog/README.md", "About this lane")
    assert list(old.migrated()) == [f"{BATCH}/T-001"]
    assert "scratch.md: is not a card, and is kept in the backup only" in old.warnings


def test_a_dependency_in_another_store_goes_into_the_report(old):
    old.operation()
    old.card("001", operation="op-0001")
    old.card("002", dependencies="[001, 002, 099]")
    old.card("003", dependencies="[2]")
    tasks = old.migrated()
    assert (tasks[f"{BATCH}/T-002"].depends_on, tasks[f"{BATCH}/T-003"].depends_on) == ((), ("T-002",))
    for text in (old.warnings, old.read(BATCH, "reports/migrated/T-002.md")):
        assert "depends on 001, which is T-001 of OP-0001" in text
        assert "depends on 099, which names no task" in text


def test_no_owner_is_made_up_for_a_card(old):
    old.card("001", operation="OP-0009")
    old.card("002", workflow="WF-0009")
    old.card("003")
    assert list(old.migrated()) == [f"{BATCH}/T-00{n}" for n in (1, 2, 3)]
    assert sorted(path.name for path in (old.platform / "memory").iterdir()) == ["GLOSSARY.md", "batches"]
    assert "OP-0009, which does not exist" in old.warnings
    assert "WF-0009" in old.read(BATCH, "reports/migrated/T-002.md")


def test_cards_find_their_owner(old):
    owner, folder = old.operation(), old.workflow()
    old.card("001", workflow="seeds", operation="OP-0001")
    old.card("002", workflow="WF-1")
    old.card("003", under=f"{folder}/pipeline")
    old.card("004", under=f"{owner}/pipeline")
    old.card("005", workflow="gone", operation="OP-0001")
    assert set(old.migrated()) == {
        *("WF-0001/T-001", "WF-0001/T-002", "WF-0001/T-003", "WF-0001/T-W1-T1"),
        *("OP-0001/T-004", "OP-0001/T-005"),
    }


def test_a_4_0_store_is_left_alone(old):
    owner = old.operation()
    old.card("001", operation="OP-0001")
    old.card("002")
    old.workflow()
    old.migrated()
    stores = {path: data for path, data in old.files().items() if "/memory/" in path}
    old.card("001", operation="OP-0001", title="Late")
    old.workflow("memory/workflows/0001-weeds")
    old.put(f"{owner}/tasks.json", {"schemaVersion": 1, "tasks": [{"id": 2, "title": "Listed"}]})
    tasks = old.migrated()
    assert stores.items() <= old.files().items()
    assert [tasks[f"BATCH-0002/T-00{n}"].title for n in (1, 2)] == ["Late", "Listed"]
    assert len(tasks) == 6 and "WF-0002/T-W1-T1" in tasks
    assert "already has a 4.0 batch" in old.warnings


def test_notes_and_reports_beside_a_task_list_move_into_the_batch(old):
    owner = old.operation({"id": "N1", "reportRefs": ["reports/frost.md", "reports/gone.md"]})
    old.put(f"{owner}/tasks.md", "My notes")
    old.put(f"{owner}/batch/reports/frost.md", "Cold")
    assert old.migrated()["OP-0001/T-N1"].report_refs == ("reports/frost.md", "reports/migrated/T-N1.md")
    assert old.read("OP-0001", "reports/migrated/3x-tasks.md") == "My notes"
    assert "cites a report that is not in its scope" in old.warnings


def test_odd_values_are_named_not_guessed(old):
    old.card("001", priority="urgent", created="01/02/2026", implemented="2026-03-04")
    task = old.migrated()[f"{BATCH}/T-001"]
    assert (task.priority, task.created_at) == ("P2", datetime(2026, 3, 4, tzinfo=UTC))
    assert "'urgent'" in old.warnings and "created: '01/02/2026'" in old.warnings


def test_a_record_without_a_date_says_what_stands_in(old):
    os.utime(old.card("001", created=""), (1_700_000_000, 1_700_000_000))
    assert old.migrated()[f"{BATCH}/T-001"].created_at == datetime.fromtimestamp(1_700_000_000, UTC)
    assert "001-card.md: gives no date for its work" in old.warnings


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("ts", "times"),
    [
        (SOME_TIME + 123, [datetime(2026, 5, 28, 20, 26, 40, 123_000, UTC)]),
        ("2026-05-28T17:00:00-03:00", [datetime(2026, 5, 28, 20, tzinfo=UTC)]),
        (SOME_TIME * 1000, []),
        (True, []),
        (None, []),
    ],
)
def test_a_sidecar_time_is_quoted_as_written_and_used_if_it_is_one(old, ts, times):
    old.card("001", "working")
    old.sidecar("001", events=[{"ts": ts, "from": "backlog", "to": "working"}])
    old.migrated()
    assert [event.at for event in old.scopes[BATCH].events] == times
    assert f'"ts": {json.dumps(ts)}' in old.read(BATCH, "reports/migrated/T-001.md")


def test_a_listed_task_that_cannot_join_its_owner_is_warned_of_once(old):
    old.operation({"id": "N1", "createdAt": "2026-05-01"})
    writer.create_batch(old.root, owner="OP-0001")
    assert list(old.migrated()) == [f"{BATCH}/T-N1"]
    assert old.warnings.count("already has a 4.0 batch") == 1


@pytest.mark.parametrize("section", ["```text\nSlugs got in\n```", "Slugs got in"])
def test_a_rejection_keeps_the_feedback_on_its_card(old, section):
    body = f"## QA Feedback (2026-05-01T02:59:59.990Z)\n\n{section}\n\n## QA Feedback (2026-06-01)\n\nLater\n"
    old.card("001", "working", body)
    sidecar = old.sidecar("001", "backlog", "working", "testing", "working")
    with editing(sidecar) as content:
        content["events"][-1]["note"] = "qa-feedback on card"
    old.migrated()
    assert [event.note for event in old.scopes[BATCH].events] == [None, None, "Slugs got in"]


def test_applying_names_the_steps_that_the_node_program_needs(old):
    old.typical().migrated()
    assert "install.mjs --update" in old.outcome.message
    assert "node cdx.mjs workflow render WF-0001" in old.outcome.message
