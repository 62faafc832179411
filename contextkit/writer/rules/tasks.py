"""What may happen to a task. Pure functions: each returns a new document or raises `Refused`.

They change the stored JSON and not the model, so that key order and times stay exactly as they were.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from contextkit.models.base import CLOSED, STATUSES, Status, trim
from contextkit.models.tasks import (
    LEGAL_MOVES,
    Event,
    Task,
    TaskStore,
    clears_evidence,
)
from contextkit.models.times import format_instant
from contextkit.writer import ids, inputs
from contextkit.writer.core.refusals import Refused
from contextkit.writer.serialise import Document

HOW_TO_PROVE = "Give a new test result with --attach, or a receipt, file or URL with --evidence"


class Move(NamedTuple):
    """A request to change a task's status."""

    task_id: str
    to: Status
    actor: str
    note: str | None = None
    evidence_refs: tuple[str, ...] = ()
    report_refs: tuple[str, ...] = ()
    event_id: str | None = None

    def differences(self, event: Event) -> list[str]:
        """The parts of this request that a stored event does not record."""
        pairs = {
            "task": (self.task_id, event.task_id),
            "status": (self.to, event.to_status),
            "actor": (self.actor, event.actor),
            "note": (self.note, event.note),
            "evidence": (set(self.evidence_refs), set(event.evidence_refs)),
            "reports": (set(self.report_refs), set(event.report_refs)),
        }
        return [name for name, (asked, stored) in pairs.items() if asked != stored]


def checked_move(
    task_id: str,
    to: str,
    actor: str,
    note: str | None,
    evidence_refs: object,
    report_refs: object,
    event_id: str | None,
) -> Move:
    """A caller's values as a request."""
    return Move(
        inputs.text("task_id", task_id),
        inputs.one_of("to", to, STATUSES),
        trim(inputs.text("actor", actor)),
        None if note is None else trim(inputs.text("note", note)),
        tuple(inputs.distinct("evidence_refs", evidence_refs)),
        tuple(inputs.distinct("report_refs", report_refs)),
        None if event_id is None else inputs.text("event_id", event_id),
    )


def find_task(store: TaskStore, task_id: str) -> tuple[int, Task]:
    """A task and its position."""
    for position, task in enumerate(store.tasks):
        if task.id == task_id:
            return position, task
    raise Refused("unknown_task", f"there is no task {task_id!r}")


def add(document: Document, store: TaskStore, task_id: str, fields: Document, now: datetime) -> Document:
    """Append a task to the backlog. ``fields`` has every descriptive key and both reference lists."""
    if any(task.id == task_id for task in store.tasks):
        raise Refused("duplicate", f"the task id {task_id!r} is taken")
    _check_dependencies(store, task_id, fields["dependsOn"])
    at = format_instant(now)
    head = {"id": task_id, "batchId": None, "title": None, "status": "backlog"}
    task = head | fields | {"createdAt": at, "updatedAt": at}
    return document | {"revision": store.revision + 1, "tasks": [*document["tasks"], task]}


def update(document: Document, store: TaskStore, task_id: str, fields: Document, now: datetime) -> Document:
    """Replace some fields of a task. No event records this."""
    position, task = find_task(store, task_id)
    kept = set(task.depends_on)
    _check_dependencies(store, task_id, [other for other in fields.get("dependsOn", ()) if other not in kept])
    return _with_task(document, store, position, fields | {"updatedAt": _stamp(task, now)})


