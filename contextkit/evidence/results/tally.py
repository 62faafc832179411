"""Collects what a reader finds, and turns it into a kind by one rule for every format."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from operator import itemgetter
from typing import Literal

from contextkit.evidence.results.cases import (
    COLOUR,
    OUTCOMES,
    PASSES,
    TestId,
    TestList,
    TestOutcome,
    identify,
)
from contextkit.evidence.results.outcome import Outcome, one_line
from contextkit.memory.models.times import aware
from contextkit.support.text import name_some, truncate

MAX_TESTS = 500_000
CUT_SHORT = "cut short"
INTERRUPTED = "the run was interrupted"

_FAILED = OUTCOMES.index("failed")
_FIRST_YEAR = 2000
_MESSAGE_LINES = 5
_LONGEST_LINE = 200


class UnsoundResult(Exception):
    """A file that has a result's format and cannot be read as one."""


class TooManyTests(Exception):
    """A result that lists more than ``MAX_TESTS``."""


class OtherFormat(Exception):
    """A file that has a format's mark and turns out to be something else."""


@dataclass(slots=True)
class Tally:
    """The tests that a reader has met so far.

    Attributes:
        format: The format's name.
        ids: Each test. One that is only appended here has passed, which is the quick way to add many.
        times: Start times, as text or epoch milliseconds.
        fault: A failure of the run that no test accounts for.
        totals: The file's own counts: all, failed and skipped. Its failures always count; the rest only if
            it lists no test.
        verdict: The kind and cause, for a format that the counts do not decide.
    """

    format: str
    ids: list[TestId] = field(default_factory=list)
    times: set[str | float | None] = field(default_factory=set)
    fault: str = ""
    totals: tuple[int, int, int] = (0, 0, 0)
    verdict: tuple[Literal["result", "failed", "file"], str] | None = None
    failures: int = 0
    _outcomes: dict[int, TestOutcome] = field(default_factory=dict)
    _files: dict[int, str | None] = field(default_factory=dict)
    _messages: dict[TestId, str] = field(default_factory=dict)

    def add(
        self, suite: str, name: str, outcome: TestOutcome, file: str | None = None, message: str | None = None
    ) -> None:
        """List one test. A message is kept only for a failure, and only its first lines."""
        place, id = len(self.ids), identify(suite, name)
        refuse_too_many(place + 1)
        self.ids.append(id)
        if outcome != "passed":
            self._outcomes[place] = outcome
            self.failures += outcome == "failed"
            if message and outcome != "skipped":
                self._messages.setdefault(id, _first_lines(message))
        self.set_file(file)

    def add_passes(self, tests: Sequence[tuple[TestId, str | None]], file: str | None) -> None:
        """List many tests that passed, each with its own file or else with ``file``."""
        if file or any(map(itemgetter(1), tests)):
            paths = map(_tidy_path, [own or file for _, own in tests])
            self._files.update(enumerate(paths, len(self.ids)))
        self.ids += map(itemgetter(0), tests)

    def set_file(self, file: str | None) -> None:
        """Give the last test its file."""
        if file:
            self._files[len(self.ids) - 1] = _tidy_path(file)

    def extend(self, other: "Tally") -> None:
        """Take in another run of the same command."""
        for place, id in enumerate(other.ids):
            self.add(
                *id, other._outcomes.get(place, "passed"), other._files.get(place), other._messages.get(id)
            )
        self.times |= other.times
        self.fail(other.fault)
        self.add_totals(*other.totals)

    def add_totals(self, total: int, failed: int, skipped: int) -> None:
        """Add to the file's own counts."""
        self.totals = self.totals[0] + total, self.totals[1] + failed, self.totals[2] + skipped

    def fail(self, fault: str) -> None:
        """Note that the run failed or did not finish. The first cause stays."""
        self.fault = self.fault or fault

    def fail_outside_tests(self, detail: str | None = None) -> None:
        """Note that the runner reports a failure, unless a failed test already explains it."""
        if not self.failures:
            said = one_line(_first_lines(detail or ""))
            self.fail("the run failed outside its tests" + (said and f": {said}"))

    def outcome(self, *, exited_ok: bool = False) -> Outcome:
        """The kind and cause that follow. See ``read_result`` for ``exited_ok``."""
        tests, maybe_rerun = self._list(exited_ok)
        marks = tests.outcomes if self.failures else b""
        failing = [one_line(tests.ids[place].name) for place, code in enumerate(marks) if code == _FAILED]
        total, failed, skipped = len(tests), len(failing), tests.outcomes.count(OUTCOMES.index("skipped"))
        if not total:
            total, failed, skipped = max(self.totals[0], sum(self.totals[1:])), *self.totals[1:]
        elif self.totals[1] and not self.failures:
            failed, total = self.totals[1], max(total, self.totals[0], self.totals[1] + skipped)

        kind: Literal["result", "failed", "empty", "file"]
        if self.verdict:
            kind, cause = self.verdict
        elif failed or self.fault:
            names = f": {name_some(dict.fromkeys(failing), 3)}" if failing else ""
            counted = f"{failed:,} of {total:,} failed{names}" if failed else ""
            rerun = (
                "a later pass has the same name, so it may be a rerun" if 0 < failed == maybe_rerun else ""
            )
            kind, cause = "failed", "; ".join(filter(None, (self.fault, counted, rerun)))
        elif total > skipped:
            kind, cause = (
                "result",
                f"{total - skipped:,} passed" + (f", {skipped:,} skipped" if skipped else ""),
            )
        else:
            kind, cause = "empty", f"no test ran: {total:,} skipped" if total else "no test ran"
        started = _earliest(self.times)
        return Outcome(kind, self.format, total, failed, skipped, tuple(failing), started, cause, tests)

    def _list(self, exited_ok: bool) -> tuple[TestList, int]:
        """The tests, with each that failed listed once, and how many of those passed in the end."""
        ids, codes = self.ids, bytearray(len(self.ids))
        for place, outcome in self._outcomes.items():
            codes[place] = OUTCOMES.index(outcome)
        files = tuple(map(self._files.get, range(len(ids)))) if self._files else ()
        failed = {ids[place] for place, outcome in self._outcomes.items() if outcome == "failed"}
        last = {id: place for place, id in enumerate(ids) if id in failed} if failed else {}
        passed_last = 0
        for place in last.values():
            passed = OUTCOMES[codes[place]] in PASSES
            passed_last += passed
            codes[place] = OUTCOMES.index("flaky" if passed and exited_ok else "failed")
        if failed:
            kept = [place for place, id in enumerate(ids) if last.get(id, place) == place]
            ids, codes = [ids[place] for place in kept], bytearray(codes[place] for place in kept)
            files = files and tuple(files[place] for place in kept)
        return TestList(tuple(ids), bytes(codes), files, self._messages), 0 if exited_ok else passed_last


