"""All tables of one project, each built once and only when asked for."""

from collections.abc import Callable
from datetime import datetime
from functools import cached_property, wraps
from typing import Any, TypeVar

import pandas as pd

from contextkit.errors import UsageError
from contextkit.loading import Scope, Snapshot
from contextkit.loading.snapshot import paused_gc
from contextkit.models.findings import Finding
from contextkit.projections.drift import Drift, scope_drift
from contextkit.projections.indexes import index_drift
from contextkit.tables import evidence, problems, records, scopes, tasks, timeline
from contextkit.tables.selection import Selection

TABLE_NAMES = (
    "businesses",
    "operations",
    "scopes",
    "workflows",
    "tasks",
    "events",
    "cycles",
    "stays",
    "evidence",
    "grades",
    "dependencies",
    "reports",
    "projections",
    "decisions",
    "sessions",
    "deliberations",
    "runs",
    "claims",
    "preferences",
    "preference_audit",
    "findings",
)
T = TypeVar("T", bound="Tables")


def _kept(build: Callable[[T], pd.DataFrame]) -> Callable[[T], pd.DataFrame]:
    """Build a table once. Callers get a lazy copy, so changing theirs never changes a figure."""

    @wraps(build)
    def get(self: T) -> pd.DataFrame:
        if build.__name__ not in self._built:
            with paused_gc():
                self._built[build.__name__] = build(self)
        return self._built[build.__name__].copy(deep=False)

    return get


