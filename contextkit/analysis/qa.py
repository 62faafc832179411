"""QA cycles: how often work comes back, and what that costs."""

from typing import Any

import pandas as pd

from contextkit.analysis.stats import Grouping, group_keys, rounded, share
from contextkit.analysis.weeks import per_week
from contextkit.tables import Tables

_COUNTS = ["judged", "first_pass", "rejections", "escapes", "reworks"]


def qa_figures(project: Tables) -> dict[str, Any]:
    """The ``qa`` part of the summary."""
    tasks = project.tasks
    totals = {name: int(tasks[name].sum()) for name in _COUNTS}
    return {
        **totals,
        "first_pass_yield": rounded(share(totals["first_pass"], totals["judged"]), 4),
        "most_cycles": int(tasks["cycles"].max()) if len(tasks) else None,
    }


def qa_by(project: Tables, by: Grouping = "owner") -> pd.DataFrame:
    """First-pass yield and rejections by scope, owner or priority, lowest yield first."""
    tasks = project.tasks
    table = tasks[_COUNTS].groupby(group_keys(tasks, by), observed=True).sum().astype("int64")
    table.insert(0, "first_pass_yield", table["first_pass"] / table["judged"].where(table["judged"] > 0))
    return table.reset_index().sort_values(["first_pass_yield", by], ignore_index=True)


def yield_by_week(project: Tables, timezone: str = "UTC") -> pd.DataFrame:
    """First-pass yield of the tasks that got their first verdict in each week."""
    events = project.events
    verdicts = events[events["rejection"] | (events["to_status"] == "done")].drop_duplicates(
        ["scope", "task_id"]
    )
    tasks = project.tasks[["scope", "id", "first_pass"]].rename(columns={"id": "task_id"})
    verdicts = verdicts.merge(tasks, on=["scope", "task_id"])
    judged = per_week(project, verdicts["at"], timezone)
    passed = per_week(project, verdicts.loc[verdicts["first_pass"], "at"], timezone)
    table = {"judged": judged, "first_pass": passed, "first_pass_yield": passed / judged.where(judged > 0)}
    return pd.DataFrame(table).reset_index()


def rejected_cycles(project: Tables) -> pd.DataFrame:
    """The cycles that QA ended, with their task's title."""
    cycles = project.cycles
    titles = project.tasks[["scope", "id", "title"]].rename(columns={"id": "task_id"})
    return cycles[cycles["outcome"].isin(["rejected", "escaped"])].merge(titles, on=["scope", "task_id"])


def worst_tasks(project: Tables) -> pd.DataFrame:
    """Every rejected task with the time lost on it and the feedback it got, most cycles first."""
    rejected = rejected_cycles(project).rename(columns={"task_id": "id"})
    feedback: dict[tuple[str, str], list[str]] = {}
    for scope, task_id, note in rejected[["scope", "id", "feedback"]].fillna("(no feedback)").to_numpy():
        feedback.setdefault((scope, task_id), []).append(note)
    lost = (
        rejected.groupby(["scope", "id"], sort=False)["length"].sum(min_count=1).reset_index(name="time_lost")
    )
    lost["feedback"] = pd.Series(map(tuple, feedback.values()), dtype=object)
    table = project.tasks[["scope", "id", "title", "status", "cycles", "escapes"]].merge(
        lost, on=["scope", "id"]
    )
    return table.sort_values(["cycles", "time_lost"], ascending=False, kind="stable", ignore_index=True)
