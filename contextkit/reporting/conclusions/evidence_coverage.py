"""Whether finished work is backed by evidence."""

from functools import partial

import pandas as pd

from contextkit.analysis.figures.proof import criteria_by_week, done_criteria, proof_figures
from contextkit.analysis.figures.stats import json_records
from contextkit.analysis.project import Project
from contextkit.evidence.proof.rule_catalog import TEST_REASONS
from contextkit.evidence.validation import unseen_in_ci
from contextkit.reporting.conclusions.base import (
    NOTHING,
    NOTHING_YET,
    Conclusion,
    Tile,
    count_sentences,
    none_found,
)
from contextkit.reporting.display import blocks, frames
from contextkit.reporting.display.blocks import Section, Tone
from contextkit.support.text import agreeing, and_more, percent, plural

_MOST_UNSEEN = 50
_LOST_TEST_RULES = (*TEST_REASONS, "skipped-test", "tests-gone", "never-passed")


def evidence(project: Project) -> Conclusion:
    """How many done tasks are verified and undoubted, and how many need fixing.

    Args:
        project: A project, or a part of one.

    Returns:
        A conclusion whose figures are ``done``, ``evidence``, ``proof``, ``criteria``,
        ``criteria_by_week``, ``without_acceptance``, ``by_scope``, ``by_owner``, ``by_priority``,
        ``worklist``, ``doubts`` and ``flaky_tests``.

    Example:
        >>> conclusions.evidence(project).headline
        '32 of 43 done tasks (74%) are verified and undoubted.'
    """
    grades, worklist, done = project.evidence_figures(), project.evidence_worklist(), len(project.grades)
    proof, criteria, raised = proof_figures(project), done_criteria(project), _test_concerns(project)
    flaky, tested = project.flaky_tests(), int(criteria["has_test"].sum())
    figures = {
        "done": done,
        "evidence": grades,
        "proof": proof,
        "criteria": {"total": len(criteria), "with_test": tested},
        "criteria_by_week": json_records(criteria_by_week(project)),
        "without_acceptance": len(project.without_acceptance()),
        **{f"by_{by}": json_records(project.coverage_by(by)) for by in ("scope", "owner", "priority")},
        "worklist": json_records(worklist),
        "doubts": json_records(raised),
        "flaky_tests": json_records(flaky),
    }
    title = "Is finished work backed by evidence?"
    conclude = partial(Conclusion, project, "Evidence coverage", title, figures=figures)
    if not done:
        return conclude("none", f"{NOTHING}: no task is done.")
    bad = {grade: grades[grade] for grade in ("broken", "reused", "unproven") if grades[grade]}
    waived = int(worklist["waived"].sum())
    still_open = raised[~raised["waived"]]
    is_reason = still_open["kind"].isin(TEST_REASONS)
    blocked, doubted = (
        len(still_open[m].drop_duplicates(["scope", "task_id"])) for m in (is_reason, ~is_reason)
    )
    points = count_sentences(
        (blocked, "task", "has", "have", "a test that fails today, or that failed and was dropped"),
        (grades["broken"], "task", "cites", "cite", "evidence that is missing or shows a failure"),
        (grades["reused"], "task", "rests", "rest", "only on old evidence"),
        (grades["unproven"], "task", "has", "have", "nothing that counts as evidence"),
        (int(worklist["id"].isna().sum()), "reference", "is", "are", "broken in a workflow's own QA"),
        (doubted, "task", "has", "have", "an open doubt, whatever the grade"),
        (len(flaky), "test", "is", "are", "flaky"),
        (waived, "problem", "is", "are", "waived, which never counts as coverage"),
        (grades["migrated"], "task", "has", "have", "only a migration marker"),
    )
    tiles = [
        undoubted_tile(project),
        ("Criteria with a test", f"{tested:,} of {len(criteria):,}", "of the done tasks"),
        ("Asserted", f"{grades['asserted']:,}", "on a file, a link or someone's word"),
        ("Bad evidence", f"{sum(bad.values()):,}", ", ".join(f"{n:,} {g}" for g, n in bad.items()) or "none"),
    ]
    is_clear = not (waived or doubted or proof["in_doubt"] or grades["migrated"]) and grades["verified"]
    tone: Tone = "bad" if blocked or waived < len(worklist) else "good" if is_clear else "warn"
    some = f"{proof['undoubted']:,} of {plural(done, 'done task')} ({percent(proof['share'])})"
    headline = f"{some} {agreeing(proof['undoubted'], 'is', 'are')} verified and undoubted."
    return conclude(tone, headline, points, tiles=tiles)


def undoubted_tile(project: Project) -> Tile:
    """The share of done tasks that are verified and undoubted, and what the rest are."""
    proof, grades, done = proof_figures(project), project.evidence_figures(), len(project.grades)
    rest = {"verified but in doubt": proof["in_doubt"], "asserted": grades["asserted"]}
    said = [f"{proof['undoubted']:,} of {done:,} done", *(f"{n:,} {name}" for name, n in rest.items() if n)]
    return "Verified, no doubt", percent(proof["share"]), "; ".join(said) if done else NOTHING_YET


def doubts(project: Project) -> Section:
    """The done tasks whose tests fail, are skipped or are gone; and then those with any other doubt.

    Args:
        project: A project, or a part of one.

    Returns:
        Two tables under their own headings. ``project.doubts`` has the doubts with their commands.

    Example:
        >>> conclusions.doubts(project)
        Finished work whose tests fail, are skipped or are gone...
    """
    raised = _test_concerns(project)
    is_lost, parts = raised["kind"].isin(_LOST_TEST_RULES), []
    for heading, rows, none in (
        (
            "Finished work whose tests fail, are skipped or are gone",
            raised[is_lost],
            "No such test was seen.",
        ),
        ("Other doubts", raised[~is_lost], "There are none."),
    ):
        table = frames.table(rows) if len(rows) else blocks.paragraph(none_found(project, none))
        parts += [blocks.heading(heading, 2), table]
    return Section(*parts)


def _test_concerns(project: Project) -> pd.DataFrame:
    """The reasons and the doubts that single tests raise about the tasks in view."""
    columns, reasons = ["scope", "task_id", "title", "kind", "cause", "waived"], project.obstacles()
    reasons = reasons[reasons["reason"].isin(TEST_REASONS)].rename(
        columns={"reason": "kind", "detail": "cause"}
    )
    in_view = project.grades[["scope", "id"]].rename(columns={"id": "task_id"})
    parts = reasons.merge(in_view), project.doubts.rename(columns={"doubt": "kind"})
    return pd.concat([part[columns].astype({"kind": "str"}) for part in parts], ignore_index=True)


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
