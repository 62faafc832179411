"""Merges two states of a workflow. A completion stands only for the tasks and the receipt that it saw."""

from collections.abc import Collection, Mapping

from contextkit.memory.merging.rules.threeway import (
    FIRST,
    OTHER,
    SIDES,
    Choices,
    ThreeWay,
    combine,
    kept_by,
    merge_list,
    merged_revision,
    of_key,
    revisions_of,
    shown,
    time_key,
    with_values,
)
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.workflows import FIRST_STATE, PHASES
from contextkit.memory.serialise import Document
from contextkit.support.text import name_some

_LIFECYCLE = ("status", "phase", "blockers", "qa", "lastReportRef", "completedAt")
_STAGES = ("backlog", "working", "testing")


def merge_states(
    scope: str, states: ThreeWay[Document], unseen: Mapping[int, Collection[str]], choices: Choices
) -> tuple[Document, int | None]:
    """The state, and the side whose lifecycle a person gave up, if any.

    ``unseen`` has, for each side, the tasks that are open after the merge and were not open there.
    """
    if not states.base:  # The workflow reached the two sides by different commits.
        states = states._replace(base=FIRST_STATE)
    started = [state["startedAt"] for state in states[1:] if state["startedAt"]]
    plain = {
        "revision": states.first["revision"],
        "startedAt": min(started, key=time_key, default=None),
        "activeTaskIds": merge_list(states, "activeTaskIds"),
    }
    versions = with_values(states, plain | _reconciled(states))
    merged, clashes = combine(versions)
    problem, loser = _contradiction(merged, states, unseen), None
    if problem or clashes:
        others = {key: values for key, values in clashes.items() if key.partition(".")[0] not in _LIFECYCLE}
        is_whole = problem or len(others) < len(clashes)
        options = {side: kept_by(side, others, _summary(states[side]) if is_whole else "") for side in SIDES}
        side = choices.ask(f"{scope}/state", problem or f"both sides changed {', '.join(clashes)}", options)
        merged = combine(versions, side)[0]
        if is_whole:
            merged |= {key: states[side][key] for key in _LIFECYCLE}
            loser = OTHER[side]
    if merged["status"] in CLOSED and merged["activeTaskIds"] not in of_key(states, "activeTaskIds")[1:]:
        merged["activeTaskIds"] = []
    revisions = revisions_of(states)
    same = [side for side in SIDES if merged | {"revision": revisions[side]} == states[side]]
    ahead = [side for side in same if revisions[side] > revisions[OTHER[side]] or len(same) == 2]
    revision = max(revisions[side] for side in ahead) if ahead and not loser else merged_revision(revisions)
    return merged | {"revision": revision}, loser


def _reconciled(states: ThreeWay[Document]) -> Document:
    """The values that both sides can change without either being wrong."""
    base, first, second = states
    values: Document = {"blockers": merge_list(states, "blockers")}
    if all(state["status"] == "done" for state in states[1:]) and _receipt(first) == _receipt(second):
        times = of_key(states, "completedAt")
        values["completedAt"] = times[times.winner() or FIRST]
    elif first["completedAt"] == base["completedAt"] == second["completedAt"]:
        receipts = of_key(states, "qa")
        qa, clashes = combine(with_values(receipts, {"evidenceRefs": merge_list(receipts, "evidenceRefs")}))
        values |= {} if clashes else {"qa": qa}
    if base["status"] == "done":
        return values
    lead = max(
        states[1:], key=lambda s: (s["status"] == "done", PHASES.index(s["phase"]), time_key(s["updatedAt"]))
    )
    is_one_completion = lead["status"] == "done" and first["status"] != second["status"]
    for key in ("phase", "lastReportRef"):
        if is_one_completion or (of_key(states, key).winner() is None and lead["status"] != "done"):
            values[key] = lead[key]
    statuses = of_key(states, "status")
    going, closed = ([status for status in statuses[1:] if status in kind] for kind in (_STAGES, CLOSED))
    if "blocked" in statuses[1:] and values["blockers"] and not closed:
        values["status"] = "blocked"
    elif statuses.winner() is None and going:
        values["status"] = closed[0] if closed else max(going, key=_STAGES.index)
    elif set(statuses[1:]) == {"blocked"} and first["blockers"] and second["blockers"]:
        # Each side cleared what the other left.
        values["status"] = "working" if lead["startedAt"] else "backlog"
    return values


def _contradiction(
    merged: Document, states: ThreeWay[Document], unseen: Mapping[int, Collection[str]]
) -> str | None:
    """Why the changes of the two sides, though they touch different keys, cannot both stand."""
    base, first, second = states
    done = [side for side in SIDES if states[side]["status"] == "done"]
    fresh = [s for s in done if base["status"] != "done" or base["completedAt"] != states[s]["completedAt"]]
    if len(fresh) == 2 and _receipt(first) != _receipt(second):
        return "both sides completed the workflow, with different receipts"
    if merged["status"] == "done" and len(done) == 1 and unseen[done[0]]:
        tasks = name_some(unseen[done[0]])
        return f"one side completed it, and the other has open tasks, which stay either way: {tasks}"
    if any(_verdict(merged) != _verdict(states[side]) for side in fresh):
        return "one side completed the workflow, and the other changed its status, blockers or QA"
    if base["status"] == "done" and len(done) == 1 and _receipt(states[done[0]]) != _receipt(base):
        return "one side reopened the workflow, and the other changed its QA receipt"
    return None


def _receipt(state: Document) -> tuple[object, ...]:
    return state["qa"]["status"], state["qa"]["evidenceRefs"], state["lastReportRef"]


def _verdict(state: Document) -> tuple[object, ...]:
    return state["status"], state["blockers"], _receipt(state)


def _summary(state: Document) -> str:
    qa = state["qa"]
    facts = {"on": qa["evidenceRefs"], "report": state["lastReportRef"], "blockers": state["blockers"]}
    details = "".join(f", {label} {shown(value)}" for label, value in facts.items() if value)
    return f"{state['status']} in phase {state['phase']}, QA {qa['status']}{details}"
