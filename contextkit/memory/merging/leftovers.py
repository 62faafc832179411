"""Carries to a scope the files that git left in its old folder without seeing a conflict."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

from contextkit.memory.changes import has_text
from contextkit.memory.loading import Snapshot
from contextkit.memory.loading.leftovers import left_behind
from contextkit.memory.merging.edits import stage_changes
from contextkit.memory.merging.sides import files_under
from contextkit.support.text import name_some
from contextkit.writer.core.locks import project_lock
from contextkit.writer.result import Writes, commit_writes


def carry_leftovers(snapshot: Snapshot, wait: float) -> tuple[list[str], list[str]]:
    """Move and stage them. Returns the scopes that got files, and what a person should know."""
    layout, scopes, notes = snapshot.layout, [], []
    for folder, scope in left_behind(snapshot):
        writes, home, shown, clashes = Writes(), Path(scope.place.folder), layout.show(folder), []
        for name in sorted(files_under(folder, ".")):
            if not os.path.lexists(home / name):
                writes.moves[folder / name] = home / name
            elif has_text(layout, home / name, layout.read_bytes(folder / name)):
                writes.removals.append(folder / name)
            else:
                clashes.append(name)
        if clashes:
            notes.append(
                f"{scope.path} has other files named {name_some(clashes)}, so those in {shown} "
                "stay there. Give them other names, and run this again"
            )
        else:
            writes.removals = [folder]
        if not writes.is_empty:
            commit_writes(layout, project_lock(layout), partial(replace, writes), wait)
            stage_changes(layout, writes)
            scopes.append(scope.id)
            notes.append(f"{scope.id}: the files that were left in {shown} are now in its folder")
    return scopes, notes
