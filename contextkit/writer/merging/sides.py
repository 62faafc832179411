"""What git is combining: the files of the base and of each side, and what it left in the working tree."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from contextkit import git
from contextkit.loading.layout import Layout
from contextkit.writer.core.commit import as_text
from contextkit.writer.core.refusals import Refused
from contextkit.writer.merging.rules.choices import Three

Tree = dict[str, git.TreeEntry]
"""Files by their paths from the project's root, or from a scope's folder."""
_MARKER = re.compile(r"^(?:<{7,}|>{7,}|\|{7,})(?: .*)?$|^={7,}$", re.MULTILINE)
_START = re.compile(rb"^<{7,}(?: |\r?$)", re.MULTILINE)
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
    conflicts: dict[str, git.Stages]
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
            data = next(self.repository.blobs([entry.id]))
            self._blobs[entry.id] = (
                large.read_bytes() if (large := self.repository.large_file(data)) else data
            )
        return self._blobs[entry.id]

    def read(self, path: str) -> bytes:
        """A file of the working tree."""
        return self.layout.read_bytes(self.layout.root / path)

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
            return set(_MARKER.sub("", text).split("\n")) <= {
                line for each in known for line in each.split("\n")
            }
        return text in known and not self.both_changed(path)


def find_merge(layout: Layout, unreadable: Iterable[str]) -> Merge | None:
    """The merge that has stopped, or else the one that left markers in an ``unreadable`` file."""
    repository = git.open_repository(layout.root)
    folders = {real_path(layout, folder) for folder in (layout.memory, layout.preferences.parent)}
    conflicts = {
        p: s for p, s in git.conflicts(repository).items() if p.startswith(tuple(f"{f}/" for f in folders))
    }
    sides, written_by = git.sides(repository), None

    def tree(commit: str | None) -> Tree:
        return {p: e for f in folders for p, e in repository.files(commit, f).items()} if commit else {}

    if sides is None and not conflicts:
        if not (marked := [path for path in unreadable if _is_marked(layout, path)]):
            return None
        conflicts = dict.fromkeys(marked, git.Stages(None, None, None))
        sides, written_by = _committed(repository, marked[0])
    if sides is None:  # As after `git stash pop`: only the index knows the sides.
        head = repository.head()
        trees = Three(tree(head), tree(head), tree(head))
        for path, stages in conflicts.items():
            for files, blob in zip(trees, stages, strict=True):
                files.pop(path, None)
                files.update({path: git.TreeEntry("100644", blob)} if blob else {})
        return Merge(layout, repository, "stash", trees, {"ours": head or "", "theirs": ""}, conflicts)
    if sides.operation == "revert":
        advice = "To keep the memory as it is, run `git checkout HEAD -- contextkit/memory`"
        raise Refused(
            "revert", f"a revert would take events out of history. {advice}; undo a move with another"
        )
    commits = {"ours": sides.ours, "theirs": sides.theirs}
    if sides.operation in ("merge", "squash") and _is_trunk(repository, sides):
        commits = dict(reversed(commits.items()))
    noted = [git.auto_merged(repository, folder) for folder in folders]
    written = (
        None if None in noted else {path: entry for files in noted for path, entry in (files or {}).items()}
    )
    trees = Three(tree(sides.base), *map(tree, commits.values()))
    if written_by:
        return Merge(layout, repository, "committed", trees, commits, conflicts, tree(written_by))
    return Merge(layout, repository, sides.operation, trees, commits, conflicts, written)


def trunks(repository: git.Repository) -> Iterator[str]:
    """The newest commit of each branch that may be the main one, the likeliest first."""
    return filter(None, map(repository.find_commit, _TRUNKS))


def real_path(layout: Layout, path: Path) -> str:
    """A path from the project's root as git knows it, where the memory folder is a link."""
    found = Path(os.path.realpath(path.parent if path != layout.memory else path))
    found = found if path == layout.memory else found / path.name
    if not found.is_relative_to(layout.root):
        raise git.GitError("the memory lies outside the project, so git does not merge it")
    return found.relative_to(layout.root).as_posix()


def files_under(root: Path, folder: str) -> Iterator[str]:
    """The files and links in a working folder, from that folder, less locks and what writers left behind."""
    for parent, folders, files in os.walk(root / folder):
        folders[:] = [name for name in folders if not re.search(r"\.json\.lock(\.tmp-ck\w+)?$", name)]
        start = Path(parent).relative_to(root / folder).as_posix()
        links = [name for name in folders if os.path.islink(os.path.join(parent, name))]
        yield from (
            posixpath.normpath(f"{start}/{name}") for name in (*files, *links) if ".tmp-ck" not in name
        )


def has_markers(data: bytes) -> bool:
    """Whether a file holds both sides of a conflict."""
    return _START.search(data) is not None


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
