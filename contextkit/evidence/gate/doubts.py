"""Tells the doubts that a branch brings from those that its base had."""

from collections.abc import Iterator, Sequence

from contextkit.evidence.gate.branch_notes import without_self_waivers
from contextkit.evidence.gate.merge_base import Branch
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.failures import failed_in_work
from contextkit.evidence.proof.own_tests import tests_of
from contextkit.evidence.proof.queries import doubts_of, reasons_of, runs_of


def new_doubts(branch: Branch) -> Iterator[Problem]:
    """The doubts that a branch brings, and those that are waived in the scopes that it affects."""
    for pair in branch.asked_about:
        scope, earlier_ids = pair.new, {new: old for old, new in pair.task_ids.items()}
        for doubt in without_self_waivers(branch, doubts_of(branch.new_judge, scope, branch.after.now)):
            earlier = earlier_ids.get(doubt.task_id or "")
            if doubt.waiver or (scope.id, doubt.task_id) in branch.closed or not (pair.old and earlier):
                yield doubt
                continue
            at_base = doubts_of(branch.old_judge, pair.old, branch.after.now, [earlier])
            faults = set(doubt.faults) - _faults([each for each in at_base if not each.waiver], doubt.rule)
            if faults and faults - inherited_by_today(branch, doubt):
                yield doubt


def inherited_by_today(branch: Branch, problem: Problem) -> set[str]:
    """The faults that only today's run shows, in tests that do not fail and whose files are unchanged.

    The base has no run of today, so it cannot show that these were skipped or gone before.
    """
    judge, now = branch.new_judge, branch.after.now
    if not (judge.today and problem.task_id) or (problem.scope, problem.task_id) in branch.closed:
        return set()
    scope = next(scope for scope in branch.after.scopes if scope.id == problem.scope)
    task = next(task for task in scope.tasks if task.id == problem.task_id)
    if (tests := tests_of(runs_of(judge), scope, task)) is None:
        return set()
    left_alone = {
        str(test)
        for test in (*tests.own, *dict(failed_in_work(tests)))
        if tests.today(test) != "failed" and not branch.edits.has_file_of(test, tests.file(test))
    }
    stored = [each for each in reasons_of(judge.without_today, scope) if each.task_id == task.id]
    return left_alone - _faults(stored + doubts_of(judge.without_today, scope, now, [task.id]), problem.rule)


def _faults(problems: Sequence[Problem], rule: str) -> set[str]:
    return {fault for each in problems if each.rule == rule for fault in each.faults}
