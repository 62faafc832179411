"""Tells which runner wrote a JSON file, and what is wrong with one that cannot be read."""

import json
import re
from typing import Any

from contextkit.evidence.results.outcome import Outcome, one_line

# Keys that show a runner's file even when it no longer parses.
_MARKS = {
    "jest-json": r'"num(?:Total|Failed|Passed)Test(?:Suite)?s"\s*:',
    "mocha-json": r'"stats"\s*:\s*\{\s*"(?:suites|tests|passes|failures)"',
    "playwright-json": r'"(?:forbidOnly|expectedStatus|specs)"\s*:',
    "ctrf": r'"reportFormat"\s*:\s*"CTRF"|"results"\s*:\s*\{\s*"(?:tool|summary|tests)"',
    "run-summary": r'"exitCode"\s*:',
}
_LONGEST_TOKEN = len("false")


def read_json(text: str, *, named: bool) -> Outcome | None:
    """The outcome, or None for other JSON. ``named`` says that the file's name ends in ``.json``."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        return _unreadable(text.rstrip(), error, named)
    if not isinstance(document, dict) or not (format := _format(document)):
        return None

    from pydantic import ValidationError

    from contextkit.evidence.results.json_shapes import SHAPES

    try:
        return SHAPES[format].model_validate(document).outcome()
    except ValidationError as error:
        first = error.errors()[0]
        place = one_line(".".join(map(str, first["loc"])))
        return Outcome("failed", format, cause=f"malformed at {place}: {first['msg']}")


def _format(document: dict[str, Any]) -> str | None:
    def inside(key: str) -> set[str]:
        return set(document[key]) if isinstance(document.get(key), dict) else set()

    keys = document.keys()
    if keys & {"numTotalTests", "numFailedTests"}:
        return "jest-json"
    if {"passes", "failures"} <= inside("stats"):
        return "mocha-json"
    is_playwright = inside("config") & {"rootDir", "projects"} or "unexpected" in inside("stats")
    if "suites" in keys and (is_playwright or {"config", "errors"} <= keys):
        return "playwright-json"
    if document.get("reportFormat") == "CTRF" or len(inside("results") & {"tool", "summary", "tests"}) > 1:
        return "ctrf"
    if "exitCode" in keys and keys & {"kind", "cmd", "fingerprint"}:
        return "run-summary"
    return None


def _unreadable(text: str, error: Exception, named: bool) -> Outcome | None:
    cut, cause = False, "malformed: nested too deeply, or holds a number that is too long"
    if isinstance(error, json.JSONDecodeError):
        at_end = error.pos >= len(text) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
        is_closed = text.endswith("}") and text.count("{") == text.count("}")
        cut = at_end and text[0] == "{" and error.msg != "Extra data" and not is_closed
        cause = "cut short" if cut else f"malformed at line {error.lineno}: {error.msg.removesuffix(' at')}"
        if error.msg == "Extra data" and not named:
            return None  # A log with one JSON object on each line.
    for format, mark in _MARKS.items():
        if re.search(mark, text):
            return Outcome("failed", format, cause=cause)
    return Outcome("failed", "json", cause=cause) if cut and named else None
