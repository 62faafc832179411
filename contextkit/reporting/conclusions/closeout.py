"""Whether one workflow or batch is ready to close: the top of its page, and the same as short Markdown."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from contextkit.analysis.figures.closeout import done_too_early
from contextkit.analysis.figures.proof import proof_figures, tasks_in_doubt
from contextkit.analysis.project import Project
from contextkit.analysis.tables.scopes import scope_title
from contextkit.evidence.closeout import REASONS, Verdict
from contextkit.evidence.problems import Problem
from contextkit.evidence.proof.queries import doubts_of
from contextkit.evidence.proof.rule_catalog import DOUBTS
from contextkit.evidence.signoff import doubts_since, unreadable_signoffs, verify
from contextkit.memory.loading import Scope
from contextkit.memory.models.records import Waiver
from contextkit.memory.models.times import clock
from contextkit.reporting.conclusions.base import (
    NOTHING,
    NOTHING_YET,
    Conclusion,
    Tile,
    count_sentences,
    view_labels,
)
from contextkit.reporting.conclusions.evidence_coverage import undoubted_tile
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Tone
from contextkit.reporting.display.stories import doubt_label
from contextkit.support.errors import UsageError
from contextkit.support.quoting import markdown_list, markdown_section, markdown_text
from contextkit.support.text import UNKNOWN, and_more, name_some, percent, plural, plural_with_verb, truncate

_MOST_PROBLEMS, _MOST_DONE, _LONGEST_TITLE, _LONGEST_CAUSE = 10, 25, 100, 200
_INDEX_RANKS = {"not ready": 0, "in doubt": 1, "in progress": 3}
"""The index lists faults and doubts first, then what is due to be closed, work under way, and the rest."""


class SignoffState(NamedTuple):
    """``word`` is "none", "holds", "changed since", "unreadable", or "signed" in a view of the past."""

    word: str
    sentence: str
    changes: tuple[str, ...] = ()


def closeout(project: Project) -> Conclusion:
    """The verdict on one workflow or batch.

    Args:
        project: A project narrowed to one scope.

    Returns:
        A conclusion whose figures include ``scope``, ``verdict``, ``ready``, ``reasons``, ``obstacles``,
        ``doubts``, ``waived``, ``signoff``, ``tasks``, ``evidence``, ``proof``, ``qa`` and ``revisions``.
        With an open doubt it is never green: a scope that is ``ready`` then has the verdict ``in doubt``.
        Its ``markdown`` is short enough for a pull request.

    Example:
        >>> conclusions.closeout(project.where(scope="WF-0001")).headline
        'Ready to close, and marked done.'
    """
    conclude = partial(Conclusion, project, "Closeout")
    if not (verdict := only_verdict(project)):
        headline = f"{NOTHING}: there is no workflow or batch to close."
        none: dict[str, Any] = {"scope": None, "ready": None, "reasons": []}
        return conclude("Is it ready to close?", "none", headline, figures=none)
    scope = verdict.scope
    doubts, waived = doubts_and_waived(project, verdict)
    word, tone, headline, points = _verdict_in_words(verdict, doubts)
    signoff = signoff_state(project, scope)
    points += count_sentences(
        (len(verdict.waived), "problem", "is", "are", "waived"),
        (len(waived) - len(verdict.waived), "doubt", "is", "are", "waived"),
    )
    if early := [(scope.id, task.id) for task, _ in done_too_early(project, verdict)]:
        tone = "warn" if tone == "good" else tone
        points.append("Done, but depending on an open task: " + blocks.marks(early))
    if signoff.word != "none":
        points.append(signoff.sentence + (f": {name_some(signoff.changes, 3)}" if signoff.changes else ""))
    if signoff.changes:
        tone = "warn" if tone == "good" else tone
        state = "cannot be read" if signoff.word == "unreadable" else "no longer holds"
        headline = f"Its sign-off {state}. {headline}"
    tasks, evidence, qa = project.task_counts(), project.evidence_figures(), project.qa_figures()
    proof, name = proof_figures(project), scope_title(scope, project.owner_titles)
    counts = {"tasks": tasks, "evidence": evidence, "proof": proof, "qa": qa}
    figures = {
        "scope": scope.id,
        "kind": scope.kind,
        "title": name,
        "owner": scope.owner,
        "status": scope.status,
        "qa_status": scope.state.qa.status if scope.state else None,
        "verdict": word,
        "ready": verdict.ready,
        "reasons": verdict.reasons,
        **{
            key: [{"reason": each.reason, "task": each.task_id, "detail": each.detail} for each in found]
            for key, found in (("obstacles", verdict.obstacles), ("doubts", doubts), ("waived", waived))
        },
        "signoff": signoff.word,
        **(counts if scope.store else dict.fromkeys(counts)),
        "revisions": revisions(project, scope),
    }
    reasons = [reason.replace("-", " ") for reason in verdict.reasons]
    reasons += ["broken sign-off"] if signoff.changes else []
    reasons += [plural(len(doubts), "doubt")] if doubts else []
    reasons += [f"{len(waived):,} waived"] if waived else []
    row = {
        "title": name,
        "verdict": word,
        "marked done": scope.status and ("yes" if scope.status == "done" else "no"),
        "reasons": ", ".join(reasons),
        "tasks done": _progress(tasks) if scope.store else None,
        "undoubted_share": proof["share"],
        "sign-off": "" if signoff.word == "none" else signoff.word,
    }
    rank = _INDEX_RANKS.get(word, 2 if verdict.ready and scope.status != "done" else 4)
    phase = f", in phase {scope.state.phase}" if scope.state else ""
    extent = "Batch" if scope.kind == "batch" else f"Workflow with status {scope.status or 'unknown'}{phase}"
    title = f"{scope.id} {name or ''}".strip()
    tiles = list(_tiles(project, verdict, tasks, qa)) if scope.tasks else []
    markdown = "\n\n".join(_markdown(project, verdict, title, headline, tiles, signoff)) + "\n"
    return conclude(
        title,
        tone,
        headline,
        points,
        tiles=tiles,
        markdown=markdown,
        figures=figures,
        row=row,
        rank=-1 if signoff.changes else rank,
        extent=extent,
    )


def only_verdict(project: Project) -> Verdict | None:
    """The verdict on the one scope in view, or None if there is no scope."""
    if len(project.whole_scopes) > 1:
        raise UsageError("a closeout is about one workflow or batch: give project.where(scope=...)")
    return next(iter(project.verdicts()), None)


def doubts_and_waived(project: Project, verdict: Verdict) -> tuple[list[Problem], list[Problem]]:
    """A scope's open doubts, by kind; and the problems and doubts that waivers accept."""
    order = list(DOUBTS)
    found = sorted(doubts_of(project.judge, verdict.scope, project.now), key=lambda d: order.index(d.rule))
    return [d for d in found if not d.waiver], [*verdict.waived, *(d for d in found if d.waiver)]


