"""The Intake Envelope: one reading of one request. It is a value and is never stored."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from pydantic.alias_generators import to_camel

from contextkit.memory.models.owners import ExecutionMode as ExecutionMode

Interaction = Literal["conversation", "exploration", "mutation", "unclassified"]
WorkState = Literal["explicit", "inferred", "ambiguous", "new", "none"]
Nature = Literal["business", "operation", "none", "unclassified"]
Tier = Literal["trivial", "feature", "architectural"]
DecisionNeed = Literal["none", "recommended", "required"]
Coverage = Literal[
    "COVERED_BY_ACCEPTED",
    "ROUTINE_COVERED",
    "LEGACY_GRANDFATHERED",
    "NEEDS_DECISION",
    "SUPERSEDED_NOT_GOVERNING",
]


@dataclass(frozen=True)
class Evidence:
    """The words behind one verdict, and its scores where it has any."""

    signals: tuple[str, ...] = ()
    scores: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class WorkItem:
    """A business, operation, workflow, batch or task of the project. ``scope`` is the store of a task."""

    kind: str
    id: str
    title: str
    status: str | None
    done: bool
    scope: str | None = None


@dataclass(frozen=True)
class ExistingWork:
    """Whether the request is about work that the project already holds.

    ``degraded`` says that some records could not be read, so that ``items`` may be incomplete.
    """

    state: WorkState
    items: tuple[WorkItem, ...] = ()
    unknown_ids: tuple[str, ...] = ()
    can_resume: bool = False
    can_create: bool = False
    requires_explicit_reopen: bool = False
    degraded: bool = False


@dataclass(frozen=True)
class ValueIntent:
    """What the work is for, such as ``RECOVER``, with up to two close seconds."""

    primary: str
    secondary: tuple[str, ...] = ()


@dataclass(frozen=True)
class DecisionMatch:
    """The decision that governs the request, if one does, and others for a person to look at."""

    coverage: Coverage
    decision: str | None = None
    candidates: tuple[str, ...] = ()


@dataclass(frozen=True)
class BusinessMatch:
    """A business that an operation might serve. Intake only suggests: ``confirmed`` is always None."""

    suggested: str | None = None
    confirmed: None = None
    score: int = 0
    status: Literal["unlinked", "suggested"] = "unlinked"


@dataclass(frozen=True, kw_only=True)
class IntakeEnvelope:
    """The twelve fields of intake, and the one question to ask when something is unclear.

    The work fields are None unless the interaction is ``mutation``.
    """

    interaction: Interaction
    existing_work: ExistingWork | None = None
    nature: Nature | None = None
    execution_mode: ExecutionMode | None = None
    tier: Tier | None = None
    domain: str | None = None
    value_intent: ValueIntent | None = None
    decision_need: DecisionNeed | None = None
    decision_match: DecisionMatch | None = None
    business_match: BusinessMatch | None = None
    reasons: tuple[str, ...]
    evidence: Mapping[str, Evidence]
    question: str | None = None

    def __str__(self) -> str:
        """Return one line for each verdict, with its reason, and then the question."""
        values = {
            "interaction": self.interaction,
            "existing work": self.existing_work and self.existing_work.state,
            "nature": self.nature,
            "execution mode": self.execution_mode,
            "tier": self.tier,
            "domain": self.domain,
            "value intent": self.value_intent and self.value_intent.primary,
            "decision need": self.decision_need,
            "decision match": self.decision_match and self.decision_match.coverage,
            "business match": self.business_match and self.business_match.status,
        }
        width = max(len(str(value)) for value in values.values())
        reasons = (reason.partition(": ") for reason in self.reasons)
        lines = [f"{name:<14}  {values[name] or '-':<{width}}  {why}" for name, _, why in reasons]
        return "\n".join([*lines, "", self.question] if self.question else lines)

    def to_dict(self) -> dict[str, Any]:
        """Return the envelope as plain JSON data, with camelCase keys."""
        return {to_camel(name): _plain(value) for name, value in asdict(self).items()}


def _plain(value: object) -> object:
    if isinstance(value, dict):
        return {key if key.isupper() else to_camel(key): _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value


T = TypeVar("T")


class Decided(NamedTuple, Generic[T]):
    """The value of one field of the envelope, the rule that gave it, and what that rule saw."""

    value: T
    reason: str
    evidence: Evidence


def because(value: T, reason: str, *signals: str) -> Decided[T]:
    """Return a verdict whose evidence is a few words of the request."""
    return Decided(value, reason, Evidence(signals))
