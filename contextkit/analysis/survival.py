"""How much longer an open task will take, judged by the tasks that were once in its status."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from contextkit.analysis.flow import closing_times, current_stays, stay_rows
from contextkit.analysis.stats import in_units
from contextkit.models.base import CLOSED
from contextkit.tables import Tables

Floats = np.ndarray[Any, np.dtype[np.float64]]
_LEAST_ALIKE = 10
_DORMANT, _LEAST_DORMANT_DAYS = 2, 30
"""A task is dormant once it has waited twice as long as any task that closed, and a month at least."""


@dataclass(frozen=True)
class _Curve:
    """The share of tasks still open at each number of days after which one closed."""

    days: Floats
    surviving: Floats

    @classmethod
    def fit(cls, lasted: Floats, has_closed: Any) -> "_Curve":
        """Kaplan-Meier, with one more task at risk than was seen, so some chance lies past the record."""
        order = np.argsort(lasted, kind="stable")
        closed = has_closed[order]
        return cls(lasted[order][closed], np.cumprod(1 - closed / np.arange(len(order) + 1, 1, -1))[closed])

    def remaining(self, elapsed: float, draws: Floats) -> Floats:
        """Days still to go for uniform draws. Past the record, waits thin out as the slowest fifth did."""
        passed = int(np.searchsorted(self.days, elapsed, side="right"))
        shares = (1 - draws) * (self.surviving[passed - 1] if passed else 1.0)
        picks = np.searchsorted(-self.surviving, -shares)
        slowest = self.days[len(self.days) * 4 // 5 :]
        beyond = max(elapsed, self.days[-1]) - (slowest - slowest[0]).mean() * np.log(
            shares / self.surviving[-1]
        )
        return (
            np.where(picks < len(self.days), self.days[np.minimum(picks, len(self.days) - 1)], beyond)
            - elapsed
        )


def slowest_task(
    project: Tables, is_open: "pd.Series[bool]", trials: int, random: np.random.Generator
) -> tuple[Floats, list[Any]]:
    """In each trial, the days that the slowest of these tasks needs; and the row labels of dormant ones."""
    tasks, stays, rows = project.tasks, project.stays, stay_rows(project)
    closed_at = closing_times(project).array.take(rows)
    has_closed = ~pd.isna(closed_at)
    is_usable = (has_closed | ~tasks["status"].isin(CLOSED).to_numpy()[rows]) & ~stays["status"].isin(CLOSED)
    lasted = in_units(pd.Series(closed_at).fillna(project.now) - stays["entered_at"]).to_numpy()
    limit = max(_DORMANT * lasted[is_usable & has_closed].max(initial=0), _LEAST_DORMANT_DAYS)
    waited = in_units(project.now - current_stays(project)["entered_at"]).fillna(0)[is_open]
    slowest = np.zeros(trials)
    for status, waits in waited[waited < limit].groupby(tasks["status"], observed=True):
        alike = (is_usable & (stays["status"] == status)).to_numpy()
        if (alike & has_closed).sum() < _LEAST_ALIKE:
            alike = is_usable.to_numpy()
        curve = _Curve.fit(lasted[alike & (lasted <= limit)], has_closed[alike & (lasted <= limit)])
        for elapsed in waits:
            np.maximum(slowest, curve.remaining(elapsed, random.random(trials)), out=slowest)
    return slowest, waited.index[waited >= limit].tolist()
