"""Finds a project's runs, and reads those of other scopes only when a question needs them.

Other scopes are always looked at, whether or not they were loaded, so that a scope has one verdict.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from contextkit.evidence.judge import Judge
from contextkit.evidence.proof.code_history import CodeHistory, Log, TaskKey, Tree
from contextkit.evidence.proof.runs import LATEST, Dating, Run, Timeline
from contextkit.evidence.proof.scope_files import FOLDERS, ever_cited, files_of
from contextkit.evidence.proof.task_work import LOOK_BACK, Work, WorkIndex, periods
from contextkit.evidence.references import RECORDS, Reference
from contextkit.evidence.results.matching import NameIndex
from contextkit.evidence.results.todays_run import ENDINGS, mentions_result
from contextkit.memory.git import Commit
from contextkit.memory.history.task_commits import TaskFinder
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.runs import RunRecord, run_task
from contextkit.memory.models.tasks import Event, Task
from contextkit.memory.models.times import EPOCH, WIDEST_OFFSET, aware, shifted
from contextkit.support.grouping import grouped

_NEIGHBOURS = 4
_CLOCKS_APART = timedelta(days=1)
_A_WHILE = timedelta(hours=1)
_REST_OF_A_SECOND = timedelta(seconds=1) - timedelta.resolution


class _When(NamedTuple):
    at: datetime
    dated_by: Dating
    earliest: datetime


_UNDATED = _When(LATEST, "unknown", EPOCH)


class ProjectRuns:
    """The runs and the work of a project, as one judge sees them."""

    def __init__(self, judge: Judge) -> None:
        self.judge, self.names = judge, NameIndex()
        self.today = Run("", judge.today) if judge.today and judge.as_of is None else None
        self._shared: dict[str, tuple[ProjectRuns, Scope]] = {}

    def share(self, other: "ProjectRuns", scopes: Iterable[Scope]) -> None:
        """Take the runs of some scopes from another state of the project, in which they are the same."""
        self._shared |= {scope.id: (other, scope) for scope in scopes}

    @cached_property
    def history(self) -> CodeHistory | None:
        """What git shows, if the project is in a repository."""
        repository = self.judge.layout.repository
        return (
            CodeHistory(self.judge.layout, repository, self.judge.as_of, self._named_by)
            if repository
            else None
        )

    @property
    def tree(self) -> Tree | None:
        """The repository's files, once it has a commit."""
        return self.history.tree if self.history else None

    def of(self, scope: Scope) -> Timeline:
        """A scope's runs: those that it holds, and those that it cites."""
        source, scope = self._shared.get(scope.id, (self, scope))
        return source.judge.once(scope, "runs", lambda: Timeline(source._find(scope)))

    def has_runs_or_commits(self, scope: Scope) -> bool:
        """Whether a run lists tests, or git reaches back to any task's work. Every doubt needs one."""
        if self.today or self.of(scope).runs:
            return True
        times = [*(event.at for event in scope.events), *(task.created_at for task in scope.tasks)]
        return self.history is not None and self.history.reaches_back_to(
            max(filter(None, times), default=LATEST)
        )

    @cached_property
    def everywhere(self) -> Timeline:
        """The runs of all scopes. This reads them all, so ask only to confirm a reason or a doubt."""
        return Timeline(run for scope in self._scopes for run in self.of(scope).runs)

    def since(self, moment: datetime) -> Timeline:
        """The runs of all scopes from a moment on, with some earlier ones.

        No result was run after it was committed, so scopes that git shows to be older are not read.
        """
        history, start = self.history, shifted(min(moment, datetime.now(UTC)), -_CLOCKS_APART)
        if not (history and history.reaches_back_to(moment) and (log := history.since(start))):
            return self.everywhere

        def read() -> Timeline:
            recent = [scope for scope in self._scopes if not self._predates(scope, history, log)]
            if len(recent) == len(self._scopes):
                return self.everywhere
            return Timeline(run for scope in recent for run in self.of(scope).runs)

        return self.judge.once(log, "runs", read)

    def _predates(self, scope: Scope, history: CodeHistory, log: Log) -> bool:
        """Whether a scope's tasks, and all files that it holds or cites, were committed before a log."""
        born = self._first_created(scope)
        if not (history.tree and born and history.reaches_back_to(born)):  # Then nothing may date its runs.
            return False
        if any(event.at and event.at >= log.since for event in scope.events):  # A log leaves out merges.
            return False
        source, scope = self._shared.get(scope.id, (self, scope))
        cited = ever_cited(source.judge, scope)
        files = (f"{scope.place.folder}/{scope.store_file}", *files_of(source.judge, scope, cited))
        paths = (history.repository.prefix + source.judge.layout.show(file) for file in files)
        return all(path in history.tree.files and not log.touching(path) for path in paths)

    def index(self, runs: Timeline | Run) -> None:
        """Let `names` find the tests of some runs."""

        def add() -> None:
            if isinstance(runs, Timeline):
                self.names.add([*runs.first_pass, *runs.first_skip, *runs.failures])
            else:
                self.names.add(test for result in runs.results for test in result.tests.ids)

        self.judge.once(runs, "indexed", add)

    def neighbours(self, scope: Scope, moment: datetime, *, after: bool = False) -> Iterator[Run]:
        """Other scopes' results among the few that were cited last before a moment, or first after it."""
        if after and moment == LATEST:  # Nothing follows a task that is still open.
            return
        place = bisect_left(self._citations, moment, key=lambda each: each[0])
        start = place if after else max(place - _NEIGHBOURS, 0)
        for at, other, event in self._citations[start : place + _NEIGHBOURS if after else place]:
            if other.id != scope.id:
                yield from self.judge.once(event, "runs", lambda: self._given_with(other, event, at))  # noqa: B023

    def work(self, scope: Scope, task: Task) -> Work | None:
        """A task's work, or None if no event dates it."""

        def make() -> Work | None:
            events = self.judge.once(scope, "histories", scope.histories)[task.id]
            amended = max(
                (each.at for each in self.judge.amendments(scope, task.id) if each.added), default=None
            )
            return Work(scope, task, events, amended, lambda: self.history) if periods(task, events) else None

        return self.judge.once(scope, ("work", task.id), make)

    def citers(self, run: Run) -> list[tuple[Scope, Task]]:
        """The tasks that have cited a run."""
        scopes, ids = (scope for scope in self._scopes if scope.id == run.scope), dict(run.cited_by)
        return [(scope, task) for scope in scopes for task in scope.tasks if task.id in ids]

    def others_in_work(self, work: Work, start: datetime, end: datetime) -> list[Work]:
        """The other tasks, of any scope, that were in work at some time in a period."""
        return [each for each in self.in_work(start, end) if each.key != work.key]

    def in_work(self, start: datetime, end: datetime, scope: Scope | None = None) -> list[Work]:
        """The tasks, of one scope or of any, that were in work at some time in a period."""
        index = self.judge.once(
            scope or self, "all work", lambda: WorkIndex(self._work_in([scope] if scope else self._scopes))
        )
        return index.during(start, end)

    @property
    def _scopes(self) -> Sequence[Scope]:
        return self.judge.every_scope()

    def _work_in(self, scopes: Iterable[Scope]) -> Iterator[Work]:
        tasks = ((scope, task) for scope in scopes for task in scope.tasks if task.status != "cancelled")
        return filter(None, (self.work(scope, task) for scope, task in tasks))

    @cached_property
    def _citations(self) -> list[tuple[datetime, Scope, Event]]:
        """The moves that may have cited a result, going by their words alone."""
        moves = ((scope, e) for scope in self._scopes for e in scope.events if e.evidence_refs)
        found = [(e.at, s, e) for s, e in moves if e.at and any(map(mentions_result, e.evidence_refs))]
        return sorted((each for each in found if each[0] <= (self.judge.as_of or LATEST)), key=lambda e: e[0])

    def _named_by(self, commit: Commit) -> list[TaskKey]:
        return self._finder.named_by(commit) if self._finder else []

    @cached_property
    def _finder(self) -> TaskFinder | None:
        return TaskFinder(self.judge.layout, self._scopes, self.history.repository) if self.history else None

    def _given_with(self, scope: Scope, event: Event, at: datetime) -> list[Run]:
        files = (file for ref in event.evidence_refs for file in self.judge.named_files(scope, ref))
        return [run for file in files if (run := self._run(scope, file, {event.task_id: at}))]

    def _find(self, scope: Scope) -> Iterator[Run]:
        files: dict[str | None, Reference] = {}
        citers: defaultdict[str | None, list[tuple[datetime, str]]] = defaultdict(list)
        references: defaultdict[str | None, set[str]] = defaultdict(set)
        for ref, given in grouped((ref, (at, task)) for task, at, ref in self._cited(scope)).items():
            named = self.judge.named_files(scope, ref) if "." in ref or "/" in ref else ()
            for file in filter(_lists_tests, named):
                files[file.file] = file
                references[file.file].add(ref)
                citers[file.file] += ((at, task) for at, task in given if at and task)
        for name in FOLDERS:
            folder = self.judge.files.find(scope.place.folder, name)
            inside = (
                self.judge.files.under(folder.path, skip=RECORDS)
                if folder and folder.kind == "folder"
                else ()
            )
            for path in (entry.path for name, entry in inside if name.lower().endswith(ENDINGS)):
                if path not in files and _lists_tests(file := self.judge.reference(scope, path)):
                    files[path] = file
        for copies in grouped((_origin(file), file) for file in files.values()).values():
            times = sorted(given for each in copies for given in citers[each.file])
            refs = [ref for each in copies for ref in references[each.file]]
            run = self._run(scope, copies[0], {task: at for at, task in reversed(times)}, refs)
            if run and run.at <= (self.judge.as_of or LATEST):
                yield run

    def _cited(self, scope: Scope) -> Iterable[tuple[str | None, datetime | None, str]]:
        """Each reference that a scope has ever cited, with the task and the time where they are known."""
        yield from ((e.task_id, e.at, ref) for e in scope.events for ref in e.evidence_refs)
        carried = {ref for event in scope.events for ref in event.evidence_refs}
        for task_id, amendments in self.judge.applied(scope).items():
            yield from ((task_id, each.at, ref) for each in amendments for ref in each.added)
            carried.update(ref for each in amendments for ref in each.added)  # The task's own time is older.
        for task in scope.tasks:
            yield from ((task.id, task.updated_at, ref) for ref in task.evidence_refs if ref not in carried)
        yield from ((None, None, ref) for ref in scope.qa_refs)

    def _run(
        self, scope: Scope, file: Reference, citers: dict[str, datetime], refs: Sequence[str] = ()
    ) -> Run | None:
        if not (file.path and file.outcome and file.outcome.tests):
            return None
        started, cited = file.outcome.started, min(citers.values(), default=None)
        if started and started.tzinfo:
            when = _When(started, "started", started)
        else:
            when = _When(cited, "cited", cited) if cited else self._committed(scope, file.path)
            # A time with no offset is taken for UTC, unless it looks like the local time of another zone.
            lag = when.at - aware(started) if started else None
            if started and lag is not None and (timedelta(0) <= lag < _A_WHILE or abs(lag) > WIDEST_OFFSET):
                when = _When(aware(started), "started", aware(started))
        record = file.outcome.run
        made_for = self._task_of(scope, record) if record and record.command else None
        return Run(file.path, (file.outcome,), *when, scope.id, tuple(citers.items()), made_for, tuple(refs))

    def _task_of(self, scope: Scope, record: RunRecord) -> str | None:
        born = self.judge.once(
            scope, "by birth", lambda: grouped((run_task(t).created_at, t) for t in scope.tasks)
        )
        return record.task_among(born.get(record.task.created_at, [])) if record.task else None

    def _first_created(self, scope: Scope) -> datetime | None:
        created = (task.created_at for task in scope.tasks if task.created_at)
        return self.judge.once(scope, "born", lambda: min(created, default=None))

    def _committed(self, scope: Scope, path: str) -> _When:
        """When git first had a file as it is. It was made since the task store's commit before that."""
        history, born = self.history, self._first_created(scope)
        if not (history and born and (log := history.since(shifted(born, -LOOK_BACK)))):
            return _UNDATED
        # A scope's move to done/ adds the file again, and a rerun may have overwritten it.
        versions = list(log.blobs(history.repository.prefix + path))
        added = next((change for change, blob in versions if blob == versions[-1][1]), None)
        if (
            added is None
            or added.at < shifted(born, -LOOK_BACK)
            or not history.reaches_back_to(added.at - timedelta.resolution)
        ):
            return _UNDATED
        stores = log.touching(f"{history.repository.prefix}{scope.path}/{scope.store_file}")
        place = bisect_left(stores, added.order, key=lambda change: change.order)
        # Git drops the fraction of a second. A move in the second of the last commit is taken to precede it.
        earliest = max(stores[place - 1].at + _REST_OF_A_SECOND, born) if place else born
        if added.at == LATEST:
            return _When(LATEST, "unknown", earliest)
        return _When(
            at := added.at + _REST_OF_A_SECOND, "committed", min(earliest, at - timedelta(seconds=1))
        )


def _lists_tests(file: Reference) -> bool:
    return bool(file.outcome and file.outcome.tests)


def _origin(file: Reference) -> object:
    """What the records of one attached result have in common."""
    record = file.outcome and file.outcome.run
    return (
        tuple(each.sha256 for each in record.results)
        if record and record.results and not record.command
        else file.file
    )