def signoff_state(project: Project, scope: Scope) -> SignoffState:
    """The state of the scope's latest sign-off."""
    records = project.judge.records(scope)
    if not records.signoffs:
        if lost := tuple(map(str, unreadable_signoffs(project.judge, scope))):
            return SignoffState("unreadable", "A sign-off could not be read", lost)
        return SignoffState("none", "Not signed off")
    signoff = records.signoffs[-1].record
    when = clock(signoff.at, project.timezone)
    sentence = f"Signed off by {signoff.predicate.actor} on {when}{signoff.commit_words}"
    if project.snapshot.as_of or not (found := verify(project.judge, scope, project.now)):
        return SignoffState("signed", f"{sentence}. Whether it still held at that time is not known")
    if found.holds:
        since = len(doubts_since(project.judge, scope, signoff, project.now))
        later = f", but {plural(since, 'doubt')} came since" if since else ""
        return SignoffState("holds", f"{sentence}, and that still holds{later}")
    return SignoffState("changed since", f"{sentence}, but that no longer holds", found.changes)


def revisions(project: Project, scope: Scope) -> dict[str, int | None]:
    """The revisions that were read. A view of the past has no task store's."""
    return {
        "tasks": scope.store.revision if scope.store and not project.snapshot.as_of else None,
        "workflow": scope.state.revision if scope.state else None,
    }


def waiver_in_words(made: Waiver, timezone: str) -> str:
    """Who accepted a problem, when, for how long and why."""
    until = f", until {made.until}" if made.until else ""
    return f"waived by {made.actor} on {clock(made.at, timezone)[:10]}{until}: {made.reason}"


def _progress(tasks: dict[str, int]) -> str:
    """``4 of 4 (2 cancelled)``: a cancelled task is not work that is left."""
    cancelled = f" ({tasks['cancelled']:,} cancelled)" if tasks["cancelled"] else ""
    return f"{tasks['done']:,} of {sum(tasks.values()) - tasks['cancelled']:,}{cancelled}"


def _verdict_in_words(verdict: Verdict, doubts: Sequence[Problem]) -> tuple[str, Tone, str, list[str]]:
    """The verdict as a word, a tone, a sentence and points."""
    is_done, reasons = verdict.scope.status == "done", dict.fromkeys(o.reason for o in verdict.obstacles)
    named = [reason for reason in reasons if reason not in ("no-tasks", "unreadable")]
    points = [_reason_in_words(verdict, reason) for reason in sorted(named, key="open-tasks".__eq__)]
    if doubted := sorted({(verdict.scope.id, doubt.task_id or "") for doubt in doubts}):
        points.append("Done, but in doubt: " + blocks.marks(doubted))
    if "unreadable" in reasons:
        return "not ready", "bad", "Not ready to close: a file of this scope could not be read.", points
    if verdict.cancelled:
        return "cancelled", "none", "The workflow was cancelled, so there is no verdict.", []
    if verdict.ready is None:
        lead = "Nothing known stood in the way, but the workflow's state then is not known."
        return "unknown", "warn", lead, points
    if verdict.ready:
        qa = verdict.scope.state.qa.status if verdict.scope.state else "passed"
        points += [] if qa == "passed" else [f"QA is {qa}, which is not a pass"]
        if doubted:
            some = f"{plural_with_verb(len(doubted), 'task', 'is', 'are')} in doubt."
            lead = f"Marked done, but {some}" if is_done else f"Look before you close: {some}"
            return "in doubt", "warn", lead, points
        return "ready", "good", "Ready to close, and marked done." if is_done else "Ready to close.", points
    lead = "Marked done, but not ready to close." if is_done else "Not ready to close."
    if "no-tasks" in reasons:
        lead = f"Not ready to close. {NOTHING}: there are no tasks."
    if is_done or reasons.keys() - {"open-tasks", "no-tasks"}:
        return "not ready", "bad", lead, points
    return "in progress", "none" if "no-tasks" in reasons else "warn", lead, points


