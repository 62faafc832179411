"""The figures that charts state in their titles can be asked of the project."""

import pandas as pd

MONDAY = pd.Timestamp("2026-03-02T09:00Z")
HOUR, WEEK = pd.Timedelta(hours=1), pd.Timedelta(weeks=1)


def test_the_trend_of_yield_looks_four_weeks_back(history):
    scope = history.workflow("Shop", at=MONDAY)
    scope.task("Rejected").finish().reject("No")
    scope.task("Passed", at=MONDAY + WEEK).finish()
    trend = history.load(MONDAY + 5 * WEEK).yield_trend()
    assert trend["judged"].tolist() == [1, 2, 2, 2, 1, 0]
    assert trend["first_pass_yield"].fillna(-1).tolist() == [0, 0.5, 0.5, 0.5, 1, -1]


def test_a_typical_week_is_the_median_of_whole_weeks(history):
    scope = history.workflow("Shop", at=MONDAY)
    for week, tasks in enumerate((1, 2, 6, 9)):
        history.tick(MONDAY + week * WEEK)
        for _ in range(tasks):
            scope.task("Work").finish()
    project = history.load()
    assert project.median_throughput() == 2
    assert project.as_of(MONDAY + WEEK).median_throughput() is None


def test_mean_time_in_status_is_that_of_finished_tasks(history):
    scope = history.workflow("Shop")
    scope.task("Open").move("working")
    assert history.load().mean_time_in_status() == {}
    scope.task("Quick").finish()
    scope.task("Held up").move("working", "blocked").finish()
    means = {status: time.round("s") / HOUR for status, time in history.load().mean_time_in_status().items()}
    assert means == {"backlog": 1, "working": 1.5, "blocked": 0.5, "testing": 1}
