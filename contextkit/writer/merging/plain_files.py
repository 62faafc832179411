"""A scope's documents and report files. Git merges their text; here they follow the scope to its folder."""

import os
from collections.abc import Sequence

from contextkit import git
from contextkit.writer.core.commit import as_text
from contextkit.writer.merging.edits import Edits
from contextkit.writer.merging.packages import Package, is_managed
from contextkit.writer.merging.rules.choices import FIRST, SECOND, Three
from contextkit.writer.merging.sides import has_markers

Versions = Three[git.TreeEntry | None]


def place_plain_file(
    edits: Edits, package: Package, name: str, versions: Versions, spots: Sequence[str], folder: str
) -> None:
    """Leave one file at ``folder/name``, or none. ``spots`` are the working files that go by that name."""
    merge, target, side = edits.merge, f"{folder}/{name}", versions.winner()
    if not spots and not package.rivals and _was_removed(edits, package, name, versions):
        return
    if len(spots) == 1 and _is_in_order(edits, package, name, versions, spots[0]):
        is_tracked = any(versions) or spots[0] in merge.trees.first
        edits.move(spots[0], target, stage=is_tracked and spots[0] != target)
        return
    known = package.entries(name)
    own = [path for path in spots if not merge.is_gits(path, known)]
    if own and not has_markers(merge.read(own[0])) and len({merge.read(path) for path in own}) == 1:
        edits.move(own[0], target, stage=any(versions))
        spots = [path for path in spots if path != own[0]]
    else:
        if own or side is None:
            side = _ask(edits, f"{package.id}/{name}", versions, spots)
        for path in own:
            edits.keep_copy(target, merge.read(path), stage=False)
        if entry := versions[side or FIRST]:
            edits.put(target, merge.blob(entry))
        elif target in spots:
            edits.remove(target)
    for path in spots:
        if path != target:
            edits.remove(path)


def _was_removed(edits: Edits, package: Package, name: str, versions: Versions) -> bool:
    """Whether a file is absent on purpose: a side deleted it and git agreed, or a person did since."""
    merge, paths = edits.merge, [f"{folder}/{name}" for folder in package.folders]
    if any(path in merge.conflicts for path in paths):
        return False
    return (versions.base is not None and None in versions[1:]) or any(
        p in (merge.written or ()) for p in paths
    )


def _is_in_order(edits: Edits, package: Package, name: str, versions: Versions, path: str) -> bool:
    """Whether the only working copy has every change, as git merged it or as a person has left it."""
    merge, side = edits.merge, versions.winner()
    if package.rivals or merge.both_changed(path):
        return False
    if is_managed(name) and any(versions):
        # Git may take a new scope's file for an old one's, renamed, and apply that one's changes to it.
        return side is not None and (merge.written or {}).get(path) == versions[side] is not None
    if side or os.path.islink(edits.file(path)):
        return True
    if path in merge.conflicts or has_markers(data := merge.read(path)):
        return False
    has_moved = len({copy.folder for copy in package.copies if copy}) > 1
    is_one_side = as_text(data) in (as_text(merge.blob(entry)) for entry in versions[1:] if entry)
    return not (has_moved and is_one_side and merge.is_gits(path, versions))


def _ask(edits: Edits, name: str, versions: Versions, spots: Sequence[str]) -> int:
    by_hand = f". To have something of each, edit {spots[0]}, and run this again" if spots else ""
    problem = f"both sides {'changed' if versions.base else 'added'} this file{by_hand}"
    options = {side: "that side's file" if versions[side] else "no such file" for side in (FIRST, SECOND)}
    return edits.choices.ask(name, problem, options)
