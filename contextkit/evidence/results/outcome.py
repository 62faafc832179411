"""What a cited file records."""

from datetime import datetime
from typing import Literal, NamedTuple

from contextkit.evidence.results.cases import TestList
from contextkit.memory.models.runs import RunRecord
from contextkit.support.text import truncate

_LONGEST_NAME = 100


class Outcome(NamedTuple):
    """What one file records.

    Attributes:
        kind: ``result`` for a pass, ``failed``, ``empty`` if no test ran, or ``file`` if it proves no pass.
        format: The format's name, such as ``junit-xml``.
        total: How many tests it counts, the failed and the skipped included.
        failed: How many of them failed or had an error.
        skipped: How many did not run, or were allowed to fail.
        failing: The names of those that failed.
        started: The earliest start time, naive if the file gives no offset.
        cause: The reason for the kind, in a lead's words.
        tests: The tests that it lists. A file that gives only totals lists none.
        run: If the file is a run record, all else that it says: its task, links, command and tested files.
    """

    kind: Literal["result", "failed", "empty", "file"]
    format: str
    total: int = 0
    failed: int = 0
    skipped: int = 0
    failing: tuple[str, ...] = ()
    started: datetime | None = None
    cause: str = ""
    tests: TestList = TestList()
    run: RunRecord | None = None


def one_line(text: str) -> str:
    """A file's own words, short and printable enough to quote in a cause."""
    shown = "".join(sign if sign.isprintable() else " " for sign in text[: 4 * _LONGEST_NAME])
    return truncate(" ".join(shown.split()), _LONGEST_NAME)
