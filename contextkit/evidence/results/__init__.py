"""Reads what a cited file records. Each format has a reader, which is imported when a file needs it."""

import json
import os

from contextkit.evidence.results.outcome import Outcome
from contextkit.support.text import normalise_newlines

__all__ = ["MAX_BYTES", "Outcome", "read_result"]

MAX_BYTES = 64 * 2**20

_MARKDOWN = (".md", ".markdown", ".mdx")
_LOGS = (".log", ".txt", ".out")
_XML = (".xml", ".trx")
_READ = (*_XML, ".json", ".tap", *_MARKDOWN, *_LOGS)
_HEAD = 65536


def read_result(name: str, data: bytes) -> Outcome | None:
    """Read a file as a test result, a Markdown verdict or a log.

    Args:
        name: The file's name or path. Results are recognised by content, Markdown and logs by their ending.
        data: Its bytes. Of a larger file, pass the first ``MAX_BYTES + 1``.

    Returns:
        What the file records, or None for a blank file and for one that records nothing. A result that
        cannot be read to its end is ``failed``, with that cause.

    Example:
        >>> from contextkit.evidence.results import read_result
        >>> read_result("run.tap", b"1..2\\nok 1 - sums\\nnot ok 2 - rounds\\n").cause
        '1 of 2 failed: rounds'
    """
    ending = os.path.splitext(name)[1].lower()
    head = _text(data[:_HEAD])
    if len(data) > MAX_BYTES:
        if ending in _READ or head.startswith(("<?xml", "<testsuite", "{", "TAP ")):
            cause = f"over the limit of {MAX_BYTES >> 20} MiB, so it was not read; cite a smaller result"
            return Outcome("failed", "unread", cause=cause)
        return None
    if "\0" in head and not head.startswith(("<", "{", "TAP ")) and ending not in _READ:
        return None
    text = head if len(data) <= _HEAD else _text(data)
    return _read(text, ending) if text else None


def _text(data: bytes) -> str:
    return normalise_newlines(data.decode(json.detect_encoding(data), "replace")).lstrip()


def _read(text: str, ending: str) -> Outcome | None:
    if text[0] == "<" or ending in _XML:
        from contextkit.evidence.results.xml_files import read_xml

        if outcome := read_xml(text, named=ending in _XML):
            return outcome
    if text[0] == "{" or ending == ".json":
        from contextkit.evidence.results.json_files import read_json

        if outcome := read_json(text, named=ending == ".json"):
            return outcome

    from contextkit.evidence.results import prose, tap

    # PowerShell's `>>` leaves a NUL after each letter that it adds to a UTF-8 file.
    text = text.replace("\0", "")
    if ending in _MARKDOWN and not text.startswith("TAP version"):
        return prose.read_markdown(text)
    if ending == ".tap" or tap.is_tap(text, anywhere=ending in _LOGS):
        return tap.read_tap(text)
    return prose.read_log(text) if ending in _LOGS else None
