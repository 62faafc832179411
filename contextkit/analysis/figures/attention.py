"""What needs the lead now, most urgent first; and the old debts that can wait."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import pandas as pd

from contextkit.analysis.figures.ageing import is_running, stuck, usual_cycle_times
from contextkit.analysis.figures.closeout import verdicts
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.scopes import SCOPES, scope_title
from contextkit.evidence import remedies
from contextkit.evidence.closeout import REASONS, Verdict
from contextkit.evidence.problems import Problem
from contextkit.evidence.signoff import verify
from contextkit.memory.loading import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.tasks import Task
from contextkit.support.grouping import grouped
from contextkit.support.quoting import command_line
from contextkit.support.text import format_duration, name_some, plural_with_verb

RECENT = timedelta(days=14)
KINDS = ("unreadable", "blocked", "evidence", "stuck", "closeout", "signoff", "ready")
_ROUTINE = ("open-tasks", "no-tasks")
_KIND_OF = {"unreadable": "unreadable", "blockers": "blocked"} | dict.fromkeys(_ROUTINE, "closeout")
_FIRST, _RUNNING, _JUST_FINISHED, _CLOSING, _OLDER = range(5)
_USUAL_PRIORITY = "P2"

ATTENTION: c.Schema = {
    "scope": (c.text, "The id of the workflow or batch; null for a bad file that belongs to none."),
    "task": (c.text, "The task's id; null when the workflow or batch itself needs attention."),
    "title": (c.text, "The title of the task, or else of the scope."),
    "priority": (
        c.priority,
        "The task's priority. A blocked workflow has that of its most urgent open task.",
    ),
    "kind": (c.category(KINDS), "What kind of trouble it is."),
    "why": (c.text, "The cause in words, with the note of a block or what was read from the evidence."),
    "age": (c.duration, "For how long: since the block, the start of stuck work, or else the last change."),
    "action": (c.text, "The next step."),
    "command": (
        c.text,
        "A command for it, in which words in capitals are yours to fill in. Null for the past.",
    ),
}
_DEBTS: c.Schema = {
    "scope": c.SCOPE,
    "title": SCOPES["title"],
    "reasons": (c.texts, "The closeout reasons that stand."),
    "problems": (c.count, "How many problems are behind them."),
    "completed_at": (c.time, "When the workflow was marked done; null for a batch."),
    "command": (c.text, "The command that lists each problem with its remedy."),
}
_Rows = Iterator[tuple[Any, ...]]
"""Rows of the attention table, each after the tier that it ranks in."""


@c.returns(ATTENTION)
def attention(project: Tables) -> pd.DataFrame:
    """What needs the lead now, most urgent first, each with why, for how long, and the next step.

    Unreadable or invalid files come first. Next is running work, by priority: what is blocked, has bad
    evidence from the last 14 days, or is stuck. Then come the problems of workflows finished in those 14
    days, sign-offs that no longer hold, the workflows that are ready to close, and the older problems of
    running ones. Those of finished work are in `old_debts`. What is waived or cancelled is left out, and a
    scope marked ``active: false`` is finished work.

    Example:
        >>> project.attention()[["scope", "task", "kind"]].iloc[0].tolist()
        ['WF-0006', 'T-001', 'stuck']
    """
    needs = [*_invalid(project), *_stuck(project)]
    for verdict in verdicts(project):
        needs += [*_obstacles(project, verdict), *_ended_signoff(project, verdict), *_ready(project, verdict)]
    table = c.frame({"tier": (c.count, ""), **ATTENTION}, needs)
    if project.snapshot.as_of or project.ref:
        table["command"] = c.text([None] * len(table))
    ranks = table.fillna({"priority": _USUAL_PRIORITY, "age": pd.Timedelta(0)})
    order = ranks.sort_values(["tier", "priority", "kind", "age"], ascending=[True, True, True, False]).index
    return table.loc[order][list(ATTENTION)].reset_index(drop=True)


@c.returns(_DEBTS)
def old_debts(project: Tables) -> pd.DataFrame:
    """The finished workflows, and the batches, that have problems more than 14 days old.

    Example:
        >>> project.old_debts()["scope"].tolist()
        ['BATCH-0001', 'WF-0002']
    """
    rows = []
    for verdict in verdicts(project):
        if old := [obstacle for obstacle, _ in _problems(project, verdict, old=True)]:
            scope, reasons = verdict.scope, tuple(sorted({o.reason for o in old}))
            title, command = scope_title(scope, project.owner_titles), command_line("check", scope=scope.id)
            completed_at = scope.state and scope.state.completed_at
            rows.append((scope.id, title, reasons, len(old), completed_at, command))
    return c.frame(_DEBTS, rows)


def _problems(project: Tables, verdict: Verdict, *, old: bool) -> Iterator[tuple[Problem, Task | None]]:
    """The obstacles in view that are old debts, or else those for now. Running work is no problem."""
    scope = verdict.scope
    tasks = {task.id: task for task in project.selection.apply(scope).tasks} if verdict.obstacles else {}
    for obstacle in verdict.obstacles:
        task = tasks.get(obstacle.task_id or "")
        if (obstacle.reason in _ROUTINE and scope.status != "done") or (obstacle.task_id and not task):
            continue
        age = _age(project, scope, task)
        is_recent = scope.active and age is not None and age <= RECENT
        is_old = not (is_recent or is_running(scope) or obstacle.reason == "unreadable")
        if is_old == old:
            yield obstacle, task


def _obstacles(project: Tables, verdict: Verdict) -> _Rows:
    """One row for each task and reason, however many references are behind it."""
    scope = verdict.scope
    groups = grouped(((o.task_id, o.reason), (o, task)) for o, task in _problems(project, verdict, old=False))
    for (_, reason), ((first, task), *others) in groups.items():
        kind, age = _KIND_OF.get(reason, "evidence"), _age(project, scope, task)
        named = (scope.id, task.id, task.title, task.priority) if task else _named(project, scope)
        why, action = f"{REASONS[reason]}: {first.detail}", first.advice
        if kind == "blocked":
            urgent = min((each.priority for each in scope.tasks if each.status not in CLOSED), default=None)
            named, action = _named(project, scope, urgent), "Clear the blocker, then lift it"
            why = f"The workflow is blocked: {first.detail}"
        elif kind == "closeout":
            why = f"The workflow is marked done, but {'this task ' if task else ''}{first.detail}"
        if kind == "unreadable":
            tier, age = _FIRST, None
        elif scope.status == "done":
            tier = _JUST_FINISHED
        elif kind == "blocked" or (age is not None and age <= RECENT):
            tier = _RUNNING
        else:
            tier = _OLDER
            why = why if age is None else f"An old problem still keeps its workflow from closing. {why}"
        more = f" (and {len(others):,} more)" if others else ""
        yield tier, *named, kind, why + more, age, action, first.command


def _invalid(project: Tables) -> _Rows:
    """The first error of each file that no verdict speaks of, such as an owner's record or a duplicate id."""
    judged = {path for scope in project.whole_scopes for path in scope.unreadable}
    unread, in_view = set(project.unreadable), {None, *(scope.id for scope in project.whole_scopes)}
    for path, error in {error.path: error for error in reversed(project.errors)}.items():
        if path not in judged and error.scope in in_view:
            why = f"A file {'could not be read' if path in unread else 'is invalid'}: {error}"
            yield _FIRST, error.scope, None, path, None, "unreadable", why, None, *remedies.unreadable(error)


