"""What may happen to a workflow's state. Pure functions: each returns a new document or raises `Refused`."""

from dataclasses import dataclass
from datetime import datetime

from contextkit.models.base import CLOSED
from contextkit.models.tasks import TaskStore
from contextkit.models.times import format_instant
from contextkit.models.workflows import PHASES, QaStatus, WorkflowState
from contextkit.text import name_some
from contextkit.writer.core.refusals import Refused
from contextkit.writer.serialise import Document


@dataclass(frozen=True)
class Completion:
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
    if state.status in CLOSED:
        raise Refused("wrong_status", f"the workflow is {state.status}, and cannot advance")
    return _next(document, state, now) | {
        "status": "working" if state.status == "backlog" else state.status,
        "phase": PHASES[PHASES.index(state.phase) + 1],
        "lastReportRef": report_ref or document["lastReportRef"],
        "startedAt": document["startedAt"] or format_instant(now),
    }


def complete(
    document: Document, state: WorkflowState, store: TaskStore, receipt: Completion, now: datetime
) -> Document:
    """Done, once the last phase is reached and nothing is open."""
    if state.status == "done":
        raise Refused("receipt_conflict", "the workflow is already done, with another QA receipt or report")
    if state.status == "cancelled":
        raise Refused("wrong_status", "the workflow is cancelled, and cannot be completed")
    if state.phase != "conclusion":
        raise Refused("wrong_phase", f"the workflow is in phase {state.phase}. Advance it to conclusion")
    if still_open := [task.id for task in store.tasks if task.status not in CLOSED]:
        raise Refused("open_tasks", f"these tasks are neither done nor cancelled: {name_some(still_open)}")
    if state.blockers:
        raise Refused("blockers", f"the workflow lists blockers: {name_some(state.blockers)}")
    return _next(document, state, now) | {
        "status": "done",
        "activeTaskIds": [],
        "qa": document["qa"] | {"status": receipt.status, "evidenceRefs": list(receipt.evidence_refs)},
        "lastReportRef": receipt.report_ref,
        "startedAt": document["startedAt"] or format_instant(now),
        "completedAt": format_instant(now),
    }


def reopen(document: Document, state: WorkflowState, now: datetime) -> Document:
    """Back to work in phase ship, with QA pending again."""
    require_done(state)
    return _next(document, state, now) | {
        "status": "working",
        "phase": "ship",
        "activeTaskIds": [],
        "blockers": [],
        "qa": document["qa"] | {"status": "pending", "evidenceRefs": []},
        "completedAt": None,
    }


def looks_reopened(state: WorkflowState) -> bool:
    """Whether the state is what reopening leaves."""
    facts = (state.status, state.phase, state.qa.status, state.completed_at)
    return facts == ("working", "ship", "pending", None)


def require_done(state: WorkflowState) -> None:
    """Refuse a workflow that is not completed."""
    if state.status != "done":
        raise Refused("wrong_status", f"the workflow is {state.status}, not done")


def _next(document: Document, state: WorkflowState, now: datetime) -> Document:
    return document | {"revision": state.revision + 1, "updatedAt": format_instant(now)}
