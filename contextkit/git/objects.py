"""Reads any number of a repository's objects through one git process."""

import os
import re
import subprocess
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple, cast

from contextkit.git.program import GitError, start

# Few enough ids to fit the smallest pipe, so that asking never waits on answers that are not yet read.
_AT_ONCE = 48
_ID = re.compile(r"[0-9a-f]{40,64}")
_AUTHORED = re.compile(rb"^author .*> (-?[0-9]+) ", re.MULTILINE)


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
    """What a commit points to, and when its author made it, in epoch seconds."""

    tree: str
    parents: tuple[str, ...]
    authored: int


class Objects:
    """The object store. Its process starts on first use, and ends with this object or with `close`."""

    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._trees: dict[str, dict[str, TreeEntry]] = {}
        self._headers: dict[str, Header | None] = {}

    def __reduce__(self) -> tuple[type["Objects"], tuple[Path]]:
        return Objects, (self._root,)

    def read(self, ids: Iterable[str]) -> Iterator[bytes]:
        """The content of each object, in order. One that the clone lacks raises `GitError`."""
        remaining = iter(ids)
        while some := list(islice(remaining, _AT_ONCE)):
            for object_id, content in zip(some, self._ask(some), strict=True):
                if content is None:
                    raise GitError(f"this clone lacks the object {object_id}; `git fetch` may bring it")
                yield content

    def header(self, commit: str) -> Header | None:
        """A commit's header, or None if it lies beyond the end of a shallow clone."""
        if commit not in self._headers:
            (content,) = self._ask([commit])
            self._headers[commit] = None if content is None else _header(content.partition(b"\n\n")[0])
        return self._headers[commit]

    def tree(self, tree_id: str) -> dict[str, TreeEntry]:
        """A tree's entries by name."""
        if tree_id not in self._trees:
            (content,) = self.read([tree_id])
            pattern = rb"(?s)([0-7]+) ([^\0]+)\0(.{%d})" % (len(tree_id) // 2)
            self._trees[tree_id] = {
                os.fsdecode(name): TreeEntry(mode.decode(), raw.hex())
                for mode, name, raw in re.findall(pattern, content)
            }
        return self._trees[tree_id]

    def close(self) -> None:
        """End the process. The next question starts another."""
        if self._process:
            self._process = None
            self._end()

    def _ask(self, ids: list[str]) -> list[bytes | None]:
        if not all(map(_ID.fullmatch, ids)):
            raise ValueError(f"not all are object ids: {ids}")
        with self._lock:
            if self._process is None:
                self._process = start(self._root, "cat-file", "--batch")
                self._end = weakref.finalize(self, _end, self._process)
            questions = cast(IO[bytes], self._process.stdin)
            try:
                questions.write("".join(f"{object_id}\n" for object_id in ids).encode())
                questions.flush()
                return [_answer(self._process) for _ in ids]
            except BaseException:
                self.close()  # Answers that were left unread would be taken for those of the next question.
                raise


def _answer(process: "subprocess.Popen[bytes]") -> bytes | None:
    answers = cast(IO[bytes], process.stdout)
    words = answers.readline().split()
    if len(words) == 2:
        return None
    if words and len(content := answers.read(int(words[2]))) == int(words[2]) and answers.read(1):
        return content
    complaint = cast(IO[bytes], process.stderr).read().decode(errors="replace")
    raise GitError(f"git cat-file failed: {' '.join(complaint.split())}")


def _header(text: bytes) -> Header:
    lines = text.decode(errors="replace").split("\n")
    parents = tuple(line.removeprefix("parent ") for line in lines if line.startswith("parent "))
    authored = _AUTHORED.search(text)
    return Header(lines[0].removeprefix("tree "), parents, int(authored[1]) if authored else 0)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()
