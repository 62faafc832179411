"""Which task of one side is which of the other, the id that each ends up with, and merging one task."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from contextkit.models.pairing import pair, pair_tasks
from contextkit.models.tasks import Task
from contextkit.text import name_some
from contextkit.writer.ids import next_id
from contextkit.writer.merging.rules.choices import BOTH, FIRST, SECOND, Choices, Three, shown
from contextkit.writer.merging.rules.values import clashing, combine, merge_list, of_key, with_values
from contextkit.writer.serialise import Document

_MOVE = ("from", "to", "actor", "at", "note", "evidenceRefs", "reportRefs")


class Progress(NamedTuple):
    """How far a task has come. Its parts explain each other, so they are only ever taken from one side."""

    status: str
    evidence: list[str]
    moves: list[tuple[object, ...]]
    amendments: frozenset[str]


@dataclass(frozen=True)
class TaskVersion:
    """A task as one side has it, with the ids of the merged store."""

    document: Document
    events: list[Document]
    amendments: frozenset[str]

    @property
    def progress(self) -> Progress:
        """What of it moves and amendments change."""
        moves = [tuple(map(event.get, _MOVE)) for event in self.events]
        return Progress(self.document["status"], self.document["evidenceRefs"], moves, self.amendments)


class MergedTask(NamedTuple):
    """A task, the side whose events it has, and the side whose work on it a person gave up, if any."""

    document: Document
    source: int
    loser: int | None = None


def match_tasks(tasks: Three[tuple[Task, ...]]) -> dict[str, Three[Task | None]]:
    """Each task of either side by its id after the merge, the first side's first.

    A task is not known by its id alone, since an earlier merge may have given it another on one side.
    """
    origins = [
        {new.id: old for old, new in pair_tasks(tasks.base, side) if old and new} for side in tasks[1:]
    ]

    def origin(side: int, task: Task) -> Task | None:
        return origins[side - 1].get(task.id)

    def known(entry: tuple[int, Task]) -> object:
        old = origin(*entry)
        return old.id if old else (entry[1].created_at, entry[1].title, entry[1].id)

    def cherry_picked(entry: tuple[int, Task]) -> object:
        return None if origin(*entry) or not entry[1].created_at else (entry[1].created_at, entry[1].title)

    entries = [[(side, task) for task in tasks[side]] for side in (FIRST, SECOND)]
    rows = [
        Three((a and origin(*a)) or (b and origin(*b)), a and a[1], b and b[1])
        for a, b in pair(entries[0], entries[1], known, cherry_picked)
    ]
    return _with_ids(rows, tasks)


def merge_task(name: str, versions: Three[TaskVersion | None], choices: Choices) -> MergedTask | None:
    """One task from its versions. None if it is left out."""
    base, first, second = versions
    if first is None or second is None:
        return _one_sided(name, versions, choices)
    documents = Three(base.document if base else {}, first.document, second.document)
    reports = of_key(documents, "reportRefs").map(lambda refs: refs if isinstance(refs, list) else [])
    settled = {"status": "", "evidenceRefs": [], "reportRefs": merge_list(reports)}
    fields = with_values(documents, settled)
    source, clashes = _further(base, first, second, choices), combine(fields)[1]
    title, prefer, loser = f"({shown(first.document['title'])})", FIRST, None
    if source is None or clashes:
        options = {
            side: "; ".join([*([] if source else [_story(base, own)]), *clashing(clashes, side)])
            for side, own in ((FIRST, first), (SECOND, second))
        }
        what = ", ".join([*([] if source else ["its moves or evidence"]), *clashes])
        prefer = choices.ask(name, f"the two sides differ in {what} {title}", options)
        source, loser = source or prefer, None if source else FIRST + SECOND - prefer
    merged = combine(fields, prefer)[0] | {key: documents[source][key] for key in ("status", "evidenceRefs")}
    criteria = documents[source]["acceptance"]
    moves = (first if source == FIRST else second).progress.moves
    is_newly_done = merged["status"] == "done" and (base is None or base.progress.moves != moves)
    if is_newly_done and not clashes and (unseen := [c for c in merged["acceptance"] if c not in criteria]):
        problem = f"one side finished it, and the other gave it new criteria {title}"
        options = {
            source: "done, with the criteria that it was tested against",
            BOTH: f"done, and also with {name_some(list(map(shown, unseen)))}. Reject it if that needs work",
        }
        if choices.ask(name, problem, options) == source:
            merged["acceptance"] = criteria
    return MergedTask(merged, source, loser)


def _with_ids(
    rows: list[Three[Task | None]], tasks: Three[tuple[Task, ...]]
) -> dict[str, Three[Task | None]]:
    firsts, seconds = ({task.id for task in side} for side in tasks[1:])
    newest = next_id("T", (task.id for side in tasks for task in side))
    found: dict[str, Three[Task | None]] = {}
    for row in rows:
        base, first, second = row
        if first:
            is_renamed = base and second and base.id == first.id and first.id not in seconds
            found[second.id if second and is_renamed and second.id not in firsts else first.id] = row
        elif second and second.id in firsts:
            found[newest], newest = row, next_id("T", [newest])
        elif second:
            found[second.id] = row
    return found


def _one_sided(name: str, versions: Three[TaskVersion | None], choices: Choices) -> MergedTask | None:
    side, lacking = (FIRST, SECOND) if versions.first else (SECOND, FIRST)
    if (own := versions[side]) is None:
        return None
    if base := versions.base:
        if own == base and not choices.lost_on_purpose(lacking):
            return None
        options = {
            side: f"keep it: {_story(base, own)}",
            lacking: "leave it out, with its events and records",
        }
        if choices.ask(name, f"one side lacks this task ({shown(own.document['title'])})", options) != side:
            return None
    return MergedTask(own.document, side)


def _further(
    base: TaskVersion | None, first: TaskVersion, second: TaskVersion, choices: Choices
) -> int | None:
    """The side whose progress includes all of the other's, if one does."""
    old, sides = base.progress if base else None, {FIRST: first.progress, SECOND: second.progress}
    if side := Three(old, *sides.values()).winner():
        drops_events = old and sides[side].moves[: len(old.moves)] != old.moves
        if not (drops_events and sides[FIRST] != sides[SECOND] and choices.lost_on_purpose(side)):
            return side
        return None
    for side, other in ((FIRST, SECOND), (SECOND, FIRST)):
        if _continues(sides[side], sides[other], old):
            return side
    return None


