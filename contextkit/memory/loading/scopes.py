"""Reads one scope: a workflow package or a batch."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Literal

from contextkit.memory.loading.discovery import Place, find_places, is_empty_folder
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.misplaced_files import (
    MIGRATE_FIRST,
    check_legacy,
    check_strays,
    is_legacy_package,
)
from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scope_checks import (
    check_definition,
    check_entries,
    check_lock,
    check_state,
    check_store,
)
from contextkit.memory.models.base import Status
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.tasks import Event, Task, TaskStore
from contextkit.memory.models.workflows import (
    OPTIONAL_CONTEXT,
    REQUIRED_CONTEXT,
    Batch,
    ContextManifest,
    WorkflowDefinition,
    WorkflowState,
)

_SCOPE_ID = re.compile(r"(?:WF|BATCH)-[0-9]{4,}")
_PACKAGE_FILES = {"workflow.json", "workflow-state.json", "context-manifest.json", "index.md"}
_USUAL_MANIFEST = (2, REQUIRED_CONTEXT, OPTIONAL_CONTEXT)
_USUAL_IN_PACKAGE = {*_PACKAGE_FILES, *REQUIRED_CONTEXT, "pipeline", "reports", "evidence"}
_BATCH_FILES = {"tasks.json", "tasks.md", "batch.json", "evidence"}
_READ_ATTEMPTS = 50


@dataclass(frozen=True, slots=True, repr=False)
class Scope:
    """One task store with what surrounds it. A part that could not be loaded is None, never empty."""

    id: str
    """Unique in the project. Where two scopes claim one id, each goes by its folder instead."""
    place: Place
    path: str
    store: TaskStore | None
    definition: WorkflowDefinition | None = None
    state: WorkflowState | None = None
    manifest: ContextManifest | None = None
    batch: Batch | None = None
    status: Status | None = None
    findings: tuple[Finding, ...] = ()
    unreadable: tuple[str, ...] = ()
    extras: tuple[str, ...] = ()
    """The entries of its folder that the format does not name."""
    _by_id: dict[str, Task] = field(default_factory=dict, init=False, compare=False)
    _move_counts: Counter[str] = field(default_factory=Counter, init=False, compare=False)

    def __repr__(self) -> str:
        return f"Scope({self.id!r}, path={self.path!r})"

    @property
    def kind(self) -> Literal["workflow", "batch"]:
        """``workflow`` or ``batch``."""
        return self.place.kind

    @property
    def owner(self) -> str | None:
        """The id of the owning business or operation; None for neutral work."""
        return self.definition.owner.id if self.definition else self.place.owner

    @property
    def card(self) -> WorkflowDefinition | Batch | None:
        """The record with its title and time of creation."""
        return self.definition or self.batch

    @property
    def id_card(self) -> WorkflowDefinition | Batch | None:
        """The card, if that states the scope's id. An owner's batch goes by its owner's."""
        return self.definition or (None if self.owner else self.batch)

    @property
    def active(self) -> bool:
        """False for a scope marked as history."""
        return self.card.active if self.card else True

    @property
    def misplaced(self) -> bool:
        """Whether a package's folder, under ``done/`` or not, disagrees with its status."""
        return self.status is not None and (self.status == "done") != self.place.in_done

    @property
    def tasks(self) -> tuple[Task, ...]:
        """The tasks that could be loaded. Look at ``store`` to tell none from unreadable."""
        return self.store.tasks if self.store else ()

    @property
    def events(self) -> tuple[Event, ...]:
        """The events that could be loaded."""
        return self.store.events if self.store else ()

    @property
    def qa_refs(self) -> tuple[str, ...]:
        """What a workflow's own QA cites."""
        return self.state.qa.evidence_refs if self.state else ()

    @property
    def completed_at(self) -> datetime | None:
        """When a workflow was completed."""
        return self.state.completed_at if self.state else None

    @property
    def store_file(self) -> str:
        """The store's path from the scope's folder."""
        return "pipeline/tasks.json" if self.kind == "workflow" else "tasks.json"

    @property
    def board_file(self) -> str:
        """The path of ``tasks.md`` from the scope's folder."""
        return self.store_file.replace(".json", ".md")

    def histories(self) -> dict[str, list[Event]]:
        """The events of each task that could be loaded, ordered by revision."""
        return self.store.histories() if self.store else {}

    def task(self, task_id: str) -> Task | None:
        """The task with this id, if there is one."""
        if not self._by_id:
            self._by_id.update((task.id, task) for task in self.tasks)
        return self._by_id.get(task_id)

    def move_count(self, task_id: str) -> int:
        """How many events a task has."""
        if not self._move_counts:
            self._move_counts.update(event.task_id for event in self.events)
        return self._move_counts[task_id]

    def folder(self) -> str:
        """Where the scope is right now: a writer may have moved it since it was read."""
        place = self.place
        return place.other_folder if place.other_folder and not os.path.isdir(place.folder) else place.folder


