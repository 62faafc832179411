"""The owner's preferences. They recommend, and never authorise or block."""

import json
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, FiniteFloat, StringConstraints, model_validator

from contextkit.memory.models.base import Count, Model, Positive, Version1, first_repeat, rule_error
from contextkit.memory.models.times import Timestamp

NAMESPACES = (
    "workflow",
    "ambiguity",
    "execution",
    "swarm",
    "routing",
    "graph",
    "context",
    "qa",
    "documentation",
)
KEY_PATTERN = rf"^({'|'.join(NAMESPACES)})(\.[a-z][a-z0-9-]*)+$"
Source = Literal["explicit", "inferred"]
Value = str | bool | int | float


class Preference(Model):
    """One recommendation."""

    key: Annotated[str, StringConstraints(pattern=KEY_PATTERN)]
    value: str | bool | int | FiniteFloat
    scope: Literal["project", "session", "workflow"]
    source: Source
    confidence: Annotated[float, Field(gt=0, le=1)]
    evidence_refs: tuple[str, ...] = ()
    first_seen_at: Timestamp
    last_confirmed_at: Timestamp | None


class AuditEvent(Model):
    """One change. It holds a fingerprint of the value, never the value."""

    schema_version: Version1
    action: Literal["edit", "confirm", "reset"]
    key: str | None
    source: Source
    actor: Literal["owner", "human", "system"]
    at: Timestamp
    revision: Positive
    value_fingerprint: str | None = None
    cleared_count: Count | None = None
    authority: Literal["recommendation-only"]


class PreferenceStore(Model):
    """``owner-preferences.json``."""

    schema_version: Version1
    revision: Count
    preferences: Annotated[tuple[Preference, ...], Field(fail_fast=True)]
    audit: Annotated[tuple[AuditEvent, ...], Field(fail_fast=True)] = ()

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if repeat := first_repeat([entry.key for entry in self.preferences]):
            raise rule_error(
                f"preferences[{repeat[1]}].key", f"duplicate key, also at preferences[{repeat[0]}]"
            )
        return self


def json_text(value: Value) -> str:
    """A value as JavaScript's ``JSON.stringify`` spells it: ``1`` for 1.0, ``1e-7``, ``0.00001``."""
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    number = Decimal(repr(value)).normalize()
    if not number:
        return "0"
    return format(number, "f" if -7 < number.adjusted() < 21 else "e")


def fingerprint(value: Value) -> str:
    """32-bit FNV-1a over the UTF-16 code units of the value's JSON text."""
    units = json_text(value).encode("utf-16-be")
    state = 0x811C9DC5
    for start in range(0, len(units), 2):
        state = ((state ^ int.from_bytes(units[start : start + 2])) * 0x01000193) & 0xFFFFFFFF
    return f"{state:08x}"
