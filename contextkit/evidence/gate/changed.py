"""The scopes whose closeout a branch has changed."""

from contextkit.evidence import Judge
from contextkit.evidence.gate.doubts import new_doubts
from contextkit.evidence.gate.inspection import Inspection
from contextkit.evidence.gate.merge_base import merge_base
from contextkit.evidence.proof.queries import reasons_of
from contextkit.evidence.results import Outcome
from contextkit.memory.loading import Scope, load_snapshot
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.runs import EVIDENCE
from contextkit.support.text import without_crlf


def changed_scopes(root: StrPath | None, base: str, today: tuple[Outcome, ...] = ()) -> list[str]:
    """The ids of the scopes that differ from the merge base with ``base``.

    A scope differs when an authority, a report or an attachment does, or a reference now reads otherwise,
    or the branch brings a doubt about it or a test of it that fails.
    """
    snapshot = load_snapshot(root)
    with merge_base(Inspection(snapshot, Judge.of(snapshot, today)), base) as branch:
        then, now = branch.old_judge, branch.new_judge
        changed: set[str | None] = {
            p.new.id for p in branch.pairs if not p.old or _summed_up(then, p.old) != _summed_up(now, p.new)
        }
        changed |= {doubt.scope for doubt in new_doubts(branch) if not doubt.waiver}
    return [scope.id for scope in snapshot.scopes if scope.id in changed]


def _summed_up(judge: Judge, scope: Scope) -> object:
    readings = [(each.kind, each.fresh, each.outcome) for _, each in judge.cited(scope)]
    contents = {
        (place, name): _content(judge, entry.path)
        for place in ("reports", EVIDENCE)
        if (folder := judge.files.find(scope.place.folder, place)) and folder.kind == "folder"
        for name, entry in judge.files.under(folder.path)
    }
    reasons = [(each.rule, each.task_id, each.faults) for each in reasons_of(judge, scope)]
    return scope.path, scope.store, scope.state, scope.definition, scope.batch, readings, contents, reasons


def _content(judge: Judge, file: str) -> int | None:
    try:
        return hash(without_crlf(judge.files.read(file)))
    except InvalidAuthority:
        return None
