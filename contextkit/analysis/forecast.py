"""Seeded Monte Carlo forecasts. docs/forecasts.md gives the method and how well it has held."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from contextkit.analysis.moments import When, parse_moment
from contextkit.analysis.stats import DAY, LEVELS, nearest_rank
from contextkit.analysis.survival import Floats, slowest_task
from contextkit.errors import UsageError
from contextkit.loading.lookup import pick_scope
from contextkit.models.base import CLOSED
from contextkit.tables import Tables, columns
from contextkit.text import plural

TRIALS = 2000
RECENT_DAYS = 84
LEAST_DAYS = 14
LEAST_FINISHED = 10
HORIZON_DAYS = 1820


@dataclass(frozen=True)
class Forecast:
    """An answer at 50, 85 and 95% confidence, or the reason why there is none."""

    question: str
    bands: pd.DataFrame
    """Columns ``confidence`` and either ``date`` and ``days``, or ``tasks``. Empty without a forecast."""
    basis: str
    """What the forecast rests on, or why there is none."""
    trials: Floats = field(default_factory=lambda: np.empty(0), repr=False)
    left_out: tuple[tuple[str, str], ...] = ()
    """Scope and id of open tasks that have been idle too long for history to say anything about them."""

    @property
    def available(self) -> bool:
        """Whether there was something to forecast, and enough history for it."""
        return not self.bands.empty

    def answers(self) -> dict[int, str]:
        """Each confidence level with its answer in words."""
        if "tasks" in self.bands:
            words = [f"at least {tasks:,}" for tasks in self.bands["tasks"]]
        else:
            words = [
                f"by {day:%Y-%m-%d}" if pd.notna(day) else "not within five years"
                for day in self.bands["date"]
            ]
        return dict(zip(self.bands["confidence"].tolist(), words, strict=True))

    def __repr__(self) -> str:
        lines = [f"  {level}% likely: {answer}" for level, answer in self.answers().items()]
        return "\n".join([self.question, *lines, self.basis])


def forecast_finish(project: Tables, scope: str | None = None, *, seed: int = 0) -> Forecast:
    """When the tasks that are open now will all be closed. Work added later is not included.

    With ``scope``, only its tasks are forecast, but from the history of everything in view.
    """
    tasks = project.tasks
    is_open = ~tasks["status"].isin(CLOSED)
    where = ""
    if scope is not None:
        picked = pick_scope(project.snapshot.layout, project.whole_scopes, scope)
        is_open &= tasks["scope"] == picked.id
        where = f" of {picked.id}"
    daily, basis = _recent_throughput(project)
    schema = {"confidence": columns.count, "date": columns.time, "days": columns.number}
    if not is_open.any() or daily is None:
        nothing = "No open task could be read." if project.unreadable else "Nothing is open."
        question = f"When will the open tasks{where} be closed?"
        return Forecast(question, columns.frame(schema, []), basis if is_open.any() else nothing)
    random = _generator(seed)
    slowest, dormant = slowest_task(project, is_open, TRIALS, random)
    left_out = tuple(map(tuple, tasks.loc[dormant, ["scope", "id"]].to_numpy()))
    count, total = int(is_open.sum()) - len(dormant), plural(int(is_open.sum()), "open task")
    question = f"When will {f'{count:,} of ' if dormant and count else ''}the {total}{where} be closed?"
    idle = f"{plural(len(dormant), 'task')} idle for over twice as long as any that ever closed"
    if not count:
        return Forecast(
            question, columns.frame(schema, []), f"History cannot tell: {idle}.", left_out=left_out
        )
    reached = _simulate(daily, HORIZON_DAYS, random).cumsum(axis=1) >= count
    capacity = np.where(reached[:, -1], reached.argmax(axis=1) + 1.0, np.inf)
    days = np.sort(np.ceil(np.maximum(capacity, slowest)))
    ranks = [(level, float(nearest_rank(days, level))) for level in LEVELS]
    rows = [
        (level, project.now + timedelta(n), n) if n <= HORIZON_DAYS else (level, None, None)
        for level, n in ranks
    ]
    basis += f" Left out: {idle}." if dormant else ""
    return Forecast(question, columns.frame(schema, rows), basis, days, left_out)


def forecast_count(project: Tables, by: When | int, *, seed: int = 0) -> Forecast:
    """How many tasks will be finished by a date or within so many days, if work keeps arriving as it has."""
    days = by if isinstance(by, int) else (parse_moment(by, "by", end_of_day=True) - project.now).days
    if not 1 <= days <= HORIZON_DAYS:
        raise UsageError(f"a forecast reaches 1 to {HORIZON_DAYS} days ahead, not {days}")
    schema = {"confidence": columns.count, "tasks": columns.count}
    question = f"How many tasks will be finished by {project.now + timedelta(days):%Y-%m-%d}?"
    daily, basis = _recent_throughput(project)
    if daily is None:
        return Forecast(question, columns.frame(schema, []), basis)
    totals = np.sort(_simulate(daily, days, _generator(seed)).sum(axis=1))[::-1]
    rows = [(level, nearest_rank(totals, level)) for level in LEVELS]
    return Forecast(question, columns.frame(schema, rows), basis, totals.astype(float))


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
    ago = ((project.now - tasks["finished_at"].dropna()) // DAY).to_numpy(dtype=np.int64)
    daily = np.bincount(ago[(ago >= 0) & (ago < days)], minlength=days)[::-1]
    found = f"{plural(int(daily.sum()), 'task')} finished in the last {plural(days, 'day')}"
    if days < LEAST_DAYS or daily.sum() < LEAST_FINISHED:
        needs = f"a forecast needs {LEAST_FINISHED} tasks finished over {LEAST_DAYS} days or more"
        return None, f"Too little history: {needs}" + (f", and has {found}." if days >= LEAST_DAYS else ".")
    return daily, f"From {TRIALS:,} trials on {found}."


def _simulate(daily: Any, days: int, random: np.random.Generator) -> Any:
    """Futures built from whole weeks of the past, which keeps weekends and busy spells together.

    Each trial first resamples the weeks that it may draw from, since a few weeks only hint at the true pace.
    """
    weeks = daily[len(daily) % 7 :].reshape(-1, 7).astype(np.int32)
    pools = random.integers(len(weeks), size=(TRIALS, len(weeks)))
    picks = np.take_along_axis(pools, random.integers(len(weeks), size=(TRIALS, -(-days // 7))), axis=1)
    return weeks[picks].reshape(TRIALS, -1)[:, :days]
