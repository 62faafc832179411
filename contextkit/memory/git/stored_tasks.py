"""What a committed version of a task store records of one task.

A store grows with its history, so parsing a version for each task takes time by the square of that history.
A version is therefore searched for the one task, and is parsed whole only when many tasks ask about it.
"""

import json
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from contextkit.memory.git.objects import Objects
from contextkit.memory.git.repository import Repository
from contextkit.memory.models.tasks import Task
from contextkit.memory.models.times import format_instant, to_time

_MOST_SEARCHES = 8
_KEPT_STORES = 32
# No JSON text holds a line break, so with the usual indent these enclose each task and each event.
_OPENS, _CLOSES = b"\n    {", b"\n    }"


class StoredTask(NamedTuple):
    """A task as a commit has it. ``moves`` are the statuses that it was moved to, in order."""

    title: str
    acceptance: list[str]
    created_at: datetime | None
    moves: list[str]


_Index = dict[object, StoredTask]
"""Tasks by id, by title, by both, and by a time of creation that no other has."""
_FOUND: WeakKeyDictionary[Objects, dict[object, _Index]] = WeakKeyDictionary()
"""What each search gave. Several rules ask about one task in one version, and a blob never changes."""


class StoredTasks:
    """Reads versions of task stores."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._searches: Counter[str] = Counter()
        self._found = _FOUND.setdefault(repository.objects, {})
        self._parsed: dict[str, _Index] = {}

    def find(self, task: Task, blob: str, path: str) -> StoredTask | None:
        """A task in a version of its store. None if that lacks it, as the store of a namesake does."""
        stored = self._indexed(task, blob, path)
        # A merge can give a task another id, and a person can give it another title.
        names = ((task.id, task.title), (None, task.title), task.id, task.created_at)
        found = (stored[name] for name in names if name in stored)
        return next((each for each in found if not _times_differ(each.created_at, task.created_at)), None)

    def with_id_of(self, task: Task, blob: str, path: str) -> StoredTask | None:
        """The task that has a task's id in a version of its store, whether or not it is that task."""
        return self._indexed(task, blob, path).get(task.id)

    def _indexed(self, task: Task, blob: str, path: str) -> _Index:
        try:
            return self._read(task, blob, path)
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
            return {}  # A commit may hold a broken store, such as one with conflict markers.

    def _read(self, task: Task, blob: str, path: str) -> _Index:
        if (question := (blob, task.id, task.title, task.created_at)) in self._found:
            return self._found[question]
        if blob not in self._parsed:
            store = self._repository.content(blob, path)
            self._searches[blob] += 1
            has_conflict = b"<" in store and b"\n<<<<<<<" in store  # One byte is far quicker to look for.
            if self._searches[blob] <= _MOST_SEARCHES and not has_conflict:
                with suppress(ValueError):
                    return self._found.setdefault(question, _search_for(task, store))
            if len(self._parsed) == _KEPT_STORES:
                del self._parsed[next(iter(self._parsed))]
            self._parsed[blob] = {}  # A broken one is not parsed again.
            content = json.loads(store)
            self._parsed[blob] = _index(content["tasks"], content.get("events", []))
        return self._parsed[blob]


def _search_for(task: Task, store: bytes) -> _Index:
    """The tasks that may be a task, with their moves. `ValueError` unless the store has the usual layout."""
    start = store.index(b'\n  "tasks": [')
    store.index(_OPENS, start, start + 32)
    end = store.index(b"\n  ]", start)
    created = [format_instant(task.created_at)] if task.created_at else []
    tasks = _search(store[start:end], [task.id, task.title, *created], having="title")
    return _index(tasks, _search(store, [each["id"] for each in tasks], having="taskId"))


def _search(store: bytes, texts: Iterable[str], having: str) -> list[Any]:
    """The tasks or events that have a certain field, and one of some texts as any value."""
    starts = set()
    for spelling in {json.dumps(text, ensure_ascii=escaped) for text in texts for escaped in (False, True)}:
        place = 0
        while (place := store.find(spelling.encode(), place + 1)) >= 0:
            starts.add(store.rindex(_OPENS, 0, place))
    records = (json.loads(store[start : store.index(_CLOSES, start)] + b"}") for start in sorted(starts))
    return [record for record in records if having in record]


def _index(tasks: list[Any], events: list[Any]) -> _Index:
    by_id = {
        task["id"]: StoredTask(
            str(task["title"]),
            list(map(str, task.get("acceptance") or ())),
            to_time(task.get("createdAt")),
            [],
        )
        for task in tasks
    }
    for event in sorted(events, key=lambda event: event["revision"]):
        if event["taskId"] in by_id:
            by_id[event["taskId"]].moves.append(event["to"])
    creation_times = Counter(task.created_at for task in by_id.values())
    found: _Index = dict(by_id)
    for task_id, task in by_id.items():
        found |= {(None, task.title): task, (task_id, task.title): task}
        if task.created_at and creation_times[task.created_at] == 1:
            found[task.created_at] = task
    return found


def _times_differ(first: datetime | None, second: datetime | None) -> bool:
    return bool(first and second and abs((first - second).total_seconds()) >= 0.001)
