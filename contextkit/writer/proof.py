"""Refuses what the gate would fail, and warns of evidence that proves nothing.

Every judgement is the shared `Judge`'s, made on the scope as it will be once the change is written.
"""

import os
from collections.abc import Iterable, Sequence

from contextkit.evidence import Judge
from contextkit.evidence.grading import TaskEvidence
from contextkit.evidence.kinds import Reference
from contextkit.loading.scopes import Scope
from contextkit.writer.core.refusals import Refused
from contextkit.writer.rules.tasks import HOW_TO_PROVE, find_task
from contextkit.writer.scopes import Current, ScopeChange, changed_scope

_HOW_TO_RETEST = (
    "Run the tests again into a new file, and give that with --attach. If it comes out the same, "
    "give the run's closing line with --evidence, or with --add in an amendment"
)


def foresee(current: Current, change: ScopeChange) -> tuple[Judge, Scope]:
    """The scope after a change, and a judge that sees the report files that the change adds."""
    planned = {current.folder / name: data for name, data in change.reports.items()}
    return Judge(current.layout, planned=planned), changed_scope(current, change)[0]


def check_move(current: Current, change: ScopeChange, task_id: str, given: Sequence[str]) -> list[str]:
    """Refuse a move to done that the gate would fail, and warn of evidence that proves nothing."""
    evidence = _task_evidence(current, change, task_id)
    _require_proof(task_id, evidence)
    return doubts(
        current, [each for each in evidence.references if each.ref in given or _breaks(each, evidence)]
    )


def check_amendment(
    current: Current, change: ScopeChange, task_id: str | None, added: Sequence[str]
) -> list[str]:
    """Refuse an amendment of finished work that cites a failure, or leaves it without fresh evidence."""
    if task_id is None:
        judge, after = foresee(current, change)
        return _check_qa(current, judge.qa(after), added)
    before, graded = (_task_evidence(current, each, task_id) for each in (ScopeChange(), change))
    given = tuple(each for each in graded.references if each.ref in added)
    # A task with several faults can be mended one step at a time.
    was_sound = before.grade in ("verified", "asserted")
    mends_nothing = given and graded.grade in ("reused", "unproven")
    if was_sound or mends_nothing or any(each.kind == "failed" and each.breaks for each in given):
        _require_proof(task_id, graded)
    warnings = doubts(current, given)
    if graded.grade in ("broken", "reused", "unproven"):
        warnings.append(f"{task_id} is graded {graded.grade}, which fails the gate")
    return warnings


def _check_qa(current: Current, references: Sequence[Reference], added: Sequence[str]) -> list[str]:
    given = [each for each in references if each.ref in added]
    if current.state.qa.status == "passed":
        if failures := [each for each in given if each.kind == "failed"]:
            raise Refused("failed_evidence", f"QA that passed cannot cite a failure. {_causes(failures)}")
        if all(each.kind == "empty" or each.old for each in references):
            causes = f"{_causes(references)}. " if references else ""
            message = f"QA that passed needs evidence. {causes}Give some with --attach or --add"
            raise Refused("evidence_required", message)
    return doubts(current, given)


def _task_evidence(current: Current, change: ScopeChange, task_id: str) -> TaskEvidence:
    """A task's references and grade after a change."""
    judge, after = foresee(current, change)
    store = after.store or current.store
    return judge.task(after, find_task(store, task_id)[1], store.histories()[task_id])


def _require_proof(task_id: str, evidence: TaskEvidence) -> None:
    """Refuse a done task's evidence if it shows a failure or nothing fresh. A path may yet come to exist."""
    if failures := [
        each for each in evidence.references if each.kind == "failed" and _breaks(each, evidence)
    ]:
        message = f"task {task_id} cannot be done on a failure. {_causes(failures)}"
        raise Refused("failed_evidence", f"{message}. Fix it and cite a passing run, or reject the task")
    if evidence.grade in ("reused", "unproven", "migrated"):
        causes = _causes(evidence.references)
        advice = HOW_TO_PROVE
        if any(
            each.old and each.file and not (each.outcome and each.outcome.started)
            for each in evidence.references
        ):
            advice = _HOW_TO_RETEST
        raise Refused(
            "evidence_required", f"task {task_id} needs fresh evidence to be done. {causes}. {advice}"
        )


def check_closeout(current: Current, change: ScopeChange) -> list[str]:
    """Refuse a completion while the closeout has a reason, and name each with its remedy."""
    judge, after = foresee(current, change)
    verdict, warnings = judge.verdict(after, current.now), doubts(current, judge.qa(after))
    # With no task and QA skipped, completing claims nothing. The Node program does the same.
    claims_nothing = after.state is not None and after.state.qa.status == "skipped"
    if standing := [o for o in verdict.obstacles if not (o.reason == "no-tasks" and claims_nothing)]:
        # A remedy must name the revision that the scope has now. QA and the report are the caller's to give.
        remedies = {
            (o.reason, o.task_id, o.subject): o.remedy
            for o in judge.obstacles(current.scope, current.now)
            if o.task_id or o.reason in ("unreadable", "no-tasks", "blockers")
        }
        lines = [
            f"  {o}\n    "
            + remedies.get((o.reason, o.task_id, o.subject), "Complete it with other --evidence or --report")
            for o in standing
        ]
        lines.append("To accept a known problem instead, see `contextkit waive --help`.")
        raise Refused(
            standing[0].reason.replace("-", "_"), "\n".join(["the workflow is not ready to close:", *lines])
        )
    if verdict.obstacles:
        warnings.append(
            "the workflow has no tasks, which fails the gate unless `contextkit waive` accepts no-tasks"
        )
    return [*warnings, *(f"waived: {o}" for o in verdict.waived)]


def doubts(current: Current, references: Sequence[Reference]) -> list[str]:
    """A warning for each reference that proves nothing, or that CI will not see."""
    paths = [each.path for each in references if each.path]
    ignored = current.layout.repository.ignored(paths) if paths and current.layout.repository else set()
    warnings = []
    for each in references:
        if each.kind == "missing":
            advice = "The gate fails a done task that cites it. Write the file, or give one with --attach"
            warnings.append(f"the evidence {each.ref!r} proves nothing yet: {each.cause}. {advice}")
        elif each.kind in ("failed", "empty") or each.old:
            warnings.append(f"the evidence {each.ref!r} proves nothing: {each.short_cause}")
        elif each.rewritten:
            warnings.append(
                f"only git shows that {each.path} is new, and a squash merge hides that. Use --attach"
            )
        elif each.path in ignored:
            is_own = str(each.path).startswith(f"{current.scope.path}/")
            advice = "Add it with `git add --force`" if is_own else "Cite a copy with --attach"
            warnings.append(f"git ignores {each.path}, so CI will not see it. {advice}")
        elif each.path and os.path.isabs(each.written or ""):
            warnings.append(f"CI will not find {each.ref!r}, an absolute path. Cite it as {each.path}")
    return warnings


def _breaks(reference: Reference, evidence: TaskEvidence) -> bool:
    return evidence.grade == "broken" and reference.breaks


def _causes(references: Iterable[Reference]) -> str:
    return "; ".join(f"{each.ref!r}: {each.short_cause}" for each in references)
