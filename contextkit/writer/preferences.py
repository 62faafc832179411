"""Changes the owner's preferences: under a lock, at an expected revision, and always on record."""

import codecs
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from typing import Any

from contextkit.memory.changes import read_existing
from contextkit.memory.loading.layout import Layout, StrPath, find_layout
from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.loading.preferences import LOG, STORE, read_preferences
from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.models.preferences import PreferenceStore, Value, fingerprint
from contextkit.memory.models.times import format_instant
from contextkit.memory.serialise import Document, dump, dump_lines, dump_valid
from contextkit.writer import inputs
from contextkit.writer.core.commit import check_revision
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.result import Result, Writes, commit_writes
from contextkit.writer.rules import preferences as rules

EMPTY_STORE = dump({"schemaVersion": 1, "revision": 0, "preferences": [], "audit": []})
_AUTHORITY = {"authority": "recommendation-only"}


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
) -> Result:
    """Set a preference. It recommends, and never authorises.

    Args:
        root: The project's folder, or None for the nearest one.
        key: Such as `qa.depth`.
        value: Text of up to 160 characters, a number or a boolean. What looks like a secret is refused.
        expected_revision: The preferences' revision as you last read it; 0 if there are none.
        source: `explicit`, or `inferred` for a guess, which never replaces an explicit value.
        confidence: Of a guess: above 0 and at most 1.
        scope: A label: `project`, `session` or `workflow`.
        evidence_refs: Relative paths that support it.
        actor: `owner`, `human`, or for a guess `system`.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new `revision`. `changed` is false for a guess that an explicit value outranks.

    Example:
        >>> seeded = writer.init_project("garden")
        >>> writer.set_preference("garden", "qa.depth", "thorough", expected_revision=0).revision
        1
    """
    entry = rules.new_entry(key, value, scope, source, confidence, evidence_refs)
    fields, digest = rules.audit_fields("edit", entry["key"], actor, source), fingerprint(entry["value"])
    return _change(root, fields, partial(rules.edit, entry), expected_revision, now, wait, digest)


def confirm_preference(
    root: StrPath | None,
    key: str,
    *,
    expected_revision: int,
    actor: str = "owner",
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Make an inferred preference explicit.

    Args:
        root: The project's folder, or None for the nearest one.
        key: The preference's key.
        expected_revision: The preferences' revision as you last read it; 0 if there are none.
        actor: `owner` or `human`.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new `revision`.

    Example:
        >>> seeded = writer.init_project("garden")
        >>> guess = writer.set_preference(
        ...     "garden", "qa.rounds", 3, source="inferred", confidence=0.7, expected_revision=0
        ... )
        >>> writer.confirm_preference("garden", "qa.rounds", expected_revision=guess.revision).revision
        2
    """
    key = inputs.trimmed("key", key)
    fields = rules.audit_fields("confirm", key, actor)
    return _change(root, fields, partial(rules.confirm, key), expected_revision, now, wait)


def reset_preferences(
    root: StrPath | None,
    *,
    expected_revision: int,
    actor: str = "owner",
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Remove every preference. The audit stays.

    Args:
        root: The project's folder, or None for the nearest one.
        expected_revision: The preferences' revision as you last read it; 0 if there are none.
        actor: `owner` or `human`.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new `revision`.

    Example:
        >>> seeded = writer.init_project("garden")
        >>> writer.reset_preferences("garden", expected_revision=0).revision
        1
    """
    return _change(root, rules.audit_fields("reset", None, actor), rules.reset, expected_revision, now, wait)


def commit_preferences(layout: Layout, plan: Callable[[], Writes], wait: float) -> Result:
    """The commit path, under the lock of the preferences folder."""
    if not layout.preferences.is_dir():
        plan()  # The lock needs its folder, which a refusal must not leave behind.
    return commit_writes(layout, layout.preferences / f"{STORE}.lock", plan, wait, make_folder=True)


def _change(
    root: StrPath | None,
    fields: Document,
    rule: Callable[[list[Document], str], rules.PreferenceChange | None],
    expected: int,
    now: datetime | None,
    wait: float,
    digest: str | None = None,
) -> Result:
    """``fields`` is the caller's part of the audit event, and ``digest`` the fingerprint of a new value."""
    layout, expected = find_layout(root), inputs.revision(expected)
    file, log = layout.preferences / STORE, layout.preferences / LOG

    def plan() -> Writes:
        # The Node program takes no lock for these files, so they must still be as they were read.
        sources = read_existing(layout, file, log)
        reader, path, at = Reader(layout), layout.show(file), format_instant(inputs.moment(now))
        read_preferences(reader)
        if reader.unreadable:
            raise InvalidAuthority(errors_in(reader.findings))
        store, stream = parse_json(sources.get(file, EMPTY_STORE), path), sources.get(log, b"")
        revision, files = int(store["revision"]), {}
        unlogged = _unlogged(store.get("audit", []), stream, layout.show(log))
        asked = fields | {"revision": expected + 1} | ({"valueFingerprint": digest} if digest else {})
        if not check_revision(
            path, revision, expected, lambda: any(asked.items() <= e.items() for e in unlogged)
        ):
            if not (change := rule(store["preferences"], at)):
                return Writes(Result(revision=revision, changed=False))
            unlogged.append(fields | {"at": at, "revision": expected + 1, **change[1]} | _AUTHORITY)
            store |= {"revision": expected + 1, "preferences": change[0]}
            store["audit"] = [*store.get("audit", []), unlogged[-1]]
            files[file] = dump_valid(store, PreferenceStore, path)[0]
        files[log] = stream + (b"\n" if stream and not stream.endswith(b"\n") else b"") + dump_lines(unlogged)
        notes = [str(f) for f in reader.findings if f.code != "audit-mismatch" or "ahead" in f.message]
        return Writes(Result(revision=expected + 1, warnings=tuple(notes)), files=files, unchanged=sources)

    return commit_preferences(layout, plan, wait)


def _unlogged(audit: list[Document], stream: bytes, path: str) -> list[Document]:
    """The store's events that the stream lacks, as it does after a kill between the two writes."""
    lines = stream.removeprefix(codecs.BOM_UTF8).splitlines()
    logged = {_event_key(parse_json(line, path)) for line in lines if line.strip()}
    return [event for event in audit if _event_key(event) not in logged]


def _event_key(event: Document) -> tuple[Any, ...]:
    return tuple(event.get(key) for key in ("revision", "action", "key", "valueFingerprint"))
