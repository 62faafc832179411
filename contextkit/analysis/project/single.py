"""A loaded project: its tables, and the questions that can be asked of it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter, methodcaller
from pathlib import Path
from typing import get_args

import pandas as pd

from contextkit.analysis import filtering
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
    progress,
    proof,
    qa,
    retrospective,
    summary,
    traceability,
)
from contextkit.analysis.figures.stats import Grouping
from contextkit.analysis.figures.summary import Lines, as_html, as_text, project_lines, workflow_lines
from contextkit.analysis.parameters import Parameters, When, parse_moment
from contextkit.analysis.tables import TABLE_NAMES, Tables
from contextkit.analysis.time_travel import reconcile_now
from contextkit.evidence import Judge
from contextkit.evidence.results.todays_run import read_today
from contextkit.memory.history.at_commit import snapshot_of
from contextkit.memory.loading.layout import StrPath, find_layout
from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scopes import read_scopes
from contextkit.memory.models.tasks import TaskStore
from contextkit.memory.models.workflows import ContextManifest, WorkflowDefinition, WorkflowState
from contextkit.support.errors import UsageError


class Project(Tables):
    """A project as it was read by `load`.

    Tables are attributes, and each question is a method that returns a DataFrame or a plain value. `where`
    and `as_of` return another project, on which all of them work too. Nothing here writes.

    Attributes:
        snapshot: The typed records behind the tables.
        judge: What reads and grades the evidence. It reads each file once, when that is first needed.

    Example:
        >>> contextkit.load(root).where(priority=["P0", "P1"]).task_counts()["done"]
        19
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
    left_out_tasks = summary.left_out_tasks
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
    flaky_tests = proof.flaky_tests

    qa_figures = qa.qa_figures
    rejections = qa.rejections
    escapes = qa.escapes
    time_lost = qa.time_lost
    worst_tasks = qa.worst_tasks
    yield_by_week = qa.yield_by_week
    yield_trend = qa.yield_trend
    yield_change = qa.yield_change
    tasks_by = retrospective.tasks_by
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

    where = filtering.where
    as_of = filtering.as_of

    def workflow(self, reference: StrPath) -> "Workflow":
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
    def _lines(self) -> Lines:
        return project_lines(self)

    def __repr__(self) -> str:
        return as_text(self._lines)

    def _repr_html_(self) -> str:
        return as_html("Project", self._lines)


@dataclass(frozen=True, repr=False)
class Workflow:
    """A workflow's four authorities. One that could not be loaded, or is not known for that time, is None.

    Attributes:
        id: The workflow's id.
        definition: The model of ``workflow.json``.
        state: The model of ``workflow-state.json``.
        manifest: The model of ``context-manifest.json``.
        store: The model of ``tasks.json``, with the typed ``tasks`` and ``events``.
        project: The `Project` narrowed to this workflow, for its tables and figures.

    Example:
        >>> project.workflow("WF-0001").project.filters
        ['scope WF-0001']
    """

    id: str
    definition: WorkflowDefinition | None
    state: WorkflowState | None
    manifest: ContextManifest | None
    store: TaskStore | None
    project: Project

    @property
    def title(self) -> str | None:
        """The workflow's title, or None if its definition could not be read.

        Example:
            >>> project.workflow("WF-0001").title
            'Guest checkout'
        """
        return self.definition.title if self.definition else None

    @property
    def status(self) -> str | None:
        """The status in the workflow's state file, or None if that is not known. Its folder never decides it.

        Example:
            >>> project.workflow("WF-0001").status
            'done'
        """
        return self.project.whole_scopes[0].status

    @property
    def tasks(self) -> pd.DataFrame:
        """The workflow's rows of the ``tasks`` table, as a DataFrame. The typed tasks are in ``store``.

        Example:
            >>> set(project.workflow("WF-0001").tasks["scope"])
            {'WF-0001'}
        """
        return self.project.tasks

    def __repr__(self) -> str:
        return f"{self.id} {self.title or ''}\n{as_text(workflow_lines(self.project))}"

    def _repr_html_(self) -> str:
        return as_html(f"{self.id} {self.title or ''}", workflow_lines(self.project))


VIEW_NAMES = tuple(
    sorted(name for name, member in vars(Project).items() if hasattr(member, "schema") and name != "find")
)
"""The methods that return a DataFrame and need no argument."""
_EXPORTS: dict[str, Callable[[Project], pd.DataFrame]] = {
    **{name: attrgetter(name) for name in TABLE_NAMES},
    "worklist": Project.evidence_worklist,
    **{name: methodcaller(name) for name in VIEW_NAMES},
    **{f"qa_by_{group}": methodcaller("qa_by", group) for group in retrospective.QA_GROUPINGS},
    **{f"tasks_by_{group}": methodcaller("tasks_by", group) for group in retrospective.QA_GROUPINGS},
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
    results: StrPath | Iterable[StrPath] | None = None,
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
        results: Today's run: test result files, or folders of them. Nothing is stored, and a view of the
            past leaves them out.

    Returns:
        A `Project`.

    Example:
        >>> len(contextkit.load(root).tasks.query("status == 'blocked'"))
        1
    """
    snapshot = snapshot_of(root, ref, scope, None if now is None else parse_moment(now, "now"))
    judge = Judge.of(snapshot, read_today(results))
    return Project(reconcile_now(snapshot, is_given=now is not None), judge=judge)


def open_project(
    parameters: Parameters, *, frugal: bool = False, judges: dict[object, Judge] | None = None
) -> Project:
    """The project as the parameters narrow it. With ``frugal``, a named scope is the only one read.

    Calls that are given the same ``judges`` stand for one moment, and read and judge the evidence only once.
    """
    p = parameters
    only = p.scope if frugal and isinstance(p.scope, str) and not p.owner else None
    results = [find_layout(p.root).root / Path(path).expanduser() for path in p.results]
    project = load(p.root, scope=only, now=p.now, ref=p.ref, results=results)
    snapshot = project.snapshot
    if judges is not None and p.ref is None and snapshot.as_of is None:
        if (key := (snapshot.layout.root, *results)) not in judges:
            every = snapshot.scopes if snapshot.whole else read_scopes(Reader(snapshot.layout))
            judges[key] = Judge(snapshot.layout, today=project.judge.today, all_scopes=every)
        # A judge keeps its answers by the scope's object. One that was written to since gets a fresh judge.
        known = {scope.id: scope for scope in judges[key].all_scopes}
        if all(known.get(scope.id) == scope for scope in snapshot.scopes):
            same = tuple(known[scope.id] for scope in snapshot.scopes)
            project = Project(replace(snapshot, scopes=same), judge=judges[key])
    return narrowed(project, p)


def narrowed(project: Project, parameters: Parameters) -> Project:
    """A loaded project, narrowed and wound back to the earliest of ``now``, ``as_of`` and ``until``."""
    p = parameters
    project = project.where(scope=p.scope, owner=p.owner, priority=p.priority, timezone=p.timezone)
    if p.as_of is not None:
        moment = parse_moment(p.as_of, "as_of")
        project = project.as_of(min(moment, project.snapshot.as_of or moment))
    return project.where(since=p.since, until=p.until)
