"""Where rejections come from: by scope, owner, priority, submitter, code area and reason."""

import re
from typing import Literal, get_args

import pandas as pd

from contextkit.analysis.figures import significance
from contextkit.analysis.figures.feedback import group_similar_feedback
from contextkit.analysis.figures.qa import COUNTS, FIRST_PASSES, NO_FEEDBACK, rejections
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.tasks import KEY, NAMED, TASKS
from contextkit.analysis.tables.timeline import each_history
from contextkit.analysis.tables.view import cached
from contextkit.evidence import Judge
from contextkit.evidence.amendments import cited_at
from contextkit.evidence.grading import GRADES
from contextkit.memory.loading import Scope
from contextkit.memory.models.tasks import Event, Task, replace_task, undo_events
from contextkit.support.errors import UsageError
from contextkit.support.grouping import grouped

QaGrouping = Literal["scope", "owner", "priority", "submitter", "area", "reason"]
QA_GROUPINGS: tuple[QaGrouping, ...] = get_args(QaGrouping)
NO_SUBMITTER, NO_AREA = "(not recorded)", "(no touch hint)"
_EVENT_KEY = ["scope", "task_id"]
_AREA_DEPTH = 2
_ROLES = ("human", "qa", "auto", "automated-test", "evict")
"""What the Node program records for a move, whoever made it."""

QA_BY: c.Schema = {
    **c.pick(FIRST_PASSES, "first_pass_yield judged first_pass"),
    **c.pick(TASKS, "rejections escapes reworks"),
    **significance.UNCERTAINTY,
}
_TASKS_BY: c.Schema = {
    **c.pick(TASKS, "scope id title status"),
    "grade": (c.category(GRADES), "The grade of the task's evidence; null unless it is done."),
    **c.pick(TASKS, "judged first_pass rejections escapes reworks"),
}
_BY_GRADE: c.Schema = {
    "grade": (c.category(GRADES), "The grade of the evidence when the task was marked done."),
    "finished": (c.count, "How many moves to done had that grade."),
    "escapes": (c.count, "How many of them were followed by a rejection."),
    "escape_rate": (c.number, "The escapes as a share of those moves."),
    **significance.UNCERTAINTY,
}
_COMMONEST = c.category(("commonest",))
QA_BY_REASON: c.Schema = {
    "reason": (c.text, "The commonest wording in a group of like feedback."),
    "share": (c.number, "The group's share of all rejections."),
    **c.pick(TASKS, "rejections escapes"),
    "tasks": (c.count, "How many tasks got this feedback."),
    "time_lost": (c.duration, "The lengths of the cycles that it ended, added up."),
    **significance.INTERVAL,
    "stands_out": (_COMMONEST, "Set on the first reason if it leads by more than chance explains."),
    "wordings": (c.texts, "Each wording in the group, commonest first."),
}


@c.returns(QA_BY)
@cached
def qa_by(project: Tables, by: QaGrouping = "owner") -> pd.DataFrame:
    """First-pass yield and rejections for each group, lowest yield first, with how sure each figure is.

    Args:
        by: ``scope``, ``owner``, ``priority``, ``submitter``, ``area`` or ``reason``. The submitter is the
            actor who moved the work to testing. Actors are self-declared, and the Node program records
            ``human`` unless it is told otherwise. An area is a folder of the task's touch hints.

    Returns:
        A DataFrame with one row per group. The first column has the name given as ``by``, and scopes and
        owners have a ``title`` after it. By ``reason``, a row is a group of like feedback, commonest first,
        with ``share``, ``tasks``, ``time_lost`` and ``wordings`` in place of the yield.

    Example:
        >>> worse = project.qa_by("submitter").query("stands_out == 'worse'")
        >>> list(project.qa_by("reason"))[:3]
        ['reason', 'share', 'rejections']
    """
    if by == "reason":
        return _by_reason(project)
    tasks, rows = project.tasks, _counts_by(project, by)
    table = rows.groupby(by, observed=True)[COUNTS].sum().astype("int64").reset_index()
    judged, passed, all_judged = table["judged"], table["first_pass"], int(tasks["judged"].sum())
    all_failed = all_judged - int(tasks["first_pass"].sum())
    table["stands_out"] = significance.stands_out(judged - passed, judged, all_failed, all_judged)
    table = table.assign(first_pass_yield=passed / judged, **significance.interval(passed, judged))
    table = table[[by, *QA_BY]]
    if by in ("scope", "owner"):
        titles = project.owner_titles if by == "owner" else project.scopes.set_index("id")["title"]
        table.insert(1, "title", table[by].map(titles).astype("str"))
    return table.sort_values(["first_pass_yield", by], ignore_index=True)


