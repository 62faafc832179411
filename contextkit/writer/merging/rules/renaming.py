"""Gives a workflow, or a neutral batch, another id: in its own files, and in what points at its folder."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from contextkit.loading.parsing import parse_json
from contextkit.writer.merging.rules.records import read_filings
from contextkit.writer.serialise import Document, dump

DEFINITION, STATE, MANIFEST, CARD = (
    "workflow.json",
    "workflow-state.json",
    "context-manifest.json",
    "batch.json",
)
STORES = ("pipeline/tasks.json", "tasks.json")
_ID_KEYS = {DEFINITION: "id", CARD: "id", STATE: "workflowId", MANIFEST: "workflowId"} | dict.fromkeys(
    STORES, "scopeRef"
)
AUTHORITIES = tuple(_ID_KEYS)
"""A scope's JSON files, in the order of writing: the one that says who it is comes first."""
# A waiver or an amendment names a reference by its text, so all of these must change together.
_REFERENCES = {"evidenceRefs", "added", "removed", "covers", "blockers", "name"}


@dataclass(frozen=True)
class Renaming:
    """One scope's id before and after, and the name that its folder had."""

    old_id: str
    new_id: str
    old_name: str

    @property
    def new_name(self) -> str:
        """The folder's name afterwards."""
        return re.sub("^(?:WF|BATCH)-[0-9]+", self.new_id, self.old_name)

    def in_paths(self, text: str) -> str:
        """A text with the folder's new name. That of a folder whose name only starts alike stays."""
        return re.sub(rf"(?<![\w-]){re.escape(self.old_name)}(?![\w-])", lambda _: self.new_name, text)

    def in_words(self, text: str) -> str:
        """A text with the new id wherever the old one stands alone."""
        return re.sub(rf"(?<![\w-]){re.escape(self.old_id)}(?![\w-])", self.new_id, text)

    def in_files(self, files: Mapping[str, bytes], *, is_own: bool) -> dict[str, bytes]:
        """A scope's files afterwards. In another scope only references change, and raise the revision."""
        after = dict(files)
        for name in filter(files.__contains__, AUTHORITIES):
            document = parse_json(files[name], name)
            changed = self._in_references(document) if name in (STATE, *STORES) else document
            if is_own:
                changed = self._with_id(name, changed)
            elif changed != document:
                changed["revision"] += 1
            if changed != document:
                after[name] = serialised(name, changed)
        for record in read_filings(files):
            changed_record = record.rewritten(self._in_references(record.document))
            del after[record.name]
            after[changed_record.name] = changed_record.data
        return after

    def _with_id(self, name: str, document: Document) -> Document:
        if document[_ID_KEYS[name]] == self.old_id:
            document = document | {_ID_KEYS[name]: self.new_id}
        if name not in STORES:
            return document
        generated = re.compile(rf"{re.escape(self.old_id)}(?=:.*:r[0-9]+\Z)", re.DOTALL)
        events = [
            e | {"id": self.new_id + e["id"][len(self.old_id) :]} if generated.match(e["id"]) else e
            for e in document["events"]
        ]
        return document | {"events": events}

    def _in_references(self, value: Any, is_reference: bool = False) -> Any:
        if isinstance(value, dict):
            return {key: self._in_references(each, key in _REFERENCES) for key, each in value.items()}
        if isinstance(value, list):
            return [self._in_references(each, is_reference) for each in value]
        return self.in_paths(value) if is_reference and isinstance(value, str) else value


def serialised(name: str, document: Document) -> bytes:
    """One of a scope's JSON files, with its keys in the order that the Node program gives them."""
    return dump(document, sort_keys=name in (DEFINITION, STATE, MANIFEST))
