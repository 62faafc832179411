"""What needs the lead now, most urgent first; and the old debts that can wait."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from contextkit.analysis.ageing import is_running, usual_cycle_times
from contextkit.evidence import remedies
from contextkit.evidence.closeout import REASONS, Obstacle, Verdict
from contextkit.evidence.signoff import verify
from contextkit.loading import Scope
from contextkit.models.base import CLOSED
from contextkit.models.tasks import Task
from contextkit.quoting import command_line
from contextkit.tables import columns as c
from contextkit.tables.scopes import SCOPES, scope_title
from contextkit.text import format_duration, name_some, plural_with_verb

if TYPE_CHECKING:
    from contextkit.project import Project

RECENT = timedelta(days=14)
KINDS = ("unreadable", "blocked", "evidence", "stuck", "closeout", "signoff", "ready")
_KIND_OF = {
    "unreadable": "unreadable",
    "blockers": "blocked",
    "open-tasks": "closeout",
    "no-tasks": "closeout",
}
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


class _Need(NamedTuple):
    """A row of the attention table, and the tier that it ranks in."""

    scope: str | None
    task: str | None
    title: str | None
    priority: str | None
    kind: str
    why: str
    age: timedelta | None
    action: str
    command: str | None
    tier: int

    @property
    def rank(self) -> tuple[Any, ...]:
        age = self.age or timedelta(0)
        return self.tier, self.priority or _USUAL_PRIORITY, KINDS.index(self.kind), -age


@c.returns(ATTENTION)
def attention(project: "Project") -> pd.DataFrame:
    """What needs the lead now, most urgent first, each with why, for how long, and the next step.

    Unreadable or invalid files come first. Next is running work, by priority: what is blocked, has bad
    evidence from the last 14 days, or is stuck. Then come the problems of workflows finished in those 14
    days, sign-offs that no longer hold, the workflows that are ready to close, and the older problems of
    running ones. Those of finished work are in `old_debts`. What is waived or cancelled is left out, and a
    scope marked ``active: false`` is finished work.

    Example:
        >>> monday = project.attention()[["scope", "task", "why", "action"]].head(10)
    """
    needs = [*_invalid(project), *_stuck(project)]
    for verdict, current, _ in _problems(project):
        needs += _obstacles(project, verdict.scope, current)
        needs += _ended_signoff(project, verdict)
        if verdict.ready and verdict.scope.state and is_running(verdict.scope):
            needs.append(_ready(project, verdict.scope))
    table = c.frame(ATTENTION, (need[:-1] for need in sorted(needs, key=lambda need: need.rank)))
    is_past = project.snapshot.as_of or project.ref
    return table.assign(command=c.text([None] * len(table))) if is_past else table


@c.returns(_DEBTS)
def old_debts(project: "Project") -> pd.DataFrame:
    """The finished workflows, and the batches, that have problems more than 14 days old.

    Example:
        >>> problems = int(project.old_debts()["problems"].sum())
    """
    rows = []
    for verdict, _, old in _problems(project):
        if old:
            scope, reasons = verdict.scope, tuple(sorted({o.reason for o in old}))
            title, command = scope_title(scope, project.owner_titles), command_line("check", scope=scope.id)
            completed_at = scope.state and scope.state.completed_at
            rows.append((scope.id, title, reasons, len(old), completed_at, command))
    return c.frame(_DEBTS, rows)


def _problems(project: "Project") -> Iterator[tuple[Verdict, list[Obstacle], list[Obstacle]]]:
    """Each verdict, with its obstacles in view as those for now and old debts. Running work is no problem."""
    for verdict in project.verdicts():
        scope = verdict.scope
        current: list[Obstacle] = []
        old: list[Obstacle] = []
        tasks = {task.id: task for task in project.selection.apply(scope).tasks} if verdict.obstacles else {}
        for obstacle in verdict.obstacles:
            is_routine = obstacle.reason in ("open-tasks", "no-tasks") and scope.status != "done"
            if is_routine or (obstacle.task_id and obstacle.task_id not in tasks):
                continue
            age = _age(project, scope, tasks.get(obstacle.task_id or ""))
            is_recent = scope.active and age is not None and age <= RECENT
            is_current = is_recent or is_running(scope) or obstacle.reason == "unreadable"
            (current if is_current else old).append(obstacle)
        yield verdict, current, old


def _obstacles(project: "Project", scope: Scope, obstacles: list[Obstacle]) -> Iterator[_Need]:
    """One row for each task and reason, however many references are behind it."""
    tasks = {task.id: task for task in scope.tasks} if obstacles else {}
    groups: dict[tuple[str | None, str], list[Obstacle]] = {}
    for obstacle in obstacles:
        groups.setdefault((obstacle.task_id, obstacle.reason), []).append(obstacle)
    for (task_id, reason), (first, *others) in groups.items():
        task, kind = tasks.get(task_id or ""), _KIND_OF.get(reason, "evidence")
        age = None if kind == "unreadable" else _age(project, scope, task)
        more = f" (and {len(others):,} more)" if others else ""
        urgent = (
            min((each.priority for each in scope.tasks if each.status not in CLOSED), default=None)
            if kind == "blocked"
            else None
        )
        lead = {"blocked": "The workflow is blocked", "closeout": "The workflow is marked done"}.get(kind)
        detail = f"this task {first.detail}" if reason == "open-tasks" else first.detail
        is_live = kind == "blocked" or (age is not None and age <= RECENT)
        tier = _JUST_FINISHED if scope.status == "done" else _RUNNING if is_live else _OLDER
        old = "An old problem still keeps its workflow from closing. " * (tier == _OLDER and age is not None)
        yield _Need(
            *(scope.id, task_id, task.title if task else scope_title(scope, project.owner_titles)),
            task.priority if task else urgent,
            kind,
            f"{old}{lead or REASONS[reason]}{', but' if kind == 'closeout' else ':'} {detail}{more}",
            age,
            "Clear the blocker, then lift it" if kind == "blocked" else first.advice,
            first.command,
            _FIRST if kind == "unreadable" else tier,
        )


def _invalid(project: "Project") -> Iterator[_Need]:
    """The first error of each file that no verdict speaks of, such as an owner's record or a duplicate id."""
    judged = {path for scope in project.whole_scopes for path in scope.unreadable}
    unread, in_view = set(project.unreadable), {None, *(scope.id for scope in project.whole_scopes)}
    for path, error in {error.path: error for error in reversed(project.errors)}.items():
        if path not in judged and error.scope in in_view:
            why = f"A file {'could not be read' if path in unread else 'is invalid'}: {error}"
            yield _Need(
                error.scope, None, path, None, "unreadable", why, None, *remedies.unreadable(error), _FIRST
            )


