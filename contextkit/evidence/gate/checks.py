"""Runs the gate."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from contextkit.evidence import Judge, remedies
from contextkit.evidence.gate.inspection import (
    AUTHORITIES,
    HISTORY,
    PROJECTIONS,
    STRICT,
    Inspection,
    TaskKeys,
    invalid_authorities,
)
from contextkit.evidence.gate.result import Check, GateResult, Inspected, by_waiver
from contextkit.evidence.grading import COVERED
from contextkit.evidence.problems import Problem
from contextkit.evidence.results.todays_run import read_today
from contextkit.memory.history.at_commit import snapshot_of
from contextkit.memory.loading import Scope
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.loading.lookup import pick_scope
from contextkit.memory.loading.snapshot import paused_gc
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.support.grouping import grouped
from contextkit.support.text import plural, plural_with_verb

_SHARES = {
    "min-coverage": ("coverage", COVERED, "evidence that counts"),
    "min-verified": ("the verified share", ("verified",), "a passing test result"),
}


def check_project(
    root: StrPath | None,
    scope: str | None = None,
    *,
    base: str | None = None,
    ref: str | None = None,
    min_coverage: float | None = None,
    min_verified: float | None = None,
    strict: bool = False,
    results: Sequence[StrPath] | None = None,
    count_old: bool = True,
    now: datetime | None = None,
) -> GateResult:
    """Check the working tree, or the commit ``ref``. With ``base``, only what is new fails.

    Authorities and history are checked in the whole project, and the rest in ``scope`` if one is named.
    Scopes that a branch left alone are judged only to ``count_old`` problems, and only if that is quick.
    """
    started, now = time.perf_counter(), now or datetime.now(UTC)
    with paused_gc():
        today = read_today(results)
        try:
            snapshot = snapshot_of(root, ref, now=now)
        except InvalidAuthority as problem:
            invalid = list(invalid_authorities(problem.findings))
            result = GateResult([Check(AUTHORITIES, "the project cannot be read", invalid)])
        else:
            named = None if scope is None else {pick_scope(snapshot.layout, snapshot.scopes, scope).id}
            shares = {"min-coverage": min_coverage, "min-verified": min_verified}
            least = {rule: share for rule, share in shares.items() if share is not None}
            present = Inspection(snapshot, Judge.of(snapshot, today), named)
            if base is None:
                found = _of_project(present)
            else:
                from contextkit.evidence.gate.against_base import inspect_branch  # 8 ms.

                found = inspect_branch(present, base, judge_all=bool(least), count_old=count_old)
            result = _as_checks(found, least, strict)
    return replace(result, seconds=time.perf_counter() - started)


def _of_project(present: Inspection) -> Inspected:
    (failures, waived), (doubts, accepted) = by_waiver(present.problems), by_waiver(present.doubts())
    return Inspected(present, failures, waived + accepted, doubts, present.warnings())


def _as_checks(found: Inspected, least: dict[str, float], strict: bool) -> GateResult:
    present = found.present
    failures = found.failures + (_strict_failures(present, found.doubts, found.closed) if strict else [])
    failing = grouped((problem.check, problem) for problem in failures)

    def of_files(name: str, noun: str, one: str, several: str) -> Check:
        files = len({problem.path for problem in failing[name]})
        return Check(name, plural_with_verb(files, noun, one, several), failing[name])

    checks = [
        of_files(AUTHORITIES, "file", "is invalid", "are invalid"),
        of_files(PROJECTIONS, "generated file", "was edited", "were edited"),
    ]
    if found.comparison:
        checks.append(Check(HISTORY, "history was rewritten", failing[HISTORY]))
    for scope in present.scopes:
        checks += _scope_checks(present, scope, failing[present.check_name(scope)])
    checks += [_share_check(rule, share, present.grades(), found.earlier) for rule, share in least.items()]
    if strict:
        tasks = len({problem.place for problem in failing[STRICT]})
        checks.append(
            Check(
                STRICT,
                f"{plural_with_verb(tasks, 'done task', 'is', 'are')} not verified, or in doubt",
                failing[STRICT],
            )
        )
    layout = present.snapshot.layout
    return GateResult(checks, found.waived, found.warnings, found.comparison, layout, doubts=found.doubts)


def _strict_failures(present: Inspection, doubts: Sequence[Problem], only: TaskKeys | None) -> list[Problem]:
    """The done tasks that are not verified, and the open doubts: of all tasks, or ``only`` of some."""
    found = [
        Problem(
            "not-verified",
            f"is {evidence.grade}, not verified",
            *remedies.add_proof(scope, task_id),
            scope=scope.id,
            task_id=task_id,
            cycle=evidence.cycle,
            path=f"{scope.path}/{scope.store_file}",
        )
        for scope in present.scopes
        for task_id, evidence in present.judge.tasks(scope).items()
        if evidence.grade not in (None, "verified")
    ]
    found += [doubt for doubt in doubts if not doubt.waiver]
    return [
        replace(each, check=STRICT) for each in found if only is None or (each.scope, each.task_id) in only
    ]


def _scope_checks(present: Inspection, scope: Scope, problems: Sequence[Problem]) -> Iterator[Check]:
    name = present.check_name(scope)
    if present.must_close(scope):
        wrong = (
            "is marked done, but is not ready to close" if scope.status == "done" else "is not ready to close"
        )
        unknown = "one of its files cannot be read" if scope.unreadable and not problems else None
        yield Check(name, f"{scope.id} {wrong}", problems, unknown)
        return
    if present.named is not None:
        yield Check(f"closeout of {scope.id}", skipped="it is cancelled, so it has no verdict")
    if any(task.status == "done" for task in scope.tasks):
        tasks = plural(len({problem.task_id for problem in problems}), "done task")
        yield Check(name, f"{scope.id} has {tasks} without sound evidence", problems)


def _share_check(rule: str, least: float, grades: Sequence[str], earlier: Sequence[str]) -> Check:
    """A share that was already too low among the ``earlier`` grades fails only if it fell further."""
    title, counted, words = _SHARES[rule]
    if not grades:
        return Check(rule, skipped="no done task was read, so there is nothing to measure")
    good = sum(grade in counted for grade in grades)
    share = good / len(grades)
    detail = f"{good:,} of {plural(len(grades), 'done task')} have {words}, which is {share:.6g}"
    before = least
    if earlier:
        before = sum(grade in counted for grade in earlier) / len(earlier)
        detail += f"; at the base it was {before:.6g}"
    if share >= min(least, before):
        return Check(rule)
    return Check(
        rule, f"{title} is below {least:g}", [Problem(rule, detail, *remedies.LOW_SHARE, check=rule)]
    )
