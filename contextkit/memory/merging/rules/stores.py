"""Merges two task stores as if the second side's writes had been made after the first's."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from operator import itemgetter
from typing import NamedTuple

from contextkit.memory.ids import event_id, looks_generated
from contextkit.memory.loading.cycles import find_cycles
from contextkit.memory.merging.rules.choices import SECOND, SIDES, Choices, ThreeWay, shown
from contextkit.memory.merging.rules.records import own_revisions
from contextkit.memory.merging.rules.tasks import (
    MergedTask,
    Progress,
    TaskVersion,
    match_tasks,
    merge_task,
)
from contextkit.memory.merging.rules.values import merged_revision, revisions_of
from contextkit.memory.merging.rules.versions import ScopeVersion
from contextkit.memory.models.pairing import pair_tasks
from contextkit.memory.serialise import Document
from contextkit.support.grouping import grouped
from contextkit.support.text import name_some

_MOVE = ("from", "to", "actor", "at", "note", "evidenceRefs", "reportRefs")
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
    rows = match_tasks(versions.map(lambda version: version.tasks))
    ids = versions.map(lambda version: {task.id: "" for task in version.tasks})
    for new_id, row in rows.items():
        for side, task in enumerate(row):
            if task:
                ids[side][task.id] = new_id
    tasks = ThreeWay(*map(_tasks, versions, ids))
    merged: dict[str, MergedTask] = {}
    for new_id, (_, first, second) in rows.items():
        sides = ThreeWay(*(side.get(new_id) for side in tasks))
        if result := merge_task(f"{scope}/{new_id}", sides, choices):
            merged[new_id] = result
            if second and not first and second.id != new_id:
                was = f"{second.id} of {choices.labels[SECOND]} ({shown(second.title)})"
                choices.notes.append(f"{scope}: {was} is now {new_id}")
                choices.new_ids[scope, second.id] = new_id
    documents = _without_new_cycles(scope, {k: each.document for k, each in merged.items()}, tasks, choices)
    kept, later = _events(merged, tasks, stores)
    old, amended = revisions_of(stores), own_revisions(versions.map(lambda v: v.records), of_tasks=True)
    revisions = shifted([*(int(event["revision"]) for event in later), *amended], old)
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


def shifted(own: Iterable[int], revisions: ThreeWay[int]) -> dict[int, int]:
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
