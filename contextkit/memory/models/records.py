"""The kinds of JSON record: amendments, waivers and sign-offs in a scope's ``reports/records/``, and runs.

A record is written once. It never decides a status, and has nothing that a merge renumbers except a
task's id and an amendment's ``revision``, which only puts amendments in order.

A new kind is a subclass of `Record` that is listed in `MODELS`. Reading, schemas and merges follow from that.
"""

import hashlib
import json
import re
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self, TypeVar, get_args

from pydantic import Field, model_validator

from contextkit.memory.models.base import (
    Count,
    Positive,
    Text,
    TextList,
    Version1,
    Version1Or2,
    rule_error,
)
from contextkit.memory.models.record_base import Instant, Part, Record, Sha256, SortedKeys
from contextkit.memory.models.runs import RunRecord, is_run_record
from contextkit.memory.models.workflows import QaStatus

_HASHED_NAME = re.compile(r"(?:-[0-9]{8}-[0-9]{6}|\brun)-([0-9a-f]{10})\.json$")
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:contextkit:signoff:v2"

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
    "dropped-test",
    "failing-test",
    "no-own-test",
    "few-tests",
    "skipped-test",
    "tests-gone",
    "only-tests-changed",
    "no-code",
    "changed-after-proof",
    "never-passed",
    "moved-goalpost",
]
WAIVABLE_RULES: tuple[WaivableRule, ...] = get_args(WaivableRule)


R = TypeVar("R", bound=Record)


class Amendment(Record):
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
            raise rule_error("moves", "should be a number for a task, and null for the workflow's QA")
        return self


class WaivedFaults(Part):
    """What was wrong with one reference when it was waived."""

    subject: Text
    found: TextList
    """``missing``, ``failed``, or ``failed: NAME`` for each test that failed."""


class Waiver(Record):
    """The acceptance of one known problem: a closeout reason, of one task in one cycle or of the scope."""

    schema_version: Version1Or2
    rule: WaivableRule
    task_id: Text | None
    task_created_at: Instant | None = None
    """The task's ``createdAt``. It still tells which task is meant when a rebase has changed that id."""
    cycle: Positive | None
    covers: TextList
    """The references or blockers that were at fault. One that comes later is a new problem."""
    faults: tuple[WaivedFaults, ...] = ()
    """What was wrong with each broken reference. Version 1 does not say."""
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


class SubjectDigest(Part):
    """The digests of one subject."""

    sha256: Sha256 | None = None
    """Of the file's own bytes; a folder has none. Version 1 kept the normalised digest here."""
    contextkit_content_sha256: Sha256 | None = None
    """Of the normalised content, on which every checkout agrees."""


class Subject(Part):
    """A file or folder that a sign-off rests on. ``./`` starts a path from the scope's folder."""

    name: Text
    digest: SubjectDigest


class SignedQa(Part):
    """The QA receipt of a workflow that was already completed when it was signed off."""

    status: QaStatus
    evidence_refs: TextList
    report: Text | None = None
    """The workflow's last report. Version 1 does not say."""


class SignedDoubt(Part):
    """A doubt that was open when a sign-off was given."""

    rule: Text
    task: Text | None
    subject: str


class SignedCloseout(Part):
    """What a sign-off says about its subjects."""

    scope: Text
    actor: Text
    at: Instant
    commit: Text | None
    """A commit that contains all that was signed. In version 1, only what was checked out."""
    uncommitted: bool = False
    """Whether the project is in git, and the commit that was checked out lacked some of what was signed."""
    contextkit_version: Text
    verdict: Literal["ready"]
    grades: Annotated[dict[str, Count], SortedKeys]
    qa: SignedQa | None
    waivers: tuple[Waiver, ...]
    doubts: tuple[SignedDoubt, ...] | None = None
    """None in version 1."""


class Signoff(Record):
    """A signed-off closeout, as an in-toto Statement. Its version is in ``predicate_type``."""

    statement_type: Annotated[Literal["https://in-toto.io/Statement/v1"], Field(alias="_type")]
    subject: Annotated[tuple[Subject, ...], Field(min_length=1)]
    predicate_type: Literal["urn:contextkit:signoff:v1", "urn:contextkit:signoff:v2"]
    predicate: SignedCloseout

    @property
    def at(self) -> datetime:
        """When it was signed."""
        return self.predicate.at

    @property
    def is_version_1(self) -> bool:
        """Whether it has the first format."""
        return self.predicate_type.endswith(":v1")

    @property
    def digests(self) -> dict[str, str | None]:
        """The digest of each subject's normalised content, by its name."""
        field = "sha256" if self.is_version_1 else "contextkit_content_sha256"
        return {subject.name: getattr(subject.digest, field) for subject in self.subject}

    @property
    def commit_words(self) -> str:
        """Such as `` at commit 3f2a9c1d07``, to follow the date in a sentence. Empty outside git."""
        if not (commit := self.predicate.commit):
            return " (uncommitted)" if self.predicate.uncommitted else ""
        return f" with commit {commit[:10]} checked out" if self.is_version_1 else f" at commit {commit[:10]}"


MODELS: dict[str, type[Record]] = {
    "amendment": Amendment,
    "waiver": Waiver,
    "signoff": Signoff,
    "run": RunRecord,
}
FOLDERS = sorted({model.folder for model in MODELS.values()})


def model_for(path: str) -> type[Record] | None:
    """The kind of record that a path names, or None for any other file."""
    folder, _, name = f"/{path}".rpartition("/")
    model = MODELS.get(name.partition("-")[0])
    if model is RunRecord and not is_run_record(name):  # Its folder is shared with users' attachments.
        return None
    return model if model and name.endswith(".json") and folder.endswith(f"/{model.folder}") else None


def record_file(record: Record) -> tuple[str, bytes]:
    """A record's path from its scope's folder, and its bytes.

    The name ends in a hash of the bytes, so two branches can only add the same name with the same content.
    """
    document: dict[str, Any] = record.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    data = (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()
    kind = next(kind for kind, model in MODELS.items() if isinstance(record, model))
    time = f"{record.time_in_name:%Y%m%d-%H%M%S}-" if record.time_in_name else ""
    return f"{record.folder}/{kind}-{time}{_hash(data)}.json", data


def is_as_written(data: bytes, name: str) -> bool:
    """Whether a file still has the very bytes that its name has the hash of."""
    return name.endswith(f"-{_hash(data)}.json")


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:10]


def matches_name(record: Record, name: str) -> bool:
    """Whether a record is what its file's name has the hash of, however the file is laid out by now.

    A key of the user's does not count. Only a record of version 1 may have a name with no hash.
    """
    if not (hashed := _HASHED_NAME.search(name)):
        return (
            record.is_version_1 if isinstance(record, Signoff) else getattr(record, "schema_version", 1) == 1
        )
    known = record.model_construct(**{field: getattr(record, field) for field in type(record).model_fields})
    return any(record_file(each)[0].endswith(f"-{hashed[1]}.json") for each in (known, record))
