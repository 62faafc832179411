"""A task's own tests, and the links from its criteria to tests."""

import re
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from contextkit.evidence.grading import TaskEvidence
from contextkit.evidence.proof.code_history import Change
from contextkit.evidence.proof.project_runs import ProjectRuns
from contextkit.evidence.proof.runs import Run, between
from contextkit.evidence.proof.source_files import Declaration
from contextkit.evidence.proof.task_work import Pointer, Work
from contextkit.evidence.results import TestId, TestOutcome, identify, matching
from contextkit.evidence.results.cases import PASSES
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.tasks import Task
from contextkit.support.grouping import grouped

_ELSEWHERE = re.compile(r"\b(?:on (?:linux|mac)|windows|win 32|mac ?os|darwin|posix)\b")
_MOST_NEW = 50
"""A run with more new tests than this is taken for the first run of an older suite."""


class EarlierCitation(NamedTuple):
    """A run, and another task that had it as its evidence first."""

    run: Run
    task_id: str


def tests_of(project: ProjectRuns, scope: Scope, task: Task) -> "TaskTests | None":
    """What is known of a task's tests. None if no event says when it was in work."""
    work = project.work(scope, task)
    return project.judge.once(work, "tests", lambda: TaskTests(project, work)) if work else None


class TaskTests:
    """One task among the runs.

    `own` is generous, so that a task is not doubted for lack of a test that it may have. Ask `claims` before
    holding one of those tests against it.
    """

    def __init__(self, project: ProjectRuns, work: Work) -> None:
        self.project, self.work, self.task, self.runs = project, work, work.task, project.of(work.scope)

    @property
    def evidence(self) -> TaskEvidence:
        """Its references and its grade."""
        return self.project.judge.tasks(self.work.scope)[self.task.id]

    @cached_property
    def closing(self) -> list[Run]:
        """The runs that its fresh evidence rests on."""
        found = {
            run for each in self.evidence.references if each.fresh for run in self.runs.named_by(each.ref)
        }
        return sorted(found, key=lambda run: (run.at, run.path))

    @cached_property
    def says_tests_passed(self) -> bool:
        """Whether it has a fresh line such as ``12 passed``, or has cited a run that now shows no test."""
        fresh = [each for each in self.evidence.references if each.fresh]
        return (
            any(each.says_pass and each.kind == "statement" for each in fresh)
            or any(each.outcome and each.outcome.run and each.kind == "file" for each in fresh)
            or any(run.record and not run.failed for run in self.runs.cited_by(self.task.id))
        )

    def at_closing(self, test: TestId) -> TestOutcome | None:
        """A test's outcome in the last closing run that ran it."""
        outcomes = [outcome for run in self.closing if (outcome := run.outcome(test))]
        return next(
            (each for each in reversed(outcomes) if each != "skipped"), outcomes[0] if outcomes else None
        )

    def passes_at_closing(self, test: TestId) -> bool:
        """Whether a closing run passes a test."""
        return any(run.passes(test) for run in self.closing)

    def today(self, test: TestId) -> TestOutcome | None:
        """A test's outcome in today's run."""
        run, listed = self.project.today, self.listed_today(test)
        return run.outcome(listed) if run and listed else None

    def listed_today(self, test: TestId) -> TestId | None:
        """A test as today's run lists it: itself, its suite if that failed whole, or itself once moved."""
        run = self.project.today
        if run is None or run.outcome(test):
            return test if run else None
        if whole := next(
            (t for t in run.failed if t.is_whole_suite and matching.is_part_of(test, t.suite)), None
        ):
            return whole
        keys = matching.keys(test)
        named = (each for key in keys[:4] for each in self._names.declared_as(key) if key.count(" ") > 1)
        moved = {t for t in named if run.outcome(t) and t not in self.runs and matching.keys(t)[0] in keys}
        return moved.pop() if len(moved) == 1 else None

    def has_passed(self, test: TestId) -> bool:
        """Whether the runs that stand nearest to the task show a test passing."""
        if any(run.passes(test) or (run.outcome(test) and not run.is_filtered) for run in self.closing):
            return self.passes_at_closing(test)
        return test in self.runs.first_pass or any(run.passes(test) for run in self._other_runs)

    @cached_property
    def links(self) -> dict[str, list[TestId]]:
        """The tests of each criterion. Several by name are the cases of one test, or are all new."""
        return {text: self.stated.get(text) or self._named_by(text) for text in self.task.acceptance}

    @cached_property
    def stated(self) -> dict[str, list[TestId]]:
        """The tests that `prove` was last told cover each criterion, by its text."""
        found: dict[str, list[TestId]] = {}
        for run in self.runs.made_for(self.task.id):
            covers = run.record.covers if run.record else ()
            found |= grouped((link.criterion, identify(link.suite, link.name)) for link in covers)
        return {text: sorted(tests) for text, tests in found.items() if text in self.task.acceptance}

    def is_new(self, test: TestId) -> bool:
        """Whether it wrote a test, made it pass, or is the first to pass it."""
        return test in self.new_tests or test in self._fixed

    def is_borrowed(self, test: TestId) -> bool:
        """Whether a test is only linked to it, and was new with an earlier task. That proves no work."""
        if self.is_new(test):
            return False
        first = self.project.everywhere.first_pass.get(test)
        others = (tests_of(self.project, *each) for each in (self.project.citers(first) if first else ()))
        return any(e and e.work.end <= self.work.start and test in e.new_tests for e in others)

    @cached_property
    def linked(self) -> set[TestId]:
        """The tests that any criterion names."""
        return {test for tests in self.links.values() for test in tests}

    @cached_property
    def own(self) -> list[TestId]:
        """The tests that its criteria name, that it wrote, that it made pass, or that it is first to pass."""
        return sorted(self.linked | self._without_other_tasks_tests({*self.new_tests, *self._fixed}))

    @cached_property
    def is_known(self) -> bool:
        """Whether its own tests can be told. They cannot if its run is the first of a large suite."""
        return bool(self.written) or len(self._first_passed) <= _MOST_NEW

    @cached_property
    def written(self) -> dict[TestId, Declaration]:
        """The tests that its commits added or changed, as far as some run lists them."""
        found: dict[TestId, Declaration] = {}
        for change in self.work.changes:
            edited = (*change.tests.added, *change.tests.changed)
            tests = {test: declared for declared in edited for test in self._declared_as(declared)}
            # A commit that names no task may be another's, on a branch that its closing run did not see.
            if self.work.key in change.tasks or not self.closing or any(map(self.at_closing, tests)):
                found |= tests
        return found

    @cached_property
    def earlier_citation(self) -> EarlierCitation | None:
        """A run that it has cited, and a task that cited that run before this one was started."""
        cited = ((run, *each) for run in self.runs.cited_by(self.task.id) for each in run.cited_by)
        return next(
            (EarlierCitation(run, other) for run, other, at in cited if run.at <= at < self.work.start), None
        )

    @cached_property
    def added_later(self) -> list[Run]:
        """Those of its closing runs that were made, and added to its evidence, after it was closed."""
        return [run for run in self.closing if self._cited_at(run) > self.work.end < run.at]

    @cached_property
    def proved_again(self) -> set[TestId]:
        """The tests that are first passed by a run that was added to its evidence after it was closed."""
        own = (run for run in self.added_later if self._cited_at(run) == min(at for _, at in run.cited_by))
        new = ((test, run) for run in own for test in self.runs.first_passed_by(run))
        return {test for test, run in new if not self.project.everywhere.passed_before(test, run.at)}

    @cached_property
    def untraceable(self) -> list[TestId]:
        """The tests that are new in its closing runs, and have no source to be found or cannot run here."""
        skips = (test for run in self.closing if not run.is_filtered for test in run.having("skipped"))
        new = self._not_passed_by_neighbours(
            (t for t in skips if self.runs.first_skip[t] in self.closing), self.work.start
        )
        found = (t for t in (*self._first_passed, *new) if not self.source(t) or self.runs_elsewhere(t))
        return list(found) if self.is_known else []

    def source(self, test: TestId) -> Declaration | None:
        """Where the repository declares a test now."""
        if (tree := self.project.tree) is None:
            return None
        if (then := self.written.get(test)) and (
            now := tree.declared(then.path, tree.files.get(then.path)).get(then.key)
        ):
            return now
        found = next(filter(None, map(tree.declared_as, matching.keys(test))), [])
        return max(found, key=lambda each: _fit(test, each.path), default=None)

    def runs_elsewhere(self, test: TestId) -> bool:
        """Whether a test was written to run only on another platform. A later condition is no excuse."""
        declared = self.written.get(test) or self.source(test)
        return bool((declared and declared.is_conditional) or _ELSEWHERE.search(matching.key(test.name)))

    def file(self, test: TestId) -> str | None:
        """The file that declares a test, or did when the task wrote it."""
        declared = self.written.get(test) or self.source(test)
        return declared.path if declared else None

    def added_by(self, test: TestId) -> Change | None:
        """The recent commit that added a test which is still there."""
        declared, log = self.source(test), self.work.log
        recent = (
            (c for c in log.touching(declared.path) if c.at >= self.work.earliest) if declared and log else ()
        )
        return next(
            (c for c in recent if any(declared and declared.key == e.key for e in c.tests.added)), None
        )

    def passed_before(self, test: TestId, moment: datetime) -> bool:
        """Whether any run before a moment passes a test. Other scopes are read only if this one has none."""
        return self.runs.passed_before(test, moment) or self.project.everywhere.passed_before(test, moment)

    def ever_passed(self, test: TestId) -> bool:
        """The same for a run of any time."""
        return test in self.runs.first_pass or test in self.project.everywhere.first_pass

    @cached_property
    def _other_runs(self) -> list[Run]:
        """Today's run and, for a task that cites none, the next runs of other scopes."""
        later = () if self.closing else self.project.neighbours(self.work.scope, self.work.end, after=True)
        return [*later, *filter(None, [self.project.today])]

    def _listed(self, found: Iterable[TestId]) -> list[TestId]:
        return sorted(t for t in found if t in self.runs or any(run.outcome(t) for run in self._other_runs))

    @cached_property
    def _names(self) -> matching.NameIndex:
        self.project.index(self.runs)
        for run in self._other_runs:
            self.project.index(run)
        return self.project.names

    def _declared_as(self, declared: Declaration) -> list[TestId]:
        """The tests of a declaration. Its name may be in use in other files too."""
        tests = self._listed(self._names.declared_as(declared.key))
        ranks = {t: (_fit(t, declared.path), not self.runs.passed_before(t, self.work.start)) for t in tests}
        best = max(ranks.values(), default=None)
        return [test for test in tests if ranks[test] == best]

    def _named_by(self, criterion: str) -> list[TestId]:
        tests = self._listed(self._names.saying(criterion))
        if new := [test for test in tests if test in self.new_tests]:
            return new
        # An older test is named only by words that fit no other.
        is_one = len({(test.suite, matching.keys(test)[0]) for test in tests}) == 1
        return tests if is_one and len(matching.words(criterion)) > 1 else []

    @cached_property
    def new_tests(self) -> set[TestId]:
        """What git shows that it wrote, or else what the runs show to be new."""
        if any(map(self.has_passed, self.written)):
            return {*self.written, *self.proved_again}
        found = [test for test in self._first_passed if self.is_known or self.work.is_hinted(test, None)]
        return {*self.written, *filter(self._may_have_written, found), *self.proved_again}

    @cached_property
    def _first_passed(self) -> list[TestId]:
        """The tests that its closing runs pass, and that no run passed before it was in work."""
        work = self.work
        during = [run for period in work.periods for run in between(self.runs.runs, *period)]
        # A file that is overwritten by each run starts after the tasks that cite it were closed.
        first = {*during, *(run for run in self.closing if self._cited_at(run) <= work.end)}
        new = [
            test for run in first for test in self.runs.first_passed_by(run) if self.passes_at_closing(test)
        ]
        return self._not_passed_by_neighbours(new, min([work.start, *(run.at for run in self.closing)]))

    @cached_property
    def _fixed(self) -> list[TestId]:
        """The tests that failed while it was in work, and then passed."""
        failing = (run for period in self.work.periods for run in self.runs.failing_in(*period))
        tests = {test for run in failing for test in run.failed if self.passes_at_closing(test)}
        return list(tests) if len(tests) <= _MOST_NEW else []

    def _not_passed_by_neighbours(self, tests: Iterable[TestId], moment: datetime) -> list[TestId]:
        found = set(tests)
        for run in self.project.neighbours(self.work.scope, moment) if found else ():
            if all(run.path != own.path for own in self.closing):
                found -= run.having(*PASSES)
        return sorted(found)

    def _may_have_written(self, test: TestId) -> bool:
        work = self.work
        if not (self.earlier_citation or work.log):
            return True
        pointer = work.pointer(test, self.file(test))
        if pointer is Pointer.TEST:
            return True
        if (cited := self.earlier_citation) and cited.run.passes(test):
            # Work that is recorded afterwards may rightly share the run of the task that was recorded first.
            return self._has_better_claim(test, pointer, than=cited.task_id)
        if work.log and self.source(test):
            commit = self.added_by(test)
            return commit is not None and (
                not work.is_anothers(commit) or work.shared_words(test) + pointer > 1
            )
        return True

    def _has_better_claim(self, test: TestId, mine: Pointer, *, than: str) -> bool:
        scope = self.work.scope
        other = self.project.work(scope, next(task for task in scope.tasks if task.id == than))
        theirs = (other.pointer(test, self.file(test)), other.shared_words(test)) if other else (0, 0)
        shared = 0 if self.work.hints else self.work.shared_words(test)
        return (mine, shared) > max(theirs, (Pointer.NONE, 0))

    def _without_other_tasks_tests(self, tests: set[TestId]) -> set[TestId]:
        """Leave out the tests to which another task that shares its run or its commit has a better claim."""
        work, scope = self.work, self.work.scope
        files = {test: self.written[test].path if test in self.written else None for test in tests}
        hinted = {test for test in tests if work.is_hinted(test, files[test])}
        sharing = any(other != self.task.id for run in self.closing for other, _ in run.cited_by)
        if not (hinted or sharing):
            return tests

        def topics() -> dict[tuple[str, ...], list[str]]:
            return grouped(
                (matching.topic(hint), task.id) for task in scope.tasks for hint in task.touch_hints
            )

        def is_anothers(test: TestId) -> bool:
            pointer = work.pointer(test, files[test])
            if sharing and pointer is Pointer.AGAINST:
                return True
            topic = matching.topic(files[test] or matching.likely_file(test))
            others = self.project.judge.once(scope, "topics", topics).get(topic, []) if topic else []
            return (
                bool(hinted or (sharing and work.hints))
                and pointer is not Pointer.TEST
                and any(each != self.task.id for each in others)
            )

        return {test for test in tests if test in hinted or not is_anothers(test)}

    def _cited_at(self, run: Run) -> datetime:
        return next((at for task_id, at in run.cited_by if task_id == self.task.id), self.work.end)


def _fit(test: TestId, path: str) -> tuple[bool, bool]:
    return matching.is_file_of(test, path), matching.mentions_topic(test, path)
