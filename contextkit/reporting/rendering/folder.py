"""The output folder. A run replaces what an earlier run made, and nothing else."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import quote

from filelock import FileLock, Timeout

from contextkit.reporting import output
from contextkit.reporting.rendering.jobs import INDEX, Job
from contextkit.reporting.rendering.sources import bundled, digest_of_cells
from contextkit.support.errors import UsageError
from contextkit.support.text import without_crlf

GENERATOR = {"generator": "contextkit"}
"""Marks our JSON files, under ``report``."""
_SHARED_MARK = b"/* Put here by contextkit. */\n"
_PAGE_MARK = b'<meta name="generator" content="contextkit">'
_IGNORE_MARK = b"# What `contextkit report` makes."
_KINDS = (".html", ".ipynb", ".json")
_LOCK = ".contextkit.lock"


def keep_out_of_git(folder: Path, *, is_new: bool) -> None:
    """Give a new folder a ``.gitignore``, or complete one of ours that lacks the lock and so is older."""
    file = folder / ".gitignore"
    held = file.read_bytes().splitlines() if file.is_file() else [_IGNORE_MARK] * is_new
    if held and held[0].startswith(_IGNORE_MARK) and f"/{_LOCK}".encode() not in held:
        lines = dict.fromkeys([*held, *(f"/{pattern}".encode() for pattern in _generated())])
        output.save(file, b"\n".join(lines) + b"\n")


def _generated() -> list[str]:
    """Patterns for the files of the package's own reports. A user's files stay under Git."""
    patterns = [
        ".gitignore",
        _LOCK,
        f"{INDEX}.*",
        f"{INDEX}--*",
        "contextkit-*.js",
        "contextkit-*.css",
        "demo/",
    ]
    for source in (source for source in bundled() if source.settings.report):
        stems = [source.name, f"{source.name}-*" if source.settings.each else f"{source.name}--*"]
        patterns += (stem + kind for stem in stems for kind in (*_KINDS, ".*.csv"))
        # A user's notes may be called closeout-notes.md, so only names that end in a scope's id are ours.
        scoped = [f"{source.name}-*-{'[0-9]' * 4}*"] if source.settings.each else []
        patterns += (f"{stem}.md" for stem in (source.name, f"{source.name}--*", *scoped))
    return patterns


def stamp(notebook: Mapping[str, Any]) -> dict[str, str]:
    """Marks an executed notebook as ours for as long as nobody changes its cells."""
    return GENERATOR | {"cells": digest_of_cells(notebook)}


def digests(files: Mapping[str, bytes]) -> dict[str, str]:
    """What a report's JSON file keeps of its other files, to tell later whether someone has edited one."""
    return {name: _digest(content) for name, content in files.items()}


class Folder(output.Destination):
    """The pages in one folder. ``saved`` holds the figures of each, by its name."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._shared: set[str] = set()
        self.saved: dict[str, dict[str, Any]] = {}

    @contextmanager
    def held(self, say: Callable[[str], None]) -> Iterator[None]:
        """Keep other runs out. The system frees the lock when a process ends, however it ends."""
        lock = FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            say(f"Another run is writing to {self.path}. Waiting for it to end.")
            lock.acquire()
        try:
            for name in sorted(page.removesuffix(".html") for page in self.names(end=".html")):
                if figures := _figures(self.path / f"{name}.json"):
                    self.saved[name] = figures
            yield
        finally:
            lock.release()

    def names(self, start: str = "", end: str = "") -> set[str]:
        """The names of the files that are there now, or of those that start and end so."""
        return {name for name in os.listdir(self.path) if name.startswith(start) and name.endswith(end)}

    def refuse_overwrites(self, jobs: Sequence[Job], overview: str) -> None:
        """Raise unless each file that the run would replace is absent, or was made by an earlier run."""
        sources = {source.path.resolve() for source in {job.source for job in jobs}}
        files = [f"{INDEX}.html", f"{overview}.html", *(job.name + k for job in jobs for k in _KINDS)]
        for path in (self.path / file for file in files):
            if path.exists() and (path.resolve() in sources or not _is_ours(path)):
                _refuse(path)
        for job in jobs:
            for file, digest in self._attached(job.name).items():
                with suppress(FileNotFoundError):
                    if digest and _digest((self.path / file).read_bytes()) != digest:
                        _refuse(self.path / file)

    def replace_report(self, name: str, figures: dict[str, Any] | None, files: Mapping[str, bytes]) -> None:
        """Put a report's files in place of its earlier ones. An old page never stands for a failed run."""
        attached = self._attached(name)
        for path in (self.path / file for file in files if file not in attached):
            if path.suffix not in _KINDS and path.exists():
                _refuse(path)
        gone = (file for file in (*(name + kind for kind in _KINDS), *attached) if file not in files)
        self.put({**dict.fromkeys(gone), **files})
        self.saved.pop(name, None)
        if figures:
            self.saved[name] = figures

    def replace_index(self, name: str, page: str, tables: Mapping[str, bytes]) -> None:
        """Write an index and its long tables. The tables that are ours are those that its page links to."""
        earlier = self.page(f"{name}.html")
        beside = self.names(f"{name}.", ".csv")
        ours = {file for file in beside if f'href="{quote(file)}"' in earlier}
        for file in tables.keys() & (beside - ours):
            _refuse(self.path / file)
        gone = (file for file in ours if f'href="{quote(file)}"' not in page)
        self.put({**dict.fromkeys(gone), **tables, f"{name}.html": page.encode(errors="replace")})

    def share(self, name: str, text: Callable[[], str]) -> None:
        """Write a file that pages share, once in a run."""
        if name not in self._shared:
            if (self.path / name).exists() and not _is_ours(self.path / name):
                _refuse(self.path / name)
            self.put({name: _SHARED_MARK + text().encode()})
            self._shared.add(name)

    def page(self, file: str) -> str:
        """A page that we made, or nothing."""
        return (self.path / file).read_bytes().decode(errors="replace") if _is_ours(self.path / file) else ""

    def _attached(self, name: str) -> dict[str, str | None]:
        """The other files that an earlier run made for a report, with their digests if it kept them."""
        about = (self.saved.get(name) or _figures(self.path / f"{name}.json") or {"report": {}})["report"]
        files = (Path(file).name for file in about.get("attachments", ()))
        return {file: about.get("digests", {}).get(file) for file in files if file.startswith(f"{name}.")}


def _digest(content: bytes) -> str:
    return hashlib.sha256(without_crlf(content)).hexdigest()


def _figures(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        figures: dict[str, Any] = json.loads(path.read_bytes())
        if GENERATOR.items() <= figures["report"].items():
            return figures
    return None


def _is_ours(path: Path) -> bool:
    if path.suffix == ".json":
        return _figures(path) is not None
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError), path.open("rb") as file:
        if path.suffix != ".ipynb":
            return (_PAGE_MARK if path.suffix == ".html" else _SHARED_MARK.strip()) in file.read(500)
        notebook = json.load(file)
        return bool(stamp(notebook).items() <= notebook["metadata"]["contextkit"].items())
    return False


def _refuse(path: Path) -> NoReturn:
    raise UsageError(f"{path} is yours or holds your edits: move it, or name another folder with --out")
