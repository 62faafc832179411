"""What `validate` says about evidence, reports and records."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from contextkit.evidence.closeout import problems_of
from contextkit.evidence.judge import Judge
from contextkit.evidence.kinds import Reference
from contextkit.evidence.remedies import for_ignored
from contextkit.evidence.spelling import is_absolute
from contextkit.evidence.waivers import waiver_states
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.findings import Finding

_IDLE = {
    "expired": "ended on {until}, and no longer accepts the problem",
    "earlier-cycle": "is for an earlier cycle, and does not accept the problem of this one",
    "unused": "was given for a fault that is gone. Delete the file",
}


def evidence_findings(judge: Judge, scopes: Sequence[Scope], now: datetime) -> list[Finding]:
    """What is not there or records a failure, records that do nothing, and all that is `unseen`."""
    return [found for scope in scopes for found in _of_scope(judge, scope, now)] + unseen(judge, scopes)


def _of_scope(judge: Judge, scope: Scope, now: datetime) -> Iterator[Finding]:
    still_open = {task.id for task in scope.tasks if task.status not in CLOSED}
    for task_id, each in _cited(judge, scope):
        if each.breaks or (each.kind == "missing" and task_id in still_open and not each.old):
            message = f"gives {each.ref!r} as evidence: {judge.reference(scope, each.ref).short_cause}"
            yield _warning(f"{each.kind}-evidence", scope, task_id, message)
    for task_id, ref, file in judge.reports(scope):
        if file is None:
            yield _warning("missing-report", scope, task_id, f"cites the report {ref!r}: no such file")
    yield from judge.records(scope).problems
    for path in () if scope.unreadable else judge.unapplied(scope):
        message = "records a change that was cut off before it was stored. Repeat it, or delete the file"
        yield Finding("warning", "unapplied-amendment", path, message, scope=scope.id)
    yield from idle_waivers(judge, scope, now)


def unseen(judge: Judge, scopes: Iterable[Scope]) -> list[Finding]:
    """Cited files that another checkout will lack, or have at another path. One git process answers."""
    found, files, from_root = [], [], judge.files.from_root
    for scope in scopes:
        named = judge.reports(scope)
        for task_id, each in _cited(judge, scope):
            if each.fresh and each.file and is_absolute(each.written or ""):
                message = f"cites a file by an absolute path, so CI will not see it. Cite it as {each.path}"
                found.append(_warning("absolute-evidence", scope, task_id, message))
            elif each.fresh:
                named.append((task_id, each.ref, each.file))
        files += [(scope, t, ref, path) for t, ref, file in named if file and (path := from_root(file))]
    ignored = judge.layout.ignored([path for *_, path in files])
    for scope, task_id, ref, path in files:
        if path in ignored:
            advice = for_ignored(path, from_root(scope.place.folder))
            message = f"cites {ref!r}, which git ignores, so CI will not see it. {advice}"
            found.append(_warning("ignored-evidence", scope, task_id, message))
    return list(dict.fromkeys(found))


def idle_waivers(judge: Judge, scope: Scope, now: datetime) -> Iterator[Finding]:
    """The waivers that accept nothing. That cannot be told where a file of the scope is unreadable."""
    if scope.unreadable or not judge.records(scope).waivers:
        return
    problems = problems_of(judge, scope, now)
    standing = {(each.reason, each.task_id) for each in problems if not each.waiver}
    for path, waiver, state in waiver_states(problems, judge.records(scope).waivers, now):
        # One that a newer waiver has renewed is history, and needs nobody's attention.
        if state == "unused" or (state != "active" and (waiver.rule, waiver.task_id) in standing):
            task = f" for task {waiver.task_id}" if waiver.task_id else ""
            message = f"the waiver of {waiver.rule}{task} {_IDLE[state].format(until=waiver.until)}"
            yield Finding("warning", f"{state}-waiver", path, message, scope=scope.id)


def _cited(judge: Judge, scope: Scope) -> Iterator[tuple[str | None, Reference]]:
    yield from ((task_id, each) for task_id, found in judge.tasks(scope).items() for each in found.references)
    yield from ((None, each) for each in judge.qa(scope))


def _warning(code: str, scope: Scope, task_id: str | None, message: str) -> Finding:
    who, file = (f"task {task_id}", scope.store_file) if task_id else ("the workflow", "workflow-state.json")
    return Finding("warning", code, f"{scope.path}/{file}", f"{who} {message}", scope=scope.id)
