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

from contextkit.loading.parsing import parse_json, parse_model
from contextkit.loading.preferences import LOG, STORE
from contextkit.loading.reader import Reader
from contextkit.models.ids import owner_id
from contextkit.models.owners import Business, Operation
from contextkit.models.preferences import AuditEvent, PreferenceStore
from contextkit.projections.indexes import NAMES, existing_indexes
from contextkit.writer.core.commit import Writes, as_text
from contextkit.writer.merging.edits import Edits
from contextkit.writer.merging.rules.choices import Choices, Three
from contextkit.writer.merging.rules.preferences import NAME, merge_preferences, merge_stream
from contextkit.writer.merging.rules.values import merge_document
from contextkit.writer.merging.sides import Merge, real_path
from contextkit.writer.serialise import Document, dump_valid

_OWNER_FILE = re.compile(r"business/[^/]+/business\.json|operations/[^/]+/operation\.json")


def preference_paths(merge: Merge) -> tuple[str, str]:
    """The store and its audit stream."""
    folder = real_path(merge.layout, merge.layout.preferences)
    return f"{folder}/{STORE}", f"{folder}/{LOG}"


def is_contested(merge: Merge, *paths: str) -> bool:
    """Whether git stopped at one of these files, or merged their text."""
    if any(path in merge.conflicts for path in paths):
        return True
    versions = merge.trees.map(lambda tree: [tree.get(path) for path in paths])
    return merge.operation != "committed" and versions.winner() is None


def plan_preferences(edits: Edits) -> None:
    """Merge the store, and write the stream from its audit."""
    merge, (store, log) = edits.merge, preference_paths(edits.merge)
    merged = _plan_authority(edits, NAME, store, PreferenceStore, merge_preferences)

    def events(data: bytes, label: str) -> list[Document]:
        lines = list(filter(bytes.strip, data.removeprefix(codecs.BOM_UTF8).splitlines()))
        return [parse_json(line, label) for line in lines if parse_model(line, AuditEvent, label)]

    streams = _parsed(edits, log, events, [])
    stream = merge_stream(merged.get("audit", []), streams)
    if _is_by_hand(edits, log) and _logged(data := merge.read(log)) - _logged(stream):
        edits.keep_copy(log, data, stage=False)
    if stream or os.path.lexists(edits.file(log)):
        edits.put(log, stream)


def owner_files(merge: Merge) -> list[str]:
    """The businesses and operations that both sides have, and at whose files git stopped."""
    return [
        path
        for path in merge.conflicts
        if _OWNER_FILE.fullmatch(path.removeprefix(f"{merge.memory}/"))
        and all(path in t for t in merge.trees[1:])
    ]


def plan_owner(edits: Edits, path: str) -> str:
    """Merge an owner's file key by key, and return its id."""
    folder, file = posixpath.split(path)
    name = owner_id(posixpath.basename(folder)) or posixpath.basename(folder)
    model = Business if file == "business.json" else Operation
    _plan_authority(edits, name, path, model, partial(merge_document, f"{name}/{file}"))
    return name


def check_owner_ids(edits: Edits) -> None:
    """Two owners that took one id cause no conflict in git, and make the project invalid."""
    merge, folders = edits.merge, defaultdict(list)
    for entry in Reader(merge.layout).owner_folders:
        if file := next(
            (n for n in ("business.json", "operation.json") if os.path.exists(f"{entry.path}/{n}")), None
        ):
            folders[owner_id(entry.name)].append(real_path(merge.layout, edits.file(entry.path)) + f"/{file}")
    for name, paths in folders.items():
        if name and len(paths) > 1 and not any(all(path in tree for path in paths) for tree in merge.trees):
            places = " and ".join(map(posixpath.dirname, paths))
            edits.choices.stop(
                name,
                f"two owners took this id: {places}. Give one a free id in its folder's name, "
                "its JSON file and what it owns. That is easiest on its own branch, before merging",
            )


def index_paths(merge: Merge) -> list[str]:
    """The indexes that need rebuilding."""
    return [path for name in NAMES if is_contested(merge, path := f"{merge.memory}/{name}")]


def plan_indexes(edits: Edits, paths: Iterable[str], now: datetime) -> Writes:
    """Rebuild indexes from the merged sources, with a copy of each version that someone edited."""
    merge, names = edits.merge, {posixpath.basename(path): path for path in paths}
    for index in existing_indexes(merge.layout, now) if names else ():
        if not (path := names.get(os.path.basename(index.file))):
            continue
        if index.unreadable:
            edits.choices.stop(
                path, f"cannot be rebuilt until these can be read: {', '.join(index.unreadable)}"
            )
            continue
        entries = [tree.get(path) for tree in merge.trees]
        texts = [merge.blob(entry) for entry in entries[1:] if entry]
        for data in (*texts, *([] if merge.is_gits(path, entries) else [merge.read(path)])):
            if index.compare(as_text(data)).state == "edited":
                edits.keep_copy(path, data)
        edits.put(path, index.render(as_text(texts[0]) if texts else "").encode(errors="replace"))
    return edits.writes


def _is_by_hand(edits: Edits, path: str) -> bool:
    versions = (tree.get(path) for tree in edits.merge.trees)
    return os.path.lexists(edits.file(path)) and not edits.merge.is_gits(path, versions)


def _logged(stream: bytes) -> set[str]:
    """The events of a stream that may be half merged, less their revisions."""
    return {re.sub(r'"revision": ?[0-9]+| ', "", line) for line in re.findall(r"(?m)^\{.*", as_text(stream))}


def _parsed(edits: Edits, path: str, parse: Callable[[bytes, str], Any], absent: Any) -> Three[Any]:
    merge, labels = edits.merge, ("the base", *edits.choices.sides)
    return Three(
        *(
            parse(merge.blob(tree[path]), f"{label}:{path}") if path in tree else absent
            for tree, label in zip(merge.trees, labels, strict=True)
        )
    )


def _plan_authority(
    edits: Edits, name: str, path: str, model: Any, rule: Callable[[Three[Document], Choices], Document]
) -> Document:
    def valid(data: bytes, label: str) -> Document:
        parse_model(data, model, label)
        return dict(parse_json(data, label))

    merge, trial = edits.merge, Choices(edits.choices.answers, edits.choices.sides)
    merged = rule(_parsed(edits, path, valid, {}), trial)
    data = dump_valid(merged, model, path)[0]
    differs = _is_by_hand(edits, path) and (trial.open or as_text(merge.read(path)) != as_text(data))
    if differs and edits.stays(f"{name}/{posixpath.basename(path)}", path, path):
        return valid(merge.read(path), path)
    edits.choices.open += trial.open
    edits.put(path, data)
    return merged
