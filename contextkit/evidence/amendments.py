"""Which amendments took effect, and what a task cited before them.

The writer stores an amendment's record first and the authority second, so a write that was cut off leaves a
record of a change that never happened. A merge renumbers revisions, so such a record is told by its effect:
none of what it added is there, and all of what it removed still is.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime

from contextkit.memory.loading.reader import Filed
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.records import Amendment
from contextkit.memory.models.tasks import Event, Task, clears_evidence
from contextkit.memory.models.workflows import WorkflowState
from contextkit.support.grouping import grouped

ByTask = dict[str | None, list[Amendment]]
"""Amendments by the id of their task, and those of the workflow's QA under None."""


def by_task(filed: Iterable[Filed[Amendment]]) -> ByTask:
    """Amendments in the order in which they were made, whatever the clocks said."""
    ordered = sorted(filed, key=lambda f: (f.record.moves or 0, f.record.revision, f.record.at))
    return grouped((each.task_id, each) for _, each in ordered)


def applied_in(scope: Scope, made: ByTask) -> ByTask:
    """Those of a scope's amendments that took effect."""
    histories = scope.histories() if made else {}
    found: ByTask = {
        t.id: applied_to_task(made[t.id], t, histories[t.id]) for t in scope.tasks if t.id in made
    }
    return found | {None: _applied_to_qa(made[None], scope.state)} if None in made else found


def applied_to_task(amendments: Sequence[Amendment], task: Task, history: Sequence[Event]) -> list[Amendment]:
    """Those of a task's amendments, in order, that reached its store. Earlier cycles are trusted."""
    cleared, listed, applied = _last_cleared(history), set(task.evidence_refs), []
    for each in reversed(amendments):
        moves = each.moves or 0
        given_later = {ref for event in history[moves:] for ref in event.evidence_refs}
        if moves <= len(history) and (moves < cleared or _took_effect(each, listed, given_later)):
            listed = (listed - (set(each.added) - given_later)) | set(each.removed)
            applied.append(each)
    return applied[::-1]


def _applied_to_qa(amendments: list[Amendment], state: WorkflowState | None) -> list[Amendment]:
    """The same for a workflow's QA. Other writes replace the list, so only the newest can be told."""
    if state is None:
        return amendments
    # Of two attempts at one revision, only the later can have been stored.
    listed, by_revision = set(state.qa.evidence_refs), {}
    for each in amendments:
        is_stored = each.report in (None, state.last_report_ref) and _took_effect(each, listed, set())
        if each.revision < state.revision or (each.revision == state.revision and is_stored):
            by_revision[each.revision] = each
    return list(by_revision.values())


def cited_at(
    moment: datetime, applied: Sequence[Amendment], history: Sequence[Event], then: Task, moves: int
) -> tuple[str, ...]:
    """What a task cited at a moment. ``then`` is the task as events alone wind it back, to so many moves."""
    cleared = _last_cleared(history[:moves])
    given = [ref for event in history[cleared:moves] for ref in event.evidence_refs]
    carried = {ref for event in history for ref in event.evidence_refs}
    amended = {ref for each in applied for ref in (*each.added, *each.removed)}
    listed = dict.fromkeys(ref for ref in then.evidence_refs if ref not in amended and ref not in given)
    seen: set[str] = set()
    for each in applied:
        # What an amendment removed and nothing had brought was there from the start, or put there by hand.
        if cleared <= (each.moves or 0) and _last_cleared(history[: each.moves]) == cleared:
            listed |= dict.fromkeys(ref for ref in each.removed if ref not in carried and ref not in seen)
        seen.update(each.added)
    if cleared:
        listed |= dict.fromkeys(history[cleared - 1].evidence_refs)
    for position in range(cleared, moves + 1):
        for each in applied:
            if each.moves == position and each.at <= moment:
                listed = {ref: None for ref in listed if ref not in each.removed} | dict.fromkeys(each.added)
        if position < moves:
            listed |= dict.fromkeys(history[position].evidence_refs)
    return tuple(listed)


def _took_effect(amendment: Amendment, listed: set[str], given_later: set[str]) -> bool:
    new, gone = set(amendment.added) - set(amendment.removed), set(amendment.removed) - set(amendment.added)
    return not (new or gone) or not listed.isdisjoint(new) or not (listed - given_later).issuperset(gone)


def _last_cleared(history: Sequence[Event]) -> int:
    """How many events a task had when its evidence was last emptied."""
    moves = (n for n, event in enumerate(history, 1) if clears_evidence(event.from_status, event.to_status))
    return max(moves, default=0)
