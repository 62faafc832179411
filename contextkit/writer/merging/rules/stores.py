"""Merges two task stores as if the second side's writes had been made after the first's."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import NamedTuple

from contextkit.loading.cycles import find_cycles
from contextkit.models.pairing import pair_tasks
from contextkit.models.tasks import Task
from contextkit.text import name_some
from contextkit.writer.merging.rules.choices import FIRST, SECOND, Choices, Three, shown
from contextkit.writer.merging.rules.records import Filing, amendments_by_task, own_revisions
from contextkit.writer.merging.rules.tasks import MergedTask, TaskVersion, match_tasks, merge_task, renamed
from contextkit.writer.merging.rules.values import merged_revision
from contextkit.writer.serialise import Document


class StoreVersion(NamedTuple):
    """One side's valid store, as stored and as models, and its records."""

    document: Document
    tasks: tuple[Task, ...]
    records: Sequence[Filing]


NO_STORE = StoreVersion({"revision": 0, "tasks": [], "events": []}, (), ())


@dataclass(frozen=True)
class MergedStore:
    """A store, and how the records and the state must follow it."""

    document: Document
    ids: Three[dict[str, str]]
    """Each version's task ids as they are now. One that no task has any more is empty."""
    revisions: Mapping[int, int]
    """The new place of each revision of the second side."""
    losers: Mapping[str, int]
    """The side whose work on a task a person gave up."""


def merge_stores(scope: str, stores: Three[StoreVersion], choices: Choices) -> MergedStore:
    """Every task and event of both sides. ``scope`` names the questions."""
    if side := stores.map(lambda store: store.document).winner():
        return taken_whole(stores[side], stores)
    rows = match_tasks(stores.map(lambda store: store.tasks))
    ids = stores.map(lambda store: {task.id: "" for task in store.tasks})
    for new_id, row in rows.items():
        for side, task in enumerate(row):
            if task:
                ids[side][task.id] = new_id
    versions = Three(*map(_versions, stores, ids))
    merged: dict[str, MergedTask] = {}
    for new_id, row in rows.items():
        found = Three(*(side.get(new_id) for side in versions))
        if result := merge_task(f"{scope}/{new_id}", found, choices):
            merged[new_id] = result
            if row.second and not row.first and row.second.id != new_id:
                was = f"{row.second.id} of {choices.sides[1]} ({shown(row.second.title)})"
                choices.notes.append(f"{scope}: {was} is now {new_id}")
                choices.new_ids[scope, row.second.id] = new_id
    tasks = _without_new_cycles(
        scope, {key: each.document for key, each in merged.items()}, versions, choices
    )
    kept, later = _events(merged, versions, stores)
    old = stores.map(lambda store: int(store.document["revision"]))
    own = own_revisions(stores.map(lambda store: store.records), of_tasks=True)
    revisions = shifted([*(int(event["revision"]) for event in later), *own], old)
    events = _numbered(stores.first.document, kept, later, revisions)
    document = stores.first.document | {"tasks": tasks, "events": events}
    if document != stores.first.document or revisions or old.second >= old.first:
        document["revision"] = max([merged_revision(old), *revisions.values()])
    final = ids.map(lambda side: {was: now if now in merged else "" for was, now in side.items()})
    return MergedStore(
        document, final, revisions, {k: each.loser for k, each in merged.items() if each.loser}
    )


def taken_whole(store: StoreVersion, stores: Three[StoreVersion]) -> MergedStore:
    """A store that needs no merging: only one side changed it, or a person has merged it."""
    ids = stores.map(
        lambda side: {
            old.id: new.id if new else "" for old, new in pair_tasks(side.tasks, store.tasks) if old
        }
    )
    return MergedStore(store.document, ids, {}, {})


def shifted(own: Iterable[int], revisions: Three[int]) -> dict[int, int]:
    """A place after the first side's last revision for each of the second's own, with order and gaps kept."""
    places, last = {}, revisions.first
    for revision in sorted(set(own)):
        places[revision] = last = max(last + 1, revision + revisions.first - revisions.base)
    return places


