"""Makes the rest of the memory follow a scope to its new id.

Reports, attachments and whatever is cited as evidence are never rewritten: a file that changes after a
rejection would pass for new proof.
"""

import os
import posixpath
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from contextkit.memory.changes import FileChanges, present_bytes
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.parsing import decode, parse_json
from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scopes import Scope, read_scopes
from contextkit.memory.merging.edits import TakeLock
from contextkit.memory.merging.rules.records import is_record
from contextkit.memory.merging.rules.renaming import Renaming
from contextkit.memory.merging.rules.scopes import signoff_hint
from contextkit.memory.merging.rules.versions import (
    AUTHORITIES,
    DEFINITION,
    PROJECTIONS,
    ScopeVersion,
    serialised,
)
from contextkit.memory.merging.sides import Tree, files_under, real_path
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.pairing import path_ignoring_done
from contextkit.memory.models.record_base import FOLDER
from contextkit.memory.projections import updates
from contextkit.memory.projections.indexes import NAMES
from contextkit.support.text import as_text, name_some


class MentionOrigins:
    """Which of two workflows with one id a mention means: the one that its branch had when it was written.

    The trees are from when only the renumbered workflow had the id, and from when only the other did.
    ``later`` is ``mine`` or ``other``, if that tree was built on top of the other one, as by a rebase.
    """

    def __init__(self, mine: Tree, other: Tree, later: str | None = None) -> None:
        self._trees = [{path_ignoring_done(path): e for path, e in tree.items()} for tree in (mine, other)]
        self._later, self._mentions = later, cache(_mentions_in)

    def means_mine(self, path: str, mention: str) -> bool | None:
        """None if both sides say so, or neither."""
        blobs = (tree.get(path_ignoring_done(path)) for tree in self._trees)
        in_mine, in_other = (bool(blob and mention in self._mentions(blob.data, path)) for blob in blobs)
        if in_mine and in_other and self._later:
            return self._later == "other"
        return in_mine if in_mine != in_other else None


def _mentions_in(data: bytes, path: str) -> Collection[str]:
    if path.endswith(f"/{DEFINITION}"):
        with suppress(InvalidAuthority, KeyError, TypeError):
            return list(parse_json(data, path)["dependencies"])
    return set(map(_as_mention, as_text(data).split("\n")))


def _as_mention(line: str) -> str:
    """A line less what its neighbours decide."""
    return line.strip().removesuffix(",")