class Tables:
    """The tables of a snapshot. They show it as it was read; load again to see later changes."""

    def __init__(self, snapshot: Snapshot, selection: Selection | None = None) -> None:
        self.snapshot = snapshot
        self.selection = selection or Selection()
        self._built: dict[str, pd.DataFrame] = {}

    @property
    def now(self) -> datetime:
        """The moment from which ages are measured: that of loading, or the one a view of the past shows."""
        return self.snapshot.now

    @property
    def unreadable(self) -> list[str]:
        """The authority files that could not be loaded. With any, every figure is incomplete."""
        return list(self.snapshot.unreadable)

    @property
    def errors(self) -> list[Finding]:
        """The findings that make the project invalid."""
        return [finding for finding in self.snapshot.findings if finding.severity == "error"]

    @cached_property
    def whole_scopes(self) -> tuple[Scope, ...]:
        """The scopes in view, each with all its tasks. Verdicts and drift rest on these."""
        return tuple(filter(self.selection.shows, self.snapshot.scopes))

    @property
    def unnarrowed(self) -> "Tables":
        """All that was loaded, at the same time as this view."""
        return self if self.selection == Selection() else self._all

    @cached_property
    def _all(self) -> "Tables":
        return Tables(self.snapshot)

    @cached_property
    def _in_view(self) -> tuple[Scope, ...]:
        return tuple(map(self.selection.apply, self.whole_scopes))

    @cached_property
    def owner_titles(self) -> dict[str, str]:
        """The title of each business and operation."""
        return {owner.id: owner.title for owner in self.snapshot.owners}

    @property
    @_kept
    def businesses(self) -> pd.DataFrame:
        """One row per business."""
        return self._owners_in_view(records.businesses_table(self._whole_project))

    @property
    @_kept
    def operations(self) -> pd.DataFrame:
        """One row per operation."""
        return self._owners_in_view(records.operations_table(self._whole_project))

    @property
    @_kept
    def scopes(self) -> pd.DataFrame:
        """One row per task store: workflows and batches."""
        return scopes.scopes_table(self._in_view, self.owner_titles, self._is_present)

    @property
    @_kept
    def workflows(self) -> pd.DataFrame:
        """One row per workflow package."""
        return scopes.workflows_table(self._in_view, self._is_present)

    @property
    @_kept
    def tasks(self) -> pd.DataFrame:
        """One row per task. Its key is (scope, id)."""
        return tasks.tasks_table(self._in_view, self.events)

    @property
    @_kept
    def events(self) -> pd.DataFrame:
        """One row per move of a task."""
        return tasks.events_table(self._in_view)

    @property
    @_kept
    def cycles(self) -> pd.DataFrame:
        """One row per QA cycle of a task."""
        return timeline.cycles_table(self._in_view)

    @property
    @_kept
    def stays(self) -> pd.DataFrame:
        """One row per unbroken stay of a task in a status."""
        return timeline.stays_table(self._in_view, self.now)

    @property
    @_kept
    def evidence(self) -> pd.DataFrame:
        """One row per evidence reference."""
        return self._evidence[0]

    @property
    @_kept
    def grades(self) -> pd.DataFrame:
        """One row per done task, with the grade of its evidence and the task's own row label."""
        columns = ["scope", "id", "title", "priority", "owner", "finished_at", "acceptance", "evidence_refs"]
        graded = self.tasks[columns].assign(grade=self._evidence[1])
        return graded[graded["grade"].notna()]

    @property
    @_kept
    def dependencies(self) -> pd.DataFrame:
        """One row per link from a task or workflow to one that it waits for."""
        return scopes.dependencies_table(self._in_view, self.snapshot.scopes)

    @property
    @_kept
    def reports(self) -> pd.DataFrame:
        """One row per report file or report reference; in a view of the past, only those cited by then."""
        table = evidence.reports_table(self.snapshot.layout, self._in_view)
        cited = table["last"] | table["cited_by"].map(len).gt(0)
        return table if self._is_present else table[cited].reset_index(drop=True)

    @property
    @_kept
    def projections(self) -> pd.DataFrame:
        """One row per generated file; none in a view of the past, since files keep no history."""
        return problems.projections_table(self._drifts)

    @property
    @_kept
    def decisions(self) -> pd.DataFrame:
        """One row per ADR."""
        return records.decisions_table(self._whole_project)

    @property
    @_kept
    def sessions(self) -> pd.DataFrame:
        """One row per session note."""
        return records.sessions_table(self._whole_project)

    @property
    @_kept
    def deliberations(self) -> pd.DataFrame:
        """One row per deliberation."""
        return records.deliberations_table(self._whole_project)

    @property
    @_kept
    def runs(self) -> pd.DataFrame:
        """One row per pipeline run."""
        return records.runs_table(self._whole_project)

    @property
    @_kept
    def claims(self) -> pd.DataFrame:
        """One row per session with a workspace record."""
        return records.claims_table(self._whole_project)

    @property
    @_kept
    def preferences(self) -> pd.DataFrame:
        """One row per preference."""
        return records.preferences_table(self._whole_project)

    @property
    @_kept
    def preference_audit(self) -> pd.DataFrame:
        """One row per change of the preferences."""
        return records.preference_audit_table(self._whole_project)

    @property
    @_kept
    def findings(self) -> pd.DataFrame:
        """One row per error or warning."""
        return problems.findings_table(self.validate())

    def validate(self) -> list[Finding]:
        """What loading found, then drift and references that name nothing. Errors come first."""
        shown = {None, *(scope.id for scope in self.whole_scopes)}
        findings = [
            *self.errors,
            *(f for f in self.snapshot.findings if f.severity == "warning" and f.scope in shown),
            *problems.drift_warnings(self._drifts, self.whole_scopes if self._is_present else ()),
            *problems.reference_warnings(self.snapshot.layout, self._in_view, self.evidence, self.tasks),
        ]
        return sorted(findings, key=lambda finding: (finding.severity, finding.path))

    @property
    def _is_present(self) -> bool:
        return self.snapshot.as_of is None

    @property
    def _whole_project(self) -> Snapshot:
        if not self.snapshot.whole:
            raise UsageError("only one scope was read; for this table use load(root).where(scope=...)")
        return self.snapshot

    @cached_property
    def _evidence(self) -> tuple[pd.DataFrame, Any]:
        return evidence.evidence_table(self.snapshot.layout, self._in_view)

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
