"""Winds a snapshot back to an earlier time, so that nothing later reaches a table."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from contextkit.evidence import Judge
from contextkit.memory.loading import Scope, Snapshot
from contextkit.memory.loading.snapshot import paused_gc
from contextkit.memory.models.base import CLOSED, Status
from contextkit.memory.models.findings import errors_in
from contextkit.memory.models.tasks import (
    TaskStore,
    store_at,
)
from contextkit.memory.models.times import format_instant
from contextkit.memory.models.workflows import WorkflowState
from contextkit.support.errors import UsageError

_PRESENT = timedelta(hours=1)
"""A given ``now`` this near the clock is the present: the pages of one run share the moment of its start."""
_FAST_CLOCK, _NEARLY_NOW = timedelta(days=1), timedelta(minutes=15)


def reconcile_now(snapshot: Snapshot, *, is_given: bool) -> Snapshot:
    """The snapshot with its records and its ``now`` in agreement.

    In the present nothing is hidden, and ``now`` moves on to what a fast clock has dated a little later.
    A ``now`` that was given and lies well before the last change asks for the past.
    """
    now = snapshot.now
    later = [moment for scope in snapshot.scopes for moment in _times_after(scope, now)]
    if not later:
        return snapshot
    if not is_given or abs(datetime.now(UTC) - now) < _PRESENT:
        return replace(snapshot, now=max((at for at in later if at - now <= _FAST_CLOCK), default=now))
    return replace(snapshot, now=max(later)) if max(later) - now <= _NEARLY_NOW else wind_back(snapshot, now)


def _times_after(scope: Scope, now: datetime) -> list[datetime]:
    own = (scope.card.created_at if scope.card else None, scope.state.updated_at if scope.state else None)
    return [
        *[moment for moment in own if moment and moment > now],
        *[task.created_at for task in scope.tasks if task.created_at and task.created_at > now],
        *[event.at for event in scope.events if event.at and event.at > now],
    ]


def wind_back(snapshot: Snapshot, moment: datetime, judge: Judge | None = None) -> Snapshot:
    """The snapshot as it would have been at ``moment``, as far as the files can tell."""
    if snapshot.as_of and moment > snapshot.as_of:
        raise UsageError(f"this view ends at {format_instant(snapshot.as_of)}; start from the loaded project")
    judge = judge or Judge(snapshot.layout, snapshot.as_of)
    with paused_gc():
        earlier = [(scope, _scope_at(scope, moment)) for scope in snapshot.scopes]
        scopes = tuple(judge.wound_back(scope, then, moment) for scope, then in earlier if then)
    errors = tuple(errors_in(snapshot.findings))
    return replace(snapshot, scopes=scopes, findings=errors, now=min(moment, snapshot.now), as_of=moment)


def not_known(snapshot: Snapshot) -> list[str]:
    """What a view of the past cannot tell, in words."""
    if snapshot.as_of is None:
        return []
    notes = [
        "Files keep no history: projection drift is unknown, "
        "and evidence and reports are looked up on today's disk.",
        "Titles, priorities, acceptance criteria, dependencies and owners are today's.",
    ]
    if snapshot.now < snapshot.as_of:
        notes.insert(0, "That time is in the future, so this shows the present, with today's ages.")
    workflows = [scope for scope in snapshot.scopes if scope.kind == "workflow" and not scope.unreadable]
    if changed := sum(scope.state is None for scope in workflows):
        notes.append(
            f"Workflows whose state changed later ({changed}) have no known phase, QA result or blockers; "
            "their status is taken from when they were started and completed."
        )
    if assumed := assumed_statuses(snapshot):
        notes.append(f"Tasks without events ({assumed}) are assumed to have had today's status.")
    return notes


def assumed_statuses(snapshot: Snapshot) -> int:
    """How many tasks have left the backlog with no event to say when."""
    total = 0
    for scope in snapshot.scopes:
        moved = {event.task_id for event in scope.events}
        total += sum(task.status != "backlog" and task.id not in moved for task in scope.tasks)
    return total


def _scope_at(scope: Scope, moment: datetime) -> Scope | None:
    store = store_at(scope.store, moment) if scope.store else None
    card = scope.card
    if card and card.created_at and card.created_at > moment and not (store and store.tasks):
        return None
    if not card and store and not store.tasks:
        return None  # An owner's batch records no creation time. Its first task stands for it.
    state = scope.state
    if state is None or (state.updated_at and state.updated_at <= moment):
        return replace(scope, store=store)
    return replace(scope, store=store, state=None, status=_status_at(scope, state, store, moment))


def _status_at(
    scope: Scope, state: WorkflowState, store: TaskStore | None, moment: datetime
) -> Status | None:
    if state.status == "done" and state.completed_at and state.completed_at <= moment:
        return "done"
    if state.started_at is None:
        return "backlog" if state.status == "backlog" else None
    if state.started_at > moment:
        return "backlog"
    # Reopening erases the completion time. If all was closed then and QA struck later, it may have been done.
    following = [event for event in scope.events if event.at and event.at > moment]
    first = min(following, key=lambda event: event.revision, default=None)
    all_closed = store and all(task.status in CLOSED for task in store.tasks)
    return None if all_closed and first and first.from_status == "done" else "working"
