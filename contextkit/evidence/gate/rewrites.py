"""History may only grow. Everything here is known by content, so it holds after a rebase or a squash."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pydantic import BaseModel
from pydantic.alias_generators import to_camel

from contextkit.evidence.difference import Branch, ScopePair, TaskPair
from contextkit.evidence.gate.inspection import HISTORY
from contextkit.evidence.problems import Problem
from contextkit.memory.loading import Scope
from contextkit.memory.loading.preferences import STORE
from contextkit.memory.models.tasks import Event
from contextkit.memory.models.workflows import WorkflowState
from contextkit.support.text import name_some

_STATE = "workflow-state.json"
_GENERATED_ID = re.compile(r":r[0-9]+$")
_EVENT_FIELDS = ("from_status", "to_status", "actor", "at", "note", "evidence_refs", "report_refs")
_INSTEAD = {
    "scope-deleted": "cancel what is not wanted",
    "task-deleted": "cancel the task if it is not wanted",
    "task-changed": "add a new task if one is needed",
    "event-removed": "take a step back by moving or rejecting the task",
    "event-changed": "mend evidence with `contextkit task evidence`",
    "status-without-event": "use `contextkit task move`",
    "status-without-revision": "use a `contextkit workflow` command",
    "qa-changed": "use `contextkit workflow evidence`, or reopen the workflow and complete it again",
    "revision-lowered": "merge with `contextkit resolve`",
    "record-altered": "add a new record instead",
}


def rewrites(branch: Branch) -> Iterator[Problem]:
    """Every rewrite, in the whole project."""
    for pair in branch.pairs:
        old, new = pair.old, pair.new
        if new:
            for found in _of_scope(branch, pair, new):
                file = found.path or new.store_file
                paths = f"{(old or new).path}/{file}", f"{new.path}/{file}"
                yield _with_remedy(branch, replace(found, scope=new.id), *paths)
        elif old and not any(found.code == "legacy-layout" for found in old.findings):
            gone = Problem("scope-deleted", f"{old.path} is gone", scope=old.id)
            yield _with_remedy(branch, gone, old.path, old.path)
    yield from _of_preferences(branch)


def _with_remedy(branch: Branch, problem: Problem, earlier: str, path: str, instead: str = "") -> Problem:
    """``earlier`` is the path that the file had at the base, from which it can be restored."""
    commit, instead = branch.commit[:12], instead or _INSTEAD[problem.rule]
    if problem.rule in ("scope-deleted", "record-altered") and earlier == path:
        advice, words = f"Restore it, and {instead}", ["restore", f"--source={commit}", "--", path]
    else:
        advice = f"Undo this change, and {instead}. This shows it"
        words = ["diff", "--find-renames", commit, "--", *dict.fromkeys([earlier, path])]
    git = "git --literal-pathspecs" if re.search(r"[*?\[]", path) else "git"
    return replace(problem, check=HISTORY, path=path, advice=advice, command=f"{git} {shlex.join(words)}")


def _lowered(whose: str, old: int, new: int, file: str | None = None) -> Problem:
    detail = f"the {whose} revision went back from {old} to {new}"
    return Problem("revision-lowered", detail, path=file, key="revision")


def _of_scope(branch: Branch, pair: ScopePair, new: Scope) -> Iterator[Problem]:
    """Each has its path from the scope's folder, or none if it lies in the task store."""
    if old := pair.old:
        if old.state and new.state:
            yield from _of_state(branch, old.state, new.state, old, new)
        yield from _of_records(branch, pair, old, new)
        if old.store and new.store and new.store.revision < old.store.revision:
            yield _lowered("task store's", old.store.revision, new.store.revision)
    event_ids = {event.id for event in new.events}
    yield from filter(None, (_of_task(branch, task, event_ids) for task in pair.changed_tasks))