def move(document: Document, store: TaskStore, request: Move, now: datetime) -> Document:
    """Change a task's status and append the event that records it."""
    position, task = find_task(store, request.task_id)
    if request.to not in LEGAL_MOVES[task.status]:
        legal = " or ".join(LEGAL_MOVES[task.status])
        options = f"It can go to {legal}" if legal else "That is final"
        message = f"task {task.id} cannot go from {task.status} to {request.to}. {options}"
        raise Refused("illegal_transition", message)
    if request.to == "done" and not (task.evidence_refs or request.evidence_refs):
        raise Refused("evidence_required", f"task {task.id} needs fresh evidence to be done. {HOW_TO_PROVE}")
    if request.event_id and ids.looks_generated(store.scope_ref, request.event_id):
        message = f"the event id {request.event_id!r} has the form of a generated one. Choose another"
        raise Refused("invalid_input", message)
    stored, at = document["tasks"][position], _stamp(task, now)
    taken = {event.id for event in store.events}
    kept = [] if clears_evidence(task.status, request.to) else stored["evidenceRefs"]
    event = {
        "id": request.event_id or ids.event_id(store.scope_ref, task.id, store.revision + 1, taken),
        "type": "task.transitioned",
        "taskId": stored["id"],
        "from": task.status,
        "to": request.to,
        "actor": request.actor,
        "at": at,
        "revision": store.revision + 1,
        "evidenceRefs": list(request.evidence_refs),
        "reportRefs": list(request.report_refs),
    } | ({"note": request.note} if request.note else {})
    fields = {
        "status": request.to,
        "evidenceRefs": list(dict.fromkeys([*kept, *request.evidence_refs])),
        "reportRefs": list(dict.fromkeys([*stored["reportRefs"], *request.report_refs])),
        "updatedAt": at,
    }
    return _with_task(document, store, position, fields) | {"events": [*document["events"], event]}


def amend(document: Document, store: TaskStore, task_id: str, references: list[str]) -> Document:
    """Replace a task's evidence. Even ``updatedAt`` stays, since some figures are measured from it."""
    position, task = find_task(store, task_id)
    if task.status == "done" and not references:
        raise Refused(
            "evidence_required", f"task {task_id} is done, and must cite something. Add or attach it"
        )
    return _with_task(document, store, position, {"evidenceRefs": references})


def recorded_as(store: TaskStore, request: Move) -> Event | None:
    """The event that could be this move: the one with its id, or else that of the last write."""
    if request.event_id is None:
        return next((event for event in store.events if event.revision == store.revision), None)
    return next((event for event in store.events if event.id == request.event_id), None)


def open_dependencies(store: TaskStore, task: Task) -> list[str]:
    """The tasks that this one still waits for. A cancelled one is settled."""
    needed = set(task.depends_on)
    return [other.id for other in store.tasks if other.id in needed and other.status not in CLOSED]


def waiting_for(links: Mapping[str, Sequence[str]], goal: str) -> set[str]:
    """``goal``, and all that depends on it through any chain. Depending on one of these closes a cycle."""
    dependants = defaultdict(list)
    for name, needs in links.items():
        for need in needs:
            dependants[need].append(name)
    pending, seen = [goal], set()
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            pending += dependants[name]
    return seen


def _check_dependencies(store: TaskStore, task_id: str, added: Sequence[str]) -> None:
    links = {task.id: task.depends_on for task in store.tasks}
    waiting = waiting_for(links, task_id) if added else set()
    for other in added:
        if other == task_id or other not in links:
            target = "itself" if other == task_id else f"the unknown task {other!r}"
            raise Refused("bad_dependency", f"task {task_id} cannot depend on {target}")
        if other in waiting:
            message = f"task {task_id} cannot depend on {other}, which waits for it: that would be a cycle"
            raise Refused("bad_dependency", message)


def _stamp(task: Task, now: datetime) -> str:
    """Now, unless the task was created by a clock that was ahead."""
    if task.created_at and task.created_at > now:
        now = task.created_at + timedelta(microseconds=-task.created_at.microsecond % 1000)
    return format_instant(now)


def _with_task(document: Document, store: TaskStore, position: int, fields: Document) -> Document:
    tasks = list(document["tasks"])
    tasks[position] = tasks[position] | fields
    return document | {"revision": store.revision + 1, "tasks": tasks}
