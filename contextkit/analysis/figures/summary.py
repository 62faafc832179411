"""The headline figures of a project, as plain JSON values and as a few labelled lines of text."""

from collections import Counter
from collections.abc import Iterator
from html import escape
from typing import Any

import pandas as pd

from contextkit.analysis.figures.ageing import ageing, stuck
from contextkit.analysis.figures.changes import (
    activity_in,
    count_activity,
    moves_in_words,
    period_of,
    repeated_changes,
)
from contextkit.analysis.figures.closeout import verdicts
from contextkit.analysis.figures.coverage import evidence_figures
from contextkit.analysis.figures.drift import drift_figures
from contextkit.analysis.figures.flow import cycle_times, overall_flow_efficiency, time_blocked
from contextkit.analysis.figures.forecast import IDLE, Forecaster, only_scope
from contextkit.analysis.figures.qa import qa_figures
from contextkit.analysis.figures.stats import count_categories, hour_percentiles, percentiles, rounded
from contextkit.analysis.filtering import missing_scopes_note
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.tasks import KEY, NAMED
from contextkit.analysis.time_travel import assumed_statuses
from contextkit.memory.models.base import STATUSES
from contextkit.memory.models.times import clock_and_zone, format_instant
from contextkit.support.text import UNKNOWN, format_duration, name_some, percent, plural

Lines = list[tuple[str, str]]
_FIGURES = ("lead time", "cycle time", "throughput", "first-pass yield", "forecast")
_LEFT_OUT: c.Schema = {
    **NAMED,
    "why": (c.text, "Why the figure cannot use the task."),
    "figure": (c.category(_FIGURES), "The figure that leaves it out."),
}


def summary(project: Tables) -> dict[str, Any]:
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
    closeout = {
        v.scope.id: None if v.ready is None and not v.cancelled else v.reasons for v in verdicts(project)
    }
    return {
        "workflows": {status: workflows[status] for status in STATUSES},
        "tasks": task_counts(project),
        "events": len(project.events),
        "period": _period(project),
        "unreadable": project.unreadable,
        "qa": qa_figures(project),
        "lead_hours": hour_percentiles(tasks["lead_time"]),
        "cycle_hours": hour_percentiles(tasks["cycle_time"]),
        "evidence": evidence_figures(project),
        **drift_figures(project),
        "closeout": closeout,
        "measured": {f"{name}s": int(tasks[name].count()) for name in ("lead_time", "cycle_time")},
        "left_out": {**left_out(project), "workflows_of_unknown_status": workflows[None]},
        "errors": len(project.errors),
        "as_of": format_instant(snapshot.as_of) if snapshot.as_of else None,
        "assumed_statuses": assumed_statuses(snapshot) if snapshot.as_of else 0,
        "not_known": project.not_known,
    }


def _period(project: Tables) -> dict[str, Any] | None:
    if project.selection.since is None:
        return None
    period = period_of(project, None)
    counts = count_activity(activity_in(project, period))
    return {"since": format_instant(period.start), "until": format_instant(period.end), **counts._asdict()}


def task_counts(project: Tables) -> dict[str, int]:
    """How many tasks have each status.

    Returns:
        A dict with all six statuses.

    Example:
        >>> list(project.task_counts())
        ['backlog', 'working', 'blocked', 'testing', 'done', 'cancelled']
    """
    return count_categories(project.tasks["status"])


def flow_figures(project: Tables) -> dict[str, Any]:
    """The headline figures on flow.

    Returns:
        A dict of plain JSON values: ``measured_at``, ``timezone``, the number of ``cycle_times`` and their
        percentiles in ``cycle_hours``, how many tasks are ``under_way`` and ``stuck``, the overall
        ``flow_efficiency``, and the finished tasks' ``blocked_hours``.

    Example:
        >>> project.flow_figures()["stuck"] == len(project.stuck())
        True
    """
    durations = cycle_times(project)["cycle_time"]
    return {
        "measured_at": format_instant(project.now),
        "timezone": project.timezone,
        "cycle_times": len(durations),
        "cycle_hours": hour_percentiles(durations),
        "under_way": len(ageing(project)),
        "stuck": len(stuck(project)),
        "flow_efficiency": rounded(overall_flow_efficiency(project), 4),
        "blocked_hours": time_blocked(project).hours,
    }


def left_out(project: Tables) -> dict[str, Any]:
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


@c.returns(_LEFT_OUT)
def left_out_tasks(project: Tables) -> pd.DataFrame:
    """Each task that a figure leaves out, with that figure and the reason.

    Example:
        >>> project.left_out_tasks().query("figure == 'cycle time'")["why"].unique().tolist()
        []
    """
    tasks = project.tasks
    is_done, has_no_moves = tasks["status"] == "done", tasks["event_count"] == 0
    why = pd.Series("It was done without a move to working", tasks.index).case_when(
        [
            (has_no_moves, "No move is recorded"),
            (tasks["disagrees"], "Its last move disagrees with its status"),
            (tasks["clock_skew"], "It ends before it starts"),
            (tasks["finished_at"].isna() | tasks["created_at"].isna(), "A time is not recorded"),
        ]
    )
    missing = {
        "lead time": tasks["lead_time"].isna(),
        "cycle time": tasks["cycle_time"].isna(),
        "throughput": tasks["finished_at"].isna(),
        "first-pass yield": ~tasks["judged"],
    }
    named = tasks[list(NAMED)].assign(why=why)
    rows = [(*row, figure) for figure, out in missing.items() for row in named[is_done & out].to_numpy()]
    forecaster = Forecaster(project, seed=0)
    skipped = pd.DataFrame(forecaster.finish(only_scope(project)).left_out, columns=KEY, dtype="str")
    for scope, task, title in tasks[list(NAMED)].merge(skipped).to_numpy():
        rows.append((scope, task, title, forecaster.why_no_date(scope) or f"It is {IDLE}", "forecast"))
    return c.frame(_LEFT_OUT, rows)


