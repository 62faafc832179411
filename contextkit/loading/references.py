"""Tells what a free-text reference is. No URL is fetched and nothing outside the project is opened."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal, get_args

from contextkit.loading.layout import Layout
from contextkit.loading.scopes import Scope
from contextkit.models.base import trim
from contextkit.models.tasks import MIGRATION_MARKER

Kind = Literal["file", "url", "statement", "migrated", "missing", "failed"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_LINE = re.compile(r":[0-9]+$")
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}$")
_FAILURE = re.compile(r"\bexit (?:code )?-?0*[1-9][0-9]*|\b0*[1-9][0-9]* failed\b", re.IGNORECASE)
_NOT_THERE = "no such file"
_OUTSIDE = "leads out of the project"
_LONGEST_PATH = 4096


@dataclass(frozen=True, slots=True)
class Reference:
    """A reference's kind, and why it is no proof if it is none."""

    kind: Kind
    cause: str | None = None


class References:
    """Looks up the references of one scope."""

    def __init__(self, layout: Layout, scope: Scope) -> None:
        self._layout, self._scope = layout, scope
        self._real_folders: dict[str, str] = {}

    def classify(self, reference: str) -> Reference:
        """The first kind that fits: migrated, url, file, missing, failed, statement."""
        text = trim(reference)
        if text.startswith(MIGRATION_MARKER):
            return Reference("migrated")
        if text.startswith(("http://", "https://")):
            return Reference("url")
        path = text.replace("\\", "/")
        path = path.rpartition("#")[0] if "#" in path else _LINE.sub("", path)
        cause = _NOT_THERE
        for base in chain(self._own_folders(), (str(self._layout.root), str(self._layout.memory))):
            found = self._look(base, path)
            if isinstance(found, str):
                cause = found if cause == _NOT_THERE else cause
            elif found[1]:
                return Reference("file")
            else:
                cause = "the file is empty"
        if _looks_like_path(path):
            return Reference("missing", cause)
        if failure := _FAILURE.search(text):
            return Reference("failed", f"the receipt says '{failure[0][:40]}'")
        return Reference("statement")

    def report_file(self, reference: str) -> str | None:
        """The real path of the file that a report reference names under the scope's folder."""
        for folder in self._own_folders():
            found = self._look(folder, reference.replace("\\", "/"))
            if not isinstance(found, str) and found[0].startswith(folder + os.sep):
                return found[0]
        return None

    def _own_folders(self) -> Iterator[str]:
        """The scope's folder, and after each miss its new place if a writer has moved it."""
        folder = self._scope.place.folder
        yield folder
        while (moved := self._scope.folder()) != folder:
            yield (folder := moved)

    def _look(self, base: str, path: str) -> tuple[str, int] | str:
        """A regular file's real path and size, or why there is none."""
        if len(path) > _LONGEST_PATH or "\0" in path:
            return _NOT_THERE
        joined = os.path.join(base, path)
        if not self._layout.holds(os.path.normpath(joined)):
            return _OUTSIDE
        try:
            info = os.lstat(joined)
            folder, name = os.path.split(joined)
            if folder not in self._real_folders:
                self._real_folders[folder] = os.path.realpath(folder)
            real = os.path.join(self._real_folders[folder], name)
            if stat.S_ISLNK(info.st_mode):
                real = os.path.realpath(real)
            if not self._layout.holds(real):
                return _OUTSIDE
            info = os.stat(real) if stat.S_ISLNK(info.st_mode) else info
        except (OSError, ValueError):
            return _NOT_THERE
        return (real, info.st_size) if stat.S_ISREG(info.st_mode) else _NOT_THERE


def _looks_like_path(path: str) -> bool:
    if ":" in path:
        return False
    words = path.split(maxsplit=1)
    has_extension = _EXTENSION.search(path[-10:]) is not None
    return path.startswith("reports/") or (has_extension and (len(words) == 1 or "/" in words[0]))
