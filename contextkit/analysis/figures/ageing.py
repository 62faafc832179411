"""Open work: how old it is, and which of it is stuck."""

from typing import Any

import pandas as pd

from contextkit.analysis.figures.stats import percentiles, plain_rows
from contextkit.analysis.figures.weeks import clamp_to_now
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.tasks import KEY, LISTED, TASKS
from contextkit.analysis.tables.timeline import each_history
from contextkit.analysis.tables.view import cached
from contextkit.evidence.stories.stuck import why_stuck
from contextkit.memory.loading import Scope
from contextkit.memory.models.base import CLOSED

AGE_BANDS = ("within p50", "past p50", "past p85", "past p95")
AGEING: c.Schema = {
    **LISTED,
    "age": (c.duration, "The time since the task's first move to working."),
    "band": (
        c.category(AGE_BANDS),
        "The age against the cycle times of all finished work; null without any.",
    ),
    "in_status": (c.duration, "The time since the task entered its status; null if no event says when."),
    "cycles": TASKS["cycles"],
    "estimate": (c.flag, "Whether the age runs from creation, because no move to working is recorded."),
    "note": (c.text, "The note on the move into this status: the cause of a block, or QA's feedback."),
    "sent_back": (c.flag, "Whether that move was a rejection."),
    "why": (c.text, "Why the task is stuck; null if it is not."),
}


def is_open(project: Tables) -> "pd.Series[bool]":
    """For each task, whether anyone still means to do it. Nobody does in a cancelled workflow."""
    tasks = project.tasks
    return ~tasks["status"].isin(CLOSED) & ~tasks["scope"].isin(cancelled_scopes(project))


def is_running(scope: Scope) -> bool:
    """Whether a scope is a workflow that is neither done, cancelled nor marked as history."""
    return scope.kind == "workflow" and scope.active and scope.status not in CLOSED


def cancelled_scopes(project: Tables) -> list[str]:
    """The ids of the cancelled workflows in view."""
    return [scope.id for scope in project.whole_scopes if scope.status == "cancelled"]


def usual_cycle_times(project: Tables) -> dict[int, pd.Timedelta]:
    """The whole project's percentiles, so that narrowing the view never changes whether a task is stuck."""
    return percentiles(project.unnarrowed.tasks["cycle_time"])


@c.returns(AGEING)
@cached
def ageing(project: Tables) -> pd.DataFrame:
    """The tasks that have started and are not closed, oldest first. Cancelled workflows are left out.

    Example:
        >>> project.ageing()[["scope", "id", "band"]].iloc[0].tolist()
        ['BATCH-0001', 'T-005', 'past p95']
    """
    tasks, events = project.tasks, project.events[["scope", "task_id", "at", "note", "rejection"]]
    tasks = tasks[is_open(project) & (tasks["started_at"].notna() | (tasks["status"] != "backlog"))]
    events = events[events["scope"].isin(tasks["scope"].unique())].rename(columns={"task_id": "id"})
    last = tasks[KEY].join(events.drop_duplicates(KEY, keep="last").set_index(KEY), on=KEY)
    age = project.now - clamp_to_now(project, tasks["started_at"].fillna(tasks["created_at"]))
    limits = list(usual_cycle_times(project).values())
    bands = [AGE_BANDS[sum(a > limit for limit in limits)] if limits and pd.notna(a) else None for a in age]
    is_recorded = (tasks["event_count"] > 0) & ~tasks["disagrees"]
    table = tasks.assign(
        age=age,
        band=c.category(AGE_BANDS)(bands),
        in_status=(project.now - clamp_to_now(project, last["at"])).where(is_recorded),
        estimate=tasks["started_at"].isna(),
        note=last["note"].where(is_recorded),
        sent_back=last["rejection"].eq(True) & is_recorded,
    )
    table["why"] = c.text(_why_stuck(project, table))
    return table[list(AGEING)].sort_values("age", ascending=False, kind="stable", ignore_index=True)


def rows_with_idle_time(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows of `ageing` as dicts, each with the ``idle`` time since its last move, or else its age."""
    return plain_rows(table.assign(idle=table["in_status"].fillna(table["age"])))


def _why_stuck(project: Tables, table: pd.DataFrame) -> list[str | None]:
    scopes = set(table["scope"])
    why = {
        (scope.id, task.id): why_stuck(project.judge, scope, task, moves, project.now)
        for scope, task, moves in each_history([s for s in project.whole_scopes if s.id in scopes])
    }
    return [why[key] for key in zip(table["scope"], table["id"], strict=True)]


@c.returns(AGEING)
def stuck(project: Tables) -> pd.DataFrame:
    """The started tasks that are blocked, or have not moved for longer than 85% of tasks take in all.

    Example:
        >>> project.stuck().query("status == 'blocked'")["note"].tolist()
        ['Waiting for the platform team']
    """
    return ageing(project).dropna(subset="why", ignore_index=True)


def closing_times(project: Tables) -> "pd.Series[Any]":
    """When each task was finished or cancelled, by the row labels of the tasks table."""
    tasks, current = project.tasks, current_stays(project)
    is_known = tasks["status"].isin(CLOSED) & (tasks["event_count"] > 0) & ~tasks["disagrees"]
    return current["entered_at"].where(is_known & current["status"].isin(CLOSED))


@cached
def stay_rows(project: Tables) -> Any:
    """For each stay, the row of its task."""
    keys = pd.MultiIndex.from_frame(project.tasks[KEY])
    return keys.get_indexer(pd.MultiIndex.from_frame(project.stays[["scope", "task_id"]]))


def current_stays(project: Tables) -> pd.DataFrame:
    """The stay that each task is in now, by the row labels of the tasks table."""
    stays = project.stays
    is_current = stays["left_at"].isna().to_numpy()
    current = stays.loc[is_current, ["status", "entered_at"]].set_axis(stay_rows(project)[is_current])
    return current.reindex(project.tasks.index)
