"""`resolve` and `renumber_workflow`: they lock, commit and stage what ``memory.merging`` has planned."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import product
from pathlib import Path

from contextkit.memory import git
from contextkit.memory.changes import FileChanges
from contextkit.memory.git.merges import conflicts, stage
from contextkit.memory.loading import load_snapshot
from contextkit.memory.loading.layout import Layout, StrPath, find_layout
from contextkit.memory.merging.edits import Plan, Step, TakeLock
from contextkit.memory.merging.renumbering import plan_renumbering
from contextkit.memory.merging.repairs import damaging_merges, repair_steps
from contextkit.memory.merging.resolving import ChoiceNeeded as ChoiceNeeded
from contextkit.memory.merging.resolving import merge_steps
from contextkit.memory.merging.rules.threeway import Question as Question
from contextkit.memory.merging.sides import stopped_merge
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.support.errors import UsageError
from contextkit.writer import inputs
from contextkit.writer.core.commit import transaction
from contextkit.writer.core.locks import WAIT_SECONDS, Lock, locked, project_lock
from contextkit.writer.result import Result, Writes, describe, suggest_unlock


@dataclass(frozen=True)
class Resolution:
    """What `resolve` did.

    Attributes:
        operation: `merge`, `squash`, `rebase`, `cherry-pick` or `stash`; `committed` for a finished one that
            left a file broken. None if git is combining nothing.
        merged: The ids of the scopes and owners that were merged, `prefs`, and the names of rebuilt indexes.
        changed: False if every file was already as it should be.
        warnings: What you should know, such as a task's new id.
        remaining: The project's files outside the memory that still have conflicts.

    Example:
        >>> writer.Resolution("merge", merged=("WF-0003",), changed=True).merged
        ('WF-0003',)
    """

    operation: str | None = None
    merged: tuple[str, ...] = ()
    changed: bool = False
    warnings: tuple[str, ...] = ()
    remaining: tuple[str, ...] = ()


def resolve(
    root: StrPath | None = None,
    *,
    ours: Iterable[str] = (),
    theirs: Iterable[str] = (),
    both: Iterable[str] = (),
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Resolution:
    """Merge both sides of the memory during a git merge, rebase or cherry-pick, and stage the result.

    Every task, event and record is kept. Where a person must choose, `ChoiceNeeded` is raised and no byte
    changes; call again with the answers.

    Args:
        root: The project's folder, or None for the nearest one.
        ours: The names of questions to settle as git's `ours` has it. A scope's id stands for all of its own.
        theirs: The same for git's `theirs`.
        both: The same for questions that offer to keep both.
        now: The time for which indexes are rebuilt, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Resolution`.

    Example:
        >>> import subprocess
        >>> _ = subprocess.run(["git", "init", "--quiet", root])
        >>> writer.resolve(root)  # No merge has stopped here.
        Resolution(operation=None, merged=(), changed=False, warnings=(), remaining=())
    """
    layout, moment = find_layout(root), inputs.moment(now)
    answers, repository = _answers(ours=ours, theirs=theirs, both=both), git.open_repository(layout.root)
    snapshot, stopped = load_snapshot(layout), stopped_merge(layout, repository)
    merges = [stopped] if stopped else damaging_merges(snapshot, repository)
    plans = (plan for merge in merges for plan in merge_steps(merge, answers, moment))
    steps = _commit_and_stage(layout, repository, plans, wait)
    if changed := any(merge.conflicts for merge in merges) or not all(step.is_empty for step in steps):
        snapshot = load_snapshot(layout)
    repairs = _commit_and_stage(layout, repository, repair_steps(snapshot), wait)
    reported = [step for step in steps if changed or step.drops_a_side] + repairs
    notes = [note for step in reported for note in step.warnings]
    if not all(step.is_empty for step in repairs):
        snapshot, changed = load_snapshot(layout), True
    if not changed and (broken := [f for s in snapshot.scopes if not s.store for f in errors_in(s.findings)]):
        raise InvalidAuthority(broken)
    notes += (f"the project is not valid yet: {finding}" for finding in errors_in(snapshot.findings))
    return Resolution(
        merges[0].operation if merges else None,
        tuple(dict.fromkeys(name for step in steps + repairs for name in step.merged)),
        changed,
        tuple(dict.fromkeys(notes)),
        tuple(conflicts(repository)),
    )


def renumber_workflow(
    root: StrPath | None, workflow: StrPath, *, to: str | None = None, wait: float = WAIT_SECONDS
) -> Result:
    """Give a workflow that shares its id a new one, in its files, its folder and what refers to it.

    A path through its folder always follows it. A bare id elsewhere follows it where git shows that it was
    written on this workflow's branch; `warnings` names the places where git cannot tell.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The slug or folder of the one to renumber, which may also be a neutral batch. The shared id
            stands for the one that the main branch lacks, or else for the one created last.
        to: The new id. By default, the next free one, and then only if the id is shared.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new id as `scope` and the new folder as `path`. `changed` is False if there was
        nothing to change.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.renumber_workflow(root, "gift-cards", to="WF-0900").scope
        'WF-0900'
    """
    layout, writes = find_layout(root), Writes()
    with _project_transaction(layout, wait) as (write, lock):
        scope, new_id = plan_renumbering(layout, workflow, to, lock, writes)
        write(replace(writes, moves={}))
        write(FileChanges(moves=writes.moves))  # Last, so that the folder's name shows an unfinished run.
    revision = record.revision if (record := scope.state or scope.store) else 0
    phase, changed = scope.state.phase if scope.state else None, not writes.is_empty
    result = Result(new_id, scope.path, revision, changed, scope.status, phase, owner=scope.owner)
    return describe(layout, replace(writes, result=result))


def _commit_and_stage(
    layout: Layout, repository: git.Repository, plans: Iterable[Plan], wait: float
) -> list[Step]:
    """Nothing is staged before all is written, so a run that is cut off leaves git's conflicts in place."""
    steps = []
    for plan in plans:
        with _project_transaction(layout, wait) as (write, lock):
            steps.append(plan(lock))
            write(steps[-1])
    for step in steps:
        stage(repository, *step.to_stage(layout, repository))
    return steps


@contextmanager
def _project_transaction(
    layout: Layout, wait: float
) -> Iterator[tuple[Callable[[FileChanges], None], TakeLock]]:
    """Under the project's lock: the function that writes, and one that takes more locks."""
    held: list[Lock] = []

    def lock(file: Path) -> None:
        held.append(locks.enter_context(locked(layout, Path(f"{file}.lock"), wait)))

    def write(changes: FileChanges) -> None:
        for each, move in product(held, changes.moves.items()):
            each.follow_move(*move)
        commit(changes)

    with suggest_unlock(), transaction(layout, project_lock(layout), wait) as commit, ExitStack() as locks:
        yield write, lock


def _answers(**given: Iterable[str]) -> dict[str, str]:
    answers: dict[str, str] = {}
    for answer, names in given.items():
        for name in inputs.entries(answer, names):
            if answers.setdefault(name, answer) != answer:
                raise UsageError(f"{name!r} is given as both {answers[name]} and {answer}. Choose one")
    return answers
