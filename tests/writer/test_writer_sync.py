"""Rebuilding projections."""

import re
import shutil
from pathlib import Path

import pytest

from contextkit import writer
from contextkit.memory.loading import load_snapshot
from contextkit.memory.projections.drift import scope_drift
from contextkit.memory.projections.indexes import index_drift
from contextkit.memory.projections.prose import PROMPT_BLOCKS, extract_prose
from contextkit.writer.core import disk

PROMPT = "CONTINUATION-PROMPT.md"


def states(root):
    snapshot = load_snapshot(root)
    drifts = [drift for scope in snapshot.scopes for drift in scope_drift(snapshot.layout, scope)]
    return {drift.state for drift in drifts + index_drift(snapshot.layout, snapshot.now)}


def has_node_prose(path):
    return len(extract_prose(path.read_text(encoding="utf-8"), PROMPT_BLOCKS)) == len(PROMPT_BLOCKS)


def test_sync_mends_a_damaged_history_and_changes_nothing_else(copy_of, bench_type):
    project = bench_type(copy_of("team-history"))
    assert states(project.root) == {"current", "stale", "edited", "missing"}
    before = project.tree()
    written = writer.sync(project.root).written
    assert states(project.root) == {"current"}
    assert {path for path, data in project.tree().items() if data != before.get(path)} == set(written)
    assert {Path(path).name.partition(".")[0] for path in written} == {"tasks", "index", PROMPT[:-3]}
    assert all(map(has_node_prose, project.root.rglob(PROMPT)))
    assert writer.sync(project.root).written == ()


def test_sync_rebuilds_the_indexes_that_exist_and_creates_none(copy_of, bench_type):
    project = bench_type(copy_of("every-authority"))
    (project.memory / "DELIBERATIONS.md").unlink()
    wanted = project.tree()
    for name in ("SESSIONS.md", "work-context-registry.json", "decision-registry.json"):
        with (project.memory / name).open("a") as file:
            file.write("An edit")
    copies = writer.sync(project.root).created
    assert [(project.root / copy).read_bytes()[-7:] for copy in copies] == [b"An edit"] * 3
    assert {path: data for path, data in project.tree().items() if path not in copies} == wanted


def test_an_edited_projection_changes_no_status_and_a_missing_one_returns(bench):
    bench.add()
    wanted, board = bench.tree(), bench.folder / "pipeline" / "tasks.md"
    board.write_bytes(board.read_bytes().replace(b"backlog", b"done").replace(b"\n", b"\r\n"))
    (bench.folder / PROMPT).unlink()
    assert bench.scope.tasks[0].status == "backlog"
    copy, *rebuilt = writer.sync(bench.root, "demo").written
    assert len(rebuilt) == 2
    (bench.root / copy).unlink()
    assert bench.tree() == wanted


def test_sync_leaves_current_files_as_a_formatter_saved_them_and_takes_no_lock(bench, monkeypatch):
    bench.add()
    for name in ("pipeline/tasks.md", "index.md", PROMPT):
        text = (bench.folder / name).read_bytes()
        (bench.folder / name).write_bytes(text.replace(b"| --- |", b"| ------ |").replace(b"\n", b"\r\n"))
    monkeypatch.setattr(disk, "create_lock", None)
    assert writer.sync(bench.root).written == ()


def test_one_bad_or_busy_scope_does_not_stop_the_others(bench):
    other = bench.root / writer.create_workflow(bench.root, "other").path
    bench.lock.mkdir()
    with pytest.raises(writer.SyncIncomplete) as caught:
        writer.sync(bench.root, wait=0)
    assert (caught.value.exit_code, caught.value.written) == (3, ())
    for match in ("tasks.json.lock: is held", "tasks.json: is missing"):
        (other / "index.md").unlink()
        with pytest.raises(writer.SyncIncomplete, match=match) as caught:
            writer.sync(bench.root, wait=0)
        assert (caught.value.exit_code, len(caught.value.written)) == (1, 1)
        assert (other / "index.md").exists()
        bench.store.unlink(missing_ok=True)
    assert not bench.store.exists()


def test_the_fixed_paragraphs_are_kept_or_borrowed_and_else_our_own(bench, corpus):
    assert not has_node_prose(bench.folder / PROMPT)
    theirs = next((corpus / "team-history").rglob(f"WF-0003-*/{PROMPT}"))
    lender = bench.root / writer.create_workflow(bench.root, "lender").path
    shutil.copyfile(theirs, lender / PROMPT)
    writer.add_task(bench.root, "lender", "x", expected_revision=0)
    third = bench.root / writer.create_workflow(bench.root, "third").path
    writer.sync(bench.root)
    assert [has_node_prose(folder / PROMPT) for folder in (lender, third, bench.folder)] == [True] * 3
    bench.assert_sound()


@pytest.mark.parametrize("folder", [".", "pipeline", "reports"])
def test_sync_clears_what_a_killed_writer_left_although_every_projection_is_current(history, folder):
    history.workflow("Shop")
    package = history.root / "contextkit/memory/workflows/WF-0001-shop"
    (leftover := package / folder / f".index.md{disk.TEMPORARY}{'0' * 16}").write_text("Half")
    assert writer.sync(history.root).written == ()
    assert not leftover.exists()


@pytest.mark.parametrize("typed", ["", "ring the bank"])
@pytest.mark.parametrize(
    ("name", "change", "after"),
    [
        ("index.md", "block", "**Blockers:** none"),
        (PROMPT, "block", "**Last report:** none"),
        ("pipeline/tasks.md", "update", "| A task"),
        (PROMPT, "update", "| A task"),
    ],
)
def test_what_was_typed_into_a_stale_projection_is_kept(bench, name, change, after, typed):
    bench.add()
    file = bench.folder / name
    open_in_editor = file.read_text("utf-8")
    if change == "block":
        writer.block_workflow(bench.root, "demo", "Legal hold")
    else:
        bench.update("T-001", touch_hints=["src/"])
    file.write_text(open_in_editor.replace(after, f"{after} {typed}".strip()), "utf-8")
    assert "stale" in states(bench.root)
    copies = writer.sync(bench.root).created
    assert [typed in (bench.root / copy).read_text("utf-8") for copy in copies] == ([True] if typed else [])
    assert states(bench.root) == {"current"}


@pytest.mark.parametrize(
    ("name", "old", "new", "copies"),
    [
        ("work-context-registry.json", r'"title": "', '"title": "ring the bank ', 1),
        ("work-context-registry.json", r'"status": "\w+"', '"status": "paused"', 0),
        ("WORKSPACE.md", r"(?m)( ago \| `.*`) \|$", r"\1 ring the bank |", 1),
        ("WORKSPACE.md", r"(?m)( ago \| )`.*` \|$", r"\1`src/released.py` |", 0),
    ],
)
def test_what_was_typed_into_a_stale_index_is_kept(copy_of, name, old, new, copies):
    root = copy_of("every-authority")
    file = root / "contextkit/memory" / name
    text, changes = re.subn(old, new, file.read_text("utf-8"), count=1)
    file.write_text(text, "utf-8")
    assert (changes, "edited" in states(root), len(writer.sync(root).created)) == (1, False, copies)
