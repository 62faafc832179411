"""What single tests show about finished work: doubts, criteria that have a test, and flaky tests."""

from typing import Any

import pandas as pd

from contextkit.analysis.figures.stats import rounded, share
from contextkit.analysis.figures.weeks import Calendar
from contextkit.analysis.tables import Tables
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.proof import TESTS, runs_in_view
from contextkit.analysis.tables.tasks import KEY
from contextkit.analysis.tables.view import cached
from contextkit.evidence.proof.queries import open_doubts, reasons_of
from contextkit.evidence.proof.runs import LATEST
from contextkit.memory.loading import Scope
from contextkit.support.grouping import grouped

_FLAKY: c.Schema = {
    "suite": (c.text, TESTS["suite"][1]),
    "name": (c.text, TESTS["name"][1]),
    "flaky_runs": (c.count, "In how many runs it passed only on a retry."),
    "last_at": (c.time, "When the last of those ran. Null for today's run, or if that is not known."),
    "scopes": (c.texts, "The scopes that store or cite those runs."),
}


def tasks_in_doubt(project: Tables, scope: Scope) -> dict[str | None, list[str]]:
    """The names of each task's open doubts, after those of the reasons that its tests give, waived or not."""
    found = (*reasons_of(project.judge, scope), *open_doubts(project.judge, scope, project.now))
    return grouped((each.task_id, each.rule) for each in found)


@cached
def grades_with_doubts(project: Tables) -> pd.DataFrame:
    """The ``grades`` table, with ``in_doubt`` and ``undoubted``, of which only a verified task has either.

    A dropped or failing test counts as a doubt here, even if it is waived.
    """
    grades = project.grades
    verified = grades["grade"] == "verified"
    names = set(grades.loc[verified, "scope"])
    scopes = (scope for scope in project.whole_scopes if scope.id in names)
    against = {(scope.id, task_id) for scope in scopes for task_id in tasks_in_doubt(project, scope)}
    in_doubt = pd.Series([tuple(key) in against for key in grades[KEY].to_numpy()], grades.index, dtype=bool)
    return grades.assign(in_doubt=verified & in_doubt, undoubted=verified & ~in_doubt)


def proof_figures(project: Tables) -> dict[str, Any]:
    """How many done tasks are verified and undoubted, their share, and how many are verified but in doubt."""
    table = grades_with_doubts(project)
    undoubted, in_doubt = int(table["undoubted"].sum()), int(table["in_doubt"].sum())
    return {"undoubted": undoubted, "in_doubt": in_doubt, "share": rounded(share(undoubted, len(table)), 4)}


@cached
def done_criteria(project: Tables) -> pd.DataFrame:
    """Each criterion of a done task once, with the task's title and end, and whether it has a test."""
    rows = project.criteria.query("task_status == 'done'").rename(columns={"task_id": "id"})
    rows = rows.drop_duplicates([*KEY, "number"]).assign(has_test=lambda each: each["test"].notna())
    return rows[[*KEY, "criterion", "has_test"]].merge(project.tasks[[*KEY, "title", "finished_at"]], on=KEY)


def criteria_by_week(project: Tables) -> pd.DataFrame:
    """The criteria of the tasks that were finished in each week, with and without a test.

    It ends with the last week that has any, so that a pinned page does not change with the clock.
    """
    criteria, calendar = done_criteria(project), Calendar(project)
    ends, has_test = criteria["finished_at"], criteria["has_test"]
    counts = {
        "with_test": calendar.per_week(ends[has_test]),
        "without_test": calendar.per_week(ends[~has_test]),
    }
    weeks = pd.DataFrame(counts)
    return weeks[weeks.any(axis=1)[::-1].cummax()[::-1]].reset_index()


@c.returns(_FLAKY)
def flaky_tests(project: Tables) -> pd.DataFrame:
    """The tests that a run marks as having passed only on a retry, most often first.

    Example:
        >>> project.flaky_tests()["name"].tolist()
        ['test_the_slowest_shard_ends_within_five_minutes']
    """
    runs = sorted(runs_in_view(project), key=lambda run: run.at)
    rows = []
    for test, flaky in grouped((test, run) for run in runs for test in sorted(run.having("flaky"))).items():
        # Tasks that share one run each keep a record of it, and scopes may cite the same file.
        times = len({run.at if run.dated_by == "started" else run.path for run in flaky})
        scopes = tuple(dict.fromkeys(run.scope for run in flaky if run.scope))
        rows.append((test.suite, test.name, times, None if flaky[-1].at == LATEST else flaky[-1].at, scopes))
    return c.frame(_FLAKY, sorted(rows, key=lambda row: -row[2]))
