"""Evidence in a submodule whose commit at the base this clone lacks, as a shallow one does.

It reads as missing at the base, which would excuse any failure of today.
"""

import os
import shlex
from pathlib import PurePosixPath

from contextkit.evidence import Judge
from contextkit.evidence.closeout import GRADE_REASONS
from contextkit.evidence.gate.merge_base import Branch
from contextkit.evidence.problems import Problem
from contextkit.memory.history.checkout import CommitLayout


def known_failures(branch: Branch) -> tuple[list[Problem], list[Problem]]:
    """The failures of the base that rest on no such submodule, and a warning for each that is cited."""
    if not (branch.is_read and isinstance(base := branch.before.layout, CommitLayout)):
        return [], []
    failures, missed = [p for p in branch.past.problems if not p.waiver], base.checkout.missed
    hidden = {(path, commit) for path, commit in set(missed) if _has_changed(branch, base, path)}
    scopes = {scope.id: scope for scope in branch.before.scopes}

    def is_unknown(problem: Problem) -> bool:
        if not hidden or problem.rule not in (*GRADE_REASONS, "qa-unproven", "missing-report"):
            return False
        scope, judge = scopes[problem.scope or ""], branch.old_judge
        cited = judge.tasks(scope)[problem.task_id].references if problem.task_id else judge.qa(scope)
        # A fresh judge has listed no folder, so the copy sees all that these references lead through.
        judge, start = Judge(base), len(missed)
        refs = [problem.subject] if problem.subject else [each.ref for each in cited]
        kinds = {judge.reference(scope, ref).kind for ref in refs}
        return kinds != {"failed"} and not hidden.isdisjoint(missed[start:])

    warnings = [_warning(branch, base, *each) for each in sorted(hidden)]
    return [problem for problem in failures if not is_unknown(problem)], warnings


def _has_changed(branch: Branch, base: CommitLayout, path: str) -> bool:
    """One that neither side can read is like an unreadable file: old while it is unchanged."""
    repository, present = base.repository, branch.after.layout
    if os.path.lexists(present.root / path / ".git"):
        return True
    head, top = present.commit or repository.commit("HEAD"), _outermost(branch, base, path)
    if repository.entry(branch.commit, top) != repository.entry(head, top):
        return True
    return bool(present.repository and present.repository.uncommitted(top))


def _outermost(branch: Branch, base: CommitLayout, path: str) -> str:
    """A commit records only the outermost of nested submodules."""
    folders = (path, *map(str, PurePosixPath(path).parents))
    return next(folder for folder in folders if base.repository.entry(branch.commit, folder))


def _warning(branch: Branch, base: CommitLayout, path: str, commit: str) -> Problem:
    origin = branch.after.layout.origin
    fetch = f"`{shlex.join(['git', '-C', path, 'fetch', 'origin', commit])}`"
    if not os.path.lexists(origin / path / ".git"):
        fetch = f"`git submodule update --init --recursive` and {fetch}"
    is_there = (origin / _outermost(branch, base, path)).is_dir()
    advice = f"Fetch it with {fetch}" if is_there else "The branch has moved or removed the submodule"
    detail = (
        f"this clone lacks the submodule {path} as the base had it, so any problem with evidence there is new"
    )
    return Problem("history-unknown", f"{detail}. {advice}")
