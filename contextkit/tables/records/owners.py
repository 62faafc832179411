"""The tables of businesses, operations, decisions and waves."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from contextkit.loading import Scope, Snapshot
from contextkit.loading.governance import Governance
from contextkit.models.decisions import DECISION_STATUSES, STANDINGS
from contextkit.models.owners import Business
from contextkit.tables import columns as c
from contextkit.tables.records.times import day, instant, is_later, then

_CITED = (c.texts, "The ids of the ADRs that it cites.")
_OWNER: c.Schema = {
    "id": (c.text, "Its id, such as BIZ-0001 or OP-0001."),
    "title": (c.text, "Its title."),
    "status": (c.text, "Its status; null if it has none, and in a view of the past."),
    "kind": (c.text, "What kind of work it is, such as FEATURE or MAINTENANCE."),
    "intent": (c.text, "Its primary value intent, such as CREATE or PROTECT."),
}
BUSINESSES: c.Schema = {
    **_OWNER,
    "confirmed_operations": (c.texts, "The operations that belong to it."),
    "suggested_operations": (c.texts, "The operations that are only suggested for it."),
    "decision_refs": _CITED,
    "approved_by": (c.text, "Who approved it; null until it is approved."),
    "approved_at": (c.time, "When it was approved."),
    "approval_decision": (c.text, "The ADR on which it was approved, if one was named."),
    "status_changes": (c.count, "How many rows it has in `business_changes`."),
    "path": c.PATH,
}
BUSINESS_CHANGES: c.Schema = {
    "business": (c.text, "The business's id."),
    "at": (c.time, "When the change was made."),
    "action": (c.text, "What was done: approve, revise, reject or close."),
    "from_status": (c.text, "The status before."),
    "to_status": (c.text, "The status after."),
    "actor": (c.text, "Who says that they made the change."),
    "note": (c.text, "The note given with it, if any."),
}
OPERATIONS: c.Schema = {
    **_OWNER,
    "execution_mode": (c.category(("direct", "batch", "workflow")), "How its work is organised."),
    "urgency": (c.text, "How urgent it is, in the team's own word."),
    "severity": (c.text, "How severe it is, in the team's own word."),
    "business_status": (c.text, "How it is linked to a business: unlinked, suggested or confirmed."),
    "confirmed_business": (c.text, "The business that it belongs to, if any."),
    "suggested_business": (c.text, "A business that is only suggested for it, if any."),
    "decision_refs": _CITED,
    "path": c.PATH,
}
WAVES: c.Schema = {
    "scope": c.SCOPE,
    "id": (c.text, "The wave's id within its workflow. A wave is a plan: it has no tasks and no status."),
    "title": (c.text, "Its title, if it has one."),
    "depends_on": (c.texts, "The waves that come before it."),
    "gate": (c.text, "The name of the gate that ends it, if it has one."),
}
DECISIONS: c.Schema = {
    "id": (c.text, "The ADR's id. A plain record whose name has no number goes by that name."),
    "title": (c.text, "Its title."),
    "status": (c.category(DECISION_STATUSES), "The status in its front matter; `legacy` for a plain record."),
    "governing": (c.optional_flag, "Whether its status is `accepted`."),
    "standing": (
        c.category(STANDINGS),
        "`historical` if retired or replaced, `open` if proposed, `legacy` if plain, else `governing`.",
    ),
    "format": (c.category(("new", "legacy")), "`new` with ContextDevKit's front matter, `legacy` if plain."),
    "legacy_status": (c.text, "A plain record's own word for its status."),
    "kind": (c.text, "What kind of decision it is, such as ARCHITECTURE or POLICY."),
    "primary_context": (c.text, "The business, operation or platform area that it belongs to."),
    "governs": (c.texts, "The workflows, operations and businesses that it says it binds."),
    "supersedes": (c.texts, "The ADRs that it replaces."),
    "superseded_by": (c.text, "The ADR that replaces it."),
    "created_at": (c.time, "The day on which it was created; null for a plain record."),
    "accepted_at": (c.time, "The day on which it was accepted; null if it never was, or is a plain record."),
    "path": c.PATH,
}


def businesses_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per business, with the operations that are confirmed or only suggested for it."""
    operations = [filed.record for filed in snapshot.operations]
    rows = []
    for path, b in snapshot.businesses:
        approved = instant(b.approval.approved_at)
        approval = then(snapshot, approved, _word(b.approval.actor), approved, _word(b.approval.decision))
        rows.append(
            (
                *(b.id, b.title, None if snapshot.as_of else b.status, b.kind, b.value_intents.primary),
                tuple(op.id for op in operations if op.confirmed_business == b.id),
                tuple(op.id for op in operations if op.suggested_business == b.id),
                *(b.decision_ids, *approval, len(_changes(snapshot, b)), path),
            )
        )
    return c.frame(BUSINESSES, rows)


def business_changes_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per recorded change of a business's status."""
    return c.frame(BUSINESS_CHANGES, (row for _, b in snapshot.businesses for row in _changes(snapshot, b)))


def operations_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per operation. A suggested business never appears as the confirmed one."""
    rows = [
        (
            *(op.id, op.title, None if snapshot.as_of else op.status, op.kind, op.value_intents.primary),
            *(op.execution_mode, _word(op.urgency), _word(op.severity)),
            *(op.business.status, op.confirmed_business, op.suggested_business, op.decision_ids, path),
        )
        for path, op in snapshot.operations
    ]
    return c.frame(OPERATIONS, rows)


def waves_table(scopes: Sequence[Scope]) -> pd.DataFrame:
    """One row per wave, in stored order."""
    rows = (
        (
            scope.id,
            wave.id,
            _word(getattr(wave, "title", None)),
            wave.depends_on,
            _word(getattr(wave, "gate", None)),
        )
        for scope in scopes
        for wave in (scope.definition.structure.waves if scope.definition else ())
    )
    return c.frame(WAVES, rows)


def decisions_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per ADR of either form."""
    governance, rows = Governance([filed.record for filed in snapshot.decisions]), []
    for path, d in snapshot.decisions:
        front = d.front_matter
        created, updated = (day(front.created_at), day(front.updated_at)) if front else (None, None)
        # A proposed record already holds an acceptance date: the day of its creation.
        accepted = day(front.accepted_at) if front and d.status in ("accepted", "superseded") else None
        if not is_later(snapshot, created):
            status, governing, successor = then(snapshot, updated, d.status, d.governing, d.superseded_by)
            standing = None if snapshot.as_of else governance.standing(d)
            kind = front.decision_kind if front else None
            rows.append(
                (
                    *(d.id, d.title, status, governing, standing, d.format, d.legacy_status, kind),
                    *(d.primary_context, d.governs, d.supersedes, successor, created),
                    *(*then(snapshot, accepted, accepted), path),
                )
            )
    return c.frame(DECISIONS, rows)


def _changes(snapshot: Snapshot, business: Business) -> list[tuple[Any, ...]]:
    """The Node program checks nothing in ``revisions``, so any value may stand anywhere."""
    keys = ("action", "fromStatus", "toStatus", "actor", "note")
    rows: list[tuple[Any, ...]] = [
        (business.id, instant(entry.get("at")), *(_word(entry.get(key)) for key in keys))
        for entry in (business.revisions if isinstance(business.revisions, list) else ())
        if isinstance(entry, dict)
    ]
    return [row for row in rows if not is_later(snapshot, row[1])]


def _word(value: object) -> str | None:
    return str(value) if isinstance(value, str | int | float) else None
