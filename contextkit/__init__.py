"""Study the history that ContextDevKit 4 keeps under ``contextkit/memory/``.

>>> import contextkit
>>> project = contextkit.load()  # doctest: +SKIP
>>> project.tasks  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from contextkit.errors import ContextKitError, RevisionConflict

if TYPE_CHECKING:
    from contextkit.classification import intake
    from contextkit.project import Project, load, load_many

__version__ = "0.2.1"
__all__ = ["ContextKitError", "Project", "RevisionConflict", "intake", "load", "load_many"]

# Imported on first use, so that the writer and its commands start without pandas.
_HOMES = {"Project": "project", "load": "project", "load_many": "project", "intake": "classification"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'contextkit' has no attribute {name!r}")
    return getattr(import_module(f"contextkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
