"""The lifecycle of a workflow."""

import json
import shutil

import pytest

from contextkit import RevisionConflict, writer
from contextkit.memory.loading import load_snapshot
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.support.errors import UsageError
from contextkit.writer import Refused
from contextkit.writer.core import disk


def set_state(bench, **values):
    path = bench.folder / "workflow-state.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | values))


def test_the_same_calls_at_the_same_times_give_the_same_bytes(bench, bench_type, tmp_path):
    other = bench_type.create(tmp_path / "other")
    for project in (bench, other):
        project.conclude()
        project.complete()
        project.reject("T-001")
    assert bench.tree() == other.tree()


def test_a_workflow_is_neutral_by_default_and_no_owner_is_invented(bench):
    assert (bench.scope.owner, bench.scope.path) == (None, "contextkit/memory/workflows/WF-0001-demo")
    assert [path.name for path in bench.memory.iterdir()] == ["workflows"]
    (bench.memory / "operations" / "OP-0002-only-a-folder").mkdir(parents=True)
    for owner in ("OP-0001", "OP-0002", "TEAM-1"):
        bench.refuses(
            UsageError, "unknown business or op", writer.create_workflow, bench.root, "x", owner=owner
        )


def test_an_owned_workflow_lives_and_ends_with_its_owner(bench_type, tmp_path):
    bench = bench_type(tmp_path)
    bench.memory.mkdir(parents=True)
    writer.create_operation(bench.root, "Upkeep", id="OP-0007")
    made = writer.create_workflow(bench.root, "demo", owner="upkeep")
    assert bench.scope.owner == "OP-0007"
    bench.conclude()
    assert made.path.endswith("operations/OP-0007-upkeep/workflows/WF-0001-demo")
    assert bench.complete().path.endswith("operations/OP-0007-upkeep/done/WF-0001-demo")
    assert bench.reject("T-001").path == made.path


@pytest.mark.parametrize(
    ("options", "match"),
    [
        ({"title": "a\n## Prohibitions"}, "title: should be one line"),
        ({"acceptance": ["a\rb"]}, r"acceptance\[0\]: should be one line"),
        ({"id": "WF-00001"}, "is taken"),
        ({"waves": [{"id": "A", 1: 2}]}, "cannot be stored as JSON"),
        ({"dependencies": ["WF-0002"]}, "cycle"),
        ({"waves": [{"id": "A", "dependsOn": ["B"]}, {"id": "B", "dependsOn": ["A"]}]}, "cycle"),
        ({"waves": [{"id": "A", "tasks": []}]}, r"waves\[0\].tasks"),
    ],
)
def test_a_bad_definition_leaves_no_file(bench, options, match):
    bench.refuses(Refused, match, writer.create_workflow, bench.root, "second", **options)


def test_wave_titles_make_a_chain_and_unknown_dependencies_a_warning(bench):
    result = writer.create_workflow(
        bench.root, "x", waves=["Build", "Check"], dependencies=["WF-0001", "WF-0099"]
    )
    waves = load_snapshot(bench.root).scopes[1].definition.structure.waves
    assert [(wave.id, wave.depends_on) for wave in waves] == [("W1", ()), ("W2", ("W1",))]
    assert result.warnings[0] == "the dependency 'WF-0099' is not the id of a workflow"


def test_ids_of_completed_and_of_unreadable_packages_are_not_used_again(bench):
    bench.conclude()
    bench.complete()
    (bench.folder / "workflow.json").write_text("{")
    assert writer.create_workflow(bench.root, "next").scope == "WF-0002"


def test_an_id_that_the_node_program_takes_at_the_same_time_is_reported(bench, monkeypatch):
    create = disk.create_folder

    def racing(layout, folder, files):
        folder.with_name("WF-0002-theirs").mkdir()
        create(layout, folder, files)

    monkeypatch.setattr(disk, "create_folder", racing)
    assert "WF-0002-theirs" in writer.create_workflow(bench.root, "ours").warnings[-1]


