"""A merge, rebase, cherry-pick or stash that has stopped: its sides, its conflicts, and staging the result.

Git is asked for all of it. How it keeps its state in files differs between releases and repositories.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from contextkit.memory.git.program import join_nul, literal, run, split_nul
from contextkit.memory.git.repository import Repository

Operation = Literal["merge", "squash", "rebase", "cherry-pick", "revert", "stash"]
_MOST_BRANCHES = 50


class Stages(NamedTuple):
    """The blob ids of a conflicted file. None means that this side has no such file."""

    base: str | None
    ours: str | None
    theirs: str | None


class Sides(NamedTuple):
    """The commits being combined. ``ours`` is ``HEAD``: in a rebase, the branch that is rebased onto."""

    operation: Operation
    base: str | None
    ours: str
    theirs: str


def sides(repository: Repository) -> Sides | None:
    """What is under way, if git can tell.

    Operations nest, as when a stash is applied during a rebase. So where there are conflicts, the answer is
    the operation that put their versions into the index.
    """
    if (head := repository.head()) is None:
        return None
    with_refs, unmerged = list(_operations_with_refs(repository, head)), conflicts(repository)
    if not unmerged:
        return with_refs[0] if with_refs else _staged_squash(repository, head)
    theirs = {stages.theirs for stages in unmerged.values()}
    # Where git has guessed at renames, a file that only one side has may hold what neither committed.
    needed = {stages.theirs for stages in unmerged.values() if stages.ours and stages.theirs}
    fallback = None
    for candidate in (*with_refs, *_operations_without_refs(repository, head, unmerged)):
        added = _blobs_added(repository, candidate)
        if needed <= added and theirs & added:
            return candidate
        if not needed and candidate in with_refs:
            fallback = fallback or candidate
    return fallback


def _operations_with_refs(repository: Repository, head: str) -> Iterator[Sides]:
    """The operations that have left a ref, the innermost first."""
    if theirs := repository.find_commit("MERGE_HEAD"):
        yield Sides("merge", repository.merge_base(head, theirs), head, theirs)
    replayed = repository.find_commit("REBASE_HEAD")
    replayed = replayed if replayed and _rebased_tip(repository) else None  # The ref can outlive its rebase.
    if (theirs := repository.find_commit("CHERRY_PICK_HEAD")) and theirs != replayed:
        yield Sides("cherry-pick", _parent(repository, theirs), head, theirs)
    if (undone := repository.find_commit("REVERT_HEAD")) and (theirs := _parent(repository, undone)):
        yield Sides("revert", undone, head, theirs)
    if replayed:
        yield Sides("rebase", _parent(repository, replayed), head, replayed)


def _operations_without_refs(repository: Repository, head: str, paths: Iterable[str]) -> Iterator[Sides]:
    """Each stash, and the squash or ``cherry-pick --no-commit`` that the conflict markers name."""
    for stash in run(repository.root, "stash", "list", "--format=%H").decode().split():
        yield Sides("stash", _parent(repository, stash), head, stash)
    where = (*filter(None, [auto_merged(repository)]), "--", literal(posixpath.commonpath(list(paths))))
    lines = run(repository.root, "grep", "--no-color", "-hIE", "^>{7,} ", *where, accept=(0, 1))
    for name, subject in dict.fromkeys(re.findall(r">{7,} ([^\s:]+)( \()?", os.fsdecode(lines))):
        if (theirs := repository.find_commit(name)) and subject:
            yield Sides("cherry-pick", _parent(repository, theirs), head, theirs)
        elif theirs:
            yield Sides("squash", repository.merge_base(head, theirs), head, theirs)


def _staged_squash(repository: Repository, head: str) -> Sides | None:
    """A squash leaves no ref. It is of the branch whose merge gives the tree that git last wrote."""
    if (written := auto_merged(repository)) is None:
        return None
    merged, in_index = (
        set(split_nul(run(repository.root, *command, "--name-only", "--no-renames", "-z", "--", literal(""))))
        for command in (("diff-tree", "-r", head, written), ("diff-index", "--cached", head))
    )
    if not merged or not merged <= in_index:  # It has been undone.
        return None
    newest = (f"--no-merged={head}", "--sort=-committerdate", f"--count={_MOST_BRANCHES}")
    listing = ("for-each-ref", *newest, "--format=%(refname:short)", "refs/heads", "refs/remotes")
    for name in (*os.fsdecode(run(repository.root, *listing)).split(), "FETCH_HEAD"):
        # It fails for an unrelated history, and in git before 2.38. The names go into conflict markers.
        merging = ("merge-tree", "--write-tree", "--end-of-options", "HEAD", name)
        tree = run(repository.root, *merging, accept=(0, 1, 128, 129))
        if tree.startswith(written.encode()) and (theirs := repository.find_commit(name)):
            return Sides("squash", repository.merge_base(head, theirs), head, theirs)
    return None


def _blobs_added(repository: Repository, sides: Sides) -> set[str]:
    """The blobs that ``theirs`` has at a path where the base has not."""
    command = ("diff-tree", "--no-renames", sides.base) if sides.base else ("ls-tree",)
    listed = run(repository.root, *command, "-r", sides.theirs).decode(errors="replace")
    return set(re.findall(r"(\w{40,})(?: [A-Z])?\t", listed))


def _parent(repository: Repository, commit: str) -> str | None:
    return repository.find_commit(f"{commit}^")


def _rebased_tip(repository: Repository) -> str | None:
    """During a rebase, the name of the last commit of the branch as it was before."""
    listed = run(repository.root, "branch", "--list", "--no-color", "--no-column", "--points-at=HEAD")
    found = re.search(r"(?m)^\* \(no branch, rebasing (?:detached HEAD )?(.+)\)$", os.fsdecode(listed))
    return found and found[1]


def still_to_replay(repository: Repository, operation: str, theirs: str) -> list[str]:
    """The commits built on ``theirs`` that a rebase, or more cherry-picks, may yet apply, oldest first."""
    tip = repository.find_commit(_rebased_tip(repository) or "") if operation == "rebase" else None
    tips = [tip] if tip else ["--branches", "--remotes"]
    options = ("--reverse", "--topo-order", "--no-merges", "--ancestry-path", *tips, f"^{theirs}", "--")
    return run(repository.root, "rev-list", *options).decode().split()


def original_of(repository: Repository, commit: str) -> str | None:
    """The commit that a rebase or cherry-pick copied to make this one, if the clone still has it."""
    identity = "--format=%at %ae %s"
    wanted = os.fsdecode(run(repository.root, "log", "-1", identity, commit, "--")).strip()
    options = ("--reflog", "--all", "--no-merges", f"{identity} %H", f"^{commit}", "--")
    others = (line.rpartition(" ") for line in os.fsdecode(run(repository.root, "log", *options)).split("\n"))
    found = [other for facts, _, other in others if facts.strip() == wanted]
    return found[0] if len(found) == 1 else None


def conflicts(repository: Repository) -> dict[str, Stages]:
    """The unmerged files under the project's root."""
    found: dict[str, list[str | None]] = {}
    for path, blob, number in _index_entries(repository, "--unmerged"):
        found.setdefault(path, [None, None, None])[number - 1] = blob
    return {path: Stages(*blobs) for path, blobs in found.items()}


