"""Finds and loads the merge base: the last state that a branch shares with its target."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property

from contextkit.evidence import Judge
from contextkit.evidence.difference import Difference, ScopePair
from contextkit.evidence.gate.inspection import Inspection
from contextkit.evidence.gate.untouched import with_the_same_evidence, with_the_same_files
from contextkit.memory import git
from contextkit.memory.git.repository import FETCH_BRANCHES
from contextkit.memory.history.past import NoProjectThen, layout_at
from contextkit.memory.loading import Scope, Snapshot, load_snapshot
from contextkit.memory.models.findings import InvalidAuthority


@dataclass(frozen=True, kw_only=True)
class Branch(Difference):
    """The difference between the merge base with ``ref`` and the present.

    Unless the base ``is_read``, it has no project or that could not be read, and ``before`` is empty.
    """

    ref: str
    commit: str
    present: Inspection
    is_read: bool

    @cached_property
    def past(self) -> Inspection:
        """The base, asked about the same scopes as the present."""
        named = self.present.named and {old.id for old, new in self.kept if new.id in self.present.named}
        return Inspection(self.before, self.old_judge, named)

    @property
    def asked_about(self) -> list[ScopePair]:
        """The pairs of the scopes that the present is asked about."""
        return [
            pair for pair in self.pairs if self.present.named is None or pair.new.id in self.present.named
        ]

    @property
    def is_migration(self) -> bool:
        """Whether the base has 3.x files, which the branch may have migrated."""
        return any(found.code in ("legacy-layout", "unfinished-migration") for found in self.before.findings)

    def base_grades(self, ids: Collection[str]) -> list[str]:
        """The grades of the done tasks at the base, in the scopes that have these ids today."""
        earlier = self.past.grades({old.id for old, new in self.kept if new.id in ids})
        return earlier + self.present.grades(self.unchanged.intersection(ids))


@contextmanager
def merge_base(present: Inspection, ref: str) -> Iterator[Branch]:
    """The present beside its merge base with ``ref``, whose files last until the block ends."""
    layout, now = present.snapshot.layout, present.snapshot.now

    def branch(commit: str, base: Snapshot, unchanged: Iterable[Scope] = ()) -> Branch:
        sides = base, present.snapshot, Judge(base.layout), present.judge, frozenset(s.id for s in unchanged)
        return Branch(*sides, ref=ref, commit=commit, present=present, is_read=base.layout is not layout)

    repository = layout.repository or git.open_repository(layout.root)
    if ref == "HEAD" and repository.head() is None:  # As in the hook of a first commit.
        yield branch("", Snapshot(layout, now, ()))
        return
    target, head = repository.commit(ref), repository.head()
    if head is None:
        raise git.GitError(f"this branch has no commit yet, so it has nothing in common with {ref}")
    commit = _find(repository, ref, target, head)
    with ExitStack() as stack:
        try:
            same = with_the_same_files(present, repository, commit, head)
            copy = layout_at(repository, commit, f"the merge base with {ref}", skip=_among(same))
            stack.callback(copy.checkout.close)
            same = with_the_same_evidence(present, same, copy)
            copy.checkout.fill_all(str(copy.memory), _among(same))
            found = branch(commit, load_snapshot(copy, now=now), same)
        except (NoProjectThen, InvalidAuthority) as problem:
            findings = problem.findings if isinstance(problem, InvalidAuthority) else ()
            found = branch(commit, Snapshot(layout, now, (), findings=findings))
        yield found


def _among(scopes: Iterable[Scope]) -> Callable[[str], bool]:
    return {scope.path for scope in scopes}.__contains__


def _find(repository: git.Repository, ref: str, target: str, head: str) -> str:
    # Until a merge is committed, the working tree has both sides.
    merging = [] if repository.pinned else list(filter(None, [repository.find_commit("MERGE_HEAD")]))
    if commit := repository.merge_base(target, head, *merging):
        return commit
    if repository.is_shallow:
        raise git.GitError(
            f"this clone is shallow, and ends before the commit where this branch left {ref}. "
            f"Fetch the history with {FETCH_BRANCHES}"
        )
    raise git.GitError(f"this branch and {ref} have no commit in common")
