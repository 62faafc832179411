"""Makes the rest of the memory follow a scope to its new id.

Report files and whatever is cited as evidence are never rewritten: a file that changes after a rejection
would pass for new proof.
"""

import os
import posixpath
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from contextkit.loading.layout import Layout
from contextkit.loading.parsing import decode
from contextkit.loading.reader import Reader
from contextkit.loading.scopes import Scope, read_scopes
from contextkit.models.findings import InvalidAuthority
from contextkit.models.workflows import Batch, WorkflowDefinition
from contextkit.projections.indexes import NAMES
from contextkit.text import name_some
from contextkit.writer import projections
from contextkit.writer.core.commit import Writes, present_bytes
from contextkit.writer.core.locks import locked
from contextkit.writer.merging.origins import Origins, as_mention
from contextkit.writer.merging.rules.records import is_record
from contextkit.writer.merging.rules.renaming import AUTHORITIES, DEFINITION, Renaming, serialised
from contextkit.writer.merging.rules.scopes import PROJECTIONS, ScopeVersion, signoff_hint
from contextkit.writer.merging.sides import files_under, real_path
from contextkit.writer.scopes import lock_path


@dataclass
class References:
    """Plans the changes to all but the scope's own authorities. It locks each scope that it changes."""

    layout: Layout
    renaming: Renaming
    folder: Path
    """Where the renumbered scope is now."""
    origins: Origins | None
    locks: ExitStack
    wait: float
    is_name_shared: bool = False
    """Whether the other scope's folder has the same name, so that a path does not tell them apart."""
    is_id_shared: bool = True
    _unsure: list[str] = field(default_factory=list)

    def plan(self, writes: Writes) -> Writes:
        """Add the changes to ``writes``."""
        scopes = read_scopes(Reader(self.layout))
        for scope in scopes:
            if Path(scope.place.folder) != self.folder and not scope.unreadable:
                self._in_scope(scope, writes)
        self._in_documents(scopes, writes)
        if self._unsure:
            old, new = self.renaming.old_id, self.renaming.new_id
            places = name_some(list(dict.fromkeys(self._unsure)), 20)
            writes.warn(
                f"these still say {old}. Where they mean what is now {new}, change them by hand: {places}"
            )
        return writes

    def _in_scope(self, scope: Scope, writes: Writes) -> None:
        before, old = read_version(self.layout, scope), self.renaming.old_id
        is_named = not self.is_name_shared and any(old.encode() in data for data in before.files.values())
        files = self.renaming.in_files(before.files, is_own=False) if is_named else dict(before.files)
        if scope.definition and old in scope.definition.dependencies:
            # No workflow waits for itself, so the one that keeps the id means the other.
            path = Path(scope.place.folder, DEFINITION)
            if scope.definition.id == old or self._means_mine(path, old, self.layout.show(path)):
                definition = before.document(DEFINITION)
                needs = dict.fromkeys(
                    self.renaming.new_id if n == old else n for n in definition["dependencies"]
                )
                files[DEFINITION] = serialised(DEFINITION, definition | {"dependencies": list(needs)})
        if files != before.files:
            self.locks.enter_context(locked(self.layout, lock_path(scope.place), self.wait))
            plan_scope(self.layout, scope, [before], replace(before, files=files), writes)

    def _in_documents(self, scopes: Sequence[Scope], writes: Writes) -> None:
        cited = "\n".join(
            ref
            for s in scopes
            for refs in (
                *(task.evidence_refs for task in s.tasks),
                s.state.qa.evidence_refs if s.state else (),
            )
            for ref in refs
        )
        old = self.renaming.old_id
        rivals = tuple(s.place.folder + os.sep for s in scopes if (card := scope_card(s)) and card.id == old)
        for name in sorted(files_under(self.layout.memory, ".")):
            file, base = self.layout.memory / name, posixpath.basename(name)
            is_generated = (
                name in NAMES or base in PROJECTIONS or ".edited-" in base or name.startswith("project-map/")
            )
            if (
                not name.endswith((".md", ".json"))
                or is_generated
                or base in AUTHORITIES
                or "/reports/" in name
            ):
                continue
            is_own = file.is_relative_to(self.folder)
            with suppress(InvalidAuthority):
                if not file.is_symlink() and self.renaming.old_id.encode() in (
                    data := self.layout.read_bytes(file)
                ):
                    decode(data, name)
                    is_rivals = not is_own and str(file).startswith(rivals)
                    text = self._rewritten(
                        file, data.decode(), True if is_own else False if is_rivals else None
                    )
                    if text.encode() != data and base in cited:
                        self._unsure.append(f"{self.layout.show(file)} (it is cited as evidence)")
                    elif text.encode() != data:
                        writes.files[file], writes.unchanged[file] = text.encode(), data

    def _rewritten(self, file: Path, text: str, usual: bool | None) -> str:
        """``usual`` is what the id means in this file unless git shows otherwise."""
        lines = re.split("(?<=\n)", text)
        for number, line in enumerate(lines):
            sure = line if self.is_name_shared else self.renaming.in_paths(line)
            whole, where = (
                self.renaming.in_words(self.renaming.in_paths(line)),
                f"{self.layout.show(file)}:{number + 1}",
            )
            lines[number] = (
                whole if whole != sure and self._means_mine(file, as_mention(line), where, usual) else sure
            )
        return "".join(lines)

    def _means_mine(self, file: Path, mention: str, where: str, usual: bool | None = None) -> bool:
        if not self.is_id_shared:
            return True
        known = self.origins.means_mine(real_path(self.layout, file), mention) if self.origins else None
        if known is None and usual is None:
            self._unsure.append(where)
        return bool(usual if known is None else known)


