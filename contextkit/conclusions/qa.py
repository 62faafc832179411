"""How often work comes back from QA, and what that costs."""

from contextkit.analysis.stats import HOUR, records, rounded
from contextkit.display import blocks
from contextkit.display.conclusion import NOTHING, Conclusion
from contextkit.project import Project
from contextkit.text import format_duration, percent, plural, plural_with_verb

_ABOUT = ("QA cycles", "How often does work come back from QA?")


def qa(project: Project) -> Conclusion:
    """The first-pass yield, with rejections, escapes and the time that they cost.

    Args:
        project: A project, or a part of one.

    Returns:
        A conclusion whose figures are ``qa``, ``hours_lost``, ``rejected_cycles_measured``, ``by_scope``,
        ``by_owner`` and ``by_week``.

    Example:
        >>> "passed QA first time" in conclusions.qa(project).headline
        True
    """
    counts, lost = project.qa_figures(), project.time_lost()
    figures = {
        "qa": counts,
        "hours_lost": None if lost.duration is None else rounded(lost.duration / HOUR, 2),
        "rejected_cycles_measured": lost.measured,
        "by_scope": records(project.qa_by("scope")),
        "by_owner": records(project.qa_by("owner")),
        "by_week": records(project.yield_by_week().query("judged > 0")),
    }
    if not counts["judged"]:
        headline = f"{NOTHING}: no task has been passed or rejected by QA."
        return Conclusion(project, *_ABOUT, "none", headline, figures=figures)
    points: list[str] = []
    if counts["escapes"]:
        escapes = plural_with_verb(counts["escapes"], "rejection", "came", "came")
        points.append(f"{escapes} after the task had been marked done")
    if counts["most_cycles"] > 2:
        worst = project.worst_tasks().iloc[0]
        task = blocks.mark(worst["scope"], worst["id"], f"{worst['scope']} {worst['id']}")
        points.append(task + f" has had the most cycles: {worst['cycles']}")
    judged, share = plural(counts["judged"], "judged task"), percent(counts["first_pass_yield"])
    unknown = f"; {lost.unknown:,} unknown" if lost.unknown else ""
    tiles = [
        ("First-pass yield", share, f"of {judged}"),
        (
            "Rejections",
            f"{counts['rejections']:,}",
            f"and {plural(counts['reworks'], 'rework')} within a cycle",
        ),
        ("Escapes", f"{counts['escapes']:,}", "rejected after being done"),
        (
            "Time lost",
            format_duration(lost.duration) if counts["rejections"] else "none",
            f"in {plural(lost.measured, 'rejected cycle')}{unknown}",
        ),
    ]
    headline = f"{counts['first_pass']:,} of {judged} passed QA first time ({share})."
    return Conclusion(
        project,
        *_ABOUT,
        "warn" if counts["rejections"] else "good",
        headline,
        points,
        tiles=tiles,
        figures=figures,
    )
