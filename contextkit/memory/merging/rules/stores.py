"""Merges two task stores, task by task, as if the second side's writes had been made after the first's."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from contextkit.memory.ids import event_id, looks_generated, next_id
from contextkit.memory.loading.cycles import find_cycles
from contextkit.memory.merging.rules.records import own_revisions
from contextkit.memory.merging.rules.threeway import (
    BOTH,
    FIRST,
    OTHER,
    SECOND,
    SIDES,
    Choices,
    Pairs,
    ThreeWay,
    align,
    combine,
    kept_by,
    merge_list,
    merged_revision,
    revisions_of,
    shown,
    with_values,
)
from contextkit.memory.merging.rules.versions import ScopeVersion
from contextkit.memory.models.pairing import pair, pair_tasks
from contextkit.memory.models.tasks import Task
from contextkit.memory.serialise import Document
from contextkit.support.grouping import grouped
from contextkit.support.text import name_some

_MOVE = ("from", "to", "actor", "at", "note", "evidenceRefs", "reportRefs")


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


Tasks = ThreeWay[dict[str, TaskVersion]]
"""Each version's tasks, by their ids in the merged store."""


class MergedStore(NamedTuple):
    """A store, and how the records and the state must follow it."""

    document: Document
    ids: ThreeWay[dict[str, str]]
    """Each version's task ids as they are now. One that no task has any more is empty."""
    revisions: Mapping[int, int]
    """The new place of each revision of the second side."""
    losers: Mapping[str | None, int]
    """The side whose work on a task a person gave up."""


def merge_stores(scope: str, versions: ThreeWay[ScopeVersion], choices: Choices) -> MergedStore:
    """Every task and event of both sides. ``scope`` names the questions."""
    stores = versions.map(lambda version: version.store)
    if side := stores.winner():
        return take_whole(versions[side], versions)
    rows = _match_tasks(versions.map(lambda version: version.tasks))
    ids = versions.map(lambda version: {task.id: "" for task in version.tasks})
    for new_id, row in rows.items():
        for side, task in enumerate(row):
            if task:
                ids[side][task.id] = new_id
    tasks = ThreeWay(*map(_tasks, versions, ids))
    merged: dict[str, MergedTask] = {}
    for new_id, (_, first, second) in rows.items():
        sides = ThreeWay(*(side.get(new_id) for side in tasks))
        if result := _merge_task(f"{scope}/{new_id}", sides, choices):
            merged[new_id] = result
            if second and not first and second.id != new_id:
                was = f"{second.id} of {choices.labels[SECOND]} ({shown(second.title)})"
                choices.notes.append(f"{scope}: {was} is now {new_id}")
                choices.new_ids[scope, second.id] = new_id
    documents = _without_new_cycles(scope, {k: each.document for k, each in merged.items()}, tasks, choices)
    kept, later = _events(merged, tasks, stores)
    old, amended = revisions_of(stores), own_revisions(versions.map(lambda v: v.records), of_tasks=True)
    revisions = shift_revisions([*(int(event["revision"]) for event in later), *amended], old)
    moved = ((event, revisions[int(event["revision"])]) for event in later)
    events = _numbered(stores.first["scopeRef"], kept, moved)
    store: Document = stores.first | {"tasks": documents, "events": events}
    if store != stores.first or revisions or old.second >= old.first:
        store["revision"] = max([merged_revision(old), *revisions.values()])
    # Git applies a later commit as text unless a line clashes, so the line with the revision always must.
    while store["revision"] in choices.later_revisions.get(scope, ()):
        store["revision"] += 1
    final = ids.map(lambda side: {was: now if now in merged else "" for was, now in side.items()})
    return MergedStore(store, final, revisions, {k: each.loser for k, each in merged.items() if each.loser})


def take_whole(whole: ScopeVersion, versions: ThreeWay[ScopeVersion]) -> MergedStore:
    """A store that needs no merging: only one side changed it, or a person has merged it."""
    pairings = versions.map(lambda version: pair_tasks(version.tasks, whole.tasks))
    ids = pairings.map(lambda pairs: {old.id: new.id if new else "" for old, new in pairs if old})
    return MergedStore(whole.store, ids, {}, {})


def shift_revisions(own: Iterable[int], revisions: ThreeWay[int]) -> dict[int, int]:
    """A place after the first side's last revision for each of the second's own, with order and gaps kept."""
    places, last = {}, revisions.first
    for revision in sorted(set(own)):
        places[revision] = last = max(last + 1, revision + revisions.first - revisions.base)
    return places


