"""What git is combining: the files of the base and of each side, and what it left in the working tree."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from os.path import realpath
from pathlib import Path

from contextkit.memory import git
from contextkit.memory.changes import TEMPORARY
from contextkit.memory.loading import Snapshot
from contextkit.memory.loading.layout import Layout
from contextkit.support.refusals import Refused
from contextkit.support.text import as_text
from contextkit.writer.merging.rules.choices import Three

Tree = dict[str, git.TreeEntry]
"""Files by their paths from the project's root, or from a scope's folder."""
Conflicts = dict[str, git.Stages]
_MARKER = re.compile(r"^(?:<{7,}|>{7,}|\|{7,})(?: .*)?$|^={7,}$", re.MULTILINE)
_START = re.compile(rb"^<{7,}(?: |\r?$)", re.MULTILINE)
_LOCK = re.compile(rf"\.json\.lock({re.escape(TEMPORARY)}\w+)?$")
_TRUNKS = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_MOST_COMMITS = 1000


@dataclass
class Merge:
    """A merge of a project's memory. Every path is from the project's root, as git knows it."""

    layout: Layout
    repository: git.Repository
    operation: str
    trees: Three[Tree]
    commits: dict[str, str]
    """The commits of ``ours`` and ``theirs``, the first side's first. Empty text for uncommitted work."""
    conflicts: Conflicts
    """The unmerged files in the memory."""
    written: Tree | None = None
    """What git itself put in the working tree. Releases before 2.34, and `git am`, do not say."""
    _blobs: dict[str, bytes] = field(default_factory=dict)

    @cached_property
    def memory(self) -> str:
        """The memory folder."""
        return real_path(self.layout, self.layout.memory)

    @property
    def is_replay(self) -> bool:
        """Whether git applies one commit at a time."""
        return self.operation in ("rebase", "cherry-pick")

    @cached_property
    def later(self) -> list[git.Commit]:
        """The commits that git will apply after this one."""
        ids = git.still_to_replay(self.repository, self.commits["theirs"]) if self.is_replay else ()
        return git.with_files(self.repository, ids)

    def blob(self, entry: git.TreeEntry) -> bytes:
        """A version's content."""
        if entry.id not in self._blobs:
            self._blobs[entry.id] = self.repository.content(entry.id)
        return self._blobs[entry.id]

    def file(self, path: str) -> Path:
        """A path on this machine."""
        return self.layout.root / path

    def read(self, path: str) -> bytes:
        """A file of the working tree."""
        return self.layout.read_bytes(self.file(path))

    def entries(self, path: str) -> Three[git.TreeEntry | None]:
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
        return os.path.lexists(self.file(path)) and not self.is_gits(path, self.entries(path))

    def adopt(self, path: str) -> None:
        """Count a file of the working tree as the second side's, which no commit holds."""
        self._blobs[path], self.trees.second[path] = self.read(path), git.TreeEntry("100644", path)

    def both_changed(self, path: str) -> bool:
        """Whether git gave up on two versions of a file."""
        return (stages := self.conflicts.get(path)) is not None and None not in stages[1:]

    def is_gits(self, path: str, versions: Iterable[git.TreeEntry | None]) -> bool:
        """Whether a working file holds nothing of a person's. Where git does not say, its versions tell."""
        text = as_text(data := self.read(path))
        if self.written is not None:
            entry = self.written.get(path)
            return entry is not None and _readings(text) == _readings(as_text(self.blob(entry)))
        known = [as_text(self.blob(entry)) for entry in versions if entry]
        if has_markers(data):
            lines = {line for each in known for line in each.split("\n")}
            return lines.issuperset(_MARKER.sub("", text).split("\n"))
        return text in known and not self.both_changed(path)


