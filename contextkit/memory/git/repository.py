"""The repository that holds a project. Paths are relative to the project's root, with ``/``."""

import os
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache, cached_property
from pathlib import Path

from contextkit.memory.git.objects import Filters, Objects, TreeEntry
from contextkit.memory.git.program import GitError, NoRepository, join_nul, literal, run, split_nul

_IN_CI = "(GitHub Actions: `fetch-depth: 0`; GitLab: `GIT_DEPTH: 0`)"
FETCH_BRANCHES = f'`git fetch --unshallow origin "+refs/heads/*:refs/remotes/origin/*"` {_IN_CI}'
_NO_BLOB = ("000000", "160000")
"""The modes of an absent file and of a submodule."""
_BLOB = re.compile(r"(?<![^\0])([0-7]+) blob (\w+)\t([^\0]+)")


@dataclass(frozen=True)
class Repository:
    """A project's place in a repository. A ``commit`` is a full id, which `commit` makes from a ref."""

    root: Path
    """The project's root."""
    prefix: str
    """The root's path from the top of the repository: empty, or ending in ``/``."""
    is_shallow: bool
    objects: Objects
    pinned: str | None = None
    """The commit that stands in for ``HEAD`` in a view of the past."""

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
        # A search such as `:/words` takes the rest of the line for its pattern.
        name = os.fsencode(ref) + (b"\n" if ref.startswith(":/") else b"^{commit}\n")
        answer = run(self.root, "cat-file", "--batch-check", stdin=name, accept=(0, 128)).split()
        return answer[0].decode() if len(answer) == 3 and answer[1] == b"commit" else None

    def commit(self, ref: str) -> str:
        """`find_commit`, raising `GitError` for a ref that the clone does not have."""
        if found := self.find_commit(ref):
            return found
        advice = "Check the name, or fetch it: a remote branch is `origin/NAME`"
        if self.is_shallow:
            advice = f"This clone is shallow: fetch the rest with {FETCH_BRANCHES}"
        raise GitError(f"git has no commit named {ref!r}. {advice}")

    def merge_base(self, *commits: str) -> str | None:
        """The newest ancestor that the first commit shares with the others, if the clone has one."""
        return run(self.root, "merge-base", *commits, accept=(0, 1)).decode().strip() or None

    def commits_before_changes(self, commit: str, paths: Iterable[str], most: int) -> list[str]:
        """Back from a commit along first parents, the commit before each change to any of the paths."""
        options = ("--first-parent", "--format=%P", f"--max-count={most}", commit, "--", *map(literal, paths))
        return re.findall(r"(?m)^\w+", run(self.root, "log", *options).decode())

    def entry(self, commit: str, path: str) -> TreeEntry | None:
        """What a commit has at a path; the empty path is the project's root. Links are not followed."""
        header = self.objects.header(commit)
        found = TreeEntry("40000", header.tree) if header else None
        for name in filter(None, f"{self.prefix}{path}".split("/")):
            found = self.objects.tree(found.id).get(name) if found and found.is_folder else None
        return found

    def files(self, tree: str, folder: str) -> dict[str, TreeEntry]:
        """Each file and link under a folder of a commit or its tree, by its path from the project's root."""
        listed = os.fsdecode(run(self.root, "ls-tree", "-r", "-z", tree, "--", f"{literal(folder)}/"))
        return {path: TreeEntry(mode, blob) for mode, blob, path in _BLOB.findall(listed)}

    def blobs(self, commit: str) -> dict[str, str]:
        """The blob id of every file of a commit, by its path from the repository top."""
        listed = os.fsdecode(run(self.root, "ls-tree", "-r", "-z", "--full-tree", commit))
        return {path: blob for _, blob, path in _BLOB.findall(listed)}

    def changed_files(self) -> list[str]:
        """The files that differ from the head or are new, by their paths from the repository top."""
        return [] if self.pinned else self._status("--ignore-submodules=all")

    def _status(self, *options: str) -> list[str]:
        """The paths that ``git status`` lists, from the repository top."""
        each_file = ("--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return [line[3:] for line in split_nul(run(self.root, "status", *each_file, *options))]

    def changed_between(self, first: str, second: str) -> dict[str, tuple[str | None, str | None]]:
        """The files that differ between two commits, by their paths from the top, with both blob ids."""
        printed = iter(split_nul(run(self.root, "diff-tree", "-r", "-z", first, second, "--")))
        found = {}
        for line, path in zip(printed, printed, strict=True):
            old_mode, new_mode, old, new, _ = line.removeprefix(":").split()
            found[path] = (None if old_mode in _NO_BLOB else old, None if new_mode in _NO_BLOB else new)
        return found

    def head_at(self, moment: datetime) -> str | None:
        """The last commit that this branch had at a moment."""
        head, latest = self.head(), f"--min-age={max(int(moment.timestamp()), 1)}"
        found = head and run(self.root, "rev-list", "-1", "--first-parent", latest, head, "--").decode()
        return found.strip() if found else None

    def first_commit_time(self) -> datetime:
        """When the head's first commit was written or, in a shallow clone, the newest at which it is cut."""
        printed = run(self.root, "log", "--max-parents=0", "--format=%at", self.head() or "HEAD", "--")
        seconds = (max if self.is_shallow else min)(map(int, printed.split()))
        return datetime.fromtimestamp(min(seconds, 2**33), UTC)

    @cached_property
    def filters(self) -> Filters:
        """The paths whose files differ from their blobs."""
        return Filters(self.root, self.pinned)

    def content(self, blob: str, path: str) -> bytes:
        """A blob as a checkout writes it at a path, except that git may not have converted its line ends."""
        if not self.filters.apply_to(path):
            return self.objects.read(blob)
        from_top = f"--path={self.prefix}{path}"
        return run(self.root, "cat-file", "--filters", from_top, blob, attributes_at=self.pinned)

    def read(self, commit: str, path: str) -> bytes | None:
        """A regular file as a commit has it, or None."""
        found = self.entry(commit, path)
        return self.content(found.id, path) if found and found.is_file else None

    def sparse_excluded(self, path: str) -> list[str]:
        """The tracked files at or under a path that a sparse checkout keeps off the disk."""
        skipped = self._skipped
        near = skipped[bisect_left(skipped, path) : bisect_left(skipped, f"{path}0")]  # "0" follows "/".
        inside = (each for each in near if f"{each}/".startswith(f"{path}/"))
        return [each for each in inside if not os.path.lexists(self.root / each)]

    @cached_property
    def _skipped(self) -> list[str]:
        setting = ("config", "--type=bool", "core.sparseCheckout")
        if self.pinned or run(self.root, *setting, accept=(0, 1)).strip() != b"true":
            return []
        tagged = split_nul(run(self.root, "ls-files", "-t", "-z"))
        return sorted(line[2:] for line in tagged if line[0] == "S")

    def ignored(self, paths: Iterable[str]) -> dict[str, str]:
        """Those of the paths that git ignores and does not track, each with the line that makes it do so."""

        @cache
        def is_own(folder: str) -> bool:
            """Git gives up on a path that leads through a link, and knows nothing of another repository."""
            parent, name = os.path.split(folder)
            place = os.path.join(self.root, folder)
            is_foreign = name in ("", "..") or os.path.islink(place) or os.path.lexists(f"{place}/.git")
            return not folder or (not is_foreign and is_own(parent))

        asked = [] if self.pinned else sorted(set(paths))
        if not (stdin := join_nul(f"./{path}" for path in asked if is_own(os.path.dirname(path)))):
            return {}
        # With the index, git would search all of it for each path.
        options = ("--no-index", "--verbose", "-z", "--stdin")
        printed = iter(split_nul(run(self.root, "check-ignore", *options, stdin=stdin, accept=(0, 1, 128))))
        found = {
            path.removeprefix("./"): f"`{pattern}` in line {line} of {source}"
            for source, line, pattern, path in zip(printed, printed, printed, printed, strict=False)
            if not pattern.startswith("!")
        }
        for path in split_nul(run(self.root, "ls-files", "-z")) if found else ():
            while path:
                found.pop(path, None)
                path = path.rpartition("/")[0]
        return found

    def uncommitted(self, *paths: str) -> list[str]:
        """The files at or under paths that may differ from the head: changed, new, ignored, not watched."""
        if self.pinned:
            return []
        listed = self._status("--ignored", "--ignore-submodules=none", "--", *map(literal, paths))
        tagged = split_nul(run(self.root, "ls-files", "-v", "-z", "--", *map(literal, paths)))
        unwatched = [line[2:] for line in tagged if line[0] != "H"]
        return [*(path.removeprefix(self.prefix) for path in listed), *unwatched]

    def uncommitted_blobs(self, keep: Callable[[str], bool], most: int) -> dict[str, str | None] | None:
        """The id that each changed or new file of the project would get, or None for a deleted one.

        Only paths that ``keep`` accepts are listed. None if there are more than ``most``.
        """
        listed = self._status("--ignore-submodules=all", "--", ".")
        paths = sorted(filter(keep, {path.removeprefix(self.prefix) for path in listed}))
        if len(paths) > most:
            return None
        found: dict[str, str | None] = {path: None for path in paths if not os.path.lexists(self.root / path)}
        files = [
            path for path in paths if (self.root / path).is_file() and not (self.root / path).is_symlink()
        ]
        names = os.fsencode("".join(f"{self.root / path}\n" for path in files))
        ids = run(self.root, "hash-object", "--stdin-paths", stdin=names).decode().split() if files else []
        return found | dict(zip(files, ids, strict=True))

    def worktrees(self) -> list[Path]:
        """The project's root in each checkout of the repository, this one included."""
        listing = run(self.root, "worktree", "list", "--porcelain")
        return [Path(os.fsdecode(top), self.prefix) for top in re.findall(rb"(?m)^worktree (.+)$", listing)]


def open_repository(root: str | os.PathLike[str]) -> Repository:
    """The repository that holds a project's root. Raises `GitError`, saying why, if there is none."""
    folder = Path(root).resolve()
    if not any(os.path.lexists(parent / ".git") for parent in (folder, *folder.parents)):
        raise NoRepository("this needs git, and the project is not in a git repository")
    asked = ("--is-inside-work-tree", "--is-shallow-repository", "--show-cdup")
    try:
        printed = run(folder, "rev-parse", *asked)
    except GitError as error:
        raise NoRepository(str(error)) if "not a git repository" in str(error) else error from None
    inside, shallow, up = printed.decode().split("\n", 2)
    if inside != "true":
        raise NoRepository("this needs git, and the project is not in a repository's working tree")
    depth = up.count("../")
    prefix = "".join(f"{name}/" for name in folder.parts[len(folder.parts) - depth :])
    return Repository(folder, prefix, shallow == "true", Objects(folder))
