"""Starts git: never through a shell, and never with a user's text where an option could stand."""

import os
import shutil
import subprocess
from collections.abc import Collection, Iterable
from pathlib import Path

from contextkit.support.errors import UsageError

# A hook is given the first five for the folder that it started in, which need not be the project's.
_INHERITED = {
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR"),
    *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
}
_VARIABLES = {
    "GIT_FLUSH": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_SETTINGS = (
    "core.fsmonitor=false",
    "diff.relative=false",
    "lfs.skipDownloadErrors=true",
    "log.showSignature=false",
    "log.follow=false",
    "log.showRoot=true",
)


class GitError(UsageError):
    """Git is absent, or cannot answer: no repository, an unknown ref, too little history."""


class NoRepository(GitError):
    """Git is absent, or the project is in no repository. That is normal, unlike a refusal by git."""


def start(root: Path, *arguments: str, attributes_at: str | None = None) -> "subprocess.Popen[bytes]":
    """Git, running in the project's root with pipes on all three streams.

    ``attributes_at`` is the commit whose ``.gitattributes`` apply. Git before 2.41 uses the working tree's.
    """
    # Windows would look in the working folder first, where a repository could have put a program of its own.
    name = "git.exe" if os.name == "nt" else "git"
    places = (os.path.join(folder, name) for folder in os.get_exec_path() if os.path.isabs(folder))
    program = next(filter(shutil.which, places), None)
    if program is None:
        raise NoRepository("this needs the git program, which is not on the PATH")
    settings = [part for setting in _SETTINGS for part in ("-c", setting)]
    variables = _VARIABLES | ({"GIT_ATTR_SOURCE": attributes_at} if attributes_at else {})
    return subprocess.Popen(
        [program, "--no-pager", "-C", os.fspath(root), *settings, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={name: value for name, value in os.environ.items() if name not in _INHERITED} | variables,
    )


def run(
    root: Path,
    *arguments: str,
    stdin: bytes = b"",
    accept: Collection[int] = (0,),
    attributes_at: str | None = None,
) -> bytes:
    """What one call prints. Any exit code but those accepted raises `GitError` with git's own words."""
    with start(root, *arguments, attributes_at=attributes_at) as process:
        printed, stderr = process.communicate(stdin)
    if process.returncode not in accept:
        words = " ".join(stderr.decode(errors="replace").split()).removeprefix("fatal: ")
        raise GitError(f"git {arguments[0]} failed: {words}")
    return printed


def literal(path: str) -> str:
    """A pathspec for exactly this path, whatever characters it holds."""
    return f":(literal){path or '.'}"


def join_nul(paths: Iterable[str]) -> bytes:
    """Paths as ``-z --stdin`` takes them."""
    return os.fsencode("".join(f"{path}\0" for path in paths))


def split_nul(printed: bytes) -> list[str]:
    """The fields of ``-z`` output."""
    return os.fsdecode(printed).split("\0")[:-1]
