"""The ``tasks`` and ``events`` tables. Tasks are built by column: row by row, a load takes 14% longer."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.view import Rows, View, table
from contextkit.memory.loading import Scope
from contextkit.memory.models.base import STATUSES

_WORKING, _DONE = STATUSES.index("working"), STATUSES.index("done")
_NO_TIME = np.timedelta64(0, "us")

NEUTRAL = "neutral"
"""The owner of work that has none. It is not null, since pandas leaves nulls out of a grouping."""
TASKS: c.Schema = {
    "scope": c.SCOPE,
    "id": c.TASK_ID,
    "title": (c.text, "The task's title."),
    "status": (c.status, "The task's recorded status. Events never decide it."),
    "priority": (c.priority, "The task's priority. P0 is the most urgent."),
    "owner": (c.text, "The business or operation that owns the scope, or `neutral`."),
    "created_at": (c.time, "When the task was added."),
    "updated_at": (c.time, "When the task last changed."),
    "started_at": (c.time, "The task's first move to working; null without one."),
    "finished_at": (c.time, "A done task's last move to done; null if its events do not end there."),
    "lead_time": (c.duration, "From the task's creation to its finish."),
    "cycle_time": (c.duration, "From the task's first move to working to its finish, over all its cycles."),
    "cycles": (c.count, "The number of attempts: one more than the task's rejections."),
    "rejections": (c.count, "How many times QA sent work back."),
    "escapes": (c.count, "How many of the rejections came after the task had been marked done."),
    "reworks": (c.count, "How many moves went from testing back to working without a rejection."),
    "judged": (c.flag, "Whether the task has been rejected or moved to done."),
    "first_pass": (c.flag, "Whether the task is judged and was never rejected."),
    "event_count": (c.count, "How many moves are recorded for the task."),
    "disagrees": (c.flag, "Whether the task's last event ends in another status than the recorded one."),
    "clock_skew": (c.flag, "Whether the task ends before it starts. That duration is then null."),
    "batch_id": (c.text, "The batch label on the task, if it has one."),
    "depends_on": (c.texts, "The ids of the tasks in the same scope that it waits for."),
    "acceptance": (c.texts, "The acceptance criteria."),
    "touch_hints": (c.texts, "The paths that the work is expected to change."),
    "evidence_refs": (c.texts, "The task's current evidence references."),
    "report_refs": (c.texts, "The report files that the task cites."),
}
KEY = ["scope", "id"]
NAMED = c.pick(TASKS, "scope id title")
"""The columns with which every list of tasks begins."""
LISTED = c.pick(TASKS, "scope id title status priority")
EVENTS: c.Schema = {
    "scope": c.SCOPE,
    "id": (c.text, "The event's id within its scope."),
    "task_id": c.TASK_ID,
    "revision": (c.count, "The store's revision that the move made. This orders events, not the clock."),
    "at": (c.time, "When it happened."),
    "from_status": (c.status, "The status that the task left."),
    "to_status": (c.status, "The status that the task entered."),
    "actor": (c.text, "Who made the move, by their own account."),
    "rejection": (c.flag, "Whether QA sent the task back, which starts its next cycle."),
    "escape": (c.flag, "Whether this is the rejection of a task that had been marked done."),
    "rework": (c.flag, "Whether the task went from testing back to working within one cycle."),
    "note": (c.text, "The note given with the move, such as QA's feedback or the cause of a block."),
    "evidence_refs": (c.texts, "The evidence offered with the move."),
    "report_refs": (c.texts, "The report files cited with the move."),
}


@table(EVENTS)
def events_table(view: View) -> Rows:
    """One row per move of a task.

    Example:
        >>> project.events["actor"].value_counts().head(2).to_dict()
        {'agent-2': 71, 'developer': 54}
    """
    for scope in view._in_view:
        for e in sorted(scope.events, key=attrgetter("revision")):
            move = (e.revision, e.at, e.from_status, e.to_status, e.actor)
            flags = (e.is_rejection, e.is_escape, e.is_rework)
            yield scope.id, e.id, e.task_id, *move, *flags, e.note, e.evidence_refs, e.report_refs


@table(TASKS)
def tasks_table(view: View) -> pd.DataFrame:
    """One row per task. Its key is (scope, id).

    Example:
        >>> project.tasks.query("status == 'blocked'")["title"].tolist()
        ['Page the results']
    """
    scopes, events = view._in_view, events_table(view)
    tasks = [task for scope in scopes for task in scope.tasks]
    sizes = [len(scope.tasks) for scope in scopes]
    ids = c.text([task.id for task in tasks])
    status = c.status([task.status for task in tasks])
    created = c.time([task.created_at for task in tasks])
    cells = {
        "scope": c.repeated([scope.id for scope in scopes], sizes),
        "id": ids,
        "title": c.text([task.title for task in tasks]),
        "status": status,
        "priority": c.priority([task.priority for task in tasks]),
        "owner": c.repeated([scope.owner or NEUTRAL for scope in scopes], sizes),
        "created_at": created,
        "updated_at": c.time([task.updated_at for task in tasks]),
        **_history_columns(_task_rows(scopes, ids, events), events, status.codes, created),
        "batch_id": c.text([task.batch_id for task in tasks]),
        "depends_on": c.texts([task.depends_on for task in tasks]),
        "acceptance": c.texts([task.acceptance for task in tasks]),
        "touch_hints": c.texts([task.touch_hints for task in tasks]),
        "evidence_refs": c.texts([task.evidence_refs for task in tasks]),
        "report_refs": c.texts([task.report_refs for task in tasks]),
    }
    return pd.DataFrame(cells, copy=False)


def _scope_rows(sizes: Sequence[int]) -> Any:
    """For each row of a table with so many rows for each scope, the position of its scope."""
    return np.repeat(np.arange(len(sizes)), sizes)


def _task_rows(scopes: Sequence[Scope], ids: Any, events: pd.DataFrame) -> Any:
    """For each row of the events table, the row of its task. A scope and an id make one number."""
    codes, names = ids.factorize()
    moved = pc.index_in(pa.array(events["task_id"].array), pa.array(names)).to_numpy()
    keys = _scope_rows([len(scope.tasks) for scope in scopes]) * len(names) + codes
    event_keys = _scope_rows([len(scope.events) for scope in scopes]) * len(names) + moved
    return pd.Index(keys).get_indexer(event_keys)


def _history_columns(rows: Any, events: pd.DataFrame, status: Any, created: Any) -> dict[str, Any]:
    size, order = len(status), np.arange(len(rows))
    target, at = events["to_status"].cat.codes.to_numpy(), events["at"].array

    def tally(which: Any) -> Any:
        return np.bincount(rows[np.asarray(which)], minlength=size)

    last, first_work = np.full(size, -1), np.full(size, len(rows))
    np.maximum.at(last, rows, order)
    np.minimum.at(first_work, rows[target == _WORKING], order[target == _WORKING])
    disagrees = (last >= 0) & (np.append(target, -1)[last] != status)
    started = at.take(np.where(first_work < len(rows), first_work, -1), allow_fill=True)
    finished = at.take(np.where((status == _DONE) & ~disagrees, last, -1), allow_fill=True)
    lead, cycle = np.array(finished - created), np.array(finished - started)
    skewed = (lead < _NO_TIME) | (cycle < _NO_TIME)
    rejections = tally(events["rejection"])
    judged = (rejections > 0) | (tally(target == _DONE) > 0)
    return {
        "started_at": started,
        "finished_at": finished,
        "lead_time": np.where(lead < _NO_TIME, np.timedelta64("NaT"), lead),
        "cycle_time": np.where(cycle < _NO_TIME, np.timedelta64("NaT"), cycle),
        "cycles": rejections + 1,
        "rejections": rejections,
        "escapes": tally(events["escape"]),
        "reworks": tally(events["rework"]),
        "judged": judged,
        "first_pass": judged & (rejections == 0),
        "event_count": np.bincount(rows, minlength=size),
        "disagrees": disagrees,
        "clock_skew": skewed,
    }