def _of_state(
    branch: Branch, old: WorkflowState, new: WorkflowState, before: Scope, scope: Scope
) -> Iterator[Problem]:
    """Every command raises the revision, and only an amendment changes the receipt of a completion."""
    if new.revision < old.revision:
        yield _lowered("workflow's", old.revision, new.revision, _STATE)
        return
    is_same_revision = new.revision == old.revision
    if is_same_revision and new.status != old.status:
        detail = f"the workflow went from {old.status} to {new.status} with no new revision"
        yield Problem("status-without-revision", detail, path=_STATE, key="status")
    elif is_same_revision and {*map(branch.blind, old.blockers)} - {*map(branch.blind, new.blockers)}:
        detail = "a blocker was taken out with no new revision"
        yield Problem("status-without-revision", detail, path=_STATE, key="blockers")
    elif is_same_revision or (old.status == new.status == "done" and old.completed_at == new.completed_at):
        earlier = {each.at for each in branch.past.judge.amendments(before, None)}
        later = [each for each in branch.present.judge.amendments(scope, None) if each.at not in earlier]
        amended = (ref for a in later for ref in (*a.added, *a.removed, a.report))
        changed = {*map(branch.blind, old.qa.evidence_refs)} ^ {*map(branch.blind, new.qa.evidence_refs)}
        if old.last_report_ref != new.last_report_ref:
            changed.add(branch.blind(new.last_report_ref or old.last_report_ref or ""))
        if new.qa.status != old.qa.status:
            detail = f"its QA went from {old.qa.status} to {new.qa.status} by hand"
            yield Problem("qa-changed", detail, path=_STATE, key="qa")
        elif refs := sorted(changed - {branch.blind(ref) for ref in amended if ref}):
            detail = f"its QA evidence or last report was changed with no amendment: {name_some(refs)}"
            yield Problem("qa-changed", detail, path=_STATE, key="qa")


def _of_task(branch: Branch, pair: TaskPair, event_ids: set[str]) -> Problem | None:
    old, new, before, after = pair
    if new is None:
        return (
            Problem("task-deleted", f"the task {old.title!r} is gone", task_id=old.id, key="tasks")
            if old
            else None
        )
    for position, event in enumerate(before):
        changed = _differences(branch, event, after[position], event_ids) if position < len(after) else None
        name = f"its move from {event.from_status} to {event.to_status} ({event.id})"
        if changed is None or (changed and len(after) < len(before)):
            return Problem("event-removed", f"{name} is gone", task_id=new.id)
        if changed:
            return Problem("event-changed", f"{name} has another {', '.join(changed)}", task_id=new.id)
    if old and old.created_at != new.created_at:
        return Problem("task-changed", "it has another createdAt", task_id=new.id)
    # A task can be added in any status, so a new one starts where its first event does.
    status = old.status if old else after[0].from_status if after else new.status
    for start, end in (*((e.from_status, e.to_status) for e in after[len(before) :]), (new.status,) * 2):
        if start != status:
            detail = f"it went from {status} to {start} with no event"
            return Problem("status-without-event", detail, task_id=new.id)
        status = end
    return None


def _differences(branch: Branch, old: Event, new: Event, event_ids: set[str]) -> list[str]:
    """A merge may renumber a revision or a generated id, and rename one of two events with one id."""

    def differs(field: str) -> bool:
        before, after = getattr(old, field), getattr(new, field)
        return before != after and branch.blind(repr(before)) != branch.blind(repr(after))

    fields = _EVENT_FIELDS if old.id in event_ids or _GENERATED_ID.search(old.id) else (*_EVENT_FIELDS, "id")
    return [to_camel(field.removesuffix("_status")) for field in fields if differs(field)]


def _of_records(branch: Branch, pair: ScopePair, old: Scope, new: Scope) -> Iterator[Problem]:
    """Amendments and sign-offs may never change. A waiver may be withdrawn."""
    before, after = branch.past.judge.records(old), branch.present.judge.records(new)
    kept = {_essence(branch, record, {}) for _, record in after.amendments + after.signoffs}
    # An amendment that a cut-off write left behind is no history, and may be deleted.
    idle = set(branch.past.judge.unapplied(old))
    for path, record in before.amendments + before.signoffs:
        if path not in idle and _essence(branch, record, pair.task_ids) not in kept:
            name = path.removeprefix(f"{old.path}/")
            what = "was changed" if branch.present.judge.report_file(new, name) else "is gone"
            yield Problem("record-altered", f"{name} {what}", path=name)


def _essence(branch: Branch, record: BaseModel, present_ids: Mapping[str, str]) -> str:
    """A record less what a merge renumbers."""
    content = record.model_dump(mode="json", exclude={"revision"})
    for part in (content, *content.get("predicate", {}).get("waivers", ())):
        if task := part.get("task_id"):
            part["task_id"] = present_ids.get(task, task)
    return branch.blind(json.dumps(content, sort_keys=True))


def _of_preferences(branch: Branch) -> Iterator[Problem]:
    present = branch.present.snapshot
    before, after = branch.base.preferences.store, present.preferences.store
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
        yield _with_remedy(branch, found, path, path, instead="use `contextkit prefs`")
