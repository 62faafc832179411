"""Runs of tests, in the order in which they happened."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Literal

from contextkit.evidence.results import Outcome, TestId, TestList, TestOutcome
from contextkit.evidence.results.cases import PASSES
from contextkit.memory.models.runs import RunRecord
from contextkit.memory.models.times import EPOCH
from contextkit.support.grouping import grouped

LATEST = datetime.max.replace(tzinfo=UTC)
"""The time of a run that nothing dates: it is not cited, and not yet committed."""
TODAY = "today's run"

Dating = Literal["started", "cited", "committed", "unknown"]


@dataclass(frozen=True, eq=False)
class Run:
    """One result that lists tests, or all of today's together.

    Attributes:
        path: Its file, from the project's root. Empty for today's run.
        results: What its files record.
        at: When it ran. Unless that is its own start time, it ran no later than this.
        dated_by: Where that time comes from.
        earliest: It ran no earlier than this. For a run that only git dates, the commit before.
        scope: The scope that stores or cites it.
        cited_by: The tasks that have cited it, each with the time at which it first did.
        made_for: The task that `prove` ran it for, whether or not that cites it.
        references: The references that name it. Each task that attaches a result cites a record of its own.
    """

    path: str
    results: tuple[Outcome, ...]
    at: datetime = LATEST
    dated_by: Dating = "unknown"
    earliest: datetime = LATEST
    scope: str = ""
    cited_by: tuple[tuple[str, datetime], ...] = ()
    made_for: str | None = None
    references: tuple[str, ...] = ()

    def __str__(self) -> str:
        return os.path.basename(self.path) or TODAY

    def having(self, *outcomes: TestOutcome) -> set[TestId]:
        """Its tests with any of these outcomes."""
        found = self.results[0].tests.having(*outcomes)
        for result in self.results[1:]:
            found |= result.tests.having(*outcomes)
        return found

    def outcome(self, test: TestId) -> TestOutcome | None:
        """How a test ended, or None if it was not run."""
        return _outcomes(self).get(test)

    def passes(self, test: TestId) -> bool:
        """Whether a test passed, if only on a retry."""
        return self.outcome(test) in PASSES

    def lists_suite(self, suite: str) -> bool:
        """Whether it lists any test of a suite."""
        return bool(suite) and suite in self._suites

    def message(self, test: TestId) -> str:
        """The first lines of a test's failure."""
        return next((tests.messages[test] for tests in self._lists if test in tests.messages), "")

    @property
    def record(self) -> RunRecord | None:
        """What else is known of it, if it was stored as a run record."""
        return self.results[0].run

    @cached_property
    def failed(self) -> list[TestId]:
        """The tests that failed."""
        return sorted(self.having("failed"))

    @cached_property
    def skips(self) -> bool:
        """Whether it skips any test."""
        return bool(self.having("skipped"))

    @cached_property
    def is_filtered(self) -> bool:
        """Whether it skips most of its tests, which is how some runners list what a filter leaves out."""
        return 2 * sum(each.skipped for each in self.results) > sum(each.total for each in self.results)

    @cached_property
    def _suites(self) -> set[str]:
        return {test.suite for tests in self._lists for test in tests.ids}

    @property
    def _lists(self) -> list[TestList]:
        return [result.tests for result in self.results]


@lru_cache(maxsize=32)
def _outcomes(run: Run) -> dict[TestId, TestOutcome]:
    """Too large to keep for every run. Of a test that is listed twice, a pass outweighs a skip."""
    found: dict[TestId, TestOutcome] = {}
    for outcome in ("skipped", "passed", "flaky", "failed"):
        found |= dict.fromkeys(run.having(outcome), outcome)
    return found


