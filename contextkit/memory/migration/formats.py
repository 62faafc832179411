"""The JSON files of release 3.x, and its words for statuses."""

import json
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from contextkit.memory.models.base import Count, Model, Status, Text, Version1, trim
from contextkit.memory.models.times import to_time

_SPELLINGS: dict[Status, str] = {
    "backlog": "backlog pending todo to-do deferred not-started",
    "working": "working active in-progress",
    "blocked": "blocked",
    "testing": "testing qa review",
    "done": "done conclusion concluded complete completed",
    "cancelled": "cancelled canceled skipped",
}
_STATUSES = {word: status for status, words in _SPELLINGS.items() for word in words.split()}
_FIRST_MILLISECOND, _LAST_MILLISECOND = (
    datetime(y, 1, 1, tzinfo=UTC).timestamp() * 1000 for y in (1980, 3000)
)
"""A time in seconds or in microseconds falls outside these."""
KNOWN_STATUSES = "use backlog, working, blocked, testing, done or cancelled"


def to_status(word: str | None) -> Status | None:
    """The 4.0 status for a 3.x status or lane, if there is one."""
    return _STATUSES.get(trim(word or "").lower().replace("_", "-").replace(" ", "-"))


def as_json(value: object) -> str:
    """A 3.x record for quoting in a report."""
    if isinstance(value, Model):
        value = value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return json.dumps(value, indent=2, ensure_ascii=False, sort_keys=True)


def _known_status(word: str) -> str:
    if trim(word) and not to_status(word):
        raise ValueError(f"{word!r} is not a known status: {KNOWN_STATUSES}")
    return word


def _number_as_text(value: object) -> object:
    return str(int(value)) if type(value) is int or (type(value) is float and value.is_integer()) else value


def _entries(value: object) -> object:
    return () if value is None else tuple(value) if isinstance(value, list) else value


def _state_as_object(value: object) -> object:
    return {"status": value} if isinstance(value, str) else value


Id = Annotated[Text, BeforeValidator(_number_as_text), AfterValidator(trim)]
Word = Annotated[str, AfterValidator(_known_status)] | None
Entries = Annotated[tuple[Annotated[str, BeforeValidator(_number_as_text)], ...], BeforeValidator(_entries)]


class OldProgress(Model):
    """Something with a status, under either of its two keys."""

    status: Word = None
    state: Word = None

    @property
    def known(self) -> Status | None:
        """The status in 4.0 words, or None if none is given."""
        return to_status(self.status or self.state)


TaskState = Annotated[OldProgress, BeforeValidator(_state_as_object)]


class Ownership(Model):
    """The paths that a planned task may change."""

    allowed_paths: Entries = ()


class OldTask(OldProgress):
    """A task of a plan or of a task list."""

    id: Id
    title: str | None = None
    priority: Any = None
    depends_on: Entries = ()
    acceptance: Entries = ()
    touch_hints: Entries = ()
    evidence_refs: Entries = ()
    report_refs: Entries = ()
    ownership: Ownership | None = None
    created_at: Any = None
    updated_at: Any = None


class OldOwner(Model):
    """The owner that a plan or a task list names."""

    id: Id | None = None


class TaskList(Model):
    """``tasks.json`` in an owner's or a workflow's folder."""

    schema_version: Version1
    owner: OldOwner | None = None
    tasks: tuple[OldTask, ...]


class OldWave(Model):
    """A stage of a plan, with its tasks."""

    id: Id
    depends_on: Entries = ()
    tasks: tuple[OldTask, ...] = ()


class OldPlan(Model):
    """``workflow-plan.json``."""

    schema_version: Version1
    workflow_id: Id | None = None
    slug: str | None = None
    title: str | None = None
    objective: str | None = None
    owner: OldOwner | None = None
    journey: dict[str, Any] | None = None
    waves: tuple[OldWave, ...]


class OldState(Model):
    """``workflow-state.json``, which is absent until work starts."""

    schema_version: Version1
    revision: Count = 0
    overall_status: Word = None
    journey_phase: str | None = None
    phase: str | None = None
    task_states: dict[str, TaskState] = Field(default_factory=dict)
    open_blockers: tuple[Any, ...] = ()
    blockers: tuple[Any, ...] = ()
    events: tuple[dict[str, Any], ...] = ()
    last_update: Any = None


class OldMove(Model):
    """One event of a sidecar. Its ends are lane names."""

    ts: Any = None
    source: Annotated[str | None, Field(alias="from")] = None
    to: str | None = None
    actor: str | None = None
    note: str | None = None

    @property
    def at(self) -> datetime | None:
        """When it happened, if ``ts`` says so in epoch milliseconds or in ISO 8601."""
        if type(self.ts) not in (int, float):
            return to_time(self.ts)
        is_plausible = _FIRST_MILLISECOND <= self.ts <= _LAST_MILLISECOND
        return datetime.fromtimestamp(self.ts / 1000, UTC) if is_plausible else None


class Sidecar(Model):
    """``state.json``, which records how a card moved."""

    kind: str = "task"
    task_id: Id | None = None
    id: Id | None = None
    blocker: Any = None
    events: tuple[OldMove, ...] = ()
