"""What waits for what. A dependency is settled once it is done or cancelled."""

from typing import TYPE_CHECKING

import pandas as pd

from contextkit.analysis.ageing import cancelled_scopes, is_open
from contextkit.models.base import CLOSED
from contextkit.tables import columns
from contextkit.tables.scopes import DEPENDENCIES
from contextkit.tables.tasks import TASKS

if TYPE_CHECKING:
    import networkx as nx

    from contextkit.project import Project

Key = tuple[str, str]
_SHOWN = columns.pick(TASKS, "scope id title status priority")
_AWAITED = columns.pick(DEPENDENCIES, "scope depends_on dependency_status")
_READY = columns.pick(TASKS, "scope id title priority created_at")
_PATH: columns.Schema = {"step": (columns.count, "The task's place in the chain, counted from 1."), **_SHOWN}
_BOTTLENECKS: columns.Schema = {
    **_SHOWN,
    "holds_up": (columns.count, "How many open tasks wait for it, directly or through others."),
    "directly": (columns.count, "How many open tasks name it as a dependency."),
}


def dependency_graph(project: "Project", *, open_only: bool = True) -> "nx.DiGraph[Key]":
    """The tasks in view and all that they wait for, as a graph.

    Args:
        open_only: Leave out closed tasks, and those of cancelled workflows.

    Returns:
        A networkx ``DiGraph`` of (scope, id) nodes with ``title``, ``status`` and ``priority``. An edge leads
        from each task to those that wait for it.

    Example:
        >>> links = list(project.dependency_graph().edges)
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


@columns.returns(_AWAITED)
def awaited_workflows(project: "Project") -> pd.DataFrame:
    """The workflows that those in view still wait for. One whose status is not known counts as unfinished.

    Example:
        >>> held_back = set(project.awaited_workflows()["scope"])
    """
    links = project.dependencies
    is_workflow = links["task_id"].isna() & links["depends_on"].str.fullmatch("WF-[0-9]+")
    waits = is_workflow & ~links["settled"] & ~links["scope"].isin(cancelled_scopes(project))
    table: pd.DataFrame = links.loc[waits, list(_AWAITED)]
    return table.reset_index(drop=True)


@columns.returns(_READY)
def ready(project: "Project") -> pd.DataFrame:
    """The backlog tasks that can start now, highest priority first.

    All that such a task and its workflow wait for is done or cancelled, and its workflow is not cancelled.

    Example:
        >>> next_up = project.ready().head(3)
    """
    tasks, links = project.tasks, project.dependencies
    waiting = links[~links["settled"]]
    held = set(zip(waiting["scope"], waiting["task_id"], strict=True))
    held_scopes = set(awaited_workflows(project)["scope"])
    backlog = tasks[is_open(project) & (tasks["status"] == "backlog") & ~tasks["scope"].isin(held_scopes)]
    free = columns.flag([key not in held for key in zip(backlog["scope"], backlog["id"], strict=True)])
    table: pd.DataFrame = backlog.loc[free, list(_READY)]
    return table.sort_values(["priority", "created_at"], kind="stable", ignore_index=True)


@columns.returns(_PATH)
def critical_path(project: "Project") -> pd.DataFrame:
    """The longest chain of open tasks, first step first. Tasks that wait for each other share a step.

    Example:
        >>> chain = project.critical_path()[["step", "id", "title"]]
    """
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


@columns.returns(_BOTTLENECKS)
def bottlenecks(project: "Project") -> pd.DataFrame:
    """The open tasks that others wait for. The one that holds up most comes first.

    Example:
        >>> first = project.bottlenecks().head(1)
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
    return _describe(graph, keys).assign(
        holds_up=columns.count([holds_up[key] for key in keys]),
        directly=columns.count([len(graph[key]) for key in keys]),
    )


def _describe(graph: "nx.DiGraph[Key]", keys: list[Key]) -> pd.DataFrame:
    rows = [(*key, *(graph.nodes[key][name] for name in ("title", "status", "priority"))) for key in keys]
    return columns.frame(_SHOWN, rows)
