"""What waits for what. A dependency is settled once it is done or cancelled."""

from typing import TYPE_CHECKING

import pandas as pd

from contextkit.models.base import CLOSED
from contextkit.tables import Tables, columns

if TYPE_CHECKING:
    import networkx as nx

Key = tuple[str, str]
_SHOWN = ["scope", "id", "title", "status", "priority"]


def dependency_graph(project: Tables, *, open_only: bool = True) -> "nx.DiGraph[Key]":
    """A networkx graph of (scope, id) nodes, with an edge from each task to those that wait for it.

    It holds the tasks in view and all that they wait for, with ``title``, ``status`` and ``priority``.
    """
    import networkx as nx

    graph: nx.DiGraph[Key] = nx.DiGraph()
    for scope in project.whole_scopes:
        tasks = {task.id: task for task in scope.tasks if not (open_only and task.status in CLOSED)}
        wanted = [task.id for task in project.selection.apply(scope).tasks if task.id in tasks]
        seen = set(wanted)
        for task_id in wanted:
            task = tasks[task_id]
            graph.add_node((scope.id, task_id), title=task.title, status=task.status, priority=task.priority)
            for other in filter(tasks.__contains__, task.depends_on):
                graph.add_edge((scope.id, other), (scope.id, task_id))
                if other not in seen:
                    seen.add(other)
                    wanted.append(other)
    return graph


def awaited_workflows(project: Tables) -> pd.DataFrame:
    """The workflows that those in view wait for. One whose status is not known is not taken for finished."""
    links = project.dependencies
    is_workflow = links["task_id"].isna() & links["depends_on"].str.fullmatch("WF-[0-9]+")
    table: pd.DataFrame = links.loc[
        is_workflow & ~links["settled"], ["scope", "depends_on", "dependency_status"]
    ]
    return table.reset_index(drop=True)


def ready(project: Tables) -> pd.DataFrame:
    """Backlog tasks whose dependencies, and whose workflow's, are all settled. Highest priority first."""
    tasks, links = project.tasks, project.dependencies
    waiting = links[~links["settled"]]
    held = set(zip(waiting["scope"], waiting["task_id"], strict=True))
    held_scopes = set(awaited_workflows(project)["scope"])
    backlog = tasks[(tasks["status"] == "backlog") & ~tasks["scope"].isin(held_scopes)]
    free = columns.flag([key not in held for key in zip(backlog["scope"], backlog["id"], strict=True)])
    table: pd.DataFrame = backlog.loc[free, ["scope", "id", "title", "priority", "created_at"]]
    return table.sort_values(["priority", "created_at"], kind="stable", ignore_index=True)


def critical_path(project: Tables) -> pd.DataFrame:
    """The longest chain of open tasks, first step first. Tasks that wait for each other share a step."""
    import networkx as nx

    graph = dependency_graph(project)
    groups = nx.condensation(graph)
    chain = nx.dag_longest_path(groups) if graph.number_of_edges() else []
    chain = (
        chain if groups.number_of_edges() else [g for g in groups if len(groups.nodes[g]["members"]) > 1][:1]
    )
    steps = [
        (step, key) for step, group in enumerate(chain, 1) for key in sorted(groups.nodes[group]["members"])
    ]
    table = _describe(graph, [key for _, key in steps])
    table.insert(0, "step", columns.count([step for step, _ in steps]))
    return table


def bottlenecks(project: Tables) -> pd.DataFrame:
    """The open tasks that others wait for, by how many they hold up, directly or through others."""
    import networkx as nx

    graph = dependency_graph(project)
    groups = nx.condensation(graph)
    behind: dict[int, int] = {}  # Sets of tasks as bits, numbered within their scope to keep them short.
    numbered: dict[str, int] = {}
    holds_up: dict[Key, int] = {}
    for group in reversed(list(nx.topological_sort(groups))):
        members = groups.nodes[group]["members"]
        scope = next(iter(members))[0]
        bits = ((1 << len(members)) - 1) << numbered.get(scope, 0)
        numbered[scope] = numbered.get(scope, 0) + len(members)
        for follower in groups.successors(group):
            bits |= behind[follower]
        behind[group] = bits
        holds_up |= dict.fromkeys(members, bits.bit_count() - 1)
    keys = sorted((key for key in holds_up if holds_up[key]), key=lambda key: (-holds_up[key], key))
    return _describe(graph, keys).assign(
        holds_up=columns.count([holds_up[key] for key in keys]),
        directly=columns.count([len(graph[key]) for key in keys]),
    )


def _describe(graph: "nx.DiGraph[Key]", keys: list[Key]) -> pd.DataFrame:
    kinds = (columns.text, columns.text, columns.text, columns.status, columns.priority)
    rows = [(*key, *(graph.nodes[key][name] for name in _SHOWN[2:])) for key in keys]
    return columns.frame(dict(zip(_SHOWN, kinds, strict=True)), rows)
