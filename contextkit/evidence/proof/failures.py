"""What became of the tests that failed while a task was in work, and of those that fail today."""

import re
from collections.abc import Iterator
from datetime import timedelta
from heapq import nlargest

from contextkit.evidence.proof import source_files
from contextkit.evidence.proof.claims import Claim, claim_among, claim_to
from contextkit.evidence.proof.code_history import Change
from contextkit.evidence.proof.own_tests import TaskTests
from contextkit.evidence.proof.rule_catalog import Violation, quoted
from contextkit.evidence.proof.runs import LATEST, Run, between
from contextkit.evidence.proof.task_work import Pointer, Work, is_about
from contextkit.evidence.results import OUTCOMES, TestId, matching
from contextkit.evidence.results.cases import PASSES
from contextkit.memory.models.times import EPOCH, shifted

_RETIRES = re.compile(r"(?i)\b(?:remov|delet|drop|retir|replac|deprecat)")
_CALLED = re.compile(r"\w+(?=\()")


def failed_in_work(tests: TaskTests) -> list[tuple[TestId, Run]]:
    """Each test that failed in a task's work or when it was proved again, with the last such run.

    A run that a lead has withdrawn does not count.
    """
    if not tests.runs.failing:
        return []
    work = tests.work
    found = {run for period in work.periods for run in tests.runs.failing_in(*period)}
    found |= {run for run in tests.runs.made_for(tests.task.id) if run.failed and run.at >= work.start}
    found -= {run for each in tests.evidence.withdrawn for run in tests.runs.named_by(each.ref)}
    runs = sorted(found, key=lambda run: (run.at, run.path))
    return sorted({test: run for run in runs for test in run.failed}.items())


def dropped(tests: TaskTests) -> Iterator[Violation]:
    """The tests that failed in a task's work and never passed again. What is uncertain is a doubt."""
    for test, run in failed_in_work(tests):
        if _passes_later(tests, test, run) or not (fate := _what_became_of(tests, test, run)):
            continue
        rule, words = fate
        if (claim := _claim_to_failure(tests, test, run, is_rerun=rule != "not-run")) != "other":
            cause = f"{quoted(test)} failed in {run} and {words}"
            if claim == "own" and not _may_be_right(tests, test, run, rule):
                yield Violation("dropped-test", test, cause)
            elif rule != "not-run":
                yield Violation(rule, test, cause)
            elif run.made_for == tests.task.id:
                yield Violation(
                    "changed-after-proof" if tests.ever_passed(test) else "never-passed", test, cause
                )


def failing_today(tests: TaskTests) -> Iterator[Violation]:
    """A task's own tests that fail in today's run."""
    if not ((today := tests.project.today) and today.failed):
        return
    for test in tests.own:
        listed = tests.listed_today(test)
        if listed and today.outcome(listed) == "failed" and (claim := claim_to(tests, test)) != "other":
            said = today.message(listed).partition("\n")[0]
            cause = f"{quoted(listed)} fails in today's run"
            if not (test in tests.linked or tests.ever_passed(test)):
                yield Violation("never-passed", test, f"{cause}, and has passed in no run")
            elif claim == "own" and (listed == test or listed.is_whole_suite):
                yield Violation("failing-test", test, cause + (said and f": {said}"))
            else:
                yield Violation("changed-after-proof", test, f"{cause}, and may be this task's")


def changes_after(tests: TaskTests, run: Run) -> list[Change]:
    """Those of a task's commits that may hold what was done after a run."""
    work, adding = tests.work, _commit_that_added(tests, run)
    later = [c for c in work.changes if c.at > run.at or (adding and c.order >= adding.order)]
    # What was committed with a rejection, before the rework began, is the work that failed.
    resumed = work.resumed_after(run)
    return [c for c in later if not (c is adding and resumed and c.at < resumed.replace(microsecond=0))]


def _commit_that_added(tests: TaskTests, run: Run) -> Change | None:
    work = tests.work
    versions = work.log.touching(work.from_top(run.path)) if work.log else []
    return next((change for change in versions if change.at > shifted(run.at, timedelta(seconds=-1))), None)


def _passes_later(tests: TaskTests, test: TestId, run: Run) -> bool:
    # Where either time is only a bound, a closing run is taken to follow the failure.
    is_dated = run.dated_by == "started"
    closing = (c for c in tests.closing if c.at >= run.at or not (is_dated and c.dated_by == "started"))
    return (
        any(each.passes(test) for each in closing)
        or tests.today(test) in PASSES
        or tests.runs.passed_after(test, run)
    )


