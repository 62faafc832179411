"""How work moves: cumulative flow, throughput, ageing and time in each status."""

from typing import Any

import numpy as np
import pandas as pd

from contextkit.analysis.moments import parse_zone
from contextkit.analysis.stats import percentiles
from contextkit.analysis.weeks import day_ends, local_days, per_week, window
from contextkit.models.base import CLOSED, STATUSES
from contextkit.tables import Tables, columns

_KEY = ["scope", "id"]
AGE_BANDS = ("within p50", "past p50", "past p85", "past p95")


def cumulative_flow(project: Tables, timezone: str = "UTC") -> pd.DataFrame:
    """How many tasks were in each status at the end of each day. ``at`` is that moment."""
    stays, ends = project.stays, day_ends(project, timezone)
    table = {"day": local_days(project, timezone), "at": ends}
    for status in STATUSES:
        own = stays[stays["status"] == status]
        entered, left = (own[name].dropna().sort_values().array for name in ("entered_at", "left_at"))
        table[status] = entered.searchsorted(ends, side="right") - left.searchsorted(ends, side="right")
    return pd.DataFrame(table)


def cycle_times(project: Tables) -> pd.DataFrame:
    """The tasks finished in the period whose cycle time is known, in order of finishing."""
    tasks, span = project.tasks, window(project)
    known = tasks[tasks["cycle_time"].notna() & (tasks["finished_at"].between(*span) if span else False)]
    table = known[[*_KEY, "title", "finished_at", "cycle_time", "lead_time", "cycles"]]
    return table.sort_values("finished_at", kind="stable", ignore_index=True)


def throughput(project: Tables, timezone: str = "UTC") -> pd.DataFrame:
    """Tasks added, finished and cancelled in each week. ``net_flow`` above zero means open work grew."""
    tasks = project.tasks
    cancelled = closing_times(project)[tasks["status"] == "cancelled"]
    moments = {"added": tasks["created_at"], "finished": tasks["finished_at"], "cancelled": cancelled}
    table = pd.DataFrame({name: per_week(project, at, timezone) for name, at in moments.items()})
    table["net_flow"] = table["added"] - table["finished"] - table["cancelled"]
    days = local_days(project, timezone)
    span = window(project)
    is_whole_day = (
        span is not None and span[1].astimezone(parse_zone(timezone)).strftime("%H%M%S") == "235959"
    )
    last_whole = days.max() - pd.Timedelta(days=0 if is_whole_day else 1)
    table["complete"] = (table.index >= days.min()) & (table.index <= last_whole - pd.Timedelta(days=6))
    return table.reset_index()


def closing_times(project: Tables) -> "pd.Series[Any]":
    """When each task was finished or cancelled, by the row labels of the tasks table."""
    tasks, current = project.tasks, current_stays(project)
    is_known = tasks["status"].isin(CLOSED) & (tasks["event_count"] > 0) & ~tasks["disagrees"]
    return current["entered_at"].where(is_known & current["status"].isin(CLOSED))


def usual_cycle_times(project: Tables) -> dict[int, pd.Timedelta]:
    """The whole project's percentiles, so that narrowing the view never changes whether a task is stuck."""
    return percentiles(project.unnarrowed.tasks["cycle_time"])


def ageing(project: Tables) -> pd.DataFrame:
    """Work that has started and is not closed, oldest first, against past cycle times.

    Age runs from the first move to ``working``. Without one it runs from creation, and is an ``estimate``.
    """
    tasks = project.tasks.assign(entered_at=current_stays(project)["entered_at"])
    has_started = tasks["started_at"].notna() | (tasks["status"] != "backlog")
    tasks = tasks[~tasks["status"].isin(CLOSED) & has_started]
    age = project.now - tasks["started_at"].fillna(tasks["created_at"])
    age = age.where(age >= pd.Timedelta(0))
    limits = list(usual_cycle_times(project).values())
    bands = [AGE_BANDS[sum(a > limit for limit in limits)] if limits and pd.notna(a) else None for a in age]
    table = tasks[[*_KEY, "title", "status", "priority"]].assign(
        age=age,
        band=columns.category(AGE_BANDS)(bands),
        in_status=(project.now - tasks["entered_at"]).where((tasks["event_count"] > 0) & ~tasks["disagrees"]),
        cycles=tasks["cycles"],
        estimate=tasks["started_at"].isna(),
    )
    return table.sort_values("age", ascending=False, kind="stable", ignore_index=True)


def stuck(project: Tables) -> pd.DataFrame:
    """Started work that is blocked, or older than 85% of finished work was when it finished."""
    table = ageing(project)
    return table[(table["status"] == "blocked") | table["band"].isin(AGE_BANDS[2:])].reset_index(drop=True)


def time_in_status(project: Tables) -> pd.DataFrame:
    """Each task's total time in each status, which adds up to its ``age``.

    ``estimate`` marks tasks whose events are missing or disagree with their status.
    """
    tasks, stays = project.tasks, project.stays
    rows, codes = stay_rows(project), stays["status"].cat.codes.to_numpy()
    totals = np.zeros((len(tasks), len(STATUSES)), dtype="timedelta64[us]")
    np.add.at(totals, (rows, codes), stays["duration"].to_numpy())
    totals[np.bincount(rows, minlength=len(tasks)) == 0] = np.timedelta64("NaT")
    return tasks[[*_KEY, "title", "status"]].assign(
        **dict(zip(STATUSES, totals.T, strict=True)),
        age=totals.sum(axis=1),
        estimate=tasks["disagrees"] | ((tasks["event_count"] == 0) & (tasks["status"] != "backlog")),
    )


def flow_efficiency(project: Tables) -> pd.DataFrame:
    """For each finished task, the share of its cycle time spent in ``working`` or ``testing``."""
    finished, stays = cycle_times(project), project.stays
    started = project.tasks["started_at"].array.take(stay_rows(project))
    stays = stays[stays["entered_at"].array >= started].rename(columns={"task_id": "id"})
    spent = {
        name: stays["duration"].where(stays["status"].isin(statuses), pd.Timedelta(0))
        for name, statuses in (("active", ["working", "testing"]), ("blocked", ["blocked"]))
    }
    totals = stays[_KEY].assign(**spent).groupby(_KEY, as_index=False).sum()
    table = finished[[*_KEY, "title", "cycle_time"]].merge(totals, on=_KEY)
    table["efficiency"] = table["active"] / table["cycle_time"].where(table["cycle_time"] > pd.Timedelta(0))
    return table


def stay_rows(project: Tables) -> Any:
    """For each stay, the row of its task."""
    keys = pd.MultiIndex.from_frame(project.tasks[_KEY])
    return keys.get_indexer(pd.MultiIndex.from_frame(project.stays[["scope", "task_id"]]))


def current_stays(project: Tables) -> pd.DataFrame:
    """The stay that each task is in now, by the row labels of the tasks table."""
    stays = project.stays
    current = stays.loc[stays["left_at"].isna(), ["scope", "task_id", "status", "entered_at"]]
    return project.tasks[_KEY].merge(current.rename(columns={"task_id": "id"}), on=_KEY, how="left")
