"""The files of a new workflow package. Pure functions."""

import posixpath
from collections.abc import Iterable, Mapping
from datetime import datetime

from contextkit.evidence.seeds import decisions_seed, seeds
from contextkit.memory.loading.discovery import Place
from contextkit.memory.loading.parsing import M
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.ids import owner_kind
from contextkit.memory.models.tasks import TaskStore
from contextkit.memory.models.times import format_instant
from contextkit.memory.models.workflows import (
    FIRST_STATE,
    OPTIONAL_CONTEXT,
    REQUIRED_CONTEXT,
    ContextManifest,
    WorkflowDefinition,
    WorkflowState,
)
from contextkit.memory.projections import updates
from contextkit.memory.projections.prose import Prose
from contextkit.memory.serialise import Document, dump_valid
from contextkit.writer import inputs

_ARTIFACTS = {
    "decisions": "decisions.md",
    "prd": "prd.md",
    "reports": "reports/",
    "spec": "spec.md",
    "state": "workflow-state.json",
    "tasks": "pipeline/tasks.json",
}


def package_files(
    fields: Document, now: datetime, prose: Prose
) -> tuple[WorkflowDefinition, dict[str, bytes]]:
    """A whole new package by path. ``fields`` is the part of ``workflow.json`` that a caller chooses."""
    at = format_instant(now)
    store = {"scopeRef": fields["id"], "revision": 0, "tasks": [], "events": []}
    definition, files = machine_files(
        fields | {"createdAt": at, "updatedAt": at}, {"updatedAt": at}, store, prose
    )
    files["decisions.md"] = decisions_seed(fields["title"], prose["decisions-note"])
    return definition, files | seeds(fields["title"]) | {"reports/.gitkeep": b""}


def machine_files(
    definition: Document, state: Document, store: Document, prose: Prose, folder: str = ""
) -> tuple[WorkflowDefinition, dict[str, bytes]]:
    """A package's validated JSON files and their projections. Fixed keys and defaults are filled in.

    ``folder`` only labels the errors.
    """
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


def planned_waves(waves: Iterable[str | Mapping[str, object]]) -> list[Document]:
    """Waves as they are stored. A bare title becomes a wave that follows the one before."""
    if isinstance(waves, str | Mapping) or not isinstance(waves, Iterable):
        inputs.invalid("waves", "should be a list of titles or of objects")
    planned: list[Document] = []
    for number, wave in enumerate(waves, 1):
        if isinstance(wave, Mapping):
            planned.append(dict(wave))
        else:
            title, after = inputs.line(f"waves[{number - 1}]", wave), [w.get("id") for w in planned[-1:]]
            planned.append({"id": f"W{number}", "title": title, "gate": f"G-W{number}", "dependsOn": after})
    return planned
