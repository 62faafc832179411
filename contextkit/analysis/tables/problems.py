"""The ``projections`` and ``findings`` tables."""

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.view import Rows, View, cached, table
from contextkit.evidence import validation
from contextkit.memory.models.findings import Finding
from contextkit.memory.projections.comparing import STATES
from contextkit.memory.projections.drift import Drift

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


@table(PROJECTIONS)
def projections_table(view: View) -> Rows:
    """One row per generated file; none in a view of the past, since files keep no history.

    Example:
        >>> project.projections.query("state == 'edited'")["file"].tolist()
        ['tasks.md']
    """
    for drift in _drifts(view):
        yield c.row(PROJECTIONS, drift, file=drift.path.rpartition("/")[2], detail=drift.detail or None)


@table(FINDINGS)
def findings_table(view: View) -> Rows:
    """One row per error or warning.

    Example:
        >>> project.findings.query("severity == 'error'")["code"].tolist()
        []
    """
    return (c.row(FINDINGS, finding) for finding in findings(view))


def findings(view: View) -> list[Finding]:
    """Every error and warning in view."""
    return validation.validate(view.snapshot, view.judge, view.whole_scopes, _drifts(view))


@cached
def _drifts(view: View) -> list[Drift]:
    return validation.find_drift(view.snapshot, None if view.selection.scopes is None else view.whole_scopes)
