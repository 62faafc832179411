"""Finds tasks by words."""

import re
import unicodedata
from collections.abc import Sequence

from contextkit.memory.models.tasks import Event, Task

_ACCENTS = re.compile("[\u0300-\u036f]")


def mentions(task: Task, history: Sequence[Event], words: str) -> bool:
    """Whether each word is in the id, title, criteria, touch hints or notes, case and accents aside."""
    text = fold(searched_text(task, history))
    return all(word in text for word in fold(words).split())


def searched_text(task: Task, history: Sequence[Event]) -> str:
    """What a search looks through, a line for each part."""
    notes = (event.note for event in history if event.note)
    return "\n".join((task.id, task.title, *task.acceptance, *task.touch_hints, *notes))


def fold(text: str) -> str:
    """Text without case and accents."""
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
