"""What may happen to a task. Pure functions: each returns its change or raises `Refused`.

They change the stored JSON and not the model, so that key order and times stay exactly as they were.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

from contextkit.memory import ids
from contextkit.memory.models.base import CLOSED, STATUSES
from contextkit.memory.models.tasks import LEGAL_MOVES, Event, Task, TaskStore, clears_evidence
from contextkit.memory.models.times import format_instant
from contextkit.memory.serialise import Document
from contextkit.support.grouping import grouped
from contextkit.support.refusals import Refused
from contextkit.writer import inputs
from contextkit.writer.scopes import Current, ScopeChange

HOW_TO_PROVE = (
    "Run its tests with `contextkit prove`, or give a result with --attach, or a receipt with --evidence"
)


class Move:
    """A request to change a task's status, made from a caller's values."""

    def __init__(
        self,
        task_id: str,
        to: str,
        actor: str,
        note: str | None = None,
        evidence_refs: Iterable[str] = (),
        report_refs: Iterable[str] = (),
        event_id: str | None = None,
    ) -> None:
        self.task_id = inputs.text("task_id", task_id)
        self.to = inputs.one_of("to", to, STATUSES)
        self.actor = inputs.trimmed("actor", actor)
        self.note = inputs.optional("note", note, inputs.trimmed)
        self.evidence_refs = inputs.distinct("evidence_refs", evidence_refs)
        self.report_refs = inputs.distinct("report_refs", report_refs)
        self.event_id = inputs.optional("event_id", event_id)

    def recorded_as(self, store: TaskStore) -> Event | None:
        """The event that could be this move: the one with its id, or else that of the last write."""
        if self.event_id is None:
            return next((event for event in store.events if event.revision == store.revision), None)
        return next((event for event in store.events if event.id == self.event_id), None)

    def differences(self, event: Event, evidence: Iterable[str]) -> list[str]:
        """The parts of this request that an event does not record, if ``evidence`` is what it stores."""
        pairs = {
            "task": (self.task_id, event.task_id),
            "status": (self.to, event.to_status),
            "actor": (self.actor, event.actor),
            "note": (self.note, event.note),
            "evidence": (set(evidence), set(event.evidence_refs)),
            "reports": (set(self.report_refs), set(event.report_refs)),
        }
        return [name for name, (asked, stored) in pairs.items() if asked != stored]


def add(current: Current, task_id: str | None, fields: Document) -> ScopeChange:
    """Append a task to the backlog. ``fields`` has every descriptive key and both reference lists."""
    taken = [task.id for task in current.store.tasks]
    if task_id in taken:
        raise Refused("duplicate", f"the task id {task_id!r} is taken")
    task_id, at, document = task_id or ids.next_id("T", taken), format_instant(current.now), _revised(current)
    _check_dependencies(current.store, task_id, fields["dependsOn"])
    head = {"id": task_id, "batchId": None, "title": None, "status": "backlog"}
    document["tasks"].append(head | fields | {"createdAt": at, "updatedAt": at})
    return ScopeChange(document)


def update(current: Current, task_id: str, fields: Document) -> ScopeChange:
    """Replace some fields of a task. No event records this."""
    task, document = current.task(task_id), _revised(current)
    kept = set(task.depends_on)
    added = [other for other in fields.get("dependsOn", ()) if other not in kept]
    _check_dependencies(current.store, task_id, added)
    stored_task(current, document, task_id).update(fields, updatedAt=_timestamp(task, current.now))
    return ScopeChange(document)


def move(current: Current, request: Move, evidence: Sequence[str] = ()) -> ScopeChange:
    """Change a task's status and append the event that records it, with the ``evidence`` to store."""
    task, store, document = current.task(request.task_id), current.store, _revised(current)
    if request.to not in LEGAL_MOVES[task.status]:
        legal = " or ".join(LEGAL_MOVES[task.status])
        options = f"It can go to {legal}" if legal else "That is final"
        message = f"task {task.id} cannot go from {task.status} to {request.to}. {options}"
        raise Refused("illegal_transition", message)
    if request.to == "done" and not (task.evidence_refs or evidence):
        raise Refused("evidence_required", f"task {task.id} needs fresh evidence to be done. {HOW_TO_PROVE}")
    if request.event_id and ids.looks_generated(store.scope_ref, request.event_id):
        message = f"the event id {request.event_id!r} has the form of a generated one. Choose another"
        raise Refused("invalid_input", message)
    stored, at = stored_task(current, document, task.id), _timestamp(task, current.now)
    taken = {event.id for event in store.events}
    event = {
        "id": request.event_id or ids.event_id(store.scope_ref, task.id, document["revision"], taken),
        "type": "task.transitioned",
        "taskId": stored["id"],
        "from": task.status,
        "to": request.to,
        "actor": request.actor,
        "at": at,
        "revision": document["revision"],
        "evidenceRefs": list(evidence),
        "reportRefs": request.report_refs,
    }
    document["events"].append(event | ({"note": request.note} if request.note else {}))
    kept = [] if clears_evidence(task.status, request.to) else stored["evidenceRefs"]
    stored["status"], stored["updatedAt"] = request.to, at
    stored["evidenceRefs"] = list(dict.fromkeys([*kept, *evidence]))
    stored["reportRefs"] = list(dict.fromkeys([*stored["reportRefs"], *request.report_refs]))
    return ScopeChange(document)


def amend(current: Current, task_id: str, references: list[str]) -> ScopeChange:
    """Replace a task's evidence. Even ``updatedAt`` stays, since some figures are measured from it."""
    if current.task(task_id).status == "done" and not references:
        message = f"task {task_id} is done, and must cite something. Add or attach it"
        raise Refused("evidence_required", message)
    document = _revised(current)
    stored_task(current, document, task_id)["evidenceRefs"] = references
    return ScopeChange(document)


def stored_task(current: Current, document: Document, task_id: str) -> Document:
    """A task's own object in the store's document."""
    stored: list[Document] = document["tasks"]
    return stored[[task.id for task in current.store.tasks].index(task_id)]


def open_dependencies(store: TaskStore, task: Task) -> list[str]:
    """The tasks that this one still waits for. A cancelled one is settled."""
    needed = set(task.depends_on)
    return [other.id for other in store.tasks if other.id in needed and other.status not in CLOSED]


def dependants_of(links: Mapping[str, Sequence[str]], goal: str) -> set[str]:
    """``goal``, and all that depends on it through any chain. Depending on one of these closes a cycle."""
    dependants = grouped((need, name) for name, needs in links.items() for need in needs)
    pending, seen = [goal], set()
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            pending += dependants[name]
    return seen


def _check_dependencies(store: TaskStore, task_id: str, added: Sequence[str]) -> None:
    links = {task.id: task.depends_on for task in store.tasks}
    waiting = dependants_of(links, task_id) if added else set()
    for other in added:
        if other == task_id or other not in links:
            target = "itself" if other == task_id else f"the unknown task {other!r}"
            raise Refused("bad_dependency", f"task {task_id} cannot depend on {target}")
        if other in waiting:
            message = f"task {task_id} cannot depend on {other}, which waits for it: that would be a cycle"
            raise Refused("bad_dependency", message)


def _timestamp(task: Task, now: datetime) -> str:
    """Now, unless the task was created by a clock that was ahead."""
    if task.created_at and task.created_at > now:
        now = task.created_at + timedelta(microseconds=-task.created_at.microsecond % 1000)
    return format_instant(now)


def _revised(current: Current) -> Document:
    """The store at its next revision, as a copy to change."""
    return current.document("store") | {"revision": current.store.revision + 1}
