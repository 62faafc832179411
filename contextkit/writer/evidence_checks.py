"""Refuses what the gate would fail, and warns of evidence that proves nothing.

Every judgement is the shared `Judge`'s, made on the scope as it will be once the change is written.
"""

import os
from collections.abc import Iterable, Sequence

from contextkit.evidence import Judge
from contextkit.evidence.closeout import problems_of, verdict_of
from contextkit.evidence.grading import COVERED, TaskEvidence
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.queries import reasons_against
from contextkit.evidence.references import Reference
from contextkit.evidence.remedies import for_ignored
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.runs import EVIDENCE, is_run_record
from contextkit.memory.models.tasks import Task
from contextkit.support.quoting import command_line
from contextkit.support.refusals import Refused
from contextkit.support.text import name_some
from contextkit.writer.attachments import NewEvidence
from contextkit.writer.rules.tasks import HOW_TO_PROVE, Move, move
from contextkit.writer.scopes import Current, ScopeChange, after_change, changed_scope

_HOW_TO_COMPLETE = "Complete it with other --evidence or --report"
_HOW_TO_RETEST = (
    "Run the tests again with `contextkit prove`, which records when they ran. Or "
    "give the run's closing line with --evidence, or with --add in an amendment"
)


def check_move(new: NewEvidence, change: ScopeChange) -> list[str]:
    """Refuse a move to done that the gate would fail, and warn of evidence that proves nothing."""
    judge, after = _after(new.current, change)
    evidence = _graded(new, judge, after)
    _require_proof(new.task_id, evidence)
    if evidence.grade and new.task_id:
        _refuse_dropped_tests(judge, after, new.task_id, new.current)
    relevant = [each for each in evidence.references if each.ref in new.refs or _breaks(each, evidence)]
    return _warnings(new.current, relevant)


def check_amendment(new: NewEvidence, change: ScopeChange) -> list[str]:
    """Refuse an amendment of a done task that cites a failure, or leaves it without fresh evidence."""
    before, graded = (_graded(new, *_after(new.current, each)) for each in (ScopeChange(), change))
    given = [each for each in graded.references if each.ref in new.refs]
    # A task with several faults can be fixed one step at a time.
    was_covered = before.grade in COVERED
    fixes_nothing = given and graded.grade in ("reused", "unproven")
    if was_covered or fixes_nothing or any(each.kind == "failed" and each.breaks for each in given):
        _require_proof(new.task_id, graded)
    warnings = _warnings(new.current, given)
    if graded.grade in ("broken", "reused", "unproven"):
        warnings.append(f"{new.task_id} is graded {graded.grade}, which fails the gate")
    return warnings


def check_qa(new: NewEvidence, change: ScopeChange) -> list[str]:
    """Refuse an amendment that leaves passed QA with a failure or no proof, and return warnings for any."""
    judge, after = _after(new.current, change)
    references = judge.qa(after)
    given = [each for each in references if each.ref in new.refs]
    if new.current.state.qa.status == "passed":
        if failures := [each for each in given if each.kind == "failed"]:
            raise Refused("failed_evidence", f"QA that passed cannot cite a failure. {_causes(failures)}")
        if all(each.proves_nothing for each in references):
            causes = f"{_causes(references)}. " if references else ""
            message = f"QA that passed needs evidence. {causes}Give some with --attach or --add"
            raise Refused("evidence_required", message)
    return _warnings(new.current, given)


def check_closeout(new: NewEvidence, change: ScopeChange) -> list[str]:
    """Refuse a completion while the closeout has a reason. Warn of what does not forbid it."""
    current = new.current
    judge, after = _after(current, change)
    verdict, warnings = verdict_of(judge, after, current.now), _warnings(current, judge.qa(after))
    is_skipped = after.state is not None and after.state.qa.status == "skipped"
    # With no task and QA skipped, completing claims nothing. The Node program does the same.
    if unwaived := [p for p in verdict.obstacles if not (p.reason == "no-tasks" and is_skipped)]:
        # A remedy must be for the scope as it is now. QA and the report are the caller's to give.
        remedies = {
            (p.reason, p.task_id, p.subject): p.remedy
            for p in problems_of(judge, current.scope, current.now)
            if p.task_id or p.reason in ("unreadable", "no-tasks", "blockers")
        }
        message = "the workflow is not ready to close:\n"
        for p in unwaived:
            remedy = remedies.get((p.reason, p.task_id, p.subject), _HOW_TO_COMPLETE)
            message += f"  {p}\n    {remedy}\n"
        message += "To accept a known problem instead, see `contextkit waive --help`."
        raise Refused(unwaived[0].reason.replace("-", "_"), message)
    if verdict.obstacles:
        warnings.append(
            "the workflow has no tasks, which fails the gate unless `contextkit waive` accepts no-tasks"
        )
    warnings += [f"waived: {p}" for p in verdict.waived]
    warnings += ["QA was skipped"] if is_skipped else []
    empty = [name for name in ("prd.md", "spec.md") if judge.reference(after, name).kind == "empty"]
    return warnings + [f"{name} was never filled in" for name in empty]


