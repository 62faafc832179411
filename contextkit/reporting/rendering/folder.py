"""The output folder. A run replaces or removes a file only if it is still as an earlier run wrote it."""

import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from filelock import FileLock, Timeout

from contextkit.reporting import output
from contextkit.reporting.rendering.links import INDEX, PageAddress
from contextkit.reporting.rendering.notebook_files import digest_of_cells
from contextkit.support.errors import UsageError
from contextkit.support.text import name_some, without_crlf

GENERATOR = {"generator": "contextkit"}
"""Marks our JSON files, under ``report``."""
SHARED_MARK = "/* Put here by contextkit. */\n"
_LOCK, _MANIFEST, _BACKUP = ".contextkit.lock", ".contextkit.manifest", "contextkit-backup"
_UNKNOWN = "unknown"
"""In the manifest, for a file that we wrote without keeping its digest."""
_KINDS = (".html", ".ipynb", ".json")
_REPORT_FILE = re.compile(r"(.*)\.(?:html|ipynb|json|md|[^.]+\.csv)", re.DOTALL)
_IGNORE_MARK = "# What `contextkit report` makes."
# What version 0.2 put in a .gitignore. These also hid files of the user's.
_WIDE_PATTERN = re.compile(
    r"/(demo/|index(\.|--)\*|contextkit-\*\.(js|css)"
    r"|(digest|flow|evidence-coverage|qa-cycles|projection-drift|closeout)"
    r"(--?\*|-\*-(\[0-9\]){4}\*)?\.(html|ipynb|json|md|\*\.csv))"
)