def _what_became_of(tests: TaskTests, test: TestId, run: Run) -> tuple[str, str] | None:
    """The doubt that fits and some words, or None if the test lives on or its fate is not known."""
    last = [*between(tests.runs.runs, run.at, LATEST)[-1:], *filter(None, [tests.project.today])]
    later = [each for each in tests.closing or last if each is not run]
    if run.made_for and not any(each.at > run.at for each in later):
        return "not-run", "has not passed since"
    outcomes = {each.outcome(test): each for each in later}
    if skipping := outcomes.get("skipped"):
        return "not-run" if skipping.is_filtered else "skipped-test", f"is skipped in {skipping}"
    if failing := outcomes.get("failed"):
        return "not-run", f"still fails in {failing}"
    keys, once = matching.keys(test), tests.project.judge.once
    new = once(run, ("new in", *later), lambda: _new_passes(later, run))
    edits = [change.tests for change in changes_after(tests, run)]
    is_removed = any(each.key in keys for edit in edits for each in edit.removed)
    source = None if is_removed else tests.source(test)
    if new.has_replacement_for(test) or (source and source.key in new.keys):
        return None
    left_out = (
        ("not-run", f"is left out of {later[-1]}") if later and (tests.closing or run.made_for) else None
    )
    if source and (source.path in tests.work.paths or matching.is_file_of(test, source.path)):
        return left_out
    # It may have been renamed or split. Then a test that the task wrote since takes its place.
    added = {each.key for edit in edits for each in edit.added}
    if not (tests.closing or run.made_for) and (added or is_removed):
        return None if added else ("tests-gone", "was then removed")
    successors, suites = once(tests, ("successors", run), lambda: _successors(tests, new))
    if test.suite in suites or not added.isdisjoint(successors):
        return None
    if is_removed or any(each.lists_suite(test.suite) for each in later):
        return "tests-gone", f"is gone from {later[0]}" if later else "was then removed"
    return left_out


def _new_passes(later: list[Run], run: Run) -> matching.NewTests:
    passes = {test for each in later for test in each.having(*PASSES)}
    return matching.NewTests(passes - run.having(*OUTCOMES))


def _successors(tests: TaskTests, new: matching.NewTests) -> tuple[set[str], set[str]]:
    """Of the new tests that may be a task's, the keys of those that it wrote, and the others' suites."""
    mine = new.tests & {*tests.own, *tests.untraceable} if tests.closing else new.tests
    written = tests.written
    return {written[t].key for t in mine if t in written}, {t.suite for t in mine if t not in written}


def _claim_to_failure(tests: TaskTests, test: TestId, run: Run, *, is_rerun: bool) -> Claim:
    """Whose failure it was. What needs the runs of all scopes is asked last."""
    work, citers = tests.work, [task_id for task_id, _ in run.cited_by]
    if tests.task.id not in citers and run.made_for not in (None, tests.task.id):
        return "other"
    if tests.project.since(run.earliest).passed_after(test, run):
        return "other"
    if tests.task.id in citers:
        return "own"
    file = tests.file(test)
    pointer = work.pointer(test, file)
    if pointer is not Pointer.TEST and _was_failing(tests, test):
        return "other"
    if run.made_for:
        return _claim_in_own_run(tests, test, run, is_rerun=is_rerun)

    def is_bystander() -> bool:
        is_about_it = pointer is Pointer.FILE or work.is_rejected_after(run) or work.wrote(test)
        is_anothers = work.log is not None and file is not None and not work.wrote(test)
        is_unrelated = is_anothers or not (is_about_it or _ran_its_suite(tests, test))
        return not is_rerun and (is_unrelated or tests.passed_before(test, work.start))

    if pointer is not Pointer.TEST and (citers or run.earliest == EPOCH or is_bystander()):
        return "other"

    def standing(each: Work) -> tuple[Pointer, bool, bool, bool]:
        """The run lies in one scope's folder, and a rejection that follows it says whom it was about."""
        points = max(each.pointer(test, file), Pointer.NONE)
        return points, each.scope.id == run.scope, each.wrote(test), each.is_rejected_after(run)

    # No task of another scope can point to a test more plainly than this.
    is_settled_here = pointer is Pointer.TEST and work.scope.id == run.scope

    def likeliest() -> list[Work]:
        """Only the best rival matters, and for every task that is one of the same two."""
        works = tests.project.in_work(run.earliest, run.at, work.scope if is_settled_here else None)
        return nlargest(2, works, key=lambda e: (standing(e), e.pointer(test, file), e.shared_words(test)))

    best = tests.project.judge.once(run, ("likeliest", test, file, is_settled_here), likeliest)
    rivals = [each for each in best if each.key != work.key]
    if any(standing(each) > standing(work) for each in rivals):
        return "other"
    return claim_among(work, (each for each in rivals if standing(each) == standing(work)), test, file)


