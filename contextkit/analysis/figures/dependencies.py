"""What waits for what. A dependency is settled once it is done or cancelled."""

from typing import TYPE_CHECKING

import pandas as pd

from contextkit.analysis.figures.ageing import cancelled_scopes, is_open
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.scopes import DEPENDENCIES
from contextkit.analysis.tables.tasks import LISTED, TASKS
from contextkit.memory.models.base import CLOSED

if TYPE_CHECKING:
    import networkx as nx

Key = tuple[str, str]
_AWAITED = c.pick(DEPENDENCIES, "scope depends_on dependency_status")
_READY = c.pick(TASKS, "scope id title priority created_at")
_PATH: c.Schema = {"step": (c.count, "The task's place in the chain, counted from 1."), **LISTED}
_BOTTLENECKS: c.Schema = {
    **LISTED,
    "holds_up": (c.count, "How many open tasks wait for it, directly or through others."),
    "directly": (c.count, "How many open tasks name it as a dependency."),
}


def dependency_graph(project: Tables, *, open_only: bool = True) -> "nx.DiGraph[Key]":
    """The tasks in view and all that they wait for, as a graph.

    Args:
        open_only: Leave out closed tasks, and those of cancelled workflows.

    Returns:
        A networkx ``DiGraph`` of (scope, id) nodes with ``title``, ``status`` and ``priority``. An edge leads
        from each task to those that wait for it.

    Example:
        >>> min(project.dependency_graph().edges)
        (('WF-0005', 'T-005'), ('WF-0005', 'T-007'))
    """
    import networkx as nx

    graph: nx.DiGraph[Key] = nx.DiGraph()
    for scope in project.whole_scopes:
        if open_only and scope.status == "cancelled":
            continue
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


@c.returns(_AWAITED)
def awaited_workflows(project: Tables) -> pd.DataFrame:
    """The workflows that those in view still wait for. One whose status is not known counts as unfinished.

    Example:
        >>> project.awaited_workflows()[["scope", "depends_on"]].to_numpy().tolist()
        []
    """
    links = project.dependencies
    is_workflow = links["task_id"].isna() & links["depends_on"].str.fullmatch("WF-[0-9]+")
    waits = is_workflow & ~links["settled"] & ~links["scope"].isin(cancelled_scopes(project))
    return links[list(_AWAITED)][waits].reset_index(drop=True)


@c.returns(_READY)
def ready(project: Tables) -> pd.DataFrame:
    """The backlog tasks that can start now, highest priority first.

    All that such a task and its workflow wait for is done or cancelled, and its workflow is not cancelled.

    Example:
        >>> project.ready()["title"].head(1).tolist()
        []
    """
    tasks, links = project.tasks, project.dependencies
    held = set(links[["scope", "task_id"]][~links["settled"]].itertuples(index=False, name=None))
    may_start = is_open(project) & ~tasks["scope"].isin(awaited_workflows(project)["scope"])
    backlog = tasks[list(_READY)][may_start & (tasks["status"] == "backlog")]
    table: pd.DataFrame = backlog[
        c.flag([key not in held for key in zip(backlog["scope"], backlog["id"], strict=True)])
    ]
    return table.sort_values(["priority", "created_at"], kind="stable", ignore_index=True)


@c.returns(_PATH)
def critical_path(project: Tables) -> pd.DataFrame:
    """The longest chain of open tasks, first step first. Tasks that wait for each other share a step.

    Example:
        >>> project.critical_path()["id"].tolist()
        ['T-001', 'T-002', 'T-004', 'T-007', 'T-008', 'T-009', 'T-010', 'T-011']
    """
    import networkx as nx

    graph = dependency_graph(project)
    groups = nx.condensation(graph)
    members = {group: sorted(groups.nodes[group]["members"]) for group in groups}
    loops = [group for group in groups if len(members[group]) > 1]
    chain = nx.dag_longest_path(groups) if groups.number_of_edges() else loops[:1]
    steps = [(step, key) for step, group in enumerate(chain, 1) for key in members[group]]
    return c.frame(_PATH, [(step, *key, *graph.nodes[key].values()) for step, key in steps])


@c.returns(_BOTTLENECKS)
def bottlenecks(project: Tables) -> pd.DataFrame:
    """The open tasks that others wait for. The one that delays most comes first.

    Example:
        >>> project.bottlenecks()[["scope", "id"]].iloc[0].tolist()
        ['WF-0006', 'T-001']
    """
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
    rows = [(*key, *graph.nodes[key].values(), holds_up[key], len(graph[key])) for key in keys]
    return c.frame(_BOTTLENECKS, rows)
