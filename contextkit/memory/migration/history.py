"""Carries sidecar events over where they tell a legal story, and makes none up."""

import heapq
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from contextkit.memory.ids import event_id
from contextkit.memory.migration.drafts import Draft
from contextkit.memory.migration.formats import OldMove, Sidecar, as_json, to_status
from contextkit.memory.models.base import CLOSED, Status, trim
from contextkit.memory.models.tasks import LEGAL_MOVES
from contextkit.memory.models.times import format_instant
from contextkit.support.quoting import fenced

_SAME_COMMAND = timedelta(minutes=1)


def attach_sidecar(draft: Draft, path: str, sidecar: Sidecar, *, is_certain: bool) -> None:
    """Quote a sidecar in a task's report and, if it is surely that task's, use its moves and blocker."""
    draft.quotes += [f"From `{path}`:", fenced(as_json(sidecar), "json")]
    if not is_certain:
        draft.notes.append(f"{path} cannot be matched to one task, so it is only quoted in the report")
        return
    draft.moves = tuple(_with_feedback(move, draft.feedback) for move in sidecar.events)
    draft.times += [move.at for move in sidecar.events if move.at]
    if sidecar.blocker and draft.status in CLOSED:
        draft.notes.append(f"stays {draft.status}, though its sidecar still has a blocker")
    elif sidecar.blocker:
        draft.status = "blocked"


def store_events(scope_ref: str, drafts: Sequence[Draft]) -> list[dict[str, Any]]:
    """The events of one store by time, each task's in their recorded order, with revisions from 1."""
    chains = []
    for draft in drafts:
        # Moving a card to the lane that it was in changed nothing.
        moves = [move for move in draft.moves if not (move.to and move.source == move.to)]
        if fault := _why_not_a_chain(moves, draft.status):
            draft.notes.append(f"its 3.x moves are in its report and not in the store: {fault}")
        else:
            chains.append([(format_instant(move.at), draft.id, move) for move in moves if move.at])
    return [
        {
            "id": event_id(scope_ref, task_id, revision, ()),
            "type": "task.transitioned",
            "taskId": task_id,
            "from": to_status(move.source),
            "to": to_status(move.to),
            "actor": trim(move.actor or "") or "unknown",
            "at": at,
            "revision": revision,
            "evidenceRefs": [],
            "reportRefs": [],
            **({"note": note} if (note := trim(move.note or "")) else {}),
        }
        for revision, (at, task_id, move) in enumerate(heapq.merge(*chains, key=lambda entry: entry[0]), 1)
    ]


def _with_feedback(move: OldMove, feedback: Mapping[datetime, str]) -> OldMove:
    """3.x wrote a rejection's feedback on the card just before the move, whose note only points there."""
    if move.note != "qa-feedback on card" or not (at := move.at):
        return move
    near = min(feedback, key=lambda time: abs(time - at), default=None)
    if near and abs(near - at) < _SAME_COMMAND:
        return move.model_copy(update={"note": feedback[near]})
    return move


def _why_not_a_chain(moves: Sequence[OldMove], status: Status) -> str | None:
    """Why moves are not a chain of legal steps that ends at ``status``."""
    reached: Status | None = None
    for move in moves:
        source, target = to_status(move.source), to_status(move.to)
        if not (source and target and target in LEGAL_MOVES[source]):
            return f"{move.source or 'no lane'} to {move.to or 'no lane'} is not a legal move"
        if reached and source != reached:
            return f"no move leads from {reached} to {source}"
        if not move.at:
            return "one has no time in epoch milliseconds"
        reached = target
    return f"they end at {reached}, but the task is {status}" if reached and reached != status else None
