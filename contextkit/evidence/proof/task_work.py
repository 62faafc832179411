"""When a task was in work, which commits are its own, and how plainly it points to a test."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from enum import IntEnum
from functools import cached_property
from itertools import takewhile

from contextkit.evidence.proof import source_files
from contextkit.evidence.proof.code_history import Change, CodeHistory, Log, blob_of, first_from
from contextkit.evidence.proof.runs import LATEST, Run
from contextkit.evidence.results import TestId, matching
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.tasks import Event, Task
from contextkit.memory.models.times import shifted
from contextkit.support.grouping import grouped

Period = tuple[datetime, datetime]

_IN_WORK = ("working", "testing", "blocked")
LOOK_BACK = timedelta(days=7)
"""How long before a task was added its work may have been done."""
_NEARBY = 10
_LONG = timedelta(days=30)


class Pointer(IntEnum):
    """How plainly a task points to a test."""

    AGAINST = -1
    """Its commits are known, and they wrote no test."""
    NONE = 0
    FILE = 1
    """Its touch hints or commits name the test's file, or the file that is tested."""
    TEST = 2
    """Its criteria or feedback name the test, or a commit that names the task added it."""


class Work:
    """One task's work. Where git does not show it, it has no commits.

    Attributes:
        periods: Each stretch from its start to its closing or its return to the backlog.
        settled: When it was closed or, if that is later, last given new evidence.
    """

    def __init__(
        self,
        scope: Scope,
        task: Task,
        events: Sequence[Event],
        amended: datetime | None,
        history: Callable[[], CodeHistory | None],
    ) -> None:
        self.scope, self.task, self.events, self.key = scope, task, events, (scope.id, task.id)
        self.periods = periods(task, events)
        self.start, self.end = self.periods[0][0], self.periods[-1][1]
        self.settled = max(self.end, amended or self.end)
        self.earliest = shifted(min(task.created_at or self.start, self.start), -LOOK_BACK)
        self._get_history = history

    def is_rejected_after(self, run: Run) -> bool:
        """Whether a rejection may be its next move after a run."""
        later = [event for event in self.events if event.at and event.at >= run.earliest]
        meanwhile = sum(event.at <= run.at for event in later if event.at)
        return any(event.is_rejection for event in later[: meanwhile + (run.earliest == run.at)])

    def resumed_after(self, run: Run) -> datetime | None:
        """When its rework began, if it was rejected on a run."""
        starts = (start for start, _ in self.periods[1:] if start > run.earliest)
        return next(starts, None) if self.is_rejected_after(run) else None

    @property
    def _history(self) -> CodeHistory | None:
        """Git is not started until it is needed."""
        return self._get_history()

    @cached_property
    def log(self) -> Log | None:
        """The commits from before it was added, if git has them."""
        history = self._history
        return history.since(self.earliest) if history and history.reaches_back_to(self.start) else None

    @cached_property
    def store(self) -> str:
        """Its task store, from the top of the repository."""
        return self.from_top(f"{self.scope.path}/{self.scope.store_file}")

    def from_top(self, path: str) -> str:
        """A path from the project's root, as git has it."""
        return self._history.repository.prefix + path if self._history else path

    def from_root(self, path: str) -> str:
        """The reverse of `from_top`."""
        return path.removeprefix(self._history.repository.prefix) if self._history else path

    def is_anothers(self, change: Change) -> bool:
        """Whether a commit names other tasks, and not this one."""
        return bool(change.tasks) and self.key not in change.tasks

    @cached_property
    def recording(self) -> Change | None:
        """The commit that records its closing. After a squash it holds all the work, whatever it says."""
        return self._records(self.end)

    def came_in_with(self, other: "Work") -> bool:
        """Whether one commit records the closing of both."""
        if self._may_record_closing.isdisjoint(other._may_record_closing):
            return False
        return self.recording is not None and self.recording is other.recording

    @cached_property
    def _may_record_closing(self) -> set[Change]:
        return set(self._may_record(self.end))

    def _records(self, moment: datetime) -> Change | None:
        """The commit that records its move at a moment. Finding it may mean reading a whole store."""
        event = next((each for each in reversed(self.events) if each.at == moment), None)
        if not (self._history and self._history.tree and event):
            return None
        text, candidates = self._history.tree.text, self._may_record(moment)
        # Within the same second, only the store can tell which came first. Its new events are at its end.
        found = (c for c in candidates if c.at > moment or text(blob_of(c, self.store)).rfind(event.id) >= 0)
        return next(found, None)

    def _may_record(self, moment: datetime) -> Sequence[Change]:
        """The changes to its store in a moment's second, and the first after that."""
        versions = self.log.touching(self.store) if self.log else []
        after = bisect_right(versions, moment, key=lambda change: change.at)
        return versions[first_from(versions, moment) : after + 1]

    @cached_property
    def named(self) -> list[Change]:
        """The commits that name it and change more than the project's memory, however late."""
        found = self.log.naming(self.key) if self.log else []
        return [change for change in found if change.at >= self.earliest]

    @cached_property
    def changes(self) -> list[Change]:
        """The commits that may hold its work: they name it, or are of its time and name no other task."""
        if self.log is None:
            return []
        found = [
            c for c in self.named if c.at <= self.settled or (self.recording and c.at <= self.recording.at)
        ]
        for start, end in self.periods:
            found += self._unclaimed(self.log.between(start, end))
            if set(self._unclaimed(self._may_record(end))).difference(found) and (
                record := self._records(end)
            ):
                found += self._unclaimed([record])
        return sorted(set(found or self.named[:1] or self._nearby(self.log)), key=lambda change: change.order)

    @cached_property
    def paths(self) -> set[str]:
        """The files that those commits changed."""
        return {path for change in self.changes for path in change.paths}

    @cached_property
    def hints(self) -> list[str]:
        """Its touch hints that look like paths."""
        hints = (hint.replace("\\", "/").removeprefix("./").strip("/") for hint in self.task.touch_hints)
        return [hint for hint in hints if re.fullmatch(r"\S*[./]\S*", hint)]

    def wrote(self, test: TestId) -> bool:
        """Whether one of its commits added a test of this name."""
        return not self._added.isdisjoint(matching.keys(test))

    @cached_property
    def _added(self) -> set[str]:
        return {test.key for change in self.changes for test in change.tests.added}

    def is_hinted(self, test: TestId, file: str | None) -> bool:
        """Whether a touch hint names a test's file, or the file that it tests."""
        return any(is_about(hint, test, file) for hint in self.hints)

    def pointer(self, test: TestId, file: str | None) -> Pointer:
        """How plainly it points to a test, which is declared in ``file`` if that is known."""
        keys, said = matching.keys(test), matching.words(test.suite) + matching.words(test.name)
        criteria = (matching.words(criterion) for criterion in self.task.acceptance)
        if (
            any(key in self._added_by_name for key in keys)
            or any(len(wanted) > 1 and matching.in_order(wanted, said) for wanted in criteria)
            or any(f" {key} " in self._feedback for key in keys if key.count(" ") > (key != keys[0]))
        ):
            return Pointer.TEST
        commits = [change for change in self.changes if change in self.named]
        if self.is_hinted(test, file) or any(is_about(p, test, file) for c in commits for p in c.paths):
            return Pointer.FILE
        is_known = any(change.code for change in commits) and not any(map(touches_tests, commits))
        return Pointer.AGAINST if is_known else Pointer.NONE

    def shared_words(self, test: TestId) -> int:
        """How many words of a test's name are also in its title or criteria."""
        return len(matching.stems(f"{test.suite.rpartition('/')[2]} {test.name}") & self._stems)

    @cached_property
    def _stems(self) -> set[str]:
        return matching.stems(" ".join((self.task.title, *self.task.acceptance)))

    @cached_property
    def _feedback(self) -> str:
        return (
            f" {' | '.join(matching.key(e.note[:4000]) for e in self.events if e.is_rejection and e.note)} "
        )

    @cached_property
    def _added_by_name(self) -> set[str]:
        alone = (change for change in self.changes if change.tasks == [self.key])
        return {test.key for change in alone for test in change.tests.added}

    def _unclaimed(self, changes: Sequence[Change]) -> list[Change]:
        return [change for change in changes if change.paths and not self.is_anothers(change)]

    def _nearby(self, log: Log) -> list[Change]:
        """Work may be committed before it is recorded, or after: next to it, or near it and on its topic."""
        start = first_from(log.changes, self.start)
        before = log.changes[max(start - _NEARBY, first_from(log.changes, self.earliest)) : start][::-1]
        may_follow = [c for each in self._may_record_closing for c in log.after(each, _NEARBY)]
        is_any_after = self._unclaimed(list(filter(_moves_no_task, may_follow)))
        after = log.after(self.recording, _NEARBY) if is_any_after and self.recording else []
        sides, title = (before, after), matching.stems(self.task.title)
        found = [change for side in sides for change in takewhile(_moves_no_task, side)]
        near = (change for side in sides for change in side if _moves_no_task(change))
        return self._unclaimed(
            [*found, *(c for c in near if len(matching.stems(c.commit.message) & title) > 1)]
        )


