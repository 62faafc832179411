"""What a reviewer is told about a branch: what it did, and what to look at although it passes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache

from contextkit.evidence import remedies
from contextkit.evidence.closeout import described
from contextkit.evidence.difference import ScopePair, TaskPair
from contextkit.evidence.freshness import lost_in_squash
from contextkit.evidence.gate.merge_base import Branch
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.narrowed_criteria import is_title_narrowed, lost_criteria
from contextkit.evidence.waivers import with_waivers
from contextkit.memory.loading import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.records import Amendment, Signoff, Waiver
from contextkit.memory.models.tasks import MIGRATION_MARKER, Event, Task
from contextkit.support.text import name_some, plural, truncate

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
_NOT_STARTED = ("backlog", "cancelled")


def summarise(branch: Branch, *, old: int, fixed: int) -> str:
    """Such as ``3 tasks done, 1 on failing evidence; 45 old problems unchanged, 2 fixed``."""
    counts = Counter(change for pair in branch.asked_about for change in _changes(branch, pair))
    clauses = [
        _clause(noun, {verb: counts[noun, verb] for verb in verbs}) for noun, verbs in _CLAUSES.items()
    ]
    changes = "; ".join(filter(None, clauses)) or "No task was finished or added"
    debts = _clause("old problem", {"unchanged": old, "fixed": fixed})
    rest = _clause("untouched scope", {"not judged": len(branch.present.unjudged)})
    return f"{changes}; {'; '.join(filter(None, (debts, rest))) or 'no old problems'}."


def _clause(noun: str, counts: dict[str, int]) -> str:
    parts: list[str] = []
    for verb, count in counts.items():
        if count:
            parts.append(f"{count:,} {verb}" if parts else f"{plural(count, noun)} {verb}")
    return ", ".join(parts)


def _changes(branch: Branch, pair: ScopePair) -> Iterator[tuple[str, str]]:
    """A noun and a verb for each thing that happened in a scope."""
    for noun, kind in (("amendment", Amendment), ("waiver", Waiver), ("sign-off", Signoff)):
        yield from [(noun, "added")] * len(branch.added(pair, kind))
    yield from [("waiver", "removed")] * len(branch.removed(pair, Waiver))
    scope, status = pair.new, pair.old.status if pair.old else None
    if scope.kind == "workflow":
        if pair.old is None:
            yield "workflow", "added"
        if scope.status and scope.status != status and (scope.status in _ENDS or status in _ENDS):
            yield "workflow", _ENDS.get(scope.status, "reopened")
        elif status == "done" and pair.old and pair.old.completed_at != scope.completed_at:
            yield from [("workflow", "reopened"), ("workflow", "completed")]
    for task in pair.changed_tasks:
        if task.old is None:
            yield "task", "added"
        if any(event.is_rejection for event in task.moves):
            yield "task", "rejected"
        if task.new and task.closed_as:
            yield "task", task.closed_as
            if words := _ON_EVIDENCE.get(branch.new_judge.tasks(scope)[task.new.id].grade or ""):
                yield "task", words


def notes(branch: Branch) -> Iterator[Problem]:
    """The warnings on the scopes that are asked about."""
    for pair in branch.asked_about:
        scope = pair.new
        for note in _on_scope(branch, pair):
            yield replace(note, scope=scope.id, path=f"{scope.path}/{note.path or scope.store_file}")
    if not (branch.is_read or branch.is_migration):
        why = (
            f"could not be read ({branch.before.findings[0]})" if branch.before.findings else "has no project"
        )
        yield Problem("history-unknown", f"the base {why}, so every problem is new")


def without_self_waivers(branch: Branch, problems: Iterable[Problem]) -> Iterator[Problem]:
    """Present problems. Nobody may accept the faults of their own work on the branch that brings it."""
    pairs = {pair.new.id: pair for pair in branch.pairs}
    of_scope = cache(lambda scope_id: _self_waivers(branch, pairs[scope_id]) if scope_id in pairs else [])
    for problem in problems:
        if (waiver := problem.waiver) and waiver in (own := of_scope(problem.scope)):
            filed = branch.new_judge.records(pairs[problem.scope or ""].new).waivers
            others = [each for _, each in filed if each not in own]
            (problem,) = with_waivers([problem], others, branch.after.now)
            if not problem.waiver:
                why = f"The waiver by {waiver.actor} does not count, since they did this work"
                problem = replace(problem, detail=f"{problem.detail}. {why}: somebody else must give it")
        yield problem


def _self_waivers(branch: Branch, pair: ScopePair) -> list[Waiver]:
    """The branch's waivers by an actor who, on the branch, moved or amended what they waive."""
    if not (waivers := branch.added(pair, Waiver)):
        return []
    work: list[Event | Amendment] = [
        event
        for task in pair.changed_tasks
        for event in task.moves
        if not event.is_rejection or event is task.moves[-1]  # Having a task done again is review, not work.
    ]
    work += branch.added(pair, Amendment)
    # Work on any task is work on the scope, whose own waivers name no task.
    workers = {(task, each.actor.strip().casefold()) for each in work for task in (each.task_id, None)}
    return [waiver for waiver in waivers if (waiver.task_id, waiver.actor.strip().casefold()) in workers]


