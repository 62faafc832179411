"""Where a project's root and memory folder are, and the boundary that reading never crosses."""

import os
import stat
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from contextkit.memory.git import GitError, NoRepository, Repository, open_repository
from contextkit.memory.loading.parsing import decode, parse_model, refuse
from contextkit.memory.models.marker import AuthorityMarker
from contextkit.support.errors import UsageError
from contextkit.support.text import as_text, normalise_newlines

MEMORY = "contextkit/memory"
MARKER = "contextkit/.contextdevkit-authority.json"
BACKUP = "contextkit/migration-3x"
JOURNAL = f"{BACKUP}/unfinished.json"
INTERRUPTED = (
    "a migration is under way or was interrupted. "
    "Finish it with `contextkit migrate --apply`, or go back with `contextkit migrate --undo`"
)
SPARSE = "is left out of this sparse checkout. Get it with `git sparse-checkout add`, or `disable`"
MAX_FILE_BYTES = 64 * 2**20

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Layout:
    """A project on disk. Paths inside the loader are plain strings, since `Path` costs more than reading."""

    root: Path
    memory: Path
    """``contextkit/memory``, unless the authority marker redirects it."""

    @property
    def preferences(self) -> Path:
        """The preferences folder, which never follows the marker."""
        return self.root / MEMORY / "preferences"

    @property
    def workspace(self) -> Path:
        """The folder of workspace claims."""
        return self.root / ".claude" / ".workspace"

    @cached_property
    def _git(self) -> Repository | GitError | None:
        try:
            return open_repository(self.root)
        except GitError as error:
            return None if isinstance(error, NoRepository) else error

    @property
    def repository(self) -> Repository | None:
        """The git repository that holds the project, if there is one and git will read it."""
        return self._git if isinstance(self._git, Repository) else None

    @property
    def git_refusal(self) -> GitError | None:
        """Why git will not read the repository that is there, such as its ``safe.directory`` rule."""
        return self._git if not self.repository and isinstance(self._git, GitError) else None

    def sparse_excluded(self, path: StrPath) -> list[str]:
        """The files at or under a path that a sparse checkout keeps off the disk, from the root."""
        return self.repository.sparse_excluded(self.show(path)) if self.repository else []

    @property
    def commit(self) -> str | None:
        """The commit whose files these are; None for the working tree."""
        return None

    @property
    def origin(self) -> Path:
        """The root as the user knows it. It differs from ``root`` only in a commit's temporary copy."""
        return self.root

    def ignored(self, paths: Collection[str]) -> dict[str, str]:
        """`Repository.ignored` for paths from the root. Without any, git is not started."""
        return self.repository.ignored(paths) if paths and self.repository else {}

    def rebased(self, path: str) -> str:
        """An absolute path that a user wrote, moved from ``origin`` to ``root``."""
        return path

    def prepare(self, folder: StrPath) -> None:
        """Call this before listing a folder: a commit's copy gets its folders only when they are needed."""

    @cached_property
    def _prefixes(self) -> tuple[str, str]:
        return os.path.join(self.root, ""), os.path.join(self.memory, "")

    def show(self, path: StrPath) -> str:
        """A path as people should see it: relative to the project, never this machine's."""
        text = os.fspath(path).replace("/", os.sep)
        root, memory = self._prefixes
        if text.startswith(root):
            shown = text[len(root) :]
        else:
            shown = os.path.join("<generationRoot>", "memory", text[len(memory) :]).rstrip(os.sep)
        # A file name that is not UTF-8 arrives with surrogates, which no table or page can hold.
        return shown.replace(os.sep, "/").encode(errors="replace").decode()

    def contains(self, real_path: str) -> bool:
        """Whether a normalised path lies inside the project."""
        return (real_path + os.sep).startswith(self._prefixes)

    @cached_property
    def _areas(self) -> list[tuple[str, str, str]]:
        """The name, folder and real folder of each area, innermost first."""
        named = {
            self.memory: "the memory folder",
            self.root / MEMORY: "the memory folder",
            self.workspace: "the workspace folder",
            self.root / "contextkit": "contextkit/",
        }
        root, areas = self._prefixes[0], []
        for folder, name in named.items():
            given, real = os.path.join(folder, ""), os.path.join(os.path.realpath(folder), "")
            # An area may be a link to another folder of the project, but never to all of it.
            areas.append((name, given, real if real != root and self.contains(real) else given))
        return [*areas, ("the project", root, root)]

    def locate(self, path: StrPath) -> str:
        """Follow the links of an absolute path, or raise `InvalidAuthority` if it may not be read.

        This is the one rule for reading: a path starts inside the project, and links never take it out of
        the area where it starts. So a link in the memory folder reaches only the memory folder, and cannot
        bring ``.env`` into a bundle or a page. Every spelling of a file gives the same result, which is
        under ``memory`` also where that is itself a link. The file need not exist.
        """
        start = os.path.normpath(path) + os.sep
        area = next((area for area in self._areas if start.startswith(area[1:])), None)
        if area is None:
            refuse("outside-project", os.path.basename(path), "is outside the project, and is not read")
        end = os.path.realpath(start) + os.sep
        if not end.startswith(area[2]):
            name = area[0] if self.contains(end) else "the project"
            refuse("link-outside", self.show(path), f"is a link that leads out of {name}, and is not read")
        _, given, real = next(area for area in self._areas if end.startswith(area[2]))
        return (given + end[len(real) :]).removesuffix(os.sep)

    def read_marker(self) -> AuthorityMarker:
        """The authority marker, which redirects the memory folder."""
        return parse_model(self.read_bytes(self.root / MARKER), AuthorityMarker, MARKER)

    def read_bytes(self, path: StrPath, *, located: bool = False, limit: int = MAX_FILE_BYTES) -> bytes:
        """The bytes of a regular file that `locate` allows, or `InvalidAuthority`.

        ``located`` says that the file's folder has passed `locate` or holds no link, which saves time.
        """
        try:
            file = path if located else self.locate(path)
            info = os.lstat(file)
            if stat.S_ISLNK(info.st_mode):
                info = os.stat(file := self.locate(file))
            if not stat.S_ISREG(info.st_mode):
                refuse("not-a-file", self.show(path), "is not a regular file")
            if info.st_size > limit:
                refuse("too-large", self.show(path), f"is larger than the limit of {limit >> 20} MiB")
            with open(file, "rb", buffering=0) as stream:
                # One system call where `readall` takes four, unless a writer has replaced the file since.
                data = stream.read(info.st_size + 1)
                return data if len(data) == info.st_size else data + stream.readall()
        except FileNotFoundError:
            refuse("missing-file", self.show(path), "is missing")
        except OSError as error:
            refuse("unreadable-file", self.show(path), f"cannot be read: {error.strerror}")

    def read_text(self, path: StrPath, *, strict: bool = True, located: bool = False) -> str:
        """A UTF-8 file with LF line ends and no byte-order mark. Unless ``strict``, bad bytes give U+FFFD."""
        data = self.read_bytes(path, located=located)
        return normalise_newlines(decode(data, self.show(path))) if strict else as_text(data)


