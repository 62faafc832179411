"""Evidence coverage: which done tasks have proof."""

from typing import Any, get_args

import pandas as pd

from contextkit.analysis.figures.closeout import verdicts
from contextkit.analysis.figures.proof import grades_with_doubts
from contextkit.analysis.figures.stats import Grouping, count_categories, rounded, share
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.evidence import EVIDENCE, grade
from contextkit.analysis.tables.tasks import TASKS
from contextkit.analysis.tables.view import cached
from contextkit.evidence.closeout import GRADE_REASONS, problems_of
from contextkit.evidence.grading import GRADES
from contextkit.support.errors import UsageError
from contextkit.support.grouping import grouped

_TASK = c.pick(TASKS, "scope id title priority")
COVERAGE_BY: c.Schema = {
    "coverage": (c.number, "The share of done tasks that are verified or asserted."),
    "done": (c.count, "How many tasks are done."),
    **{name: (c.count, f"How many of them are {name}.") for name in GRADES},
    "in_doubt": (c.count, "How many of the verified have an open doubt, or a dropped or failing test."),
    "undoubted_share": (c.number, "The share of done tasks that are verified and have none of those."),
}
WORKLIST: c.Schema = {
    **_TASK,
    "grade": (
        grade,
        "The task's grade. A workflow's QA reference that is missing or failed shows as broken.",
    ),
    "ref": (c.text, "The reference at fault. Null for an unproven task, whose cause lists what it cites."),
    "cause": (c.text, "What is wrong with it."),
    "remedy": (c.text, "What to do about it."),
    "command": (c.text, "A command that does it. Words in capitals are yours to fill in."),
    "waived": (c.flag, "Whether a waiver accepts it. A waived task keeps its grade."),
}
SHARED_RESULTS: c.Schema = {
    "path": (c.text, "The result file, from the project's root."),
    "tasks": (c.count, "How many tasks rest on it."),
    "scopes": (c.texts, "The scopes of those tasks."),
    **c.pick(EVIDENCE, "kind cause"),
}


def evidence_figures(project: Tables) -> dict[str, Any]:
    """How many done tasks have each grade, and the coverage.

    Returns:
        The ``evidence`` part of the summary: a count for each grade, and ``coverage``, which is the share
        that is verified or asserted, or None if no task is done.

    Example:
        >>> list(project.evidence_figures())
        ['verified', 'asserted', 'migrated', 'reused', 'unproven', 'broken', 'coverage']
    """
    counts = count_categories(project.grades["grade"])
    coverage = share(counts["verified"] + counts["asserted"], sum(counts.values()))
    return {**counts, "coverage": rounded(coverage, 4)}


@c.returns(COVERAGE_BY)
@cached
def coverage_by(project: Tables, by: Grouping = "owner") -> pd.DataFrame:
    """Grades and coverage for each group of done tasks, lowest coverage first.

    Args:
        by: ``scope``, ``owner`` or ``priority``.

    Returns:
        One row per group, named in a first column that is called as ``by`` is.

    Example:
        >>> project.coverage_by("priority").columns[:3].tolist()
        ['priority', 'coverage', 'done']
    """
    if by not in get_args(Grouping):
        raise UsageError(f"cannot group by {by!r}: give scope, owner or priority")
    grades = grades_with_doubts(project)
    marks = pd.DataFrame({name: grades["grade"] == name for name in GRADES}).join(grades["in_doubt"])
    table = marks.groupby(grades[by], observed=True).sum().astype("int64")
    done = table[list(GRADES)].sum(axis="columns").astype("int64")
    table = table.assign(done=done, coverage=(table["verified"] + table["asserted"]) / done)
    table["undoubted_share"] = (table["verified"] - table["in_doubt"]) / done
    return table[list(COVERAGE_BY)].reset_index().sort_values(["coverage", by], ignore_index=True)


@c.returns(WORKLIST)
def worklist(project: Tables) -> pd.DataFrame:
    """What makes each done task broken, reused or unproven, and each broken QA reference, by priority.

    Example:
        >>> sorted(set(project.evidence_worklist().query("not waived")["grade"]))
        ['broken', 'reused', 'unproven']
    """
    rows = []
    for verdict, scope in zip(verdicts(project), project._in_view, strict=True):
        found, tasks = [*verdict.obstacles, *verdict.waived], {task.id: task for task in scope.tasks}
        if verdict.cancelled:
            found = problems_of(project.judge, verdict.scope, project.now)
        for o in found:
            if o.reason in GRADE_REASONS and ((task := tasks.get(o.task_id or "")) or o.task_id is None):
                named = (task.id, task.title, task.priority) if task else (None, "The workflow's QA", None)
                cause = o.detail.partition(f"{o.subject}: ")[2] if o.subject else o.detail
                said = (o.reason.removesuffix("-evidence"), o.subject or None, cause, o.advice, o.command)
                rows.append((scope.id, *named, *said, o.waiver is not None))
    return c.frame(WORKLIST, rows).sort_values("priority", kind="stable", ignore_index=True)


@c.returns(SHARED_RESULTS)
def shared_results(project: Tables) -> pd.DataFrame:
    """The result files that several tasks rest on, most shared first. One run proves less about each of them.

    Example:
        >>> project.shared_results().columns.tolist()
        ['path', 'tasks', 'scopes', 'kind', 'cause']
    """
    evidence = project.evidence
    shared = evidence[(evidence["shared_by"] > 1) & evidence["fresh"] & evidence["task_id"].notna()]
    scopes: dict[str, list[str]] = grouped(shared[["path", "scope"]].drop_duplicates().to_numpy())
    table = shared.drop_duplicates("path").rename(columns={"shared_by": "tasks"})
    table["scopes"] = c.texts([tuple(each) for each in scopes.values()])
    table = table.sort_values(["tasks", "path"], ascending=[False, True], ignore_index=True)
    return table[list(SHARED_RESULTS)]


@c.returns({**_TASK, "grade": (grade, "The task's grade.")})
def without_acceptance(project: Tables) -> pd.DataFrame:
    """The done tasks that never said what done means: they have no acceptance criteria.

    Example:
        >>> len(project.without_acceptance())
        8
    """
    grades = project.grades
    return grades[[*_TASK, "grade"]][grades["acceptance"].map(len) == 0].reset_index(drop=True)
