"""Intake: classifies a request before any work starts. Deterministic, offline and never stored."""

from contextkit.agents.intake.compose import MAX_CHARACTERS, intake
from contextkit.agents.intake.envelope import (
    BusinessMatch,
    DecisionMatch,
    Evidence,
    ExistingWork,
    IntakeEnvelope,
    ValueIntent,
    WorkItem,
)

__all__ = [
    "MAX_CHARACTERS",
    "BusinessMatch",
    "DecisionMatch",
    "Evidence",
    "ExistingWork",
    "IntakeEnvelope",
    "ValueIntent",
    "WorkItem",
    "intake",
]
