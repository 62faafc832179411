"""How work moves, what is stuck, and when it will be done."""

from functools import partial
from typing import Any

from contextkit.analysis.figures.forecast import Forecast
from contextkit.analysis.figures.stats import json_records
from contextkit.analysis.project import Project
from contextkit.memory.models.times import clock_and_zone
from contextkit.reporting.conclusions.base import NOTHING, Conclusion, count_in_view, count_sentences
from contextkit.reporting.display.blocks import Section, Tone
from contextkit.support.text import UNKNOWN, agreeing, format_duration, percent, plural


def flow(project: Project, finish: Forecast | None = None, more: Forecast | None = None) -> Conclusion:
    """How long tasks take, how many are stuck, and when the open ones will be closed.

    Args:
        project: A project, or a part of one.
        finish: The forecast of the open tasks. Default: ``project.forecast_finish()``.
        more: The forecast of a count. Default: ``project.forecast_count(30)``.

    Returns:
        A conclusion whose figures are those of ``project.flow_figures()``, ``throughput``,
        ``forecast_finish`` and ``forecast_count``.

    Example:
        >>> conclusions.flow(project).headline
        '85% of tasks finish within 5.3 days. 2 of 4 started tasks are stuck.'
    """
    finish, more = finish or project.forecast_finish(), more or project.forecast_count(30)
    figures: dict[str, Any] = project.flow_figures() | {
        "throughput": json_records(project.throughput()),
        "forecast_finish": json_records(finish.bands) or None,
        "forecast_count": json_records(more.bands) or None,
    }
    conclude = partial(Conclusion, project, "Flow", "How does work move?", figures=figures)
    levels, started, stuck = project.cycle_time_percentiles(), figures["under_way"], figures["stuck"]
    if not (levels or started):
        return conclude("none", f"{NOTHING}: no task is under way, and none has a known cycle time.")
    blocked = int((project.stuck()["status"] == "blocked").sum())
    other = "other task" if blocked else "task"
    points = count_sentences(
        (blocked, "task", "is", "are", "blocked"),
        (stuck - blocked, other, "is", "are", "idle for longer than 85% of tasks take in all"),
    )
    if finish.available:
        points.append(f"{finish.question} 85% likely {finish.answers()[85]}")
    tone: Tone = "warn" if stuck else "good"
    state = f"{stuck:,} of {plural(started, 'started task')} {agreeing(stuck, 'is', 'are')} stuck."
    if not started:
        state = "Nothing is under way."
    elif project.ageing()["band"].isna().all():
        tone, state = "warn", f"There is nothing to judge the age of {plural(started, 'started task')} by."
    time = "No cycle time is known yet."
    if levels:
        time = f"85% of tasks finish within {format_duration(levels[85])}."
    pace, efficiency = project.weekly_pace(), percent(project.overall_flow_efficiency())
    finished = plural(figures["cycle_times"], "finished task")
    weeks = f"mean of the last {plural(pace.weeks, 'whole week')}" if pace.weeks else "no whole week yet"
    tiles = [
        ("Median cycle time", format_duration(levels.get(50)), f"of {finished}"),
        ("Finished a week", UNKNOWN if pace.finished is None else f"{pace.finished:,.1f}", weeks),
        ("Started, not closed", f"{started:,}", f"{stuck:,} of them stuck"),
        ("Flow efficiency", efficiency, "of cycle time is working or testing"),
    ]
    extent = f"{count_in_view(project)}, measured at {clock_and_zone(project.now, project.timezone)}"
    return conclude(
        tone, f"{time} {state}", points, tiles=tiles, extent=None if project.snapshot.as_of else extent
    )


def blocked_time(project: Project) -> Section:
    """How much of the finished tasks' cycle time was spent blocked.

    Args:
        project: A project, or a part of one.

    Returns:
        A sentence, or nothing to show if no task has finished.

    Example:
        >>> conclusions.blocked_time(project)
        9 of 43 finished tasks had been blocked, for 19.6 days in all.
    """
    finished, (total, blocked, _) = project.cycle_times(), project.time_blocked()
    words = f"{blocked:,} of {plural(len(finished), 'finished task')} had been blocked"
    words += f", for {format_duration(total)} in all." if blocked else "."
    return Section(words if len(finished) else None)
