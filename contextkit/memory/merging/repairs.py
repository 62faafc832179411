"""Finds what a finished merge has left wrong, since git merges JSON as text and a folder file by file."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

from contextkit.memory import git
from contextkit.memory.changes import has_text
from contextkit.memory.git import merges
from contextkit.memory.loading import Snapshot
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.merge_leftovers import leftover_folders
from contextkit.memory.loading.parsing import parse_model
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.merging.edits import Plan, Step, TakeLock
from contextkit.memory.merging.references import plan_scope, read_version
from contextkit.memory.merging.rules.stores import with_events_in_order
from contextkit.memory.merging.rules.versions import serialised
from contextkit.memory.merging.sides import Merge, files_under, has_markers, merge_of, real_path, walk_back
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.tasks import TaskStore
from contextkit.support.grouping import grouped
from contextkit.support.refusals import Refused
from contextkit.support.text import as_text, name_some

_NO_STAGES = merges.Stages(None, None, None)


def damaging_merges(snapshot: Snapshot, repository: git.Repository) -> list[Merge]:
    """The committed merges and rebases that left markers in a file or broke a store, to be made again."""
    layout = snapshot.layout
    suspects = {*snapshot.unreadable, *(f.path for f in snapshot.findings if f.code == "status-disagrees")}
    files = (layout.root / path for path in sorted(suspects) if path.endswith((".json", ".jsonl")))
    found = {real_path(layout, file): layout.read_bytes(file) for file in files if file.is_file()}
    broken = {path: data for path, data in found.items() if _is_broken(path, data)}
    origins = grouped((_merge_that_broke(repository, path, data), path) for path, data in broken.items())
    if marked := [path for path in origins.pop(None, ()) if has_markers(broken[path])]:
        raise Refused(
            "no_merge",
            f"{marked[0]}: has conflict markers, but git no longer knows the sides. If it is only staged, "
            "`git checkout --merge` on it brings the conflict back. Otherwise take it from the commit before "
            "the markers (see `git log` of it), and make the other side's changes again",
        )
    return [
        merge_of(layout, repository, origin[0], dict.fromkeys(paths, _NO_STAGES), origin[1], "committed")
        for origin, paths in origins.items()
        if origin
    ]


def repair_steps(snapshot: Snapshot) -> Iterator[Plan]:
    """The plans that repair what git has got wrong without stopping, and that need no sides."""
    for folder, scope in leftover_folders(snapshot):
        yield partial(_plan_leftovers, snapshot.layout, folder, scope)
    for scope in snapshot.scopes:
        if scope.store is None:
            yield partial(_plan_event_numbers, snapshot.layout, scope)


def _plan_leftovers(layout: Layout, folder: Path, scope: Scope, _: TakeLock) -> Step:
    """Move to a scope the files that git left in its old folder."""
    step, home, shown, clashes = Step(), Path(scope.place.folder), layout.show(folder), []
    for name in sorted(files_under(folder, ".")):
        if not os.path.lexists(home / name):
            step.moves[folder / name] = home / name
        elif has_text(layout, home / name, layout.read_bytes(folder / name)):
            step.removals.append(folder / name)
        else:
            clashes.append(name)
    if clashes:
        step.warn(
            f"{scope.path} has other files named {name_some(clashes)}, so those in {shown} "
            "stay there. Give them other names, and run this again"
        )
    else:
        step.removals = [folder]
    if not step.is_empty:
        step.merged.append(scope.id)
        step.warn(f"{scope.id}: the files that were left in {shown} are now in its folder")
    return step


def _plan_event_numbers(layout: Layout, scope: Scope, lock: TakeLock) -> Step:
    """Where no commit has the sides, a store is still repaired if its only fault is its events' numbers."""
    step, name = Step(), scope.store_file
    with suppress(InvalidAuthority, KeyError, TypeError, ValueError):
        before = read_version(layout, scope)
        data = serialised(name, with_events_in_order(before.document(name)))
        if not _is_broken(name, data):
            lock(store := Path(scope.place.folder, name))
            after = before.with_files({name: data}).checked()
            as_merged = before.with_files({name: serialised(name, before.document(name) | {"events": []})})
            plan_scope(layout, scope, [as_merged, after], after, step)
            step.unchanged[store] = before.files[name]
            step.merged.append(scope.id)
            step.warn(f"{scope.id}: git had merged events with the same number, so they have new ones")
    return step


def _is_broken(path: str, data: bytes) -> bool:
    """Whether a file has markers, or is a store that is invalid or whose events do not give its statuses."""
    if has_markers(data) or posixpath.basename(path) != "tasks.json":
        return has_markers(data)
    try:
        store = parse_model(data, TaskStore, path)
    except InvalidAuthority:
        return True
    histories = store.histories()
    return any(events[-1].to_status != task.status for task in store.tasks if (events := histories[task.id]))


def _merge_that_broke(repository: git.Repository, path: str, data: bytes) -> tuple[merges.Sides, str] | None:
    """The sides of what broke a file, and the commit with git's result."""
    text = cache(lambda commit: repository.read(commit, path) or b"")
    walked = walk_back(repository, [repository.head()], lambda c: bool(text(c)) and _is_broken(path, text(c)))
    changed = [(c, header.parents) for c, header in walked if text(c) not in map(text, header.parents)]
    if not changed:
        return None
    (first, parents), (last, _) = changed[-1], changed[0]
    # Markers stop every writer. Any other fault may have had work done on top of it, which no side has.
    is_untouched = has_markers(data) or as_text(data) == as_text(text(last))
    if is_untouched and len(parents) == 2 and (first == last or has_markers(data)):
        return merges.Sides("merge", repository.merge_base(*parents), *parents), first
    if is_untouched and len(parents) == 1:
        oldest, newest = (merges.original_of(repository, each) for each in (first, last))
        if oldest and newest and repository.merge_base(oldest, newest) == oldest:
            return merges.Sides("rebase", repository.find_commit(f"{oldest}^"), *parents, newest), last
    return None