def refuse_too_many(tests: int) -> None:
    """Stop reading a result that is over the limit."""
    if tests > MAX_TESTS:
        raise TooManyTests


def header_count(attributes: Mapping[str, str], *keys: str) -> int:
    """The sum of some attributes of an XML header. An absent or blank one is 0."""
    total = 0
    for key in keys:
        digits = attributes.get(key, "").strip() or "0"
        if not digits.isdecimal() or len(digits) > 18:
            raise UnsoundResult(f'malformed: {key}="{one_line(attributes[key])}" is no count')
        total += int(digits)
    return total


@lru_cache(maxsize=2**16)
def _tidy_path(file: str | None) -> str | None:
    """Cached, so that all results share one string for a file."""
    return file.replace("\\", "/").removeprefix("./") if file else None


def _first_lines(message: str) -> str:
    lines = COLOUR.sub("", message.lstrip()[:4000]).splitlines()
    kept = [line for line in dict.fromkeys(line.strip() for line in lines) if line][:_MESSAGE_LINES]
    shown = (truncate(line, _LONGEST_LINE) for line in kept)
    return "\n".join("".join(sign if sign.isprintable() else " " for sign in line) for line in shown)


def _earliest(written: Iterable[str | float | None]) -> datetime | None:
    """The first of some times, given as text or epoch milliseconds. A time before 2000 is none."""
    times = (time for value in written if value and (time := _time(value)) and time.year >= _FIRST_YEAR)
    return min(times, key=lambda at: (aware(at), not at.tzinfo), default=None)


def _time(value: str | float) -> datetime | None:
    try:
        if not isinstance(value, str):
            return datetime.fromtimestamp(value / 1000, UTC)
        if value[:4].isdigit():
            return datetime.fromisoformat(value.strip().replace(" UTC", "Z"))
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(value[:100])
    except (ValueError, OverflowError, OSError):
        return None
