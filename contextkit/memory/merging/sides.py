"""What git is combining: the files of the base and of each side, and what it left in the working tree."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from os.path import realpath
from pathlib import Path

from contextkit.memory import git
from contextkit.memory.changes import TEMPORARY
from contextkit.memory.git import merges
from contextkit.memory.git.objects import Header
from contextkit.memory.loading.layout import Layout
from contextkit.memory.merging.rules.threeway import ThreeWay
from contextkit.support.refusals import Refused
from contextkit.support.text import as_text

_MARKER = re.compile(r"^(?:<{7,}|>{7,}|\|{7,})(?: .*)?$|^={7,}$", re.MULTILINE)
_START = re.compile(rb"^<{7,}(?: |\r?$)", re.MULTILINE)
_LOCK = re.compile(rf"\.json\.lock({re.escape(TEMPORARY)}\w+)?$")
_MOST_COMMITS = 5000
_MAIN_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")


@dataclass(frozen=True)
class Blob:
    """One version of a file. It is compared by git's id, and read only when needed."""

    id: str
    read: Callable[[], bytes] = field(compare=False)

    @cached_property
    def data(self) -> bytes:
        """Its content, as a checkout would write it."""
        return self.read()


Tree = dict[str, Blob]
"""Files by their paths from the project's root, or from a scope's folder."""


@dataclass
class Merge:
    """A merge of a project's memory. Every path is from the project's root, as git knows it."""

    layout: Layout
    repository: git.Repository
    operation: str
    trees: ThreeWay[Tree]
    commits: dict[str, str]
    """The commits of ``ours`` and ``theirs``, the first side's first. Empty text for uncommitted work."""
    conflicts: dict[str, merges.Stages]
    """The unmerged files in the memory."""
    git_tree: Tree | None = None
    """What git itself put in the working tree. Releases before 2.34, and `git am`, do not say."""
    untracked: set[str] = field(default_factory=set)
    """Working files that count as the second side's, though git does not have them."""

    @cached_property
    def memory(self) -> str:
        """The memory folder."""
        return real_path(self.layout, self.layout.memory)

    @cached_property
    def tracked(self) -> set[str]:
        """The paths in git's index."""
        return {*self.conflicts, *merges.staged(self.repository, *_folders(self.layout))}

    @property
    def is_replay(self) -> bool:
        """Whether git applies one commit at a time."""
        return self.operation in ("rebase", "cherry-pick")

    @cached_property
    def later(self) -> list[git.Commit]:
        """The commits that git may apply after this one."""
        if not self.is_replay:
            return []
        ids = merges.still_to_replay(self.repository, self.operation, self.commits["theirs"])
        return git.with_files(self.repository, ids)

    def tree_of(self, side: str) -> Tree:
        """The files of git's ``ours`` or ``theirs``."""
        return self.trees[1 + list(self.commits).index(side)]

    def file(self, path: str) -> Path:
        """A path on this machine."""
        return self.layout.root / path

    def read(self, path: str) -> bytes:
        """A file of the working tree."""
        return self.layout.read_bytes(self.file(path))

    def entries(self, path: str) -> ThreeWay[Blob | None]:
        """Each version of a file."""
        return self.trees.map(lambda tree: tree.get(path))

    def is_contested(self, *paths: str) -> bool:
        """Whether git stopped at one of these files, or merged their text."""
        if any(path in self.conflicts for path in paths):
            return True
        versions = self.trees.map(lambda tree: [tree.get(path) for path in paths])
        return self.operation != "committed" and versions.winner() is None

    def is_by_hand(self, path: str) -> bool:
        """Whether a person has changed a file that belongs to no scope since git stopped."""
        return os.path.lexists(self.file(path)) and not self.is_from_git(path, self.entries(path))

    def both_changed(self, path: str) -> bool:
        """Whether git gave up on two versions of a file."""
        return (stages := self.conflicts.get(path)) is not None and None not in stages[1:]

    def is_from_git(self, path: str, versions: Iterable[Blob | None]) -> bool:
        """Whether a working file holds nothing but what git made of the two sides."""
        text = as_text(data := self.read(path))
        known = [as_text(blob.data) for blob in versions if blob]
        if self.git_tree is None or path in self.untracked:
            # Git merges what a filter has stored. It then leaves that with markers, or one side's file.
            stages = self.conflicts.get(path, ()) if self.repository.filters.apply_to(path) else ()
            known += (as_text(self.repository.objects.read(blob)) for blob in stages if blob)
            if not has_markers(data):
                return text in known and (bool(stages) or not self.both_changed(path))
        elif not (own := self.git_tree.get(path)) or _split_sides(text) != _split_sides(as_text(own.data)):
            return False
        elif path in self.conflicts:
            return True
        # Git notes only its last merge, which may be a stash that was applied on top of this one.
        lines = set(_MARKER.sub("", text).split("\n")).difference([""], *(each.split("\n") for each in known))
        return not lines or lines <= self._changed_lines(posixpath.basename(path))

    def _changed_lines(self, name: str) -> set[str]:
        """Git's guesses at renames can bring in lines from any changed file of the same name."""
        paths = {path for tree in self.trees for path in tree if path.endswith(f"/{name}")}
        blobs = {blob for path in paths if len(versions := set(self.entries(path))) > 1 for blob in versions}
        return {line for blob in blobs if blob for line in as_text(blob.data).split("\n")}


