"""Merges one scope: its authorities, its records and its projections, from the bytes of each version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, Self

from contextkit.loading.discovery import Place
from contextkit.loading.parsing import parse_json, parse_model, refuse
from contextkit.loading.scopes import Scope
from contextkit.models.base import CLOSED
from contextkit.models.tasks import TaskStore
from contextkit.models.workflows import Batch, ContextManifest, WorkflowDefinition, WorkflowState
from contextkit.projections import package
from contextkit.projections.comparing import compare_projection
from contextkit.projections.prose import BLOCKS, OWN_PROSE, lift_prose
from contextkit.quoting import command_line
from contextkit.text import name_some
from contextkit.writer import projections
from contextkit.writer.core.commit import as_text
from contextkit.writer.merging.rules import stores
from contextkit.writer.merging.rules.choices import FIRST, SECOND, Choices, Three
from contextkit.writer.merging.rules.records import Filing, merge_records, own_revisions, read_filings
from contextkit.writer.merging.rules.renaming import (
    AUTHORITIES,
    CARD,
    DEFINITION,
    MANIFEST,
    STATE,
    STORES,
    serialised,
)
from contextkit.writer.merging.rules.states import merge_states
from contextkit.writer.merging.rules.values import merge_document
from contextkit.writer.serialise import Document

PROJECTIONS = (package.INDEX, package.PROMPT, "pipeline/tasks.md", "tasks.md")
_MODELS: dict[str, Any] = {
    DEFINITION: WorkflowDefinition,
    STATE: WorkflowState,
    MANIFEST: ContextManifest,
    CARD: Batch,
} | dict.fromkeys(STORES, TaskStore)


@dataclass(frozen=True)
class ScopeVersion:
    """A scope's authorities, records and projections, by their paths from its folder. Empty if absent."""

    kind: str
    label: str
    """How a message names its folder."""
    files: Mapping[str, bytes]

    @property
    def store_file(self) -> str:
        """The store's path from the folder."""
        return STORES[self.kind == "batch"]

    @cached_property
    def scope(self) -> Scope:
        """Its models. Raises `InvalidAuthority` if an authority is missing or invalid."""
        needed = (DEFINITION, STATE, MANIFEST) if self.kind == "workflow" else ()
        for name in {*needed, self.store_file} - self.files.keys():
            refuse("missing-file", f"{self.label}/{name}", "is missing")
        models = {
            name: parse_model(self.files[name], _MODELS[name], f"{self.label}/{name}")
            for name in filter(self.files.__contains__, AUTHORITIES)
        }
        place = Place("workflow" if needed else "batch", PurePosixPath(self.label).name, self.label)
        state, parts = (
            models.get(STATE),
            map(models.get, (self.store_file, DEFINITION, STATE, MANIFEST, CARD)),
        )
        return Scope("", place, self.label, *parts, status=state and state.status)  # type: ignore[arg-type,misc]

    @cached_property
    def records(self) -> Sequence[Filing]:
        """Its valid records."""
        return read_filings(self.files)

    @cached_property
    def store(self) -> stores.StoreVersion:
        """Its tasks, events and records."""
        if not self.files:
            return stores.NO_STORE
        return stores.StoreVersion(self.document(self.store_file), self.scope.tasks, self.records)

    def checked(self) -> Self:
        """This version, or `InvalidAuthority`."""
        _ = self.scope
        return self

    def document(self, name: str) -> Document:
        """An authority as it is stored; empty if there is none."""
        return dict(parse_json(self.files[name], f"{self.label}/{name}")) if name in self.files else {}

    def would_not_give(self, name: str, data: bytes) -> bool:
        """Whether a projection says something that neither these authorities nor their past explain."""
        found = compare_projection(self.scope, name, as_text(data))
        return found is None or found.state == "edited"


