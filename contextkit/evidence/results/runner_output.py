"""Finds results in what a command printed: formats that are read line by line, and whole documents."""

import json
import re
from collections.abc import Iterator

from contextkit.evidence.receipts import strip_colours
from contextkit.evidence.results.formats import formats_of
from contextkit.evidence.results.prose import read_log
from contextkit.evidence.results.tally import Tally

_FIRST_LINE = re.compile(r"^[^#>$\s].*", re.MULTILINE)
_DOCUMENT = re.compile(r'^(?:\{\s*"|\[\s*\{|<(?P<root>[\w-]+)[ >])', re.MULTILINE)
_MOST_DOCUMENTS = 1000


def read_lines(text: str, *, anywhere: bool) -> Tally | None:
    """The tests of every runner whose output opens the text, after prompts, or with ``anywhere`` is in it."""
    text = strip_colours(text)
    first = _FIRST_LINE.search(text)
    formats = [each for each in formats_of("lines") if re.search(each.mark, text, re.MULTILINE)]
    if not formats or not (
        anywhere
        or (first and any(re.compile(each.mark, re.M).match(text, first.start()) for each in formats))
    ):
        return None
    lines, tally, ends = text.split("\n"), Tally(""), []
    for format in formats:
        if (end := format.read(lines, tally)) is not None:
            tally.format = tally.format or format.name
            ends.append(end)
    if not ends:
        return None
    # A command that ran after the tests may have failed.
    if not tally.failures and (rest := read_log("\n".join(lines[max(ends) + 1 :]))):
        tally.fail(rest.cause)
    return tally


def documents(text: str) -> Iterator[str]:
    """Each JSON or XML document that starts a line of the text."""
    place = 0
    for _ in range(_MOST_DOCUMENTS):
        if not (start := _DOCUMENT.search(text, place)):
            return
        if root := start["root"]:
            end = text.rfind(f"</{root}>", start.end())
            end = end + len(f"</{root}>") if end > 0 else 0
        else:
            try:
                end = json.JSONDecoder().raw_decode(text, start.start())[1]
            except (ValueError, RecursionError):
                end = 0
        if end:
            yield text[start.start() : end]
        place = end or start.end()
