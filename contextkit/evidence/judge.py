"""The one object that the tables, the gate and the writer ask about evidence."""

import copy
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeVar, cast

from contextkit.evidence.amendments import ByTask, applied_in, applied_to_task, by_task, cited_at
from contextkit.evidence.cited_failures import CitedResults
from contextkit.evidence.files import Files
from contextkit.evidence.freshness import FileHistory, against_rework
from contextkit.evidence.grading import TaskEvidence, TaskGrader
from contextkit.evidence.references import Classifier, Parsed, Reference
from contextkit.evidence.results import Outcome
from contextkit.evidence.scope_records import Records, read_records
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scopes import Scope, read_scopes
from contextkit.memory.loading.snapshot import Snapshot
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.records import Amendment, Waiver
from contextkit.memory.models.tasks import Event, Task, replace_task
from contextkit.support.grouping import grouped
from contextkit.support.text import as_text

T = TypeVar("T")


class Judge:
    """Judges scopes as they are given, against the files as they are when first asked for.

    Make one for each load: it reads each file once, and nothing until it is asked. ``as_of`` hides the
    records written after that time. ``planned`` files, by absolute path, count as present with those bytes.
    ``today`` is today's run, from `read_today`. ``all_scopes``, where they are at hand, are not read again.
    ``parsed`` is that of a judge of another commit, so that a result which both have is parsed once.
    """

    def __init__(
        self,
        layout: Layout,
        as_of: datetime | None = None,
        planned: Mapping[Any, bytes] | None = None,
        *,
        today: tuple[Outcome, ...] = (),
        all_scopes: Sequence[Scope] = (),
        parsed: Parsed | None = None,
    ) -> None:
        self.layout, self.as_of, self.today, self.all_scopes = layout, as_of, today, all_scopes
        self.files = Files(layout, planned or {})
        self.parsed: Parsed = {} if parsed is None else parsed
        self.classifier, self._git = Classifier(self.files, self.parsed), FileHistory(self.files)
        self._cited = CitedResults(self.classifier, self.files)
        self._records: dict[str, Records] = {}
        self._answers: dict[Hashable, tuple[object, object]] = {}

    @classmethod
    def of(cls, snapshot: Snapshot, today: tuple[Outcome, ...] = ()) -> "Judge":
        """The judge of what was loaded."""
        is_present = snapshot.whole and snapshot.as_of is None
        return cls(
            snapshot.layout, snapshot.as_of, today=today, all_scopes=snapshot.scopes if is_present else ()
        )

    def __getstate__(self) -> dict[str, object]:
        """A copy works its answers out afresh, since they are kept by the ids of objects."""
        return self.__dict__ | {"_answers": {}}

    def at(self, moment: datetime | None) -> "Judge":
        """A judge for a view of the past, which shares what this one has read."""
        if moment == self.as_of:
            return self
        earlier = copy.copy(self)
        earlier.as_of = moment
        return earlier

    @property
    def without_today(self) -> "Judge":
        """A judge that lacks today's run, and shares what this one has read."""

        def make() -> Judge:
            other = copy.copy(self)
            other.today = ()
            return other

        return self.once(self.today, "without", make)

    def once(self, about: object, question: Hashable, answer: Callable[[], T]) -> T:
        """The answer to a question about a scope or a store, worked out the first time that it is asked."""
        kept = self._answers.get(key := (id(about), question))
        if kept is None or kept[0] is not about:
            kept = self._answers[key] = about, answer()
        return cast(T, kept[1])

    def every_scope(self) -> Sequence[Scope]:
        """All of the project's scopes as they are now, whether or not they were loaded."""
        return self.all_scopes or self.once(self.layout, "scopes", lambda: read_scopes(Reader(self.layout)))

    def reference(self, scope: Scope, text: str) -> Reference:
        """What one reference is, apart from any task."""
        return self.classifier.classify(scope.place.folder, text)

    def named_files(self, scope: Scope, text: str) -> list[Reference]:
        """Each file that any word of a reference names."""
        return self.classifier.named_files(scope.place.folder, text)

    def task(
        self, scope: Scope, task: Task, history: Sequence[Event], until: datetime | None = None
    ) -> TaskEvidence:
        """A task's references and grade. Amendments after ``history`` or after ``until`` are left out."""
        made = [
            each
            for each in self._amendments_by_task(scope).get(task.id, ())
            if until is None or each.at <= until
        ]
        applied = applied_to_task(made, task, history) if made else ()
        waivers = self._waivers_by_task(scope).get(task.id, ())
        return TaskGrader(
            self.classifier, scope, task, history, applied, waivers, self._git, self._cited
        ).judge()

    def tasks(self, scope: Scope) -> dict[str, TaskEvidence]:
        """`task` for each of a scope's tasks, by id."""

        def judged() -> dict[str, TaskEvidence]:
            histories = scope.histories()
            return {task.id: self.task(scope, task, histories[task.id]) for task in scope.tasks}

        return self.once(scope.store, "tasks", judged)

    def qa(self, scope: Scope) -> tuple[Reference, ...]:
        """The references of a workflow's own QA receipt. All of them count."""
        return tuple(against_rework(self.reference(scope, ref), scope) for ref in scope.qa_refs)

    def cited(self, scope: Scope) -> list[tuple[str | None, Reference]]:
        """Every reference in a scope, with its task. Those of the workflow's QA have none."""
        of_tasks = [
            (task_id, each) for task_id, found in self.tasks(scope).items() for each in found.references
        ]
        return [*of_tasks, *((None, each) for each in self.qa(scope))]

    def reports(self, scope: Scope) -> Sequence[tuple[str | None, str, str | None]]:
        """Each cited report's task, reference and `report_file`. The workflow's last report has no task."""
        return self.once(scope, "reports", lambda: self._find_reports(scope))

    def _find_reports(self, scope: Scope) -> list[tuple[str | None, str, str | None]]:
        cited: list[tuple[str | None, str]] = [(task.id, r) for task in scope.tasks for r in task.report_refs]
        if scope.state and scope.state.last_report_ref:
            cited.append((None, scope.state.last_report_ref))
        return [(task_id, ref, self.report_file(scope, ref)) for task_id, ref in cited]

    def report_file(self, scope: Scope, ref: str) -> str | None:
        """The absolute path of the file that a report reference names under the scope's folder."""
        entry = self.files.find(scope.place.folder, ref.replace("\\", "/"))
        is_own = entry and entry.kind == "file" and entry.path.startswith(scope.place.folder + os.sep)
        return entry.path if entry and is_own else None

    def report_text(self, scope: Scope, ref: str) -> str | None:
        """The text of that file, if there is one and it can be read."""
        try:
            file = self.report_file(scope, ref)
            return file and as_text(self.files.read(file))
        except InvalidAuthority:
            return None

    def records(self, scope: Scope) -> Records:
        """A scope's amendments, waivers and sign-offs."""
        if (folder := scope.place.folder) not in self._records:
            self._records[folder] = read_records(self.files, scope)
        return self.once(scope, "records", lambda: self._records[folder].for_view(scope.tasks, self.as_of))

    def amendments(self, scope: Scope, task_id: str | None) -> list[Amendment]:
        """The amendments that took effect on a task, or with None on the workflow's QA, oldest first."""
        return self.applied(scope).get(task_id, [])

    def unapplied(self, scope: Scope) -> list[str]:
        """The paths of the amendment records that a cut-off write left behind, oldest first."""
        applied = {id(each) for made in self.applied(scope).values() for each in made}
        return [path for path, record in self.records(scope).amendments if id(record) not in applied]

    def applied(self, scope: Scope) -> ByTask:
        """`amendments` for everything in a scope that has any."""
        return self.once(scope, "applied", lambda: applied_in(scope, self._amendments_by_task(scope)))

    def wound_back(self, scope: Scope, then: Scope, moment: datetime) -> Scope:
        """``then``, which is ``scope`` wound back by its events, with the evidence as amendments had it."""
        applied = self.applied(scope)
        if not (applied and scope.store and then.store):
            return then
        whole, kept = scope.store.histories(), then.store.histories()

        def earlier(task: Task) -> Task:
            refs = cited_at(moment, applied[task.id], whole[task.id], task, len(kept[task.id]))
            return replace_task(task, evidence_refs=refs)

        tasks = tuple(earlier(task) if applied.get(task.id) else task for task in then.tasks)
        return replace(then, store=then.store.model_copy(update={"tasks": tasks}))

    def _waivers_by_task(self, scope: Scope) -> Mapping[str | None, Sequence[Waiver]]:
        return self.once(
            scope, "waivers", lambda: grouped((w.task_id, w) for _, w in self.records(scope).waivers)
        )

    def _amendments_by_task(self, scope: Scope) -> ByTask:
        return self.once(scope, "amendments", lambda: by_task(self.records(scope).amendments))
