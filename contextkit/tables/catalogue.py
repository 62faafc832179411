"""All tables of one project, each built once and only when asked for."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property, wraps
from typing import Any, Self, TypeVar

import pandas as pd

from contextkit import validation
from contextkit.errors import UsageError
from contextkit.evidence import Judge
from contextkit.loading import Scope, Snapshot
from contextkit.loading.snapshot import paused_gc
from contextkit.models.findings import Finding
from contextkit.projections.drift import Drift, scope_drift
from contextkit.projections.indexes import index_drift
from contextkit.tables import columns, commits, evidence, problems, records, scopes, tasks, timeline
from contextkit.tables.evidence import AMENDMENTS, EVIDENCE, REPORTS, SIGNOFFS, WAIVERS
from contextkit.tables.scopes import DEPENDENCIES, SCOPES, WORKFLOWS
from contextkit.tables.selection import Selection
from contextkit.tables.tasks import EVENTS, TASKS

_GRADES: columns.Schema = {
    **columns.pick(TASKS, "scope id title priority owner finished_at acceptance evidence_refs"),
    "grade": (evidence.grade, "The grade of a done task's evidence."),
}
V = TypeVar("V")
T = TypeVar("T", bound="Tables")
_Build = Callable[[T], pd.DataFrame]


def _table(schema: columns.Schema) -> Callable[[_Build[T]], _Build[T]]:
    """Declare a table that is built once. Callers get a lazy copy, so changing it never changes a figure."""

    def declare(build: _Build[T]) -> _Build[T]:
        @wraps(build)
        def get(self: T) -> pd.DataFrame:
            return self._once(build.__name__, lambda: build(self)).copy(deep=False)

        return columns.returns(schema)(get)

    return declare


class Tables:
    """The tables of a snapshot. They show it as it was read; load again to see later changes."""

    def __init__(
        self, snapshot: Snapshot, selection: Selection | None = None, judge: Judge | None = None
    ) -> None:
        self.snapshot = snapshot
        self.selection = selection or Selection()
        self.judge = judge.at(snapshot.as_of) if judge else Judge(snapshot.layout, snapshot.as_of)
        self._built: dict[object, Any] = {}

    def _once(self, key: object, build: Callable[[], V]) -> V:
        """A value that depends on this view alone, worked out when it is first needed."""
        if key not in self._built:
            with paused_gc():
                self._built[key] = build()
        value: V = self._built[key]
        return value

    def _view(self, snapshot: Snapshot, selection: Selection) -> Self:
        """Another view of what was loaded. Evidence files that one view has read are not read again."""
        return type(self)(snapshot, selection, self.judge)

    @property
    def now(self) -> datetime:
        """The moment from which ages are measured, in UTC: that of loading, or of a view of the past.

        Example:
            >>> ages = project.now - project.tasks["created_at"]
        """
        return self.snapshot.now

    @property
    def timezone(self) -> str:
        """The name of the zone in which days and weeks are counted. It is UTC until `where` sets another.

        Example:
            >>> project.where(timezone="Europe/Lisbon").timezone
            'Europe/Lisbon'
        """
        return self.selection.timezone

    @property
    def filters(self) -> list[str]:
        """Each way in which this view is narrowed, as a list of labels.

        Example:
            >>> project.where(priority=["P0", "P1"]).filters
            ['priority P0, P1']
        """
        return list(self.selection.labels)

    @property
    def unreadable(self) -> list[str]:
        """The paths of the authority files that could not be loaded. With any, every figure is incomplete.

        Example:
            >>> project.unreadable
            []
        """
        return list(self.snapshot.unreadable)

    @property
    def errors(self) -> list[Finding]:
        """The findings that make the project invalid, each with its ``code``, ``path`` and ``message``.

        Example:
            >>> project.errors
            []
        """
        return [finding for finding in self.snapshot.findings if finding.severity == "error"]

    @cached_property
    def whole_scopes(self) -> tuple[Scope, ...]:
        """The typed scopes in view, each with all its tasks. Verdicts and drift rest on these.

        Example:
            >>> [scope.id for scope in project.where(scope="WF-0001").whole_scopes]
            ['WF-0001']
        """
        return tuple(filter(self.selection.shows, self.snapshot.scopes))

    @property
    def unnarrowed(self) -> Self:
        """All that was loaded, at the same time as this view, as a `Project`.

        Example:
            >>> len(project.where(priority="P0").unnarrowed.tasks) == len(project.tasks)
            True
        """
        everything = Selection(timezone=self.timezone)
        if self.selection == everything:
            return self
        return self._once("unnarrowed", lambda: self._view(self.snapshot, everything))

    @cached_property
    def _in_view(self) -> tuple[Scope, ...]:
        return tuple(map(self.selection.apply, self.whole_scopes))

    @cached_property
    def owner_titles(self) -> dict[str, str]:
        """The title of each business and operation, by its id.

        Example:
            >>> titles = project.tasks["owner"].map(project.owner_titles)
        """
        return {owner.id: owner.title for owner in self.snapshot.owners}

    @property
    @_table(records.BUSINESSES)
    def businesses(self) -> pd.DataFrame:
        """One row per business.

        Example:
            >>> titles = project.businesses.set_index("id")["title"]
        """
        return self._owners_in_view(records.businesses_table(self._whole_project))

    @property
    @_table(records.BUSINESS_CHANGES)
    def business_changes(self) -> pd.DataFrame:
        """One row per recorded change of a business's status.

        Example:
            >>> approvals = project.business_changes.query("action == 'approve'")
        """
        table = records.business_changes_table(self._whole_project)
        return table[table["business"].isin(self.businesses["id"])].reset_index(drop=True)

    @property
    @_table(records.OPERATIONS)
    def operations(self) -> pd.DataFrame:
        """One row per operation.

        Example:
            >>> unlinked = project.operations.query("confirmed_business.isna()")
        """
        return self._owners_in_view(records.operations_table(self._whole_project))

    @property
    @_table(SCOPES)
    def scopes(self) -> pd.DataFrame:
        """One row per task store: workflows and batches.

        Example:
            >>> busy = project.scopes.query("open_tasks > 0")
        """
        return scopes.scopes_table(self._in_view, self.owner_titles, self._is_present)

    @property
    @_table(WORKFLOWS)
    def workflows(self) -> pd.DataFrame:
        """One row per workflow package.

        Example:
            >>> running = project.workflows.query("status == 'working'")
        """
        return scopes.workflows_table(self._in_view, self._is_present)

    @property
    @_table(records.WAVES)
    def waves(self) -> pd.DataFrame:
        """One row per planned stage of a workflow.

        Example:
            >>> stages = project.waves.groupby("scope").size()
        """
        return records.waves_table(self._in_view)

    @property
    @_table(TASKS)
    def tasks(self) -> pd.DataFrame:
        """One row per task. Its key is (scope, id).

        Example:
            >>> blocked = project.tasks.query("status == 'blocked'")
        """
        return tasks.tasks_table(self._in_view, self.events)

    @property
    @_table(EVENTS)
    def events(self) -> pd.DataFrame:
        """One row per move of a task.

        Example:
            >>> moves_by_actor = project.events.groupby("actor").size()
        """
        return tasks.events_table(self._in_view)

    @property
    @_table(timeline.CYCLES)
    def cycles(self) -> pd.DataFrame:
        """One row per QA cycle of a task.

        Example:
            >>> retries = project.cycles.query("cycle > 1")
        """
        return timeline.cycles_table(self._in_view)

    @property
    @_table(timeline.STAYS)
    def stays(self) -> pd.DataFrame:
        """One row per unbroken stay of a task in a status.

        Example:
            >>> usual = project.stays.groupby("status")["duration"].median()
        """
        return timeline.stays_table(self._in_view, self.now)

    @property
    @_table(EVIDENCE)
    def evidence(self) -> pd.DataFrame:
        """One row per evidence reference.

        Example:
            >>> failing = project.evidence.query("kind == 'failed'")
        """
        return evidence.references_table(self.judge, self._in_view)

    @property
    @_table(_GRADES)
    def grades(self) -> pd.DataFrame:
        """One row per done task, with the grade of its evidence and the task's own row label.

        Example:
            >>> counts = project.grades["grade"].value_counts()
        """
        graded = self.tasks[list(_GRADES)[:-1]].assign(grade=evidence.grade_column(self.judge, self._in_view))
        return graded[graded["grade"].notna()]

    @property
    @_table(DEPENDENCIES)
    def dependencies(self) -> pd.DataFrame:
        """One row per link from a task or workflow to one that it waits for.

        Example:
            >>> waiting = project.dependencies.query("not settled")
        """
        return scopes.dependencies_table(self._in_view, self.snapshot.scopes)

    @property
    @_table(REPORTS)
    def reports(self) -> pd.DataFrame:
        """One row per report file or report reference; in a view of the past, only those cited by then.

        Example:
            >>> missing = project.reports.query("not exists")
        """
        return evidence.report_files_table(self.judge, self._in_view)

    @property
    @_table(AMENDMENTS)
    def amendments(self) -> pd.DataFrame:
        """One row per change of evidence that was made without a move.

        Example:
            >>> reasons = project.amendments[["scope", "task_id", "reason"]]
        """
        return evidence.amendments_table(self.judge, self.whole_scopes)

    @property
    @_table(WAIVERS)
    def waivers(self) -> pd.DataFrame:
        """One row per waiver of a known problem.

        Example:
            >>> by_rule = project.waivers.groupby("rule").size()
        """
        return evidence.waivers_table(self.judge, self.whole_scopes, self.now)

    @property
    @_table(SIGNOFFS)
    def signoffs(self) -> pd.DataFrame:
        """One row per sign-off of a closeout.

        Example:
            >>> signers = project.signoffs[["scope", "actor"]]
        """
        return evidence.signoffs_table(self.judge, self.whole_scopes, self.now)

    @property
    @_table(problems.PROJECTIONS)
    def projections(self) -> pd.DataFrame:
        """One row per generated file; none in a view of the past, since files keep no history.

        Example:
            >>> edited = project.projections.query("state == 'edited'")
        """
        return problems.projections_table(self._drifts)

    @property
    @_table(records.DECISIONS)
    def decisions(self) -> pd.DataFrame:
        """One row per ADR.

        Example:
            >>> accepted = project.decisions.query("status == 'accepted'")
        """
        return records.decisions_table(self._whole_project)

    @property
    @_table(records.SESSIONS)
    def sessions(self) -> pd.DataFrame:
        """One row per session note.

        Example:
            >>> latest = project.sessions.tail(5)
        """
        return records.sessions_table(self._whole_project)

    @property
    @_table(records.DELIBERATIONS)
    def deliberations(self) -> pd.DataFrame:
        """One row per deliberation.

        Example:
            >>> counts = project.deliberations["status"].value_counts()
        """
        return records.deliberations_table(self._whole_project)

    @property
    @_table(records.RUNS)
    def runs(self) -> pd.DataFrame:
        """One row per pipeline run.

        Example:
            >>> unfinished = project.runs.query("ended_at.isna()")
        """
        return records.runs_table(self._whole_project)

    @property
    @_table(records.CLAIMS)
    def claims(self) -> pd.DataFrame:
        """One row per session with a workspace record.

        Example:
            >>> claimed = project.claims.explode("paths")
        """
        return records.claims_table(self._whole_project)

    @property
    @_table(records.PREFERENCES)
    def preferences(self) -> pd.DataFrame:
        """One row per preference.

        Example:
            >>> values = project.preferences.set_index("key")["value"]
        """
        return records.preferences_table(self._whole_project)

    @property
    @_table(records.PREFERENCE_AUDIT)
    def preference_audit(self) -> pd.DataFrame:
        """One row per change of the preferences.

        Example:
            >>> latest = project.preference_audit.tail(5)
        """
        return records.preference_audit_table(self._whole_project)

    @property
    @_table(commits.COMMITS)
    def commits(self) -> pd.DataFrame:
        """One row per git commit and task that its message names. Outside git it has no rows.

        Example:
            >>> per_task = project.commits.groupby(["scope", "task_id"]).size()
        """
        return commits.commits_table(self.snapshot, self._in_view)

    @property
    @_table(problems.FINDINGS)
    def findings(self) -> pd.DataFrame:
        """One row per error or warning.

        Example:
            >>> counts = project.findings.groupby("code").size()
        """
        return problems.findings_table(self.validate())

    def validate(self) -> list[Finding]:
        """Check the project as ``contextkit validate`` does: its files, their drift, and their references.

        Returns:
            A list of findings, errors first. The ``findings`` table has the same as rows.

        Example:
            >>> [finding for finding in project.validate() if finding.severity == "error"]
            []
        """
        return validation.validate(self.snapshot, self.judge, self.whole_scopes, self._drifts)

    @property
    def _is_present(self) -> bool:
        return self.snapshot.as_of is None

    @property
    def _whole_project(self) -> Snapshot:
        if not self.snapshot.whole:
            raise UsageError("only one scope was read; for this table use load(root).where(scope=...)")
        return self.snapshot

    @cached_property
    def _drifts(self) -> list[Drift]:
        if not self._is_present:
            return []
        layout, has_indexes = self.snapshot.layout, self.snapshot.whole and self.selection.scopes is None
        found = scope_drift(layout, *self.whole_scopes)
        return found + (index_drift(layout, self.now) if has_indexes else [])

    def _owners_in_view(self, table: pd.DataFrame) -> pd.DataFrame:
        if self.selection.owners is None:
            return table
        return table[table["id"].isin(self.selection.owners)].reset_index(drop=True)


TABLE_NAMES = tuple(
    name for name, member in vars(Tables).items() if hasattr(getattr(member, "fget", None), "schema")
)
