"""Advance, complete, reopen and place workflows. Revisions here are those of ``workflow-state.json``."""

from collections.abc import Callable, Iterable
from datetime import datetime

from contextkit.loading.layout import StrPath, find_layout
from contextkit.loading.lookup import find_scope
from contextkit.models.base import trim
from contextkit.models.workflows import QaStatus, WorkflowState
from contextkit.writer import inputs, reports
from contextkit.writer.core.commit import describe, holds
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.core.refusals import Refused
from contextkit.writer.core.result import Result
from contextkit.writer.rules import state as state_rules
from contextkit.writer.rules.packages import seeds
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope, plan

_CLOSING_QA: tuple[QaStatus, ...] = ("passed", "skipped")


def advance_workflow(
    root: StrPath | None,
    workflow: StrPath,
    *,
    expected_revision: int | None = None,
    report_ref: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Move a workflow one phase on. Only with ``expected_revision`` is a repeat harmless."""
    report = None if report_ref is None else inputs.text("report_ref", report_ref)

    def rule(current: Current) -> ScopeChange:
        document = state_rules.advance(current.document("state"), current.state, report, current.now)
        reports.require_reports(current, [report] if report else [])
        return ScopeChange(state=document)

    def shows(state: WorkflowState) -> bool:
        return state.status != "done" and report in (None, state.last_report_ref)

    return change_scope(root, workflow, _request(rule, expected_revision, shows), now, wait)


def complete_workflow(
    root: StrPath | None,
    workflow: StrPath,
    *,
    qa_status: str,
    report_ref: str,
    qa_evidence_refs: Iterable[str] = (),
    expected_revision: int | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Mark a workflow in phase ``conclusion`` done, then move its folder to ``done/``.

    ``qa_status`` is ``passed``, which needs evidence, or ``skipped``. The report must already exist.
    """
    evidence = map(trim, inputs.entries("qa_evidence_refs", qa_evidence_refs))
    receipt = state_rules.Completion(
        inputs.one_of("qa_status", qa_status, _CLOSING_QA),
        tuple(inputs.entries("qa_evidence_refs", dict.fromkeys(evidence), inputs.line)),
        inputs.text("report_ref", report_ref),
    )
    if receipt.status == "passed" and not receipt.evidence_refs:
        message = "QA that passed needs evidence. Give it with --evidence (qa_evidence_refs in Python)"
        raise Refused("evidence_required", message)

    def rule(current: Current) -> ScopeChange:
        if receipt.completed(current.state):
            return ScopeChange()
        reports.require_reports(current, [receipt.report_ref])
        document = current.document("state")
        state = state_rules.complete(document, current.state, current.store, receipt, current.now)
        return ScopeChange(state=state, warnings=_thin_spots(current, receipt))

    return change_scope(root, workflow, _request(rule, expected_revision, receipt.completed), now, wait)


def reopen_workflow(
    root: StrPath | None,
    workflow: StrPath,
    *,
    expected_revision: int | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Return a completed workflow to phase ``ship`` and its active root. Its receipt becomes a report."""

    def rule(current: Current) -> ScopeChange:
        state = current.state
        if state_rules.looks_reopened(state) or (state.status != "done" and current.scope.place.in_done):
            return ScopeChange()
        document = state_rules.reopen(current.document("state"), state, current.now)
        return ScopeChange(state=document, reports=reports.saved_receipt(current))

    request = _request(rule, expected_revision, state_rules.looks_reopened)
    return change_scope(root, workflow, request, now, wait)


def done_move(
    root: StrPath | None,
    workflow: StrPath,
    *,
    apply: bool = False,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Put a completed package in ``done/``. Without ``apply``, ``moved`` and ``path`` tell what would be."""

    def rule(current: Current) -> ScopeChange:
        state_rules.require_done(current.state)
        return ScopeChange()

    layout, request = find_layout(root), _request(rule, None, lambda _: False)
    if apply:
        return change_scope(root, workflow, request, now, wait)
    return describe(layout, plan(layout, find_scope(layout, workflow), request, now, {}))


def _request(
    rule: Callable[[Current], ScopeChange], expected: int | None, shows: Callable[[WorkflowState], bool]
) -> ScopeRequest:
    expected = None if expected is None else inputs.revision(expected)
    return ScopeRequest(
        rule, "state", expected, lambda now: shows(now.state), whole_package=True, places=True
    )


def _thin_spots(current: Current, receipt: state_rules.Completion) -> list[str]:
    """What does not forbid completion, but should be known."""
    warnings = reports.doubts(current, receipt.evidence_refs)
    if not current.store.tasks:
        warnings.append("the workflow has no tasks")
    if receipt.status == "skipped":
        warnings.append("QA was skipped")
    for name, seed in seeds(current.scope.definition.title if current.scope.definition else "").items():
        path = current.folder / name
        if not path.is_symlink() and holds(current.layout, path, seed):
            warnings.append(f"{name} was never filled in")
    return warnings
