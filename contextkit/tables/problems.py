"""The ``projections`` and ``findings`` tables."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple

import pandas as pd

from contextkit.loading import Layout, Scope
from contextkit.models.findings import Finding
from contextkit.projections.drift import STATES, Drift
from contextkit.tables import columns as c
from contextkit.tables.evidence import missing_reports
from contextkit.tables.scopes import is_misplaced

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


def drift_warnings(drifts: Iterable[Drift], scopes: Sequence[Scope]) -> Iterator[Finding]:
    """Projections that are not current, and packages in the wrong root."""
    for drift in drifts:
        if drift.state not in ("current", "unknown"):
            message = f"{drift.detail}; `contextkit sync` rebuilds it"
            yield Finding("warning", f"projection-{drift.state}", drift.path, message, scope=drift.scope)
    for scope in scopes:
        if is_misplaced(scope):
            message = f"is {scope.status}, but lies {'under' if scope.place.in_done else 'outside'} done/"
            yield Finding("warning", "misplaced-package", scope.path, message, scope=scope.id)


def reference_warnings(
    layout: Layout, scopes: Sequence[Scope], evidence: pd.DataFrame, tasks: pd.DataFrame
) -> Iterator[Finding]:
    """Evidence and reports that are not there, and durations that run backwards."""
    by_id = {scope.id: scope for scope in scopes}

    def warning(code: str, scope_id: str, task_id: object, message: str) -> Finding:
        scope = by_id[scope_id]
        is_task = isinstance(task_id, str)
        path = f"{scope.path}/{scope.store_file if is_task else 'workflow-state.json'}"
        subject = f"task {task_id}" if is_task else "the workflow"
        return Finding("warning", code, path, f"{subject} {message}", scope=scope_id)

    bad = evidence[evidence["fresh"] & evidence["kind"].isin(["missing", "failed"])]
    for scope_id, task_id, ref, kind, cause in bad[["scope", "task_id", "ref", "kind", "cause"]].to_numpy():
        yield warning(f"{kind}-evidence", scope_id, task_id, f"gives {ref!r} as evidence: {cause}")
    for scope in scopes:
        for citer, ref in missing_reports(layout, scope):
            yield warning("missing-report", scope.id, citer, f"cites the report {ref!r}: no such file")
    for scope_id, task_id in tasks.loc[tasks["clock_skew"], ["scope", "id"]].to_numpy():
        yield warning("clock-skew", scope_id, task_id, "ends before it starts, so that duration is left out")
