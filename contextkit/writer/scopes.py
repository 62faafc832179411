"""Changes one scope: reads it under its lock, applies a rule, validates, and lists the writes."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from contextkit.memory import digests
from contextkit.memory.changes import check_writable, read_existing, still_to_create, temporary_files
from contextkit.memory.loading.discovery import Place
from contextkit.memory.loading.layout import Layout, StrPath, find_layout
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.loading.scopes import Scope, read_scope
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.models.tasks import Task, TaskStore
from contextkit.memory.models.workflows import WorkflowState
from contextkit.memory.projections import updates
from contextkit.memory.projections.prose import ProseFinder
from contextkit.memory.serialise import Document, dump_valid
from contextkit.support.errors import RevisionConflict, UsageError
from contextkit.support.refusals import Refused
from contextkit.writer import inputs
from contextkit.writer.core.commit import check_revision
from contextkit.writer.core.locks import FolderGone, is_unlocked
from contextkit.writer.result import Result, Writes, commit_writes

if TYPE_CHECKING:
    from contextkit.evidence.references import Parsed

Authority = Literal["store", "state"]
STATE_FILE = "workflow-state.json"
_MOST_MOVES = 20


class Current(NamedTuple):
    """A scope whose authorities are all valid: the models to decide on, and the stored JSON to change."""

    layout: Layout
    scope: Scope
    store: TaskStore
    sources: dict[Path, bytes]
    now: datetime
    parsed: "Parsed | None" = None
    """Where to keep the results that a check reads, for a caller who will judge the scope again."""

    @property
    def folder(self) -> Path:
        """The scope's folder."""
        return Path(self.scope.place.folder)

    @property
    def state(self) -> WorkflowState:
        """The workflow's state. Asking for that of a batch is a wrong call."""
        if self.scope.state is None:
            raise UsageError(f"{self.scope.id} is a batch, not a workflow")
        return self.scope.state

    def task(self, task_id: str) -> Task:
        """The task with this id."""
        if task := self.scope.task(task_id):
            return task
        raise Refused("unknown_task", f"there is no task {task_id!r}")

    def file(self, authority: Authority) -> str:
        """An authority's path from the scope's folder."""
        return self.scope.store_file if authority == "store" else STATE_FILE

    def revision(self, authority: Authority) -> int:
        """An authority's revision."""
        return (self.store if authority == "store" else self.state).revision

    def document(self, authority: Authority) -> Document:
        """An authority as plain values in their stored order, unknown keys included."""
        name = self.file(authority)
        return dict(parse_json(self.sources[self.folder / name], f"{self.scope.path}/{name}"))

    def ignored_by_git(self, files: Collection[Path]) -> dict[str, str]:
        """Those that git ignores, each with the line that says so. Empty if it ignores the tasks too."""
        store = f"{self.scope.path}/{self.scope.store_file}"
        ignored = self.layout.ignored([store, *map(self.layout.show, files)]) if files else {}
        return {} if store in ignored else ignored


@dataclass
class ScopeChange:
    """What a rule decided. An empty one only finishes what is pending."""

    store: Document | None = None
    state: Document | None = None
    reports: dict[str, bytes] = field(default_factory=dict)
    """Reports, records and attachments to add, by their paths from the scope's folder."""
    warnings: list[str] = field(default_factory=list)


class ScopeRequest(NamedTuple):
    """One operation on a scope."""

    rule: Callable[[Current], ScopeChange] = lambda _: ScopeChange()
    authority: Authority = "store"
    """The file whose revision is expected, and reported."""
    expected: inputs.Expected | None = None
    is_stored: Callable[[Current], bool] = lambda _: False
    """Whether the authority already has this very change."""
    has_own_id: bool = False
    """Whether the request has an id of its own. Once it is stored, it may be repeated at any revision."""
    task_id: str | None = None
    """The task to report on; the empty text stands for the last one."""
    whole_package: bool = False
    """Whether the package's files must also agree with each other."""
    moves_package: bool = False
    """Whether the package is put in the root that its status calls for."""
    find_prose: ProseFinder | None = None
    is_idempotent: bool = False
    """Whether there is nothing to do if it is already stored at the expected revision."""


