"""Which of a task's references count, and the grade that they give it."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal, NamedTuple, get_args

from contextkit.evidence.cited_failures import CitedResults
from contextkit.evidence.freshness import FileHistory, before_the_rejection, before_the_task, rejection_words
from contextkit.evidence.references import Classifier, Reference
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.records import Amendment, Waiver
from contextkit.memory.models.tasks import Event, Task

Grade = Literal["verified", "asserted", "migrated", "reused", "unproven", "broken"]
GRADES: tuple[Grade, ...] = get_args(Grade)
COVERED = ("verified", "asserted")
"""The grades that count as coverage."""
_BY_KIND: dict[Grade, set[str]] = {
    "broken": {"failed", "missing"},
    "verified": {"result"},
    "asserted": {"file", "url", "statement"},
    "migrated": {"migrated"},
}


class TaskEvidence(NamedTuple):
    """A task's references, and its grade if it is done. ``cycle`` is one more than its rejections."""

    grade: Grade | None
    references: tuple[Reference, ...]
    cycle: int
    failures: tuple[Reference, ...] = ()
    """The failing results that it has ever cited, and that no later result outweighs."""
    withdrawn: tuple[Reference, ...] = ()
    """Those that a lead waived before it was closed. They do not count."""

    @property
    def grade_without_history(self) -> Grade | None:
        """The grade once git no longer shows that a file was rewritten, as after a squash merge."""
        return self.grade and grade(
            [each._replace(old=each.old or each.rewritten) for each in self.references]
        )


def grade(references: Sequence[Reference]) -> Grade:
    """The first grade that fits."""
    fresh = {reference.kind for reference in references if reference.fresh}
    for name, kinds in _BY_KIND.items():
        if not kinds.isdisjoint(fresh):
            return name
    return "reused" if any(reference.old for reference in references) else "unproven"


