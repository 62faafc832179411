"""`intake` and the types of its result."""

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
