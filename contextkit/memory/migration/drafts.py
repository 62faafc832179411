"""A task on its way from 3.x to 4, and how a card or a JSON record becomes one."""

import re
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from contextkit.memory.loading.parsing import refuse
from contextkit.memory.migration.cards import parse_card
from contextkit.memory.migration.files import Sources
from contextkit.memory.migration.formats import KNOWN_STATUSES, OldMove, OldTask, as_json, to_status
from contextkit.memory.models.base import Status, trim
from contextkit.memory.models.tasks import PRIORITIES
from contextkit.memory.models.times import to_time
from contextkit.support.quoting import fenced

Kind = Literal["plan", "list", "card"]


@dataclass(eq=False)
class Draft:
    """What the 3.x records say about one task."""

    kind: Kind
    source: str
    """The file, with ``#`` and a position for a record inside JSON."""
    old_id: str
    title: str
    status: Status
    priority: str
    needs: list[str]
    acceptance: list[str]
    evidence: list[str]
    reports: list[str]
    times: list[datetime]
    owners: list[tuple[str, str]]
    """What may own the task, best first: ``workflow``, ``owner`` or ``folder``, and its name."""
    quotes: list[str]
    """The originals, as Markdown for the task's report."""
    hints: list[str] = field(default_factory=list)
    created: datetime | None = None
    moves: tuple[OldMove, ...] = ()
    feedback: dict[datetime, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    """What the user should know. Each is a warning and a line in the report."""
    merged: list["Draft"] = field(default_factory=list)
    id: str = ""
    depends_on: list[str] = field(default_factory=list)

    @property
    def file(self) -> str:
        """The file that holds the record."""
        return self.source if self.kind == "card" else self.source.rpartition("#")[0]


def from_card(sources: Sources, path: str, lane: str, home: str | None) -> Draft:
    """The task of a card. ``home`` is the workflow or owner folder that its lanes lie in, if any."""
    card = parse_card(sources.text(path), path)
    if not (card.head or card.body):
        refuse("invalid-card", path, "is empty")
    name = path.rpartition("/")[2][:-3]
    number = re.match(r"(?:[A-Za-z]+-?)?[0-9]+", name)
    owners = [("workflow", card.word("workflow")), ("folder", home or "")]
    owners += [("owner", card.word(key)) for key in ("operation", "business")]
    notes = [] if card.head else ["has no front matter, so its file name gives its id and title"]
    dates = {key: card.word(key) for key in ("created", "implemented", "concluded") if card.word(key)}
    notes += [
        f"{k}: {v!r} is not a YYYY-MM-DD date, and is not used" for k, v in dates.items() if not to_time(v)
    ]
    return Draft(
        "card",
        path,
        old_id=card.word("id") or (number[0] if number else name),
        title=card.fields.get("title") or name,
        status=_card_status(path, lane, card.word("status"), notes),
        priority=_priority(card.word("priority"), notes),
        needs=card.entries("dependencies"),
        acceptance=card.acceptance(),
        evidence=card.entries("evidence", "evidencerefs"),
        reports=card.entries("report", "reportrefs"),
        times=list(filter(None, map(to_time, dates.values()))),
        created=to_time(dates.get("created")),
        owners=[(kind, value) for kind, value in owners if value],
        quotes=[f"From `{path}`:", *([fenced(card.head)] if card.head else []), card.body],
        feedback={at: words for time, words in card.feedback().items() if words and (at := to_time(time))},
        notes=notes,
    )


def from_record(
    kind: Kind, source: str, task: OldTask, status: Status, owners: list[tuple[str, str]]
) -> Draft:
    """The task of a plan or of a task list."""
    notes: list[str] = []
    return Draft(
        kind,
        source,
        old_id=task.id,
        title=trim(task.title or "") or task.id,
        status=status,
        priority=_priority("" if task.priority is None else trim(str(task.priority)), notes),
        needs=[trim(entry) for entry in task.depends_on if trim(entry)],
        acceptance=list(task.acceptance),
        hints=[*task.touch_hints, *(task.ownership.allowed_paths if task.ownership else ())],
        evidence=list(task.evidence_refs),
        reports=list(task.report_refs),
        times=list(filter(None, map(to_time, (task.created_at, task.updated_at)))),
        created=to_time(task.created_at),
        owners=owners,
        quotes=[f"From `{source}`:", fenced(as_json(task), "json")],
        notes=notes,
    )


def _card_status(path: str, lane: str, word: str, notes: list[str]) -> Status:
    """The lane decides, as it did in 3.x, except for the two statuses that had no lane."""
    by_lane, stated = to_status(lane), to_status(word)
    if word and not stated:
        refuse("unknown-status", path, f"status: {word!r} is not a known status: {KNOWN_STATUSES}")
    if stated == "cancelled" or (stated == "blocked" and by_lane != "done"):
        return stated
    if not (status := by_lane or stated):
        refuse("unknown-status", path, f"has no status, and {lane}/ is not a lane: {KNOWN_STATUSES}")
    if stated and stated != status:
        notes.append(f"says status: {word} but lies in {lane}/. The lane decides, so it is {status}")
    return status


def _priority(word: str, notes: list[str]) -> str:
    if word.upper() in PRIORITIES:
        return word.upper()
    if word:
        notes.append(f"priority {word!r} is not one of P0 to P4, and becomes P2")
    return "P2"
