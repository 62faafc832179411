"""Every finding about a loaded project: its files, their drift and their evidence. It needs no pandas."""

from collections.abc import Iterator, Sequence

from contextkit.evidence import Judge
from contextkit.evidence.findings import evidence_findings
from contextkit.memory.loading import Scope, Snapshot
from contextkit.memory.loading.snapshot import paused_gc
from contextkit.memory.models.findings import Finding
from contextkit.memory.projections.drift import Drift, drift_warnings, scope_drift
from contextkit.memory.projections.indexes import index_drift
from contextkit.support.quoting import command_line


def validate(
    snapshot: Snapshot,
    judge: Judge | None = None,
    scopes: Sequence[Scope] | None = None,
    drifts: Sequence[Drift] | None = None,
) -> list[Finding]:
    """All findings, errors first. ``scopes`` limits the warnings; ``judge`` and ``drifts`` save work."""
    layout, is_present = snapshot.layout, snapshot.as_of is None
    with paused_gc():
        drifts = find_drift(snapshot, scopes) if drifts is None else drifts
        scopes = snapshot.scopes if scopes is None else scopes
        shown = {None, *(scope.id for scope in scopes)}
        findings = [
            *(found for found in snapshot.findings if found.severity == "error" or found.scope in shown),
            *drift_warnings(drifts),
            *(_misplaced(snapshot, scope) for scope in scopes if is_present and scope.misplaced),
            *evidence_findings(judge or Judge(layout, snapshot.as_of), scopes, snapshot.now),
            *(found for scope in scopes for found in _clock_skew(scope)),
        ]
    return sorted(findings, key=lambda finding: (finding.severity, finding.path))


def find_drift(snapshot: Snapshot, scopes: Sequence[Scope] | None = None) -> list[Drift]:
    """The generated files of some scopes, or else of all and the indexes. The past has none."""
    if snapshot.as_of:
        return []
    indexes = index_drift(snapshot.layout, snapshot.now) if snapshot.whole and scopes is None else []
    return scope_drift(snapshot.layout, *(snapshot.scopes if scopes is None else scopes)) + indexes


def _misplaced(snapshot: Snapshot, scope: Scope) -> Finding:
    if scope.place.in_done:
        message = f"under done/. Move it to {snapshot.layout.show(scope.place.twin or '')}"
    else:
        message = f"outside done/. Run `{command_line('workflow done-move', scope.id, apply=True)}`"
    message = f"is {scope.status}, but lies {message}"
    return Finding("warning", "misplaced-package", scope.path, message, scope=scope.id)


def _clock_skew(scope: Scope) -> Iterator[Finding]:
    histories = scope.histories()
    for task in scope.tasks:
        history = histories[task.id]
        if not (history and task.status == history[-1].to_status == "done" and (end := history[-1].at)):
            continue
        started = next((event.at for event in history if event.to_status == "working"), None)
        if any(start and end < start for start in (task.created_at, started)):
            message = f"task {task.id} ends before it starts, so that duration is left out"
            path = f"{scope.path}/{scope.store_file}"
            yield Finding("warning", "clock-skew", path, message, scope=scope.id)
