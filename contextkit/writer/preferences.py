"""Changes the owner's preferences: under a lock, at an expected revision, and always on record."""

import codecs
import json
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from contextkit.errors import RevisionConflict
from contextkit.loading.layout import Layout, StrPath, find_layout
from contextkit.loading.parsing import parse_json
from contextkit.loading.preferences import LOG, STORE, read_preferences
from contextkit.loading.reader import Reader
from contextkit.models.base import trim
from contextkit.models.findings import InvalidAuthority
from contextkit.models.preferences import PreferenceStore, Value, fingerprint
from contextkit.models.times import format_instant
from contextkit.writer import disk, inputs
from contextkit.writer import preference_rules as rules
from contextkit.writer.commit import T, Writes, commit
from contextkit.writer.locks import WAIT_SECONDS
from contextkit.writer.preference_rules import Change
from contextkit.writer.serialise import Document, dump, dump_valid

EMPTY_STORE = dump({"schemaVersion": 1, "revision": 0, "preferences": [], "audit": []})


@dataclass(frozen=True)
class PreferenceChange:
    """The store's revision after a call. ``changed`` is false for a guess that the owner's word outranks."""

    revision: int
    changed: bool
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Request:
    head: Document
    """The fields of the audit event that the caller gave."""
    rule: Callable[[list[Document], str], Change | None]
    mark: str | None = None
    """The fingerprint of the value, if the caller gave one."""


def set_preference(
    root: StrPath | None,
    key: str,
    value: Value,
    *,
    expected_revision: int,
    source: str = "explicit",
    confidence: float | None = None,
    scope: str = "project",
    evidence_refs: Iterable[str] = (),
    actor: str = "owner",
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> PreferenceChange:
    """Set a recommendation. An ``inferred`` one needs a confidence, and never replaces an explicit one."""
    entry = rules.new_entry(key, value, scope, source, confidence, evidence_refs)
    head = _head("edit", entry["key"], source, actor)
    request = _Request(head, lambda entries, at: rules.edit(entries, entry, at), fingerprint(entry["value"]))
    return _change(find_layout(root), request, expected_revision, now, wait)


def confirm_preference(
    root: StrPath | None,
    key: str,
    *,
    expected_revision: int,
    actor: str = "owner",
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> PreferenceChange:
    """Make an inferred preference explicit."""
    key = trim(inputs.text("key", key))
    request = _Request(_head("confirm", key, "explicit", actor), lambda old, at: rules.confirm(old, key, at))
    return _change(find_layout(root), request, expected_revision, now, wait)


def reset_preferences(
    root: StrPath | None,
    *,
    expected_revision: int,
    actor: str = "owner",
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> PreferenceChange:
    """Remove every preference. The audit stays."""
    request = _Request(_head("reset", None, "explicit", actor), rules.reset)
    return _change(find_layout(root), request, expected_revision, now, wait)


def commit_preferences(layout: Layout, decide: Callable[[Writes], T], wait: float) -> T:
    """The commit path, under the lock of the preferences folder."""
    if not layout.preferences.is_dir():
        decide(Writes())  # The lock needs its folder, which a refusal must not leave behind.
        disk.make_folders(layout, layout.preferences)
    return commit(layout, layout.preferences / f"{STORE}.lock", decide, wait)


def _head(action: str, key: str | None, source: str, actor: str) -> Document:
    actor = rules.check_actor(actor, speaks_for_owner=source == "explicit")
    return {"schemaVersion": 1, "action": action, "key": key, "source": source, "actor": actor}


def _change(
    layout: Layout, request: _Request, expected: int, now: datetime | None, wait: float
) -> PreferenceChange:
    expected, file, log = inputs.revision(expected), layout.preferences / STORE, layout.preferences / LOG
    inputs.moment(now)

    def decide(writes: Writes) -> PreferenceChange:
        # The Node program takes no lock for these files, so they must still be as they were read.
        writes.unchanged = {path: layout.read_bytes(path) for path in (file, log) if os.path.lexists(path)}
        reader = Reader(layout)
        read_preferences(reader)
        if reader.unreadable:
            raise InvalidAuthority(finding for finding in reader.findings if finding.severity == "error")
        store = parse_json(writes.unchanged.get(file, EMPTY_STORE), layout.show(file))
        stream, revision = writes.unchanged.get(log, b""), int(store["revision"])
        unlogged = _unlogged(store.get("audit", []), stream, layout.show(log))
        if revision == expected:
            at = format_instant(inputs.moment(now))
            if not (change := request.rule(store["preferences"], at)):
                return PreferenceChange(revision, changed=False)
            revision += 1
            event = {**request.head, "at": at, "revision": revision, **change[1]}
            unlogged.append(event | {"authority": "recommendation-only"})
            store |= {"revision": revision, "preferences": change[0]}
            store["audit"] = [*store.get("audit", []), unlogged[-1]]
            writes.files[file] = dump_valid(store, PreferenceStore, layout.show(file))[0]
        elif not (revision == expected + 1 and unlogged and _was_cut_off(request, unlogged[-1], revision)):
            raise RevisionConflict(
                f"{layout.show(file)}: is at revision {revision}, not {expected}. Read it again, then retry"
            )
        writes.files[log] = _appended(stream, unlogged)
        odd = [str(f) for f in reader.findings if f.code != "audit-mismatch" or "ahead" in f.message]
        return PreferenceChange(revision, changed=True, warnings=tuple(odd))

    return commit_preferences(layout, decide, wait)


def _unlogged(audit: list[Document], stream: bytes, path: str) -> list[Document]:
    """The store's events that the stream lacks, as it does after a kill between the two writes."""
    lines = stream.removeprefix(codecs.BOM_UTF8).splitlines()
    logged = {_identity(parse_json(line, path)) for line in lines if line.strip()}
    return [event for event in audit if _identity(event) not in logged]


def _identity(event: Document) -> tuple[Any, ...]:
    return tuple(event.get(key) for key in ("revision", "action", "key", "valueFingerprint"))


def _was_cut_off(request: _Request, event: Document, revision: int) -> bool:
    """Whether the store's last event is this very request."""
    is_same = {**request.head, "revision": revision}.items() <= event.items()
    return is_same and request.mark in (None, event.get("valueFingerprint"))


def _appended(stream: bytes, events: list[Document]) -> bytes:
    lines = "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events)
    return stream + (b"\n" if stream and not stream.endswith(b"\n") else b"") + lines.encode()
