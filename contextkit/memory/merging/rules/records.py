"""Amendments, waivers and sign-offs follow their tasks' ids and their authorities' revisions."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from contextkit.memory.loading.parsing import parse_json, parse_model
from contextkit.memory.loading.record_files import parse_record
from contextkit.memory.merging.rules.threeway import SECOND, SIDES, ThreeWay
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.record_base import FOLDER
from contextkit.memory.models.records import MODELS, model_for, record_file
from contextkit.memory.serialise import Document, dump


class StoredRecord(NamedTuple):
    """A valid record: its path from the scope's folder, its kind, and its content."""

    name: str
    kind: str
    document: Document
    data: bytes

    @property
    def task_id(self) -> str | None:
        """The task that an amendment or a waiver is about."""
        return self.document.get("taskId")

    @property
    def content_key(self) -> str:
        """What no merge changes. With its task, this tells one record from another."""
        content = {key: value for key, value in self.document.items() if key not in ("revision", "taskId")}
        if self.kind == "signoff":
            content["predicate"] = content["predicate"] | {"waivers": len(content["predicate"]["waivers"])}
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    def rewritten(self, document: Document) -> "StoredRecord":
        """This record with other content, under the name that goes with it."""
        if document == self.document:
            return self
        name, data = record_file(parse_model(dump(document), MODELS[self.kind], self.name))
        return StoredRecord(name, self.kind, document, data)


def is_record(name: str) -> bool:
    """Whether a path from a scope's folder is that of a record to merge. A run's is carried as it is."""
    return model_for(name) is not None and name.rpartition("/")[0] == FOLDER


def read_records(files: Mapping[str, bytes]) -> list[StoredRecord]:
    """The valid, unaltered records among a scope's files. Any other is a file like the rest."""
    found = []
    for name in filter(is_record, files):
        kind = name.rpartition("/")[2].partition("-")[0]
        with suppress(InvalidAuthority):
            parse_record(files[name], MODELS[kind], name)
            found.append(StoredRecord(name, kind, parse_json(files[name], name), files[name]))
    return found


def own_revisions(records: ThreeWay[Sequence[StoredRecord]], *, of_tasks: bool) -> list[int]:
    """The revisions of the amendments that only the second side has, of its store or else of its state."""
    known = {record.content_key for record in (*records.base, *records.first)}
    return [
        int(record.document["revision"])
        for record in records.second
        if record.kind == "amendment" and bool(record.task_id) == of_tasks and record.content_key not in known
    ]


def merge_records(
    records: ThreeWay[Sequence[StoredRecord]],
    ids: ThreeWay[dict[str, str]],
    revisions: Mapping[bool, Mapping[int, int]],
    losers: Mapping[str | None, int],
) -> list[StoredRecord]:
    """Both sides' records. ``revisions`` has the new places for the store (True) and the state (False).

    What only the loser of a choice wrote about that task goes too: it speaks of moves that are not there.
    """
    keyed = ThreeWay(*map(_with_ids, records, ids))
    merged = []
    for key in {**keyed.first, **keyed.second}:
        task_id, sides = key[0], [side for side in SIDES if key in keyed[side]]
        record = keyed[sides[0]][key]
        if task_id == "" or (key in keyed.base and len(sides) == 1 and task_id not in losers):
            continue
        if sides == [losers.get(task_id)] and record.kind in ("amendment", "waiver" if task_id else ""):
            continue
        if sides == [SECOND] and record.kind == "amendment":
            old = int(record.document["revision"])
            record = record.rewritten(record.document | {"revision": revisions[bool(task_id)].get(old, old)})
        merged.append(record)
    return merged


def _with_ids(
    records: Iterable[StoredRecord], ids: Mapping[str, str]
) -> dict[tuple[str | None, str], StoredRecord]:
    def follow(part: Document) -> Document:
        return part | {"taskId": new} if (new := ids.get(part.get("taskId") or "")) else part

    found = {}
    for record in records:
        document = follow(record.document)
        if record.kind == "signoff":
            waivers = list(map(follow, document["predicate"]["waivers"]))
            document = document | {"predicate": document["predicate"] | {"waivers": waivers}}
        task_id = record.task_id and ids.get(record.task_id, record.task_id)
        found[task_id, record.content_key] = record.rewritten(document)
    return found
