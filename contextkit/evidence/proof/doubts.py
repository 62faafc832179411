"""The doubts about a done task's tests and code. Each rule yields what it finds."""

import re
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatch

from contextkit.evidence.proof import names, sources
from contextkit.evidence.proof.failures import changes_after, failed_in_work
from contextkit.evidence.proof.findings import Found, quoted
from contextkit.evidence.proof.history import Change, Tree
from contextkit.evidence.proof.own import TaskTests
from contextkit.evidence.proof.work import Work
from contextkit.evidence.results import TestId
from contextkit.evidence.results.cases import is_source_file
from contextkit.support.text import name_some, plural

_KEEPS_BEHAVIOUR = re.compile(
    r"(?i)\b(?:refa[ck]?tor\w*|tidy|clean(?:[ -]?up)|dead code|unused|deduplicate)\b"
    r"|\b(?:behaviou?r|results?|output|nothing)\b.{0,24}\b(?:unchanged|same|as before|changes)\b"
    r"|\bno (?:\w+ ){0,2}change|\btests?\b.{0,12}\b(?:still|keep|continue|stay)|\bexisting tests\b"
)
_ABOUT_DOCS = re.compile(r"(?i)\b(?:documented|documentation|docs|readme|changelog)\b")
_ELSEWHERE = re.compile(r"\b(?:windows|win 32|linux|mac ?os|darwin|posix|unix)\b")


def no_own_test(tests: TaskTests) -> Iterator[Found]:
    """Its run passes only other work's tests."""
    if not (tests.closing and tests.is_known) or any(map(tests.passes_at_closing, tests.own)):
        return
    if _needs_no_test(tests.work):
        return
    cause = f"{tests.closing[-1]} passes no test that is new with this task"
    if tests.lender:
        cause = f"{tests.lender[0]} was the evidence of {tests.lender[1]} before this task was started"
    yield Found("no-own-test", "no test", cause)


def few_tests(tests: TaskTests) -> Iterator[Found]:
    """Its tests cannot cover its criteria. A test that makes several assertions may cover as many."""
    criteria = [c for c in tests.task.acceptance if not (_KEEPS_BEHAVIOUR.search(c) or _ABOUT_DOCS.search(c))]
    passing = [test for test in tests.own if tests.has_passed(test)] if len(criteria) > 1 else []
    if not passing or not (tests.written or (tests.closing and tests.is_known)):
        return
    cases = Counter(tests.written.get(test) or test for test in passing)
    checks = sum(max(n, getattr(declared, "checks", 1)) for declared, n in cases.items())
    if checks >= len(criteria) or _needs_no_test(tests.work):
        return
    checks += sum(test not in passing for test in tests.unseen)
    checks += sum(_runs_elsewhere(tests, test) for test in tests.own if not tests.has_passed(test))
    if checks < len(criteria):
        shown = name_some([quoted(test) for test in passing], 3)
        has = f"{len(tests.task.acceptance)} criteria and {plural(len(passing), 'passing test')}"
        yield Found("few-tests", "too few tests", f"it has {has} of its own: {shown}")


def skipped_test(tests: TaskTests) -> Iterator[Found]:
    """One of its tests is skipped in the last run that lists it, and not just on this platform."""
    last = [*filter(None, [tests.project.today]), *tests.runs.runs[-1:]]
    for test in tests.own:
        runs = [
            run for run in last if not (run.is_filtered and run.outcome(test) == "skipped")
        ] + tests.closing
        run = next((run for run in runs if run.outcome(test)), None)
        is_skipped = run and run.outcome(test) == "skipped" and not _runs_elsewhere(tests, test)
        if is_skipped and tests.claim(test) != "other":
            before = "passed, and now " if tests.has_passed(test) else ""
            yield Found("skipped-test", test, f"{quoted(test)} {before}is skipped in {run}")


def tests_gone(tests: TaskTests) -> Iterator[Found]:
    """Tests that it passed are in neither the source nor the last run, and nothing took their place."""
    if any(tests.source(test) or tests.today(test) for test in tests.proved_again):
        return
    for test in tests.own:
        is_gone = tests.has_passed(test) and not (tests.today(test) or tests.source(test))
        if is_gone and (how := _how_it_went(tests, test)) and tests.claim(test) != "other":
            yield Found("tests-gone", test, f"{quoted(test)} passed, and {how}")


def only_tests_changed(tests: TaskTests) -> Iterator[Found]:
    """A failure went away though no code changed."""
    for test, run in failed_in_work(tests):
        later = changes_after(tests, run)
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
    elif not work.changes and _claims_tests(tests):
        yield Found("no-code", "no code", "no commit names it, and none changed a file while it was in work")


