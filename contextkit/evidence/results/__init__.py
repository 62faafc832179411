"""Reads what a cited file records: a run's tests, a page's verdict or a log's ending.

``formats/`` has a reader for each result format, and the table that lists them.
"""

import json
import os
import re

from contextkit.evidence.results.cases import OUTCOMES, Test, TestId, TestList, TestOutcome, identify
from contextkit.evidence.results.outcome import Outcome
from contextkit.evidence.results.recorded import read_run_record
from contextkit.evidence.results.tally import MAX_TESTS, Tally, TooManyTests
from contextkit.memory.models.runs import is_run_record
from contextkit.support.text import normalise_newlines

__all__ = [
    "MAX_BYTES",
    "MAX_TESTS",
    "OUTCOMES",
    "Outcome",
    "Tally",
    "Test",
    "TestId",
    "TestList",
    "TestOutcome",
    "TooManyTests",
    "identify",
    "read_output",
    "read_result",
]

MAX_BYTES = 64 * 2**20

_MARKDOWN = (".md", ".markdown", ".mdx")
_LOGS = (".log", ".txt", ".out")
_XML = (".xml", ".trx")
_OUTPUT = (".tap", ".json", ".jsonl", ".ndjson", *_LOGS)
_READ = (*_XML, *_OUTPUT, *_MARKDOWN)
_JSON = re.compile(r"\{|\[\s*\{")
_HEAD = 65536


def read_result(name: str, data: bytes, *, exited_ok: bool = False) -> Outcome | None:
    """Read a file as a test result, a Markdown verdict or a log.

    Args:
        name: The file's name or path. Runners' results are recognised by content, all else by name.
        data: Its bytes. Of a larger file, pass the first ``MAX_BYTES + 1``.
        exited_ok: The run is known to have exited with 0. A test that failed and then passed under one name
            is then ``flaky``, with no mark of a retry. Otherwise it is ``failed``.

    Returns:
        What the file records, or None for a blank file and for one that records nothing. A result that
        cannot be read to its end is ``failed``, with that cause.

    Example:
        >>> from contextkit.evidence.results import read_result
        >>> read_result("run.tap", b"1..2\\nok 1 - sums\\nnot ok 2 - rounds\\n").cause
        '1 of 2 failed: rounds'
    """
    # A user's own file can have such a name too, as ``run-1767225600.json`` with a Unix time does.
    if is_run_record(name) and len(data) <= MAX_BYTES and '"schemaVersion"' in _text(data):
        return read_run_record(name, data)
    ending = os.path.splitext(name)[1].lower()
    head = _text(data[:_HEAD])
    if len(data) > MAX_BYTES:
        is_result = ending in _READ or head.startswith(("<?xml", "<testsuite", "{", "TAP "))
        return _unread(f"{MAX_BYTES >> 20} MiB") if is_result else None
    if "\0" in head and not head.startswith(("<", "{", "TAP ")) and ending not in _READ:
        return None
    text = head if len(data) <= _HEAD else _text(data)
    try:
        found = _read(text, ending) if text else None
    except TooManyTests:
        return _unread(f"{MAX_TESTS:,} tests")
    return found.outcome(exited_ok=exited_ok) if isinstance(found, Tally) else found


def read_output(data: bytes, *, exited_ok: bool) -> Outcome | None:
    """Read the results among a command's other output, as one run. None if there are none.

    Example:
        >>> from contextkit.evidence.results import read_output
        >>> read_output(b'$ a\\n<testsuite><testcase name="b"/></testsuite>\\nDone', exited_ok=True).cause
        '1 passed'
    """
    from contextkit.evidence.results.runner_output import joined, read_documents, read_lines

    if len(data) > MAX_BYTES:
        return _unread(f"{MAX_BYTES >> 20} MiB")
    text = _text(data)
    try:
        printed = read_lines(text, anywhere=True)
        runs = ([printed] if printed else []) + [run for run, _ in read_documents(text)]
        return joined(runs).outcome(exited_ok=exited_ok) if runs else None
    except TooManyTests:
        return _unread(f"{MAX_TESTS:,} tests")


def _unread(limit: str) -> Outcome:
    return Outcome(
        "failed", "unread", cause=f"over the limit of {limit}, so it was not read; cite a smaller result"
    )


def _text(data: bytes) -> str:
    return normalise_newlines(data.decode(json.detect_encoding(data), "replace")).lstrip()


def _read(text: str, ending: str) -> Tally | Outcome | None:
    if text[0] == "<" or ending in _XML:
        from contextkit.evidence.results.xml_files import read_xml

        if tally := read_xml(text, named=ending in _XML):
            return tally
    from contextkit.evidence.results import json_files, prose, runner_output

    if (_JSON.match(text) or ending == ".json") and (
        tally := json_files.read_json(text, named=ending == ".json")
    ):
        return tally
    # PowerShell's `>>` leaves a NUL after each letter that it adds to a UTF-8 file.
    text = text.replace("\0", "")
    if ending in _MARKDOWN and not text.startswith("TAP version"):
        return prose.read_markdown(text)
    if tally := runner_output.read_lines(text, anywhere=ending in _OUTPUT):
        return runner_output.joined([tally, *(run for run, _ in runner_output.read_documents(text))])
    if ending == ".tap":
        return Tally("tap", fault="has no plan, so it may be cut short")
    return (runner_output.read_closing_document(text) or prose.read_log(text)) if ending in _LOGS else None
