"""What may happen to a workflow's state. Pure functions: each returns a new document or raises `Refused`."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from contextkit.models.base import CLOSED, Status
from contextkit.models.times import format_instant
from contextkit.models.workflows import PHASES, QaStatus, WorkflowState
from contextkit.writer.core.refusals import Refused
from contextkit.writer.serialise import Document


class Completion(NamedTuple):
    """What a workflow is completed with."""

    status: QaStatus
    evidence_refs: tuple[str, ...]
    report_ref: str

    def completed(self, state: WorkflowState) -> bool:
        """Whether the workflow is done with this very receipt."""
        stored = Completion(state.qa.status, state.qa.evidence_refs, state.last_report_ref or "")
        return state.status == "done" and stored == self


def advance(document: Document, state: WorkflowState, report_ref: str | None, now: datetime) -> Document:
    """One phase on. The first advance starts the workflow."""
    if state.phase == "conclusion":
        raise Refused("wrong_phase", "the workflow is in its last phase, conclusion")
    require_open(state, "advancing it")
    return _next(document, state, now) | {
        "status": "working" if state.status == "backlog" else state.status,
        "phase": PHASES[PHASES.index(state.phase) + 1],
        "lastReportRef": report_ref or document["lastReportRef"],
        "startedAt": document["startedAt"] or format_instant(now),
    }


def complete(document: Document, state: WorkflowState, receipt: Completion, now: datetime) -> Document:
    """Done, once the last phase is reached. Whether the work is ready to close is judged apart."""
    if state.status == "done":
        raise Refused("receipt_conflict", "the workflow is already done, with another QA receipt or report")
    if state.status == "cancelled":
        raise Refused("wrong_status", "the workflow is cancelled, and cannot be completed")
    if state.phase != "conclusion":
        raise Refused("wrong_phase", f"the workflow is in phase {state.phase}. Advance it to conclusion")
    return _next(document, state, now) | {
        "status": "done",
        "activeTaskIds": [],
        "qa": document["qa"] | {"status": receipt.status, "evidenceRefs": list(receipt.evidence_refs)},
        "lastReportRef": receipt.report_ref,
        "startedAt": document["startedAt"] or format_instant(now),
        "completedAt": format_instant(now),
    }


def reopen(document: Document, state: WorkflowState, now: datetime) -> Document:
    """Back to work: in phase ship with QA pending again, or if it was cancelled, where it stood."""
    if state.status == "cancelled":
        return _next(document, state, now) | {"status": _going_on(state, state.blockers)}
    require_done(state)
    return _next(document, state, now) | {
        "status": "working",
        "phase": "ship",
        "activeTaskIds": [],
        "blockers": [],
        "qa": document["qa"] | {"status": "pending", "evidenceRefs": []},
        "completedAt": None,
    }


def block(document: Document, state: WorkflowState, blocker: str, now: datetime) -> Document:
    """One more blocker."""
    require_open(state, "blocking it")
    return _next(document, state, now) | {
        "status": "blocked",
        "blockers": list(dict.fromkeys([*state.blockers, blocker])),
    }


def unblock(document: Document, state: WorkflowState, cleared: Sequence[str], now: datetime) -> Document:
    """Without these blockers. The status changes only if it is ``blocked``."""
    for blocker in cleared:
        if blocker not in state.blockers:
            listed = ", ".join(map(repr, state.blockers)) or "none"
            raise Refused(
                "unknown_blocker", f"the workflow does not list the blocker {blocker!r}. It lists {listed}"
            )
    left = [blocker for blocker in state.blockers if blocker not in cleared]
    status = _going_on(state, left) if state.status == "blocked" else state.status
    return _next(document, state, now) | {"status": status, "blockers": left}


def cancel(document: Document, state: WorkflowState, now: datetime) -> Document:
    """Given up, in whatever phase it is."""
    require_open(state, "cancelling it")
    return _next(document, state, now) | {"status": "cancelled", "activeTaskIds": []}


def amend(
    document: Document, state: WorkflowState, references: list[str], report: str | None, now: datetime
) -> Document:
    """Other QA references, or another last report."""
    qa = document["qa"] | {"evidenceRefs": references}
    return _next(document, state, now) | {"qa": qa, "lastReportRef": report or document["lastReportRef"]}


def require_open(state: WorkflowState | None, doing: str) -> None:
    """Refuse a workflow that is done or cancelled."""
    if state and state.status in CLOSED:
        raise Refused("wrong_status", f"the workflow is {state.status}. Reopen it before {doing}")


def looks_reopened(state: WorkflowState) -> bool:
    """Whether the state is what reopening leaves."""
    facts = (state.status, state.phase, state.qa.status, state.completed_at)
    return facts == ("working", "ship", "pending", None)


def require_done(state: WorkflowState) -> None:
    """Refuse a workflow that is not completed."""
    if state.status != "done":
        raise Refused("wrong_status", f"the workflow is {state.status}, not done")


def _going_on(state: WorkflowState, blockers: Sequence[str]) -> Status:
    return (
        "blocked"
        if blockers
        else "backlog"
        if state.phase == "intake" and not state.started_at
        else "working"
    )


def _next(document: Document, state: WorkflowState, now: datetime) -> Document:
    return document | {"revision": state.revision + 1, "updatedAt": format_instant(now)}
