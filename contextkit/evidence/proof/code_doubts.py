"""The doubts that a done task's commits raise. Without git there are none."""

import re
from collections.abc import Iterator
from fnmatch import fnmatch

from contextkit.evidence.proof import source_files
from contextkit.evidence.proof.claims import may_be_own
from contextkit.evidence.proof.code_history import Change, Tree
from contextkit.evidence.proof.failures import changes_after, edited_file, failed_in_work, is_test_file_of
from contextkit.evidence.proof.own_tests import TaskTests
from contextkit.evidence.proof.rule_catalog import Violation, quoted
from contextkit.evidence.proof.runs import LATEST, Run, between
from contextkit.evidence.proof.task_work import Work
from contextkit.evidence.proof.tested_files import UNKNOWN, Tested
from contextkit.evidence.results import TestId, matching
from contextkit.evidence.results.recorded import read_run_record
from contextkit.memory.models.times import aware
from contextkit.support.text import name_some

_MISTYPED_TEST = re.compile(
    r"\b(?:Name|Reference|Import|ModuleNotFound|Syntax)Error\b|\bis not defined\b|\bfixture '\w+' not found"
)
"""A failure that shows the test itself to be mistyped. Correcting that weakens nothing."""


def only_tests_changed(tests: TaskTests) -> Iterator[Violation]:
    """A failure went away though no code changed."""
    for test, run in failed_in_work(tests):
        if test.is_whole_suite or tests.at_closing(test) == "skipped":
            continue
        if tests.passes_at_closing(test) and _MISTYPED_TEST.search(run.message(test).partition("\n")[0]):
            continue
        if then := _edited_in_a_commit(tests, test, run) or _edited_between_runs(tests, test, run):
            yield Violation("only-tests-changed", test, f"{quoted(test)} failed in {run}, and {then}")


def _edited_in_a_commit(tests: TaskTests, test: TestId, run: Run) -> str | None:
    later = changes_after(tests, run)
    if any(change.beyond_tests for change in later):
        return None
    edit = next((change for change in later if edited_file(change, test)), None)
    return f"{edit} then changed {edited_file(edit, test)} but no code" if edit else None


def _edited_between_runs(tests: TaskTests, test: TestId, run: Run) -> str | None:
    """Agents often commit only at the end. Then only the records of `prove` show what changed."""
    history, later = tests.project.history, [each for each in tests.closing if each.at > run.at]
    if not (later and run.made_for == tests.task.id):
        return None
    failed, first, last = (Tested.by(each, history) for each in (run, later[0], later[-1]))
    if not (failed and first and failed.is_comparable(first)):
        return None
    if any(map(source_files.is_beyond_tests, failed.differences(first))):
        return None
    edited, source = list(filter(source_files.is_test_file, failed.differences(first))), tests.file(test)
    its_own = (p for p in edited if is_test_file_of(test, p) or tests.work.from_top(p) == source)
    file = next(its_own, edited[0] if edited and not (source or test.suite) else None)
    # Proving it again answers this only once both the test and the code have changed.
    since = set(first.differences(last)) if file and last and first.is_comparable(last) else set()
    is_answered = file in since and any(map(source_files.is_beyond_tests, since))
    return f"{later[0]} tested another {file} with the same code" if file and not is_answered else None


def deleted_failure(tests: TaskTests) -> Iterator[Violation]:
    """A commit deleted the record of a failing run of it, and nothing shows those tests passing since."""
    work, tree = tests.work, tests.project.tree
    if not (work.log and tree):
        return
    for change, path in work.log.deleted_runs(work.from_top(work.scope.path)):
        outcome = read_run_record(path, change.texts(path)[0].encode())
        if outcome.run and outcome.run.task_among(work.scope.tasks) == tests.task.id:
            run = Run(path, (outcome,), aware(outcome.started or change.at))
            for test in run.failed:
                passed = tests.project.since(run.at).last_pass.get(test)
                if not (test.is_whole_suite or (passed and passed.at > run.at)):
                    yield Violation(
                        "tests-gone", test, f"{quoted(test)} failed in {run}, which {change} deleted"
                    )


def no_code(tests: TaskTests) -> Iterator[Violation]:
    """Nothing on this branch can be its work."""
    work, tree = tests.work, tests.project.tree
    if not (work.log and tree) or work.named or any(tests.source(test) for test in tests.own):
        return
    if any(_is_or_was_here(work, tree, hint) for hint in work.hints):
        return
    if not tests.project.judge.once(tree, "has code", lambda: any(map(source_files.is_code, tree.files))):
        return  # The code is in another repository.
    if work.hints and not any(_has_topic(path, work) for path in work.paths):
        yield Violation(
            "no-code",
            "no code",
            f"{name_some(work.hints, 3)} is not on this branch, and no commit names the task",
        )
    elif not work.changes and (tests.closing or tests.says_tests_passed):
        yield Violation(
            "no-code", "no code", "no commit names it, and none changed a file while it was in work"
        )


