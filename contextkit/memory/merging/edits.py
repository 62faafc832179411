"""Collects what a merge does to the working tree, and what is staged afterwards."""

import os
import posixpath
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from contextkit.memory import git
from contextkit.memory.changes import FileChanges, edited_copy, has_text, still_to_create
from contextkit.memory.loading.layout import Layout
from contextkit.memory.merging.packages import Package
from contextkit.memory.merging.rules.choices import BOTH, Choices
from contextkit.memory.merging.sides import Merge, has_markers, real_path
from contextkit.writer.core.locks import Lock, locked, project_lock
from contextkit.writer.result import Result, Writes, commit_writes

Locker = Callable[[Path], Lock]


def commit_across(layout: Layout, plan: Callable[[Locker], Writes], wait: float) -> Result:
    """`commit` under the project's lock. ``plan`` gets a function that takes more locks, until the end."""
    with ExitStack() as locks:

        def lock(path: Path) -> Lock:
            return locks.enter_context(locked(layout, path, wait))

        return commit_writes(layout, project_lock(layout), lambda: plan(lock), wait)


def stage_changes(layout: Layout, changes: FileChanges) -> None:
    """Stage what some changes have done to the files that git tracks."""
    repository, path = git.open_repository(layout.root), partial(real_path, layout)
    moves = {path(source): path(target) for source, target in changes.moves.items()}
    tracked = git.staged(repository, real_path(layout, layout.memory)) if moves else {}
    paths = {*map(path, (*changes.files, *changes.removals)), *moves, *moves.values()}
    git.stage(repository, paths, [target for source, target in moves.items() if source in tracked])


@dataclass
class Edits:
    """The writes of one commit. Paths are from the project's root."""

    merge: Merge
    choices: Choices
    writes: Writes = field(default_factory=Writes)
    staged: set[str] = field(default_factory=set)
    tracked: set[str] = field(default_factory=set)
    """Where files that git tracks end up. No other path is added to the index."""
    merged: list[str] = field(default_factory=list)
    """The ids of the scopes and owners that are merged, and `prefs`."""
    placed: dict[str, Package] = field(default_factory=dict)
    """The merged scopes, by the folders that they end up in."""

    def put(self, path: str, data: bytes) -> None:
        """Make a file hold this. One that does already keeps the line ends that git gave it."""
        self.staged.add(path)
        if not has_text(self.merge.layout, file := self.merge.file(path), data):
            self.writes.files[file] = data
            if file.is_file():
                self.writes.unchanged[file] = self.merge.read(path)

    def move(self, source: str, target: str) -> None:
        """Carry a file over as it is. Whatever git left at the target is replaced."""
        self.staged |= {source, target}
        if source != target and os.path.lexists(self.merge.file(target)):
            self.writes.files[self.merge.file(target)] = self.merge.read(source)
            self.remove(source)
        elif source != target:
            self.writes.moves[self.merge.file(source)] = self.merge.file(target)

    def remove(self, path: str) -> None:
        """Take a file or folder away."""
        self.staged.add(path)
        self.writes.removals.append(self.merge.file(path))

    def keep_copy(self, path: str, data: bytes, *, stage: bool = True) -> None:
        """Save what a person wrote in a file beside it, before the file is replaced."""
        copy = edited_copy(file := self.merge.file(path), data)
        where = posixpath.join(posixpath.dirname(path), copy.name)
        if stage:
            self.staged.add(where)
            self.tracked.add(where)
        if copy not in self.writes.new_files and (new := still_to_create(self.merge.layout, {copy: data})):
            self.writes.new_files |= new
            self.choices.notes.append(f"{file.name} had been edited by hand. What it held is kept in {where}")

    def stays(self, name: str, path: str, target: str) -> bool:
        """Whether an authority that a person has changed since git stopped is that person's last word.

        It is once it is staged. Otherwise they choose between that and merging afresh, which keeps a copy.
        """
        data = self.merge.read(path)
        if not (has_markers(data) or path in self.merge.conflicts):
            return True
        finish = "remove its conflict markers and " if has_markers(data) else ""
        problem = f"{path} was changed after git stopped. To keep it as you have it, {finish}`git add` it"
        self.choices.ask(name, problem, {BOTH: "merge the two sides afresh, and keep your version as a copy"})
        self.keep_copy(target, data, stage=False)
        return False
