"""Add, update, move and reject tasks."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial

from contextkit.loading.layout import StrPath
from contextkit.loading.references import References
from contextkit.models.base import STATUSES, trim
from contextkit.models.tasks import PRIORITIES, is_rejection
from contextkit.text import name_some
from contextkit.writer import ids, inputs, reports
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.core.refusals import Refused
from contextkit.writer.core.result import Result
from contextkit.writer.rules import state as state_rules
from contextkit.writer.rules import tasks as task_rules
from contextkit.writer.rules.tasks import Move
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope
from contextkit.writer.serialise import Document

_DESCRIPTIVE: dict[str, tuple[str, Callable[[str, object], object]]] = {
    "batch_id": ("batchId", lambda name, value: None if value is None else inputs.text(name, value)),
    "title": ("title", lambda name, value: trim(inputs.text(name, value))),
    "priority": ("priority", partial(inputs.one_of, allowed=PRIORITIES)),
    "depends_on": ("dependsOn", inputs.distinct),
    "acceptance": ("acceptance", inputs.distinct),
    "touch_hints": ("touchHints", inputs.distinct),
}


def add_task(
    root: StrPath | None,
    scope: StrPath,
    title: str,
    *,
    expected_revision: int,
    id: str | None = None,
    priority: str = "P2",
    depends_on: Iterable[str] = (),
    acceptance: Iterable[str] = (),
    touch_hints: Iterable[str] = (),
    batch_id: str | None = None,
    evidence_refs: Iterable[str] = (),
    report_refs: Iterable[str] = (),
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Add a task to a scope's backlog. Without ``id`` it gets the next ``T-`` number: see ``task_id``."""
    expected = inputs.revision(expected_revision)
    fields = _described(
        batch_id=batch_id,
        title=title,
        priority=priority,
        depends_on=depends_on,
        acceptance=acceptance,
        touch_hints=touch_hints,
    )
    fields["evidenceRefs"] = inputs.distinct("evidence_refs", evidence_refs)
    fields["reportRefs"] = inputs.distinct("report_refs", report_refs)
    task_id = None if id is None else inputs.line("id", trim(inputs.text("id", id)))

    def rule(current: Current) -> ScopeChange:
        if current.scope.status == "done":
            raise Refused("wrong_status", "the workflow is done. Reopen it before adding a task")
        reports.require_reports(current, fields["reportRefs"])
        name = task_id or ids.next_id("T", (task.id for task in current.store.tasks))
        return ScopeChange(
            task_rules.add(current.document("store"), current.store, name, fields, current.now)
        )

    def shows(current: Current) -> bool:
        return any(
            task_id in (None, t.id) and _shows(current, t.id, fields) for t in current.store.tasks[-1:]
        )

    return change_scope(root, scope, ScopeRequest(rule, "store", expected, shows, task_id=""), now, wait)


def update_task(
    root: StrPath | None,
    scope: StrPath,
    task_id: str,
    *,
    expected_revision: int,
    drop_missing_reports: bool = False,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
    **changes: object,
) -> Result:
    """Replace ``title``, ``priority``, ``batch_id``, ``depends_on``, ``acceptance`` or ``touch_hints``.

    ``drop_missing_reports`` removes the task's references to reports that are not there.
    """
    expected, fields = inputs.revision(expected_revision), _described(**changes)
    if not fields and not drop_missing_reports:
        inputs.invalid("update", f"name something to change: {', '.join(_DESCRIPTIVE)}")

    def wanted(current: Current) -> Document:
        if not drop_missing_reports:
            return fields
        references = References(current.layout, current.scope)
        listed = task_rules.find_task(current.store, task_id)[1].report_refs
        return fields | {"reportRefs": [entry for entry in listed if references.report_file(entry)]}

    def rule(current: Current) -> ScopeChange:
        document = current.document("store")
        return ScopeChange(task_rules.update(document, current.store, task_id, wanted(current), current.now))

    def shows(current: Current) -> bool:
        return any(t.id == task_id and _shows(current, t.id, wanted(current)) for t in current.store.tasks)

    return change_scope(root, scope, ScopeRequest(rule, "store", expected, shows, task_id=task_id), now, wait)


