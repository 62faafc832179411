"""Where a project's root and memory folder are, and the boundary that reading never crosses."""

import os
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from contextkit.errors import UsageError
from contextkit.loading.parsing import parse_model, refuse
from contextkit.models.marker import AuthorityMarker

MEMORY = "contextkit/memory"
MARKER = "contextkit/.contextdevkit-authority.json"
BACKUP = "contextkit/migration-3x"
JOURNAL = f"{BACKUP}/unfinished.json"
INTERRUPTED = (
    "a migration is under way or was interrupted. "
    "Finish it with `contextkit migrate --apply`, or go back with `contextkit migrate --undo`"
)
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

    def holds(self, real_path: str) -> bool:
        """Whether a normalised path lies inside the project."""
        return (real_path + os.sep).startswith(self._prefixes)

    def read_bytes(self, path: StrPath) -> bytes:
        """The bytes of a regular file, in a folder known to be inside the project, or `InvalidAuthority`."""
        try:
            info = os.lstat(path)
            if stat.S_ISLNK(info.st_mode):
                self.refuse_outside(path)
                info = os.stat(path)
            if not stat.S_ISREG(info.st_mode):
                refuse("not-a-file", self.show(path), "is not a regular file")
            if info.st_size > MAX_FILE_BYTES:
                refuse(
                    "too-large", self.show(path), f"is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"
                )
            with open(path, "rb", buffering=0) as file:
                return file.readall()
        except FileNotFoundError:
            refuse("missing-file", self.show(path), "is missing")
        except OSError as error:
            refuse("unreadable-file", self.show(path), f"cannot be read: {error.strerror}")

    def refuse_outside(self, path: StrPath) -> None:
        """Raise `InvalidAuthority` if links take a path out of the project."""
        if not self.holds(os.path.realpath(path)):
            refuse(
                "link-outside", self.show(path), "is a link that leads out of the project, and is not read"
            )


def find_layout(root: StrPath | None = None, *, even_half_migrated: bool = False) -> Layout:
    """The project at ``root``, or else the nearest one from the working directory upward."""
    start = Path(root if root is not None else ".").expanduser().resolve()
    for folder in [start] if root is not None else [start, *start.parents]:
        if os.path.isdir(folder / MEMORY) or os.path.lexists(folder / MARKER):
            if os.path.lexists(folder / JOURNAL) and not even_half_migrated:
                refuse("unfinished-migration", JOURNAL, INTERRUPTED)
            return _follow_marker(Layout(folder, folder / MEMORY))
    where = f"in {os.fspath(root)}" if root is not None else "here or in a parent folder"
    raise UsageError(f"no {MEMORY}/ {where}. Name a project's root, or try `contextkit demo`")


def _follow_marker(plain: Layout) -> Layout:
    plain.refuse_outside(plain.memory)
    if not os.path.lexists(plain.root / MARKER):
        return plain
    marker = parse_model(plain.read_bytes(plain.root / MARKER), AuthorityMarker, MARKER)
    memory = os.path.normpath(plain.root / "contextkit" / marker.generation_root / "memory")
    if not os.path.isdir(memory):
        refuse("invalid-marker", MARKER, "generationRoot holds no memory folder (was the project moved?)")
    if os.path.realpath(memory) != memory:
        refuse("invalid-marker", MARKER, "generationRoot is reached through a link")
    return Layout(plain.root, Path(memory))