def changed_after_proof(tests: TaskTests) -> Iterator[Found]:
    """A commit that names it changed code after it was closed, and no run shows its tests passing since."""
    work = tests.work
    later = [change for change in work.named if change not in work.changes and change.code]
    # A task's first code may come late, as when a branch is squashed after the task was closed.
    if not later or not any(change.beyond_tests for change in work.changes):
        return
    proved = {path: blob for change in work.changes for path, blob in change.commit.files.items()}
    now = {path: change.commit.files[path] for change in later for path in change.code}
    if now.items() <= proved.items():
        return  # It was reverted, and brought back.
    last, own = later[-1], [test for test in tests.own if tests.has_passed(test) and tests.source(test)]

    def passes_since(test: TestId) -> bool:
        if tests.today(test):
            return True  # If it does not pass, another rule says so.
        run = tests.project.everywhere.last_pass.get(test)
        return run is not None and run.at > last.at

    if not (own and all(map(passes_since, own))):
        cause = f"{last} names it, and changed {name_some(last.code, 3)} after it was closed"
        yield Found("changed-after-proof", last.commit.id, cause)


def edited_file(change: Change, test: TestId) -> str | None:
    """The file in which a commit changed or removed a test."""
    keys, edits = names.keys(test), change.tests
    declared = (each.path for each in (*edits.changed, *edits.removed) if each.key in keys)
    named = (path for path in change.paths if sources.is_test_file(path) and names.is_file_of(test, path))
    return next(declared, None) or next(named, None)


def _needs_no_test(work: Work) -> bool:
    """Whether it changed no code, only moved or removed some, or was meant to leave behaviour as it is."""
    task, code = work.task, [(change, path) for change in work.changes for path in change.code]
    subjects = (change.commit.message.partition("\n")[0] for change in work.changes if change.code)
    if _KEEPS_BEHAVIOUR.search(task.title) or any(map(_KEEPS_BEHAVIOUR.search, task.acceptance)):
        return not any(change.tests.added for change in work.changes) or len(task.acceptance) < 3
    if not work.changes:
        return bool(work.hints) and all(map(sources.is_docs, work.hints))
    if not code:
        return not any(map(sources.is_test_file, work.paths)) and not any(map(sources.is_code, work.hints))
    versions = [change.texts(path) for change, path in code]
    before, after = (
        {line.strip() for texts in versions for line in texts[side].splitlines()} for side in (0, 1)
    )
    return after <= before or all(subject.startswith("refactor") for subject in subjects)


def _runs_elsewhere(tests: TaskTests, test: TestId) -> bool:
    declared = tests.source(test)
    return bool(declared and declared.is_conditional) or _ELSEWHERE.search(names.key(test.name)) is not None


def _how_it_went(tests: TaskTests, test: TestId) -> str | None:
    work, tree, today = tests.work, tests.project.tree, tests.project.today
    if (declared := tests.written.get(test)) and work.log:
        edits = reversed(work.log.touching(declared.path))
        removal = next((c for c in edits if any(e.key == declared.key for e in c.tests.removed)), None)
        is_replaced = removal is None or removal in work.changes or _replaces(removal)
        return None if is_replaced else f"{removal} removed it"
    if tree and work.log:
        return "is nowhere on this branch" if _was_never_here(tests, tree, test) else None
    if today and today.lists_suite(test.suite):
        new = (each for each in today.having("passed", "flaky") if each not in tests.runs)
        if not any(each.suite == test.suite or each.name == test.name for each in new):
            return "is gone from today's run"
    return None


def _replaces(removal: Change) -> bool:
    """Whether a commit that removes tests renames, splits or merges them."""
    return bool(removal.tests.added or (removal.tests.changed and not removal.code))


def _was_never_here(tests: TaskTests, tree: Tree, test: TestId) -> bool:
    """Its name is in no source file, but a name may be made at run time, or be in a form unknown here."""
    work, today = tests.work, tests.project.today
    if any(map(tests.source, tests.own)) or any(_may_hold(path, test) for path in work.paths):
        return False
    if is_source_file(file := names.likely_file(test)):
        return not any(f"/{path}".endswith(f"/{file}") for path in tree.files) or bool(
            today and today.lists_suite(test.suite)
        )
    older = (each for run in tests.closing for each in run.results[0].tests.ids[:200])
    return any(map(tests.source, older))


def _may_hold(path: str, test: TestId) -> bool:
    return sources.is_test_file(path) and names.mentions_topic(test, path)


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
        names.stems(" ".join(names.topic(path))) & names.stems(" ".join([work.task.title, *work.hints]))
    )


def _claims_tests(tests: TaskTests) -> bool:
    """Whether it says that tests passed. A task such as a review or a purchase needs no commit."""
    references = tests.project.judge.tasks(tests.work.scope)[tests.task.id].references
    return bool(tests.closing) or any(each.fresh and each.says_pass for each in references)