def project_lines(project: Tables) -> Lines:
    """The summary in words."""
    figures = summary(project)
    qa, grades, tasks = figures["qa"], figures["evidence"], figures["tasks"]
    covered = f"{percent(grades.pop('coverage'))} of {tasks['done']:,} done: {_counts(grades)}"
    first_pass = (
        f"{percent(qa['first_pass_yield'])} ({qa['first_pass']:,} of {qa['judged']:,} judged); "
        f"{plural(qa['rejections'], 'rejection')}, {plural(qa['escapes'], 'escape')}, "
        f"{plural(qa['reworks'], 'rework')}"
    )
    skipped = _sizes(figures["left_out"])
    workflows = figures["workflows"] | {"of unknown status": skipped.pop("workflows of unknown status")}
    drift = _counts(_sizes(figures["drift"] | {"unknown": figures["drift_unknown"]}))
    closeouts = list(figures["closeout"].values())
    none = "none that could be read" if project.unreadable else "none"
    nothing = none if project.unreadable else "nothing to measure yet"
    life, in_life = (", whole life", " in their whole life") if figures["period"] else ("", "")
    lines = [
        *_caveats(project),
        ("Workflows", _counts(workflows) or none),
        ("Tasks", f"{_counts(tasks) or none}; {plural(figures['events'], 'event')}{in_life}"),
        (f"First pass{life}", first_pass if qa["judged"] else nothing),
        (f"Lead time{life}", _percentiles_in_words(project, "lead_time") or nothing),
        (f"Cycle time{life}", _percentiles_in_words(project, "cycle_time") or nothing),
        (f"Evidence{life}", covered if tasks["done"] else nothing),
        ("Drift", "not known for the past" if figures["as_of"] else drift or "none"),
        ("Closeout", _closeouts_in_words(closeouts) if closeouts else nothing),
    ]
    if doubted := len(project.doubts.query("not waived").drop_duplicates(["scope", "task_id"])):
        lines.append(("In doubt", f"{plural(doubted, 'done task')}, which `contextkit check` lists"))
    if any(skipped.values()):
        lines.append(("Left out of times", "; ".join(f"{name}: {n:,}" for name, n in skipped.items() if n)))
    return lines + [("Not known", note) for note in figures["not_known"]]


def workflow_lines(project: Tables) -> Lines:
    """The one scope of a narrowed project in words."""
    (verdict,) = verdicts(project)
    scope, state = verdict.scope, verdict.scope.state
    status = f"{state.status}, phase {state.phase}, QA {state.qa.status}" if state else scope.status
    readiness = {
        True: "ready",
        False: f"not ready: {', '.join(verdict.reasons)}",
        None: "no verdict, since it is cancelled" if verdict.cancelled else "not known for that time",
    }
    return [
        *([("Incomplete", f"could not read {name_some(scope.unreadable)}")] if scope.unreadable else []),
        ("Objective", scope.definition.objective if scope.definition else UNKNOWN),
        ("Owner", f"{scope.owner} {project.owner_titles.get(scope.owner, '')}" if scope.owner else "neutral"),
        ("Status", status or UNKNOWN),
        ("Tasks", (_counts(task_counts(project)) or "none") if scope.store else UNKNOWN),
        ("Closeout", readiness[verdict.ready]),
        ("Folder", scope.path),
    ]


def as_text(lines: Lines) -> str:
    """Two aligned columns."""
    width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:<{width}}  {text}" for label, text in lines)


def as_html(title: str, lines: Lines) -> str:
    """A small table in which everything is text."""
    left = 'style="text-align:left"'
    rows = "".join(
        f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>" for label, text in lines
    )
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b><table>{rows}</table></div>'


def _caveats(project: Tables) -> Iterator[tuple[str, str]]:
    if project.unreadable:
        yield "INCOMPLETE", f"could not read {name_some(project.unreadable, 3)}"
    elif project.errors:
        yield "INVALID", f"{plural(len(project.errors), 'error')}; see `contextkit validate`"
    if project.ref:
        yield "Commit", project.ref[:12]
    if as_of := project.snapshot.as_of:
        yield "As of", clock_and_zone(as_of, project.timezone)
    if project.filters:
        yield "Narrowed to", "; ".join(project.filters)
    for sentence in missing_scopes_note(project):
        yield "Not there", sentence
    if project.selection.since:
        table = activity_in(project, period_of(project, None))
        n, repeated = count_activity(table), repeated_changes(table)
        onward = f"{n.added:,} added, {moves_in_words('finished', n.finished, repeated)}"
        back = f"{plural(n.rejections, 'rejection')}, {plural(n.escapes, 'escape')}"
        yield "In the period", f"{onward}, {back}, {moves_in_words('blocked', n.blocked, repeated)}"


def _closeouts_in_words(reasons: list[list[str] | None]) -> str:
    held = f"{sum(map(bool, reasons)):,} of {plural(len(reasons), 'scope')} with a reason not to close"
    return f"{held}; {reasons.count(None):,} not known for that time" if None in reasons else held


def _sizes(figures: dict[str, Any]) -> dict[str, int]:
    """Each count, or the length of each list, by its name in words."""
    return {name.replace("_", " "): len(v) if isinstance(v, list) else v for name, v in figures.items()}


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def _percentiles_in_words(project: Tables, column: str) -> str:
    durations = project.tasks[column]
    found = ", ".join(f"p{level} {format_duration(value)}" for level, value in percentiles(durations).items())
    return found and f"{found} ({plural(int(durations.count()), 'task')})"
