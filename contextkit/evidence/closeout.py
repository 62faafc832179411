"""Whether a scope is ready to close: what stands in the way, and how to mend each thing."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from contextkit.evidence import remedies
from contextkit.evidence.grading import TaskEvidence
from contextkit.evidence.kinds import Reference
from contextkit.evidence.records import SIGNOFF_FILES
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.findings import errors_in
from contextkit.memory.models.tasks import Task
from contextkit.memory.models.workflows import WorkflowState

if TYPE_CHECKING:
    from contextkit.evidence.judge import Judge
    from contextkit.memory.models.records import Waiver

REASONS = {
    "unreadable": "A file of this scope could not be read",
    "no-tasks": "There are no tasks",
    "open-tasks": "Tasks are still open",
    "blockers": "Blockers are listed",
    "qa-failed": "QA failed",
    "qa-unproven": "Nothing shows that QA passed",
    "broken-evidence": "Evidence is missing or shows a failure",
    "reused-evidence": "Evidence is older than the work",
    "unproven-evidence": "Work is done with no evidence that counts",
    "missing-report": "A cited report is missing",
}
GRADE_REASONS = ("broken-evidence", "reused-evidence", "unproven-evidence")
_WHERE = {
    "backlog": "in the backlog",
    "working": "in progress",
    "testing": "in testing",
    "blocked": "blocked",
}


@dataclass(frozen=True, slots=True)
class Obstacle:
    """One thing that stands in the way of a closeout.

    Attributes:
        reason: The closeout reason, such as ``broken-evidence``.
        task_id: The task, or None for the scope itself.
        cycle: The task's QA cycle. For a workflow's QA, one more than all the rejections of its tasks.
        subject: The reference or blocker at fault, or an empty text.
        detail: What is wrong.
        advice: What to do about it.
        command: A command that does it. Words in capitals, such as FILE and NAME, are yours to fill in.
        waiver: The waiver that accepts it, if any.
    """

    reason: str
    task_id: str | None
    cycle: int | None
    subject: str
    detail: str
    advice: str
    command: str
    waiver: "Waiver | None" = None

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.reason, self.task_id, self.detail)))

    @property
    def remedy(self) -> str:
        """The advice and the command, as one line."""
        return f"{self.advice}: {self.command}"


@dataclass(frozen=True, slots=True)
class Verdict:
    """A scope is ready when nothing stands in its way, whether or not it is marked done.

    Attributes:
        scope: The scope, as it was judged.
        obstacles: What stands in the way, gravest reason first.
        waived: What would stand in the way but for a waiver.
    """

    scope: Scope
    obstacles: tuple[Obstacle, ...]
    waived: tuple[Obstacle, ...] = ()

    @property
    def reasons(self) -> list[str]:
        """The distinct reasons, sorted."""
        return sorted({obstacle.reason for obstacle in self.obstacles})

    @property
    def cancelled(self) -> bool:
        """Whether the workflow was cancelled, so that there is no verdict."""
        return self.scope.status == "cancelled"

    @property
    def ready(self) -> bool | None:
        """None if it is cancelled, or if nothing known stands in the way but its state then is not known."""
        is_unknown = self.cancelled or (self.scope.kind == "workflow" and self.scope.state is None)
        return False if self.obstacles else None if is_unknown else True


def find_obstacles(judge: "Judge", scope: Scope, now: datetime) -> list[Obstacle]:
    """All that is wrong in a scope, gravest reason first."""
    found, evidence = [*_of_files(judge, scope)], judge.tasks(scope)
    for task in scope.tasks:
        found += _of_task(scope, task, evidence[task.id])
    if scope.state:
        cycle = 1 + sum(each.cycle - 1 for each in evidence.values())
        found += _of_workflow(judge, scope, scope.state, cycle)
    if waivers := judge.records(scope).waivers:
        from contextkit.evidence.waivers import with_waivers

        found = with_waivers(found, waivers, now)
    order = list(REASONS)
    return sorted(found, key=lambda obstacle: order.index(obstacle.reason))


def _of_files(judge: "Judge", scope: Scope) -> Iterator[Obstacle]:
    problems = [f for f in errors_in(scope.findings) if f.path in scope.unreadable]
    # A sign-off follows from the verdict and is no part of it.
    problems += [f for f in judge.records(scope).problems if SIGNOFF_FILES not in f.path]
    for finding in problems:
        yield Obstacle("unreadable", None, None, finding.path, str(finding), *remedies.unreadable(finding))
    if scope.store and not scope.tasks:
        yield Obstacle("no-tasks", None, None, "", "the task store is empty", *remedies.no_tasks(scope))
    for task_id, ref, file in judge.reports(scope):
        if file is None:
            cycle = judge.tasks(scope)[task_id].cycle if task_id else None
            remedy = remedies.mend_report(scope, task_id)
            yield Obstacle("missing-report", task_id, cycle, ref, f"{ref}: no such file", *remedy)


def _of_task(scope: Scope, task: Task, evidence: TaskEvidence) -> Iterator[Obstacle]:
    grade, references, cycle = evidence
    if where := _WHERE.get(task.status):
        yield Obstacle("open-tasks", task.id, cycle, "", f"is {where}", *remedies.open_task(scope, task))
    elif grade in ("broken", "reused"):
        bad = [each for each in references if (each.breaks if grade == "broken" else each.old)]
        for each, remedy in remedies.replacements(scope, task.id, bad):
            yield Obstacle(f"{grade}-evidence", task.id, cycle, each.ref, described(each), *remedy)
    elif grade == "unproven":
        detail = "; ".join(map(described, references)) or "it cites nothing"
        yield Obstacle("unproven-evidence", task.id, cycle, "", detail, *remedies.add_proof(scope, task.id))


def _of_workflow(judge: "Judge", scope: Scope, state: WorkflowState, cycle: int) -> Iterator[Obstacle]:
    for blocker in state.blockers:
        yield Obstacle("blockers", None, None, blocker, blocker, *remedies.unblock(scope))
    if state.qa.status == "failed":
        detail = "the workflow's QA status is failed"
        yield Obstacle("qa-failed", None, cycle, "qa.status", detail, *remedies.redo_qa(scope))
    ref, references = state.last_report_ref, judge.qa(scope)
    if ref and judge.report_file(scope, ref) and (report := judge.reference(scope, ref)).kind == "failed":
        yield Obstacle("qa-failed", None, cycle, ref, described(report), *remedies.mend_report(scope, None))
    if state.status == "done" and state.qa.status == "pending":
        detail = "the workflow is marked done, but its QA is pending"
        yield Obstacle("qa-unproven", None, cycle, "", detail, *remedies.redo_qa(scope))
    elif state.qa.status == "passed" and all(each.kind == "empty" or each.old for each in references):
        detail = "QA is marked passed, but " + ("; ".join(map(described, references)) or "cites nothing")
        yield Obstacle("qa-unproven", None, cycle, "", detail, *remedies.add_proof(scope, None))
    for each, remedy in remedies.replacements(scope, None, [each for each in references if each.breaks]):
        yield Obstacle("broken-evidence", None, cycle, each.ref, f"QA cites {described(each)}", *remedy)


def described(reference: Reference) -> str:
    """A reference and its cause, as one line."""
    return ": ".join(filter(None, (reference.ref, reference.short_cause)))