def changed_after_proof(tests: TaskTests) -> Iterator[Violation]:
    """Its code is not what was tested, and no run shows its tests passing since."""
    for change, cause in filter(None, (_changed_later(tests.work), _changed_since_prove(tests))):
        own = [test for test in tests.own if tests.has_passed(test)]
        if not (own and all(_was_run_since(tests, test, change) for test in own)):
            yield Violation("changed-after-proof", change.commit.id or "uncommitted", cause)


def failed_after_proof(tests: TaskTests) -> Iterator[Violation]:
    """Its last run failed outside its tests, as on an unhandled rejection, and it cites no later one."""
    for run in tests.runs.made_for(tests.task.id)[-1:]:
        is_last = all(each.at < run.at for each in tests.closing)
        if is_last and run.record and run.record.kind == "failed" and not run.failed:
            cause = f"{run} failed, and no later run of it passes: {run.record.cause}"
            yield Violation("changed-after-proof", "a later run failed", cause)


def failed_in_qa(tests: TaskTests) -> Iterator[Violation]:
    """One of its tests failed when `prove` was run for the whole workflow, and has not passed since."""
    for run in between(tests.runs.failing_in_qa, tests.work.end, LATEST):
        for test in sorted(set(run.failed).intersection(tests.own)):
            is_open = not (tests.today(test) or tests.project.since(run.earliest).passed_after(test, run))
            if is_open and may_be_own(tests, test):
                yield Violation(
                    "changed-after-proof", test, f"{quoted(test)} passed, and then failed in {run}"
                )


def _changed_later(work: Work) -> tuple[Change, str] | None:
    later = [change for change in work.named if change not in work.changes and change.code]
    # A task's first code may come late, as when a branch is squashed after the task was closed.
    if not later or not any(change.beyond_tests for change in work.changes):
        return None
    proved = {path: blob for change in work.changes for path, blob in change.commit.files.items()}
    now = {path: change.commit.files[path] for change in later for path in change.code}
    if now.items() <= proved.items():
        return None  # It was reverted, and brought back.
    return later[-1], f"{later[-1]} names it, and changed {name_some(later[-1].code, 3)} after it was closed"


def _changed_since_prove(tests: TaskTests) -> tuple[Change, str] | None:
    """The last commit that closed it with a file other than the one that `prove` had tested."""
    work, tree = tests.work, tests.project.tree
    # A later run of other tests says nothing of its code.
    runs = [run for run in tests.closing if any(map(run.passes, tests.own))] or tests.closing
    if not (runs and tree and (tested := Tested.by(run := runs[-1], tests.project.history))):
        return None
    before = [change for change in work.changes if change.at < run.at.replace(microsecond=0)]
    after = [change for change in work.changes if change not in before]
    its_own = {
        *map(work.from_top, tested.record.files),
        *(p for c in (*before, *work.named) for p in c.paths),
    }
    last = {path: change for change in after for path in change.code if path in its_own}
    for path, change in sorted(last.items(), key=lambda each: -each[1].order):
        blob = tested.blob(work.from_root(path))
        is_same = blob in (UNKNOWN, tree.blob_id(change.commit.files[path]))
        if not (is_same or _was_merged(work, tested, path, after)):
            return change, f"{change} has a version of {path} that {run} did not test"
    return None


def _was_merged(work: Work, tested: Tested, path: str, after: list[Change]) -> bool:
    """Whether a rebase or a squash has put its work on top of another version of a file."""
    first = next(change for change in after if path in change.paths)
    touching = work.log.touching(path) if work.log else []
    has_moved = any(c.at >= work.start.replace(microsecond=0) and c not in after for c in touching)
    known = tested.blob(work.from_root(path)), tested.committed_blob(work.from_root(path))
    return has_moved and first.commit.before[path] not in known


def _was_run_since(tests: TaskTests, test: TestId, change: Change) -> bool:
    """If today's run lists a test and does not pass it, another rule says so."""
    if tests.today(test):
        return True
    here, tree = tests.runs.last_pass.get(test), tests.project.tree
    run = (tests.project.since(here.at) if here else tests.project.everywhere).last_pass.get(test)
    if not (run and tree):
        return False
    # The next task's run may have tested this code before it was committed.
    tested, work = Tested.by(run, tests.project.history), tests.work
    blobs = ((path, tree.blob_id(change.commit.files[path])) for path in change.code)
    if tested and all(tested.blob(work.from_root(path)) == blob for path, blob in blobs):
        return True
    return run.at > change.at and not (run.record and run in tests.closing)


def _is_or_was_here(work: Work, tree: Tree, hint: str) -> bool:
    """Whether a touch hint names a file or folder that is here, or that the task's time saw change."""
    path = work.from_top(hint)
    if path in tree.files or path in tree.folders or (work.log and work.log.touching(path)):
        return True
    pattern = "*" + hint.replace("**/", "*").replace("[", "[[]")
    return any(fnmatch(each, pattern) for each in (*tree.files, *tree.folders)) or tree.is_foreign(path)


def _has_topic(path: str, work: Work) -> bool:
    """A touch hint is a guess, and the work may have gone to a file of a like name."""
    return bool(
        matching.stems(" ".join(matching.topic(path)))
        & matching.stems(" ".join([work.task.title, *work.hints]))
    )