def _stuck(project: "Project") -> Iterator[_Need]:
    scopes, usual = {scope.id: scope for scope in project.whole_scopes}, usual_cycle_times(project)
    table = project.stuck()[["scope", "id", "status", "age", "in_status", "note"]]
    tasks = {(name, task.id): task for name in set(table["scope"]) for task in scopes[name].tasks}
    for name, task_id, status, age, in_status, note in (
        table.astype(object).where(table.notna(), None).to_numpy()
    ):
        scope, task = scopes[name], tasks[name, task_id]
        if not scope.active:
            continue
        named = (scope.id, task.id, task.title, task.priority)
        action, command = remedies.open_task(scope, task)
        if status == "blocked":
            why = f"Blocked: {note}" if note else "Blocked, and no note says why"
            since = age if in_status is None else in_status
            yield _Need(*named, "blocked", why, since, action, command, _RUNNING)
            continue
        where = "the backlog again" if status == "backlog" else status.replace("working", "progress")
        why = f"Stuck in {where}: 85% of tasks finish within {format_duration(usual[85])} of starting"
        if status == "working":
            action = "Ask what holds it up, then split or cancel it"
            command = command_line("task show", task.id, scope=scope.id)
        action = "Restart it, or cancel it" if status == "backlog" else action
        yield _Need(*named, "stuck", why, age, action, command, _RUNNING)


def _ended_signoff(project: "Project", verdict: Verdict) -> Iterator[_Need]:
    """A sign-off that no longer holds. Where work has been taken up again, that is expected."""
    scope = verdict.scope
    is_closed = scope.active and (verdict.ready or scope.status == "done")
    if project.snapshot.as_of or not is_closed or not (found := verify(project.judge, scope, project.now)):
        return
    if not found.holds:
        why = f"Its sign-off no longer holds: {name_some(found.changes, 3)}"
        action, command = (
            "See what has changed, mend it, and sign it off again",
            command_line("verify", scope.id),
        )
        if verdict.ready:
            action = "If the change is right, sign it off again"
            command = command_line("signoff", scope.id, actor="NAME")
        title = scope_title(scope, project.owner_titles)
        yield _Need(scope.id, None, title, None, "signoff", why, None, action, command, _JUST_FINISHED)


def _ready(project: "Project", scope: Scope) -> _Need:
    assert scope.state
    done = sum(task.status == "done" for task in scope.tasks)
    action, command = "Write its closeout report under reports/, then complete it", remedies.redo_qa(scope)[1]
    if scope.state.phase != "conclusion":
        action = f"Advance it from phase {scope.state.phase} to conclusion, then complete it"
        command = command_line("workflow advance", scope.id, expect_revision=scope.state.revision)
    last = max((task.updated_at for task in scope.tasks if task.updated_at), default=None)
    why = f"Ready to close: {plural_with_verb(done, 'task', 'is', 'are')} done, and nothing stands in the way"
    title = scope_title(scope, project.owner_titles)
    return _Need(scope.id, None, title, None, "ready", why, _since(project, last), action, command, _CLOSING)


def _age(project: "Project", scope: Scope, task: Task | None) -> timedelta | None:
    """The time since a task last changed, or else its workflow. Completing a workflow renews its problems."""
    completed, updated = (scope.state.completed_at, scope.state.updated_at) if scope.state else (None, None)
    moments = [task.updated_at, completed] if task else [updated]
    return _since(project, max(filter(None, moments), default=None))


def _since(project: "Project", moment: datetime | None) -> timedelta | None:
    return None if moment is None else max(project.now - moment, timedelta(0))
