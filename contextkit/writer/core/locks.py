"""The lock that the Node program also takes: a folder that holds one owner file."""

import math
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from contextkit.memory.changes import check_writable, temporary_files
from contextkit.memory.loading.layout import Layout
from contextkit.support.errors import LockBusy, UsageError
from contextkit.support.refusals import Refused
from contextkit.writer.core import disk
from contextkit.writer.core.lock_owners import OWNER_FILE, Holder, owner_record, read_holder, tokens_in_use

WAIT_SECONDS = 10.0
"""How long a busy lock is waited for, unless the caller says otherwise."""
_RECOVERY = ".recovery.lock"
_jitter = secrets.SystemRandom()


class FolderGone(LockBusy):
    """The folder to lock in is not there: its package has moved. No folder is ever made to lock in."""


class ForeignLock(LockBusy):
    """Another program or machine has the lock, so only a person can tell whether its holder is gone."""

    path: Path


class Lock(NamedTuple):
    """A lock that is held. It lies at one of ``paths``."""

    token: str
    paths: list[Path]

    def follow_move(self, source: Path, target: Path) -> None:
        """Announce that a folder is about to move, so that a lock inside is released where it ends up."""
        self.paths.extend([target / p.relative_to(source) for p in self.paths if p.is_relative_to(source)])


def project_lock(layout: Layout) -> Path:
    """The lock for what belongs to no scope: allocating ids, creating folders, project-wide files."""
    return layout.memory / ".project.lock"


@contextmanager
def locked(layout: Layout, path: Path, wait: float = WAIT_SECONDS) -> Iterator[Lock]:
    """Hold the lock folder ``path``, or raise `LockBusy` after ``wait`` seconds.

    A lock that one of our processes left when it died on this machine is recovered. No other is touched.
    """
    if not 0 <= wait < math.inf:
        raise UsageError(f"wait: should be a number of seconds, 0 or more, not {wait}")
    lock = Lock(secrets.token_hex(16), [path])
    tokens_in_use.add(lock.token)
    try:
        with disk.translate_errors(layout, path.parent):
            _acquire(layout, path, lock.token, wait)
            _clear_recovery_lock(layout, path)
        yield lock
    finally:
        try:
            _release(layout, lock)
        except BaseException:
            _release(layout, lock)  # Not even Ctrl-C during the release may leave the lock.
            raise
        finally:
            tokens_in_use.discard(lock.token)


def is_unlocked(path: Path) -> bool:
    """Whether a lock is free, and no writer that was killed has left a part of it."""
    with suppress(OSError):
        return not any(path.name in entry for entry in os.listdir(path.parent))
    return False


def force_unlock(layout: Layout, path: Path) -> Holder | None:
    """Remove a lock on a person's word that its holder is gone, and tell who that was."""
    check_writable(layout, path.parent)
    holder = read_holder(layout, path)
    if holder and holder.status == "alive":
        raise Refused("locked", f"{layout.show(path)}: is {holder}, which is still running. Stop it first")
    if holder and holder.status == "dead":
        _recover(layout, path, holder, WAIT_SECONDS)
    elif holder:
        disk.remove(layout, path)
    return holder


def _acquire(layout: Layout, path: Path, token: str, wait: float) -> None:
    if not layout.contains(os.path.realpath(path.parent)):
        check_writable(layout, path.parent)
    deadline, pause = time.monotonic() + wait, 0.002
    while True:
        holder = read_holder(layout, path)
        if holder is None:
            # Someone may be quicker, or sweep our prepared folder away, or move the whole package.
            with suppress(FileExistsError, FileNotFoundError):
                return disk.create_lock(path, OWNER_FILE, owner_record(token))
            if not path.parent.is_dir():
                raise FolderGone(f"{layout.show(path.parent)}: is no longer there. Try again")
        elif holder.status == "dead":
            _recover(layout, path, holder, max(0.0, deadline - time.monotonic()))
        elif time.monotonic() >= deadline:
            message = f"{layout.show(path)}: is {holder}; waited {wait:.3g} seconds"
            if holder.status == "alive":
                raise LockBusy(f"{message}. Try again")
            error = ForeignLock(message)
            error.path = path
            raise error
        else:
            time.sleep(_jitter.uniform(0, pause))
            pause = min(2 * pause, 0.05)


def _recover(layout: Layout, path: Path, dead: Holder, wait: float) -> None:
    """Remove a dead holder's lock under a second one, or a slow recoverer could remove its successor's."""
    with locked(layout, _recovery_lock(layout, path), wait):
        holder = read_holder(layout, path)
        if holder and holder.token == dead.token:
            disk.remove(layout, path)


def _recovery_lock(layout: Layout, path: Path) -> Path:
    """The lock under which ``path`` is recovered, in a folder that never moves. It has one in turn."""
    return layout.root / "contextkit" / (f"{path.name}.lock" if _RECOVERY in path.name else _RECOVERY)


def _clear_recovery_lock(layout: Layout, path: Path) -> None:
    """Take away what a recoverer left that was killed after its work."""
    recovery = _recovery_lock(layout, path)
    holder = read_holder(layout, recovery)
    if holder and holder.status == "dead":
        with suppress(LockBusy):
            _recover(layout, recovery, holder, 0)
    disk.delete_stale(temporary_files(recovery.parent, recovery.name))


def _release(layout: Layout, lock: Lock) -> None:
    for path in lock.paths:
        holder = read_holder(layout, path)
        if holder and holder.token == lock.token:
            with disk.translate_errors(layout, path):
                disk.delete_stale(temporary_files(path.parent, path.name))
                disk.rename_and_delete(path)
