"""Times and time zones as people type them. The machine's own zone never matters."""

import re
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from contextkit.support.errors import UsageError

When = str | date | datetime
_SPAN = re.compile(r"\s*([0-9]{1,4}) ?([hdw])\s*", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}


def parse_moment(value: When, name: str, *, end_of_day: bool = False, timezone: str = "UTC") -> datetime:
    """A UTC time. One without an offset is in ``timezone``; a bare date is its first moment, or its last."""
    try:
        moment = _from_text(value) if isinstance(value, str) else value
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time.max if end_of_day else time.min)
        aware = moment if moment.tzinfo else moment.replace(tzinfo=parse_zone(timezone))
        if not 1900 <= aware.year <= 2999:
            raise ValueError
        return datetime.combine((utc := aware.astimezone(UTC)).date(), utc.time(), UTC)
    except (ValueError, TypeError, OverflowError):
        raise UsageError(
            f"{name} should be a time such as 2026-09-15 or 2026-09-15T12:00Z, not {value!r}"
        ) from None


def parse_span(value: object) -> timedelta | None:
    """The length that a text such as ``7d``, ``2w`` or ``24h`` gives; None for any other value."""
    span = _SPAN.fullmatch(value) if isinstance(value, str) else None
    return timedelta(hours=int(span[1]) * _HOURS[span[2].lower()]) if span else None


def parse_since(value: When, end: datetime, timezone: str = "UTC") -> datetime:
    """The start of a period: a time, a date, or a length that is counted back from ``end``."""
    if (span := parse_span(value)) is not None:
        return end - span
    try:
        return parse_moment(value, "since", timezone=timezone)
    except UsageError:
        raise UsageError(
            f"since should be a length such as 7d, or a time such as 2026-09-15, not {value!r}"
        ) from None


def parse_zone(name: str) -> ZoneInfo:
    """An IANA time zone."""
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(f"timezone should be a name such as UTC or America/New_York, not {name!r}") from None


def is_bare_date(value: When) -> bool:
    """Whether a value that `parse_since` accepts names a whole day."""
    if parse_span(value) is not None:
        return False
    return not isinstance(_from_text(value) if isinstance(value, str) else value, datetime)


def _from_text(text: str) -> date:
    text = text.strip().upper()
    return date.fromisoformat(text) if len(text) <= len("2026-09-15") else datetime.fromisoformat(text)
