"""A scope's documents and report files. Git merges their text; here they follow the scope to its folder."""

import os

from contextkit.memory.merging.edits import Edits
from contextkit.memory.merging.packages import Package
from contextkit.memory.merging.rules.choices import FIRST, SIDES
from contextkit.memory.merging.rules.versions import is_managed
from contextkit.memory.merging.sides import has_markers
from contextkit.support.text import as_text


def place_plain_file(edits: Edits, package: Package, name: str, folder: str) -> None:
    """Leave one file at ``folder/name``, or none."""
    merge, target = edits.merge, f"{folder}/{name}"
    versions, spots = package.entries(name), package.spots[name]
    if not spots and not package.rivals and _was_removed(package, name):
        return
    if len(spots) == 1 and _is_in_order(package, name):
        if spots[0] != target:
            edits.move(spots[0], target)
        return
    own, side = package.by_hand(name), versions.winner()
    if own and not has_markers(merge.read(own[0])) and len({merge.read(path) for path in own}) == 1:
        edits.move(own[0], target)
        spots = [path for path in spots if path != own[0]]
    else:
        if own or side is None:
            hint = f". To have something of each, edit {spots[0]}, and run this again" if spots else ""
            problem = f"both sides {'changed' if versions.base else 'added'} this file{hint}"
            options = {each: "that side's file" if versions[each] else "no such file" for each in SIDES}
            side = edits.choices.ask(f"{package.id}/{name}", problem, options)
        for path in own:
            edits.keep_copy(target, merge.read(path), stage=False)
        if entry := versions[side or FIRST]:
            edits.put(target, entry.data)
        elif target in spots:
            edits.remove(target)
    for path in spots:
        if path != target:
            edits.remove(path)


def _was_removed(package: Package, name: str) -> bool:
    """Whether a file is absent on purpose: a side deleted it and git agreed, or a person did since."""
    (base, *sides), paths = package.entries(name), {f"{folder}/{name}" for folder in package.folders}
    is_deleted = (base is not None and None in sides) or paths & (package.merge.written or {}).keys()
    return bool(is_deleted) and not paths & package.merge.conflicts.keys()


def _is_in_order(package: Package, name: str) -> bool:
    """Whether the only working copy has every change, as git merged it or as a person has left it."""
    merge, versions, (path,) = package.merge, package.entries(name), package.spots[name]
    side = versions.winner()
    if package.rivals or merge.both_changed(path):
        return False
    if is_managed(name) and any(versions):
        # Git may take a new scope's file for an old one's, renamed, and apply that one's changes to it.
        return side is not None and (merge.written or {}).get(path) == versions[side] is not None
    if side or os.path.islink(merge.file(path)):
        return True
    if path in merge.conflicts or has_markers(data := merge.read(path)):
        return False
    is_one_side = as_text(data) in (as_text(entry.data) for entry in versions[1:] if entry)
    return not (package.has_moved and is_one_side and merge.is_gits(path, versions))
