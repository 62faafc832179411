"""Finds and loads the merge base: the last state that a branch shares with its target."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

from contextkit.evidence import Judge
from contextkit.evidence.difference import Difference, ScopePair
from contextkit.evidence.gate.edits import BranchEdits
from contextkit.evidence.gate.inspection import Inspection, TaskKeys
from contextkit.evidence.gate.untouched import (
    with_the_same_evidence,
    with_the_same_files,
    with_the_same_tests,
)
from contextkit.evidence.proof.queries import runs_of
from contextkit.memory import git
from contextkit.memory.git.repository import FETCH_BRANCHES
from contextkit.memory.history.at_commit import NoProjectAtCommit, layout_at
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
    edits: BranchEdits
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

    @cached_property
    def closed(self) -> TaskKeys:
        """The tasks that became done. Those that a migration brought were closed before."""
        return {
            (pair.new.id, task.new.id)
            for pair in self.pairs
            for task in pair.changed_tasks
            if task.new and task.closed_as == "done" and (task.moves or not self.is_migration)
        }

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

    repository = layout.repository or git.open_repository(layout.root)

    def branch(base: Snapshot, edits: BranchEdits, unchanged: Sequence[Scope] = ()) -> Branch:
        sides = base, present.snapshot, _judge_of(base, unchanged, present.judge), present.judge
        ids, is_read = frozenset(scope.id for scope in unchanged), base.layout is not layout
        return Branch(*sides, ids, ref=ref, commit=edits.base, present=present, edits=edits, is_read=is_read)

    if ref == "HEAD" and repository.head() is None:  # As in the hook of a first commit.
        yield branch(Snapshot(layout, now, ()), BranchEdits(present.judge, repository, ""))
        return
    target, head = repository.commit(ref), repository.head()
    if head is None:
        raise git.GitError(f"this branch has no commit yet, so it has nothing in common with {ref}")
    commit = _find(repository, ref, target, head)
    edits = BranchEdits(present.judge, repository, commit)
    with ExitStack() as stack:
        try:
            same = with_the_same_files(present, repository, commit, head)
            copy = layout_at(repository, commit, f"the merge base with {ref}", skip=_among(same))
            stack.callback(copy.checkout.close)
            same = with_the_same_tests(present, with_the_same_evidence(present.judge, same, copy), edits)
            copy.checkout.fill_all(str(copy.memory), _among(same))
            found = branch(load_snapshot(copy, now=now), edits, same)
        except (NoProjectAtCommit, InvalidAuthority) as problem:
            findings = problem.findings if isinstance(problem, InvalidAuthority) else ()
            found = branch(Snapshot(layout, now, (), findings=findings), edits)
        yield found


def _judge_of(base: Snapshot, unchanged: Sequence[Scope], present: Judge) -> Judge:
    """A task is judged among the runs of all scopes, so those that were not loaded are put in their place."""
    root = base.layout.root
    placed = (
        replace(s, place=replace(s.place, folder=str(root / s.path), other_folder=None)) for s in unchanged
    )
    judge = Judge(base.layout, all_scopes=[*base.scopes, *placed], parsed=present.parsed)
    runs_of(judge).share(runs_of(present), unchanged)
    return judge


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