@dataclass
class References:
    """Plans the changes to all but the scope's own authorities. It locks each scope that it changes."""

    layout: Layout
    renaming: Renaming
    folder: Path
    """Where the renumbered scope is now."""
    origins: MentionOrigins | None
    lock: TakeLock
    is_name_shared: bool = False
    """Whether the other scope's folder has the same name, so that a path does not tell them apart."""
    is_id_shared: bool = True
    _ambiguous: list[str] = field(default_factory=list)

    def plan(self, changes: FileChanges) -> None:
        """Add to a plan."""
        scopes = read_scopes(Reader(self.layout))
        for scope in scopes:
            if Path(scope.place.folder) != self.folder and not scope.unreadable:
                self._in_scope(scope, changes)
        self._in_documents(scopes, changes)
        if self._ambiguous:
            old, new = self.renaming.old_id, self.renaming.new_id
            places = name_some(dict.fromkeys(self._ambiguous), 20)
            advice = f"Where they mean what is now {new}, change them by hand"
            changes.warn(f"these still say {old}. {advice}: {places}")

    def _in_scope(self, scope: Scope, changes: FileChanges) -> None:
        before, old, new = read_version(self.layout, scope), self.renaming.old_id, self.renaming.new_id
        is_named = not self.is_name_shared and any(old.encode() in data for data in before.files.values())
        after = self.renaming.in_scope(before, is_own=False) if is_named else before
        if scope.definition and old in scope.definition.dependencies:
            # No workflow waits for itself, so the one that keeps the id means the other.
            path = Path(scope.place.folder, DEFINITION)
            if scope.definition.id == old or self._means_mine(path, old, self.layout.show(path)):
                definition = before.document(DEFINITION)
                needs = dict.fromkeys(new if need == old else need for need in definition["dependencies"])
                definition["dependencies"] = list(needs)
                after = after.with_files({DEFINITION: serialised(DEFINITION, definition)})
        if after != before:
            self.lock(Path(scope.place.folder, scope.store_file))
            plan_scope(self.layout, scope, [before], after, changes)

    def _in_documents(self, scopes: Sequence[Scope], changes: FileChanges) -> None:
        refs = [ref for scope in scopes for task in scope.tasks for ref in task.evidence_refs]
        refs += [ref for scope in scopes if scope.state for ref in scope.state.qa.evidence_refs]
        cited, old = "\n".join(refs), self.renaming.old_id
        rivals = tuple(s.place.folder + os.sep for s in scopes if s.id_card and s.id_card.id == old)
        for name in sorted(filter(_is_document, files_under(self.layout.memory, "."))):
            file = self.layout.memory / name
            with suppress(InvalidAuthority):
                if file.is_symlink() or old.encode() not in (data := self.layout.read_bytes(file)):
                    continue
                decode(data, name)
                is_own, is_rivals = file.is_relative_to(self.folder), str(file).startswith(rivals)
                usual = True if is_own else False if is_rivals else None
                changed = self._rewritten(file, data.decode(), usual).encode()
                if changed != data and file.name in cited:
                    self._ambiguous.append(f"{self.layout.show(file)} (it is cited as evidence)")
                elif changed != data:
                    changes.files[file], changes.unchanged[file] = changed, data

    def _rewritten(self, file: Path, text: str, usual: bool | None) -> str:
        """``usual`` is what the id means in this file unless git shows otherwise."""
        lines, shown = [], self.layout.show(file)
        for number, line in enumerate(text.split("\n"), 1):
            moved = self.renaming.in_paths(line)
            sure, whole = line if self.is_name_shared else moved, self.renaming.in_words(moved)
            is_mine = whole != sure and self._means_mine(file, _as_mention(line), f"{shown}:{number}", usual)
            lines.append(whole if is_mine else sure)
        return "\n".join(lines)

    def _means_mine(self, file: Path, mention: str, where: str, usual: bool | None = None) -> bool:
        if not self.is_id_shared:
            return True
        known = self.origins.means_mine(real_path(self.layout, file), mention) if self.origins else None
        if known is None and usual is None:
            self._ambiguous.append(where)
        return bool(usual if known is None else known)


def _is_document(name: str) -> bool:
    """Whether a file of the memory is text that a person wrote, and no report or attachment."""
    base = posixpath.basename(name)
    is_generated = name in NAMES or base in PROJECTIONS or name.startswith("project-map/")
    is_kept = ".edited-" in base or base in AUTHORITIES or "/reports/" in name or "/evidence/" in name
    return name.endswith((".md", ".json")) and not (is_generated or is_kept)


def read_version(layout: Layout, scope: Scope) -> ScopeVersion:
    """A scope's authorities and records as the working tree has them."""
    folder = Path(scope.place.folder)
    records = (f"{FOLDER}/{name}" for name in files_under(folder, FOLDER))
    names = [*(name for name in AUTHORITIES if (folder / name).is_file()), *filter(is_record, records)]
    return ScopeVersion(scope.kind, scope.path, {name: layout.read_bytes(folder / name) for name in names})


def plan_scope(
    layout: Layout, scope: Scope, earlier: Sequence[ScopeVersion], after: ScopeVersion, changes: FileChanges
) -> None:
    """Add a scope's changed authorities, records and projections to ``changes``.

    ``earlier`` starts with the scope as it is. A projection that none of those explains is kept in a copy.
    """
    folder, before = Path(scope.place.folder), earlier[0].files
    # A record whose content changes gets another name.
    gone = [folder / name for name in before if name not in after.files]
    changes.modes |= zip((folder / name for name in after.files if name not in before), gone, strict=False)
    changes.removals += gone
    changes.files |= {folder / name: data for name, data in after.files.items() if data != before.get(name)}
    changes.unchanged |= {folder / name: before[name] for name in before if folder / name in changes.files}
    for path, data in updates.outdated(layout, replace(after.scope, place=scope.place)).items():
        name, changes.files[path] = path.relative_to(folder).as_posix(), data
        if (found := present_bytes(layout, path)) and all(v.is_edited(name, found) for v in earlier):
            updates.keep_copy(layout, path, changes)
    if any(record.kind == "signoff" for record in after.records):
        card = scope.id_card and after.scope.id_card
        changes.warn(signoff_hint(card.id if card else scope.id))
