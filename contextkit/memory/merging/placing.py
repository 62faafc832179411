"""Plans one scope's part of a merge: its merged files in one folder, with what a person has done since."""

import os
import posixpath
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scopes import check_package
from contextkit.memory.merging.edits import Edits
from contextkit.memory.merging.packages import ScopeCopy, ScopeMatch, other_folder
from contextkit.memory.merging.rules.losses import missing_work
from contextkit.memory.merging.rules.records import is_record, read_records
from contextkit.memory.merging.rules.scopes import hand_edits, merge_scope, outdates_signoff, signoff_hint
from contextkit.memory.merging.rules.threeway import FIRST, OTHER, SECOND, SIDES, Choices, ThreeWay
from contextkit.memory.merging.rules.versions import (
    AUTHORITIES,
    PROJECTIONS,
    STORES,
    ScopeVersion,
    is_managed,
)
from contextkit.memory.merging.sides import has_markers
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.support.text import as_text, name_some


def place(edits: Edits, package: ScopeMatch) -> None:
    """Add the plan for one scope to the edits, and set its ``target``."""
    merge, own = edits.merge, package.any_copy
    if _is_left_out(package, edits.choices):
        for name, paths in package.working_files.items():
            for path in sorted({*paths} - {*package.by_hand(name)}):
                edits.remove(path)
        return
    if all(package.copies[1:]) or package.renaming(own):
        target, placed = _place_merged(edits, package)
    else:
        target, placed = (package.renumbered or own).folder, set()
    names = {name for copy in package.to_merge if copy for name in copy.files}
    for name in sorted({*names, *package.working_files} - placed):
        _place_plain_file(edits, package, name, target)
    _check_nothing_lost(edits, package, target)
    if own.kind == "workflow" and not os.path.isdir(reports := merge.file(f"{target}/reports")):
        edits.folders.append(reports)  # Git drops it when empty; the Node program needs it.
    for folder in package.folders:
        if folder != target and os.path.isdir(merge.file(folder)):
            edits.remove(folder)
    # Also stage what a run that was cut off has moved or removed already.
    edits.staged |= {*package.folders, *(f"{target}/{name}" for name in placed)} - {target}
    edits.tracked |= {f"{target}/{name}" for name in names if package.is_committed(name)} - merge.tracked
    package.target = target
    edits.merged.append(package.id)


def _check_nothing_lost(edits: Edits, package: ScopeMatch, target: str) -> None:
    """Compare the store that would be written with both sides, whatever the rules have made of them."""
    merge, name = edits.merge, STORES[package.any_copy.kind]
    found = sorted(package.working_files[name], key=lambda path: not path.startswith(f"{target}/"))
    result = edits.files.get(merge.file(f"{target}/{name}")) or (merge.read(found[0]) if found else b"")
    versions = package.entries(name).map(lambda blob: blob.data if blob else b"")
    if lost := name_some(missing_work(versions, result, edits.choices.decided_tasks)):
        if any(merge.read(path) == result for path in package.by_hand(name)):
            edits.choices.notes.append(f"{package.id}: the store that was merged by hand lacks {lost}")
            edits.drops_a_side |= as_text(result) in map(as_text, versions[1:])
        elif not edits.choices.open:
            remedy = f"Merge {name} by hand, and `git add` it"
            edits.choices.require_fix(package.id, f"merging would lose {lost}. {remedy}")


def _is_left_out(package: ScopeMatch, choices: Choices) -> bool:
    """Whether a side has deleted it, and the other has no change that a person wants to keep."""
    base, first, second = package.copies
    if not base or (first and second):
        return False
    if not package.is_contested:
        return True
    side = FIRST if first else SECOND
    options = {side: f"keep {package.any_copy.folder}", OTHER[side]: "leave it out, with all its files"}
    problem = "one side changed this scope, and the other does not have it"
    return choices.ask(f"{package.id}/folder", problem, options) != side


def _place_merged(edits: Edits, package: ScopeMatch) -> tuple[str, set[str]]:
    """Returns the folder that the scope ends up in, and the names of the files that are dealt with."""
    copies, choices = package.to_merge, edits.choices
    stored = ThreeWay(*(_version(package, *each) for each in zip(copies, choices.labels, strict=True)))
    renamings = zip(map(package.renaming, copies), stored, strict=True)
    versions = ThreeWay(*(renaming.in_scope(each) if renaming else each for renaming, each in renamings))
    kept = _kept_by_hand(edits, package, versions)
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
            edits.keep_copy(f"{target}/{name}", data, is_committed=True)
        own = edits.merge.read(paths[0]) if (paths := package.by_hand(name)) else None
        if own and all(version.is_edited(name, own) for version in (merged, *stored[1:])):
            edits.keep_copy(f"{target}/{name}", own, is_committed=True)
    placed = _settle_records(package, files, stored, has_own_store=STORES[merged.kind] in kept) | files.keys()
    for name in filter(files.__contains__, (*filter(is_record, files), *AUTHORITIES, *PROJECTIONS)):
        edits.put(f"{target}/{name}", files[name])
    untracked = {r.content_key for r in stored.second.records if not package.is_committed(r.name)}
    edits.tracked |= {f"{target}/{r.name}" for r in merged.records if r.content_key not in untracked}
    for name in placed:
        for path in package.working_files[name]:
            if name not in files or path != f"{target}/{name}":
                edits.remove(path)
    return target, placed


