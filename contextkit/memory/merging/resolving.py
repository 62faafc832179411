"""Plans a merge for the whole memory at once, or lists all that a person must settle first."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from itertools import product

from contextkit.memory import git
from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.loading.preferences import STORE
from contextkit.memory.merging import project_files
from contextkit.memory.merging.edits import Edits, Plan, Step, TakeLock
from contextkit.memory.merging.packages import ScopeMatch, find_packages, scope_folder
from contextkit.memory.merging.placing import place
from contextkit.memory.merging.references import MentionOrigins, References
from contextkit.memory.merging.rules.renaming import Renaming
from contextkit.memory.merging.rules.threeway import BOTH, OTHER, SIDES, Choices, Question
from contextkit.memory.merging.rules.versions import STORES
from contextkit.memory.merging.sides import Merge
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.support.quoting import command_line
from contextkit.support.refusals import Refused
from contextkit.support.text import name_some, plural

_SIDES = {
    "rebase": ("what you are rebasing onto", "your commit that is being replayed"),
    "cherry-pick": ("your branch", "the commit that is being picked"),
    "stash": ("your branch", "the changes that were being applied"),
}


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


def merge_steps(merge: Merge, answers: dict[str, str], now: datetime) -> Iterator[Plan]:
    """The plans of a merge. Each must be committed before the next is asked for, which reads its result."""
    choices = Choices(answers, ("the base", *merge.commits), merge.is_replay or merge.operation == "stash")
    packages: list[ScopeMatch] = []
    yield partial(_plan_merge, merge, choices, packages, now)
    for package, side in product(packages, SIDES):
        if package.target and (renaming := package.renaming(package.copies[side])):
            yield partial(_plan_references, package, side, renaming, choices.labels[side])
    if indexes := project_files.index_paths(merge):
        yield lambda _: project_files.plan_indexes(Edits(merge, choices), indexes, now)


def _plan_merge(
    merge: Merge, choices: Choices, packages: list[ScopeMatch], now: datetime, lock: TakeLock
) -> Step:
    """Fills ``packages``. Everything is tried, so that a person hears of every question at once."""
    edits = Edits(merge, choices, warnings=choices.notes, staged={*merge.conflicts})
    packages += find_packages(merge)
    _postpone_new_ids(merge, packages, choices)
    choices.later_revisions = _later_revisions(merge, packages)
    preferences, owners = project_files.preference_paths(merge), project_files.owner_files(merge)
    stores = [merge.file(f"{f}/{STORES[p.any_copy.kind]}") for p in packages for f in p.folders]
    if has_preferences := merge.is_contested(*preferences):
        stores.append(merge.layout.preferences / STORE)
    for file in sorted(file for file in stores if file.parent.is_dir()):
        lock(file)
    for package in packages:
        with _reporting_invalid(choices, package.id):
            place(edits, package)
    if has_preferences:
        with _reporting_invalid(choices, "prefs"):
            project_files.plan_preferences(edits)
    for path in owners:
        with _reporting_invalid(choices, path):
            project_files.plan_owner(edits, path)
    project_files.check_owner_ids(edits)
    indexes, folders = project_files.index_paths(merge), {f for package in packages for f in package.folders}
    project_files.plan_indexes(Edits(merge, choices), indexes, now)
    for path in sorted(merge.conflicts.keys() - {*preferences, *owners, *indexes}):
        if scope_folder(merge.memory, path) not in folders:
            choices.require_fix(
                path, "git could not merge this file. Make it say what it should, and `git add` it"
            )
    if choices.open:
        raise ChoiceNeeded(tuple(choices.open), _legend(merge, choices.open))
    edits.warn(*_outdated_messages(merge, choices))
    return edits


def _plan_references(package: ScopeMatch, side: int, renaming: Renaming, label: str, lock: TakeLock) -> Step:
    """Whatever one side says of an id that the other gave to something else must say the new id."""
    merge, step = package.merge, Step(warnings=[f"{renaming.old_name} of {label} is now {renaming.new_name}"])
    home = merge.layout.memory / package.target.removeprefix(f"{merge.memory}/")
    origins = MentionOrigins(merge.trees[side], merge.trees[OTHER[side]])
    is_shared = any(c and c.name == renaming.old_name for rival in package.rivals for c in rival.copies)
    References(merge.layout, renaming, home, origins, lock, is_name_shared=is_shared).plan(step)
    return step


@contextmanager
def _reporting_invalid(choices: Choices, name: str) -> Iterator[None]:
    asked = len(choices.open)
    try:
        yield
    except InvalidAuthority as problem:
        if len(choices.open) == asked:  # Otherwise a provisional answer may be the cause.
            remedy = "Fix it on that side and merge again, or merge that file by hand and `git add` it"
            choices.require_fix(
                name, f"cannot be merged, because a file is not valid. {remedy}:\n  {problem}"
            )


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


def _postpone_new_ids(merge: Merge, packages: list[ScopeMatch], choices: Choices) -> None:
    """Git may replay a later commit without stopping, so a new scope keeps an id that such a commit names."""
    for package in packages:
        base, first, copy = package.copies
        if base or first or package.renumbered or not copy or copy.id == package.id:
            continue
        later = _later_files(merge, lambda path: path.startswith(f"{merge.memory}/"))
        if not any(copy.id in path or copy.id.encode() in data for path, data in later):
            continue
        problem = (
            f"both sides created {copy.name}, and git would apply your later commits to the wrong one. "
            f"Run `git {merge.operation} --abort`, and merge the two branches instead"
        )
        if package.rivals and merge.operation == "cherry-pick":  # Git does not say what else it will pick.
            alone = f"no later commit that names {copy.id} is being picked, so make this one {package.id}"
            choices.ask(f"{copy.id}/id", problem, {BOTH: alone})
        elif package.rivals:
            choices.require_fix(copy.id, problem)
        else:
            package.id = copy.id
            choices.notes.append(
                f"{copy.name} keeps its id for now, since later commits use it. "
                f"When the {merge.operation} is over, run `contextkit workflow renumber {copy.id}`"
            )


def _later_revisions(merge: Merge, packages: list[ScopeMatch]) -> dict[str, set[int]]:
    """By scope, the revisions that later commits give its store."""
    ids = {f"{folder}/{STORES[p.any_copy.kind]}": p.id for p in packages for folder in p.folders}
    found: dict[str, set[int]] = {package.id: set() for package in packages}
    for path, data in _later_files(merge, ids.__contains__):
        with suppress(InvalidAuthority, KeyError, TypeError):
            found[ids[path]].add(parse_json(data, path)["revision"])
    return found


def _outdated_messages(merge: Merge, choices: Choices) -> Iterator[str]:
    """For each task that got another id, the commits whose messages would link them to the wrong one."""
    if not (merge.is_replay and choices.new_ids):
        return
    commits = [*git.with_files(merge.repository, [merge.commits["theirs"]]), *merge.later]
    for (scope, old), new in choices.new_ids.items():
        words = [re.compile(rf"(?i)(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])") for word in (scope, old)]
        if named := [c.id[:9] for c in commits if all(word.search(c.message) for word in words)]:
            yield f"{scope}: write {new} for {old} in the messages of these commits: {name_some(named, 20)}"


def _later_files(merge: Merge, wanted: Callable[[str], bool]) -> Iterator[tuple[str, bytes]]:
    """Each version that the later commits give to some files, by the file's path from the project's root."""
    for commit in merge.later:
        for path, blob in commit.files.items():
            if blob and wanted(path := path.removeprefix(merge.repository.prefix)):
                yield path, merge.repository.content(blob, path)
