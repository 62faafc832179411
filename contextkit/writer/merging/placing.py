"""Plans one scope's part of a merge: its merged files in one folder, with what a person has done since."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from contextkit.loading.reader import Reader
from contextkit.loading.scope_checks import check_package
from contextkit.models.findings import InvalidAuthority
from contextkit.writer.core.commit import as_text
from contextkit.writer.merging.edits import Edits
from contextkit.writer.merging.packages import Copy, Package, is_managed, twin
from contextkit.writer.merging.plain_files import place_plain_file
from contextkit.writer.merging.rules.choices import FIRST, SECOND, Three
from contextkit.writer.merging.rules.records import is_record, read_filings
from contextkit.writer.merging.rules.renaming import AUTHORITIES
from contextkit.writer.merging.rules.scopes import (
    PROJECTIONS,
    ScopeVersion,
    hand_edits,
    merge_scope,
    outdates_signoff,
    signoff_hint,
)
from contextkit.writer.merging.sides import files_under, has_markers


class Placing:
    """The plan for one scope. `plan` adds it to the edits."""

    def __init__(self, edits: Edits, package: Package) -> None:
        self._edits, self._package, self._merge, self._choices = edits, package, edits.merge, edits.choices
        self._copies = package.copies
        self._spots: dict[str, list[str]] = defaultdict(list)
        """The working files that go by each name."""
        for folder in package.folders:
            for name in files_under(self._merge.layout.root, folder):
                self._spots[name].append(f"{folder}/{name}")

    def plan(self) -> str | None:
        """Returns the folder that the scope ends up in, or None if it is left out."""
        base, first, second = self._copies
        own = first or second
        if own is None or (base and not (first and second) and not self._outlives_deletion(own)):
            for name, paths in self._spots.items():
                for path in paths:
                    if self._merge.is_gits(path, self._package.entries(name)):
                        self._edits.remove(path)
            return None
        is_merged = bool(first and second) or self._package.renaming(own) is not None
        if not (first and second):
            self._copies = Three(None, own, own)
        if is_merged:
            target, placed = self._place_merged()
        else:
            target, placed = (self._package.present or own).folder, set()
        self._place_plain(target, placed)
        if own.kind == "workflow" and not os.path.isdir(reports := self._edits.file(f"{target}/reports")):
            self._edits.writes.folders.append(reports)  # Git drops it when empty; the Node program needs it.
        for folder in self._package.folders:
            if folder != target and os.path.isdir(self._edits.file(folder)):
                self._edits.remove(folder)
        self._stage_moves(target, placed)
        return target

    def _stage_moves(self, target: str, placed: set[str]) -> None:
        """Also what a run that was cut off has moved or removed already."""
        known = self._merge.written or self._merge.trees[1 + list(self._merge.commits).index("ours")]
        paths = {f"{target}/{name}" for copy in self._copies if copy for name in copy.files}
        self._edits.staged |= {*self._package.folders} - {target}
        self._edits.staged |= {*(f"{target}/{name}" for name in placed), *(paths - known.keys())}

    def _outlives_deletion(self, own: Copy) -> bool:
        if not self._package.is_contested:
            return False
        side = FIRST if self._copies.first else SECOND
        options = {side: f"keep {own.folder}", FIRST + SECOND - side: "leave it out, with all its files"}
        problem = "one side changed this scope, and the other does not have it"
        return self._choices.ask(f"{self._package.id}/folder", problem, options) == side

    def _place_merged(self) -> tuple[str, set[str]]:
        stored = Three(*map(self._version, self._copies, ("the base", *self._choices.sides)))
        versions = Three(*map(self._renamed, stored, self._copies))
        by_hand = {name: path for name in AUTHORITIES if (path := self._by_hand(name))}
        kept = self._kept(by_hand, versions) if by_hand else {}
        merged = merge_scope(self._package.id, versions, kept, self._choices)
        scope, reader = merged.scope, Reader(self._merge.layout)
        check_package(reader, scope)
        if errors := [finding for finding in reader.findings if finding.severity == "error"]:
            raise InvalidAuthority(errors)
        target, files = self._target(stored, merged), dict(merged.files)
        if any(outdates_signoff(version, stored.base, merged) for version in stored[1:]):
            self._choices.notes.append(signoff_hint(self._package.id))
        for name in filter(files.__contains__, PROJECTIONS):
            for data in hand_edits(stored, name):
                self._edits.keep_copy(f"{target}/{name}", data)
            data = self._merge.read(path) if (path := self._by_hand(name)) else b""
            if data and all(version.would_not_give(name, data) for version in (merged, *stored[1:])):
                self._edits.keep_copy(f"{target}/{name}", data)
        replaced = self._settle_records(files, stored, has_own_store=merged.store_file in kept)
        for name in filter(files.__contains__, (*filter(is_record, files), *AUTHORITIES, *PROJECTIONS)):
            self._edits.put(f"{target}/{name}", files[name])
        for name in {*files, *replaced}:
            for path in self._spots[name]:
                if name not in files or path != f"{target}/{name}":
                    self._edits.remove(path)
        return target, {*files, *replaced}

    def _version(self, copy: Copy | None, side: str) -> ScopeVersion:
        """A base that is invalid says nothing. A side must be valid, or have been mended since."""
        nothing, base = ScopeVersion(self._package.any.kind, side, {}), self._copies.base
        if copy is None:
            return nothing
        files = {name: self._merge.blob(entry) for name, entry in copy.files.items() if is_managed(name)}
        version = ScopeVersion(copy.kind, f"{side}:{copy.folder}", files)
        try:
            return version.checked()
        except InvalidAuthority:
            if copy is base:
                return nothing
        for name in AUTHORITIES:
            entries = Three(*(each.files.get(name) if each else None for each in self._copies))
            if (path := self._by_hand(name)) and not has_markers(data := self._merge.read(path)):
                files[name] = data
            elif (winner := entries.winner()) and (entry := entries[winner]):
                files[name] = self._merge.blob(entry)
        return version.checked()

    def _renamed(self, version: ScopeVersion, copy: Copy | None) -> ScopeVersion:
        renaming = self._package.renaming(copy)
        return replace(version, files=renaming.in_files(version.files, is_own=True)) if renaming else version

    def _by_hand(self, name: str) -> str | None:
        known = self._package.entries(name)
        return next((p for p in self._spots[name] if not self._merge.is_gits(p, known)), None)

    def _kept(self, by_hand: dict[str, str], versions: Three[ScopeVersion]) -> dict[str, bytes]:
        """The authorities that stay as they are in the working tree. What an earlier run wrote is redone."""
        trial = replace(self._choices, open=[], notes=[])
        due: Mapping[str, bytes] = {}
        with suppress(InvalidAuthority):  # That may be why a person has merged it.
            due = merge_scope(self._package.id, versions, {}, trial).files
        kept = {
            name: data
            for name, path in by_hand.items()
            if as_text(data := self._merge.read(path)) != as_text(due.get(name, b"")) or trial.open
            if self._edits.stays(f"{self._package.id}/{name}", path, self._copy_beside(name))
        }
        paths = {name: self._spots[name] for name in AUTHORITIES if self._spots[name]}
        is_settled = not any(
            len(spots) > 1 or spots[0] in self._merge.conflicts or has_markers(self._merge.read(spots[0]))
            for spots in paths.values()
        )
        if kept and is_settled and (self._package.present or not self._package.rivals):
            kept = {name: self._merge.read(spots[0]) for name, spots in paths.items()}
        folder = posixpath.dirname(next(iter(by_hand.values()))).removesuffix("/pipeline")
        mine = ScopeVersion(versions.first.kind, folder, {**versions.first.files, **kept})
        mine.checked()
        return kept

    def _copy_beside(self, name: str) -> str:
        """Outside the scope's folder, which may move, and where the loader takes no file for a record."""
        return f"{posixpath.dirname(self._merge.memory)}/{self._package.id}-{posixpath.basename(name)}"

    def _settle_records(
        self, files: dict[str, bytes], stored: Three[ScopeVersion], *, has_own_store: bool
    ) -> set[str]:
        """Leave out of ``files`` what a person has rewritten or removed. Returns the records dealt with."""
        committed = {record.name for version in stored for record in version.records}
        names = [name for name in self._spots if is_record(name) and self._spots[name]]
        found = read_filings({name: self._merge.read(self._spots[name][0]) for name in names})
        own = [
            r
            for r in found
            if (r.name not in files and r.name not in committed) or self._was_edited(r.name, stored)
        ]
        rewritten, present = ({record.essence for record in records} for records in (own, found))
        for record in read_filings(files):
            if record.essence in rewritten or (has_own_store and record.essence not in present):
                del files[record.name]
        return committed - {record.name for record in own}

    def _was_edited(self, name: str, stored: Three[ScopeVersion]) -> bool:
        return any(name in version.files for version in stored) and self._by_hand(name) is not None

    def _target(self, stored: Three[ScopeVersion], merged: ScopeVersion) -> str:
        """The folder of the side that moved it, unless the merged status calls for the other root."""
        folders = self._copies.map(lambda copy: copy and copy.folder)
        sides = [folders.winner() or FIRST, FIRST, SECOND]
        is_done = merged.scope.status == "done"
        side = next((side for side in sides if (stored[side].scope.status == "done") == is_done), None)
        copy = self._package.present or self._copies[side or sides[0]] or self._package.any
        renaming = self._package.renaming(copy)
        folder = (
            posixpath.join(posixpath.dirname(copy.folder), renaming.new_name) if renaming else copy.folder
        )
        is_in_done = posixpath.basename(posixpath.dirname(folder)) == "done"
        return twin(self._merge.memory, folder) if side is None and is_in_done != is_done else folder

    def _place_plain(self, target: str, placed: set[str]) -> None:
        names = {name for copy in self._copies if copy for name in copy.files} | self._spots.keys()
        for name in sorted(names - placed):
            versions = Three(*(copy.files.get(name) if copy else None for copy in self._copies))
            place_plain_file(self._edits, self._package, name, versions, self._spots[name], target)
