"""Tells a branch's own problems from those that it inherited."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, TypeVar

from contextkit.evidence.difference import Branch, ScopePair
from contextkit.evidence.gate.inspection import AUTHORITIES, PROJECTIONS, is_bad_evidence
from contextkit.evidence.gate.repairs import stand_ins
from contextkit.evidence.gate.review import is_migrated, notes
from contextkit.evidence.gate.rewrites import rewrites
from contextkit.evidence.gate.submodules import known_failures
from contextkit.evidence.gate.summary import summarise
from contextkit.evidence.grading import COVERED
from contextkit.evidence.problems import Problem
from contextkit.evidence.records import Records
from contextkit.evidence.waivers import with_waivers
from contextkit.memory.loading import Scope
from contextkit.memory.loading.reader import Filed
from contextkit.memory.models.pairing import in_either_place
from contextkit.memory.models.records import Amendment, Waiver
from contextkit.memory.models.tasks import Event

R = TypeVar("R", Amendment, Waiver)


class BranchComparison(NamedTuple):
    """A branch against its merge base."""

    ref: str
    commit: str
    summary: str
    new: list[Problem]
    old: list[Problem]
    mended: list[Problem]
    waived: list[Problem]
    notes: list[Problem]
    grades: list[str]
    """The grades of the done tasks at the base, or none if they are not known."""


class _Fault(NamedTuple):
    """What tells one problem from another. Neither its wording nor its file's place does."""

    rule: str
    scope: str | None
    task_id: str | None
    cycle: int | None
    subject: str
    fault: str


class _Debts(NamedTuple):
    """A base's failures, all that it makes old, and a warning for each part that it does not show."""

    inherited: list[Problem]
    known: set[_Fault]
    doubts: list[Problem]


def compare(branch: Branch) -> BranchComparison:
    """Sort the present problems into new and old, and add the rewrites of history to the new."""
    inherited, known, doubts = _debts(branch)
    grades, is_sure = branch.past.grades() + branch.present.grades(branch.untouched), not doubts
    for ids, earlier, patched in stand_ins(branch):
        last = _debts(earlier)
        known |= {fault for fault in _debts(patched).known & last.known if fault.scope in ids}
        unread = {new.id for old, new in branch.kept if new.id in ids and old.store is None}
        grades += earlier.grades(unread)
        is_sure &= not last.doubts and _is_no_worse(branch.present.grades(unread), patched.grades(unread))
    problems = list(_without_self_waivers(branch))
    failures, waived = [p for p in problems if not p.waiver], [p for p in problems if p.waiver]
    old = [problem for problem in failures if _faults(branch, problem) <= known]
    new = [*(problem for problem in failures if not _faults(branch, problem) <= known), *rewrites(branch)]
    place = partial(_place, branch)
    remaining = set(map(place, problems))
    mended = _mended(branch, [problem for problem in inherited if place(problem) not in remaining])
    summary = summarise(branch, old=len(set(map(place, old))), mended=len(set(map(place, mended))))
    warnings = [*notes(branch), *doubts]
    return BranchComparison(
        branch.ref, branch.commit, summary, new, old, mended, waived, warnings, grades if is_sure else []
    )


def _debts(branch: Branch) -> _Debts:
    failures, doubts = known_failures(branch)
    inherited, problems = list(_inherited(branch, failures)), branch.present.problems
    unjudged = [problem for problem in problems if problem.scope in branch.untouched]
    unjudged += _came_with_migration(branch, problems) if branch.is_migration else []
    return _Debts(inherited, {fault for p in inherited + unjudged for fault in _faults(branch, p)}, doubts)


def _without_self_waivers(branch: Branch) -> Iterator[Problem]:
    """The present problems. Nobody may accept the faults of their own work on the branch that brings it."""
    pairs = {pair.new.id: pair for pair in branch.pairs if pair.new}
    for scope_id, problems in groupby(branch.present.problems, attrgetter("scope")):
        pair = pairs.get(scope_id or "")
        if not (pair and pair.new and (own := _self_waivers(branch, pair, pair.new))):
            yield from problems
            continue
        others = [waiver for _, waiver in branch.present.judge.records(pair.new).waivers if waiver not in own]
        found = list(problems)
        for before, problem in zip(found, with_waivers(found, others, branch.present.now), strict=True):
            if before.waiver and not problem.waiver:
                why = f"The waiver by {before.waiver.actor} does not count, since they did this work"
                yield replace(problem, detail=f"{problem.detail}. {why}: somebody else must give it")
            else:
                yield problem


def _self_waivers(branch: Branch, pair: ScopePair, scope: Scope) -> list[Waiver]:
    """The branch's waivers by an actor who, on the branch, moved or amended what they waive."""
    before = branch.past.judge.records(pair.old) if pair.old else Records()
    after = branch.present.judge.records(scope)

    def added(old: Sequence[Filed[R]], new: Sequence[Filed[R]]) -> list[R]:
        # A merge may renumber all else in a record.
        known = {(each.at, each.actor) for _, each in old}
        return [each for _, each in new if (each.at, each.actor) not in known]

    if not (waivers := added(before.waivers, after.waivers)):
        return []
    work: list[Event | Amendment] = [e for task in pair.changed_tasks for e in task.after[len(task.before) :]]
    work += added(before.amendments, after.amendments)
    # Work on any task is work on the scope, whose own waivers name no task.
    workers = {(task, each.actor.strip().casefold()) for each in work for task in (each.task_id, None)}
    return [waiver for waiver in waivers if (waiver.task_id, waiver.actor.strip().casefold()) in workers]


def _is_no_worse(grades: list[str], before: list[str]) -> bool:
    good = (("verified",), COVERED)
    return all(sum(map(grades.count, names)) >= sum(map(before.count, names)) for names in good)


def _faults(branch: Branch, problem: Problem) -> set[_Fault]:
    subject, *faults = (branch.blind(in_either_place(text)) for text in (problem.subject, *problem.faults))
    place = problem.rule, problem.scope, problem.task_id, problem.cycle
    return {_Fault(*place, subject, fault) for fault in faults or [""]}


def _place(branch: Branch, problem: Problem) -> object:
    """The summary counts a task or a file once, however many faults it has."""
    file = (
        branch.blind(in_either_place(problem.subject)) if problem.check in (AUTHORITIES, PROJECTIONS) else ""
    )
    return problem.rule, problem.scope, problem.task_id, problem.cycle, file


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
