"""The names of the reasons and doubts, and how what a rule finds becomes a problem."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from contextkit.evidence import remedies
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.runs import TODAY
from contextkit.evidence.results import TestId
from contextkit.evidence.results.outcome import one_line
from contextkit.memory.loading.scopes import Scope
from contextkit.support.grouping import grouped
from contextkit.support.text import plural

TEST_REASONS = {
    "dropped-test": "A test that failed was never made to pass",
    "failing-test": "A finished task's own test fails today",
}
DOUBTS = {
    "no-own-test": "Its run passes no test of its own",
    "few-tests": "It has fewer tests than criteria",
    "skipped-test": "One of its tests is skipped",
    "tests-gone": "Its tests are gone",
    "only-tests-changed": "Only tests changed between its failure and its pass",
    "no-code": "No code of it is on this branch",
    "changed-after-proof": "Its code changed after it was proved",
    "never-passed": "One of its tests has never passed",
    "moved-goalpost": "Its title or criteria were narrowed after a rejection",
}
SHOWN_BY_TODAY = ("failing-test", "never-passed", "skipped-test", "tests-gone", "changed-after-proof")
"""The rules under which today's run can show a fault that nothing else does."""
_BEFORE_PROVING = {
    "dropped-test": "Bring the test back and make it pass",
    "failing-test": "Fix what fails",
    "no-own-test": "Write a test for this task",
    "few-tests": "Write a test for each criterion",
    "skipped-test": "Stop skipping the test",
    "tests-gone": "Restore or merge its code and tests, or write new tests",
    "only-tests-changed": "Restore what the test checked and fix the code",
    "no-code": "Merge or write its code, with a test",
    "changed-after-proof": "Make sure that its tests still pass",
    "never-passed": "Fix what fails",
    "moved-goalpost": "Put back what was taken out with `task update` and build it",
}


class Violation(NamedTuple):
    """What a rule holds against a task. ``fault`` names the test, commit or criterion, and no run."""

    rule: str
    fault: str | TestId
    cause: str


def quoted(test: TestId) -> str:
    """A test's name, for a sentence."""
    return f"'{one_line(test.name)}'"


def as_problems(scope: Scope, task_id: str, cycle: int, found: Iterable[Violation]) -> Iterator[Problem]:
    """One problem for each rule. A waiver accepts the faults that it was given for, and no later ones."""
    for rule, same in grouped((each.rule, each) for each in found).items():
        faults = tuple(dict.fromkeys(str(each.fault) for each in same))
        more = f" (and {plural(len(faults) - 1, 'other')})" if len(faults) > 1 else ""
        is_todays = rule in SHOWN_BY_TODAY and any(TODAY in each.cause for each in same)
        prove, *others = remedies.ways_out(scope, task_id, rule, _BEFORE_PROVING[rule], is_todays=is_todays)
        yield Problem(
            rule,
            same[0].cause + more,
            *prove,
            alternatives=tuple(others),
            scope=scope.id,
            task_id=task_id,
            cycle=cycle,
            subject=rule,
            faults=faults,
            path=f"{scope.path}/{scope.store_file}",
            key="tasks",
        )
