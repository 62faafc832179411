"""A loaded project: its tables, and the questions that can be asked of it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any, get_args

import pandas as pd

from contextkit.analysis import (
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
from contextkit.analysis.moments import When, parse_moment
from contextkit.analysis.narrowing import Names, narrow
from contextkit.analysis.past import at_one_moment, not_known, wind_back
from contextkit.analysis.stats import Grouping
from contextkit.errors import UsageError
from contextkit.loading import Scope, load_snapshot
from contextkit.loading.layout import StrPath
from contextkit.loading.lookup import pick_scope
from contextkit.models.tasks import TaskStore
from contextkit.models.workflows import ContextManifest, WorkflowDefinition, WorkflowState
from contextkit.tables import TABLE_NAMES, Tables, columns


class Project(Tables):
    """A project as it was read. Tables are attributes; narrowing and time travel give a new project."""

    task_counts = summary.task_counts
    flow_figures = summary.flow_figures
    left_out = summary.left_out
    summary = summary.summary
    drift_figures = drift.drift_figures
    projection_counts = drift.projection_counts
    misplaced = drift.misplaced
    old_debts = attention.old_debts
    attention = attention.attention
    digest = digest.digest
    find = lookups.find
    story = lookups.story
    stories = lookups.stories
    task_results = lookups.task_results
    at_risk = progress.at_risk
    progress = progress.progress
    activity = changes.activity
    changes = changes.changes
    verdicts = closeout.verdicts
    verdict = closeout.verdict
    obstacles = closeout.obstacles
    latest_scope = closeout.latest_scope
    last_report = closeout.last_report
    busiest_scope = closeout.busiest_scope
    qa_by = retrospective.qa_by
    escapes_by_grade = retrospective.escapes_by_grade
    self_approval = retrospective.self_approval
    qa_figures = qa.qa_figures
    rejections = qa.rejections
    escapes = qa.escapes
    time_lost = qa.time_lost
    worst_tasks = qa.worst_tasks
    yield_by_week = qa.yield_by_week
    evidence_figures = coverage.evidence_figures
    without_acceptance = coverage.without_acceptance
    shared_results = coverage.shared_results
    coverage_by = coverage.coverage_by
    evidence_worklist = worklist = coverage.worklist
    cumulative_flow = flow.cumulative_flow
    cycle_times = flow.cycle_times
    throughput = flow.throughput
    cycle_time_percentiles = flow.cycle_time_percentiles
    weekly_pace = flow.weekly_pace
    overall_flow_efficiency = flow.overall_flow_efficiency
    time_blocked = flow.time_blocked
    stuck = ageing.stuck
    ageing = ageing.ageing
    time_in_status = flow.time_in_status
    flow_efficiency = flow.flow_efficiency
    forecast_finish = forecast.forecast_finish
    forecast_count = forecast.forecast_count
    dependency_graph = dependencies.dependency_graph
    ready = dependencies.ready
    awaited_workflows = dependencies.awaited_workflows
    critical_path = dependencies.critical_path
    bottlenecks = dependencies.bottlenecks
    portfolio = traceability.portfolio
    traceability = traceability.traceability

    def where(
        self,
        *,
        scope: Names = None,
        owner: Names = None,
        priority: Names = None,
        since: When | None = None,
        until: When | None = None,
        timezone: str | None = None,
    ) -> "Project":
        """The part of the project that fits all the filters given. Each takes one name or several.

        ``owner="neutral"`` is work without an owner. A period keeps the tasks that were open at some moment
        of it, as they stood at its end; ``until`` includes its day. ``timezone`` is for bare dates.

        >>> project.where(owner="OP-0001", priority=["P0", "P1"]).stuck()  # doctest: +SKIP
        """
        selection = narrow(self, scope, owner, priority, since, until, timezone)
        if selection.until and selection.until < self.now:
            return self._view(wind_back(self.snapshot, selection.until), selection)
        return self._view(self.snapshot, selection)

    def as_of(self, moment: When) -> "Project":
        """The project at an earlier time. A time without an offset is UTC, and a date is its first moment.

        What the files cannot tell about that time is listed in ``not_known``.

        >>> project.as_of("2026-09-15T12:00Z").tasks  # doctest: +SKIP
        """
        return self._view(wind_back(self.snapshot, parse_moment(moment, "as_of")), self.selection)

    @property
    def not_known(self) -> list[str]:
        """What this view of the past cannot tell; empty for the present."""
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
        """The typed records of a workflow or batch, by id, slug or path."""
        return pick_scope(self.snapshot.layout, self.whole_scopes, reference)

    def workflow(self, reference: StrPath) -> "Workflow":
        """One workflow with its typed models, by id, slug or path."""
        scope = self.scope(reference)
        if scope.kind != "workflow":
            raise UsageError(f"{scope.id} is a batch; use project.scope({scope.id!r})")
        part = self.where(scope=scope.id)
        return Workflow(scope.id, scope.definition, scope.state, scope.manifest, scope.store, part)

    def table(self, name: str) -> pd.DataFrame:
        """A table by its name."""
        plain = name.replace("-", "_")
        method, _, group = plain.partition("_by_")
        if plain in TABLE_NAMES:
            table: pd.DataFrame = getattr(self, plain)
        elif plain in VIEW_NAMES:
            table = getattr(self, plain)()
        elif group in _GROUPINGS.get(method, ()):
            table = getattr(self, f"{method}_by")(group)
        else:
            raise UsageError(f"unknown table {name!r}: give one of {', '.join(EXPORT_NAMES)}")
        return table

    @cached_property
    def _lines(self) -> overview.Lines:
        return overview.project_lines(self, self.summary())

    def __repr__(self) -> str:
        return overview.as_text(self._lines)

    def _repr_html_(self) -> str:
        return overview.as_html("Project", self._lines)


_GROUPINGS = {"qa": retrospective.QA_GROUPINGS, "coverage": get_args(Grouping)}
VIEW_NAMES = tuple(
    sorted(name for name, member in vars(Project).items() if hasattr(member, "schema") and name != "find")
)
"""The methods that return a DataFrame and need no argument."""
EXPORT_NAMES = (
    *TABLE_NAMES,
    *(name for name in VIEW_NAMES if not name.endswith("_by")),
    *(f"{method}_by_{group}" for method, groups in _GROUPINGS.items() for group in groups),
)


@dataclass(frozen=True, repr=False)
class Workflow:
    """A package's four authorities. One that could not be loaded, or is not known for that time, is None."""

    id: str
    definition: WorkflowDefinition | None
    state: WorkflowState | None
    manifest: ContextManifest | None
    store: TaskStore | None
    project: Project
    """The project narrowed to this workflow, for its tables and figures."""

    @property
    def title(self) -> str | None:
        """The workflow's title."""
        return self.definition.title if self.definition else None

    @property
    def status(self) -> str | None:
        """The workflow's status, which its folder never decides."""
        return self.project.whole_scopes[0].status

    @property
    def tasks(self) -> pd.DataFrame:
        """The workflow's rows of the tasks table. The typed tasks are in ``store``."""
        return self.project.tasks

    def __repr__(self) -> str:
        return f"{self.id} {self.title or ''}\n{overview.as_text(overview.workflow_lines(self.project))}"

    def _repr_html_(self) -> str:
        return overview.as_html(f"{self.id} {self.title or ''}", overview.workflow_lines(self.project))


