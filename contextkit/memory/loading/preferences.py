"""Reads the preference store and its audit stream, and compares the two."""

import codecs
from dataclasses import dataclass, replace

from contextkit.memory.loading.parsing import parse_model
from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.preferences import AuditEvent, PreferenceStore, fingerprint

STORE = "owner-preferences.json"
LOG = "owner-preferences.audit.jsonl"
GUIDANCE = "personalization.md"
_MOST_BAD_LINES = 10


@dataclass(frozen=True, slots=True)
class Preferences:
    """``store`` is None when the file is absent or unreadable; the findings tell which."""

    store: PreferenceStore | None = None
    log: tuple[AuditEvent, ...] = ()


def read_preferences(reader: Reader) -> Preferences:
    """Both files. An absent store is an empty one, unless the log shows that there was one."""
    folder = reader.layout.preferences
    names = {entry.name for entry in reader.entries(folder)}
    store_path, log_path = reader.layout.show(folder / STORE), reader.layout.show(folder / LOG)
    # The log is written second, so reading it first never shows it ahead of a store being written.
    log = _read_log(reader, log_path) if LOG in names else ()
    store = reader.model(folder / STORE, PreferenceStore) if STORE in names else None
    if log and STORE not in names:
        message = f"is missing, though its audit stream has {len(log)} changes"
        reader.cannot_read("missing-file", store_path, message)
    if store:
        _check_history(reader, store_path, store)
        if store.audit != log:
            side = "ahead of" if len(log) > len(store.audit) else "not the same as"
            message = f"is {side} the store's audit ({len(log)} events against {len(store.audit)})"
            reader.warn("audit-mismatch", log_path, message)
    return Preferences(store, log)


def _read_log(reader: Reader, path: str) -> tuple[AuditEvent, ...]:
    data = b""
    with reader.recording_errors():
        data = reader.layout.read_bytes(reader.layout.preferences / LOG).removeprefix(codecs.BOM_UTF8)
    events, bad_lines = [], 0
    for number, line in enumerate(data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            events.append(parse_model(line, AuditEvent, path, reader.findings))
        except InvalidAuthority as problem:
            reader.record(InvalidAuthority([replace(problem.findings[0], line=number)]))
            if (bad_lines := bad_lines + 1) == _MOST_BAD_LINES:
                break
    return tuple(events)


def _check_history(reader: Reader, path: str, store: PreferenceStore) -> None:
    revisions = [event.revision for event in store.audit]
    if len(revisions) != store.revision or revisions != list(range(1, len(revisions) + 1)):
        reader.warn("audit-gap", path, f"does not have exactly the revisions 1 to {store.revision}", "audit")
    latest: dict[str | None, str | None] = {}
    for position, event in enumerate(store.audit):
        if event.action == "reset":
            latest.clear()
        latest[event.key] = event.value_fingerprint
        if event.action == "confirm" and event.actor == "system":
            message = f"{event.key} was confirmed by no person"
            reader.warn("system-confirmed", path, message, f"audit[{position}]")
    for position, entry in enumerate(store.preferences):
        if latest.get(entry.key) != fingerprint(entry.value):
            message = f"the value of {entry.key} is not the one that its last audit event recorded"
            reader.warn("unaudited-value", path, message, f"preferences[{position}].value")