def _continues(ahead: Progress, behind: Progress, base: Progress | None) -> bool:
    """Whether one side has all that the other did and more, as after a cherry-pick or a squash."""
    shared, rest = ahead.moves[: len(behind.moves)], ahead.moves[len(behind.moves) :]
    if shared != behind.moves or not behind.amendments <= ahead.amendments:
        return False
    if not (rest or behind.amendments < ahead.amendments):
        return False
    carried = {ref for move in shared for ref in move[_MOVE.index("evidenceRefs")]}  # type: ignore[attr-defined]
    by_hand = set(behind.evidence) - carried - set(ahead.evidence) - set(base.evidence if base else ())
    return behind.status == (rest[0][0] if rest else ahead.status) and not (by_hand and not behind.amendments)


def _story(base: TaskVersion | None, own: TaskVersion) -> str:
    """What a side has done to a task since the base."""
    earlier = base.progress if base else Progress("", [], [], frozenset())
    new = [
        event for event, move in zip(own.events, own.progress.moves, strict=True) if move not in earlier.moves
    ]
    steps = [f"{event['to']} by {event['actor']} at {event['at']}" for event in new[-4:]]
    story = own.progress.status + (f" (moved to {', then '.join(steps)})" if steps else "")
    if own.document["evidenceRefs"] != earlier.evidence:
        story += f", evidence {shown(own.document['evidenceRefs'])}"
    return story + (", amended" if own.amendments - earlier.amendments else "")


def renamed(task: Document, ids: Mapping[str, str]) -> Document:
    """A task with the ids of the merged store, for itself and for what it depends on."""
    return task | {"id": ids[task["id"]], "dependsOn": [ids[other] for other in task["dependsOn"]]}
