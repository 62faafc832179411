"""Charts of how evidence grades and projection states are shared out."""

import pandas as pd
import plotly.graph_objects as go

from contextkit.analysis.figures.proof import grades_with_doubts
from contextkit.analysis.figures.stats import Grouping
from contextkit.analysis.project import Project
from contextkit.evidence.grading import GRADES
from contextkit.memory.projections.comparing import STATES
from contextkit.reporting import palette
from contextkit.reporting.charts import style, traces
from contextkit.support.text import agreeing, plural

_BAD = ("broken", "reused", "unproven", "in doubt", "edited", "missing")
_PARTS = [GRADES[0], "in doubt", *GRADES[1:]]


def grades(project: Project, by: Grouping | None = None) -> go.Figure:
    """The evidence grades of done tasks: overall, or by scope, owner or priority.

    Args:
        project: A loaded project, narrowed or not.
        by: ``"scope"``, ``"owner"`` or ``"priority"``. None gives one bar.

    Returns:
        A stacked bar for each group, of at most 15. Verified tasks that are in doubt are a part of their own.

    Example:
        >>> charts.grades(project, "owner").layout.title.text
        '<b>4 of 4 owners have done tasks that are unverified or in doubt</b>'
    """
    if project.grades.empty:
        return style.empty_chart("No task is done.")
    tasks = grades_with_doubts(project)
    subtitle = f"Evidence grade of {plural(len(tasks), 'done task')}"
    note = ". Those in doubt are verified, but their tests need a look" * bool(tasks["in_doubt"].any())
    tasks["grade"] = tasks["grade"].astype("str").mask(tasks["in_doubt"], "in doubt")
    tasks["row"] = tasks.get(by, "All")
    if by is None:
        whole = tasks["grade"].value_counts().reindex(_PARTS, fill_value=0)
        title = ", ".join(
            f"{number:,} {part}" for part, number in whole.items() if number or part == "verified"
        )
        counted = pd.DataFrame([whole], ["All"])
        leads = _task_lists(tasks, "grade", "priority", counted)
        return _stacked_shares(title, subtitle + note, counted, "done tasks", [""], leads)
    table = project.coverage_by(by).sort_values("undoubted_share", kind="stable")
    table = table.assign(**{"verified": table["verified"] - table["in_doubt"], "in doubt": table["in_doubt"]})
    shown = table.sort_values(by) if by == "priority" else table.head(style.MOST_GROUPS)
    title = f"Every {by}'s done tasks are all verified and undoubted"
    if gaps := int((table["undoubted_share"] < 1).sum()):
        groups = plural(len(table), by, "priorities" if by == "priority" else None)
        some = f"{gaps:,} of {groups} {agreeing(gaps, 'has', 'have')}"
        title = f"{some} done tasks that are unverified or in doubt"
    cut = f"; the lowest {len(shown)} of {len(table):,} are drawn" if len(shown) < len(table) else ""
    names, counted = style.row_names(project, shown[by], shown["done"]), shown.set_index(by)[_PARTS]
    if by == "scope":
        leads = dict.fromkeys(_PARTS, traces.links(shown[by]))
    else:
        leads = _task_lists(tasks, "grade", "priority", counted)
    return _stacked_shares(title, f"{subtitle}, by {by}{cut}", counted, "done tasks", names, leads)


def _task_lists(tasks: pd.DataFrame, part: str, note: str, counts: pd.DataFrame) -> dict[str, traces.Trace]:
    """What makes each part of the bars list its tasks. ``part`` and ``note`` name columns of ``tasks``."""
    lists = {}
    for name in counts.columns:
        own, marks = tasks[tasks[part] == name], {row: f"{row}, {name}" for row in counts.index}
        lists[name] = traces.task_lists(own, own["row"], own[note], marks)
    return lists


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
        return style.empty_chart("The state of each file is not known for an earlier time.")
    table = project.projections
    if table.empty:
        return style.empty_chart("There are no projections.")
    files = table["file"].where(table["scope"].notna(), "project-wide indexes")
    counts = pd.DataFrame({state: table["state"] == state for state in STATES}).groupby(files).sum()
    current = int(counts["current"].sum())
    title = f"{current:,} of {plural(len(table), 'generated file')} {agreeing(current, 'is', 'are')} current"
    names = [f"{name} ({total:,})" for name, total in counts.sum(axis="columns").items()]
    # A file is listed like a task, and leads to its scope.
    listed = table.assign(scope=table["scope"].fillna(""), id="", title=table["file"], row=files)
    shown = counts if counts["unknown"].any() else counts.drop(columns="unknown")
    leads = _task_lists(listed, "state", "state", shown)
    return _stacked_shares(title, "Each file against a fresh rendering", shown, "files", names, leads)


def _stacked_shares(
    title: str, subtitle: str, counts: pd.DataFrame, of: str, names: list[str], leads: dict[str, traces.Trace]
) -> go.Figure:
    """A full-width bar for each row of ``counts``, with a part for each column, which ``leads`` somewhere.

    A part may be too narrow for its number, so the bad ones are counted under the row's name too.
    """
    look = {"hoverinfo": "name+text", "textposition": "inside", "insidetextanchor": "middle", "textangle": 0}
    totals, places, bars = counts.sum(axis="columns"), range(len(counts)), []
    for part in counts.columns:
        texts = [f"{number:,}" if number else "" for number in counts[part]]
        shares, colour = counts[part] / totals, palette.COLOURS[part]
        bars.append(
            traces.horizontal_bars(shares, places, colour, name=part, text=texts, **look, **leads[part])
        )
    bad = (", ".join(f"{row[p]:,} {p}" for p in _BAD if row.get(p)) for row in counts.to_dict("records"))
    y = style.row_axis(["<br>".join(filter(None, lines)) for lines in zip(names, bad, strict=True)])
    x, height = style.share_axis(f"Share of {of}"), style.rows_height(len(counts), 36)
    legible = {"minsize": 11, "mode": "hide"}
    return style.figure(title, subtitle, bars, x, y, height, barmode="stack", uniformtext=legible)
