"""The Test Anything Protocol, versions 12 to 14, with subtests."""

import re
from dataclasses import dataclass, field
from itertools import takewhile
from operator import methodcaller

from contextkit.evidence.results.cases import TestOutcome, is_source_file
from contextkit.evidence.results.outcome import one_line
from contextkit.evidence.results.tally import CUT_SHORT, OtherFormat, Tally, UnsoundResult, refuse_too_many

# Go's line for a package, `ok  \tshop/cart`, is no point.
_POINT = re.compile(r"(not )?ok(?! *\t\D)(?:\s+(\d{1,9})\b|(?=[\s#-]|$))[\s-]*(.*)")
_PLAN = re.compile(r"1\.\.(\d{1,9})\s*(?:#.*)?")
_OPENING = re.compile(r"1\.\.\d+\s*(?:#|$)|(?:not )?ok 1(?: - |\s*$)")
_DIRECTIVE = re.compile(r"(?<!\\)#\s*(todo\b|skip)", re.IGNORECASE)
_DURATION = re.compile(r" # time=.*| in \d+ms$")
_ESCAPE = re.compile(r"\\([#\\])")
_MESSAGE_KEY = re.compile(r" *(?:error|message): (?:[|>][-+]?$)?")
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
    is_parent: bool
    details: list[str] = field(default_factory=list)


def read(lines: list[str], tally: Tally) -> int:
    """List the innermost tests, and hold each level to its plan."""
    if not _is_tap(lines):
        raise OtherFormat
    reader = _TapReader(tally)
    last = max((number for number, line in enumerate(lines) if reader.read(line)), default=0)
    reader.finish()
    return last


def _is_tap(lines: list[str]) -> bool:
    """Whether the text opens as TAP, after comments and prompts, or holds a whole stream."""
    first = next((line for line in lines if line[:1] not in "#>$ "), "")
    has_stream = any(map(_PLAN.fullmatch, lines)) and any(map(_POINT.match, lines))
    return has_stream or bool(_OPENING.match(first)) or any(line.startswith("TAP version ") for line in lines)


def add_titled(
    tally: Tally, titles: list[str], outcome: TestOutcome, message: str | None, *, is_parent: bool
) -> None:
    """List a test by its parents' titles and its own. The outermost may be its file."""
    first, *rest = " > ".join(titles).split(" > ", 1)
    if not is_source_file(first):
        suite = " > ".join(titles if is_parent else titles[:-1])
        tally.add(suite, suite if is_parent else titles[-1], outcome, message=message)
    elif rest:
        tally.add(first, rest[0], outcome, first, message)
    else:
        # Node passes a file that holds no test, under the file's name.
        is_empty = outcome == "passed" and first.endswith(("js", "ts"))
        tally.add(first, first, "skipped" if is_empty else outcome, first, message)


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
            message = _message(test.details)
            add_titled(self._tally, test.titles[::-1], test.outcome, message, is_parent=test.is_parent)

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
            test.titles.append(title)
            if len(test.titles) > _DEEPEST:
                raise UnsoundResult("malformed: nested too deeply")
            if excused and test.outcome == "failed":
                test.outcome = "skipped"
        failed = failed and not excused and all(test.outcome != "failed" for test in inner)
        self._after_point, self._latest = True, None
        if failed or not inner:
            outcome: TestOutcome = "failed" if failed else "skipped" if directive else "passed"
            self._latest = _Test([title], outcome, is_parent=bool(inner))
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
            deeper = " " * (len(line) - len(line.lstrip()) + 1)
            value = takewhile(methodcaller("startswith", deeper), details[place + 1 :])
            return "\n".join([line[key.end() :].strip("'\""), *value])
    return "\n".join(takewhile(lambda line: not line.startswith("Subtest:"), details))
