"""The one commit path: a plan reads afresh and returns its changes, and they are made under a lock."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

from contextkit.memory.changes import FileChanges, check_writable
from contextkit.memory.loading.layout import Layout
from contextkit.support.errors import RevisionConflict
from contextkit.support.refusals import WriteFailed
from contextkit.writer.core import disk
from contextkit.writer.core.disk import unflushed as unflushed
from contextkit.writer.core.locks import WAIT_SECONDS, Lock, locked

Plan = TypeVar("Plan", bound=FileChanges)


def commit(
    layout: Layout,
    lock: Path,
    plan: Callable[[], Plan],
    wait: float = WAIT_SECONDS,
    *,
    make_folder: bool = False,
) -> Plan:
    """Run ``plan`` under a lock, then carry out and return its changes. If it raises, no byte changes."""
    with transaction(layout, lock, wait, make_folder=make_folder) as write:
        write(changes := plan())
    return changes


@contextmanager
def transaction(
    layout: Layout, lock: Path, wait: float, *, make_folder: bool = False
) -> Iterator[Callable[[FileChanges], None]]:
    """`commit` in several steps under one lock. Yields the function that carries out a step.

    ``make_folder`` creates the lock's folder if it is missing.
    """
    if make_folder:
        disk.make_folders(layout, lock.parent)
    with locked(layout, lock, wait) as held:
        yield partial(_write, layout, held)


def check_revision(path: str, revision: int, expected: int | None, is_unfinished: Callable[[], bool]) -> bool:
    """Raise on a stale revision, unless an interrupted write of this very change caused it: then return True.

    ``is_unfinished`` tells whether the file has this change while what is derived from it is out of date.
    """
    if expected in (None, revision):
        return False
    if revision - 1 == expected and is_unfinished():
        return True
    raise RevisionConflict(f"{path}: is at revision {revision}, not {expected}. Read it again, then retry")


def _write(layout: Layout, held: Lock, changes: FileChanges) -> None:
    for path in (*changes.folders, *changes.new_folders, *changes.moves.values()):
        check_writable(layout, path)
    disk.delete_stale(changes.stale)
    try:
        _write_files(layout, changes)
        for folder in changes.folders:
            disk.make_folders(layout, folder)
        for folder, content in changes.new_folders.items():
            disk.create_folder(layout, folder, content)
        for copy, original in changes.modes.items():
            disk.copy_mode(layout, original, copy)
        for source, target in changes.moves.items():
            held.follow_move(source, target)
            disk.move(layout, source, target)
        for path in changes.removals:
            disk.remove(layout, path)
        for folder in changes.pruned:
            disk.prune(layout, folder)
    except WriteFailed as error:
        advice = "The change may be partly made. Fix the cause and repeat the same call to finish it"
        raise WriteFailed(f"{error}\n{advice}") from error.__cause__


def _write_files(layout: Layout, changes: FileChanges) -> None:
    """The Node program writes some authorities without a lock, so look just before and after ours.

    A conflict is raised only when nothing of ours stays.
    """
    with disk.staged(layout, changes.new_files | changes.files) as place:
        for path, data in changes.unchanged.items():
            if layout.read_bytes(path) != data:
                raise RevisionConflict(f"{layout.show(path)}: another program has just changed it. Try again")
        for path in changes.new_files:
            place(path, True)
        for position, (path, ours) in enumerate(changes.files.items()):
            place(path, False)
            if path not in changes.unchanged or (found := layout.read_bytes(path)) == ours:
                continue
            if position == 0 and _was_overwritten(changes.unchanged[path], ours, found):
                for new in changes.new_files:
                    disk.remove(layout, new)
                raise RevisionConflict(
                    f"{layout.show(path)}: another program wrote over our change. Try again"
                )
            changes.warn(
                f"{layout.show(path)}: another program changed it just after our write. Read it again"
            )


def _was_overwritten(*versions: bytes) -> bool:
    """Whether a JSON authority was replaced by a write that never saw ours, and not by one built on it."""
    try:
        before, ours, found = (dict(json.loads(data)) for data in versions)
        if "revision" in ours and found["revision"] <= ours["revision"]:
            return found != ours
    except (ValueError, TypeError, KeyError):
        return False
    changed = [key for key in ours.keys() - {"revision", "updatedAt"} if ours[key] != before.get(key)]
    return all(found.get(key) == before.get(key) for key in changed)
