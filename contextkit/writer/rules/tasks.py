"""What may happen to a task. Pure functions: each returns a new document or raises `Refused`.

They change the stored JSON and not the model, so that key order and times stay exactly as they were.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from contextkit.models.base import CLOSED, Status, trim
from contextkit.models.tasks import (
    LEGAL_MOVES,
    MIGRATION_MARKER,
    Event,
    Task,
    TaskStore,
    clears_evidence,
    old_references,
)
from contextkit.models.times import format_instant
from contextkit.writer import ids
from contextkit.writer.core.refusals import Refused
from contextkit.writer.serialise import Document


@dataclass(frozen=True)
class Move:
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
    if request.to == "done":
        _check_proof(task, store.histories()[task.id], request.evidence_refs)
    stored, at = document["tasks"][position], _stamp(task, now)
    kept = [] if clears_evidence(task.status, request.to) else stored["evidenceRefs"]
    event = {
        "id": ids.event_id(store, request.task_id, request.event_id),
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


def is_recorded(store: TaskStore, request: Move) -> bool:
    """Whether the event with the request's id, or else the last write, is this move.

    Under a stored id, another request is refused.
    """
    if request.event_id is None:
        return any(e.revision == store.revision and not request.differences(e) for e in store.events)
    event = next((event for event in store.events if event.id == request.event_id), None)
    if event and (differences := request.differences(event)):
        message = f"the event id {event.id!r} records a move that differs in: {', '.join(differences)}"
        raise Refused("event_conflict", message)
    return event is not None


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


def _check_proof(task: Task, history: Sequence[Event], given: Sequence[str]) -> None:
    tested = next((event.evidence_refs for event in reversed(history) if event.to_status == "testing"), ())
    offered, old = set(map(trim, (*given, *tested))), set(map(trim, old_references(history)))
    if any(not reference.startswith(MIGRATION_MARKER) for reference in offered - old):
        return
    why = "Neither this move nor the last one to testing carries any"
    if offered:
        why = (
            "Evidence from before its last rejection" if offered & old else "A migration marker"
        ) + " does not count"
    raise Refused(
        "evidence_required",
        f"task {task.id} needs fresh evidence to be done. {why}. Give a new test receipt, "
        "report file or URL with --evidence (evidence_refs in Python)",
    )


def _stamp(task: Task, now: datetime) -> str:
    """Now, unless the task was created by a clock that was ahead."""
    if task.created_at and task.created_at > now:
        now = task.created_at + timedelta(microseconds=-task.created_at.microsecond % 1000)
    return format_instant(now)


def _with_task(document: Document, store: TaskStore, position: int, fields: Document) -> Document:
    tasks = list(document["tasks"])
    tasks[position] = tasks[position] | fields
    return document | {"revision": store.revision + 1, "tasks": tasks}
