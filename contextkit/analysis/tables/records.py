"""The tables of the records that are filed in a scope: ``amendments``, ``waivers`` and ``signoffs``."""

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.evidence import TASK_OR_QA
from contextkit.analysis.tables.view import Rows, View, table
from contextkit.evidence.closeout import waivable
from contextkit.evidence.signoff import verify
from contextkit.evidence.waivers import WAIVER_STATES, waiver_states

_ACTOR = (c.text, "Who says that they did it.")
_RECORD = (c.text, "The record's file, from the project's root.")
AMENDMENTS: c.Schema = {
    "scope": c.SCOPE,
    "task_id": TASK_OR_QA,
    "at": (c.time, "When it was made."),
    "actor": _ACTOR,
    "reason": (c.text, "Why."),
    "added": (c.texts, "The references that it added."),
    "removed": (c.texts, "The references that it removed. One that is also added was offered again."),
    "report": (c.text, "The workflow's new last report. Null if that was not changed."),
    "applied": (c.flag, "False if the change is not in the authority, as when its write was cut off."),
    "path": _RECORD,
}
WAIVERS: c.Schema = {
    "scope": c.SCOPE,
    "task_id": (c.text, "The task. Null for a problem of the scope itself."),
    "rule": (c.text, "The closeout reason that it accepts."),
    "cycle": (c.optional_count, "The QA cycle that it is for. Null where the problem has no cycle."),
    "state": (c.category(WAIVER_STATES), "active, or why it does nothing: expired, earlier-cycle or unused."),
    "at": (c.time, "When it was given."),
    "until": (c.day, "Its last day, in UTC. Null if it has no end."),
    "actor": _ACTOR,
    "reason": (c.text, "Why."),
    "covers": (c.texts, "The references or blockers that it accepts."),
    "path": _RECORD,
}
SIGNOFFS: c.Schema = {
    "scope": c.SCOPE,
    "at": (c.time, "When it was signed."),
    "actor": _ACTOR,
    "commit": (c.text, "The commit that has what was signed. Null if uncommitted, and outside git."),
    "version": (c.text, "The version of contextkit that gave the verdict."),
    "waivers": (c.count, "How many waivers the verdict rested on."),
    "latest": (c.flag, "Whether it is the scope's latest sign-off."),
    "holds": (c.optional_flag, "Whether nothing has changed since. Null for earlier ones and in the past."),
    "changes": (c.texts, "What has changed since, in words."),
    "path": _RECORD,
}


@table(AMENDMENTS)
def amendments_table(view: View) -> Rows:
    """One row per change of evidence that was made without a move.

    Example:
        >>> project.amendments["reason"].tolist()
        []
    """
    for scope in view.whole_scopes:
        unapplied = set(view.judge.unapplied(scope))
        for path, amendment in view.judge.records(scope).amendments:
            yield c.row(AMENDMENTS, amendment, scope=scope.id, applied=path not in unapplied, path=path)


@table(WAIVERS)
def waivers_table(view: View) -> Rows:
    """One row per waiver of a known problem.

    Example:
        >>> project.waivers["rule"].tolist()
        []
    """
    for scope in view.whole_scopes:
        waivers = view.judge.records(scope).waivers
        problems = waivable(view.judge, scope, view.now) if waivers else []
        for path, waiver, state in waiver_states(problems, waivers, view.now):
            yield c.row(WAIVERS, waiver, scope=scope.id, state=state, path=path)


@table(SIGNOFFS)
def signoffs_table(view: View) -> Rows:
    """One row per sign-off of a closeout.

    Example:
        >>> project.signoffs["scope"].tolist()
        []
    """
    for scope in view.whole_scopes:
        filed = view.judge.records(scope).signoffs
        for path, signoff in filed:
            signed, is_latest = signoff.predicate, path == filed[-1].path
            checked = verify(view.judge, scope, view.now) if is_latest and not view.snapshot.as_of else None
            facts = (signed.at, signed.actor, signed.commit, signed.contextkit_version, len(signed.waivers))
            found = (checked.holds, checked.changes) if checked else (None, ())
            yield scope.id, *facts, is_latest, *found, path
