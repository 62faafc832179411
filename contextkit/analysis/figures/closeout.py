"""The verdict on each scope in view, and what stands in the way."""

from typing import NamedTuple

import pandas as pd

from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.view import cached
from contextkit.evidence import remedies
from contextkit.evidence.closeout import REASONS, Verdict, verdict_of
from contextkit.memory.loading import Scope
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.tasks import Task
from contextkit.support.errors import UsageError

OBSTACLES: c.Schema = {
    "scope": c.SCOPE,
    "reason": (c.category(list(REASONS)), "The closeout reason."),
    "task_id": (c.text, "The task. Null for a problem of the scope itself."),
    "title": (c.text, "The task's title."),
    "detail": (c.text, "What is wrong."),
    "remedy": (c.text, "What to do about it."),
    "command": (c.text, "A command that does it. Words in capitals are yours to fill in."),
    "waived": (c.flag, "Whether a waiver accepts it, so that it does not stand in the way."),
    "waiver": (c.text, "Who waived it, why, and until when. Null if it is not waived."),
}


@cached
def verdicts(project: Tables) -> list[Verdict]:
    """Whether each scope in view is ready to close. A verdict always rests on all of a scope's tasks.

    Returns:
        One verdict for each scope, with ``scope``, ``ready``, ``reasons``, ``obstacles`` and ``waived``.

    Example:
        >>> [each.scope.id for each in project.verdicts() if each.ready]
        ['WF-0001', 'WF-0003', 'WF-0004']
    """
    return [verdict_of(project.judge, scope, project.now) for scope in project.whole_scopes]


def verdict(project: Tables, scope: StrPath | None = None) -> Verdict:
    """Whether one scope is ready to close, and if not, why.

    Args:
        scope: Its id, slug or path. The default is the scope in view in which a task changed last.

    Returns:
        A verdict. Its ``ready`` is None for a cancelled workflow, and for one whose state is not known in a
        view of the past. ``reasons`` names what is wrong; ``obstacles`` and ``waived`` give the details.

    Example:
        >>> project.verdict("WF-0001").scope.id
        'WF-0001'
    """
    return verdict_of(project.judge, _scope_or_latest(project, scope), project.now)


@c.returns(OBSTACLES)
def obstacles(project: Tables) -> pd.DataFrame:
    """What stands in the way of closing each scope in view, with its remedy. Waived problems are listed too.

    Example:
        >>> set(project.where(scope="WF-0006").obstacles()["reason"])
        {'open-tasks'}
    """
    rows = []
    for each in verdicts(project):
        found = (*each.obstacles, *each.waived)
        titles = {task.id: task.title for task in each.scope.tasks} if found else {}
        for o in found:
            named = (each.scope.id, o.reason, o.task_id, titles.get(o.task_id or ""))
            rows.append((*named, o.detail, o.advice, o.command, bool(o.waiver), o.waiver and str(o.waiver)))
    return c.frame(OBSTACLES, rows)


def done_too_early(project: Tables, verdict: Verdict) -> list[tuple[Task, list[Task]]]:
    """Each done task in view that depends on open tasks, with those. A cancelled workflow has none."""
    still_open = {task.id: task for task in verdict.scope.tasks if task.status not in CLOSED}
    if verdict.cancelled or not still_open:
        return []
    return [
        (task, [still_open[name] for name in task.depends_on if name in still_open])
        for task in project.selection.apply(verdict.scope).tasks
        if task.status == "done" and not still_open.keys().isdisjoint(task.depends_on)
    ]


class FixOptions(NamedTuple):
    """Advice and its command, with the commands that reject the task or waive the problem instead."""

    advice: str
    command: str
    reject: str | None = None
    waive: str | None = None


def fix_options(
    scope: Scope, task: Task | None, advice: str, command: str, *others: remedies.Remedy
) -> FixOptions:
    """A remedy that offers rejection too, if the task is in testing or done. ``others``: its alternatives."""
    if others:
        (_, reject), (_, waive) = others
        return FixOptions(f"{advice}. Or reject the task, or accept this", command, reject, waive)
    if task is None or task.status not in ("testing", "done"):
        return FixOptions(advice, command)
    offer, reject = remedies.rejection(scope, task.id)
    return FixOptions(advice if "reject" in advice else f"{advice}. {offer}", command, reject)


def latest_scope(project: Tables) -> str | None:
    """The scope in view in which a task changed last.

    Returns:
        Its id, or None if no scope is in view.

    Example:
        >>> project.where(scope="WF-0001").latest_scope()
        'WF-0001'
    """

    def last_change(scope: Scope) -> float:
        return max((task.updated_at.timestamp() for task in scope.tasks if task.updated_at), default=0)

    return max(reversed(project.whole_scopes), key=last_change).id if project.whole_scopes else None


def last_report(project: Tables, scope: StrPath | None = None) -> str | None:
    """The text of a workflow's last report.

    Args:
        scope: Its id, slug or path. The default is the scope in view in which a task changed last.

    Returns:
        The text, or None if there is no last report or it is not a readable file in the workflow's folder.

    Example:
        >>> project.last_report("WF-0001").splitlines()[0]
        '# Closeout'
    """
    found = _scope_or_latest(project, scope)
    ref = found.state.last_report_ref if found.state else None
    return project.judge.report_text(found, ref) if ref else None


def busiest_scope(project: Tables) -> str | None:
    """The scope in view with most open tasks. A cancelled workflow has none.

    Returns:
        Its id, or None if no scope is in view.

    Example:
        >>> project.busiest_scope()
        'WF-0006'
    """
    scopes = project.scopes
    waiting = scopes["open_tasks"].fillna(0).where(scopes["status"] != "cancelled", -1)
    return str(scopes["id"].iloc[int(waiting.argmax())]) if len(scopes) else None


def _scope_or_latest(project: Tables, scope: StrPath | None) -> Scope:
    if scope is None and (scope := latest_scope(project)) is None:
        raise UsageError("there is no workflow or batch in view")
    return project.scope(scope)
