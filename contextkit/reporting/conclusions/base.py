"""What every report starts and ends with. It never calls a project fine or empty if a file is unreadable."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC
from typing import Any

import pandas as pd

from contextkit.analysis.project import Project
from contextkit.memory.models.findings import Finding
from contextkit.memory.models.times import clock_and_zone
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Section, Tone
from contextkit.support.text import and_more, name_some, plural, plural_with_verb

NOTHING = "There is nothing to measure yet"
NOTHING_YET = "nothing to measure yet"
NOTHING_KNOWN = "Nothing that is known of that time needed attention."
"""Files keep no history of blockers and QA results, so a view of the past gives no all-clear."""
_MOST_ERRORS = 8
_ATTENTION_WORDS = {
    "unreadable": "{} to repair",
    "failing": "{} failing today",
    "dropped": "{} with a dropped test",
    "blocked": "{} blocked",
    "evidence": "{} with bad evidence",
    "stuck": "{} stuck",
    "closeout": "{} left over from closing",
    "signoff": "{} changed since sign-off",
    "order": "{} done before what it depends on",
    "doubt": "{} in doubt",
    "ready": "{} ready to close",
}
_LEFT_OUT = {
    "status_disagrees": "the last event disagrees with the status",
    "clock_skew": "the task ends before it starts",
}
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
        if absent := _absent_scopes_note(project):
            tone, headline, points, tiles = "none", f"{NOTHING}: {absent}", (), ()
        elif project.unreadable and tone == "none":
            tone, headline = "warn", "What could be read has nothing to measure."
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
            "selects": _view_parameters(project),
            **({"row": row, "rank": rank} if row else {}),
        }
        data = {blocks.FIGURES: {"report": about, **self.figures}}
        data |= {blocks.MARKDOWN: {"text": markdown}} if markdown else {}
        header = blocks.title(kind, title, " · ".join([extent or count_in_view(project), *view]))
        super().__init__(
            replace(header, data=data),
            error_banner(project.unreadable, project.errors),
            blocks.banner(tone, headline, points),
            blocks.tiles(*tiles) if tiles else None,
        )


def count_sentences(*counts: tuple[int, str, str, str, str]) -> list[str]:
    """``2 files are missing``, for each count above zero with its noun, its verb's two forms and the rest."""
    return [f"{plural_with_verb(n, noun, one, many)} {rest}" for n, noun, one, many, rest in counts if n]


def count_in_view(project: Project) -> str:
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


def _view_parameters(project: Project) -> dict[str, str]:
    """The same as `view_labels`, as parameters. A run names the page by them."""
    labels = (label.replace(", ", ",").split() for label in project.filters)
    values = {"since" if words[0] == "open" else words[0]: words[-1] for words in labels}
    if as_of := project.snapshot.as_of:
        values["as_of"] = f"{as_of.astimezone(UTC):%Y-%m-%dT%H:%MZ}"
    return values | ({"ref": project.ref[:12]} if project.ref else {})


def none_found(project: Project | None, words: str) -> str:
    """A statement that there is none of something, which unreadable files could make false."""
    if project is None:
        return words
    hedged = f"{words.removesuffix('.')}, in what could be read."
    return _absent_scopes_note(project) or (hedged if project.unreadable else words)


def _absent_scopes_note(project: Project) -> str | None:
    """A sentence, if the scopes that were asked for are younger than the moment in view."""
    names, as_of = project.selection.scopes, project.snapshot.as_of
    if not names or not as_of or project.whole_scopes:
        return None
    return f"{name_some(sorted(names))} did not exist yet at {clock_and_zone(as_of, project.timezone)}."


def error_banner(
    unreadable: Sequence[str], errors: Sequence[Finding], *, elsewhere: bool = False
) -> blocks.Block | None:
    """A banner with each path and cause, or None for a sound project. ``elsewhere``: the page needs none."""
    if not errors:
        return None
    files = plural(len(unreadable), "file")
    if not unreadable:
        lead = f"The project is invalid, with {plural(len(errors), 'error')}. Figures may be wrong."
    elif elsewhere:
        lead = f"This scope was read whole, but the project is incomplete: {files} could not be read."
    else:
        lead = f"This report is incomplete: {files} of the project could not be read."
    lost = set(unreadable)
    details = [
        str(error) for error in sorted(errors, key=lambda error: error.path not in lost)[:_MOST_ERRORS]
    ]
    return blocks.banner(
        "bad", lead, details + and_more(errors, _MOST_ERRORS, ", which contextkit validate lists")
    )


def attention_headline(attention: pd.DataFrame) -> str:
    """The rows of ``project.attention()``, counted by kind in one sentence."""
    is_file = attention["kind"] == "unreadable"
    rows = attention.loc[~is_file, ["kind", "scope", "task"]].drop_duplicates()  # A task may have two faults.
    counts = Counter([("unreadable", "file")] * int(is_file.sum()))
    for kind, _, task in rows.sort_values("kind", kind="stable").to_numpy():
        counts[kind, "task" if isinstance(task, str) else "workflow"] += 1
    needs = {key: _ATTENTION_WORDS[key[0]].format(plural(number, key[1])) for key, number in counts.items()}
    blocked, others = counts["blocked", "task"], counts["stuck", "task"]
    if blocked and others:  # Blocked is stuck too.
        needs["stuck", "task"] = f"{plural(blocked + others, 'task')} stuck ({blocked:,} of them blocked)"
        del needs["blocked", "task"]
    return f"Needs attention: {', '.join(needs.values())}."


def basis(project: Project) -> Section:
    """The time zone, the tasks that figures of time leave out, and what a view of the past cannot tell.

    Args:
        project: A project, or a part of one.

    Returns:
        A list for the end of a report.

    Example:
        >>> print(conclusions.basis(project))
        - Times are in UTC, and weeks start on Monday...
    """
    unused = project.left_out()
    notes = [f"Times are in {project.timezone}, and weeks start on Monday."]
    if unused["done_without_events"]:
        silent = project.tasks.query("status == 'done' and event_count == 0")[["scope", "id"]].to_numpy()
        lead = f"Left out of times and QA figures: {plural(len(silent), 'done task')} without any event ("
        notes.append(lead + blocks.marks(list(map(tuple, silent)), with_scope=True) + ").")
    for name, cause in _LEFT_OUT.items():
        if keys := [key.partition(":")[::2] for key in unused[name]]:
            notes.append(f"Left out of times, because {cause}: " + blocks.marks(keys, with_scope=True) + ".")
    if project.selection.since:
        notes.append(
            "Tasks that were open in the period count with their whole history, earlier rejections too."
        )
    return Section(blocks.bullets([*notes, *project.not_known]))
