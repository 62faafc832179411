"""Whether a scope is ready to close: what stands in the way, and how to fix each thing."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import partial
from typing import TYPE_CHECKING

from contextkit.evidence import remedies
from contextkit.evidence.grading import TaskEvidence
from contextkit.evidence.judge import Judge
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.queries import doubts_of, reasons_of
from contextkit.evidence.proof.rule_catalog import DOUBTS, TEST_REASONS
from contextkit.evidence.references import Reference
from contextkit.evidence.waivers import with_waivers
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.findings import errors_in
from contextkit.memory.models.records import Signoff, model_for
from contextkit.memory.models.tasks import Task
from contextkit.memory.models.times import WIDEST_OFFSET
from contextkit.memory.models.workflows import WorkflowState

if TYPE_CHECKING:
    from contextkit.evidence.results import Outcome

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
    **TEST_REASONS,
    "missing-report": "A cited report is missing",
}
GRADE_REASONS = ("broken-evidence", "reused-evidence", "unproven-evidence")
_QA_STATUS = "qa.status"
_FAILED_COUNT = re.compile(r"\b([0-9]{1,9}) (?:fail|error)")
_MOST_COUNTED = 100
_EARLIEST_ZONE = timezone(WIDEST_OFFSET)
_STATE_KEYS = {"blockers": "blockers", "missing-report": "lastReportRef"}
_WHERE = {
    "backlog": "in the backlog",
    "working": "in progress",
    "testing": "in testing",
    "blocked": "blocked",
}


@dataclass(frozen=True, slots=True)
class Verdict:
    """A scope is ready when nothing stands in its way, whether or not it is marked done.

    Attributes:
        scope: The scope, as it was judged.
        obstacles: What stands in the way, gravest reason first.
        waived: What would stand in the way but for a waiver.
    """

    scope: Scope
    obstacles: tuple[Problem, ...]
    waived: tuple[Problem, ...] = ()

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


def verdict_of(judge: Judge, scope: Scope, now: datetime) -> Verdict:
    """Whether a scope is ready to close, and if not, why."""
    found = [] if scope.status == "cancelled" else problems_of(judge, scope, now)
    return Verdict(scope, tuple(p for p in found if not p.waiver), tuple(p for p in found if p.waiver))


def problems_of(judge: Judge, scope: Scope, now: datetime) -> list[Problem]:
    """All that is wrong in a scope, even a cancelled one, gravest first. What is waived has its waiver."""
    return judge.once(scope, ("problems", now), lambda: _find_problems(judge, scope, now))


def waivable(judge: Judge, scope: Scope, now: datetime) -> list[Problem]:
    """All that a scope's waivers may accept: its problems, and the doubts about the tasks that they name."""
    doubted = {waiver.task_id or "" for _, waiver in judge.records(scope).waivers if waiver.rule in DOUBTS}
    return [*problems_of(judge, scope, now), *doubts_of(judge, scope, now, doubted)]


def withdrawable(judge: Judge, scope: Scope, task: Task) -> list[Problem]:
    """The failing results that would keep an open task from being done. A waiver withdraws them."""
    evidence = judge.tasks(scope)[task.id]
    failures = () if evidence.grade else evidence.failures
    return [_with_faults(judge, scope, each) for each in _of_failures(scope, task, evidence.cycle, failures)]


def _find_problems(judge: Judge, scope: Scope, now: datetime) -> list[Problem]:
    found, evidence = [*_of_files(judge, scope)], judge.tasks(scope)
    for task in scope.tasks:
        found += _of_task(scope, task, evidence[task.id])
    found += reasons_of(judge, scope)
    if scope.state:
        cycle = 1 + sum(each.cycle - 1 for each in evidence.values())
        found += _of_workflow(judge, scope, scope.state, cycle)
    found = [_with_faults(judge, scope, problem) for problem in found]
    if waivers := judge.records(scope).waivers:
        found = with_waivers(found, [waiver for _, waiver in waivers], now)
    order = list(REASONS)
    return sorted(found, key=lambda problem: order.index(problem.rule))


def _problem(
    scope: Scope,
    task_id: str | None,
    cycle: int | None,
    rule: str,
    detail: str,
    remedy: remedies.Remedy,
    subject: str = "",
) -> Problem:
    """A problem, with the file and the key that a reader should look at."""
    file, key = scope.store_file, "tasks"
    if task_id is None and rule != "no-tasks":
        file, key = "workflow-state.json", _STATE_KEYS.get(rule, "qa")
    path = subject if rule == "unreadable" else f"{scope.path}/{file}"
    return Problem(
        rule,
        detail,
        *remedy,
        scope=scope.id,
        task_id=task_id,
        cycle=cycle,
        subject=subject,
        path=path,
        key=key,
    )