def state_request(
    rule: Callable[[Current], ScopeChange],
    expected: inputs.Expected | None,
    is_stored: Callable[[Current], bool],
) -> ScopeRequest:
    """A request that changes a workflow's state."""
    expected = inputs.optional_expected(expected)
    return ScopeRequest(rule, "state", expected, is_stored, whole_package=True, moves_package=True)


def change_scope(
    root: StrPath | None, reference: StrPath, request: ScopeRequest, now: datetime | None, wait: float
) -> Result:
    """Carry out a request on the scope that an id, slug or path names."""
    layout = find_layout(root)
    return change_loaded(layout, find_scope(layout, reference), request, now, wait)


def change_loaded(
    layout: Layout, scope: Scope, request: ScopeRequest, now: datetime | None, wait: float
) -> Result:
    """The same for a scope already found. It is followed if it moves while its lock is waited for."""
    usable_store(scope, whole_package=False)
    place = scope.place
    for _ in range(_MOST_MOVES):
        with suppress(FolderGone):
            return commit_writes(
                layout, lock_path(place), partial(_plan_under_lock, layout, place, request, now), wait
            )
        place = place.moved()
    raise FolderGone(f"{scope.path}: is no longer there. Try again")


def plan(
    layout: Layout, scope: Scope, request: ScopeRequest, now: datetime | None, sources: dict[Path, bytes]
) -> Writes:
    """The writes that a request needs. ``sources`` holds the bytes of the authorities that it changes."""
    store = usable_store(scope, whole_package=request.whole_package)
    current = Current(layout, scope, store, sources, inputs.moment(now))
    try:
        change = ScopeChange() if _is_repeat(current, request) else request.rule(current)
        return _list_writes(current, request, change)
    except Refused as refusal:
        if refusal.message.startswith(scope.path):
            raise
        raise Refused(refusal.reason, f"{scope.id}: {refusal}") from None


def lock_path(place: Place) -> Path:
    """The lock of a scope. It covers the workflow's state and folder too."""
    return Path(place.folder, "pipeline" if place.kind == "workflow" else "", "tasks.json.lock")


def changed_scope(current: Current, change: ScopeChange) -> tuple[Scope, dict[Path, bytes]]:
    """The scope as it will be, and the validated bytes of the authorities that change."""
    after, files = current.scope, {}
    if change.state:
        data, state = dump_valid(change.state, WorkflowState, f"{after.path}/{STATE_FILE}", sort_keys=True)
        files[current.folder / STATE_FILE], after = data, replace(after, state=state, status=state.status)
    if change.store:
        data, store = dump_valid(change.store, TaskStore, f"{after.path}/{after.store_file}")
        files[current.folder / after.store_file], after = data, replace(after, store=store)
    return after, files


def after_change(current: Current, change: ScopeChange) -> Current:
    """What a further rule would decide on, so that several steps can be one write."""
    scope, files = changed_scope(current, change)
    return current._replace(scope=scope, store=scope.store or current.store, sources=current.sources | files)


def refuse_links(current: Current, reference: str) -> None:
    """Refuse a report file that is a link or lies behind one, since the Node program would not load it."""
    path = current.folder
    for part in reference.split("/"):
        if os.path.isfile(path):
            raise Refused("collision", f"{current.layout.show(path)}: is a file, not a folder")
        check_writable(current.layout, path := path / part)


def refuse_ignored(current: Current, files: Collection[Path]) -> None:
    """Refuse new records, reports and attachments that git would ignore."""
    layout = current.layout
    if files and layout.git_refusal:  # Nor could a sign-off name its commit.
        raise layout.git_refusal
    if ignored := current.ignored_by_git(files):
        path, line = min(ignored.items())
        folder = "evidence" if path.rpartition("/")[0].endswith("/evidence") else "reports"
        raise Refused(
            "ignored_by_git",
            f"git would ignore {path}, so no other checkout would have it. Change {line}, or add the two "
            f"lines `!**/{folder}/` and `!**/{folder}/**` to {layout.show(layout.memory)}/.gitignore",
        )


def _plan_under_lock(layout: Layout, place: Place, request: ScopeRequest, now: datetime | None) -> Writes:
    folder, store = Path(place.folder), lock_path(place).with_suffix("")
    # The bytes come first, so that the check before writing also notices a change since the models were read.
    sources = read_existing(layout, store, folder / STATE_FILE)
    scope = read_scope(layout, place)
    if scope is None or scope.place != place:
        raise FolderGone(f"{layout.show(folder)}: is no longer there. Try again")
    writes = plan(layout, scope, request, now, sources)
    writes.stale = _temporary_files(place)
    return writes


