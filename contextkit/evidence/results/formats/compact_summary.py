"""The ``summary.json`` of ContextDevKit's compact runner, which has counts and lists no tests."""

from typing import Any

from pydantic import NonNegativeInt

from contextkit.evidence.results.json_shape import Shape, Time, keys, require
from contextkit.evidence.results.outcome import one_line
from contextkit.evidence.results.tally import Tally
from contextkit.support.text import name_some


class _Run(Shape):
    exit_code: int | None
    kind: str | None = None
    matched: bool = False  # It found counts in the output.
    passed: NonNegativeInt | None = None
    failed: NonNegativeInt | None = None
    skipped: NonNegativeInt | None = None
    failures: list[Any] = []
    ts: Time = None


def read(document: Any, tally: Tally) -> None:
    """Judge by the exit code and the counts. Its ``failures`` are lines of output, not names of tests."""
    require("exitCode" in keys(document) and keys(document) & {"kind", "cmd", "fingerprint"})
    run = _Run.model_validate(document)
    passed, failed, skipped = run.passed or 0, run.failed or 0, run.skipped or 0
    tally.totals = passed + failed + skipped, failed, skipped
    tally.times.add(run.ts)
    lines = [one_line(line) for line in run.failures if isinstance(line, str)]
    counted = f"{failed:,} of {tally.totals[0]:,} failed" + (f": {name_some(lines, 3)}" if lines else "")
    if run.exit_code != 0:
        ended = "no exit code" if run.exit_code is None else f"exit code {run.exit_code}"
        tally.verdict = "failed", f"{ended}, {counted}" if failed else ended
    elif run.kind != "test":
        tally.verdict = "file", "exit code 0, but not a test run"
    elif failed:  # A pipe or `|| true` hides the runner's own exit code.
        tally.verdict = "failed", f"exit code 0, but {counted}"
    elif passed:
        tally.verdict = "result", f"exit code 0, {passed:,} passed"
    elif not skipped and not run.matched:
        tally.verdict = "file", "exit code 0, but no count of passes"
