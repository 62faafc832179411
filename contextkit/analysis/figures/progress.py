"""How far the running workflows have come, when they will finish, and what is about to go wrong."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from contextkit.analysis.figures.ageing import (
    AGE_BANDS,
    ageing,
    is_running,
    rows_with_idle_time,
    stuck,
    usual_cycle_times,
)
from contextkit.analysis.figures.dependencies import Key
from contextkit.analysis.figures.forecast import Forecaster
from contextkit.analysis.figures.qa import NO_FEEDBACK
from contextkit.analysis.figures.stats import share
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.scopes import WORKFLOWS
from contextkit.analysis.tables.tasks import KEY, NEUTRAL, TASKS
from contextkit.memory.loading import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.support.grouping import grouped
from contextkit.support.text import agreeing, format_duration, name_some, plural

_OFTEN_REJECTED = 2
_PROGRESS: c.Schema = {
    "scope": c.SCOPE,
    **c.pick(WORKFLOWS, "title owner status phase"),
    "done": (c.optional_count, "How many of its tasks are done. The counts are null if they cannot be read."),
    "open": (c.optional_count, "How many are neither done nor cancelled."),
    "cancelled": (c.optional_count, "How many are cancelled."),
    "stuck": (c.optional_count, "How many are stuck, the blocked ones included."),
    "share_done": (c.number, "The done tasks as a share of all that are not cancelled."),
    "p50": (c.time, "When the open tasks will be closed, with 50% confidence, if no new work is added."),
    "p85": (c.time, "The same with 85% confidence."),
    "note": (c.text, "Why there is no date, what the dates wait for, or which tasks they leave out."),
}
_AT_RISK: c.Schema = {
    "scope": c.SCOPE,
    "task": c.TASK_ID,
    **c.pick(TASKS, "title priority"),
    "why": (c.text, "What puts the task at risk."),
}


@c.returns(_PROGRESS)
def progress(project: Tables, *, seed: int = 0) -> pd.DataFrame:
    """Each workflow that is not done, cancelled or marked as history, with its tasks and finish dates.

    Args:
        seed: The seed of the forecasts, which are those of `forecast_finish`.

    Example:
        >>> project.progress().set_index("scope")["share_done"].round(2).head(1).to_dict()
        {'WF-0005': 0.67}
    """
    forecaster, stuck_in, rows = Forecaster(project, seed), Counter(stuck(project)["scope"]), []
    for scope in map(project.selection.apply, filter(is_running, project.whole_scopes)):
        n = Counter(task.status for task in scope.tasks)
        still_open = len(scope.tasks) - n["done"] - n["cancelled"]
        counts = (n["done"], still_open, n["cancelled"], stuck_in[scope.id]) if scope.store else (None,) * 4
        about = (scope.definition and scope.definition.title, scope.owner or NEUTRAL, scope.status)
        phase, done = scope.state and scope.state.phase, share(n["done"], n["done"] + still_open)
        rows.append((scope.id, *about, phase, *counts, done, *_finish_dates(forecaster, scope, still_open)))
    return c.frame(_PROGRESS, rows)


def _finish_dates(forecaster: Forecaster, scope: Scope, still_open: int) -> tuple[Any, Any, str | None]:
    """The columns ``p50``, ``p85`` and ``note``."""
    if not scope.store:
        return None, None, "Its tasks could not be read."
    if obstacle := forecaster.why_no_date(scope.id):
        return None, None, obstacle
    if not still_open:
        return None, None, "Nothing is open." if scope.tasks else "It has no tasks yet."
    if not (forecast := forecaster.finish(scope.id)).available:
        return None, None, forecast.basis
    p50, p85, _ = (date if pd.notna(date) else None for date in forecast.bands["date"])
    idle, awaited = [task for _, task in forecast.left_out], forecaster.awaited_by(scope.id)
    notes = [f"It waits for {name_some(awaited, 3)}."] if awaited else []
    notes += [f"Leaves out {plural(len(idle), 'idle task')}: {name_some(idle, 3)}."] if idle else []
    return p50, p85, (" ".join(notes) or None) if p85 else "It may take more than five years."


@c.returns(_AT_RISK)
def at_risk(project: Tables) -> pd.DataFrame:
    """The open tasks that are not stuck but may well become so, highest priority first.

    Such a task waits for a stuck one, was just sent back, has been rejected twice or more, or is older than
    half of the finished tasks were when they finished.

    Example:
        >>> project.at_risk().set_index("title").loc["Export results", "why"]
        'It waits for T-005, which is stuck'
    """
    stuck_keys = set(stuck(project.unnarrowed)[KEY].itertuples(index=False, name=None))
    active = {scope.id for scope in project.whole_scopes if scope.active}
    rows = [
        (*key, f"It {'; it '.join(causes)}")
        for key, causes in grouped(_risks(project, stuck_keys)).items()
        if key not in stuck_keys and key[0] in active
    ]
    table = c.frame(c.pick(_AT_RISK, "scope task why"), rows)
    table = table.merge(project.tasks[[*KEY, "title", "priority"]].rename(columns={"id": "task"}))
    return table[list(_AT_RISK)].sort_values("priority", kind="stable", ignore_index=True)


def _risks(project: Tables, stuck: set[Key]) -> Iterator[tuple[Key, str]]:
    links, usual = project.dependencies.dropna(subset="task_id"), usual_cycle_times(project)
    waits = links[~links["settled"] & ~links["status"].isin(CLOSED)][["scope", "task_id", "depends_on"]]
    held = (((scope, task), other) for scope, task, other in waits.to_numpy() if (scope, other) in stuck)
    for key, others in grouped(held).items():
        yield key, f"waits for {name_some(others, 3)}, which {agreeing(len(others), 'is', 'are')} stuck"
    for row in rows_with_idle_time(ageing(project)):
        key = row["scope"], row["id"]
        if row["cycles"] > _OFTEN_REJECTED:
            yield key, f"was rejected {row['cycles'] - 1} times"
        if row["band"] in AGE_BANDS[1:]:
            age, median = format_duration(row["age"]), format_duration(usual[50])
            yield key, f"was started {age} ago, and half of all tasks take {median} at most"
            if row["idle"] > usual[50]:
                idle, limit = format_duration(row["idle"]), format_duration(usual[85])
                yield key, f"has not moved for {idle}, and counts as stuck at {limit}"
        if row["sent_back"]:
            yield key, f"was sent back: {row['note'] or NO_FEEDBACK}"
