"""The fields that we read from each runner's JSON, and what they add up to."""

from collections.abc import Iterator
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, NonNegativeInt
from pydantic.alias_generators import to_camel

from contextkit.evidence.results.outcome import CaseTally, Outcome, earliest, one_line

_Time = float | str | None
_NO_PLAYWRIGHT_TESTS = "Error: No tests found"


class _JsonPart(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class _JestTest(_JsonPart):
    status: Literal["passed", "failed", "pending", "skipped", "todo", "disabled", "focused"]
    full_name: str = ""
    title: str = ""


class _JestFile(_JsonPart):
    name: str = ""
    status: str = ""
    start_time: _Time = None
    assertion_results: list[_JestTest] = []


class _JestRun(_JsonPart):
    """Jest, and Vitest, which writes the same fields."""

    num_total_tests: NonNegativeInt = 0
    num_failed_tests: NonNegativeInt = 0
    num_pending_tests: NonNegativeInt = 0
    num_todo_tests: NonNegativeInt = 0
    num_failed_test_suites: NonNegativeInt = 0
    num_runtime_error_test_suites: NonNegativeInt = 0
    success: bool = True
    was_interrupted: bool = False
    start_time: _Time = None
    test_results: list[_JestFile] = []

    def outcome(self) -> Outcome:
        tally = CaseTally("jest-json", times={self.start_time})
        for file in self.test_results:
            tally.times.add(file.start_time)
            before = tally.failed
            for test in file.assertion_results:
                name = test.full_name or test.title
                tally.add(name, failed=test.status == "failed", skipped=test.status != "passed")
            if file.status == "failed" and tally.failed == before:
                tally.add(file.name.replace("\\", "/").rpartition("/")[2], failed=True)
        skipped = self.num_pending_tests + self.num_todo_tests
        tally.add_header(self.num_total_tests, self.num_failed_tests, skipped)
        suites_failed = self.num_failed_test_suites or self.num_runtime_error_test_suites
        if self.was_interrupted:
            tally.fault = "the run was interrupted"
        elif not tally.failed and (suites_failed or (tally.total and not self.success)):
            tally.fault = "the run failed outside its tests"
        return tally.outcome()


class _MochaStats(_JsonPart):
    passes: NonNegativeInt
    failures: NonNegativeInt
    pending: NonNegativeInt = 0
    start: _Time = None


class _MochaTest(_JsonPart):
    full_title: str = ""
    title: str = ""
    err: dict[str, Any] | None = None


class _MochaRun(_JsonPart):
    stats: _MochaStats
    tests: list[_MochaTest] = []
    passes: list[_MochaTest] = []
    failures: list[_MochaTest] = []
    pending: list[_MochaTest] = []

    def outcome(self) -> Outcome:
        stats = self.stats
        tally = CaseTally("mocha-json", times={stats.start})
        # `failures` has the hooks that failed too, which `tests` lacks.
        for test in self.failures or [test for test in self.tests if test.err]:
            tally.add(test.full_title or test.title, failed=True)
        tally.total += len(self.passes) + len(self.pending)
        tally.skipped = len(self.pending)
        tally.add_header(stats.passes + stats.failures + stats.pending, stats.failures, stats.pending)
        return tally.outcome()


class _PlaywrightAttempt(_JsonPart):
    status: str | None = None
    start_time: _Time = None


class _PlaywrightTest(_JsonPart):
    status: Literal["expected", "unexpected", "flaky", "skipped"]
    results: list[_PlaywrightAttempt] = []


class _PlaywrightSpec(_JsonPart):
    title: str = ""
    tests: list[_PlaywrightTest] = []


class _PlaywrightSuite(_JsonPart):
    specs: list[_PlaywrightSpec] = []
    suites: "list[_PlaywrightSuite]" = []


class _PlaywrightStats(_JsonPart):
    expected: NonNegativeInt = 0
    unexpected: NonNegativeInt = 0
    flaky: NonNegativeInt = 0
    skipped: NonNegativeInt = 0
    start_time: _Time = None


class _PlaywrightError(_JsonPart):
    message: str = ""


class _PlaywrightRun(_JsonPart):
    suites: list[_PlaywrightSuite]
    errors: list[_PlaywrightError] = []
    stats: _PlaywrightStats | None = None

    def outcome(self) -> Outcome:
        tally = CaseTally("playwright-json")
        for title, test in _playwright_tests(self.suites):
            tally.add(title, failed=test.status == "unexpected", skipped=test.status == "skipped")
            tally.times.update(attempt.start_time for attempt in test.results)
            if any(attempt.status == "interrupted" for attempt in test.results):
                tally.fault = "the run was interrupted"
        if stats := self.stats:
            tally.times.add(stats.start_time)
            total = stats.expected + stats.unexpected + stats.flaky + stats.skipped
            tally.add_header(total, stats.unexpected, stats.skipped)
        errors = [each.message for each in self.errors if not each.message.startswith(_NO_PLAYWRIGHT_TESTS)]
        if errors and not tally.failed:
            from contextkit.evidence.receipts import strip_colours

            tally.fault = f"the run failed outside its tests: {one_line(strip_colours(errors[0]))}"
        return tally.outcome()


def _playwright_tests(suites: list[_PlaywrightSuite]) -> Iterator[tuple[str, _PlaywrightTest]]:
    for suite in suites:
        yield from ((spec.title, test) for spec in suite.specs for test in spec.tests)
        yield from _playwright_tests(suite.suites)


class _CtrfTest(_JsonPart):
    status: Literal["passed", "failed", "skipped", "pending", "other"]
    name: str = ""
    start: _Time = None


class _CtrfSummary(_JsonPart):
    passed: NonNegativeInt = 0
    failed: NonNegativeInt = 0
    skipped: NonNegativeInt = 0
    pending: NonNegativeInt = 0
    start: _Time = None


class _CtrfResults(_JsonPart):
    summary: _CtrfSummary | None = None
    tests: list[_CtrfTest] = []


class _CtrfRun(_JsonPart):
    results: _CtrfResults

    def outcome(self) -> Outcome:
        tally = CaseTally("ctrf")
        for test in self.results.tests:
            tally.times.add(test.start)
            if test.status != "other":
                tally.add(test.name, failed=test.status == "failed", skipped=test.status != "passed")
        if summary := self.results.summary:
            tally.times.add(summary.start)
            skipped = summary.skipped + summary.pending
            tally.add_header(summary.passed + summary.failed + skipped, summary.failed, skipped)
        return tally.outcome()


class _CompactRun(_JsonPart):
    """The ``summary.json`` of ContextDevKit's compact runner. ``matched``: it found counts in the output."""

    exit_code: int | None
    kind: str | None = None
    matched: bool = False
    passed: NonNegativeInt | None = None
    failed: NonNegativeInt | None = None
    skipped: NonNegativeInt | None = None
    failures: list[Any] = []
    ts: _Time = None

    def outcome(self) -> Outcome:
        passed, failed, skipped = self.passed or 0, self.failed or 0, self.skipped or 0
        names = tuple(one_line(name) for name in self.failures if isinstance(name, str))
        counts = (passed + failed + skipped, failed, skipped)
        run = Outcome("result", "run-summary", *counts, started=earliest([self.ts]))
        if self.exit_code != 0:
            ended = "no exit code" if self.exit_code is None else f"exit code {self.exit_code}"
            counted = f", {failed:,} of {run.total:,} failed" if failed else ""
            return run._replace(kind="failed", failing=names, cause=ended + counted)
        if self.kind != "test":
            return run._replace(kind="file", cause="exit code 0, but not a test run")
        if failed:  # A pipe or `|| true` hides the runner's own exit code.
            cause = f"exit code 0, but {failed:,} of {run.total:,} failed"
            return run._replace(kind="failed", failing=names, cause=cause)
        if not passed and (skipped or self.matched):
            return CaseTally(run.format, skipped, 0, skipped).outcome()._replace(started=run.started)
        return run._replace(cause="exit code 0" + (f", {passed:,} passed" if passed else ""))


SHAPES: dict[str, type[_JestRun | _MochaRun | _PlaywrightRun | _CtrfRun | _CompactRun]] = {
    "jest-json": _JestRun,
    "mocha-json": _MochaRun,
    "playwright-json": _PlaywrightRun,
    "ctrf": _CtrfRun,
    "run-summary": _CompactRun,
}
