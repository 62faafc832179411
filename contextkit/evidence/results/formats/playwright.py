"""Playwright's JSON."""

from typing import Any, Literal

from pydantic import NonNegativeInt

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.json_shape import Shape, Time, keys, require
from contextkit.evidence.results.tally import INTERRUPTED, Tally

_OUTCOMES: dict[str, TestOutcome] = {"expected": "passed", "unexpected": "failed", "flaky": "flaky"}


class _Error(Shape):
    message: str = ""


class _Attempt(Shape):
    status: str | None = None
    start_time: Time = None
    error: _Error | None = None


class _Test(Shape):
    status: Literal["expected", "unexpected", "flaky", "skipped"]
    expected_status: str | None = None
    project_name: str = ""
    results: list[_Attempt] = []


class _Spec(Shape):
    title: str = ""
    file: str = ""
    tests: list[_Test] = []


class _Suite(Shape):
    title: str = ""
    specs: list[_Spec] = []
    suites: "list[_Suite]" = []


class _Stats(Shape):
    expected: NonNegativeInt = 0
    unexpected: NonNegativeInt = 0
    flaky: NonNegativeInt = 0
    skipped: NonNegativeInt = 0
    start_time: Time = None


class _Run(Shape):
    suites: list[_Suite]
    errors: list[_Error] = []
    stats: _Stats = _Stats()


def read(document: Any, tally: Tally) -> None:
    """List each test once for each project, such as a browser, that ran it."""
    is_marked = keys(document, "config") & {"rootDir", "projects"} or "unexpected" in keys(document, "stats")
    require("suites" in keys(document) and (is_marked or {"config", "errors"} <= keys(document)))
    run = _Run.model_validate(document)
    for file in run.suites:
        _add_suite(file, file.title, [], tally)
    stats = run.stats
    tally.times.add(stats.start_time)
    total = stats.expected + stats.unexpected + stats.flaky + stats.skipped
    tally.totals = total, stats.unexpected, stats.skipped
    for error in run.errors:
        if not error.message.startswith("Error: No tests found"):
            tally.fail_outside_tests(error.message)


def _add_suite(suite: _Suite, file: str, titles: list[str], tally: Tally) -> None:
    for spec in suite.specs:
        for test in spec.tests:
            name = " › ".join([*titles, spec.title]) + (test.project_name and f" [{test.project_name}]")
            outcome = _OUTCOMES.get(test.status, "skipped")
            if outcome == "passed" and test.expected_status == "failed":
                outcome = "skipped"
            message = next((attempt.error.message for attempt in test.results if attempt.error), None)
            tally.add(file, name, outcome, spec.file, message)
            tally.times.update(attempt.start_time for attempt in test.results)
            if any(attempt.status == "interrupted" for attempt in test.results):
                tally.fail(INTERRUPTED)
    for inner in suite.suites:
        _add_suite(inner, file, [*titles, inner.title] if inner.title else titles, tally)