class OutputFolder:
    """The files in one folder, and the manifest of those that are ours.

    A file's digest is added to the manifest before the file is written, and the digest of its earlier
    content leaves only afterwards. So wherever a run is killed, the next one knows each file.
    """

    def __init__(self, path: Path, say: Callable[[str], None]) -> None:
        output.make_folder(path)
        self.path, self._say = path, say
        self._digests: dict[str, set[str]] = {}
        self._files_of: dict[str, set[str]] = defaultdict(set)
        self._listed: set[str] = set()  # Also the files that are gone, whose lines leave the .gitignore.
        self._refused: set[str] = set()
        self._has_backed_up = False
        self.saved: dict[str, dict[str, Any]] = {}
        """The figures of each page, by its name."""

    @contextmanager
    def locked(self, ignore: Collection[str] | None = None) -> Iterator[None]:
        """Keep other runs out. Unless ``ignore`` is None, git ignores our files and those that it names."""
        lock = FileLock(self.path / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            self._say(f"Another run is writing to {self.path}. Waiting for it to end.")
            lock.acquire()
        try:
            self._read_manifest()
            is_first_run = not self._digests and not (self.path / _MANIFEST).exists()
            if ignore is not None and is_first_run and not os.path.lexists(self.path / ".gitignore"):
                output.replace(self.path / ".gitignore", f"{_IGNORE_MARK}\n".encode())
            self._save_manifest(ignore or ())
            try:
                yield
            finally:
                self._save_manifest(ignore or ())
        finally:
            lock.release()

    def names(self) -> set[str]:
        """The names of all files that are there now."""
        return set(os.listdir(self.path))

    def pages(self) -> list[str]:
        """The names of the pages that we wrote, without ``.html``."""
        return sorted(file.removesuffix(".html") for file in self._digests if file.endswith(".html"))

    def is_edited(self, file: str) -> bool:
        """Whether there is a file of this name with content that we did not write."""
        path, known = self.path / file, self._digests.get(file, ())
        if not os.path.lexists(path) or _UNKNOWN in known:
            return False
        return not (known and path.is_file() and _digest(file, path.read_bytes()) in known)

    def files_of(self, name: str) -> set[str]:
        """The files of one page that we wrote."""
        return self._files_of[name] & self._digests.keys()

    def refuse_edited(self, files: Iterable[str]) -> None:
        """Raise if any of these files is the user's."""
        if edited := sorted(filter(self.is_edited, files)):
            self._refused.update(edited)
            raise overwrite_refused([self.path / file for file in edited])

    def write(self, files: Mapping[str, bytes], remove: Iterable[str] = ()) -> None:
        """Remove some files and write others, each whole or not at all."""
        gone = sorted(set(remove) - files.keys())
        self.refuse_edited([*gone, *files])
        for file in (*gone, *files):
            if _UNKNOWN in self._digests.get(file, ()) and (self.path / file).is_file():
                self._back_up(file)
        for file in gone:
            output.remove(self.path / file)
            self._digests.pop(file, None)
        digests = {file: _digest(file, content) for file, content in files.items()}
        output.extend(self.path / _MANIFEST, _lines(digests.items()))
        for file, content in files.items():
            self._record(file, digests[file])
            output.replace(self.path / file, content)
            self._digests[file] = {digests[file]}

    def replace_report(self, name: str, figures: dict[str, Any] | None, files: Mapping[str, bytes]) -> None:
        """Put a report's files in place of its earlier ones. An old page never stands for a failed run."""
        self.write(files, remove=self.files_of(name))
        self.saved.pop(name, None)
        if figures:
            self.saved[name] = figures

    def page(self, name: str) -> str:
        """A page that is still as we wrote it, or nothing."""
        path = self.path / f"{name}.html"
        return "" if self.is_edited(path.name) or not path.exists() else path.read_text("utf-8", "replace")

    def _record(self, file: str, digest: str) -> None:
        self._digests.setdefault(file, set()).add(digest)
        self._listed.add(file)
        if match := _REPORT_FILE.fullmatch(file):
            self._files_of[match[1]].add(file)

    def _read_manifest(self) -> None:
        for left_by_a_kill in self.path.glob(output.PARTIAL_FILES):
            output.remove(left_by_a_kill)
        try:
            lines = (self.path / _MANIFEST).read_text("ascii", "replace").splitlines()
        except FileNotFoundError:
            lines = [f"{_UNKNOWN} {quote(file)}" for file in self._marked_files()]
        present = self.names()
        for digest, _, file in (line.partition(" ") for line in lines):
            self._record(unquote(file), digest)
        self._digests = {file: digests for file, digests in self._digests.items() if file in present}
        self.saved = {name: found for name in self.pages() if (found := _figures(self.path / f"{name}.json"))}

    def _marked_files(self) -> Iterator[str]:
        """Our files in a folder without a manifest: version 0.2 wrote none, and a copy may have lost it."""
        for path in self.path.glob("*.json"):
            about = (_figures(path) or {}).get("report")
            if about and getattr(PageAddress.of(about), "name", path.stem) == path.stem:
                yield from (path.stem + kind for kind in _KINDS)
                yield from map(str, about.get("attachments") or ())
        for path in (*self.path.glob(f"{INDEX}.html"), *self.path.glob(f"{INDEX}--*.html")):
            if '<meta name="generator" content="contextkit">' in (page := _text(path)):
                yield path.name
                yield from map(unquote, re.findall(r'<a data-page href="([^"]*\.csv)"', page))
        yield from (path.name for path in self.path.glob("contextkit-*") if SHARED_MARK in _text(path)[:99])

    def _back_up(self, file: str) -> None:
        """Keep a file of which we cannot tell whether it was edited. A copy of other content stays too."""
        content = (self.path / file).read_bytes()
        copy = self.path / _BACKUP / file
        if copy.exists() and copy.read_bytes() != content:
            copy = copy.with_stem(f"{copy.stem}-{hashlib.sha256(content).hexdigest()[:8]}")
        output.save(copy, content)
        if not self._has_backed_up:
            self._say(f"Earlier pages may have edits of yours, so they were copied to {copy.parent}.")
        self._has_backed_up = True

    def _save_manifest(self, ignore: Collection[str]) -> None:
        """Write the manifest anew, and name the same files in a ``.gitignore`` of ours."""
        first, *lines = _text(self.path / ".gitignore").splitlines() or [""]
        if first.startswith(_IGNORE_MARK):
            fixed = [".gitignore", _LOCK, _MANIFEST, output.PARTIAL_FILES, f"{_BACKUP}/", *ignore]
            ours = [f"/{name}" for name in fixed] + _patterns(self._digests.keys() - self._refused)
            known = {*ours, *_patterns(self._listed)}
            theirs = [line for line in lines if line not in known and not _WIDE_PATTERN.fullmatch(line)]
            text = "\n".join([first, *ours, *theirs, ""])  # Last, so that a "!" line of theirs wins.
            output.replace(self.path / ".gitignore", text.encode(errors="surrogateescape"))
        pairs = sorted((file, digest) for file, digests in self._digests.items() for digest in digests)
        output.replace(self.path / _MANIFEST, _lines(pairs))


def overwrite_refused(paths: list[Path]) -> UsageError:
    """The error for files that a run would have to replace, and may not."""
    what = "is yours or has your edits: move it" if len(paths) == 1 else "are yours or edited: move them"
    return UsageError(f"{name_some(list(map(str, paths)))} {what}, or name another folder with --out")


def _lines(pairs: Iterable[tuple[str, str]]) -> bytes:
    return "".join(f"{digest} {quote(file)}\n" for file, digest in pairs).encode()


def _patterns(files: Iterable[str]) -> list[str]:
    """Lines of a ``.gitignore`` that match just these files."""
    return ["/" + re.sub(r"[\\*?\[]", r"\\\g<0>", file) for file in sorted(files)]


def _digest(file: str, content: bytes) -> str:
    """Line ends do not count. Nor does running a notebook and saving it, which JupyterLab does unasked."""
    if file.endswith(".ipynb"):
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            return digest_of_cells(json.loads(content))
    return hashlib.sha256(without_crlf(content)).hexdigest()


def _text(path: Path) -> str:
    return path.read_text("utf-8", "surrogateescape") if path.is_file() else ""


def _figures(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        figures: dict[str, Any] = json.loads(path.read_bytes())
        if GENERATOR.items() <= figures["report"].items():
            return figures
    return None
