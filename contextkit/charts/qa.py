"""Charts of how often work comes back from QA."""

from typing import Literal

import pandas as pd
import plotly.graph_objects as go

from contextkit import palette
from contextkit.charts import style
from contextkit.errors import UsageError
from contextkit.project import Project
from contextkit.text import percent, plural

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
        >>> figure = charts.yield_by(project, "submitter")
    """
    if str(by) == "reason":
        raise UsageError("a reason has no yield; see project.qa_by('reason')")
    table = project.qa_by(by).dropna(subset="first_pass_yield")
    if table.empty:
        return style.nothing(_NONE_JUDGED)
    # A group that really differs is drawn even where luck gave smaller ones a lower figure.
    shown = table.sort_values("stands_out", key=pd.isna, kind="stable").head(style.MOST_GROUPS).sort_index()
    overall, worse = project.qa_figures()["first_pass_yield"], table[table["stands_out"] == "worse"]
    title = f"No {by} is worse than chance would explain; {percent(overall)} passed first time"
    if len(worse):
        first = f"{worse[by].iloc[0]}: {percent(worse['first_pass_yield'].iloc[0])} passed first time"
        title = f"Work comes back more than chance would explain for {first}"
    cut = f"; {len(shown)} of {len(table):,} are drawn" if len(shown) < len(table) else ""
    points = _intervals(shown, "first_pass_yield", "first_pass", "judged")
    return style.figure(
        title,
        f"First-pass yield by {by}, with 95% intervals and judged tasks in brackets{cut}. "
        f"The line is the overall {percent(overall)}",
        [points | (style.links(shown[by]) if by == "scope" else {})],
        x={"title": {"text": "First-pass yield"}, **style.SHARE_AXIS},
        y=style.named_rows(project, shown[by], shown["judged"]),
        height=style.rows_height(len(shown)) - 20,
        shapes=[style.guide("x", overall, "") | {"showlegend": False}],
    )


def escapes_by_grade(project: Project) -> go.Figure:
    """How often finished work was rejected later, by the grade of the evidence that it was finished on.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A dot and an interval for each grade.

    Example:
        >>> figure = charts.escapes_by_grade(project)
    """
    table = project.escapes_by_grade().dropna(subset="escape_rate")
    if table.empty:
        return style.nothing("No task has been moved to done.")
    worse = ", ".join(map(str, table.loc[table["stands_out"] == "worse", "grade"]))
    return style.figure(
        f"Work finished on {worse} evidence comes back more than chance would explain"
        if worse
        else "No grade of evidence lets more faults through than chance would explain",
        "Escape rate with 95% intervals, and moves to done in brackets",
        [_intervals(table, "escape_rate", "escapes", "finished")],
        x={"title": {"text": "Rejected after done"}, "rangemode": "tozero", "tickformat": ".0%"},
        y=style.named_rows(project, map(str, table["grade"]), table["finished"]),
        height=style.rows_height(len(table)) - 20,
    )


def yield_by_week(project: Project, timezone: str | None = None) -> go.Figure:
    """First-pass yield over time, by the week of each task's first verdict.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        A dot for each week, and a four-week trend.

    Example:
        >>> figure = charts.yield_by_week(project)
    """
    timezone = timezone or project.timezone
    table = project.yield_by_week(timezone)
    judged = table.index[table["judged"] > 0]
    if judged.empty:
        return style.nothing(_NONE_JUDGED)
    table = table.loc[judged[0] : judged[-1]]
    sums = table[["first_pass", "judged"]].rolling(4, min_periods=1).sum()
    trend, weeks = sums["first_pass"] / sums["judged"].where(sums["judged"] > 0), style.dates(table["week"])
    points = {
        "type": "scatter",
        "mode": "markers",
        "name": "one week (larger dot, more tasks)",
        "x": weeks,
        "y": style.numbers(table["first_pass_yield"]),
        "hoverinfo": "x+text",
        "cliponaxis": False,
        "hovertext": [
            f"{passed:,} of {total:,}" for passed, total in table[["first_pass", "judged"]].to_numpy()
        ],
        "marker": {
            "color": palette.SKY,
            "size": style.numbers(5 + 11 * (table["judged"] / table["judged"].max()) ** 0.5),
        },
    }
    line = {
        "type": "scatter",
        "mode": "lines",
        "name": "last four weeks",
        "x": weeks,
        "y": style.numbers(trend),
    }
    overall = percent(table["first_pass"].sum() / table["judged"].sum())
    lately = f"The latest four weeks passed {percent(trend.iloc[-1])} first time, against {overall} overall"
    return style.figure(
        lately if len(table) > 4 else f"{overall} passed first time; too few weeks to show a trend",
        f"First-pass yield of {plural(int(table['judged'].sum()), 'task')}, by week of first verdict",
        [points, line | {"line": {"color": palette.BLUE}, "hoverinfo": "skip"}]
        if len(table) > 4
        else [points],
        x=style.date_axis(f"Week starting Monday ({timezone})", weeks, 7),
        y={"title": {"text": "First-pass yield"}, **style.SHARE_AXIS},
        height=360,
    )


def cycles_per_task(project: Project) -> go.Figure:
    """How many QA cycles the judged tasks have had.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A bar for each number of cycles.

    Example:
        >>> figure = charts.cycles_per_task(project)
    """
    tasks = project.tasks
    counts = tasks.loc[tasks["judged"], "cycles"].value_counts().sort_index()
    if counts.empty:
        return style.nothing(_NONE_JUDGED)
    repeated = int(counts[counts.index > 1].sum())
    bars = {
        "type": "bar",
        "x": counts.index.tolist(),
        "y": counts.tolist(),
        "text": [f"{n:,}" for n in counts],
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
        "width": 0.7,
        "marker": {"color": [palette.BLUE if cycles == 1 else palette.ORANGE for cycles in counts.index]},
    }
    most = int(counts.index.max())
    return style.figure(
        f"{plural(repeated, 'task')} needed more than one cycle, and none more than {most}"
        if repeated
        else "No task has needed a second cycle",
        f"QA cycles of {plural(int(counts.sum()), 'judged task')}",
        [bars],
        x={
            "title": {"text": "Cycles"},
            "showgrid": False,
            "range": [0.4, max(most, 3) + 0.6],
            "dtick": 1 + most // 25,
        },
        y=style.count_axis("Tasks", counts.max()),
        height=300,
    )


def _intervals(table: pd.DataFrame, rate: str, part: str, whole: str) -> style.Trace:
    """A dot for each row's rate, on a line from its ``low`` to its ``high``."""
    colours = {"worse": palette.RED, "better": palette.GREEN}
    rows = table[[rate, part, whole, "low", "high"]].itertuples(index=False)
    return {
        "type": "scatter",
        "mode": "markers",
        "x": style.numbers(table[rate]),
        "y": list(range(len(table))),
        "error_x": {
            "array": style.numbers(table["high"] - table[rate]),
            "arrayminus": style.numbers(table[rate] - table["low"]),
            "color": palette.GREY,
            "width": 0,
            "thickness": 3,
        },
        "hovertext": [
            f"{percent(share)}: {some:,} of {total:,} ({percent(low)} to {percent(high)})"
            for share, some, total, low, high in rows
        ],
        "hoverinfo": "text",
        "cliponaxis": False,
        "marker": {"color": [colours.get(word, palette.BLUE) for word in table["stands_out"]], "size": 11},
    }
