"""The tables of notes, runs, claims and preferences."""

from typing import Any

import pandas as pd

from contextkit.loading import Snapshot
from contextkit.loading.activity import is_active
from contextkit.models.activity import RUN_STATUSES
from contextkit.models.preferences import json_text
from contextkit.tables import columns as c
from contextkit.tables.records.times import day, is_later, then

_SOURCE = (c.category(("explicit", "inferred")), "Whether the owner said so, or it was inferred.")
_NOTE: c.Schema = {
    "id": (c.text, "The file's name without `.md`."),
    "number": (c.count, "The number in the file's name."),
    "date": (c.time, "The day in the file's name; null if that is no date."),
    "title": (c.text, "The first heading, or else the slug in the file's name."),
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


def sessions_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per session note, by number."""
    rows = [(n.id, n.number, day(n.date), n.title, n.branch, n.adrs, path) for path, n in snapshot.sessions]
    return _notes(snapshot, SESSIONS, rows)


def deliberations_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per deliberation, by number."""
    rows = [
        (
            n.id,
            n.number,
            day(n.date),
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
        if not is_later(snapshot, run.started_at):
            rows.append((run.id, run.started_at, *then(snapshot, run.last_heartbeat, *state), path))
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
        if not is_later(snapshot, claim.started_at):
            who = (claim.session_id, claim.user, claim.branch, claim.started_at)
            rows.append((*who, *then(snapshot, claim.last_heartbeat, *state), path))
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
        if not is_later(snapshot, p.first_seen_at):
            rows.append((p.key, p.first_seen_at, *then(snapshot, changed.get(p.key), *state)))
    return c.frame(PREFERENCES, rows)


def preference_audit_table(snapshot: Snapshot) -> pd.DataFrame:
    """One row per change, saying which of the two copies of the history hold it."""
    store, log = snapshot.preferences.store, snapshot.preferences.log
    stored, logged = (
        dict.fromkeys(
            (e.revision, e.at, e.action, e.key, e.source, e.actor, e.value_fingerprint, e.cleared_count)
            for e in events
            if not is_later(snapshot, e.at)
        )
        for events in (store.audit if store else (), log)
    )
    rows = [(*row, row in stored, row in logged) for row in stored | logged]
    return c.frame(PREFERENCE_AUDIT, sorted(rows, key=lambda row: row[0]))


def _notes(snapshot: Snapshot, schema: c.Schema, rows: list[Any]) -> pd.DataFrame:
    earlier = [row for row in rows if not is_later(snapshot, row[2])]
    return c.frame(schema, sorted(earlier, key=lambda row: (row[1], row[0])))
