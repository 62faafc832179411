"""Commits, with the files that they changed."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from contextkit.memory.git.program import literal, run
from contextkit.memory.git.repository import Repository
from contextkit.memory.models.times import EPOCH

_FORMAT = ("-z", "--no-color", "--no-notes", "--encoding=UTF-8", "--format=%H%x00%at%x00%an%x00%B")
_FILES = ("--raw", "--no-abbrev", "--no-renames", "--no-ext-diff")
_LAST_SECOND = 2**33


class Commit(NamedTuple):
    """One commit. ``at`` is the author's time, which a rebase keeps."""

    id: str
    at: datetime
    author: str
    message: str
    files: dict[str, str | None]
    """Each changed path, with its new blob id or None if it was deleted. Empty unless asked for."""
    before: dict[str, str | None]
    """The blob id that each of those paths had, or None if it was added."""


def log(repository: Repository, *, naming: str) -> list[Commit]:
    """The commits up to the head whose message fits an extended regular expression, oldest first."""
    return _walk(repository, "--extended-regexp", "--regexp-ignore-case", f"--grep={naming}")


def touching(repository: Repository, folder: str, name: str) -> list[Commit]:
    """The commits up to the head that changed files of one name under a folder, oldest first, with those."""
    pattern = re.sub(r"[*?\[\\]", r"\\\g<0>", folder) + f"/**/{name}"
    return _walk(repository, "--full-history", "--relative", *_FILES, only=[f":(glob){pattern}"])


def last_changed(repository: Repository, paths: Sequence[str]) -> dict[str, datetime]:
    """When a commit last changed each of these files. A shallow clone cannot tell."""
    batches = [] if repository.is_shallow else [paths[n : n + 100] for n in range(0, len(paths), 100)]
    walks = (_walk(repository, "--relative", *_FILES, only=list(map(literal, some))) for some in batches)
    return {path: commit.at for walk in walks for commit in walk for path in commit.files}


def commits_since(repository: Repository, moment: datetime) -> list[Commit]:
    """The commits from a moment on that are no merges, oldest first, with paths from the repository top."""
    return _walk(repository, "--no-merges", f"--max-age={max(int(moment.timestamp()), 1)}", *_FILES)


def with_files(repository: Repository, commits: Iterable[str]) -> list[Commit]:
    """These commits with what each changed against its first parent. Paths start at the repository top."""
    stdin = "".join(f"{commit}\n" for commit in commits).encode()
    options = ("--no-walk=unsorted", "--stdin", "-m", "--first-parent", *_FORMAT, *_FILES)
    return list(_parse(run(repository.root, "log", *options, stdin=stdin))) if stdin else []


def _walk(repository: Repository, *options: str, only: Sequence[str] = ()) -> list[Commit]:
    if (head := repository.head()) is None:
        return []
    arguments = ("--date-order", "--reverse", *_FORMAT, *options, head, "--", *only)
    # What leads to a commit never changes, unless a shallow clone is deepened.
    return list((_logged.__wrapped__ if repository.is_shallow else _logged)(repository.root, arguments))


@lru_cache(maxsize=6)
def _logged(root: Path, arguments: tuple[str, ...]) -> tuple[Commit, ...]:
    """Kept, since a kernel that makes a page for each scope would walk the whole history for each."""
    return tuple(_parse(run(root, "log", *arguments)))


def _parse(printed: bytes) -> Iterator[Commit]:
    """No field can hold a NUL, so each is known by its position, whatever a message or a path says."""
    parts, position = printed.split(b"\0"), 0
    while position + 4 <= len(parts):
        commit, seconds, author, message = (
            p.decode(errors="replace") for p in parts[position : position + 4]
        )
        position += 4
        files: dict[str, str | None] = {}
        before: dict[str, str | None] = {}
        while position < len(parts) and parts[position].lstrip(b"\n").startswith(b":"):
            path, blobs = os.fsdecode(parts[position + 1]), parts[position].decode().split()[2:4]
            before[path], files[path] = (blob if blob.strip("0") else None for blob in blobs)
            position += 2
        at = EPOCH + timedelta(seconds=min(int(seconds or 0), _LAST_SECOND))
        yield Commit(commit.strip(), at, author, message.strip(), files, before)
