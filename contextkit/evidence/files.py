"""Finds and reads the files that references name. Each folder is listed once, and each file read once.

Names are matched against listings and not handed to the system, so letter case and Unicode normal form mean
the same everywhere. Every link goes through `Layout.locate`, the one rule for what may be read.
"""

import codecs
import os
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from typing import Literal, NamedTuple
from unicodedata import normalize

from contextkit.memory.loading.layout import MAX_FILE_BYTES, Layout, StrPath
from contextkit.memory.loading.parsing import refuse
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.pairing import path_after_move
from contextkit.support.text import without_crlf

EntryKind = Literal["file", "folder", "link", "refused"]
_MOVE_ATTEMPTS = 6
_KEPT_BYTES = 32 * 2**20
_JUNCTION = 0xA0000003
"""The tag of a Windows junction, a link to a folder that is not reported as a link."""
_CHUNK = 2**20


class Entry(NamedTuple):
    """Something on disk. All spellings of it give the same ``path``. A refused one says why."""

    path: str
    kind: EntryKind
    refusal: str = ""


class Files:
    """A project's files. ``planned`` ones, which the writer is about to add, count as present."""

    def __init__(self, layout: Layout, planned: Mapping[StrPath, bytes]) -> None:
        self.layout, self.root, self.memory = layout, str(layout.root), str(layout.memory)
        self._real_memory = os.path.realpath(layout.memory)
        self._planned = {os.path.normpath(path): data for path, data in planned.items()}
        self._kept, self._room = dict(self._planned), _KEPT_BYTES
        self._listings: dict[str, dict[str, EntryKind]] = {}
        self._folded: dict[tuple[str, bool], dict[str, str]] = {}
        self.unlisted: dict[str, str] = {}
        """Why each folder that could not be listed could not."""

    def find(self, base: str, path: str, *, any_case: bool = False) -> Entry | None:
        """What a path with ``/`` names from a folder, or in the other place of the package that it enters."""
        found = self._find(base, path, any_case)
        # A package in done/ lies one folder deeper, and a path that climbs out of it must still arrive.
        if found is None and path.startswith("../") and (other := self._other_place(base)):
            return self._find(other, path, any_case)
        return found

    def _find(self, base: str, path: str, any_case: bool) -> Entry | None:
        if ".." in path or os.path.isabs(path):
            whole = self._absolute(path) if os.path.isabs(path) else os.path.normpath(f"{base}/{path}")
            if not self.layout.contains(whole):
                return None
            base = self.memory if (whole + os.sep).startswith(self.memory + os.sep) else self.root
            path = whole[len(base) :].replace(os.sep, "/")
        found = self._walk(base, path, any_case)
        if found is None and ("workflows/" in path or "done/" in path):
            other = self._other_place(os.path.normpath(os.path.join(base, path)))
            if other:
                return self._walk(self.memory, other[len(self.memory) :].replace(os.sep, "/"), any_case)
        return found

    def bases(self, folder: str, path: str, *, any_case: bool = False) -> list[str]:
        """Of a scope's folder, the root and the memory folder, those in which a path may name something.

        Most words name nothing, and this tells so at the cost of three look-ups.
        """
        if not path.strip("./"):
            return []
        first, every = path.partition("/")[0], [folder, self.root, self.memory]
        is_name = first not in ("", ".") and ".." not in path and first.isascii() and first[1:] != ":"
        if any_case or self.unlisted or not is_name:
            return every
        return [base for base in every if first in self._listing(base)]

    def children(self, folder: str) -> list[tuple[str, Entry]]:
        """What a folder holds, by name, without hidden entries."""
        names = sorted(name for name in self._listing(folder) if not name.startswith("."))
        return [(name, entry) for name in names if (entry := self._child(folder, name))]

    def under(self, folder: str, *, skip: str = "") -> Iterator[tuple[str, Entry]]:
        """Every file at any depth of a folder, by its path from there. Links to folders are not followed."""
        pending = [(folder, "")]
        while pending:
            parent, start = pending.pop()
            for name, entry in self.children(parent):
                if entry.kind == "file":
                    yield start + name, entry
                elif self._listing(parent)[name] == "folder" and not (skip and entry.path.endswith(skip)):
                    pending.append((entry.path, f"{start}{name}/"))

    def read(self, path: str, limit: int = MAX_FILE_BYTES) -> bytes:
        """The bytes of a file that was found, even if its package has moved since; or `InvalidAuthority`."""
        if path in self._kept:
            return self._kept[path]
        for place in self._places(path):
            try:
                data = self.layout.read_bytes(place, located=True, limit=limit)
            except InvalidAuthority as problem:
                if (last := problem).findings[0].code != "missing-file":
                    break
            else:
                # A story or a sign-off may want the bytes again, and should get those that were judged.
                if len(data) <= self._room:
                    self._kept[path], self._room = data, self._room - len(data)
                return data
        raise last

    def chunks(self, path: str) -> Iterator[bytes]:
        """`read` for a file of any size, such as a video. No chunk ends inside a line end."""
        try:
            yield self.read(path)
        except InvalidAuthority as problem:
            if problem.findings[0].code != "too-large":
                raise
            try:
                with open(self.layout.locate(path), "rb") as file:
                    while chunk := file.read(_CHUNK):
                        yield chunk + (file.read(1) if chunk.endswith(b"\r") else b"")
            except OSError as error:
                refuse("unreadable-file", self.layout.show(path), f"cannot be read: {error.strerror}")

    def from_root(self, path: str) -> str | None:
        """The path by which git knows a file, or None if it lies outside the project's root."""
        if (path + os.sep).startswith(self.memory + os.sep):
            path = self._real_memory + path[len(self.memory) :]
        start = os.path.join(self.root, "")
        return path[len(start) :].replace(os.sep, "/") if path.startswith(start) else None

    def _other_place(self, path: str) -> str | None:
        """A path in a package, as it is once that package has moved to ``done/`` or back."""
        if not path.startswith(self.memory + os.sep):
            return None
        parts = path_after_move(path[len(self.memory) + 1 :].split(os.sep))
        return os.path.join(self.memory, *parts) if parts else None

    def _absolute(self, path: str) -> str:
        """An absolute path under the root as we know it, which its author may have reached through a link."""
        whole = os.fspath(self.layout.rebased(os.path.normpath(path)))
        if self.layout.contains(whole) or "\0" in path or path.startswith("//"):
            return whole
        return os.fspath(self.layout.rebased(os.path.realpath(whole)))

    def _places(self, path: str) -> Iterator[str]:
        """A path, and then both its places in turn, since a writer may be moving its package."""
        yield path
        if other := self._other_place(path):
            yield from (other, path) * (_MOVE_ATTEMPTS // 2)

    def _walk(self, folder: str, path: str, any_case: bool) -> Entry | None:
        entry: Entry | None = None
        for name in path.split("/"):
            if name in ("", "."):
                continue
            if entry:
                if entry.kind != "folder":
                    return entry if entry.kind == "refused" else None
                folder = entry.path
            if name not in self._listing(folder):
                if name.isascii() and not any_case and folder not in self.unlisted:
                    return None
                name = self._like(folder, name, any_case)
            if (entry := self._child(folder, name)) is None:
                return None
        return entry or Entry(folder, "folder")

    def _like(self, folder: str, name: str, any_case: bool) -> str:
        def fold(text: str) -> str:
            return normalize("NFC", text.casefold() if any_case else text)

        if (folder, any_case) not in self._folded:
            self._folded[folder, any_case] = {fold(known): known for known in sorted(self._listing(folder))}
        return self._folded[folder, any_case].get(fold(name), "")

    def _child(self, folder: str, name: str) -> Entry | None:
        kind, path = self._listing(folder).get(name), f"{folder.rstrip(os.sep)}{os.sep}{name}"
        if kind is None:
            return Entry(folder, "refused", self.unlisted[folder]) if folder in self.unlisted else None
        if kind == "link":
            try:
                path = self.layout.locate(path)
            except InvalidAuthority as problem:
                return Entry(path, "refused", problem.findings[0].message)
            self.layout.prepare(os.path.dirname(path))
            if not os.path.exists(path):
                return None
            kind = "folder" if os.path.isdir(path) else "file" if os.path.isfile(path) else "refused"
        if kind == "refused":
            return Entry(path, kind, "is not a regular file")
        return Entry(self.memory if path == self._real_memory else path, kind)

    def _listing(self, folder: str) -> dict[str, EntryKind]:
        if (listing := self._listings.get(folder)) is None:
            listing = self._listings[folder] = self._list(folder)
            for path in self._planned:
                if path.startswith(folder + os.sep):
                    name, _, below = path[len(folder) + 1 :].partition(os.sep)
                    listing.setdefault(name, "folder" if below else "file")
        return listing

    def _list(self, folder: str) -> dict[str, EntryKind]:
        for place in self._places(folder):
            try:
                self.layout.prepare(place)
                with os.scandir(place) as entries:
                    return {entry.name: _kind(entry) for entry in entries}
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                self.unlisted[folder] = f"lies in a folder that cannot be listed: {error.strerror}"
                break
        return {}


def digest(chunks: Iterable[bytes]) -> str:
    """A SHA-256 that every checkout agrees on: text is taken with LF line ends and no byte-order mark."""
    total, is_text = sha256(), None
    for chunk in chunks:
        if is_text is None and (is_text := b"\0" not in chunk[:8000]):
            chunk = chunk.removeprefix(codecs.BOM_UTF8)
        total.update(without_crlf(chunk) if is_text else chunk)
    return total.hexdigest()


def is_lfs_pointer(data: bytes) -> bool:
    """Whether a file is the few lines that Git LFS leaves in place of one that it has not fetched."""
    return len(data) < 1024 and data.startswith(b"version https://git-lfs.") and b"\noid sha256:" in data


def copy_mark(path: str) -> str:
    """The end of a file's stem. In the name of an attached copy, it is the start of its `digest`."""
    return os.path.splitext(path)[0].rpartition("-")[2]


def _kind(entry: os.DirEntry[str]) -> EntryKind:
    tag = getattr(entry.stat(follow_symlinks=False), "st_reparse_tag", None) if os.name == "nt" else None
    if entry.is_symlink() or tag == _JUNCTION:
        return "link"
    return "file" if entry.is_file() else "folder" if entry.is_dir() else "refused"
