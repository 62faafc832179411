"""Changes a workflow's state and moves its package. Revisions here are those of ``workflow-state.json``."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from contextkit.memory.loading.layout import StrPath, find_layout
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.workflows import QaStatus
from contextkit.support.refusals import Refused
from contextkit.writer import inputs, report_files
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.inputs import Unchanged
from contextkit.writer.result import Result, describe
from contextkit.writer.rules import state as rules
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope, plan, state_request

CLOSING_QA: tuple[QaStatus, ...] = ("passed", "skipped")


def advance_workflow(
    root: StrPath | None,
    workflow: StrPath,
    *,
    expected_revision: int | Unchanged | None = None,
    report_ref: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Move a workflow one phase on. Only with `expected_revision` is a repeat harmless.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        expected_revision: The state's revision as you last read it. By default, any.
        report_ref: An existing file under `reports/` to name as the workflow's last report.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new `phase` and the state's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.advance_workflow(root, made.id, expected_revision=0).phase
        'prd'
    """
    report = inputs.optional("report_ref", report_ref)

    def rule(current: Current) -> ScopeChange:
        change = rules.advance(current, report)
        report_files.require_reports(current, report)
        return change

    def is_stored(current: Current) -> bool:
        return current.state.status != "done" and report in (None, current.state.last_report_ref)

    return change_scope(root, workflow, state_request(rule, expected_revision, is_stored), now, wait)


