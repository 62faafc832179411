"""Architecture decision records, with front matter or in the older plain form."""

import hashlib
import json
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import StringConstraints, model_validator

from contextkit.memory.models.base import Model, Text, Version2, rule_error
from contextkit.memory.models.owners import LooseObject, ValueIntent

DecisionStatus = Literal["proposed", "accepted", "superseded", "rejected", "legacy"]
DECISION_STATUSES: tuple[DecisionStatus, ...] = get_args(DecisionStatus)
Stage = Literal["retired", "accepted", "proposed"]
Standing = Literal["governing", "legacy", "open", "historical"]
STANDINGS: tuple[Standing, ...] = get_args(Standing)
DecisionKind = Literal[
    "BUSINESS_AUTHORIZATION",
    "OPERATION_AUTHORIZATION",
    "ARCHITECTURE",
    "POLICY",
    "ROUTINE_OPERATION_GOVERNANCE",
    "EMERGENCY_GOVERNANCE",
    "COMPLIANCE",
    "LIFECYCLE",
]


class Context(Model):
    """What a decision belongs to."""

    type: Text
    id: Text


class Intents(Model):
    """Why the decision is worth taking."""

    primary: Literal[ValueIntent, "EFFICIENCY"]
    secondary: list[ValueIntent] | None = None


class ApprovalSource(Model):
    """Who accepted a decision. A proposed one holds placeholders here."""

    type: Literal["business", "operation", "platform", "human"]
    id: str | int
    revision: str | int
    decision_hash: str | int | None
    approved_at: str | int
    actor: str


class Governs(Model):
    """The work that a decision binds."""

    workflows: list[Any]
    operations: list[Any]
    business: list[Any]


class FrontMatter(Model):
    """The head of a schema 2 record."""

    schema_version: Version2
    document_version: int | None = None
    id: Annotated[str, StringConstraints(pattern=r"^ADR-[0-9]{4}$")]
    title: Text
    status: DecisionStatus
    context_type: Literal["business", "operation", "platform", "legacy"]
    primary_context: Context | None
    related_contexts: list[Any] = []  # noqa: RUF012 (pydantic copies defaults)
    decision_kind: DecisionKind
    decision_scope: Literal["platform", "business", "operation", "workflow"]
    value_intents: Intents
    product: LooseObject
    approval_source: ApprovalSource
    governs: Governs
    supersedes: list[Text] = []  # noqa: RUF012
    superseded_by: Any
    tags: list[Any] = []  # noqa: RUF012
    created_at: Text
    accepted_at: Text
    updated_at: Text

    @model_validator(mode="after")
    def _check_rules(self) -> Self:
        context_type = self.primary_context.type if self.primary_context else "legacy"
        if context_type != self.context_type:
            raise rule_error("primaryContext", f"does not fit the context type {self.context_type!r}")
        if self.status == "accepted" and self.approval_source.actor != "human":
            raise rule_error("approvalSource.actor", "should be 'human' in an accepted record")
        # Releases before 4.0.3 wrote these two values, and no document version.
        if self.document_version and self.value_intents.primary == "EFFICIENCY":
            raise rule_error("valueIntents.primary", "should not be EFFICIENCY; IMPROVE took its place")
        if self.document_version and self.approval_source.decision_hash is None:
            raise rule_error("approvalSource.decisionHash", "should not be null")
        return self

    @property
    def was_changed(self) -> bool:
        """Whether an accepted record no longer fits its hash. One from before 4.0.3 may have none."""
        stored = str(self.approval_source.decision_hash)
        has_hash = bool(self.document_version) or len(stored) == len(self.accepted_hash)
        return self.status == "accepted" and has_hash and stored != self.accepted_hash

    @property
    def accepted_hash(self) -> str:
        """The hash that acceptance stores. It covers neither title nor body."""
        context = self.primary_context
        covered = {
            "id": self.id,
            "primaryContext": dict(sorted(context.model_dump().items())) if context else None,
            "decisionKind": self.decision_kind,
            "status": "accepted",
            "supersedes": sorted(set(self.supersedes)),
        }
        text = json.dumps(covered, separators=(",", ":"), ensure_ascii=False)
        return hashlib.sha256(text.encode()).hexdigest()


class Decision(Model, alias_generator=None):
    """One record of either form. Only an accepted one governs."""

    id: str
    title: str | None
    status: DecisionStatus
    legacy_status: str | None = None
    """A plain record's own word for its status."""
    legacy_stage: Stage | None = None
    """What that word means, if it is a known one."""
    primary_context: str | None = None
    governs: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    superseded_by: str | None = None
    front_matter: FrontMatter | None = None
    text: str

    @property
    def format(self) -> Literal["new", "legacy"]:
        """``new`` with front matter, ``legacy`` without."""
        return "new" if self.front_matter else "legacy"

    @property
    def governing(self) -> bool:
        """Whether the record binds work today."""
        return self.status == "accepted"
