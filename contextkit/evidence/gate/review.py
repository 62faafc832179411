"""What a reviewer should look at in a branch, although it passes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from contextkit.evidence.closeout import described
from contextkit.evidence.difference import Branch, ScopePair, TaskPair
from contextkit.evidence.freshness import lost_in_squash
from contextkit.evidence.problems import Problem
from contextkit.evidence.remedies import add_proof
from contextkit.memory.loading import Scope
from contextkit.memory.models.tasks import MIGRATION_MARKER, Task
from contextkit.support.quoting import command_line
from contextkit.support.text import name_some, truncate

_NOT_STARTED = ("backlog", "cancelled")


def notes(branch: Branch) -> Iterator[Problem]:
    """The warnings on the scopes that are asked about."""
    for pair, scope in branch.asked_about():
        for note in _on_scope(branch, pair, scope):
            yield replace(note, scope=scope.id, path=f"{scope.path}/{note.path or scope.store_file}")
    if not (branch.is_read or branch.is_migration):
        why = f"could not be read ({branch.base.findings[0]})" if branch.base.findings else "has no project"
        yield Problem("history-unknown", f"the base {why}, so every problem is new")


def _on_scope(branch: Branch, pair: ScopePair, scope: Scope) -> Iterator[Problem]:
    old = pair.old
    if (changes := branch.present.since_signoff(scope)) and not (old and _had_ended(branch, old, scope)):
        again = command_line("signoff", scope.id, actor="NAME")
        detail = f"its sign-off no longer holds: {name_some(changes)}. If that is meant, run `{again}`"
        yield Problem("signoff-ended", detail)
    is_started = scope.events or any(task.status not in _NOT_STARTED for task in scope.tasks)
    if old and old.definition and scope.definition and is_started:
        for detail in _goalposts(old.definition.acceptance, scope.definition.acceptance):
            yield Problem("moved-goalpost", detail, path="workflow.json", key="acceptance")
    for task in pair.changed_tasks:
        yield from _on_task(branch, scope, task)
    if old and old.store is None and scope.store:
        detail = "its task store could not be read at the base, so its history was not compared"
        yield Problem("history-unknown", detail)


def _had_ended(branch: Branch, old: Scope, new: Scope) -> bool:
    """Whether the base has the same latest sign-off, and it did not hold there either."""
    before, after = branch.past.judge.records(old), branch.present.judge.records(new)
    return len(after.signoffs) <= len(before.signoffs) and bool(branch.past.since_signoff(old))


def _on_task(branch: Branch, scope: Scope, pair: TaskPair) -> Iterator[Problem]:
    old, new, before, after = pair
    if new and not old and new.status != "backlog" and not after and not is_migrated(new):
        yield Problem("no-history", f"was added as {new.status}, with no event", task_id=new.id)
    if new and sum(e.is_rejection for e in after) > sum(e.is_rejection for e in before):
        yield from _squash_warning(branch, scope, new)
    was_rejected = any(event.is_rejection for event in after)
    if new and new.status == "cancelled" and not (old and old.status == "cancelled"):
        failed = [
            each for each in branch.present.judge.tasks(scope)[new.id].references if each.kind == "failed"
        ]
        if failed or was_rejected:
            why = f"on a failure: {described(failed[-1])}" if failed else "after it was rejected"
            yield Problem("failure-cancelled", f"was cancelled {why}", task_id=new.id)
    if not (old and new):
        return
    if was_rejected and old.title.split() != new.title.split():
        detail = f"was rejected, and its title changed from {_quoted(old.title)} to {_quoted(new.title)}"
        yield Problem("moved-goalpost", detail, task_id=new.id)
    if old.status not in _NOT_STARTED or any(event.to_status != "cancelled" for event in after):
        stage = "rejected" if was_rejected else "started"
        for detail in _goalposts(old.acceptance, new.acceptance):
            yield Problem("moved-goalpost", f"was {stage}, and {detail}", task_id=new.id)
    if old.evidence_refs != new.evidence_refs and len(after) == len(before):
        amendments = branch.present.judge.amendments(scope, new.id)
        amended = {branch.blind(ref) for each in amendments for ref in (*each.added, *each.removed)}
        then, now = ({branch.blind(ref): ref for ref in task.evidence_refs} for task in (old, new))
        if refs := sorted((then | now)[ref] for ref in (then.keys() ^ now.keys()) - amended):
            detail = f"its evidence was changed with no event and no amendment: {name_some(refs)}"
            yield Problem("evidence-edited", detail, task_id=new.id)


def _squash_warning(branch: Branch, scope: Scope, task: Task) -> Iterator[Problem]:
    judge = branch.present.judge
    evidence = judge.tasks(scope)[task.id]
    if evidence.grade_without_history == evidence.grade:
        return
    if lost := lost_in_squash(evidence.references, judge.files, branch.past.judge.files):
        detail = (
            f"cites {name_some(lost)} again. Only this branch's commits show a change since the rejection, "
            f"so a squash merge would leave the task {evidence.grade_without_history}"
        )
        _, command = add_proof(scope, task.id)
        yield Problem("squash-loses-proof", detail, "Attach a copy before merging", command, task_id=task.id)


def is_migrated(task: Task) -> bool:
    """Whether a task came from 3.x, and has not been sent back since."""
    return any(ref.startswith(MIGRATION_MARKER) for ref in task.evidence_refs)


def _quoted(text: str) -> str:
    return f"“{truncate(text, 200)}”"


def _goalposts(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The criteria that are gone, with any that took their place. Order and spacing do not matter."""
    before, after = ({" ".join(criterion.split()): None for criterion in side} for side in (old, new))
    gone, come = (
        name_some([_quoted(text) for text in one if text not in other])
        for one, other in ((before, after), (after, before))
    )
    if gone:
        change = f"changed from {gone} to {come}" if come else f"no longer include {gone}"
        yield f"its criteria {change}"
