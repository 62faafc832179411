"""Rebuilds projections from their authorities, and nothing else."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from contextkit.errors import ContextKitError
from contextkit.loading.discovery import find_places, owner_folders
from contextkit.loading.layout import Layout, StrPath, find_layout
from contextkit.loading.lookup import find_scope
from contextkit.loading.reader import Reader
from contextkit.loading.scopes import read_scope
from contextkit.models.findings import InvalidAuthority
from contextkit.projections.indexes import existing_indexes
from contextkit.writer import inputs, views
from contextkit.writer.commit import Writes, commit
from contextkit.writer.locks import WAIT_SECONDS, project_lock
from contextkit.writer.scope_commit import Change, Request, change_found


@dataclass(frozen=True)
class Synced:
    """The files that were rebuilt, by their paths from the project root."""

    written: tuple[str, ...]


class SyncIncomplete(ContextKitError):
    """Some projections could not be rebuilt, for the reasons in ``problems``. All others were."""

    def __init__(self, written: tuple[str, ...], problems: tuple[ContextKitError, ...]) -> None:
        super().__init__(written, problems)
        self.written, self.problems = written, problems
        self.exit_code = min(problem.exit_code for problem in problems)

    def __str__(self) -> str:
        return "\n".join(["some projections were not rebuilt:", *map(str, self.problems)])


def sync(
    root: StrPath | None = None,
    scope: StrPath | None = None,
    *,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Synced:
    """Rebuild one scope's projections, or those of every scope and the indexes that the project has.

    No authority is created, changed or moved. One bad or busy scope does not stop the others.
    """
    layout, moment = find_layout(root), inputs.moment(now)
    request = Request(lambda _: Change(), whole_package=True, lend=views.lender(layout))
    if scope is not None:
        result = change_found(layout, find_scope(layout, scope), request, now, wait)
        return Synced(tuple(f"{result.path}/{name}" for name in result.written))
    reader = Reader(layout)
    places = find_places(reader, owner_folders(reader))
    written: list[str] = []
    problems: list[ContextKitError] = [InvalidAuthority([finding]) for finding in reader.findings]
    for place in places:
        try:
            if found := read_scope(layout, place):
                result = change_found(layout, found, request, now, wait)
                written += [f"{result.path}/{name}" for name in result.written]
        except ContextKitError as problem:
            problems.append(problem)
    try:
        written += commit(layout, project_lock(layout), lambda w: _indexes(layout, moment, problems, w), wait)
    except ContextKitError as problem:
        problems.append(problem)
    if problems:
        raise SyncIncomplete(tuple(written), tuple(problems))
    return Synced(tuple(written))


def _indexes(layout: Layout, now: datetime, problems: list[ContextKitError], writes: Writes) -> list[str]:
    for index in existing_indexes(layout, now):
        path = Path(index.file)
        try:
            if index.unreadable:
                raise ContextKitError(f"{layout.show(path)}: cannot read {', '.join(index.unreadable)}")
            text = views.present_text(layout, path)
            if index.compare(text)[0] != "current":
                writes.files[path] = index.render(text).encode(errors="replace")
        except ContextKitError as problem:
            problems.append(problem)
    return list(map(layout.show, writes.files))
