"""The first screen of a page. It never calls a project fine or empty when a file could not be read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from contextkit.analysis.project import Project
from contextkit.memory.models.times import clock_and_zone
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Section, Tone
from contextkit.reporting.display.notices import notice
from contextkit.support.text import name_some, plural, plural_with_verb

NOTHING = "There is nothing to measure yet"
Tile = tuple[str, str, str]


class Conclusion(Section):
    """What a report found. As a cell's result it shows the page's title, a banner and tiles.

    Args:
        project: The project, or the part of it, that was measured.
        kind: The report's name, such as "QA cycles".
        title: The question that it answers.
        tone: "good", "warn", "bad", or "none" when there is nothing to measure.
        headline: The answer in one sentence.
        points: What someone should act on.
        tiles: Headline figures, each as its label, its value and what it rests on.
        figures: Plain JSON values, which ``contextkit report`` saves beside the page.
        extent: What was measured, in place of the count of tasks and scopes.
        markdown: A short form of the report, which ``contextkit report`` saves beside the page.
        row: For a report that runs once per scope, the values of its row on the index.
        rank: The place of that row, lowest first.

    ``tone``, ``headline``, ``points``, ``figures`` and ``markdown`` are attributes.

    Example:
        >>> blocked = project.tasks.query("status == 'blocked'")
        >>> found = conclusions.Conclusion(project, "Blocks", "What waits?", "warn", f"{len(blocked)} wait.")
        >>> found.tone
        'warn'
    """

    def __init__(
        self,
        project: Project,
        kind: str,
        title: str,
        tone: Tone,
        headline: str,
        points: Sequence[str] = (),
        *,
        tiles: Sequence[Tile] = (),
        figures: Mapping[str, Any] | None = None,
        extent: str | None = None,
        markdown: str | None = None,
        row: Mapping[str, Any] | None = None,
        rank: int = 0,
    ) -> None:
        tiles = () if tone == "none" else tiles
        if absent := _absent(project):
            tone, headline, points, tiles = "none", f"{NOTHING}: {absent}", (), ()
        elif project.unreadable and tone == "none":
            tone, headline = "warn", "What could be read holds nothing to measure."
        elif project.unreadable and tone == "good":
            tone, points = "warn", ("This covers only what could be read", *points)
        self.tone, self.headline, self.markdown = tone, blocks.plain(headline), markdown
        self.points = tuple(map(blocks.plain, points))
        self.figures = {**(figures or {}), "unreadable": project.unreadable}
        view = view_labels(project, self.figures.get("scope"))
        about = {
            "kind": kind,
            "title": title,
            "tone": tone,
            "headline": self.headline,
            "points": self.points,
            "errors": len(project.errors),
            "view": "; ".join(view),
            **({"row": row, "rank": rank} if row else {}),
        }
        data = {blocks.FIGURES: {"report": about, **self.figures}}
        data |= {blocks.MARKDOWN: {"text": markdown}} if markdown else {}
        super().__init__(
            replace(blocks.title(kind, title, " · ".join([extent or count(project), *view])), data=data),
            notice(project.unreadable, project.errors),
            blocks.banner(tone, headline, points),
            blocks.tiles(*tiles) if tiles else None,
        )


def points_of(*counts: tuple[int, str, str, str, str]) -> list[str]:
    """``2 files are missing``, for each count above zero with its noun, its verb's two forms and the rest."""
    return [f"{plural_with_verb(n, noun, one, many)} {rest}" for n, noun, one, many, rest in counts if n]


def count(project: Project) -> str:
    """How many tasks and scopes are in view."""
    return f"{plural(len(project.tasks), 'task')} in {plural(len(project.whole_scopes), 'scope')}"


def view_labels(project: Project, own_scope: str | None = None) -> list[str]:
    """Each way in which the project was narrowed or wound back, in words, but for the page's own scope."""
    labels = [label for label in project.filters if label != f"scope {own_scope}"]
    if commit := project.ref:
        labels.append(f"at commit {commit[:12]}")
    if as_of := project.snapshot.as_of:
        labels.append(f"as of {clock_and_zone(as_of, project.timezone)}")
    return labels


def none_found(project: Project | None, words: str) -> str:
    """A statement that there is none of something, which unreadable files could make false."""
    if project is None:
        return words
    hedged = f"{words.removesuffix('.')}, in what could be read."
    return _absent(project) or (hedged if project.unreadable else words)


def _absent(project: Project) -> str | None:
    """A sentence, if the scopes that were asked for are younger than the moment in view."""
    names, as_of = project.selection.scopes, project.snapshot.as_of
    if not names or not as_of or project.whole_scopes:
        return None
    return f"{name_some(sorted(names))} did not exist yet at {clock_and_zone(as_of, project.timezone)}."
