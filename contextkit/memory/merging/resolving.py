"""Settles a stopped merge for the whole memory at once, or changes nothing."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from contextkit.memory import git
from contextkit.memory.loading import load_snapshot
from contextkit.memory.loading.layout import Layout, StrPath, find_layout
from contextkit.memory.loading.preferences import STORE
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.merging import project_files
from contextkit.memory.merging.repairs import damaging_merges, plan_event_repair
from contextkit.memory.merging.edits import Edits, Locker, commit_across, stage_changes
from contextkit.memory.merging.leftovers import carry_leftovers
from contextkit.memory.merging.origins import Origins
from contextkit.memory.merging.packages import Package, find_packages, scope_folder
from contextkit.memory.merging.placing import place
from contextkit.memory.merging.references import References
from contextkit.memory.merging.replays import hold_back_new_ids, later_revisions, outdated_messages
from contextkit.memory.merging.rules.choices import OTHER, SIDES, Choices, Question
from contextkit.memory.merging.rules.versions import STORES
from contextkit.memory.merging.sides import Merge, stopped_merge
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.support.errors import UsageError
from contextkit.support.quoting import command_line
from contextkit.support.refusals import Refused
from contextkit.support.text import plural
from contextkit.writer import inputs
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.result import Writes
from contextkit.writer.scopes import lock_path

_SIDES = {
    "rebase": ("what you are rebasing onto", "your commit that is being replayed"),
    "cherry-pick": ("your branch", "the commit that is being picked"),
    "stash": ("your branch", "the changes that were being applied"),
}


@dataclass(frozen=True)
class Resolution:
    """What `resolve` did.

    Attributes:
        operation: `merge`, `squash`, `rebase`, `cherry-pick` or `stash`; `committed` for a merge that was
            committed with its markers. None if git is combining nothing.
        merged: The ids of the scopes and owners that were merged, `prefs`, and the names of rebuilt indexes.
        changed: False if every file was already as it should be.
        warnings: What you should know, such as a task's new id.
        remaining: The project's files outside the memory that still have conflicts.

    Example:
        >>> writer.Resolution().merged
        ()
    """

    operation: str | None = None
    merged: tuple[str, ...] = ()
    changed: bool = False
    warnings: tuple[str, ...] = ()
    remaining: tuple[str, ...] = ()


class ChoiceNeeded(Refused):
    """A merge needs a person, and nothing was changed.

    Args:
        questions: Everything that must be settled. They are kept as an attribute.
        legend: Which commits `ours` and `theirs` are.

    Example:
        >>> writer.ChoiceNeeded((writer.Question("prefs/qa.depth", "both sides changed it"),)).reason
        'choice_needed'
    """

    def __init__(self, questions: tuple[Question, ...], legend: str = "") -> None:
        needs = plural(len(questions), "conflict needs", "conflicts need")
        parts = (f"{needs} a person, so nothing was changed.", *map(str, questions), legend)
        super().__init__("choice_needed", "\n\n".join(filter(None, parts)))
        self.args, self.questions = (questions, legend), questions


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
        >>> try:
        ...     done = writer.resolve(root, theirs=["WF-0003/T-002"])
        ... except contextkit.ContextKitError as problem:
        ...     done = None
    """
    layout, moment = find_layout(root), inputs.moment(now)
    answers, repository = _answers(ours=ours, theirs=theirs, both=both), git.open_repository(layout.root)
    stopped = stopped_merge(layout, repository)
    merges = [stopped] if stopped else damaging_merges(load_snapshot(layout), repository)
    done = [_merge(merge, answers, moment, wait) for merge in merges]
    # Repair what git has got wrong without stopping, now or earlier, and say what is still wrong.
    snapshot = load_snapshot(layout)
    repaired, notes = carry_leftovers(snapshot, wait)
    for scope in (scope for scope in snapshot.scopes if scope.store is None):
        writes = Writes()
        commit_across(layout, partial(_plan_event_repair, layout, scope, writes), wait)
        if not writes.is_empty:
            stage_changes(layout, writes)
            repaired, notes = [*repaired, scope.id], [*notes, *writes.warnings]
    snapshot = load_snapshot(layout) if repaired else snapshot
    changed = bool(repaired) or any(each.changed for each in done)
    if not changed and (broken := [f for s in snapshot.scopes if not s.store for f in errors_in(s.findings)]):
        raise InvalidAuthority(broken)
    errors = [f"the project is not valid yet: {f}" for f in errors_in(snapshot.findings)]
    return Resolution(
        done[0].operation if done else None,
        tuple(dict.fromkeys([*(name for each in done for name in each.merged), *repaired])),
        changed,
        tuple(dict.fromkeys([*(note for each in done for note in each.warnings), *notes, *errors])),
        tuple(git.conflicts(repository)),
    )


def _plan_event_repair(layout: Layout, scope: Scope, writes: Writes, lock: Locker) -> Writes:
    lock(lock_path(scope.place))
    plan_event_repair(layout, scope, writes)
    return writes


