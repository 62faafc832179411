"""Finds each scope on each side, wherever it has moved, and says which of them need merging.

Git pairs files by likeness, and packages are much alike, so its guesses at renames are not relied on.
"""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from contextkit.memory import ids
from contextkit.memory.loading.discovery import find_places
from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.loading.reader import Reader
from contextkit.memory.merging.rules.records import is_record
from contextkit.memory.merging.rules.renaming import Renaming
from contextkit.memory.merging.rules.threeway import FIRST, Pairs, ThreeWay, align
from contextkit.memory.merging.rules.versions import AUTHORITIES, CARD, DEFINITION, Kind
from contextkit.memory.merging.sides import Blob, Merge, Tree, files_under, real_path
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.ids import canonical_id, owner_id
from contextkit.memory.models.pairing import pair, path_after_move
from contextkit.support.grouping import grouped

_OWNER = r"(?:business|operations)/[^/]+"
_PACKAGE = rf"(?:workflows/done|workflows|{_OWNER}/(?:workflows|done))/[^/]+"
_FOLDER = re.compile(rf"(?:{_PACKAGE}|{_OWNER}/batch|batches/[^/]+)(?=/)")


@dataclass(frozen=True)
class ScopeCopy:
    """A scope as one side, or the working tree, has it."""

    folder: str
    kind: Kind
    files: Tree
    id: str
    identity: Hashable
    """What it keeps through every move and renumbering."""

    @property
    def name(self) -> str:
        """The folder's name."""
        return posixpath.basename(self.folder)


@dataclass(eq=False)
class ScopeMatch:
    """One scope across the merge."""

    merge: Merge
    copies: ThreeWay[ScopeCopy | None]
    renumbered: ScopeCopy | None = None
    """Where it is now, if that is nowhere that a side has it."""
    id: str = ""
    folders: list[str] = field(default_factory=list)
    """The working folders whose files are its own."""
    rivals: list["ScopeMatch"] = field(default_factory=list)
    """Other scopes whose files git may have put in those folders."""
    target: str = ""
    """The folder that it ends up in. Empty if it is left out."""

    @property
    def any_copy(self) -> ScopeCopy:
        """The first side's copy, or else another."""
        return next(filter(None, (*self.copies[1:], self.copies.base)))

    @property
    def is_contested(self) -> bool:
        """Whether the two sides changed it differently."""
        return ThreeWay(*(copy and (copy.folder, copy.files) for copy in self.copies)).winner() is None

    @property
    def to_merge(self) -> ThreeWay[ScopeCopy | None]:
        """Its copies. One that only one side has stands for both, with no base."""
        return self.copies if all(self.copies[1:]) else ThreeWay(None, self.any_copy, self.any_copy)

    @cached_property
    def working_files(self) -> dict[str, list[str]]:
        """The working files that go by each name. Ask only once its folders are locked."""
        root = self.merge.layout.root
        return grouped((name, f"{f}/{name}") for f in self.folders for name in files_under(root, f))

    def entries(self, name: str) -> ThreeWay[Blob | None]:
        """The versions of a file that are to be merged."""
        return self.to_merge.map(lambda copy: copy.files.get(name) if copy else None)

    def is_committed(self, name: str) -> bool:
        """Whether git has a version of a file, and not only the working tree."""
        return any(blob and blob.id not in self.merge.untracked for blob in self.entries(name))

    def by_hand(self, name: str) -> list[str]:
        """The working files of that name that are a person's, and no version of its own or of a rival."""
        known = [copy.files.get(name) for package in (self, *self.rivals) for copy in package.copies if copy]
        return [path for path in self.working_files[name] if not self.merge.is_from_git(path, known)]

    def renaming(self, copy: ScopeCopy | None) -> Renaming | None:
        """What gives one of its copies the id that it ends up with."""
        return Renaming(copy.id, self.id, copy.name) if copy and copy.id != self.id else None


def scope_folder(memory: str, path: str) -> str | None:
    """The folder of the scope that a file would belong to."""
    match = _FOLDER.match(path, len(memory) + 1) if path.startswith(f"{memory}/") else None
    return path[: match.end()] if match and "/_TEMPLATE" not in path[: match.end()] else None


def other_folder(memory: str, folder: str) -> str:
    """Where completing or reopening moves a package. A batch stays where it is."""
    parts = path_after_move(folder.removeprefix(f"{memory}/").split("/"))
    return posixpath.join(memory, *parts) if parts else folder


def find_packages(merge: Merge) -> list[ScopeMatch]:
    """The scopes that git may have left wrong, each with its final id and its working folders."""
    if merge.operation == "stash":
        _add_untracked_records(merge)
    by_folder = merge.trees.map(lambda tree: _by_folder(merge.memory, tree))
    base, first, second = by_folder
    unchanged = {folder for folder, files in base.items() if files == first.get(folder) == second.get(folder)}
    copies = (
        [_copy(merge, f, files) for f, files in side.items() if f not in unchanged] for side in by_folder
    )
    rows = align(ThreeWay(*copies), partial(_match, more=[_renamed_by_hand]), _match)
    packages = [ScopeMatch(merge, row) for row in rows]
    _find_renumbered(merge, packages, {*base, *first, *second})
    _assign_ids(merge, packages, unchanged)
    _assign_folders(merge, packages, unchanged)
    unmerged = {scope_folder(merge.memory, path) for path in merge.conflicts}
    if merge.operation == "committed":
        return [package for package in packages if unmerged.intersection(package.folders)]
    has_moves = any(p.is_contested and len({c and c.folder for c in p.copies}) > 1 for p in packages)
    return [
        package
        for package in packages
        if package.is_contested
        or package.rivals
        or unmerged.intersection(package.folders)
        or (package.copies.base is None and (has_moves or _is_out_of_place(package)))
    ]


