"""History may only grow. Everything here is known by content, so a rebase or a squash passes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from pydantic.alias_generators import to_camel

from contextkit.evidence import remedies
from contextkit.evidence.difference import ScopePair, TaskPair
from contextkit.evidence.gate.inspection import HISTORY
from contextkit.evidence.gate.merge_base import Branch
from contextkit.evidence.problems import Problem
from contextkit.memory.ids import looks_generated
from contextkit.memory.loading.preferences import STORE
from contextkit.memory.models.records import Amendment, Signoff
from contextkit.memory.models.tasks import Event
from contextkit.memory.models.workflows import WorkflowState
from contextkit.support.text import name_some

_EVENT_FIELDS = ("from_status", "to_status", "actor", "at", "note", "evidence_refs", "report_refs")


def rewrites(branch: Branch) -> list[Problem]:
    """Every rewrite, in the whole project. What a sparse checkout leaves out was not deleted."""
    layout = branch.after.layout
    return [
        found for found in _of_project(branch) if not layout.sparse_excluded(layout.root / (found.path or ""))
    ]


def _of_project(branch: Branch) -> Iterator[Problem]:
    for pair in branch.pairs:
        for found in _of_scope(branch, pair):
            paths = (
                f"{side.path}/{found.path or side.store_file}" for side in (pair.old or pair.new, pair.new)
            )
            yield _with_remedy(branch, replace(found, scope=pair.new.id), *paths)
    for old in branch.deleted:
        if not any(found.code == "legacy-layout" for found in old.findings):
            gone = Problem("scope-deleted", f"{old.path} is gone", scope=old.id)
            yield _with_remedy(branch, gone, old.path, old.path)
    yield from _of_preferences(branch)


def _with_remedy(branch: Branch, problem: Problem, earlier: str, path: str) -> Problem:
    advice, command = remedies.undo_rewrite(problem, branch.commit, earlier, path)
    return replace(problem, check=HISTORY, path=path, advice=advice, command=command)


def _lowered(whose: str, old: int, new: int) -> Problem:
    detail = f"the {whose} revision went back from {old} to {new}"
    return Problem("revision-lowered", detail, key="revision")


def _of_scope(branch: Branch, pair: ScopePair) -> Iterator[Problem]:
    """Each has its path from the scope's folder, or none if it lies in the task store."""
    old, new = pair.old, pair.new
    if old:
        if old.state and new.state and (found := _of_state(branch, pair, old.state, new.state)):
            yield replace(found, path="workflow-state.json")
        # A waiver may be withdrawn, and an amendment that a cut-off write left behind is no history.
        for path, _ in (*branch.removed(pair, Amendment), *branch.removed(pair, Signoff)):
            if path not in branch.old_judge.unapplied(old):
                name = path.removeprefix(f"{old.path}/")
                what = "was changed" if branch.new_judge.report_file(new, name) else "is gone"
                yield Problem("record-altered", f"{name} {what}", path=name)
        if old.store and new.store and new.store.revision < old.store.revision:
            yield _lowered("task store's", old.store.revision, new.store.revision)
    free_ids = {event.id for event in new.events}
    if old and old.store:
        free_ids |= {event.id for event in old.events if looks_generated(old.store.scope_ref, event.id)}
    yield from filter(None, (_of_task(branch, task, free_ids) for task in pair.changed_tasks))


def _of_state(branch: Branch, pair: ScopePair, old: WorkflowState, new: WorkflowState) -> Problem | None:
    """Every command raises the revision, and only an amendment changes the receipt of a completion."""
    if new.revision < old.revision:
        return _lowered("workflow's", old.revision, new.revision)
    if new.revision == old.revision:
        if new.status != old.status:
            detail = f"the workflow went from {old.status} to {new.status} with no new revision"
            return Problem("status-without-revision", detail, key="status")
        if branch.changed_references(old.blockers, new.blockers, but=new.blockers):
            return Problem(
                "status-without-revision", "a blocker was taken out with no new revision", key="blockers"
            )
    elif not old.status == new.status == "done":
        return None
    elif old.completed_at != new.completed_at and new.revision > old.revision + 1:
        return None  # It was reopened, and completed again.
    if new.qa.status != old.qa.status:
        return Problem("qa-changed", f"its QA went from {old.qa.status} to {new.qa.status} by hand", key="qa")
    amendments = [each for each in branch.added(pair, Amendment) if each.task_id is None]
    amended = [ref for each in amendments for ref in (*each.added, *each.removed)]
    refs = branch.changed_references(old.qa.evidence_refs, new.qa.evidence_refs, but=amended)
    if new.last_report_ref not in (old.last_report_ref, *filter(None, (each.report for each in amendments))):
        refs.append("lastReportRef")
    detail = f"its QA receipt was changed with no amendment: {name_some(refs)}"
    return Problem("qa-changed", detail, key="qa") if refs else None


def _of_task(branch: Branch, pair: TaskPair, free_ids: set[str]) -> Problem | None:
    old, new, before, after = pair
    if new is None:
        detail = f"the task {old and old.title!r} is gone"
        return Problem("task-deleted", detail, task_id=old.id, key="tasks") if old else None
    for position, event in enumerate(before):
        changed = _differences(branch, event, after[position], free_ids) if position < len(after) else None
        name = f"its move from {event.from_status} to {event.to_status} ({event.id})"
        if changed is None or (changed and len(after) < len(before)):
            return Problem("event-removed", f"{name} is gone", task_id=new.id)
        if changed:
            return Problem("event-changed", f"{name} has another {', '.join(changed)}", task_id=new.id)
    if old and old.created_at != new.created_at:
        return Problem("task-changed", "it has another createdAt", task_id=new.id)
    # A task can be added in any status, so a new one starts where its first event does.
    status = old.status if old else after[0].from_status if after else new.status
    for start, end in (*((e.from_status, e.to_status) for e in pair.moves), (new.status,) * 2):
        if start != status:
            detail = f"it went from {status} to {start} with no event"
            return Problem("status-without-event", detail, task_id=new.id)
        status = end
    return None


def _differences(branch: Branch, old: Event, new: Event, free_ids: set[str]) -> list[str]:
    """A merge may renumber a revision or a generated id, and rename one of two events with one id."""

    def differs(field: str) -> bool:
        before, after = getattr(old, field), getattr(new, field)
        return before != after and bool(branch.changed_references([repr(before)], [repr(after)]))

    fields = _EVENT_FIELDS if old.id in free_ids else (*_EVENT_FIELDS, "id")
    return [to_camel(field.removesuffix("_status")) for field in fields if differs(field)]


def _of_preferences(branch: Branch) -> Iterator[Problem]:
    present = branch.after
    before, after = branch.before.preferences.store, present.preferences.store
    path = present.layout.show(present.layout.preferences / STORE)
    if before is None or path in present.unreadable:
        return
    revision = after.revision if after else 0
    earlier, audit = (
        Counter(event.model_dump_json(exclude={"revision"}) for event in (store.audit if store else ()))
        for store in (before, after)
    )
    if revision < before.revision:
        yield _with_remedy(branch, _lowered("preferences'", before.revision, revision), path, path)
    elif earlier - audit:
        found = Problem(
            "event-changed", "an event of the preferences' audit was changed or removed", key="audit"
        )
        yield _with_remedy(branch, found, path, path)