@c.returns(_TASKS_BY)
def tasks_by(project: Tables, by: QaGrouping = "owner") -> pd.DataFrame:
    """The tasks behind each row of `qa_by` and `coverage_by`, each with what it adds to that row.

    Args:
        by: ``scope``, ``owner``, ``priority``, ``submitter``, ``area`` or ``reason``. By the last three,
            a task can be in several groups.

    Returns:
        A DataFrame with one row per group and task. The first column has the name given as ``by``.

    Example:
        >>> project.tasks_by("priority").query("priority == 'P0' and rejections > 0")["title"].tolist()
        ['Agree the refund rules']
    """
    keys = list(dict.fromkeys([by, *KEY]))
    counts = _counts_by(project, by).groupby(keys, observed=True)[COUNTS].sum().astype("int64").reset_index()
    tasks = project.tasks[[*KEY, "title", "status"]].assign(grade=project.grades["grade"])
    table = counts.merge(tasks, on=KEY).astype({"judged": "bool", "first_pass": "bool"})
    return table[list(dict.fromkeys([by, *_TASKS_BY]))]


@cached
def _counts_by(project: Tables, by: QaGrouping) -> pd.DataFrame:
    """Rows that each name a group and a task, with the `COUNTS` that they add to the group."""
    if by not in QA_GROUPINGS:
        raise UsageError(f"cannot group by {by!r}: give one of {', '.join(QA_GROUPINGS)}")
    tasks = project.tasks
    if by == "submitter":
        return _submissions(project)
    if by == "area":
        return tasks.assign(area=tasks["touch_hints"].map(_areas)).explode("area").astype({"area": "str"})
    if by == "reason":
        rows = _with_reasons(project).rename(columns={"escape": "escapes"})
        return rows.assign(judged=True, first_pass=False, rejections=1, reworks=0)
    return tasks


def self_approval(project: Tables) -> significance.Rate:
    """How often the actor who marked work done is the one who had submitted it for testing.

    Actors are self-declared. The Node program's role names, such as ``human``, ``auto`` and ``qa``, say
    nothing of who it was, so such an approval raises only the upper end of the interval.

    Returns:
        A `Rate` over the moves to done whose submission is recorded. If no self-approval shows and most
        are under role names, nothing is counted and the share is None.

    Example:
        >>> project.self_approval()[:2]
        (10, 49)
    """
    events = _with_submitters(project)
    approvals = events[(events["to_status"] == "done") & events["submitter"].notna()]
    named = approvals[~approvals["actor"].isin(_ROLES) & ~approvals["submitter"].isin(_ROLES)]
    same, unknown = int((named["actor"] == named["submitter"]).sum()), len(approvals) - len(named)
    if not same and unknown > len(named):
        return significance.rate(0, 0)
    return significance.rate(same, len(approvals))._replace(
        high=significance.rate(same + unknown, len(approvals)).high
    )


@c.returns(_BY_GRADE)
@cached
def escapes_by_grade(project: Tables) -> pd.DataFrame:
    """How often work came back after it was done, by the grade of the evidence that was offered for it.

    If verified work escapes as often as asserted work, the tests are not finding what QA finds. Each move to
    done is graded on the references that the task had then, with their files as they are now.

    Example:
        >>> project.escapes_by_grade().set_index("grade")["escapes"].head(2).to_dict()
        {'verified': 5, 'asserted': 1}
    """
    groups = graded_finishes(project).groupby("grade", observed=True)["escaped"]
    table = groups.agg(finished="size", escapes="sum").reset_index()
    part, whole = table["escapes"], table["finished"]
    stands_out = significance.stands_out(part, whole, int(part.sum()), int(whole.sum()))
    return table.assign(escape_rate=part / whole, **significance.interval(part, whole), stands_out=stands_out)


