"""Whether generated files still match their sources, and what repairs them."""

from functools import partial

import pandas as pd

from contextkit.analysis.project import Project
from contextkit.reporting.conclusions.base import NOTHING, Conclusion, count_sentences, none_found
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Block, Section, Tone
from contextkit.support.text import agreeing, plural

_MOST_DIFFS = 50
_PAST = "Files keep no history, so drift is not known for an earlier time."


def drift(project: Project) -> Conclusion:
    """How many generated files are edited, missing, stale or current.

    Args:
        project: A project, or a part of one.

    Returns:
        A conclusion whose figures are ``states`` and those of ``project.drift_figures()``.

    Example:
        >>> conclusions.drift(project).headline
        '1 of 19 generated files differs from its sources through an edit.'
    """
    scopes = plural(len(project.whole_scopes), "scope")
    conclude = partial(Conclusion, project, "Projection drift", "Do the generated files match their sources?")
    if project.snapshot.as_of:
        return conclude("none", _PAST, figures={"states": None, **project.drift_figures()}, extent=scopes)
    states, misplaced, files = project.projection_counts(), len(project.misplaced()), len(project.projections)
    total, compared = plural(files, "generated file"), files - states["unknown"] - states["missing"]
    points = count_sentences(
        (states["missing"], "file", "is", "are", "missing"),
        (misplaced, "package", "is", "are", "in the wrong folder for the status"),
        (states["unknown"], "file", "is", "are", "not judged, because a source is unreadable"),
        (states["stale"], "file", "is", "are", "stale, which is routine after a task has moved"),
    )
    tone: Tone = "warn" if compared < files or misplaced else "good"
    headline = f"No edit was found in {plural(compared, 'generated file')}."
    if states["edited"]:
        verb = agreeing(states["edited"], "differs from its", "differ from their")
        tone, headline = "bad", f"{states['edited']:,} of {total} {verb} sources through an edit."
    elif not project.whole_scopes and states["current"] == files:
        tone, headline = "none", f"{NOTHING}: there is no workflow or batch."
        points = count_sentences((files, "project-wide file", "is", "are", "current"))
    elif not compared:
        headline = "No generated file could be compared."
    tiles = [
        ("Edited", f"{states['edited']:,}", "changed by hand, on either side"),
        ("Missing", f"{states['missing']:,}", "no file on disk"),
        ("Stale", f"{states['stale']:,}", "show an earlier revision"),
        ("Current", f"{states['current']:,}", f"of {plural(files, 'file')}"),
    ]
    figures = {"states": states, **project.drift_figures()}
    return conclude(tone, headline, points, tiles=tiles, figures=figures, extent=f"{total}, {scopes}")


def repairs(project: Project) -> Section:
    """What to run for each kind of drift that there is.

    Args:
        project: A project, or a part of one.

    Returns:
        A list of steps, or a sentence if nothing needs repair.

    Example:
        >>> conclusions.repairs(project.where(scope="WF-0001"))
        Nothing needs repair.
    """
    if project.snapshot.as_of:
        return Section(_PAST)
    states = project.projection_counts()
    steps = {
        "Read the differences below first: either the generated file or its JSON source was changed by hand. "
        "A change that should last belongs in the source.": states["edited"],
        "`contextkit sync` rebuilds every edited, stale or missing file, and changes no source. It keeps "
        "a copy of each edited one.": (states["edited"] + states["stale"] + states["missing"]),
        "Each misplaced package is listed below with the command that moves it.": len(project.misplaced()),
        "`contextkit validate` names the sources to fix before the rest can be judged.": states["unknown"],
    }
    due = [blocks.with_code(step) for step, number in steps.items() if number]
    return Section(blocks.bullets(due) if due else none_found(project, "Nothing needs repair."))


def edits(project: Project) -> Section:
    """How each edited file differs from a fresh rendering of its sources.

    Args:
        project: A project, or a part of one.

    Returns:
        A diff for each of the first 50 edited files.

    Example:
        >>> conclusions.edits(project)
        contextkit/memory/batches/BATCH-0001-small-fixes/tasks.md...
    """
    if project.snapshot.as_of:
        return Section(_PAST)
    edited = project.projections.query("state == 'edited'")
    parts: list[Block] = []
    for scope, path, detail, diff in edited[["scope", "path", "detail", "diff"]].head(_MOST_DIFFS).to_numpy():
        name = blocks.mark(scope, words=path) if isinstance(scope, str) else path
        parts += [blocks.heading(name, 4), blocks.note(f"{detail[0].upper()}{detail[1:]}.")]
        parts += [blocks.diff(diff)] if isinstance(diff, str) else []
    if len(edited) > _MOST_DIFFS:
        rest = blocks.with_code("`contextkit export projections` gives every diff.")
        parts.append(blocks.note(f"The first {_MOST_DIFFS} of {len(edited):,}. " + rest))
    return Section(*parts) if parts else Section(none_found(project, "No file has been edited."))


def files(project: Project, table: pd.DataFrame) -> pd.DataFrame | Section:
    """A table about files on disk, which a view of the past cannot know.

    Args:
        project: A project, or a part of one.
        table: Such as ``project.misplaced()``.

    Returns:
        The table, or for an earlier time a sentence, since an empty table would read as "none".

    Example:
        >>> conclusions.files(project.as_of("2026-09-01"), project.misplaced())
        Files keep no history, so drift is not known for an earlier time.
    """
    return Section(_PAST) if project.snapshot.as_of else table
