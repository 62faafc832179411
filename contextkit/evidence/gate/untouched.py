"""The scopes that a branch has left alone. Their problems are old, so the base need not be read for them.

A scope is untouched when git shows no change in its folder, and all that it cites elsewhere reads the same at
the base. Where that is not certain it counts as touched, which costs only time. This pays where tasks cite
result files, since none of theirs is parsed a second time.
"""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath

from contextkit.evidence import Judge
from contextkit.evidence.gate.inspection import Inspection
from contextkit.memory.git import Repository
from contextkit.memory.history.checkout import CommitLayout
from contextkit.memory.loading import Scope
from contextkit.memory.loading.layout import MARKER, MEMORY
from contextkit.memory.loading.leftovers import left_behind
from contextkit.memory.models.findings import errors_in

# This index is made from every package, so it can only be judged with all of them in place.
_REGISTRY = f"{MEMORY}/work-context-registry.json"


def with_the_same_files(present: Inspection, repository: Repository, commit: str, head: str) -> list[Scope]:
    """The valid scopes whose folders are as ``commit`` has them, both in ``head`` and on disk."""
    snapshot = present.snapshot
    errors = errors_in(snapshot.findings)
    committed = [
        scope
        for scope in snapshot.scopes
        if (folder := repository.entry(commit, scope.path)) and folder == repository.entry(head, scope.path)
    ]
    stored = repository.files(commit, MEMORY) if committed else {}
    if (
        not stored
        or _REGISTRY in stored
        or any(entry.is_link for entry in stored.values())
        or any(repository.entry(side, MARKER) for side in (commit, head))
        or os.path.realpath(snapshot.layout.memory) != str(snapshot.layout.root / MEMORY)
        or any(found.code == "duplicate-id" for found in errors)
    ):
        return []
    changed = [*repository.uncommitted(MEMORY), *(found.path for found in errors)]
    touched = {str(each) for path in map(PurePosixPath, changed) for each in (path, *path.parents)}
    touched |= {scope.path for _, scope in left_behind(snapshot)}
    return [
        scope
        for scope in committed
        if scope.path not in touched
        and not (present.judge.records(scope).errors or present.since_signoff(scope))
    ]


def with_the_same_evidence(present: Inspection, scopes: Iterable[Scope], copy: CommitLayout) -> list[Scope]:
    """Those whose references to other places read the same in ``copy``, where their folders are empty."""
    earlier = Judge(copy)

    def reads_the_same(scope: Scope) -> bool:
        # The scope's own folder did not answer these references, so a place beside it reads them the same.
        beside = replace(scope, place=replace(scope.place, folder=f"{copy.root / scope.path}~", twin=None))
        tasks = present.judge.tasks(scope).values()
        cited = [(each, task.cycle) for task in tasks for each in task.references]
        for each, cycle in (*cited, *((each, 1) for each in present.judge.qa(scope))):
            is_own = f"{each.path}/".startswith(f"{scope.path}/")
            if is_own and " " not in each.ref:
                continue
            then = earlier.reference(beside, each.ref)
            # A reference shows only its first failure, and its words or its folder may have more.
            if "failed" in (each.kind, then.kind) and (each.path or then.path):
                return False
            is_same = (then.kind, then.path, then.outcome) == (each.kind, each.path, each.outcome)
            # After a rejection, any change to a file can decide whether it is old.
            if not is_own and (not is_same or (each.path and cycle > 1)):
                return False
        return True

    same = list(filter(reads_the_same, scopes))
    if copy.checkout.missed:  # What a submodule had is not known.
        return []
    # A folder that a reference has looked into is no longer empty, and will be loaded.
    return [scope for scope in same if not os.listdir(copy.root / scope.path)]
