"""Jest's JSON, which Vitest writes too."""

from typing import Any, Literal

from pydantic import NonNegativeInt

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.json_shape import Shape, Time, keys, require
from contextkit.evidence.results.tally import INTERRUPTED, Tally


class _Test(Shape):
    status: Literal["passed", "failed", "pending", "skipped", "todo", "disabled", "focused"]
    ancestor_titles: list[str] = []
    title: str = ""
    full_name: str = ""
    failure_messages: list[str] | None = None
    invocations: int | None = None
    failing: bool = False

    def outcome(self) -> TestOutcome:
        if self.status == "passed" and not self.failing:
            # Jest counts the attempts, and Vitest keeps the errors of the earlier ones.
            return "flaky" if (self.invocations or 1) > 1 or self.failure_messages else "passed"
        return "failed" if self.status == "failed" else "skipped"


class _File(Shape):
    name: str = ""
    status: str = ""
    message: str | None = None
    start_time: Time = None
    assertion_results: list[_Test] = []


class _Run(Shape):
    num_total_tests: NonNegativeInt = 0
    num_failed_tests: NonNegativeInt = 0
    num_pending_tests: NonNegativeInt = 0
    num_todo_tests: NonNegativeInt = 0
    num_failed_test_suites: NonNegativeInt = 0
    num_runtime_error_test_suites: NonNegativeInt = 0
    success: bool = True
    was_interrupted: bool = False
    start_time: Time = None
    test_results: list[_File] = []


def read(document: Any, tally: Tally) -> None:
    """List each file's tests. A file that failed to load is a failed test, named after the file."""
    require(keys(document) & {"numTotalTests", "numFailedTests"})
    run = _Run.model_validate(document)
    tally.times.add(run.start_time)
    for file in run.test_results:
        tally.times.add(file.start_time)
        before = tally.failures
        for test in file.assertion_results:
            name = " > ".join(filter(None, (*test.ancestor_titles, test.title))) or test.full_name
            tally.add(file.name, name, test.outcome(), file.name, "\n".join(test.failure_messages or ()))
        if file.status == "failed" and tally.failures == before:
            tally.add(file.name, file.name, "failed", file.name, file.message)
    tally.totals = run.num_total_tests, run.num_failed_tests, run.num_pending_tests + run.num_todo_tests
    suites_failed = run.num_failed_test_suites or run.num_runtime_error_test_suites
    if run.was_interrupted:
        tally.fail(INTERRUPTED)
    elif not run.num_failed_tests and (suites_failed or (run.num_total_tests and not run.success)):
        tally.fail_outside_tests()
