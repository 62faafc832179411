"""How work moves, what is stuck, and when it will be done."""

from datetime import timedelta
from typing import Any

from contextkit.analysis.forecast import Forecast
from contextkit.analysis.stats import records
from contextkit.display import blocks
from contextkit.display.blocks import Section, Tone
from contextkit.display.conclusion import NOTHING, Conclusion, clock, count
from contextkit.project import Project
from contextkit.text import UNKNOWN, format_duration, percent, plural, plural_with_verb

_ABOUT = ("Flow", "How does work move?")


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
        >>> conclusions.flow(project).figures["stuck"] == len(project.stuck())
        True
    """
    finish, more = finish or project.forecast_finish(), more or project.forecast_count(30)
    figures: dict[str, Any] = project.flow_figures() | {
        "throughput": records(project.throughput()),
        "forecast_finish": records(finish.bands) or None,
        "forecast_count": records(more.bands) or None,
    }
    levels, started, stuck = project.cycle_time_percentiles(), figures["under_way"], figures["stuck"]
    if not (levels or started):
        headline = f"{NOTHING}: no task is under way, and none has a known cycle time."
        return Conclusion(project, *_ABOUT, "none", headline, figures=figures)
    blocked = int((project.stuck()["status"] == "blocked").sum())
    points = [f"{plural_with_verb(blocked, 'task', 'is', 'are')} blocked"] if blocked else []
    if stuck > blocked:
        old = plural_with_verb(stuck - blocked, "other task" if blocked else "task", "is", "are")
        points.append(f"{old} older than 85% of the project's finished work")
    if finish.available:
        points.append(f"{finish.question} 85% likely {finish.answers()[85]}")
    tone: Tone = "warn" if stuck else "good"
    state = f"{stuck:,} of {plural(started, 'started task')} {'is' if stuck == 1 else 'are'} stuck."
    if not started:
        state = "Nothing is under way."
    elif project.ageing()["band"].isna().all():
        tone, state = "warn", f"There is nothing to judge the age of {plural(started, 'started task')} by."
    time = (
        f"85% of tasks finish within {format_duration(levels[85])}."
        if levels
        else "No cycle time is known yet."
    )
    pace = project.weekly_pace()
    tiles = [
        (
            "Median cycle time",
            format_duration(levels.get(50)),
            f"of {plural(figures['cycle_times'], 'finished task')}",
        ),
        (
            "Finished a week",
            UNKNOWN if pace.finished is None else f"{pace.finished:,.1f}",
            f"mean of the last {plural(pace.weeks, 'whole week')}" if pace.weeks else "no whole week yet",
        ),
        ("Started, not closed", f"{started:,}", f"{stuck:,} blocked or old"),
        (
            "Flow efficiency",
            percent(project.overall_flow_efficiency()),
            "of cycle time is working or testing",
        ),
    ]
    extent = f"{count(project)}, measured at {clock(project.now, project.timezone)} {project.timezone}"
    return Conclusion(
        project,
        *_ABOUT,
        tone,
        f"{time} {state}",
        points,
        tiles=tiles,
        figures=figures,
        extent=None if project.snapshot.as_of else extent,
    )


def blocked_time(project: Project) -> Section:
    """How much of the finished tasks' cycle time was spent blocked.

    Args:
        project: A project, or a part of one.

    Returns:
        A sentence, or nothing to show if no task has finished.

    Example:
        >>> "had been blocked" in repr(conclusions.blocked_time(project))
        True
    """
    finished, total = project.flow_efficiency(), project.time_blocked().duration
    blocked = int((finished["blocked"] > timedelta(0)).sum())
    words = f"{blocked:,} of {plural(len(finished), 'finished task')} had been blocked"
    words += f", for {format_duration(total)} in all." if blocked else "."
    return Section(blocks.paragraph(words) if len(finished) else None)
