"""The project-wide indexes. Git ignores them, so an absent one is normal and is not drift."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from contextkit.loading.activity import read_claims
from contextkit.loading.layout import Layout
from contextkit.loading.notes import read_deliberations, read_sessions
from contextkit.loading.reader import Reader
from contextkit.projections.comparing import Comparison
from contextkit.projections.drift import Drift, compare_file
from contextkit.projections.note_indexes import DELIBERATIONS, SESSIONS
from contextkit.projections.registries import (
    compare_registry,
    decision_registry,
    render_registry,
    work_registry,
)
from contextkit.projections.workspace import compare_workspace, render_workspace

NAMES = (
    "SESSIONS.md",
    "DELIBERATIONS.md",
    "WORKSPACE.md",
    "work-context-registry.json",
    "decision-registry.json",
)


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
    return [
        compare_file(
            layout, index.file, layout.show(index.file), None, _nothing if index.unreadable else index.compare
        )
        for index in existing_indexes(layout, now)
    ]


def _nothing(_: str) -> None:
    return None


def _index(layout: Layout, name: str, now: datetime) -> Index:
    reader = Reader(layout)
    render: Callable[[str], str]
    compare: Callable[[str], Comparison]
    if name == "SESSIONS.md":
        sessions = [filed.record for filed in read_sessions(reader)]
        render, compare = partial(SESSIONS.render, sessions), partial(SESSIONS.compare, sessions)
    elif name == "DELIBERATIONS.md":
        notes = [filed.record for filed in read_deliberations(reader)]
        render, compare = partial(DELIBERATIONS.render, notes), partial(DELIBERATIONS.compare, notes)
    elif name == "WORKSPACE.md":
        claims = [filed.record for filed in read_claims(reader, now)]
        render, compare = partial(render_workspace, claims, now), partial(compare_workspace, claims, now)
    else:
        registry = decision_registry(layout) if name == "decision-registry.json" else work_registry(layout)
        render, compare = (lambda _: render_registry(registry)), partial(compare_registry, registry)
    return Index(os.fspath(layout.memory / name), render, compare, tuple(reader.unreadable))
