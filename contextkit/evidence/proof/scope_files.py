"""The files that a scope holds or cites, found without reading any result."""

from collections.abc import Iterable

from contextkit.evidence.judge import Judge
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.runs import EVIDENCE

FOLDERS = ("reports", EVIDENCE)
"""The folders of a scope in which every result is read, cited or not."""


def files_of(judge: Judge, scope: Scope, refs: Iterable[str]) -> set[str]:
    """The absolute paths of a scope's reports, records and attachments, and of the files of ``refs``."""
    folders = filter(None, (judge.files.find(scope.place.folder, name) for name in FOLDERS))
    entries = [each for f in folders if f.kind == "folder" for _, each in judge.files.under(f.path)]
    for ref in refs:
        entries += judge.classifier.entries(scope.place.folder, ref)
    return {each.path for each in entries if each.kind == "file"}


def ever_cited(judge: Judge, scope: Scope) -> set[str]:
    """Each reference of a scope's tasks, events, amendments and QA."""
    refs = {ref for task in scope.tasks for ref in task.evidence_refs}
    refs.update(ref for event in scope.events for ref in event.evidence_refs)
    refs.update(scope.qa_refs)
    for _, amendment in judge.records(scope).amendments:
        refs.update(amendment.added, amendment.removed)
    return refs
