"""What each step of intake hands back."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

from contextkit.classification.envelope import Evidence

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


@dataclass(frozen=True)
class Verdict(Generic[T_co]):
    """The value of one field of the envelope, the rule that gave it, and what that rule saw."""

    value: T_co
    reason: str
    evidence: Evidence = field(default_factory=Evidence)


def because(value: T, reason: str, *signals: str) -> Verdict[T]:
    """Return a verdict whose evidence is a few words of the request."""
    return Verdict(value, reason, Evidence(signals))