class TaskGrader:
    """Grades one task. ``evidenceRefs`` says what it cites; events and amendments say when each was given."""

    def __init__(
        self,
        classifier: Classifier,
        scope: Scope,
        task: Task,
        history: Sequence[Event],
        amendments: Sequence[Amendment],
        waivers: Sequence[Waiver],
        git: FileHistory,
        cited: CitedResults,
    ) -> None:
        self._classifier, self._git, self._cited, self._waivers = classifier, git, cited, waivers
        self._scope, self._task, self._history, self._amendments = scope, task, history, amendments
        self._cycle, self._cycle_start = 1, 0
        self._rewritten: set[str] = set()
        at_done: Sequence[str] = ()
        at_testing: Sequence[str] = ()
        for position, event in enumerate(history, 1):
            if event.to_status == "done":
                at_done = event.evidence_refs
            elif event.to_status == "testing":
                at_testing = event.evidence_refs
            elif event.is_rejection:
                self._cycle, self._cycle_start, at_done, at_testing = self._cycle + 1, position, (), ()
        self._at_done, self._at_testing = set(at_done), set(at_testing)
        self._recent = [amendment for amendment in amendments if (amendment.moves or 0) >= self._cycle_start]
        self._added = {ref for amendment in self._recent for ref in amendment.added}

    def judge(self) -> TaskEvidence:
        """Read each reference, and grade the task."""
        closing, references = self._at_done | self._at_testing | self._added, []
        for ref in self._task.evidence_refs:
            found = self._classifier.classify(self._scope.place.folder, ref)
            if why := self._why_old(found):
                found = found._replace(old=True, cause=why)
            elif ref in self._rewritten:
                found = found._replace(rewritten=True)
            if ref not in closing and (why := self._why_not_counted(ref)):
                found = found._replace(counts=False, cause=found.cause if found.old else why)
            references.append(found)
        if self._at_testing and any(reference.breaks for reference in references):
            references = self._discount_fixed_failures(references)
        failures, withdrawn = self._failures()
        is_done = self._task.status == "done"
        if failures or withdrawn:
            # One that is no longer listed, as after a rejection or an amendment, comes back.
            changed = {each.ref: each for each in (failures if is_done else ())}
            references = list(({each.ref: each for each in references} | changed).values())
            references = [withdrawn.get(each.ref, each) for each in references]
        mark = grade(references) if is_done else None
        return TaskEvidence(mark, tuple(references), self._cycle, failures, tuple(withdrawn.values()))

    def _failures(self) -> tuple[tuple[Reference, ...], dict[str, Reference]]:
        """The cited failures that stand, and by their text those that were withdrawn."""
        given = {ref for event in self._history for ref in event.evidence_refs}
        if not self._amendments and given <= self._at_done.intersection(self._task.evidence_refs):
            return (), {}
        given.update(ref for amendment in self._amendments for ref in amendment.added)
        if not any(self._cited.may_have_failed(self._scope.place.folder, ref) for ref in given):
            return (), {}
        found = list(self._cited.failures(self._scope, self._history, self._amendments, self._cycle_start))
        closed = self._history[-1].at if self._history and self._task.status == "done" else None
        waived = {
            ref
            for waiver in self._waivers
            if waiver.rule == "broken-evidence" and waiver.cycle == self._cycle
            for ref in (waiver.covers if closed is None or waiver.at <= closed else ())
        }
        withdrawn = {each.ref: each._replace(counts=False) for each in found if each.ref in waived}
        return tuple(each for each in found if each.ref not in waived), withdrawn

    def _why_not_counted(self, ref: str) -> str | None:
        if (position := self._given_at.get(ref)) is not None:
            if position <= self._cycle_start:
                return f"given before {self._rejection}"
            status = self._history[position - 1].to_status
            return "given before a rework" if status == "testing" else f"given with the move to {status}"
        if not self._history or self._was_replaced_by_hand:
            return None
        is_cleared = any(event.is_rejection and event.to_status == "backlog" for event in self._history)
        return "no move or amendment carried it" if is_cleared else "given when the task was added"

    def _why_old(self, reference: Reference) -> str | None:
        why = before_the_task(reference, self._task)
        if why or not self._cycle_start or (reference.kind == "failed" and reference.ref in self._at_done):
            return why
        return before_the_rejection(reference, self._history[self._cycle_start - 1].at, self._why_repeated)

    def _why_repeated(self, reference: Reference) -> str | None:
        file = reference.file
        if (
            self._classifier.identity(self._scope.place.folder, reference.ref)
            not in self._given_before_rejection
        ):
            # An attached copy stands for its content: its name is nobody's word that there was a new run.
            copy = (
                file and reference.kind != "failed" and self._git.copy_of(file, self._given_before_rejection)
            )
            return f"the same as {copy}, which was given before {self._rejection}" if copy else None
        detail = self._git.why_unchanged(file, self._scope, self._task, self._history) if file else ""
        if detail is None:
            self._rewritten.add(reference.ref)
            return None
        return f"already given before {self._rejection}{detail}"

    def _discount_fixed_failures(self, references: list[Reference]) -> list[Reference]:
        """Fail, fix, pass is how work goes: what the move to done shows outweighs a failure in testing."""
        tested = self._at_testing - self._at_done - self._added
        # Repointing what the move to done carried must not bring back a failure that it had outweighed.
        was_repointed = not self._at_done.issubset(self._task.evidence_refs)
        # Old proof may outweigh it only where that leaves the task reused, which fails the gate as well.
        has_only_old_proof = grade([each for each in references if not each.breaks]) == "reused"
        usable = [each for each in references if each.fresh or (has_only_old_proof and each.counts)]
        later = [e for e in usable if e.ref in self._at_done or (was_repointed and e.ref not in tested)]
        has_result = any(each.kind == "result" for each in later)
        has_proof = has_result or any(
            each.kind in ("file", "url") or (each.kind == "statement" and each.says_pass) for each in later
        )
        return [
            each._replace(counts=False, cause=f"{each.cause}; later evidence took its place")
            if each.breaks and each.ref in tested and (has_result if each.is_runner_file else has_proof)
            else each
            for each in references
        ]

    @cached_property
    def _given_at(self) -> dict[str, int]:
        """Each reference that was ever offered, and how many events the task had then."""
        amended = {
            ref: min(each.moves or 0, self._cycle_start) for each in self._amendments for ref in each.added
        }
        return amended | {ref: n for n, event in enumerate(self._history, 1) for ref in event.evidence_refs}

    @cached_property
    def _given_before_rejection(self) -> set[str]:
        """What was offered up to the last rejection, however it was spelled."""
        refs = [ref for event in self._history[: self._cycle_start] for ref in event.evidence_refs]
        refs += [
            ref for each in self._amendments if (each.moves or 0) < self._cycle_start for ref in each.added
        ]
        return {self._classifier.identity(self._scope.place.folder, ref) for ref in set(refs)}

    @cached_property
    def _was_replaced_by_hand(self) -> bool:
        removed = {ref for amendment in self._recent for ref in amendment.removed}
        return bool((self._at_done | self._at_testing) - removed - set(self._task.evidence_refs))

    @property
    def _rejection(self) -> str:
        return rejection_words(self._history[self._cycle_start - 1].at)