def stopped_merge(layout: Layout, repository: git.Repository) -> Merge | None:
    """The merge that git has not finished, if there is one."""
    inside = tuple(f"{folder}/" for folder in _folders(layout))
    conflicts = {path: s for path, s in merges.conflicts(repository).items() if path.startswith(inside)}
    sides, git_tree = merges.sides(repository), merges.auto_merged(repository)
    if sides and sides.operation == "revert":
        if read_tree(layout, repository, sides.base) == read_tree(layout, repository, sides.theirs):
            return None
        advice = "To keep the memory as it is, run `git checkout HEAD -- contextkit/memory`"
        message = f"a revert would take events out of history. {advice}; undo a move with another"
        raise Refused("revert", message)
    if not (conflicts or (sides and sides.operation != "stash")):
        return None
    head = repository.head() or ""
    merge = merge_of(layout, repository, sides or merges.Sides("stash", head, head, ""), conflicts, git_tree)
    ours = {blob.id for blob in merge.tree_of("ours").values()}
    if merge.operation == "stash" or any(s.ours not in ours for s in conflicts.values() if all(s)):
        _take_sides_from_index(merge)
    return merge


def merge_of(
    layout: Layout,
    repository: git.Repository,
    sides: merges.Sides,
    conflicts: dict[str, merges.Stages],
    git_tree: str | None,
    operation: str = "",
) -> Merge:
    """The merge of some commits. ``git_tree`` is the tree or commit that git made of them."""
    commits = {"ours": sides.ours, "theirs": sides.theirs}
    if sides.operation in ("merge", "squash") and _is_main_theirs(repository, sides):
        commits = dict(reversed(commits.items()))
    trees = ThreeWay(*(read_tree(layout, repository, commit) for commit in (sides.base, *commits.values())))
    result = read_tree(layout, repository, git_tree) if git_tree else None
    return Merge(layout, repository, operation or sides.operation, trees, commits, conflicts, result)


def _take_sides_from_index(merge: Merge) -> None:
    """Git merged into the index, which held more than ``HEAD``; and no commit may hold the other side."""
    repository = merge.repository
    base, ours, theirs = merge.trees.base, merge.tree_of("ours"), merge.tree_of("theirs")
    index = _blobs(repository, merges.staged(repository, *_folders(merge.layout)))
    if not merge.commits["theirs"]:
        theirs |= index
    for path in {*ours, *index}:
        if base.get(path) == theirs.get(path):
            ours.pop(path, None)
            ours |= {path: index[path]} if path in index else {}
    for path, stages in merge.conflicts.items():
        for tree, blob in zip((base, ours, theirs), stages, strict=True):
            if tree is ours or not merge.commits["theirs"]:
                tree.pop(path, None)
                tree.update(_blobs(repository, {path: blob} if blob else {}))


def read_tree(layout: Layout, repository: git.Repository, tree: str | None) -> Tree:
    """The memory's files in a tree or commit."""
    listings = (repository.files(tree, folder) for folder in _folders(layout)) if tree else ()
    return _blobs(repository, {path: entry.id for files in listings for path, entry in files.items()})


def _blobs(repository: git.Repository, ids: dict[str, str]) -> Tree:
    return {path: Blob(blob, partial(repository.content, blob, path)) for path, blob in ids.items()}


def main_tips(repository: git.Repository) -> Iterator[str]:
    """The newest commit of each branch that may be the main one, the likeliest first."""
    return filter(None, map(repository.find_commit, _MAIN_BRANCHES))


def walk_back(
    repository: git.Repository, starts: Iterable[str | None], applies: Callable[[str], bool]
) -> list[tuple[str, Header]]:
    """A line of commits, newest first, back to the one with which something began to apply."""
    walked: list[tuple[str, Header]] = []
    while len(walked) < _MOST_COMMITS and (commit := next(filter(applies, filter(None, starts)), None)):
        if not (header := repository.objects.header(commit)):
            break
        walked.append((commit, header))
        starts = header.parents
    return walked


def real_path(layout: Layout, path: Path) -> str:
    """A path from the project's root as git knows it, where the memory folder is a link."""
    found = Path(realpath(path)) if path == layout.memory else Path(realpath(path.parent), path.name)
    if not found.is_relative_to(layout.root):
        raise git.GitError("the memory lies outside the project, so git does not merge it")
    return found.relative_to(layout.root).as_posix()


def files_under(root: Path, folder: str) -> Iterator[str]:
    """The files and links in a working folder, from that folder, less locks and what writers left behind."""
    for parent, folders, files in os.walk(root / folder):
        folders[:] = [name for name in folders if not _LOCK.search(name)]
        start = Path(parent).relative_to(root / folder).as_posix()
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        kept = (name for name in (*files, *links) if TEMPORARY not in name)
        yield from (posixpath.normpath(f"{start}/{name}") for name in kept)


def has_markers(data: bytes) -> bool:
    """Whether a file holds both sides of a conflict."""
    return _START.search(data) is not None


def _folders(layout: Layout) -> set[str]:
    return {real_path(layout, folder) for folder in (layout.memory, layout.preferences.parent)}


def _split_sides(text: str) -> tuple[list[str], list[str]]:
    """A text's lines with every conflict settled for one side, and for the other, in any marker style."""
    ours, theirs, part = [], [], ">"
    for line in text.split("\n"):
        if _MARKER.fullmatch(line) and (part != ">" or line[0] == "<"):
            part = line[0]
            continue
        ours += [line] if part in "><" else []
        theirs += [line] if part in ">=" else []
    return ours, theirs


def _is_main_theirs(repository: git.Repository, sides: merges.Sides) -> bool:
    """Whether ``theirs`` is on the main branch and ``ours`` is not. Others rely on its ids, so they stay."""
    for tip in main_tips(repository):
        for commit in (sides.ours, sides.theirs):
            if repository.merge_base(tip, commit) == commit:
                return commit == sides.theirs
    return False
