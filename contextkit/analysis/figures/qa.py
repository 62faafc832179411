"""QA cycles: how often work comes back, and what that costs."""

from typing import Any

import pandas as pd

from contextkit.analysis.figures import significance
from contextkit.analysis.figures.stats import Total, rounded, share, total, with_task
from contextkit.analysis.figures.weeks import WEEK, Calendar
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.tasks import EVENTS, KEY, NAMED, TASKS
from contextkit.analysis.tables.timeline import CYCLES
from contextkit.analysis.tables.view import cached
from contextkit.support.grouping import grouped

COUNTS = ["judged", "first_pass", "rejections", "escapes", "reworks"]
NO_FEEDBACK = "(no feedback)"
FIRST_PASSES: c.Schema = {
    "judged": (c.count, "How many tasks have been rejected or moved to done."),
    "first_pass": (c.count, "How many of the judged tasks were never rejected."),
    "first_pass_yield": (c.number, "The share of the judged tasks that were never rejected."),
}
_PERIODS = ("earlier", "latest four weeks")
_YIELD_CHANGE: c.Schema = {
    "period": (c.category(_PERIODS), "When the tasks got their first verdict."),
    **FIRST_PASSES,
    **significance.INTERVAL,
    "stands_out": (
        significance.STANDS_OUT,
        "How the latest weeks differ from before; null if chance explains it.",
    ),
}
_REJECTIONS: c.Schema = {
    **NAMED,
    "cycle": CYCLES["cycle"],
    "escape": EVENTS["escape"],
    **c.pick(CYCLES, "rejected_at rejected_by feedback"),
    "time_lost": (c.duration, "The length of the rejected cycle; null if it was never in working."),
}
_WORST: c.Schema = {
    **c.pick(TASKS, "scope id title status cycles escapes"),
    "time_lost": (c.duration, "The lengths of the task's rejected cycles, added up."),
    "feedback": (c.texts, "The note of each rejection, oldest first."),
}


def qa_figures(project: Tables) -> dict[str, Any]:
    """The QA counts over the whole life of the tasks in view, as in ``summary()["qa"]``.

    Returns:
        A dict of plain JSON values. A figure that cannot be measured is None.

    Example:
        >>> list(project.qa_figures())
        ['judged', 'first_pass', 'rejections', 'escapes', 'reworks', 'first_pass_yield', 'most_cycles']
    """
    tasks = project.tasks
    totals = {name: int(tasks[name].sum()) for name in COUNTS}
    return {
        **totals,
        "first_pass_yield": rounded(share(totals["first_pass"], totals["judged"]), 4),
        "most_cycles": int(tasks["cycles"].max()) if len(tasks) else None,
    }


@c.returns({"week": WEEK, **FIRST_PASSES})
@cached
def yield_by_week(project: Tables, timezone: str | None = None) -> pd.DataFrame:
    """First-pass yield of the tasks that got their first verdict in each week.

    Args:
        timezone: The zone whose days count, such as ``Europe/Lisbon``. The default is the project's.

    Example:
        >>> project.yield_by_week()["judged"].tail(3).tolist()
        [2, 4, 1]
    """
    first, calendar = first_verdicts(project), Calendar(project, timezone)
    judged, passed = calendar.per_week(first["at"]), calendar.per_week(first.loc[first["first_pass"], "at"])
    table = {"judged": judged, "first_pass": passed, "first_pass_yield": passed / judged}
    return pd.DataFrame(table).reset_index()


@c.returns({"week": WEEK, **FIRST_PASSES})
def yield_trend(project: Tables, timezone: str | None = None) -> pd.DataFrame:
    """The same as `yield_by_week`, with each row taken over its week and the three before.

    Args:
        timezone: The zone whose days count, such as ``Europe/Lisbon``. The default is the project's.

    Example:
        >>> project.yield_trend()["first_pass_yield"].tail(3).round(2).tolist()
        [0.85, 0.79, 0.78]
    """
    weeks = yield_by_week(project, timezone).set_index("week")
    sums = weeks[["judged", "first_pass"]].rolling(4, min_periods=1).sum().astype("int64")
    return sums.assign(first_pass_yield=sums["first_pass"] / sums["judged"]).reset_index()