def _was_failing(tests: TaskTests, test: TestId) -> bool:
    """Whether a test had failed before a task was started, and has not passed since."""
    everywhere = tests.project.everywhere
    last = everywhere.last_failure(test, before=tests.work.start)
    return last is not None and not everywhere.passed_after(test, last)


def _claim_in_own_run(tests: TaskTests, test: TestId, run: Run, *, is_rerun: bool) -> Claim:
    """What fails in a task's `prove` is held against it, unless it looks like others' unfinished work."""
    work, file = tests.work, tests.file(test)
    if run.at > work.end:
        return claim_to(tests, test) if test in tests.own else "other"
    if is_rerun or not file or work.pointer(test, file) is Pointer.TEST or tests.ever_passed(test):
        return "own"
    if not any(is_about(path, test, file) for path in (*work.hints, *work.paths)):
        return "shared"
    rivals = tests.project.others_in_work(work, run.at, run.at)
    return "shared" if claim_among(work, rivals, test, file) == "other" else "own"


def _ran_its_suite(tests: TaskTests, test: TestId) -> bool:
    return any(run.lists_suite(test.suite) for run in tests.closing)


def _may_be_right(tests: TaskTests, test: TestId, run: Run, rule: str) -> bool:
    """Whether it may be meant for another platform, be folded into another test, outdated or stray."""
    if rule != "tests-gone":
        return rule == "skipped-test" and (now := tests.source(test)) is not None and now.is_conditional
    later = changes_after(tests, run)
    is_folded = any(change.tests.changed for change in later) and any(change.code for change in later)
    is_succeeded = any(each.suite == test.suite and tests.has_passed(each) for each in tests.written)
    is_outdated = is_succeeded or _RETIRES.search(tests.task.title) is not None
    is_retired = is_outdated and tests.passed_before(test, tests.work.start)
    return is_folded or is_retired or _is_scratch_test(tests, test, run)


def _is_scratch_test(tests: TaskTests, test: TestId, run: Run) -> bool:
    """Whether nothing ties a removed test to a task that has passing tests, as with a debugging aid."""
    work, task = tests.work, tests.task
    if run.made_for or run.cited_by or test in tests.linked or tests.ever_passed(test):
        return False
    if not any(map(tests.passes_at_closing, tests.own)):
        return False
    if work.is_rejected_after(run) and not any(map(tests.passes_at_closing, run.failed)):
        return False  # No other failure was put right, so the rejection was about this one.
    feedback = (event.note for event in work.events if event.is_rejection and event.note)
    asked = matching.stems(" ".join([*(task.acceptance or [task.title]), *feedback]))
    return asked.isdisjoint(matching.stems(test.name)) and not _used_its_code(tests, test, run)


def _used_its_code(tests: TaskTests, test: TestId, run: Run) -> bool:
    """Whether the lines that went with a test name a file of the task's code, or call something in one."""
    removed: set[str] = set()
    for change in changes_after(tests, run):
        if file := edited_file(change, test):
            before, after = (set(text.splitlines()) for text in change.texts(file))
            removed |= before - after
    text = "\n".join(removed)
    words, calls = set(matching.words(text)), set(_CALLED.findall(text))
    return any(
        words.issuperset(matching.topic(path) or [path])
        or not calls.isdisjoint(re.findall(r"\w+", change.texts(path)[1]))
        for change in tests.work.changes
        for path in change.code
    )


def edited_file(change: Change, test: TestId) -> str | None:
    """The file in which a commit changed or removed a test, or else its file or a snapshot of that."""
    keys, edits = matching.keys(test), change.tests
    declared = (each.path for each in (*edits.changed, *edits.removed) if each.key in keys)
    return next(declared, None) or next((path for path in change.paths if is_test_file_of(test, path)), None)


def is_test_file_of(test: TestId, path: str) -> bool:
    """Whether a path may be a test's file, or a snapshot of it."""
    return source_files.is_test_file(path) and (
        matching.is_file_of(test, path) or matching.mentions_topic(test, path)
    )
