"""What ``check --base`` shows: the failures, doubts and warnings that a branch brings."""

from dataclasses import replace

from contextkit.evidence.gate.branch_notes import notes, summarise, without_self_waivers
from contextkit.evidence.gate.debts import places, sort_failures
from contextkit.evidence.gate.doubts import new_doubts
from contextkit.evidence.gate.inspection import (
    Inspection,
)
from contextkit.evidence.gate.merge_base import Branch, merge_base
from contextkit.evidence.gate.result import BranchComparison, Inspected, by_waiver
from contextkit.evidence.gate.rewrites import rewrites
from contextkit.evidence.gate.untouched import are_quick_to_judge


def inspect_branch(present: Inspection, base: str, *, judge_all: bool, count_old: bool) -> Inspected:
    """What is new since the merge base. With ``judge_all``, no untouched scope is left out."""
    with merge_base(present, base) as branch:
        return _compared(branch if judge_all else _narrowed(branch, count_old))


def _narrowed(branch: Branch, count_old: bool) -> Branch:
    """The branch, with the scopes that it left alone unjudged. One that is asked about by name is judged."""
    present = branch.present
    unjudged = branch.unchanged.difference(present.named or ())
    if count_old and are_quick_to_judge(present.judge, (s for s in present.scopes if s.id in unjudged)):
        return branch
    return replace(branch, present=replace(present, unjudged=unjudged))


def _compared(branch: Branch) -> Inspected:
    present = branch.present
    failures, waived = by_waiver(without_self_waivers(branch, present.problems))
    doubts, accepted = by_waiver(new_doubts(branch))
    debts = sort_failures(branch, failures)
    summary = summarise(branch, old=len(places(branch, debts.old)), fixed=len(places(branch, debts.fixed)))
    settled = {(each.rule, each.place) for each in accepted}
    warnings = [note for note in notes(branch) if (note.rule, note.place) not in settled]
    return Inspected(
        present,
        [*debts.new, *rewrites(branch)],
        waived + accepted,
        doubts,
        [*warnings, *debts.warnings, *present.warnings()],
        BranchComparison(
            branch.ref, branch.commit, summary, debts.old, debts.fixed, sorted(present.unjudged)
        ),
        branch.closed,
        debts.grades,
    )
