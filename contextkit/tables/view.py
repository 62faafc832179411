"""What all tables rest on: a snapshot, the part of it that is in view, and what has been worked out."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property, wraps
from typing import Any, Self, TypeVar

import pandas as pd

from contextkit.evidence import Judge
from contextkit.loading import Scope, Snapshot
from contextkit.loading.snapshot import paused_gc
from contextkit.models.findings import Finding
from contextkit.tables import columns
from contextkit.tables.selection import Selection

V = TypeVar("V")
T = TypeVar("T", bound="View")
_Build = Callable[[T], pd.DataFrame]


def table(schema: columns.Schema) -> Callable[[_Build[T]], _Build[T]]:
    """Declare a table that is built once. Callers get a lazy copy, so changing it never changes a figure."""

    def declare(build: _Build[T]) -> _Build[T]:
        @wraps(build)
        def get(self: T) -> pd.DataFrame:
            return self._once(build.__name__, lambda: build(self)).copy(deep=False)

        return columns.returns(schema)(get)

    return declare


class View:
    """A part of a snapshot. It shows the files as they were read; load again to see later changes."""

    def __init__(
        self, snapshot: Snapshot, selection: Selection | None = None, judge: Judge | None = None
    ) -> None:
        self.snapshot = snapshot
        self.selection = selection or Selection()
        self.judge = judge.at(snapshot.as_of) if judge else Judge(snapshot.layout, snapshot.as_of)
        self._built: dict[object, Any] = {}

    def _once(self, key: object, build: Callable[[], V]) -> V:
        """A value that depends on this view alone, worked out when it is first needed."""
        if key not in self._built:
            with paused_gc():
                self._built[key] = build()
        value: V = self._built[key]
        return value

    def _view(self, snapshot: Snapshot, selection: Selection) -> Self:
        """Another view of what was loaded. Evidence files that one view has read are not read again."""
        return type(self)(snapshot, selection, self.judge)

    @property
    def now(self) -> datetime:
        """The moment from which ages are measured, in UTC: that of loading, or of a view of the past.

        Example:
            >>> ages = project.now - project.tasks["created_at"]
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
        return [finding for finding in self.snapshot.findings if finding.severity == "error"]

    @cached_property
    def whole_scopes(self) -> tuple[Scope, ...]:
        """The typed scopes in view, each with all its tasks. Verdicts and drift rest on these.

        Example:
            >>> [scope.id for scope in project.where(scope="WF-0001").whole_scopes]
            ['WF-0001']
        """
        return tuple(filter(self.selection.shows, self.snapshot.scopes))

    @property
    def unnarrowed(self) -> Self:
        """All that was loaded, at the same time as this view, as a `Project`.

        Example:
            >>> len(project.where(priority="P0").unnarrowed.tasks) == len(project.tasks)
            True
        """
        everything = Selection(timezone=self.timezone)
        if self.selection == everything:
            return self
        return self._once("unnarrowed", lambda: self._view(self.snapshot, everything))

    @cached_property
    def _in_view(self) -> tuple[Scope, ...]:
        return tuple(map(self.selection.apply, self.whole_scopes))

    @cached_property
    def owner_titles(self) -> dict[str, str]:
        """The title of each business and operation, by its id.

        Example:
            >>> titles = project.tasks["owner"].map(project.owner_titles)
        """
        return {owner.id: owner.title for owner in self.snapshot.owners}
