"""The doubts that a done task's commits raise. Without git there are none."""

from collections.abc import Iterator
from fnmatch import fnmatch

from contextkit.evidence.proof import sources
from contextkit.evidence.proof.code_history import Change, Tree
from contextkit.evidence.proof.failures import changes_after, edited_file, failed_in_work
from contextkit.evidence.proof.findings import Found, quoted
from contextkit.evidence.proof.own_tests import TaskTests
from contextkit.evidence.proof.task_work import Work
from contextkit.evidence.results import TestId, matching
from contextkit.support.text import name_some


def only_tests_changed(tests: TaskTests) -> Iterator[Found]:
    """A failure went away though no code changed."""
    for test, run in failed_in_work(tests):
        later = [] if test.is_whole_suite else changes_after(tests, run)
        if any(change.beyond_tests for change in later) or tests.at_closing(test) == "skipped":
            continue
        if edit := next((change for change in later if edited_file(change, test)), None):
            then = f"{edit} then changed {edited_file(edit, test)} but no code"
            yield Found("only-tests-changed", test, f"{quoted(test)} failed in {run}, and {then}")


def no_code(tests: TaskTests) -> Iterator[Found]:
    """Nothing on this branch can be its work."""
    work, tree = tests.work, tests.project.tree
    if not (work.log and tree) or work.named or any(tests.source(test) for test in tests.own):
        return
    if any(_is_or_was_here(work, tree, hint) for hint in work.hints):
        return
    if not any(map(sources.is_code, tree.files)):
        return  # The code is in another repository.
    if work.hints and not any(_has_topic(path, work) for path in work.paths):
        yield Found(
            "no-code",
            "no code",
            f"{name_some(work.hints, 3)} is not on this branch, and no commit names the task",
        )
    elif not work.changes and (tests.closing or tests.says_tests_passed):
        yield Found("no-code", "no code", "no commit names it, and none changed a file while it was in work")


def changed_after_proof(tests: TaskTests) -> Iterator[Found]:
    """Its code is not what was tested, and no run shows its tests passing since."""
    for change, cause in filter(None, (_changed_later(tests.work), _changed_since_prove(tests))):
        own = [test for test in tests.own if tests.has_passed(test)]
        if not (own and all(_was_run_since(tests, test, change) for test in own)):
            yield Found("changed-after-proof", change.commit.id or "uncommitted", cause)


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
    work, run, history = tests.work, tests.closing[-1] if tests.closing else None, tests.project.history
    if not (run and run.record and (tested := run.record.tested) and history and history.tree):
        return None
    before = [change for change in work.changes if change.at < run.at.replace(microsecond=0)]
    blobs = {work.from_top(path): blob for path, blob in tested.files.items()}
    its_own = {*blobs, *(path for change in (*before, *work.named) for path in change.paths)}
    last = {path: change for change in work.changes if change not in before for path in change.code}
    # A squash or a rebase may have left the tested commit behind.
    commit = tested.commit if last and tested.commit and history.has_commit(tested.commit) else None
    for path, change in sorted(last.items(), key=lambda each: -each[1].order):
        if path not in blobs and commit and path in its_own:
            entry = history.repository.entry(commit, path.removeprefix(history.repository.prefix))
            blobs[path] = entry.id if entry else None
        if path in blobs and blobs[path] != history.tree.blob_id(change.commit.files[path]):
            return change, f"{path} as {change} has it is not what {run} tested"
    return None


def _was_run_since(tests: TaskTests, test: TestId, change: Change) -> bool:
    """If today's run lists a test and does not pass it, another rule says so."""
    if tests.today(test):
        return True
    run = tests.project.everywhere.last_pass.get(test)
    return run is not None and run.at > change.at and not (run.record and run in tests.closing)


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
