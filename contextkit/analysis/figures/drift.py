"""Figures on generated files that no longer match their sources, and on packages in the wrong folder."""

from typing import Any

import pandas as pd

from contextkit.analysis.figures.stats import count_categories
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.scopes import WORKFLOWS
from contextkit.evidence import remedies

_NOT_CURRENT = ("stale", "edited", "missing")
_MISPLACED: c.Schema = {
    **c.pick(WORKFLOWS, "id title status path"),
    "command": (c.text, "The command that moves the package to where its status says."),
}


def drift_figures(project: Tables) -> dict[str, Any]:
    """The paths of the generated files, by their state.

    Returns:
        A dict: ``drift`` has the scopes' files that are stale, edited or missing, and the ids of misplaced
        workflows; ``indexes`` has the project-wide files; ``drift_unknown`` has those that could not be
        judged. In a view of the past, each list is None.

    Example:
        >>> list(project.drift_figures()["drift"])
        ['stale', 'edited', 'missing', 'misplaced']
    """
    table, is_past = project.projections, project.snapshot.as_of is not None
    own, indexes = table[table["scope"].notna()], table[table["scope"].isna()]

    def paths(rows: pd.DataFrame, state: str) -> list[str] | None:
        return None if is_past else sorted(rows.loc[rows["state"] == state, "path"])

    misplaced = None if is_past else sorted(scope.id for scope in project.whole_scopes if scope.misplaced)
    return {
        "drift": {state: paths(own, state) for state in _NOT_CURRENT} | {"misplaced": misplaced},
        "indexes": {state: paths(indexes, state) for state in ("current", *_NOT_CURRENT)},
        "drift_unknown": paths(table, "unknown"),
    }


def projection_counts(project: Tables) -> dict[str, int]:
    """How many generated files are in each state.

    Returns:
        A dict with every state. In a view of the past, no file is judged.

    Example:
        >>> sum(project.projection_counts().values()) == len(project.projections)
        True
    """
    return count_categories(project.projections["state"])


@c.returns(_MISPLACED)
def misplaced(project: Tables) -> pd.DataFrame:
    """The workflows whose folder, under or outside ``done/``, disagrees with their status.

    Example:
        >>> project.misplaced()["id"].tolist()
        []
    """
    table = project.workflows[project.workflows["misplaced"].fillna(False)]
    scopes = {scope.id: scope for scope in project.whole_scopes}
    commands = [remedies.misplaced(scopes[name])[1] for name in table["id"]]
    return table.assign(command=c.text(commands))[list(_MISPLACED)].reset_index(drop=True)
