"""One version of a scope, as the bytes of the files that are merged by their meaning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Literal, Self

from contextkit.memory.loading.discovery import Place
from contextkit.memory.loading.parsing import parse_json, parse_model, refuse
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.merging.rules.records import StoredRecord, is_record, read_records
from contextkit.memory.models.tasks import Task, TaskStore
from contextkit.memory.models.workflows import Batch, ContextManifest, WorkflowDefinition, WorkflowState
from contextkit.memory.projections import package
from contextkit.memory.projections.comparing import compare_projection
from contextkit.memory.serialise import Document, dump
from contextkit.support.text import as_text

Kind = Literal["workflow", "batch"]
DEFINITION, STATE, MANIFEST = "workflow.json", "workflow-state.json", "context-manifest.json"
CARD = "batch.json"
STORES = {"workflow": "pipeline/tasks.json", "batch": "tasks.json"}
AUTHORITIES: dict[str, Any] = {
    DEFINITION: WorkflowDefinition,
    CARD: Batch,
    STATE: WorkflowState,
    MANIFEST: ContextManifest,
    **dict.fromkeys(STORES.values(), TaskStore),
}
"""A scope's JSON files and their models, in the order of writing: the one that says who it is comes first."""
PROJECTIONS = (package.INDEX, package.PROMPT, "pipeline/tasks.md", "tasks.md")


@dataclass(frozen=True)
class ScopeVersion:
    """A scope's authorities, records and projections, by their paths from its folder. Empty if absent."""

    kind: Kind
    label: str
    """How a message names its folder."""
    files: Mapping[str, bytes]

    @cached_property
    def scope(self) -> Scope:
        """Its models. Raises `InvalidAuthority` if an authority is missing or invalid."""
        needed = (DEFINITION, STATE, MANIFEST) if self.kind == "workflow" else ()
        for name in (*needed, STORES[self.kind]):
            if name not in self.files:
                refuse("missing-file", f"{self.label}/{name}", "is missing")
        models = {
            name: parse_model(self.files[name], model, f"{self.label}/{name}") if name in self.files else None
            for name, model in AUTHORITIES.items()
        }
        place, state = Place(self.kind, PurePosixPath(self.label).name, self.label), models[STATE]
        parts = models[STORES[self.kind]], models[DEFINITION], state, models[MANIFEST], models[CARD]
        return Scope("", place, self.label, *parts, status=state and state.status)

    @cached_property
    def store(self) -> Document:
        """Its task store as it is stored."""
        return self.document(STORES[self.kind]) or {"revision": 0, "tasks": [], "events": []}

    @property
    def tasks(self) -> Sequence[Task]:
        """The models of its tasks."""
        return self.scope.tasks if self.files else ()

    @cached_property
    def records(self) -> Sequence[StoredRecord]:
        """Its valid records."""
        return read_records(self.files)

    def checked(self) -> Self:
        """This version, or `InvalidAuthority`."""
        _ = self.scope
        return self

    def with_files(self, files: Mapping[str, bytes]) -> Self:
        """This version with some files added or replaced."""
        return replace(self, files={**self.files, **files})

    def document(self, name: str) -> Document:
        """An authority as it is stored; empty if there is none."""
        return dict(parse_json(self.files[name], f"{self.label}/{name}")) if name in self.files else {}

    def is_edited(self, name: str, data: bytes) -> bool:
        """Whether a projection says something that neither these authorities nor their past explain."""
        found = compare_projection(self.scope, name, as_text(data))
        return found is None or found.needs_copy


def is_managed(name: str) -> bool:
    """Whether a scope's file is one that is merged by its meaning, or generated."""
    return name in AUTHORITIES or name in PROJECTIONS or is_record(name)


def serialised(name: str, document: Document) -> bytes:
    """One of a scope's JSON files, with its keys in the order that the Node program gives them."""
    return dump(document, sort_keys=name in (DEFINITION, STATE, MANIFEST))