def lacking(store: StoreVersion, merged: StoreVersion) -> list[str]:
    """What one side has and a store that a person merged has not."""
    histories, found = [_histories(each.document) for each in (store, merged)], []
    for was, now in pair_tasks(store.tasks, merged.tasks):
        if was and not now:
            found.append(f"the task {shown(was.title)}")
        elif was and now:
            moves = [
                [(e["to"], e["at"]) for e in h[t.id]] for h, t in zip(histories, (was, now), strict=True)
            ]
            found += [f"the move of {now.id} to {to}" for to, at in moves[0] if (to, at) not in moves[1]]
    return found


def _histories(store: Document) -> dict[str, list[Document]]:
    histories = defaultdict(list)
    for event in sorted(store["events"], key=itemgetter("revision")):
        histories[event["taskId"]].append(event)
    return histories


def _versions(store: StoreVersion, ids: Mapping[str, str]) -> dict[str, TaskVersion]:
    histories, amendments = _histories(store.document), amendments_by_task(store.records)
    return {
        ids[task["id"]]: TaskVersion(
            renamed(task, ids), histories[task["id"]], frozenset(amendments[task["id"]])
        )
        for task in store.document["tasks"]
    }


def _events(
    merged: Mapping[str, MergedTask], versions: Three[dict[str, TaskVersion]], stores: Three[StoreVersion]
) -> tuple[list[Document], list[Document]]:
    """The first side's events that stay, and the second side's own, with the new ids of their tasks."""
    places: dict[int, str] = {}
    for task_id, task in merged.items():
        first, source = versions.first.get(task_id), versions[task.source][task_id]
        pairs = zip(first.progress.moves if first else (), source.progress.moves, strict=False)
        shared = next((n for n, (a, b) in enumerate([*pairs, (0, 1)]) if a != b))
        for event in (*(first.events[:shared] if first else ()), *source.events[shared:]):
            places[id(event)] = task_id
    kept, own = (
        [event | {"taskId": places[id(event)]} for event in store.document["events"] if id(event) in places]
        for store in stores[1:]
    )
    return kept, sorted(own, key=itemgetter("revision"))


def _numbered(
    store: Document,
    kept: Sequence[Document],
    later: Sequence[Document],
    revisions: Mapping[int, int],
) -> list[Document]:
    """The events with their new revisions. An id is generated anew if it was generated, or is taken."""
    scope = store["scopeRef"]
    generated = re.compile(rf"(?:{re.escape(scope)}|(?:WF|BATCH)-[0-9]+):.*:r[0-9]+\+*", re.DOTALL)
    events, taken = list(kept), {event["id"] for event in kept}
    for event in later:
        name, revision = event["id"], revisions[int(event["revision"])]
        if name in taken or generated.fullmatch(name):
            name = f"{scope}:{event['taskId']}:r{revision}"
        while name in taken:
            name += "+"
        taken.add(name)
        events.append(event | {"id": name, "revision": revision})
    return events


def _without_new_cycles(
    scope: str, tasks: dict[str, Document], versions: Three[dict[str, TaskVersion]], choices: Choices
) -> list[Document]:
    """Each side's dependencies may be sound, and the two together go round in a circle."""
    links = versions.map(lambda side: {key: task.document["dependsOn"] for key, task in side.items()})
    for cycle in find_cycles({key: task["dependsOn"] for key, task in tasks.items()}):
        if any(set(cycle) <= set(old) for side in links[1:] for old in find_cycles(side)):
            continue
        options = {
            side: "; ".join(
                f"{key} after {name_some(links[side][key])}" for key in cycle if links[side].get(key)
            )
            for side in (FIRST, SECOND)
        }
        problem = f"with both sides' dependencies, {name_some(cycle)} would wait for each other"
        side = choices.ask(f"{scope}/{cycle[0]}/dependsOn", problem, options)
        for key in cycle:
            allowed = links[side][key] if key in links[side] else tasks[key]["dependsOn"]
            tasks[key] = tasks[key] | {
                "dependsOn": [o for o in tasks[key]["dependsOn"] if o in allowed or o not in cycle]
            }
    return list(tasks.values())
