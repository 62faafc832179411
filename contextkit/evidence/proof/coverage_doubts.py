"""The doubts about whether a done task has tests enough, and whether they run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from contextkit.evidence.proof import source_files
from contextkit.evidence.proof.claims import may_be_own
from contextkit.evidence.proof.own_tests import TaskTests
from contextkit.evidence.proof.rule_catalog import Violation, quoted
from contextkit.evidence.proof.task_work import Work, touches_tests
from contextkit.evidence.results import matching
from contextkit.support.text import name_some, plural

_KEEPS_BEHAVIOUR = re.compile(
    r"(?i)\b(?:behaviou?r|results?|output|nothing)\b.{0,24}\b(?:unchanged|same|as before|changes)\b"
    r"|\bno (?:\w+ ){0,2}change|\btests?\b.{0,12}\b(?:still|keep|continue|stay)|\bexisting tests\b"
)
_REFACTORS = re.compile(r"(?i)\b(?:refa[ck]?tor\w*|tidy|clean[ -]?up|dead code|unused|deduplicate)\b")
_MAY_REFACTOR = re.compile(
    r"(?i)(?:extract|pull|move|rename|split|simplify|inline|merge|share|reorgani[sz]e|consolidate|replace"
    r"|remove|drop|delete|speed|upgrade|migrate|style|perf)\b"
)
_ABOUT_DOCS = re.compile(r"(?i)\b(?:documented|documentation|docs|readme|changelog)\b")


def no_own_test(tests: TaskTests) -> Iterator[Violation]:
    """Its run passes only other work's tests. If it only says that tests passed, its commits must tell."""
    work = tests.work
    if tests.closing:
        passed = list(filter(tests.passes_at_closing, tests.own))
        if any(map(tests.is_new, passed)) or not (tests.is_known and all(map(tests.is_borrowed, passed))):
            return
        # Without commits it may have changed only docs, unless its hints name code or it reached for a run.
        cites_anothers_run = tests.earlier_citation or tests.added_later == tests.closing
        if not (work.log or cites_anothers_run or any(map(source_files.is_code, work.hints))):
            return
        cause = f"{tests.closing[-1]} passes no test that is new with this task"
        if (cited := tests.earlier_citation) and cited.run is tests.closing[-1]:
            cause = f"{cited.run} was the evidence of {cited.task_id} before this task was started"
    else:
        code = [change for change in work.changes if change.code]
        if not (code and tests.says_tests_passed) or any(map(touches_tests, work.changes)) or tests.own:
            return
        cause = f"it says that tests passed, but {code[-1]} changed code and none of its commits a test"
    if not _needs_no_test(work):
        yield Violation("no-own-test", "no test", cause)


def few_tests(tests: TaskTests) -> Iterator[Violation]:
    """Its tests cannot cover its criteria. A test that makes several assertions may cover as many."""
    criteria = _needing_tests(tests.task.acceptance)
    if len(criteria) < 2 or not (tests.written or (tests.closing and tests.is_known)):
        return
    covering = {test for linked in tests.stated.values() for test in linked}
    passing = [t for t in tests.own if tests.has_passed(t) and not (t in covering and tests.is_borrowed(t))]
    if not 0 < len(passing) < len(criteria):
        return
    cases = Counter(filter(None, (tests.written.get(test) or tests.source(test) for test in passing)))
    if tests.work.log and not cases:
        return  # They are in a form whose assertions cannot be counted, such as examples in documentation.
    checks = len(passing) + sum(max(declared.checks - listed, 0) for declared, listed in cases.items())
    # A test whose assertions cannot be counted may be said to cover several.
    uncounted = {test for test in passing if not ((source := tests.source(test)) and source.checks)}
    stated = [set(linked) for linked in tests.stated.values() if not uncounted.isdisjoint(linked)]
    checks += max(len(stated) - len(set().union(*stated)), 0)
    if checks >= len(criteria) or _needs_no_test(tests.work):
        return
    # Give it the benefit of the tests that cannot be traced to their source, or that cannot run here.
    checks += len(set(tests.untraceable).difference(tests.own))
    checks += sum(tests.runs_elsewhere(test) for test in tests.own if test not in passing)
    added = {each for change in tests.work.changes for each in change.tests.added if each.is_conditional}
    checks += len({each.key for each in added} - {each.key for each in tests.written.values()})
    if checks < len(criteria) and not any(no_own_test(tests)):
        shown = name_some([quoted(test) for test in passing], 3)
        has = f"{len(tests.task.acceptance)} criteria and {plural(len(passing), 'passing test')}"
        yield Violation("few-tests", "too few tests", f"it has {has} of its own: {shown}")