def _after(current: Current, change: ScopeChange) -> tuple[Judge, Scope]:
    """The scope after a change, and a judge that sees the report files that the change adds."""
    planned = {current.folder / name: data for name, data in change.reports.items()}
    return Judge(current.layout, planned=planned, parsed=current.parsed), changed_scope(current, change)[0]


def _graded(new: NewEvidence, judge: Judge, after: Scope) -> TaskEvidence:
    """The task's references and grade after a change."""
    task = next(task for task in after.tasks if task.id == new.task_id)
    return judge.task(after, task, after.histories()[task.id])


def _require_proof(task_id: str | None, evidence: TaskEvidence) -> None:
    """Refuse a done task's evidence if it shows a failure or nothing fresh. A path may yet come to exist."""
    references = evidence.references
    if failures := [each for each in references if each.kind == "failed" and _breaks(each, evidence)]:
        message = f"task {task_id} cannot be done on a failure. {_causes(failures)}"
        raise Refused("failed_evidence", f"{message}. Fix it and cite a passing run, or reject the task")
    if evidence.grade in ("reused", "unproven", "migrated"):
        untimed = [each for each in references if each.file and not (each.outcome and each.outcome.started)]
        advice = _HOW_TO_RETEST if any(each.old for each in untimed) else HOW_TO_PROVE
        message = f"task {task_id} needs fresh evidence to be done. {_causes(references)}. {advice}"
        raise Refused("evidence_required", message)
    if evidence.grade_without_history != evidence.grade:
        again = name_some([each.ref for each in references if each.rewritten])
        risk = "Only git's log shows that it is new, and a squash merge would erase that"
        message = f"task {task_id} cites {again} again. {risk}. Give the new file with --attach"
        raise Refused("evidence_required", message)


def _refuse_dropped_tests(judge: Judge, after: Scope, task_id: str, current: Current) -> None:
    """Refuse to close a task while a test that failed in its work, cited or not, has not passed since."""
    for problem in reasons_against(judge, after, current.now, [task_id]):
        if not problem.waiver:
            waive = command_line(
                "waive", scope=after.id, task=task_id, rule=problem.rule, reason="WHY", actor="NAME"
            )
            message = (
                f"task {task_id} cannot be done: {problem.detail}. Make it pass, and prove the task again"
            )
            raise Refused("dropped_test", f"{message}. If the test is rightly gone, a lead can run `{waive}`")


def dropped_tests_if_closed(current: Current, task: Task) -> list[Problem]:
    """The tests that would keep an open task from being done on its last passing run, for `waive`."""
    if task.status not in ("working", "testing"):
        return []
    judge, scope = Judge(current.layout), current.scope
    names = (name for name, _ in judge.files.children(str(current.folder / EVIDENCE)) if is_run_record(name))
    stored = (judge.reference(scope, f"{EVIDENCE}/{name}") for name in names)
    own = [
        each for each in stored if each.outcome and each.outcome.run and each.outcome.run.task_among([task])
    ]
    refs = [each.ref for each in own if each.kind == "result"][-1:] or ["closed"]
    for status in ("testing", "done")[task.status == "testing" :]:
        current = after_change(current, move(current, Move(task.id, status, "lead"), refs))
    return reasons_against(judge, current.scope, current.now, [task.id])


def _warnings(current: Current, references: Sequence[Reference]) -> list[str]:
    """A warning for each reference that proves nothing, or that CI will not see."""
    ignored = current.layout.ignored([each.path for each in references if each.path])
    warnings = []
    for each in references:
        if each.kind == "missing":
            advice = "The gate fails a done task that cites it. Write the file, or give one with --attach"
            warnings.append(f"the evidence {each.ref!r} proves nothing yet: {each.cause}. {advice}")
        elif each.kind in ("failed", "empty") or each.old:
            warnings.append(f"the evidence {each.ref!r} proves nothing: {each.short_cause}")
        elif each.path in ignored:
            advice = for_ignored(each.path, current.scope.path)
            warnings.append(f"git ignores {each.path}, so CI will not see it. {advice}")
        elif each.path and os.path.isabs(each.written or ""):
            warnings.append(f"CI will not find {each.ref!r}, an absolute path. Cite it as {each.path}")
    return warnings


def _breaks(reference: Reference, evidence: TaskEvidence) -> bool:
    return evidence.grade == "broken" and reference.breaks


def _causes(references: Iterable[Reference]) -> str:
    return "; ".join(f"{each.ref!r}: {each.short_cause}" for each in references)
