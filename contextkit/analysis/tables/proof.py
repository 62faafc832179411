"""The ``tests``, ``criteria`` and ``doubts`` tables."""

from collections import defaultdict
from itertools import chain, count
from typing import Any, get_args

import numpy as np
import pandas as pd

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.view import Rows, View, table
from contextkit.evidence.proof.queries import Link, criteria_of, doubts_of, runs_of
from contextkit.evidence.proof.rule_catalog import DOUBTS
from contextkit.evidence.proof.runs import LATEST, Run
from contextkit.evidence.results import OUTCOMES, TestId, TestList

outcome = c.category(OUTCOMES)

TESTS: c.Schema = {
    "scope": (c.label, "The scope that stores or cites the result. Null for today's run."),
    "result": (c.label, "The result's file, from the project's root. Null for today's run."),
    "at": (c.time, "When it started, else when it was first cited, else committed. Null if none is known."),
    "suite": (c.label, "The test's suite: its file, module, class or package."),
    "name": (c.label, "The test's name in that suite."),
    "outcome": (outcome, "How it ended. An expected failure is skipped, and a pass on a retry is flaky."),
    "message": (c.label, "The first lines of its failure. Null if it has none."),
}
CRITERIA: c.Schema = {
    "scope": c.SCOPE,
    "task_id": c.TASK_ID,
    "task_status": (c.status, "The task's status."),
    "number": (c.count, "The criterion's place among the task's, from 1."),
    "criterion": (c.text, "Its words."),
    "test": (c.text, "The test that is linked to it, as suite::name. Null if there is none."),
    "link": (c.category(get_args(Link)), "stated, or name if its words stand in the test's name. Else null."),
    "at_closing": (outcome, "The test's outcome in the task's closing run. Null if it was not run."),
    "today": (outcome, "Its outcome in today's run. Null if it was not run, or no results were given."),
    "likely_tests": (c.texts, "With no link, the task's other own tests, likeliest first. They never count."),
}
DOUBT_ROWS: c.Schema = {
    "scope": c.SCOPE,
    "task_id": c.TASK_ID,
    "title": (c.text, "The task's title."),
    "doubt": (c.category(list(DOUBTS)), "The kind of doubt."),
    "cause": (c.text, "What was seen, in one sentence."),
    "waived": (c.flag, "Whether a waiver accepts it. Otherwise it is open."),
    "advice": (c.text, "What to do before proving the task again."),
    "prove": (c.text, "The command that cites the new run."),
    "reject": (c.text, "The command that rejects the task."),
    "waive": (c.text, "The command that accepts the doubt."),
}


@table(TESTS)
def tests_table(view: View) -> pd.DataFrame:
    """One row per test of each result, cited or not, oldest first in each scope. Today's run comes last.

    Where a view has only some of a scope's tasks, it has only the results that those cite.

    Example:
        >>> project.tests.columns.tolist()
        ['scope', 'result', 'at', 'suite', 'name', 'outcome', 'message']
    """
    lists = [(run, result.tests) for run in runs_in_view(view) for result in run.results]
    sizes = [len(tests) for _, tests in lists]
    # Millions of rows share a few thousand tests, so each test is numbered, and its names are stored once.
    numbers: defaultdict[TestId, int] = defaultdict(count().__next__)
    every = chain.from_iterable(tests.ids for _, tests in lists)
    of_test = np.fromiter(map(numbers.__getitem__, every), dtype=np.int32, count=sum(sizes))
    of_outcome = np.frombuffer(bytearray().join(tests.outcomes for _, tests in lists), dtype=np.int8)
    columns = {
        "scope": c.label([run.scope or None for run, _ in lists]).repeat(sizes),
        "result": c.label([run.path or None for run, _ in lists]).repeat(sizes),
        "at": c.time([None if run.at == LATEST else run.at for run, _ in lists]).repeat(sizes),
        "suite": _take(c.label([test.suite for test in numbers]), of_test),
        "name": _take(c.label([test.name for test in numbers]), of_test),
        "outcome": pd.Categorical.from_codes(of_outcome, dtype=outcome([]).dtype),
        "message": _messages([tests for _, tests in lists]),
    }
    return pd.DataFrame(columns, copy=False)


def _take(values: pd.Categorical, places: Any) -> pd.Categorical:
    """``values[places]``, for which pandas would first copy the places at 8 bytes a row."""
    return pd.Categorical.from_codes(values.codes[places], dtype=values.dtype, validate=False)


def _messages(lists: list[TestList]) -> pd.Categorical:
    """The ``message`` column. Few rows have one, so only those are filled in."""
    by_row: dict[int, str] = {}
    start = 0
    for tests in lists:
        if messages := tests.messages:
            by_row |= {row: messages[test] for row, test in enumerate(tests.ids, start) if test in messages}
        start += len(tests)
    labels = c.label(list(by_row.values()))
    codes = np.full(start, -1, dtype=labels.codes.dtype)
    codes[list(by_row)] = labels.codes
    return pd.Categorical.from_codes(codes, dtype=labels.dtype, validate=False)


@table(CRITERIA)
def criteria_table(view: View) -> Rows:
    """One row per acceptance criterion and linked test. A criterion with no test has one row.

    Example:
        >>> project.criteria.columns.tolist()[3:7]
        ['number', 'criterion', 'test', 'link']
    """
    for scope, shown in view._whole_and_in_view():
        for task in shown.tasks:
            for number, each in enumerate(criteria_of(view.judge, scope, task), 1):
                start = scope.id, task.id, task.status, number, each.text
                for test in each.tests:
                    yield *start, str(test.test), each.link, test.at_closing, test.today, ()
                if not each.tests:
                    yield *start, None, None, None, None, tuple(str(test.test) for test in each.likely)


@table(DOUBT_ROWS)
def doubts_table(view: View) -> Rows:
    """One row per doubt about a done task. A doubt blocks nothing, and tells where to look.

    Example:
        >>> project.doubts.columns.tolist()[:6]
        ['scope', 'task_id', 'title', 'doubt', 'cause', 'waived']
    """
    for scope, shown in view._whole_and_in_view():
        titles = {task.id: task.title for task in shown.tasks}
        for each in doubts_of(view.judge, scope, view.now, titles):
            commands = each.command, *(command for _, command in each.alternatives)
            said = each.rule, each.detail, each.waiver is not None, each.advice
            yield scope.id, each.task_id, titles[each.task_id or ""], *said, *commands


def runs_in_view(view: View) -> list[Run]:
    """The runs of the scopes and tasks in view, and today's."""
    project, found = runs_of(view.judge), []
    for scope, shown in view._whole_and_in_view():
        ids, is_whole = {task.id for task in shown.tasks}, len(shown.tasks) == len(scope.tasks)
        found += [run for run in project.of(scope).runs if is_whole or not ids.isdisjoint(dict(run.cited_by))]
    return [*found, *filter(None, [project.today])]
