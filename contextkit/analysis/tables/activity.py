"""The tables of notes, runs, claims and preferences."""

from collections.abc import Iterable
from typing import Any

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.view import Rows, View, is_later, null_if_later, table, to_day
from contextkit.memory.loading.activity import is_active
from contextkit.memory.loading.reader import Filed
from contextkit.memory.models.activity import RUN_STATUSES
from contextkit.memory.models.preferences import json_text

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
    "value_fingerprint": (c.text, "A hash of the new value, which the history never shows."),
    "cleared_count": (c.optional_count, "How many preferences a reset removed."),
    "in_store": (c.flag, "Whether the store's own history has this change."),
    "in_log": (c.flag, "Whether the audit stream has it."),
}


@table(SESSIONS)
def sessions_table(view: View) -> Rows:
    """One row per session note.

    Example:
        >>> project.sessions["title"].tail(1).tolist()
        []
    """
    return _notes(view, SESSIONS, view._whole_project.sessions)


@table(DELIBERATIONS)
def deliberations_table(view: View) -> Rows:
    """One row per deliberation.

    Example:
        >>> project.deliberations["status"].tolist()
        []
    """
    unknown = {"status": None, "feeds": None} if view.snapshot.as_of else {}
    return _notes(view, DELIBERATIONS, view._whole_project.deliberations, **unknown)


@table(RUNS)
def runs_table(view: View) -> Rows:
    """One row per pipeline run.

    Example:
        >>> project.runs.query("ended_at.isna()")["id"].tolist()
        []
    """
    for path, run in view._whole_project.runs:
        if not is_later(view, run.started_at):
            step = run.step.current if run.step else None
            state = (run.status, step, run.last_heartbeat, run.ended_at, len(run.events))
            yield run.id, run.started_at, *null_if_later(view, run.last_heartbeat, *state), path


@table(CLAIMS)
def claims_table(view: View) -> Rows:
    """One row per session with a workspace record.

    Example:
        >>> project.claims.explode("paths")["paths"].tolist()
        []
    """
    for path, claim in view._whole_project.claims:
        if not is_later(view, claim.started_at):
            who = (claim.session_id, claim.user, claim.branch, claim.started_at)
            paths, tasks = tuple(item.path for item in claim.claims), tuple(task.id for task in claim.tasks)
            files = tuple(task.tasks_file or "" for task in claim.tasks)
            state = (claim.last_heartbeat, is_active(claim, view.now), paths, tasks, files)
            yield *who, *null_if_later(view, claim.last_heartbeat, *state), path


@table(PREFERENCES)
def preferences_table(view: View) -> Rows:
    """One row per preference.

    Example:
        >>> project.preferences.set_index("key")["value"].to_dict()
        {}
    """
    store = view._whole_project.preferences.store
    changed = {event.key: event.at for event in store.audit} if store else {}
    for p in store.preferences if store else ():
        if not is_later(view, p.first_seen_at):
            kind = {str: "text", bool: "boolean"}.get(type(p.value), "number")
            value = p.value if isinstance(p.value, str) else json_text(p.value)
            state = (value, kind, p.scope, p.source, p.confidence, p.evidence_refs, p.last_confirmed_at)
            yield p.key, p.first_seen_at, *null_if_later(view, changed.get(p.key), *state)


@table(PREFERENCE_AUDIT)
def preference_audit_table(view: View) -> Rows:
    """One row per change of the preferences.

    Example:
        >>> project.preference_audit["action"].tolist()
        []
    """
    store, log = view._whole_project.preferences.store, view._whole_project.preferences.log
    stored, logged = (
        dict.fromkeys(
            (e.revision, e.at, e.action, e.key, e.source, e.actor, e.value_fingerprint, e.cleared_count)
            for e in events
            if not is_later(view, e.at)
        )
        for events in (store.audit if store else (), log)
    )
    return ((*row, row in stored, row in logged) for row in sorted(stored | logged, key=lambda row: row[0]))


def _notes(view: View, schema: c.Schema, notes: Iterable[Filed[Any]], **cells: None) -> Rows:
    for path, note in sorted(notes, key=lambda filed: (filed.record.number, filed.record.id)):
        if not is_later(view, date := to_day(note.date)):
            yield c.row(schema, note, date=date, path=path, **cells)
