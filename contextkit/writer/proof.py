"""Offers evidence: copies files into a scope, and refuses what the gate would fail.

Every judgement is the shared `Judge`'s, made on the scope as it will be once the change is written.
"""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from contextkit.evidence import Judge
from contextkit.evidence.grading import TaskEvidence
from contextkit.evidence.kinds import Reference
from contextkit.loading.layout import MAX_FILE_BYTES
from contextkit.loading.scopes import Scope
from contextkit.models.tasks import altered
from contextkit.writer import inputs
from contextkit.writer.core.commit import fingerprinted
from contextkit.writer.core.refusals import Refused
from contextkit.writer.rules.tasks import HOW_TO_PROVE, find_task
from contextkit.writer.scopes import Current, ScopeChange, changed_scope


@dataclass(frozen=True)
class Offer:
    """References as they are to be stored, and the copies that they name, by path from the scope's folder."""

    refs: tuple[str, ...]
    copies: dict[str, bytes]


def offer(current: Current, refs: Sequence[str], attach: Sequence[Path], task_id: str | None = None) -> Offer:
    """Attach the given files, and each test runner's file that ``refs`` cite from outside the scope.

    One that is old for the task keeps its name, so that a copy never makes old evidence new. A file of the
    scope that is new only by git's word is copied too, since a squash merge erases the commit that shows it.
    """
    judge, copies = Judge(current.layout), {}

    def copy(file: Path, data: bytes) -> str:
        name = f"reports/{fingerprinted(Path(_portable(file)), data)}"
        copies[name] = data
        return name

    def kept(ref: str) -> str:
        found = _as_offered(judge, current, task_id, ref)
        file = Path(found.file or current.folder)
        is_own = file.is_relative_to(current.folder)
        if file.is_file() and (found.rewritten if is_own else found.is_runner_file and not found.old):
            return copy(file, judge.files.read(str(file))) + _words_after(ref, file.name)
        return ref

    cited, own = list(map(kept, refs)), (current.folder / "reports").resolve()
    for given in attach:
        file = given if given.exists() else current.layout.root / given
        data, real = _read(file, given), file.resolve()
        is_report = real.is_relative_to(own)
        cited.append(kept(f"reports/{real.relative_to(own).as_posix()}") if is_report else copy(file, data))
    return Offer(tuple(dict.fromkeys(cited)), copies)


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
    """Refuse an amendment that cites a failure for finished work, or leaves proven work unproven."""
    if task_id is None:
        judge, after = foresee(current, change)
        return _check_qa(current, judge.qa(after), added)
    before, graded = (_task_evidence(current, each, task_id) for each in (ScopeChange(), change))
    given = tuple(each for each in graded.references if each.ref in added)
    # A task with several faults can be mended one step at a time.
    was_sound = before.grade in ("verified", "asserted")
    if was_sound or any(each.kind == "failed" and each.breaks for each in given):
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
        if all(each.kind == "empty" for each in references):
            raise Refused(
                "evidence_required", "QA that passed needs evidence. Give some with --attach or --add"
            )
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
        raise Refused(
            "evidence_required", f"task {task_id} needs fresh evidence to be done. {causes}. {HOW_TO_PROVE}"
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
    return [
        *warnings,
        *(f"waived: {o}" for o in verdict.waived),
    ]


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
            warnings.append(f"the evidence {each.ref!r} proves nothing: {each.cause}")
        elif each.rewritten:
            warnings.append(
                f"only git shows that {each.path} is new, and a squash merge hides that. Use --attach"
            )
        elif each.path in ignored:
            warnings.append(f"git ignores {each.path}, so CI will not see it. Add it with `git add --force`")
        elif each.path and os.path.isabs(each.written or ""):
            warnings.append(f"CI will not find {each.ref!r}, an absolute path. Cite it as {each.path}")
    return warnings


def _breaks(reference: Reference, evidence: TaskEvidence) -> bool:
    return evidence.grade == "broken" and reference.breaks


def _causes(references: Iterable[Reference]) -> str:
    return "; ".join(f"{each.ref!r}: {each.cause}" for each in references)


def _as_offered(judge: Judge, current: Current, task_id: str | None, ref: str) -> Reference:
    if task_id is None:
        return judge.reference(current.scope, ref)
    task = altered(find_task(current.store, task_id)[1], evidence_refs=(ref,))
    return judge.task(current.scope, task, current.store.histories()[task_id]).references[0]


def _read(file: Path, given: Path) -> bytes:
    if not file.is_file():
        inputs.invalid("attach", f"{given} is not a file")
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        inputs.invalid("attach", f"{given} cannot be read: {error.strerror}")
    if len(data) > MAX_FILE_BYTES:
        inputs.invalid("attach", f"{given} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data


def _portable(file: Path) -> str:
    """A name that every system takes, and that reads as one word in a reference."""
    stem, suffix = (re.sub("[^A-Za-z0-9_]+", "-", part).strip("-") for part in (file.stem, file.suffix))
    return (stem[:60] or "file") + (f".{suffix[:10]}" if suffix else "")


def _words_after(ref: str, name: str) -> str:
    """What a reference says after its path, such as ``::test_half_up``."""
    rest = ref.partition(name)[2]
    return rest if re.match(r"[\s:#]", rest) else ""
