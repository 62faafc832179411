"""The Test Anything Protocol, versions 12 to 14, with subtests."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from contextkit.evidence.results.cases import SOURCE_FILE, TestOutcome
from contextkit.evidence.results.outcome import one_line
from contextkit.evidence.results.tally import CUT_SHORT, OtherFormat, Tally, refuse_too_many

# Go's line for a package, `ok  \tshop/cart`, is no point.
_POINT = re.compile(r"(not )?ok(?! *\t\D)(?:\s+(\d{1,9})\b|(?=[\s#]|$))[\s-]*(.*)")
_PLAN = re.compile(r"1\.\.(\d{1,9})\s*(?:#.*)?")
_DIRECTIVE = re.compile(r"(?<!\\)#\s*(todo\b|skip)", re.IGNORECASE)
_DURATION = re.compile(r" # time=.*| in \d+ms$")
_ESCAPE = re.compile(r"\\([#\\])")
_MESSAGE_KEY = re.compile(r"(?:error|message):(?: [|>][-+]?$| |$)")
_DEEPEST = 100


@dataclass(slots=True)
class _Level:
    """The stream, or one subtest. Its tests are those from ``first`` on in the reader's list."""

    indent: int
    first: int
    planned: int | None = None
    points: int = 0
    numbers: set[int] = field(default_factory=set)


@dataclass(slots=True)
class _Test:
    titles: list[str]  # Its own first, then those of its parents.
    outcome: TestOutcome
    details: list[str] = field(default_factory=list)


def read(lines: list[str], tally: Tally) -> int:
    """List the innermost tests, and hold each level to its plan."""
    reader = _TapReader(tally)
    own = [number for number, line in enumerate(lines) if reader.read(line)]
    if not own:
        raise OtherFormat
    reader.finish()
    return own[-1]


class _TapReader:
    def __init__(self, tally: Tally) -> None:
        self._tally = tally
        self._levels = [_Level(0, 0)]
        self._tests: list[_Test] = []
        self._opened: list[re.Match[str]] = []
        self._yaml: int | None = None
        self._after_point = False
        self._latest: _Test | None = None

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
            elif self._latest and self._latest.outcome == "failed":
                self._latest.details.append(line[self._yaml :])
            elif self._latest and indent == self._yaml and content == "type: 'suite'":
                self._tests.pop()  # Node reports a suite with no test in it as a passing point.
                self._latest = None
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
            self._tally.fail(f"bailed out: {one_line(content[9:]) or 'no reason given'}")
        elif content.startswith("TAP version") and not indent:
            if self._levels[0].points or self._levels[0].planned is not None:
                self._next_stream()
        else:
            if self._latest and self._latest.outcome == "failed" and content.startswith("# "):
                self._latest.details.append(content[2:])
            return False
        return True

    def finish(self) -> None:
        """List the tests, once every line is read."""
        if self._yaml is not None or self._opened:
            self._tally.fail(CUT_SHORT)
        self._next_stream()
        for test in self._tests:
            titles = test.titles[::-1] if len(test.titles) > 1 else test.titles[0].split(" > ", 1)
            if SOURCE_FILE.fullmatch(titles[0]) and (
                len(titles) > 1 or " " not in titles[0] or "/" in titles[0]
            ):
                file, name = titles[0], " > ".join(titles[1:])
                self._tally.add(file, name or file, test.outcome, file, _message(test.details))
            else:
                suite = " > ".join(test.titles[:0:-1])
                self._tally.add(suite, test.titles[0], test.outcome, message=_message(test.details))

    def _plan(self, indent: int, planned: int) -> None:
        if not indent and self._levels[0].planned is not None:
            self._next_stream()
        self._level(indent).planned, self._latest = planned, None

    def _point(self, indent: int, point: re.Match[str]) -> None:
        failed, number, rest = bool(point[1]), point[2], point[3]
        directive = _DIRECTIVE.search(rest)
        excused = bool(directive and directive[1].lower() == "todo")
        inner = self._tests[self._close(indent) :]
        if not indent and number == "1" and self._levels[0].points == self._levels[0].planned != 0:
            self._next_stream()
        level = self._level(indent)
        level.points += 1
        level.numbers.add(int(number or level.points))
        title = _ESCAPE.sub(
            r"\1", _DURATION.sub("", rest[: directive.start()] if directive else rest)
        ).strip()
        title = title or f"test {number or level.points}"
        for test in inner:
            if len(test.titles) < _DEEPEST:
                test.titles.append(title)
            if excused and test.outcome == "failed":
                test.outcome = "skipped"
        failed = failed and not excused and all(test.outcome != "failed" for test in inner)
        self._after_point, self._latest = True, None
        if failed or not inner:
            self._latest = _Test([title], "failed" if failed else "skipped" if directive else "passed")
            self._tests.append(self._latest)
            refuse_too_many(len(self._tests))

    def _level(self, indent: int) -> _Level:
        first = self._close(indent)
        if self._levels[-1].indent < indent:
            self._levels.append(_Level(indent, first))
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
        self._levels[0] = _Level(0, len(self._tests))

    def _check(self, level: _Level) -> None:
        if level.planned is None:
            self._tally.fail("has no plan, so it may be cut short")
        elif level.points != level.planned:
            self._tally.fail(f"misses its plan: {level.planned:,} planned, {level.points:,} ran")
        elif level.numbers != set(range(1, level.points + 1)):
            self._tally.fail("misses its plan: a test's number is repeated or out of range")


def _message(details: list[str]) -> str:
    """The ``error`` or ``message`` of a failure's YAML block, or else all its comments."""
    for place, line in enumerate(details):
        if key := _MESSAGE_KEY.match(line):
            value = takewhile(lambda line: line.startswith(" "), details[place + 1 :])
            return "\n".join([line[key.end() :].strip("'\""), *value])
    return "\n".join(takewhile(lambda line: not line.startswith("Subtest:"), details))
