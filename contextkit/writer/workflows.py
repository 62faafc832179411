"""Advance, complete, reopen and place workflows. Revisions here are those of ``workflow-state.json``."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

from contextkit.memory.loading.layout import StrPath, find_layout
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.workflows import QaStatus
from contextkit.support.refusals import Refused
from contextkit.writer import inputs, reports
from contextkit.writer.core.commit import describe
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.result import Result
from contextkit.writer.rules import state as rules
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope, plan, state_request

CLOSING_QA: tuple[QaStatus, ...] = ("passed", "skipped")


def advance_workflow(
    root: StrPath | None,
    workflow: StrPath,
    *,
    expected_revision: int | None = None,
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
        reports.require_reports(current, report)
        return change

    def shows(current: Current) -> bool:
        return current.state.status != "done" and report in (None, current.state.last_report_ref)

    return change_scope(root, workflow, state_request(rule, expected_revision, shows), now, wait)


def complete_workflow(
    root: StrPath | None,
    workflow: StrPath,
    *,
    qa_status: str,
    report_ref: str,
    qa_evidence_refs: Iterable[str] = (),
    attach: Iterable[StrPath] = (),
    expected_revision: int | None = None,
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
        attach: Files to copy into the scope's `reports/` and cite as evidence.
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
    request = completing(receipt, expected_revision, inputs.paths("attach", attach))
    return change_scope(root, workflow, request, now, wait)


def completing(
    receipt: rules.Completion, expected: int | None, attach: Sequence[Path] = (), *, judged: bool = True
) -> ScopeRequest:
    """The request for a completion. Unless ``judged``, the closeout is not looked at."""
    from contextkit.writer.attachments import Offer  # The other workflow commands should start fast.
    from contextkit.writer.proof import check_closeout

    if receipt.status == "passed" and not (receipt.evidence_refs or attach):
        message = "QA that passed needs evidence. Give it with --attach or --evidence"
        raise Refused("evidence_required", message)

    def offered(current: Current) -> tuple[rules.Completion, Offer]:
        is_stored = receipt.completed(current.state) and not attach
        offer = Offer(current, receipt.evidence_refs, attach, judged=judged and not is_stored)
        return receipt._replace(evidence_refs=offer.refs), offer

    def rule(current: Current) -> ScopeChange:
        final, offer = offered(current)
        if final.completed(current.state):
            return ScopeChange()
        reports.require_reports(current, final.report_ref)
        return offer.add_to(rules.complete(current, final), check_closeout)

    return state_request(rule, expected, lambda current: offered(current)[0].completed(current.state))


def reopen_workflow(
    root: StrPath | None,
    workflow: StrPath,
    *,
    expected_revision: int | None = None,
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
        return ScopeChange(state=rules.reopen(current).state, reports=reports.saved_receipt(current))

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