def _on_scope(branch: Branch, pair: ScopePair) -> Iterator[Problem]:
    old, scope = pair.old, pair.new
    changes = branch.present.since_signoff(scope)
    # A sign-off that had already ended at the base is not the branch's doing.
    if changes and (branch.added(pair, Signoff) or not (old and branch.past.since_signoff(old))):
        detail = f"its sign-off no longer holds: {name_some(changes)}"
        yield Problem("signoff-ended", f"{detail}. If that is meant, run `{remedies.sign_off(scope.id)}`")
    is_started = scope.events or any(task.status not in _NOT_STARTED for task in scope.tasks)
    if old and old.definition and scope.definition and is_started:
        for detail in _goalposts(old.definition.acceptance, scope.definition.acceptance):
            yield Problem("moved-goalpost", detail, path="workflow.json", key="acceptance")
    for task in pair.changed_tasks:
        if task.new:
            yield from (
                replace(note, task_id=task.new.id) for note in _on_task(branch, scope, task, task.new)
            )
    if scope.status == "cancelled" and not (old and old.status == "cancelled"):
        for dropped in (each for each in scope.tasks if each.status not in CLOSED):
            yield from _cancelled_on_failure(branch, scope, dropped)
    if old and old.store is None and scope.store:
        detail = "its task store could not be read at the base, so its history was not compared"
        yield Problem("history-unknown", detail)


def _on_task(branch: Branch, scope: Scope, pair: TaskPair, new: Task) -> Iterator[Problem]:
    old, after, judge = pair.old, pair.after, branch.new_judge
    was_rejected = any(event.is_rejection for event in after)
    if any(event.is_rejection for event in pair.moves):
        yield from _squash_warning(branch, scope, new)
    if pair.closed_as == "cancelled":
        yield from _cancelled_on_failure(branch, scope, new)
    if not old:
        if new.status != "backlog" and not after and not is_migrated(new):
            yield Problem("no-history", f"was added as {new.status}, with no event")
        return
    if was_rejected and is_title_narrowed(old.title, new.title, is_reworked=False):
        detail = f"was rejected, and its title changed from {_quoted(old.title)} to {_quoted(new.title)}"
        yield Problem("moved-goalpost", detail)
    if old.status not in _NOT_STARTED or any(event.to_status != "cancelled" for event in after):
        stage = "rejected" if was_rejected else "started"
        for detail in _goalposts(old.acceptance, new.acceptance):
            yield Problem("moved-goalpost", f"was {stage}, and {detail}")
    if old.evidence_refs != new.evidence_refs and not pair.moves:
        amended = [ref for each in judge.amendments(scope, new.id) for ref in (*each.added, *each.removed)]
        if refs := branch.changed_references(old.evidence_refs, new.evidence_refs, but=amended):
            yield Problem(
                "evidence-edited",
                f"its evidence was changed with no event and no amendment: {name_some(refs)}",
            )


def _cancelled_on_failure(branch: Branch, scope: Scope, task: Task) -> Iterator[Problem]:
    """For a task that was cancelled, by itself or with its workflow."""
    evidence = branch.new_judge.tasks(scope)[task.id]
    if failed := [each for each in evidence.references if each.kind == "failed"]:
        detail = f"was cancelled on a failure: {described(failed[-1])}"
        yield Problem("failure-cancelled", detail, task_id=task.id)
    elif evidence.cycle > 1:
        yield Problem("failure-cancelled", "was cancelled after it was rejected", task_id=task.id)


def _squash_warning(branch: Branch, scope: Scope, task: Task) -> Iterator[Problem]:
    judge = branch.new_judge
    evidence = judge.tasks(scope)[task.id]
    if evidence.grade_without_history == evidence.grade:
        return
    if lost := lost_in_squash(evidence.references, judge.files, branch.old_judge.files):
        detail = (
            f"cites {name_some(lost)} again. Only this branch's commits show a change since the rejection, "
            f"so a squash merge would leave the task {evidence.grade_without_history}"
        )
        yield Problem("squash-loses-proof", detail, *remedies.attach_copy(scope, task.id))


def is_migrated(task: Task) -> bool:
    """Whether a task came from 3.x, and has not been sent back since."""
    return any(ref.startswith(MIGRATION_MARKER) for ref in task.evidence_refs)


def _quoted(text: str) -> str:
    return f"“{truncate(text, 200)}”"


def _goalposts(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The criteria that are lost, with any that took their place."""
    if gone := name_some([_quoted(text) for text in lost_criteria(old, new, is_reworked=False)]):
        come = name_some([_quoted(text) for text in new if text not in old])
        change = f"changed from {gone} to {come}" if come else f"no longer include {gone}"
        yield f"its criteria {change}"