def complete_workflow(
    root: StrPath | None,
    workflow: StrPath,
    *,
    qa_status: str,
    report_ref: str,
    qa_evidence_refs: Iterable[str] = (),
    attach: Iterable[StrPath] = (),
    force: bool = False,
    expected_revision: int | Unchanged | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Mark a workflow in phase `conclusion` done, then move its folder to `done/`.

    It is refused while the closeout has a reason that is not waived. The error names each with its remedy.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        qa_status: `passed`, which needs evidence, or `skipped`.
        report_ref: The closing report, an existing file under `reports/`.
        qa_evidence_refs: Test receipts, paths or URLs. A test runner's file outside the scope is attached.
        attach: Files to store in the scope's `evidence/` and cite. A test result becomes a run record.
        force: Attach a file even if git ignores it.
        expected_revision: The state's revision as you last read it. By default, any.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the package's new `path` and the state's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> task = writer.add_task(root, made.id, "Sell a card", expected_revision=0)
        >>> moved = writer.move_task(root, made.id, task.id, "cancelled", expected_revision=1)
        >>> report = writer.add_report(root, made.id, "final.md", "Bought, not built.")
        >>> while writer.advance_workflow(root, made.id).phase != "conclusion":
        ...     pass
        >>> writer.complete_workflow(root, made.id, qa_status="skipped", report_ref="reports/final.md").status
        'done'
    """
    evidence = inputs.entries("qa_evidence_refs", qa_evidence_refs, inputs.trimmed)
    receipt = rules.Completion(
        inputs.one_of("qa_status", qa_status, CLOSING_QA),
        tuple(inputs.entries("qa_evidence_refs", dict.fromkeys(evidence), inputs.line)),
        inputs.text("report_ref", report_ref),
    )
    request = completion_request(receipt, expected_revision, inputs.paths("attach", attach), force=force)
    return change_scope(root, workflow, request, now, wait)


def completion_request(
    receipt: rules.Completion,
    expected: inputs.Expected | None,
    attach: Sequence[Path] = (),
    *,
    force: bool = False,
    judged: bool = True,
) -> ScopeRequest:
    """The request for a completion. Unless ``judged``, the closeout is not looked at."""
    from contextkit.writer.attachments import NewEvidence  # The other workflow commands should start fast.
    from contextkit.writer.evidence_checks import check_closeout

    if receipt.status == "passed" and not (receipt.evidence_refs or attach):
        message = "QA that passed needs evidence. Give it with --attach or --evidence"
        raise Refused("evidence_required", message)

    def with_evidence(current: Current) -> tuple[rules.Completion, NewEvidence]:
        is_repeat = receipt.completed(current.state) and not attach
        new = NewEvidence(
            current, receipt.evidence_refs, attach, force=force, judged=judged and not is_repeat
        )
        return receipt._replace(evidence_refs=new.refs), new

    def rule(current: Current) -> ScopeChange:
        final, new = with_evidence(current)
        if final.completed(current.state):
            return ScopeChange()
        report_files.require_reports(current, final.report_ref)
        return new.add_to(rules.complete(current, final), check_closeout)

    return state_request(rule, expected, lambda current: with_evidence(current)[0].completed(current.state))


def reopen_workflow(
    root: StrPath | None,
    workflow: StrPath,
    *,
    expected_revision: int | Unchanged | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Return a completed or cancelled workflow to work.

    A completed one goes to phase `ship` and its active root, and its QA receipt is saved as a report file.
    A cancelled one goes on where it stood.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        expected_revision: The state's revision as you last read it. By default, any.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the workflow's `status`, `phase` and `path`, and the state's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> cancelled = writer.cancel_workflow(root, made.id, "No budget")
        >>> writer.reopen_workflow(root, made.id).status
        'backlog'
    """

    def rule(current: Current) -> ScopeChange:
        state = current.state
        if rules.looks_reopened(state) or (state.status not in CLOSED and current.scope.place.in_done):
            return ScopeChange()
        return ScopeChange(state=rules.reopen(current).state, reports=report_files.saved_receipt(current))

    request = state_request(rule, expected_revision, lambda current: current.state.status not in CLOSED)
    return change_scope(root, workflow, request, now, wait)


def done_move(
    root: StrPath | None,
    workflow: StrPath,
    *,
    apply: bool = False,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Move a completed package that lies in its active root to `done/`.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        apply: Move it. By default nothing changes, and the result tells what would.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `moved` and `path` say whether it moves, and where it then is.

    Example:
        >>> done = project.workflows.query("status == 'done'")["id"].iloc[0]
        >>> "/done/" in writer.done_move(root, done).path
        True
    """
    request = state_request(rules.require_done, None, lambda _: False)
    if apply:
        return change_scope(root, workflow, request, now, wait)
    layout = find_layout(root)
    return describe(layout, plan(layout, find_scope(layout, workflow), request, now, {}))


def block_workflow(
    root: StrPath | None,
    workflow: StrPath,
    reason: str,
    *,
    actor: str = "human",
    expected_revision: int | Unchanged | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Add a blocker and mark the workflow `blocked`. It is not ready to close while it lists one.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        reason: What blocks it, in one line. This is the blocker's text.
        actor: Who says so.
        expected_revision: The state's revision as you last read it. By default, any.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the workflow's `status` and the state's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.block_workflow(root, made.id, "Waiting for legal").status
        'blocked'
    """
    reason, actor = inputs.trimmed_line("reason", reason), inputs.line("actor", actor)

    def is_stored(current: Current) -> bool:
        return current.state.status == "blocked" and reason in current.state.blockers

    request = state_request(partial(rules.block, reason=reason, actor=actor), expected_revision, is_stored)
    return change_scope(root, workflow, request._replace(is_idempotent=True), now, wait)


def unblock_workflow(
    root: StrPath | None,
    workflow: StrPath,
    reason: str,
    *,
    blockers: Iterable[str] = (),
    actor: str = "human",
    expected_revision: int | Unchanged | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Clear a workflow's blockers. With none left, a blocked workflow goes back to work.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        reason: Why it is no longer blocked.
        blockers: The blockers to clear, exactly as they are listed. By default, all of them.
        actor: Who says so.
        expected_revision: The state's revision as you last read it. By default, any.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the workflow's `status` and the state's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> blocked = writer.block_workflow(root, made.id, "Waiting for legal")
        >>> writer.unblock_workflow(root, made.id, "Legal agreed").status
        'backlog'
    """
    reason, actor = inputs.text("reason", reason), inputs.line("actor", actor)
    named = inputs.distinct("blockers", blockers, inputs.stored_text)

    def is_stored(current: Current) -> bool:
        if named:
            return set(named).isdisjoint(current.state.blockers)
        return not current.state.blockers and current.state.status != "blocked"

    rule = partial(rules.unblock, named=named, reason=reason, actor=actor)
    request = state_request(rule, expected_revision, is_stored)
    return change_scope(root, workflow, request._replace(is_idempotent=not named), now, wait)


def cancel_workflow(
    root: StrPath | None,
    workflow: StrPath,
    reason: str,
    *,
    actor: str = "human",
    expected_revision: int | Unchanged | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Give up a workflow. It then has no verdict. Its tasks stay as they are; `reopen_workflow` undoes it.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        reason: Why it is given up.
        actor: Who decides.
        expected_revision: The state's revision as you last read it. By default, any.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the workflow's `status` and the state's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.cancel_workflow(root, made.id, "Nobody asked for them").status
        'cancelled'
    """
    rule = partial(rules.cancel, reason=inputs.text("reason", reason), actor=inputs.line("actor", actor))
    request = state_request(rule, expected_revision, lambda current: current.state.status == "cancelled")
    return change_scope(root, workflow, request._replace(is_idempotent=True), now, wait)