def _stuck(project: Tables) -> _Rows:
    scopes, usual = {scope.id: scope for scope in project.whole_scopes}, usual_cycle_times(project)
    table = stuck(project)[["scope", "id", "age", "in_status", "note"]]
    tasks = {(name, task.id): task for name in set(table["scope"]) for task in scopes[name].tasks}
    for name, task_id, age, in_status, note in table.astype(object).where(table.notna(), None).to_numpy():
        scope, task = scopes[name], tasks[name, task_id]
        if not scope.active:
            continue
        action, command = remedies.open_task(scope, task)
        if task.status == "blocked":
            kind, why = "blocked", f"Blocked: {note}" if note else "Blocked, and no note says why"
            age = age if in_status is None else in_status
        else:
            where = {"backlog": "the backlog again", "working": "progress"}.get(task.status, task.status)
            limit = format_duration(usual[85])
            kind, why = "stuck", f"Stuck in {where}: 85% of tasks finish within {limit} of starting"
        if task.status == "working":
            action = "Ask what holds it up, then split or cancel it"
            command = command_line("task show", task.id, scope=scope.id)
        elif task.status == "backlog":
            action = "Restart it, or cancel it"
        yield _RUNNING, scope.id, task.id, task.title, task.priority, kind, why, age, action, command


def _ended_signoff(project: Tables, verdict: Verdict) -> _Rows:
    """A sign-off that no longer holds. Where work has been taken up again, that is expected."""
    scope = verdict.scope
    is_closed = scope.active and (verdict.ready or scope.status == "done")
    found = verify(project.judge, scope, project.now) if is_closed and not project.snapshot.as_of else None
    if found and not found.holds:
        why = f"Its sign-off no longer holds: {name_some(found.changes, 3)}"
        action = "See what has changed, mend it, and sign it off again"
        command = command_line("verify", scope.id)
        if verdict.ready:
            action = "If the change is right, sign it off again"
            command = remedies.sign_off(scope.id)
        yield _JUST_FINISHED, *_named(project, scope), "signoff", why, None, action, command


def _ready(project: Tables, verdict: Verdict) -> _Rows:
    scope = verdict.scope
    if not (verdict.ready and scope.state and is_running(scope)):
        return
    done = sum(task.status == "done" for task in scope.tasks)
    action, command = "Write its closeout report under reports/, then complete it", remedies.redo_qa(scope)[1]
    if scope.state.phase != "conclusion":
        action = f"Advance it from phase {scope.state.phase} to conclusion, then complete it"
        command = command_line("workflow advance", scope.id, expect_revision=scope.state.revision)
    age = _since(project, [task.updated_at for task in scope.tasks])
    why = f"Ready to close: {plural_with_verb(done, 'task', 'is', 'are')} done, and nothing stands in the way"
    yield _CLOSING, *_named(project, scope), "ready", why, age, action, command


def _named(project: Tables, scope: Scope, priority: str | None = None) -> tuple[str | None, ...]:
    """The first four cells of a row on a scope itself."""
    return scope.id, None, scope_title(scope, project.owner_titles), priority


def _age(project: Tables, scope: Scope, task: Task | None) -> timedelta | None:
    """The time since a task last changed, or else its workflow. Completing a workflow renews its problems."""
    completed, updated = (scope.state.completed_at, scope.state.updated_at) if scope.state else (None, None)
    return _since(project, [task.updated_at, completed] if task else [updated])


def _since(project: Tables, moments: list[datetime | None]) -> timedelta | None:
    """The time since the latest of these that is known."""
    last = max(filter(None, moments), default=None)
    return None if last is None else max(project.now - last, timedelta(0))
