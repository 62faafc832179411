"""What may happen to a workflow's state. Pure functions: each returns its change or raises `Refused`."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from contextkit.memory.changes import with_content_hash
from contextkit.memory.models.base import CLOSED, Status, trim
from contextkit.memory.models.times import format_instant
from contextkit.memory.models.workflows import PHASES, QaStatus, WorkflowState
from contextkit.support.refusals import Refused
from contextkit.support.text import plural
from contextkit.writer.scopes import Current, ScopeChange


class Completion(NamedTuple):
    """What a workflow is completed with."""

    status: QaStatus
    evidence_refs: tuple[str, ...]
    report_ref: str

    def completed(self, state: WorkflowState) -> bool:
        """Whether the workflow is done with this very receipt."""
        stored = (state.qa.status, state.qa.evidence_refs, state.last_report_ref)
        return state.status == "done" and self == stored


def advance(current: Current, report: str | None) -> ScopeChange:
    """One phase on. The first advance starts the workflow."""
    state, stored = current.state, current.document("state")
    if state.phase == "conclusion":
        raise Refused("wrong_phase", "the workflow is in its last phase, conclusion")
    require_open(current, "advancing it")
    return _revised(
        current,
        status="working" if state.status == "backlog" else state.status,
        phase=PHASES[PHASES.index(state.phase) + 1],
        lastReportRef=report or stored["lastReportRef"],
        startedAt=stored["startedAt"] or format_instant(current.now),
    )


def complete(current: Current, receipt: Completion) -> ScopeChange:
    """Done, once the last phase is reached. Whether the work is ready to close is judged apart."""
    state, stored, at = current.state, current.document("state"), format_instant(current.now)
    if state.status == "done":
        raise Refused("receipt_conflict", "the workflow is already done, with another QA receipt or report")
    if state.status == "cancelled":
        raise Refused("wrong_status", "the workflow is cancelled, and cannot be completed")
    if state.phase != "conclusion":
        steps = plural(PHASES.index("conclusion") - PHASES.index(state.phase), "time")
        advice = f"To reach conclusion, run `contextkit workflow advance {current.scope.id}` {steps}"
        raise Refused("wrong_phase", f"the workflow is in phase {state.phase}. {advice}")
    return _revised(
        current,
        status="done",
        activeTaskIds=[],
        qa=stored["qa"] | {"status": receipt.status, "evidenceRefs": list(receipt.evidence_refs)},
        lastReportRef=receipt.report_ref,
        startedAt=stored["startedAt"] or at,
        completedAt=at,
    )


def reopen(current: Current) -> ScopeChange:
    """Back to work: in phase ship with QA pending again, or if it was cancelled, where it stood."""
    if current.state.status == "cancelled":
        return _revised(current, status=_resumed_status(current.state, current.state.blockers))
    require_done(current)
    qa = current.document("state")["qa"] | {"status": "pending", "evidenceRefs": []}
    return _revised(
        current, status="working", phase="ship", activeTaskIds=[], blockers=[], qa=qa, completedAt=None
    )


def block(current: Current, reason: str, actor: str) -> ScopeChange:
    """One more blocker."""
    require_open(current, "blocking it")
    blockers = list(dict.fromkeys([*current.state.blockers, reason]))
    note = _note_file(current, "blocked", actor, reason)
    return _revised(current, note, status="blocked", blockers=blockers)


def unblock(current: Current, named: Sequence[str], reason: str, actor: str) -> ScopeChange:
    """Without the named blockers, or else without any. The status changes only if it is ``blocked``."""
    state, cleared = current.state, named or current.state.blockers
    for blocker in named:
        if blocker not in state.blockers:
            listed = ", ".join(map(repr, state.blockers)) or "none"
            message = f"the workflow does not list the blocker {blocker!r}. It lists {listed}"
            raise Refused("unknown_blocker", message)
    left = [blocker for blocker in state.blockers if blocker not in cleared]
    status = _resumed_status(state, left) if state.status == "blocked" else state.status
    note = _note_file(current, "unblocked", actor, reason, cleared)
    return _revised(current, note, status=status, blockers=left)


def cancel(current: Current, reason: str, actor: str) -> ScopeChange:
    """Given up, in whatever phase it is."""
    require_open(current, "cancelling it")
    note = _note_file(current, "cancelled", actor, reason)
    return _revised(current, note, status="cancelled", activeTaskIds=[])


def amend(current: Current, references: list[str], report: str | None) -> ScopeChange:
    """Other QA references, or another last report."""
    stored = current.document("state")
    qa = stored["qa"] | {"evidenceRefs": references}
    return _revised(current, qa=qa, lastReportRef=report or stored["lastReportRef"])


def require_open(current: Current, doing: str) -> None:
    """Refuse a workflow that is done or cancelled."""
    if current.scope.status in CLOSED:
        raise Refused("wrong_status", f"the workflow is {current.scope.status}. Reopen it before {doing}")


def require_done(current: Current) -> ScopeChange:
    """Refuse a workflow that is not completed. Used as a rule, it changes nothing."""
    if current.state.status != "done":
        raise Refused("wrong_status", f"the workflow is {current.state.status}, not done")
    return ScopeChange()


def looks_reopened(state: WorkflowState) -> bool:
    """Whether the state is what reopening leaves."""
    facts = (state.status, state.phase, state.qa.status, state.completed_at)
    return facts == ("working", "ship", "pending", None)


def _resumed_status(state: WorkflowState, blockers: Sequence[str]) -> Status:
    if blockers:
        return "blocked"
    return "backlog" if state.phase == "intake" and not state.started_at else "working"


def _note_file(
    current: Current, verb: str, actor: str, reason: str, cleared: Sequence[str] = ()
) -> dict[str, bytes]:
    """The state has no history, so a report file says who and why."""
    facts = [("When", format_instant(current.now)), ("By", actor), *(("Cleared", each) for each in cleared)]
    listed = "".join(f"- **{name}:** {value}\n" for name, value in facts)
    data = f"# The workflow was {verb}\n\n{listed}\n{trim(reason)}\n".encode()
    return {f"reports/{with_content_hash(Path(f'{verb}.md'), data)}": data}


def _revised(current: Current, reports: dict[str, bytes] | None = None, **fields: object) -> ScopeChange:
    """The state's next revision. ``fields`` go by their stored keys."""
    stamp = {"revision": current.state.revision + 1, "updatedAt": format_instant(current.now)}
    return ScopeChange(state=current.document("state") | stamp | fields, reports=reports or {})
