"""Checks a caller's values before anything is locked. Text is stored as text, and never interpreted."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime
from pathlib import Path
from typing import NoReturn, TypeVar

from contextkit.memory.ids import slug_for
from contextkit.memory.models.base import first_repeat, trim
from contextkit.support.quoting import PLACEHOLDERS
from contextkit.support.refusals import Refused, UnknownChoice

S = TypeVar("S", bound=str)
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Unchanged:
    """Stands in for a revision: the change is made unless its own task or workflow has changed.

    Args:
        digest: What a suggested command gives after `--if-unchanged`.

    Example:
        >>> writer.Unchanged("3fa9c2d1").digest
        '3fa9c2d1'
    """

    digest: str


Expected = int | Unchanged


def invalid(field: str, message: str) -> NoReturn:
    """Refuse a value."""
    raise Refused("invalid_input", f"{field}: {message}")


def text(field: str, value: object) -> str:
    """A string that is not blank and no placeholder of a suggested command, as it was given."""
    if trim(checked := stored_text(field, value)) in PLACEHOLDERS:
        invalid(field, f"{trim(checked)} is a placeholder. Put your own value in its place")
    return checked


def stored_text(field: str, value: object) -> str:
    """A string that names what the files already have, such as a reference to remove."""
    if not isinstance(value, str):
        invalid(field, f"should be text, not {value!r:.60}")
    if not trim(value):
        invalid(field, "should not be blank")
    if _SURROGATE.search(value):
        invalid(field, "is not valid Unicode: it has an unpaired surrogate")
    return value


def line(field: str, value: object) -> str:
    """Text that goes unescaped into the continuation prompt, where a line break could add a section."""
    checked = text(field, value)
    if checked.splitlines() != [checked]:
        invalid(field, "should be one line")
    return checked


def trimmed(field: str, value: object) -> str:
    """Text without the white space around it."""
    return trim(text(field, value))


def trimmed_line(field: str, value: object) -> str:
    """One line without the white space around it."""
    return trim(line(field, value))


def optional(field: str, value: object, check: Callable[[str, object], str] = text) -> str | None:
    """Text that may be left out."""
    return None if value is None else check(field, value)


def entries(field: str, values: object, check: Callable[[str, object], str] = text) -> list[str]:
    """A list of text."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        invalid(field, f"should be a list of texts, not {values!r:.60}")
    return [check(f"{field}[{position}]", value) for position, value in enumerate(values)]


def distinct(field: str, values: object, check: Callable[[str, object], str] = text) -> list[str]:
    """A list of text with no entry twice."""
    checked = entries(field, values, check)
    if repeat := first_repeat(checked):
        invalid(field, f"repeats the entry {checked[repeat[0]]!r}")
    return checked


def one_of(field: str, value: object, allowed: Sequence[S]) -> S:
    """One of a few words."""
    for word in allowed:
        if value == word:
            return word
    raise UnknownChoice("invalid_input", f"{field}: should be one of {', '.join(allowed)}, not {value!r:.60}")


def slug_or_default(given: str | None, title: str, fallback: str) -> str:
    """The given slug, or else one made from the title."""
    return slug_for(title, fallback) if given is None else slug(given)


def slug(value: object) -> str:
    """The end of a folder's name."""
    if not re.fullmatch("[a-z0-9][a-z0-9-]{0,60}", checked := text("slug", value)):
        invalid(
            "slug", f"should be up to 61 of a-z, 0-9 and hyphens, with no hyphen first, not {value!r:.80}"
        )
    return checked


def expected(value: object) -> Expected:
    """An expected revision, or what stands in for one."""
    return value if isinstance(value, Unchanged) else revision(value)


def optional_expected(value: object) -> Expected | None:
    """The same, where it may be left out."""
    return None if value is None else expected(value)


def revision(value: object) -> int:
    """An expected revision."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < 0:
        invalid("expected_revision", f"should be the revision that you last read, not {value!r:.60}")
    return int(value.__index__())


def paths(field: str, values: object) -> list[Path]:
    """A list of paths."""
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        invalid(field, f"should be a list of paths, not {values!r:.60}")
    return [Path(text(field, os.fspath(v) if isinstance(v, os.PathLike) else v)) for v in values]


def day(field: str, value: object) -> date | None:
    """A calendar day, which may be left out."""
    if value is None or type(value) is date:
        return value
    with suppress(ValueError, TypeError):
        return date.fromisoformat(value)  # type: ignore[arg-type]
    raise UnknownChoice("invalid_input", f"{field}: should be a day such as 2026-12-31, not {value!r:.60}")


def moment(now: object) -> datetime:
    """The given time or the present one, to the millisecond that the files keep."""
    if now is None:
        now = datetime.now(UTC)
    if not isinstance(now, datetime) or now.utcoffset() is None or not 1 < now.year < 9999:
        invalid("now", f"should be a datetime with a time zone, not {now!r:.60}")
    return now.astimezone(UTC).replace(microsecond=now.microsecond // 1000 * 1000)
