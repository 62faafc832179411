"""Charts of how evidence grades and projection states are shared out."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go

from contextkit.analysis.figures.stats import Grouping
from contextkit.analysis.project import Project
from contextkit.evidence.grading import GRADES
from contextkit.memory.projections.comparing import STATES
from contextkit.reporting import palette
from contextkit.reporting.charts import style, traces
from contextkit.support.text import percent, plural


def grades(project: Project, by: Grouping | None = None) -> go.Figure:
    """The evidence grades of done tasks: overall, or by scope, owner or priority.

    Args:
        project: A loaded project, narrowed or not.
        by: ``"scope"``, ``"owner"`` or ``"priority"``. None gives one bar.

    Returns:
        A stacked bar for each group, of at most 15.

    Example:
        >>> charts.grades(project, "owner").layout.title.text
        '<b>3 of 4 owners have done tasks that no evidence covers</b>'
    """
    if project.grades.empty:
        return style.nothing("No task is done.")
    done, counts = plural(len(project.grades), "done task"), project.evidence_figures()
    overall, subtitle = percent(counts["coverage"]), f"Evidence grade of {done}"
    if by is None:
        title = f"{counts['verified']:,} verified and {counts['asserted']:,} asserted: coverage is {overall}"
        return _shares(
            title, subtitle, pd.DataFrame([counts])[list(GRADES)], "done tasks", style.row_axis([""])
        )
    table = project.coverage_by(by)
    shown = table.sort_values(by) if by == "priority" else table.head(style.MOST_GROUPS)
    title = f"Coverage is {overall} for every {by}"
    if gaps := int((table["coverage"] < 1).sum()):
        groups = plural(len(table), by, "priorities" if by == "priority" else None)
        title = f"{gaps:,} of {groups} {'has' if gaps == 1 else 'have'} done tasks that no evidence covers"
    cut = f"; the lowest {len(shown)} of {len(table):,} are drawn" if len(shown) < len(table) else ""
    y = style.named_rows(project, shown[by], shown["done"])
    links = traces.links(shown[by]) if by == "scope" else {}
    return _shares(title, f"{subtitle}, by {by}{cut}", shown[list(GRADES)], "done tasks", y, **links)


def projection_states(project: Project) -> go.Figure:
    """The state of each kind of generated file.

    Args:
        project: A loaded project, narrowed or not.

    Returns:
        A stacked bar for each kind of file.

    Example:
        >>> charts.projection_states(project).layout.title.text
        '<b>18 of 19 generated files are current</b>'
    """
    if project.snapshot.as_of:
        return style.nothing("The state of each file is not known for an earlier time.")
    table = project.projections
    if table.empty:
        return style.nothing("There are no projections.")
    files = table["file"].where(table["scope"].notna(), "project-wide indexes")
    counts = pd.DataFrame({state: table["state"] == state for state in STATES}).groupby(files).sum()
    current = int(counts["current"].sum())
    title = f"{current:,} of {plural(len(table), 'generated file')} {'is' if current == 1 else 'are'} current"
    y = style.row_axis([f"{name} ({total:,})" for name, total in counts.sum(axis="columns").items()])
    shown = counts if counts["unknown"].any() else counts.drop(columns="unknown")
    return _shares(title, "Each file against a fresh rendering", shown, "files", y)


def _shares(
    title: str, subtitle: str, counts: pd.DataFrame, of: str, y: style.Axis, **look: Any
) -> go.Figure:
    """A full-width bar for each row of ``counts``, with a part for each column."""
    look |= {"hoverinfo": "name+text", "textposition": "inside", "insidetextanchor": "middle", "textangle": 0}
    totals, places, bars = counts.sum(axis="columns"), range(len(counts)), []
    for part in counts.columns:
        texts = [f"{number:,}" if number else "" for number in counts[part]]
        shares, colour = counts[part] / totals, palette.COLOURS[part]
        bars.append(traces.rows(shares, places, colour, name=part, text=texts, **look))
    x, height = style.share_axis(f"Share of {of}"), style.rows_height(len(counts), 26)
    return style.figure(title, subtitle, bars, x, y, height, barmode="stack")
