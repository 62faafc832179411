"""The parameters that reports take, and times as people type them. The machine's own zone never matters.

A value of the wrong type is refused, never guessed at. Commands import this before they need pandas.
"""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from contextkit.support.errors import UsageError

When = str | date | datetime
_SPAN = re.compile(r"\s*([0-9]{1,4}) ?([hdw])\s*", re.IGNORECASE)
_HOURS = {"h": 1, "d": 24, "w": 7 * 24}
ROOT_VARIABLE = "CONTEXTKIT_ROOT"
NOW_VARIABLE = "CONTEXTKIT_NOW"
_LISTS, _TIMES = ("scope", "owner", "priority"), ("since", "until", "as_of", "now")
_WHOLE_NUMBERS = {"days": range(1, 1821), "seed": range(2**63)}


@dataclass(frozen=True)
class Parameters:
    """What to read and which part of it to show. docs/reports.md describes each."""

    root: str | None = None
    scope: str | tuple[str, ...] | None = None
    owner: str | tuple[str, ...] | None = None
    priority: str | tuple[str, ...] | None = None
    since: When | None = None
    until: When | None = None
    as_of: When | None = None
    now: When | None = None
    timezone: str = "UTC"
    days: int = 30
    seed: int = 0
    ref: str | None = None
    results: tuple[str, ...] = ()

    @classmethod
    def checked(cls, values: Mapping[str, object]) -> "Parameters":
        """Parameters from values that a user gave. None stands for the default."""
        given = {"root": os.environ.get(ROOT_VARIABLE), "now": os.environ.get(NOW_VARIABLE)}
        clean = {name: _checked(name, value) for name, value in given.items() if value}
        clean |= {name: _checked(name, value) for name, value in values.items() if value is not None}
        return cls(**clean)  # type: ignore[arg-type]


NAMES = tuple(field.name for field in fields(Parameters))


def _checked(name: str, value: object) -> object:
    if allowed := _WHOLE_NUMBERS.get(name):
        if type(value) is not int or value not in allowed:
            most = f" to {allowed[-1]}" if name == "days" else " up"
            raise UsageError(f"{name} should be a whole number from {allowed[0]}{most}, not {value!r}")
        return value
    if name == "results":
        return _paths(value)
    if name in ("root", "scope") and isinstance(value, os.PathLike):
        return os.fspath(value)
    if name in _LISTS and isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        names = tuple(value)
        if not all(isinstance(entry, str) for entry in names):
            raise UsageError(f"{name} should be text or a list of texts, not {value!r}")
        return names
    if not (isinstance(value, str) or (name in _TIMES and isinstance(value, date))):
        raise UsageError(f"{name} should be text, not {value!r}. papermill keeps text as it is with -r")
    if name == "timezone":
        parse_zone(str(value))
    elif name == "since":
        parse_since(value, datetime.now(UTC))
    elif name in _TIMES:
        parse_moment(value, name)
    return value


def _paths(value: object) -> tuple[str, ...]:
    """A list of paths, or a text that separates them as ``PATH`` does."""
    paths = value.split(os.pathsep) if isinstance(value, str) else value
    listed: list[Any] = list(paths) if isinstance(paths, list | tuple) else [paths]
    if not all(isinstance(path, str | os.PathLike) and os.fspath(path) for path in listed):
        raise UsageError(f"results should be a path or a list of paths, not {value!r}")
    return tuple(map(os.fspath, listed))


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
