"""What belongs to no scope: the preferences, the owners' files and the indexes."""

import codecs
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any

from contextkit.memory.loading.parsing import parse_json, parse_model
from contextkit.memory.loading.preferences import LOG, STORE
from contextkit.memory.loading.reader import Reader
from contextkit.memory.merging.edits import Edits
from contextkit.memory.merging.rules.preferences import NAME, merge_preferences, merge_stream
from contextkit.memory.merging.rules.threeway import Choices, ThreeWay, merge_document
from contextkit.memory.merging.sides import Merge, real_path
from contextkit.memory.models.ids import owner_id
from contextkit.memory.models.owners import Business, Operation
from contextkit.memory.models.preferences import AuditEvent, PreferenceStore
from contextkit.memory.projections.indexes import NAMES, existing_indexes
from contextkit.memory.serialise import Document, dump_valid
from contextkit.support.text import as_text

_OWNERS = {"business.json": Business, "operation.json": Operation}
_OWNER_FILE = re.compile(r"business/[^/]+/business\.json|operations/[^/]+/operation\.json")


def preference_paths(merge: Merge) -> tuple[str, str]:
    """The store and its audit stream."""
    folder = real_path(merge.layout, merge.layout.preferences)
    return f"{folder}/{STORE}", f"{folder}/{LOG}"


def plan_preferences(edits: Edits) -> None:
    """Merge the store, and write the stream from its audit."""
    merge, (store, log) = edits.merge, preference_paths(edits.merge)
    merged = _plan_authority(edits, NAME, store, PreferenceStore, merge_preferences)

    def events(data: bytes, label: str) -> list[Document]:
        lines = list(filter(bytes.strip, data.removeprefix(codecs.BOM_UTF8).splitlines()))
        return [parse_json(line, label) for line in lines if parse_model(line, AuditEvent, label)]

    streams = _parsed(edits, log, events, [])
    stream = merge_stream(merged.get("audit", []), streams)
    if merge.is_by_hand(log) and _stream_events(data := merge.read(log)) - _stream_events(stream):
        edits.keep_copy(log, data)
    if stream or os.path.lexists(merge.file(log)):
        edits.put(log, stream)


def owner_files(merge: Merge) -> list[str]:
    """The businesses and operations that both sides have, and at whose files git stopped."""
    shared = (path for path in merge.conflicts if all(merge.entries(path)[1:]))
    return [path for path in shared if _OWNER_FILE.fullmatch(path.removeprefix(f"{merge.memory}/"))]


def plan_owner(edits: Edits, path: str) -> None:
    """Merge an owner's file key by key."""
    folder, file = posixpath.split(path)
    name = owner_id(posixpath.basename(folder)) or posixpath.basename(folder)
    _plan_authority(edits, name, path, _OWNERS[file], partial(merge_document, f"{name}/{file}"))


def check_owner_ids(edits: Edits) -> None:
    """Two owners that took one id cause no conflict in git, and make the project invalid."""
    merge, folders = edits.merge, defaultdict(list)
    for entry in Reader(merge.layout).owner_folders:
        if file := next((name for name in _OWNERS if os.path.exists(f"{entry.path}/{name}")), None):
            folders[owner_id(entry.name)].append(f"{real_path(merge.layout, merge.file(entry.path))}/{file}")
    for name, paths in folders.items():
        if name and len(paths) > 1 and not any(all(path in tree for path in paths) for tree in merge.trees):
            places = " and ".join(map(posixpath.dirname, paths))
            edits.choices.require_fix(
                name,
                f"two owners took this id: {places}. Give one a free id in its folder's name, "
                "its JSON file and what it owns. That is easiest on its own branch, before merging",
            )


def index_paths(merge: Merge) -> list[str]:
    """The indexes that need rebuilding."""
    return [path for name in NAMES if merge.is_contested(path := f"{merge.memory}/{name}")]


def plan_indexes(edits: Edits, paths: Iterable[str], now: datetime) -> Edits:
    """Rebuild indexes from the merged sources, with a copy of each version that someone edited."""
    merge, names = edits.merge, {posixpath.basename(path): path for path in paths}
    for index in existing_indexes(merge.layout, now) if names else ():
        if not (path := names.get(os.path.basename(index.file))):
            continue
        if unreadable := ", ".join(index.unreadable):
            edits.choices.require_fix(path, f"cannot be rebuilt until these can be read: {unreadable}")
            continue
        texts = [entry.data for entry in merge.entries(path)[1:] if entry]
        for data in [*texts, merge.read(path)] if merge.is_by_hand(path) else texts:
            if index.compare(as_text(data)).state == "edited":
                edits.keep_copy(path, data, is_committed=True)
        edits.put(path, index.render(as_text(texts[0]) if texts else "").encode(errors="replace"))
    edits.merged += names
    return edits


def _stream_events(stream: bytes) -> set[str]:
    """The events of a stream that may be half merged, less their revisions."""
    return {re.sub(r'"revision": ?[0-9]+| ', "", line) for line in re.findall(r"(?m)^\{.*", as_text(stream))}


def _parsed(edits: Edits, path: str, parse: Callable[[bytes, str], Any], absent: Any) -> ThreeWay[Any]:
    found = zip(edits.merge.entries(path), edits.choices.labels, strict=True)
    return ThreeWay(*(parse(e.data, f"{label}:{path}") if e else absent for e, label in found))


def _plan_authority(
    edits: Edits, name: str, path: str, model: Any, rule: Callable[[ThreeWay[Document], Choices], Document]
) -> Document:
    def valid(data: bytes, label: str) -> Document:
        parse_model(data, model, label)
        return dict(parse_json(data, label))

    edits.merged.append(name)
    merge, trial = edits.merge, Choices(edits.choices.answers, edits.choices.labels)
    merged = rule(_parsed(edits, path, valid, {}), trial)
    data = dump_valid(merged, model, path)[0]
    differs = merge.is_by_hand(path) and (trial.open or as_text(merge.read(path)) != as_text(data))
    if differs and edits.keeps_hand_merge(f"{name}/{posixpath.basename(path)}", path, path):
        return valid(merge.read(path), path)
    edits.choices.open += trial.open
    edits.put(path, data)
    return merged
