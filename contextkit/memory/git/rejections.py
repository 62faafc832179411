"""What git shows a file to have held when a task was rejected.

Work is committed some time after it is done, and a rebase renumbers events. So the search starts at the first
commit whose task store records the rejection, or at the head if none does, and goes back to the last commit
made before the rejection, but not beyond the one that records the submission. Of those commits, the oldest
that has the file answers. One that already records the next submission shows only the rework.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from contextkit.memory.git.commits import touching
from contextkit.memory.git.repository import Repository

if TYPE_CHECKING:
    from contextkit.memory.models.tasks import Event, Task

_Moves = dict[str, tuple[object, list[str]]]
"""A task's ``createdAt`` and the statuses that it was moved to, in order, by its id, its title and both."""


class Remembered(NamedTuple):
    """A file's content at a rejection, or None if git does not show it."""

    content: bytes | None
    hidden: bool = False
    """Whether the answer lies beyond the end of a shallow clone."""


class _Version(NamedTuple):
    commit: str
    folder: str
    path: str
    blob: str


class Rejections:
    """Answers for any number of files with a few git processes, started at the first question."""

    def __init__(self, repository: Repository, memory: str = "contextkit/memory") -> None:
        self._repository, self._memory = repository, memory
        self._parsed: dict[str, _Moves] = {}
        self._parsed_for = ""

    def content(self, path: str, folder: str, task: "Task", history: Sequence["Event"]) -> Remembered:
        """A file at the last rejection in a task's ``history``. ``folder`` is its scope's, as it is now.

        The content is as git stores it, so compare it with line ends aside.
        """
        rejected = max(n for n, event in enumerate(history, 1) if event.is_rejection)
        offers = [n for n, event in enumerate(history, 1) if event.evidence_refs and n != rejected]
        offered = max((n for n in offers if n < rejected), default=rejected)
        again = min((n for n in offers if n > rejected), default=len(history) + 1)
        folders, submission, rejection, is_reworked = {folder: None}, None, None, False
        for version in self._versions.get(stable_name(folder), ()):
            if (recorded := self._recorded(version, task, history)) is None:
                continue
            folders[version.folder] = None
            if recorded >= rejected:
                rejection, is_reworked = version.commit, recorded >= again
                break
            if recorded >= offered and submission is None:
                submission = version.commit
        start, moment = rejection or self._repository.head(), history[rejected - 1].at
        commits, hidden = self._back(start, submission, moment, past_start=rejection is not None)
        names = [f + path[len(folder) :] for f in folders] if path.startswith(f"{folder}/") else [path]
        for commit in reversed(commits[1:] if is_reworked else commits):
            for name in names:
                if (content := self._repository.read(commit, name)) is not None:
                    return Remembered(content, hidden)
        return Remembered(None, hidden)

    def _back(
        self, commit: str | None, last: str | None, moment: datetime | None, *, past_start: bool
    ) -> tuple[list[str], bool]:
        """First parents from ``commit`` to ``last`` or to ``moment``, and whether the clone ends earlier."""
        commits: list[str] = []
        while commit:
            if (header := self._repository.objects.header(commit)) is None:
                return commits, True
            commits.append(commit)
            is_earlier = moment is None or header.authored <= moment.timestamp()
            if commit == last or (is_earlier and len(commits) > past_start):
                break
            commit = header.parents[0] if header.parents else None
        return commits, False

    @cached_property
    def _versions(self) -> dict[str, list[_Version]]:
        """Every committed version of every task store, oldest first."""
        found = defaultdict(list)
        for commit in touching(self._repository, self._memory, "tasks.json"):
            for path, blob in commit.files.items():
                folder = path.removesuffix("/tasks.json").removesuffix("/pipeline")
                if blob:
                    found[stable_name(folder)].append(_Version(commit.id, folder, path, blob))
        return found

    def _recorded(self, version: _Version, task: "Task", history: Sequence["Event"]) -> int | None:
        """How many of a task's events a store holds. None if it lacks the task, as a namesake's does."""
        if self._parsed_for != (name := stable_name(version.folder)):
            self._parsed, self._parsed_for = {}, name
        if version.blob not in self._parsed:
            self._parsed[version.blob] = _moves(self._repository.content(version.blob, version.path))
        stored = self._parsed[version.blob]
        # A merge can give a task another id, and a person can give it another title.
        names = (f"{task.id} {task.title}", task.title, task.id)
        found = (stored[name] for name in names if name in stored)
        moves = next((moves for created, moves in found if not _differs(created, task.created_at)), None)
        if moves is None:
            return None
        same = (to == event.to_status for to, event in zip(moves, history, strict=False))
        return sum(takewhile(bool, same))


def stable_name(folder: str) -> str:
    """What a scope's folder, or a path in it, keeps when it moves to ``done/`` or takes another number."""
    return re.sub(r"/(?:workflows/done|workflows|done)/WF-[0-9]+", "/WF", folder)


def _differs(stored: object, moment: datetime | None) -> bool:
    try:
        return (
            moment is not None
            and abs((datetime.fromisoformat(str(stored)) - moment).total_seconds()) >= 0.001
        )
    except (ValueError, TypeError):
        return False


def _moves(store: bytes) -> _Moves:
    try:
        content = json.loads(store)
        by_id: _Moves = {task["id"]: (task.get("createdAt"), []) for task in content["tasks"]}
        for event in sorted(content["events"], key=lambda event: event["revision"]):
            by_id[event["taskId"]][1].append(event["to"])
        titles = {task["id"]: task["title"] for task in content["tasks"]}
        by_title = {title: by_id[task_id] for task_id, title in titles.items()}
        return by_id | by_title | {f"{task_id} {title}": by_id[task_id] for task_id, title in titles.items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}  # A commit may hold a broken store, such as one with conflict markers.
