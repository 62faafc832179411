"""History may only grow. Everything here is known by content, so it holds after a rebase or a squash."""

import json
import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from contextkit.gate.pairing import ScopePair, id_blind
from contextkit.gate.problems import Inspection, Problem
from contextkit.loading import Scope, Snapshot
from contextkit.loading.preferences import STORE
from contextkit.models.tasks import Event, Task

if TYPE_CHECKING:
    from contextkit.models.records import Amendment, Signoff

HISTORY = "history"
_STATE = "workflow-state.json"
_GENERATED_ID = re.compile(r":r[0-9]+$")
_EVENT_FIELDS = {
    "from_status": "from",
    "to_status": "to",
    "actor": "actor",
    "at": "at",
    "note": "note",
    "evidence_refs": "evidenceRefs",
    "report_refs": "reportRefs",
}
_INSTEAD = {
    "scope-deleted": "and cancel what is not wanted",
    "task-deleted": "and cancel the task if it is not wanted",
    "task-changed": "and add a new task if one is needed",
    "event-removed": "and take a step back by moving or rejecting the task",
    "event-changed": "and mend evidence with `contextkit task evidence`",
    "status-without-event": "and use `contextkit task move`",
    "status-without-revision": "and use a `contextkit workflow` command",
    "revision-lowered": "and merge with `contextkit resolve`",
    "record-altered": "and add a new record instead",
}


