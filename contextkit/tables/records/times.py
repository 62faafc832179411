"""Reads the loose times of these records, and hides what a view of the past cannot know."""

from datetime import UTC, datetime
from typing import Any

from contextkit.tables.view import View


def instant(value: object) -> datetime | None:
    """A time, or None if the value is none."""
    try:
        moment = datetime.fromisoformat(str(value))
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def day(text: str) -> datetime | None:
    """The start of the day that a text begins with."""
    return instant(text[:10])


def is_later(view: View, moment: datetime | None) -> bool:
    """Whether a moment lies after this view of the past."""
    return bool(view.snapshot.as_of and moment and moment > view.snapshot.as_of)


def then(view: View, last_change: datetime | None, *cells: Any) -> tuple[Any, ...]:
    """These cells, or nulls if they were changed after this view of the past."""
    return (None,) * len(cells) if is_later(view, last_change) else cells
