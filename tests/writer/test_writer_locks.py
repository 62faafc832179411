"""The lock, and the limits of what the writer touches."""

import errno
import json
import os
import socket
import stat
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil
import pytest

from contextkit import ContextKitError, writer
from contextkit.memory.loading import find_layout
from contextkit.support.errors import LockBusy
from contextkit.writer import Refused
from contextkit.writer.core import disk, lock_owners, locks
from contextkit.writer.rules import tasks as task_rules

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes or links")
NO_SUCH_PID = 2**31 - 4
HOLD = """
import sys, pathlib
from contextkit.memory.loading import find_layout
from contextkit.writer.core.locks import locked
with locked(find_layout(sys.argv[1]), pathlib.Path(sys.argv[2])):
    print(flush=True)
    sys.stdin.read()
"""


def plant(lock, owner):
    lock.mkdir()
    if owner is not None:
        (lock / "owner.json").write_text(owner if isinstance(owner, str) else json.dumps(owner))


def ours(**changes):
    return json.loads(lock_owners.owner_record("token")) | changes


def test_the_lock_is_the_folder_that_the_node_program_expects(bench):
    with locks.locked(find_layout(bench.root), bench.lock):
        assert os.listdir(bench.lock) == ["owner.json"]
        text = (bench.lock / "owner.json").read_text()
        assert text.startswith(f'{{"pid":{os.getpid()},"acquiredAt":"20')
        assert socket.gethostname() not in json.loads(text).values()
        with pytest.raises(FileExistsError):
            bench.lock.mkdir()
    bench.assert_sound()


def test_a_busy_lock_is_waited_for(bench, monkeypatch):
    plant(bench.lock, None)
    pauses = []

    def pause(seconds):
        pauses.append(seconds)
        if len(pauses) == 3:
            bench.lock.rmdir()

    monkeypatch.setattr(time, "sleep", pause)
    assert (bench.add().revision, len(pauses)) == (1, 3)


@pytest.mark.parametrize(
    "owner",
    [None, "", "[1]", {"pid": NO_SUCH_PID, "acquiredAt": "2020"}, ours(pid=NO_SUCH_PID, machine="elsewhere")],
    ids=["ownerless", "empty", "garbage", "node", "other-machine"],
)
def test_a_foreign_lock_is_reported_with_its_age_and_broken_only_on_request(bench, owner):
    plant(bench.lock, owner)
    os.utime(bench.lock, (time.time() - 6000,) * 2)
    error = bench.refuses(LockBusy, "held for 1.7 hours.*contextkit unlock --scope", bench.add, wait=0.01)
    assert error.exit_code == 3
    (broken,) = writer.break_lock(bench.root, "demo")
    assert "tasks.json.lock: was held for 1.7 hours" in broken
    assert (bench.add(wait=0).revision, writer.break_lock(bench.root, "demo")) == (1, [])


def test_the_project_lock_can_be_broken_too(bench):
    plant(bench.memory / ".project.lock", None)
    bench.refuses(LockBusy, "`contextkit unlock`", writer.create_workflow, bench.root, "x", wait=0)
    assert len(writer.break_lock(bench.root)) == 1
    assert writer.create_workflow(bench.root, "x", wait=0).scope == "WF-0002"


def test_a_live_holder_is_respected_and_a_killed_one_recovered(bench):
    command = [sys.executable, "-c", HOLD, bench.root, bench.lock]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        bench.refuses(LockBusy, "on this machine", bench.add, wait=0)
        bench.refuses(Refused, "still running", writer.break_lock, bench.root, "demo")
        holder.kill()
        assert bench.add().revision == 1  # Its parent has not even collected it yet.
    bench.assert_sound()


def test_a_pid_in_new_hands_is_dead_but_a_clock_that_was_set_proves_nothing(bench):
    parent = psutil.Process(os.getppid())
    real = ours(pid=parent.pid, started=parent.create_time())
    plant(bench.lock, real | {"started": real["started"] - 500, "booted": real["booted"] - 500})
    bench.refuses(LockBusy, "on this machine", bench.add, wait=0)
    (bench.lock / "owner.json").write_text(json.dumps(real | {"started": real["started"] - 500}))
    assert bench.add(wait=0).revision == 1