def test_completion_writes_the_state_before_it_moves_the_package(bench, monkeypatch):
    bench.conclude()
    move, seen = disk.move, []
    monkeypatch.setattr(disk, "move", lambda *given: (seen.append(bench.scope), move(*given)))
    result = bench.complete()
    assert [(scope.status, scope.place.in_done) for scope in seen] == [("done", False)]
    assert result.path == "contextkit/memory/workflows/done/WF-0001-demo"
    assert result.warnings == ("prd.md was never filled in", "spec.md was never filled in")
    bench.assert_sound()


def test_completion_needs_closed_tasks_no_blockers_evidence_and_a_report(bench):
    bench.conclude()
    bench.refuses(Refused, "needs evidence", bench.complete, qa_evidence_refs=[])
    bench.refuses(Refused, "should be a path", bench.complete, report_ref="reports/../prd.md")
    bench.add()
    bench.refuses(Refused, "open-tasks: T-002", bench.complete)
    bench.move("T-002", "cancelled")
    set_state(bench, blockers=["legal"])
    bench.refuses(Refused, "blockers: legal", bench.complete)


def test_a_completion_with_repeated_evidence_can_be_repeated(bench):
    bench.conclude()
    assert [bench.complete(qa_evidence_refs=["a", " a"]).changed for _ in range(2)] == [True, False]


def test_a_cancelled_or_done_workflow_does_not_go_on(bench):
    writer.add_report(bench.root, "demo", "final.md", "Text")
    for status in ("done", "cancelled"):
        set_state(bench, status=status)
        bench.refuses(Refused, f"is {status}", writer.advance_workflow, bench.root, "demo")
    set_state(bench, phase="conclusion")
    bench.refuses(Refused, "is cancelled", bench.complete)


def test_completing_too_early_says_how_to_reach_the_last_phase(bench):
    writer.add_report(bench.root, "demo", "final.md", "Text")
    set_state(bench, phase="ship")
    bench.refuses(Refused, "run `contextkit workflow advance WF-0001` 2 times", bench.complete)


def test_a_completed_workflow_takes_no_open_task(bench):
    bench.conclude()
    bench.complete()
    bench.refuses(Refused, "Reopen it", bench.add)
    bench.refuses(Refused, "Reject T-001 instead", bench.move, "T-001", "backlog")


def test_rejection_reopens_a_completed_workflow_and_keeps_its_receipt(bench):
    bench.conclude()
    bench.complete()
    bench.refuses(RevisionConflict, "revision 4", bench.reject, "T-001", expected_revision=3)
    result = bench.reject("T-001")
    state = bench.scope.state
    assert (state.status, state.phase, state.qa.status, state.completed_at) == (
        "working",
        "ship",
        "pending",
        None,
    )
    assert result.written[:3] == ("reports/qa-receipt-r9.md", "workflow-state.json", "pipeline/tasks.json")
    receipt = (bench.folder / result.written[0]).read_text()
    assert "ci:900" in receipt and "2026-03-02T09:00:00.000Z" in receipt
    bench.assert_sound()


def test_repeating_an_old_rejection_does_not_reopen_again(bench):
    bench.conclude()
    bench.reject("T-001", event_id="qa-1")
    bench.finish("T-001")
    bench.complete()
    assert not bench.reject("T-001", event_id="qa-1").changed
    assert bench.scope.status == "done"


def test_an_occupied_destination_refuses_before_any_write(bench):
    bench.conclude()
    bench.complete()
    (bench.memory / "workflows" / "WF-0001-demo" / "pipeline").mkdir(parents=True)
    bench.refuses(Refused, "already exists", bench.reject, "T-001")


def test_placement_never_decides_status_and_done_move_previews(bench):
    bench.conclude()
    done = bench.complete().path
    bench.folder.rename(bench.memory / "workflows" / "WF-0001-demo")
    bench.refuses(Refused, "the workflow is done", bench.add)
    before = bench.tree()
    preview = writer.done_move(bench.root, "demo")
    assert (preview.moved, preview.path, bench.tree()) == (True, done, before)
    assert [writer.done_move(bench.root, "demo", apply=True).moved for _ in range(2)] == [True, False]
    assert (bench.scope.path, bench.scope.state.revision) == (done, 9)


