"""Each task's history as spans of time: its QA ``cycles``, and its ``stays`` in a status."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.view import Rows, View, table
from contextkit.evidence.stories.cycles import OUTCOMES, cycles_of
from contextkit.memory.loading import Scope
from contextkit.memory.models.tasks import Event, Task, existed_from

CYCLES: c.Schema = {
    "scope": c.SCOPE,
    "task_id": c.TASK_ID,
    "cycle": (c.count, "Which attempt at the task this is, counted from 1."),
    "outcome": (c.category(OUTCOMES), "How the cycle ended. An escaped one was done and then rejected."),
    "started_at": (c.time, "The cycle's first move to working."),
    "ended_at": (c.time, "The cycle's move to done, or else its rejection."),
    "length": (c.duration, "From the cycle's start to its end."),
    "reworks": (c.count, "How many moves in the cycle went from testing back to working."),
    "rejected_at": (c.time, "When QA sent the task back."),
    "rejected_by": (c.text, "The actor who sent it back."),
    "feedback": (c.text, "The note given with the rejection."),
}
STAYS: c.Schema = {
    "scope": c.SCOPE,
    "task_id": c.TASK_ID,
    "status": (c.status, "The status that the task stayed in."),
    "entered_at": (c.time, "When the stay began."),
    "left_at": (c.time, "When the stay ended; null for the current one."),
    "duration": (c.duration, "How long the stay lasted. The current one runs to the project's `now`."),
}


def each_history(scopes: Sequence[Scope]) -> Iterator[tuple[Scope, Task, list[Event]]]:
    """Every task with its events, in the order of the tasks table."""
    for scope in scopes:
        histories = scope.histories()
        for task in scope.tasks:
            yield scope, task, histories[task.id]


@table(CYCLES)
def cycles_table(view: View) -> Rows:
    """One row per QA cycle of a task.

    Example:
        >>> len(project.cycles.query("cycle > 1"))
        12
    """
    for scope, task, history in each_history(view._in_view):
        for cycle in cycles_of(task, history):
            yield scope.id, task.id, *cycle[:-1]


@table(STAYS)
def stays_table(view: View) -> Rows:
    """One row per unbroken stay of a task in a status.

    Example:
        >>> project.stays["status"].head(4).tolist()
        ['backlog', 'working', 'testing', 'done']
    """
    return (row for item in each_history(view._in_view) for row in _stays(*item, view.now))


def _stays(scope: Scope, task: Task, history: list[Event], now: datetime) -> list[tuple[Any, ...]]:
    """Walks backwards, so that under clock skew a later revision wins, as it does in a view of the past.

    What a wrong clock dated after ``now`` has happened all the same, and counts from ``now``.
    """
    if (born := existed_from(task, history)) is None:
        return []
    born = min(born, now)
    rows: list[tuple[Any, ...]] = []
    left: datetime | None = None
    for event in reversed(history):
        if event.at and (left is None or event.at <= left) and left != born:
            entered = max(min(event.at, now), born)
            rows.append((scope.id, task.id, event.to_status, entered, left, (left or now) - entered))
            left = entered
    if left != born:
        first = history[0].from_status if history else task.status
        rows.append((scope.id, task.id, first, born, left, (left or now) - born))
    return rows[::-1]
