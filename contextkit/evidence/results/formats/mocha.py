"""Mocha's JSON."""

from typing import Any

from pydantic import NonNegativeInt

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.json_shape import Shape, Time, keys, require
from contextkit.evidence.results.tally import Tally


class _Stats(Shape):
    passes: NonNegativeInt
    failures: NonNegativeInt
    pending: NonNegativeInt = 0
    start: Time = None


class _Test(Shape):
    full_title: str = ""
    title: str = ""
    file: str | None = None
    current_retry: int = 0
    err: dict[str, Any] | None = None


class _Run(Shape):
    stats: _Stats
    tests: list[_Test] = []
    passes: list[_Test] = []
    failures: list[_Test] = []
    pending: list[_Test] = []


def read(document: Any, tally: Tally) -> None:
    """List the tests by outcome. ``failures`` has the hooks that failed too, which ``tests`` lacks."""
    require({"passes", "failures"} <= keys(document, "stats"))
    run = _Run.model_validate(document)

    def add(test: _Test, outcome: TestOutcome) -> None:
        message = str((test.err or {}).get("message", ""))
        is_hook = test.title.startswith(('"before ', '"after ')) and '" hook' in test.title
        name = test.file if test.file and is_hook else test.full_title or test.title
        tally.add(test.file or "", name, outcome, test.file, message)

    for test in run.passes:
        add(test, "flaky" if test.current_retry else "passed")
    for test in run.failures or [test for test in run.tests if test.err]:
        add(test, "failed")
    for test in run.pending:
        add(test, "skipped")
    stats = run.stats
    tally.times.add(stats.start)
    tally.totals = stats.passes + stats.failures + stats.pending, stats.failures, stats.pending
