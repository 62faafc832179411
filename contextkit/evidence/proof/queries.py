"""What the rules find in a scope, for the closeout, the tables and the pages."""

from collections.abc import Container, Iterator
from datetime import datetime
from difflib import unified_diff
from itertools import dropwhile
from typing import Literal, NamedTuple

from contextkit.evidence.judge import Judge
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof import code_doubts, coverage_doubts, failures, gone_tests
from contextkit.evidence.proof.code_history import Change
from contextkit.evidence.proof.narrowed_criteria import moved_goalpost
from contextkit.evidence.proof.own_tests import TaskTests, tests_of
from contextkit.evidence.proof.project_runs import ProjectRuns
from contextkit.evidence.proof.rule_catalog import DOUBTS, TEST_REASONS, Violation, as_problems
from contextkit.evidence.proof.runs import Run
from contextkit.evidence.proof.tested_files import Tested
from contextkit.evidence.results import TestId, TestOutcome, matching
from contextkit.evidence.waivers import with_waivers
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.tasks import Task

Link = Literal["stated", "name"]

_DOUBT_RULES = (
    coverage_doubts.no_own_test,
    coverage_doubts.few_tests,
    coverage_doubts.empty_test,
    coverage_doubts.skipped_test,
    gone_tests.tests_gone,
    code_doubts.only_tests_changed,
    code_doubts.deleted_failure,
    code_doubts.no_code,
    code_doubts.changed_after_proof,
    code_doubts.failed_after_proof,
    code_doubts.failed_in_qa,
    moved_goalpost,
)
_DIFF_LINES = 40


class OwnTest(NamedTuple):
    """One of a task's own tests, with its outcome in the task's closing run and in today's, if it ran."""

    test: TestId
    at_closing: TestOutcome | None
    today: TestOutcome | None


class Criterion(NamedTuple):
    """One of a task's criteria.

    Attributes:
        text: Its words.
        link: How it is linked to its tests. None if it has none.
        tests: Those tests.
        likely: If it has none, the task's other tests, likeliest first. They never count.
    """

    text: str
    link: Link | None
    tests: tuple[OwnTest, ...] = ()
    likely: tuple[OwnTest, ...] = ()


class Failure(NamedTuple):
    """A test that failed while a task was in work, or one of its own that fails today.

    Attributes:
        test: The test.
        run: The run in which it last failed.
        message: The first lines of that failure.
        file: Its file, if that was changed afterwards in the task's work.
        diff: The start of that change.
    """

    test: TestId
    run: Run
    message: str
    file: str | None = None
    diff: str = ""


def runs_of(judge: Judge) -> ProjectRuns:
    """The runs that a judge sees: ``.of(scope).runs`` and ``.today``."""
    return judge.once(judge.layout, "runs", lambda: ProjectRuns(judge))


def reasons_of(judge: Judge, scope: Scope, only: Container[str] | None = None) -> list[Problem]:
    """The reasons that single tests give against a scope's done tasks. Waivers are not applied."""
    project, done = runs_of(judge), _done(scope, only)
    if not (done and (project.of(scope).failing or (project.today and project.today.failed))):
        return []
    return [
        problem
        for tests in _tests_of(judge, scope, done)
        for problem in _problems(tests, [each for each in _failures(tests) if each.rule in TEST_REASONS])
    ]


def reasons_against(judge: Judge, scope: Scope, now: datetime, only: Container[str]) -> list[Problem]:
    """`reasons_of` for some tasks. One that is waived has its waiver."""
    return _with_waivers(judge, scope, reasons_of(judge, scope, only), now)


def doubts_of(judge: Judge, scope: Scope, now: datetime, only: Container[str] | None = None) -> list[Problem]:
    """The doubts about a scope's done tasks, or ``only`` those ids. One that is waived has its waiver."""
    done = _done(scope, only)
    if scope.status == "cancelled" or not (done and runs_of(judge).has_runs_or_commits(scope)):
        return []
    found = [
        doubt
        for tests in _tests_of(judge, scope, done)
        for doubt in judge.once(tests, "doubts", lambda: _doubts(tests))  # noqa: B023
    ]
    return _with_waivers(judge, scope, found, now)


def open_doubts(
    judge: Judge, scope: Scope, now: datetime, only: Container[str] | None = None
) -> list[Problem]:
    """Those that no waiver accepts."""
    return [doubt for doubt in doubts_of(judge, scope, now, only) if not doubt.waiver]


def _with_waivers(judge: Judge, scope: Scope, found: list[Problem], now: datetime) -> list[Problem]:
    return with_waivers(found, [waiver for _, waiver in judge.records(scope).waivers], now) if found else []