def move_task(
    root: StrPath | None,
    scope: StrPath,
    task_id: str,
    to: str,
    *,
    expected_revision: int,
    actor: str = "human",
    note: str | None = None,
    evidence_refs: Iterable[str] = (),
    report_refs: Iterable[str] = (),
    event_id: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Change a task's status and record the event, in one commit. ``done`` needs fresh evidence.

    With an ``event_id``, repeating the call is harmless at any revision.
    """
    move = Move(
        inputs.text("task_id", task_id),
        inputs.one_of("to", to, STATUSES),
        trim(inputs.text("actor", actor)),
        None if note is None else trim(inputs.text("note", note)),
        tuple(inputs.distinct("evidence_refs", evidence_refs)),
        tuple(inputs.distinct("report_refs", report_refs)),
        None if event_id is None else inputs.text("event_id", event_id),
    )

    def rule(current: Current) -> ScopeChange:
        document = task_rules.move(current.document("store"), current.store, move, current.now)
        task = task_rules.find_task(current.store, task_id)[1]
        if current.scope.status == "done" and task.status == "done":
            raise Refused("wrong_status", f"the workflow is done. Reject {task_id} instead, which reopens it")
        reports.require_reports(current, (ref for ref in move.report_refs if ref not in task.report_refs))
        warnings = reports.doubts(current, move.evidence_refs) if to in ("testing", "done") else []
        if to in ("working", "done") and (waiting := task_rules.open_dependencies(current.store, task)):
            warnings.append(f"{task_id} depends on tasks that are still open: {name_some(waiting)}")
        return ScopeChange(document, warnings=warnings)

    return change_scope(root, scope, _moving(move, rule, expected_revision, rejects=False), now, wait)


def reject_task(
    root: StrPath | None,
    scope: StrPath,
    task_id: str,
    feedback: str,
    *,
    expected_revision: int,
    actor: str = "qa",
    event_id: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Send a task in ``testing`` or ``done`` back to the backlog, for a new cycle with new evidence.

    A completed workflow is reopened first, and returns to its active root.
    """
    move = Move(
        inputs.text("task_id", task_id),
        "backlog",
        trim(inputs.text("actor", actor)),
        trim(inputs.text("feedback", feedback)),
        event_id=None if event_id is None else inputs.text("event_id", event_id),
    )

    def rule(current: Current) -> ScopeChange:
        task = task_rules.find_task(current.store, task_id)[1]
        if not is_rejection(task.status, "backlog", move.actor):
            message = f"task {task_id} is {task.status}. Only one in testing or done can be rejected"
            raise Refused("illegal_transition", message)
        document = task_rules.move(current.document("store"), current.store, move, current.now)
        if current.scope.status != "done":
            return ScopeChange(document)
        state = state_rules.reopen(current.document("state"), current.state, current.now)
        return ScopeChange(document, state, reports.saved_receipt(current))

    return change_scope(root, scope, _moving(move, rule, expected_revision, rejects=True), now, wait)


def _moving(
    move: Move, rule: Callable[[Current], ScopeChange], expected: int, *, rejects: bool
) -> ScopeRequest:
    return ScopeRequest(
        rule,
        expected=inputs.revision(expected),
        shows=lambda current: task_rules.is_recorded(current.store, move),
        is_named=move.event_id is not None,
        task_id=move.task_id,
        whole_package=rejects,
        places=rejects,
    )


def _described(**values: object) -> Document:
    for name in sorted(values.keys() - _DESCRIPTIVE.keys()):
        inputs.invalid(name, f"is not a descriptive field. These are: {', '.join(_DESCRIPTIVE)}")
    return {key: check(name, values[name]) for name, (key, check) in _DESCRIPTIVE.items() if name in values}


def _shows(current: Current, task_id: str, fields: Document) -> bool:
    """Whether the last write was no move, and left the task with these fields."""
    stored = current.document("store")["tasks"][task_rules.find_task(current.store, task_id)[0]]
    was_move = any(event.revision == current.store.revision for event in current.store.events)
    return not was_move and fields.items() <= stored.items()
