"""The task store, ``tasks.json``."""

from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator
from pydantic.dataclasses import dataclass

from contextkit.memory.models.base import (
    CLOSED_SHAPE,
    Count,
    Model,
    Positive,
    Status,
    Text,
    Texts,
    Version2,
    first_repeat,
    rule_error,
)
from contextkit.memory.models.times import Timestamp

Priority = Literal["P0", "P1", "P2", "P3", "P4"]
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
MIGRATION_MARKER = "migration:v3:"
MIGRATED_REPORTS = "reports/migrated/"

_LISTS = ("dependsOn", "acceptance", "touchHints", "evidenceRefs", "reportRefs")

LEGAL_MOVES: dict[Status, tuple[Status, ...]] = {
    "backlog": ("working", "cancelled"),
    "working": ("backlog", "blocked", "testing", "cancelled"),
    "blocked": ("backlog", "working", "cancelled"),
    "testing": ("backlog", "working", "blocked", "done", "cancelled"),
    "done": ("backlog",),
    "cancelled": (),
}


def clears_evidence(before: Status, after: Status) -> bool:
    """Whether a move empties the task's ``evidenceRefs``: a rejection to the backlog does."""
    return after == "backlog" and before in ("testing", "done")


def is_rejection(before: Status, after: Status, actor: str) -> bool:
    """Whether a move is QA sending a task back. 3.x and 4.0.0 sent it to ``working``, as the actor ``qa``."""
    return clears_evidence(before, after) or (actor == "qa" and before == "testing" and after == "working")


# Tasks and events are slotted dataclasses: a large project holds a million, at a quarter of the memory.
@dataclass(frozen=True, slots=True, kw_only=True, config=CLOSED_SHAPE)
class Task:
    """One task. Its ``status`` field is the only authority on its status."""

    id: Text
    batch_id: Text | None
    title: Text
    status: Status
    priority: Priority
    depends_on: Texts
    acceptance: Texts
    touch_hints: Texts
    evidence_refs: Texts
    report_refs: Texts
    created_at: Timestamp
    updated_at: Timestamp


@dataclass(frozen=True, slots=True, kw_only=True, config=CLOSED_SHAPE)
class Event:
    """One recorded move of a task."""

    id: Text
    type: Literal["task.transitioned"]
    task_id: Text
    from_status: Annotated[Status, Field(alias="from")]
    to_status: Annotated[Status, Field(alias="to")]
    actor: Text
    at: Timestamp
    revision: Positive
    evidence_refs: Texts
    report_refs: Texts
    note: Text | None = None

    @property
    def is_rejection(self) -> bool:
        """Whether QA sent the task back, which starts its next cycle."""
        return is_rejection(self.from_status, self.to_status, self.actor)

    @property
    def is_escape(self) -> bool:
        """Whether the task was rejected after it had been done."""
        return self.from_status == "done"

    @property
    def is_rework(self) -> bool:
        """Whether the task went from testing back to work within one cycle."""
        return self.from_status == "testing" and self.to_status == "working" and not self.is_rejection


class TaskStore(Model, extra="forbid"):
    """All tasks and events of one scope."""

    schema_version: Version2
    scope_ref: Text
    revision: Count
    tasks: Annotated[tuple[Task, ...], Field(fail_fast=True)]
    events: Annotated[tuple[Event, ...], Field(fail_fast=True)]

    def histories(self) -> dict[str, list[Event]]:
        """Each task's events, ordered by revision and never by clock."""
        by_task: dict[str, list[Event]] = {task.id: [] for task in self.tasks}
        for event in sorted(self.events, key=attrgetter("revision")):
            by_task[event.task_id].append(event)
        return by_task

    def string_count(self) -> int:
        """The fewest strings, keys included, with which JSON can spell this store."""
        count = 6 + 18 * len(self.tasks) + 17 * len(self.events)
        for t in self.tasks:
            count += len(t.depends_on) + len(t.acceptance) + len(t.touch_hints) + (t.batch_id is not None)
            count += len(t.evidence_refs) + len(t.report_refs)
        for event in self.events:
            if event.note or event.evidence_refs or event.report_refs:
                count += len(event.evidence_refs) + len(event.report_refs) + (2 if event.note else 0)
        return count

    @model_validator(mode="after")
    def _check_rules(self) -> Self:
        task_ids = _distinct_ids("tasks", [task.id for task in self.tasks])
        _distinct_ids("events", [event.id for event in self.events])
        _check_tasks(self.tasks, task_ids)
        _check_events(self.events, task_ids, self.revision)
        return self