class WorkIndex:
    """Finds the tasks that were in work in a period, without looking at those of other months."""

    def __init__(self, works: Iterable[Work]) -> None:
        by_length = grouped((work.end - work.start > _LONG, work) for work in sorted(works, key=_start))
        self._long, self._short = by_length[True], by_length[False]

    def during(self, start: datetime, end: datetime) -> list[Work]:
        """Those that were in work at some time from one moment to another."""
        first = bisect_left(self._short, shifted(start, -_LONG), key=_start)
        near = (*self._long, *self._short[first : bisect_right(self._short, end, key=_start)])
        return [work for work in near if any(a <= end and start <= b for a, b in work.periods)]


def _start(work: Work) -> datetime:
    return work.start


def periods(task: Task, events: Sequence[Event]) -> list[Period]:
    """The stretches in which a task was in work. One that is still open never ends."""
    found: list[Period] = []
    start = task.created_at if events and events[0].from_status in _IN_WORK else None
    for event in events:
        if event.at and event.to_status in _IN_WORK:
            start = start or event.at
        elif event.at and start:
            found.append((start, max(start, event.at)))
            start = None
    return [*found, (start, LATEST)] if start else found


def is_about(path: str, test: TestId, file: str | None) -> bool:
    """Whether a path is a test's file, or has the same topic."""
    if file and (f"/{file}".endswith(f"/{path}") or matching.topic(file) == matching.topic(path) != ()):
        return True
    return not source_files.is_docs(path) and matching.mentions_topic(test, path)


def touches_tests(change: Change) -> bool:
    """Whether a commit changed a test, or any file that belongs to the tests."""
    return any(change.tests) or any(map(source_files.is_test_file, change.paths))


def _moves_no_task(change: Change) -> bool:
    return not any(path.endswith("/tasks.json") for path in change.commit.files)
