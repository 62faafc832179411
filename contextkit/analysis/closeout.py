"""Whether a scope is ready to close, and if not, why."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from contextkit.loading import Layout, Scope
from contextkit.loading.references import References
from contextkit.models.base import CLOSED
from contextkit.models.findings import InvalidAuthority
from contextkit.tables import Selection, Tables
from contextkit.tables.evidence import missing_reports
from contextkit.text import normalise_newlines

REASONS = {
    "unreadable": "A file of this scope could not be read",
    "no-tasks": "There are no tasks",
    "open-tasks": "Tasks are still open",
    "blockers": "Blockers are listed",
    "qa-failed": "QA failed",
    "broken-evidence": "Evidence is missing or shows a failure",
    "reused-evidence": "Evidence predates a rejection",
    "missing-report": "A cited report is missing",
}


@dataclass(frozen=True, slots=True)
class Obstacle:
    """One thing that stands behind a reason."""

    reason: str
    task_id: str | None
    detail: str


@dataclass(frozen=True, slots=True)
class Verdict:
    """A scope is ready when nothing stands in its way, whether or not it is marked done."""

    scope: Scope
    obstacles: tuple[Obstacle, ...]

    @property
    def reasons(self) -> list[str]:
        """The distinct reasons, sorted."""
        return sorted({obstacle.reason for obstacle in self.obstacles})

    @property
    def ready(self) -> bool | None:
        """None when nothing known stands in the way, but the workflow's state at that time is not known."""
        is_unknown = self.scope.kind == "workflow" and self.scope.state is None
        return False if self.obstacles else None if is_unknown else True


def verdicts(project: Tables) -> list[Verdict]:
    """The verdict on each scope in view. It always rests on all of the scope's tasks."""
    if project.selection.filters_tasks:
        project = Tables(project.snapshot, Selection(scopes=project.selection.scopes))
    evidence = project.evidence
    bad_evidence: dict[str, list[Obstacle]] = defaultdict(list)
    columns = (
        evidence[name].tolist() for name in ("scope", "task_id", "ref", "kind", "fresh", "cause", "grade")
    )
    for scope_id, task_id, ref, kind, fresh, cause, grade in zip(*columns, strict=True):
        task = task_id if isinstance(task_id, str) else None
        if grade == "reused":
            bad_evidence[scope_id].append(Obstacle("reused-evidence", task, f"{ref}: {cause}"))
        elif fresh and kind in ("missing", "failed") and (grade == "broken" or task is None):
            bad_evidence[scope_id].append(Obstacle("broken-evidence", task, f"{ref}: {cause}"))
    order = list(REASONS)
    return [
        Verdict(scope, tuple(sorted(found, key=lambda obstacle: order.index(obstacle.reason))))
        for scope in project.whole_scopes
        for found in [[*_obstacles(project.snapshot.layout, scope), *bad_evidence[scope.id]]]
    ]


def _obstacles(layout: Layout, scope: Scope) -> Iterator[Obstacle]:
    for finding in scope.findings:
        if finding.severity == "error" and finding.path in scope.unreadable:
            yield Obstacle("unreadable", None, str(finding))
    if scope.store and not scope.tasks:
        yield Obstacle("no-tasks", None, "the task store is empty")
    for task in scope.tasks:
        if task.status not in CLOSED:
            yield Obstacle(
                "open-tasks", task.id, f"is in {task.status}" if task.status != "blocked" else "is blocked"
            )
    if scope.state:
        yield from (Obstacle("blockers", None, blocker) for blocker in scope.state.blockers)
        if scope.state.qa.status == "failed":
            yield Obstacle("qa-failed", None, "the workflow's QA status is failed")
    for citer, ref in missing_reports(layout, scope):
        yield Obstacle("missing-report", citer, f"{ref}: no such file")


def latest_scope(project: Tables) -> Scope | None:
    """The scope in which a task changed last."""
    changes = [
        (max((task.updated_at.timestamp() for task in scope.tasks if task.updated_at), default=0), position)
        for position, scope in enumerate(project.whole_scopes)
    ]
    return project.whole_scopes[max(changes)[1]] if changes else None


def last_report(layout: Layout, scope: Scope) -> str | None:
    """The text of a workflow's last report, if that is a file in its folder that can be read."""
    ref = scope.state.last_report_ref if scope.state else None
    if ref and (file := References(layout, scope).report_file(ref)):
        with suppress(InvalidAuthority):
            return normalise_newlines(layout.read_bytes(file).decode(errors="replace"))
    return None


def busiest_scope(project: Tables) -> str | None:
    """The id of the scope with most open tasks; None if there is no scope."""
    scopes = project.scopes.sort_values("open_tasks", ascending=False, kind="stable")
    return str(scopes["id"].iloc[0]) if len(scopes) else None
