"""What may be stored as a preference, and what each change does. Nothing here touches a file."""

import math
import re
from collections.abc import Iterable

from contextkit.memory.loading.preferences import GUIDANCE
from contextkit.memory.models.preferences import KEY_PATTERN, NAMESPACES, Value, fingerprint
from contextkit.memory.serialise import Document
from contextkit.support.errors import UsageError
from contextkit.writer import inputs

PreferenceChange = tuple[list[Document], Document]
"""The entries after a change, and what is particular to its audit event."""

_SENSITIVE_KEY = re.compile("secret|token|password|credential|private|email|phone|cpf|health|medical")
_SPACE = r"(?u:[\s\ufeff])"
_SENSITIVE_VALUES = {
    "an API key": r"(?i)\bsk-[\w-]{6,}",
    "a private key": r"-----BEGIN [A-Z ]+PRIVATE KEY-----",
    "a password or token": rf"(?i)\b(bearer|password|token|secret){_SPACE}*[:=]{_SPACE}*\S",
    "an e-mail address": r"(?i)\b[\w.+-]+@[\w.-]+\.[a-z]{2,}\b",
    "a CPF number": r"\b\d{3}\.\d{3}\.\d{3}-\d{2}\b",
}


def audit_fields(action: str, key: str | None, actor: str, source: str = "explicit") -> Document:
    """The caller's fields of an audit event. Only a person states, confirms or clears a preference."""
    if inputs.one_of("actor", actor, ("owner", "human", "system")) == "system" and source == "explicit":
        inputs.invalid("actor", "system may only set an inferred preference")
    return {"schemaVersion": 1, "action": action, "key": key, "source": source, "actor": actor}


def new_entry(
    key: str, value: Value, scope: str, source: str, confidence: float | None, evidence_refs: Iterable[str]
) -> Document:
    """An entry without its times."""
    if inputs.one_of("source", source, ("explicit", "inferred")) == "explicit":
        if confidence not in (None, 1):
            inputs.invalid("confidence", "is always 1 for an explicit preference")
        confidence = 1
    elif confidence is None:
        inputs.invalid("confidence", "an inferred preference needs one, above 0 and at most 1")
    if not (isinstance(confidence, int | float) and type(confidence) is not bool and 0 < confidence <= 1):
        inputs.invalid("confidence", f"should be above 0 and at most 1, not {confidence!r:.60}")
    return {
        "key": _key(key),
        "value": _value(value),
        "scope": inputs.one_of("scope", scope, ("project", "session", "workflow")),
        "source": source,
        "confidence": confidence,
        "evidenceRefs": list(dict.fromkeys(inputs.entries("evidence_refs", evidence_refs, _reference))),
    }


def edit(entry: Document, entries: list[Document], at: str) -> PreferenceChange | None:
    """Insert or replace an entry. None if it is a guess and the owner has already spoken."""
    key, is_explicit = entry["key"], entry["source"] == "explicit"
    old = next((other for other in entries if other["key"] == key), {})
    if old.get("source") == "explicit" and not is_explicit:
        return None
    confirmed = at if is_explicit else old.get("lastConfirmedAt")
    new = {**old, **entry, "firstSeenAt": old.get("firstSeenAt", at), "lastConfirmedAt": confirmed}
    others = [other for other in entries if other is not old]
    return sorted([*others, new], key=lambda e: e["key"]), {"valueFingerprint": fingerprint(entry["value"])}


def confirm(key: str, entries: list[Document], at: str) -> PreferenceChange:
    """Turn an entry into the owner's own word."""
    old = next((other for other in entries if other["key"] == key), None)
    if old is None:
        raise UsageError(f"there is no preference {key!r} to confirm")
    new = {**old, "source": "explicit", "confidence": 1, "lastConfirmedAt": at}
    return [new if e is old else e for e in entries], {"valueFingerprint": fingerprint(old["value"])}


def reset(entries: list[Document], _at: str) -> PreferenceChange:
    """Remove every entry."""
    return [], {"clearedCount": len(entries)}


def _key(given: str) -> str:
    key = inputs.trimmed("key", given)
    if not re.fullmatch(KEY_PATTERN, key):
        areas = ", ".join(NAMESPACES)
        inputs.invalid("key", f"should look like qa.depth and start with one of {areas}, not {key!r:.60}")
    if word := _SENSITIVE_KEY.search(key):
        inputs.invalid("key", f"contains {word[0]!r}, which marks private data. Choose another word")
    return key


def _value(value: Value) -> Value:
    """A refusal never repeats the value, which may be a secret."""
    if isinstance(value, str):
        if _length(inputs.text("value", value)) > 160:
            inputs.invalid("value", f"is longer than 160 characters. Put longer guidance in {GUIDANCE}")
        for kind, pattern in _SENSITIVE_VALUES.items():
            if re.search(pattern, value, re.ASCII):
                inputs.invalid("value", f"looks like {kind}, and preferences are not private")
    elif isinstance(value, float) and math.isfinite(value):
        return float(value)
    elif not isinstance(value, int) or abs(value) > 2**53:
        inputs.invalid("value", "should be text, true, false or a finite number (a whole one up to 2^53)")
    return value


def _reference(field: str, given: object) -> str:
    reference = inputs.trimmed_line(field, given)
    if _length(reference) > 200 or re.search(r"[?#]|\.\.|://|^[/\\~]|^[A-Za-z]:[/\\]", reference):
        inputs.invalid(field, "should be a relative path of up to 200 characters, without ?, # or ..")
    return reference


def _length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