def test_an_active_workflow_left_in_done_takes_tasks_and_returns(bench):
    bench.folder.rename(bench.memory / "workflows" / "done" / "WF-0001-demo")
    bench.add()
    bench.refuses(Refused, "not done", writer.done_move, bench.root, "demo", apply=True)
    result = writer.reopen_workflow(bench.root, "demo")
    assert (result.changed, result.moved) == (False, True)
    bench.assert_sound()


def test_unknown_keys_of_the_state_survive(bench):
    bench.conclude()
    extra = {"zeta": {"10": 1.5, "9": [None, True, 1e-7], "big": 2**70}}
    set_state(bench, qa={"status": "pending", "evidenceRefs": [], "by": "ana"}, **extra)
    bench.complete()
    text = (bench.folder / "workflow-state.json").read_text()
    assert (json.loads(text)["zeta"], json.loads(text)["qa"]["by"]) == (extra["zeta"], "ana")
    assert text.index('"9"') < text.index('"10"') and "1e-7" in text


def test_a_package_whose_empty_reports_folder_vanished_gets_it_back(bench):
    assert (bench.folder / "reports" / ".gitkeep").is_file()
    for change in (bench.add, lambda: writer.add_report(bench.root, "demo", "qa/run.md", "Text")):
        shutil.rmtree(bench.folder / "reports")
        change()
        assert (bench.folder / "reports").is_dir()


def test_a_missing_authority_is_never_invented(bench):
    (bench.folder / "workflow-state.json").unlink()
    for change in (writer.sync, writer.advance_workflow):
        bench.refuses(InvalidAuthority, "workflow-state.json: is missing", change, bench.root, "demo")


def test_a_batch_takes_tasks_but_has_no_lifecycle(bench):
    batch = bench.memory / "operations" / "OP-0001-upkeep" / "batch"
    batch.mkdir(parents=True)
    store = {"schemaVersion": 2, "scopeRef": "OP-0001", "revision": 0, "tasks": [], "events": []}
    (batch / "tasks.json").write_text(json.dumps(store))
    assert writer.add_task(bench.root, "OP-0001", "x", expected_revision=0).written == (
        "tasks.json",
        "tasks.md",
    )
    for change in (writer.advance_workflow, writer.reopen_workflow, writer.done_move):
        bench.refuses(UsageError, "OP-0001 is a batch", change, bench.root, "OP-0001")


def test_a_report_is_never_overwritten(bench):
    add = (writer.add_report, bench.root, "demo")
    assert [writer.add_report(bench.root, "demo", "a.md", "Ação\r\n").changed for _ in range(2)] == [
        True,
        False,
    ]
    assert (bench.folder / "reports" / "a.md").read_bytes() == "Ação\r\n".encode()
    bench.refuses(Refused, "never overwritten", *add, "a.md", "Other")
    bench.refuses(Refused, "is a file, not a folder", *add, "a.md/b.md", "Text")
    for name in ("../prd.md", "/etc/x", "a\\b", "c:x", "nul.md", "x" * 300):
        bench.refuses(Refused, "name: ", *add, name, "Text")


def test_the_number_of_a_3_x_workflow_is_not_given_out(bench):
    (bench.memory / "workflows" / "done" / "0007-old").mkdir(parents=True)
    (bench.memory / "workflows" / "done" / "0007-old" / "index.md").write_text("# Old")
    assert writer.create_workflow(bench.root, "new").scope == "WF-0008"


def test_the_placeholder_in_reports_is_no_report(bench):
    bench.conclude()
    bench.refuses(Refused, "should be a path such as", bench.complete, report_ref="reports/.gitkeep")


@pytest.mark.parametrize(("mark", "line_end"), [(b"", b"\n"), (b"\xef\xbb\xbf", b"\r\n")])
def test_pages_and_reports_are_compared_however_they_were_saved(bench, mark, line_end):
    bench.conclude()
    for path in bench.folder.rglob("*.md"):
        path.write_bytes(mark + path.read_bytes().replace(b"\n", line_end))
    assert not writer.add_report(bench.root, "demo", "final.md", "All went well.\n").changed
    assert bench.complete().warnings == ("prd.md was never filled in", "spec.md was never filled in")
