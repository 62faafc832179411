"""What each step of intake hands back."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from contextkit.classification.envelope import Evidence

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Decided(Generic[T_co]):
    """The value of one field of the envelope, the rule that gave it, and what that rule saw."""

    value: T_co
    reason: str
    evidence: Evidence = field(default_factory=Evidence)


def because(value: T, reason: str, *signals: str) -> Decided[T]:
    """Return a verdict whose evidence is a few words of the request."""
    return Decided(value, reason, Evidence(signals))
