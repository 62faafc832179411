"""What all tables rest on: a snapshot, the part of it that is in view, and what has been worked out."""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import pandas as pd

from contextkit.analysis.tables import columns
from contextkit.analysis.time_travel import not_known
from contextkit.evidence import Judge
from contextkit.memory.loading import Scope, Snapshot
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.loading.lookup import pick_scope
from contextkit.memory.loading.snapshot import paused_gc
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.findings import Finding, errors_in
from contextkit.memory.models.tasks import Event, Task
from contextkit.memory.models.times import to_time
from contextkit.support.errors import UsageError

P = ParamSpec("P")
V = TypeVar("V")
T = TypeVar("T", bound="View")
Rows = Iterator[Sequence[Any]]


@dataclass(frozen=True)
class Selection:
    """A filter on scopes and tasks; None lets all pass. A task that passes keeps its whole history."""

    scopes: frozenset[str] | None = None
    owners: frozenset[str | None] | None = None
    priorities: frozenset[str] | None = None
    since: datetime | None = None
    until: datetime | None = None
    labels: tuple[str, ...] = ()
    """Every narrowing so far, in words."""
    timezone: str = field(default="UTC", compare=False)
    """The zone of days, weeks and bare dates. It narrows nothing."""

    def apply(self, scope: Scope) -> Scope:
        """The scope with only the tasks in view, and their events."""
        if scope.store is None or (self.priorities is None and not self.since and not self.until):
            return scope
        histories = scope.store.histories()
        tasks = tuple(task for task in scope.tasks if self._keeps(task, histories[task.id]))
        kept = {task.id for task in tasks}
        events = tuple(event for event in scope.events if event.task_id in kept)
        return replace(scope, store=scope.store.model_copy(update={"tasks": tasks, "events": events}))

    def _keeps(self, task: Task, history: Sequence[Event]) -> bool:
        """In a period are the tasks that were open at some moment of it."""
        if self.priorities is not None and task.priority not in self.priorities:
            return False
        if self.until and task.created_at and task.created_at > self.until:
            return False
        last_change = max((event.at for event in history if event.at), default=task.updated_at)
        return not (self.since and task.status in CLOSED and last_change and last_change < self.since)


class Table(property):
    """A table. It is an attribute of `Tables`, and other tables call it with their view."""

    def __get__(self, view: Any, owner: type | None = None, /) -> pd.DataFrame:  # type: ignore[override]
        return super().__get__(view, owner)  # type: ignore[no-any-return]

    __call__ = __get__


def cached(build: Callable[Concatenate[T, P], V]) -> Callable[Concatenate[T, P], V]:
    """Work a value out once for each view and arguments.

    Callers get a lazy copy, so changing it never changes a figure.
    """

    @wraps(build)
    def get(view: T, /, *args: P.args, **kwargs: P.kwargs) -> V:
        # As text, so that a view can be pickled, and `build` can refuse a list with its own message.
        key = build.__module__, build.__qualname__, repr((args, kwargs))
        if key not in view._built:
            with paused_gc():
                view._built[key] = build(view, *args, **kwargs)
        value: V = copy(view._built[key])
        return value

    return get


def table(schema: columns.Schema) -> Callable[[Callable[[T], Rows | pd.DataFrame]], Table]:
    """Make a property of a function that yields a table's rows, or returns it whole. It is `cached`."""

    def declare(build: Callable[[T], Rows | pd.DataFrame]) -> Table:
        def get(view: T) -> pd.DataFrame:
            built = build(view)
            return built if isinstance(built, pd.DataFrame) else columns.frame(schema, built)

        get.__module__, get.__qualname__ = build.__module__, build.__qualname__
        get.__name__, get.__doc__ = build.__name__, build.__doc__
        return Table(columns.returns(schema)(cached(get)))

    return declare


