"""Seeded Monte Carlo forecasts. docs/concepts.md gives the method and how well it has held."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from contextkit.analysis.figures.ageing import is_open
from contextkit.analysis.figures.dependencies import awaited_workflows
from contextkit.analysis.figures.stats import DAY, PERCENTILES, in_units
from contextkit.analysis.figures.survival import Floats, remaining_times
from contextkit.analysis.figures.weeks import clamp_to_now
from contextkit.analysis.parameters import When, parse_moment, parse_zone
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.support.errors import UsageError
from contextkit.support.grouping import grouped
from contextkit.support.percentile import nearest_rank
from contextkit.support.text import name_some, plural

TRIALS = 2000
RECENT_DAYS = 84
LEAST_DAYS = 14
LEAST_FINISHED = 10
HORIZON_DAYS = 1820
IDLE = "idle for over twice as long as any that ever closed"
_FINISH: c.Schema = {
    "confidence": (c.count, "How likely it is, in percent, that the answer holds."),
    "date": (c.time, "When the tasks will be closed; null if not within five years."),
    "days": (c.number, "How many days from now that is."),
}
_COUNT: c.Schema = {
    "confidence": _FINISH["confidence"],
    "tasks": (c.count, "How many tasks will be finished at least."),
}


@dataclass(frozen=True)
class Forecast:
    """An answer at 50, 85 and 95% confidence, or the reason why there is none.

    Attributes:
        question: What was asked, with what the answer assumes.
        bands: A DataFrame with a row for each ``confidence``, and either ``date`` and ``days``, or
            ``tasks``. It is empty when there is no forecast.
        basis: What the forecast rests on, or why there is none.
        assumes: A sentence on the work that is not there yet.
        trials: The result of each trial, in days or tasks.
        left_out: The scope and id of each open task that is idle, or in a workflow that is held up.
        timezone: The zone in which `answers` gives its dates.

    Example:
        >>> list(project.forecast_finish().bands)
        ['confidence', 'date', 'days']
    """

    question: str
    bands: pd.DataFrame
    basis: str
    assumes: str
    trials: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    left_out: tuple[tuple[str, str], ...] = ()
    timezone: str = "UTC"

    @property
    def available(self) -> bool:
        """Whether there was something to forecast, and enough history for it.

        Example:
            >>> project.forecast_count(30).available
            True
        """
        return not self.bands.empty

    def answers(self) -> dict[int, str]:
        """The forecast in words.

        Returns:
            Each confidence level with its answer, such as ``by 2026-10-12`` or ``at least 14``.

        Example:
            >>> list(project.forecast_count(30).answers())
            [50, 85, 95]
        """
        if "tasks" in self.bands:
            words = [f"at least {tasks:,}" for tasks in self.bands["tasks"]]
        else:
            words = [
                f"by {day.tz_convert(self.timezone):%Y-%m-%d}" if pd.notna(day) else "not within five years"
                for day in self.bands["date"]
            ]
        return dict(zip(self.bands["confidence"].tolist(), words, strict=True))

    def __repr__(self) -> str:
        lines = [f"  {level}% likely: {answer}" for level, answer in self.answers().items()]
        return "\n".join([self.question, *lines, self.basis])


def forecast_finish(project: Tables, scope: str | None = None, *, seed: int = 0) -> Forecast:
    """When the tasks that are open now will all be closed, if no new work is added.

    One scope has too little history of its own, so its tasks are forecast at the pace of the rest: that of
    all in view, or of all that was loaded when the view holds nothing else. Cancelled workflows are left out.
    A blocked workflow has no date, and none is dated before a workflow that it waits for.

    Args:
        scope: The id, slug or path of the one workflow or batch to forecast.
        seed: The same seed and history give the same answer.

    Returns:
        A `Forecast` whose ``bands`` have ``confidence``, ``date`` and ``days``.

    Example:
        >>> project.forecast_finish("WF-0001").question.endswith("if no new work is added?")
        True
    """
    chosen = only_scope(project) if scope is None else project.scope(scope).id
    return Forecaster(project, seed).finish(chosen)


def only_scope(project: Tables) -> str | None:
    """The scope of a view that was narrowed to one."""
    is_one = project.selection.scopes is not None and len(project.whole_scopes) == 1
    return project.whole_scopes[0].id if is_one else None


class Forecaster:
    """Finish dates for any number of a project's scopes, from one reading of its history."""

    def __init__(self, project: Tables, seed: int) -> None:
        if only_scope(project):
            project = project._view(project.snapshot, replace(project.selection, scopes=None, owners=None))
        _generator(seed)
        self._project, self._seed, self._tasks = project, seed, project.tasks[["scope", "id"]]
        self._daily, self._basis = _recent_throughput(project)
        self._open = np.flatnonzero(is_open(project))
        self._open_by_scope = self._tasks.iloc[self._open].groupby("scope").indices
        self._capacity: dict[int, Floats] = {}
        self._scopes = {scope.id: scope for scope in project.snapshot.scopes}
        links = awaited_workflows(project.unnarrowed)[["scope", "depends_on"]]
        self._awaited: dict[str, list[str]] = grouped(links.to_numpy())
        self._waits: dict[str, Floats] | None = None

    def finish(self, scope: str | None) -> Forecast:
        """The forecast for one scope's open tasks, or for all."""
        project, where = self._project, f" of {scope}" if scope else ""
        rows = self._open[self._open_by_scope.get(scope, [])] if scope else self._open
        days, skipped, tasks, basis = np.empty(0), rows[:0], "the open tasks", self._basis
        if not len(rows):
            basis = "No open task could be read." if project.unreadable else "Nothing is open."
        elif scope and (obstacle := self.why_no_date(scope)):
            basis, skipped = obstacle, rows
        elif self._daily is not None:
            held = [] if scope else [name for name in self._open_by_scope if self.why_no_date(str(name))]
            is_held = self._tasks["scope"].iloc[rows].isin(held).to_numpy()
            is_dormant = remaining_times(project).is_dormant(rows) & ~is_held
            skipped, moving = rows[is_held | is_dormant], rows[~(is_held | is_dormant)]
            tasks = f"the {plural(len(rows), 'open task')}"
            causes = {IDLE: is_dormant, f"held up in {name_some(list(map(str, held)), 3)}": is_held}
            why = "; ".join(
                f"{plural(int(n.sum()), 'task')} {words}" for words, n in causes.items() if n.any()
            )
            if not len(moving):
                basis = f"History cannot tell: {why}."
            else:
                days = self._after_awaited(scope, moving, self._trial_days(moving))
                if len(skipped):
                    tasks, basis = f"{len(moving):,} of {tasks}", f"{basis} Left out: {why}."
                if awaited := self.awaited_by(scope or ""):
                    basis += f" It waits for {name_some(awaited, 3)}."
        ranks = [(level, float(nearest_rank(days, level))) for level in PERCENTILES if len(days)]
        bands = [
            (level, project.now + timedelta(n), n) if n <= HORIZON_DAYS else (level, None, None)
            for level, n in ranks
        ]
        return Forecast(
            f"When will {tasks}{where} be closed, if no new work is added?",
            c.frame(_FINISH, bands),
            basis,
            "This covers only the tasks that are open now. Work that is added later will move the date.",
            days,
            tuple(map(tuple, self._tasks.iloc[skipped].to_numpy())) if len(skipped) else (),
            project.timezone,
        )

    def why_no_date(self, name: str) -> str | None:
        """Why no date can be given for a workflow, whatever the pace: a blocker, or a wait with no end."""
        scope = self._scopes[name]
        if (blockers := scope.state.blockers if scope.state else ()) or scope.status == "blocked":
            return f"It has no date while it is blocked{': ' if blockers else ''}{name_some(blockers, 3)}."
        awaited = self.awaited_by(name) if self._daily is not None else ()
        undated = [other for other in awaited if other not in self._awaited_days()]
        return f"It waits for {name_some(undated, 3)}, for which no date can be given." if undated else None

    def _awaited_days(self) -> dict[str, Floats]:
        """The trials of each awaited workflow that has a date. One that waits in a circle has none."""
        if self._waits is None and self._project.unnarrowed is not self._project:
            self._waits = Forecaster(self._project.unnarrowed, self._seed)._awaited_days()
        if self._waits is None:
            self._waits, order = {}, TopologicalSorter(self._awaited)
            with suppress(CycleError):
                order.prepare()
            while order.is_active():
                for name in order.get_ready():
                    if (scope := self._scopes.get(name)) and scope.tasks and not self.why_no_date(name):
                        if name not in self._open_by_scope:
                            self._waits[name] = self._after_awaited(name, self._open[:0], np.zeros(TRIALS))
                        elif len(days := self.finish(name).trials):
                            self._waits[name] = days
                    order.done(name)
        return self._waits

    def _after_awaited(self, scope: str | None, rows: Any, days: Floats) -> Floats:
        """No trial ends before what is waited for, and a task that has yet to start then takes its time."""
        if scope is None:
            waiting = (self.finish(name).trials for name in self._awaited if name in self._open_by_scope)
            return reduce(np.maximum, filter(len, waiting), days)
        if not (awaited := self.awaited_by(scope)):
            return days
        random, tasks = _generator(self._seed), self._project.tasks
        start = reduce(np.maximum, (random.permutation(self._awaited_days()[name]) for name in awaited))
        cycle_times = in_units(tasks["cycle_time"].dropna()).to_numpy()
        unstarted = int((tasks["status"].iloc[rows] == "backlog").sum()) if len(cycle_times) else 0
        work = reduce(
            np.maximum, (random.choice(cycle_times, TRIALS) for _ in range(unstarted)), np.zeros(TRIALS)
        )
        return np.sort(np.ceil(np.maximum(days, start + work)))

    def awaited_by(self, scope: str) -> list[str]:
        """The unfinished workflows that a scope waits for."""
        return self._awaited.get(scope, [])

    def _trial_days(self, rows: Any) -> Floats:
        """Each trial's later of two times: the slowest task's, and that in which the pace clears them all."""
        random, count = _generator(self._seed), len(rows)
        slowest = remaining_times(self._project).slowest(rows, TRIALS, random)
        if count not in self._capacity:  # As many tasks leave the generator in the same state.
            self._capacity[count] = _days_to_finish(count, *_simulate(self._daily, HORIZON_DAYS, random))
        return np.sort(np.ceil(np.maximum(self._capacity[count], slowest)))