def read_scopes(reader: Reader) -> list[Scope]:
    """Every scope, sorted by id. Their findings go to the reader. A project that is all 3.x is refused."""
    reader.check_checkout(reader.layout.memory, reader.layout.preferences)
    check_legacy(reader)
    scopes, without_json = [], []
    for place in find_places(reader):
        if scope := read_scope(reader.layout, place):
            scopes.append(scope)
        elif _SCOPE_ID.match(place.name) and not is_empty_folder(place.folder):
            without_json.append(reader.layout.show(place.folder))
    reader.check_duplicates((s.id, s.path) for s in scopes if s.kind == "workflow" or not s.owner)
    scopes = _with_distinct_ids(scopes)
    for scope in scopes:
        reader.findings += scope.findings
        reader.unreadable += scope.unreadable
    folders = {folder for scope in scopes for folder in scope.place.folders}
    check_strays(reader, folders, [os.path.join(s.place.folder, name) for s in scopes for name in s.extras])
    for path in sorted(set(without_json) - set(reader.unreadable)):
        message = (
            "is named like a scope, but has none of its JSON files. "
            "If a merge left these files behind when the workflow moved, "
            "`contextkit resolve` carries them over"
        )
        reader.warn("stray-record", path, message)
    legacy = [finding for finding in reader.findings if finding.code == "legacy-layout"]
    if legacy and not any(scope.store for scope in scopes):
        raise InvalidAuthority(legacy)
    return scopes


def _with_distinct_ids(scopes: list[Scope]) -> list[Scope]:
    """Sort by id, and keep scopes that share one apart by their folder names, or else their paths."""
    ids, names = Counter(s.id for s in scopes), Counter(s.place.name for s in scopes)

    def renamed(scope: Scope) -> Scope:
        name = scope.place.name if names[scope.place.name] == 1 and scope.place.name.isascii() else scope.path
        return replace(scope, id=name, findings=tuple(replace(f, scope=name) for f in scope.findings))

    distinct = [renamed(scope) if ids[scope.id] > 1 else scope for scope in scopes]
    return sorted(distinct, key=lambda scope: (scope.id.partition("-")[0], len(scope.id), scope.id))


def read_scope(layout: Layout, place: Place) -> Scope | None:
    """The scope in a folder, following it if it moves meanwhile. None if the folder holds none."""
    earlier: Scope | None = None
    scope = _read(layout, place)
    for _ in range(_READ_ATTEMPTS):
        if (scope and not scope.unreadable) or (scope is None and _has_no_entry(place.folder)):
            break
        if place.other_folder and not os.path.isdir(place.folder):
            place = place.moved()
        elif scope and earlier and scope.findings == earlier.findings and not _lost_files_exist(scope):
            break
        earlier, scope = scope, _read(layout, place)
    return scope


def _has_no_entry(folder: str) -> bool:
    """False for a folder that is not there, since it may be on its way back."""
    try:
        return not os.listdir(folder)
    except OSError:
        return False


def _lost_files_exist(scope: Scope) -> bool:
    """Whether a file reported missing is there after all, because its package moved away and back."""
    names = [f.path.removeprefix(f"{scope.path}/") for f in scope.findings if f.code == "missing-file"]
    folders = (scope.place.folder, scope.place.other_folder, scope.place.folder)
    return any(os.path.exists(f"{folder}/{name}") for name in names for folder in folders if folder)


