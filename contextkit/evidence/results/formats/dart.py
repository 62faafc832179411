"""The events of ``dart test`` and ``flutter test``, with ``--reporter json``."""

from pydantic import Field

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.json_shape import Shape, events
from contextkit.evidence.results.tally import CUT_SHORT, INTERRUPTED, Tally


class _Suite(Shape):
    id: int
    path: str | None = None


class _Test(Shape):
    id: int
    name: str
    suite: int = Field(alias="suiteID")


class _Event(Shape):
    type: str
    suite: _Suite | None = None
    test: _Test | None = None
    test_id: int = Field(-1, alias="testID")
    result: str = ""
    hidden: bool = False
    skipped: bool = False
    error: str = ""
    success: bool | None = None


def read(lines: list[str], tally: Tally) -> int:
    """List the tests of each run in the file."""
    run: list[_Event] = []
    last = 0
    for number, event in events(lines, _Event, tally):
        if event.type == "start" and run:
            _add_run(run, tally)
            run = []
        run.append(event)
        last = number
    _add_run(run, tally)
    return last


def _add_run(run: list[_Event], tally: Tally) -> None:
    """A test can still fail after it is done. Loading a file is a test too, hidden unless it fails."""
    paths = {event.suite.id: event.suite.path or "" for event in run if event.suite}
    outcomes: dict[int, TestOutcome | None] = {}
    errors: dict[int, str] = {}
    for event in run:
        if event.type == "error":
            outcomes[event.test_id] = "failed"
            errors.setdefault(event.test_id, event.error)
        elif event.type == "testDone" and event.result != "success":
            outcomes[event.test_id] = "failed"
        elif event.type == "testDone" and not event.hidden:
            passed: TestOutcome = "flaky" if event.test_id in errors else "passed"
            outcomes[event.test_id] = "skipped" if event.skipped else passed
    for test in (event.test for event in run if event.test):
        if outcome := outcomes.get(test.id):
            path = paths.get(test.suite, "")
            name = path if test.name == f"loading {path}" else test.name
            tally.add(path, name, outcome, path, errors.get(test.id))
    done = next((event for event in run if event.type == "done"), None)
    if not done or done.success is None:
        tally.fail(INTERRUPTED if done else CUT_SHORT)
    elif not done.success:
        tally.fail_outside_tests()
