"""Reads the loose times of these records, and hides what a view of the past cannot know."""

from datetime import datetime
from typing import Any

from contextkit.analysis.tables.view import View
from contextkit.memory.models.times import to_time


def day(text: str) -> datetime | None:
    """The start of the day that a text begins with."""
    return to_time(text[:10])


def is_later(view: View, moment: datetime | None) -> bool:
    """Whether a moment lies after this view of the past."""
    return bool(view.snapshot.as_of and moment and moment > view.snapshot.as_of)


def then(view: View, last_change: datetime | None, *cells: Any) -> tuple[Any, ...]:
    """These cells, or nulls if they were changed after this view of the past."""
    return (None,) * len(cells) if is_later(view, last_change) else cells
