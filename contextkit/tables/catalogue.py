"""All tables of one project, each built once and only when asked for."""

from functools import cached_property

import pandas as pd

from contextkit import validation
from contextkit.models.findings import Finding
from contextkit.projections.drift import Drift, scope_drift
from contextkit.projections.indexes import index_drift
from contextkit.tables import columns, commits, evidence, problems, records, scopes, tasks, timeline
from contextkit.tables.context import ContextTables
from contextkit.tables.evidence import AMENDMENTS, EVIDENCE, REPORTS, SIGNOFFS, WAIVERS
from contextkit.tables.scopes import DEPENDENCIES, SCOPES, WORKFLOWS
from contextkit.tables.tasks import EVENTS, TASKS
from contextkit.tables.view import table

_GRADES: columns.Schema = {
    **columns.pick(TASKS, "scope id title priority owner finished_at acceptance evidence_refs"),
    "grade": (evidence.grade, "The grade of a done task's evidence."),
}


class Tables(ContextTables):
    """The tables of the scopes in view, and those of their context."""

    @property
    @table(SCOPES)
    def scopes(self) -> pd.DataFrame:
        """One row per task store: workflows and batches.

        Example:
            >>> busy = project.scopes.query("open_tasks > 0")
        """
        return scopes.scopes_table(self._in_view, self.owner_titles, self._is_present)

    @property
    @table(WORKFLOWS)
    def workflows(self) -> pd.DataFrame:
        """One row per workflow package.

        Example:
            >>> running = project.workflows.query("status == 'working'")
        """
        return scopes.workflows_table(self._in_view, self._is_present)

    @property
    @table(records.WAVES)
    def waves(self) -> pd.DataFrame:
        """One row per planned stage of a workflow.

        Example:
            >>> stages = project.waves.groupby("scope").size()
        """
        return records.waves_table(self._in_view)

    @property
    @table(TASKS)
    def tasks(self) -> pd.DataFrame:
        """One row per task. Its key is (scope, id).

        Example:
            >>> blocked = project.tasks.query("status == 'blocked'")
        """
        return tasks.tasks_table(self._in_view, self.events)

    @property
    @table(EVENTS)
    def events(self) -> pd.DataFrame:
        """One row per move of a task.

        Example:
            >>> moves_by_actor = project.events.groupby("actor").size()
        """
        return tasks.events_table(self._in_view)

    @property
    @table(timeline.CYCLES)
    def cycles(self) -> pd.DataFrame:
        """One row per QA cycle of a task.

        Example:
            >>> retries = project.cycles.query("cycle > 1")
        """
        return timeline.cycles_table(self._in_view)

    @property
    @table(timeline.STAYS)
    def stays(self) -> pd.DataFrame:
        """One row per unbroken stay of a task in a status.

        Example:
            >>> usual = project.stays.groupby("status")["duration"].median()
        """
        return timeline.stays_table(self._in_view, self.now)

    @property
    @table(EVIDENCE)
    def evidence(self) -> pd.DataFrame:
        """One row per evidence reference.

        Example:
            >>> failing = project.evidence.query("kind == 'failed'")
        """
        return evidence.references_table(self.judge, self._in_view)

    @property
    @table(_GRADES)
    def grades(self) -> pd.DataFrame:
        """One row per done task, with the grade of its evidence and the task's own row label.

        Example:
            >>> counts = project.grades["grade"].value_counts()
        """
        graded = self.tasks[list(_GRADES)[:-1]].assign(grade=evidence.grade_column(self.judge, self._in_view))
        return graded[graded["grade"].notna()]

    @property
    @table(DEPENDENCIES)
    def dependencies(self) -> pd.DataFrame:
        """One row per link from a task or workflow to one that it waits for.

        Example:
            >>> waiting = project.dependencies.query("not settled")
        """
        return scopes.dependencies_table(self._in_view, self.snapshot.scopes)

    @property
    @table(REPORTS)
    def reports(self) -> pd.DataFrame:
        """One row per report file or report reference; in a view of the past, only those cited by then.

        Example:
            >>> missing = project.reports.query("not exists")
        """
        return evidence.report_files_table(self.judge, self._in_view)

    @property
    @table(AMENDMENTS)
    def amendments(self) -> pd.DataFrame:
        """One row per change of evidence that was made without a move.

        Example:
            >>> reasons = project.amendments[["scope", "task_id", "reason"]]
        """
        return evidence.amendments_table(self.judge, self.whole_scopes)

    @property
    @table(WAIVERS)
    def waivers(self) -> pd.DataFrame:
        """One row per waiver of a known problem.

        Example:
            >>> by_rule = project.waivers.groupby("rule").size()
        """
        return evidence.waivers_table(self.judge, self.whole_scopes, self.now)

    @property
    @table(SIGNOFFS)
    def signoffs(self) -> pd.DataFrame:
        """One row per sign-off of a closeout.

        Example:
            >>> signers = project.signoffs[["scope", "actor"]]
        """
        return evidence.signoffs_table(self.judge, self.whole_scopes, self.now)

    @property
    @table(problems.PROJECTIONS)
    def projections(self) -> pd.DataFrame:
        """One row per generated file; none in a view of the past, since files keep no history.

        Example:
            >>> edited = project.projections.query("state == 'edited'")
        """
        return problems.projections_table(self._drifts)

    @property
    @table(commits.COMMITS)
    def commits(self) -> pd.DataFrame:
        """One row per git commit and task that its message names. Outside git it has no rows.

        Example:
            >>> per_task = project.commits.groupby(["scope", "task_id"]).size()
        """
        return commits.commits_table(self.snapshot, self._in_view)

    @property
    @table(problems.FINDINGS)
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

    @cached_property
    def _drifts(self) -> list[Drift]:
        if not self._is_present:
            return []
        layout, has_indexes = self.snapshot.layout, self.snapshot.whole and self.selection.scopes is None
        found = scope_drift(layout, *self.whole_scopes)
        return found + (index_drift(layout, self.now) if has_indexes else [])


TABLE_NAMES = tuple(
    name
    for name, member in (vars(Tables) | vars(ContextTables)).items()
    if hasattr(getattr(member, "fget", None), "schema")
)
