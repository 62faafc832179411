"""Advance, complete, reopen and place workflows. Revisions here are those of ``workflow-state.json``."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import datetime

from contextkit.loading.layout import StrPath, find_layout
from contextkit.loading.lookup import find_scope
from contextkit.models.base import trim
from contextkit.models.workflows import QaStatus, WorkflowState
from contextkit.writer import inputs, reports, state_rules, views
from contextkit.writer.current import Current, usable_store
from contextkit.writer.locks import WAIT_SECONDS
from contextkit.writer.new_package import seeds
from contextkit.writer.refusals import Refused
from contextkit.writer.result import Result
from contextkit.writer.scope_commit import Change, Request, change_scope, destination, naming_scope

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

    def rule(current: Current) -> Change:
        document = state_rules.advance(current.state_document(), current.state, report, current.now)
        reports.require_reports(current, [report] if report else [])
        return Change(state=document)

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
    receipt = state_rules.Receipt(
        inputs.one_of("qa_status", qa_status, _CLOSING_QA),
        tuple(inputs.entries("qa_evidence_refs", dict.fromkeys(evidence), inputs.line)),
        inputs.text("report_ref", report_ref),
    )
    if receipt.status == "passed" and not receipt.evidence_refs:
        message = "QA that passed needs evidence. Give it with --evidence (qa_evidence_refs in Python)"
        raise Refused("evidence_required", message)

    def rule(current: Current) -> Change:
        if receipt.completed(current.state):
            return Change()
        reports.require_reports(current, [receipt.report_ref])
        document = current.state_document()
        state = state_rules.complete(document, current.state, current.store, receipt, current.now)
        return Change(state=state, warnings=_thin_spots(current, receipt))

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

    def rule(current: Current) -> Change:
        state = current.state
        if state_rules.looks_reopened(state) or (state.status != "done" and current.scope.place.in_done):
            return Change()
        document = state_rules.reopen(current.state_document(), state, current.now)
        return Change(state=document, reports=reports.saved_receipt(current))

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

    def rule(current: Current) -> Change:
        state_rules.require_done(current.state)
        return Change()

    if apply:
        return change_scope(root, workflow, _request(rule, None, lambda _: False), now, wait)
    layout = find_layout(root)
    scope = find_scope(layout, workflow)
    current = Current(layout, scope, usable_store(scope, whole_package=True), {}, inputs.moment(now))
    with naming_scope(scope):
        rule(current)
        target = destination(layout, scope)
    state = current.state
    here = Result(scope.id, scope.path, state.revision, False, state.status, state.phase)
    return replace(here, path=layout.show(target), moved=True) if target else here


def _request(
    rule: Callable[[Current], Change], expected: int | None, shows: Callable[[WorkflowState], bool]
) -> Request:
    expected = None if expected is None else inputs.revision(expected)
    return Request(
        rule,
        "state",
        expected,
        was_applied=lambda current: current.state.revision - 1 == expected and shows(current.state),
        whole_package=True,
        places=True,
    )


def _thin_spots(current: Current, receipt: state_rules.Receipt) -> list[str]:
    """What does not forbid completion, but should be known."""
    warnings = reports.doubts(current, receipt.evidence_refs)
    if not current.store.tasks:
        warnings.append("the workflow has no tasks")
    if receipt.status == "skipped":
        warnings.append("QA was skipped")
    for name, seed in seeds(current.scope.definition.title if current.scope.definition else "").items():
        path = current.folder / name
        if path.is_file() and not path.is_symlink() and views.holds(current.layout, path, seed):
            warnings.append(f"{name} was never filled in")
    return warnings
