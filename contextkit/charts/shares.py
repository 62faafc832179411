"""Charts of how evidence grades and projection states are shared out."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from contextkit import palette
from contextkit.analysis.stats import Grouping
from contextkit.charts import style
from contextkit.evidence.grading import GRADES
from contextkit.project import Project
from contextkit.projections.comparing import STATES
from contextkit.text import percent, plural


def grades(project: Project, by: Grouping | None = None) -> go.Figure:
    """The evidence grades of done tasks: overall, or by scope, owner or priority.

    Args:
        project: A loaded project, narrowed or not.
        by: ``"scope"``, ``"owner"`` or ``"priority"``. None gives one bar.

    Returns:
        A stacked bar for each group, of at most 15.

    Example:
        >>> figure = charts.grades(project, "owner")
    """
    if project.grades.empty:
        return style.nothing("No task is done.")
    done, counts = plural(len(project.grades), "done task"), project.evidence_figures()
    overall, axis = percent(counts["coverage"]), "Share of done tasks"
    if by is None:
        title = f"{counts['verified']:,} verified and {counts['asserted']:,} asserted: coverage is {overall}"
        return _shares(
            title, f"Evidence grade of {done}", pd.DataFrame([counts]), GRADES, style.row_axis([""]), axis
        )
    table = project.coverage_by(by)
    gaps = int((table["coverage"] < 1).sum())
    shown = table.sort_values(by) if by == "priority" else table.head(style.MOST_GROUPS)
    cut = f"; the lowest {len(shown)} of {len(table):,} are drawn" if len(shown) < len(table) else ""
    groups = plural(len(table), by, "priorities" if by == "priority" else None)
    return _shares(
        f"{gaps:,} of {groups} {'has' if gaps == 1 else 'have'} done tasks that no evidence covers"
        if gaps
        else f"Coverage is {overall} for every {by}",
        f"Evidence grade of {done}, by {by}{cut}",
        shown,
        GRADES,
        style.named_rows(project, shown[by], shown["done"]),
        axis,
        style.links(shown[by]) if by == "scope" else {},
    )


def projection_states(project: Project) -> go.Figure:
    """The state of each kind of generated file.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A stacked bar for each kind of file.

    Example:
        >>> figure = charts.projection_states(project)
    """
    if project.snapshot.as_of:
        return style.nothing("The state of each file is not known for an earlier time.")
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
        style.row_axis([f"{name} ({total:,})" for name, total in counts.sum(axis="columns").items()]),
        "Share of files",
    )


def _shares(
    title: str,
    subtitle: str,
    counts: pd.DataFrame,
    parts: Sequence[str],
    rows: dict[str, Any],
    axis: str,
    links: style.Trace | None = None,
) -> go.Figure:
    totals = counts[list(parts)].sum(axis="columns")
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": part,
            "marker": {"color": palette.COLOURS[part]},
            "x": style.numbers(counts[part] / totals),
            "y": list(range(len(counts))),
            "hoverinfo": "name+text",
            "text": [f"{number:,}" if number else "" for number in counts[part]],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            **(links or {}),
        }
        for part in parts
    ]
    x, y = {"title": {"text": axis}, **style.SHARE_AXIS}, rows
    return style.figure(
        title, subtitle, traces, x=x, y=y, height=style.rows_height(len(counts), 26), barmode="stack"
    )
