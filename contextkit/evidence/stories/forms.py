"""A story as Markdown and as JSON."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import TYPE_CHECKING, Any

from contextkit.memory.models.tasks import Event
from contextkit.memory.models.times import clock, format_instant
from contextkit.support.quoting import markdown_section
from contextkit.support.quoting import markdown_text as text
from contextkit.support.text import format_duration, name_some

if TYPE_CHECKING:
    from contextkit.evidence.kinds import Reference
    from contextkit.evidence.stories.story import Story
    from contextkit.memory.history.task_commits import TaskCommit
    from contextkit.memory.models.records import Amendment, Waiver

TASK_FIELDS = (
    *("id", "title", "status", "priority", "created_at"),
    *("acceptance", "depends_on", "touch_hints", "report_refs"),
)


def as_markdown(story: "Story", level: int) -> str:
    """A heading, a line of facts, and a short section for each thing that the task has."""
    facts = [f"Status {story.status}, priority {story.priority}, added {clock(story.created_at)} UTC."]
    facts += [f"Depends on {_listed(story.depends_on)}."] if story.depends_on else []
    facts += [f"Touches {_listed(story.touch_hints)}."] if story.touch_hints else []
    facts += [] if story.revision is None else [f"The task store is at revision {story.revision}."]
    if story.moves and story.moves[-1].to_status != story.status:
        facts.append(f"Its last move ends in {story.moves[-1].to_status}, which disagrees with its status.")
    parts = [f"{'#' * level} {text(story.scope)} {text(story.id)}: {text(story.title)}", " ".join(facts)]
    for heading, lines in _sections(story):
        parts += markdown_section(f"{'#' * (level + 1)} {heading}", lines)
    return "\n\n".join(parts)


def _sections(story: "Story") -> Iterator[tuple[str, list[str]]]:
    yield "Acceptance criteria", list(map(text, story.acceptance))
    for cycle in story.cycles:
        length = "" if cycle.length is None else f", {format_duration(cycle.length)} of work"
        yield f"Cycle {cycle.number}: {cycle.outcome}{length}", list(map(_move, cycle.moves))
    yield f"Evidence: {story.grade}" if story.grade else "Evidence", list(map(_reference, story.references))
    gone = dict.fromkeys(story.missing_reports, ": no such file")
    yield "Report files", [text(ref) + gone.get(ref, "") for ref in story.report_refs]
    yield "Amendments", list(map(_amendment, story.amendments))
    yield "Waivers", list(map(_waiver, story.waivers))
    yield "Commits", list(map(_commit, story.commits))


def _amendment(made: "Amendment") -> str:
    removed = f"; removed {_listed(made.removed)}" if made.removed else ""
    added = f"; added {_listed(made.added)}" if made.added else ""
    return f"{clock(made.at)} by {text(made.actor)}: {text(made.reason)}{removed}{added}"


def _waiver(made: "Waiver") -> str:
    terms = f"for {made.rule} in cycle {made.cycle}" + (f" until {made.until}" if made.until else "")
    return f"{clock(made.at)} by {text(made.actor)}, {terms}: {text(made.reason)}"


def _commit(made: "TaskCommit") -> str:
    files = f" ({name_some(list(map(text, made.files)))})" if made.files else ""
    return f"{made.commit[:10]} {clock(made.at)} by {text(made.author)}: {text(made.subject)}{files}"


def _move(event: Event) -> str:
    rejected = ", rejected" if event.is_rejection else ""
    line = f"{clock(event.at)} {event.from_status} to {event.to_status}{rejected} by {text(event.actor)}"
    offered = f" (offered {_listed(event.evidence_refs)})" if event.evidence_refs else ""
    return f"{line}{f': {text(event.note)}' if event.note else ''}{offered}"


def _reference(reference: "Reference") -> str:
    standing = ", old" if reference.old else "" if reference.counts else ", not counted"
    line = f"{text(reference.ref)} ({reference.kind}{standing})"
    failing = reference.outcome.failing if reference.outcome else ()
    unnamed = [text(name) for name in failing if name not in (reference.cause or "")]
    also = f"; also failing: {name_some(unnamed)}" if unnamed else ""
    return f"{line}: {text(reference.short_cause or reference.cause)}{also}" if reference.cause else line


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(text, names))


def as_json(story: "Story") -> dict[str, Any]:
    """Every attribute as plain values. No path of this machine is among them."""
    signed = ("at", "actor", "reason")
    return {
        **_fields(story, "scope", "scope_title", "revision", *TASK_FIELDS, "missing_reports", "grade"),
        "moves": [
            {
                "from": move.from_status,
                "to": move.to_status,
                **_fields(move, "at", "actor", "note", "evidence_refs", "report_refs"),
                "rejection": move.is_rejection,
                "cycle": cycle.number,
            }
            for cycle in story.cycles
            for move in cycle.moves
        ],
        "cycles": [
            _fields(cycle, "number", "outcome", "started_at", "ended_at", "reworks", "feedback")
            | {"hours": None if cycle.length is None else round(cycle.length.total_seconds() / 3600, 2)}
            for cycle in story.cycles
        ],
        "references": [
            _fields(each, "ref", "kind", "counts", "old", "fresh", "cause", "path")
            | {
                "outcome": _fields(each.outcome, "format", "total", "failed", "skipped", "failing", "started")
                if each.outcome and each.is_runner_file
                else None
            }
            for each in story.references
        ],
        "amendments": [_fields(each, *signed, "added", "removed") for each in story.amendments],
        "waivers": [_fields(each, *signed, "rule", "cycle", "until") for each in story.waivers],
        "commits": [_fields(each, "commit", "at", "author", "subject", "files") for each in story.commits],
    }


def _fields(record: object, *names: str) -> dict[str, Any]:
    return {name: _plain(getattr(record, name)) for name in names}


def _plain(value: object) -> object:
    if isinstance(value, date):
        return format_instant(value) if isinstance(value, datetime) and value.tzinfo else value.isoformat()
    return list(value) if isinstance(value, tuple) else value
