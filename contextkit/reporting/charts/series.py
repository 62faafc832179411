"""Charts over days and weeks."""

import pandas as pd
import plotly.graph_objects as go

from contextkit.analysis.figures.ageing import is_open
from contextkit.analysis.figures.flow import throughput_times
from contextkit.analysis.figures.proof import criteria_by_week, done_criteria
from contextkit.analysis.figures.weeks import Calendar
from contextkit.analysis.project import Project
from contextkit.memory.models.base import CLOSED
from contextkit.reporting import palette
from contextkit.reporting.charts import style, traces
from contextkit.support.text import agreeing, plural, plural_with_verb

_MOST_DAYS = 500
_WEEK_BAR_WIDTH = 6 * 86_400_000  # In milliseconds.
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
        >>> charts.cumulative_flow(project).layout.title.text
        '<b>43 of 58 tasks done, 4 working, blocked or testing, 11 in the backlog; 1 more cancelled</b>'
    """
    timezone = timezone or project.timezone
    table = project.cumulative_flow(timezone)
    if table.empty or not table[list(_STACK)].to_numpy().any():
        return style.empty_chart(_NO_TASKS)
    step = -(-len(table) // _MOST_DAYS)
    table = table.iloc[(len(table) - 1) % step :: step]
    last, days = table.iloc[-1], style.dates(table["day"])
    bands, most_open = [], table[list(_STACK[:4])].sum(axis="columns").max()
    for status in _STACK:
        colour, counts = palette.COLOURS[status], table[status]
        if len(days) > 7:
            edge = {"width": 0, "color": colour}
            band = traces.points(days, counts, "lines", stackgroup="all", fillcolor=colour, line=edge)
        else:  # Without a width, the bar of a single day is a millisecond wide.
            band = traces.bars(days, counts, colour, width=70_000_000)
        # After a few months, closed work would flatten the bands that matter.
        bands.append(
            band | {"name": status, "visible": "legendonly" if status in CLOSED and most_open else True}
        )
    total = int(sum(last[status] for status in _STACK))
    cancelled = f"; {last['cancelled']:,} more cancelled" if last["cancelled"] else ""
    left = int((~is_open(project) & ~project.tasks["status"].isin(CLOSED)).sum())
    under_way = int(last["working"] + last["blocked"] + last["testing"])
    title = f"{last['done']:,} of {plural(total - int(last['cancelled']), 'task')} done, "
    title += f"{under_way:,} working, blocked or testing, {last['backlog']:,} in the backlog{cancelled}"
    subtitle = f"Open work at the end of {'each day' if step == 1 else f'one day in {step}'} ({timezone})"
    subtitle += f", with {plural(left, 'task')} of cancelled workflows" if left else ""
    subtitle += ". Click done in the legend to add finished work" if most_open else ""
    x, y = style.date_axis("", days), style.count_axis("Tasks", most_open or total)
    return style.figure(title, subtitle, bands, x, y, 420, barmode="stack", hovermode="x unified")


def throughput(project: Project, timezone: str | None = None) -> go.Figure:
    """Tasks finished each week.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        A bar for each week.

    Example:
        >>> charts.throughput(project).layout.title.text
        '<b>A typical week finishes 3 tasks</b>'
    """
    timezone = timezone or project.timezone
    table = project.throughput(timezone)
    total = int(table["finished"].sum())
    if not total:
        return style.empty_chart("No task was finished in this period.")
    title = f"{plural_with_verb(total, 'task', 'was', 'were')} finished"
    if typical := round(project.median_throughput(timezone) or 0):
        title = f"A typical week finishes {plural(typical, 'task')}"
    subtitle = f"Throughput: {plural(total, 'task')} over {plural(len(table), 'week')}"
    y = style.count_axis("Tasks finished", table["finished"].max())
    return _weekly_chart(project, "finished", palette.GREEN, timezone, title, subtitle, y)


def net_flow(project: Project, timezone: str | None = None) -> go.Figure:
    """Tasks added less tasks closed, each week.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        A bar for each week, above zero where open work grew.

    Example:
        >>> charts.net_flow(project).layout.title.text
        '<b>Open work grew by 13 tasks in the last 4 weeks</b>'
    """
    timezone = timezone or project.timezone
    table = project.throughput(timezone)
    if not table[["added", "finished", "cancelled"]].to_numpy().any():
        return style.empty_chart(_NO_TASKS)
    recent = table["net_flow"].tail(4)
    trend = "held level"
    if change := int(recent.sum()):
        trend = f"{'grew' if change > 0 else 'shrank'} by {plural(abs(change), 'task')}"
    title = f"Open work {trend} in the last {'week' if len(recent) == 1 else plural(len(recent), 'week')}"
    subtitle = "Net flow: added less finished and cancelled"
    colours = [palette.ORANGE if value > 0 else palette.BLUE for value in table["net_flow"]]
    y = style.count_axis("Change in open tasks", table["net_flow"].abs().max()) | {"zeroline": True}
    return _weekly_chart(project, "net_flow", colours, timezone, title, subtitle, y)


def criteria_with_tests(project: Project) -> go.Figure:
    """The criteria of the tasks that were finished each week, with and without a test.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A stacked bar for each week.

    Example:
        >>> charts.criteria_with_tests(project).layout.title.text
        '<b>26 of 35 criteria have a test; 5 of 8 in the last 4 weeks shown</b>'
    """
    table, criteria = criteria_by_week(project), done_criteria(project)
    totals = table["with_test"] + table["without_test"]
    if not totals.any():
        return style.empty_chart("No task with acceptance criteria was finished in this period.")
    tested, weeks = table["with_test"], style.dates(table["week"])
    whole = plural(int(totals.sum()), "criterion", "criteria")
    title = f"{tested.sum():,} of {whole} {agreeing(int(tested.sum()), 'has', 'have')} a test"
    if 0 < (recent := totals.tail(4).sum()) < totals.sum():
        title += f"; {tested.tail(4).sum():,} of {recent:,} in the last 4 weeks shown"
    mondays, bars = Calendar(project).week_of(criteria["finished_at"]), []
    for column, name, colour in (
        ("with_test", "with a test", palette.GREEN),
        ("without_test", "with none", palette.GREY),
    ):
        rows = criteria.loc[mondays.index].query("has_test" if column == "with_test" else "not has_test")
        marks = {week: f"Week of {week}, {name}" for week in weeks}
        listed = traces.task_lists(
            rows.assign(title=rows["criterion"]), style.dates(mondays[rows.index]), [name] * len(rows), marks
        )
        bars.append(traces.bars(weeks, table[column], colour, width=_WEEK_BAR_WIDTH, name=name, **listed))
    x, y = style.week_axis(weeks, project.timezone), style.count_axis("Criteria", totals.max())
    subtitle = "Acceptance criteria, by the week in which their task was finished"
    return style.figure(title, subtitle, bars, x, y, 340, barmode="stack")


def _weekly_chart(
    project: Project, column: str, colour: str | list[str], zone: str, title: str, note: str, y: style.Axis
) -> go.Figure:
    """A bar for each week's value in a column of ``throughput``, which lists the tasks that it counts."""
    table, calendar, times = project.throughput(zone), Calendar(project, zone), throughput_times(project)
    mondays = pd.concat(
        {what: calendar.week_of(times[what]) for what in times if column in (what, "net_flow")}
    )
    whats, rows = (mondays.index.get_level_values(level) for level in (0, 1))
    weeks, tasks = style.dates(table["week"]), project.tasks.loc[rows]
    listed = traces.task_lists(tasks, style.dates(mondays), whats, {w: f"Week of {w}" for w in weeks})
    bars = traces.bars(weeks, table[column], colour, width=_WEEK_BAR_WIDTH, name="", **listed)
    bars["marker"]["opacity"] = [1 if complete else 0.5 for complete in table["complete"]]
    note += "" if table["complete"].all() else ". Pale bars are part weeks"
    return style.figure(title, note, [bars], style.week_axis(weeks, zone), y, 320)
