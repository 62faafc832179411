"""Businesses and operations: the durable owners of work."""

from typing import Annotated, Any, Literal, Self

from pydantic import StringConstraints, model_validator

from contextkit.memory.models.base import Model, Text, Version1, rule_error
from contextkit.memory.models.ids import cited_decisions

ValueIntent = Literal["CREATE", "PROTECT", "RECOVER", "ENABLE", "IMPROVE", "LEARN", "COMPLY", "SERVE_MISSION"]
BusinessKind = Literal["TRANSFORMATION", "INITIATIVE", "PROGRAMME", "FEATURE", "ENABLER"]
ExecutionMode = Literal["direct", "batch", "workflow"]
LooseObject = dict[str, Any] | list[Any]
"""The Node program lets an array pass wherever it asks for an object."""


class ValueIntents(Model):
    """Why the work is worth doing."""

    primary: ValueIntent
    secondary: tuple[ValueIntent, ...] = ()


class Relation(Model):
    """An advisory link to something else."""

    type: Text
    ref: Text


class DecisionLinks(Model):
    """The decisions that an owner cites."""

    primary: Any = None
    governing: Any = None


class BusinessDecisions(DecisionLinks):
    """A business's ``decisions`` object."""

    status: Text


class OperationDecisions(DecisionLinks):
    """An operation's ``decisions`` object."""

    coverage: Text


class Owner(Model):
    """What businesses and operations have in common."""

    schema_version: Version1
    uid: Any
    id: str
    title: Text
    slug: Text
    value_intents: ValueIntents
    decisions: DecisionLinks
    relations: tuple[Relation, ...] = ()
    decision_refs: Any = None

    @property
    def decision_ids(self) -> tuple[str, ...]:
        """The ADRs that count for this owner: those of the first of three shapes that is present."""
        is_given = isinstance(self.decision_refs, dict | list)
        return cited_decisions(self.decision_refs if is_given else [self.decisions.primary])


class Approval(Model):
    """Who approved a business, and on which decision."""

    actor: Any
    revision: Any
    approved_at: Any
    decision: Any
    decision_hash: Any = None


class Business(Owner):
    """``business.json``."""

    id: Annotated[str, StringConstraints(pattern=r"^BIZ-[0-9]{4}$")]
    status: Text
    kind: BusinessKind
    strategic_facet: Text
    growth: LooseObject
    investment: LooseObject
    approval: Approval
    decisions: BusinessDecisions
    workflows: LooseObject
    lifecycle: Any = None
    revisions: Any = None

    @model_validator(mode="after")
    def _check_status(self) -> Self:
        # Approval writes "confirmed", while the file's own lifecycle calls that step "approved".
        names = (self.status, "approved") if self.status == "confirmed" else (self.status,)
        if isinstance(self.lifecycle, list) and not any(name in self.lifecycle for name in names):
            raise rule_error("status", f"{self.status!r} is not in this business's lifecycle")
        return self


class BusinessLink(Model):
    """An operation's relation to a business. Only ``status`` says which of the ids still holds."""

    status: Text
    id: str | None = None
    confirmed: str | None = None
    suggested: str | None = None


class Operation(Owner):
    """``operation.json``."""

    id: Annotated[str, StringConstraints(pattern=r"^OP-[0-9]{4}$")]
    status: Text | None = None
    kind: Text
    execution_mode: ExecutionMode
    urgency: Any = None
    severity: Any = None
    business: BusinessLink
    decisions: OperationDecisions

    @property
    def confirmed_business(self) -> str | None:
        """The business that owns this operation."""
        return (self.business.id or self.business.confirmed) if self.business.status == "confirmed" else None

    @property
    def suggested_business(self) -> str | None:
        """A proposal, which never counts as ownership."""
        return self.business.suggested if self.business.status == "suggested" else None
