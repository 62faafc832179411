"""Finds the results that one run of a command wrote, and says what a runner needs to write one."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from contextkit.evidence.files import digest
from contextkit.evidence.results import MAX_BYTES, read_output, read_result
from contextkit.support.text import name_some
from contextkit.writer.run_records import ReadResult

_ENDINGS = (".xml", ".trx", ".json", ".jsonl", ".ndjson", ".tap")
_LOGS = (".log", ".txt", ".out")
# A runner is known by its command, or else by the summary that it prints.
_RUNNERS = (
    ("pytest", r"\bpy\.?test\b", r"\d+ passed.* in [\d.]+s", "add `--junitxml=out.xml`"),
    ("Vitest", r"\bvitest\b", r"Test Files .*\d+ passed", "add `--reporter=junit --outputFile=out.xml`"),
    ("Jest", r"\bjest\b", r"Test Suites:.*\d+ total", "add `--json --outputFile=out.json`"),
    ("Playwright", r"\bplaywright test\b", r"Running \d+ tests? using", "add `--reporter=junit`"),
    ("Mocha", r"\bmocha\b", r"\d+ passing \(", "add `--reporter=json`"),
    ("node --test", r"\bnode\b.* --test\b", "ℹ pass ", "put `--test-reporter=tap` before `--test`"),
    ("go test", r"\bgo test\b", r"(?m)^ok  \t", "add `-json`"),
    ("cargo", r"\bcargo test\b", "test result: ok", "leave out `--quiet`"),
    (
        "dotnet test",
        r"\bdotnet test\b",
        "Passed!  - ",
        "add `--logger trx`, and give prove `--result FOLDER`",
    ),
    ("Maven", r"\bmvnw?\b.* (?:test|verify)\b", "T E S T S", "give prove `--result target/surefire-reports`"),
    (
        "Gradle",
        r"\bgradlew?\b.*\b(?:test|check)\b",
        "> Task :test",
        "give prove `--result build/test-results`",
    ),
    (
        "unittest",
        r"-m unittest\b",
        r"Ran \d+ tests? in ",
        "run the same tests with `pytest --junitxml=out.xml`",
    ),
)


class ResultFinder:
    """Made just before a run, so that it can tell what the run wrote from what an earlier one left."""

    def __init__(self, named: Sequence[Path], arguments: Sequence[str]) -> None:
        self._named = named
        self._mentioned = [] if named else _paths_among(arguments[1:])
        self._before = {file: _version(file) for path in (*named, *self._mentioned) for file in _files(path)}

    def written(self) -> list[Path]:
        """The files that were named or mentioned, and that the run has written."""
        return [file for path in (*self._named, *self._mentioned) for file in self._written(path)]

    def find(self, output: bytes, *, exited_ok: bool) -> tuple[list[ReadResult], str]:
        """The run's results, and what is wrong if one that was named is absent or left over."""
        if self._named:
            written = {path: self._written(path) for path in self._named}
            files = dict.fromkeys(file.resolve() for each in written.values() for file in each)
            return _read(files, exited_ok=exited_ok), _missing([p for p in self._named if not written[p]])
        if found := _read(self.written(), exited_ok=exited_ok):
            return found, ""
        if stale := [path for path in self._mentioned if _read([path], exited_ok=exited_ok)]:
            return [], _missing(stale)
        if (outcome := read_output(output, exited_ok=exited_ok)) and outcome.format != "log":
            return [ReadResult(outcome, digest([output]))], ""
        return [], _missing(
            [path for path in self._mentioned if path.suffix in _ENDINGS and not path.exists()]
        )

    def _written(self, path: Path) -> list[Path]:
        return [file for file in _files(path) if _version(file) not in (None, self._before.get(file))]


def advice_for(arguments: Sequence[str], output: bytes) -> str | None:
    """What a known runner needs in order to list its tests."""
    command, text = (
        " ".join(arguments),
        re.sub(r"\x1b\[[0-9;]*m", "", output[-8000:].decode(errors="replace")),
    )
    known = [each for each in _RUNNERS if re.search(each[1], command)]
    known += [each for each in _RUNNERS if re.search(each[2], text)]
    return f"For {known[0][0]}, {known[0][3]}" if known else None


def _paths_among(arguments: Iterable[str]) -> list[Path]:
    """What may name a result file: an argument, an option's value, or a word of a shell's script."""
    found: dict[str, None] = {}
    for argument in arguments:
        words = [argument, argument.partition("=")[2], *re.split(r"[\s=:;,<>|&'\"]+", argument)]
        found |= {word: None for word in words if word.endswith(_ENDINGS + _LOGS) and word[0] != "-"}
    paths = [Path(os.path.expanduser(word)) for word in found if len(word) < 255]
    return list(dict.fromkeys(path for path in paths if path.exists() or not set(str(path)) & set(" =;>")))


def _files(path: Path) -> Iterator[Path]:
    if path.is_dir():
        yield from (each for each in sorted(path.rglob("*")) if each.suffix.lower() in _ENDINGS)
    elif path.is_file():
        yield path


def _version(file: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        found = file.stat()
        return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
    return None


def _read(files: Iterable[Path], *, exited_ok: bool) -> list[ReadResult]:
    found = []
    for file in filter(Path.is_file, files):
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
        outcome = read_result(file.name, data, exited_ok=exited_ok)
        if outcome and outcome.format not in ("log", "markdown"):
            found.append(ReadResult(outcome, digest([data])))
    return found


def _missing(paths: Sequence[Path]) -> str:
    parts = [
        f"{path} {'was left by an earlier run' if path.exists() else 'was not written'}" for path in paths
    ]
    return f"but {name_some(parts, 3)}" if parts else ""
