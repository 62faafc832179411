"""Shares, percentiles and groups. What cannot be measured is None, never zero."""

import json
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from contextkit.analysis.tables.export import plain_values, to_json
from contextkit.analysis.tables.tasks import KEY
from contextkit.support.percentile import nearest_rank

PERCENTILES = (50, 85, 95)
HOUR = pd.Timedelta(hours=1)
DAY = pd.Timedelta(days=1)
Grouping = Literal["scope", "owner", "priority"]


class Total(NamedTuple):
    """A sum of durations, with what it rests on.

    Attributes:
        duration: The sum, or None if nothing could be measured.
        measured: How many durations were added up.
        unknown: How many more there were, whose length is not known.

    Example:
        >>> project.time_lost().unknown
        0
    """

    duration: pd.Timedelta | None
    measured: int
    unknown: int = 0

    @property
    def hours(self) -> float | None:
        """The sum in hours to two places, or None.

        Example:
            >>> project.time_lost().hours
            674.25
        """
        return None if self.duration is None else rounded(self.duration / HOUR, 2)


def total(durations: "pd.Series[Any]", *, none_is_zero: bool) -> Total:
    """Add up durations. ``none_is_zero`` says that an empty list was looked for, and found empty."""
    measured = int(durations.count())
    is_known = measured or (none_is_zero and durations.empty)
    return Total(pd.Timedelta(durations.sum()) if is_known else None, measured, len(durations) - measured)


def share(part: float, whole: float) -> float | None:
    """``part / whole``, or None with nothing to divide by."""
    return part / whole if whole else None


def rounded(value: float | None, places: int) -> float | None:
    """For JSON: shares go to 4 places and hours to 2."""
    return None if value is None else round(float(value), places)


def in_units(durations: Any, unit: pd.Timedelta = DAY) -> "pd.Series[float]":
    """A series of durations as numbers of days, or of another unit."""
    numbers: pd.Series[float] = durations / unit
    return numbers


def percentiles(durations: "pd.Series[Any]") -> dict[int, pd.Timedelta]:
    """The 50th, 85th and 95th percentile of the known durations; empty if there are none."""
    ascending = np.sort(durations.dropna().to_numpy())
    return {level: pd.Timedelta(nearest_rank(ascending, level)) for level in PERCENTILES if len(ascending)}


def hour_percentiles(durations: "pd.Series[Any]") -> dict[str, float | None]:
    """The same in rounded hours, keyed ``p50`` and so on."""
    found = percentiles(durations)
    return {f"p{level}": rounded(found[level] / HOUR, 2) if found else None for level in PERCENTILES}


def count_categories(column: "pd.Series[Any]") -> dict[str, int]:
    """How often each name of a category occurs, in the category's order."""
    return {str(name): number for name, number in column.value_counts(sort=False).items()}


def with_task(rows: pd.DataFrame, tasks: pd.DataFrame, *names: str) -> pd.DataFrame:
    """Events or cycles, each with the ``id`` of its task and these columns of it."""
    return rows.assign(id=rows["task_id"]).merge(tasks[[*KEY, *names]], on=KEY)


def plain_rows(table: pd.DataFrame) -> list[dict[Any, Any]]:
    """A table's rows, with None for what is unknown."""
    names, columns = list(table), (plain_values(column) for _, column in table.items())
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def json_records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as plain JSON values, with shares rounded."""
    shares = dict.fromkeys(table.select_dtypes("float"), 4)
    rows: list[dict[str, Any]] = json.loads(to_json(table.round(shares)))
    return rows
