"""Finds and loads the merge base: the last state that a branch shares with its target."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from contextkit.evidence.difference import Branch
from contextkit.evidence.gate.inspection import Inspection
from contextkit.evidence.gate.untouched import with_the_same_evidence, with_the_same_files
from contextkit.memory import git
from contextkit.memory.git.repository import FETCH_BRANCHES
from contextkit.memory.history.past import NoProjectThen, layout_at
from contextkit.memory.loading import Scope, Snapshot, load_snapshot
from contextkit.memory.models.findings import InvalidAuthority

_ROOM = 64 * 2**20


@contextmanager
def merge_base(present: Inspection, ref: str) -> Iterator[Branch]:
    """The present beside its merge base with ``ref``, whose files last until the block ends."""
    layout, now = present.snapshot.layout, present.now
    repository = layout.repository or git.open_repository(layout.root)
    if ref == "HEAD" and repository.head() is None:  # As in the hook of a first commit.
        yield Branch(ref, "", present, Snapshot(layout, now, ()), is_read=False)
        return
    target, head = repository.commit(ref), repository.head()
    if head is None:
        raise git.GitError(f"this branch has no commit yet, so it has nothing in common with {ref}")
    commit = _find(repository, ref, target, head)
    with ExitStack() as stack:
        try:
            same = with_the_same_files(present, repository, commit, head)
            copy = layout_at(repository, commit, f"the merge base with {ref}", skip=_among(same), room=_ROOM)
            stack.callback(copy.checkout.close)
            same = with_the_same_evidence(present, same, copy)
            copy.checkout.fill_all(str(copy.memory), _among(same))
            branch = Branch(ref, commit, present, load_snapshot(copy, now=now), frozenset(s.id for s in same))
        except (NoProjectThen, InvalidAuthority) as problem:
            findings = problem.findings if isinstance(problem, InvalidAuthority) else ()
            branch = Branch(ref, commit, present, Snapshot(layout, now, (), findings=findings), is_read=False)
        yield branch


def _among(scopes: Iterable[Scope]) -> Callable[[str], bool]:
    return {scope.path for scope in scopes}.__contains__


def _find(repository: git.Repository, ref: str, target: str, head: str) -> str:
    # Until a merge is committed, the working tree holds both sides.
    merging = [] if repository.pinned else list(filter(None, [repository.find_commit("MERGE_HEAD")]))
    if commit := repository.merge_base(target, head, *merging):
        return commit
    if repository.is_shallow:
        raise git.GitError(
            f"this clone is shallow, and ends before the commit where this branch left {ref}. "
            f"Fetch the history with {FETCH_BRANCHES}"
        )
    raise git.GitError(f"this branch and {ref} have no commit in common")
