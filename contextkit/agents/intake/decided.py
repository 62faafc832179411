"""What each step of intake hands back."""

from typing import Generic, NamedTuple, TypeVar

from contextkit.agents.intake.envelope import Evidence

T = TypeVar("T")


class Decided(NamedTuple, Generic[T]):
    """The value of one field of the envelope, the rule that gave it, and what that rule saw."""

    value: T
    reason: str
    evidence: Evidence


def because(value: T, reason: str, *signals: str) -> Decided[T]:
    """Return a verdict whose evidence is a few words of the request."""
    return Decided(value, reason, Evidence(signals))
