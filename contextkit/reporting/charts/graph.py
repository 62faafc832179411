"""The dependency graph, laid out from left to right in the order that work can happen."""

from itertools import pairwise
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from contextkit.analysis.figures.dependencies import Key
from contextkit.analysis.project import Project
from contextkit.memory.models.base import STATUSES
from contextkit.reporting import palette
from contextkit.reporting.charts import style, traces
from contextkit.support.text import plural

if TYPE_CHECKING:
    import networkx as nx

_MOST_NODES = 60
_BOW = 0.3
Places = dict[Key, tuple[int, int]]


def dependency_graph(project: Project, *, open_only: bool = True) -> go.Figure:
    """Tasks that wait for others, with the critical path in bold. Tasks without links are left out.

    Args:
        project: A loaded project, narrowed or not.
        open_only: Whether to leave out closed tasks.

    Returns:
        A graph of at most 60 tasks, from left to right.

    Example:
        >>> charts.dependency_graph(project).layout.title.text
        '<b>The longest chain of open work has 8 tasks, in WF-0006</b>'
    """
    graph = project.dependency_graph(open_only=open_only)
    if not graph.number_of_edges():
        other = "open task waits for another open" if open_only else "task waits for another"
        return style.empty_chart(f"No {other} task.")
    path = project.critical_path()
    chain: list[Key] = list(zip(path["scope"], path["id"], strict=True))
    linked = sum(1 for key in graph if graph.degree[key])
    places, bands = _layout(graph, chain[:1])
    critical = set(pairwise(chain))
    edges = [edge for edge in graph.edges if edge[0] in places and edge[1] in places]
    marks = [
        _arrows("waits for", [edge for edge in edges if edge not in critical], places, palette.GREY, 1.5),
        _arrows("critical path", [edge for edge in edges if edge in critical], places, palette.INK, 3),
    ]
    columns, rows = (max(values) + 1 for values in zip(*places.values(), strict=True))
    for status in STATUSES:
        if keys := [key for key in places if graph.nodes[key]["status"] == status]:
            titles = {key: graph.nodes[key]["title"] for key in keys}
            marks.append(_nodes(status, titles, places, room=max(6, int(110 / columns))))
    title = "No open task waits for another open task"
    if chain:
        title = f"The longest chain of open work has {plural(len(chain), 'task')}, in {chain[0][0]}"
    cut = f"; {len(places)} of them are drawn" if len(places) < linked else ""
    subtitle = f"{plural(linked, 'linked task')}{cut}. An arrow points to the task that has to wait"
    x = {"visible": False, "range": [-0.5, columns - 0.5]}
    y = {"tickvals": [*bands], "ticktext": [*bands.values()], "range": [rows - 0.3, -0.7], "showgrid": False}
    height = style.rows_height(rows, 48) - 30
    return style.figure(title, subtitle, [trace for trace in marks if trace["x"]], x, y, height)


def _layout(graph: "nx.DiGraph[Key]", first: list[Key]) -> tuple[Places, dict[int, str]]:
    """A band of rows for each connected group, largest first, and the scope that each band belongs to."""
    import networkx as nx

    groups = [group for group in nx.weakly_connected_components(graph) if len(group) > 1]
    places: Places = {}
    bands: dict[int, str] = {}
    top = 0
    for group in sorted(groups, key=lambda group: (group.isdisjoint(first), -len(group), min(group))):
        if places and len(places) + len(group) > _MOST_NODES:
            break
        steps, height = nx.condensation(graph.subgraph(group)), 0
        for x, generation in enumerate(nx.topological_generations(steps)):
            keys = [key for step in generation for key in steps.nodes[step]["members"]]
            keys.sort(
                key=lambda key: (min((places[p][1] for p in graph.pred[key] if p in places), default=0), key)
            )
            keys = keys[: _MOST_NODES - len(places)]
            places |= {key: (x, top + y) for y, key in enumerate(keys)}
            height = max(height, len(keys))
        bands[top] = style.label(min(group)[0])
        top += height
    return places, bands


def _nodes(status: str, titles: dict[Key, str], places: Places, room: int) -> traces.Trace:
    """A dot for each task, over a label of at most ``room`` characters."""
    x, y = zip(*(places[key] for key in titles), strict=True)
    return traces.points(
        x,
        y,
        "markers+text",
        name=status,
        cliponaxis=False,
        text=[style.label(key[1], title, most=room) for key, title in titles.items()],
        hovertext=[style.label(*key, title, most=90) for key, title in titles.items()],
        textposition="bottom center",
        textfont={"size": 11},
        marker={"color": palette.COLOURS[status], "size": 15, "line": {"color": "white", "width": 1}},
        **traces.links(*zip(*titles, strict=True)),
    )


def _arrows(
    name: str, edges: list[tuple[Key, Key]], places: Places, colour: str, width: float
) -> traces.Trace:
    """Lines with an arrowhead. One that skips a step bows, so that it does not run through other tasks."""
    x: list[float | None] = []
    y: list[float | None] = []
    for source, target in edges:
        (x0, y0), (x1, y1) = places[source], places[target]
        x += [x0, (x0 + x1) / 2 + (_BOW if x0 == x1 else 0), x1, None]
        y += [y0, (y0 + y1) / 2 - (_BOW if x1 - x0 > 1 else 0), y1, None]
    head = {"symbol": "arrow", "angleref": "previous", "standoff": 8, "color": colour, "opacity": 1}
    head["size"] = [0, 0, 11, 0] * len(edges)
    line = {"color": colour, "width": width, "shape": "spline"}
    return traces.points(
        x,
        y,
        "lines+markers",
        name=name,
        line=line,
        marker=head,
        hoverinfo="skip",
        showlegend=name != "waits for",
    )
