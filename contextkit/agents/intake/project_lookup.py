"""Fetch from a project what intake can look up, and say what could not be fetched."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from contextkit.agents.intake.envelope import Decided, T, WorkItem
from contextkit.memory.loading import Snapshot, find_layout, load_snapshot
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.models.decisions import Decision
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.owners import Business
from contextkit.support.errors import UsageError
from contextkit.support.text import name_some

_FINISHED = frozenset({"done", "cancelled", "closed", "rejected"})


@dataclass(frozen=True)
class KnownWork:
    """The work and the decisions of a project. ``gap`` says why they may be incomplete."""

    items: tuple[WorkItem, ...] = ()
    businesses: tuple[Business, ...] = ()
    decisions: tuple[Decision, ...] = ()
    found: bool = True
    gap: str = ""

    def qualify(self, verdict: Decided[T]) -> Decided[T]:
        """Add the gap, if there is one, to the reason of a verdict."""
        return verdict._replace(reason=f"{verdict.reason}; {self.gap}") if self.gap else verdict


def require_project(root: StrPath | None) -> None:
    """Raise `UsageError` if a root is given and holds no project. No record is read."""
    if root is not None:
        with suppress(InvalidAuthority):  # A damaged project is still one; `read_records` reports it.
            find_layout(root)


def read_records(root: StrPath | None) -> KnownWork:
    """Read the project at ``root``, which has passed `require_project`, or the nearest one."""
    try:
        snapshot = load_snapshot(root)
    except UsageError:
        return KnownWork(found=False, gap="no project was found, so nothing was looked up")
    except InvalidAuthority as problem:
        return KnownWork(gap=f"the project cannot be read, so nothing was looked up: {problem.findings[0]}")
    unreadable = name_some(snapshot.unreadable, 1)
    gap = f"{unreadable} could not be read, so the lookup is incomplete" if unreadable else ""
    businesses = tuple(filed.record for filed in snapshot.businesses)
    decisions = tuple(filed.record for filed in snapshot.decisions)
    return KnownWork(tuple(_items(snapshot)), businesses, decisions, gap=gap)


def _items(snapshot: Snapshot) -> Iterator[WorkItem]:
    for scope in snapshot.scopes:
        if scope.kind == "workflow" or not scope.owner:  # An owner's batch goes by the owner's id.
            id, title = (scope.card.id, scope.card.title) if scope.card else (scope.id, None)
            yield WorkItem(scope.kind, id, title or scope.place.name, scope.status, scope.status in _FINISHED)
        for task in scope.tasks:
            yield WorkItem("task", task.id, task.title, task.status, task.status in _FINISHED, scope.id)
    for kind, owners in (("operation", snapshot.operations), ("business", snapshot.businesses)):
        for filed in owners:
            owner = filed.record
            yield WorkItem(kind, owner.id, owner.title, owner.status or "draft", owner.status in _FINISHED)