def _with_faults(judge: Judge, scope: Scope, problem: Problem) -> Problem:
    """Say what is wrong with a broken reference. It may name several files, or a folder of them."""
    if problem.rule not in ("broken-evidence", "qa-failed") or problem.subject == _QA_STATUS:
        return problem
    cited = judge.reference(scope, problem.subject)
    if cited.kind == "missing":
        return replace(problem, faults=("missing",))
    parts = [cited, *judge.named_files(scope, cited.ref)]
    if cited.file and os.path.isdir(cited.file):
        inside = (judge.reference(scope, entry.path) for _, entry in judge.files.children(cited.file))
        parts += [each for each in inside if each.is_runner_file]
    runs = [each.outcome for each in parts if each.kind == "failed"]
    faults = {fault for run in runs for fault in (_faults_of(run) if run else ["failed"])}
    starts = (run.started for run in runs if run and run.started)
    since = max((at if at.tzinfo else at.replace(tzinfo=_EARLIEST_ZONE) for at in starts), default=None)
    return replace(problem, faults=tuple(sorted(faults)), since=since)


def _faults_of(run: "Outcome") -> list[str]:
    """A fault for each test that failed. Where they have no names, they go by their number."""
    if named := run.tests.having("failed"):
        return [f"failed: {test}" for test in named]
    count = run.failed or sum(map(int, _FAILED_COUNT.findall(run.cause)))
    return ["failed", *(f"failed: at least {n}" for n in range(2, min(count, _MOST_COUNTED) + 1))]


def _of_files(judge: Judge, scope: Scope) -> Iterator[Problem]:
    errors = [f for f in errors_in(scope.findings) if f.path in scope.unreadable]
    # A sign-off follows from the verdict and is no part of it.
    errors += [f for f in judge.records(scope).errors if model_for(f.path) is not Signoff]
    for error in errors:
        yield _problem(scope, None, None, "unreadable", str(error), remedies.unreadable(error), error.path)
    if scope.store and not scope.tasks:
        yield _problem(scope, None, None, "no-tasks", "the task store is empty", remedies.no_tasks(scope))
    for task_id, ref, file in judge.reports(scope):
        if file is None:
            cycle = judge.tasks(scope)[task_id].cycle if task_id else None
            remedy = remedies.fix_report(scope, task_id)
            yield _problem(scope, task_id, cycle, "missing-report", f"{ref}: no such file", remedy, ref)


def _of_task(scope: Scope, task: Task, evidence: TaskEvidence) -> Iterator[Problem]:
    grade, references = evidence.grade, evidence.references
    problem = partial(_problem, scope, task.id, evidence.cycle)
    yield from _of_failures(scope, task, evidence.cycle, evidence.withdrawn)
    if where := _WHERE.get(task.status):
        yield problem("open-tasks", f"is {where}", remedies.open_task(scope, task))
    elif grade in ("broken", "reused"):
        bad = [each for each in references if (each.breaks if grade == "broken" else each.old)]
        for each, remedy in remedies.replacements(scope, task.id, bad, task.evidence_refs):
            yield problem(f"{grade}-evidence", described(each), remedy, each.ref)
    elif grade == "unproven":
        detail = "; ".join(map(described, references)) or "it cites nothing"
        yield problem("unproven-evidence", detail, remedies.add_proof(scope, task.id))


def _of_failures(scope: Scope, task: Task, cycle: int, failures: Sequence[Reference]) -> Iterator[Problem]:
    for each, remedy in remedies.replacements(scope, task.id, failures, task.evidence_refs):
        yield _problem(scope, task.id, cycle, "broken-evidence", described(each), remedy, each.ref)


def _of_workflow(judge: Judge, scope: Scope, state: WorkflowState, cycle: int) -> Iterator[Problem]:
    for blocker in state.blockers:
        yield _problem(scope, None, None, "blockers", blocker, remedies.unblock(scope), blocker)
    ref, references, problem = state.last_report_ref, judge.qa(scope), partial(_problem, scope, None, cycle)
    if state.qa.status == "failed":
        yield problem("qa-failed", "the workflow's QA status is failed", remedies.redo_qa(scope), _QA_STATUS)
    if ref and (file := judge.report_file(scope, ref)):
        report = judge.reference(scope, file)._replace(ref=ref)
        if rule := {"failed": "qa-failed", "missing": "missing-report"}.get(report.kind):
            yield problem(rule, described(report), remedies.fix_report(scope, None), ref)
    if state.status == "done" and state.qa.status == "pending":
        detail = "the workflow is marked done, but its QA is pending"
        yield problem("qa-unproven", detail, remedies.redo_qa(scope))
    elif state.qa.status == "passed" and all(each.proves_nothing for each in references):
        detail = "QA is marked passed, but " + ("; ".join(map(described, references)) or "cites nothing")
        yield problem("qa-unproven", detail, remedies.add_proof(scope, None))
    bad = [each for each in references if each.breaks]
    for each, remedy in remedies.replacements(scope, None, bad, state.qa.evidence_refs):
        yield problem("broken-evidence", f"QA cites {described(each)}", remedy, each.ref)


def described(reference: Reference) -> str:
    """A reference and its cause, as one line."""
    return ": ".join(filter(None, (reference.ref, reference.short_cause)))
