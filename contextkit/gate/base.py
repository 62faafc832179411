"""Finds and loads the merge base: the last state that a branch shares with its target."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from contextkit import git
from contextkit.gate.pairing import ScopePair, pair_scopes
from contextkit.gate.problems import Inspection
from contextkit.gate.untouched import with_the_same_evidence, with_the_same_files
from contextkit.git.repository import FETCH_BRANCHES
from contextkit.history.past import NoProjectThen, layout_at
from contextkit.loading import Scope, Snapshot, load_snapshot
from contextkit.models.findings import InvalidAuthority

_ROOM = 64 * 2**20


@dataclass(frozen=True)
class MergeBase:
    """The project at the merge base. The snapshot is empty if there was none, or it could not be read."""

    ref: str
    commit: str
    snapshot: Snapshot
    untouched: frozenset[str] = frozenset()
    """The ids of the scopes that are the same today. The snapshot leaves them out."""
    is_read: bool = True

    def pairs(self, present: Snapshot) -> list[ScopePair]:
        """Every other scope, then and now."""
        return pair_scopes(self.snapshot.scopes, [s for s in present.scopes if s.id not in self.untouched])

    @property
    def is_legacy(self) -> bool:
        """Whether it holds 3.x files, which the branch may have migrated."""
        return any(
            found.code in ("legacy-layout", "unfinished-migration") for found in self.snapshot.findings
        )


@contextmanager
def merge_base(present: Inspection, ref: str) -> Iterator[MergeBase]:
    """The merge base of ``ref`` and the present. Its files last until the block ends."""
    layout, now = present.snapshot.layout, present.now
    repository = layout.repository or git.open_repository(layout.root)
    if ref == "HEAD" and repository.head() is None:  # As in the hook of a first commit.
        yield MergeBase(ref, "", Snapshot(layout, now, ()), is_read=False)
        return
    commit, copy = _find(repository, ref), None
    try:
        try:
            same = with_the_same_files(present, repository, commit)
            copy = layout_at(repository, commit, f"the merge base with {ref}", skip=_among(same), room=_ROOM)
            same = with_the_same_evidence(present, same, copy)
            copy.checkout.fill_all(str(copy.memory), _among(same))
            base = MergeBase(ref, commit, load_snapshot(copy, now=now), frozenset(s.id for s in same))
        except NoProjectThen:
            base = MergeBase(ref, commit, Snapshot(layout, now, ()), is_read=False)
        except InvalidAuthority as problem:
            base = MergeBase(ref, commit, Snapshot(layout, now, (), findings=problem.findings), is_read=False)
        yield base
    finally:
        if copy:
            copy.checkout.close()


def _among(scopes: Iterable[Scope]) -> Callable[[str], bool]:
    return {scope.path for scope in scopes}.__contains__


def _find(repository: git.Repository, ref: str) -> str:
    target, head = repository.commit(ref), repository.head()
    if head is None:
        raise git.GitError(f"this branch has no commit yet, so it has nothing in common with {ref}")
    # Until a merge is committed, the working tree holds both sides.
    sides = None if repository.pinned else git.sides(repository)
    merging = [sides.theirs] if sides and sides.operation == "merge" else []
    if commit := repository.merge_base(target, head, *merging):
        return commit
    if repository.is_shallow:
        raise git.GitError(
            f"this clone is shallow, and ends before the commit where this branch left {ref}. "
            f"Fetch the history with {FETCH_BRANCHES}"
        )
    raise git.GitError(f"this branch and {ref} have no commit in common")
