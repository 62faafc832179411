"""``contextkit workflow``."""

from typing import Annotated, Literal

import typer

from contextkit import writer
from contextkit.cli.common import AsJson, Root, show, show_json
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
    Wait,
    read_expected,
    require_expected,
    result_json,
    show_result,
    warn,
)
from contextkit.support.errors import UsageError

_NAMING = "The workflow's id, slug or folder."
Workflow = Annotated[str, typer.Argument(metavar="ID", help=_NAMING)]
_EXPECTED = typer.Option("--expect-revision", metavar="N", min=0, help="The state's revision, from `status`.")
_REPORT = typer.Option("--report", metavar="PATH", help="An existing file such as reports/final.md.")


def create(
    slug: Annotated[str, typer.Argument(metavar="SLUG", help="A short name of a-z, 0-9 and hyphens.")],
    title: Annotated[str | None, typer.Option(metavar="TEXT", help="Default: the slug.")] = None,
    objective: Annotated[str | None, typer.Option(metavar="TEXT", help="Default: the title.")] = None,
    owner: Annotated[
        str | None, typer.Option(metavar="ID", help="A business or operation, by id or slug. Default: none.")
    ] = None,
    workflow_id: Annotated[str | None, typer.Option("--id", metavar="ID", help="Default: the next.")] = None,
    acceptance: Acceptance = None,
    include: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="In scope. Repeatable.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="Left out. Repeatable.")] = None,
    depends_on: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A workflow. Repeatable.")
    ] = None,
    wave: Annotated[list[str] | None, typer.Option(metavar="TITLE", help="A stage. Repeat in order.")] = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Create a workflow package.

    contextkit workflow create checkout --title "New checkout" --owner BIZ-0001
    """
    result = writer.create_workflow(
        root,
        slug,
        id=workflow_id,
        title=title,
        objective=objective,
        owner=owner,
        included=include or (),
        excluded=exclude or (),
        acceptance=acceptance or (),
        dependencies=depends_on or (),
        waves=wave or (),
        wait=wait,
    )
    show_result(result, f"Created {result.scope} in {result.path}.", as_json, list_files=False)


def advance(
    workflow: Workflow,
    expected: Annotated[int | None, _EXPECTED] = None,
    unchanged: IfUnchanged = None,
    report_ref: Annotated[str | None, _REPORT] = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Move a workflow one phase on.

    contextkit workflow advance WF-0003 --expect-revision 2
    """
    result = writer.advance_workflow(
        root, workflow, expected_revision=read_expected(expected, unchanged), report_ref=report_ref, wait=wait
    )
    show_result(result, f"{result.scope} is in phase {result.phase}.", as_json)


