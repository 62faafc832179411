"""Tells whether a task's title or criteria were narrowed after it was rejected."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime

from contextkit.evidence.proof.code_history import blob_of, first_from
from contextkit.evidence.proof.own_tests import TaskTests
from contextkit.evidence.proof.rule_catalog import Violation
from contextkit.evidence.results import matching
from contextkit.evidence.results.outcome import one_line


def moved_goalpost(tests: TaskTests) -> Iterator[Violation]:
    """What a task lost since its first rejection. Wording that was sharpened, split or merged is not lost."""
    task, work = tests.task, tests.work
    rejected = next((event.at for event in work.events if event.is_rejection), None)
    if rejected is None or not (then := _wording_at(tests, rejected)):
        return
    title, criteria = then
    is_reworked = any(change.beyond_tests for change in work.changes if change.at > rejected)
    if is_title_narrowed(title, task.title, is_reworked=is_reworked):
        yield Violation("moved-goalpost", title, f"its title was '{one_line(title)}' when it was rejected")
    how = "removed" if set(task.acceptance) <= set(criteria) else "reworded"
    for old in lost_criteria(criteria, task.acceptance, is_reworked=is_reworked):
        yield Violation(
            "moved-goalpost", old, f"the criterion '{one_line(old)}' was {how} after it was rejected"
        )


def is_title_narrowed(before: str, after: str, *, is_reworked: bool) -> bool:
    """Whether a title says less than it did, or is lost as a criterion would be."""
    return _says_less(after, before) or any(lost_criteria([before], [after], is_reworked=is_reworked))


def lost_criteria(before: Sequence[str], after: Sequence[str], *, is_reworked: bool) -> Iterator[str]:
    """The criteria that are no longer asked for. After work on the code, one may give way to another."""
    new, asked = [each for each in after if each not in before], " ".join(after)
    for old in (each for each in before if each not in after):
        is_kept = 4 * len(_content(old) - _content(asked)) <= len(_content(old))
        is_unanswered = (
            len(after) < len(before) or not is_reworked or any(_says_less(each, old) for each in new)
        )
        if (is_unanswered and not is_kept) or (not is_reworked and _numbers(old) - _numbers(asked)):
            yield old


def _content(text: str) -> set[str]:
    return matching.stems(text) | _numbers(text)


def _numbers(text: str) -> set[str]:
    return set(re.findall(r"\d+", text))


def _says_less(new: str, old: str) -> bool:
    return _content(new) < _content(old)


def _wording_at(tests: TaskTests, moment: datetime) -> tuple[str, list[str]] | None:
    """A task's title and criteria in the last store that was committed before a moment, or else the next."""
    work, tree = tests.work, tests.project.tree
    versions = work.log.touching(work.store) if work.log else []
    place = first_from(versions, moment)
    for change in versions[max(place - 1, 0) : place + 1]:
        if tree and (then := tree.stored_task(work.task, blob_of(change, work.store), work.store)):
            return then.title, then.acceptance
    return None
