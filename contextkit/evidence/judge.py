"""The one object that the tables, the gate and the writer ask about evidence."""

import copy
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any

from contextkit.evidence import amendments
from contextkit.evidence.files import Files
from contextkit.evidence.freshness import Rewrites, against_rework
from contextkit.evidence.grading import Offers, TaskEvidence
from contextkit.evidence.kinds import Classifier, Reference
from contextkit.evidence.records import Records, read_records, records_until
from contextkit.loading.layout import Layout
from contextkit.loading.scopes import Scope
from contextkit.models.findings import Finding, InvalidAuthority
from contextkit.models.tasks import Event, Task, TaskStore, altered
from contextkit.text import normalise_newlines

if TYPE_CHECKING:
    from contextkit.evidence.closeout import Obstacle, Verdict
    from contextkit.models.records import Amendment


class Judge:
    """Judges scopes as they are given, against the files as they are when first asked for.

    Make one for each load: it reads each file once, and nothing until it is asked. ``as_of`` hides the
    records written after that time. ``planned`` files, by absolute path, count as present with those bytes.
    """

    def __init__(
        self, layout: Layout, as_of: datetime | None = None, planned: Mapping[Any, bytes] | None = None
    ) -> None:
        self.layout, self.as_of = layout, as_of
        self.files = Files(layout, planned or {})
        self._classifier, self._rewrites = Classifier(self.files), Rewrites(self.files)
        self._records: dict[str, Records] = {}
        self._by_task: dict[str, dict[str | None, list[Amendment]]] = {}
        self._tasks: dict[int, tuple[TaskStore, dict[str, TaskEvidence]]] = {}
        self._applied: dict[int, tuple[Scope, dict[str | None, list[Amendment]]]] = {}

    def at(self, moment: datetime | None) -> "Judge":
        """A judge for a view of the past, which shares what this one has read."""
        if moment == self.as_of:
            return self
        earlier = copy.copy(self)
        earlier.as_of, earlier._tasks, earlier._applied = moment, {}, {}
        return earlier

    def reference(self, scope: Scope, text: str) -> Reference:
        """What one reference is, apart from any task."""
        return self._classifier.classify(scope.place.folder, text)

    def named_files(self, scope: Scope, text: str) -> list[Reference]:
        """Each file that any word of a reference names."""
        return self._classifier.named_files(scope.place.folder, text)

    def task(
        self, scope: Scope, task: Task, history: Sequence[Event], until: datetime | None = None
    ) -> TaskEvidence:
        """A task's references and grade. Amendments after ``history`` or after ``until`` are left out."""
        made = self._made(scope, task.id, until)
        applied = amendments.applied_to_task(made, task, history) if made else ()
        return Offers(self._classifier, self._rewrites, scope, task, history, applied).judge()

    def tasks(self, scope: Scope) -> dict[str, TaskEvidence]:
        """`task` for each of a scope's tasks, by id."""
        if (store := scope.store) is None:
            return {}
        if (key := id(store)) not in self._tasks:
            histories = store.histories()
            # The store is kept, so that no other can take its id.
            self._tasks[key] = (
                store,
                {task.id: self.task(scope, task, histories[task.id]) for task in store.tasks},
            )
        return self._tasks[key][1]

    def qa(self, scope: Scope) -> tuple[Reference, ...]:
        """The references of a workflow's own QA receipt. All of them count."""
        refs = scope.state.qa.evidence_refs if scope.state else ()
        return tuple(against_rework(self.reference(scope, ref), scope) for ref in refs)

    def report_file(self, scope: Scope, ref: str) -> str | None:
        """The absolute path of the file that a report reference names under the scope's folder."""
        entry = self.files.find(scope.place.folder, ref.replace("\\", "/"))
        is_own = entry and entry.kind == "file" and entry.path.startswith(scope.place.folder + os.sep)
        return entry.path if entry and is_own else None

    def report_text(self, scope: Scope, ref: str) -> str | None:
        """The text of that file, if there is one and it can be read."""
        try:
            file = self.report_file(scope, ref)
            return file and normalise_newlines(self.files.read(file).decode(errors="replace"))
        except InvalidAuthority:
            return None

    def records(self, scope: Scope) -> Records:
        """A scope's amendments, waivers and sign-offs."""
        found = self._all_records(scope)
        if found.waivers:
            from contextkit.evidence.waivers import with_present_ids

            found = found._replace(waivers=tuple(with_present_ids(found.waivers, scope.tasks)))
        return found if self.as_of is None else records_until(found, self.as_of)

    def amendments(self, scope: Scope, task_id: str | None) -> list["Amendment"]:
        """The amendments that took effect on a task, or with None on the workflow's QA, oldest first."""
        return self.applied(scope).get(task_id, []) if self._made(scope, task_id) else []

    def unapplied(self, scope: Scope) -> list[str]:
        """The paths of the amendment records that a cut-off write left behind, oldest first."""
        applied = {id(each) for made in self.applied(scope).values() for each in made}
        return [path for path, record in self.records(scope).amendments if id(record) not in applied]

    def applied(self, scope: Scope) -> dict[str | None, list["Amendment"]]:
        """`amendments` for everything in a scope that has any."""
        if not self._all_records(scope).amendments:
            return {}
        key = id(scope)
        if key not in self._applied:
            histories = scope.store.histories() if scope.store else {}
            found: dict[str | None, list[Amendment]] = {
                task.id: amendments.applied_to_task(made, task, histories[task.id])
                for task in scope.tasks
                if (made := self._made(scope, task.id))
            }
            self._applied[key] = (
                scope,
                found | {None: amendments.applied_to_qa(self._made(scope, None), scope.state)},
            )
        return self._applied[key][1]

    def wound_back(self, scope: Scope, then: Scope, moment: datetime) -> Scope:
        """``then``, which is ``scope`` wound back by its events, with the evidence as amendments had it."""
        applied = self.applied(scope)
        if not (applied and scope.store and then.store):
            return then
        whole, kept = scope.store.histories(), then.store.histories()

        def earlier(task: Task) -> Task:
            refs = amendments.cited_at(moment, applied[task.id], whole[task.id], task, len(kept[task.id]))
            return altered(task, evidence_refs=refs)

        tasks = tuple(earlier(task) if applied.get(task.id) else task for task in then.tasks)
        return replace(then, store=then.store.model_copy(update={"tasks": tasks}))

    def obstacles(self, scope: Scope, now: datetime) -> list["Obstacle"]:
        """All that is wrong in a scope, even a cancelled one. What is waived at ``now`` has its waiver."""
        from contextkit.evidence.closeout import find_obstacles

        return find_obstacles(self, scope, now)

    def verdict(self, scope: Scope, now: datetime) -> "Verdict":
        """Whether a scope is ready to close, and if not, why."""
        from contextkit.evidence.closeout import Verdict

        found = [] if scope.status == "cancelled" else self.obstacles(scope, now)
        return Verdict(scope, tuple(o for o in found if not o.waiver), tuple(o for o in found if o.waiver))

    def findings(self, scopes: Iterable[Scope], now: datetime) -> list[Finding]:
        """What `validate` has to say about the evidence, reports and records of some scopes."""
        from contextkit.evidence.findings import scope_findings

        scopes = list(scopes)
        return [
            *(found for scope in scopes for found in scope_findings(self, scope, now)),
            *self.unseen(scopes),
        ]

    def unseen(self, scopes: Iterable[Scope]) -> list[Finding]:
        """A warning for each cited file that CI will not see. One git process answers for all scopes."""
        from contextkit.evidence.findings import unseen

        return unseen(self, scopes)

    def _all_records(self, scope: Scope) -> Records:
        folder = scope.place.folder
        if folder not in self._records:
            self._records[folder], self._by_task[folder] = read_records(self.files, scope), {}
            for each in amendments.in_order(filed.record for filed in self._records[folder].amendments):
                self._by_task[folder].setdefault(each.task_id, []).append(each)
        return self._records[folder]

    def _made(self, scope: Scope, task_id: str | None, until: datetime | None = None) -> list["Amendment"]:
        if not self._all_records(scope).amendments:
            return []
        made, until = self._by_task[scope.place.folder].get(task_id, []), until or self.as_of
        return [each for each in made if until is None or each.at <= until]
