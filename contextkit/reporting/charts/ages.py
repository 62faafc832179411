"""Charts of how long work takes."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from contextkit.analysis.figures.ageing import AGE_BANDS, usual_cycle_times
from contextkit.analysis.figures.stats import in_units, share
from contextkit.analysis.parameters import parse_zone
from contextkit.analysis.project import Project
from contextkit.analysis.tables.tasks import KEY
from contextkit.reporting import palette
from contextkit.reporting.charts import style, traces
from contextkit.reporting.display.chart_data import time_unit
from contextkit.support.text import agreeing, format_duration, percent, plural

_MOST_POINTS = 2000
_MOST_ROWS = 25
_NONE_FINISHED = "No task has a known cycle time in this period."


def cycle_time_scatter(project: Project, timezone: str | None = None) -> go.Figure:
    """Each finished task's cycle time, with the 50, 85 and 95% lines.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        A dot for each task, of at most 2,000.

    Example:
        >>> charts.cycle_time_scatter(project).layout.title.text
        '<b>85% of tasks finish within 5.3 days of starting</b>'
    """
    timezone = timezone or project.timezone
    table = project.cycle_times()
    if table.empty:
        return style.empty_chart(_NONE_FINISHED)
    levels, (unit, unit_name) = project.cycle_time_percentiles(), time_unit(table["cycle_time"].max())
    step = -(-len(table) // _MOST_POINTS)
    shown = table.iloc[::step]
    local = shown["finished_at"].dt.tz_convert(parse_zone(timezone))  # A date axis knows no zones.
    shown = shown.assign(at=local.dt.strftime("%Y-%m-%d %H:%M:%S").fillna(""))
    dots = []
    for name, colour, symbol, part in (
        ("passed first time", palette.BLUE, "circle", shown[shown["cycles"] == 1]),
        ("rejected at least once", palette.ORANGE, "diamond", shown[shown["cycles"] > 1]),
    ):
        if len(part):
            marker = {"color": colour, "symbol": symbol, "size": 6 if len(shown) > 50 else 10, "opacity": 0.7}
            times, tasks = in_units(part["cycle_time"], unit), _task_hovers(part, "cycle_time")
            dots.append(traces.points(list(part["at"]), times, name=name, marker=marker, **tasks))
    title = f"85% of tasks finish within {format_duration(levels[85])} of starting"
    cut = f"; one in {step} is drawn" if step > 1 else ""
    subtitle = f"Cycle time of {plural(len(table), 'finished task')}{cut}"
    x = style.date_axis(f"Finished ({timezone})", sorted({moment[:10] for moment in shown["at"]}))
    y = style.axis(f"Cycle time ({unit_name})", rangemode="tozero")
    return style.figure(title, subtitle, dots, x, y, 460, shapes=_percentile_lines("y", levels, unit))


def cycle_time_histogram(project: Project) -> go.Figure:
    """How cycle times are spread.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A histogram with the 50, 85 and 95% lines.

    Example:
        >>> charts.cycle_time_histogram(project).layout.title.text
        '<b>Half of the tasks take 2.7 days or less; the longest took 13.6 days</b>'
    """
    tasks = project.cycle_times().sort_values("cycle_time", ascending=False)
    durations = tasks["cycle_time"]
    if durations.empty:
        return style.empty_chart(_NONE_FINISHED)
    levels, (unit, unit_name) = project.cycle_time_percentiles(), time_unit(durations.max())
    values = in_units(durations, unit).to_numpy()
    width = max(1, int(np.ceil(values.max() / 50)))
    bins = (values // width).astype(int)
    counts = np.bincount(bins).tolist()
    starts = range(0, width * len(counts), width)
    spans = [f"{low} to {low + width} {unit_name}" for low in starts]
    notes = [f"{span}: {n:,}" for span, n in zip(spans, counts, strict=True)]
    bars = traces.bars(
        starts, counts, palette.SKY, offset=0, width=width * 0.94, hovertext=notes, showlegend=False
    )
    bars |= traces.task_lists(tasks, bins, map(format_duration, durations), dict(enumerate(spans)))
    median, longest = format_duration(levels[50]), format_duration(durations.max())
    title = f"Half of the tasks take {median} or less; the longest took {longest}"
    subtitle = f"Cycle time of {plural(len(durations), 'finished task')}"
    x = style.axis(f"Cycle time ({unit_name})", range=[0, starts.stop + width], showgrid=False)
    y, lines = style.count_axis("Tasks", max(counts)), _percentile_lines("x", levels, unit)
    return style.figure(title, subtitle, [bars], x, y, 360, showlegend=True, shapes=lines)


def ageing(project: Project) -> go.Figure:
    """The age of work under way, against the cycle times of finished work.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A bar for each of the 25 oldest tasks.

    Example:
        >>> charts.ageing(project).layout.title.text
        '<b>3 of 4 started tasks are older than 85% of finished work</b>'
    """
    table = project.ageing().dropna(subset="age")
    if table.empty:
        return style.empty_chart("No task is under way.")
    levels, shown = usual_cycle_times(project), table.head(_MOST_ROWS).reset_index(drop=True)
    unit, unit_name = time_unit(max([shown["age"].max(), *levels.values()]))
    bars = []
    for status, part in shown.groupby("status", observed=True):
        ages, colour = in_units(part["age"], unit), palette.COLOURS[str(status)]
        hovers = _task_hovers(part, "age")
        bars.append(traces.horizontal_bars(ages, part.index, colour, name=status, width=0.7, **hovers))
    names = [
        style.label(scope, task_id, title) + ("*" if estimate else "")
        for scope, task_id, title, estimate in shown[["scope", "id", "title", "estimate"]].to_numpy()
    ]
    old, under_way = int(table["band"].isin(AGE_BANDS[2:]).sum()), plural(len(table), "started task")
    title, note = f"{under_way}, with no finished work to compare with", "Age since work began"
    note += f"; the oldest {len(shown)} are drawn" if len(shown) < len(table) else ""
    note += "; * is an estimate from creation" if shown["estimate"].any() else ""
    if levels:
        title = f"{old:,} of {under_way} {agreeing(old, 'is', 'are')} older than 85% of finished work"
        note += "; the lines are the whole project's cycle times"
    x, y = style.axis(f"Age ({unit_name})", rangemode="tozero"), style.row_axis(names)
    height, lines = style.rows_height(len(shown)), _percentile_lines("x", levels, unit)
    return style.figure(title, note, bars, x, y, height, barmode="overlay", showlegend=True, shapes=lines)


def time_in_status(project: Project) -> go.Figure:
    """Where finished tasks spent their time before they were done.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A bar for each open status, with the mean time in it.

    Example:
        >>> charts.time_in_status(project).layout.title.text
        "<b>Most time is spent in backlog: 71% of a task's open time</b>"
    """
    means: pd.Series[Any] = pd.Series(project.mean_time_in_status())
    if means.empty:
        return style.empty_chart(_NONE_FINISHED)
    unit, unit_name = time_unit(means.max())
    colours = [palette.COLOURS[status] for status in means.index]
    labels = traces.bar_labels(map(format_duration, means))
    bars = traces.horizontal_bars(in_units(means, unit), range(len(means)), colours, **labels)
    spent = project.time_in_status().merge(project.cycle_times()[KEY])
    spent = spent.melt([*KEY, "title"], list(means.index)).sort_values(
        "value", ascending=False, kind="stable"
    )
    spent, names = spent[spent["value"] > pd.Timedelta(0)], {name: f"Time in {name}" for name in means.index}
    bars |= traces.task_lists(spent, spent["variable"], map(format_duration, spent["value"]), names)
    part = percent(share(in_units(means).max(), in_units(means).sum()))
    title = f"Most time is spent in {means.idxmax()}: {part} of a task's open time"
    subtitle = f"Mean time in each status, over {plural(len(project.cycle_times()), 'finished task')}"
    x = style.axis(f"Mean time ({unit_name})", range=[0, 1.3 * means.max() / unit or 1])
    return style.figure(title, subtitle, [bars], x, style.row_axis(list(means.index)), 250)


def _percentile_lines(axis: str, levels: dict[int, pd.Timedelta], unit: pd.Timedelta) -> list[dict[str, Any]]:
    return [
        style.reference_line(axis, round(time / unit, 4), f"{level}%: {format_duration(time)}", dash)
        for (level, time), dash in zip(levels.items(), ("dot", "dash", "solid"), strict=False)
    ]


def _task_hovers(table: pd.DataFrame, column: str) -> traces.Trace:
    """What makes each mark name its task and a duration, and lead to that task."""
    rows = table[["scope", "id", "title", column]].to_numpy()
    notes = [f"{style.label(*task, most=80)}<br>{format_duration(time)}" for *task, time in rows]
    return {"hovertext": notes, **traces.links(table["scope"], table["id"])}
