"""A loaded project: its tables, and the questions that can be asked of it."""

from collections.abc import Callable
from functools import cached_property
from operator import attrgetter, methodcaller
from typing import get_args

import pandas as pd

from contextkit.analysis import narrowing
from contextkit.analysis.figures import (
    ageing,
    attention,
    changes,
    closeout,
    coverage,
    dependencies,
    digest,
    drift,
    flow,
    forecast,
    lookups,
    overview,
    progress,
    qa,
    retrospective,
    summary,
    traceability,
)
from contextkit.analysis.figures.moments import When, parse_moment
from contextkit.analysis.figures.stats import Grouping
from contextkit.analysis.past import at_one_moment, not_known, wind_back
from contextkit.analysis.project.workflow import Workflow
from contextkit.analysis.tables import TABLE_NAMES, Tables
from contextkit.memory.history.sources import snapshot_of
from contextkit.memory.loading import Scope
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.loading.lookup import pick_scope
from contextkit.support.errors import UsageError


class Project(Tables):
    """A project as it was read by `load`.

    Tables are attributes, and each question is a method that returns a DataFrame or a plain value. `where`
    and `as_of` return another project, on which all of them work too. Nothing here writes.

    Attributes:
        snapshot: The typed records behind the tables.
        judge: What reads and grades the evidence. It reads each file once, when that is first needed.

    Example:
        >>> project = contextkit.load(root)
        >>> urgent = project.where(priority=["P0", "P1"]).stuck()
    """

    # Each question is a function in analysis/. A name that its module shares comes last among its fellows.
    old_debts = attention.old_debts
    attention = attention.attention
    at_risk = progress.at_risk
    progress = progress.progress
    digest = digest.digest
    activity = changes.activity
    changes = changes.changes

    find = lookups.find
    story = lookups.story
    stories = lookups.stories
    task_results = lookups.task_results

    task_counts = summary.task_counts
    flow_figures = summary.flow_figures
    left_out = summary.left_out
    summary = summary.summary

    verdict = closeout.verdict
    verdicts = closeout.verdicts
    obstacles = closeout.obstacles
    last_report = closeout.last_report
    latest_scope = closeout.latest_scope
    busiest_scope = closeout.busiest_scope

    evidence_figures = coverage.evidence_figures
    coverage_by = coverage.coverage_by
    evidence_worklist = coverage.worklist
    shared_results = coverage.shared_results
    without_acceptance = coverage.without_acceptance

    qa_figures = qa.qa_figures
    rejections = qa.rejections
    escapes = qa.escapes
    time_lost = qa.time_lost
    worst_tasks = qa.worst_tasks
    yield_by_week = qa.yield_by_week
    yield_trend = qa.yield_trend
    qa_by = retrospective.qa_by
    self_approval = retrospective.self_approval
    escapes_by_grade = retrospective.escapes_by_grade

    cumulative_flow = flow.cumulative_flow
    cycle_times = flow.cycle_times
    cycle_time_percentiles = flow.cycle_time_percentiles
    throughput = flow.throughput
    weekly_pace = flow.weekly_pace
    median_throughput = flow.median_throughput
    time_in_status = flow.time_in_status
    mean_time_in_status = flow.mean_time_in_status
    time_blocked = flow.time_blocked
    flow_efficiency = flow.flow_efficiency
    overall_flow_efficiency = flow.overall_flow_efficiency
    stuck = ageing.stuck
    ageing = ageing.ageing
    forecast_finish = forecast.forecast_finish
    forecast_count = forecast.forecast_count

    ready = dependencies.ready
    awaited_workflows = dependencies.awaited_workflows
    critical_path = dependencies.critical_path
    bottlenecks = dependencies.bottlenecks
    dependency_graph = dependencies.dependency_graph

    drift_figures = drift.drift_figures
    projection_counts = drift.projection_counts
    misplaced = drift.misplaced

    portfolio = traceability.portfolio
    traceability = traceability.traceability

    where = narrowing.where

    def as_of(self, moment: When) -> "Project":
        """The project at an earlier time, worked out from its events.

        What the files cannot tell about that time is listed in `not_known`. If they are in git,
        ``load(root, ref=...)`` reads them exactly as they were.

        Args:
            moment: A time, which is in UTC unless it has an offset. A date means its first moment.

        Returns:
            A `Project`.

        Example:
            >>> then = project.as_of("2026-09-15T12:00Z")
            >>> len(then.events) < len(project.events)
            True
        """
        return self._view(wind_back(self.snapshot, parse_moment(moment, "as_of"), self.judge), self.selection)

    @property
    def not_known(self) -> list[str]:
        """What this view of the past cannot tell, as a list of sentences. It is empty for the present.

        Example:
            >>> project.not_known
            []
        """
        return not_known(self.snapshot)

    @property
    def ref(self) -> str | None:
        """The full id of the git commit that was read, or None for the files on disk.

        Example:
            >>> project.ref is None
            True
        """
        return self.snapshot.layout.commit

    def scope(self, reference: StrPath) -> Scope:
        """The typed records of one workflow or batch.

        Args:
            reference: Its id, slug or path.

        Returns:
            A ``Scope`` with ``id``, ``kind``, ``path``, ``tasks`` and ``events``, and the pydantic models
            ``definition``, ``state`` and ``store``.

        Example:
            >>> project.scope("WF-0001").kind
            'workflow'
        """
        return pick_scope(self.snapshot.layout, self.whole_scopes, reference)

    def workflow(self, reference: StrPath) -> Workflow:
        """One workflow, with its typed models and its own tables.

        Args:
            reference: Its id, slug or path.

        Returns:
            A `Workflow`.

        Example:
            >>> project.workflow("WF-0001").state.workflow_id
            'WF-0001'
        """
        scope = self.scope(reference)
        if scope.kind != "workflow":
            raise UsageError(f"{scope.id} is a batch; use project.scope({scope.id!r})")
        part = self.where(scope=scope.id)
        return Workflow(scope.id, scope.definition, scope.state, scope.manifest, scope.store, part)

    def table(self, name: str) -> pd.DataFrame:
        """A table or list by its name, as ``contextkit export`` takes it.

        Args:
            name: A table such as ``tasks``; a method that returns a DataFrame, such as ``stuck`` or
                ``changes``; a grouping such as ``qa_by_area``; or ``worklist``.

        Returns:
            The DataFrame that the attribute or method of that name gives.

        Example:
            >>> project.table("stuck").equals(project.stuck())
            True
        """
        if not (export := _EXPORTS.get(name.replace("-", "_"))):
            raise UsageError(f"unknown table {name!r}: give one of {', '.join(EXPORT_NAMES)}")
        return export(self)

    @cached_property
    def _lines(self) -> overview.Lines:
        return overview.project_lines(self)

    def __repr__(self) -> str:
        return overview.as_text(self._lines)

    def _repr_html_(self) -> str:
        return overview.as_html("Project", self._lines)


