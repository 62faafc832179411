"""The parameters that reports take. A value of the wrong type is refused, never guessed at."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime

from contextkit.analysis.figures.moments import When, parse_moment, parse_since, parse_zone
from contextkit.support.errors import UsageError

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
