"""What a new business or operation holds, and how a business link changes. Nothing here touches a file."""

from collections.abc import Sequence
from datetime import date
from typing import Any

_LIFECYCLE = (
    "draft",
    "proposed",
    "needs-revision",
    "approved",
    "confirmed",  # What approval really writes. Without it the Node program rejects its own file.
    "active",
    "paused",
    "validated",
    "partially-validated",
    "invalidated",
    "closed",
    "rejected",
)
_BUSINESS_PAGES = {
    "business-case.md": (
        "Business case",
        "Say who has the problem, what it costs them and what would end it.",
    ),
    "growth.md": ("Growth", "Name the one number that should move, where it stands and where it should get."),
    "investment-decision.md": ("Investment decision", "Weigh the likely cost against the gain, and advise."),
}
_REASON_SECTIONS = {
    "Why this Operation exists": "Say what needs lasting care, and what happens without it.",
    "Business linkage": "Say which business gains from this, if any does.",
    "Decision coverage": "Name the ADRs that apply.",
}


def business(id: str, title: str, slug: str, kind: str, intents: Sequence[str]) -> dict[str, Any]:
    """The content of a new ``business.json``."""
    return {
        "schemaVersion": 1,
        "uid": None,
        "id": id,
        "title": title,
        "slug": slug,
        "status": "draft",
        "kind": kind,
        "strategicFacet": "TO_BE_CONFIRMED",
        "valueIntents": {"primary": intents[0], "secondary": intents[1:]},
        "growth": {
            "primaryLever": None,
            "secondaryLevers": [],
            "northStar": {"metric": None, "baseline": "unknown", "target": "to-be-defined"},
        },
        "investment": {"recommendation": None, "p50": "unknown", "p80": "unknown", "forecastSource": None},
        "approval": {
            "actor": None,
            "revision": 0,
            "decisionHash": None,
            "approvedAt": None,
            "decision": None,
        },
        "decisions": {"status": "uncovered", "primary": None, "governing": []},
        "workflows": {"authorized": []},
        "relations": [],
        "lifecycle": _LIFECYCLE,
    }


def business_pages(id: str, title: str, created: date) -> dict[str, bytes]:
    """The pages that the owner of a new business fills in."""
    return {
        name: f"# {heading}: {id} — {title}\n\n- **Created:** {created}\n\n_{hint}_\n".encode()
        for name, (heading, hint) in _BUSINESS_PAGES.items()
    }


def operation(
    id: str, title: str, slug: str, kind: str, intents: Sequence[str], mode: str, urgency: str, severity: str
) -> dict[str, Any]:
    """The content of a new ``operation.json``. It has no status until work starts, and no business."""
    return {
        "schemaVersion": 1,
        "uid": None,
        "id": id,
        "title": title,
        "slug": slug,
        "kind": kind,
        "executionMode": mode,
        "urgency": urgency,
        "severity": severity,
        "valueIntents": {"primary": intents[0], "secondary": intents[1:]},
        "business": {"suggested": None, "confirmed": None, "score": 0, "status": "unlinked"},
        "decisions": {
            "coverage": "none",
            "primary": None,
            "governing": [],
            "created": [],
            "candidatesEvaluated": 0,
        },
        "relations": [],
    }


def reason_page(id: str, title: str, kind: str, intents: Sequence[str], mode: str, created: date) -> bytes:
    """``reason.md``, the only record of when an operation was created."""
    facts = {
        "Kind": kind,
        "Execution mode": mode,
        "Value intents": ", ".join(intents),
        "Created": str(created),
    }
    return (
        f"# {id} — {title}\n\n"
        + "".join(f"- **{name}:** {value}\n" for name, value in facts.items())
        + "".join(f"\n## {heading}\n\n_{hint}_\n" for heading, hint in _REASON_SECTIONS.items())
    ).encode()


def confirmed(link: dict[str, Any], business_id: str, today: date) -> dict[str, Any]:
    """A link after a person confirmed it. An older id in ``confirmed`` must not contradict the new one."""
    stale = {"confirmed": None} if link.get("confirmed") not in (None, business_id) else {}
    return {**link, **stale, "status": "confirmed", "id": business_id, "confirmedAt": str(today)}


def removed(link: dict[str, Any], today: date) -> dict[str, Any]:
    """A link or suggestion after its removal. The ids stay as history: only ``status`` counts."""
    return {**link, "status": "unlinked", "unlinkedAt": str(today)}