class Timeline:
    """Some runs, oldest first, and when each test first and last did what."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = sorted(runs, key=lambda run: (run.at, not run.failed, run.path))
        self.failing = [run for run in self.runs if run.failed]

    def __contains__(self, test: TestId) -> bool:
        return test in self.first_pass or test in self.first_skip or test in self.failures

    @cached_property
    def first_pass(self) -> dict[TestId, Run]:
        """The first run that passes each test."""
        return _first(self.runs, *PASSES)

    @cached_property
    def last_pass(self) -> dict[TestId, Run]:
        """The last run that passes each test."""
        return _first(reversed(self.runs), *PASSES)

    @cached_property
    def first_skip(self) -> dict[TestId, Run]:
        """The first run that skips each test."""
        return _first(self.runs, "skipped")

    @cached_property
    def failures(self) -> dict[TestId, list[Run]]:
        """The runs in which each test failed."""
        return dict(grouped((test, run) for run in self.failing for test in run.failed))

    @cached_property
    def failing_in_qa(self) -> list[Run]:
        """The failing runs that `prove` made for no task."""
        return [run for run in self.failing if run.record and run.record.command and not run.record.task]

    def failing_in(self, start: datetime, end: datetime) -> list[Run]:
        """The failing runs that may have run in a period."""
        exact, vague = self._failing_by_dating
        later = (vague[place] for place in range(bisect_left(vague, start, key=_time), len(vague)))
        return [*between(exact, start, end), *takewhile(lambda run: run.earliest <= end, later)]

    def cited_by(self, task_id: str) -> list[Run]:
        """The runs that a task has ever cited."""
        return self._by_citer.get(task_id, [])

    @cached_property
    def _by_citer(self) -> dict[str, list[Run]]:
        return grouped((task_id, run) for run in self.runs for task_id, _ in run.cited_by)

    def named_by(self, reference: str) -> list[Run]:
        """The runs that a reference of their scope names."""
        return self._by_reference.get(reference, [])

    @cached_property
    def _by_reference(self) -> dict[str, list[Run]]:
        return grouped((reference, run) for run in self.runs for reference in run.references)

    def made_for(self, task_id: str) -> list[Run]:
        """The runs that `prove` made for a task."""
        return self._by_task.get(task_id, [])

    @cached_property
    def _by_task(self) -> dict[str | None, list[Run]]:
        return grouped((run.made_for, run) for run in self.runs)

    def first_passed_by(self, run: Run) -> list[TestId]:
        """The tests that no earlier run passes."""
        return self._new.get(run, [])

    def passed_before(self, test: TestId, moment: datetime) -> bool:
        """Whether any run before a moment passes a test."""
        return test in self.first_pass and self.first_pass[test].at < moment

    def last_failure(self, test: TestId, *, before: datetime) -> Run | None:
        """The last run before a moment in which a test failed."""
        runs = self.failures.get(test, [])
        return runs[place - 1] if (place := bisect_left(runs, before, key=_time)) else None

    def passed_after(self, test: TestId, run: Run) -> bool:
        """Whether any run that may be later passes a test."""
        return test in self.last_pass and self.last_pass[test].at >= run.earliest

    @cached_property
    def _failing_by_dating(self) -> tuple[list[Run], list[Run]]:
        """A run that nothing bounds could be any task's, so it matters only if a test of it never passed."""
        exact = [run for run in self.failing if run.earliest == run.at]
        vague = (run for run in self.failing if run.earliest < run.at)
        return exact, [
            r for r in vague if r.earliest > EPOCH or any(t not in self.first_pass for t in r.failed)
        ]

    @cached_property
    def _new(self) -> dict[Run, list[TestId]]:
        return grouped((run, test) for test, run in self.first_pass.items())


def between(runs: Sequence[Run], start: datetime, end: datetime) -> Sequence[Run]:
    """Those of some ordered runs from one moment up to another."""
    return runs[bisect_left(runs, start, key=_time) : bisect_left(runs, end, key=_time)]


def _time(run: Run) -> datetime:
    return run.at


def _first(runs: Iterable[Run], *outcomes: TestOutcome) -> dict[TestId, Run]:
    found: dict[TestId, Run] = {}
    for run in runs:
        found |= dict.fromkeys(run.having(*outcomes).difference(found), run)
    return found
