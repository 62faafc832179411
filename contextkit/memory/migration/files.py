"""The 3.x files of a project, read once, so that the plan and its checksums describe the same bytes."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime

from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.parsing import M, decode, parse_model, refuse
from contextkit.memory.loading.reader import Reader
from contextkit.support.text import normalise_newlines


def digest(data: bytes) -> str:
    """A checksum as the manifest spells it."""
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def walk(layout: Layout, top: str) -> Iterator[tuple[str, bytes | None]]:
    """Each file at or below ``top``. A link is never followed, and has None for its bytes."""
    layout.locate((layout.root / top).parent)
    pending = [top] if os.path.lexists(layout.root / top) else []
    while pending:
        path = pending.pop()
        file = layout.root / path
        if layout.show(file) != path:
            refuse("invalid-encoding", layout.show(file), "has a name that is not UTF-8; rename it")
        if os.path.islink(file) or not layout.contains(os.path.realpath(file)):
            yield path, None
        elif os.path.isdir(file):
            try:
                pending += [f"{path}/{name}" for name in sorted(os.listdir(file), reverse=True)]
            except OSError as error:
                refuse("unreadable-folder", layout.show(file), f"cannot be listed: {error.strerror}")
        else:
            yield path, layout.read_bytes(file)


def checksums(files: Mapping[str, bytes | None]) -> dict[str, str]:
    """The checksum of each file."""
    return {path: "link" if data is None else digest(data) for path, data in files.items()}


@dataclass
class Sources(Reader):
    """Everything that leaves its place for the backup. Paths are relative to the project root."""

    roots: dict[str, list[str]] = field(default_factory=dict)
    """The files under each folder or file that moves as one."""
    files: dict[str, bytes | None] = field(default_factory=dict)
    _undated: set[str] = field(default_factory=set)

    def read_for_backup(self, top: str) -> list[str]:
        """Read a file or folder that is to be moved to the backup, and list its files."""
        found = dict(walk(self.layout, top))
        self.files |= found
        self.roots[top] = list(found)
        return self.roots[top]

    def data(self, path: str) -> bytes:
        """The bytes of a file that holds records."""
        if (data := self.files[path]) is None:
            refuse("linked-record", path, "is a link, and is not followed. Put the file itself in its place")
        return data

    def text(self, path: str) -> str:
        """A Markdown file with LF line ends."""
        return normalise_newlines(decode(self.data(path), path))

    def parsed(self, path: str, model: type[M]) -> M:
        """A JSON file as a model."""
        return parse_model(self.data(path), model, path)

    def modified(self, path: str) -> datetime:
        """The time of a record that states none. Version 4 needs one, so the user is told what stands in."""
        if path not in self._undated:
            self._undated.add(path)
            self.warn("undated", path, "gives no date for its work, so its modification time is used")
        return datetime.fromtimestamp(os.lstat(self.layout.root / path).st_mtime, UTC)
