"""Adds, updates, moves and rejects tasks. A move changes the status and appends its event in one write."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from contextkit.memory.loading.layout import StrPath
from contextkit.memory.models.tasks import PRIORITIES, is_rejection
from contextkit.memory.serialise import Document
from contextkit.support.refusals import Refused
from contextkit.support.text import name_some
from contextkit.writer import inputs, report_files
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.inputs import Unchanged
from contextkit.writer.result import Result
from contextkit.writer.rules import tasks as rules
from contextkit.writer.rules.state import reopen, require_open
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope

if TYPE_CHECKING:
    from contextkit.writer.attachments import NewEvidence

_DESCRIPTIVE: dict[str, tuple[str, Callable[[str, object], object]]] = {
    "batch_id": ("batchId", inputs.optional),
    "title": ("title", inputs.trimmed),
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
    expected_revision: int | Unchanged,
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
    """Add a task to a scope's backlog.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        title: What is to be done.
        expected_revision: The task store's revision as you last read it, or an `Unchanged`.
        id: The task's id. By default, the next `T-` number.
        priority: `P0`, the most urgent, to `P4`.
        depends_on: The ids of tasks that it waits for.
        acceptance: Its acceptance criteria.
        touch_hints: The paths that the work may change.
        batch_id: A label that groups tasks.
        evidence_refs: Background, such as an issue's URL. It never counts as proof that the task is done.
        report_refs: Existing files under the scope's `reports/`.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new `task_id` and the store's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.add_task(root, made.id, "Sell a card", expected_revision=0).task_id
        'T-001'
    """
    expected = inputs.expected(expected_revision)
    fields = _check_fields(
        batch_id=batch_id,
        title=title,
        priority=priority,
        depends_on=depends_on,
        acceptance=acceptance,
        touch_hints=touch_hints,
    )
    fields["evidenceRefs"] = inputs.distinct("evidence_refs", evidence_refs)
    fields["reportRefs"] = inputs.distinct("report_refs", report_refs)
    task_id = None if id is None else inputs.line("id", inputs.trimmed("id", id))

    def rule(current: Current) -> ScopeChange:
        require_open(current, "adding a task")
        report_files.require_reports(current, *fields["reportRefs"])
        if fields["evidenceRefs"]:
            _refuse_ambiguous(current, fields["evidenceRefs"])
        return rules.add(current, task_id, fields)

    def is_stored(current: Current) -> bool:
        tasks = current.store.tasks
        return bool(tasks) and task_id in (None, tasks[-1].id) and _has_fields(current, tasks[-1].id, fields)

    return change_scope(root, scope, ScopeRequest(rule, "store", expected, is_stored, task_id=""), now, wait)


def update_task(
    root: StrPath | None,
    scope: StrPath,
    task_id: str,
    *,
    expected_revision: int | Unchanged,
    drop_missing_reports: bool = False,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
    **changes: object,
) -> Result:
    """Replace descriptive fields of a task. No event records this.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        task_id: The task's id.
        expected_revision: The task store's revision as you last read it, or an `Unchanged`.
        drop_missing_reports: Forget the task's references to report files that are not there.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.
        **changes: Any of `title`, `priority`, `batch_id`, `depends_on`, `acceptance` and `touch_hints`.
            A list replaces the whole list.

    Returns:
        A `Result` with the store's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> task = writer.add_task(root, made.id, "Sell a card", expected_revision=0)
        >>> writer.update_task(root, made.id, task.id, priority="P0", expected_revision=1).revision
        2
    """
    expected, fields = inputs.expected(expected_revision), _check_fields(**changes)
    if not fields and not drop_missing_reports:
        inputs.invalid("update", f"name something to change: {', '.join(_DESCRIPTIVE)}")

    def wanted(current: Current) -> Document:
        if not drop_missing_reports:
            return fields
        from contextkit.evidence import Judge

        judge = Judge(current.layout)
        listed = current.task(task_id).report_refs
        return fields | {"reportRefs": [entry for entry in listed if judge.report_file(current.scope, entry)]}

    def rule(current: Current) -> ScopeChange:
        return rules.update(current, task_id, wanted(current))

    def is_stored(current: Current) -> bool:
        return current.scope.task(task_id) is not None and _has_fields(current, task_id, wanted(current))

    request = ScopeRequest(rule, "store", expected, is_stored, task_id=task_id)
    return change_scope(root, scope, request, now, wait)


def move_task(
    root: StrPath | None,
    scope: StrPath,
    task_id: str,
    to: str,
    *,
    expected_revision: int | Unchanged,
    actor: str = "human",
    note: str | None = None,
    evidence_refs: Iterable[str] = (),
    attach: Iterable[StrPath] = (),
    force: bool = False,
    report_refs: Iterable[str] = (),
    event_id: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Change a task's status and record the event.

    `done` is refused if the task's evidence would show a failure, or if none of it is fresh. A path that does
    not exist yet only warns.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        task_id: The task's id.
        to: The new status: `backlog`, `working`, `blocked`, `testing`, `done` or `cancelled`.
        expected_revision: The task store's revision as you last read it, or an `Unchanged`.
        actor: Who makes the move.
        note: Kept with the event, such as why the task is blocked.
        evidence_refs: Test receipts, paths or URLs. A test runner's file outside the scope is attached.
        attach: Files to store in the scope's `evidence/` and cite. A test result becomes a run record.
        force: Attach a file even if git ignores it.
        report_refs: Existing files under the scope's `reports/`.
        event_id: Names the move, so that repeating it is harmless at any revision.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the task's `status` and the store's new `revision`. `created` names any copies.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> task = writer.add_task(root, made.id, "Sell a card", expected_revision=0)
        >>> writer.move_task(root, made.id, task.id, "working", expected_revision=task.revision).status
        'working'
    """
    move = rules.Move(task_id, to, actor, note, evidence_refs, report_refs, event_id)
    request = move_request(move, expected_revision, inputs.paths("attach", attach), force=force)
    return change_scope(root, scope, request, now, wait)


