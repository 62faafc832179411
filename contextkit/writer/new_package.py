"""The files of a new workflow package. Pure functions."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from contextkit.loading.discovery import Place
from contextkit.loading.parsing import M
from contextkit.loading.scopes import Scope
from contextkit.models.tasks import TaskStore
from contextkit.models.times import format_instant
from contextkit.models.workflows import (
    OPTIONAL_CONTEXT,
    REQUIRED_CONTEXT,
    ContextManifest,
    WorkflowDefinition,
    WorkflowState,
)
from contextkit.projections.package import table_head
from contextkit.projections.prose import Prose
from contextkit.writer import inputs, views
from contextkit.writer.serialise import dump_valid
from contextkit.writer.task_rules import Document

_ARTIFACTS = {
    "decisions": "decisions.md",
    "prd": "prd.md",
    "reports": "reports/",
    "spec": "spec.md",
    "state": "workflow-state.json",
    "tasks": "pipeline/tasks.json",
}
_PRD = ("Problem", "Goals", "Users / Jobs", "Non-goals", "Success metrics", "Open questions")
_SPEC = (
    "Executive summary",
    "Current architecture",
    "Proposed design",
    "Interfaces / contracts",
    "Data flow",
    "Impact analysis",
    "Test plan",
    "Development sequence",
)


def package_files(
    fields: Document, now: datetime, prose: Prose
) -> tuple[WorkflowDefinition, dict[str, bytes]]:
    """A validated package by path. ``fields`` is the part of ``workflow.json`` that a caller chooses."""
    name, at, version = fields["id"], format_instant(now), {"schemaVersion": 2}
    documents: dict[str, Document] = {
        "workflow.json": fields | {"artifacts": _ARTIFACTS, "createdAt": at, "updatedAt": at},
        "workflow-state.json": {
            "workflowId": name,
            "revision": 0,
            "status": "backlog",
            "phase": "intake",
            "activeTaskIds": [],
            "blockers": [],
            "qa": {"status": "pending", "evidenceRefs": []},
            "lastReportRef": None,
            "startedAt": None,
            "updatedAt": at,
            "completedAt": None,
        },
        "context-manifest.json": {
            "workflowId": name,
            "required": REQUIRED_CONTEXT,
            "optional": OPTIONAL_CONTEXT,
        },
        "pipeline/tasks.json": {"scopeRef": name, "revision": 0, "tasks": [], "events": []},
    }
    files: dict[str, bytes] = {}

    def stored(path: str, model: type[M]) -> M:
        files[path], record = dump_valid(documents[path] | version, model, path, sort_keys=True)
        return record

    definition = stored("workflow.json", WorkflowDefinition)
    scope = Scope(
        name,
        Place("workflow", name, ""),
        "",
        stored("pipeline/tasks.json", TaskStore),
        definition,
        stored("workflow-state.json", WorkflowState),
        stored("context-manifest.json", ContextManifest),
    )
    table = table_head("Decision", "Status", "Relevance")
    files["decisions.md"] = f"# Decisions — {definition.title}\n\n{prose['decisions-note']}\n{table}".encode()
    return definition, files | seeds(definition.title) | views.render(scope, prose) | {
        "reports/.gitkeep": b""
    }


def seeds(title: str) -> dict[str, bytes]:
    """The two documents that a person is to fill in."""
    return {
        name: (f"# {kind} — {title}\n\n" + "".join(f"## {heading}\n\n" for heading in headings)).encode()
        for name, kind, headings in (("prd.md", "PRD/PDR", _PRD), ("spec.md", "SPEC", _SPEC))
    }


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
