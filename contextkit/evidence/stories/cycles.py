"""A task's history cut into its attempts."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from contextkit.memory.models.tasks import Event, Task

OUTCOMES = ("done", "rejected", "escaped", "cancelled", "open")


class Cycle(NamedTuple):
    """One attempt at a task. A rejection ends it and starts the next.

    It has its ``number``, its ``moves``, and the other columns of the ``cycles`` table.

    Example:
        >>> project.story("WF-0001", "T-001").cycles[0].number
        1
    """

    number: int
    outcome: str
    started_at: datetime | None
    ended_at: datetime | None
    length: timedelta | None
    reworks: int
    rejected_at: datetime | None
    rejected_by: str | None
    feedback: str | None
    moves: tuple[Event, ...]


def cycles_of(task: Task, history: Sequence[Event]) -> list[Cycle]:
    """A task's cycles. One that was never moved has one, which is open."""
    cycles: list[Cycle] = []
    start, resumed = 0, None
    for end, event in enumerate(history, 1):
        if event.is_rejection:
            outcome = "escaped" if event.is_escape else "rejected"
            cycles.append(_cycle(len(cycles) + 1, outcome, history[start:end], event, resumed))
            # Older versions rejected straight to working, which starts the next cycle's work at once.
            start, resumed = end, event.at if event.to_status == "working" else None
    outcome = task.status if task.status in OUTCOMES else "open"
    return [*cycles, _cycle(len(cycles) + 1, outcome, history[start:], None, resumed)]


def _cycle(
    number: int, outcome: str, moves: Sequence[Event], rejection: Event | None, resumed: datetime | None
) -> Cycle:
    started = resumed or next((e.at for e in moves if e.to_status == "working" and e is not rejection), None)
    ended = next((event.at for event in moves if event.to_status == "done"), None)
    ended = (ended or rejection.at) if rejection else ended if outcome == "done" else None
    length = ended - started if started and ended and ended >= started else None
    at, actor, note = (rejection.at, rejection.actor, rejection.note) if rejection else (None, None, None)
    reworks = sum(event.is_rework for event in moves)
    return Cycle(number, outcome, started, ended, length, reworks, at, actor, note, tuple(moves))
