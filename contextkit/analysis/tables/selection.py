"""Which tasks of a project are in view."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from contextkit.memory.loading import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.tasks import Event, Task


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
