"""The one rule for whether a task is stuck, for its story and for the tables."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta

from contextkit.evidence import Judge
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.tasks import Event, Task, store_at
from contextkit.support.percentile import nearest_rank
from contextkit.support.text import format_duration

_PERCENTILE = 85
_WHERE = {"backlog": "in the backlog again", "working": "in progress", "testing": "in testing"}


def why_stuck(judge: Judge, scope: Scope, task: Task, moves: Sequence[Event], now: datetime) -> str | None:
    """Why a started task is stuck, or None. Unless it is blocked, the limit is found from every scope."""
    started = _started_at(moves)
    is_under_way = task.status not in CLOSED and (started or task.status != "backlog")
    if not (is_under_way and scope.active and scope.status != "cancelled"):
        return None
    if task.status == "blocked":
        return "Blocked"
    last = moves[-1] if moves and moves[-1].to_status == task.status else None
    since = (last and last.at) or started or task.created_at
    limit = judge.once(judge.layout, ("stuck after", judge.as_of), lambda: _limit(judge))
    if since is None or limit is None or now - since <= limit:
        return None
    where = "since QA sent it back" if last and last.is_rejection else _WHERE[task.status]
    return f"Stuck {where}, with no move for over {format_duration(limit)}"


def _limit(judge: Judge) -> timedelta | None:
    times = sorted(_cycle_times(judge))
    return nearest_rank(times, _PERCENTILE) if times else None


def _cycle_times(judge: Judge) -> Iterator[timedelta]:
    for store in filter(None, (scope.store for scope in judge.every_scope())):
        store = store_at(store, judge.as_of) if judge.as_of else store
        histories = store.histories()
        for moves in (histories[task.id] for task in store.tasks if task.status == "done"):
            started = _started_at(moves)
            if started and moves[-1].to_status == "done" and (ended := moves[-1].at) and ended >= started:
                yield ended - started


def _started_at(moves: Iterable[Event]) -> datetime | None:
    return next((move.at for move in moves if move.to_status == "working"), None)
