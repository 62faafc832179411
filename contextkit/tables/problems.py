"""The ``projections`` and ``findings`` tables."""

from collections.abc import Iterable
from dataclasses import astuple

import pandas as pd

from contextkit.models.findings import Finding
from contextkit.projections.comparing import STATES
from contextkit.projections.drift import Drift
from contextkit.tables import columns as c

PROJECTIONS: c.Schema = {
    "scope": (c.text, "The id of the workflow or batch; null for a project-wide index."),
    "file": (c.text, "The file's name."),
    "state": (c.category(STATES), "How it stands against its sources; `unknown` if those cannot be read."),
    "detail": (c.text, "Why it is not current."),
    "diff": (c.text, "For an edited file, how it differs from what was expected."),
    "path": c.PATH,
}
FINDINGS: c.Schema = {
    "severity": (c.category(("error", "warning")), "An error makes the project invalid; a warning does not."),
    "code": (c.text, "The kind of problem, such as `repeated-key`."),
    "path": (c.text, "The file or folder at fault, from the project's root."),
    "message": (c.text, "What is wrong."),
    "line": (c.optional_count, "The line at fault, where that is known."),
    "field": (c.text, "The field at fault, such as `tasks[3].status`, where that is known."),
    "scope": (c.text, "The workflow or batch that it concerns, if any."),
}


def projections_table(drifts: Iterable[Drift]) -> pd.DataFrame:
    """One row per generated file. The project-wide indexes have no ``scope``."""
    rows = ((d.scope, d.path.rpartition("/")[2], d.state, d.detail or None, d.diff, d.path) for d in drifts)
    return c.frame(PROJECTIONS, rows)


def findings_table(findings: Iterable[Finding]) -> pd.DataFrame:
    """One row per finding, errors first."""
    return c.frame(FINDINGS, map(astuple, findings))