def _read(layout: Layout, place: Place) -> Scope | None:
    reader, path = Reader(layout), layout.show(place.folder)
    match = _SCOPE_ID.match(place.name)
    name = (place.kind == "batch" and place.owner) or (match[0] if match else path.rpartition("/")[2])
    try:
        scope = (_read_package if place.kind == "workflow" else _read_batch)(reader, place, name, path)
    except FileNotFoundError:
        return None
    except OSError as error:
        reader.cannot_list(place.folder, error)
        scope = Scope(name, place, path, None)
    if scope is None or not reader.findings:
        return scope
    findings = tuple(replace(finding, scope=scope.id) for finding in reader.findings)
    return replace(scope, findings=findings, unreadable=tuple(reader.unreadable))


def _read_package(reader: Reader, place: Place, name: str, path: str) -> Scope | None:
    folder = place.folder
    entries = set(os.listdir(folder))
    pipeline = _store_folder(reader, f"{folder}/pipeline") if "pipeline" in entries else set()
    if "workflow.json" not in entries and is_legacy_package(place.name, entries):
        reader.cannot_read("legacy-layout", path, MIGRATE_FIRST)
        return Scope(name, place, path, None)
    if not (entries & _PACKAGE_FILES or (pipeline and "tasks.json" in pipeline)):
        return None
    definition = reader.model(f"{folder}/workflow.json", WorkflowDefinition, f"{path}/workflow.json")
    state = reader.model(f"{folder}/workflow-state.json", WorkflowState, f"{path}/workflow-state.json")
    manifest = reader.model(
        f"{folder}/context-manifest.json", ContextManifest, f"{path}/context-manifest.json"
    )
    store = None
    if pipeline is not None:
        store = _read_store(reader, f"{folder}/pipeline", f"{path}/pipeline", pipeline)
    extras = tuple(entries - _USUAL_IN_PACKAGE)
    scope_id, status = definition.id if definition else name, state.status if state else None
    scope = Scope(scope_id, place, path, store, definition, state, manifest, status=status, extras=extras)
    check_entries(reader, path, entries, pipeline or set())
    check_package(reader, scope)
    return scope


def check_package(reader: Reader, scope: Scope) -> None:
    """The four JSON files of a package agree with each other and with their folder."""
    path, store = scope.path, scope.store
    definition, state, manifest = scope.definition, scope.state, scope.manifest
    if definition:
        check_definition(reader, scope.place, f"{path}/workflow.json", definition)
        for name, key, claimed in (
            ("workflow-state.json", "workflowId", state and state.workflow_id),
            ("context-manifest.json", "workflowId", manifest and manifest.workflow_id),
            ("pipeline/tasks.json", "scopeRef", store and store.scope_ref),
        ):
            if claimed and claimed != definition.id:
                message = f"is {claimed!r}, but workflow.json says {definition.id}"
                reader.error("workflow-id-mismatch", f"{path}/{name}", message, key)
    if manifest and (manifest.schema_version, manifest.required, manifest.optional) != _USUAL_MANIFEST:
        message = (
            "is not the reading list of ContextDevKit 4.0.3 and later, which will not load this package "
            f"until you run `node cdx.mjs workflow repair-scaffold {manifest.workflow_id} --write`"
        )
        reader.warn("unusual-manifest", f"{path}/context-manifest.json", message)
    if state:
        check_state(reader, f"{path}/workflow-state.json", state, store)


def _read_batch(reader: Reader, place: Place, name: str, path: str) -> Scope | None:
    entries = _store_folder(reader, place.folder)
    if entries is None:
        return Scope(name, place, path, None)
    if not entries & _BATCH_FILES:
        return None
    batch = reader.model(f"{place.folder}/batch.json", Batch) if "batch.json" in entries else None
    if "batch.json" not in entries and not place.owner:
        message = "is missing, so the Node program skips this batch"
        reader.warn("missing-batch-card", f"{path}/batch.json", message)
    store = _read_store(reader, place.folder, path, entries)
    scope_id = batch.id if batch and not place.owner else name
    return Scope(scope_id, place, path, store, batch=batch, extras=tuple(entries - _BATCH_FILES))


def _store_folder(reader: Reader, folder: str) -> set[str] | None:
    return None if reader.refuses_link(folder) else set(os.listdir(folder))


def _read_store(reader: Reader, folder: str, path: str, entries: set[str]) -> TaskStore | None:
    store = reader.model(f"{folder}/tasks.json", TaskStore, f"{path}/tasks.json")
    if "tasks.json.lock" in entries:
        check_lock(reader, f"{folder}/tasks.json.lock")
    if store:
        check_store(reader, f"{path}/tasks.json", store)
    return store