class View:
    """A part of a snapshot. It shows the files as they were read; load again to see later changes."""

    def __init__(
        self, snapshot: Snapshot, selection: Selection | None = None, judge: Judge | None = None
    ) -> None:
        self.snapshot = snapshot
        self.selection = selection or Selection()
        self.judge = judge.at(snapshot.as_of) if judge else Judge.of(snapshot)
        self._built: dict[object, Any] = {}

    def _view(self, snapshot: Snapshot, selection: Selection) -> Self:
        """Another view of what was loaded. Evidence files that one view has read are not read again."""
        return type(self)(snapshot, selection, self.judge)

    @property
    def now(self) -> datetime:
        """The moment from which ages are measured, in UTC: that of loading, or of a view of the past.

        Example:
            >>> project.now.isoformat()
            '2026-09-30T17:00:00+00:00'
        """
        return self.snapshot.now

    @property
    def timezone(self) -> str:
        """The name of the zone in which days and weeks are counted. It is UTC until `where` sets another.

        Example:
            >>> project.where(timezone="Europe/Lisbon").timezone
            'Europe/Lisbon'
        """
        return self.selection.timezone

    @property
    def filters(self) -> list[str]:
        """Each way in which this view is narrowed, as a list of labels.

        Example:
            >>> project.where(priority=["P0", "P1"]).filters
            ['priority P0, P1']
        """
        return list(self.selection.labels)

    @property
    def unreadable(self) -> list[str]:
        """The paths of the authority files that could not be loaded. With any, every figure is incomplete.

        Example:
            >>> project.unreadable
            []
        """
        return list(self.snapshot.unreadable)

    @property
    def errors(self) -> list[Finding]:
        """The findings that make the project invalid, each with its ``code``, ``path`` and ``message``.

        Example:
            >>> project.errors
            []
        """
        return errors_in(self.snapshot.findings)

    @cached_property
    def whole_scopes(self) -> tuple[Scope, ...]:
        """The typed scopes in view, each with all its tasks. Verdicts and drift rest on these.

        Example:
            >>> [scope.id for scope in project.where(scope="WF-0001").whole_scopes]
            ['WF-0001']
        """
        chosen = self.selection.scopes
        return tuple(scope for scope in self.snapshot.scopes if chosen is None or scope.id in chosen)

    @property
    def unnarrowed(self) -> Self:
        """All that was loaded, at the same time as this view, as a `Project`.

        Example:
            >>> len(project.where(priority="P0").unnarrowed.tasks) == len(project.tasks)
            True
        """
        return self if self.selection == Selection() else self._everything

    @cached_property
    def _everything(self) -> Self:
        return self._view(self.snapshot, Selection(timezone=self.timezone))

    @property
    def not_known(self) -> list[str]:
        """What this view of the past cannot tell, as a list of sentences. It is empty for the present.

        Example:
            >>> project.not_known
            []
        """
        return not_known(self.snapshot)

    @property
    def ref(self) -> str | None:
        """The full id of the git commit that was read, or None for the files on disk.

        Example:
            >>> project.ref is None
            True
        """
        return self.snapshot.layout.commit

    def scope(self, reference: StrPath) -> Scope:
        """The typed records of one workflow or batch.

        Args:
            reference: Its id, slug or path.

        Returns:
            A ``Scope`` with ``id``, ``kind``, ``path``, ``tasks`` and ``events``, and the pydantic models
            ``definition``, ``state`` and ``store``.

        Example:
            >>> project.scope("WF-0001").kind
            'workflow'
        """
        return pick_scope(self.snapshot.layout, self.whole_scopes, reference)

    @property
    def _whole_project(self) -> Snapshot:
        """The snapshot, for a table of what belongs to no scope."""
        if not self.snapshot.whole:
            raise UsageError("only one scope was read; for this table use load(root).where(scope=...)")
        return self.snapshot

    @cached_property
    def _in_view(self) -> tuple[Scope, ...]:
        return tuple(map(self.selection.apply, self.whole_scopes))

    def _whole_and_in_view(self) -> Iterator[tuple[Scope, Scope]]:
        """Each scope with all its tasks, and with only those in view."""
        return zip(self.whole_scopes, self._in_view, strict=True)

    @cached_property
    def owner_titles(self) -> dict[str, str]:
        """The title of each business and operation, by its id.

        Example:
            >>> project.owner_titles["BIZ-0001"]
            'Online shop'
        """
        return {owner.id: owner.title for owner in self.snapshot.owners}


def to_day(text: str) -> datetime | None:
    """The start of the day that a text begins with."""
    return to_time(text[:10])


def is_later(view: View, moment: datetime | None) -> bool:
    """Whether a moment lies after this view of the past."""
    return bool(view.snapshot.as_of and moment and moment > view.snapshot.as_of)


def null_if_later(view: View, last_change: datetime | None, *cells: Any) -> tuple[Any, ...]:
    """These cells, or nulls if they were changed after this view of the past."""
    return (None,) * len(cells) if is_later(view, last_change) else cells
