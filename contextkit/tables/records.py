"""The tables of owners, decisions, notes, runs, claims and preferences.

These files keep little history. In a view of the past, a row is left out if its record began later,
and a cell is null if it may have changed since.
"""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import pandas as pd

from contextkit.loading import Scope, Snapshot
from contextkit.loading.activity import is_active
from contextkit.loading.governance import Governance
from contextkit.models.activity import RUN_STATUSES
from contextkit.models.decisions import DECISION_STATUSES, STANDINGS
from contextkit.models.owners import Business
from contextkit.models.preferences import json_text
from contextkit.tables import columns as c

_SOURCE = (c.category(("explicit", "inferred")), "Whether the owner said so, or it was inferred.")
_CITED = (c.texts, "The ids of the ADRs that it cites.")
_OWNER: c.Schema = {
    "id": (c.text, "Its id, such as BIZ-0001 or OP-0001."),
    "title": (c.text, "Its title."),
    "status": (c.text, "Its status; null if it has none, and in a view of the past."),
    "kind": (c.text, "What kind of work it is, such as FEATURE or MAINTENANCE."),
    "intent": (c.text, "Its primary value intent, such as CREATE or PROTECT."),
}
_NOTE: c.Schema = {
    "id": (c.text, "The file's name without `.md`."),
    "number": (c.count, "The number in the file's name."),
    "date": (c.time, "The day in the file's name; null if that is no date."),
    "title": (c.text, "The first heading, or else the slug in the file's name."),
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
SESSIONS: c.Schema = {
    **_NOTE,
    "branch": (c.text, "The branch that the note names."),
    "adrs": (c.texts, "The ADRs that it mentions."),
    "path": c.PATH,
}
DELIBERATIONS: c.Schema = {
    **_NOTE,
    "status": (c.text, "`resolved`, `unresolved` or `unknown`; null in a view of the past."),
    "feeds": (c.text, "The ADR that it led to."),
    "path": c.PATH,
}
RUNS: c.Schema = {
    "id": (c.text, "The run's id."),
    "started_at": (c.time, "When it began."),
    "status": (c.category(RUN_STATUSES), "The run's own status, which says nothing of any task."),
    "step": (c.text, "The step that it has reached."),
    "last_heartbeat": (c.time, "When it was last written."),
    "ended_at": (c.time, "When it ended; null while it runs."),
    "event_count": (c.optional_count, "How many events it has recorded."),
    "path": c.PATH,
}
CLAIMS: c.Schema = {
    "id": (c.text, "The session's id."),
    "user": (c.text, "Its git user."),
    "branch": (c.text, "The branch on which it began."),
    "started_at": (c.time, "When it began."),
    "last_heartbeat": (c.time, "When it was last heard from."),
    "active": (c.optional_flag, "Whether it was heard from in the last hour."),
    "paths": (c.texts, "The paths that it says it is working on."),
    "task_ids": (c.texts, "The tasks that it has started."),
    "task_files": (c.texts, "The store of each of those tasks, from the project's root."),
    "path": c.PATH,
}
PREFERENCES: c.Schema = {
    "key": (c.text, "The preference's key, such as `qa.depth`."),
    "first_seen_at": (c.time, "When it was first set."),
    "value": (c.text, "Its value, as text."),
    "value_type": (c.category(("text", "number", "boolean")), "The type of the stored value."),
    "scope": (c.category(("project", "session", "workflow")), "How widely it applies."),
    "source": _SOURCE,
    "confidence": (c.number, "How sure it is, from above 0 to 1."),
    "evidence_refs": (c.texts, "What it was inferred from."),
    "last_confirmed_at": (c.time, "When a person last confirmed it; null if nobody has."),
}
PREFERENCE_AUDIT: c.Schema = {
    "revision": (c.count, "The revision that the change gave to the store."),
    "at": (c.time, "When it was made."),
    "action": (c.category(("edit", "confirm", "reset")), "What was done."),
    "key": (c.text, "The preference that changed; null for a reset."),
    "source": _SOURCE,
    "actor": (c.text, "Who made the change: owner, human or system."),
    "value_fingerprint": (c.text, "A hash of the new value, which the history never holds."),
    "cleared_count": (c.optional_count, "How many preferences a reset removed."),
    "in_store": (c.flag, "Whether the store's own history has this change."),
    "in_log": (c.flag, "Whether the audit stream has it."),
}


def businesses_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per business, with the operations that are confirmed or only suggested for it."""
    operations = [filed.record for filed in snapshot.operations]
    rows = []
    for path, b in snapshot.businesses:
        approved = _instant(b.approval.approved_at)
        approval = _then(snapshot, approved, _word(b.approval.actor), approved, _word(b.approval.decision))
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
        created, updated = (_day(front.created_at), _day(front.updated_at)) if front else (None, None)
        # A proposed record already holds an acceptance date: the day of its creation.
        accepted = _day(front.accepted_at) if front and d.status in ("accepted", "superseded") else None
        if not _is_later(snapshot, created):
            status, governing, successor = _then(snapshot, updated, d.status, d.governing, d.superseded_by)
            standing = None if snapshot.as_of else governance.standing(d)
            kind = front.decision_kind if front else None
            rows.append(
                (
                    *(d.id, d.title, status, governing, standing, d.format, d.legacy_status, kind),
                    *(d.primary_context, d.governs, d.supersedes, successor, created),
                    *(*_then(snapshot, accepted, accepted), path),
                )
            )
    return c.frame(DECISIONS, rows)


def sessions_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per session note, by number."""
    rows = [(n.id, n.number, _day(n.date), n.title, n.branch, n.adrs, path) for path, n in snapshot.sessions]
    return _notes(snapshot, SESSIONS, rows)


def deliberations_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per deliberation, by number."""
    rows = [
        (
            n.id,
            n.number,
            _day(n.date),
            n.title,
            *((None, None) if snapshot.as_of else (n.status, n.feeds)),
            path,
        )
        for path, n in snapshot.deliberations
    ]
    return _notes(snapshot, DELIBERATIONS, rows)


def runs_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per pipeline run."""
    rows = []
    for path, run in snapshot.runs:
        step = run.step.current if run.step else None
        state = (run.status, step, run.last_heartbeat, run.ended_at, len(run.events))
        if not _is_later(snapshot, run.started_at):
            rows.append((run.id, run.started_at, *_then(snapshot, run.last_heartbeat, *state), path))
    return c.frame(RUNS, rows)


def claims_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per session that has a workspace record."""
    rows = []
    for path, claim in snapshot.claims:
        state = (
            claim.last_heartbeat,
            is_active(claim, snapshot.now),
            tuple(item.path for item in claim.claims),
            tuple(task.id for task in claim.tasks),
            tuple(task.tasks_file or "" for task in claim.tasks),
        )
        if not _is_later(snapshot, claim.started_at):
            who = (claim.session_id, claim.user, claim.branch, claim.started_at)
            rows.append((*who, *_then(snapshot, claim.last_heartbeat, *state), path))
    return c.frame(CLAIMS, rows)


def preferences_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per preference. Values of all types are shown as text, beside their type."""
    store = snapshot.preferences.store
    changed = {event.key: event.at for event in store.audit} if store else {}
    rows = []
    for p in store.preferences if store else ():
        kind = {str: "text", bool: "boolean"}.get(type(p.value), "number")
        value = p.value if isinstance(p.value, str) else json_text(p.value)
        state = (value, kind, p.scope, p.source, p.confidence, p.evidence_refs, p.last_confirmed_at)
        if not _is_later(snapshot, p.first_seen_at):
            rows.append((p.key, p.first_seen_at, *_then(snapshot, changed.get(p.key), *state)))
    return c.frame(PREFERENCES, rows)


def preference_audit_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per change, saying which of the two copies of the history hold it."""
    store, log = snapshot.preferences.store, snapshot.preferences.log
    stored, logged = (
        dict.fromkeys(
            (e.revision, e.at, e.action, e.key, e.source, e.actor, e.value_fingerprint, e.cleared_count)
            for e in events
            if not _is_later(snapshot, e.at)
        )
        for events in (store.audit if store else (), log)
    )
    rows = [(*row, row in stored, row in logged) for row in stored | logged]
    return c.frame(PREFERENCE_AUDIT, sorted(rows, key=lambda row: row[0]))


def _notes(snapshot: Snapshot, schema: c.Schema, rows: list[Any]) -> pd.DataFrame:
    earlier = [row for row in rows if not _is_later(snapshot, row[2])]
    return c.frame(schema, sorted(earlier, key=lambda row: (row[1], row[0])))


def _changes(snapshot: Snapshot, business: Business) -> list[tuple[Any, ...]]:
    """The Node program checks nothing in ``revisions``, so any value may stand anywhere."""
    keys = ("action", "fromStatus", "toStatus", "actor", "note")
    rows = [
        (business.id, _instant(entry.get("at")), *(_word(entry.get(key)) for key in keys))
        for entry in (business.revisions if isinstance(business.revisions, list) else ())
        if isinstance(entry, dict)
    ]
    return [row for row in rows if not _is_later(snapshot, row[1])]


def _word(value: object) -> str | None:
    return str(value) if isinstance(value, str | int | float) else None


def _instant(value: object) -> datetime | None:
    try:
        moment = datetime.fromisoformat(str(value))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def _day(text: str) -> datetime | None:
    return _instant(text[:10])


def _is_later(snapshot: Snapshot, moment: datetime | None) -> bool:
    return bool(snapshot.as_of and moment and moment > snapshot.as_of)


def _then(snapshot: Snapshot, last_change: datetime | None, *cells: Any) -> tuple[Any, ...]:
    return (None,) * len(cells) if _is_later(snapshot, last_change) else cells
