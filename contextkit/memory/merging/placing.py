"""Plans one scope's part of a merge: its merged files in one folder, with what a person has done since."""

import os
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scope_checks import check_package
from contextkit.memory.merging.edits import Edits
from contextkit.memory.merging.packages import Copy, Package, twin
from contextkit.memory.merging.plain_files import place_plain_file
from contextkit.memory.merging.rules.choices import FIRST, OTHER, SECOND, SIDES, Choices, Three
from contextkit.memory.merging.rules.losses import missing_work
from contextkit.memory.merging.rules.records import is_record, read_filings
from contextkit.memory.merging.rules.scopes import hand_edits, merge_scope, outdates_signoff, signoff_hint
from contextkit.memory.merging.rules.versions import (
    AUTHORITIES,
    PROJECTIONS,
    STORES,
    ScopeVersion,
    is_managed,
)
from contextkit.memory.merging.sides import has_markers
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.models.records import FOLDER
from contextkit.support.text import as_text, name_some


def place(edits: Edits, package: Package) -> None:
    """Add the plan for one scope to the edits."""
    merge, own = edits.merge, package.any
    if _is_left_out(package, edits.choices):
        for name, paths in package.spots.items():
            for path in sorted({*paths} - {*package.by_hand(name)}):
                edits.remove(path)
        return
    if all(package.copies[1:]) or package.renaming(own):
        target, placed = _place_merged(edits, package)
    else:
        target, placed = (package.present or own).folder, set()
    names = {name for copy in package.to_merge if copy for name in copy.files}
    for name in sorted({*names, *package.spots} - placed):
        place_plain_file(edits, package, name, target)
    _check_nothing_lost(edits, package, target)
    if own.kind == "workflow" and not os.path.isdir(reports := merge.file(f"{target}/reports")):
        edits.writes.folders.append(reports)  # Git drops it when empty; the Node program needs it.
    for folder in package.folders:
        if folder != target and os.path.isdir(merge.file(folder)):
            edits.remove(folder)
    # Also stage what a run that was cut off has moved or removed already.
    known = merge.written or merge.tree_of("ours")
    edits.staged |= {*package.folders} - {target}
    edits.staged |= {f"{target}/{n}" for n in names | placed if n in placed or f"{target}/{n}" not in known}
    edits.tracked |= {f"{target}/{name}" for name in _tracked_names(package, placed, edits, target)}
    edits.placed[target] = package
    edits.merged.append(package.id)


def _tracked_names(package: Package, placed: set[str], edits: Edits, target: str) -> set[str]:
    """The files that git had, on a side or in its index. A record that got another name is one of them."""
    merge = package.merge
    names = {name for copy in package.to_merge if copy for name in copy.files} | {*filter(is_record, placed)}
    records = {name: edits.writes.files.get(merge.file(f"{target}/{name}"), b"") for name in placed}
    loose = {f"{FOLDER}/{posixpath.basename(path)}": blob.data for path, blob in merge.untracked.items()}
    essences = {record.essence for record in read_filings(loose)}
    names -= {record.name for record in read_filings(records | loose) if record.essence in essences}
    return names | {name for name, paths in package.spots.items() if merge.tracked.intersection(paths)}


def _check_nothing_lost(edits: Edits, package: Package, target: str) -> None:
    """Compare the store that would be written with both sides, whatever the rules have made of them."""
    merge, name = edits.merge, STORES[package.any.kind]
    planned = edits.writes.files.get(merge.file(f"{target}/{name}"))
    result = planned or next(map(merge.read, sorted(package.spots[name], key=f"{target}/{name}".__ne__)), b"")
    versions = package.entries(name).map(lambda blob: blob.data if blob else b"")
    if lost := name_some(missing_work(versions, result, edits.choices.decided_tasks)):
        if any(merge.read(path) == result for path in package.by_hand(name)):
            edits.choices.notes.append(f"{package.id}: the store that was merged by hand lacks {lost}")
        elif not edits.choices.open:
            remedy = f"Merge {name} by hand, and `git add` it"
            edits.choices.stop(package.id, f"merging would lose {lost}. {remedy}")


def _is_left_out(package: Package, choices: Choices) -> bool:
    """Whether a side has deleted it, and the other has no change that a person wants to keep."""
    base, first, second = package.copies
    if not base or (first and second):
        return False
    if not package.is_contested:
        return True
    side = FIRST if first else SECOND
    options = {side: f"keep {package.any.folder}", OTHER[side]: "leave it out, with all its files"}
    problem = "one side changed this scope, and the other does not have it"
    return choices.ask(f"{package.id}/folder", problem, options) != side