def scope_card(scope: Scope) -> WorkflowDefinition | Batch | None:
    """The record that states a scope's own id. An owner's batch has none."""
    return scope.definition or (None if scope.owner else scope.batch)


def read_version(layout: Layout, scope: Scope) -> ScopeVersion:
    """A scope's authorities and records as the working tree has them."""
    folder = Path(scope.place.folder)
    records = (f"reports/records/{name}" for name in files_under(folder, "reports/records"))
    names = [*(name for name in AUTHORITIES if (folder / name).is_file()), *filter(is_record, records)]
    return ScopeVersion(scope.kind, scope.path, {name: layout.read_bytes(folder / name) for name in names})


def plan_scope(
    layout: Layout, scope: Scope, earlier: Sequence[ScopeVersion], after: ScopeVersion, writes: Writes
) -> None:
    """Add a scope's changed authorities, records and projections to ``writes``.

    ``earlier`` starts with the scope as it is. A projection that none of those explains was edited.
    """
    folder, before = Path(scope.place.folder), earlier[0].files
    # A record changes in place and is then renamed, so that no interruption leaves it there twice.
    gone, new = (
        [name for name in a if name not in b] for a, b in ((before, after.files), (after.files, before))
    )
    places = dict(zip(new, gone, strict=False))
    for name, data in after.files.items():
        if data != before[old := places.get(name, name)]:
            writes.files[folder / old], writes.unchanged[folder / old] = data, before[old]
    writes.moves = {folder / old: folder / name for name, old in places.items()} | writes.moves
    for path, data in projections.outdated(layout, replace(after.scope, place=scope.place)).items():
        name, writes.files[path] = path.relative_to(folder).as_posix(), data
        if (found := present_bytes(layout, path)) and all(v.would_not_give(name, found) for v in earlier):
            projections.keep_copy(layout, path, writes)
    if any(record.kind == "signoff" for record in after.records):
        writes.warn(
            signoff_hint(card.id if (card := scope_card(after.scope)) and scope_card(scope) else scope.id)
        )
