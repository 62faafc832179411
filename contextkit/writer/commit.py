"""The one commit path: lock, read afresh and decide, write, release."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from contextkit.errors import RevisionConflict
from contextkit.loading.layout import Layout
from contextkit.writer import disk
from contextkit.writer.locks import WAIT_SECONDS, locked
from contextkit.writer.refusals import WriteFailed

T = TypeVar("T")


@dataclass
class Writes:
    """What a change does to the disk, in this order. All of it is known to be valid before any is done."""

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
    """What the decision read. Programs that take no lock must not have changed it by the time of writing."""


def commit(layout: Layout, lock: Path, decide: Callable[[Writes], T], wait: float = WAIT_SECONDS) -> T:
    """Run ``decide`` under a lock, carry out the writes that it filled in, and return its result.

    ``decide`` reads afresh, compares revisions and validates. If it raises, no byte changes.
    """
    with locked(layout, lock, wait) as held:
        writes = Writes()
        result = decide(writes)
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
        return result


def _read_back(layout: Layout, writes: Writes) -> None:
    """The Node program writes some authorities without a lock, so it may have overwritten ours at once."""
    for path in writes.unchanged.keys() & writes.files.keys():
        if layout.read_bytes(path) != writes.files[path]:
            raise RevisionConflict(f"{layout.show(path)}: another program wrote it at the same time. Reload")
