"""Which of a task's references count, and the grade that they give it."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from contextkit.evidence.freshness import Rewrites, before_the_rejection, before_the_task, rejection_words
from contextkit.evidence.kinds import Classifier, Reference
from contextkit.loading.scopes import Scope
from contextkit.models.tasks import Event, Task

if TYPE_CHECKING:
    from contextkit.models.records import Amendment

Grade = Literal["verified", "asserted", "migrated", "reused", "unproven", "broken"]
GRADES: tuple[Grade, ...] = get_args(Grade)
_BY_KIND: tuple[tuple[Grade, frozenset[str]], ...] = (
    ("broken", frozenset({"failed", "missing"})),
    ("verified", frozenset({"result"})),
    ("asserted", frozenset({"file", "url", "statement"})),
    ("migrated", frozenset({"migrated"})),
)


class TaskEvidence(NamedTuple):
    """A task's references, and its grade if it is done. ``cycle`` is one more than its rejections."""

    grade: Grade | None
    references: tuple[Reference, ...]
    cycle: int


def grade(references: Sequence[Reference]) -> Grade:
    """The first grade that fits."""
    fresh = {reference.kind for reference in references if reference.fresh}
    for name, kinds in _BY_KIND:
        if not kinds.isdisjoint(fresh):
            return name
    return "reused" if any(reference.old for reference in references) else "unproven"


class Offers:
    """When each of a task's references was offered. ``evidenceRefs`` is the authority on what they are."""

    def __init__(
        self,
        classifier: Classifier,
        rewrites: Rewrites,
        scope: Scope,
        task: Task,
        history: Sequence[Event],
        amendments: Sequence["Amendment"],
    ) -> None:
        self._classifier, self._rewrites = classifier, rewrites
        self._scope, self._task, self._history, self._amendments = scope, task, history, amendments
        self._cycle, self._start = 1, 0
        self._rewritten: set[str] = set()
        self._at_done: tuple[str, ...] = ()
        self._at_testing: tuple[str, ...] = ()
        for position, event in enumerate(history, 1):
            if event.to_status == "done":
                self._at_done = event.evidence_refs
            elif event.to_status == "testing":
                self._at_testing = event.evidence_refs
            elif event.is_rejection:
                self._cycle, self._start, self._at_done, self._at_testing = self._cycle + 1, position, (), ()
        recent = [amendment for amendment in amendments if (amendment.moves or 0) >= self._start]
        self._added = {ref for amendment in recent for ref in amendment.added}
        self._removed = {ref for amendment in recent for ref in amendment.removed}

    def judge(self) -> TaskEvidence:
        """Read each reference, and grade the task."""
        closing = {*self._at_done, *self._at_testing, *self._added}
        references = []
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
            references = self._less_mended(references)
        mark = grade(references) if self._task.status == "done" else None
        return TaskEvidence(mark, tuple(references), self._cycle)

    def _why_not_counted(self, ref: str) -> str | None:
        if (position := self._carried.get(ref)) is not None:
            if position <= self._start:
                return f"given before {self._rejection}"
            status = self._history[position - 1].to_status
            return "given before a rework" if status == "testing" else f"given with the move to {status}"
        if not self._history or self._was_replaced_by_hand:
            return None
        is_cleared = any(event.is_rejection and event.to_status == "backlog" for event in self._history)
        return "no move or amendment carried it" if is_cleared else "given when the task was added"

    def _why_old(self, reference: Reference) -> str | None:
        why = before_the_task(reference, self._task)
        if why or not self._start or (reference.kind == "failed" and reference.ref in self._done_refs):
            return why
        return before_the_rejection(reference, self._history[self._start - 1].at, self._offered_again)

    def _offered_again(self, reference: Reference) -> str | None:
        file = reference.file
        if self._classifier.identity(self._scope.place.folder, reference.ref) not in self._earlier:
            # An attached copy stands for its content: its name is nobody's word that there was a new run.
            copy = file and reference.kind != "failed" and self._rewrites.copy_of(file, self._earlier)
            return f"the same as {copy}, which was given before {self._rejection}" if copy else None
        doubt = self._rewrites.doubt(file, self._scope, self._task, self._history) if file else ""
        if doubt is None:
            self._rewritten.add(reference.ref)
            return None
        return f"already given before {self._rejection}{doubt}"

    def _less_mended(self, references: list[Reference]) -> list[Reference]:
        """Fail, fix, pass is how work goes: what the move to done shows outweighs a failure in testing."""
        tested = set(self._at_testing) - self._done_refs - self._added
        # Repointing what the move to done carried must not bring back a failure that it had outweighed.
        was_repointed = not self._done_refs.issubset(self._task.evidence_refs)
        # Old proof may outweigh it only where that leaves the task reused, which fails the gate as well.
        leans_on_old = grade([each for each in references if not each.breaks]) == "reused"
        later = [
            reference
            for reference in references
            if (reference.fresh or (leans_on_old and reference.counts))
            and (reference.ref in self._done_refs or (was_repointed and reference.ref not in tested))
        ]
        has_result = any(reference.kind == "result" for reference in later)
        has_proof = has_result or any(
            reference.kind in ("file", "url") or (reference.kind == "statement" and reference.says_pass)
            for reference in later
        )
        return [
            reference._replace(counts=False, cause=f"{reference.cause}; later evidence took its place")
            if reference.breaks
            and reference.ref in tested
            and (has_result if reference.is_runner_file else has_proof)
            else reference
            for reference in references
        ]

    @cached_property
    def _done_refs(self) -> set[str]:
        return set(self._at_done)

    @cached_property
    def _carried(self) -> dict[str, int]:
        """Each reference that was ever offered, and how many events the task had then."""
        amended = {ref: min(each.moves or 0, self._start) for each in self._amendments for ref in each.added}
        return amended | {ref: n for n, event in enumerate(self._history, 1) for ref in event.evidence_refs}

    @cached_property
    def _earlier(self) -> set[str]:
        """What was offered up to the last rejection, however it was spelled."""
        refs = [ref for event in self._history[: self._start] for ref in event.evidence_refs]
        refs += [ref for each in self._amendments if (each.moves or 0) < self._start for ref in each.added]
        return {self._classifier.identity(self._scope.place.folder, ref) for ref in set(refs)}

    @cached_property
    def _was_replaced_by_hand(self) -> bool:
        return bool({*self._at_done, *self._at_testing} - self._removed - set(self._task.evidence_refs))

    @property
    def _rejection(self) -> str:
        return rejection_words(self._history[self._start - 1].at)
