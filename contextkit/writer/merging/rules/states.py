"""Merges two states of a workflow. A completion stands only for the tasks and the receipt that it saw."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from contextkit.models.base import CLOSED
from contextkit.models.workflows import PHASES
from contextkit.text import name_some
from contextkit.writer.merging.rules.choices import FIRST, SECOND, Choices, Three, shown
from contextkit.writer.merging.rules.values import (
    clashing,
    combine,
    instant,
    merge_list,
    merged_revision,
    of_key,
    with_values,
)
from contextkit.writer.serialise import Document

_LIFECYCLE = ("status", "phase", "blockers", "qa", "lastReportRef", "completedAt")
_STAGES = ("backlog", "working", "testing")


class MergedState(NamedTuple):
    """A state, and the side whose lifecycle a person gave up, if any."""

    document: Document
    loser: int | None = None


def merge_states(
    scope: str, states: Three[Document], unseen: Mapping[int, Collection[str]], choices: Choices
) -> MergedState:
    """``unseen`` has, for each side, the tasks that are open after the merge and were not open there."""
    if not states.base:  # The workflow reached the two sides by different commits.
        fresh = {"status": "backlog", "phase": "intake", "blockers": [], "activeTaskIds": [], "revision": 0}
        empty = {"qa": {"status": "pending", "evidenceRefs": []}, "lastReportRef": None, "completedAt": None}
        states = states._replace(base=fresh | empty)
    started = [state["startedAt"] for state in states[1:] if state["startedAt"]]
    plain = {
        "revision": states.first["revision"],
        "startedAt": min(started, key=instant, default=None),
        "activeTaskIds": merge_list(of_key(states, "activeTaskIds")),
    }
    versions = with_values(states, plain | _reconciled(states))
    merged, clashes = combine(versions)
    problem, loser = _at_odds(merged, states, unseen), None
    if problem or clashes:
        is_whole = bool(problem) or any(key.partition(".")[0] in _LIFECYCLE for key in clashes)
        others = {key: values for key, values in clashes.items() if key.partition(".")[0] not in _LIFECYCLE}
        options = {
            side: "; ".join([*([_summary(states[side])] if is_whole else []), *clashing(others, side)])
            for side in (FIRST, SECOND)
        }
        side = choices.ask(f"{scope}/state", problem or f"both sides changed {', '.join(clashes)}", options)
        merged = combine(versions, side)[0]
        if is_whole:
            merged |= {key: states[side][key] for key in _LIFECYCLE}
            loser = FIRST + SECOND - side
    if merged["status"] in CLOSED and merged["activeTaskIds"] not in of_key(states, "activeTaskIds")[1:]:
        merged["activeTaskIds"] = []
    revisions = of_key(states, "revision").map(int)
    same = [side for side in (FIRST, SECOND) if merged | {"revision": revisions[side]} == states[side]]
    ahead = [side for side in same if revisions[side] > revisions[FIRST + SECOND - side] or len(same) == 2]
    revision = max(revisions[side] for side in ahead) if ahead and not loser else merged_revision(revisions)
    return MergedState(merged | {"revision": revision}, loser)


def _reconciled(states: Three[Document]) -> Document:
    """The values that both sides can change without either being wrong."""
    base, first, second = states
    values: Document = {"blockers": merge_list(of_key(states, "blockers"))}
    if all(state["status"] == "done" for state in states[1:]) and _receipt(first) == _receipt(second):
        times = of_key(states, "completedAt")
        values["completedAt"] = times[times.winner() or FIRST]
    elif first["completedAt"] == base["completedAt"] == second["completedAt"]:
        receipts = of_key(states, "qa")
        refs = {"evidenceRefs": merge_list(of_key(receipts, "evidenceRefs"))}
        qa, clashes = combine(with_values(receipts, refs))
        values |= {} if clashes else {"qa": qa}
    if base["status"] == "done":
        return values
    lead = max(
        states[1:], key=lambda s: (s["status"] == "done", PHASES.index(s["phase"]), instant(s["updatedAt"]))
    )
    for key in ("phase", "lastReportRef"):
        is_one_completion = lead["status"] == "done" and first["status"] != second["status"]
        if is_one_completion or (of_key(states, key).winner() is None and lead["status"] != "done"):
            values[key] = lead[key]
    statuses = of_key(states, "status")
    going = [status for status in statuses[1:] if status in _STAGES]
    if "blocked" in statuses[1:] and values["blockers"] and not set(statuses[1:]) & set(CLOSED):
        values["status"] = "blocked"
    elif statuses.winner() is None and going:
        closed = [status for status in statuses[1:] if status in CLOSED]
        values["status"] = closed[0] if closed else max(going, key=_STAGES.index)
    elif set(statuses[1:]) == {"blocked"} and first["blockers"] and second["blockers"]:
        # Each side cleared what the other left.
        values["status"] = "working" if lead["startedAt"] else "backlog"
    return values


def _at_odds(merged: Document, states: Three[Document], unseen: Mapping[int, Collection[str]]) -> str | None:
    """Why the changes of the two sides, though they touch different keys, cannot both stand."""
    base, first, second = states
    done = [side for side in (FIRST, SECOND) if states[side]["status"] == "done"]
    fresh = [
        side
        for side in done
        if (base["status"], base["completedAt"]) != ("done", states[side]["completedAt"])
    ]
    if len(done) == 2 and len(fresh) == 2 and _receipt(first) != _receipt(second):
        return "both sides completed the workflow, with different receipts"
    if merged["status"] == "done" and len(done) == 1 and unseen[done[0]]:
        tasks = name_some(unseen[done[0]])
        return f"one side completed it, and the other has open tasks, which stay either way: {tasks}"
    for side in fresh:
        if (merged["status"], merged["blockers"], _receipt(merged)) != (
            "done",
            states[side]["blockers"],
            _receipt(states[side]),
        ):
            return "one side completed the workflow, and the other changed its status, blockers or QA"
    if base["status"] == "done" and len(done) == 1 and _receipt(states[done[0]]) != _receipt(base):
        return "one side reopened the workflow, and the other changed its QA receipt"
    return None


def _receipt(state: Document) -> tuple[object, ...]:
    return state["qa"]["status"], state["qa"]["evidenceRefs"], state["lastReportRef"]


def _summary(state: Document) -> str:
    parts = [f"{state['status']} in phase {state['phase']}", f"QA {state['qa']['status']}"]
    facts = {
        "on": state["qa"]["evidenceRefs"],
        "report": state["lastReportRef"],
        "blockers": state["blockers"],
    }
    return ", ".join([*parts, *(f"{label} {shown(value)}" for label, value in facts.items() if value)])