def forecast_count(project: Tables, by: When | int, *, seed: int = 0) -> Forecast:
    """How many tasks will be finished by a date, if new work keeps arriving as it has.

    Args:
        by: A date, or a number of days from now.
        seed: The same seed and history give the same answer.

    Returns:
        A `Forecast` whose ``bands`` have ``confidence`` and ``tasks``.

    Example:
        >>> list(project.forecast_count(by=30).bands)
        ['confidence', 'tasks']
    """
    days = by
    if not isinstance(days, int):
        days = (parse_moment(days, "by", end_of_day=True, timezone=project.timezone) - project.now).days
    if not 1 <= days <= HORIZON_DAYS:
        raise UsageError(f"a forecast reaches 1 to {HORIZON_DAYS} days ahead, not {days}")
    end = (project.now + timedelta(days)).astimezone(parse_zone(project.timezone))
    daily, basis = _recent_throughput(project)
    totals = np.empty(0)
    if daily is not None:
        weeks, picks = _simulate(daily, days, _generator(seed))
        last_days = weeks[picks[:, -1], : (days - 1) % 7 + 1]
        totals = np.sort(weeks.sum(axis=1)[picks[:, :-1]].sum(axis=1) + last_days.sum(axis=1))[::-1]
    return Forecast(
        f"How many tasks will be finished by {end:%Y-%m-%d}, if new work keeps arriving?",
        c.frame(_COUNT, [(level, nearest_rank(totals, level)) for level in PERCENTILES if len(totals)]),
        basis,
        "This counts tasks that do not exist yet, so it can be more than are open now.",
        totals.astype(float),
    )


