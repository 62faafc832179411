"""Gives a workflow, or a neutral batch, another id: in its own files, and in what points at its folder."""

import re
from dataclasses import dataclass, replace
from typing import Any

from contextkit.memory.ids import looks_generated
from contextkit.memory.merging.rules.versions import (
    AUTHORITIES,
    CARD,
    DEFINITION,
    MANIFEST,
    STATE,
    ScopeVersion,
    serialised,
)
from contextkit.memory.serialise import Document

_ID_KEYS = {DEFINITION: "id", CARD: "id", STATE: "workflowId", MANIFEST: "workflowId"}
# A waiver or an amendment names a reference by its text, so all of these must change together.
_REFERENCES = {"evidenceRefs", "added", "removed", "covers", "blockers", "name", "subject"}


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

    def in_scope(self, version: ScopeVersion, *, is_own: bool = True) -> ScopeVersion:
        """A scope afterwards. In any other than the renamed one, changed references raise the revision."""
        files = dict(version.files)
        for name in filter(files.__contains__, AUTHORITIES):
            document = version.document(name)
            changed = document if name in (DEFINITION, CARD, MANIFEST) else self._in_references(document)
            if is_own:
                changed = self._with_id(name, changed)
            elif changed != document:
                changed["revision"] += 1
            if changed != document:
                files[name] = serialised(name, changed)
        for record in version.records:
            changed_record = record.rewritten(self._in_references(record.document))
            del files[record.name]
            files[changed_record.name] = changed_record.data
        return replace(version, files=files)

    def _with_id(self, name: str, document: Document) -> Document:
        key = _ID_KEYS.get(name, "scopeRef")
        if document[key] == self.old_id:
            document = document | {key: self.new_id}
        if name in _ID_KEYS:
            return document
        for event in document["events"]:
            if event["id"].startswith(f"{self.old_id}:") and looks_generated(self.old_id, event["id"]):
                event["id"] = self.new_id + event["id"].removeprefix(self.old_id)
        return document

    def _in_references(self, value: Any, is_reference: bool = False) -> Any:
        if isinstance(value, dict):
            return {key: self._in_references(each, key in _REFERENCES) for key, each in value.items()}
        if isinstance(value, list):
            return [self._in_references(each, is_reference) for each in value]
        return self.in_paths(value) if is_reference and isinstance(value, str) else value
