"""How work has moved: cumulative flow, throughput, cycle times and time in each status."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from contextkit.analysis.figures.ageing import closing_times, stay_rows
from contextkit.analysis.figures.stats import DAY, Total, in_units, percentiles, share, total
from contextkit.analysis.figures.weeks import WEEK, Calendar
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.tasks import KEY, NAMED, TASKS
from contextkit.analysis.tables.view import cached
from contextkit.memory.models.base import CLOSED, STATUSES

_CUMULATIVE: c.Schema = {
    "day": (c.day, "The calendar day."),
    "at": (c.time, "The last moment of that day, or now if that comes first."),
    **{status: (c.count, f"How many tasks had the status {status} then.") for status in STATUSES},
}
_CYCLE_TIMES = c.pick(TASKS, "scope id title finished_at cycle_time lead_time cycles")
_THROUGHPUT: c.Schema = {
    "week": WEEK,
    "added": (c.count, "How many tasks were added."),
    "finished": (c.count, "How many tasks had their last finish in that week."),
    "cancelled": (c.count, "How many tasks were cancelled."),
    "net_flow": (c.count, "Added less finished and cancelled. Above zero, open work grew."),
    "complete": (c.flag, "Whether all seven days lie within the period."),
}
_TIME_IN_STATUS: c.Schema = {
    **c.pick(TASKS, "scope id title status"),
    **{status: (c.duration, f"The task's total time with the status {status}.") for status in STATUSES},
    "age": (c.duration, "The sum of those times, which runs from the task's creation to now."),
    "estimate": (c.flag, "Whether the task's events are missing, or disagree with its status."),
}
_EFFICIENCY: c.Schema = {
    **NAMED,
    "cycle_time": TASKS["cycle_time"],
    "active": (c.duration, "The part of the cycle time spent in working or testing."),
    "blocked": (c.duration, "The part of the cycle time spent blocked."),
    "efficiency": (c.number, "The active time as a share of the cycle time."),
}


class Pace(NamedTuple):
    """How fast tasks were finished lately.

    Attributes:
        finished: The mean number of tasks finished in a week, or None before the first whole week.
        weeks: How many whole weeks the mean rests on.

    Example:
        >>> project.weekly_pace()
        Pace(finished=3.5, weeks=4)
    """

    finished: float | None
    weeks: int


@c.returns(_CUMULATIVE)
def cumulative_flow(project: Tables, timezone: str | None = None) -> pd.DataFrame:
    """How many tasks were in each status at the end of each day.

    Args:
        timezone: The zone whose days count, such as ``Europe/Lisbon``. The default is the project's.

    Example:
        >>> project.cumulative_flow()["blocked"].tail(3).tolist()
        [3, 2, 1]
    """
    stays, calendar = project.stays, Calendar(project, timezone)
    ends = calendar.day_ends()
    table = {"day": calendar.days, "at": ends}
    for status in STATUSES:
        own = stays[stays["status"] == status]
        entered, left = (own[name].dropna().sort_values().array for name in ("entered_at", "left_at"))
        table[status] = entered.searchsorted(ends, side="right") - left.searchsorted(ends, side="right")
    return pd.DataFrame(table)


@c.returns(_CYCLE_TIMES)
@cached
def cycle_times(project: Tables) -> pd.DataFrame:
    """The tasks finished in the period whose cycle time is known, in order of finishing.

    Example:
        >>> project.cycle_times().nlargest(1, "cycle_time")["title"].item()
        'Rate-limit guest orders'
    """
    tasks = project.tasks[list(_CYCLE_TIMES)]
    table = tasks[tasks["cycle_time"].notna() & Calendar(project).covers(tasks["finished_at"])]
    return table.sort_values("finished_at", kind="stable", ignore_index=True)


def cycle_time_percentiles(project: Tables) -> dict[int, pd.Timedelta]:
    """The cycle times within which 50%, 85% and 95% of the tasks in `cycle_times` finished.

    Returns:
        A duration for each of 50, 85 and 95, by nearest rank. Empty if no task has a cycle time.

    Example:
        >>> list(project.cycle_time_percentiles())
        [50, 85, 95]
    """
    return percentiles(cycle_times(project)["cycle_time"])


@c.returns(_THROUGHPUT)
@cached
def throughput(project: Tables, timezone: str | None = None) -> pd.DataFrame:
    """How many tasks were added, finished and cancelled in each week.

    Args:
        timezone: The zone whose days count, such as ``Europe/Lisbon``. The default is the project's.

    Example:
        >>> project.throughput("America/New_York").query("complete")["finished"].tail(3).tolist()
        [1, 3, 3]
    """
    calendar = Calendar(project, timezone)
    table = pd.DataFrame({name: calendar.per_week(at) for name, at in throughput_times(project).items()})
    table["net_flow"] = table["added"] - table["finished"] - table["cancelled"]
    ends_at_midnight = calendar.end.astimezone(calendar.zone).strftime("%H%M%S") == "235959"
    whole_days = calendar.days if ends_at_midnight else calendar.days[:-1]
    table["complete"] = table.index.isin(whole_days[:-6])  # The Monday, and six more days after it.
    return table.reset_index()


def throughput_times(project: Tables) -> dict[str, "pd.Series[Any]"]:
    """When each task was added, finished and cancelled, by the column of `throughput` that counts it."""
    tasks = project.tasks
    cancelled = closing_times(project)[tasks["status"] == "cancelled"]
    return {"added": tasks["created_at"], "finished": tasks["finished_at"], "cancelled": cancelled}


def weekly_pace(project: Tables, timezone: str | None = None) -> Pace:
    """How many tasks were finished a week, over the last four whole weeks.

    Args:
        timezone: The zone whose days count, such as ``Europe/Lisbon``. The default is the project's.

    Returns:
        A `Pace`: the mean, and the number of weeks that it rests on.

    Example:
        >>> project.weekly_pace().weeks
        4
    """
    weeks = throughput(project, timezone).query("complete")["finished"].tail(4)
    return Pace(share(int(weeks.sum()), len(weeks)), len(weeks))


def median_throughput(project: Tables, timezone: str | None = None) -> float | None:
    """How many tasks a typical week finishes: the median of the whole weeks in the period.

    Args:
        timezone: The zone whose days count, such as ``Europe/Lisbon``. The default is the project's.

    Returns:
        A number of tasks, or None with fewer than two whole weeks.

    Example:
        >>> project.median_throughput() > 0
        True
    """
    weeks = throughput(project, timezone).query("complete")["finished"]
    return float(weeks.median()) if len(weeks) > 1 else None


@c.returns(_TIME_IN_STATUS)
def time_in_status(project: Tables) -> pd.DataFrame:
    """Each task's total time in each status.

    Example:
        >>> project.time_in_status().nlargest(1, "blocked")["title"].item()
        'Page the results'
    """
    tasks, stays = project.tasks, project.stays
    rows, codes = stay_rows(project), stays["status"].cat.codes.to_numpy()
    totals = np.zeros((len(tasks), len(STATUSES)), dtype="timedelta64[us]")
    np.add.at(totals, (rows, codes), stays["duration"].to_numpy())
    totals[np.bincount(rows, minlength=len(tasks)) == 0] = np.timedelta64("NaT")
    return tasks[[*KEY, "title", "status"]].assign(
        **dict(zip(STATUSES, totals.T, strict=True)),
        age=totals.sum(axis=1),
        estimate=tasks["disagrees"] | ((tasks["event_count"] == 0) & (tasks["status"] != "backlog")),
    )


def mean_time_in_status(project: Tables) -> dict[str, pd.Timedelta]:
    """The mean time that the tasks in `cycle_times` spent in each open status.

    Returns:
        A duration for each of those statuses. Empty if no task has a cycle time.

    Example:
        >>> list(project.mean_time_in_status())
        ['backlog', 'working', 'blocked', 'testing']
    """
    table = time_in_status(project).merge(cycle_times(project)[KEY])
    if table.empty:
        return {}
    return {status: in_units(table[status]).mean() * DAY for status in STATUSES if status not in CLOSED}


@c.returns(_EFFICIENCY)
@cached
def flow_efficiency(project: Tables) -> pd.DataFrame:
    """For each finished task, the share of its cycle time spent in ``working`` or ``testing``.

    Example:
        >>> len(project.flow_efficiency().query("efficiency < 0.5"))
        7
    """
    finished, stays = cycle_times(project), project.stays
    started = project.tasks["started_at"].array.take(stay_rows(project))
    stays = stays[stays["entered_at"].array >= started].rename(columns={"task_id": "id"})
    spent = {
        name: stays["duration"].where(stays["status"].isin(statuses), pd.Timedelta(0))
        for name, statuses in (("active", ["working", "testing"]), ("blocked", ["blocked"]))
    }
    totals = stays[KEY].assign(**spent).groupby(KEY, as_index=False).sum()
    table = finished[[*KEY, "title", "cycle_time"]].merge(totals, on=KEY)
    table["efficiency"] = table["active"] / table["cycle_time"].where(table["cycle_time"] > pd.Timedelta(0))
    return table


def overall_flow_efficiency(project: Tables) -> float | None:
    """The share of all finished tasks' cycle time that was spent in ``working`` or ``testing``.

    Returns:
        A number from 0 to 1, or None if no task has a cycle time.

    Example:
        >>> 0 < project.overall_flow_efficiency() <= 1
        True
    """
    table = flow_efficiency(project)
    return share(float(in_units(table["active"]).sum()), float(in_units(table["cycle_time"]).sum()))


def time_blocked(project: Tables) -> Total:
    """How long the finished tasks were blocked, added up.

    Returns:
        A `Total`, whose ``measured`` is the number of finished tasks that had been blocked.

    Example:
        >>> project.time_blocked().measured
        9
    """
    blocked = flow_efficiency(project)["blocked"]
    return total(blocked[blocked > pd.Timedelta(0)], none_is_zero=len(blocked) > 0)