@cached
def graded_finishes(project: Tables) -> pd.DataFrame:
    """The moves to done behind `escapes_by_grade`, each with its grade then and whether it came back."""
    rows = []
    for scope, shown in project._whole_and_in_view():
        for _, task, history in each_history([shown]):
            for moves, event in enumerate(history, 1):
                if event.to_status == "done":
                    grade = _grade_at_move(project.judge, scope, task, history, moves)
                    escaped = moves < len(history) and history[moves].is_escape
                    rows.append((scope.id, task.id, task.title, grade, escaped))
    return c.frame({**NAMED, "grade": _BY_GRADE["grade"], "escaped": (c.flag, "")}, rows)


def _grade_at_move(judge: Judge, scope: Scope, task: Task, history: list[Event], moves: int) -> str | None:
    """A task's grade just after so many moves, before any later amendment."""
    amended, at = judge.amendments(scope, task.id), history[moves - 1].at
    if moves == len(history) and task.status == "done" and not amended:
        return judge.tasks(scope)[task.id].grade
    then = undo_events(task, history[:moves], history[moves:])
    if amended and at:
        then = replace_task(then, evidence_refs=cited_at(at, amended, history, then, moves))
    return judge.task(scope, then, history[:moves], until=at).grade


@cached
def _with_submitters(project: Tables) -> pd.DataFrame:
    """The events, each with the actor who had last moved its task to testing."""
    events = project.events
    submitted = events[_EVENT_KEY].assign(submitter=events["actor"].where(events["to_status"] == "testing"))
    return events.assign(submitter=submitted.groupby(_EVENT_KEY)["submitter"].ffill())


def _submissions(project: Tables) -> pd.DataFrame:
    """Each verdict and rework, counted for the submitter of that attempt. A task is judged by its first."""
    events = _with_submitters(project)
    is_verdict = events["rejection"] | (events["to_status"] == "done")
    events = events.assign(is_verdict=is_verdict)[is_verdict | events["rework"]]
    judged = events["is_verdict"] & ~events.duplicated([*_EVENT_KEY, "is_verdict"])
    was_rejected = events.groupby(_EVENT_KEY)["rejection"].transform("any")
    events = events.rename(columns={"rejection": "rejections", "escape": "escapes", "rework": "reworks"})
    events = events.assign(id=events["task_id"], judged=judged, first_pass=judged & ~was_rejected)
    return events.fillna({"submitter": NO_SUBMITTER})


def _areas(hints: tuple[str, ...]) -> tuple[str, ...]:
    """The top two folders of each hint. A name with no slash stands for itself."""
    found = []
    for hint in hints:
        parts = [part for part in re.split(r"[\\/]", hint.strip()) if part not in ("", ".")]
        folders = parts[: next((n for n, part in enumerate(parts) if "*" in part), len(parts))]
        is_file = len(folders) == len(parts) > 1 and "." in parts[-1][1:] and hint[-1] not in "/\\"
        found.append("/".join(folders[: -1 if is_file else None][:_AREA_DEPTH]) or hint)
    return tuple(dict.fromkeys(found)) or (NO_AREA,)


def _with_reasons(project: Tables) -> pd.DataFrame:
    """The rejections, each with the commonest wording of its feedback."""
    rejected = rejections(project).fillna({"feedback": NO_FEEDBACK})
    reasons = group_similar_feedback(rejected["feedback"])
    return rejected.assign(reason=c.text([reasons[note] for note in rejected["feedback"]]))


def _by_reason(project: Tables) -> pd.DataFrame:
    rejected = _with_reasons(project)
    counts = rejected["feedback"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    reasons = dict(zip(rejected["feedback"], rejected["reason"], strict=True))
    wordings = grouped((reasons[note], note) for note in counts.index)
    groups = rejected.assign(is_first=~rejected.duplicated(["reason", "scope", "id"])).groupby("reason")
    table = groups.agg(rejections=("id", "size"), escapes=("escape", "sum"), tasks=("is_first", "sum"))
    table["time_lost"] = groups["time_lost"].sum(min_count=1)
    table = table.sort_values("rejections", ascending=False, kind="stable").reset_index()
    sizes = table["rejections"]
    first, second = [*sizes, 0, 0][:2]
    leader = "commonest" if significance.is_significant_lead(first, second) else None
    return table.assign(
        share=sizes / len(rejected),
        **significance.interval(sizes, sizes * 0 + len(rejected)),
        stands_out=_COMMONEST([None if row else leader for row in range(len(table))]),
        wordings=c.texts([tuple(wordings[reason]) for reason in table["reason"]]),
    )[list(QA_BY_REASON)]
