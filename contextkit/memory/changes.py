"""A planned change to a project's files. Planning only reads; the writer's `commit` carries a plan out."""

import hashlib
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from contextkit.memory.loading.layout import SPARSE, Layout
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.support.refusals import Refused
from contextkit.support.text import normalise_newlines

TEMPORARY = ".tmp-ck"
"""In the names of the writer's temporary files. The Node program's may be in use while we hold a lock."""


@dataclass(kw_only=True)
class FileChanges:
    """What a change does to the disk, in this order. All of it is known to be valid before any is done."""

    stale: list[Path] = field(default_factory=list)
    """The `temporary_files` of killed writers, which are deleted if possible."""
    new_files: dict[Path, bytes] = field(default_factory=dict)
    """Files that must not exist yet."""
    files: dict[Path, bytes] = field(default_factory=dict)
    """Files to create or replace: authorities first, then what is derived from them."""
    folders: list[Path] = field(default_factory=list)
    """Empty folders to make if they are absent."""
    new_folders: dict[Path, dict[str, bytes]] = field(default_factory=dict)
    """Folders that appear with all their files at once. This needs the project lock."""
    modes: dict[Path, Path] = field(default_factory=dict)
    """Copies, each with the original whose permissions it gets."""
    moves: dict[Path, Path] = field(default_factory=dict)
    removals: list[Path] = field(default_factory=list)
    """Files or folders to take away."""
    pruned: list[Path] = field(default_factory=list)
    """Folders to take away if they are empty."""
    unchanged: dict[Path, bytes] = field(default_factory=dict)
    """What the plan read. Programs that take no lock must not have changed it by the time of writing."""
    warnings: list[str] = field(default_factory=list)

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to write, move or remove."""
        return not any(
            (self.new_files, self.files, self.folders, self.new_folders, self.moves, self.removals)
        )

    def warn(self, *warnings: str) -> None:
        """Add to what the user is told afterwards."""
        self.warnings += warnings


def check_writable(layout: Layout, path: Path) -> None:
    """Refuse a link, and a path that links take to where it would not be read."""
    try:
        layout.locate(path)
    except InvalidAuthority:
        message = "leads out of the project or of its memory, and is not written"
        raise Refused("link", f"{layout.show(path)}: {message}") from None
    if os.path.islink(path) and path != layout.memory:
        raise Refused("link", f"{layout.show(path)}: is a link, and is not written. Put the real thing there")


def read_existing(layout: Layout, *paths: Path) -> dict[Path, bytes]:
    """The bytes of those authorities that exist, to decide on and to list as `FileChanges.unchanged`."""
    refuse_sparse_excluded(layout, *paths)
    return {path: layout.read_bytes(path) for path in paths if os.path.lexists(path)}


def refuse_sparse_excluded(layout: Layout, *paths: Path) -> None:
    """Refuse to take a file for absent, and start it afresh, when a sparse checkout only leaves it out."""
    for path in paths:
        if not os.path.lexists(path) and layout.sparse_excluded(path):
            raise Refused("sparse_checkout", f"{layout.show(path)}: {SPARSE}")


def temporary_files(folder: Path, name: str | None = None) -> list[Path]:
    """The writer's temporary files in a folder, for ``name`` or for every name."""
    start = f".{name[:40]}{TEMPORARY}" if name else "."
    with suppress(OSError):
        return [folder / e for e in os.listdir(folder) if e.startswith(start) and e[:-16].endswith(TEMPORARY)]
    return []


def still_to_create(layout: Layout, files: Mapping[Path, bytes]) -> dict[Path, bytes]:
    """Of files that are never overwritten, those that an earlier attempt has not written."""
    for path, data in files.items():
        if os.path.lexists(path) and not has_text(layout, path, data):
            raise Refused("collision", f"{layout.show(path)}: already exists, and is never overwritten")
    return {path: data for path, data in files.items() if not os.path.lexists(path)}


def has_text(layout: Layout, path: Path, data: bytes) -> bool:
    """Whether a file has this text, however an editor or a checkout has saved it."""
    return path.is_file() and _normalised(present_bytes(layout, path)) == _normalised(data)


def present_bytes(layout: Layout, path: Path) -> bytes:
    """What a file that may be written holds now; nothing if it is missing. Writing it checks its folders."""
    try:
        return layout.read_bytes(path, located=True)
    except InvalidAuthority:
        if os.path.lexists(path):
            raise
        return b""


def with_content_hash(path: Path, data: bytes) -> Path:
    """A name that only this content gets, on any branch: ``junit.xml`` becomes ``junit-3fa9c2d1.xml``."""
    return path.with_stem(f"{path.stem}-{hashlib.sha256(_normalised(data)).hexdigest()[:8]}")


def edited_copy(path: Path, data: bytes) -> Path:
    """Where what a person wrote in a generated file is kept, such as ``index.edited-5be07a41.md``."""
    return with_content_hash(path.with_stem(f"{path.stem}.edited"), data)


def _normalised(data: bytes) -> bytes:
    return normalise_newlines(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
