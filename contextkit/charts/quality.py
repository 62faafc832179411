"""Charts of evidence, QA and drift."""

from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from contextkit import palette
from contextkit.analysis import qa
from contextkit.analysis.coverage import coverage, coverage_by
from contextkit.analysis.stats import Grouping, tally
from contextkit.charts import style
from contextkit.projections.drift import STATES
from contextkit.tables import Tables
from contextkit.tables.evidence import GRADES
from contextkit.text import percent, plural, plural_with_verb

_MOST_ROWS = 15
_NONE_JUDGED = "No task has been passed or rejected by QA."
_SHARE_AXIS = {"range": [0, 1.02], "tickformat": ".0%"}


def grades(project: Tables, by: Grouping | None = None) -> go.Figure:
    """The evidence grades of done tasks: overall, or by scope, owner or priority."""
    if project.grades.empty:
        return style.nothing("No task is done.")
    done = plural(len(project.grades), "done task")
    if by is None:
        counts = tally(project.grades["grade"])
        proven = f"{counts['verified']:,} verified and {counts['asserted']:,} asserted"
        title = f"{proven}: coverage is {percent(coverage(project))}"
        return _shares(
            title, f"Evidence grade of {done}", pd.DataFrame([counts]), GRADES, [""], "Share of done tasks"
        )
    table = coverage_by(project, by)
    lowest = f"Coverage is lowest in {table[by].iloc[0]}, at {percent(table['coverage'].iloc[0])}"
    shown = table.sort_values(by) if by == "priority" else table.head(_MOST_ROWS)
    cut = f"; the lowest {len(shown)} of {len(table):,} are drawn" if len(shown) < len(table) else ""
    return _shares(
        lowest
        if table["coverage"].nunique() > 1
        else f"Coverage is {percent(coverage(project))} for every {by}",
        f"Evidence grade of {done}, by {by}{cut}",
        shown,
        GRADES,
        _names(project, shown[by], shown["done"]),
        "Share of done tasks",
    )


def projection_states(project: Tables) -> go.Figure:
    """The state of each kind of generated file."""
    table = project.projections
    if table.empty:
        return style.nothing("There are no projections.")
    files = table["file"].where(table["scope"].notna(), "project-wide indexes")
    counts = pd.DataFrame({state: table["state"] == state for state in STATES}).groupby(files).sum()
    current = int(counts["current"].sum())
    return _shares(
        f"{current:,} of {plural(len(table), 'generated file')} {'is' if current == 1 else 'are'} current",
        "Each file against a fresh rendering",
        counts,
        [state for state in STATES if state != "unknown" or counts[state].any()],
        [f"{name} ({total:,})" for name, total in counts.sum(axis="columns").items()],
        "Share of files",
    )


def yield_by(project: Tables, by: Grouping = "scope") -> go.Figure:
    """First-pass yield by scope, owner or priority, lowest first."""
    table = qa.qa_by(project, by).dropna(subset="first_pass_yield")
    if table.empty:
        return style.nothing(_NONE_JUDGED)
    shown, overall = table.head(_MOST_ROWS), table["first_pass"].sum() / table["judged"].sum()
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": style.numbers(shown["first_pass_yield"]),
        "y": list(range(len(shown))),
        "text": [percent(value) for value in shown["first_pass_yield"]],
        "textposition": "auto",
        "insidetextanchor": "start",
        "hoverinfo": "skip",
        "marker": {"color": palette.BLUE},
    }
    lowest = percent(shown["first_pass_yield"].iloc[0])
    worst = f"Work comes back most in {shown[by].iloc[0]}: {lowest} passes first time"
    cut = f"; the lowest {len(shown)} of {len(table):,} are drawn" if len(shown) < len(table) else ""
    return style.figure(
        worst
        if table["first_pass_yield"].nunique() > 1
        else f"{percent(overall)} passes first time for every {by}",
        f"First-pass yield by {by}, with judged tasks in brackets{cut}. "
        f"The line is the overall {percent(overall)}",
        [bars],
        x={"title": {"text": "First-pass yield"}, **_SHARE_AXIS},
        y=style.row_axis(_names(project, shown[by], shown["judged"])),
        height=style.rows_height(len(shown)) - 20,
        shapes=[style.guide("x", round(float(overall), 4), "") | {"showlegend": False}],
    )


def yield_by_week(project: Tables, timezone: str = "UTC") -> go.Figure:
    """First-pass yield over time, by the week of each task's first verdict."""
    table = qa.yield_by_week(project, timezone)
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
        y={"title": {"text": "First-pass yield"}, **_SHARE_AXIS},
        height=360,
    )


def cycles_per_task(project: Tables) -> go.Figure:
    """How many QA cycles the judged tasks have had."""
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
        f"{plural_with_verb(repeated, 'task', 'has', 'have')} needed more than one cycle, and the worst {most}"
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


def _shares(
    title: str, subtitle: str, counts: pd.DataFrame, parts: Sequence[str], rows: list[str], axis: str
) -> go.Figure:
    totals = counts[list(parts)].sum(axis="columns")
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": part,
            "marker": {"color": palette.COLOURS[part]},
            "x": style.numbers(counts[part] / totals),
            "y": list(range(len(rows))),
            "hoverinfo": "name+text",
            "text": [f"{number:,}" if number else "" for number in counts[part]],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
        }
        for part in parts
    ]
    x, y = {"title": {"text": axis}, **_SHARE_AXIS}, style.row_axis(rows)
    return style.figure(
        title, subtitle, traces, x=x, y=y, height=style.rows_height(len(rows), 26), barmode="stack"
    )


def _names(project: Tables, keys: "pd.Series[str]", sizes: "pd.Series[int]") -> list[str]:
    scopes = project.scopes.dropna(subset="title")
    titles = dict(zip(scopes["id"], scopes["title"], strict=True)) | project.owner_titles
    return [
        f"{style.label(key, titles.get(key, ''), most=38)} ({size:,})"
        for key, size in zip(keys, sizes, strict=True)
    ]
