"""Several repositories as one set of tables."""

from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

import pandas as pd

from contextkit.analysis.parameters import When
from contextkit.analysis.project.single import Project, load
from contextkit.analysis.tables import TABLE_NAMES, columns
from contextkit.memory.loading.layout import StrPath
from contextkit.support.errors import UsageError


class Projects:
    """Several repositories, from `load_many`. Each table is an attribute, with a ``project`` column in front.

    Args:
        projects: Each `Project` by its name. ``projects[name]`` gives it back.

    Example:
        >>> list(contextkit.load_many({"shop": root}).tasks)[:3]
        ['project', 'scope', 'id']
    """

    def __init__(self, projects: Mapping[str, Project]) -> None:
        self.projects = dict(projects)

    def table(self, name: str) -> pd.DataFrame:
        """A table or list over all the projects.

        Args:
            name: Any name that `Project.table` takes.

        Returns:
            A DataFrame with a ``project`` column in front of that table's own.

        Example:
            >>> list(contextkit.load_many({"shop": root}).table("stuck"))[:3]
            ['project', 'scope', 'id']
        """
        parts = [project.table(name) for project in self.projects.values()]
        table = pd.concat(parts, ignore_index=True)
        table.insert(0, "project", columns.repeated(list(self.projects), [len(part) for part in parts]))
        return table

    def as_of(self, moment: When) -> "Projects":
        """All the projects at an earlier time.

        Args:
            moment: A time or date, as for `Project.as_of`.

        Returns:
            Another `Projects`.

        Example:
            >>> len(contextkit.load_many({"shop": root}).as_of("2026-09-15").tasks)
            47
        """
        return Projects({name: project.as_of(moment) for name, project in self.projects.items()})

    @property
    def unreadable(self) -> list[str]:
        """The files that could not be loaded, as a list in which each follows its project's name.

        Example:
            >>> contextkit.load_many({"shop": root}).unreadable
            []
        """
        return [f"{name}: {path}" for name, project in self.projects.items() for path in project.unreadable]

    def __getitem__(self, name: str) -> Project:
        return self.projects[name]

    def __getattr__(self, name: str) -> Any:
        if name not in TABLE_NAMES:
            raise AttributeError(name)
        return self.table(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *TABLE_NAMES]

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}\n{project!r}" for name, project in self.projects.items())


def load_many(
    roots: Iterable[StrPath] | Mapping[str, StrPath], *, now: When | None = None, ref: str | None = None
) -> Projects:
    """Read several repositories.

    Args:
        roots: Their folders, which also name them; or a mapping from names to folders.
        now: The moment from which ages are measured, as for `load`.
        ref: The git branch or tag to read in each, as for `load`.

    Returns:
        A `Projects`, whose tables have a ``project`` column in front.

    Example:
        >>> contextkit.load_many({"shop": root}).tasks.groupby("project").size().to_dict()
        {'shop': 59}
    """
    if isinstance(roots, Mapping):
        projects = {name: load(root, now=now, ref=ref) for name, root in roots.items()}
    else:
        loaded = [load(root, now=now, ref=ref) for root in roots]
        paths = [project.snapshot.layout.origin.parts for project in loaded]
        if len(set(paths)) < len(paths):
            raise UsageError("a project is named twice")
        # As many trailing folder names as it takes to tell the projects apart.
        depth = next(n for n in count(1) if len({parts[-n:] for parts in paths}) == len(paths))
        projects = {"/".join(parts[-depth:]): project for parts, project in zip(paths, loaded, strict=True)}
    if not projects:
        raise UsageError("name at least one project")
    return Projects(projects)
