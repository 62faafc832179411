"""What happened between two times."""

import pandas as pd

from contextkit.analysis.moments import When, parse_moment
from contextkit.analysis.past import wind_back
from contextkit.errors import UsageError
from contextkit.tables import Tables, columns

CHANGES = ("added", "finished", "rejected", "newly blocked")
_KEY = ["scope", "id"]


def changes(project: Tables, since: When, until: When | None = None) -> pd.DataFrame:
    """Tasks added, finished, rejected and newly blocked after ``since``, up to ``until`` or now.

    A task counts as finished or newly blocked only if it still is at the end. Each rejection is a row.
    """
    start, end = parse_moment(since, "since"), project.now if until is None else parse_moment(until, "until")
    if start > end:
        raise UsageError("the period ends before it starts")
    after = project if until is None else Tables(wind_back(project.snapshot, end), project.selection)
    before = Tables(wind_back(project.snapshot, start), project.selection).tasks
    tasks, events = after.tasks, after.events.drop(columns="id").rename(columns={"task_id": "id"})
    events = events[events["at"].between(start, end, inclusive="right")]
    earlier = tasks[_KEY].merge(before[[*_KEY, "status"]], on=_KEY, how="left")["status"]
    latest = events.drop_duplicates(_KEY, keep="last")[[*_KEY, "at", "note"]]
    blocked = tasks.loc[(tasks["status"] == "blocked") & (earlier != "blocked"), _KEY]
    added = tasks.loc[tasks["created_at"].between(start, end, inclusive="right"), [*_KEY, "created_at"]]
    parts = [
        added.rename(columns={"created_at": "at"}),
        tasks.loc[tasks["finished_at"].between(start, end, inclusive="right"), _KEY].merge(latest, on=_KEY),
        events.loc[events["rejection"], [*_KEY, "at", "note"]],
        blocked.merge(latest, on=_KEY, how="left"),
    ]
    table = pd.concat(parts, ignore_index=True)
    names = [name for name, part in zip(CHANGES, parts, strict=True) for _ in range(len(part))]
    table["change"] = columns.category(CHANGES)(names)
    table = table.merge(tasks[[*_KEY, "title"]], on=_KEY).sort_values(["at", "change"], kind="stable")
    return table[["change", *_KEY, "title", "at", "note"]].reset_index(drop=True)
