"""What a branch did, in one line for a reviewer."""

from collections import Counter
from collections.abc import Iterator

from contextkit.evidence.difference import Branch, ScopePair
from contextkit.evidence.records import Records
from contextkit.memory.loading import Scope
from contextkit.support.text import plural

_ON_EVIDENCE = {"broken": "on failing evidence", "reused": "on old evidence", "unproven": "on no evidence"}
_ENDS = {"done": "completed", "cancelled": "cancelled"}
# In each clause, only the first count names its noun.
_CLAUSES = {
    "task": ("done", *_ON_EVIDENCE.values(), "rejected", "cancelled", "added"),
    "workflow": ("completed", "reopened", "cancelled", "added"),
    "amendment": ("added",),
    "waiver": ("added", "removed"),
    "sign-off": ("added",),
}


def summarise(branch: Branch, *, old: int, mended: int) -> str:
    """Such as ``3 tasks done, 1 on failing evidence; 45 old problems unchanged, 2 mended``."""
    counts = Counter(deed for pair, scope in branch.asked_about() for deed in _deeds(branch, pair, scope))
    clauses = [
        _clause(noun, {verb: counts[noun, verb] for verb in verbs}) for noun, verbs in _CLAUSES.items()
    ]
    deeds = "; ".join(filter(None, clauses)) or "No task was finished or added"
    return f"{deeds}; {_clause('old problem', {'unchanged': old, 'mended': mended}) or 'no old problems'}."


def _clause(noun: str, counts: dict[str, int]) -> str:
    parts: list[str] = []
    for verb, count in counts.items():
        if count:
            parts.append(f"{count:,} {verb}" if parts else f"{plural(count, noun)} {verb}")
    return ", ".join(parts)


def _deeds(branch: Branch, pair: ScopePair, scope: Scope) -> Iterator[tuple[str, str]]:
    """A noun and a verb for each thing that happened in a scope."""
    yield from _record_deeds(branch, pair.old, scope)
    status = pair.old.status if pair.old else None
    if scope.kind == "workflow":
        if pair.old is None:
            yield "workflow", "added"
        if scope.status and scope.status != status and (scope.status in _ENDS or status in _ENDS):
            yield "workflow", _ENDS.get(scope.status, "reopened")
    for old, new, before, after in pair.changed_tasks:
        moves = after[len(before) :]
        if old is None:
            yield "task", "added"
        if any(event.is_rejection for event in moves):
            yield "task", "rejected"
        if new and new.status in _ENDS and (moves or old is None or old.status != new.status):
            yield "task", new.status
            if words := _ON_EVIDENCE.get(branch.present.judge.tasks(scope)[new.id].grade or ""):
                yield "task", words


def _record_deeds(branch: Branch, old: Scope | None, new: Scope) -> Iterator[tuple[str, str]]:
    before, after = branch.past.judge.records(old) if old else Records(), branch.present.judge.records(new)
    earlier, waivers = (
        Counter(branch.blind(filed.record.model_dump_json(exclude={"task_id"})) for filed in side.waivers)
        for side in (before, after)
    )
    yield from [("amendment", "added")] * (len(after.amendments) - len(before.amendments))
    yield from [("sign-off", "added")] * (len(after.signoffs) - len(before.signoffs))
    yield from [("waiver", "added")] * (waivers - earlier).total()
    yield from [("waiver", "removed")] * (earlier - waivers).total()