def _version(package: ScopeMatch, copy: ScopeCopy | None, side: str) -> ScopeVersion:
    """A base that is invalid says nothing. A side must be valid, or have been fixed since."""
    merge, nothing = package.merge, ScopeVersion(package.any_copy.kind, side, {})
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


def _kept_by_hand(edits: Edits, package: ScopeMatch, versions: ThreeWay[ScopeVersion]) -> dict[str, bytes]:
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
        if differs and edits.keeps_hand_merge(f"{package.id}/{name}", path, beside):
            kept[name] = data
    paths = {name: package.working_files[name] for name in AUTHORITIES if package.working_files[name]}
    is_settled = not any(
        len(found) > 1 or found[0] in merge.conflicts or has_markers(merge.read(found[0]))
        for found in paths.values()
    )
    if kept and is_settled and (package.renumbered or not package.rivals):
        kept = {name: merge.read(found[0]) for name, found in paths.items()}
    folder = posixpath.dirname(next(iter(by_hand.values()))).removesuffix("/pipeline")
    replace(versions.first, label=folder).with_files(kept).checked()
    return kept


def _settle_records(
    package: ScopeMatch, files: dict[str, bytes], stored: ThreeWay[ScopeVersion], *, has_own_store: bool
) -> set[str]:
    """Leave out of ``files`` what a person has rewritten or removed. Returns the records dealt with."""

    def is_own(name: str) -> bool:
        was_edited = any(name in version.files for version in stored) and package.by_hand(name)
        return bool(was_edited) or (name not in files and name not in committed)

    committed = {record.name for version in stored for record in version.records}
    working = {name: paths[0] for name, paths in package.working_files.items() if paths and is_record(name)}
    found = read_records({name: package.merge.read(path) for name, path in working.items()})
    own = [record for record in found if is_own(record.name)]
    rewritten, present = ({record.content_key for record in records} for records in (own, found))
    for record in read_records(files):
        if record.content_key in rewritten or (has_own_store and record.content_key not in present):
            del files[record.name]
    return committed - {record.name for record in own}


def _target(package: ScopeMatch, stored: ThreeWay[ScopeVersion], merged: ScopeVersion) -> str:
    """The folder of the side that moved it, unless the merged status calls for the other root."""
    copies, is_done = package.to_merge, merged.scope.status == "done"
    mover = copies.map(lambda copy: copy and copy.folder).winner() or FIRST
    side = next((side for side in (mover, *SIDES) if (stored[side].scope.status == "done") == is_done), None)
    copy = package.renumbered or copies[side or mover] or package.any_copy
    parent, renaming = posixpath.dirname(copy.folder), package.renaming(copy)
    folder = f"{parent}/{renaming.new_name}" if renaming else copy.folder
    is_misplaced = side is None and parent.endswith("/done") != is_done
    return other_folder(package.merge.memory, folder) if is_misplaced else folder


def _place_plain_file(edits: Edits, package: ScopeMatch, name: str, folder: str) -> None:
    """Git merges the text of documents, reports and attachments. Leave one at ``folder/name``, or none."""
    merge, target = edits.merge, f"{folder}/{name}"
    versions, found = package.entries(name), package.working_files[name]
    if not found and not package.rivals and _was_removed(package, name):
        return
    if len(found) == 1 and _is_merged_already(package, name):
        if found[0] != target:
            edits.move(found[0], target)
        return
    own, side = package.by_hand(name), versions.winner()
    if own and not has_markers(merge.read(own[0])) and len({merge.read(path) for path in own}) == 1:
        edits.move(own[0], target)
        found = [path for path in found if path != own[0]]
    else:
        if own or side is None:
            hint = f". To have something of each, edit {found[0]}, and run this again" if found else ""
            problem = f"both sides {'changed' if versions.base else 'added'} this file{hint}"
            options = {each: "that side's file" if versions[each] else "no such file" for each in SIDES}
            side = edits.choices.ask(f"{package.id}/{name}", problem, options)
        for path in own:
            edits.keep_copy(target, merge.read(path))
        if entry := versions[side or FIRST]:
            edits.put(target, entry.data)
        elif target in found:
            edits.remove(target)
    for path in found:
        if path != target:
            edits.remove(path)


def _was_removed(package: ScopeMatch, name: str) -> bool:
    """Whether a file is absent on purpose: a side deleted it and git agreed, or a person did since."""
    (base, *sides), paths = package.entries(name), {f"{folder}/{name}" for folder in package.folders}
    is_deleted = (base is not None and None in sides) or paths & (package.merge.git_tree or {}).keys()
    return bool(is_deleted) and not paths & package.merge.conflicts.keys()


def _is_merged_already(package: ScopeMatch, name: str) -> bool:
    """Whether the only working copy has every change, as git merged it or as a person has left it."""
    merge, versions, (path,) = package.merge, package.entries(name), package.working_files[name]
    side = versions.winner()
    if package.rivals or merge.both_changed(path):
        return False
    if is_managed(name) and any(versions):
        # Git may take a new scope's file for an old one's, renamed, and apply that one's changes to it.
        return side is not None and (merge.git_tree or {}).get(path) == versions[side] is not None
    if side or os.path.islink(merge.file(path)):
        return True
    if path in merge.conflicts or has_markers(data := merge.read(path)):
        return False
    is_one_side = as_text(data) in (as_text(entry.data) for entry in versions[1:] if entry)
    has_moved = len({copy.folder for copy in package.copies if copy}) > 1
    return not (has_moved and is_one_side and merge.is_from_git(path, versions))
