"""Parses a JSON result for its format's reader, and says what is wrong with one that cannot be parsed."""

import json
import re

from contextkit.evidence.results.formats import formats_of
from contextkit.evidence.results.tally import CUT_SHORT, Tally

_LONGEST_TOKEN = len("false")


def read_json(text: str, *, named: bool) -> Tally | None:
    """What the file lists, or None for other JSON. ``named`` says that its name ends in ``.json``."""
    marked = (each for each in formats_of("json") if re.search(each.mark, text))
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        fault = _fault(text.rstrip(), error)
        if fault.endswith("Extra data") and not named:
            return None  # A log with one JSON object on each line.
        if format := next(marked, None):
            return Tally(format.name, fault=fault)
        return Tally("json", fault=fault) if fault == CUT_SHORT and named else None
    for format in marked:
        if format.read(document, tally := Tally(format.name)) is not None:
            return tally
    return None


def _fault(text: str, error: Exception) -> str:
    if not isinstance(error, json.JSONDecodeError):
        return "malformed: nested too deeply, or has a number that is too long"
    at_end = error.pos >= len(text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
    is_closed = (
        text.endswith(("}", "]"))
        and text.count("{") == text.count("}")
        and text.count("[") <= text.count("]")
    )
    if at_end and text[0] in "{[" and error.msg != "Extra data" and not is_closed:
        return CUT_SHORT
    return f"malformed at line {error.lineno}: {error.msg.removesuffix(' at')}"
