"""The one look that all charts share."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from contextkit.analysis.project import Project
from contextkit.reporting.charts.traces import Trace
from contextkit.reporting.palette import DARK, GREY, INK, RULE
from contextkit.support.text import truncate

Axis = dict[str, Any]
MOST_GROUPS = 15

_AXIS = {
    "gridcolor": RULE,
    "zeroline": False,
    "automargin": True,
    "linecolor": GREY,
    "ticklabelstandoff": 4,
    "title": {"standoff": 8},
}


def figure(
    title: str, subtitle: str, traces: Sequence[Trace], x: Axis, y: Axis, height: int, **layout: Any
) -> go.Figure:
    """A chart whose title states a finding and whose subtitle says what was measured."""
    entries = sum(part.get("showlegend", True) for part in (*traces, *layout.get("shapes", ())))
    has_legend = entries > 1 or layout.get("showlegend", False)
    second_line = 20 if entries > 4 and "ticktext" in y else 0  # Named rows leave the legend little room.
    shared = {
        "template": {"layout": {"xaxis": _AXIS, "yaxis": _AXIS}},
        "title": {
            "text": f"<b>{escape_text(title)}</b>",
            "subtitle": {"text": escape_text(subtitle), "font": {"size": 12, "color": DARK}},
            "font": {"size": 15},
            "x": 0,
            "xref": "container",
            "y": 1,
            "yref": "container",
            "yanchor": "top",
            "pad": {"t": 18, "l": 2},
        },
        "font": {"family": "system-ui, Segoe UI, Helvetica, Arial, sans-serif", "size": 12, "color": INK},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "normal"},
        "margin": {"l": 10, "r": 24, "t": 104 + second_line if has_legend else 78, "b": 10},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "hoverlabel": {"align": "left"},
        "showlegend": has_legend,
        "meta": {"named_rows": "ticktext" in y and x.get("visible", True)},  # For a phone's layout.
    }
    layout = {**shared, "height": height + second_line, "xaxis": x, "yaxis": y, **layout}
    return go.Figure(list(traces), layout)


def empty_chart(reason: str) -> go.Figure:
    """What stands in for a chart without data."""
    hidden = {"visible": False}
    return figure("Nothing to measure yet", reason, [], hidden, hidden, height=90)


def escape_text(text: str) -> str:
    """Text that plotly shows as it is, with no tag, link or formula."""
    return escape(text, quote=False).replace("$", "&#36;")


def label(*parts: str, most: int = 44) -> str:
    """Users' text on one short line."""
    return escape_text(truncate(" ".join(" ".join(part[: 4 * most] for part in parts).split()), most))


def dates(days: "pd.Series[Any]") -> list[str]:
    """Dates for a date axis."""
    return list(days.dt.strftime("%Y-%m-%d"))


def axis(title: str, **look: Any) -> Axis:
    """An axis with a title. ``look`` holds any other of plotly's properties."""
    return {"title": {"text": title}, **look}


def share_axis(title: str, top: float = 1.02) -> Axis:
    """An axis from 0% to a little over 100%."""
    return axis(title, range=[0, top], tickformat=".0%")


def count_axis(title: str, largest: float) -> Axis:
    """An axis from zero with no fractional ticks."""
    return axis(title, rangemode="tozero") | ({"dtick": 1} if largest < 6 else {})


def date_axis(title: str, values: Sequence[str], step_days: int = 1) -> Axis:
    """A date axis that ticks at the values themselves when they are few, or are weeks."""
    look: Axis = {"type": "date", "showgrid": False}
    if len(values) <= 8 or step_days > 1:
        look |= {"tickvals": list(values[:: -(-len(values) // 8) or 1]), "tickformat": "%d %b %Y"}
    if len(values) == 1 and values[0][4] == "-" and "1000" < values[0] < "9999":
        middle, margin = pd.Timestamp(values[0]), pd.Timedelta(days=2 * step_days)
        look["range"] = [str(middle - margin), str(middle + margin)]
    return axis(title, **look)


def week_axis(weeks: Sequence[str], timezone: str) -> Axis:
    """A `date_axis` of Mondays."""
    return date_axis(f"Week starting Monday ({timezone})", weeks, 7)


def row_axis(labels: Sequence[str]) -> Axis:
    """An axis with one named row per position, first on top. Equal names stay apart."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(labels), "ticklabelstandoff": 6}
    return {**ticks, "range": [len(labels) - 0.4, -0.6], "showgrid": False}


def row_names(project: Project, keys: Iterable[str], sizes: Iterable[int]) -> list[str]:
    """The label of each group, with its size and, for a scope or owner, its title."""
    scopes = project.scopes.dropna(subset="title")
    titles = dict(zip(scopes["id"], scopes["title"], strict=True)) | project.owner_titles
    pairs = zip(keys, sizes, strict=True)
    return [f"{label(key, titles.get(key, ''), most=38)} ({size:,})" for key, size in pairs]


def rows_height(rows: int, each: int = 24) -> int:
    """The height of a chart with so many rows."""
    return 162 + each * max(rows, 2)


def reference_line(along: str, position: float, name: str = "", dash: str = "dash") -> dict[str, Any]:
    """A line across the chart at a value of ``x`` or ``y``, as a layout shape. The legend shows its name."""
    other = "x" if along == "y" else "y"
    at = {f"{along}0": position, f"{along}1": position}
    across = {f"{other}0": 0, f"{other}1": 1, f"{other}ref": "paper"}
    line = {"color": INK, "dash": dash, "width": 1.2}
    return {"type": "line", **at, **across, "line": line, "name": name, "showlegend": bool(name)}
