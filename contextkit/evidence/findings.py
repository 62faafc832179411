"""What `validate` says about evidence, reports and records."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from contextkit.evidence.kinds import Reference
from contextkit.evidence.spelling import is_absolute
from contextkit.loading.scopes import Scope
from contextkit.models.base import CLOSED
from contextkit.models.findings import Finding

if TYPE_CHECKING:
    from contextkit.evidence.judge import Judge

_IDLE = {
    "expired": "ended on {until}, and no longer accepts the problem",
    "earlier-cycle": "is for an earlier cycle, and does not accept the problem of this one",
    "unused": "has nothing left to waive. Delete the file",
}


def scope_findings(judge: "Judge", scope: Scope, now: datetime) -> Iterator[Finding]:
    """Evidence and reports that are not there or record a failure, and records that do nothing."""
    still_open = {task.id for task in scope.tasks if task.status not in CLOSED}
    for task_id, each in _cited(judge, scope):
        if each.breaks or (each.kind == "missing" and task_id in still_open and not each.old):
            cause = judge.reference(scope, each.ref).short_cause
            yield _warning(
                f"{each.kind}-evidence", scope, task_id, f"gives {each.ref!r} as evidence: {cause}"
            )
    for task_id, ref in cited_reports(scope):
        if judge.report_file(scope, ref) is None:
            yield _warning("missing-report", scope, task_id, f"cites the report {ref!r}: no such file")
    yield from judge.records(scope).problems
    if scope.unreadable:
        return
    for path in judge.unapplied(scope):
        message = "records a change that was cut off before it was stored. Repeat it, or delete the file"
        yield Finding("warning", "unapplied-amendment", path, message, scope=scope.id)
    yield from idle_waivers(judge, scope, now)


def unseen(judge: "Judge", scopes: Iterable[Scope]) -> list[Finding]:
    """Cited files that another checkout will lack, or have at another path."""
    found: list[Finding] = []
    files: list[tuple[Scope, str | None, str, str]] = []
    for scope in scopes:
        named = [(task_id, ref, judge.report_file(scope, ref)) for task_id, ref in cited_reports(scope)]
        for task_id, each in _cited(judge, scope):
            if each.fresh and each.file and is_absolute(each.written or ""):
                message = f"cites a file by an absolute path, so CI will not see it. Cite it as {each.path}"
                found.append(_warning("absolute-evidence", scope, task_id, message))
            elif each.fresh:
                named.append((task_id, each.ref, each.file))
        files += [
            (scope, t, ref, path) for t, ref, file in named if file and (path := judge.files.from_root(file))
        ]
    repository = judge.layout.repository if files else None
    ignored = repository.ignored(path for *_, path in files) if repository else set()
    for scope, task_id, ref, path in files:
        if path in ignored:
            own = judge.files.from_root(scope.place.folder)
            advice = (
                "Add it with `git add --force`" if path.startswith(f"{own}/") else "Cite a copy with --attach"
            )
            message = f"cites {ref!r}, which git ignores, so CI will not see it. {advice}"
            found.append(_warning("ignored-evidence", scope, task_id, message))
    return list(dict.fromkeys(found))


def cited_reports(scope: Scope) -> Iterator[tuple[str | None, str]]:
    """Each report reference behind the task that cites it, and the workflow's last report behind None."""
    yield from ((task.id, ref) for task in scope.tasks for ref in task.report_refs)
    if scope.state and scope.state.last_report_ref:
        yield None, scope.state.last_report_ref


def idle_waivers(judge: "Judge", scope: Scope, now: datetime) -> Iterator[Finding]:
    """The waivers that accept nothing. That cannot be told where a file of the scope is unreadable."""
    if scope.unreadable or not (filed := judge.records(scope).waivers):
        return
    from contextkit.evidence.waivers import waiver_states

    obstacles = judge.obstacles(scope, now)
    standing = {(obstacle.reason, obstacle.task_id) for obstacle in obstacles if not obstacle.waiver}
    for (path, waiver), state in zip(
        filed, waiver_states([f.record for f in filed], obstacles, now), strict=True
    ):
        # One that a newer waiver has renewed is history, and needs nobody's attention.
        if state == "unused" or (state != "active" and (waiver.rule, waiver.task_id) in standing):
            subject = f"the waiver of {waiver.rule}" + (
                f" for task {waiver.task_id}" if waiver.task_id else ""
            )
            message = f"{subject} {_IDLE[state].format(until=waiver.until)}"
            yield Finding("warning", f"{state}-waiver", path, message, scope=scope.id)


def _cited(judge: "Judge", scope: Scope) -> Iterator[tuple[str | None, Reference]]:
    yield from ((task_id, each) for task_id, found in judge.tasks(scope).items() for each in found.references)
    yield from ((None, each) for each in judge.qa(scope))


def _warning(code: str, scope: Scope, task_id: str | None, message: str) -> Finding:
    path = f"{scope.path}/{scope.store_file if task_id else 'workflow-state.json'}"
    return Finding(
        "warning", code, path, f"{f'task {task_id}' if task_id else 'the workflow'} {message}", scope=scope.id
    )
