"""What a new business or operation holds, and how a business link changes. Nothing here touches a file."""

from collections.abc import Sequence
from datetime import date

from contextkit.memory.models.owners import Business, Operation
from contextkit.memory.new_scopes import empty_store
from contextkit.memory.serialise import Document, dump_valid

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


def business(
    id: str, title: str, slug: str, kind: str, intents: Sequence[str], today: date
) -> dict[str, bytes]:
    """The files of a new business: its record, and the pages that its owner fills in."""
    record = _common_fields(id, title, slug) | {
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
    files = {"business.json": dump_valid(record, Business, "business.json")[0]}
    for name, (heading, hint) in _BUSINESS_PAGES.items():
        files[name] = f"# {heading}: {id} — {title}\n\n- **Created:** {today}\n\n_{hint}_\n".encode()
    return files


def operation(
    id: str, title: str, slug: str, facts: dict[str, str], intents: Sequence[str], today: date
) -> dict[str, bytes]:
    """The files of a new operation. It has no status until work starts, and no business.

    ``facts`` holds its kind, execution mode, urgency and severity, by their stored keys.
    """
    record = {
        **_common_fields(id, title, slug),
        **facts,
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
    files = {"operation.json": dump_valid(record, Operation, "operation.json")[0]}
    files["reason.md"] = (  # The only record of when the operation was created.
        f"# {id} — {title}\n\n- **Kind:** {facts['kind']}\n- **Execution mode:** {facts['executionMode']}\n"
        f"- **Value intents:** {', '.join(intents)}\n- **Created:** {today}\n"
        + "".join(f"\n## {heading}\n\n_{hint}_\n" for heading, hint in _REASON_SECTIONS.items())
    ).encode()
    if facts["executionMode"] == "batch":
        files |= {f"batch/{name}": data for name, data in empty_store(id).items()}
    return files


def confirmed_link(link: Document, business_id: str, today: date) -> Document:
    """A link after a person confirmed it. An older id in ``confirmed`` must not contradict the new one."""
    stale = {"confirmed": None} if link.get("confirmed") not in (None, business_id) else {}
    return {**link, **stale, "status": "confirmed", "id": business_id, "confirmedAt": str(today)}


def removed_link(link: Document, today: date) -> Document:
    """A link or suggestion after its removal. The ids stay as history: only ``status`` counts."""
    return {**link, "status": "unlinked", "unlinkedAt": str(today)}


def _common_fields(id: str, title: str, slug: str) -> Document:
    return {"schemaVersion": 1, "uid": None, "id": id, "title": title, "slug": slug}
