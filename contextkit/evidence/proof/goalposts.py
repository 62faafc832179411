"""Tells whether a task's title or criteria were narrowed after it was rejected."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from contextkit.evidence.proof import names
from contextkit.evidence.proof.findings import Found
from contextkit.evidence.proof.history import blob_of, first_from
from contextkit.evidence.proof.own import TaskTests
from contextkit.evidence.results.outcome import one_line
from contextkit.memory.models.times import to_time


def moved_goalpost(tests: TaskTests) -> Iterator[Found]:
    """What a task lost since its first rejection. Wording that was sharpened, split or merged is not lost."""
    task, work = tests.task, tests.work
    rejected = next((event.at for event in work.events if event.is_rejection), None)
    if rejected is None or not (then := _wording_at(tests, rejected)):
        return
    title, criteria = then
    if _says_less(task.title, title):
        yield Found("moved-goalpost", title, f"its title was '{one_line(title)}' when it was rejected")
    new = [each for each in task.acceptance if each not in criteria]
    is_reworked = any(change.beyond_tests for change in work.changes if change.at > rejected)
    for old in (each for each in criteria if each not in task.acceptance):
        is_kept = 4 * len(_content(old) - _content(" ".join(task.acceptance))) <= len(_content(old))
        is_unanswered = not is_kept and (len(task.acceptance) < len(criteria) or not is_reworked)
        if (
            is_unanswered
            or (any(_says_less(each, old) for each in new) and not is_kept)
            or (not is_reworked and _numbers(old) - _numbers(" ".join(task.acceptance)))
        ):
            how = "reworded" if new else "removed"
            yield Found(
                "moved-goalpost", old, f"the criterion '{one_line(old)}' was {how} after it was rejected"
            )


def _content(text: str) -> set[str]:
    return names.stems(text) | _numbers(text)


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
        with suppress(ValueError, KeyError, TypeError, RecursionError):  # A commit may hold a broken store.
            tasks = json.loads(tree.text(blob_of(change, work.store)) if tree else "")["tasks"]
            # A merge can give a task another id, and several can be added at one time.
            born = [each for each in tasks if to_time(each["createdAt"]) == work.task.created_at]
            for each in born:
                if len(born) == 1 or each["id"] == work.task.id:
                    return str(each["title"]), [str(criterion) for criterion in each["acceptance"]]
    return None
