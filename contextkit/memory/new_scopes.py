"""The files of a new batch or workflow package. Pure functions; ``folder`` only labels the errors."""

import posixpath

from contextkit.memory.loading.discovery import Place
from contextkit.memory.loading.parsing import M
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.ids import owner_kind
from contextkit.memory.models.tasks import TaskStore
from contextkit.memory.models.workflows import (
    FIRST_STATE,
    OPTIONAL_CONTEXT,
    REQUIRED_CONTEXT,
    Batch,
    ContextManifest,
    WorkflowDefinition,
    WorkflowState,
)
from contextkit.memory.projections import updates
from contextkit.memory.projections.package import render_tasks
from contextkit.memory.projections.prose import Prose
from contextkit.memory.serialise import Document, dump_valid

_ARTIFACTS = {
    "decisions": "decisions.md",
    "prd": "prd.md",
    "reports": "reports/",
    "spec": "spec.md",
    "state": "workflow-state.json",
    "tasks": "pipeline/tasks.json",
}


def store_files(document: Document, folder: str) -> dict[str, bytes]:
    """A validated task store, and then its board."""
    data, store = dump_valid(document, TaskStore, f"{folder}/tasks.json")
    board = render_tasks(store.scope_ref, store.revision, store.tasks)
    return {"tasks.json": data, "tasks.md": board.encode()}


def empty_store(scope_ref: str) -> dict[str, bytes]:
    """The same for a batch without tasks."""
    store = {"schemaVersion": 2, "scopeRef": scope_ref, "revision": 0, "tasks": [], "events": []}
    return store_files(store, scope_ref)


def batch_card(id: str, title: str, created: str | None, folder: str) -> dict[str, bytes]:
    """``batch.json``, without which the Node program does not see a neutral batch."""
    card = {"schemaVersion": 2, "id": id, "title": title, "active": True, "createdAt": created}
    return {"batch.json": dump_valid(card, Batch, f"{folder}/batch.json")[0]}


def package_files(
    definition: Document, state: Document, store: Document, prose: Prose, folder: str = ""
) -> tuple[WorkflowDefinition, dict[str, bytes]]:
    """A package's validated JSON files and their projections. Fixed keys and defaults are filled in."""
    name, files = definition["id"], {}

    def stored(path: str, document: Document, model: type[M]) -> M:
        label = posixpath.join(folder, path)
        files[path], parsed = dump_valid(document | {"schemaVersion": 2}, model, label, sort_keys=True)
        return parsed

    reading = {"workflowId": name, "required": REQUIRED_CONTEXT, "optional": OPTIONAL_CONTEXT}
    record = stored("workflow.json", definition | {"artifacts": _ARTIFACTS}, WorkflowDefinition)
    scope = Scope(
        name,
        Place("workflow", name, folder),
        folder,
        definition=record,
        store=stored("pipeline/tasks.json", store, TaskStore),
        state=stored("workflow-state.json", FIRST_STATE | state | {"workflowId": name}, WorkflowState),
        manifest=stored("context-manifest.json", reading, ContextManifest),
    )
    return record, files | updates.render(scope, prose)


def owner_field(owner: str | None) -> Document:
    """``owner`` in ``workflow.json``, for the id of a business or an operation."""
    return {"id": owner, "kind": owner_kind(owner) or "none"}
