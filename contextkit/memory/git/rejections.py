"""What git shows a file to have held when a task was rejected.

Work is committed some time after it is done, and a rebase renumbers events. So the search starts at the first
commit whose task store records the rejection, or at the head if none does, and goes back to the last commit
made before the rejection, but not beyond the one that records the submission. Of those commits, the oldest
that has the file answers. One that already records the next submission shows only the rework.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from contextkit.memory.git.commits import touching
from contextkit.memory.git.repository import Repository
from contextkit.memory.git.stored_tasks import StoredTasks
from contextkit.memory.models.tasks import Event, Task


class AtRejection(NamedTuple):
    """Where git shows the files of a rejected task. Tasks that were committed together have the same one."""

    commits: tuple[str, ...]
    """Oldest first."""
    folders: tuple[str, ...]
    """The scope's folder as it is now, and then as it was."""
    hidden: bool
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
        self._stored = StoredTasks(repository)

    def find(self, folder: str, task: Task, history: Sequence[Event]) -> AtRejection:
        """The commits of the last rejection in a task's ``history``. ``folder`` is its scope's, as of now."""
        rejected = max(n for n, event in enumerate(history, 1) if event.is_rejection)
        offers = [n for n, event in enumerate(history, 1) if event.evidence_refs and n != rejected]
        offered = max((n for n in offers if n < rejected), default=rejected)
        again = min((n for n in offers if n > rejected), default=len(history) + 1)
        folders = {folder: None}

        def first_recording(count: int) -> tuple[str | None, int]:
            """The first commit that has so many of the task's events, and how many it has."""
            for version in self._versions_from(folder, task, history[:count]):
                if (recorded := self._events_recorded(version, task, history)) is not None:
                    folders[version.folder] = None
                    if recorded >= count:
                        return version.commit, recorded
            return None, 0

        submission, recorded = first_recording(offered)
        rejection = None
        if recorded >= rejected:
            rejection, submission = submission, None
        elif submission:
            rejection, recorded = first_recording(rejected)
        start, moment = rejection or self._repository.head(), history[rejected - 1].at
        commits, hidden = self._first_parents(start, submission, moment, past_start=rejection is not None)
        is_reworked = recorded >= again
        return AtRejection(tuple(reversed(commits[is_reworked:])), tuple(folders), hidden)

    def content(self, path: str, at: AtRejection) -> bytes | None:
        """A file as git stored it then, so compare it with line ends aside. None if git does not show it."""
        folder = at.folders[0]
        names = [f + path[len(folder) :] for f in at.folders] if path.startswith(f"{folder}/") else [path]
        found = (self._repository.read(commit, name) for commit in at.commits for name in names)
        return next((content for content in found if content is not None), None)

    def _versions_from(self, folder: str, task: Task, events: Sequence[Event]) -> list[_Version]:
        """The versions of a store that may record all these events, after the last in each earlier folder."""

        def committed(version: _Version) -> int:
            header = self._repository.objects.header(version.commit)
            return header.committed if header else 0

        versions, moment = self._versions.get(stable_name(folder), []), events[-1].at
        first = bisect_left(versions, int(moment.timestamp()), key=committed) if moment else 0
        # The clock that dated the event may have been ahead of the one that dated the commit.
        while first and (self._events_recorded(versions[first - 1], task, events) or 0) == len(events):
            first -= 1
        return [*{version.folder: version for version in versions[:first]}.values(), *versions[first:]]

    def _first_parents(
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

    def _events_recorded(self, version: _Version, task: Task, history: Sequence[Event]) -> int | None:
        """How many of a task's events a store holds. None if it lacks the task, as a namesake's does."""
        if (stored := self._stored.find(task, version.blob, version.path)) is None:
            return None
        same = (to == event.to_status for to, event in zip(stored.moves, history, strict=False))
        return sum(takewhile(bool, same))


def stable_name(folder: str) -> str:
    """What a scope's folder, or a path in it, keeps when it moves to ``done/`` or takes another number."""
    return re.sub(r"/(?:workflows/done|workflows|done)/WF-[0-9]+", "/WF", folder)
