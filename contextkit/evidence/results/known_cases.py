"""Spares parsing the JUnit cases that an earlier file had too, which halves the time of a large `check`.

Runs of one suite differ in little but their times. So each ``<testcase>`` with nothing in it is cut out of
the text, and is looked up by what it says. Cases that stood next to each other come back as the children of
one `ROW` element. They have a blank ``time`` and are shared between trees, so a reader must not change them.
"""

import os
import re
from itertools import compress, pairwise
from typing import cast
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser, fromstring

ROW = f"row-{os.urandom(8).hex()}"
"""A tag that no file has."""
MOST_KNOWN = 2**17

_EMPTY_CASE = re.compile(
    r'<testcase (?>([^<]*) time=")[0-9.]*+"(?: timestamp="[0-9T:.+Z-]*+")?'
    r"([^<>']*+)(?:(?<=/)>|>[ \t\n]*+</testcase>)[ \t\n]*+"
)
_SMALLEST = 2**14
"""A shorter file is seldom a whole suite, so its cases may never come up again."""

_known: dict[tuple[str, str], Element] = {}
"""Each case, by its text before and after the time."""


def parse_in_rows(text: str) -> Element | None:
    """The tree of a sound file. None if the text has to be parsed as it is."""
    if len(text) < _SMALLEST or not _EMPTY_CASE.search(text, 0, _SMALLEST):
        return None
    parts = _EMPTY_CASE.split(text)
    first, *between, last = parts[::3]
    try:
        cases = _cases(parts[1::3], parts[2::3])
        rest = f"<{ROW}/>".join([first, *filter(None, between), last])
        root = fromstring(rest, XMLParser(target=TreeBuilder(insert_comments=True)))
    except ParseError:
        return None
    suites = dict.fromkeys([root, *root.iter("testsuite")])
    ends = [*compress(range(1, len(cases)), between), len(cases)]
    # What looked like a case may lie in a comment, in a test's output or inside another case.
    if sum(len(suite.findall(ROW)) for suite in suites) != len(ends):
        return None
    for row, (start, end) in zip(list(root.iter(ROW)), pairwise([0, *ends]), strict=True):
        row.extend(cases[start:end])
    return root


def _cases(starts: list[str], ends: list[str]) -> list[Element]:
    if len(_known) > MOST_KNOWN:
        _known.clear()
    found = list(map(_known.get, zip(starts, ends, strict=True)))
    new = [place for place, case in enumerate(found) if case is None]
    written = "".join(f'<testcase {starts[place]} time=""{ends[place].removesuffix("/")}/>' for place in new)
    for place, case in zip(new, fromstring(f"<cases>{written}</cases>"), strict=True):
        found[place] = _known[starts[place], ends[place]] = case
    return cast(list[Element], found)
