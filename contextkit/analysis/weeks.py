"""Days and Monday-based weeks in a chosen time zone."""

from datetime import UTC, datetime, time, timedelta
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import pandas as pd

from contextkit.analysis.moments import parse_zone
from contextkit.tables import columns

if TYPE_CHECKING:
    from contextkit.project import Project
WEEK = (columns.day, "The Monday on which the week starts.")
_LONGEST_WINDOW = timedelta(days=20 * 365)


def zone_of(project: "Project", timezone: str | None) -> ZoneInfo:
    """The zone of that name, or else the project's."""
    return parse_zone(timezone or project.timezone)


def up_to_now(project: "Project", moments: "pd.Series[Any]") -> "pd.Series[Any]":
    """These moments, with those that a wrong clock put in the future moved to now."""
    return moments.mask(moments > project.now, project.now)


def in_window(project: "Project", moments: "pd.Series[Any]") -> "pd.Series[bool]":
    """Whether each moment lies in the `window`."""
    span = window(project)
    return up_to_now(project, moments).between(*span) if span else moments.notna() & False


def window(project: "Project") -> tuple[datetime, datetime] | None:
    """The time that series cover: the selected period, or else from the first task to now."""
    selection, created = project.selection, project.tasks["created_at"].dropna()
    end = min(project.now, selection.until or project.now)
    start = selection.since or (min(created.min().to_pydatetime(), end) if len(created) else None)
    if start is None or start > end:
        return None
    return (end - _LONGEST_WINDOW if end - start > _LONGEST_WINDOW else start), end


def local_days(project: "Project", timezone: str | None) -> pd.DatetimeIndex:
    """The calendar days of the window, as dates without a zone."""
    zone, span = zone_of(project, timezone), window(project)
    if span is None:
        return pd.DatetimeIndex([], dtype="datetime64[us]")
    return pd.date_range(span[0].astimezone(zone).date(), span[1].astimezone(zone).date(), unit="us")


def day_ends(project: "Project", timezone: str | None) -> Any:
    """The last moment of each of those days, or the window's end if that comes first."""
    zone, span = zone_of(project, timezone), window(project)
    midnights = (
        datetime.combine(day + timedelta(days=1), time.min, zone)
        for day in local_days(project, timezone).date
    )
    return columns.time([min(m.astimezone(UTC) - timedelta.resolution, span[1]) for m in midnights if span])


def mondays(project: "Project", timezone: str | None) -> pd.DatetimeIndex:
    """The first day of each week that the window touches."""
    days = local_days(project, timezone)
    return (days - pd.to_timedelta(days.day_of_week, unit="D")).unique().set_names("week")


def per_week(project: "Project", moments: "pd.Series[Any]", timezone: str | None) -> "pd.Series[int]":
    """How many of these moments fall in each week of the window."""
    inside = up_to_now(project, moments)[in_window(project, moments)]
    days = inside.dt.tz_convert(zone_of(project, timezone)).dt.tz_localize(None).dt.normalize()
    weeks = days - pd.to_timedelta(days.dt.day_of_week, unit="D")
    counts: pd.Series[int] = weeks.value_counts()
    return counts.reindex(mondays(project, timezone), fill_value=0)
