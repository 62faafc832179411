"""A temporary copy of a commit's project, so that the ordinary loader and judge can read it.

Git's own checkout would write the whole repository and need an index. This one lists a
folder when someone looks into it and fills a file when someone reads it, so unrelated code costs nothing.
"""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from contextkit.memory.git import GitError, Repository, open_repository
from contextkit.memory.loading.layout import MAX_FILE_BYTES, Layout, StrPath

_MOST_LINKS = 40


class Checkout:
    """The copy. It is deleted by `close`, or when nothing refers to it, or when the program ends."""

    def __init__(self, repository: Repository, commit: str, tree: str) -> None:
        self.repository = replace(repository, pinned=commit)
        self.root = os.path.realpath(tempfile.mkdtemp(prefix="contextkit-commit-"))
        self.close = weakref.finalize(self, _remove, self.root, os.getpid())
        self._trees = {self.root: tree}
        self._submodules: dict[str, str] = {}
        """The commit of each submodule that has not been opened."""
        self.missed: list[tuple[str, str]] = []
        """The path and commit of a submodule, each time that one is looked into and cannot be opened."""
        self._repositories = {self.root: self.repository}
        """The repository, and each submodule that has."""
        self._subfolders: dict[str, list[str]] = {}
        self._unfilled: dict[str, str] = {}
        self._filled: set[str] = set()

    def reach(self, path: str) -> str:
        """List each folder on the way to a path and the path itself, through links. Returns where it ends."""
        if path in self._filled or path in self._subfolders:
            return path
        links, end = 0, self.root
        names = os.path.relpath(path, self.root).split(os.sep)[::-1] if self._contains(path) else []
        self._list(end)
        while names and self._contains(end):
            end = os.path.normpath(os.path.join(end, names.pop()))
            if end not in self._trees and os.path.islink(end) and (links := links + 1) <= _MOST_LINKS:
                end = os.path.dirname(link := end)
                names += os.path.relpath(os.path.join(end, os.readlink(link)), end).split(os.sep)[::-1]
            self._list(end)
        return end

    def fill(self, path: str) -> None:
        """Give a file its content, or list a folder."""
        if blob := self._unfilled.pop(file := self.reach(path), None):
            repository, name = self._repository_of(file)
            if repository.filters.apply_to(name):
                Path(file).write_bytes(repository.content(blob, name))
            else:
                self._write([(file, blob)], "wb", repository)

    def fill_all(self, path: str, skip: Callable[[str], bool] = lambda _: False) -> None:
        """Write everything under a folder in one go, but for sub-folders whose paths ``skip`` accepts."""
        self.reach(os.path.dirname(path))
        folders = [self.reach(path) if os.path.islink(path) else path]
        new: list[tuple[str, str]] = []
        while folders:
            self.repository.objects.read_trees(filter(None, map(self._trees.get, folders)))
            for folder in folders:
                self._list(folder, new)
            below = (sub for folder in folders for sub in self._subfolders.get(folder, ()))
            folders = [sub for sub in below if not skip(sub[len(self.root) + 1 :].replace(os.sep, "/"))]
        names = {path[len(self.root) + 1 :].replace(os.sep, "/"): (path, blob) for path, blob in new}
        # A filter may be slow, or download a large file, so it runs only when its file is read.
        for name in self.repository.filters.among(names) if names else ():
            with suppress(FileExistsError):
                self._leave_empty(*names.pop(name))
        self._write(list(names.values()), "xb", self.repository)

    def rebased(self, path: str) -> str:
        """An absolute path in the real project as the same path in this copy; any other, unchanged."""
        origin = os.path.join(self.repository.root, "")
        for spelling in (os.path.normpath, os.path.realpath) if os.path.isabs(path) else ():
            if (found := spelling(path) + os.sep).startswith(origin):
                return os.path.normpath(os.path.join(self.root, found[len(origin) :]))
        return path

    def _contains(self, path: str) -> bool:
        return (os.path.normpath(path) + os.sep).startswith(self.root + os.sep)

    def _list(self, folder: str, new: list[tuple[str, str]] | None = None) -> None:
        """Make a folder's entries. Its files are left empty, or else left to the caller in ``new``."""
        if commit := self._submodules.get(folder):
            self._open_submodule(folder, commit)
        if folder in self._subfolders or folder not in self._trees:
            return
        self._subfolders[folder], objects = [], self._repository_of(folder + os.sep)[0].objects
        for name, entry in objects.tree(self._trees[folder]).items():
            path = f"{folder}{os.sep}{name}"
            # Git checks out no such name. Nothing is ever made over, or through, what is already there.
            if name in (".", "..", ".git") or os.path.basename(name) != name:
                continue
            try:
                if entry.is_link:
                    target = os.fsdecode(objects.read(entry.id))
                    os.symlink(self.rebased(target), path)
                elif not entry.is_file:
                    os.mkdir(path)
                    if entry.is_folder:
                        self._trees[path] = entry.id
                        self._subfolders[folder].append(path)
                    else:
                        self._submodules[path] = entry.id
                elif new is None:
                    self._leave_empty(path, entry.id)
                else:
                    new.append((path, entry.id))
            except (OSError, ValueError) as error:
                # Windows may allow no links, and two names may differ only in letter case.
                if not (entry.is_link or isinstance(error, FileExistsError)):
                    raise

    def _leave_empty(self, path: str, blob: str) -> None:
        Path(path).touch(exist_ok=False)
        self._unfilled[path] = blob

    def _open_submodule(self, folder: str, commit: str) -> None:
        """One that is not checked out here, or lacks that commit, stays empty as in a plain clone."""
        path = os.path.relpath(folder, self.root)
        missed, real = (path.replace(os.sep, "/"), commit), self.repository.root / path
        found = None
        if missed not in self.missed and os.path.lexists(real / ".git"):
            with suppress(GitError):
                found = open_repository(real)
        if found and (header := found.objects.header(commit)):
            self._trees[folder], self._repositories[folder] = header.tree, replace(found, pinned=commit)
            del self._submodules[folder]
        else:
            self.missed.append(missed)

    def _repository_of(self, path: str) -> tuple[Repository, str]:
        """The repository or submodule that a path lies in, and the path from there."""
        top = max((top for top in self._repositories if path.startswith(top + os.sep)), key=len)
        return self._repositories[top], path[len(top) + 1 :].replace(os.sep, "/")

    def _write(self, files: Sequence[tuple[str, str]], mode: str, repository: Repository) -> None:
        def save(position: int, pieces: Iterator[bytes]) -> None:
            with suppress(FileExistsError), open(path := files[position][0], mode) as file:
                file.writelines(pieces)
                self._filled.add(path)

        repository.objects.stream([blob for _, blob in files], save)


