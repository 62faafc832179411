"""What became of the tests that failed while a task was in work, and of those that fail today."""

import re
from collections.abc import Iterator
from datetime import timedelta

from contextkit.evidence.proof import names
from contextkit.evidence.proof.findings import Found, quoted
from contextkit.evidence.proof.history import Change
from contextkit.evidence.proof.own import Claim, TaskTests, strongest
from contextkit.evidence.proof.runs import LATEST, Run, between
from contextkit.evidence.proof.work import Pointer, Work
from contextkit.evidence.results import TestId

_RETIRES = re.compile(r"(?i)\b(?:remov|delet|drop|retir|replac|deprecat)")


def failed_in_work(tests: TaskTests) -> list[tuple[TestId, Run]]:
    """Each test that failed while a task was in work, with the last such run that was not withdrawn."""
    work, failing = tests.work, tests.runs.failing
    found = {run for period in work.periods for run in between(failing, *period)}
    # A run with no time of its own may have been committed only together with the closing.
    late = between(failing, work.end, LATEST)[:20]
    found |= {run for run in late if run.dated_by == "committed" and _adding(tests, run) is work.recording}
    judge = tests.project.judge
    refs = judge.tasks(work.scope)[tests.task.id].withdrawn
    withdrawn = {file.path for each in refs for file in judge.named_files(work.scope, each.ref)}
    runs = sorted((run for run in found if run.path not in withdrawn), key=lambda run: (run.at, run.path))
    return sorted({test: run for run in runs for test in run.failed}.items())


def dropped(tests: TaskTests) -> Iterator[Found]:
    """The tests that failed in a task's work and never passed again. What is uncertain is a doubt."""
    for test, run in failed_in_work(tests):
        if _passes_later(tests, test, run) or not (fate := _fate(tests, test, run)):
            continue
        rule, words = fate
        if (claim := _whose(tests, test, run, is_rerun=rule != "not-run")) != "other":
            cause = f"{quoted(test)} failed in {run} and {words}"
            if claim == "own" and not (rule == "tests-gone" and _was_let_go(tests, test, run)):
                yield Found("dropped-test", test, cause)
            elif rule != "not-run":
                yield Found(rule, test, cause)


def failing_today(tests: TaskTests) -> Iterator[Found]:
    """A task's own tests that fail in today's run."""
    if not ((today := tests.project.today) and today.failed):
        return
    for test in tests.own:
        if today.outcome(test) == "failed" and (claim := tests.claim(test)) != "other":
            said = today.message(test).partition("\n")[0]
            cause = f"{quoted(test)} fails in today's run"
            if test not in tests.project.everywhere.first_pass and test not in tests.linked:
                yield Found("never-passed", test, f"{cause}, and has passed in no run")
            elif claim == "own":
                yield Found("failing-test", test, cause + (said and f": {said}"))
            else:
                yield Found("changed-after-proof", test, f"{cause}, and may be this task's or another's")


def changes_after(tests: TaskTests, run: Run) -> list[Change]:
    """Those of a task's commits that came after a run, or with it."""
    adding = _adding(tests, run)
    return [c for c in tests.work.changes if c.at > run.at or (adding and c.order >= adding.order)]


def _adding(tests: TaskTests, run: Run) -> Change | None:
    work = tests.work
    versions = work.log.touching(work.from_top(run.path)) if work.log else []
    return next((change for change in versions if change.at > run.at - timedelta(seconds=1)), None)


def _passes_later(tests: TaskTests, test: TestId, run: Run) -> bool:
    # Where either time is only a bound, a closing run is taken to follow the failure.
    is_dated = run.dated_by == "started"
    closing = (c for c in tests.closing if c.at >= run.at or not (is_dated and c.dated_by == "started"))
    return (
        any(each.passes(test) for each in closing)
        or tests.today(test) in ("passed", "flaky")
        or tests.runs.passed_after(test, run)
    )


def _fate(tests: TaskTests, test: TestId, run: Run) -> tuple[str, str] | None:
    """The doubt that fits and some words, or None if the test lives on or its fate is not known."""
    later = tests.closing or [
        *between(tests.runs.runs, run.at, LATEST)[-1:],
        *filter(None, [tests.project.today]),
    ]
    later = [each for each in later if each is not run]
    outcomes = {each.outcome(test): each for each in later}
    if "skipped" in outcomes:
        is_left_out = outcomes["skipped"].is_filtered
        return "not-run" if is_left_out else "skipped-test", f"is skipped in {outcomes['skipped']}"
    if "failed" in outcomes:
        return "not-run", f"still fails in {outcomes['failed']}"
    if any(names.stands_in(test, new) for new in _new_passes(later, run)):
        return None
    edits = [change.tests for change in changes_after(tests, run)]
    is_removed = any(each.key in names.keys(test) for edit in edits for each in edit.removed)
    source = None if is_removed else tests.source(test)
    if source and (
        test in tests.written or source.path in tests.work.paths or names.is_file_of(test, source.path)
    ):
        return ("not-run", f"is left out of {later[-1]}") if tests.closing and later else None
    # It may have been renamed or split: a test that the task wrote since then takes its place.
    if tests.closing:
        successors = (new for new in tests.own if tests.passes_at_closing(new) and not run.outcome(new))
        if any(new in tests.written or new.suite == test.suite for new in successors):
            return None
    elif any(edit.added for edit in edits) or (
        not is_removed and any(new.suite == test.suite for new in _new_passes(later, run))
    ):
        return None
    if is_removed or any(each.lists_suite(test.suite) for each in later):
        return "tests-gone", f"is gone from {later[0]}" if later else "was then removed"
    return ("not-run", f"is left out of {later[-1]}") if tests.closing and later else None


def _new_passes(later: list[Run], run: Run) -> Iterator[TestId]:
    passes = (test for each in later for test in each.having("passed", "flaky"))
    return (test for test in passes if not run.outcome(test))


def _whose(tests: TaskTests, test: TestId, run: Run, *, is_rerun: bool) -> Claim:
    """Whose failure it was. This looks at the whole project."""
    work, everywhere = tests.work, tests.project.everywhere
    if everywhere.passed_after(test, run):
        return "other"
    citers = [task_id for task_id, _ in run.cited_by]
    if tests.task.id in citers:
        return "own"
    file = tests.file(test)
    pointer = work.pointer(test, file)
    earlier = [each for each in everywhere.failures.get(test, []) if each.at < work.start]
    if pointer is not Pointer.TEST and (
        citers
        or (earlier and not everywhere.passed_after(test, earlier[-1]))
        or (everywhere.passed_before(test, work.start) and not is_rerun)
    ):
        return "other"
    moment = min(run.at, work.end)

    def standing(each: Work) -> tuple[Pointer, bool, bool]:
        """The run lies in one scope's folder, and a rejection that follows it says whom it was about."""
        points = max(each.pointer(test, file), Pointer.NONE)
        return points, each.scope.id == run.scope, each.is_rejected_after(moment)

    rivals = tests.project.alongside(work, moment, moment)
    if any(standing(each) > standing(work) for each in rivals):
        return "other"
    return strongest(work, (each for each in rivals if standing(each) == standing(work)), test, file)


def _was_let_go(tests: TaskTests, test: TestId, run: Run) -> bool:
    """Whether it may have been folded into another test, or have gone with a feature that was retired."""
    later = changes_after(tests, run)
    is_folded = any(change.tests.changed for change in later) and any(change.code for change in later)
    is_old = tests.project.everywhere.passed_before(test, tests.work.start)
    return is_folded or (is_old and _RETIRES.search(tests.task.title) is not None)
