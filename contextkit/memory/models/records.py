"""Amendments, waivers and sign-offs: small JSON records, one per file, in a scope's ``reports/records/``.

A record is written once. It never decides a status, and holds nothing that a merge renumbers except a
task's id and an amendment's ``revision``, which only puts amendments in order.
"""

import hashlib
import json
import re
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import AfterValidator, AwareDatetime, Field, PlainSerializer, StringConstraints, model_validator

from contextkit.memory.models.base import Count, Model, Positive, Text, TextList, Version1, broken_rule
from contextkit.memory.models.times import format_instant
from contextkit.memory.models.workflows import QaStatus

FOLDER = "reports/records"
FILE_NAME = re.compile(r"(amendment|waiver|signoff)-.*\.json")
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:contextkit:signoff:v1"

WaivableRule = Literal[
    "no-tasks",
    "open-tasks",
    "blockers",
    "qa-failed",
    "qa-unproven",
    "broken-evidence",
    "reused-evidence",
    "unproven-evidence",
    "missing-report",
]
WAIVABLE_RULES: tuple[WaivableRule, ...] = get_args(WaivableRule)


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 9000:
        raise ValueError("should be a time such as 2026-01-05T09:00:00.000Z")
    return moment.astimezone(UTC)


Instant = Annotated[AwareDatetime, AfterValidator(_in_utc), PlainSerializer(format_instant, when_used="json")]


class _Part(Model, validate_by_name=True):
    """Built in Python by field name, and stored with camelCase keys."""


class Amendment(_Part):
    """A change to the evidence of a task, or of the workflow's QA when ``task_id`` is None.

    A reference in both ``removed`` and ``added`` was already listed, and is offered again.
    """

    schema_version: Version1
    task_id: Text | None
    moves: Count | None
    """How many events the task had. This places the amendment in its history, whatever the clocks say."""
    revision: Positive
    """The revision that the write gave to the task store, or to the workflow's state."""
    added: TextList
    removed: TextList
    report: Text | None = None
    """The workflow's new last report, if that was changed."""
    previous_report: Text | None = None
    actor: Text
    reason: Text
    at: Instant

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if (self.task_id is None) != (self.moves is None):
            raise broken_rule("moves", "should be a number for a task, and null for the workflow's QA")
        return self


class Waiver(_Part):
    """The acceptance of one known problem: a closeout reason, of one task in one cycle or of the scope."""

    schema_version: Version1
    rule: WaivableRule
    task_id: Text | None
    task_created_at: Instant | None = None
    """The task's ``createdAt``. It still tells which task is meant when a rebase has changed that id."""
    cycle: Positive | None
    covers: TextList
    """The references or blockers that were at fault. One that comes later is a new problem."""
    until: date | None
    """The last day, in UTC, on which the waiver works."""
    actor: Text
    reason: Text
    at: Instant

    def __str__(self) -> str:
        return f"waived by {self.actor}{f' until {self.until}' if self.until else ''}: {self.reason}"

    def has_expired(self, now: datetime) -> bool:
        """Whether its last day is over."""
        return self.until is not None and now.astimezone(UTC).date() > self.until


class SubjectDigest(_Part):
    """The digests of one subject."""

    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Subject(_Part):
    """A file or folder that a sign-off rests on. ``./`` starts a path from the scope's folder."""

    name: Text
    digest: SubjectDigest


class SignedQa(_Part):
    """The QA receipt of a workflow that was already completed when it was signed off."""

    status: QaStatus
    evidence_refs: TextList


class SignedCloseout(_Part):
    """What a sign-off says about its subjects."""

    scope: Text
    actor: Text
    at: Instant
    commit: Text | None
    """What was checked out. None outside git."""
    contextkit_version: Text
    verdict: Literal["ready"]
    grades: dict[str, Count]
    qa: SignedQa | None
    waivers: tuple[Waiver, ...]


class Signoff(_Part):
    """A signed-off closeout, as an in-toto Statement. Its version is in ``predicate_type``."""

    statement_type: Annotated[Literal["https://in-toto.io/Statement/v1"], Field(alias="_type")]
    subject: Annotated[tuple[Subject, ...], Field(min_length=1)]
    predicate_type: Literal["urn:contextkit:signoff:v1"]
    predicate: SignedCloseout

    @property
    def at(self) -> datetime:
        """When it was signed."""
        return self.predicate.at


ScopeRecord = Amendment | Waiver | Signoff
MODELS: dict[str, type[ScopeRecord]] = {"amendment": Amendment, "waiver": Waiver, "signoff": Signoff}


def record_file(record: ScopeRecord) -> tuple[str, bytes]:
    """A record's path from its scope's folder, and its bytes.

    The name ends in a hash of the bytes, so two branches can only add the same name with the same content.
    """
    document: dict[str, Any] = record.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    data = (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()
    kind, digest = type(record).__name__.lower(), hashlib.sha256(data).hexdigest()[:10]
    return f"{FOLDER}/{kind}-{record.at:%Y%m%d-%H%M%S}-{digest}.json", data
