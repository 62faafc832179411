"""The Test Anything Protocol, versions 12 to 14, with subtests."""

import re
from dataclasses import dataclass, field

from contextkit.evidence.receipts import strip_colours
from contextkit.evidence.results.outcome import CaseTally, Outcome, one_line
from contextkit.evidence.results.prose import read_log

_POINT = re.compile(r"(not )?ok(?:\s+(\d{1,9})\b|(?=\s|$))[\s-]*(.*)")
_PLAN = re.compile(r"1\.\.(\d{1,9})\s*(?:#.*)?")
_DIRECTIVE = re.compile(r"(?<!\\)#\s*(todo\b|skip)", re.IGNORECASE)
_FIRST_LINE = re.compile(r"^[^#>$\s].*", re.MULTILINE)
_OPENING = re.compile(r"TAP version \d|1\.\.\d+\s*(?:#|$)|(?:not )?ok 1(?: - |\s*$)")
_VERSION_LINE = re.compile(r"^TAP version \d+ *$", re.MULTILINE)
_PLAN_LINE = re.compile(r"^1\.\.\d+ *(?:#|$)", re.MULTILINE)
_POINT_LINE = re.compile(r"^(?:not )?ok\b", re.MULTILINE)


def is_tap(text: str, *, anywhere: bool) -> bool:
    """Whether the text opens as TAP, after comments and prompts, or with ``anywhere`` holds a stream."""
    text = strip_colours(text)
    first = _FIRST_LINE.search(text)
    if first and _OPENING.match(first[0]):
        return True
    if anywhere or (first and _POINT_LINE.match(first[0])):
        return bool(_VERSION_LINE.search(text) or (_PLAN_LINE.search(text) and _POINT_LINE.search(text)))
    return False


@dataclass(slots=True)
class _TapLevel:
    """The stream, or one subtest. Its tests are those from ``first`` on in the reader's list."""

    indent: int
    first: int
    planned: int | None = None
    points: int = 0
    numbers: set[int] = field(default_factory=set)


def read_tap(text: str) -> Outcome:
    """Count the innermost tests, and hold each level to its plan."""
    reader = _TapReader()
    lines = strip_colours(text).split("\n")
    last = max((number for number, line in enumerate(lines) if reader.read(line)), default=-1)
    tally = reader.finish()
    # A command that ran after the tests may have failed.
    if not tally.failed and not tally.fault and (rest := read_log("\n".join(lines[last + 1 :]))):
        tally.fault = rest.cause
    return tally.outcome()


class _TapReader:
    def __init__(self) -> None:
        self._levels = [_TapLevel(0, 0)]
        self._tests: list[tuple[str, bool]] = []  # Each name, and whether it was skipped.
        self._failures: list[int] = []
        self._opened: list[re.Match[str]] = []
        self._fault = ""
        self._yaml: int | None = None
        self._after_point = self._plain_pass = False

    def read(self, line: str) -> bool:
        """Take one line, and say whether it was TAP other than a comment."""
        content = line.strip()
        indent = len(line) - len(line.lstrip())
        if not content:
            return False
        after_point, self._after_point = self._after_point, False
        if self._yaml is not None and indent >= self._yaml:
            if indent == self._yaml and content == "...":
                self._yaml = None
            elif indent == self._yaml and content == "type: 'suite'" and self._plain_pass:
                self._tests.pop()  # Node reports a suite with no test in it as a passing point.
                self._plain_pass = False
            return True
        self._yaml = None
        if content == "---" and indent and after_point:
            self._yaml = indent
        elif point := _POINT.match(content):
            if content.endswith(" {") and " # " in content:
                self._opened.append(point)  # Vitest puts a suite's point first, and its tests in braces.
            else:
                self._point(indent, point)
        elif content == "}" and self._opened:
            self._point(indent, self._opened.pop())
        elif plan := _PLAN.fullmatch(content):
            self._plan(indent, int(plan[1]))
        elif content[:9].lower() == "bail out!":
            self._fault = self._fault or f"bailed out: {one_line(content[9:]) or 'no reason given'}"
        elif content.startswith("TAP version") and not indent:
            if self._levels[0].points or self._levels[0].planned is not None:
                self._next_stream()
        else:
            return False
        return True

    def finish(self) -> CaseTally:
        """The counts, once every line is read."""
        if self._yaml is not None or self._opened:
            self._fault = self._fault or "cut short"
        self._next_stream()
        tally, failures = CaseTally("tap", fault=self._fault), set(self._failures)
        for place, (name, skipped) in enumerate(self._tests):
            tally.add(name, failed=place in failures, skipped=skipped)
        return tally

    def _plan(self, indent: int, planned: int) -> None:
        if not indent and self._levels[0].planned is not None:
            self._next_stream()
        self._level(indent).planned = planned

    def _point(self, indent: int, point: re.Match[str]) -> None:
        failed, number, rest = bool(point[1]), point[2], point[3]
        directive = _DIRECTIVE.search(rest)
        excused = bool(directive and directive[1].lower() == "todo")
        first = self._close(indent)
        if not indent and number == "1" and self._levels[0].points == self._levels[0].planned != 0:
            self._next_stream()
        level = self._level(indent)
        level.points += 1
        level.numbers.add(int(number or level.points))
        while excused and self._failures and self._failures[-1] >= first:
            place = self._failures.pop()
            self._tests[place] = (self._tests[place][0], True)
        is_leaf = first == len(self._tests)
        failed = failed and not excused and not (self._failures and self._failures[-1] >= first)
        if failed:
            self._failures.append(len(self._tests))
        if failed or is_leaf:
            name = rest[: directive.start()] if directive else rest.partition(" # time=")[0]
            self._tests.append((name or f"test {number or level.points}", bool(directive)))
        self._after_point, self._plain_pass = True, is_leaf and not failed

    def _level(self, indent: int) -> _TapLevel:
        first = self._close(indent)
        if self._levels[-1].indent < indent:
            self._levels.append(_TapLevel(indent, first))
        return self._levels[-1]

    def _close(self, indent: int) -> int:
        """End the subtests deeper than a line, and return the place of their first test."""
        first = len(self._tests)
        while self._levels[-1].indent > indent:
            level = self._levels.pop()
            first = level.first
            if level.planned is not None:
                self._check(level)
        return first

    def _next_stream(self) -> None:
        self._close(0)
        self._check(self._levels[0])
        self._levels[0] = _TapLevel(0, len(self._tests))

    def _check(self, level: _TapLevel) -> None:
        if self._fault:
            return
        if level.planned is None:
            self._fault = "has no plan, so it may be cut short"
        elif level.points != level.planned:
            self._fault = f"misses its plan: {level.planned:,} planned, {level.points:,} ran"
        elif level.numbers != set(range(1, level.points + 1)):
            self._fault = "misses its plan: a test's number is repeated or out of range"