def staged(repository: Repository, *folders: str) -> dict[str, str]:
    """The blob id of each file under some folders that is in the index with no conflict."""
    entries = _index_entries(repository, "--stage", "--", *map(literal, folders))
    return {path: blob for path, blob, number in entries if number == 0}


def _index_entries(repository: Repository, *options: str) -> Iterator[tuple[str, str, int]]:
    for line in split_nul(run(repository.root, "ls-files", "-z", *options)):
        facts, _, path = line.partition("\t")
        _, blob, number = facts.split()
        yield path, blob, int(number)


def auto_merged(repository: Repository) -> str | None:
    """The tree that git's last merge wrote, markers included, if git has noted it."""
    asked = ("rev-parse", "--quiet", "--verify", "AUTO_MERGE^{tree}")
    return run(repository.root, *asked, accept=(0, 1)).decode().strip() or None


def stage(repository: Repository, paths: Collection[str], new: Collection[str]) -> None:
    """Put tracked files, or those in some folders, into the index as they are on disk, or as deleted.

    That ends their conflicts. An untracked path is added only if it is also in ``new``.
    """
    if not paths:
        return

    def is_wanted(path: str) -> bool:
        return path in paths or ("/" in path and is_wanted(posixpath.dirname(path)))

    top = literal(posixpath.commonpath(list(paths)))
    tracked = split_nul(run(repository.root, "ls-files", "-z", "--", top))
    stdin = join_nul(filter(is_wanted, dict.fromkeys([*tracked, *new])))
    run(repository.root, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=stdin)