@dataclass(frozen=True)
class CommitLayout(Layout):
    """The layout of a `Checkout`, which it keeps alive."""

    checkout: Checkout = field(compare=False)

    @property
    def repository(self) -> Repository:
        """The real repository, with this commit as its head."""
        return self.checkout.repository

    @property
    def commit(self) -> str | None:
        """The commit's id."""
        return self.checkout.repository.pinned

    @property
    def origin(self) -> Path:
        """The real project's root."""
        return self.checkout.repository.root

    def rebased(self, path: str) -> str:
        """An absolute path in the real project, as the same path in the copy."""
        return self.checkout.rebased(path)

    def prepare(self, folder: StrPath) -> None:
        """Give a folder its entries."""
        self.checkout.reach(os.fspath(folder))

    def locate(self, path: StrPath) -> str:
        """`Layout.locate`, with the file in place afterwards."""
        self.checkout.fill(os.fspath(path))
        return super().locate(path)

    def read_bytes(self, path: StrPath, *, located: bool = False, limit: int = MAX_FILE_BYTES) -> bytes:
        """`Layout.read_bytes`, fetching the file first."""
        self.checkout.fill(os.fspath(path))
        return super().read_bytes(path, located=located, limit=limit)

    def overwrite(self, path: StrPath, data: bytes) -> None:
        """Replace a file of the temporary copy."""
        Path(self.locate(path)).write_bytes(data)


def _remove(folder: str, owner: int) -> None:
    if owner == os.getpid():
        shutil.rmtree(folder, ignore_errors=True)
