"""Tells a branch's own problems from the old ones that it inherited."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from contextkit.evidence.gate.branch_notes import is_migrated
from contextkit.evidence.gate.doubts import inherited_by_today
from contextkit.evidence.gate.inspection import AUTHORITIES, PROJECTIONS, is_bad_evidence
from contextkit.evidence.gate.merge_base import Branch, merge_base
from contextkit.evidence.gate.submodules import known_failures
from contextkit.evidence.grading import COVERED
from contextkit.evidence.problems import Problem
from contextkit.memory.loading import Scope
from contextkit.memory.models.pairing import path_ignoring_done
from contextkit.support.errors import UsageError
from contextkit.support.grouping import grouped

_PARTS = ("store", "definition", "state", "manifest", "batch", "status")
# Each costs as much as reading the base.
_MOST_COMMITS = 20


class Debts(NamedTuple):
    """A branch's failures by their age."""

    new: list[Problem]
    old: list[Problem]
    fixed: list[Problem]
    grades: list[str]
    """The grades of the done tasks at the base, or none if they are not known."""
    warnings: list[Problem]
    """One for each part of the base that could not be seen."""


class _Fault(NamedTuple):
    """What tells one problem from another. Neither its wording nor its file's place does."""

    rule: str
    scope: str | None
    task_id: str | None
    cycle: int | None
    subject: str
    fault: str


def sort_failures(branch: Branch, failures: Sequence[Problem]) -> Debts:
    """Sort the present failures into new and old, and find those of the base that are gone."""
    inherited, known, warnings = _at_base(branch)
    grades, are_known = branch.past.grades() + branch.present.grades(branch.unchanged), not warnings
    for ids, last_readable, patched in _views_of_repaired_scopes(branch):
        (_, last_known, unseen), (_, patched_known, _) = _at_base(last_readable), _at_base(patched)
        known |= {fault for fault in patched_known & last_known if fault.scope in ids}
        unread = {new.id for old, new in branch.kept if new.id in ids and old.store is None}
        grades += last_readable.base_grades(unread)
        are_known &= not unseen and _is_no_worse(branch.present.grades(unread), patched.base_grades(unread))
    for problem in (each for each in failures if each.rule == "dropped-test"):
        if faults := inherited_by_today(branch, problem):
            known |= _faults(branch, replace(problem, faults=tuple(faults)))
    by_age = grouped((_faults(branch, problem) <= known, problem) for problem in failures)
    remaining = places(branch, branch.present.problems)
    fixed = _fixed(branch, [problem for problem in inherited if not places(branch, [problem]) <= remaining])
    return Debts(by_age[False], by_age[True], fixed, grades if are_known else [], warnings)


def places(branch: Branch, problems: Iterable[Problem]) -> set[object]:
    """Where problems lie: a task or a file stands once under a rule, however many faults it has."""
    return {
        (
            p.rule,
            p.scope,
            p.task_id,
            p.cycle,
            p.check in (AUTHORITIES, PROJECTIONS) and _masked(branch, p.subject),
        )
        for p in problems
    }


def _faults(branch: Branch, problem: Problem) -> set[_Fault]:
    place = problem.rule, problem.scope, problem.task_id, problem.cycle, _masked(branch, problem.subject)
    return {_Fault(*place, _masked(branch, fault)) for fault in problem.faults or [""]}


def _masked(branch: Branch, text: str) -> str:
    return branch.mask_renumbered_ids(path_ignoring_done(text))


def _at_base(branch: Branch) -> tuple[list[Problem], set[_Fault], list[Problem]]:
    """A base's failures, every fault that it makes old, and a warning for each part that it does not show."""
    failures, warnings = known_failures(branch)
    inherited, problems = list(_inherited(branch, failures)), branch.present.problems
    unjudged = [problem for problem in problems if problem.scope in branch.unchanged]
    unjudged += _came_with_migration(branch, problems) if branch.is_migration else []
    return inherited, {fault for p in inherited + unjudged for fault in _faults(branch, p)}, warnings


