"""Charts of how often work comes back from QA."""

from typing import Literal

import pandas as pd
import plotly.graph_objects as go

from contextkit.analysis.figures.qa import first_verdicts
from contextkit.analysis.figures.retrospective import graded_finishes
from contextkit.analysis.figures.weeks import Calendar
from contextkit.analysis.project import Project
from contextkit.reporting import palette
from contextkit.reporting.charts import style, traces
from contextkit.support.errors import UsageError
from contextkit.support.text import percent, plural

_NONE_JUDGED = "No task has been passed or rejected by QA."


def yield_by(
    project: Project, by: Literal["scope", "owner", "priority", "submitter", "area"] = "scope"
) -> go.Figure:
    """First-pass yield of each group with its 95% interval, lowest first.

    Args:
        project: A loaded project, narrowed or not.
        by: ``"scope"``, ``"owner"``, ``"priority"``, ``"submitter"`` or ``"area"``.

    Returns:
        A dot and an interval for at most 15 groups. One that chance does not explain is red or green.

    Example:
        >>> charts.yield_by(project, "submitter").layout.title.text
        '<b>No submitter is worse than chance would explain; 75% passed first time</b>'
    """
    if str(by) == "reason":
        raise UsageError("a reason has no yield; see project.qa_by('reason')")
    table = project.qa_by(by).dropna(subset="first_pass_yield")
    if table.empty:
        return style.empty_chart(_NONE_JUDGED)
    # A group that really differs is drawn even where luck gave smaller ones a lower figure.
    shown = table.sort_values("stands_out", key=pd.isna, kind="stable").head(style.MOST_GROUPS).sort_index()
    overall, worse = project.qa_figures()["first_pass_yield"], table[table["stands_out"] == "worse"]
    title = f"No {by} is worse than chance would explain; {percent(overall)} passed first time"
    if len(worse):
        first = f"{worse[by].iloc[0]}: {percent(worse['first_pass_yield'].iloc[0])} passed first time"
        title = f"Work comes back more than chance would explain for {first}"
    cut = f"; {len(shown)} of {len(table):,} are drawn" if len(shown) < len(table) else ""
    subtitle = f"First-pass yield by {by}, with 95% intervals and judged tasks in brackets{cut}"
    subtitle += f". The line is the overall {percent(overall)}"
    dots = _intervals(shown, "first_pass_yield", "first_pass", "judged")
    if by == "scope":
        dots |= traces.links(shown[by])
    else:
        dots |= _judged_tasks(project.tasks_by(by).query("judged"), by, {key: key for key in shown[by]})
    x = style.share_axis("First-pass yield")
    y = style.row_axis(style.row_names(project, shown[by], shown["judged"]))
    height = style.rows_height(len(shown)) - 20
    return style.figure(title, subtitle, [dots], x, y, height, shapes=[style.reference_line("x", overall)])


def escapes_by_grade(project: Project) -> go.Figure:
    """How often finished work was rejected later, by the grade of the evidence that it was finished on.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A dot and an interval for each grade.

    Example:
        >>> charts.escapes_by_grade(project).layout.title.text
        '<b>No grade of evidence lets more faults through than chance would explain</b>'
    """
    table = project.escapes_by_grade().dropna(subset="escape_rate")
    if table.empty:
        return style.empty_chart("No task has been moved to done.")
    title = "No grade of evidence lets more faults through than chance would explain"
    if worse := ", ".join(table.loc[table["stands_out"] == "worse", "grade"]):
        title = f"Work finished on {worse} evidence comes back more than chance would explain"
    subtitle = "Escape rate with 95% intervals, and moves to done in brackets"
    dots = _intervals(table, "escape_rate", "escapes", "finished")
    moves = graded_finishes(project).sort_values("escaped", ascending=False, kind="stable")
    notes = ("rejected" if escaped else "not rejected" for escaped in moves["escaped"])
    dots |= traces.task_lists(
        moves, moves["grade"], notes, {grade: f"Done on {grade} evidence" for grade in table["grade"]}
    )
    x = style.axis("Rejected after done", rangemode="tozero", tickformat=".0%")
    y = style.row_axis(style.row_names(project, table["grade"], table["finished"]))
    return style.figure(title, subtitle, [dots], x, y, style.rows_height(len(table)) - 20)


