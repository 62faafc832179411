"""Whether finished work is backed by evidence."""

from functools import partial

from contextkit.analysis.figures.stats import records
from contextkit.analysis.project import Project
from contextkit.evidence.validation import unseen_in_ci
from contextkit.reporting.conclusions.conclusion import NOTHING, Conclusion, points_of
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Section, Tone
from contextkit.support.text import and_more, percent, plural

_MOST_UNSEEN = 50


def evidence(project: Project) -> Conclusion:
    """How many done tasks have proof, and how many need fixing.

    Args:
        project: A project, or a part of one.

    Returns:
        A conclusion whose figures are ``done``, ``evidence``, ``without_acceptance``, ``by_scope``,
        ``by_owner``, ``by_priority`` and ``worklist``.

    Example:
        >>> conclusions.evidence(project).headline
        'Evidence covers 41 of 44 done tasks (93%): 35 verified, 6 asserted.'
    """
    grades, worklist, done = project.evidence_figures(), project.evidence_worklist(), len(project.grades)
    figures = {
        "done": done,
        "evidence": grades,
        "without_acceptance": len(project.without_acceptance()),
        **{f"by_{by}": records(project.coverage_by(by)) for by in ("scope", "owner", "priority")},
        "worklist": records(worklist),
    }
    title = "Is finished work backed by evidence?"
    conclude = partial(Conclusion, project, "Evidence coverage", title, figures=figures)
    if not done:
        return conclude("none", f"{NOTHING}: no task is done.")
    bad = {grade: grades[grade] for grade in ("broken", "reused", "unproven") if grades[grade]}
    waived = int(worklist["waived"].sum())
    points = points_of(
        (grades["broken"], "task", "cites", "cite", "evidence that is missing or shows a failure"),
        (grades["reused"], "task", "rests", "rest", "only on old evidence"),
        (grades["unproven"], "task", "has", "have", "nothing that counts as evidence"),
        (int(worklist["id"].isna().sum()), "reference", "is", "are", "broken in a workflow's own QA"),
        (waived, "problem", "is", "are", "waived, which never counts as coverage"),
        (grades["migrated"], "task", "has", "have", "only a migration marker"),
    )
    verified, asserted, tasks = grades["verified"], grades["asserted"], plural(done, "done task")
    tiles = [
        ("Coverage", percent(grades["coverage"]), f"of {tasks}"),
        ("Verified", f"{verified:,}", "a test runner's file records a pass"),
        ("Asserted", f"{asserted:,}", "on a file, a link or someone's word"),
        ("Bad evidence", f"{sum(bad.values()):,}", ", ".join(f"{n:,} {g}" for g, n in bad.items()) or "none"),
    ]
    tone: Tone = "bad" if waived < len(worklist) else "warn" if waived or grades["migrated"] else "good"
    covers = f"Evidence covers {verified + asserted:,} of {tasks} ({percent(grades['coverage'])})"
    return conclude(tone, f"{covers}: {verified:,} verified, {asserted:,} asserted.", points, tiles=tiles)


def unseen(project: Project) -> Section:
    """The cited files that CI will not see, because git ignores them or their path is absolute.

    Args:
        project: A project, or a part of one.

    Returns:
        A list under its own heading, or nothing to show if there is no such file.

    Example:
        >>> conclusions.unseen(project).parts
        []
    """
    found = [] if project.snapshot.as_of else unseen_in_ci(project.judge, project.whole_scopes)
    items = [blocks.mark(f.scope or "") + ": " + blocks.with_code(f.message) for f in found[:_MOST_UNSEEN]]
    items += map(blocks.with_code, and_more(found, _MOST_UNSEEN, ": see `contextkit validate`"))
    return Section(blocks.heading("What CI will not see", 2), blocks.bullets(items)) if found else Section()
