"""The commit path for a scope: compare the revision, apply a rule, validate, and list the writes."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Literal

from contextkit.errors import RevisionConflict
from contextkit.loading.discovery import Place
from contextkit.loading.layout import Layout, StrPath, find_layout
from contextkit.loading.lookup import find_scope
from contextkit.loading.scopes import Scope
from contextkit.models.tasks import TaskStore
from contextkit.models.workflows import WorkflowState
from contextkit.writer import disk, inputs, views
from contextkit.writer.commit import Writes, commit
from contextkit.writer.current import STATE_FILE, Current, lock_path, read_current, store_path, usable_store
from contextkit.writer.locks import FolderGone
from contextkit.writer.refusals import Refused
from contextkit.writer.result import Result
from contextkit.writer.serialise import Document, dump_valid

_MOST_MOVES = 20


@dataclass(frozen=True)
class Change:
    """What a rule decided. An empty one only finishes what is pending."""

    store: Document | None = None
    state: Document | None = None
    reports: Mapping[str, bytes] = field(default_factory=dict)
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class Request:
    """One operation on a scope."""

    rule: Callable[[Current], Change]
    authority: Literal["store", "state"] = "store"
    """The file whose revision is expected, and reported."""
    expected: int | None = None
    is_repeat: Callable[[Current], bool] = lambda _: False
    """Whether its event id is already stored, which makes the revision irrelevant."""
    was_applied: Callable[[Current], bool] = lambda _: False
    """Whether the revision after the expected one is this very request, perhaps cut off."""
    task: Callable[[TaskStore], int] | None = None
    """Finds the position of the task to report on."""
    whole_package: bool = False
    places: bool = False
    """Whether the package is put in the root that its status calls for."""
    lend: views.Lender | None = None


def change_scope(
    root: StrPath | None, reference: StrPath, request: Request, now: datetime | None, wait: float
) -> Result:
    """Carry out a request on the scope that an id, slug or path names."""
    layout = find_layout(root)
    return change_found(layout, find_scope(layout, reference), request, now, wait)


def change_found(layout: Layout, scope: Scope, request: Request, now: datetime | None, wait: float) -> Result:
    """The same for a scope already found. It is followed if it moves while its lock is waited for."""
    usable_store(scope, whole_package=False)

    def attempt(place: Place) -> Result:
        return commit(layout, lock_path(place), partial(_decide, layout, place, request, now), wait)

    place = scope.place
    for _ in range(_MOST_MOVES):
        with suppress(FolderGone):
            return attempt(place)
        place = place.moved()
    return attempt(place)


def destination(layout: Layout, scope: Scope) -> Path | None:
    """Where a package has to move for its folder to agree with its status."""
    place = scope.place
    if not _is_misplaced(scope) or not place.twin:
        return None
    if scope.owner != place.owner:
        message = f"its owner is {scope.owner or 'none'}, but it lies with {place.owner or 'neutral work'}"
        raise Refused("invalid_package", f"{message}. Put the folder in its owner's root first")
    disk.check_path(layout, Path(place.twin).parent)
    if os.path.lexists(place.twin):
        raise Refused("collision", f"cannot move to {layout.show(place.twin)}, which already exists")
    return Path(place.twin)


@contextmanager
def naming_scope(scope: Scope) -> Iterator[None]:
    """Say which scope a rule's refusal is about."""
    try:
        yield
    except Refused as refusal:
        if refusal.message.startswith(scope.path):
            raise
        raise Refused(refusal.reason, f"{scope.id}: {refusal}") from None


def _decide(layout: Layout, place: Place, request: Request, now: datetime | None, writes: Writes) -> Result:
    current = read_current(layout, place, inputs.moment(now), whole_package=request.whole_package)
    with naming_scope(current.scope):
        change = _compare_and_apply(current, request)
        after = _list_writes(current, change, request, writes)
    for folder in (current.folder, store_path(place).parent, current.folder / "reports"):
        if not folder.is_symlink():
            disk.sweep(folder)
    store, state = after.store or current.store, after.state
    task = store.tasks[request.task(store)] if request.task else None
    return Result(
        scope=after.id,
        path=layout.show(writes.moves.get(current.folder, current.folder)),
        revision=state.revision if state and request.authority == "state" else store.revision,
        changed=bool(change.store or change.state or change.reports),
        status=task.status if task else state.status if state else None,
        phase=state.phase if state else None,
        task_id=task.id if task else None,
        written=tuple(p.relative_to(current.folder).as_posix() for p in (*writes.new_files, *writes.files)),
        moved=bool(writes.moves),
        warnings=tuple(change.warnings),
    )


def _compare_and_apply(current: Current, request: Request) -> Change:
    if request.is_repeat(current):
        return Change()
    layout, scope, of_state = current.layout, current.scope, request.authority == "state"
    revision = current.state.revision if of_state else current.store.revision
    if request.expected in (None, revision):
        return request.rule(current)
    if request.was_applied(current):
        lags = views.lags_state(layout, scope, revision) if of_state else views.lags_store(layout, scope)
        if lags or (request.places and _is_misplaced(scope)):
            return Change()
    raise RevisionConflict(
        f"{scope.path}/{STATE_FILE if of_state else scope.store_file}: is at revision {revision}, "
        f"not {request.expected}. Read it again, then retry"
    )


def _list_writes(current: Current, change: Change, request: Request, writes: Writes) -> Scope:
    """Validate the new documents and fill in the writes. Returns the scope as it will be."""
    layout, folder, after = current.layout, current.folder, current.scope
    writes.unchanged |= current.sources
    writes.new_files |= {folder / name: data for name, data in change.reports.items()}
    if change.state:
        data, state = dump_valid(change.state, WorkflowState, f"{after.path}/{STATE_FILE}", sort_keys=True)
        writes.files[folder / STATE_FILE], after = data, replace(after, state=state, status=state.status)
    if change.store:
        data, store = dump_valid(change.store, TaskStore, f"{after.path}/{after.store_file}")
        writes.files[folder / after.store_file], after = data, replace(after, store=store)
    writes.files |= views.outdated(layout, after, request.lend)
    if after.kind == "workflow" and not os.path.lexists(folder / "reports"):
        writes.folders.append(folder / "reports")  # Git drops it when empty; the Node program needs it.
    if request.places and (target := destination(layout, after)):
        writes.moves[folder] = target
    return after


def _is_misplaced(scope: Scope) -> bool:
    return scope.state is not None and (scope.state.status == "done") != scope.place.in_done