def _by_folder(memory: str, tree: Tree) -> dict[str, Tree]:
    found: dict[str, Tree] = defaultdict(dict)
    for path, entry in tree.items():
        if folder := scope_folder(memory, path):
            found[folder][path[len(folder) + 1 :]] = entry
    return {folder: files for folder, files in found.items() if not files.keys().isdisjoint(AUTHORITIES)}


def _copy(merge: Merge, folder: str, files: Tree) -> ScopeCopy:
    """With no ``files``, the copy in the working tree."""
    parent, name = posixpath.split(folder)
    if name == "batch":
        owner = posixpath.basename(parent)
        return ScopeCopy(folder, "batch", files, owner_id(owner) or owner, owner)
    kind: Kind = "batch" if parent.endswith("/batches") else "workflow"
    file, label = (CARD, "title") if kind == "batch" else (DEFINITION, "slug")
    with suppress(InvalidAuthority, KeyError, TypeError):
        card = parse_json(files[file].data if files else merge.read(f"{folder}/{file}"), file)
        return ScopeCopy(folder, kind, files, str(card["id"]), (str(card[label]), str(card.get("createdAt"))))
    return ScopeCopy(folder, kind, files, "-".join(name.split("-")[:2]), None)


def _match(
    old: Sequence[ScopeCopy], new: Sequence[ScopeCopy], more: Iterable[Callable[[ScopeCopy], Hashable]] = ()
) -> Pairs[ScopeCopy]:
    unreadable = {copy.name for copy in (*old, *new) if copy.identity is None}
    keys = (lambda copy: (copy.id, copy.identity), lambda copy: copy.identity, *more)
    return pair(old, new, *keys, lambda copy: copy.name if copy.name in unreadable else None)


def _renamed_by_hand(copy: ScopeCopy) -> Hashable:
    return (copy.id, copy.identity[1]) if isinstance(copy.identity, tuple) else copy.id


def _find_renumbered(merge: Merge, packages: list[ScopeMatch], known: set[str]) -> None:
    """A person, or an earlier run, may have renumbered a package since git stopped."""
    reader, born = Reader(merge.layout), {p.any_copy.identity: p for p in packages if p.any_copy.identity}
    for place in find_places(reader) if born else ():
        folder = real_path(merge.layout, Path(place.folder))
        if folder not in known and other_folder(merge.memory, folder) not in known:
            copy = _copy(merge, folder, {})
            if copy.identity in born:
                born[copy.identity].renumbered = copy


def _assign_ids(merge: Merge, packages: list[ScopeMatch], unchanged: Iterable[str]) -> None:
    """Of two scopes that took one id on different sides, the second side's gets the next one."""
    for package in packages:
        names = ThreeWay(*(copy.id if copy else package.any_copy.id for copy in package.copies))
        side = names.winner() if package.copies.base else FIRST
        package.id = package.renumbered.id if package.renumbered else names[side or FIRST]
    firsts = {canonical_id(package.id) for package in packages if package.copies.first}
    seconds = Counter(canonical_id(p.copies.second.id) for p in packages if p.copies.second)
    given = [posixpath.basename(folder) for folder in unchanged] + [package.id for package in packages]
    for package in packages:
        prefix, number = package.id.partition("-")[0], canonical_id(package.id)
        is_new = not (package.copies.first or package.copies.base or package.renumbered)
        if is_new and prefix in ("WF", "BATCH") and number in firsts and seconds[number] == 1:
            package.id = ids.allocate(merge.layout, prefix, None, given)
            given.append(package.id)


def _assign_folders(merge: Merge, packages: list[ScopeMatch], unchanged: set[str]) -> None:
    owners: dict[str, ScopeMatch] = {}
    claims = [(p, copy.folder) for side in (1, 2, 0) for p in packages if (copy := p.copies[side])]
    claims += [(p, p.renumbered.folder) for p in packages if p.renumbered]
    claims += [(p, other_folder(merge.memory, folder)) for p, folder in claims]
    for package, folder in claims:
        if folder in unchanged:
            continue
        owner = owners.setdefault(folder, package)
        if owner is package and folder not in package.folders:
            package.folders.append(folder)
        elif owner is not package and package not in owner.rivals:
            owner.rivals.append(package)
            package.rivals.append(owner)


def _is_out_of_place(new: ScopeMatch) -> bool:
    """Whether a new scope needs another id, or git sent it after its owner's last workflow to ``done/``."""
    is_gone = not any(files_under(new.merge.layout.root, new.any_copy.folder))
    return is_gone or any(map(new.renaming, new.copies))


def _add_untracked_records(merge: Merge) -> None:
    """A stash leaves new records behind as untracked files, which must still follow their tasks."""
    folders = {scope_folder(merge.memory, path) for path in merge.conflicts}
    for folder in filter(None, folders):
        for name in filter(is_record, files_under(merge.layout.root, folder)):
            if (path := f"{folder}/{name}") not in merge.tracked:
                merge.untracked.add(path)
                merge.trees.second[path] = Blob(path, partial(merge.read, path))
