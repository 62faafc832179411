"""A workflow's definition, state and manifest, and the card of a neutral batch."""

import posixpath
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, StringConstraints, model_validator

from contextkit.memory.models.base import (
    Count,
    Model,
    Status,
    Text,
    TextList,
    Version1Or2,
    Version2,
    first_repeat,
    rule_error,
)
from contextkit.memory.models.ids import cited_decisions, owner_kind
from contextkit.memory.models.times import Timestamp

Phase = Literal["intake", "prd", "spec", "adr", "roadmap", "pipeline", "ship", "testing", "conclusion"]
PHASES: tuple[Phase, ...] = get_args(Phase)
QaStatus = Literal["pending", "passed", "failed", "skipped"]
QA_STATUSES: tuple[QaStatus, ...] = get_args(QaStatus)
WorkflowId = Annotated[str, StringConstraints(pattern=r"^WF-[0-9]{4,}$", max_length=100)]

REQUIRED_CONTEXT = (
    "workflow.json",
    "workflow-state.json",
    "prd.md",
    "spec.md",
    "decisions.md",
    "pipeline/tasks.json",
    "CONTINUATION-PROMPT.md",
)
OPTIONAL_CONTEXT = ("reports/",)
FIRST_STATE: dict[str, object] = {
    "revision": 0,
    "status": "backlog",
    "phase": "intake",
    "activeTaskIds": [],
    "blockers": [],
    "qa": {"status": "pending", "evidenceRefs": []},
    "lastReportRef": None,
    "startedAt": None,
    "completedAt": None,
}
"""What the state file of a new workflow holds, besides its version, id and time."""


def leaves_package(reference: str) -> bool:
    """Whether a path is absolute, has a drive or scheme, or climbs above its package."""
    path = reference.replace("\\", "/")
    return path.startswith("/") or ":" in path or posixpath.normpath(path).split("/")[0] == ".."


def _inside_package(references: tuple[str, ...]) -> tuple[str, ...]:
    if references not in (REQUIRED_CONTEXT, OPTIONAL_CONTEXT):
        for reference in filter(leaves_package, references):
            raise ValueError(f"{reference!r} leads out of the package")
    return references


def _forbid_keys(*keys: str) -> object:
    """A validator for a model that may have unknown keys, but none of these."""

    def check(model: Model) -> Model:
        for key in model.model_extra or ():
            if key in keys:
                raise rule_error(key, "does not belong here: another file is the authority for it")
        return model

    return model_validator(mode="after")(check)


class OwnerRef(Model):
    """Who owns a workflow. ``none`` is normal."""

    kind: Literal["none", "business", "operation"]
    id: str | None

    @model_validator(mode="after")
    def _check_id(self) -> Self:
        fits = self.id is None if self.kind == "none" else owner_kind(self.id) == self.kind
        if not fits:
            raise rule_error("id", f"{self.id!r} does not fit the owner kind {self.kind!r}")
        return self


class Artifacts(Model, extra="forbid"):
    """The fixed names of a package's files."""

    decisions: Literal["decisions.md"]
    prd: Literal["prd.md"]
    reports: Literal["reports/"]
    spec: Literal["spec.md"]
    state: Literal["workflow-state.json"]
    tasks: Literal["pipeline/tasks.json"]


class Boundary(Model):
    """What a workflow includes and excludes."""

    included: TextList
    excluded: TextList


class Wave(Model):
    """A planned stage. It holds no tasks and no status."""

    id: Text
    depends_on: TextList = ()

    _check_keys = _forbid_keys("tasks", "status")


class Structure(Model):
    """The waves of a workflow."""

    mode: Literal["workflow"]
    waves: tuple[Wave, ...]

    @model_validator(mode="after")
    def _check_waves(self) -> Self:
        ids = [wave.id for wave in self.waves]
        if repeat := first_repeat(ids):
            raise rule_error(f"waves[{repeat[1]}].id", f"duplicate id, also at waves[{repeat[0]}]")
        known = set(ids)
        for position, wave in enumerate(self.waves):
            if unknown := sorted(set(wave.depends_on) - known):
                raise rule_error(f"waves[{position}].dependsOn", f"names the unknown wave {unknown[0]!r}")
        return self


class WorkflowDefinition(Model):
    """``workflow.json``: identity, owner and intent."""

    schema_version: Version2
    id: WorkflowId
    slug: Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9-]{0,60}$")]
    title: Text
    objective: Text
    owner: OwnerRef
    scope: Boundary
    acceptance: TextList
    dependencies: TextList
    structure: Structure
    artifacts: Artifacts
    created_at: Timestamp
    updated_at: Timestamp
    active: bool = True

    @property
    def decision_ids(self) -> tuple[str, ...]:
        """The ADRs that the Node program's ``decision link`` has tied to this workflow."""
        return cited_decisions((self.model_extra or {}).get("decisionRefs"))

    _check_keys = _forbid_keys("status", "phase", "revision", "taskStates", "tasks")


class QaReceipt(Model):
    """The workflow's own QA result."""

    status: QaStatus
    evidence_refs: TextList


class WorkflowState(Model):
    """``workflow-state.json``: the only authority on a workflow's lifecycle."""

    schema_version: Version2
    workflow_id: WorkflowId
    revision: Count
    status: Status
    phase: Phase
    active_task_ids: TextList
    blockers: TextList
    qa: QaReceipt
    last_report_ref: Text | None
    started_at: Timestamp | None
    updated_at: Timestamp
    completed_at: Timestamp | None

    _check_keys = _forbid_keys(
        "taskStates", "waveStates", "runs", "events", "gateResults", "planHash", "waves", "tasks"
    )


class ContextManifest(Model):
    """``context-manifest.json``: the reading list. Releases before 4.0.3 wrote a shorter one."""

    schema_version: Version1Or2
    workflow_id: WorkflowId
    required: Annotated[TextList, AfterValidator(_inside_package)]
    optional: Annotated[TextList, AfterValidator(_inside_package)]


class Batch(Model):
    """``batch.json``, beside the store of a batch that nobody owns."""

    schema_version: Version2
    id: Text
    title: Text
    active: bool = True
    created_at: Timestamp | None = None