def reject_task(
    root: StrPath | None,
    scope: StrPath,
    task_id: str,
    feedback: str,
    *,
    expected_revision: int | Unchanged,
    actor: str = "qa",
    event_id: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Send a task in `testing` or `done` back to the backlog, for a new cycle with new evidence.

    A completed workflow is reopened in the same write, and returns to its active root.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        task_id: The task's id.
        feedback: What is wrong.
        expected_revision: The task store's revision as you last read it, or an `Unchanged`.
        actor: Who rejects it.
        event_id: Names the rejection, so that repeating it is harmless at any revision.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the store's new `revision`. `moved` is true if the package left `done/`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> task = writer.add_task(root, made.id, "Sell a card", expected_revision=0)
        >>> for revision, status in enumerate(["working", "testing"], 1):
        ...     moved = writer.move_task(root, made.id, task.id, status, expected_revision=revision)
        >>> writer.reject_task(root, made.id, task.id, "Totals are wrong", expected_revision=3).status
        'backlog'
    """
    move = rules.Move(task_id, "backlog", actor, inputs.text("feedback", feedback), event_id=event_id)

    def rule(current: Current) -> ScopeChange:
        status = current.task(task_id).status
        if not is_rejection(status, move.to, move.actor):
            message = f"task {task_id} is {status}. Only one in testing or done can be rejected"
            raise Refused("illegal_transition", message)
        change = rules.move(current, move)
        if current.scope.status == "done":
            change.state, change.reports = reopen(current).state, report_files.saved_receipt(current)
        return change

    request = move_request(move, expected_revision)
    request = request._replace(rule=rule, whole_package=True, moves_package=True)
    return change_scope(root, scope, request, now, wait)


def move_request(
    move: rules.Move,
    expected: inputs.Expected,
    attach: Sequence[Path] = (),
    *,
    force: bool = False,
    judged: bool = True,
) -> ScopeRequest:
    """The request for a move. Unless ``judged``, its evidence is stored unread, as the Node program does."""
    judged = judged and bool(move.evidence_refs or attach or move.to == "done")

    def rule(current: Current) -> ScopeChange:
        task = current.task(move.task_id)
        new = _new_evidence(current, move, attach, force) if judged else None
        change = rules.move(current, move, new.refs if new else move.evidence_refs)
        if current.scope.status == "done" and task.status == "done":
            raise Refused("wrong_status", f"the workflow is done. Reject {task.id} instead, which reopens it")
        report_files.require_reports(
            current, *(ref for ref in move.report_refs if ref not in task.report_refs)
        )
        if new:
            from contextkit.writer.evidence_checks import check_move

            new.add_to(change, check_move if move.to in ("testing", "done") else None)
        if move.to in ("working", "done") and (waiting := rules.open_dependencies(current.store, task)):
            change.warnings.append(f"{task.id} depends on tasks that are still open: {name_some(waiting)}")
        if current.scope.status == "cancelled" and move.to != "cancelled":
            change.warnings.append(
                "the workflow is cancelled. To go on with it, use `contextkit workflow reopen`"
            )
        return change

    def is_stored(current: Current) -> bool:
        if (event := move.recorded_as(current.store)) is None:
            return False
        differences = move.differences(event, move.evidence_refs)
        if judged and (attach or differences):  # The event may name copies that we made.
            differences = move.differences(event, _new_evidence(current, move, attach, force).refs)
        if differences and move.event_id is not None:
            message = f"the event id {event.id!r} records a move that differs in: {', '.join(differences)}"
            raise Refused("event_conflict", message)
        return not differences

    return ScopeRequest(
        rule,
        "store",
        inputs.expected(expected),
        is_stored,
        has_own_id=move.event_id is not None,
        task_id=move.task_id,
    )


def _new_evidence(current: Current, move: rules.Move, attach: Sequence[Path], force: bool) -> "NewEvidence":
    from contextkit.writer.attachments import NewEvidence  # Most moves carry no evidence and start faster.

    return NewEvidence(current, move.evidence_refs, attach, move.task_id, force=force)


def _refuse_ambiguous(current: Current, refs: Iterable[str]) -> None:
    from contextkit.evidence import Judge
    from contextkit.writer.attachments import refuse_ambiguous

    judge = Judge(current.layout)
    advice = "Add the task without it, then give the one that you mean to `contextkit task evidence --attach`"
    for ref in refs:
        refuse_ambiguous(judge, current.scope, ref, advice)


def _check_fields(**values: object) -> Document:
    for name in sorted(values.keys() - _DESCRIPTIVE.keys()):
        inputs.invalid(name, f"is not a descriptive field. These are: {', '.join(_DESCRIPTIVE)}")
    return {key: check(name, values[name]) for name, (key, check) in _DESCRIPTIVE.items() if name in values}


def _has_fields(current: Current, task_id: str, fields: Document) -> bool:
    """Whether the last write was no move, and left the task with these fields."""
    stored = rules.stored_task(current, current.document("store"), task_id)
    was_move = any(event.revision == current.store.revision for event in current.store.events)
    return not was_move and fields.items() <= stored.items()
