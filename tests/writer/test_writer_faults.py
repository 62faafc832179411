"""A kill, a full disk and Ctrl-C at every write, flush and rename of every operation."""

import errno
import io
import itertools
import json
import multiprocessing
import os
import shutil
import sys
from contextlib import suppress

import pytest

from contextkit import RevisionConflict, writer
from contextkit.evidence.results import read_result
from contextkit.memory.loading import find_layout
from contextkit.testing import junit
from contextkit.writer.core import disk, lock_owners
from contextkit.writer.run_records import Execution, ReadResult
from contextkit.writer.runs import ProveAttempt

AUTHORITIES = ("tasks.json", "workflow-state.json", "workflow.json", "context-manifest.json")
KILLED = 9


def completed(bench):
    bench.conclude()
    bench.complete()


def left_in_active_root(bench):
    completed(bench)
    bench.folder.rename(bench.memory / "workflows" / bench.folder.name)


def damaged(bench):
    (bench.folder / "index.md").unlink()
    (bench.folder / "pipeline" / "tasks.md").write_text("Edited")
    (bench.memory / "SESSIONS.md").write_text("Edited")


def locked_by_the_dead(bench):
    bench.lock.mkdir()
    owner = json.loads(lock_owners.owner_record("token")) | {
        "pid": 2**31 - 4
    }  # No system gives out this pid.
    (bench.lock / "owner.json").write_text(json.dumps(owner))


def with_a_task(bench):
    bench.add()


def tested(bench):
    bench.test(bench.add().task_id)
    (bench.root / "junit.xml").write_text(junit(3))


def completed_with_a_result(bench):
    completed(bench)
    (bench.root / "junit.xml").write_text(junit(3))


def concluded_with_a_result(bench):
    bench.conclude()
    (bench.root / "junit.xml").write_text(junit(3))


def blocked(bench):
    writer.block_workflow(bench.root, "demo", "Legal", now=bench.now)


def with_edits(bench):
    bench.add()
    for name in ("index.md", "pipeline/tasks.md"):
        (bench.folder / name).write_text("A note")


def in_work(bench):
    bench.move(bench.add().task_id, "working")


def proved(bench):
    """What `prove` does once its command has ended. A repeat on the done task would add an amendment."""
    attempt = ProveAttempt(find_layout(bench.root), "demo", "T-001", "done", now=bench.now)
    result = ReadResult(read_result("junit.xml", junit(3, at=bench.now).encode()), "0" * 64)
    stored = attempt.store([result], Execution(["pytest"], bench.root, bench.now, 1.5, 0))
    return stored.result if stored.result.status == "done" else attempt.cite(stored)


def signed(bench, **options):
    return {"reason": "Why", "actor": "lead", "now": bench.now, **options}


OPERATIONS = {
    "create": (with_a_task, lambda b: writer.create_workflow(b.root, "second", now=b.now)),
    "add": (with_a_task, lambda b: b.add("Second", expected_revision=1)),
    "update": (with_a_task, lambda b: b.update("T-001", priority="P0", expected_revision=1)),
    "move": (with_a_task, lambda b: b.move("T-001", "working", expected_revision=1)),
    "report": (with_a_task, lambda b: writer.add_report(b.root, "demo", "day.md", "Text")),
    "advance": (
        with_a_task,
        lambda b: writer.advance_workflow(b.root, "demo", expected_revision=0, now=b.now),
    ),
    "complete": (lambda b: b.conclude(), lambda b: b.complete(expected_revision=8)),
    "reopen": (completed, lambda b: writer.reopen_workflow(b.root, "demo", expected_revision=9, now=b.now)),
    "reject": (completed, lambda b: b.reject("T-001", expected_revision=4)),
    "done-move": (left_in_active_root, lambda b: writer.done_move(b.root, "demo", apply=True)),
    "sync": (damaged, lambda b: writer.sync(b.root, now=b.now)),
    "recover": (locked_by_the_dead, lambda b: b.add(expected_revision=0)),
    "keep-edits": (with_edits, lambda b: b.update("T-001", priority="P0", expected_revision=1)),
    "attach": (tested, lambda b: b.move("T-001", "done", evidence_refs=["junit.xml"], expected_revision=3)),
    "prove": (in_work, proved),
    "complete-attach": (
        concluded_with_a_result,
        lambda b: b.complete(attach=["junit.xml"], expected_revision=8),
    ),
    "amend": (
        completed_with_a_result,
        lambda b: b.amend("T-001", remove=["ci:1"], attach=["junit.xml"], expected_revision=4),
    ),
    "amend-qa": (
        completed_with_a_result,
        lambda b: writer.amend_qa_evidence(
            b.root, "demo", **signed(b, add=["junit.xml"], expected_revision=9)
        ),
    ),
    "block": (with_a_task, lambda b: writer.block_workflow(b.root, "demo", **signed(b, expected_revision=0))),
    "unblock": (blocked, lambda b: writer.unblock_workflow(b.root, "demo", **signed(b, expected_revision=1))),
    "cancel": (
        with_a_task,
        lambda b: writer.cancel_workflow(b.root, "demo", **signed(b, expected_revision=0)),
    ),
    "waive": (
        with_a_task,
        lambda b: writer.waive(b.root, "demo", "open-tasks", **signed(b, task_id="T-001")),
    ),
    "signoff": (completed, lambda b: writer.sign_off(b.root, "demo", actor="lead", now=b.now)),
}


