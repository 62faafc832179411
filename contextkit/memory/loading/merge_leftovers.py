"""Files that a merge left in a scope's old folder: one side moved the scope, and the other added them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from contextkit.memory.loading.scopes import Scope
from contextkit.memory.loading.snapshot import Snapshot
from contextkit.support.grouping import grouped

_NUMBER = re.compile(r"^(WF|BATCH)-[0-9]+(?=-)")


def leftover_folders(snapshot: Snapshot) -> Iterator[tuple[Path, Scope]]:
    """Each folder with no authority that a scope had before it moved or took another id, and that scope."""
    layout = snapshot.layout
    taken = {scope.path for scope in snapshot.scopes}
    strays = {f.path for f in snapshot.findings if f.code == "stray-record"} - {*snapshot.unreadable, *taken}
    if not strays:
        return
    homes = grouped(
        (key, scope)
        for scope in snapshot.scopes
        for path in map(layout.show, scope.place.folders)
        for key in {path, _without_number(path)}
    )
    for path in sorted(strays):
        found = homes[path] or homes[_without_number(path)]
        if len(found) == 1 and os.path.isdir(folder := layout.root / path):
            yield folder, found[0]


def _without_number(path: str) -> str:
    parent, _, name = path.rpartition("/")
    return parent + "/" + _NUMBER.sub(r"\1", name)
