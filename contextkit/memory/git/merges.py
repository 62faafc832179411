"""A merge, rebase or cherry-pick that has stopped: its sides, its conflicts, and staging the result."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, NamedTuple

from contextkit.memory.git.objects import TreeEntry
from contextkit.memory.git.program import fields, joined, literal, run
from contextkit.memory.git.repository import Repository


class Stages(NamedTuple):
    """The blob ids of a conflicted file. None means that this side has no such file."""

    base: str | None
    ours: str | None
    theirs: str | None


class Sides(NamedTuple):
    """The commits being combined. ``ours`` is ``HEAD``: in a rebase, the branch that is rebased onto."""

    operation: Literal["merge", "squash", "rebase", "cherry-pick", "revert"]
    base: str | None
    ours: str
    theirs: str


def sides(repository: Repository) -> Sides | None:
    """What is under way, if git has noted it. After ``git stash pop`` there are only `conflicts`."""

    def noted(name: str) -> str | None:
        try:
            text = (repository.git_dir / name).read_bytes()
        except OSError:
            return None
        found = re.search(rb"^(?:commit )?([0-9a-f]{40,64})\b", text, re.MULTILINE)
        return found[1].decode() if found else None

    def parent(commit: str) -> str | None:
        header = repository.objects.header(commit)
        return header.parents[0] if header and header.parents else None

    ours = repository.head()
    if ours is None:
        return None
    if theirs := noted("MERGE_HEAD"):
        return Sides("merge", repository.merge_base(ours, theirs), ours, theirs)
    # REBASE_HEAD can outlive its rebase.
    is_rebasing = any((repository.git_dir / name).is_dir() for name in ("rebase-merge", "rebase-apply"))
    if is_rebasing and (theirs := noted("REBASE_HEAD")):
        return Sides("rebase", parent(theirs), ours, theirs)
    if theirs := noted("CHERRY_PICK_HEAD"):
        return Sides("cherry-pick", parent(theirs), ours, theirs)
    if (undone := noted("REVERT_HEAD")) and (theirs := parent(undone)):
        return Sides("revert", undone, ours, theirs)
    if theirs := noted("SQUASH_MSG"):
        return Sides("squash", repository.merge_base(ours, theirs), ours, theirs)
    return None


def still_to_replay(repository: Repository, theirs: str) -> list[str]:
    """The commits that a stopped rebase or cherry-pick will apply after ``theirs``, oldest first."""
    folder = repository.git_dir
    if (tip := folder / "rebase-apply/orig-head").is_file():
        last = repository.commit(tip.read_text().strip())
        return run(repository.root, "rev-list", "--reverse", f"{theirs}..{last}").decode().split()
    lists = filter(Path.is_file, (folder / "rebase-merge/git-rebase-todo", folder / "sequencer/todo"))
    steps = b"\n".join(file.read_bytes() for file in lists)
    named = re.findall(rb"(?m)^[presf][a-z]* (?:-[cC] )?([0-9a-f]{4,64})\b", steps)
    given = b"".join(name + b"\n" for name in named)
    found = run(repository.root, "cat-file", "--batch-check", given=given).decode()
    return [commit for commit in re.findall(r"(?m)^([0-9a-f]+) commit ", found) if commit != theirs]


def conflicts(repository: Repository) -> dict[str, Stages]:
    """The unmerged files under the project's root."""
    found: dict[str, list[str | None]] = {}
    for line in fields(run(repository.root, "ls-files", "--unmerged", "-z")):
        facts, _, path = line.partition("\t")
        _, blob, number = facts.split()
        found.setdefault(path, [None, None, None])[int(number) - 1] = blob
    return {path: Stages(*blobs) for path, blobs in found.items()}


def auto_merged(repository: Repository, *folders: str) -> dict[str, TreeEntry] | None:
    """The files under some folders as git's merge wrote them, markers included, if git has noted that."""
    asked = ("rev-parse", "--quiet", "--verify", "AUTO_MERGE^{tree}")
    tree = run(repository.root, *asked, accept=(0, 1)).decode().strip()
    return {p: e for f in folders for p, e in repository.files_in(tree, f).items()} if tree else None


def stage(repository: Repository, paths: Iterable[str]) -> None:
    """Put files, or all in some folders, into the index as they are on disk: added, changed or deleted.

    That ends their conflicts. Ignored files, and paths that never existed, are left out.
    """
    wanted = {path.rstrip("/") for path in paths}
    if not wanted:
        return

    def is_wanted(path: str) -> bool:
        return path in wanted or ("/" in path and is_wanted(posixpath.dirname(path)))

    where = literal(posixpath.commonpath(list(wanted)))
    known = fields(run(repository.root, "ls-files", "-z", "-c", "-o", "--exclude-standard", "--", where))
    given = joined(filter(is_wanted, dict.fromkeys(known)))
    run(repository.root, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", given=given)
