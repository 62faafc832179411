"""Pipeline runs and workspace claims. Neither says anything about a task's status."""

from datetime import timedelta
from typing import Any, Literal, get_args

from pydantic import Field

from contextkit.memory.models.base import Count, Model, Text
from contextkit.memory.models.times import EpochMs

RunStatus = Literal["running", "blocked-on-checkpoint", "done", "failed"]
RUN_STATUSES: tuple[RunStatus, ...] = get_args(RunStatus)
CLAIM_LIFETIME = timedelta(hours=1)


class RunStep(Model):
    """Where a run stands."""

    current: str | None = None
    index: Count | None = None
    total: Count | None = None


class RunState(Model):
    """``runs/<id>/state.json``."""

    kind: Literal["pipeline-run"]
    id: Text
    status: RunStatus
    step: RunStep | None = None
    started_at: EpochMs | None = None
    last_heartbeat: EpochMs | None = None
    ended_at: EpochMs | None = None
    cycles: dict[str, Any] = Field(default_factory=dict)
    events: tuple[dict[str, Any], ...] = ()
    resume: dict[str, Any] | None = None


class ClaimedPath(Model):
    """A path that a session says it is working on."""

    path: str
    claimed_at: EpochMs | None = None


class TaskBinding(Model):
    """A task that a session has started."""

    id: Text
    tasks_target: str | None = None
    started_at: EpochMs | None = None
    last_heartbeat: EpochMs | None = None

    @property
    def tasks_file(self) -> str | None:
        """The store, relative to the project. The recorded path belongs to another machine."""
        _, memory, rest = (self.tasks_target or "").replace("\\", "/").rpartition("contextkit/memory/")
        store = rest if rest.lower().endswith("tasks.json") else f"{rest.rstrip('/')}/pipeline/tasks.json"
        return memory + store if memory else None


class Claim(Model):
    """``.claude/.workspace/<session>.json``. Advisory: it locks nothing."""

    session_id: Text
    branch: str | None = None
    user: str | None = None
    started_at: EpochMs | None = None
    last_heartbeat: EpochMs | None = None
    claims: tuple[ClaimedPath, ...] = ()
    tasks: tuple[TaskBinding, ...] = ()
