"""The dependency graph, laid out from left to right in the order that work can happen."""

from itertools import pairwise
from typing import TYPE_CHECKING

import plotly.graph_objects as go

from contextkit import palette
from contextkit.analysis.dependencies import Key
from contextkit.charts import style
from contextkit.models.base import STATUSES
from contextkit.project import Project
from contextkit.text import plural

if TYPE_CHECKING:
    import networkx as nx

_MOST_NODES = 60
_BOW = 0.3
Point = tuple[float, float]


def dependency_graph(project: Project, *, open_only: bool = True) -> go.Figure:
    """Tasks that wait for others, with the critical path in bold. Tasks without links are left out.

    Args:
        project: A loaded project, narrowed or not.
        open_only: Whether to leave out closed tasks.

    Returns:
        A graph of at most 60 tasks, from left to right.

    Example:
        >>> figure = charts.dependency_graph(project)
    """
    graph = project.dependency_graph(open_only=open_only)
    if not graph.number_of_edges():
        return style.nothing(
            f"No {'open task waits for another open' if open_only else 'task waits for another'} task."
        )
    path = project.critical_path()
    chain: list[Key] = list(zip(path["scope"], path["id"], strict=True))
    linked = sum(1 for key in graph if graph.degree[key])
    places, bands = _layout(graph, chain[:1])
    critical = set(pairwise(chain))
    edges = [edge for edge in graph.edges if edge[0] in places and edge[1] in places]
    traces = [
        _arrows("waits for", [edge for edge in edges if edge not in critical], places, palette.GREY, 1.5),
        _arrows("critical path", [edge for edge in edges if edge in critical], places, palette.INK, 3),
    ]
    columns = max(x for x, _ in places.values()) + 1
    for status in STATUSES:
        if keys := [key for key in places if graph.nodes[key]["status"] == status]:
            titles = [graph.nodes[key]["title"] for key in keys]
            room = max(6, int(110 / columns))
            traces.append(
                {
                    "type": "scatter",
                    "mode": "markers+text",
                    "name": status,
                    "cliponaxis": False,
                    "x": [places[key][0] for key in keys],
                    "y": [places[key][1] for key in keys],
                    "text": [
                        style.label(key[1], title, most=room) for key, title in zip(keys, titles, strict=True)
                    ],
                    "hovertext": [
                        style.label(*key, title, most=90) for key, title in zip(keys, titles, strict=True)
                    ],
                    "hoverinfo": "text",
                    **style.links(*zip(*keys, strict=True)),
                    "textposition": "bottom center",
                    "textfont": {"size": 11},
                    "marker": {
                        "color": palette.COLOURS[status],
                        "size": 15,
                        "line": {"color": "white", "width": 1},
                    },
                }
            )
    rows = max(y for _, y in places.values()) + 1
    cut = f"; {len(places)} of them are drawn" if len(places) < linked else ""
    longest = (
        f"The longest chain of open work has {plural(len(chain), 'task')}, in {chain[0][0]}" if chain else ""
    )
    return style.figure(
        longest or "No open task waits for another open task",
        f"{plural(linked, 'linked task')}{cut}. An arrow points to the task that has to wait",
        [trace for trace in traces if trace["x"]],
        x={"visible": False, "range": [-0.5, columns - 0.5]},
        y={
            "tickvals": list(bands),
            "ticktext": list(bands.values()),
            "range": [rows - 0.3, -0.7],
            "showgrid": False,
        },
        height=style.rows_height(int(rows), 48) - 30,
    )


def _layout(graph: "nx.DiGraph[Key]", first: list[Key]) -> tuple[dict[Key, Point], dict[float, str]]:
    """A band of rows for each connected group, largest first, and the scope that each band belongs to."""
    import networkx as nx

    groups = [group for group in nx.weakly_connected_components(graph) if len(group) > 1]
    places: dict[Key, Point] = {}
    bands: dict[float, str] = {}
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


def _arrows(
    name: str, edges: list[tuple[Key, Key]], places: dict[Key, Point], colour: str, width: float
) -> style.Trace:
    """Lines with an arrowhead. One that skips a step bows, so that it does not run through other tasks."""
    points: list[tuple[float | None, float | None, int]] = []
    for source, target in edges:
        (x0, y0), (x1, y1) = places[source], places[target]
        middle = ((x0 + x1) / 2 + (_BOW if x0 == x1 else 0), (y0 + y1) / 2 - (_BOW if x1 - x0 > 1 else 0))
        points += [(x0, y0, 0), (*middle, 0), (x1, y1, 11), (None, None, 0)]
    x, y, sizes = map(list, zip(*points, strict=True)) if points else ([], [], [])
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "x": x,
        "y": y,
        "hoverinfo": "skip",
        "line": {"color": colour, "width": width, "shape": "spline"},
        "showlegend": name != "waits for",
        "marker": {
            "symbol": "arrow",
            "angleref": "previous",
            "size": sizes,
            "standoff": 8,
            "color": colour,
            "opacity": 1,
        },
    }
