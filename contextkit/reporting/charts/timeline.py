"""Each task's way through the statuses."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

import plotly.graph_objects as go

from contextkit.analysis.figures.ageing import is_open
from contextkit.analysis.parameters import parse_zone
from contextkit.analysis.project import Project
from contextkit.analysis.tables.export import plain_values
from contextkit.memory.models.base import CLOSED, STATUSES
from contextkit.reporting import palette
from contextkit.reporting.charts import style, traces
from contextkit.support.text import format_duration, plural

_MOST_ROWS = 60
_SIGNS = {
    "rejected": ("x", palette.INK),
    "finished": ("circle", palette.GREEN),
    "cancelled": ("square", palette.DARK),
}


def timeline(project: Project, timezone: str | None = None) -> go.Figure:
    """A row for each task, up to now while any is open. Meant for one scope.

    Args:
        project: A loaded project, narrowed or not.
        timezone: The zone of days and weeks, such as ``"Europe/Lisbon"``. None means the project's.

    Returns:
        Bars and signs for the 60 newest tasks.

    Example:
        >>> charts.timeline(project.where(scope="WF-0001")).layout.title.text
        '<b>9 tasks over 27.8 days, with 3 rejections</b>'
    """
    timezone = timezone or project.timezone
    zone, tasks = parse_zone(timezone), project.tasks
    shown = tasks.tail(_MOST_ROWS)
    row_of = {key: row for row, key in enumerate(zip(shown["scope"], shown["id"], strict=True))}
    stays = [stay for stay in _rows(project.stays, "status", "entered_at", "left_at") if stay[0] in row_of]
    if not stays or not shown["event_count"].any():
        return style.empty_chart("No task has moved yet.")
    start, end = min(stay[2] for stay in stays), max(stay[2] for stay in stays)
    if is_running := is_open(project)[shown.index].any():
        end = max(end, project.now)

    def local(moment: datetime) -> datetime:
        return moment.astimezone(zone).replace(tzinfo=None, microsecond=0)

    bars: dict[str, list[tuple[int, str, int, str]]] = defaultdict(list)
    signs: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for key, status, entered, left in stays:
        has_left = left is not None
        if has_left or status not in CLOSED:
            left = left or end
            width = (local(left) - local(entered)) // timedelta(milliseconds=1)
            note = f"{status} for {format_duration(left - entered)}{'' if has_left else ' so far'}"
            bars[status].append((row_of[key], str(local(entered)), width, note))
        else:
            signs["finished" if status == "done" else status].append((row_of[key], str(local(entered))))
    for key, is_rejection, at in _rows(project.events, "rejection", "at"):
        if is_rejection and key in row_of and at:
            signs["rejected"].append((row_of[key], str(local(at))))
    rejections = int(shown["rejections"].sum())
    title = f"{plural(len(shown), 'task')} over {format_duration(end - start)}, with "
    title += plural(rejections, "rejection") if rejections else "no rejection"
    cut = f"; the newest {len(shown)} of {len(tasks):,} are drawn" if len(shown) < len(tasks) else ""
    subtitle = f"Time in each status, up to {'now' if is_running else 'the last change'}{cut}"
    keys, marks = list(row_of), [_bars(s, bars[s]) for s in STATUSES if s in bars]
    marks += [_signs(s, signs[s]) for s in _SIGNS if s in signs]
    marks = [trace | traces.links(*zip(*(keys[row] for row in trace["y"]), strict=True)) for trace in marks]
    x = style.axis(timezone, type="date")
    y = style.row_axis([style.label(*task) for task in shown[["id", "title"]].to_numpy()])
    return style.figure(title, subtitle, marks, x, y, style.rows_height(len(shown), 22), barmode="overlay")


def _rows(table: Any, *names: str) -> list[tuple[Any, ...]]:
    keys = zip(table["scope"].tolist(), table["task_id"].tolist(), strict=True)
    return list(zip(keys, *(plain_values(table[name]) for name in names), strict=True))


def _bars(status: str, spans: list[tuple[int, str, int, str]]) -> traces.Trace:
    rows, starts, widths, notes = map(list, zip(*spans, strict=True))
    name, colour = "done, later rejected" if status == "done" else status, palette.COLOURS[status]
    return traces.horizontal_bars(widths, rows, colour, base=starts, width=0.6, name=name, hovertext=notes)


def _signs(name: str, points: list[tuple[int, str]]) -> traces.Trace:
    rows, moments = zip(*points, strict=True)
    symbol, colour = _SIGNS[name]
    marker = {"symbol": symbol, "color": colour, "size": 10, "line": {"color": "white", "width": 1}}
    return traces.points(moments, rows, name=name, marker=marker, hoverinfo="x+name")
