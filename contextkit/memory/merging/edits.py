"""Collects what a merge does to the working tree, and what is staged afterwards."""

import os
import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from contextkit.memory import git
from contextkit.memory.changes import FileChanges, edited_copy, has_text, still_to_create
from contextkit.memory.git import merges
from contextkit.memory.loading.layout import Layout
from contextkit.memory.merging.rules.threeway import BOTH, Choices
from contextkit.memory.merging.sides import Merge, has_markers, real_path

TakeLock = Callable[[Path], None]
"""Takes the lock of a store, by the store's path, until the step is written."""


@dataclass(kw_only=True)
class Step(FileChanges):
    """The changes of one commit of `resolve`, and what git is told afterwards."""

    staged: set[str] = field(default_factory=set)
    """Paths from the project's root to stage, beside those that change."""
    tracked: set[str] = field(default_factory=set)
    """Where files that git had end up. Only these, and tracked files that move, are added to the index."""
    merged: list[str] = field(default_factory=list)
    """The names of what is merged, for the user."""
    drops_a_side: bool = False
    """Whether a person has staged one side's store whole, which they must hear even if nothing changes."""

    def to_stage(self, layout: Layout, repository: git.Repository) -> tuple[set[str], set[str]]:
        """The paths to stage, and those of them that may be new to the index."""
        path = partial(real_path, layout)
        sources = self.modes | {target: source for source, target in self.moves.items()}
        index = merges.staged(repository, path(layout.memory)) if sources else {}
        changed = map(path, (*self.new_files, *self.files, *self.removals, *self.moves, *sources))
        moved = {path(target) for target, source in sources.items() if path(source) in index}
        return self.staged.union(changed, self.tracked), self.tracked | moved


Plan = Callable[[TakeLock], Step]


@dataclass
class Edits(Step):
    """A step of a merge. Paths are from the project's root."""

    merge: Merge
    choices: Choices

    def put(self, path: str, data: bytes) -> None:
        """Make a file hold this. One that does already keeps the line ends that git gave it."""
        self.staged.add(path)
        if not has_text(self.merge.layout, file := self.merge.file(path), data):
            self.files[file] = data
            if file.is_file():
                self.unchanged[file] = self.merge.read(path)

    def move(self, source: str, target: str) -> None:
        """Carry a file over as it is. Whatever git left at the target is replaced."""
        if source == target:
            self.staged.add(target)
        elif os.path.lexists(self.merge.file(target)):
            self.files[self.merge.file(target)] = self.merge.read(source)
            self.remove(source)
        else:
            self.moves[self.merge.file(source)] = self.merge.file(target)

    def remove(self, path: str) -> None:
        """Take a file or folder away."""
        self.removals.append(self.merge.file(path))

    def keep_copy(self, path: str, data: bytes, *, is_committed: bool = False) -> None:
        """Save what a person wrote in a file beside it, before the file is replaced."""
        copy = edited_copy(file := self.merge.file(path), data)
        where = posixpath.join(posixpath.dirname(path), copy.name)
        if is_committed:
            self.tracked.add(where)
        if copy not in self.new_files and (new := still_to_create(self.merge.layout, {copy: data})):
            self.new_files |= new
            self.warn(f"{file.name} had been edited by hand. Its text is kept in {where}")

    def keeps_hand_merge(self, name: str, path: str, target: str) -> bool:
        """Whether an authority that a person has changed since git stopped is kept as it is.

        It is once it is staged. Otherwise they choose between that and merging afresh, which keeps a copy.
        """
        data = self.merge.read(path)
        if not (has_markers(data) or path in self.merge.conflicts):
            return True
        finish = "remove its conflict markers and " if has_markers(data) else ""
        problem = f"{path} was changed after git stopped. To keep it as you have it, {finish}`git add` it"
        self.choices.ask(name, problem, {BOTH: "merge the two sides afresh, and keep your version as a copy"})
        self.keep_copy(target, data)
        return False
