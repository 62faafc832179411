"""Rebuilds projections from their authorities, and breaks locks on request."""

import posixpath
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from contextkit.memory.changes import present_bytes
from contextkit.memory.loading.discovery import find_places
from contextkit.memory.loading.layout import Layout, StrPath, find_layout
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scopes import Scope, read_scope
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.projections import updates
from contextkit.memory.projections.indexes import existing_indexes
from contextkit.memory.projections.prose import prose_finder
from contextkit.support.errors import ContextKitError
from contextkit.support.text import as_text
from contextkit.writer import inputs
from contextkit.writer.core.locks import WAIT_SECONDS, force_unlock, is_unlocked, project_lock
from contextkit.writer.result import Result, Writes, commit_writes, suggest_unlock
from contextkit.writer.scopes import ScopeRequest, change_loaded, is_tidy, lock_path, plan


class SyncIncomplete(ContextKitError):
    """Some projections could not be rebuilt. All others were.

    Attributes:
        written: The files that were written, from the project root.
        problems: One error for each scope or index that was left as it is.
        warnings: As in `Result`.

    Example:
        >>> issubclass(writer.SyncIncomplete, contextkit.ContextKitError)
        True
    """

    def __init__(self, done: Result, problems: tuple[ContextKitError, ...]) -> None:
        super().__init__(done, problems)
        self.written, self.warnings, self.problems = done.written, done.warnings, problems
        # Exit code 3 promises that nothing was kept.
        self.exit_code = 1 if done.written else min(problem.exit_code for problem in problems)

    def __str__(self) -> str:
        return "\n".join(["some projections were not rebuilt:", *map(str, self.problems)])


def sync(
    root: StrPath | None = None,
    scope: StrPath | None = None,
    *,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Rebuild projections from their authorities. No authority is created, changed or moved.

    A projection that may have been edited is first copied beside itself, and a warning says where. One bad or
    busy scope does not stop the others: `SyncIncomplete` is raised at the end.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: One workflow or batch. By default every scope, and the project-wide indexes that exist.
        now: The time at which the ages in `WORKSPACE.md` are measured. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `written` lists the files from the project root;
        `created` lists the copies.

    Example:
        >>> rebuilt = writer.sync(root)
        >>> writer.sync(root).written
        ()
    """
    layout, moment = find_layout(root), inputs.moment(now)
    request = ScopeRequest(whole_package=True, find_prose=prose_finder(layout))

    def rebuild(found: Scope | None) -> Result:
        if found is None:
            return Result()
        # Most scopes need nothing, and looking needs no lock. What stops the look is met again under it.
        with suppress(ContextKitError, OSError):
            if is_tidy(found.place) and plan(layout, found, request, moment, {}).is_empty:
                return Result()
        return change_loaded(layout, found, request, now, wait)

    if scope is not None:
        return _combine_results([rebuild(find_scope(layout, scope))])
    reader = Reader(layout)
    places = find_places(reader)
    results: list[Result] = []
    problems: list[ContextKitError] = [InvalidAuthority([finding]) for finding in reader.findings]
    for place in places:
        try:
            results.append(rebuild(read_scope(layout, place)))
        except ContextKitError as problem:
            problems.append(problem)
    try:
        if not (_plan_indexes(layout, moment, problems).is_empty and is_unlocked(project_lock(layout))):
            results.append(
                commit_writes(layout, project_lock(layout), partial(_plan_indexes, layout, moment, []), wait)
            )
    except ContextKitError as problem:
        problems.append(problem)
    if problems:
        raise SyncIncomplete(_combine_results(results), tuple(problems))
    return _combine_results(results)


@suggest_unlock()
def break_lock(root: StrPath | None = None, scope: StrPath | None = None) -> list[str]:
    """Remove a lock whose holder you know to be gone. One of ours that still runs here is refused.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The workflow or batch whose lock it is. By default, the locks of the project itself.

    Returns:
        One sentence for each lock removed, saying who held it and for how long.

    Example:
        >>> writer.break_lock(root)
        []
    """
    layout = find_layout(root, even_half_migrated=True)
    if scope is not None:
        paths = [lock_path(find_scope(layout, scope).place)]
    else:
        folders = (layout.root / "contextkit", layout.memory, layout.preferences)
        paths = [path for folder in folders for path in sorted(folder.glob("*.lock"))[::-1] if path.is_dir()]
    return [f"{layout.show(path)}: was {holder}" for path in paths if (holder := force_unlock(layout, path))]


def _combine_results(results: list[Result]) -> Result:
    return Result(
        changed=False,
        written=tuple(posixpath.normpath(f"{r.path}/{name}") for r in results for name in r.written),
        created=tuple(posixpath.normpath(f"{r.path}/{name}") for r in results for name in r.created),
        warnings=tuple(warning for result in results for warning in result.warnings),
    )


def _plan_indexes(layout: Layout, now: datetime, problems: list[ContextKitError]) -> Writes:
    writes = Writes()
    for index in existing_indexes(layout, now):
        path = Path(index.file)
        try:
            if index.unreadable:
                raise ContextKitError(f"{layout.show(path)}: cannot read {', '.join(index.unreadable)}")
            text = as_text(present_bytes(layout, path))
            if (found := index.compare(text)).needs_copy:
                updates.keep_copy(layout, path, writes)
            if found.state != "current":
                writes.files[path] = index.render(text).encode(errors="replace")
        except ContextKitError as problem:
            problems.append(problem)
    return writes
