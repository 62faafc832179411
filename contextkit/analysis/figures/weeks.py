"""Days and Monday-based weeks in a chosen time zone."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

import pandas as pd

from contextkit.analysis.parameters import parse_zone
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c

WEEK = (c.day, "The Monday on which the week starts.")
_LONGEST_WINDOW = timedelta(days=20 * 365)


def clamp_to_now(project: Tables, moments: "pd.Series[Any]") -> "pd.Series[Any]":
    """These moments, with those that a wrong clock put in the future moved to now."""
    return moments.mask(moments > project.now, project.now)


class Calendar:
    """The time that series cover: the selected period, or else from the first task to now.

    ``days`` has its calendar days as dates without a zone. They are those of ``timezone``, or of the project.
    """

    def __init__(self, project: Tables, timezone: str | None = None) -> None:
        self._project = project
        self.zone = zone = parse_zone(timezone or project.timezone)
        selection, created = project.selection, project.tasks["created_at"].dropna()
        self.end = end = min(project.now, selection.until or project.now)
        first = min(created.min().to_pydatetime(), end) if len(created) else end + timedelta.resolution
        self.start = max(selection.since or first, end - _LONGEST_WINDOW)
        days = pd.date_range(self.start.astimezone(zone).date(), end.astimezone(zone).date(), unit="us")
        self.days = days if self.start <= end else days[:0]

    def covers(self, moments: "pd.Series[Any]") -> "pd.Series[bool]":
        """Whether each moment lies in that time."""
        return clamp_to_now(self._project, moments).between(self.start, self.end)

    def day_ends(self) -> Any:
        """The last moment of each day, or the end if that comes first."""
        midnights = (datetime.combine(day + timedelta(days=1), time.min, self.zone) for day in self.days.date)
        return c.time([min(at.astimezone(UTC) - timedelta.resolution, self.end) for at in midnights])

    def week_of(self, moments: "pd.Series[Any]") -> "pd.Series[Any]":
        """The Monday of each of these moments that lies in that time."""
        inside = clamp_to_now(self._project, moments)[self.covers(moments)]
        days = pd.DatetimeIndex(inside).tz_convert(self.zone).tz_localize(None).normalize()
        return _mondays(days).to_series(index=inside.index)

    def per_week(self, moments: "pd.Series[Any]") -> "pd.Series[int]":
        """How many of these moments fall in each week that the time touches."""
        return self.week_of(moments).value_counts().reindex(_mondays(self.days).unique(), fill_value=0)


def _mondays(days: pd.DatetimeIndex) -> pd.DatetimeIndex:
    return (days - pd.to_timedelta(days.day_of_week, unit="D")).set_names("week")
