"""Merges one scope: its authorities, its records and its projections, from the bytes of each version."""

from collections.abc import Mapping

from contextkit.memory.merging.rules import stores
from contextkit.memory.merging.rules.records import merge_records, own_revisions
from contextkit.memory.merging.rules.states import merge_states
from contextkit.memory.merging.rules.threeway import SIDES, Choices, ThreeWay, merge_document, revisions_of
from contextkit.memory.merging.rules.versions import (
    CARD,
    DEFINITION,
    MANIFEST,
    STATE,
    STORES,
    ScopeVersion,
    serialised,
)
from contextkit.memory.models.base import CLOSED
from contextkit.memory.projections import updates
from contextkit.memory.projections.package import PROMPT
from contextkit.memory.projections.prose import OWN_PROSE, PROMPT_BLOCKS, extract_prose
from contextkit.memory.serialise import Document
from contextkit.support.quoting import command_line
from contextkit.support.text import as_text


def merge_scope(
    name: str, versions: ThreeWay[ScopeVersion], kept: Mapping[str, bytes], choices: Choices
) -> ScopeVersion:
    """The merged authorities and records, valid, with fresh projections. Both sides must be valid.

    ``kept`` has the authorities that a person has merged already. They stay as they are.
    """
    kind, records = versions.first.kind, versions.map(lambda version: version.records)
    if STORES[kind] in kept:
        store = stores.take_whole(versions.first.with_files(kept), versions)
    else:
        store = stores.merge_stores(name, versions, choices)
    documents, losers = {STORES[kind]: store.document}, dict(store.losers)
    revisions = {True: store.revisions, False: {}}
    if kind == "workflow" and STATE not in kept:
        states = ThreeWay(*map(_state, versions, store.ids))
        documents[STATE], loser = merge_states(name, states, _newly_open(versions, store), choices)
        amended = own_revisions(records, of_tasks=False)
        revisions[False] = stores.shift_revisions(amended, revisions_of(states))
        losers |= {None: loser} if loser else {}
    for file in (DEFINITION, MANIFEST, CARD):
        found = ThreeWay(*(version.document(file) for version in versions))
        # Nothing is left of a file that neither side has, or that one deleted and the other left alone.
        if file not in kept and (document := merge_document(f"{name}/{file}", found, choices)):
            documents[file] = document
    files = {file: _bytes(file, document, versions) for file, document in documents.items()} | dict(kept)
    files |= {record.name: record.data for record in merge_records(records, store.ids, revisions, losers)}
    merged, prose = ScopeVersion(kind, name, files), dict(OWN_PROSE)
    for side in versions[1:]:  # The Node program's wording stays where a side has it.
        prose |= extract_prose(as_text(side.files.get(PROMPT, b"")), PROMPT_BLOCKS)
    return merged.with_files(updates.render(merged.scope, prose))


def hand_edits(versions: ThreeWay[ScopeVersion], name: str) -> list[bytes]:
    """The committed versions of a projection that were edited, unless the other side has replaced them."""
    texts = versions.map(lambda version: version.files.get(name))
    return [
        data
        for side in SIDES
        if (data := texts[side]) and (data != texts.base or texts.first == texts.second)
        if versions[side].is_edited(name, data)
    ]


def outdates_signoff(side: ScopeVersion, base: ScopeVersion, merged: ScopeVersion) -> bool:
    """Whether a side signed the scope off, and the merge changes an authority that it signed."""
    is_signed = any(record.kind == "signoff" and record.name not in base.files for record in side.records)
    signed = (DEFINITION, CARD, STORES[side.kind])
    return is_signed and any(side.document(name) != merged.document(name) for name in signed)


def signoff_hint(scope_id: str) -> str:
    """What to tell a user whose sign-off holds the digest of a file that had to change."""
    again = command_line("signoff", scope_id, actor="NAME")
    return f"{scope_id} was signed off with files that have now changed. Look at it again, then run `{again}`"


def _bytes(name: str, document: Document, versions: ThreeWay[ScopeVersion]) -> bytes:
    """A file that comes out as one side has it keeps that side's bytes."""
    same = (side.files[name] for side in versions[1:] if side.document(name) == document)
    return next(same, None) or serialised(name, document)


def _state(version: ScopeVersion, ids: Mapping[str, str]) -> Document:
    """A version's state, with the ids of the merged store."""
    state = version.document(STATE)
    active = (ids.get(task, task) for task in state.get("activeTaskIds", ()))
    return state and state | {"activeTaskIds": list(filter(None, active))}


def _newly_open(versions: ThreeWay[ScopeVersion], store: stores.MergedStore) -> dict[int, list[str]]:
    """For each side, the tasks that are open after the merge and were not open there."""
    now = [task["id"] for task in store.document["tasks"] if task["status"] not in CLOSED]
    unseen = {}
    for side in SIDES:
        then = {store.ids[side][task.id] for task in versions[side].tasks if task.status not in CLOSED}
        unseen[side] = [task for task in now if task not in then]
    return unseen
