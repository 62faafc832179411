"""Makes a run record from what was read of a run's results, and from how its command ended."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from contextkit.evidence.results import Outcome, Tally, TestId, TooManyTests
from contextkit.memory.models.runs import Command, Link, ResultFile, RunRecord, Suite, TestedFiles, run_task
from contextkit.memory.models.tasks import Task
from contextkit.memory.models.times import CLOCK_TOLERANCE, aware
from contextkit.support.refusals import Refused
from contextkit.writer.redaction import Redactor


class ReadResult(NamedTuple):
    """What one result file records, and the digest of its content."""

    outcome: Outcome
    digest: str


class Execution(NamedTuple):
    """A command that has run in a ``folder``. ``fault`` says why a result that it owed is lacking."""

    arguments: Sequence[str]
    folder: Path
    started: datetime
    seconds: float
    exit_code: int
    tested: TestedFiles | None = None
    fault: str = ""


def run_record(
    root: Path,
    task: Task | None,
    results: Sequence[ReadResult],
    execution: Execution | None = None,
    covers: Sequence[tuple[str, TestId]] = (),
) -> RunRecord:
    """The record of a run. ``covers`` has criteria, each with a test that is stated to cover it."""
    redactor, outcome = Redactor(root), combined([each.outcome for each in results])
    kind, cause, started, command = outcome.kind, outcome.cause, outcome.started, None
    if execution:
        code = execution.exit_code
        ended = f"killed by signal {-code}" if code < 0 else f"exit code {code}"
        if code or execution.fault or kind == "failed":
            found = cause if kind == "failed" else f"although {cause}" if kind == "result" else ""
            kind, cause = "failed", ", ".join(filter(None, (ended, "" if code else execution.fault, found)))
        elif not results:
            cause = f"{ended}, but it showed no test"
        # A result that was only copied from a cache is as old as it says.
        if not (started and started.tzinfo and execution.started - started > CLOCK_TOLERANCE):
            started = execution.started
        arguments, seconds = redactor.arguments(execution.arguments), round(execution.seconds, 3)
        command = Command(arguments=arguments, exit_code=code, seconds=seconds)
    return RunRecord(
        schema_version=1,
        kind=kind,
        cause=redactor.message(cause),
        total=outcome.total,
        failed=outcome.failed,
        skipped=outcome.skipped,
        started=started,
        task=run_task(task) if task else None,
        covers=tuple(
            Link(criterion=criterion, suite=redactor.name(test.suite), name=redactor.name(test.name))
            for criterion, test in covers
        ),
        command=command,
        tested=execution and execution.tested,
        results=tuple(ResultFile(format=each.outcome.format, sha256=each.digest) for each in results),
        suites=tuple(_suites(outcome, redactor, execution.folder if execution else root)),
    )


def combined(outcomes: Sequence[Outcome]) -> Outcome:
    """Several results of one run as one. A failure in any of them is a failure."""
    if len(outcomes) < 2:
        return outcomes[0] if outcomes else Outcome("file", "none")
    tally = Tally("several")
    try:
        for test in (test for outcome in outcomes for test in outcome.tests):
            tally.add(*test.id, test.outcome, test.file, test.message)
    except TooManyTests:
        raise Refused(
            "invalid_input", "the results list too many tests together. Run fewer at once"
        ) from None
    unlisted = [each for each in outcomes if not each.tests]
    total, failed, skipped = (
        sum(getattr(each, n) for each in unlisted) for n in ("total", "failed", "skipped")
    )
    tally.totals = total, failed, skipped
    for each in outcomes:
        if each.kind == "failed" and not each.failing:
            tally.fail(each.cause)
    started = min((each.started for each in outcomes if each.started), key=aware, default=None)
    return tally.outcome()._replace(started=started)


def _suites(outcome: Outcome, redactor: Redactor, folder: Path) -> Iterator[Suite]:
    """In order of name, so that git finds two runs of a suite alike however the runner shuffled them."""
    groups: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    messages: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for (suite, name), ended, file, message in outcome.tests:
        groups[suite, file or ""][ended].append(shown := redactor.name(name))
        if message:
            messages[suite, file or ""][shown] = redactor.message(message)
    for (suite, file), names in sorted(groups.items()):
        by_outcome: dict[str, Any] = {ended: tuple(sorted(each)) for ended, each in names.items()}
        said = messages[suite, file]
        yield Suite(name=redactor.name(suite), file=redactor.file(file, folder), messages=said, **by_outcome)