def complete(
    workflow: Workflow,
    qa: Annotated[Literal["passed", "skipped"], typer.Option(help="How QA ended. A pass needs evidence.")],
    report_ref: Annotated[str, _REPORT],
    expected: Annotated[int | None, _EXPECTED] = None,
    unchanged: IfUnchanged = None,
    evidence: Evidence = None,
    attach: Attach = None,
    force: Force = False,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Mark a workflow done, then move it to done/. It must be ready to close.

    contextkit workflow complete WF-0003 --qa passed --attach junit.xml --report reports/final.md
    --expect-revision 8
    """
    result = writer.complete_workflow(
        root,
        workflow,
        qa_status=qa,
        qa_evidence_refs=evidence or (),
        attach=attach or (),
        force=force,
        report_ref=report_ref,
        expected_revision=require_expected(expected, unchanged),
        wait=wait,
    )
    show_result(result, f"{result.scope} is done.", as_json)


def reopen(
    workflow: Workflow,
    expected: Annotated[int | None, _EXPECTED] = None,
    unchanged: IfUnchanged = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Return a completed or cancelled workflow to work. A QA receipt is kept as a report file.

    contextkit workflow reopen WF-0003
    """
    result = writer.reopen_workflow(
        root, workflow, expected_revision=read_expected(expected, unchanged), wait=wait
    )
    show_result(result, f"{result.scope} is {result.status}, in phase {result.phase}.", as_json)


def amend(
    workflow: Workflow,
    reason: Reason,
    actor: Actor,
    add: Add = None,
    remove: Remove = None,
    attach: Attach = None,
    force: Force = False,
    report_ref: Annotated[str | None, _REPORT] = None,
    expected: Annotated[int | None, _EXPECTED] = None,
    unchanged: IfUnchanged = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Amend a workflow's QA references, or name another last report, without reopening it.

    contextkit workflow evidence WF-0003 --remove ci:900 --attach junit.xml --reason "The link expired"
    --actor qa
    """
    if not (add or remove or attach or report_ref):
        raise UsageError("name something to change with --add, --remove, --attach or --report")
    result = writer.amend_qa_evidence(
        root,
        workflow,
        reason=reason,
        actor=actor,
        add=add or (),
        remove=remove or (),
        attach=attach or (),
        force=force,
        report_ref=report_ref,
        expected_revision=read_expected(expected, unchanged),
        wait=wait,
    )
    show_result(result, f"Amended the QA evidence of {result.scope}.", as_json)


def block(
    workflow: Workflow,
    reason: Reason,
    actor: Actor = "human",
    expected: Annotated[int | None, _EXPECTED] = None,
    unchanged: IfUnchanged = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Add a blocker, whose text is the reason. A workflow with one is not ready to close.

    contextkit workflow block WF-0003 --reason "Waiting for legal"
    """
    result = writer.block_workflow(
        root, workflow, reason, actor=actor, expected_revision=read_expected(expected, unchanged), wait=wait
    )
    show_result(result, f"{result.scope} is {result.status}.", as_json)


def unblock(
    workflow: Workflow,
    reason: Reason,
    blocker: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Clear only this one. Repeatable.")
    ] = None,
    actor: Actor = "human",
    expected: Annotated[int | None, _EXPECTED] = None,
    unchanged: IfUnchanged = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Clear a workflow's blockers.

    contextkit workflow unblock WF-0003 --reason "Legal agreed"
    """
    result = writer.unblock_workflow(
        root,
        workflow,
        reason,
        blockers=blocker or (),
        actor=actor,
        expected_revision=read_expected(expected, unchanged),
        wait=wait,
    )
    show_result(
        result,
        f"{result.scope} is {'still' if result.status == 'blocked' else 'no longer'} blocked.",
        as_json,
    )


def cancel(
    workflow: Workflow,
    reason: Reason,
    actor: Actor = "human",
    expected: Annotated[int | None, _EXPECTED] = None,
    unchanged: IfUnchanged = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Give up a workflow. It then has no verdict; `reopen` undoes this.

    contextkit workflow cancel WF-0003 --reason "Replaced by WF-0007"
    """
    result = writer.cancel_workflow(
        root, workflow, reason, actor=actor, expected_revision=read_expected(expected, unchanged), wait=wait
    )
    show_result(result, f"{result.scope} is {result.status}.", as_json)


def done_move(
    workflow: Workflow,
    apply: Annotated[
        bool, typer.Option("--apply", help="Move it. Default: only say what would happen.")
    ] = False,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Move a completed workflow that was left in its active root to done/.

    contextkit workflow done-move WF-0003 --apply
    """
    result = writer.done_move(root, workflow, apply=apply, wait=wait)
    action = "noop" if not result.moved else "applied" if apply else "dry-run"
    warn(result.warnings if apply else ())
    if as_json:
        show_json(result_json(result) | {"action": action, "moved": action == "applied"})
    elif action == "dry-run":
        show(f"Would move {result.scope} to {result.path}. Nothing was changed: add --apply.")
    else:
        show(f"{result.scope} {'was moved to' if result.moved else 'is already in'} {result.path}.")
