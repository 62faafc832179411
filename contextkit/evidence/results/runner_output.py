"""Finds results in what a command printed: formats that are read line by line, and whole documents."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress

from contextkit.evidence.results.cases import COLOUR
from contextkit.evidence.results.formats import Format, formats_of
from contextkit.evidence.results.json_files import read_json
from contextkit.evidence.results.outcome import one_line
from contextkit.evidence.results.prose import read_log
from contextkit.evidence.results.tally import Tally

_FIRST_LINE = re.compile(r"^[^#>$\s]", re.MULTILINE)
_FAILED_SUMMARY = re.compile(
    r"^[= ]*+(?:(?:Tests:? ++)?[1-9]\d*+ fail(?:ed|ing)\b|FAILED \().*", re.MULTILINE
)
_INDENTED = re.compile(r"^([ \t]*+)\{(?:\n\1[ \t].*)++(?:\n\1\},?)?", re.MULTILINE)
_ARRAY_ON_A_LINE = re.compile(r"^\[\{.*", re.MULTILINE)
_NEXT_ELEMENT = re.compile(r"[ ,]*+(?=\{)")
_MOST_BROKEN_JSON = 200


def read_lines(text: str, *, anywhere: bool) -> Tally | None:
    """The tests of every runner whose output opens the text, after prompts, or with ``anywhere`` is in it."""
    text = COLOUR.sub("", text)
    if " \n" in text:  # A terminal pads the lines that are copied from it.
        text = "\n".join(line.rstrip(" ") for line in text.split("\n"))
    starts = _starts(unfolded := _one_event_a_line(text))
    if unfolded == text or any(unfolded[place] == "{" for place in starts.values()):
        text = unfolded
    else:  # What was indented is no runner's events, and stays as it is.
        starts = _starts(text)
    first = _FIRST_LINE.search(text)
    if not starts or not (anywhere or (first and first.start() in starts.values())):
        return None
    lines, tally = text.split("\n"), Tally("")
    ends = {format: end for format in starts if (end := format.read(lines, tally)) is not None}
    if not ends:
        return None
    tally.format = next(iter(ends)).name
    # Another command may have failed, before the tests or after them.
    _fail_if_earlier_run_failed(text[: min(starts[format] for format in ends)], tally)
    later = None if tally.failures else read_log("\n".join(lines[max(ends.values()) + 1 :]))
    if later and later.kind == "failed":
        tally.fail(later.cause)
    return tally


def _starts(text: str) -> dict[Format, int]:
    """Where the output of each runner first shows."""
    marks = {each: re.search(each.mark, text, re.MULTILINE) for each in formats_of("lines")}
    return {format: mark.start() for format, mark in marks.items() if mark}


def _one_event_a_line(text: str) -> str:
    """JSON events as their runner wrote them, though ``jq`` has indented them or put them in an array."""
    text = _ARRAY_ON_A_LINE.sub(lambda found: "\n".join(_elements(found[0])), text)
    return _INDENTED.sub(lambda found: "".join(map(str.strip, found[0].split("\n"))).removesuffix(","), text)


def _elements(array: str) -> Iterator[str]:
    """Each object of an array on one line. The last may be cut short."""
    place = 1
    with suppress(ValueError, RecursionError):
        while start := _NEXT_ELEMENT.match(array, place):
            place = json.JSONDecoder().raw_decode(array, start.end())[1]
            yield array[start.end() : place]
    yield array[place:].lstrip(", ")


def read_closing_document(text: str) -> Tally | None:
    """The result in JSON or XML that ends a log, as after ``npm test > run.log``."""
    found = list(read_documents(text)) if text.rstrip().endswith(("}", "]", ">")) else []
    if not found or text[found[-1][1] :].strip():
        return None
    tally = joined([tally for tally, _ in found])
    _fail_if_earlier_run_failed(text, tally)
    return tally


def joined(runs: list[Tally]) -> Tally:
    """Several runs as one, in the format of the first."""
    for run in runs[1:]:
        runs[0].extend(run)
    return runs[0]


def _fail_if_earlier_run_failed(text: str, tally: Tally) -> None:
    if not tally.failures and (earlier := _FAILED_SUMMARY.search(text)):
        tally.fail(f"an earlier run has '{one_line(earlier[0].strip('= '))}'")


def read_documents(text: str) -> Iterator[tuple[Tally, int]]:
    """Each result in JSON or XML that starts a line of the text, and where it ends."""
    roots = "|".join(each.mark for each in formats_of("xml"))
    if not any(re.search(mark, text) for mark in (f"<(?:{roots})", *(e.mark for e in formats_of("json")))):
        return  # Each line of a runner's events would otherwise be parsed again.
    from contextkit.evidence.results.xml_files import read_xml

    opening = re.compile(rf'^(?:\{{\s*"|\[\s*\{{|(?:<\?xml[^>\n]*>)?<(?P<root>{roots})[\s>])', re.MULTILINE)
    place = broken = 0
    while start := opening.search(text, place):
        tally, place = None, start.end()
        if start["root"]:
            closing = re.compile(rf"</{start['root']}>|\Z").search(text, place)
            place = closing.end() if closing else place
            tally = read_xml(text[start.start() : place], named=False)
        elif broken < _MOST_BROKEN_JSON:  # Each error costs a pass over the text.
            try:
                place = json.JSONDecoder().raw_decode(text, start.start())[1]
            except (ValueError, RecursionError):
                broken += 1
            else:
                tally = read_json(text[start.start() : place], named=False)
        if tally and tally.format != "run-summary":
            yield tally, place
