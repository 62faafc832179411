"""The checks that a CI job runs."""

from dataclasses import dataclass

from contextkit.analysis.closeout import verdicts
from contextkit.analysis.coverage import coverage
from contextkit.loading import load_snapshot
from contextkit.loading.layout import StrPath
from contextkit.loading.lookup import pick_scope
from contextkit.models.findings import InvalidAuthority
from contextkit.tables import Selection, Tables

_VALID = "authorities are valid"


@dataclass(frozen=True, slots=True)
class Check:
    """One check. It passed if it has no failures; ``skipped`` says why it could not be made."""

    name: str
    failures: tuple[str, ...] = ()
    skipped: str | None = None


def check_project(root: StrPath | None, scope: str | None, min_coverage: float | None) -> list[Check]:
    """Valid authorities, no edited projection, and no closeout reason.

    Authorities are checked in the whole project, and the rest in the named scope. With none named, closeout
    is checked for the workflows that are marked done.
    """
    try:
        snapshot = load_snapshot(root)
    except InvalidAuthority as problem:
        return [Check(_VALID, tuple(map(str, problem.findings)))]
    named = None if scope is None else frozenset([pick_scope(snapshot.layout, snapshot.scopes, scope).id])
    project = Tables(snapshot, Selection(scopes=named))
    projections = project.projections
    edited = projections.loc[projections["state"] == "edited", ["path", "detail"]].to_numpy()
    checks = [
        Check(_VALID, tuple(map(str, project.errors))),
        Check(
            "no projection is edited",
            tuple(f"{path}: {detail}; `contextkit sync` rebuilds it" for path, detail in edited),
        ),
    ]
    for verdict in verdicts(project):
        if named or verdict.scope.status == "done":
            failures = (": ".join(filter(None, (o.reason, o.task_id, o.detail))) for o in verdict.obstacles)
            checks.append(Check(f"{verdict.scope.id} is ready to close", tuple(failures)))
    if min_coverage is not None:
        checks.append(_coverage_check(project, min_coverage))
    return checks


def _coverage_check(project: Tables, least: float) -> Check:
    name, found = f"evidence coverage is at least {least:g}", coverage(project)
    if found is None:
        return Check(name, skipped="no done task was read, so there is no coverage to measure")
    if found < least:
        return Check(
            name, (f"coverage is {found:.6g} over {len(project.grades)} done tasks, below {least:g}",)
        )
    return Check(name)