class HistoryAudit:
    """Compares the base with the present. ``commit`` is the base's, from which a file can be restored."""

    def __init__(self, old: Inspection, new: Inspection, pairs: Sequence[ScopePair], commit: str) -> None:
        self._old, self._new, self._pairs, self._commit = old, new, pairs, commit
        self._blind = id_blind(pairs)
        self._old_paths = {pair.new.path: pair.old.path for pair in pairs if pair.old and pair.new}

    def find(self) -> Iterator[Problem]:
        """Every rewrite, in the whole project."""
        for pair in self._pairs:
            old, new = pair.old, pair.new
            if old and new:
                yield from self._of_state(old, new)
                yield from self._of_records(pair, old, new)
            elif old and not any(found.code == "legacy-layout" for found in old.findings):
                yield self._problem("scope-deleted", old, None, f"{old.path} is gone")
            if new and pair.is_comparable and not pair.is_untouched:
                yield from self._of_store(pair, new)
        yield from self._of_preferences(self._old.snapshot, self._new.snapshot)

    def _of_state(self, old: Scope, new: Scope) -> Iterator[Problem]:
        if not (old.state and new.state):
            return
        if new.state.revision < old.state.revision:
            detail = f"the workflow's revision went back from {old.state.revision} to {new.state.revision}"
            yield self._problem("revision-lowered", new, _STATE, detail, key="revision")
        elif new.state.revision == old.state.revision and new.status != old.status:
            detail = f"the workflow went from {old.status} to {new.status} with no new revision"
            yield self._problem("status-without-revision", new, _STATE, detail, key="status")

    def _of_store(self, pair: ScopePair, scope: Scope) -> Iterator[Problem]:
        file, earlier = scope.store_file, pair.old.store if pair.old else None
        if earlier and scope.store and scope.store.revision < earlier.revision:
            detail = f"the task store's revision went back from {earlier.revision} to {scope.store.revision}"
            yield self._problem("revision-lowered", scope, file, detail, key="revision")
        event_ids = {event.id for event in scope.events}
        for old, new in pair.tasks:
            before = pair.histories[0][old.id] if old else []
            if new is None:
                if old:
                    detail = f"the task {old.title!r} is gone"
                    yield self._problem("task-deleted", scope, file, detail, task=old.id, key="tasks")
            elif fault := self._of_task(old, new, before, pair.histories[1][new.id], event_ids):
                yield self._problem(fault[0], scope, file, fault[1], task=new.id)

    def _of_task(
        self, old: Task | None, new: Task, before: list[Event], after: list[Event], event_ids: set[str]
    ) -> tuple[str, str] | None:
        for position, event in enumerate(before):
            changed = self._differences(event, after[position], event_ids) if position < len(after) else None
            name = f"its move from {event.from_status} to {event.to_status} ({event.id})"
            if changed is None or (changed and len(after) < len(before)):
                return "event-removed", f"{name} is gone"
            if changed:
                return "event-changed", f"{name} has another {', '.join(changed)}"
        if old and old.created_at != new.created_at:
            return "task-changed", "it has another createdAt"
        # A task can be added in any status, so a new one starts where its first event does.
        status = old.status if old else after[0].from_status if after else new.status
        for start, end in (*((e.from_status, e.to_status) for e in after[len(before) :]), (new.status,) * 2):
            if start != status:
                return "status-without-event", f"it went from {status} to {start} with no event"
            status = end
        return None

    def _differences(self, old: Event, new: Event, event_ids: set[str]) -> list[str]:
        """A merge may renumber a revision or a generated id, and rename one of two events with one id."""
        names = [
            key
            for field, key in _EVENT_FIELDS.items()
            if self._differ(getattr(old, field), getattr(new, field))
        ]
        keeps_id = old.id in event_ids or _GENERATED_ID.search(old.id) or not self._differ(old.id, new.id)
        return names if keeps_id else [*names, "id"]

    def _differ(self, old: object, new: object) -> bool:
        return old != new and self._blind(repr(old)) != self._blind(repr(new))

    def _of_records(self, pair: ScopePair, old: Scope, new: Scope) -> Iterator[Problem]:
        kept = {self._essence(record, lambda task: task) for _, record in _lasting_records(self._new, new)}
        # An amendment that a cut-off write left behind is no history, and may be deleted.
        idle = set(self._old.judge.unapplied(old))
        for path, record in _lasting_records(self._old, old):
            if path in idle:
                continue
            name = path.removeprefix(f"{old.path}/")
            if self._essence(record, lambda task: pair.task_ids.get(task, task)) not in kept:
                what = "was changed" if self._new.judge.report_file(new, name) else "is gone"
                yield self._problem("record-altered", new, name, f"{name} {what}")

    def _essence(self, record: "Amendment | Signoff", present_id: Callable[[str], str]) -> str:
        """A record less what a merge renumbers."""
        content = record.model_dump(mode="json")
        content.pop("revision", None)
        for part in (content, *content.get("predicate", {}).get("waivers", ())):
            if part.get("task_id"):
                part["task_id"] = present_id(part["task_id"])
        return self._blind(json.dumps(content, sort_keys=True))

    def _of_preferences(self, old: Snapshot, new: Snapshot) -> Iterator[Problem]:
        before, after = old.preferences.store, new.preferences.store
        path = new.layout.show(new.layout.preferences / STORE)
        if before is None or path in new.unreadable:
            return
        revision = after.revision if after else 0
        audits = [
            Counter(event.model_dump_json(exclude={"revision"}) for event in (store.audit if store else ()))
            for store in (before, after)
        ]
        if revision < before.revision:
            detail = f"the preferences' revision went back from {before.revision} to {revision}"
            yield self._problem("revision-lowered", None, path, detail, key="revision")
        elif audits[0] - audits[1]:
            detail = "an event of the preferences' audit was changed or removed"
            instead = "and use `contextkit prefs`"
            yield self._problem("event-changed", None, path, detail, key="audit", instead=instead)

    def _problem(
        self,
        rule: str,
        scope: Scope | None,
        file: str | None,
        detail: str,
        *,
        task: str | None = None,
        key: str | None = None,
        instead: str | None = None,
    ) -> Problem:
        path = "/".join(filter(None, (scope.path if scope else None, file)))
        earlier = path.replace(scope.path, self._old_paths.get(scope.path, scope.path), 1) if scope else path
        commit, instead = self._commit[:12], instead or _INSTEAD[rule]
        if rule in ("scope-deleted", "record-altered") and earlier == path:
            advice, words = f"Restore it, {instead}", ["restore", f"--source={commit}", "--", path]
        else:
            advice = f"Undo this change, {instead}. This shows it"
            words = ["diff", "--find-renames", commit, "--", *dict.fromkeys([earlier, path])]
        return Problem(
            rule=rule,
            check=HISTORY,
            scope=scope.id if scope else None,
            task=task,
            detail=detail,
            advice=advice,
            command=shlex.join(["git", *["--literal-pathspecs"] * bool(re.search(r"[*?\[]", path)), *words]),
            path=path,
            key=key,
        )


def _lasting_records(side: Inspection, scope: Scope) -> "list[tuple[str, Amendment | Signoff]]":
    """The records that may never change, with their paths. A waiver may be withdrawn."""
    records = side.judge.records(scope)
    return [*records.amendments, *records.signoffs]
