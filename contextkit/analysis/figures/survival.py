"""How much longer an open task will take, judged by the tasks that were once in its status."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from contextkit.analysis.figures.ageing import closing_times, current_stays, is_open, stay_rows
from contextkit.analysis.figures.stats import in_units
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables.view import cached
from contextkit.memory.models.base import CLOSED

Floats = np.ndarray[Any, np.dtype[np.float64]]
_LEAST_ALIKE = 10
_DORMANT, _LEAST_DORMANT_DAYS = 2, 30
"""A task is dormant once it has waited twice as long as any task that closed, and a month at least."""


class _SurvivalCurve:
    """The share of tasks still open at each number of days after which one closed."""

    def __init__(self, lasted: Floats, has_closed: Any) -> None:
        """Kaplan-Meier, with one more task at risk than was seen, so some chance lies past the record."""
        order = np.argsort(lasted, kind="stable")
        closed = has_closed[order]
        self.days = lasted[order][closed]
        self.surviving = np.cumprod(1 - closed / np.arange(len(order) + 1, 1, -1))[closed]
        self._ascending = -self.surviving

    @cached_property
    def _tail(self) -> float:
        slowest = self.days[len(self.days) * 4 // 5 :]
        return float((slowest - slowest[0]).mean())

    def remaining(self, elapsed: float, draws: Floats) -> Floats:
        """Days still to go for uniform draws. Past the record, waits thin out as the slowest fifth did."""
        if not len(self.days):  # Each task that closed was recorded after the fact, and shows no wait.
            return np.zeros_like(draws)
        passed = int(np.searchsorted(self.days, elapsed, side="right"))
        shares = (1 - draws) * (self.surviving[passed - 1] if passed else 1.0)
        picks = np.searchsorted(self._ascending, -shares)
        beyond = max(elapsed, self.days[-1]) - self._tail * np.log(shares / self.surviving[-1])
        seen = self.days[np.minimum(picks, len(self.days) - 1)]
        to_go: Floats = np.where(picks < len(self.days), seen, beyond) - elapsed
        return to_go


class RemainingTimes:
    """What a project's history says about how long its open tasks will still take."""

    def __init__(self, project: Tables) -> None:
        stays, rows = project.stays, stay_rows(project)
        closed_at = closing_times(project).array.take(rows)
        has_closed = ~pd.isna(closed_at)
        is_waiting = ~stays["status"].isin(CLOSED).to_numpy()
        is_usable = is_waiting & (has_closed | is_open(project).to_numpy()[rows])
        lasted = in_units(pd.Series(closed_at).fillna(project.now) - stays["entered_at"]).to_numpy()
        self._limit = max(_DORMANT * lasted[is_usable & has_closed].max(initial=0), _LEAST_DORMANT_DAYS)
        self._waited = in_units(project.now - current_stays(project)["entered_at"]).fillna(0).to_numpy()
        self._statuses = project.tasks["status"].cat.codes.to_numpy()
        self._curves = {}
        for code in np.unique(self._statuses):
            alike = is_usable & (stays["status"].cat.codes.to_numpy() == code)
            alike = alike if (alike & has_closed).sum() >= _LEAST_ALIKE else is_usable
            used = alike & (lasted <= self._limit)
            self._curves[code] = _SurvivalCurve(lasted[used], has_closed[used])

    def is_dormant(self, rows: Any) -> Any:
        """For these rows of the tasks table, whether each has waited too long for history to tell."""
        return self._waited[rows] >= self._limit

    def slowest(self, rows: Any, trials: int, random: np.random.Generator) -> Floats:
        """In each trial, the days that the slowest of these tasks needs."""
        slowest = np.zeros(trials)
        for row in rows[np.argsort(self._statuses[rows], kind="stable")]:
            days = self._curves[self._statuses[row]].remaining(self._waited[row], random.random(trials))
            np.maximum(slowest, days, out=slowest)
        return slowest


@cached
def remaining_times(project: Tables) -> RemainingTimes:
    """The one that all forecasts of a view share."""
    return RemainingTimes(project)
