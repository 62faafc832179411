"""The ``evidence``, ``reports``, ``amendments``, ``waivers`` and ``signoffs`` tables."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import pandas as pd

from contextkit.evidence import Judge
from contextkit.evidence.grading import GRADES
from contextkit.evidence.kinds import KINDS, RECORDS, Reference
from contextkit.evidence.waivers import WAIVER_STATES, waiver_states
from contextkit.loading import Scope
from contextkit.tables import columns as c

grade = c.category(GRADES)

_TASK_OR_QA = (c.text, "The task. Null for the workflow's own QA.")
_ACTOR = (c.text, "Who says that they did it.")
_RECORD = (c.text, "The record's file, from the project's root.")
EVIDENCE: c.Schema = {
    "scope": c.SCOPE,
    "task_id": _TASK_OR_QA,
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
REPORTS: c.Schema = {
    "scope": c.SCOPE,
    "ref": (c.text, "The path from the scope's folder."),
    "exists": (c.flag, "Whether the file is there."),
    "last": (c.flag, "Whether it is the workflow's last report."),
    "cited_by": (c.texts, "The tasks that cite it as a report."),
    "path": (c.text, "The path from the project's root. Null if the file is not there."),
}
AMENDMENTS: c.Schema = {
    "scope": c.SCOPE,
    "task_id": _TASK_OR_QA,
    "at": (c.time, "When it was made."),
    "actor": _ACTOR,
    "reason": (c.text, "Why."),
    "added": (c.texts, "The references that it added."),
    "removed": (c.texts, "The references that it removed. One that is also added was offered again."),
    "report": (c.text, "The workflow's new last report. Null if that was not changed."),
    "applied": (c.flag, "False if the change is not in the authority, as when its write was cut off."),
    "path": _RECORD,
}
WAIVERS: c.Schema = {
    "scope": c.SCOPE,
    "task_id": (c.text, "The task. Null for a problem of the scope itself."),
    "rule": (c.text, "The closeout reason that it accepts."),
    "cycle": (c.optional_count, "The QA cycle that it is for. Null where the problem has no cycle."),
    "state": (c.category(WAIVER_STATES), "active, or why it does nothing: expired, earlier-cycle or unused."),
    "at": (c.time, "When it was given."),
    "until": (c.day, "Its last day, in UTC. Null if it has no end."),
    "actor": _ACTOR,
    "reason": (c.text, "Why."),
    "covers": (c.texts, "The references or blockers that it accepts."),
    "path": _RECORD,
}
SIGNOFFS: c.Schema = {
    "scope": c.SCOPE,
    "at": (c.time, "When it was signed."),
    "actor": _ACTOR,
    "commit": (c.text, "The commit that was checked out. Null outside git."),
    "version": (c.text, "The version of contextkit that gave the verdict."),
    "waivers": (c.count, "How many waivers the verdict rested on."),
    "latest": (c.flag, "Whether it is the scope's latest sign-off."),
    "holds": (c.optional_flag, "Whether nothing has changed since. Null for earlier ones and in the past."),
    "changes": (c.texts, "What has changed since, in words."),
    "path": _RECORD,
}


def references_table(judge: Judge, scopes: Sequence[Scope]) -> pd.DataFrame:
    """One row per current reference of a task, or of a workflow's QA."""
    cited: list[tuple[str, str | None, str | None, str | None, Reference]] = []
    for scope in scopes:
        judged = judge.tasks(scope)
        for task in scope.tasks:
            mark, references, _ = judged[task.id]
            cited += [(scope.id, task.id, task.status, mark, each) for each in references]
        cited += [(scope.id, None, None, None, each) for each in judge.qa(scope)]
    resting = {
        (s, task, e.file) for s, task, _, _, e in cited if e.outcome and task and e.fresh and e.is_runner_file
    }
    sharing = Counter(file for *_, file in resting)

    def row(
        scope: str, task: str | None, status: str | None, mark: str | None, each: Reference
    ) -> tuple[Any, ...]:
        result = each.outcome if each.outcome and each.is_runner_file else None
        tests = (result.total, result.failed, sharing[each.file]) if result else (None, None, 0)
        said = (each.ref, each.kind, each.fresh, each.cause)
        return scope, task, *said, status, mark, each.counts, each.old, each.path, *tests

    return c.frame(EVIDENCE, (row(*each) for each in cited))


def grade_column(judge: Judge, scopes: Sequence[Scope]) -> Any:
    """The grade of each task, in the order of the tasks table. Null unless the task is done."""
    return grade([each.grade for scope in scopes for each in judge.tasks(scope).values()])


def report_files_table(judge: Judge, scopes: Sequence[Scope]) -> pd.DataFrame:
    """One row per file under a scope's ``reports/``, and per report reference that names none."""
    return c.frame(REPORTS, (row for scope in scopes for row in _reports(judge, scope)))


def amendments_table(judge: Judge, scopes: Sequence[Scope]) -> pd.DataFrame:
    """One row per amendment. ``scopes`` must have all their tasks."""
    rows = []
    for scope in scopes:
        unapplied = set(judge.unapplied(scope))
        rows += [
            (
                scope.id,
                r.task_id,
                r.at,
                r.actor,
                r.reason,
                r.added,
                r.removed,
                r.report,
                path not in unapplied,
                path,
            )
            for path, r in judge.records(scope).amendments
        ]
    return c.frame(AMENDMENTS, rows)


def waivers_table(judge: Judge, scopes: Sequence[Scope], now: datetime) -> pd.DataFrame:
    """One row per waiver. ``scopes`` must have all their tasks."""
    rows = (
        (scope.id, r.task_id, r.rule, r.cycle, state, r.at, r.until, r.actor, r.reason, r.covers, path)
        for scope in scopes
        for path, r, state in waiver_states(judge, scope, now)
    )
    return c.frame(WAIVERS, rows)


def signoffs_table(judge: Judge, scopes: Sequence[Scope], now: datetime) -> pd.DataFrame:
    """One row per sign-off. ``scopes`` must have all their tasks."""
    from contextkit.evidence.signoff import verify

    rows = []
    for scope in scopes:
        filed = judge.records(scope).signoffs
        for path, signoff in filed:
            signed, is_latest = signoff.predicate, path == filed[-1].path
            checked = verify(judge, scope, now) if is_latest and judge.as_of is None else None
            facts = (signed.at, signed.actor, signed.commit, signed.contextkit_version, len(signed.waivers))
            found = (checked.holds, checked.changes) if checked else (None, ())
            rows.append((scope.id, *facts, is_latest, *found, path))
    return c.frame(SIGNOFFS, rows)


def _reports(judge: Judge, scope: Scope) -> Iterator[tuple[Any, ...]]:
    cited: dict[str, list[str | None]] = defaultdict(list)
    for task_id, ref, _ in judge.reports(scope):
        cited[ref.replace("\\", "/")].append(task_id)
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
