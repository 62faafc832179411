"""Once a task has cited a failing result, only a later result that passes those tests outweighs it."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple

from contextkit.evidence.files import Files, copy_mark, digest
from contextkit.evidence.references import Classifier, Reference
from contextkit.evidence.results import Outcome, TestId, matching, read_result
from contextkit.evidence.results.cases import PASSES
from contextkit.evidence.results.outcome import one_line
from contextkit.evidence.results.todays_run import ENDINGS, mentions_result
from contextkit.memory.git import GitError, touching
from contextkit.memory.git.rejections import stable_name
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.records import Amendment
from contextkit.memory.models.tasks import Event
from contextkit.memory.models.times import CLOCK_TOLERANCE, WIDEST_OFFSET, aware, shifted
from contextkit.support.grouping import grouped
from contextkit.support.text import name_some


class Citation(NamedTuple):
    """A result that a task has cited. ``place`` orders its moves and amendments, whatever the clocks said."""

    place: tuple[int, int]
    at: datetime | None
    reference: Reference


class CitedResults:
    """Reads the results that tasks have cited, as they were when they were cited."""

    def __init__(self, classifier: Classifier, files: Files) -> None:
        self._classifier, self._files = classifier, files

    def failures(
        self, scope: Scope, events: Sequence[Event], amendments: Sequence[Amendment], cycle_start: int
    ) -> Iterator[Reference]:
        """The failing results that a task has ever cited, and that nothing outweighs. Each cause says why."""
        given = [((n, 0), e.at, ref) for n, e in enumerate(events, 1) for ref in e.evidence_refs]
        given += [((a.moves or 0, n), a.at, ref) for n, a in enumerate(amendments, 1) for ref in a.added]
        # The move to done cannot carry a failure, so a copy that it carried and that is lost was a pass.
        unproved = range(cycle_start + 1, len(events) + (not events or events[-1].to_status != "done"))
        cited = [
            Citation(place, at, file)
            for place, at, ref in given
            for file in self._as_cited(scope.place.folder, ref, may_have_failed=place[0] in unproved)
        ]
        results = [(each, each.reference.outcome) for each in cited if each.reference.outcome]
        for failure in {
            each.reference.ref: each for each in cited if each.reference.kind == "failed"
        }.values():
            later = [outcome for each, outcome in results if _follows(each, failure)]
            earlier = [outcome for each, outcome in results if each.place < failure.place]
            found = failure.reference
            if not _is_rewritten(failure) and (why := _why_it_still_counts(found.outcome, earlier, later)):
                yield found._replace(cause=f"{found.cause}; {why}")

    def may_have_failed(self, folder: str, ref: str) -> bool:
        """Whether a reference names a failing result or a lost one. Only then can `failures` find any."""
        named = self._classifier.named_files(folder, ref)
        return any(each.kind == "failed" and each.is_runner_file for each in named) or (
            mentions_result(ref) and self._is_lost(self._classifier.classify(folder, ref))
        )

    def _is_lost(self, found: Reference) -> bool:
        """Whether a reference names what may have been a result, and is gone or is an edited copy."""
        path = found.written or ""
        return path.lower().endswith(ENDINGS) and (
            found.kind == "missing" or (_is_copy(path) and found.kind != "failed" and self._is_edited(found))
        )

    def _as_cited(self, folder: str, ref: str, *, may_have_failed: bool) -> list[Reference]:
        found = self._classifier.classify(folder, ref)
        path = found.written or ""
        is_copy = _is_copy(path)
        if not self._is_lost(found):
            return [each for each in self._classifier.named_files(folder, ref) if each.is_runner_file]
        what = "is gone" if found.kind == "missing" else "was edited after it was attached"
        if (data := self._committed(folder, path, is_copy=is_copy)) is not None:
            outcome = read_result(path, data)
            cause = f"{what}, and git shows it: {outcome and outcome.cause}"
            then = Reference(ref, outcome.kind, cause, outcome=outcome) if outcome else None
            return [then] if then and then.is_runner_file else []
        is_suspect = is_copy and may_have_failed
        return [Reference(ref, "failed", f"{what}, so it may have failed")] if is_suspect else []

    def _is_edited(self, copy: Reference) -> bool:
        with suppress(InvalidAuthority):
            return copy.file is not None and digest(self._files.chunks(copy.file))[:8] != copy_mark(copy.file)
        return False

    def _committed(self, folder: str, path: str, *, is_copy: bool) -> bytes | None:
        """A file of a scope as git last had it. For an attached copy, the version that fits its name."""
        repository = self._files.layout.repository
        with suppress(GitError):
            versions = self._versions.get(stable_name(f"{self._files.from_root(folder)}/{path}"), [])
            for data in (repository.content(blob, name) for name, blob in reversed(versions) if repository):
                if not is_copy or digest([data])[:8] == copy_mark(path):
                    return data
        return None

    @cached_property
    def _versions(self) -> dict[str, list[tuple[str, str]]]:
        repository, memory = self._files.layout.repository, self._files.from_root(self._files.memory)
        commits = touching(repository, memory, "*") if repository and memory else []
        return grouped((stable_name(p), (p, blob)) for c in commits for p, blob in c.files.items() if blob)


def _is_copy(path: str) -> bool:
    return re.fullmatch("[0-9a-f]{8}", copy_mark(path)) is not None


def _started(citation: Citation) -> datetime | None:
    """When a run began, unless its clock was plainly ahead: of ours, or of the time that it was stored."""
    found = citation.reference
    if not (found.outcome and (started := found.outcome.started)):
        return None
    is_stored = found.outcome.run is not None or _is_copy(found.written or "")
    return (
        None
        if _is_after(started, citation.at if is_stored and citation.at else datetime.now(UTC))
        else started
    )


def _is_after(started: datetime, moment: datetime) -> bool:
    return (started if started.tzinfo else aware(started) - WIDEST_OFFSET) > shifted(moment, CLOCK_TOLERANCE)


def _is_rewritten(failure: Citation) -> bool:
    """Whether a later run, perhaps of other work, has overwritten the file that was cited."""
    started = _started(failure)
    return bool(started and failure.at and _is_after(started, failure.at))


def _follows(other: Citation, failure: Citation) -> bool:
    first, second = _started(failure), _started(other)
    if first and second and (first.tzinfo is None) == (second.tzinfo is None) and first != second:
        return second > first
    return other.place > failure.place


def _why_it_still_counts(failure: Outcome | None, earlier: list[Outcome], later: list[Outcome]) -> str | None:
    failed = failure.tests.having("failed") if failure else set()
    if not (failure and failed):
        return None if any(each.kind == "result" for each in later) else "no later result passes"
    passed, skipped = (
        {t for each in later for t in each.tests.having(*kinds)} for kinds in (PASSES, ("skipped", "failed"))
    )
    new = matching.NewTests(passed.difference(failure.tests.ids))
    suites = {test.suite for test in new.tests.difference(*(each.tests.ids for each in earlier))}

    def is_replaced(test: TestId) -> bool:
        return test not in skipped and (test.suite in suites or new.has_replacement_for(test))

    left = [f"'{one_line(test.name)}'" for test in sorted(failed - passed) if not is_replaced(test)]
    return f"no later result passes {name_some(left, 3)}" if left else None