def own_tests(judge: Judge, scope: Scope, task: Task) -> list[OwnTest]:
    """A task's own tests, by name."""
    tests = tests_of(runs_of(judge), scope, task)
    return [OwnTest(test, tests.at_closing(test), tests.today(test)) for test in tests.own] if tests else []


def criteria_of(judge: Judge, scope: Scope, task: Task) -> list[Criterion]:
    """A task's criteria in their order, each with its tests."""
    tests = tests_of(runs_of(judge), scope, task) if task.acceptance else None
    if tests is None:
        return [Criterion(text, None) for text in task.acceptance]
    own = {each.test: each for each in own_tests(judge, scope, task)}
    spare = [each for test, each in own.items() if test not in tests.linked]

    def criterion(text: str) -> Criterion:
        if linked := tests.links[text]:
            return Criterion(
                text, "stated" if text in tests.stated else "name", tuple(own[test] for test in linked)
            )
        stems = matching.stems(text)
        likely = sorted(spare, key=lambda each: -len(stems & matching.stems(each.test.name)))
        return Criterion(text, None, likely=tuple(likely))

    return list(map(criterion, task.acceptance))


def failures_of(judge: Judge, scope: Scope, task: Task) -> list[Failure]:
    """The failures that belong in a task's story: those of its own tests, and those held against it."""
    if (tests := tests_of(project := runs_of(judge), scope, task)) is None:
        return []
    last = failures.failed_in_work(tests)
    mine = {*tests.own, *(each.fault for each in _failures(tests))} if last or project.today else set()
    found = [_failure(tests, test, run) for test, run in last if test in mine or _edits(tests, test, run)]
    if today := project.today:
        found += [Failure(test, today, today.message(test)) for test in today.failed if test in mine]
    return found


def _edits(tests: TaskTests, test: TestId, run: Run) -> list[tuple[Change, str]]:
    """The commits that changed a test after a run, each with its file.

    A commit that only recorded the file as `prove` had tested it is none of them.
    """
    tree, tested = tests.project.tree, Tested.by(run, tests.project.history)

    def was_tested(change: Change, file: str) -> bool:
        if not (tree and tested):
            return False
        return tested.blob(tests.work.from_root(file)) == tree.blob_id(change.commit.files[file])

    edits = ((c, file) for c in failures.changes_after(tests, run) if (file := failures.edited_file(c, test)))
    return list(dropwhile(lambda edit: was_tested(*edit), edits))


def _failure(tests: TaskTests, test: TestId, run: Run) -> Failure:
    if not (edits := _edits(tests, test, run)):
        return Failure(test, run, run.message(test))
    (first, file), last = edits[0], [change for change, file in edits if file == edits[0][1]][-1]
    before, after = first.texts(file)[0].splitlines(), last.texts(file)[1].splitlines()
    hunks = "\n".join(list(unified_diff(before, after, lineterm=""))[2:]).split("\n@@")
    near = [hunk for hunk in hunks if matching.keys(test)[0] in matching.key(hunk)] or hunks
    diff = "\n".join(hunk if hunk.startswith("@@") else f"@@{hunk}" for hunk in near if hunk)
    return Failure(test, run, run.message(test), file, "\n".join(diff.splitlines()[:_DIFF_LINES]))


def _done(scope: Scope, only: Container[str] | None) -> list[Task]:
    return [task for task in scope.tasks if task.status == "done" and (only is None or task.id in only)]


def _tests_of(judge: Judge, scope: Scope, tasks: list[Task]) -> Iterator[TaskTests]:
    return filter(None, (tests_of(runs_of(judge), scope, task) for task in tasks))


def _failures(tests: TaskTests) -> list[Violation]:
    def find() -> list[Violation]:
        return [*failures.dropped(tests), *failures.failing_today(tests)]

    return tests.project.judge.once(tests, "failures", find)


def _doubts(tests: TaskTests) -> list[Problem]:
    found = [*_failures(tests), *(each for rule in _DOUBT_RULES for each in rule(tests))]
    blocking = {each.fault for each in found if each.rule in TEST_REASONS}
    order = list(DOUBTS)
    left = (each for each in found if each.rule in DOUBTS and each.fault not in blocking)
    return _problems(tests, sorted(left, key=lambda each: order.index(each.rule)))


def _problems(tests: TaskTests, found: list[Violation]) -> list[Problem]:
    return list(as_problems(tests.work.scope, tests.task.id, tests.evidence.cycle, found)) if found else []
