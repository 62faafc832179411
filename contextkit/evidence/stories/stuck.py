"""Whether a task is stuck, without pandas. `Project.stuck` lists the same tasks."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from math import ceil

from contextkit.evidence import Judge
from contextkit.evidence.stories.story import Story
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.tasks import Event
from contextkit.support.text import format_duration

STUCK_PERCENTILE = 85
_WHERE = {"backlog": "in the backlog again", "working": "in progress", "testing": "in testing"}


def why_stuck(status: str, sent_back: bool, idle: timedelta | None, limit: timedelta | None) -> str | None:
    """The one definition of stuck, for a started task. ``limit`` is the `STUCK_PERCENTILE` of cycle times."""
    if status == "blocked":
        return "Blocked"
    if idle is not None and limit is not None and idle > limit:
        where = "since QA sent it back" if sent_back else _WHERE[status]
        return f"Stuck {where}, with no move for over {format_duration(limit)}"
    return None


def is_under_way(story: Story) -> bool:
    """Whether a task has started and is not closed. No other can be stuck."""
    return story.status not in CLOSED and bool(story.status != "backlog" or _started_at(story.moves))


def why_story_is_stuck(story: Story, scope: Scope, judge: Judge, now: datetime) -> str | None:
    """`why_stuck` for one task. For a task that is under way, this reads every scope."""
    if not (is_under_way(story) and scope.active and scope.status != "cancelled"):
        return None
    last = story.moves[-1] if story.moves and story.moves[-1].to_status == story.status else None
    since = (last and last.at) or _started_at(story.moves) or story.created_at
    idle, limit = now - since if since else None, _limit(judge.every_scope())
    return why_stuck(story.status, bool(last and last.is_rejection), idle, limit)


def _limit(scopes: Iterable[Scope]) -> timedelta | None:
    cycle_times = []
    for scope in scopes:
        histories = scope.histories()
        for moves in (histories[task.id] for task in scope.tasks if task.status == "done"):
            started = _started_at(moves)
            if started and moves[-1].to_status == "done" and (ended := moves[-1].at) and ended >= started:
                cycle_times.append(ended - started)
    return sorted(cycle_times)[ceil(len(cycle_times) * STUCK_PERCENTILE / 100) - 1] if cycle_times else None


def _started_at(moves: Iterable[Event]) -> datetime | None:
    return next((move.at for move in moves if move.to_status == "working"), None)
