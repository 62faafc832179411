"""Reads any number of a repository's objects, and asks about any number of paths, with one process each."""

import os
import re
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BufferedReader
from pathlib import Path
from typing import IO, NamedTuple, NoReturn, cast

from contextkit.memory.git.program import GitError, join_nul, run, split_nul, start

# Few enough ids to fit the smallest pipe, so that asking never waits on answers that are not yet read.
_AT_ONCE = 48
_PIECE = 2**20
_MOST_ENTRIES = 200_000
_ATTRIBUTES = ("check-attr", "--stdin", "-z", "filter", "working-tree-encoding")
_ID = re.compile(r"[0-9a-f]{40,64}")
_TIMES = re.compile(rb"^(author|committer) .*> ([0-9]{1,10}) ", re.MULTILINE)


class MissingObject(GitError):
    """The clone does not have an object, as happens beyond the end of a shallow one."""


class TreeEntry(NamedTuple):
    """A name in a commit: git's mode, in octal digits, and the object's id."""

    mode: str
    id: str

    @property
    def is_folder(self) -> bool:
        """Whether it is a tree."""
        return self.mode.lstrip("0") == "40000"

    @property
    def is_file(self) -> bool:
        """Whether it is a regular file."""
        return self.mode.startswith("100")

    @property
    def is_link(self) -> bool:
        """Whether it is a symbolic link, whose content is its target."""
        return self.mode == "120000"


class Header(NamedTuple):
    """What a commit points to, and when it was first written and last made, in epoch seconds."""

    tree: str
    parents: tuple[str, ...]
    authored: int
    committed: int


class _Batch:
    """A git command that answers question after question. It runs from its first use until it is dropped."""

    def __init__(self, root: Path, arguments: Sequence[str], attributes_at: str | None = None) -> None:
        self._call, self._lock = (root, arguments, attributes_at), threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return _Batch, self._call

    @contextmanager
    def running(self) -> Iterator["subprocess.Popen[bytes]"]:
        with self._lock:
            if self._process is None:
                root, arguments, attributes_at = self._call
                self._process = start(root, *arguments, attributes_at=attributes_at)
                self._kill = weakref.finalize(self, _kill, self._process, os.getpid())
            try:
                yield self._process
            except BaseException:
                self._process = None  # Answers that were left unread would be taken for the next question's.
                self._kill()
                raise


class Filters:
    """Tells which paths a checkout passes through a smudge filter, such as Git LFS, or another encoding."""

    def __init__(self, root: Path, commit: str | None) -> None:
        self._root, self._commit, self._git = root, commit, _Batch(root, _ATTRIBUTES, commit)

    def among(self, paths: Iterable[str]) -> set[str]:
        """Those of very many paths that they `apply_to`. One question takes a fraction of the time."""
        return _filtered(run(self._root, *_ATTRIBUTES, stdin=join_nul(paths), attributes_at=self._commit))

    def apply_to(self, path: str) -> bool:
        """Whether the file at a path from the project's root differs from its blob."""
        with self._git.running() as process:
            _ask(process, join_nul([path]))
            answer = b""
            while answer.count(b"\0") < 6:  # The path, the name and the value of each attribute.
                answer += cast(BufferedReader, process.stdout).read1() or _raise_stderr(process)
        return bool(_filtered(answer))


class Objects:
    """The object store."""

    def __init__(self, root: Path) -> None:
        self._git = _Batch(root, ("cat-file", "--batch"))
        self._trees: dict[str, dict[str, TreeEntry]] = {}
        self._kept_entries = 0
        self._headers: dict[str, Header | None] = {}

    def read(self, object_id: str) -> bytes:
        """An object's content. One that the clone lacks raises `GitError`."""
        found: list[bytes] = []
        self.stream([object_id], lambda _, pieces: found.extend(pieces))
        return b"".join(found)

    def stream(self, ids: Sequence[str], take: Callable[[int, Iterator[bytes]], None]) -> None:
        """Hand each object's position and pieces to ``take``, so that no large one is held whole."""
        if not all(map(_ID.fullmatch, ids)):
            raise ValueError("only object ids can be asked for")
        with self._git.running() as process:
            for position in range(len(ids)):
                if position % _AT_ONCE == 0:
                    _ask(process, "\n".join([*ids[position : position + _AT_ONCE], ""]).encode())
                take(position, pieces := _answer(process))
                deque(pieces, maxlen=0)

    def header(self, commit: str) -> Header | None:
        """A commit's header, or None if it lies beyond the end of a shallow clone."""
        if commit not in self._headers:
            try:
                self._headers[commit] = _header(self.read(commit).partition(b"\n\n")[0])
            except MissingObject:
                self._headers[commit] = None
        return self._headers[commit]

    def tree(self, tree_id: str) -> dict[str, TreeEntry]:
        """A tree's entries by name."""
        if tree_id not in self._trees:
            self.read_trees([tree_id])
        return self._trees[tree_id]

    def read_trees(self, ids: Iterable[str]) -> None:
        """Get ready for `tree` to be asked about all of these."""
        if self._kept_entries > _MOST_ENTRIES:
            self._trees, self._kept_entries = {}, 0
        unread = [tree_id for tree_id in set(ids) if tree_id not in self._trees]

        def keep(position: int, pieces: Iterator[bytes]) -> None:
            pattern = rb"(?s)([0-7]+) ([^\0]+)\0(.{%d})" % (len(unread[position]) // 2)
            self._trees[unread[position]] = {
                os.fsdecode(name): TreeEntry(mode.decode(), raw.hex())
                for mode, name, raw in re.findall(pattern, b"".join(pieces))
            }
            self._kept_entries += len(self._trees[unread[position]])

        self.stream(unread, keep)


def _filtered(answer: bytes) -> set[str]:
    parts = split_nul(answer)
    return {
        path
        for path, value in zip(parts[::3], parts[2::3], strict=True)
        if value not in ("unspecified", "unset")
    }


def _ask(process: "subprocess.Popen[bytes]", questions: bytes) -> None:
    stream = cast(IO[bytes], process.stdin)
    stream.write(questions)
    stream.flush()


def _raise_stderr(process: "subprocess.Popen[bytes]") -> NoReturn:
    stderr = cast(IO[bytes], process.stderr).read().decode(errors="replace")
    raise GitError(f"git failed: {' '.join(stderr.split())}")


def _answer(process: "subprocess.Popen[bytes]") -> Iterator[bytes]:
    answers = cast(IO[bytes], process.stdout)
    words = answers.readline().decode().split()
    if len(words) == 2:
        raise MissingObject(f"this clone lacks the object {words[0]}; `git fetch` may bring it")
    left = int(words[2]) if words else 0
    while left and (piece := answers.read(min(left, _PIECE))):
        left -= len(piece)
        yield piece
    if not answers.read(1):
        _raise_stderr(process)


def _header(text: bytes) -> Header:
    lines = text.decode(errors="replace").split("\n")
    parents = tuple(line.removeprefix("parent ") for line in lines if line.startswith("parent "))
    times = {role: int(seconds) for role, seconds in _TIMES.findall(text)}
    return Header(
        lines[0].removeprefix("tree "), parents, times.get(b"author", 0), times.get(b"committer", 0)
    )


def _kill(process: "subprocess.Popen[bytes]", owner: int) -> None:
    if owner == os.getpid():
        with suppress(OSError), process:
            process.kill()
