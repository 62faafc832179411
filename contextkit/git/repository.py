"""The repository that holds a project. Paths are relative to the project's root, with ``/``."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from contextkit.git.objects import Objects, TreeEntry
from contextkit.git.program import GitError, fields, joined, run

FETCH_ALL = "`git fetch --unshallow` (GitHub Actions: `fetch-depth: 0`; GitLab: `GIT_DEPTH: 0`)"
_LFS_POINTER = re.compile(rb"version https://git-lfs\S{1,40}\noid sha256:([0-9a-f]{64})\n")


@dataclass(frozen=True)
class Repository:
    """A project's place in a repository. A ``commit`` is a full id, which `commit` makes from a ref."""

    root: Path
    """The project's root."""
    prefix: str
    """The root's path from the top of the repository: empty, or ending in ``/``."""
    git_dir: Path
    is_shallow: bool
    objects: Objects
    pinned: str | None = None
    """The commit that stands in for ``HEAD`` in a view of the past."""

    def at(self, commit: str) -> "Repository":
        """This repository as if ``commit`` were the newest."""
        return replace(self, pinned=commit)

    def head(self) -> str | None:
        """The id of the commit that is checked out, or None before the first one."""
        return self.pinned or self._head

    @cached_property
    def _head(self) -> str | None:
        return self.find_commit("HEAD")

    def find_commit(self, ref: str) -> str | None:
        """The id of the commit that a branch, tag or other revision names, or None."""
        if not ref or any(character in ref for character in "\0\r\n"):
            return None
        # Asked on standard input, a ref is never an option or a range.
        name = os.fsencode(ref) + b"^{commit}\n"
        answer = run(self.root, "cat-file", "--batch-check", given=name, accept=(0, 128)).split()
        return answer[0].decode() if len(answer) == 3 and answer[1] == b"commit" else None

    def commit(self, ref: str) -> str:
        """`find_commit`, raising `GitError` for a ref that the clone does not have."""
        if found := self.find_commit(ref):
            return found
        advice = f"This clone is shallow: fetch that branch, and the history with {FETCH_ALL}"
        raise GitError(
            f"git has no commit named {ref!r}. "
            + (advice if self.is_shallow else "Check the name, or fetch it: a remote branch is `origin/NAME`")
        )

    def merge_base(self, *commits: str) -> str | None:
        """The newest ancestor that the first commit shares with the others, if the clone has one."""
        return run(self.root, "merge-base", *commits, accept=(0, 1)).decode().strip() or None

    def entry(self, commit: str, path: str) -> TreeEntry | None:
        """What a commit has at a path; the empty path is the project's root. Links are not followed."""
        header = self.objects.header(commit)
        found = TreeEntry("40000", header.tree) if header else None
        for name in filter(None, f"{self.prefix}{path}".split("/")):
            found = self.objects.tree(found.id).get(name) if found and found.is_folder else None
        return found

    def files(self, commit: str, folder: str) -> dict[str, TreeEntry]:
        """Every file and link that a commit has under a folder, by its path from the project's root."""
        found = self.entry(commit, folder)
        if not (found and found.is_folder):
            return {}
        listed = fields(run(self.root, "ls-tree", "-r", "-z", "--full-tree", found.id))
        start = f"{folder}/" if folder else ""
        return {
            start + name: TreeEntry(mode, object_id)
            for facts, _, name in (line.partition("\t") for line in listed)
            for mode, kind, object_id in [facts.split()]
            if kind == "blob"
        }

    def blobs(self, ids: Iterable[str]) -> Iterator[bytes]:
        """The content of each blob as it is stored: with LF line ends, if git converts them."""
        return self.objects.read(ids)

    def read(self, commit: str, path: str) -> bytes | None:
        """A regular file as a commit has it, or None."""
        found = self.entry(commit, path)
        if not (found and found.is_file):
            return None
        content = next(self.blobs([found.id]))
        return file.read_bytes() if (file := self.large_file(content)) else content

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those of the paths that git ignores and does not track. One process answers for them all."""
        asked = [] if self.pinned else sorted(set(paths))
        # Git gives up on a path that leads through a link or into another repository.
        own = {folder for folder in set(map(os.path.dirname, asked)) if self._is_own(folder)}
        given = joined(f"./{path}" for path in asked if os.path.dirname(path) in own)
        if not given:
            return set()
        printed = run(self.root, "check-ignore", "-z", "--stdin", given=given, accept=(0, 1, 128))
        return {path.removeprefix("./") for path in fields(printed)}

    def worktrees(self) -> list[Path]:
        """The project's root in each checkout of the repository, this one included."""
        listing = run(self.root, "worktree", "list", "--porcelain")
        return [Path(os.fsdecode(top), self.prefix) for top in re.findall(rb"(?m)^worktree (.+)$", listing)]

    def large_file(self, content: bytes) -> Path | None:
        """If a blob is a Git LFS pointer, the file that it stands for, where that has been downloaded."""
        if not (pointer := _LFS_POINTER.match(content)):
            return None
        digest = pointer[1].decode()
        shared = self.git_dir.parents[1] if (self.git_dir / "commondir").exists() else self.git_dir
        file = shared / "lfs" / "objects" / digest[:2] / digest[2:4] / digest
        return file if file.is_file() else None

    def close(self) -> None:
        """End the process that reads objects, if one was started."""
        self.objects.close()

    def _is_own(self, folder: str) -> bool:
        path = self.root / folder
        between = [path, *path.parents][: len(Path(folder).parts)]
        is_inside = not os.path.isabs(folder) and ".." not in Path(folder).parts
        return is_inside and not any(os.path.islink(p) or os.path.lexists(p / ".git") for p in between)


def open_repository(root: str | os.PathLike[str]) -> Repository:
    """The repository that holds a project's root. Raises `GitError`, saying why, if there is none."""
    folder = Path(root).resolve()
    if not any(os.path.lexists(parent / ".git") for parent in (folder, *folder.parents)):
        raise GitError("this needs git, and the project is not in a git repository")
    asked = ("--is-inside-work-tree", "--is-shallow-repository", "--show-cdup", "--absolute-git-dir")
    inside, shallow, *places = os.fsdecode(run(folder, "rev-parse", *asked)).removesuffix("\n").split("\n", 3)
    if inside != "true":
        raise GitError("this needs git, and the project is not in a repository's working tree")
    depth = places[0].count("../")
    prefix = "".join(f"{name}/" for name in folder.parts[len(folder.parts) - depth :])
    return Repository(folder, prefix, Path(places[1]), shallow == "true", Objects(folder))


def find_repository(root: str | os.PathLike[str]) -> Repository | None:
    """`open_repository`, or None without git or outside a repository."""
    try:
        return open_repository(root)
    except GitError:
        return None
