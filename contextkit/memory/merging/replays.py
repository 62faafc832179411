"""The commits that a rebase or a cherry-pick has yet to replay were written with the ids of before.

Git may apply them without stopping, so a scope gets another id on the way only if none of them names it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from contextkit.memory import git
from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.merging.packages import Package
from contextkit.memory.merging.rules.choices import Choices
from contextkit.memory.merging.rules.versions import STORES
from contextkit.memory.merging.sides import Merge
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.support.text import name_some


def hold_back_new_ids(merge: Merge, packages: list[Package], choices: Choices) -> None:
    """Leave such a scope its id until the end. If it shares its folder too, it cannot wait, so stop."""
    for package in packages:
        base, first, copy = package.copies
        if base or first or package.present or not copy or copy.id == package.id:
            continue
        if not any(_names(merge, commit, copy.id) for commit in merge.later):
            continue
        if package.rivals:
            choices.stop(
                copy.id,
                f"both sides created {copy.name}, and git would apply your later commits to the wrong one. "
                f"Run `git {merge.operation} --abort`, and merge the two branches instead",
            )
        else:
            package.id = copy.id
            choices.notes.append(
                f"{copy.name} keeps its id for now, since later commits use it. "
                f"When the {merge.operation} is over, run `contextkit workflow renumber {copy.id}`"
            )


def later_revisions(merge: Merge, packages: list[Package]) -> dict[str, set[int]]:
    """By scope, the revisions that those commits give its store."""
    ids = {f"{folder}/{STORES[p.any.kind]}": p.id for p in packages for folder in p.folders}
    found: dict[str, set[int]] = {package.id: set() for package in packages}
    for path, blob in (change for commit in merge.later for change in _changed(merge, commit)):
        if blob and path in ids:
            with suppress(InvalidAuthority, KeyError, TypeError):
                found[ids[path]].add(parse_json(merge.repository.content(blob, path), path)["revision"])
    return found


def outdated_messages(merge: Merge, choices: Choices) -> Iterator[str]:
    """For each task that got another id, the commits whose messages would link them to the wrong one."""
    if not (choices.is_replay and choices.new_ids):
        return
    commits = [*git.with_files(merge.repository, [merge.commits["theirs"]]), *merge.later]
    for (scope, old), new in choices.new_ids.items():
        words = [re.compile(rf"(?i)(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])") for word in (scope, old)]
        if named := [c.id[:9] for c in commits if all(word.search(c.message) for word in words)]:
            yield f"{scope}: write {new} for {old} in the messages of these commits: {name_some(named, 20)}"


def _names(merge: Merge, commit: git.Commit, scope_id: str) -> bool:
    return any(
        scope_id in path or (blob and scope_id.encode() in merge.repository.content(blob, path))
        for path, blob in _changed(merge, commit)
    )


def _changed(merge: Merge, commit: git.Commit) -> Iterator[tuple[str, str | None]]:
    """The files of the memory that a commit changes, by their paths from the project's root."""
    prefix = merge.repository.prefix
    for path, blob in commit.files.items():
        if path.startswith(f"{prefix}{merge.memory}/"):
            yield path.removeprefix(prefix), blob
