"""Every finding about a loaded project: its files, their drift, its evidence and its records."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from contextkit.evidence import Judge, remedies
from contextkit.evidence.path_syntax import is_absolute
from contextkit.evidence.proof.rule_catalog import SHOWN_BY_TODAY
from contextkit.evidence.waivers import waiver_states
from contextkit.memory.loading import Scope, Snapshot
from contextkit.memory.loading.snapshot import paused_gc
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.findings import Finding
from contextkit.memory.models.record_base import Record
from contextkit.memory.projections.drift import Drift, drift_warnings, scope_drift
from contextkit.memory.projections.indexes import index_drift

_IDLE = {
    "expired": "ended on {until}, and no longer accepts the problem",
    "earlier-cycle": "is for an earlier cycle, and does not accept the problem of this one",
    "unused": "was given for a fault that is gone. Delete the file",
}


def validate(
    snapshot: Snapshot,
    judge: Judge | None = None,
    scopes: Sequence[Scope] | None = None,
    drifts: Sequence[Drift] | None = None,
) -> list[Finding]:
    """All findings, errors first. ``scopes`` limits the warnings; ``judge`` and ``drifts`` save work."""
    layout, is_present = snapshot.layout, snapshot.as_of is None
    judge = judge or Judge(layout, snapshot.as_of)
    with paused_gc():
        drifts = find_drift(snapshot, scopes) if drifts is None else drifts
        scopes = snapshot.scopes if scopes is None else scopes
        shown = {None, *(scope.id for scope in scopes)}
        findings = [
            *(found for found in snapshot.findings if found.severity == "error" or found.scope in shown),
            *drift_warnings(drifts),
            *(_misplaced(scope) for scope in scopes if is_present and scope.misplaced),
            *(found for scope in scopes for found in evidence_findings(judge, scope, snapshot.now)),
            *unseen_in_ci(judge, scopes),
            *(found for scope in scopes for found in _clock_skew(scope)),
        ]
    return sorted(findings, key=lambda finding: (finding.severity, finding.path))


def find_drift(
    snapshot: Snapshot, scopes: Sequence[Scope] | None = None, *, with_indexes: bool = False
) -> list[Drift]:
    """The generated files of some scopes, or else of all and the indexes. The past has none."""
    if snapshot.as_of:
        return []
    indexes = (
        index_drift(snapshot.layout, snapshot.now)
        if snapshot.whole and (with_indexes or scopes is None)
        else []
    )
    return scope_drift(snapshot.layout, *(snapshot.scopes if scopes is None else scopes)) + indexes


def _misplaced(scope: Scope) -> Finding:
    advice, command = remedies.misplaced(scope)
    where = "under" if scope.place.in_done else "outside"
    message = f"is {scope.status}, but lies {where} done/. {advice}: `{command}`"
    return Finding("warning", "misplaced-package", scope.path, message, scope=scope.id)


def _clock_skew(scope: Scope) -> Iterator[Finding]:
    histories = scope.histories()
    for task in scope.tasks:
        history = histories[task.id]
        if not (history and task.status == history[-1].to_status == "done" and (end := history[-1].at)):
            continue
        started = next((event.at for event in history if event.to_status == "working"), None)
        if any(start and end < start for start in (task.created_at, started)):
            yield _warning("clock-skew", scope, task.id, "ends before it starts, so its duration is left out")


def evidence_findings(judge: Judge, scope: Scope, now: datetime) -> Iterator[Finding]:
    """What is cited and is not there or records a failure, and the records that do nothing."""
    still_open = {task.id for task in scope.tasks if task.status not in CLOSED}
    for task_id, each in judge.cited(scope):
        if each.breaks or (each.kind == "missing" and task_id in still_open and not each.old):
            message = f"gives {each.ref!r} as evidence: {judge.reference(scope, each.ref).short_cause}"
            yield _warning(f"{each.kind}-evidence", scope, task_id, message)
    for task_id, ref, file in judge.reports(scope):
        if file is None:
            yield _warning("missing-report", scope, task_id, f"cites the report {ref!r}: no such file")
    yield from judge.records(scope).errors
    for path in () if scope.unreadable else judge.unapplied(scope):
        message = "records a change that was cut off before it was stored. Repeat it, or delete the file"
        yield Finding("warning", "unapplied-amendment", path, message, scope=scope.id)
    yield from idle_waivers(judge, scope, now)


def unseen_in_ci(judge: Judge, scopes: Iterable[Scope]) -> list[Finding]:
    """Records and cited files that another checkout will lack, or have at another path."""
    found, files, from_root = [], [], judge.files.from_root
    records: dict[str, str] = {}
    for scope in scopes:
        records |= {path: scope.id for path, _ in judge.records(scope).of(Record)}
        named = list(judge.reports(scope))
        for task_id, each in judge.cited(scope):
            if each.fresh and each.file and is_absolute(each.written or ""):
                message = f"cites a file by an absolute path, so CI will not see it. Cite it as {each.path}"
                found.append(_warning("absolute-evidence", scope, task_id, message))
            elif each.fresh:
                named.append((task_id, each.ref, each.file))
        files += [(scope, t, ref, path) for t, ref, file in named if file and (path := from_root(file))]
    ignored = judge.layout.ignored([*records, *(path for *_, path in files)])
    for path in sorted(records.keys() & ignored):
        message = f"is ignored by git, so no other checkout has it. Change {ignored[path]}"
        found.append(Finding("warning", "ignored-record", path, message, scope=records[path]))
    for scope, task_id, ref, path in files:
        if path in ignored:
            advice = remedies.for_ignored(path, from_root(scope.place.folder))
            message = f"cites {ref!r}, which git ignores, so CI will not see it. {advice}"
            found.append(_warning("ignored-evidence", scope, task_id, message))
    return list(dict.fromkeys(found))


def idle_waivers(judge: Judge, scope: Scope, now: datetime) -> Iterator[Finding]:
    """The waivers that accept nothing. That cannot be told where a file of the scope is unreadable."""
    if scope.unreadable or not judge.records(scope).waivers:
        return
    from contextkit.evidence.closeout import waivable  # 10 ms, which a project with no waiver saves.

    problems = waivable(judge, scope, now)
    standing = {(each.reason, each.task_id) for each in problems if not each.waiver}
    for path, waiver, state in waiver_states(problems, judge.records(scope).waivers, now):
        if state == "unused" and waiver.rule in SHOWN_BY_TODAY and not judge.today:
            continue
        # One that a newer waiver has renewed is history, and needs nobody's attention.
        if state == "unused" or (state != "active" and (waiver.rule, waiver.task_id) in standing):
            task = f" for task {waiver.task_id}" if waiver.task_id else ""
            message = f"the waiver of {waiver.rule}{task} {_IDLE[state].format(until=waiver.until)}"
            yield Finding("warning", f"{state}-waiver", path, message, scope=scope.id)


def _warning(code: str, scope: Scope, task_id: str | None, message: str) -> Finding:
    who, file = (f"task {task_id}", scope.store_file) if task_id else ("the workflow", "workflow-state.json")
    return Finding("warning", code, f"{scope.path}/{file}", f"{who} {message}", scope=scope.id)
