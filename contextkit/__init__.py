"""Study the history that ContextDevKit 4 keeps under ``contextkit/memory/``.

>>> import contextkit
>>> project = contextkit.load()  # doctest: +SKIP
>>> project.tasks  # doctest: +SKIP
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from contextkit.support.errors import ContextKitError, RevisionConflict
from contextkit.support.version import __version__ as __version__

if TYPE_CHECKING:
    from contextkit.agents.intake.compose import intake
    from contextkit.analysis.project import Project, Projects, Workflow, load, load_many

__all__ = [
    "ContextKitError",
    "Project",
    "Projects",
    "RevisionConflict",
    "Workflow",
    "intake",
    "load",
    "load_many",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the writer and its commands start without pandas."""
    if name not in __all__:
        raise AttributeError(f"module 'contextkit' has no attribute {name!r}")
    home = "classification" if name == "intake" else "analysis.project"
    return getattr(import_module(f"contextkit.{home}"), name)


def __dir__() -> list[str]:
    return __all__
