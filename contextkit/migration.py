"""Converts a ContextDevKit 3.x project to version 4. Nothing else in the package reads a 3.x layout.

>>> from contextkit.migration import migrate
>>> migrate("my-project").manifest.records  # doctest: +SKIP
>>> migrate("my-project", apply=True)  # doctest: +SKIP
"""

from contextkit.memory.migration.plan import Unplaceable
from contextkit.writer.migration import Migration, migrate, undo

__all__ = ["Migration", "Unplaceable", "migrate", "undo"]
