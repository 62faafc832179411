"""What one call of ``contextkit report`` asks for, and what came of it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class RenderRequest(NamedTuple):
    """What to make. ``given`` has the parameters as they were typed; ``base`` is that of ``--base``."""

    root: Path
    out: Path
    given: Mapping[str, str]
    names: Sequence[str] = ()
    base: str | None = None
    kernels: int | None = None
    ignore: Sequence[str] | None = None
    """Unless None, a new folder gets a ``.gitignore`` for our files and for these."""


class RenderResult(NamedTuple):
    """The pages of a run and the file to open first. They are complete only if there are no ``problems``."""

    pages: list[str]
    start: Path
    problems: list[str]