def is_tidy(place: Place) -> bool:
    """Whether a scope is free of locks and of temporary files, which only the lock's holder may delete."""
    return is_unlocked(lock_path(place)) and not _temporary_files(place)


def _temporary_files(place: Place) -> list[Path]:
    inner = (Path(place.folder, name) for name in ("", "reports", "reports/records", "evidence"))
    folders = {lock_path(place).parent, *inner}
    return [path for folder in folders for path in temporary_files(folder) if not folder.is_symlink()]


def _is_repeat(current: Current, request: ScopeRequest) -> bool:
    if request.has_own_id and request.is_stored(current):
        return True
    scope, authority, revision = current.scope, request.authority, current.revision(request.authority)

    def is_unfinished() -> bool:
        lags = updates.is_behind(current.layout, scope, revision, of_state=authority == "state")
        return (lags or (request.moves_package and scope.misplaced)) and request.is_stored(current)

    expected, path = request.expected, f"{scope.path}/{current.file(authority)}"
    if isinstance(expected, inputs.Unchanged):
        is_resumed = expected.digest not in _present_digests(scope, request)
        if is_resumed and not is_unfinished():
            what = request.task_id or ("its list of tasks" if authority == "store" else "the workflow")
            raise RevisionConflict(f"{scope.id}: {what} has changed since it was read. Read it again")
    else:
        is_resumed = check_revision(path, revision, expected, is_unfinished)
    return is_resumed or (request.is_idempotent and request.is_stored(current))


def _present_digests(scope: Scope, request: ScopeRequest) -> list[str]:
    """The digests of what a request is about."""
    if request.authority == "state":
        return [digests.of_phase(scope), digests.of_qa(scope), digests.of_blockers(scope)]
    if not request.task_id:
        return [digests.of_task_list(scope)]
    return [digests.of_task(scope, request.task_id), digests.of_reports(scope, request.task_id)]


def _list_writes(current: Current, request: ScopeRequest, change: ScopeChange) -> Writes:
    layout, folder = current.layout, current.folder
    after, files = changed_scope(current, change)
    for name in change.reports:
        refuse_links(current, name)
    reports = still_to_create(layout, {folder / name: data for name, data in change.reports.items()})
    refuse_ignored(current, reports)
    store, state = after.store or current.store, after.state
    task = next((task for task in reversed(store.tasks) if request.task_id in ("", task.id)), None)
    result = Result(
        after.id,
        after.path,
        state.revision if state and request.authority == "state" else store.revision,
        changed=bool(files or reports),
        status=task.status if task else after.status,
        phase=state.phase if state else None,
        task_id=task.id if task else None,
        owner=after.owner,
        warnings=tuple(change.warnings),
    )
    writes = Writes(result, new_files=reports, files=files, unchanged=current.sources)
    if state and not os.path.lexists(folder / "reports"):
        writes.folders.append(folder / "reports")  # Git drops it when empty; the Node program needs it.
    if request.moves_package and after.misplaced and after.place.other_folder:
        writes.moves[folder] = _destination(layout, after, Path(after.place.other_folder))
    updates.refresh(layout, current.scope, writes, updates.outdated(layout, after, request.find_prose))
    return writes


def _destination(layout: Layout, scope: Scope, target: Path) -> Path:
    if scope.owner != scope.place.owner:
        message = (
            f"its owner is {scope.owner or 'none'}, but it lies with {scope.place.owner or 'neutral work'}"
        )
        raise Refused("invalid_package", f"{message}. Put the folder in its owner's root first")
    check_writable(layout, target.parent)
    if os.path.lexists(target):
        raise Refused("collision", f"cannot move to {layout.show(target)}, which already exists")
    return target


def usable_store(scope: Scope, *, whole_package: bool) -> TaskStore:
    """The task store of a scope that may be changed, or else its errors."""
    errors = errors_in(scope.findings)
    if scope.store is None or scope.unreadable or (whole_package and errors):
        raise InvalidAuthority(errors)
    return scope.store
