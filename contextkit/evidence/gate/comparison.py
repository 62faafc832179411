"""Tells a branch's own problems from those that it inherited."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from contextkit.evidence.gate.pairing import Branch
from contextkit.evidence.gate.problems import AUTHORITIES, EDITED, Inspection, is_bad_evidence
from contextkit.evidence.gate.repairs import stand_ins
from contextkit.evidence.gate.review import is_migrated, notes
from contextkit.evidence.gate.rewrites import rewrites
from contextkit.evidence.gate.submodules import known_failures
from contextkit.evidence.gate.summary import summarise
from contextkit.evidence.grading import COVERED
from contextkit.evidence.problems import Problem
from contextkit.memory.models.pairing import in_either_place
from contextkit.support.grouping import grouped


class BranchComparison(NamedTuple):
    """A branch against its merge base."""

    ref: str
    commit: str
    summary: str
    new: list[Problem]
    old: list[Problem]
    mended: list[Problem]
    notes: list[Problem]
    grades: list[str]
    """The grades of the done tasks at the base, or none if they are not known."""


class _Identity(NamedTuple):
    """Knows a problem, and never by its wording or its place."""

    rule: str
    scope: str | None
    task: str | None
    cycle: int | None
    file: str | None
    content: int | None
    """What an unreadable file holds, as no change there is judged."""


class _Debts(NamedTuple):
    """A base's failures, all that it makes old, and a warning for each part that it does not show."""

    inherited: list[Problem]
    known: dict[_Identity, list[str]]
    """The references or blockers at fault in each."""
    doubts: list[Problem]


def compare(branch: Branch) -> BranchComparison:
    """Sort the present problems into new and old, and add the rewrites of history to the new."""
    then, now = partial(_identity, branch, branch.past), partial(_identity, branch, branch.present)
    inherited, known, doubts = _debts(branch)
    grades, is_sure = branch.past.grades() + branch.present.grades(branch.untouched), not doubts
    for ids, earlier, patched in stand_ins(branch):
        last = _debts(earlier)
        # The mended file is in the patched base, so there a new reference could hide behind an old debt.
        for each, subjects in _debts(patched).known.items():
            if each.scope in ids and set(subjects).issubset(last.known.get(each, ())):
                known[each] = subjects
        unread = {new.id for old, new in branch.kept if new.id in ids and old.store is None}
        grades += earlier.grades(unread)
        is_sure &= not last.doubts and _is_no_worse(branch.present.grades(unread), patched.grades(unread))
    failures = branch.present.failures
    old = [problem for problem in failures if now(problem) in known]
    new = [*(problem for problem in failures if now(problem) not in known), *rewrites(branch)]
    remaining = {now(problem)[:-1] for problem in branch.present.problems}
    mended = _mended(branch, [problem for problem in inherited if then(problem)[:-1] not in remaining])
    # One problem may have several entries.
    summary = summarise(branch, old=len(set(map(now, old))), mended=len(set(map(then, mended))))
    warnings = [*notes(branch), *doubts]
    return BranchComparison(
        branch.ref, branch.commit, summary, new, old, mended, warnings, grades if is_sure else []
    )


def _debts(branch: Branch) -> _Debts:
    failures, doubts = known_failures(branch)
    inherited, problems = list(_inherited(branch, failures)), branch.present.problems
    unjudged = [problem for problem in problems if problem.scope in branch.untouched]
    unjudged += _came_with_migration(branch, problems) if branch.is_migration else []
    sides = ((branch.past, inherited), (branch.present, unjudged))
    known = grouped((_identity(branch, side, p), p.subject) for side, found in sides for p in found)
    return _Debts(inherited, known, doubts)


def _is_no_worse(grades: list[str], before: list[str]) -> bool:
    good = (("verified",), COVERED)
    return all(sum(map(grades.count, names)) >= sum(map(before.count, names)) for names in good)


def _identity(branch: Branch, side: Inspection, problem: Problem) -> _Identity:
    path, file, content = problem.path or "", None, None
    if problem.check == AUTHORITIES:
        file = path.rpartition("/")[2] if problem.scope else branch.blind(in_either_place(path))
        content = side.unreadable.get(path)
    elif problem.rule == EDITED:
        file = path.rpartition("/")[2]
    return _Identity(problem.rule, problem.scope, problem.task_id, problem.cycle, file, content)


def _inherited(branch: Branch, failures: Sequence[Problem]) -> Iterator[Problem]:
    """The base's failures under today's ids, less those of what was deleted."""
    pairs = {pair.old.id: pair for pair in branch.pairs if pair.old}
    for problem in failures:
        if (pair := pairs.get(problem.scope or "")) is None:
            yield problem
        elif pair.old and pair.new and (problem.task_id is None or problem.task_id in pair.task_ids):
            # Open work that `--scope` asked about is no excuse for marking its workflow done.
            is_closed_since = pair.new.status == "done" != pair.old.status
            is_closeout = problem.check.startswith("closeout")
            if not (is_closed_since and is_closeout) or is_bad_evidence(problem.rule, problem.task_id):
                yield replace(problem, scope=pair.new.id, task_id=pair.task_ids.get(problem.task_id or ""))


def _came_with_migration(branch: Branch, problems: Sequence[Problem]) -> list[Problem]:
    """The problems that lay in the 3.x files of the base, where they could not be judged."""
    tasks, workflows = set(), set()
    for pair in branch.pairs:
        if (scope := pair.new) and not (pair.old and pair.old.store):
            worked_on = {event.task_id for event in scope.events if event.evidence_refs}
            tasks |= {(scope.id, t.id) for t in scope.tasks if is_migrated(t) and t.id not in worked_on}
            if scope.definition and "migration" in (scope.definition.model_extra or ()):
                workflows |= {(scope.id, rule) for rule in ("no-tasks", "blockers", "qa-unproven")}
    return [p for p in problems if (p.scope, p.task_id) in tasks or (p.scope, p.rule) in workflows]


def _mended(branch: Branch, gone: Sequence[Problem]) -> list[Problem]:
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