VIEW_NAMES = tuple(
    sorted(name for name, member in vars(Project).items() if hasattr(member, "schema") and name != "find")
)
"""The methods that return a DataFrame and need no argument."""
_EXPORTS: dict[str, Callable[[Project], pd.DataFrame]] = {
    **{name: attrgetter(name) for name in TABLE_NAMES},
    "worklist": Project.evidence_worklist,
    **{name: methodcaller(name) for name in VIEW_NAMES},
    **{f"qa_by_{group}": methodcaller("qa_by", group) for group in retrospective.QA_GROUPINGS},
    **{f"coverage_by_{group}": methodcaller("coverage_by", group) for group in get_args(Grouping)},
}
EXPORT_NAMES = tuple(name for name in _EXPORTS if not name.endswith("_by"))
"""The names that `Project.table` takes."""


def load(
    root: StrPath | None = None,
    *,
    scope: StrPath | None = None,
    now: When | None = None,
    ref: str | None = None,
) -> Project:
    """Read and validate a project. This never writes, and a bad file becomes a finding, not an exception.

    Args:
        root: The project's folder. The default is the nearest one, from here upward, that holds
            ``contextkit/memory/``.
        scope: Read only this workflow or batch, which is quicker in a large project.
        now: The moment from which ages are measured, which makes them repeatable. One that lies well before
            the last change gives the project as of then.
        ref: Read the files of this git commit, branch or tag, and leave the working tree alone. Ages are
            then measured from the time of the commit.

    Returns:
        A `Project`.

    Example:
        >>> project = contextkit.load(root)
        >>> blocked = project.tasks.query("status == 'blocked'")
    """
    snapshot = snapshot_of(root, ref, scope, None if now is None else parse_moment(now, "now"))
    return Project(at_one_moment(snapshot, is_given=now is not None))
