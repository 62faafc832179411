"""JSON Schemas, generated from the models."""

import json

from contextkit.memory.models import records
from contextkit.memory.models.activity import Claim, RunState
from contextkit.memory.models.base import Model
from contextkit.memory.models.marker import AuthorityMarker
from contextkit.memory.models.owners import Business, Operation
from contextkit.memory.models.preferences import AuditEvent, PreferenceStore
from contextkit.memory.models.tasks import TaskStore
from contextkit.memory.models.workflows import Batch, ContextManifest, WorkflowDefinition, WorkflowState

MODELS: dict[str, type[Model]] = {
    "authority-marker": AuthorityMarker,
    "batch": Batch,
    "business": Business,
    "claim": Claim,
    "context-manifest": ContextManifest,
    "operation": Operation,
    "owner-preferences": PreferenceStore,
    "preference-audit-event": AuditEvent,
    "run-state": RunState,
    "tasks": TaskStore,
    "workflow": WorkflowDefinition,
    "workflow-state": WorkflowState,
    **records.MODELS,
}


def schema_files() -> dict[str, str]:
    """File name and text of each schema."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {
        f"{name}.schema.json": json.dumps(dialect | model.model_json_schema(), indent=2, sort_keys=True)
        + "\n"
        for name, model in MODELS.items()
    }