def _reason_in_words(verdict: Verdict, reason: str) -> str:
    """A reason with the tasks behind it, or with its first cause if it is about the scope itself."""
    found = [obstacle for obstacle in verdict.obstacles if obstacle.reason == reason]
    if not (tasks := list(dict.fromkeys(obstacle.task_id for obstacle in found if obstacle.task_id))):
        rest = f" (and {len(found) - 1:,} more)" if len(found) > 1 else ""
        return f"{REASONS[reason]}: {truncate(found[0].detail, 200)}{rest}"
    return f"{REASONS[reason]}: " + blocks.marks([(verdict.scope.id, task) for task in tasks])


def _tiles(project: Project, verdict: Verdict, tasks: dict[str, int], qa: dict[str, Any]) -> Iterator[Tile]:
    done, due = tasks["done"], sum(tasks.values()) - tasks["cancelled"]
    cancelled = f"; {tasks['cancelled']:,} more cancelled" if tasks["cancelled"] else ""
    yield "Tasks done", f"{done:,} of {due:,}", f"{due - done:,} open{cancelled}"
    yield undoubted_tile(project)
    judged = f"{qa['first_pass']:,} of {qa['judged']:,} judged; {plural(qa['rejections'], 'rejection')}"
    yield "First-pass yield", percent(qa["first_pass_yield"]), judged if qa["judged"] else NOTHING_YET
    if verdict.scope.kind == "workflow":
        own = {o.reason for o in (*verdict.obstacles, *verdict.waived) if o.task_id is None}
        if not (state := verdict.scope.state):
            yield "Workflow QA", UNKNOWN, "not known"
        elif state.qa.status == "passed" and own & {"qa-failed", "qa-unproven", "broken-evidence"}:
            yield "Workflow QA", "in doubt", "recorded as passed, but its evidence is no pass"
        else:
            yield "Workflow QA", state.qa.status, "as its state records it"


def _markdown(
    project: Project,
    verdict: Verdict,
    title: str,
    headline: str,
    tiles: Sequence[Tile],
    signoff: SignoffState,
) -> Iterator[str]:
    """The verdict, the figures, the problems, the doubts, what was waived and the finished tasks."""
    scope = verdict.scope
    yield f"## Closeout: {_short(title, _LONGEST_TITLE)}"
    if project.unreadable:
        yield f"**Incomplete:** could not read {name_some(list(map(_short, project.unreadable)), 3)}."
    view = view_labels(project, scope.id)
    yield f"**{headline}**" + (f" ({_short('; '.join(view))})" if view else "")
    figures = [f"{label}: {value} ({note})" for label, value, note in tiles]
    yield markdown_list([*figures, _short(signoff.sentence)])
    titles = {task.id: task.title for task in scope.tasks}

    def named(task_id: str | None) -> str:
        return _short(f"{task_id} {titles.get(task_id, '')}" if task_id else scope.id, _LONGEST_TITLE)

    def problem(found: Problem) -> str:
        accepted = f"; {_short(waiver_in_words(found.waiver, project.timezone))}" if found.waiver else ""
        return f"{named(found.task_id)} – {_short(found.detail)} ({found.reason}){accepted}"

    gravest = sorted(verdict.obstacles, key=lambda found: found.reason == "open-tasks")
    (doubts, waived), doubted = doubts_and_waived(project, verdict), tasks_in_doubt(project, scope)
    done = [
        f"{named(id_)} ({', '.join(filter(None, [each.grade, doubt_label(doubted.get(id_, ()))]))})"
        for id_, each in project.judge.tasks(scope).items()
        if each.grade
    ]
    for heading, lines, most in (
        ("What stands in the way", list(map(problem, gravest)), _MOST_PROBLEMS),
        ("Doubts", list(map(problem, doubts)), _MOST_PROBLEMS),
        ("Waived", list(map(problem, waived)), _MOST_PROBLEMS),
        ("Changed since the sign-off", list(map(_short, signoff.changes)), _MOST_PROBLEMS),
        ("Done", done, _MOST_DONE),
    ):
        yield from markdown_section(f"### {heading}", [*lines[:most], *and_more(lines, most)])


def _short(words: str, most: int = _LONGEST_CAUSE) -> str:
    return markdown_text(truncate(words, most))