def candidate_roots(root: StrPath | None) -> list[Path]:
    """Where a project is looked for: at ``root`` alone, or else from the working directory upward."""
    start = Path(root if root is not None else ".").expanduser().resolve()
    return [start] if root is not None else [start, *start.parents]


def is_package_source(folder: Path) -> bool:
    """Whether ``contextkit/memory`` here is this package's own code, as in a clone, and so no project."""
    return os.path.exists(folder / MEMORY / "loading" / "layout.py")


def find_layout(root: StrPath | None = None, *, even_half_migrated: bool = False) -> Layout:
    """The project at ``root``, or else the nearest one from the working directory upward."""
    for folder in candidate_roots(root):
        has_memory = os.path.isdir(folder / MEMORY) or os.path.lexists(folder / MARKER)
        if has_memory and not is_package_source(folder):
            if os.path.lexists(folder / JOURNAL) and not even_half_migrated:
                refuse("unfinished-migration", JOURNAL, INTERRUPTED)
            return _follow_marker(Layout(folder, folder / MEMORY))
    where = f"in {os.fspath(root)}" if root is not None else "here or in a parent folder"
    raise UsageError(
        f"no {MEMORY}/ {where}. Name a project's root, or run `contextkit init` or `contextkit demo`"
    )


def _follow_marker(plain: Layout) -> Layout:
    plain.locate(plain.memory)
    if not os.path.lexists(plain.root / MARKER):
        return plain
    marker = plain.read_marker()
    memory = os.path.normpath(plain.root / "contextkit" / marker.generation_root / "memory")
    if not os.path.isdir(memory):
        refuse("invalid-marker", MARKER, "generationRoot has no memory folder (was the project moved?)")
    if os.path.realpath(memory) != memory:
        refuse("invalid-marker", MARKER, "generationRoot is reached through a link")
    return Layout(plain.root, Path(memory))
