"""Charts of how long work takes."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from contextkit import palette
from contextkit.analysis.ageing import AGE_BANDS
from contextkit.analysis.stats import DAY, HOUR, in_units, percentiles, share
from contextkit.charts import style
from contextkit.project import Project
from contextkit.text import format_duration, percent, plural

_MOST_POINTS = 2000
_MOST_ROWS = 25
_OPEN = ("backlog", "working", "blocked", "testing")
_NONE_FINISHED = "No task has a known cycle time in this period."


def cycle_time_scatter(project: Project, timezone: str | None = None) -> go.Figure:
    """Each finished task's cycle time, with the 50, 85 and 95% lines.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        A dot for each task, of at most 2,000.

    Example:
        >>> figure = charts.cycle_time_scatter(project)
    """
    timezone = timezone or project.timezone
    table = project.cycle_times()
    if table.empty:
        return style.nothing(_NONE_FINISHED)
    levels, (unit, unit_name) = percentiles(table["cycle_time"]), _unit(table["cycle_time"])
    step = -(-len(table) // _MOST_POINTS)
    shown = table.iloc[::step]
    traces = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "hoverinfo": "text",
            "x": style.clock(part["finished_at"], timezone),
            "y": style.numbers(in_units(part["cycle_time"], unit)),
            "hovertext": _hover(part, "cycle_time"),
            **style.links(part["scope"], part["id"]),
            "marker": {
                "color": colour,
                "symbol": symbol,
                "size": 6 if len(shown) > 50 else 10,
                "opacity": 0.7,
            },
        }
        for name, colour, symbol, part in (
            ("passed first time", palette.BLUE, "circle", shown[shown["cycles"] == 1]),
            ("rejected at least once", palette.ORANGE, "diamond", shown[shown["cycles"] > 1]),
        )
        if len(part)
    ]
    days = sorted({moment[:10] for moment in style.clock(shown["finished_at"], timezone)})
    return style.figure(
        f"85% of tasks finish within {format_duration(levels[85])} of starting",
        f"Cycle time of {plural(len(table), 'finished task')}"
        + (f"; one in {step} is drawn" if step > 1 else ""),
        traces,
        x=style.date_axis(f"Finished ({timezone})", days),
        y={"title": {"text": f"Cycle time ({unit_name})"}, "rangemode": "tozero"},
        height=460,
        shapes=_percentile_lines("y", levels, unit),
    )


def cycle_time_histogram(project: Project) -> go.Figure:
    """How cycle times are spread.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A histogram with the 50, 85 and 95% lines.

    Example:
        >>> figure = charts.cycle_time_histogram(project)
    """
    durations = project.cycle_times()["cycle_time"]
    if durations.empty:
        return style.nothing(_NONE_FINISHED)
    levels, (unit, unit_name) = percentiles(durations), _unit(durations)
    values = in_units(durations, unit).to_numpy()
    width = max(1, int(np.ceil(values.max() / 50)))
    counts = np.bincount((values // width).astype(int))
    starts = [width * position for position in range(len(counts))]
    bars = {
        "type": "bar",
        "x": starts,
        "y": counts.tolist(),
        "offset": 0,
        "width": width * 0.94,
        "hovertext": [
            f"{start} to {start + width} {unit_name}: {n:,}" for start, n in zip(starts, counts, strict=True)
        ],
        "hoverinfo": "text",
        "marker": {"color": palette.SKY},
        "showlegend": False,
    }
    return style.figure(
        f"Half of the tasks take {format_duration(levels[50])} or less; "
        f"the longest took {format_duration(durations.max())}",
        f"Cycle time of {plural(len(durations), 'finished task')}",
        [bars],
        x={
            "title": {"text": f"Cycle time ({unit_name})"},
            "range": [0, width * (len(counts) + 1)],
            "showgrid": False,
        },
        y=style.count_axis("Tasks", int(counts.max())),
        height=360,
        showlegend=True,
        shapes=_percentile_lines("x", levels, unit),
    )


def ageing(project: Project) -> go.Figure:
    """The age of work under way, against the cycle times of finished work.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A bar for each of the 25 oldest tasks.

    Example:
        >>> figure = charts.ageing(project)
    """
    table = project.ageing().dropna(subset="age")
    if table.empty:
        return style.nothing("No task is under way.")
    levels, shown = project.unnarrowed.cycle_time_percentiles(), table.head(_MOST_ROWS).reset_index(drop=True)
    unit, unit_name = _unit(
        pd.concat([shown["age"], pd.Series(list(levels.values()), dtype="timedelta64[us]")])
    )
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": status,
            "hoverinfo": "text",
            "width": 0.7,
            "y": part.index.tolist(),
            "x": style.numbers(in_units(part["age"], unit)),
            "hovertext": _hover(part, "age"),
            **style.links(part["scope"], part["id"]),
            "marker": {"color": palette.COLOURS[str(status)]},
        }
        for status, part in shown.groupby("status", observed=True)
    ]
    names = [
        style.label(scope, task_id, title) + ("*" if estimate else "")
        for scope, task_id, title, estimate in shown[["scope", "id", "title", "estimate"]].to_numpy()
    ]
    old, under_way = int(table["band"].isin(AGE_BANDS[2:]).sum()), plural(len(table), "started task")
    notes = [
        "Age since work began",
        *([f"the oldest {len(shown)} are drawn"] if len(shown) < len(table) else []),
    ]
    notes += ["* is an estimate from creation"] if shown["estimate"].any() else []
    notes += ["the lines are the whole project's cycle times"] if levels else []
    return style.figure(
        f"{old:,} of {under_way} {'is' if old == 1 else 'are'} older than 85% of finished work"
        if levels
        else f"{under_way}, with no finished work to compare with",
        "; ".join(notes),
        traces,
        x={"title": {"text": f"Age ({unit_name})"}, "rangemode": "tozero"},
        y=style.row_axis(names),
        height=style.rows_height(len(shown)),
        barmode="overlay",
        showlegend=True,
        shapes=_percentile_lines("x", levels, unit),
    )


def time_in_status(project: Project) -> go.Figure:
    """Where finished tasks spent their time before they were done.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A bar for each open status, with the mean time in it.

    Example:
        >>> figure = charts.time_in_status(project)
    """
    table = project.time_in_status().merge(project.cycle_times()[["scope", "id"]])
    if table.empty:
        return style.nothing(_NONE_FINISHED)
    means: pd.Series[Any] = pd.Series({status: in_units(table[status]).mean() * DAY for status in _OPEN})
    unit, unit_name = _unit(means)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": style.numbers(in_units(means, unit)),
        "y": list(range(len(_OPEN))),
        "text": [format_duration(mean) for mean in means],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "marker": {"color": [palette.COLOURS[status] for status in _OPEN]},
    }
    part = percent(share(in_units(means).max(), in_units(means).sum()))
    return style.figure(
        f"Most time is spent in {means.idxmax()}: {part} of a task's open time",
        f"Mean time in each status, over {plural(len(table), 'finished task')}",
        [bars],
        x={"title": {"text": f"Mean time ({unit_name})"}, "range": [0, 1.3 * means.max() / unit or 1]},
        y=style.row_axis(_OPEN),
        height=250,
    )


def _unit(durations: "pd.Series[Any]") -> tuple[pd.Timedelta, str]:
    units = ((DAY, "days"), (HOUR, "hours"), (HOUR / 60, "minutes"))
    return next((each for each in units if durations.max() > 2 * each[0]), (HOUR / 3600, "seconds"))


def _percentile_lines(axis: str, levels: dict[int, pd.Timedelta], unit: pd.Timedelta) -> list[dict[str, Any]]:
    return [
        style.guide(axis, round(time / unit, 4), f"{level}%: {format_duration(time)}", dash)
        for (level, time), dash in zip(levels.items(), ("dot", "dash", "solid"), strict=False)
    ]


def _hover(table: pd.DataFrame, column: str) -> list[str]:
    rows = table[["scope", "id", "title", column]].to_numpy()
    return [
        f"{style.label(scope, task_id, title, most=80)}<br>{format_duration(time)}"
        for scope, task_id, title, time in rows
    ]
