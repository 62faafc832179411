"""The Common Test Report Format."""

from typing import Any, Literal

from pydantic import NonNegativeInt

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.json_shape import Shape, Time, keys, require
from contextkit.evidence.results.tally import Tally


class _Test(Shape):
    status: Literal["passed", "failed", "skipped", "pending", "other"]
    name: str = ""
    suite: str | list[str] | None = None
    file_path: str | None = None
    message: str | None = None
    flaky: bool | None = None
    start: Time = None

    def outcome(self) -> TestOutcome:
        if self.status == "passed":
            return "flaky" if self.flaky else "passed"
        return "failed" if self.status == "failed" else "skipped"


class _Summary(Shape):
    passed: NonNegativeInt = 0
    failed: NonNegativeInt = 0
    skipped: NonNegativeInt = 0
    pending: NonNegativeInt = 0
    start: Time = None


class _Results(Shape):
    summary: _Summary = _Summary()
    tests: list[_Test] = []


class _Run(Shape):
    results: _Results


def read(document: Any, tally: Tally) -> None:
    """List the tests. One whose status is ``other`` is in no count."""
    require(
        "reportFormat" in keys(document) or len(keys(document, "results") & {"tool", "summary", "tests"}) > 1
    )
    results = _Run.model_validate(document).results
    for test in results.tests:
        tally.times.add(test.start)
        if test.status != "other":
            suite = " > ".join(test.suite) if isinstance(test.suite, list) else test.suite
            tally.add(suite or test.file_path or "", test.name, test.outcome(), test.file_path, test.message)
    summary = results.summary
    tally.times.add(summary.start)
    skipped = summary.skipped + summary.pending
    tally.totals = summary.passed + summary.failed + skipped, summary.failed, skipped
