"""The one commit path. A plan reads afresh and returns its writes; `commit` carries them out under a lock."""

import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from contextkit.memory.changes import FileChanges
from contextkit.memory.loading.layout import Layout
from contextkit.support.errors import RevisionConflict
from contextkit.support.refusals import WriteFailed
from contextkit.writer.core import disk
from contextkit.writer.core.locks import WAIT_SECONDS, locked
from contextkit.writer.result import Result


@dataclass
class Writes(FileChanges):
    """Planned changes, with their result."""

    result: Result = field(default_factory=Result)
    """What to tell the caller. `describe` adds the files, the move and the warnings."""


def commit(layout: Layout, lock: Path, plan: Callable[[], Writes], wait: float = WAIT_SECONDS) -> Result:
    """Run ``plan`` under a lock and carry out its writes. If it raises, no byte changes."""
    with locked(layout, lock, wait) as held:
        writes = plan()
        for path in (*writes.folders, *writes.new_folders, *writes.moves.values()):
            disk.check_path(layout, path)
        try:
            _write_files(layout, writes)
            for folder in writes.folders:
                disk.make_folders(layout, folder)
            for folder, content in writes.new_folders.items():
                disk.create_folder(layout, folder, content)
            for source, target in writes.moves.items():
                held.may_travel(source, target)
                disk.move(layout, source, target)
            for path in writes.removals:
                disk.remove(layout, path)
        except WriteFailed as error:
            advice = "The change may be partly made. Mend the cause and repeat the same call to finish it"
            raise WriteFailed(f"{error}\n{advice}") from error.__cause__
        return describe(layout, writes)


def describe(layout: Layout, writes: Writes) -> Result:
    """The result of some writes. For a preview, give it a plan's writes instead of committing them."""
    result, moves = writes.result, {layout.show(old): layout.show(new) for old, new in writes.moves.items()}

    def shown(paths: Iterable[Path]) -> tuple[str, ...]:
        return tuple(layout.show(path).removeprefix(f"{result.path}/") for path in paths)

    created = shown(
        [*writes.new_files, *(f / name for f, names in writes.new_folders.items() for name in names)]
    )
    path, written = moves.get(result.path, result.path), created + shown(writes.files)
    warnings = (*result.warnings, *writes.warnings)
    return replace(result, path=path, written=written, created=created, moved=bool(moves), warnings=warnings)


def resumes(path: str, revision: int, expected: int | None, is_unfinished: Callable[[], bool]) -> bool:
    """Compare revisions. False: make the change. True: it was made but cut off, so only finish it.

    ``is_unfinished`` tells whether the authority shows this very change while what follows from it lags.
    """
    if expected in (None, revision):
        return False
    if revision - 1 == expected and is_unfinished():
        return True
    raise RevisionConflict(f"{path}: is at revision {revision}, not {expected}. Read it again, then retry")


def read_existing(layout: Layout, *paths: Path) -> dict[Path, bytes]:
    """The bytes of those authorities that exist, to decide on and to list as `Writes.unchanged`."""
    return {path: layout.read_bytes(path) for path in paths if os.path.lexists(path)}


def _write_files(layout: Layout, writes: Writes) -> None:
    """The Node program writes some authorities without a lock, so look just before and after ours.

    A conflict is raised only when nothing of ours stays.
    """
    with disk.staged(layout, writes.new_files | writes.files) as place:
        for path, data in writes.unchanged.items():
            if layout.read_bytes(path) != data:
                raise RevisionConflict(f"{layout.show(path)}: another program has just changed it. Try again")
        for path in writes.new_files:
            place(path, True)
        for position, (path, ours) in enumerate(writes.files.items()):
            place(path, False)
            if path not in writes.unchanged or (found := layout.read_bytes(path)) == ours:
                continue
            if position == 0 and _was_overwritten(writes.unchanged[path], ours, found):
                for new in writes.new_files:
                    disk.remove(layout, new)
                raise RevisionConflict(
                    f"{layout.show(path)}: another program wrote over our change. Try again"
                )
            writes.warn(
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
