"""Finds the folders that hold task stores, even while a writer is moving one."""

import os
from dataclasses import dataclass, replace
from typing import Literal

from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.ids import owner_id

_LISTING_ATTEMPTS = 12


@dataclass(frozen=True, slots=True)
class Place:
    """A folder that may hold a scope."""

    kind: Literal["workflow", "batch"]
    name: str
    """The folder's name; for an owner's batch, the name of the owner's folder."""
    folder: str
    owner: str | None = None
    """The owner whose folder this lies in."""
    other_folder: str | None = None
    """Where completing or reopening moves a package."""
    in_done: bool = False

    @property
    def folders(self) -> tuple[str, ...]:
        """Where it is and, for a package, where completing or reopening would move it."""
        return (self.folder, self.other_folder) if self.other_folder else (self.folder,)

    def moved(self) -> "Place":
        """This package in its other root."""
        folder = self.other_folder or self.folder
        return replace(self, folder=folder, other_folder=self.folder, in_done=not self.in_done)


def find_places(reader: Reader, named: str = "") -> list[Place]:
    """All packages, active and done, and all batches, with ``named`` in their names. No file is opened."""
    memory, owners = reader.layout.memory, reader.owner_folders
    places = _packages(reader, str(memory / "workflows"), str(memory / "workflows" / "done"), None, named)
    for entry in owners:
        owner, home = owner_id(entry.name), entry.path + os.sep
        places += _packages(reader, f"{home}workflows", f"{home}done", owner, named)
        if named in entry.name and os.path.lexists(batch := f"{home}batch"):
            places.append(Place("batch", entry.name, batch, owner))
    places += [Place("batch", entry.name, entry.path) for entry in reader.folders(memory / "batches", named)]
    return places


def is_empty_folder(folder: str) -> bool:
    """Whether only folders and hidden files are left here, as after switching branches, or nothing at all."""
    errors: list[OSError] = []
    has_file = any(name[0] != "." for _, _, files in os.walk(folder, onerror=errors.append) for name in files)
    return not has_file and all(isinstance(error, FileNotFoundError) for error in errors)


def _packages(reader: Reader, active: str, done: str, owner: str | None, named: str) -> list[Place]:
    """List two roots as one. A move between the two listings would drop or double a package.

    So a package is known by name and inode, which a move keeps, and listing repeats until it finds
    nothing new while neither root changes.
    """
    found: dict[tuple[str, int], Place] = {}
    for _ in range(_LISTING_ATTEMPTS):
        attempt, known, before = Reader(reader.layout), len(found), (_modified_at(active), _modified_at(done))
        for root, other in ((active, done), (done, active)):
            for entry in attempt.folders(root, named):
                if entry.path != done:
                    other_folder = f"{other}{os.sep}{entry.name}"
                    place = Place("workflow", entry.name, entry.path, owner, other_folder, root is done)
                    found[entry.name, entry.inode()] = place
        if len(found) == known and before == (_modified_at(active), _modified_at(done)):
            break
    reader.findings += attempt.findings
    reader.unreadable += attempt.unreadable
    return list(found.values())


def _modified_at(folder: str) -> int | None:
    try:
        return os.stat(folder).st_mtime_ns
    except OSError:
        return None
