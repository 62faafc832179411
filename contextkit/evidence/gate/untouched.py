"""The scopes that a branch has left alone. Their problems are old, so neither side need be judged for them.

A scope is untouched when git shows no change in its folder, all that it cites elsewhere reads the same at the
base, and nothing that the branch did to the tests tells against it. Where that is not certain it counts as
touched, which costs only time. On an ordinary branch none of its results is read to find this out.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import PurePosixPath

from contextkit.evidence import Judge
from contextkit.evidence.gate.edits import BranchEdits
from contextkit.evidence.gate.inspection import Inspection
from contextkit.evidence.proof.queries import doubts_of, reasons_of
from contextkit.evidence.proof.scope_files import ever_cited, files_of
from contextkit.evidence.results.todays_run import ENDINGS, mentions_result
from contextkit.memory.git import Repository
from contextkit.memory.history.checkout import CommitLayout
from contextkit.memory.loading import Scope
from contextkit.memory.loading.layout import MARKER, MEMORY
from contextkit.memory.loading.merge_leftovers import leftover_folders
from contextkit.memory.models.findings import errors_in

# This index is made from every package, so it can only be judged with all of them in place.
_REGISTRY = f"{MEMORY}/work-context-registry.json"
_PLAIN_PATH = re.compile(r"\w[\w-]*(?:[./][\w-]+)*")
_QUICKLY_READ = 2 * 2**20


def with_the_same_files(present: Inspection, repository: Repository, commit: str, head: str) -> list[Scope]:
    """The valid scopes whose folders are as ``commit`` has them, both in ``head`` and on disk."""
    snapshot = present.snapshot
    errors = errors_in(snapshot.findings)
    same = _same_paths(repository, commit, head, [scope.path for scope in snapshot.scopes])
    stored = repository.files(commit, MEMORY) if same else {}
    if (
        not stored
        or _REGISTRY in stored
        or any(entry.is_link for entry in stored.values())
        or any(repository.entry(side, MARKER) for side in (commit, head))
        or os.path.realpath(snapshot.layout.memory) != str(snapshot.layout.root / MEMORY)
        or any(found.code == "duplicate-id" for found in errors)
    ):
        return []
    same -= _with_parents(found.path for found in errors)
    same -= {scope.path for _, scope in leftover_folders(snapshot)}
    return [scope for scope in snapshot.scopes if scope.path in same]


def with_the_same_evidence(judge: Judge, scopes: Sequence[Scope], copy: CommitLayout) -> list[Scope]:
    """Those whose references to other places read the same in ``copy``, where their folders are empty."""
    earlier, repository = Judge(copy, parsed=judge.parsed), judge.layout.repository
    if not (scopes and repository):
        return []
    places = [
        (each.files, base) for each in (judge, earlier) for base in (each.files.root, each.files.memory)
    ]

    def may_lead_out(ref: str) -> bool:
        """Most references are plain paths into their own scope, which this tells quickly."""
        return not _PLAIN_PATH.fullmatch(ref) or any(files.find(base, ref) for files, base in places)

    named = []
    for scope in scopes:
        refs = list(filter(may_lead_out, ever_cited(judge, scope)))
        # A scope's own folder is the same on both sides, so a place beside it finds all else that is named.
        sides = (judge, scope.place.folder), (earlier, f"{copy.root / scope.path}~")
        here, then = (_elsewhere(side, scope, folder, refs) for side, folder in sides)
        named.append((scope, here, then))
    paths = {path for _, here, _ in named for _, path in here}
    same_paths = _same_paths(repository, copy.commit or "", repository.head() or "", paths)

    def reads_the_same(scope: Scope, path: str) -> bool:
        # After a rejection, or under a sign-off, any change to a file can decide.
        if any(event.is_rejection for event in scope.events) or _has_signoff(judge, scope):
            return False
        then, now = (each.classifier.classify(each.files.root, f"./{path}") for each in (earlier, judge))
        # A folder shows only its first failure, and may have more.
        return now.kind != "failed" and (then.kind, then.outcome) == (now.kind, now.outcome)

    same = [
        scope
        for scope, here, then in named
        if here == then and all(path in same_paths or reads_the_same(scope, path) for _, path in here)
    ]
    if copy.checkout.missed:  # What a submodule had is not known.
        return []
    # A folder that a reference has looked into is no longer empty, and will be loaded.
    return [scope for scope in same if not os.listdir(copy.root / scope.path)]


def with_the_same_tests(present: Inspection, scopes: Iterable[Scope], edits: BranchEdits) -> list[Scope]:
    """Those whose tests the branch cannot have affected, or give no reason and no doubt."""
    judge, now = present.judge, present.snapshot.now
    return [
        scope
        for scope in scopes
        if not (any(task.status == "done" for task in scope.tasks) and edits.can_affect(scope))
        or not (reasons_of(judge, scope) or doubts_of(judge, scope, now))
    ]


def are_quick_to_judge(judge: Judge, scopes: Iterable[Scope]) -> bool:
    """Whether the results that some scopes hold or cite are small enough to read in passing."""

    def sizes(scope: Scope) -> Iterator[int]:
        files = files_of(judge, scope, filter(mentions_result, ever_cited(judge, scope)))
        for path in (each for each in files if each.lower().endswith(ENDINGS)):
            with suppress(OSError):
                yield os.path.getsize(path)

    return all(total <= _QUICKLY_READ for total in accumulate(n for scope in scopes for n in sizes(scope)))


def _same_paths(repository: Repository, commit: str, head: str, paths: Iterable[str]) -> set[str]:
    """Those of some files and folders that are as ``commit`` has them, both in ``head`` and on disk."""
    committed = {
        p for p in paths if (then := repository.entry(commit, p)) and then == repository.entry(head, p)
    }
    tops = {path.partition("/")[0] for path in committed}
    return committed - _with_parents(repository.uncommitted(*tops)) if committed else committed


def _with_parents(paths: Iterable[str]) -> set[str]:
    return {str(each) for path in map(PurePosixPath, paths) for each in (path, *path.parents)}


def _elsewhere(judge: Judge, scope: Scope, folder: str, refs: Iterable[str]) -> set[tuple[str, str]]:
    """Each reference with each path, outside a scope, that it names from a folder."""
    entries = ((ref, each) for ref in refs for each in judge.classifier.entries(folder, ref))
    named = ((ref, judge.layout.show(each.path)) for ref, each in entries)
    return {(ref, path) for ref, path in named if not f"{path}/".startswith(f"{scope.path}/")}


def _has_signoff(judge: Judge, scope: Scope) -> bool:
    """Going by names, so that one which cannot be read counts too."""
    folder = judge.files.find(scope.place.folder, "reports/records")
    return folder is not None and any(n.startswith("signoff") for n, _ in judge.files.children(folder.path))
