"""What happened in a period, and what needs the lead at its end."""

from contextkit.analysis.figures.changes import MOVED_TO
from contextkit.analysis.figures.digest import Digest
from contextkit.analysis.project import Project
from contextkit.analysis.tables.tasks import KEY
from contextkit.memory.models.times import clock
from contextkit.reporting.conclusions.base import (
    NOTHING,
    NOTHING_KNOWN,
    Conclusion,
    attention_headline,
    count_sentences,
)
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Tone
from contextkit.support.text import plural, truncate

_MOST_POINTS = 3
_TILES = {
    "finished": "Finished",
    "added": "Added",
    "rejections": "Rejections",
    "escapes": "Escapes",
    "blocked": "Newly blocked",
}


def digest(project: Project, period: Digest | None = None) -> Conclusion:
    """The period's counts against the period before, and the most urgent things.

    Args:
        project: A project, or a part of one.
        period: Its digest. Default: ``project.digest()``, the last seven days.

    Returns:
        A conclusion whose figures and Markdown are those that ``contextkit digest`` prints.

    Example:
        >>> conclusions.digest(project).headline
        '2 tasks finished, 1 rejection, 3 newly blocked. Needs attention: ...'
    """
    period = period or project.digest()
    now, before, needs = period.counts, period.previous, period.attention
    finished, blocked = (len(rows.drop_duplicates(KEY)) for rows in (period.finished, period.blocked))
    happened = (
        f"{plural(finished, 'task')} finished{_moves(now.finished, finished, 'done')}, "
        f"{plural(now.rejections, 'rejection')}, "
        f"{blocked:,} newly blocked{_moves(now.blocked, blocked, 'blocked')}."
    )
    doubted = len(period.doubts.drop_duplicates(["scope", "task_id"]))
    tone: Tone = "warn" if len(needs) or len(period.at_risk) or doubted or project.snapshot.as_of else "good"
    clear = NOTHING_KNOWN if project.snapshot.as_of else f"Nothing{' new' * bool(doubted)} needs attention."
    headline = f"{happened} {attention_headline(needs) if len(needs) else clear}"
    if not project.whole_scopes:
        tone, headline = "none", f"{NOTHING}: there is no workflow or batch."
    urgent = needs[["scope", "task", "title", "why"]].head(_MOST_POINTS).fillna("").to_numpy()
    points: list[str] = [
        (blocks.mark(scope, task or None, f"{scope} {task}".strip()) if scope else blocks.text(""))
        + f" {truncate(title, 100)} – {truncate(why, 200)}"
        for scope, task, title, why in urgent
    ]
    older = doubted - len(needs[needs["kind"] == "doubt"].drop_duplicates(["scope", "task"]))
    points += count_sentences((older, "task", "is", "are", "in doubt among the old debts"))
    if active := int((period.waivers["state"] == "active").sum()):
        points.append(f"{plural(active, 'waiver')} in force")
    labels = _TILES | {name: f"Moves to {MOVED_TO[name]}" for name in period.repeated}
    tiles = [
        (label, f"{getattr(now, name):,}", f"{getattr(before, name):,} in the period before")
        for name, label in labels.items()
    ]
    since, until = (clock(moment, project.timezone) for moment in (period.since, period.until))
    return Conclusion(
        project,
        "Digest",
        "What happened, and what needs attention?",
        tone,
        headline,
        points,
        tiles=tiles,
        figures=period.to_json(),
        extent=f"{since} to {until} {project.timezone}",
        markdown=period.to_markdown() + "\n",
    )


def _moves(moves: int, tasks: int, status: str) -> str:
    """The count of moves, which the figures give, where it is not that of the tasks."""
    return f" ({moves:,} moves to {status})" if moves > tasks else ""
