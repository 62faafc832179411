"""Runs the gate."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

from contextkit.evidence import Judge, remedies
from contextkit.evidence.gate.base import merge_base
from contextkit.evidence.gate.debts import places, sort_failures
from contextkit.evidence.gate.inspection import (
    AUTHORITIES,
    HISTORY,
    PROJECTIONS,
    Inspection,
    invalid_authorities,
)
from contextkit.evidence.gate.lines import with_lines
from contextkit.evidence.gate.review import notes, summarise, without_self_waivers
from contextkit.evidence.gate.rewrites import rewrites
from contextkit.evidence.grading import COVERED
from contextkit.evidence.problems import Problem
from contextkit.memory.history.past import snapshot_of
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


@dataclass(frozen=True, slots=True)
class Check:
    """One check. ``wrong`` words its failure, if it has problems. ``skipped`` says why it was not made."""

    name: str
    wrong: str = ""
    problems: Sequence[Problem] = ()
    skipped: str | None = None


class BranchComparison(NamedTuple):
    """The merge base with ``ref``, what the branch did since, and what became of the base's failures."""

    ref: str
    commit: str
    summary: str
    old: list[Problem]
    mended: list[Problem]


@dataclass(frozen=True)
class GateResult:
    """All that the gate found. ``prefix`` is the project's path from the top of its repository."""

    checks: Sequence[Check]
    waived: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    comparison: BranchComparison | None = None
    prefix: str = ""
    seconds: float = 0.0

    @property
    def problems(self) -> list[Problem]:
        """All that fails."""
        return [problem for check in self.checks for problem in check.problems]

    @property
    def passed(self) -> bool:
        """Whether no check failed."""
        return not self.problems


def check_project(
    root: StrPath | None,
    scope: str | None = None,
    *,
    base: str | None = None,
    ref: str | None = None,
    min_coverage: float | None = None,
    min_verified: float | None = None,
    now: datetime | None = None,
) -> GateResult:
    """Check the working tree, or the commit ``ref``. With ``base``, only what is new fails.

    Authorities and history are checked in the whole project, and the rest in ``scope`` if one is named.
    """
    started, now = time.perf_counter(), now or datetime.now(UTC)
    with paused_gc():
        try:
            snapshot = snapshot_of(root, ref, now=now)
        except InvalidAuthority as problem:
            invalid = list(invalid_authorities(problem.findings))
            result = GateResult([Check(AUTHORITIES, "the project cannot be read", invalid)])
        else:
            named = None if scope is None else {pick_scope(snapshot.layout, snapshot.scopes, scope).id}
            least = {"min-coverage": min_coverage, "min-verified": min_verified}
            result = _inspect(Inspection(snapshot, Judge.of(snapshot), named), base, least)
    return replace(result, seconds=time.perf_counter() - started)


def _inspect(present: Inspection, base: str | None, least: dict[str, float | None]) -> GateResult:
    layout, problems, warnings = present.snapshot.layout, present.problems, present.warnings()
    failures, comparison, earlier = [problem for problem in problems if not problem.waiver], None, []
    if base is not None:
        with merge_base(present, base) as branch:
            problems = list(without_self_waivers(branch))
            debts = sort_failures(branch, [problem for problem in problems if not problem.waiver])
            summary = summarise(
                branch, old=len(places(branch, debts.old)), mended=len(places(branch, debts.mended))
            )
            comparison = BranchComparison(base, branch.commit, summary, debts.old, debts.mended)
            failures, earlier = [*debts.new, *rewrites(branch)], debts.grades
            warnings = [*notes(branch), *debts.warnings, *warnings]
    failing = grouped((problem.check, problem) for problem in with_lines(layout, failures))

    def of_files(name: str, noun: str, one: str, several: str) -> Check:
        files = len({problem.path for problem in failing[name]})
        return Check(name, plural_with_verb(files, noun, one, several), failing[name])

    checks = [
        of_files(AUTHORITIES, "file", "is invalid", "are invalid"),
        of_files(PROJECTIONS, "generated file", "was edited", "were edited"),
    ]
    if comparison:
        checks.append(Check(HISTORY, "history was rewritten", failing[HISTORY]))
    for scope in present.scopes:
        checks += _scope_checks(present, scope, failing[present.check_name(scope)])
    checks += [_share_check(rule, x, present.grades(), earlier) for rule, x in least.items() if x is not None]
    waived = with_lines(layout, [problem for problem in problems if problem.waiver])
    prefix = layout.repository.prefix if layout.repository else ""
    return GateResult(checks, waived, with_lines(layout, warnings), comparison, prefix)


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