def with_events_in_order(store: Document) -> Document:
    """A store whose events have rising revisions and distinct ids, in the order in which it lists them."""
    events = store["events"]
    rising = list(accumulate((event["revision"] for event in events), lambda last, own: max(last + 1, own)))
    events = _numbered(store["scopeRef"], [], zip(events, rising, strict=True))
    return store | {"events": events, "revision": max([store["revision"] + 1, *rising])}


def _match_tasks(tasks: ThreeWay[Sequence[Task]]) -> dict[str, ThreeWay[Task | None]]:
    """Each task of either side by its id after the merge, the first side's first.

    A task is not known by its id alone, since an earlier merge may have given it another on one side.
    """
    rows = align(tasks, pair_tasks, _pair_new)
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


def _merge_task(name: str, versions: ThreeWay[TaskVersion | None], choices: Choices) -> MergedTask | None:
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


def _tasks(version: ScopeVersion, ids: Mapping[str, str]) -> dict[str, TaskVersion]:
    events, found = sorted(version.store["events"], key=itemgetter("revision")), {}
    histories = grouped((event["taskId"], event) for event in events)
    amendments = grouped((r.task_id, r.content_key) for r in version.records if r.kind == "amendment")
    for task in version.store["tasks"]:
        old, needs = task["id"], [ids[other] for other in task["dependsOn"]]
        renamed = task | {"id": ids[old], "dependsOn": needs}
        moves = [{key: event.get(key) for key in _MOVE} for event in histories[old]]
        progress = Progress(task["status"], task["evidenceRefs"], moves, set(amendments[old]))
        found[ids[old]] = TaskVersion(renamed, histories[old], progress)
    return found


def _events(
    merged: Mapping[str, MergedTask], tasks: Tasks, stores: ThreeWay[Document]
) -> tuple[list[Document], list[Document]]:
    """The first side's events that stay, and the second side's own, with the new ids of their tasks."""
    places: dict[int, str] = {}
    for task_id, task in merged.items():
        first, source = tasks.first.get(task_id), tasks[task.source][task_id]
        pairs = zip(first.progress.moves if first else (), source.progress.moves, strict=False)
        shared = next((n for n, (a, b) in enumerate([*pairs, (0, 1)]) if a != b))
        for event in (*(first.events[:shared] if first else ()), *source.events[shared:]):
            places[id(event)] = task_id
    kept, own = (
        [event | {"taskId": places[id(event)]} for event in store["events"] if id(event) in places]
        for store in stores[1:]
    )
    return kept, sorted(own, key=itemgetter("revision"))


def _numbered(scope: str, kept: Sequence[Document], later: Iterable[tuple[Document, int]]) -> list[Document]:
    """The events with their new revisions. An id is generated anew if it was generated, or is taken."""
    events, taken = list(kept), {event["id"] for event in kept}
    for event, revision in later:
        name = event["id"]
        if name in taken or looks_generated(scope, name):
            name = event_id(scope, event["taskId"], revision, taken)
        taken.add(name)
        events.append(event | {"id": name, "revision": revision})
    return events


def _without_new_cycles(
    scope: str, tasks: dict[str, Document], versions: Tasks, choices: Choices
) -> list[Document]:
    """Each side's dependencies may be sound, and the two together go round in a circle."""
    links = versions.map(lambda side: {key: task.document["dependsOn"] for key, task in side.items()})
    for cycle in find_cycles({key: task["dependsOn"] for key, task in tasks.items()}):
        if any(set(cycle) <= set(old) for side in links[1:] for old in find_cycles(side)):
            continue
        options = {side: _describe_links(cycle, links[side]) for side in SIDES}
        problem = f"with both sides' dependencies, {name_some(cycle)} would wait for each other"
        side = choices.ask(f"{scope}/{cycle[0]}/dependsOn", problem, options)
        for key in cycle:
            needs: list[str] = tasks[key]["dependsOn"]
            allowed = links[side].get(key, needs)
            tasks[key] = tasks[key] | {"dependsOn": [n for n in needs if n in allowed or n not in cycle]}
    return list(tasks.values())


def _describe_links(cycle: Iterable[str], links: Mapping[str, list[str]]) -> str:
    return "; ".join(f"{key} after {name_some(links[key])}" for key in cycle if links.get(key))
