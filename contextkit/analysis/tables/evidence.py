"""The ``evidence``, ``grades`` and ``reports`` tables."""

import os
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.tasks import TASKS, tasks_table
from contextkit.analysis.tables.view import Rows, View, table
from contextkit.evidence.grading import GRADES, Grade
from contextkit.evidence.references import KINDS, RECORDS, Reference
from contextkit.support.grouping import grouped

grade = c.category(GRADES)

TASK_OR_QA = (c.text, "The task. Null for the workflow's own QA.")
EVIDENCE: c.Schema = {
    "scope": c.SCOPE,
    "task_id": TASK_OR_QA,
    "ref": (c.text, "The reference, as it is stored."),
    "kind": (c.category(KINDS), f"What it is: {', '.join(KINDS)}."),
    "fresh": (c.flag, "Whether it counts and is not old. Only fresh references decide a grade."),
    "cause": (c.text, "What was read from it, or why it is not graded. Null if there is nothing to add."),
    "task_status": (c.status, "The task's status."),
    "grade": (grade, "The task's grade. Null unless the task is done."),
    "counts": (c.flag, "Whether it was offered for the finished work, or was added by an amendment."),
    "old": (c.flag, "Whether it is from before the task was added, or from before its last rejection."),
    "path": (c.text, "The file or folder that it names, from the project's root. Null if it names none."),
    "tests": (c.optional_count, "How many tests a result lists. Null for anything else."),
    "failed_tests": (c.optional_count, "How many of them failed. Null for anything but a result."),
    "shared_by": (c.count, "How many tasks in view rest on the same result file. 0 for anything else."),
}
_GRADES: c.Schema = {
    **c.pick(TASKS, "scope id title priority owner finished_at acceptance evidence_refs"),
    "grade": (grade, "The grade of a done task's evidence."),
}
REPORTS: c.Schema = {
    "scope": c.SCOPE,
    "ref": (c.text, "The path from the scope's folder."),
    "exists": (c.flag, "Whether the file is there."),
    "last": (c.flag, "Whether it is the workflow's last report."),
    "cited_by": (c.texts, "The tasks that cite it as a report."),
    "path": (c.text, "The path from the project's root. Null if the file is not there."),
}


@table(EVIDENCE)
def evidence_table(view: View) -> Rows:
    """One row per evidence reference.

    Example:
        >>> project.evidence.query("kind == 'failed'")["ref"].tolist()
        ['reports/T-002-cycle-1.xml']
    """
    sharing = tasks_per_result(view)
    for scope in view._in_view:
        judged = view.judge.tasks(scope)
        cited: list[tuple[str | None, str | None, Grade | None, Sequence[Reference]]] = [
            (task.id, task.status, judged[task.id].grade, judged[task.id].references) for task in scope.tasks
        ]
        for task_id, status, mark, references in [*cited, (None, None, None, view.judge.qa(scope))]:
            for each in references:
                result = each.outcome if each.is_runner_file else None
                tests = (result.total, result.failed, sharing[each.file]) if result else (None, None, 0)
                said = (each.ref, each.kind, each.fresh, each.cause)
                yield scope.id, task_id, *said, status, mark, each.counts, each.old, each.path, *tests


def tasks_per_result(view: View) -> Counter[str | None]:
    """How many tasks in view rest on each result file."""
    counts: Counter[str | None] = Counter()
    for scope in view._in_view:
        judged = view.judge.tasks(scope)
        for task in scope.tasks:
            references = judged[task.id].references
            counts.update(
                {each.file for each in references if each.outcome and each.fresh and each.is_runner_file}
            )
    return counts


@table(_GRADES)
def grades_table(view: View) -> pd.DataFrame:
    """One row per done task, with the grade of its evidence and the task's own row label.

    Example:
        >>> project.grades["grade"].value_counts().idxmax()
        'verified'
    """
    marks = grade([each.grade for scope in view._in_view for each in view.judge.tasks(scope).values()])
    table: pd.DataFrame = tasks_table(view)[list(_GRADES)[:-1]].assign(grade=marks)[marks.notna()]
    return table


@table(REPORTS)
def reports_table(view: View) -> Rows:
    """One row per report file or report reference; in a view of the past, only those cited by then.

    Example:
        >>> project.reports.query("last")["scope"].tolist()
        ['WF-0001', 'WF-0002', 'WF-0003', 'WF-0004']
    """
    judge = view.judge
    for scope in view._in_view:
        cited = grouped((ref.replace("\\", "/"), task_id) for task_id, ref, _ in judge.reports(scope))
        top = judge.files.find(scope.place.folder, "reports")
        is_own = top and top.kind == "folder" and top.path == os.path.join(scope.place.folder, "reports")
        # Files keep no history, so a view of the past has only those that were cited by then.
        inside = judge.files.under(top.path, skip=RECORDS) if top and is_own and judge.as_of is None else ()
        for ref in sorted({f"reports/{name}" for name, _ in inside} | cited.keys()):
            exists, citers = judge.report_file(scope, ref) is not None, cited.get(ref, [])
            if exists or citers:
                shown = ref.encode(errors="replace").decode()
                path = f"{scope.path}/{shown}" if exists else None
                yield scope.id, shown, exists, None in citers, tuple(filter(None, citers)), path
