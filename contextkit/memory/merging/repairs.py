"""Finds and repairs the files that a finished merge has left broken: git merges JSON as lines of text."""

import posixpath
from contextlib import suppress

from contextkit.memory import git
from contextkit.memory.changes import FileChanges
from contextkit.memory.loading import Snapshot
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.parsing import parse_model
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.merging.references import plan_scope, read_version
from contextkit.memory.merging.rules.stores import with_events_in_order
from contextkit.memory.merging.rules.versions import serialised
from contextkit.memory.merging.sides import Merge, has_markers, merge_of, real_path
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.tasks import TaskStore
from contextkit.support.grouping import grouped
from contextkit.support.refusals import Refused
from contextkit.support.text import as_text

_MOST_COMMITS = 1000
_NO_STAGES = git.Stages(None, None, None)


def damaging_merges(snapshot: Snapshot, repository: git.Repository) -> list[Merge]:
    """The committed merges and rebases that left markers in a file or broke a store, to be made again."""
    layout = snapshot.layout
    suspects = {*snapshot.unreadable, *(f.path for f in snapshot.findings if f.code == "status-disagrees")}
    files = (layout.root / path for path in sorted(suspects) if path.endswith((".json", ".jsonl")))
    found = {real_path(layout, file): layout.read_bytes(file) for file in files if file.is_file()}
    broken = {path: data for path, data in found.items() if _is_broken(path, data)}
    origins = grouped((_origin(repository, path, data), path) for path, data in broken.items())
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


def plan_event_repair(layout: Layout, scope: Scope, changes: FileChanges) -> None:
    """Where no commit has the sides, a store is still repaired if its only fault is its events' numbers."""
    name = scope.store_file
    with suppress(InvalidAuthority, KeyError, TypeError, ValueError):
        before = read_version(layout, scope)
        data = serialised(name, with_events_in_order(before.document(name)))
        if not _is_broken(name, data):
            after = before.with_files({name: data}).checked()
            as_merged = before.with_files({name: serialised(name, before.document(name) | {"events": []})})
            plan_scope(layout, scope, before, after, [as_merged, after], changes)
            changes.warn(f"{scope.id}: git had merged events with the same number, so they have new ones")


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


def _origin(repository: git.Repository, path: str, data: bytes) -> tuple[git.Sides, str] | None:
    """The sides of what broke a file, and the commit with git's result."""
    changed: list[tuple[str, tuple[str, ...]]] = []
    commit = repository.head()
    for _ in range(_MOST_COMMITS):
        if not (commit and (header := repository.objects.header(commit))):
            break
        if not _is_broken(path, own := repository.read(commit, path) or b"") or not own:
            break
        parents = {parent: repository.read(parent, path) for parent in header.parents}
        changed += [] if own in parents.values() else [(commit, header.parents)]
        commit = next((p for p, text in parents.items() if text and _is_broken(path, text)), None)
    if not changed:
        return None
    (first, ours_and_theirs), (last, _) = changed[-1], changed[0]
    # Markers stop every writer. Any other fault may have had work done on top of it, which no side has.
    is_untouched = has_markers(data) or as_text(data) == as_text(repository.read(last, path) or b"")
    if is_untouched and len(ours_and_theirs) == 2 and (first == last or has_markers(data)):
        return git.Sides("merge", repository.merge_base(*ours_and_theirs), *ours_and_theirs), first
    if is_untouched and len(ours_and_theirs) == 1:
        oldest, newest = (git.original_of(repository, each) for each in (first, last))
        if oldest and newest and repository.merge_base(oldest, newest) == oldest:
            return git.Sides("rebase", repository.find_commit(f"{oldest}^"), *ours_and_theirs, newest), last
    return None
