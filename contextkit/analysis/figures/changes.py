"""What happened in a period."""

from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

import pandas as pd

from contextkit.analysis.figures.stats import count_categories, with_task
from contextkit.analysis.figures.weeks import clamp_to_now
from contextkit.analysis.filtering import as_of
from contextkit.analysis.parameters import When, is_bare_date, parse_moment, parse_since
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.tasks import EVENTS, KEY, NAMED
from contextkit.support.errors import UsageError
from contextkit.support.text import plural

MOVED_TO = {"finished": "done", "blocked": "blocked"}
_KINDS = c.category(("added", "finished", "rejected", "blocked", "cancelled"))
_NET_KINDS = c.category(("added", "finished", "rejected", "newly blocked"))
ACTIVITY: c.Schema = {
    "change": (_KINDS, "What happened to the task."),
    **NAMED,
    **c.pick(EVENTS, "at actor note escape"),
}
_CHANGES: c.Schema = {"change": (_NET_KINDS, ACTIVITY["change"][1]), **NAMED, **c.pick(EVENTS, "at note")}


class Period(NamedTuple):
    """The time after ``after``, up to and including ``end``. It is shown as beginning at ``start``."""

    start: datetime
    after: datetime
    end: datetime

    @property
    def previous(self) -> "Period":
        """The period of the same length just before."""
        length = self.end - self.after
        return Period(self.start - length, self.after - length, self.after)


class PeriodCounts(NamedTuple):
    """A plain count of what happened in a period.

    Attributes:
        added: Tasks that were created.
        finished: Moves to done, also of tasks that were sent back later.
        rejections: Times that QA sent a task back.
        escapes: Those of the rejections that came after a task was done.
        blocked: Moves to blocked.

    Example:
        >>> week = project.digest().counts
        >>> week.escapes <= week.rejections
        True
    """

    added: int
    finished: int
    rejections: int
    escapes: int
    blocked: int


def period_of(project: Tables, since: When | None, until: When | None = None) -> Period:
    """The period that a user names. It defaults to the view's own, and else to the last seven days."""
    zone, tick, end = project.timezone, timedelta.resolution, project.now
    if until is not None:
        end = min(end, parse_moment(until, "until", timezone=zone))
    if since is None and (start := project.selection.since):
        return Period(start, start - tick, max(start, end))
    start = parse_since("7d" if since is None else since, end, zone)
    if start > end:
        raise UsageError("the period ends before it starts")
    return Period(start, start - tick if since is not None and is_bare_date(since) else start, end)


def activity_in(project: Tables, period: Period) -> pd.DataFrame:
    """The rows of `activity`. A view's own period never hides what happened in another."""
    if (since := project.selection.since) and period.start < since:
        project = project._view(project.snapshot, replace(project.selection, since=None))

    def within(table: pd.DataFrame) -> pd.DataFrame:
        return table[clamp_to_now(project, table["at"]).between(period.after, period.end, inclusive="right")]

    added = within(project.tasks[list(NAMED)].assign(at=project.tasks["created_at"]))
    moves = with_task(within(project.events), project.tasks, "title")
    kinds = moves["to_status"].astype("str").replace("done", "finished").mask(moves["rejection"], "rejected")
    moves = moves.assign(change=kinds)[kinds.isin(_KINDS([]).categories)]
    table = pd.concat([added.assign(change="added", escape=False), moves], ignore_index=True)
    table["change"] = _KINDS(table["change"].tolist())
    return table[list(ACTIVITY)].sort_values("at", kind="stable", ignore_index=True)


def count_activity(table: pd.DataFrame) -> PeriodCounts:
    """The counts of an `activity` table."""
    n = count_categories(table["change"])
    return PeriodCounts(n["added"], n["finished"], n["rejected"], int(table["escape"].sum()), n["blocked"])


def repeated_changes(*tables: pd.DataFrame) -> frozenset[str]:
    """Which of ``finished`` and ``blocked`` happened to one task more than once, in any `activity` table."""
    again = {kind for table in tables for kind in table["change"][table.duplicated(["change", *KEY])]}
    return frozenset(again.intersection(MOVED_TO))


def moves_in_words(kind: str, number: int, repeated: frozenset[str]) -> str:
    """``3 finished``, which reads as tasks; so ``3 moves to done`` where a task is counted twice."""
    return f"{plural(number, 'move')} to {MOVED_TO[kind]}" if kind in repeated else f"{number:,} {kind}"


@c.returns(ACTIVITY)
def activity(project: Tables, since: When | None = None, until: When | None = None) -> pd.DataFrame:
    """Each time in a period that a task was added, finished, rejected, blocked or cancelled, oldest first.

    Args:
        since: A length such as ``7d``, a date, or a time after which the period begins. The default is the
            start of the view's own period, or else seven days.
        until: The period's last moment. The default is now.

    Example:
        >>> len(project.activity("30d").query("change == 'rejected'"))
        3
    """
    return activity_in(project, period_of(project, since, until))


@c.returns(_CHANGES)
def changes(project: Tables, since: When | None = None, until: When | None = None) -> pd.DataFrame:
    """How the board differs after a period: the tasks added, finished, rejected and newly blocked.

    Unlike in `activity`, a task is finished or newly blocked only if it still is so at the period's end.

    Args:
        since: A length such as ``7d``, a date, or a time after which the period begins. The default is the
            start of the view's own period, or else seven days.
        until: The period's last moment. The default is now.

    Example:
        >>> len(project.changes(since="2w").query("change == 'finished'"))
        6
    """
    period = period_of(project, since, until)
    view = project if period.end == project.now else as_of(project, period.end)
    table, events = activity_in(view, period), view.events.assign(id=view.events["task_id"])
    first_moves = events.loc[events["at"] > period.after, [*KEY, "from_status"]].drop_duplicates(KEY)
    state = table[KEY].merge(view.tasks[[*KEY, "status", "finished_at"]], how="left")
    state, kind = state.merge(first_moves, how="left"), table["change"]
    still_true = (kind == "finished") & (state["finished_at"] == table["at"])
    still_true |= (kind == "blocked") & (state["status"] == "blocked") & (state["from_status"] != "blocked")
    still_true &= ~table.duplicated([*KEY, "change"], keep="last")
    table = table[kind.isin(["added", "rejected"]) | still_true]
    names = table["change"].astype("str").replace("blocked", "newly blocked").tolist()
    return table.assign(change=_NET_KINDS(names))[list(_CHANGES)].reset_index(drop=True)
