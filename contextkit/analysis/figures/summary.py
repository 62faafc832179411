"""The headline figures of a project, as plain JSON values."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from contextkit.analysis.figures.changes import count_of, happenings, period_of
from contextkit.analysis.figures.stats import hour_percentiles, rounded, tally
from contextkit.analysis.past import assumed_statuses
from contextkit.memory.models.base import STATUSES
from contextkit.memory.models.times import format_instant

if TYPE_CHECKING:
    from contextkit.analysis.project import Project


def summary(project: "Project") -> dict[str, Any]:
    """The figures that ``contextkit summary --json`` prints.

    Returns:
        A dict of JSON values: counts of ``workflows``, ``tasks`` and ``events``; ``qa``, ``lead_hours``,
        ``cycle_hours``, ``evidence`` and ``drift``; each scope's ``closeout`` reasons; and what was
        ``unreadable``, ``left_out`` or ``not_known``. In a view with a period, ``period`` counts what
        happened within it, while the others cover the whole life of the tasks that were open in it.

    Example:
        >>> list(project.summary()["cycle_hours"])
        ['p50', 'p85', 'p95']
    """
    tasks, snapshot = project.tasks, project.snapshot
    workflows = Counter(scope.status for scope in project.whole_scopes if scope.kind == "workflow")
    verdicts = project.verdicts()
    closeout = {v.scope.id: None if v.ready is None and not v.cancelled else v.reasons for v in verdicts}
    return {
        "workflows": {status: workflows[status] for status in STATUSES},
        "tasks": task_counts(project),
        "events": len(project.events),
        "period": _period(project),
        "unreadable": project.unreadable,
        "qa": project.qa_figures(),
        "lead_hours": hour_percentiles(tasks["lead_time"]),
        "cycle_hours": hour_percentiles(tasks["cycle_time"]),
        "evidence": project.evidence_figures(),
        **project.drift_figures(),
        "closeout": closeout,
        "measured": {f"{name}s": int(tasks[name].count()) for name in ("lead_time", "cycle_time")},
        "left_out": {**left_out(project), "workflows_of_unknown_status": workflows[None]},
        "errors": len(project.errors),
        "as_of": format_instant(snapshot.as_of) if snapshot.as_of else None,
        "assumed_statuses": assumed_statuses(snapshot) if snapshot.as_of else 0,
        "not_known": project.not_known,
    }


def _period(project: "Project") -> dict[str, Any] | None:
    if project.selection.since is None:
        return None
    period = period_of(project, None)
    counts = count_of(happenings(project, period))
    return {"since": format_instant(period.start), "until": format_instant(period.end), **counts._asdict()}


def task_counts(project: "Project") -> dict[str, int]:
    """How many tasks have each status.

    Returns:
        A dict with all six statuses.

    Example:
        >>> list(project.task_counts())
        ['backlog', 'working', 'blocked', 'testing', 'done', 'cancelled']
    """
    return tally(project.tasks["status"])


def flow_figures(project: "Project") -> dict[str, Any]:
    """The headline figures on flow.

    Returns:
        A dict of plain JSON values: ``measured_at``, ``timezone``, the number of ``cycle_times`` and their
        percentiles in ``cycle_hours``, how many tasks are ``under_way`` and ``stuck``, the overall
        ``flow_efficiency``, and the finished tasks' ``blocked_hours``.

    Example:
        >>> project.flow_figures()["stuck"] == len(project.stuck())
        True
    """
    durations = project.cycle_times()["cycle_time"]
    return {
        "measured_at": format_instant(project.now),
        "timezone": project.timezone,
        "cycle_times": len(durations),
        "cycle_hours": hour_percentiles(durations),
        "under_way": len(project.ageing()),
        "stuck": len(project.stuck()),
        "flow_efficiency": rounded(project.overall_flow_efficiency(), 4),
        "blocked_hours": project.time_blocked().hours,
    }


def left_out(project: "Project") -> dict[str, Any]:
    """The tasks that the time figures could not use.

    Returns:
        A dict with the number ``done_without_events``, and the lists ``status_disagrees`` and ``clock_skew``,
        whose entries look like ``WF-0001:T-001``.

    Example:
        >>> project.left_out()["clock_skew"]
        []
    """
    tasks = project.tasks
    keys = tasks["scope"] + ":" + tasks["id"]
    return {
        "done_without_events": int(((tasks["status"] == "done") & (tasks["event_count"] == 0)).sum()),
        "status_disagrees": sorted(keys[tasks["disagrees"]]),
        "clock_skew": sorted(keys[tasks["clock_skew"]]),
    }
