"""The ``evidence`` and ``reports`` tables: what references name, looked up on disk."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from contextkit.loading import Layout, Scope
from contextkit.loading.references import KINDS, Reference, References
from contextkit.models.tasks import old_references
from contextkit.tables import columns as c
from contextkit.tables.timeline import each_history

GRADES = ("verified", "asserted", "migrated", "reused", "broken")
grade = c.category(GRADES)
OLD = "given before the task's last rejection"

EVIDENCE: c.Schema = {
    "scope": c.text,
    "task_id": c.text,
    "ref": c.text,
    "kind": c.category(KINDS),
    "fresh": c.flag,
    "cause": c.text,
    "task_status": c.status,
    "grade": grade,
}
REPORTS: c.Schema = {
    "scope": c.text,
    "ref": c.text,
    "exists": c.flag,
    "last": c.flag,
    "cited_by": c.texts,
    "path": c.text,
}


def evidence_table(layout: Layout, scopes: Sequence[Scope]) -> tuple[pd.DataFrame, Any]:
    """One row per current reference, and the grade of each task in the order of the tasks table.

    The references of a workflow's own QA receipt have no ``task_id``.
    """
    rows: list[tuple[Any, ...]] = []
    grades: list[str | None] = []
    for scope in scopes:
        references = References(layout, scope)
        for _, task, history in each_history([scope]):
            old = old_references(history)
            found = {ref: references.classify(ref) for ref in task.evidence_refs}
            mark = _grade([found[ref] for ref in found if ref not in old]) if task.status == "done" else None
            grades.append(mark)
            for ref, what in found.items():
                cause = OLD if ref in old else what.cause
                rows.append((scope.id, task.id, ref, what.kind, ref not in old, cause, task.status, mark))
        for ref in scope.state.qa.evidence_refs if scope.state else ():
            what = references.classify(ref)
            rows.append((scope.id, None, ref, what.kind, True, what.cause, None, None))
    return c.frame(EVIDENCE, rows), grade(grades)


def reports_table(layout: Layout, scopes: Sequence[Scope]) -> pd.DataFrame:
    """One row per file under a scope's ``reports/``, and per report reference that names none."""
    return c.frame(REPORTS, (row for scope in scopes for row in _reports(layout, scope)))


def missing_reports(layout: Layout, scope: Scope) -> Iterator[tuple[str | None, str]]:
    """Each report reference that names no file, behind the task that cites it, or None for the workflow."""
    references = References(layout, scope)
    for ref, task_ids in _cited_reports(scope).items():
        if references.report_file(ref) is None:
            yield from ((task_id, ref) for task_id in task_ids) if task_ids else [(None, ref)]


def _cited_reports(scope: Scope) -> dict[str, list[str]]:
    """Each report reference, with the tasks that cite it. The workflow's last report may have none."""
    cited: dict[str, list[str]] = defaultdict(list)
    for task in scope.tasks:
        for ref in task.report_refs:
            cited[ref.replace("\\", "/")].append(task.id)
    if last := _last_report(scope):
        cited.setdefault(last, [])
    return cited


def _last_report(scope: Scope) -> str:
    return (scope.state.last_report_ref or "").replace("\\", "/") if scope.state else ""


def _grade(fresh: list[Reference]) -> str:
    kinds = {reference.kind for reference in fresh}
    if not kinds:
        return "reused"
    if "missing" in kinds or "failed" in kinds:
        return "broken"
    if "file" in kinds:
        return "verified"
    return "migrated" if kinds == {"migrated"} else "asserted"


def _reports(layout: Layout, scope: Scope) -> Iterator[tuple[Any, ...]]:
    references, cited, folder = References(layout, scope), _cited_reports(scope), scope.folder()
    is_linked = os.path.islink(top := os.path.join(folder, "reports"))
    stored = {
        os.path.join(parent, name)[len(folder) + 1 :].replace(os.sep, "/")
        for parent, _, names in (() if is_linked else os.walk(top))
        for name in names
        if not name.startswith(".")
    }
    for ref in sorted(stored | cited.keys()):
        exists = references.report_file(ref) is not None
        if exists or ref in cited:
            shown = ref.encode(errors="replace").decode()
            path = f"{scope.path}/{shown}" if exists else None
            yield scope.id, shown, exists, ref == _last_report(scope), tuple(cited.get(ref, ())), path
