"""A task's story on a page: folded to one line, and at an address of its own."""

from collections.abc import Iterable, Iterator, Sequence

from markupsafe import Markup

from contextkit.evidence.stories import Cycle, Story
from contextkit.memory.models.records import Amendment, Waiver
from contextkit.memory.models.tasks import Event
from contextkit.memory.models.times import clock
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Block
from contextkit.reporting.display.references import ReferenceDisplay
from contextkit.support.text import format_duration, name_some, plural, truncate

_OUTCOMES = {"escaped": "rejected after it was done", "open": "under way"}
_STORY = Markup('<details class="ck-story" id="{}"><summary><b>{}</b> {}{}</summary><div>{}</div></details>')


def story(told: Story, references: ReferenceDisplay, timezone: str) -> Block:
    """Criteria, each move by cycle, evidence, report files, amendments, waivers and commits."""
    body = [blocks.facts(*_facts(told, timezone)).html]
    for heading, items, opening in _sections(told, references, timezone):
        if entries := blocks.entries(items):
            body.append(Markup(f"{blocks.heading(heading, 4).html}<{opening}>{entries}</{opening[:2]}>"))
    title, chips = truncate(told.title, 200), blocks.chips(told.status, told.grade)
    html = _STORY.format(blocks.anchor(told.id), told.id, title, chips, Markup().join(body))
    return Block(html, f"{told.id} {told.title}: {told.status}, {plural(len(told.moves), 'move')}")


def _facts(told: Story, timezone: str) -> Iterator[tuple[str, str]]:
    added = f", added {clock(told.created_at, timezone)}" if told.created_at else ""
    yield "Task", blocks.mark(told.scope, told.id, f"{told.scope} {told.id}") + f", {told.priority}{added}"
    if told.depends_on:
        yield "Depends on", Markup(", ").join(blocks.mark(told.scope, other) for other in told.depends_on)
    if told.touch_hints:
        yield "Touches", ", ".join(told.touch_hints)
    if not told.moves:
        yield "Moves", "None are recorded"
    elif (last := told.moves[-1].to_status) != told.status:
        yield "Disagreement", f"The status is {told.status}, but the last move ends in {last}"


def _sections(
    told: Story, references: ReferenceDisplay, timezone: str
) -> Iterator[tuple[str, Iterable[str], str]]:
    yield "Acceptance criteria", told.acceptance or ["None are recorded"], "ul"
    for cycle in told.cycles:
        yield _cycle(cycle), (_move(event, timezone) for event in cycle.moves), 'ol class="ck-moves"'
    evidence = map(references.evidence, told.references)
    yield f"Evidence: {told.grade}" if told.grade else "Evidence", evidence, 'ul class="ck-refs"'
    yield "Report files", map(references.report, told.report_refs), 'ul class="ck-refs"'
    yield "Amendments", (amendment(each, timezone) for each in told.amendments), "ul"
    yield "Waivers", (f"{w.rule} in cycle {w.cycle}: {waiver(w, timezone)}" for w in told.waivers), "ul"
    commits = (
        blocks.code(each.commit[:10])
        + f" {clock(each.at, timezone)}, {truncate(each.author, 100)}: "
        + blocks.text(each.subject)
        + _small("Changed", each.files or ())
        for each in told.commits
    )
    yield "Commits", commits, "ul"


def amendment(made: Amendment, timezone: str) -> Markup:
    """Who changed the evidence, when, why and how."""
    line = blocks.text(f"{clock(made.at, timezone)} by {made.actor}: {made.reason}")
    added = [*made.added, *filter(None, [made.report])]
    return line + _small("Removed", made.removed) + _small("Added", added)


def waiver(made: Waiver, timezone: str) -> str:
    """Who accepted a problem, when, for how long and why."""
    until = f", until {made.until}" if made.until else ""
    return f"waived by {made.actor} on {clock(made.at, timezone)[:10]}{until}: {made.reason}"


def _cycle(cycle: Cycle) -> str:
    length = "" if cycle.length is None else f", after {format_duration(cycle.length)} of work"
    return f"Cycle {cycle.number}: {_OUTCOMES.get(cycle.outcome, cycle.outcome)}{length}"


def _move(event: Event, timezone: str) -> Markup:
    verb = "<b>rejected</b> by" if event.is_rejection else "by"
    note = f": {blocks.text(event.note)}" if event.note else ""
    move = f"{clock(event.at, timezone)} {event.from_status} → {event.to_status}"
    return Markup(f"{move}, {verb} {blocks.text(event.actor)}{note}{_small('Offered', event.evidence_refs)}")


def _small(label: str, names: Sequence[str]) -> Markup:
    return blocks.note(f"{label}: {name_some(names, 20)}").html if names else Markup()