def stopped_merge(layout: Layout, repository: git.Repository) -> Merge | None:
    """The merge that git has not finished, if there is one."""
    inside = tuple(f"{folder}/" for folder in _folders(layout))
    conflicts = {path: s for path, s in git.conflicts(repository).items() if path.startswith(inside)}
    if sides := git.sides(repository):
        if sides.operation == "revert":
            advice = "To keep the memory as it is, run `git checkout HEAD -- contextkit/memory`"
            message = f"a revert would take events out of history. {advice}; undo a move with another"
            raise Refused("revert", message)
        return _between(layout, repository, sides, conflicts, git.auto_merged(repository, *_folders(layout)))
    if not conflicts:
        return None
    head = repository.head()  # As after `git stash pop`: only the index knows the sides.
    clean = {path: e for path, e in _tree(layout, repository, head).items() if path not in conflicts}
    trees = Three(dict(clean), dict(clean), dict(clean))
    for path, stages in conflicts.items():
        for files, blob in zip(trees, stages, strict=True):
            files |= {path: git.TreeEntry("100644", blob)} if blob else {}
    return Merge(layout, repository, "stash", trees, {"ours": head or "", "theirs": ""}, conflicts)


def committed_merge(snapshot: Snapshot, repository: git.Repository) -> Merge | None:
    """The merge that left its markers in a file that cannot be read, if there is one."""
    layout = snapshot.layout
    unreadable = (real_path(layout, layout.root / path) for path in snapshot.unreadable)
    if not (marked := [path for path in unreadable if _is_marked(layout, path)]):
        return None
    sides, commit = _committed(repository, marked[0])
    conflicts = dict.fromkeys(marked, git.Stages(None, None, None))
    merge = _between(layout, repository, sides, conflicts, _tree(layout, repository, commit))
    return replace(merge, operation="committed")


def trunks(repository: git.Repository) -> Iterator[str]:
    """The newest commit of each branch that may be the main one, the likeliest first."""
    return filter(None, map(repository.find_commit, _TRUNKS))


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


def _tree(layout: Layout, repository: git.Repository, commit: str | None) -> Tree:
    return {p: e for f in _folders(layout) for p, e in repository.files(commit, f).items()} if commit else {}


def _between(
    layout: Layout, repository: git.Repository, sides: git.Sides, conflicts: Conflicts, written: Tree | None
) -> Merge:
    commits = {"ours": sides.ours, "theirs": sides.theirs}
    if sides.operation in ("merge", "squash") and _is_trunk(repository, sides):
        commits = dict(reversed(commits.items()))
    trees = Three(*(_tree(layout, repository, commit) for commit in (sides.base, *commits.values())))
    return Merge(layout, repository, sides.operation, trees, commits, conflicts, written)


def _is_marked(layout: Layout, path: str) -> bool:
    file = layout.root / path
    return file.is_file() and path.endswith((".json", ".jsonl")) and has_markers(layout.read_bytes(file))


def _readings(text: str) -> tuple[list[str], list[str]]:
    """A text's lines with every conflict settled for one side, and for the other, in any marker style."""
    ours, theirs, part = [], [], ">"
    for line in text.split("\n"):
        if _MARKER.fullmatch(line) and (part != ">" or line[0] == "<"):
            part = line[0]
            continue
        ours += [line] if part in "><" else []
        theirs += [line] if part in ">=" else []
    return ours, theirs


def _is_trunk(repository: git.Repository, sides: git.Sides) -> bool:
    """Whether ``theirs`` is on the main branch and ``ours`` is not. Others rely on its ids, so they stay."""
    for tip in trunks(repository):
        for commit in (sides.ours, sides.theirs):
            if repository.merge_base(tip, commit) == commit:
                return commit == sides.theirs
    return False


def _committed(repository: git.Repository, path: str) -> tuple[git.Sides, str]:
    """The sides of the merge that was committed with markers in a file, and that commit."""
    commit = repository.head()
    for _ in range(_MOST_COMMITS):
        header = repository.objects.header(commit) if commit else None
        if not (commit and header and has_markers(repository.read(commit, path) or b"")):
            break
        marked = [parent for parent in header.parents if has_markers(repository.read(parent, path) or b"")]
        if not marked and len(header.parents) == 2:
            return git.Sides("merge", repository.merge_base(*header.parents), *header.parents), commit
        commit = marked[0] if marked else None
    raise Refused(
        "no_merge",
        f"{path}: holds conflict markers, but git no longer knows the sides. Take the file from the commit "
        "before the markers (see `git log` of it), and make the other side's changes again",
    )
