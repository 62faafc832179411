"""Adds tasks and changes their descriptions."""

from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial

from contextkit.memory.loading.layout import StrPath
from contextkit.memory.models.tasks import PRIORITIES
from contextkit.memory.serialise import Document
from contextkit.writer import inputs, reports
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.result import Result
from contextkit.writer.rules import tasks as rules
from contextkit.writer.rules.state import require_open
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope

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
    """Add a task to a scope's backlog.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        title: What is to be done.
        expected_revision: The task store's revision as you last read it.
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
    task_id = None if id is None else inputs.line("id", inputs.trimmed("id", id))

    def rule(current: Current) -> ScopeChange:
        require_open(current, "adding a task")
        reports.require_reports(current, *fields["reportRefs"])
        return rules.add(current, task_id, fields)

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
    """Replace descriptive fields of a task. No event records this.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        task_id: The task's id.
        expected_revision: The task store's revision as you last read it.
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
    expected, fields = inputs.revision(expected_revision), _described(**changes)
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

    def shows(current: Current) -> bool:
        return any(t.id == task_id and _shows(current, t.id, wanted(current)) for t in current.store.tasks)

    return change_scope(root, scope, ScopeRequest(rule, "store", expected, shows, task_id=task_id), now, wait)


def _described(**values: object) -> Document:
    for name in sorted(values.keys() - _DESCRIPTIVE.keys()):
        inputs.invalid(name, f"is not a descriptive field. These are: {', '.join(_DESCRIPTIVE)}")
    return {key: check(name, values[name]) for name, (key, check) in _DESCRIPTIVE.items() if name in values}


def _shows(current: Current, task_id: str, fields: Document) -> bool:
    """Whether the last write was no move, and left the task with these fields."""
    stored = rules.stored_task(current, current.document("store"), task_id)
    was_move = any(event.revision == current.store.revision for event in current.store.events)
    return not was_move and fields.items() <= stored.items()
