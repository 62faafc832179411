"""The one commit path. A plan reads afresh and returns its writes; `commit` carries them out under a lock."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from contextkit.memory.loading.layout import Layout
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.support.errors import RevisionConflict
from contextkit.support.refusals import Refused, WriteFailed
from contextkit.support.text import normalise_newlines
from contextkit.writer.core import disk
from contextkit.writer.core.locks import WAIT_SECONDS, locked
from contextkit.writer.core.result import Result


@dataclass
class Writes:
    """What a change does to the disk, in this order. All of it is known to be valid before any is done."""

    result: Result = field(default_factory=Result)
    """What to tell the caller. `describe` adds the files and the move."""
    new_files: dict[Path, bytes] = field(default_factory=dict)
    """Files that must not exist yet."""
    files: dict[Path, bytes] = field(default_factory=dict)
    """Files to create or replace: authorities first, then what is derived from them."""
    folders: list[Path] = field(default_factory=list)
    """Empty folders to make if they are absent."""
    new_folders: dict[Path, dict[str, bytes]] = field(default_factory=dict)
    """Folders that appear with all their files at once. This needs the project lock."""
    moves: dict[Path, Path] = field(default_factory=dict)
    removals: list[Path] = field(default_factory=list)
    """Files or folders to take away."""
    unchanged: dict[Path, bytes] = field(default_factory=dict)
    """What the plan read. Programs that take no lock must not have changed it by the time of writing."""

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to do."""
        return not any(
            (self.new_files, self.files, self.folders, self.new_folders, self.moves, self.removals)
        )

    def warn(self, *warnings: str) -> None:
        """Add to the result's warnings."""
        self.result = replace(self.result, warnings=(*self.result.warnings, *warnings))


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
    return replace(result, path=path, written=written, created=created, moved=bool(moves))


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


def still_to_create(layout: Layout, files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """Of files that are never overwritten, those that an earlier attempt has not written."""
    for path, data in files.items():
        if os.path.lexists(path) and not holds(layout, path, data):
            raise Refused("collision", f"{layout.show(path)}: already exists, and is never overwritten")
    return {path: data for path, data in files.items() if not os.path.lexists(path)}


def holds(layout: Layout, path: Path, data: bytes) -> bool:
    """Whether a file has this text, however an editor or a checkout has saved it."""
    return path.is_file() and _plain(present_bytes(layout, path)) == _plain(data)


def present_bytes(layout: Layout, path: Path) -> bytes:
    """What a file that may be written holds now; nothing if it is missing. Writing it checks its folders."""
    try:
        return layout.read_bytes(path, located=True)
    except InvalidAuthority:
        if os.path.lexists(path):
            raise
        return b""


def fingerprinted(path: Path, data: bytes) -> Path:
    """A name that only this content gets, on any branch: ``junit.xml`` becomes ``junit-3fa9c2d1.xml``."""
    return path.with_stem(f"{path.stem}-{hashlib.sha256(_plain(data)).hexdigest()[:8]}")


def edited_copy(path: Path, data: bytes) -> Path:
    """Where what a person wrote in a generated file is kept, such as ``index.edited-5be07a41.md``."""
    return fingerprinted(path.with_stem(f"{path.stem}.edited"), data)


def _plain(data: bytes) -> bytes:
    return normalise_newlines(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")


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