class Projects:
    """Several repositories. Each table is an attribute, with a ``project`` column in front."""

    def __init__(self, projects: Mapping[str, Project]) -> None:
        self.projects = dict(projects)

    def table(self, name: str) -> pd.DataFrame:
        """A table by its name, over all the projects."""
        parts = [project.table(name) for project in self.projects.values()]
        table = pd.concat(parts, ignore_index=True)
        table.insert(0, "project", columns.repeated(list(self.projects), [len(part) for part in parts]))
        return table

    def as_of(self, moment: When) -> "Projects":
        """All the projects at an earlier time."""
        return Projects({name: project.as_of(moment) for name, project in self.projects.items()})

    @property
    def unreadable(self) -> list[str]:
        """The files that could not be loaded, each behind its project's name."""
        return [f"{name}: {path}" for name, project in self.projects.items() for path in project.unreadable]

    def __getitem__(self, name: str) -> Project:
        return self.projects[name]

    def __getattr__(self, name: str) -> Any:
        if name not in TABLE_NAMES:
            raise AttributeError(name)
        return self.table(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *TABLE_NAMES]

    def __repr__(self) -> str:
        return "\n\n".join(f"{name}\n{project!r}" for name, project in self.projects.items())


def load(
    root: StrPath | None = None,
    *,
    scope: StrPath | None = None,
    now: When | None = None,
    ref: str | None = None,
) -> Project:
    """Read and validate a project. This never writes, and a bad file becomes a finding, not an exception.

    ``root`` defaults to the nearest folder that holds ``contextkit/memory/``. With ``scope``, only that
    workflow or batch is read. ``now`` replaces the clock, which makes ages repeatable.

    >>> project = contextkit.load()  # doctest: +SKIP
    >>> project.tasks.query("status == 'blocked'")  # doctest: +SKIP
    """
    moment = None if now is None else parse_moment(now, "now")
    if ref is None:
        snapshot = load_snapshot(root, scope=scope, now=moment)
    else:
        from contextkit.history import load_at

        snapshot = load_at(root, ref, scope=scope, now=moment)
    return Project(at_one_moment(snapshot, is_given=now is not None))


def load_many(
    roots: Iterable[StrPath] | Mapping[str, StrPath], *, now: When | None = None, ref: str | None = None
) -> Projects:
    """Read several repositories, named by their folders or by the keys of a mapping.

    >>> contextkit.load_many(["../web", "../api"]).tasks.groupby("project").size()  # doctest: +SKIP
    """
    if isinstance(roots, Mapping):
        projects = {name: load(root, now=now, ref=ref) for name, root in roots.items()}
    else:
        loaded = [load(root, now=now, ref=ref) for root in roots]
        paths = [project.snapshot.layout.origin.parts for project in loaded]
        if len(set(paths)) < len(paths):
            raise UsageError("a project is named twice")
        # As many trailing folder names as it takes to tell the projects apart.
        depth = next(n for n in count(1) if len({parts[-n:] for parts in paths}) == len(paths))
        projects = {"/".join(parts[-depth:]): project for parts, project in zip(paths, loaded, strict=True)}
    if not projects:
        raise UsageError("name at least one project")
    return Projects(projects)
