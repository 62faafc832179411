"""Charts over days and weeks."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from contextkit import palette
from contextkit.charts import style
from contextkit.models.base import CLOSED
from contextkit.project import Project
from contextkit.text import plural, plural_with_verb

_MOST_DAYS = 500
_STACK = ("testing", "blocked", "working", "backlog", "done", "cancelled")
_NO_TASKS = "There are no tasks in this period."


def cumulative_flow(project: Project, timezone: str | None = None) -> go.Figure:
    """The open tasks in each status, day by day. A click in the legend adds the closed ones.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        Stacked bands, or bars for a week or less.

    Example:
        >>> figure = charts.cumulative_flow(project)
    """
    timezone = timezone or project.timezone
    table = project.cumulative_flow(timezone)
    if table.empty or not table[list(_STACK)].to_numpy().any():
        return style.nothing(_NO_TASKS)
    step = -(-len(table) // _MOST_DAYS)
    table = table.iloc[(len(table) - 1) % step :: step]
    last, days = table.iloc[-1], style.dates(table["day"])
    traces, most_open = [], table[list(_STACK[:4])].sum(axis="columns").max()
    for status in _STACK:
        colour = palette.COLOURS[status]
        area = {"type": "scatter", "mode": "lines", "stackgroup": "all", "fillcolor": colour}
        area["line"] = {"width": 0, "color": colour}  # type: ignore[assignment]
        # Without a width, the bar of a single day is a millisecond wide.
        look = area if len(days) > 7 else {"type": "bar", "width": 70_000_000, "marker": {"color": colour}}
        # After a few months, closed work would flatten the bands that matter.
        shown = "legendonly" if status in CLOSED and most_open else True
        traces.append({**look, "name": status, "x": days, "y": table[status].tolist(), "visible": shown})
    total = int(sum(last[status] for status in _STACK))
    cancelled = f"; {last['cancelled']:,} more cancelled" if last["cancelled"] else ""
    given_up = [scope.id for scope in project.whole_scopes if scope.status == "cancelled"]
    left = int((project.tasks["scope"].isin(given_up) & ~project.tasks["status"].isin(CLOSED)).sum())
    under_way = int(last["working"] + last["blocked"] + last["testing"])
    return style.figure(
        f"{last['done']:,} of {plural(total - int(last['cancelled']), 'task')} done, "
        f"{under_way:,} working, blocked or testing, {last['backlog']:,} in the backlog{cancelled}",
        f"Open work at the end of {'each day' if step == 1 else f'one day in {step}'} ({timezone})"
        + f", with {plural(left, 'task')} of cancelled workflows" * bool(left)
        + ". Click done in the legend to add finished work" * bool(most_open),
        traces,
        x=style.date_axis("", days),
        y=style.count_axis("Tasks", most_open or total),
        height=420,
        barmode="stack",
        hovermode="x unified",
    )


def throughput(project: Project, timezone: str | None = None) -> go.Figure:
    """Tasks finished each week.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        A bar for each week.

    Example:
        >>> figure = charts.throughput(project)
    """
    timezone = timezone or project.timezone
    table = project.throughput(timezone)
    total = int(table["finished"].sum())
    if not total:
        return style.nothing("No task was finished in this period.")
    whole = table.loc[table["complete"], "finished"]
    typical = round(whole.median()) if len(whole) > 1 else 0
    return _weekly(
        table,
        f"A typical week finishes {plural(typical, 'task')}"
        if typical
        else f"{plural_with_verb(total, 'task', 'was', 'were')} finished",
        f"Throughput: {plural(total, 'task')} over {plural(len(table), 'week')}",
        {"y": table["finished"].tolist(), "marker": {"color": palette.GREEN}},
        style.count_axis("Tasks finished", table["finished"].max()),
        timezone,
    )


def net_flow(project: Project, timezone: str | None = None) -> go.Figure:
    """Tasks added less tasks closed, each week.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        A bar for each week, above zero where open work grew.

    Example:
        >>> figure = charts.net_flow(project)
    """
    timezone = timezone or project.timezone
    table = project.throughput(timezone)
    if not table[["added", "finished", "cancelled"]].to_numpy().any():
        return style.nothing(_NO_TASKS)
    recent = table["net_flow"].tail(4)
    change = int(recent.sum())
    trend = (
        f"{'grew' if change > 0 else 'shrank'} by {plural(abs(change), 'task')}" if change else "held level"
    )
    colours = [palette.ORANGE if value > 0 else palette.BLUE for value in table["net_flow"]]
    return _weekly(
        table,
        f"Open work {trend} in the last {'week' if len(recent) == 1 else plural(len(recent), 'week')}",
        "Net flow: added less finished and cancelled",
        {"y": table["net_flow"].tolist(), "marker": {"color": colours}},
        style.count_axis("Change in open tasks", table["net_flow"].abs().max()) | {"zeroline": True},
        timezone,
    )


def _weekly(
    table: pd.DataFrame, title: str, subtitle: str, bars: style.Trace, axis: dict[str, Any], timezone: str
) -> go.Figure:
    weeks = style.dates(table["week"])
    bars["marker"]["opacity"] = [1 if complete else 0.5 for complete in table["complete"]]
    return style.figure(
        title,
        subtitle + ("" if table["complete"].all() else ". Pale bars are part weeks"),
        [{"type": "bar", "x": weeks, "width": 6 * 86_400_000, "name": "", **bars}],
        x=style.date_axis(f"Week starting Monday ({timezone})", weeks, 7),
        y=axis,
        height=320,
    )
