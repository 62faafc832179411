"""How often work comes back from QA, and what that costs."""

from functools import partial

from contextkit.analysis.figures.retrospective import QaGrouping
from contextkit.analysis.figures.significance import rate
from contextkit.analysis.figures.stats import json_records, plain_rows
from contextkit.analysis.project import Project
from contextkit.reporting.conclusions.base import NOTHING, Conclusion, count_sentences, none_found
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Section
from contextkit.support.text import format_duration, percent, plural, truncate

_MOST_FINDINGS = 3
_GROUPS: dict[QaGrouping, str] = {
    "submitter": "submitter",
    "area": "code area",
    "owner": "owner",
    "scope": "scope",
}


def qa(project: Project) -> Conclusion:
    """The first-pass yield, with rejections, escapes and the time that they cost.

    Args:
        project: A project, or a part of one.

    Returns:
        A conclusion whose figures are ``qa``, ``hours_lost``, ``rejected_cycles_measured``, ``by_scope``,
        ``by_owner`` and ``by_week``.

    Example:
        >>> conclusions.qa(project).headline
        '33 of 44 judged tasks passed QA first time (75%).'
    """
    counts, lost = project.qa_figures(), project.time_lost()
    figures = {
        "qa": counts,
        "hours_lost": lost.hours,
        "rejected_cycles_measured": lost.measured,
        "by_scope": json_records(project.qa_by("scope")),
        "by_owner": json_records(project.qa_by("owner")),
        "by_week": json_records(project.yield_by_week().query("judged > 0")),
    }
    title = "How often does work come back from QA?"
    conclude = partial(Conclusion, project, "QA cycles", title, figures=figures)
    if not counts["judged"]:
        return conclude("none", f"{NOTHING}: no task has been passed or rejected by QA.")
    points = count_sentences(
        (counts["escapes"], "rejection", "came", "came", "after the task had been marked done")
    )
    if counts["most_cycles"] > 2:
        worst = project.worst_tasks().iloc[0]
        task = blocks.mark(worst["scope"], worst["id"], f"{worst['scope']} {worst['id']}")
        points.append(task + f" has had {worst['cycles']} cycles, and no task has had more")
    judged, share = plural(counts["judged"], "judged task"), percent(counts["first_pass_yield"])
    unknown = f"; {lost.unknown:,} unknown" if lost.unknown else ""
    rejections = counts["rejections"]
    cycles = f"in {plural(lost.measured, 'rejected cycle')}{unknown}"
    tiles = [
        ("First-pass yield", share, f"of {judged}"),
        ("Rejections", f"{rejections:,}", f"and {plural(counts['reworks'], 'rework')} within a cycle"),
        ("Escapes", f"{counts['escapes']:,}", "rejected after being done"),
        ("Time lost", format_duration(lost.duration) if rejections else "none", cycles),
    ]
    headline = f"{counts['first_pass']:,} of {judged} passed QA first time ({share})."
    return conclude("warn" if rejections else "good", headline, points, tiles=tiles)


def retrospective(project: Project) -> Section:
    """What stands out over time, and by group, reason and evidence. It names nothing that chance explains.

    Args:
        project: A project, or a part of one.

    Returns:
        A list of findings, with how often the same actor did and approved the work.

    Example:
        >>> conclusions.retrospective(project)
        - The latest four weeks passed 78% first time, against ...% before: within chance...
    """
    if not project.qa_figures()["judged"]:
        return Section(none_found(project, "No task has been passed or rejected by QA."))
    found = {what: _by_group(project, by, what) for by, what in _GROUPS.items()}
    found |= {"reason for rejection": _by_reason(project), "grade of evidence": _by_grade(project)}
    findings = [*_trend(project), *(line for lines in found.values() for line in lines)]
    if usual := [what for what, lines in found.items() if not lines]:
        findings.append(f"Nothing stands out beyond chance by {', '.join(usual)}.")
    if (own := project.self_approval()).whole:
        some = f"{own.part:,} of {plural(own.whole, 'approval')}"
        said = f"{some}: {percent(own.share)} {_interval(own.low, own.high)}."
        if own.high != rate(own.part, own.whole).high:
            said = f"at least {some} ({percent(own.share)}). Others name only a role, such as qa."
        findings.append(f"The same actor submitted and approved the work in {said}")
    else:
        findings.append("Whether anyone approved their own work is unknown: no approval names both actors.")
    return Section(blocks.bullets(findings))


def _trend(project: Project) -> list[str]:
    earlier, latest = plain_rows(project.yield_change())
    if not earlier["judged"]:
        return []
    verdict = f"{latest['stands_out']}, beyond chance" if latest["stands_out"] else "within chance"
    shares = (percent(period["first_pass_yield"]) for period in (latest, earlier))
    return ["The latest four weeks passed {} first time, against {} before: {}.".format(*shares, verdict)]


def _by_group(project: Project, by: QaGrouping, noun: str) -> list[str]:
    return [
        f"The {noun} {row[by]} does {row['stands_out']} than the rest: {percent(row['first_pass_yield'])} "
        f"of {plural(row['judged'], 'task')} passed first time {_interval(row['low'], row['high'])}."
        for row in project.qa_by(by).dropna(subset="stands_out").head(_MOST_FINDINGS).to_dict("records")
    ]


def _by_reason(project: Project) -> list[str]:
    return [
        f"The commonest reason is “{truncate(row['reason'], 200)}”: {percent(row['share'])} of rejections "
        f"{_interval(row['low'], row['high'])}."
        for row in project.qa_by("reason").dropna(subset="stands_out").to_dict("records")
    ]


def _by_grade(project: Project) -> list[str]:
    return [
        f"Work that was closed on {row['grade']} evidence does {row['stands_out']} than the rest: "
        f"{row['escapes']:,} of {row['finished']:,} came back {_interval(row['low'], row['high'])}."
        for row in project.escapes_by_grade().dropna(subset="stands_out").to_dict("records")
    ]


def _interval(low: float | None, high: float | None) -> str:
    return f"(likely {percent(low)} to {percent(high)})"