def yield_by_week(project: Project, timezone: str | None = None) -> go.Figure:
    """First-pass yield over time, by the week of each task's first verdict.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        A dot for each week, and a four-week trend.

    Example:
        >>> charts.yield_by_week(project).layout.title.text
        '<b>The latest four weeks passed 78% first time, against 75% overall: within chance</b>'
    """
    timezone = timezone or project.timezone
    table = project.yield_by_week(timezone)
    judged = table.index[table["judged"] > 0]
    if judged.empty:
        return style.empty_chart(_NONE_JUDGED)
    table = table.loc[judged[0] : judged[-1]]
    weeks, counts = style.dates(table["week"]), table[["first_pass", "judged"]]
    sizes = traces.rounded_list(5 + 11 * (table["judged"] / table["judged"].max()) ** 0.5)
    dots = traces.points(
        weeks,
        table["first_pass_yield"],
        name="one week (larger dot, more tasks)",
        hovertext=[f"{passed:,} of {total:,}" for passed, total in counts.to_numpy()],
        hoverinfo="x+text",
        cliponaxis=False,
        marker={"color": palette.SKY, "size": sizes},
    )
    first = first_verdicts(project)
    mondays = style.dates(Calendar(project, timezone).week_of(first["at"]).reindex(first.index))
    dots |= _judged_tasks(first.assign(week=mondays), "week", {week: f"Week of {week}" for week in weeks})
    overall = percent(table["first_pass"].sum() / table["judged"].sum())
    title, marks = f"{overall} passed first time; too few weeks to show a trend", [dots]
    if len(table) > 4:
        trend = project.yield_trend(timezone).loc[table.index, "first_pass_yield"]
        line = {"color": palette.BLUE}
        marks.append(
            traces.points(weeks, trend, "lines", name="last four weeks", line=line, hoverinfo="skip")
        )
        change = project.yield_change(timezone)["stands_out"].iloc[-1]
        verdict = "within chance" if pd.isna(change) else f"{change}, beyond chance"
        latest = percent(trend.iloc[-1])
        title = f"The latest four weeks passed {latest} first time, against {overall} overall: {verdict}"
    subtitle = f"First-pass yield of {plural(int(table['judged'].sum()), 'task')}, by week of first verdict"
    x, y = style.week_axis(weeks, timezone), style.share_axis("First-pass yield")
    return style.figure(title, subtitle, marks, x, y, 360)


def cycles_per_task(project: Project) -> go.Figure:
    """How many QA cycles the judged tasks have had.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A bar for each number of cycles.

    Example:
        >>> charts.cycles_per_task(project).layout.title.text
        '<b>11 tasks needed more than one cycle, and none more than 3</b>'
    """
    tasks = project.tasks.query("judged")
    counts = tasks["cycles"].value_counts().sort_index()
    if counts.empty:
        return style.empty_chart(_NONE_JUDGED)
    colours = [palette.BLUE if cycles == 1 else palette.ORANGE for cycles in counts.index]
    labels = traces.bar_labels(f"{n:,}" for n in counts)
    bars = traces.bars(counts.index, counts, colours, width=0.7, **labels)
    bars |= traces.task_lists(
        tasks, tasks["cycles"], tasks["status"], {n: plural(n, "cycle") for n in counts.index}
    )
    title, most = "No task has needed a second cycle", int(counts.index.max())
    if repeated := int(counts[counts.index > 1].sum()):
        title = f"{plural(repeated, 'task')} needed more than one cycle, and none more than {most}"
    subtitle = f"QA cycles of {plural(int(counts.sum()), 'judged task')}"
    x = style.axis("Cycles", showgrid=False, range=[0.4, max(most, 3) + 0.6], dtick=1 + most // 25)
    return style.figure(title, subtitle, [bars], x, style.count_axis("Tasks", counts.max()), 300)


def _judged_tasks(tasks: pd.DataFrame, by: str, marks: dict[str, str]) -> traces.Trace:
    """What makes each dot list its tasks, with those that came back on top."""
    tasks = tasks.sort_values("first_pass", kind="stable")
    notes = ("passed first time" if passed else "rejected" for passed in tasks["first_pass"])
    return traces.task_lists(tasks, tasks[by], notes, marks)


def _intervals(table: pd.DataFrame, rate: str, part: str, whole: str) -> traces.Trace:
    """A dot for each row's rate, on a line from its ``low`` to its ``high``."""
    colours = {"worse": palette.RED, "better": palette.GREEN}
    marker = {"color": [colours.get(word, palette.BLUE) for word in table["stands_out"]], "size": 11}
    above = traces.rounded_list(table["high"] - table[rate])
    below = traces.rounded_list(table[rate] - table["low"])
    line = {"array": above, "arrayminus": below, "color": palette.GREY, "width": 0, "thickness": 3}
    notes = [
        f"{percent(share)}: {some:,} of {total:,} ({percent(low)} to {percent(high)})"
        for share, some, total, low, high in table[[rate, part, whole, "low", "high"]].itertuples(index=False)
    ]
    return traces.points(
        table[rate], range(len(table)), marker=marker, error_x=line, hovertext=notes, cliponaxis=False
    )