def _merge(merge: Merge, answers: dict[str, str], now: datetime, wait: float) -> Resolution:
    choices = Choices(answers, ("the base", *merge.commits), merge.is_replay)
    edits, late, indexes = Edits(merge, choices), Edits(merge, choices), project_files.index_paths(merge)
    choices.notes += commit_across(merge.layout, partial(_plan, edits, now), wait).warnings
    # What follows is derived from the merged files, so it is planned once they are in place.
    followed = [
        _follow_renumbering(edits, package, side, folder, wait)
        for folder, package in edits.placed.items()
        for side in SIDES
    ]
    commit_across(merge.layout, lambda _: project_files.plan_indexes(late, indexes, now), wait)
    git.stage(
        merge.repository, edits.staged | late.staged | merge.conflicts.keys(), edits.tracked | late.tracked
    )
    for writes in followed:
        if not writes.is_empty:
            stage_changes(merge.layout, writes)
    changed = bool(merge.conflicts or edits.writes.files or edits.writes.removals or late.writes.files)
    notes = (*choices.notes, *outdated_messages(merge, choices)) if changed else ()
    return Resolution(merge.operation, (*edits.merged, *map(os.path.basename, indexes)), changed, notes)


def _answers(**given: Iterable[str]) -> dict[str, str]:
    answers: dict[str, str] = {}
    for answer, names in given.items():
        for name in inputs.entries(answer, names):
            if answers.setdefault(name, answer) != answer:
                raise UsageError(f"{name!r} is given as both {answers[name]} and {answer}. Choose one")
    return answers


def _plan(edits: Edits, now: datetime, lock: Locker) -> Writes:
    """Plan everything, so that a person hears of every question at once."""
    merge, choices, packages = edits.merge, edits.choices, find_packages(edits.merge)
    hold_back_new_ids(merge, packages, choices)
    choices.later_revisions = later_revisions(merge, packages)
    preferences, owners = project_files.preference_paths(merge), project_files.owner_files(merge)
    locks = [merge.file(f"{f}/{STORES[p.any.kind]}.lock") for p in packages for f in p.folders]
    if has_preferences := merge.is_contested(*preferences):
        locks.append(merge.layout.preferences / f"{STORE}.lock")
    for file in sorted(file for file in locks if file.parent.is_dir()):
        lock(file)
    for package in packages:
        with _asking_to_mend(choices, package.id):
            place(edits, package)
    if has_preferences:
        with _asking_to_mend(choices, "prefs"):
            project_files.plan_preferences(edits)
    for path in owners:
        with _asking_to_mend(choices, path):
            project_files.plan_owner(edits, path)
    project_files.check_owner_ids(edits)
    indexes, folders = project_files.index_paths(merge), {f for package in packages for f in package.folders}
    project_files.plan_indexes(Edits(merge, replace(choices, notes=[])), indexes, now)
    for path in sorted(merge.conflicts.keys() - {*preferences, *owners, *indexes}):
        if scope_folder(merge.memory, path) not in folders:
            choices.stop(path, "git could not merge this file. Make it say what it should, and `git add` it")
    if choices.open:
        raise ChoiceNeeded(tuple(choices.open), _legend(merge, choices.open))
    return edits.writes


@contextmanager
def _asking_to_mend(choices: Choices, name: str) -> Iterator[None]:
    asked = len(choices.open)
    try:
        yield
    except InvalidAuthority as problem:
        if len(choices.open) == asked:  # Otherwise a stand-in for an answer may be the cause.
            remedy = "Mend it on that side and merge again, or merge that file by hand and `git add` it"
            choices.stop(name, f"cannot be merged, because a file is not valid. {remedy}:\n  {problem}")


def _legend(merge: Merge, questions: list[Question]) -> str:
    if not (asked := next((question for question in questions if question.options), None)):
        return "Then run `contextkit resolve` again."
    meanings = _SIDES.get(merge.operation, ("your branch", "the branch that is being merged"))
    ours, theirs = (
        f"{side} is {words}" + (f" ({merge.commits[side][:9]})" if merge.commits[side] else "")
        for side, words in zip(("ours", "theirs"), meanings, strict=True)
    )
    example = command_line("resolve", **{next(iter(asked.options)): asked.name})
    return f"Here {ours}, and {theirs}.\nAnswer every question in one call, as in: {example}"


def _follow_renumbering(edits: Edits, package: Package, side: int, folder: str, wait: float) -> Writes:
    """Whatever one side says of an id that the other gave to something else must say the new id."""
    if not (renaming := package.renaming(package.copies[side])):
        return Writes()
    merge, layout, writes = edits.merge, edits.merge.layout, Writes()
    home = layout.memory / folder.removeprefix(f"{merge.memory}/")
    origins = Origins(merge.trees[side], merge.trees[OTHER[side]])
    is_shared = any(c and c.name == renaming.old_name for rival in package.rivals for c in rival.copies)
    references = partial(References, layout, renaming, home, origins, is_name_shared=is_shared)
    done = commit_across(layout, lambda lock: references(lock).plan(writes), wait)
    note = f"{renaming.old_name} of {edits.choices.labels[side]} is now {renaming.new_name}"
    edits.choices.notes += [note, *done.warnings]
    return writes
