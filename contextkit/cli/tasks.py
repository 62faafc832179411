"""``contextkit task``."""

from typing import Annotated, Any

import typer

from contextkit import writer
from contextkit.cli.common import AsJson, Root
from contextkit.cli.options import (
    WAIT,
    Acceptance,
    Actor,
    Add,
    Attach,
    Evidence,
    Force,
    IfUnchanged,
    Reason,
    Remove,
    ScopeId,
    Wait,
    require_expected,
    show_result,
)
from contextkit.memory.models.base import STATUSES, Status
from contextkit.memory.models.tasks import Priority
from contextkit.support.errors import UsageError

TaskId = Annotated[str, typer.Argument(metavar="TASK", help="The task's id.")]
Expected = Annotated[
    int | None,
    typer.Option("--expect-revision", metavar="N", min=0, help="The revision that `task list` showed."),
]
EventId = Annotated[
    str | None, typer.Option(metavar="ID", help="Names the move, so that repeating it is harmless.")
]
ReportRefs = Annotated[
    list[str] | None,
    typer.Option("--report", metavar="PATH", help="A file such as reports/run.md. Repeat for more."),
]
DependsOn = Annotated[list[str] | None, typer.Option(metavar="TASK", help="A task to wait for. Repeatable.")]
Touches = Annotated[
    list[str] | None, typer.Option("--touch", metavar="PATH", help="What the work may change. Repeatable.")
]
BatchId = Annotated[str | None, typer.Option(metavar="TEXT", help="A label that groups tasks.")]
_EMPTY: dict[str, tuple[str, object]] = {
    "depends-on": ("depends_on", ()),
    "acceptance": ("acceptance", ()),
    "touch": ("touch_hints", ()),
    "batch-id": ("batch_id", None),
}


def add(
    title: Annotated[str, typer.Argument(metavar="TITLE", help="What is to be done.")],
    scope: ScopeId,
    expected: Expected = None,
    unchanged: IfUnchanged = None,
    task_id: Annotated[
        str | None, typer.Option("--id", metavar="ID", help="Default: the next T-number.")
    ] = None,
    priority: Annotated[Priority, typer.Option(help="P0 is the most urgent.")] = "P2",
    depends_on: DependsOn = None,
    acceptance: Acceptance = None,
    touch: Touches = None,
    batch_id: BatchId = None,
    evidence: Evidence = None,
    reports: ReportRefs = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Add a task to the backlog.

    contextkit task add "Take cards" --scope WF-0003 --expect-revision 7
    """
    result = writer.add_task(
        root,
        scope,
        title,
        expected_revision=require_expected(expected, unchanged),
        id=task_id,
        priority=priority,
        depends_on=depends_on or (),
        acceptance=acceptance or (),
        touch_hints=touch or (),
        batch_id=batch_id,
        evidence_refs=evidence or (),
        report_refs=reports or (),
        wait=wait,
    )
    show_result(result, f"Added {result.task_id} to {result.scope}.", as_json)


def update(
    task: TaskId,
    scope: ScopeId,
    expected: Expected = None,
    unchanged: IfUnchanged = None,
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="The new title.")] = None,
    priority: Annotated[Priority | None, typer.Option(help="The new priority.")] = None,
    depends_on: DependsOn = None,
    acceptance: Acceptance = None,
    touch: Touches = None,
    batch_id: BatchId = None,
    clear: Annotated[
        list[str] | None, typer.Option(metavar="FIELD", help=f"Empty one of: {', '.join(_EMPTY)}.")
    ] = None,
    drop_missing_reports: Annotated[
        bool, typer.Option("--drop-missing-reports", help="Forget references to reports that are gone.")
    ] = False,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Replace descriptive fields of a task. A list that is given replaces the whole list.

    contextkit task update T-002 --priority P0 --scope WF-0003 --expect-revision 8
    """
    given = {"title": title, "priority": priority, "batch_id": batch_id}
    lists = {"depends_on": depends_on, "acceptance": acceptance, "touch_hints": touch}
    changes: dict[str, Any] = {name: value for name, value in (given | lists).items() if value is not None}
    for field in dict.fromkeys(clear or ()):
        if field not in _EMPTY or _EMPTY[field][0] in changes:
            raise UsageError(f"--clear {field}: name one of {', '.join(_EMPTY)} that you do not also set")
        changes.update([_EMPTY[field]])
    if not changes and not drop_missing_reports:
        raise UsageError("name something to change, such as --title or --priority")
    changes["drop_missing_reports"] = drop_missing_reports
    result = writer.update_task(
        root, scope, task, expected_revision=require_expected(expected, unchanged), wait=wait, **changes
    )
    show_result(result, f"Updated {result.task_id} of {result.scope}.", as_json)


def move(
    task: TaskId,
    status: Annotated[Status, typer.Argument(metavar="STATUS", help=f"One of {', '.join(STATUSES)}.")],
    scope: ScopeId,
    expected: Expected = None,
    unchanged: IfUnchanged = None,
    actor: Actor = "human",
    evidence: Evidence = None,
    attach: Attach = None,
    force: Force = False,
    reports: ReportRefs = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Kept with the event.")] = None,
    event_id: EventId = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Change a task's status. Done needs fresh evidence that shows no failure.

    contextkit task move T-002 done --attach junit.xml --scope WF-0003 --expect-revision 9
    """
    result = writer.move_task(
        root,
        scope,
        task,
        status,
        expected_revision=require_expected(expected, unchanged),
        actor=actor,
        note=note,
        attach=attach or (),
        force=force,
        evidence_refs=evidence or (),
        report_refs=reports or (),
        event_id=event_id,
        wait=wait,
    )
    show_result(result, f"{result.task_id} of {result.scope} is in {result.status}.", as_json)


def amend(
    task: TaskId,
    scope: ScopeId,
    reason: Reason,
    actor: Actor,
    expected: Expected = None,
    unchanged: IfUnchanged = None,
    add: Add = None,
    remove: Remove = None,
    attach: Attach = None,
    force: Force = False,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Amend a task's evidence without moving it, in a completed workflow too.

    contextkit task evidence T-002 --remove reports/run.xml --attach junit.xml --reason "Never committed"
    --actor lead --scope WF-0003 --expect-revision 10
    """
    if not (add or remove or attach):
        raise UsageError("name something to change with --add, --remove or --attach")
    result = writer.amend_task_evidence(
        root,
        scope,
        task,
        expected_revision=require_expected(expected, unchanged),
        reason=reason,
        actor=actor,
        add=add or (),
        remove=remove or (),
        attach=attach or (),
        force=force,
        wait=wait,
    )
    show_result(result, f"Amended the evidence of {result.task_id} of {result.scope}.", as_json)


def reject(
    task: TaskId,
    feedback: Annotated[str, typer.Argument(metavar="FEEDBACK", help="What is wrong.")],
    scope: ScopeId,
    expected: Expected = None,
    unchanged: IfUnchanged = None,
    actor: Actor = "qa",
    event_id: EventId = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Send a task in testing or done back to the backlog. A completed workflow is reopened.

    contextkit task reject T-002 "Fails on an empty cart" --scope WF-0003 --expect-revision 10
    """
    result = writer.reject_task(
        root,
        scope,
        task,
        feedback,
        expected_revision=require_expected(expected, unchanged),
        actor=actor,
        event_id=event_id,
        wait=wait,
    )
    show_result(result, f"{result.task_id} of {result.scope} is in {result.status}.", as_json)
