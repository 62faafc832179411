"""Runs the gate."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import NamedTuple

from contextkit.evidence import Judge, remedies
from contextkit.evidence.gate.base import Branch, TaskKeys, merge_base
from contextkit.evidence.gate.debts import places, sort_failures
from contextkit.evidence.gate.doubts import new_doubts, strict_failures
from contextkit.evidence.gate.inspection import (
    AUTHORITIES,
    HISTORY,
    PROJECTIONS,
    STRICT,
    Inspection,
    invalid_authorities,
)
from contextkit.evidence.gate.review import notes, summarise, without_self_waivers
from contextkit.evidence.gate.rewrites import rewrites
from contextkit.evidence.gate.untouched import are_quick_to_judge
from contextkit.evidence.grading import COVERED
from contextkit.evidence.problems import Problem
from contextkit.evidence.results.todays_run import read_today
from contextkit.memory.history.at_commit import snapshot_of
from contextkit.memory.loading import Scope
from contextkit.memory.loading.layout import Layout, StrPath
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
    fixed: list[Problem]
    unjudged: list[str]
    """The untouched scopes whose old problems were not counted."""


@dataclass(frozen=True)
class GateResult:
    """All that the gate found. ``layout`` is where the files are that its problems name."""

    checks: Sequence[Check]
    waived: Sequence[Problem] = ()
    warnings: Sequence[Problem] = ()
    comparison: BranchComparison | None = None
    layout: Layout | None = None
    seconds: float = 0.0
    doubts: Sequence[Problem] = ()
    """The open doubts. With a base, only the new ones."""

    @property
    def problems(self) -> list[Problem]:
        """All that fails."""
        return [problem for check in self.checks for problem in check.problems]

    @property
    def doubts_that_pass(self) -> list[Problem]:
        """The doubts, less those that the strict check lists among the problems."""
        failing = {(problem.rule, problem.place) for problem in self.problems}
        return [doubt for doubt in self.doubts if (doubt.rule, doubt.place) not in failing]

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
                with merge_base(present, base) as branch:
                    found = _of_branch(branch if least else _narrowed(branch, count_old))
            result = _as_checks(found, least, strict)
    return replace(result, seconds=time.perf_counter() - started)


class _Findings(NamedTuple):
    """What is to be shown. ``closed`` has a branch's tasks, and ``earlier`` the grades of its base."""

    present: Inspection
    failures: list[Problem]
    waived: list[Problem]
    doubts: list[Problem]
    warnings: list[Problem]
    comparison: BranchComparison | None = None
    closed: TaskKeys | None = None
    earlier: Sequence[str] = ()


def _of_project(present: Inspection) -> _Findings:
    (failures, waived), (doubts, accepted) = _by_waiver(present.problems), _by_waiver(present.doubts())
    return _Findings(present, failures, waived + accepted, doubts, present.warnings())


def _narrowed(branch: Branch, count_old: bool) -> Branch:
    """The branch, with the scopes that it left alone unjudged. One that is asked about by name is judged."""
    present = branch.present
    unjudged = branch.unchanged.difference(present.named or ())
    if count_old and are_quick_to_judge(present.judge, (s for s in present.scopes if s.id in unjudged)):
        return branch
    return replace(branch, present=replace(present, unjudged=unjudged))


def _of_branch(branch: Branch) -> _Findings:
    present = branch.present
    failures, waived = _by_waiver(without_self_waivers(branch, present.problems))
    doubts, accepted = _by_waiver(new_doubts(branch))
    debts = sort_failures(branch, failures)
    summary = summarise(branch, old=len(places(branch, debts.old)), fixed=len(places(branch, debts.fixed)))
    settled = {(each.rule, each.place) for each in accepted}
    warnings = [note for note in notes(branch) if (note.rule, note.place) not in settled]
    return _Findings(
        present,
        [*debts.new, *rewrites(branch)],
        waived + accepted,
        doubts,
        [*warnings, *debts.warnings, *present.warnings()],
        BranchComparison(
            branch.ref, branch.commit, summary, debts.old, debts.fixed, sorted(present.unjudged)
        ),
        branch.closed,
        debts.grades,
    )


def _by_waiver(problems: Iterable[Problem]) -> tuple[list[Problem], list[Problem]]:
    """Those that stand, and those that are waived."""
    found = grouped((problem.waiver is None, problem) for problem in problems)
    return found[True], found[False]


def _as_checks(found: _Findings, least: dict[str, float], strict: bool) -> GateResult:
    present = found.present
    failures = found.failures + (strict_failures(present, found.doubts, found.closed) if strict else [])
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
