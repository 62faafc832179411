"""Finds tasks by words."""

import re
import unicodedata
from collections.abc import Sequence

from contextkit.models.tasks import Event, Task

_ACCENTS = re.compile("[\u0300-\u036f]")


def mentions(task: Task, history: Sequence[Event], words: str) -> bool:
    """Whether each word is in the id, title, criteria, touch hints or notes, case and accents aside."""
    notes = (event.note for event in history if event.note)
    text = _folded("\n".join((task.id, task.title, *task.acceptance, *task.touch_hints, *notes)))
    return all(word in text for word in _folded(words).split())


def _folded(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()
