"""Reads files and keeps the findings, so that the caller can go on past a bad one."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Generic, NamedTuple, TypeVar

from contextkit.memory.loading.layout import MARKER, MEMORY, SPARSE, Layout, StrPath
from contextkit.memory.loading.parsing import M, parse_model
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.ids import canonical_id
from contextkit.support.quoting import command_line

T_co = TypeVar("T_co", covariant=True)
_RECORD_FOLDER = re.compile(
    r"(.*/(?:(?:WF|BATCH|BIZ|OP)-[0-9][^/]*|sessions|deliberations|decisions|runs))/.*"
)
_BY_NAME = attrgetter("name")


class Filed(NamedTuple, Generic[T_co]):
    """A record and the project-relative path that it was read from."""

    path: str
    record: T_co


@dataclass
class Reader:
    """The findings and the unreadable files of one pass over a project."""

    layout: Layout
    findings: list[Finding] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)

    def warn(self, code: str, path: str, message: str, field: str | None = None) -> None:
        """Note something that does not make the project invalid."""
        self.findings.append(Finding("warning", code, path, message, field=field))

    def error(self, code: str, path: str, message: str, field: str | None = None) -> None:
        """Note something that makes the project invalid, though the file was loaded."""
        self.findings.append(Finding("error", code, path, message, field=field))

    def cannot_read(self, code: str, path: str, message: str) -> None:
        """Note that something could not be loaded."""
        self.record(InvalidAuthority([Finding("error", code, path, message)]))

    def record(self, problem: InvalidAuthority) -> None:
        """Note why a file could not be loaded."""
        self.findings += problem.findings
        self.unreadable.append(problem.findings[0].path)

    @contextmanager
    def recording_errors(self) -> Iterator[None]:
        """Leave the block at a file that cannot be loaded, and note why."""
        try:
            yield
        except InvalidAuthority as problem:
            self.record(problem)

    def cannot_list(self, folder: StrPath, error: OSError) -> None:
        """Note that a folder could not be listed."""
        self.cannot_read("unreadable-folder", self.layout.show(folder), f"cannot be listed: {error.strerror}")

    def check_checkout(self, *folders: StrPath) -> None:
        """Note what git shows to be missing here: each folder, or file, that a sparse checkout leaves out."""
        layout = self.layout
        if layout.git_refusal:
            self.warn("git-refused", MEMORY, f"is read without its history: {layout.git_refusal}")
        places = (*folders, layout.root / MARKER)
        absent = (path for place in places for path in layout.sparse_excluded(place))
        for path in dict.fromkeys(_RECORD_FOLDER.sub(r"\1", path) for path in absent):
            self.cannot_read("sparse-checkout", path, SPARSE)

    def check_duplicates(self, places: Iterable[tuple[str, str]]) -> None:
        """Note each id that is claimed in two places. Takes pairs of id and path."""
        claims: dict[str, tuple[str, str]] = {}
        for record_id, path in places:
            first_id, first = claims.setdefault(canonical_id(record_id), (record_id, path))
            if first != path:
                message = f"duplicate id {record_id}, used by both {first} and {path}"
                if record_id.startswith(("WF-", "BATCH-")):
                    name = record_id if record_id == first_id else path
                    message += f". Give one another id with `{command_line('workflow renumber', name)}`"
                self.error("duplicate-id", path, message, "id")

    def model(self, path: StrPath, model: type[M], shown: str | None = None) -> M | None:
        """A JSON file of a folder that was listed, as a model, or None after noting why not."""
        try:
            data = self.layout.read_bytes(path, located=True)
            return parse_model(data, model, shown or self.layout.show(path), self.findings)
        except InvalidAuthority as problem:
            self.record(problem)
            return None

    def entries(self, folder: StrPath, named: str = "") -> list[os.DirEntry[str]]:
        """A folder's visible entries with ``named`` in their names. No folder counts as an empty one."""
        try:
            self.layout.locate(folder)
            with os.scandir(folder) as listing:
                return sorted((e for e in listing if named in e.name and e.name[0] != "."), key=_BY_NAME)
        except InvalidAuthority as problem:
            self.record(problem)
        except FileNotFoundError:
            pass
        except OSError as error:
            self.cannot_list(folder, error)
        return []

    def folders(self, parent: StrPath, named: str = "") -> list[os.DirEntry[str]]:
        """The real folders in ``parent``, without the installer's template."""
        found = (entry for entry in self.entries(parent, named) if entry.is_dir())
        return [
            e for e in found if not (e.is_symlink() and self.refuses_link(e.path)) and e.name != "_TEMPLATE"
        ]

    def refuses_link(self, folder: str) -> bool:
        """Whether a folder is a link, after noting that it is not followed."""
        if is_link := os.path.islink(folder):
            self.cannot_read("linked-folder", self.layout.show(folder), "is a link, and is not followed")
        return is_link

    @cached_property
    def owner_folders(self) -> list[os.DirEntry[str]]:
        """Every folder under ``business/`` and ``operations/``, listed once in a pass."""
        return self.folders(self.layout.memory / "business") + self.folders(self.layout.memory / "operations")
