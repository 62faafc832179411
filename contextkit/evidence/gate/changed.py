"""The scopes whose closeout a branch has changed."""

from datetime import UTC, datetime

from contextkit.evidence import Judge
from contextkit.evidence.gate.inspection import Inspection
from contextkit.memory.loading import Scope, load_snapshot
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.support.text import without_crlf


def changed_scopes(root: StrPath | None, base: str) -> list[str]:
    """The ids of the scopes that differ from the merge base with ``base``.

    A scope differs when an authority or a report file does, or when a reference now reads otherwise.
    """
    from contextkit.evidence.gate.base import merge_base

    present = Inspection(load_snapshot(root), datetime.now(UTC))
    with merge_base(present, base) as branch:
        then, now = branch.past.judge, present.judge
        same = {new.id for old, new in branch.kept if _substance(then, old) == _substance(now, new)}
    return [scope.id for scope in present.scopes if scope.id not in same and scope.id not in branch.untouched]


def _substance(judge: Judge, scope: Scope) -> object:
    references = [
        *(each for task in judge.tasks(scope).values() for each in task.references),
        *judge.qa(scope),
    ]
    readings = [(each.kind, each.fresh, each.outcome) for each in references]
    folder = judge.files.find(scope.place.folder, "reports")
    files = judge.files.under(folder.path) if folder and folder.kind == "folder" else ()
    contents = {name: _content(judge, entry.path) for name, entry in files}
    return scope.path, scope.store, scope.state, scope.definition, scope.batch, readings, contents


def _content(judge: Judge, file: str) -> int | None:
    try:
        return hash(without_crlf(judge.files.read(file)))
    except InvalidAuthority:
        return None
