"""What a branch did, in a reviewer's terms, and what a reviewer should look at although it passes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from contextkit.gate.pairing import ScopePair, id_blind
from contextkit.gate.problems import Inspection, Problem
from contextkit.loading import Scope
from contextkit.models.tasks import MIGRATION_MARKER, Event, Task
from contextkit.quoting import command_line
from contextkit.text import name_some, plural, truncate

if TYPE_CHECKING:
    from contextkit.models.records import Waiver

_ON_EVIDENCE = {"broken": "on failing evidence", "reused": "on old evidence", "unproven": "on no evidence"}
# The clauses of the summary. In each, only the first count names its noun.
_CLAUSES = {
    "task": ("done", *_ON_EVIDENCE.values(), "rejected", "cancelled", "added"),
    "workflow": ("completed", "reopened", "cancelled", "added"),
    "amendment": ("added",),
    "waiver": ("added", "removed"),
    "sign-off": ("added",),
}


class Review:
    """Compares the scopes that are asked about. ``counts`` is keyed by noun and verb, as ``task, done``."""

    def __init__(self, old: Inspection, new: Inspection, pairs: Sequence[ScopePair]) -> None:
        self._old, self._new, self._blind = old, new, id_blind(pairs)
        self.counts: Counter[tuple[str, str]] = Counter()
        self.notes: list[Problem] = []
        for pair in pairs:
            if pair.new and (new.named is None or pair.new.id in new.named):
                self._of_scope(pair, pair.new)

    def clauses(self) -> Iterator[str]:
        """Such as ``3 tasks done, 1 on failing evidence`` and ``1 waiver added``."""
        for noun, verbs in _CLAUSES.items():
            counts = [(self.counts[noun, verb], verb) for verb in verbs if self.counts[noun, verb]]
            if counts:
                yield ", ".join(
                    f"{f'{count:,}' if position else plural(count, noun)} {verb}"
                    for position, (count, verb) in enumerate(counts)
                )

    def _of_scope(self, pair: ScopePair, scope: Scope) -> None:
        self._count_records(pair, scope)
        if (changes := self._new.since_signoff(scope)) and not self._had_ended(pair.old, scope):
            again = command_line("signoff", scope.id, actor="NAME")
            detail = f"its sign-off no longer holds: {name_some(changes)}. If that is meant, run `{again}`"
            self._note("signoff-ended", scope, None, detail)
        if scope.kind == "workflow":
            self._of_workflow(pair.old, scope)
        if pair.is_comparable and not pair.is_untouched:
            for old, new in pair.tasks:
                if new:
                    history = pair.histories[1][new.id]
                    self._count_task(scope, old, new, history[len(pair.histories[0][old.id]) if old else 0 :])
                    self._note_task(pair, scope, old, new)
        elif pair.old and pair.old.store is None and scope.store:
            detail = "its task store could not be read at the base, so its history was not compared"
            self._note("history-unknown", scope, None, detail)

    def _had_ended(self, old: Scope | None, new: Scope) -> bool:
        """Whether the base has the same latest sign-off, and it did not hold there either."""
        if old is None or not self._old.since_signoff(old):
            return False
        return len(self._new.judge.records(new).signoffs) <= len(self._old.judge.records(old).signoffs)

    def _of_workflow(self, old: Scope | None, new: Scope) -> None:
        before = old.status if old else None
        self.counts["workflow", "added"] += old is None
        if new.status != before and new.status is not None:
            verbs = {"done": "completed", "cancelled": "cancelled"}
            if verb := verbs.get(new.status, "reopened" if before in verbs else None):
                self.counts["workflow", verb] += 1
        if old and old.definition and new.definition and _is_started(new):
            for detail in _goalposts(old.definition.acceptance, new.definition.acceptance):
                self._note("moved-goalpost", new, None, detail, "workflow.json", key="acceptance")

    def _count_task(self, scope: Scope, old: Task | None, new: Task, moves: Sequence[Event]) -> None:
        self.counts["task", "added"] += old is None
        self.counts["task", "rejected"] += any(event.is_rejection for event in moves)
        if new.status in ("done", "cancelled") and (moves or old is None or old.status != new.status):
            self.counts["task", new.status] += 1
            if words := _ON_EVIDENCE.get(self._new.judge.tasks(scope)[new.id].grade or ""):
                self.counts["task", words] += 1

    def _note_task(self, pair: ScopePair, scope: Scope, old: Task | None, new: Task) -> None:
        history = pair.histories[1][new.id]
        if old is None:
            if new.status != "backlog" and not history and not is_migrated(new):
                self._note("no-history", scope, new.id, f"was added as {new.status}, with no event")
            return
        if old.status not in ("backlog", "cancelled") or any(e.to_status != "cancelled" for e in history):
            stage = "rejected" if any(event.is_rejection for event in history) else "started"
            for detail in _goalposts(old.acceptance, new.acceptance):
                self._note("moved-goalpost", scope, new.id, f"was {stage}, and {detail}")
        if old.evidence_refs != new.evidence_refs and len(history) == len(pair.histories[0][old.id]):
            amendments = self._new.judge.amendments(scope, new.id)
            amended = {self._blind(ref) for each in amendments for ref in (*each.added, *each.removed)}
            before, after = ({self._blind(ref): ref for ref in task.evidence_refs} for task in (old, new))
            if refs := sorted((before | after)[ref] for ref in (before.keys() ^ after.keys()) - amended):
                detail = f"its evidence was changed with no event and no amendment: {name_some(refs)}"
                self._note("evidence-edited", scope, new.id, detail)

    def _count_records(self, pair: ScopePair, scope: Scope) -> None:
        after = self._new.judge.records(scope)
        before = self._old.judge.records(pair.old) if pair.old else type(after)()
        self.counts["amendment", "added"] += max(0, len(after.amendments) - len(before.amendments))
        self.counts["sign-off", "added"] += max(0, len(after.signoffs) - len(before.signoffs))
        old, new = (Counter(self._terms(f.record) for f in records.waivers) for records in (before, after))
        self.counts["waiver", "added"] += (new - old).total()
        self.counts["waiver", "removed"] += (old - new).total()

    def _terms(self, waiver: "Waiver") -> str:
        return self._blind(waiver.model_dump_json(exclude={"task_id"}))

    def _note(
        self, rule: str, scope: Scope, task: str | None, detail: str, file: str = "", key: str | None = None
    ) -> None:
        path = f"{scope.path}/{file or scope.store_file}"
        self.notes.append(Problem(rule=rule, scope=scope.id, task=task, detail=detail, path=path, key=key))


def is_migrated(task: Task) -> bool:
    """Whether a task came from 3.x, and has not been sent back since."""
    return any(ref.startswith(MIGRATION_MARKER) for ref in task.evidence_refs)


def _is_started(scope: Scope) -> bool:
    return any(task.status not in ("backlog", "cancelled") for task in scope.tasks) or bool(scope.events)


def _goalposts(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The criteria that are gone, with any that took their place. Order and spacing do not matter."""
    before, after = ({" ".join(criterion.split()): None for criterion in side} for side in (old, new))
    gone, come = (
        name_some([f"“{truncate(text, 200)}”" for text in one if text not in other])
        for one, other in ((before, after), (after, before))
    )
    if gone:
        yield (
            f"its criteria changed from {gone} to {come}"
            if come
            else f"its criteria no longer include {gone}"
        )
