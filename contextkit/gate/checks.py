"""Runs the gate."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from contextkit.gate.lines import with_lines
from contextkit.gate.problems import AUTHORITIES, PROJECTIONS, Inspection, Problem, invalid_authorities
from contextkit.history.sources import snapshot_of
from contextkit.loading import Scope
from contextkit.loading.layout import StrPath
from contextkit.loading.lookup import pick_scope
from contextkit.loading.snapshot import paused_gc
from contextkit.models.findings import InvalidAuthority
from contextkit.text import plural, plural_with_verb

if TYPE_CHECKING:
    from contextkit.gate.comparison import BranchComparison

_SHARES = {
    "coverage": (("verified", "asserted"), "evidence that counts"),
    "verified": (("verified",), "a passing test result"),
}


@dataclass(frozen=True, slots=True)
class Check:
    """One check. ``wrong`` words its failure, if it has problems. ``skipped`` says why it was not made."""

    name: str
    wrong: str = ""
    problems: tuple[Problem, ...] = ()
    skipped: str | None = None


@dataclass(frozen=True)
class GateResult:
    """All that the gate found. ``prefix`` is the project's path from the top of its repository."""

    checks: tuple[Check, ...]
    waived: tuple[Problem, ...] = ()
    warnings: tuple[Problem, ...] = ()
    comparison: "BranchComparison | None" = None
    prefix: str = ""
    seconds: float = 0.0

    @property
    def passed(self) -> bool:
        """Whether no check failed."""
        return not any(check.problems for check in self.checks)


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
            invalid = tuple(invalid_authorities(problem.findings))
            result = GateResult((Check(AUTHORITIES, "the project cannot be read", invalid),))
        else:
            named = None if scope is None else {pick_scope(snapshot.layout, snapshot.scopes, scope).id}
            least = {"coverage": min_coverage, "verified": min_verified}
            result = _inspect(Inspection(snapshot, now, named), base, least)
    return replace(result, seconds=time.perf_counter() - started)


def _inspect(present: Inspection, base: str | None, least: dict[str, float | None]) -> GateResult:
    layout, comparison = present.snapshot.layout, None
    if base is None:
        problems = present.problems()
    else:
        from contextkit.gate.base import merge_base
        from contextkit.gate.comparison import compare

        with merge_base(present, base) as then:
            comparison = compare(then, present, problems := present.problems())
    failing: dict[str, list[Problem]] = defaultdict(list)
    for problem in with_lines(
        layout, comparison.new if comparison else (p for p in problems if not p.waiver)
    ):
        failing[problem.check].append(problem)

    def check(name: str, wrong: str) -> Check:
        return Check(name, wrong, tuple(failing[name]))

    invalid, edited = (
        len({problem.path for problem in failing[name]}) for name in (AUTHORITIES, PROJECTIONS)
    )
    checks = [
        check(AUTHORITIES, f"{plural_with_verb(invalid, 'file', 'is', 'are')} invalid"),
        check(PROJECTIONS, f"{plural_with_verb(edited, 'generated file', 'was', 'were')} edited"),
        *([check("history", "history was rewritten")] if comparison else []),
        *(each for s in present.scopes for each in _scope_checks(present, s, failing[present.check_name(s)])),
        *(_share_check(name, x, present.grades(), comparison) for name, x in least.items() if x is not None),
    ]
    waived = [problem for problem in problems if problem.waiver]
    warnings = [*(comparison.notes if comparison else ()), *present.warnings()]
    prefix = layout.repository.prefix if layout.repository else ""
    return GateResult(
        tuple(checks), with_lines(layout, waived), with_lines(layout, warnings), comparison, prefix
    )


def _scope_checks(present: Inspection, scope: Scope, problems: Sequence[Problem]) -> Iterator[Check]:
    name = present.check_name(scope)
    if present.must_close(scope):
        wrong = (
            "is marked done, but is not ready to close" if scope.status == "done" else "is not ready to close"
        )
        unknown = "one of its files cannot be read" if scope.unreadable and not problems else None
        yield Check(name, f"{scope.id} {wrong}", tuple(problems), unknown)
        return
    if present.named is not None:
        yield Check(f"closeout of {scope.id}", skipped="it is cancelled, so it has no verdict")
    if any(task.status == "done" for task in scope.tasks):
        tasks = plural(len({problem.task for problem in problems}), "done task")
        yield Check(name, f"{scope.id} has {tasks} without sound evidence", tuple(problems))


def _share_check(
    name: str, least: float, grades: Sequence[str], comparison: "BranchComparison | None"
) -> Check:
    """With a base, a share that was already too low fails only if it fell further."""
    counted, words = _SHARES[name]
    rule, title = f"min-{name}", "coverage" if name == "coverage" else "the verified share"
    if not grades:
        return Check(rule, skipped="no done task was read, so there is nothing to measure")
    good = sum(grade in counted for grade in grades)
    share, earlier = good / len(grades), comparison.grades if comparison else ()
    before = sum(grade in counted for grade in earlier) / len(earlier) if earlier else None
    if share >= least or (before is not None and share >= before):
        return Check(rule)
    detail = f"{good:,} of {plural(len(grades), 'done task')} have {words}, which is {share:.6g}"
    problem = Problem(
        rule=rule,
        check=rule,
        detail=detail if before is None else f"{detail}; at the base it was {before:.6g}",
        advice="Cite test results with `contextkit task evidence`. This lists the tasks that lack them",
        command="contextkit report evidence-coverage",
    )
    return Check(rule, f"{title} is below {least:g}", (problem,))