def empty_test(tests: TaskTests) -> Iterator[Violation]:
    """Tests that it wrote assert nothing, and it has no others, or none nearer to some criterion."""
    passing = [test for test in tests.own if tests.has_passed(test)] if tests.written else []
    sourced = ((test, tests.source(test)) for test in passing if test in tests.written)
    empty = [test for test, source in sourced if source and source.asserts_nothing]
    if not empty or any(tests.source(test) for test in tests.proved_again.difference(empty)):
        return
    others = [matching.stems(test.name) for test in passing if test not in empty]
    criteria = [matching.stems(criterion) for criterion in _needing_tests(tests.task.acceptance)]
    for test in empty:
        stems = matching.stems(test.name)
        is_nearest = any(len(c & stems) >= max([1, *(len(c & other) for other in others)]) for c in criteria)
        is_needed = is_nearest or len(others) < max(len(criteria), 1)
        if is_needed and may_be_own(tests, test) and not _needs_no_test(tests.work):
            yield Violation("few-tests" if others else "no-own-test", test, f"{quoted(test)} asserts nothing")


def skipped_test(tests: TaskTests) -> Iterator[Violation]:
    """One of its tests is skipped in the last run that lists it, and not just on this platform."""
    last = [*filter(None, [tests.project.today]), *tests.runs.runs[-1:]]
    for test in tests.own if any(run.skips for run in (*last, *tests.closing)) else ():
        listing = [run for run in last if run.passes(test) or (run.outcome(test) and not run.is_filtered)]
        run, outcome = (listing[0], listing[0].outcome(test)) if listing else (None, tests.at_closing(test))
        is_skipped = outcome == "skipped" and (run or not tests.has_passed(test))
        if is_skipped and not tests.runs_elsewhere(test) and may_be_own(tests, test):
            before = "passed, and now " if tests.has_passed(test) else ""
            yield Violation(
                "skipped-test", test, f"{quoted(test)} {before}is skipped in {run or tests.closing[-1]}"
            )


def _needing_tests(criteria: Iterable[str]) -> list[str]:
    return [each for each in criteria if not (_KEEPS_BEHAVIOUR.search(each) or _ABOUT_DOCS.search(each))]


def _needs_no_test(work: Work) -> bool:
    """Whether it changed no code, only moved or removed some, or reworked some to do as it did."""
    task, coding = work.task, [change for change in work.changes if change.code]
    if work.hints and all(map(source_files.is_docs, work.hints)):
        return True
    subjects = [task.title, *(change.commit.message.partition("\n")[0] for change in coding)]
    is_meant = any(map(_REFACTORS.search, subjects)) or any(map(_KEEPS_BEHAVIOUR.search, task.acceptance))
    if not work.changes:
        return work.log is None and bool(is_meant or _MAY_REFACTOR.match(task.title))
    if not coding:
        return not (any(map(touches_tests, work.changes)) or any(map(source_files.is_code, work.hints)))
    came: set[str] = set()
    went: set[str] = set()
    for before, after in (map(_lines, change.texts(path)) for change in coding for path in change.code):
        came, went = came | (after - before), went | (before - after)
    is_moved = len(coding) == 1 and len(came - went) <= len(came & went)
    return not came or is_moved or (bool(went) and (is_meant or any(map(_MAY_REFACTOR.match, subjects))))


def _lines(text: str) -> set[str]:
    return {line.strip() for line in source_files.COMMENT.sub("", text).splitlines()} - {""}
