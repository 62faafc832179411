"""The project-wide indexes. Git ignores them, so an absent one is normal and is not drift."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from contextkit.memory.loading.activity import read_claims
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.reader import Reader
from contextkit.memory.projections.comparing import Comparison
from contextkit.memory.projections.drift import Drift, compare_file
from contextkit.memory.projections.note_indexes import NOTE_INDEXES
from contextkit.memory.projections.registries import REGISTRIES, compare_registry, render_registry
from contextkit.memory.projections.workspace import compare_workspace, render_workspace

NAMES = (*NOTE_INDEXES, "WORKSPACE.md", *REGISTRIES)


@dataclass(frozen=True)
class Index:
    """An index that exists, bound to its sources. Both functions take the file's present text."""

    file: str
    render: Callable[[str], str]
    compare: Callable[[str], Comparison]
    unreadable: tuple[str, ...]
    """Sources that could not be read. With any, the index can be neither judged nor rebuilt."""


def existing_indexes(layout: Layout, now: datetime) -> list[Index]:
    """The indexes that the project has, with their sources read afresh."""
    return [_index(layout, name, now) for name in NAMES if os.path.lexists(layout.memory / name)]


def index_drift(layout: Layout, now: datetime) -> list[Drift]:
    """The state of each index that the project has."""
    found = []
    for index in existing_indexes(layout, now):
        compare = (lambda _: None) if index.unreadable else index.compare
        found.append(compare_file(layout, index.file, layout.show(index.file), None, compare))
    return found


def _index(layout: Layout, name: str, now: datetime) -> Index:
    reader = Reader(layout)
    reader.check_checkout(layout.memory)
    if kind := NOTE_INDEXES.get(name):
        notes = [filed.record for filed in kind.read(reader)]
        render, compare = partial(kind.render, notes), partial(kind.compare, notes)
    elif name == "WORKSPACE.md":
        claims = [filed.record for filed in read_claims(reader, now)]
        render, compare = partial(render_workspace, claims, now), partial(compare_workspace, claims, now)
    else:
        registry = REGISTRIES[name](layout)
        render, compare = partial(render_registry, registry), partial(compare_registry, registry)
    return Index(os.fspath(layout.memory / name), render, compare, tuple(reader.unreadable))