def existed_from(task: Task, history: Sequence[Event]) -> datetime | None:
    """A task's creation time or, where that names no definite time, the first one known of it."""
    return task.created_at or next((event.at for event in history if event.at), task.updated_at)


def store_at(store: TaskStore, moment: datetime) -> TaskStore:
    """A store as its events show it to have been at a moment."""
    histories = store.histories()
    tasks: list[Task] = []
    events: list[Event] = []
    for task in store.tasks:
        history = histories[task.id]
        born = existed_from(task, history)
        if born is None or born > moment:
            continue
        kept = [event for event in history if event.at and event.at <= moment]
        undone = [event for event in history if not (event.at and event.at <= moment)]
        if undone or (kept and kept[-1].to_status != task.status):
            task = undo_events(task, kept, undone)
        if task.updated_at and task.updated_at > moment:
            task = replace_task(task, updated_at=kept[-1].at if kept else born)
        tasks.append(task)
        events += kept
    known = {task.id for task in tasks}
    for row, task in enumerate(tasks):
        if not known.issuperset(task.depends_on):
            needs = tuple(other for other in task.depends_on if other in known)
            tasks[row] = replace_task(task, depends_on=needs)
    return store.model_copy(update={"tasks": tuple(tasks), "events": tuple(events)})


def undo_events(task: Task, kept: Sequence[Event], undone: Sequence[Event]) -> Task:
    """A task before some of its events. References that no event carried were there from the start."""
    history = [*kept, *undone]
    carried = {reference for event in history for reference in (*event.evidence_refs, *event.report_refs)}
    evidence = [reference for reference in task.evidence_refs if reference not in carried]
    reports = [reference for reference in task.report_refs if reference not in carried]
    for event in kept:
        if clears_evidence(event.from_status, event.to_status):
            evidence.clear()
        evidence += event.evidence_refs
        reports += event.report_refs
    return replace_task(
        task,
        status=kept[-1].to_status if kept else undone[0].from_status,
        evidence_refs=tuple(dict.fromkeys(evidence)),
        report_refs=tuple(dict.fromkeys(reports)),
    )


def replace_task(task: Task, **changes: object) -> Task:
    """A changed copy, for views of the past. It is not validated, and is never stored."""
    result = object.__new__(Task)
    for name in Task.__dataclass_fields__:
        object.__setattr__(result, name, changes[name] if name in changes else getattr(task, name))
    return result


def _distinct_ids(array: str, ids: list[str]) -> set[str]:
    distinct = set(ids)
    if len(distinct) < len(ids) and (repeat := first_repeat(ids)):
        first, second = repeat
        raise rule_error(f"{array}[{second}].id", f"duplicate id {ids[first]!r}, also at {array}[{first}]")
    return distinct


def _check_tasks(tasks: Sequence[Task], task_ids: set[str]) -> None:
    for position, task in enumerate(tasks):
        lists = (task.depends_on, task.acceptance, task.touch_hints, task.evidence_refs, task.report_refs)
        for entries in lists:
            if len(entries) > 1 and len(set(entries)) < len(entries):
                raise _task_fault(position, task, _LISTS[lists.index(entries)], "repeats an entry")
        if task.created_at and task.updated_at and task.updated_at < task.created_at:
            raise _task_fault(position, task, "updatedAt", "is updated before its creation")
        if task.status == "done" and not task.evidence_refs:
            raise _task_fault(position, task, "evidenceRefs", "is done but has no evidence")
        for other in task.depends_on:
            if other == task.id or other not in task_ids:
                target = "itself" if other == task.id else f"the unknown task {other!r}"
                raise _task_fault(position, task, "dependsOn", f"depends on {target}")


def _task_fault(position: int, task: Task, key: str, fault: str) -> ValueError:
    return rule_error(f"tasks[{position}].{key}", f"task {task.id} {fault}")


def _check_events(events: Sequence[Event], task_ids: set[str], revision: int) -> None:
    for position, event in enumerate(events):
        if event.task_id not in task_ids:
            raise rule_error(f"events[{position}].taskId", f"names the unknown task {event.task_id!r}")
        if event.to_status not in LEGAL_MOVES[event.from_status]:
            message = f"{event.from_status} to {event.to_status} is not a legal move"
            raise rule_error(f"events[{position}].to", message)
        if event.revision > revision:
            raise rule_error(f"events[{position}].revision", f"is ahead of the store's revision {revision}")
        if len(event.evidence_refs) > 1 and first_repeat(event.evidence_refs):
            raise rule_error(f"events[{position}].evidenceRefs", "repeats an entry")
        if len(event.report_refs) > 1 and first_repeat(event.report_refs):
            raise rule_error(f"events[{position}].reportRefs", "repeats an entry")
