"""Which task of one side is which of the other, the id that each ends up with, and merging one task."""

from collections.abc import Sequence
from typing import NamedTuple

from contextkit.memory.ids import next_id
from contextkit.memory.merging.rules.choices import (
    BOTH,
    FIRST,
    OTHER,
    SECOND,
    SIDES,
    Choices,
    Pairs,
    ThreeWay,
    line_up,
    shown,
)
from contextkit.memory.merging.rules.values import combine, kept_by, merge_list, with_values
from contextkit.memory.models.pairing import pair, pair_tasks
from contextkit.memory.models.tasks import Task
from contextkit.memory.serialise import Document
from contextkit.support.text import name_some


class Progress(NamedTuple):
    """How far a task has come. Its parts explain each other, so they are only ever taken from one side."""

    status: str
    evidence: list[str]
    moves: list[Document]
    amendments: set[str]


class TaskVersion(NamedTuple):
    """A task as one side has it, with the ids of the merged store."""

    document: Document
    events: list[Document]
    progress: Progress


class MergedTask(NamedTuple):
    """A task, the side whose events it has, and the side whose work on it a person gave up, if any."""

    document: Document
    source: int
    loser: int | None = None


def match_tasks(tasks: ThreeWay[Sequence[Task]]) -> dict[str, ThreeWay[Task | None]]:
    """Each task of either side by its id after the merge, the first side's first.

    A task is not known by its id alone, since an earlier merge may have given it another on one side.
    """
    rows = line_up(tasks, pair_tasks, _pair_new)
    firsts = {row.first.id: row for row in rows if row.first}
    seconds = {row.second.id: row for row in rows if row.second}
    found, free = {}, next_id("T", (task.id for side in tasks for task in side))
    for task in tasks.first:
        base, _, second = row = firsts[task.id]
        is_renamed = base and base.id == task.id and task.id not in seconds
        found[second.id if second and is_renamed and second.id not in firsts else task.id] = row
    for task in tasks.second:
        if (row := seconds[task.id]).first:
            continue
        if task.id in firsts:
            found[free], free = row, next_id("T", [free])
        else:
            found[task.id] = row
    return found


def merge_task(name: str, versions: ThreeWay[TaskVersion | None], choices: Choices) -> MergedTask | None:
    """One task from its versions. None if it is left out."""
    base, first, second = versions
    if first is None or second is None:
        return _one_sided(name, versions, choices)
    old, progress = base.progress if base else None, {FIRST: first.progress, SECOND: second.progress}
    documents = versions.map(lambda version: version.document if version else {})
    settled = {"status": "", "evidenceRefs": [], "reportRefs": merge_list(documents, "reportRefs")}
    fields = with_values(documents, settled)
    source, clashes = _side_ahead(old, progress, choices), combine(fields)[1]
    title, prefer, loser = f"({shown(first.document['title'])})", FIRST, None
    if source is None or clashes:
        options = {s: kept_by(s, clashes, "" if source else _describe(old, progress[s])) for s in SIDES}
        what = ", ".join(clashes if source else ["its moves or evidence", *clashes])
        prefer = choices.ask(name, f"the two sides differ in {what} {title}", options)
        if source is None:
            source, loser = prefer, OTHER[prefer]
            choices.decided_tasks.add(documents[loser]["createdAt"])
    merged = combine(fields, prefer)[0] | {key: documents[source][key] for key in ("status", "evidenceRefs")}
    criteria = documents[source]["acceptance"]
    is_newly_done = merged["status"] == "done" and (old is None or old.moves != progress[source].moves)
    if is_newly_done and not clashes and (unseen := [c for c in merged["acceptance"] if c not in criteria]):
        problem = f"one side finished it, and the other gave it new criteria {title}"
        options = {
            source: "done, with the criteria that it was tested against",
            BOTH: f"done, and also with {name_some(list(map(shown, unseen)))}. Reject it if that needs work",
        }
        if choices.ask(name, problem, options) == source:
            merged["acceptance"] = criteria
    return MergedTask(merged, source, loser)


def _pair_new(first: Sequence[Task], second: Sequence[Task]) -> Pairs[Task]:
    """Both sides have a new task after a cherry-pick, which may have given it another id."""
    keys = (lambda t: (t.created_at, t.title, t.id), lambda t: t.created_at and (t.created_at, t.title))
    return pair(first, second, *keys)


def _one_sided(name: str, versions: ThreeWay[TaskVersion | None], choices: Choices) -> MergedTask | None:
    side = FIRST if versions.first else SECOND
    base, own = versions.base, versions[side]
    if own is None or (own == base and choices.is_replay and side == SECOND):
        return None
    if base:
        story = _describe(base.progress, own.progress)
        options = {side: f"keep it: {story}", OTHER[side]: "leave it out, with its events and records"}
        if choices.ask(name, f"one side lacks this task ({shown(own.document['title'])})", options) != side:
            choices.decided_tasks.add(own.document["createdAt"])
            return None
    return MergedTask(own.document, side)


def _side_ahead(base: Progress | None, sides: dict[int, Progress], choices: Choices) -> int | None:
    """The side whose progress includes all of the other's, if one does."""
    if side := ThreeWay(base, *sides.values()).winner():
        drops_events = base and sides[side].moves[: len(base.moves)] != base.moves
        is_deliberate = not (choices.is_replay and side == FIRST)
        return None if drops_events and is_deliberate and sides[FIRST] != sides[SECOND] else side
    return next((side for side in SIDES if _continues(sides[side], sides[OTHER[side]], base)), None)


def _continues(ahead: Progress, behind: Progress, base: Progress | None) -> bool:
    """Whether one side has all that the other did and more, as after a cherry-pick or a squash."""
    shared, rest = ahead.moves[: len(behind.moves)], ahead.moves[len(behind.moves) :]
    has_all = shared == behind.moves and behind.amendments <= ahead.amendments
    if not (has_all and (rest or behind.amendments < ahead.amendments)):
        return False
    carried = {ref for move in shared for ref in move["evidenceRefs"]}
    by_hand = set(behind.evidence) - carried - set(ahead.evidence) - set(base.evidence if base else ())
    is_explained = bool(behind.amendments) or not by_hand
    return is_explained and behind.status == (rest[0]["from"] if rest else ahead.status)


def _describe(base: Progress | None, own: Progress) -> str:
    """What a side has done to a task since the base."""
    base = base or Progress("", [], [], set())
    steps = [f"{m['to']} by {m['actor']} at {m['at']}" for m in own.moves if m not in base.moves]
    story = own.status + (f" (moved to {', then '.join(steps[-4:])})" if steps else "")
    if own.evidence != base.evidence:
        story += f", evidence {shown(own.evidence)}"
    return story + (", amended" if own.amendments - base.amendments else "")
