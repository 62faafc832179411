"""The one commit path. A plan reads afresh and returns its writes; `commit` carries them out under a lock."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from contextkit.errors import RevisionConflict
from contextkit.loading.layout import Layout
from contextkit.text import normalise_newlines
from contextkit.writer.core import disk
from contextkit.writer.core.locks import WAIT_SECONDS, locked
from contextkit.writer.core.refusals import Refused, WriteFailed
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
    unchanged: dict[Path, bytes] = field(default_factory=dict)
    """What the plan read. Programs that take no lock must not have changed it by the time of writing."""


def commit(layout: Layout, lock: Path, plan: Callable[[], Writes], wait: float = WAIT_SECONDS) -> Result:
    """Run ``plan`` under a lock and carry out its writes. If it raises, no byte changes."""
    with locked(layout, lock, wait) as held:
        writes = plan()
        for path in (*writes.folders, *writes.new_folders, *writes.moves.values()):
            disk.check_path(layout, path)
        try:
            files = writes.new_files | writes.files
            disk.write_files(layout, files, new=writes.new_files, unchanged=writes.unchanged)
            _read_back(layout, writes)
            for folder in writes.folders:
                disk.make_folders(layout, folder)
            for folder, content in writes.new_folders.items():
                disk.create_folder(layout, folder, content)
            for source, target in writes.moves.items():
                held.may_travel(source, target)
                disk.move(layout, source, target)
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


def still_to_create(layout: Layout, files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """Of files that are never overwritten, those that an earlier attempt has not written."""
    for path, data in files.items():
        if os.path.lexists(path) and not holds(layout, path, data):
            raise Refused("collision", f"{layout.show(path)}: already exists, and is never overwritten")
    return {path: data for path, data in files.items() if not os.path.lexists(path)}


def holds(layout: Layout, path: Path, data: bytes) -> bool:
    """Whether a file has this text, however an editor or a checkout has saved it."""
    return path.is_file() and as_text(present_bytes(layout, path)) == as_text(data)


def present_bytes(layout: Layout, path: Path) -> bytes:
    """What a file that may be written holds now; nothing if it is missing."""
    disk.check_path(layout, path)
    return layout.read_bytes(path) if os.path.lexists(path) else b""


def as_text(data: bytes) -> str:
    """Text as if it were saved with LF and no byte-order mark."""
    return normalise_newlines(data.decode(errors="replace"))


def _read_back(layout: Layout, writes: Writes) -> None:
    """The Node program writes some authorities without a lock, so it may have overwritten ours at once."""
    for path in writes.unchanged.keys() & writes.files.keys():
        if layout.read_bytes(path) != writes.files[path]:
            raise RevisionConflict(f"{layout.show(path)}: another program wrote it at the same time. Reload")