def intercept(patch, around):
    """Sends each system call that changes the disk through ``around(name, call)``."""

    def wrap(name, real):
        return lambda *arguments, **options: around(name, lambda: real(*arguments, **options))

    class File(io.FileIO):
        def write(self, data):
            half = len(data) // 2
            super().write(data[:half])
            return around("write", lambda: io.FileIO.write(self, data[half:]))

    for name in ("fsync", "replace", "rename", "mkdir", "unlink", "rmdir"):
        patch.setattr(os, name, wrap(name, getattr(os, name)))
    patch.setattr(disk, "rename_exclusively", wrap("rename", disk.rename_exclusively))
    patch.setattr(disk, "open", File, raising=False)


def run_with_fault(bench, operation, fault, point):
    """Whether the fault was reached, and whether the call was acknowledged all the same."""
    calls = itertools.count()

    def around(name, call):
        number = next(calls)
        if fault == "kill" and number == point:
            os._exit(KILLED)
        if fault == "full-disk" and number >= point and name not in ("unlink", "rmdir"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        result = call()
        if fault == "ctrl-c" and number == point:
            raise KeyboardInterrupt
        return result

    def attempt():
        with pytest.MonkeyPatch.context() as patch:
            intercept(patch, around)
            with suppress(writer.WriteFailed, writer.SyncIncomplete, KeyboardInterrupt):
                return operation(bench) is not None
        return False

    if fault != "kill":
        acknowledged = attempt()
        return next(calls) > point, acknowledged
    child = multiprocessing.get_context("fork").Process(target=attempt)
    child.start()
    child.join()
    assert child.exitcode in (0, KILLED)
    return child.exitcode == KILLED, child.exitcode == 0


def authorities(tree):
    """Each authority by package and name, wherever the package lies."""
    found = {}
    for path, data in tree.items():
        if path.endswith(AUTHORITIES) and "/WF-" in path:
            assert path[path.index("/WF-") :] not in found
            found[path[path.index("/WF-") :]] = data
    return found


@pytest.mark.sweep
@pytest.mark.parametrize("fault", ["kill", "full-disk", "ctrl-c"])
@pytest.mark.parametrize("name", OPERATIONS)
def test_a_cut_off_operation_is_whole_and_is_finished_by_repeating_it(
    name, fault, bench, bench_type, tmp_path, monkeypatch, record_property
):
    if fault == "kill" and sys.platform == "win32":
        pytest.skip("needs fork; benchmarks/soak.py kills real processes everywhere")
    monkeypatch.setattr(os, "fsync", lambda _: None)
    prepare, operation = OPERATIONS[name]
    prepare(bench)
    before = bench.tree()
    old = authorities(before)
    model = bench_type(shutil.copytree(bench.root, tmp_path / "model"))
    operation(model)
    model.assert_sound()
    wanted = model.tree()
    new = authorities(wanted)

    for point in itertools.count():
        trial = bench_type(shutil.copytree(bench.root, tmp_path / str(point)))
        reached, acknowledged = run_with_fault(trial, operation, fault, point)
        tree = trial.tree()
        found = authorities(tree)
        assert found.keys() in (old.keys(), new.keys()), point
        assert all(data in (old.get(path), new[path]) for path, data in found.items()), point
        assert found == new or not acknowledged, point
        if fault != "kill" and name != "recover":
            assert [path for path in tree if path.endswith(".lock")] == [], point
        try:
            operation(trial)
        except (RevisionConflict, writer.Refused):
            assert found == new, point  # Stale only when nothing was left to do.
        found = trial.tree()
        # With the authority changed, an old priority or blocker cannot be told from typed text.
        for path in found.keys() - wanted.keys():
            assert ".edited-" in path and found.pop(path) in before.values(), point
        assert found == wanted, point
        if not reached:
            break
    assert point >= 10
    record_property("fault_points", point)


def test_a_file_and_its_folder_are_flushed_around_the_rename(bench, monkeypatch):
    calls = []
    intercept(monkeypatch, lambda name, call: (calls.append(name), call())[1])
    with disk.staged(find_layout(bench.root), {bench.memory / "note": b"new"}) as place:
        place(bench.memory / "note", False)
    assert calls == ["write", "fsync", "replace", "fsync"][: 3 if sys.platform == "win32" else 4]


def test_a_disk_that_fills_while_projections_are_written_changes_no_byte(bench, monkeypatch):
    writes = itertools.count()

    def around(name, call):
        if name == "write" and next(writes) == 4:  # The lock, the store, the index, the prompt, the board.
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return call()

    intercept(monkeypatch, around)
    bench.refuses(writer.WriteFailed, "pipeline/tasks.md: cannot be written: No space left", bench.add)
