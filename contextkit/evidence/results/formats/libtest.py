"""The JSON events of Rust's test harness, which cargo-nextest writes too."""

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.formats.cargo import binaries
from contextkit.evidence.results.json_shape import Shape, events
from contextkit.evidence.results.tally import CUT_SHORT, Tally

# `timeout` only warns that a test is slow.
_OUTCOMES: dict[str, TestOutcome] = {"ok": "passed", "failed": "failed", "ignored": "skipped"}


class _Event(Shape):
    type: str
    event: str
    name: str = ""
    stdout: str | None = None
    message: str | None = None


def read(lines: list[str], tally: Tally) -> int:
    """List the tests. Each binary is a ``suite`` that starts and must end."""
    found = dict(events(lines, _Event, tally))
    unfinished = 0
    for number, binary in enumerate(binaries(lines, tally)):
        event = found.get(number)
        if event and event.type == "test" and event.event in _OUTCOMES:
            binary.add(tally, event.name, _OUTCOMES[event.event], event.stdout or event.message or "")
        elif event and event.type == "suite":
            unfinished += 1 if event.event == "started" else -1
            if event.event == "failed":
                tally.fail_outside_tests()
    if unfinished:
        tally.fail(CUT_SHORT)
    return max(found, default=0)
