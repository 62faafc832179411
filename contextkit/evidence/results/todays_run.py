"""Today's run: the result files that a user names, normally those that CI has just written."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from contextkit.evidence.results import MAX_BYTES, Outcome, read_result
from contextkit.memory.loading.layout import StrPath
from contextkit.support.errors import UsageError

ENDINGS = (".xml", ".trx", ".json", ".jsonl", ".ndjson", ".tap", ".log", ".txt", ".out")
"""In a folder, only files with these endings are read as results."""
_ENDING = re.compile("|".join(rf"{re.escape(ending)}\b" for ending in ENDINGS), re.IGNORECASE)


def mentions_result(text: str) -> bool:
    """Whether a reference has such an ending anywhere, which tells without a look at the disk."""
    return _ENDING.search(text) is not None


def read_today(paths: StrPath | Iterable[StrPath] | None) -> tuple[Outcome, ...]:
    """What some result files record. A folder stands for the results in it, at any depth.

    Raises `UsageError` for a path that gives no single test, since a run that is silently left out would
    hide its failures.
    """
    given = [paths] if isinstance(paths, str | os.PathLike) else paths or ()
    return tuple(outcome for path in given for outcome in _read(Path(path).expanduser()))


def _read(path: Path) -> list[Outcome]:
    try:
        outcomes = list(_outcomes(path))
    except OSError as error:
        raise UsageError(f"the results in {error.filename} cannot be read: {error.strerror}") from None
    if not outcomes:
        raise UsageError(f"{path} has no test result that lists its tests")
    return outcomes


def _outcomes(path: Path) -> Iterator[Outcome]:
    inside = (each for each in sorted(path.rglob("*")) if each.suffix.lower() in ENDINGS and each.is_file())
    for file in inside if path.is_dir() else [path]:
        with file.open("rb") as stream:
            outcome = read_result(file.name, stream.read(MAX_BYTES + 1))
        if outcome and outcome.tests:
            yield outcome
        elif outcome and outcome.kind == "failed" and outcome.format not in ("log", "markdown"):
            raise UsageError(f"{file} lists no tests, and is no pass: {outcome.cause}")