def _generator(seed: int) -> np.random.Generator:
    if seed < 0:
        raise UsageError(f"seed should be 0 or more, not {seed}")
    return np.random.default_rng(seed)


def _recent_throughput(project: Tables) -> tuple[Any, str]:
    """Tasks finished on each recent day, oldest first, or None with the reason."""
    tasks = project.tasks
    first = tasks["started_at"].min()
    start = max(first, project.selection.since or first) if pd.notna(first) else project.now
    days = max(0, min(RECENT_DAYS, (project.now - start).days))
    finished = clamp_to_now(project, tasks["finished_at"].dropna())
    ago = ((project.now - finished) // DAY).to_numpy(dtype=np.int64)
    daily = np.bincount(ago[ago < days], minlength=days)[::-1]
    found = f"{plural(int(daily.sum()), 'task')} finished in the last {plural(days, 'day')}"
    if days < LEAST_DAYS or daily.sum() < LEAST_FINISHED:
        needs = f"a forecast needs {LEAST_FINISHED} tasks finished over {LEAST_DAYS} days or more"
        return None, f"Too little history: {needs}" + (f", and has {found}." if days >= LEAST_DAYS else ".")
    return daily, f"From {TRIALS:,} trials on {found}."


def _simulate(daily: Any, days: int, random: np.random.Generator) -> tuple[Any, Any]:
    """The past's weeks, and which follow each other in each trial. Whole weeks keep busy spells together.

    Each trial first resamples the weeks that it may draw from, since a few weeks only hint at the true pace.
    """
    weeks = daily[len(daily) % 7 :].reshape(-1, 7).astype(np.int32)
    pools = random.integers(len(weeks), size=(TRIALS, len(weeks)))
    picks = np.take_along_axis(pools, random.integers(len(weeks), size=(TRIALS, -(-days // 7))), axis=1)
    return weeks, picks


def _days_to_finish(count: int, weeks: Any, picks: Any) -> Floats:
    """In each trial, the day on which so many tasks are finished; infinite if that is past the horizon."""
    sizes, trials = weeks.sum(axis=1), np.arange(TRIALS)
    totals = sizes[picks].cumsum(axis=1)
    week = (totals >= count).argmax(axis=1)
    before = totals[trials, week] - sizes[picks[trials, week]]
    day = (before[:, None] + weeks[picks[trials, week]].cumsum(axis=1) >= count).argmax(axis=1)
    days: Floats = np.where(totals[:, -1] >= count, week * 7 + day + 1.0, np.inf)
    return days
