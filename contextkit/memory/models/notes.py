"""Session notes and deliberations: authored context that never decides a status."""

from contextkit.memory.models.base import Model


class Note(Model, alias_generator=None):
    """What the file name and the first heading say."""

    id: str
    number: int
    date: str
    title: str
    index_title: str
    """The title as the Node program's index shows it, which a byte-order mark or a code fence can mislead."""


class Session(Note):
    """A note under ``sessions/``."""

    branch: str | None
    adrs: tuple[str, ...]


class Deliberation(Note):
    """A note under ``deliberations/``."""

    status: str
    feeds: str | None
