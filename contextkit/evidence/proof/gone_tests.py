"""Tells tests that are gone from tests that were moved, renamed or just not run."""

from collections.abc import Iterator

from contextkit.evidence.proof.claims import may_be_own
from contextkit.evidence.proof.code_history import Change, Tree
from contextkit.evidence.proof.own_tests import TaskTests
from contextkit.evidence.proof.rule_catalog import Violation, quoted
from contextkit.evidence.proof.source_files import Declaration
from contextkit.evidence.results import TestId, matching
from contextkit.evidence.results.cases import PASSES, is_source_file

_SAMPLE = 200


def tests_gone(tests: TaskTests) -> Iterator[Violation]:
    """Tests that it passed are gone from the source or from today's run, and nothing took their place."""
    if not (tests.work.log or tests.project.today):
        return
    if any(tests.source(test) or tests.today(test) for test in tests.proved_again):
        return
    for test in tests.own:
        if tests.today(test) or not tests.has_passed(test):
            continue
        how = _how_it_was_left_out(tests, test) if tests.source(test) else _how_it_went(tests, test)
        if how and may_be_own(tests, test):
            yield Violation("tests-gone", test, f"{quoted(test)} passed, and {how}")


def _how_it_was_left_out(tests: TaskTests, test: TestId) -> str | None:
    """It is still in the source, but today's run has its suite and no test of its name."""
    today = tests.project.today
    if today is None or tests.runs_elsewhere(test) or not today.lists_suite(test.suite):
        return None
    source = tests.source(test)
    tests.project.index(today)
    is_listed = source and any(map(today.outcome, tests.project.names.declared_as(source.key)))
    return None if is_listed else "is left out of today's run of its suite"


def _how_it_went(tests: TaskTests, test: TestId) -> str | None:
    work, tree, today = tests.work, tests.project.tree, tests.project.today
    if (declared := tests.written.get(test)) and work.log and tree:
        edits = reversed(work.log.touching(declared.path))
        if (removal := next((c for c in edits if _takes_out(c, tree, declared)), None)) is None:
            return f"a merge left it out of {declared.path}"  # The log has every commit but the merges.
        is_moved = all(each.key != declared.key for each in removal.tests.removed)
        is_replaced = is_moved or removal in work.changes or _replaces(removal, declared)
        return None if is_replaced else f"{removal} removed it"
    if tree and work.log:
        return "is nowhere on this branch" if _was_never_here(tests, tree, test) else None
    if today and today.lists_suite(test.suite):

        def find() -> matching.NewTests:
            passes = today.having(*PASSES)
            return matching.NewTests(each for each in passes if not tests.runs.passed_before(each, work.end))

        new = tests.project.judge.once(tests, "new today", find)
        if not (test.suite in new.by_suite or new.has_replacement_for(test)):
            return "is gone from today's run"
    return None


def _takes_out(change: Change, tree: Tree, test: Declaration) -> bool:
    """Whether a commit takes a test out of its file."""
    versions = (blobs.get(test.path) for blobs in (change.commit.before, change.commit.files))
    before, after = (test.key in tree.declared(test.path, blob) for blob in versions)
    return before and not after


def _replaces(removal: Change, test: Declaration) -> bool:
    """Whether a commit that removes a test renames, splits or merges it. A new feature's tests do not."""
    added = removal.tests.added
    if not removal.code:
        return bool(added or removal.tests.changed)
    is_file_gone, stems = removal.commit.files.get(test.path) is None, matching.stems(test.key)
    return any(is_file_gone or each.path == test.path or stems & matching.stems(each.key) for each in added)


def _was_never_here(tests: TaskTests, tree: Tree, test: TestId) -> bool:
    """Its name is in no source file, but a name may be made at run time, or be in a form unknown here."""
    work, today = tests.work, tests.project.today
    is_explained = any(matching.mentions_topic(test, path) or path in test.name for path in work.paths)
    # Its run may also be the first to pass tests that others wrote. Those do not show its work to be here.
    its_own = (each for each in tests.own if work.shared_words(each) or work.pointer(each, None) > 0)
    if is_explained or any(map(tests.source, its_own)) or any(each.beyond_tests for each in work.named):
        return False
    if tests.runs.runs and (last := tests.runs.runs[-1]) not in tests.closing and last.outcome(test):
        return False
    if is_source_file(file := matching.likely_file(test)):
        is_here = any(f"/{path}".endswith(f"/{file}") for path in tree.files)
        return not is_here or (today is not None and today.lists_suite(test.suite))
    others = (each for run in tests.closing for each in run.results[0].tests.ids[:_SAMPLE])
    return any(map(tests.source, others))
