"""The files of a new batch. Pure functions; ``folder`` only labels the errors."""

from contextkit.memory.models.tasks import TaskStore
from contextkit.memory.models.workflows import Batch
from contextkit.memory.projections.package import render_tasks
from contextkit.memory.serialise import Document, dump_valid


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
