"""Timestamps: always UTC once loaded, whatever offset the file uses."""

import re
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time, timedelta
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import GetPydanticSchema
from pydantic_core import core_schema

from contextkit.memory.models.base import trim

_ISO_DATE = r"([0-9]{4})-([0-9]{2})-([0-9]{2})"
# What JavaScript's Date.parse takes beyond ISO 8601: a small number, or a day beside words or slashes.
_LOOSE_DATE = r"(?i)[a-z .,]{0,30}[0-9]{1,4}([ ,./-][a-z0-9 ,.:/+()-]{0,80})?"
_USUAL = r"^2[0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}\.[0-9]{3}"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
WIDEST_OFFSET = timedelta(hours=14)
"""How far a time without a zone can lie from the same reading in UTC."""
CLOCK_TOLERANCE = timedelta(minutes=5)
"""How far the start that a test result gives can lie from our own clock's time for the same moment."""
_LAST_MILLISECOND = 253_402_300_799_999


def format_instant(moment: datetime) -> str:
    """The form that the Node program writes: ``2026-01-05T09:00:00.000Z``."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def clock(moment: datetime | None, timezone: str = "UTC") -> str:
    """A time to the minute. One at either end of the calendar fits in no other zone, and stays in UTC."""
    if moment is None:
        return "at an unknown time"
    local = moment.astimezone(ZoneInfo(timezone)) if MINYEAR < moment.year < MAXYEAR else moment
    return local.isoformat(" ", "minutes")[:16]


def clock_and_zone(moment: datetime, timezone: str) -> str:
    """``2026-09-15 12:00 UTC``."""
    return f"{clock(moment, timezone)} {timezone}"


def aware(moment: datetime) -> datetime:
    """A time with a zone, which is UTC if it had none."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def shifted(moment: datetime, by: timedelta) -> datetime:
    """A later or earlier time. A file can give any year, so this stops at the ends of the calendar."""
    try:
        return moment + by
    except OverflowError:
        return aware(datetime.combine(*(date.max, time.max) if by > timedelta(0) else (date.min, time.min)))


def to_time(value: object) -> datetime | None:
    """An ISO 8601 date or time, in UTC unless it says otherwise; None for any other value."""
    try:
        return aware(datetime.fromisoformat(trim(str(value)))).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def _parse_unusual(text: str, info: core_schema.ValidationInfo) -> datetime | None:
    """Read any time that is not plain UTC. Warnings go to the list passed as validation context."""
    warnings = info.context if isinstance(info.context, list) else []
    day = re.match(_ISO_DATE, text)
    if day:
        try:
            moment = datetime.fromisoformat(text.strip().upper())
            if moment.tzinfo is None and len(text) > day.end():
                warnings.append((info.field_name, f"{text!r} has no time zone and is read as UTC"))
            return aware(moment).astimezone(UTC)
        except (ValueError, OverflowError):
            if not (1 <= int(day[2]) <= 12 and 1 <= int(day[3]) <= 31):
                raise ValueError from None
    elif not re.fullmatch(_LOOSE_DATE, text):
        raise ValueError
    warnings.append((info.field_name, f"{text!r} is not an ISO 8601 time, so that time is unknown"))
    return None


_TIMESTAMP = core_schema.union_schema(
    [
        # The usual form. Times that share one `UTC` object compare several times faster than pydantic's.
        core_schema.no_info_after_validator_function(
            datetime.fromisoformat, core_schema.str_schema(strict=True, pattern=_USUAL + "Z$")
        ),
        core_schema.no_info_after_validator_function(
            lambda text: datetime.fromisoformat(text).astimezone(UTC),
            core_schema.str_schema(strict=True, pattern=_USUAL + "[+-][0-9]{2}:[0-9]{2}$"),
        ),
        # The lower bound keeps "2026" from being read as seconds since 1970.
        core_schema.datetime_schema(strict=True, tz_constraint=0, gt=datetime(1980, 1, 1, tzinfo=UTC)),
        core_schema.with_info_after_validator_function(_parse_unusual, core_schema.str_schema(strict=True)),
    ],
    mode="left_to_right",
    custom_error_type="timestamp",
    custom_error_message="should be a time such as 2026-01-05T09:00:00.000Z",
)
_EPOCH_MS = core_schema.no_info_after_validator_function(
    lambda number: EPOCH + timedelta(milliseconds=number),
    core_schema.float_schema(strict=True, ge=0, le=_LAST_MILLISECOND, allow_inf_nan=False),
)

Timestamp = Annotated[
    datetime | None,
    GetPydanticSchema(lambda *_: _TIMESTAMP.copy(), lambda *_: {"type": "string", "minLength": 1}),
]
"""None only where the Node program accepts a text that names no definite time, such as ``March 7``."""

EpochMs = Annotated[datetime, GetPydanticSchema(lambda *_: _EPOCH_MS.copy())]
