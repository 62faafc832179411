"""Whose a test is, where several tasks could call it their own."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from contextkit.evidence.proof.own_tests import TaskTests, tests_of
from contextkit.evidence.proof.task_work import Pointer, Work
from contextkit.evidence.results import TestId, matching

Claim = Literal["own", "shared", "other"]
"""Whether a test is one task's for certain, may as well be another's, or is not that task's."""


def may_be_own(tests: TaskTests, test: TestId) -> bool:
    """Whether a task's claim is any but ``other``. For a test that it points to, no other scope is read."""
    return tests.work.pointer(test, tests.file(test)) is Pointer.TEST or claim_to(tests, test) != "other"


def claim_to(tests: TaskTests, test: TestId) -> Claim:
    """Whose one of a task's `own` tests is. This may look at the whole project."""
    work, file, once = tests.work, tests.file(test), tests.project.judge.once
    if any(test in linked for linked in tests.stated.values()):
        return "own"
    mine = work.pointer(test, file)
    is_older = tests.passed_before(test, once(tests, "new since", lambda: _new_since(tests)))
    if mine is Pointer.TEST and not is_older:
        # A later task's test may have the words of a criterion by chance.
        is_later = test not in tests.new_tests and (tests.closing or tests.written)
        return "shared" if is_later and not tests.at_closing(test) else "own"
    if is_older:
        is_named = any(test in linked and len(matching.words(c)) > 2 for c, linked in tests.links.items())
        return "own" if is_named else "shared" if mine is Pointer.TEST else "other"
    others = (tests_of(tests.project, e.scope, e.task) for e in once(tests, "rivals", lambda: _rivals(tests)))
    rivals = [each.work for each in others if each and test in each.own]
    is_unseen = work.log and tests.source(test) and test not in tests.written
    claim = claim_among(work, rivals, test, file)
    return "shared" if claim == "own" and is_unseen and not tests.added_by(test) else claim


def claim_among(work: Work, rivals: Iterable[Work], test: TestId, file: str | None) -> Claim:
    """Whether a task points to a test more plainly than its rivals do. A word in common is a weak sign."""
    pointer, shared = work.pointer(test, file), work.shared_words(test)
    best = max(((each.pointer(test, file), each.shared_words(test)) for each in rivals), default=None)
    if best is None or (pointer, shared - 1) > best:
        return "own"
    return "other" if best > (pointer, shared) else "shared"


def _new_since(tests: TaskTests) -> datetime:
    """From when a test is new. A task that is recorded after the work starts later than its run."""
    return min([tests.work.start, *(run.at for run in tests.closing), *(c.at for c in tests.work.changes)])


def _rivals(tests: TaskTests) -> list[Work]:
    """The tasks that were in work with it, were closed on its run, or came in by the same commit."""
    project, work, scope = tests.project, tests.work, tests.work.scope
    sharing = {task_id for run in tests.closing for task_id, _ in run.cited_by}
    mates = (project.work(scope, task) for task in scope.tasks if task is not tests.task)
    near = [each for each in mates if each and (each.task.id in sharing or work.came_in_with(each))]
    return [*near, *project.others_in_work(work, work.start, work.end)]