def _place_merged(edits: Edits, package: Package) -> tuple[str, set[str]]:
    """Returns the folder that the scope ends up in, and the names of the files that are dealt with."""
    copies, choices = package.to_merge, edits.choices
    stored = Three(*(_version(package, *each) for each in zip(copies, choices.labels, strict=True)))
    renamings = zip(map(package.renaming, copies), stored, strict=True)
    versions = Three(*(renaming.in_scope(each) if renaming else each for renaming, each in renamings))
    kept = _kept(edits, package, versions)
    merged = merge_scope(package.id, versions, kept, choices)
    scope, reader = merged.scope, Reader(edits.merge.layout)
    check_package(reader, scope)
    if errors := errors_in(reader.findings):
        raise InvalidAuthority(errors)
    target, files = _target(package, stored, merged), dict(merged.files)
    if any(outdates_signoff(version, stored.base, merged) for version in stored[1:]):
        choices.notes.append(signoff_hint(package.id))
    for name in filter(files.__contains__, PROJECTIONS):
        for data in hand_edits(stored, name):
            edits.keep_copy(f"{target}/{name}", data)
        own = edits.merge.read(paths[0]) if (paths := package.by_hand(name)) else None
        if own and all(version.would_not_give(name, own) for version in (merged, *stored[1:])):
            edits.keep_copy(f"{target}/{name}", own)
    placed = _settle_records(package, files, stored, has_own_store=STORES[merged.kind] in kept) | files.keys()
    for name in filter(files.__contains__, (*filter(is_record, files), *AUTHORITIES, *PROJECTIONS)):
        edits.put(f"{target}/{name}", files[name])
    for name in placed:
        for path in package.spots[name]:
            if name not in files or path != f"{target}/{name}":
                edits.remove(path)
    return target, placed


def _version(package: Package, copy: Copy | None, side: str) -> ScopeVersion:
    """A base that is invalid says nothing. A side must be valid, or have been mended since."""
    merge, nothing = package.merge, ScopeVersion(package.any.kind, side, {})
    if copy is None:
        return nothing
    files = {name: entry.data for name, entry in copy.files.items() if is_managed(name)}
    version = ScopeVersion(copy.kind, f"{side}:{copy.folder}", files)
    try:
        return version.checked()
    except InvalidAuthority:
        if copy is package.copies.base:
            return nothing
    for name in AUTHORITIES:
        entries, own = package.entries(name), package.by_hand(name)
        if own and not has_markers(data := merge.read(own[0])):
            files[name] = data
        elif (winner := entries.winner()) and (entry := entries[winner]):
            files[name] = entry.data
    return version.checked()


def _kept(edits: Edits, package: Package, versions: Three[ScopeVersion]) -> dict[str, bytes]:
    """The authorities that stay as they are in the working tree. What an earlier run wrote is redone."""
    by_hand = {name: own[0] for name in AUTHORITIES if (own := package.by_hand(name))}
    if not by_hand:
        return {}
    merge, trial, kept = edits.merge, replace(edits.choices, open=[], notes=[]), {}
    due: Mapping[str, bytes] = {}
    with suppress(InvalidAuthority):  # That may be why a person has merged it.
        due = merge_scope(package.id, versions, {}, trial).files
    for name, path in by_hand.items():
        # A copy lies outside the scope's folder, which may move, where the loader takes no file for a record.
        beside = f"{posixpath.dirname(merge.memory)}/{package.id}-{posixpath.basename(name)}"
        differs = as_text(data := merge.read(path)) != as_text(due.get(name, b"")) or trial.open
        if differs and edits.stays(f"{package.id}/{name}", path, beside):
            kept[name] = data
    paths = {name: package.spots[name] for name in AUTHORITIES if package.spots[name]}
    is_settled = not any(
        len(spots) > 1 or spots[0] in merge.conflicts or has_markers(merge.read(spots[0]))
        for spots in paths.values()
    )
    if kept and is_settled and (package.present or not package.rivals):
        kept = {name: merge.read(spots[0]) for name, spots in paths.items()}
    folder = posixpath.dirname(next(iter(by_hand.values()))).removesuffix("/pipeline")
    replace(versions.first, label=folder).with_files(kept).checked()
    return kept


def _settle_records(
    package: Package, files: dict[str, bytes], stored: Three[ScopeVersion], *, has_own_store: bool
) -> set[str]:
    """Leave out of ``files`` what a person has rewritten or removed. Returns the records dealt with."""

    def is_own(name: str) -> bool:
        was_edited = any(name in version.files for version in stored) and package.by_hand(name)
        return bool(was_edited) or (name not in files and name not in committed)

    committed = {record.name for version in stored for record in version.records}
    working = {name: paths[0] for name, paths in package.spots.items() if paths and is_record(name)}
    found = read_filings({name: package.merge.read(path) for name, path in working.items()})
    own = [record for record in found if is_own(record.name)]
    rewritten, present = ({record.essence for record in records} for records in (own, found))
    for record in read_filings(files):
        if record.essence in rewritten or (has_own_store and record.essence not in present):
            del files[record.name]
    return committed - {record.name for record in own}


def _target(package: Package, stored: Three[ScopeVersion], merged: ScopeVersion) -> str:
    """The folder of the side that moved it, unless the merged status calls for the other root."""
    copies, is_done = package.to_merge, merged.scope.status == "done"
    mover = copies.map(lambda copy: copy and copy.folder).winner() or FIRST
    side = next((side for side in (mover, *SIDES) if (stored[side].scope.status == "done") == is_done), None)
    copy = package.present or copies[side or mover] or package.any
    parent, renaming = posixpath.dirname(copy.folder), package.renaming(copy)
    folder = f"{parent}/{renaming.new_name}" if renaming else copy.folder
    is_misplaced = side is None and parent.endswith("/done") != is_done
    return twin(package.merge.memory, folder) if is_misplaced else folder
