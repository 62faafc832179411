"""What a result file records, and the one rule that turns its counts into a kind."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from contextkit.memory.models.times import aware
from contextkit.support.text import name_some, truncate

_FIRST_YEAR = 2000
_LONGEST_NAME = 100


class Outcome(NamedTuple):
    """What one file records.

    Attributes:
        kind: ``result`` for a pass, ``failed``, ``empty`` if no test ran, or ``file`` if it proves no pass.
        format: The format's name, such as ``junit-xml``.
        total: How many tests it lists, the failed and the skipped included.
        failed: How many of them failed or had an error.
        skipped: How many did not run, or were allowed to fail.
        failing: The names of those that failed.
        started: The earliest start time, naive if the file gives no offset.
        cause: The reason for the kind, in a lead's words.
    """

    kind: Literal["result", "failed", "empty", "file"]
    format: str
    total: int = 0
    failed: int = 0
    skipped: int = 0
    failing: tuple[str, ...] = ()
    started: datetime | None = None
    cause: str = ""


@dataclass(slots=True)
class CaseTally:
    """The tests that a reader has met so far. ``fault`` is a failure of the run that no test accounts for."""

    format: str
    total: int = 0
    failed: int = 0
    skipped: int = 0
    failing: list[str] = field(default_factory=list)
    times: set[str | float | None] = field(default_factory=set)
    fault: str = ""

    def add(self, name: str, *, failed: bool = False, skipped: bool = False) -> None:
        """Count one test. A failure outranks a skip."""
        self.total += 1
        if failed:
            self.failed += 1
            self.failing.append(one_line(name) or "(unnamed)")
        elif skipped:
            self.skipped += 1

    def add_header(self, total: int, failed: int, skipped: int) -> None:
        """Weigh the file's own totals. Its failures always count; the rest only if it lists no test."""
        if not self.total:
            self.total, self.failed, self.skipped = max(total, failed + skipped), failed, skipped
        elif failed and not self.failed:
            self.failed, self.total = failed, max(self.total, total, failed + self.skipped)

    def outcome(self) -> Outcome:
        """The kind and cause that follow from the counts."""
        kind: Literal["result", "failed", "empty"]
        if self.failed or self.fault:
            names = f": {name_some(dict.fromkeys(self.failing), 3)}" if self.failing else ""
            counted = f"{self.failed:,} of {self.total:,} failed{names}" if self.failed else ""
            kind, cause = "failed", "; ".join(filter(None, (self.fault, counted)))
        elif self.total > self.skipped:
            rest = f", {self.skipped:,} skipped" if self.skipped else ""
            kind, cause = "result", f"{self.total - self.skipped:,} passed{rest}"
        else:
            kind, cause = "empty", f"no test ran: {self.total:,} skipped" if self.total else "no test ran"
        counts = (self.total, self.failed, self.skipped)
        return Outcome(kind, self.format, *counts, tuple(self.failing), earliest(self.times), cause)


class UnsoundResult(Exception):
    """A well-formed file that is no sound result."""


def header_count(attributes: dict[str, str], *keys: str) -> int:
    """The sum of some attributes of an XML header. An absent or blank one is 0."""
    total = 0
    for key in keys:
        digits = attributes.get(key, "").strip() or "0"
        if not digits.isdecimal() or len(digits) > 18:
            raise UnsoundResult(f'malformed: {key}="{one_line(attributes[key])}" is no count')
        total += int(digits)
    return total


def one_line(text: str) -> str:
    """A file's own words, short and printable enough to quote in a cause."""
    shown = "".join(sign if sign.isprintable() else " " for sign in text[: 4 * _LONGEST_NAME])
    return truncate(" ".join(shown.split()), _LONGEST_NAME)


def earliest(written: Iterable[str | float | None]) -> datetime | None:
    """The first of some times, given as text or epoch milliseconds. A time before 2000 is none."""
    times = (time for value in written if value and (time := _time(value)) and time.year >= _FIRST_YEAR)
    return min(times, key=lambda at: (aware(at), not at.tzinfo), default=None)


def _time(value: str | float) -> datetime | None:
    try:
        if not isinstance(value, str):
            return datetime.fromtimestamp(value / 1000, UTC)
        if value[:1].isdigit() and value[4:5] == "-":
            return datetime.fromisoformat(value.strip().replace(" UTC", "Z"))
        from email.utils import parsedate_to_datetime

        return parsedate_to_datetime(value[:100])
    except (ValueError, OverflowError, OSError):
        return None