def _inherited(branch: Branch, failures: Sequence[Problem]) -> Iterator[Problem]:
    """The base's failures under today's ids, less those of what was deleted."""
    pairs = {pair.old.id: pair for pair in branch.pairs if pair.old}
    for problem in failures:
        if (pair := pairs.get(problem.scope or "")) is None:
            if all(scope.id != problem.scope for scope in branch.deleted):
                yield problem
        elif pair.old and (problem.task_id is None or problem.task_id in pair.task_ids):
            # Open work that `--scope` asked about is no excuse for marking its workflow done.
            is_closed_since = pair.new.status == "done" != pair.old.status
            is_closeout = problem.check.startswith("closeout")
            if not (is_closed_since and is_closeout) or is_bad_evidence(problem.rule, problem.task_id):
                yield replace(problem, scope=pair.new.id, task_id=pair.task_ids.get(problem.task_id or ""))


def _came_with_migration(branch: Branch, problems: Sequence[Problem]) -> list[Problem]:
    """The problems that lay in the 3.x files of the base, where they could not be judged."""
    tasks, workflows = set(), set()
    for pair in branch.pairs:
        if not (pair.old and pair.old.store):
            scope = pair.new
            worked_on = {event.task_id for event in scope.events if event.evidence_refs}
            tasks |= {(scope.id, t.id) for t in scope.tasks if is_migrated(t) and t.id not in worked_on}
            if scope.definition and "migration" in (scope.definition.model_extra or ()):
                workflows |= {(scope.id, rule) for rule in ("no-tasks", "blockers", "qa-unproven")}
    return [p for p in problems if (p.scope, p.task_id) in tasks or (p.scope, p.rule) in workflows]


def _fixed(branch: Branch, gone: Sequence[Problem]) -> list[Problem]:
    """A problem's absence means nothing where its scope can no longer be read.

    Nor does it where git ignores the file at fault, which is missing from every commit.
    """
    judge, scopes = branch.present.judge, {scope.id: scope for scope in branch.present.snapshot.scopes}
    at_fault = []
    for problem in gone:
        scope = scopes.get(problem.scope or "")
        if not (scope and scope.unreadable):
            file = judge.reference(scope, problem.subject).file if scope and problem.subject else None
            at_fault.append((problem, file and judge.files.from_root(file)))
    ignored = judge.layout.ignored([path for _, path in at_fault if path])
    return [problem for problem, path in at_fault if path not in ignored]


def _views_of_repaired_scopes(branch: Branch) -> Iterator[tuple[set[str], Branch, Branch]]:
    """The ids of scopes whose unreadable file the branch repairs, and two views that replace the base.

    The base cannot show their debts, so a problem is old only if both views have it. The last commit that
    could be read shows that the repaired file did not bring it. The base with that file patched in shows that
    no other change did. The views last until the next are asked for.
    """
    repaired = {new.id: (old, new) for old, new in branch.kept if old.unreadable and not new.unreadable}
    if branch.is_migration or not (repaired and (repository := branch.before.layout.repository)):
        return
    filled = {old.id: _filled(old, new) for old, new in repaired.values()}
    scopes = tuple(filled.get(scope.id, scope) for scope in branch.before.scopes)
    patched = replace(branch, before=replace(branch.before, scopes=scopes))
    files = [path for old, _ in repaired.values() for path in old.unreadable]
    pending = set(repaired)
    for commit in repository.commits_before_changes(branch.commit, files, _MOST_COMMITS):
        # An earlier commit may have kept the memory elsewhere.
        with suppress(UsageError), merge_base(branch.present, commit) as earlier:
            readable = earlier.unchanged | {new.id for old, new in earlier.kept if not old.unreadable}
            if found := pending & readable:
                yield found, earlier, patched
            pending -= readable
        if not pending:
            return


def _filled(old: Scope, new: Scope) -> Scope:
    """The base's scope, with today's parts where its own could not be read."""
    return replace(old, unreadable=(), **{part: getattr(old, part) or getattr(new, part) for part in _PARTS})


def _is_no_worse(grades: list[str], before: list[str]) -> bool:
    good = (("verified",), COVERED)
    return all(sum(map(grades.count, names)) >= sum(map(before.count, names)) for names in good)