@c.returns(_YIELD_CHANGE)
def yield_change(project: Tables, timezone: str | None = None) -> pd.DataFrame:
    """First-pass yield in the four weeks up to the latest verdict and before them, and whether it changed.

    Args:
        timezone: The zone whose days count, such as ``Europe/Lisbon``. The default is the project's.

    Example:
        >>> project.yield_change().dropna(subset="stands_out")["period"].tolist()
        []
    """
    weeks = yield_by_week(project, timezone)[["judged", "first_pass"]]
    weeks = weeks[weeks["judged"][::-1].cumsum()[::-1] > 0]
    sums = [(name, *part.sum()) for name, part in zip(_PERIODS, (weeks[:-4], weeks[-4:]), strict=True)]
    table = c.frame(c.pick(_YIELD_CHANGE, "period judged first_pass"), sums)
    judged, passed = table["judged"], table["first_pass"]
    failed = judged - passed
    latest = significance.stands_out(failed[1:], judged[1:], int(failed.sum()), int(judged.sum()))
    table = table.assign(first_pass_yield=passed / judged, **significance.interval(passed, judged))
    return table.assign(stands_out=pd.Series(latest, [1]))


@cached
def _rejected_cycles(project: Tables) -> pd.DataFrame:
    """The rows of `rejections`, by task and then oldest first."""
    cycles = project.cycles.rename(columns={"length": "time_lost"})
    table = with_task(cycles[cycles["outcome"].isin(["rejected", "escaped"])], project.tasks, "title")
    return table.assign(escape=table["outcome"] == "escaped")[list(_REJECTIONS)]


@c.returns(_REJECTIONS)
def rejections(project: Tables) -> pd.DataFrame:
    """Each time that QA sent a task back, newest first.

    Example:
        >>> project.rejections()["feedback"].iloc[0]
        'Totals are off by a cent'
    """
    table = _rejected_cycles(project)
    return table.sort_values("rejected_at", ascending=False, kind="stable", ignore_index=True)


@c.returns(_REJECTIONS)
def escapes(project: Tables) -> pd.DataFrame:
    """The rejections of tasks that had already been marked done, newest first.

    Example:
        >>> project.escapes()["feedback"].iloc[0]
        'Too slow with 10,000 orders'
    """
    return rejections(project).query("escape").reset_index(drop=True)


def time_lost(project: Tables) -> Total:
    """The calendar time of all rejected cycles, each from its first move to working until its end.

    Returns:
        A `Total`: the duration, how many cycles it adds up, and how many more have no known length.

    Example:
        >>> lost = project.time_lost()
        >>> lost.measured + lost.unknown == len(project.rejections())
        True
    """
    return total(_rejected_cycles(project)["time_lost"], none_is_zero=bool(project.tasks["judged"].any()))


@c.returns(_WORST)
def worst_tasks(project: Tables) -> pd.DataFrame:
    """Every rejected task with the time lost on it and the feedback it got, most cycles first.

    Example:
        >>> project.worst_tasks()["cycles"].head(3).tolist()
        [3, 2, 2]
    """
    rejected = _rejected_cycles(project).fillna({"feedback": NO_FEEDBACK})
    notes = grouped(((scope, task), note) for scope, task, note in rejected[[*KEY, "feedback"]].to_numpy())
    lost = rejected.groupby(KEY, sort=False)["time_lost"].sum(min_count=1).reset_index()
    lost["feedback"] = c.texts([tuple(each) for each in notes.values()])
    table = project.tasks[list(_WORST)[:-2]].merge(lost, on=KEY)
    return table.sort_values(["cycles", "time_lost"], ascending=False, kind="stable", ignore_index=True)


@cached
def first_verdicts(project: Tables) -> pd.DataFrame:
    """The event that first passed or rejected each task, with that task's ``title`` and ``first_pass``."""
    events = project.events
    verdicts = events[events["rejection"] | (events["to_status"] == "done")]
    return with_task(verdicts.drop_duplicates(["scope", "task_id"]), project.tasks, "title", "first_pass")