def merge_scope(
    name: str, versions: Three[ScopeVersion], kept: Mapping[str, bytes], choices: Choices
) -> ScopeVersion:
    """The merged authorities and records, valid, with fresh projections. Both sides must be valid.

    ``kept`` has the authorities that a person has merged already. They stay as they are.
    """
    first, by_hand = versions.first, replace(versions.first, files={**versions.first.files, **kept})
    sides, documents = versions.map(lambda version: version.store), {}
    if first.store_file in kept:
        store = stores.taken_whole(by_hand.store, sides)
        lost = [what for side in sides[1:] for what in stores.lacking(side, by_hand.store)]
        if lost:
            choices.notes.append(
                f"{name}: the store that was merged by hand lacks {name_some(dict.fromkeys(lost))}"
            )
    else:
        store = stores.merge_stores(name, sides, choices)
    documents[first.store_file], records = store.document, versions.map(lambda version: version.records)
    losers: dict[str | None, int] = dict(store.losers.items())
    revisions = {True: store.revisions, False: {}}
    if first.kind == "workflow" and STATE not in kept:
        states = Three(
            *(_following(v.document(STATE), ids) for v, ids in zip(versions, store.ids, strict=True))
        )
        documents[STATE], loser = merge_states(name, states, _unseen(versions, store), choices)
        old = states.map(lambda state: int(state.get("revision", 0)))
        revisions[False] = stores.shifted(own_revisions(records, of_tasks=False), old)
        losers |= {None: loser} if loser else {}
    for file in (DEFINITION, MANIFEST, CARD):
        if file not in kept and any(file in version.files for version in versions[1:]):
            documents[file] = merge_document(
                f"{name}/{file}", Three(*(v.document(file) for v in versions)), choices
            )
    files = {file: _bytes(file, document, versions) for file, document in documents.items()} | dict(kept)
    files |= {record.name: record.data for record in merge_records(records, store.ids, revisions, losers)}
    return with_projections(ScopeVersion(first.kind, name, files), *versions[1:])


def with_projections(merged: ScopeVersion, *sources: ScopeVersion) -> ScopeVersion:
    """A scope with its projections rendered, in the Node program's wording where a source has that."""
    prose = dict(OWN_PROSE)
    for source in sources:
        for name in (package.PROMPT, package.INDEX):
            prose |= lift_prose(as_text(source.files.get(name, b"")), BLOCKS[name])
    return replace(merged, files={**merged.files, **projections.render(merged.scope, prose)})


def hand_edits(versions: Three[ScopeVersion], name: str) -> list[bytes]:
    """The committed versions of a projection that were edited, unless the other side has replaced them."""
    texts = Three(*(version.files.get(name) for version in versions))
    return [
        data
        for side in (FIRST, SECOND)
        if (data := texts[side]) and (data != texts.base or texts.first == texts.second)
        if versions[side].would_not_give(name, data)
    ]


def outdates_signoff(side: ScopeVersion, base: ScopeVersion, merged: ScopeVersion) -> bool:
    """Whether a side signed the scope off, and the merge changes an authority that it signed."""
    is_signed = any(record.kind == "signoff" and record.name not in base.files for record in side.records)
    return is_signed and any(
        side.document(n) != merged.document(n) for n in (DEFINITION, CARD, side.store_file)
    )


def signoff_hint(scope_id: str) -> str:
    """What to tell a user whose sign-off holds the digest of a file that had to change."""
    again = command_line("signoff", scope_id, actor="NAME")
    return f"{scope_id} was signed off with files that have now changed. Look at it again, then run `{again}`"


def _bytes(name: str, document: Document, versions: Three[ScopeVersion]) -> bytes:
    """A file that comes out as one side has it keeps that side's bytes."""
    same = (v.files[name] for v in versions[1:] if name in v.files and v.document(name) == document)
    return next(same, None) or serialised(name, document)


def _following(state: Document, ids: Mapping[str, str]) -> Document:
    active = (ids.get(task, task) for task in state.get("activeTaskIds", ()))
    return state and state | {"activeTaskIds": list(filter(None, active))}


def _unseen(versions: Three[ScopeVersion], store: stores.MergedStore) -> dict[int, list[str]]:
    """For each side, the tasks that are open after the merge and were not open there."""
    now = [task["id"] for task in store.document["tasks"] if task["status"] not in CLOSED]
    unseen = {}
    for side in (FIRST, SECOND):
        then = {store.ids[side][task.id] for task in versions[side].scope.tasks if task.status not in CLOSED}
        unseen[side] = [task for task in now if task not in then]
    return unseen