def test_a_slow_recoverer_leaves_the_next_holder_alone(bench):
    layout = find_layout(bench.root)
    plant(bench.lock, ours(pid=NO_SUCH_PID))
    seen_dead = lock_owners.read_holder(layout, bench.lock)
    with locks.locked(layout, bench.lock) as held:
        locks._recover(layout, bench.lock, seen_dead, 0)
        assert lock_owners.read_holder(layout, bench.lock).token == held.token


def test_threads_exclude_each_other(bench):
    advance = {"target": writer.advance_workflow, "args": (bench.root, "demo")}
    threads = [threading.Thread(**advance) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert bench.scope.state.revision == 8


@pytest.mark.parametrize("has_exclusive_rename", [True, False])
def test_a_fresh_and_still_empty_lock_is_never_replaced(bench, monkeypatch, has_exclusive_rename):
    if not has_exclusive_rename:
        monkeypatch.setattr(disk, "rename_exclusively", lambda *_: False)
    bench.lock.mkdir()
    with pytest.raises(FileExistsError):
        disk.create_lock(bench.lock, "owner.json", b"{}")
    bench.lock.rmdir()
    bench.conclude()
    bench.complete()
    bench.assert_sound()


def test_a_stray_file_in_the_lock_does_not_keep_it(bench):
    with locks.locked(find_layout(bench.root), bench.lock):
        (bench.lock / ".DS_Store").touch()
    bench.assert_sound()


def test_ctrl_c_leaves_no_lock(bench, monkeypatch):
    def interrupted(*_):
        assert bench.lock.is_dir()
        raise KeyboardInterrupt

    monkeypatch.setattr(task_rules, "add", interrupted)
    bench.refuses(KeyboardInterrupt, None, bench.add)


def test_temporary_files_of_the_node_program_are_left_alone(bench):
    theirs = bench.folder / "workflow-state.json.tmp-12-1767603600000-abc123"
    theirs.touch()
    bench.add()
    assert theirs.exists()


@posix_only
def test_modes_are_kept_and_new_folders_follow_the_umask(bench):
    bench.store.chmod(0o600)
    bench.add()
    assert stat.S_IMODE(bench.store.stat().st_mode) == 0o600
    assert bench.folder.stat().st_mode == bench.memory.stat().st_mode


def test_a_read_only_checkout_gives_a_clear_error(bench, monkeypatch):
    def denied(*_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr(os, "mkdir", denied)  # Modes do not stop root, who runs many CI jobs.
    message = "^contextkit/memory.*: cannot be written: .*read-only"
    bench.refuses(writer.WriteFailed, message, bench.add)
    bench.refuses(writer.WriteFailed, message, writer.create_workflow, bench.root, "x")


@posix_only
@pytest.mark.parametrize(
    "name",
    [
        "workflows",
        "workflows/done",
        "workflows/WF-0001-demo",
        *(
            f"workflows/WF-0001-demo/{name}"
            for name in (
                "pipeline",
                "pipeline/tasks.md",
                "pipeline/tasks.json",
                "workflow-state.json",
                "index.md",
                "reports",
            )
        ),
    ],
)
def test_a_link_out_of_the_project_is_never_written_through(bench, bench_type, tmp_path, name):
    bench.conclude()
    outside = bench_type(tmp_path / "outside")
    outside.root.mkdir()
    (bench.memory / name).symlink_to((bench.memory / name).rename(outside.root / "moved"))
    before = outside.tree()
    bench.refuses(ContextKitError, None, bench.complete)
    for change in (
        lambda: writer.add_task(bench.root, "demo", "x", expected_revision=4),
        lambda: writer.add_report(bench.root, "demo", "new.md", "Text"),
        lambda: writer.create_workflow(bench.root, "second"),
        lambda: writer.sync(bench.root),
    ):
        with suppress(ContextKitError):
            change()
    assert (outside.tree(), (bench.memory / name).is_symlink()) == (before, True)


@posix_only
def test_a_store_that_is_a_link_within_the_project_is_refused(bench):
    store = bench.store
    store.symlink_to(store.rename(bench.memory / "elsewhere.txt"))
    bench.refuses(Refused, "tasks.json: is a link", bench.add)
