"""The tables of owners, decisions, notes, runs, claims and preferences.

These files keep little history. In a view of the past, a row is left out if its record began later,
and a cell is null if it may have changed since.
"""

from datetime import UTC, datetime
from typing import Any

import pandas as pd

from contextkit.loading import Snapshot
from contextkit.loading.activity import is_active
from contextkit.models.activity import RUN_STATUSES
from contextkit.models.decisions import DECISION_STATUSES
from contextkit.models.preferences import json_text
from contextkit.tables import columns as c

_SOURCE = c.category(("explicit", "inferred"))
_OWNER: c.Schema = {"id": c.text, "title": c.text, "status": c.text, "kind": c.text, "intent": c.text}
_NOTE: c.Schema = {"id": c.text, "number": c.count, "date": c.time, "title": c.text}

BUSINESSES: c.Schema = {
    **_OWNER,
    "confirmed_operations": c.texts,
    "suggested_operations": c.texts,
    "decision_refs": c.texts,
    "path": c.text,
}
OPERATIONS: c.Schema = {
    **_OWNER,
    "execution_mode": c.category(("direct", "batch", "workflow")),
    "business_status": c.text,
    "confirmed_business": c.text,
    "suggested_business": c.text,
    "decision_refs": c.texts,
    "path": c.text,
}
DECISIONS: c.Schema = {
    "id": c.text,
    "title": c.text,
    "status": c.category(DECISION_STATUSES),
    "governing": c.optional_flag,
    "format": c.category(("new", "legacy")),
    "legacy_status": c.text,
    "kind": c.text,
    "primary_context": c.text,
    "governs": c.texts,
    "supersedes": c.texts,
    "superseded_by": c.text,
    "created_at": c.time,
    "path": c.text,
}
SESSIONS: c.Schema = {**_NOTE, "branch": c.text, "adrs": c.texts, "path": c.text}
DELIBERATIONS: c.Schema = {**_NOTE, "status": c.text, "feeds": c.text, "path": c.text}
RUNS: c.Schema = {
    "id": c.text,
    "started_at": c.time,
    "status": c.category(RUN_STATUSES),
    "step": c.text,
    "last_heartbeat": c.time,
    "ended_at": c.time,
    "event_count": c.optional_count,
    "path": c.text,
}
CLAIMS: c.Schema = {
    "id": c.text,
    "user": c.text,
    "branch": c.text,
    "started_at": c.time,
    "last_heartbeat": c.time,
    "active": c.optional_flag,
    "paths": c.texts,
    "task_ids": c.texts,
    "task_files": c.texts,
    "path": c.text,
}
PREFERENCES: c.Schema = {
    "key": c.text,
    "first_seen_at": c.time,
    "value": c.text,
    "value_type": c.category(("text", "number", "boolean")),
    "scope": c.category(("project", "session", "workflow")),
    "source": _SOURCE,
    "confidence": c.number,
    "evidence_refs": c.texts,
    "last_confirmed_at": c.time,
}
PREFERENCE_AUDIT: c.Schema = {
    "revision": c.count,
    "at": c.time,
    "action": c.category(("edit", "confirm", "reset")),
    "key": c.text,
    "source": _SOURCE,
    "actor": c.text,
    "value_fingerprint": c.text,
    "cleared_count": c.optional_count,
    "in_store": c.flag,
    "in_log": c.flag,
}


def businesses_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per business, with the operations that are confirmed or only suggested for it."""
    operations = [filed.record for filed in snapshot.operations]
    rows = [
        (
            *(b.id, b.title, None if snapshot.as_of else b.status, b.kind, b.value_intents.primary),
            tuple(op.id for op in operations if op.confirmed_business == b.id),
            tuple(op.id for op in operations if op.suggested_business == b.id),
            *(b.decision_ids, path),
        )
        for path, b in snapshot.businesses
    ]
    return c.frame(BUSINESSES, rows)


def operations_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per operation. A suggested business never appears as the confirmed one."""
    rows = [
        (
            *(op.id, op.title, None if snapshot.as_of else op.status, op.kind, op.value_intents.primary),
            *(op.execution_mode, op.business.status, op.confirmed_business, op.suggested_business),
            *(op.decision_ids, path),
        )
        for path, op in snapshot.operations
    ]
    return c.frame(OPERATIONS, rows)


def decisions_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per ADR of either form."""
    rows = []
    for path, d in snapshot.decisions:
        front = d.front_matter
        created, updated = (_day(front.created_at), _day(front.updated_at)) if front else (None, None)
        if not _is_later(snapshot, created):
            status, governing, successor = _then(snapshot, updated, d.status, d.governing, d.superseded_by)
            kind = front.decision_kind if front else None
            rows.append(
                (
                    *(d.id, d.title, status, governing, d.format, d.legacy_status, kind, d.primary_context),
                    *(d.governs, d.supersedes, successor, created, path),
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


def _day(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text[:10]).replace(tzinfo=UTC)
    except ValueError:
        return None


def _is_later(snapshot: Snapshot, moment: datetime | None) -> bool:
    return bool(snapshot.as_of and moment and moment > snapshot.as_of)


def _then(snapshot: Snapshot, last_change: datetime | None, *cells: Any) -> tuple[Any, ...]:
    return (None,) * len(cells) if _is_later(snapshot, last_change) else cells
