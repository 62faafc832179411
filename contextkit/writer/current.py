"""A scope as it stands under its lock: the models to decide on, and the stored JSON to change."""

import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from contextkit.errors import UsageError
from contextkit.loading.discovery import Place
from contextkit.loading.layout import Layout
from contextkit.loading.parsing import parse_json
from contextkit.loading.scopes import Scope, read_scope
from contextkit.models.findings import InvalidAuthority
from contextkit.models.tasks import TaskStore
from contextkit.models.workflows import WorkflowState
from contextkit.writer.locks import FolderGone
from contextkit.writer.serialise import Document

STATE_FILE = "workflow-state.json"


@dataclass(frozen=True)
class Current:
    """Every authority of the scope was read, and is valid."""

    layout: Layout
    scope: Scope
    store: TaskStore
    sources: dict[Path, bytes]
    now: datetime

    @property
    def folder(self) -> Path:
        """The scope's folder."""
        return Path(self.scope.place.folder)

    @property
    def state(self) -> WorkflowState:
        """The workflow's state. Asking for that of a batch is a wrong call."""
        if self.scope.state is None:
            raise UsageError(f"{self.scope.id} is a batch, not a workflow")
        return self.scope.state

    def store_document(self) -> Document:
        """``tasks.json`` as plain values in their stored order."""
        return self._document(self.scope.store_file)

    def state_document(self) -> Document:
        """``workflow-state.json`` as plain values, unknown keys included."""
        return self._document(STATE_FILE)

    def _document(self, name: str) -> Document:
        document: Document = parse_json(self.sources[self.folder / name], f"{self.scope.path}/{name}")
        return document


def store_path(place: Place) -> Path:
    """The task store of a place."""
    return Path(place.folder, "pipeline" if place.kind == "workflow" else "", "tasks.json")


def lock_path(place: Place) -> Path:
    """The lock of a scope. It covers the workflow's state and folder too."""
    return store_path(place).with_name("tasks.json.lock")


def read_current(layout: Layout, place: Place, now: datetime, *, whole_package: bool) -> Current:
    """Read a scope afresh. With ``whole_package``, its files must also agree with each other."""
    paths = [store_path(place), *([Path(place.folder, STATE_FILE)] if place.kind == "workflow" else [])]
    # The bytes come first, so that the check before writing also notices a change since the models were read.
    sources = {path: layout.read_bytes(path) for path in paths if os.path.lexists(path)}
    scope = read_scope(layout, place)
    if scope is None or scope.place != place:
        raise FolderGone(f"{layout.show(place.folder)}: is no longer there. Try again")
    return Current(layout, scope, usable_store(scope, whole_package=whole_package), sources, now)


def usable_store(scope: Scope, *, whole_package: bool) -> TaskStore:
    """The store of a scope that may be written, or `InvalidAuthority`."""
    errors = [finding for finding in scope.findings if finding.severity == "error"]
    if scope.store is None or scope.unreadable or (whole_package and errors):
        raise InvalidAuthority(errors)
    return scope.store
