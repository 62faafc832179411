"""Faults that people have met in similar tools. Those about notebooks and pages are in tests/reports/."""

import time

import pandas as pd
import pytest
from support import editing, store

from contextkit import charts

DAY, HOUR = pd.Timedelta(days=1), pd.Timedelta(hours=1)


def march(day, hour=12):
    return f"2026-03-{day:02}T{hour:02}:00Z"


@pytest.fixture
def task(history):
    return history.workflow("Case").task("One", at=march(1))


def test_reopened_work_is_timed_over_all_its_attempts(history, task):
    task.move("working", at=march(2)).move("testing", "done", at=march(4)).reject("Again", at=march(9))
    task.move("working", at=march(10)).move("testing", "done", at=march(12))
    project = history.load()
    assert project.tasks[["cycle_time", "rejections"]].to_numpy().tolist() == [[10 * DAY, 1]]
    assert project.cycles["length"].tolist() == [2 * DAY, 2 * DAY]
    assert project.throughput()["finished"].sum() == 1


def test_a_backwards_move_keeps_the_dates_and_starts_no_cycle(history, task):
    task.move("working", "testing", "working", "testing", "done")
    project = history.load()
    assert project.tasks[["finished_at", "cycles", "reworks"]].to_numpy().tolist() == [[history.now, 1, 1]]
    assert project.throughput()["finished"].sum() == 1
    assert project.time_in_status().loc[0, ["working", "testing"]].tolist() == [2 * HOUR] * 2


def test_a_task_that_skipped_a_stage_ages_from_its_creation(history, task):
    with editing(store(history.root)) as content:
        content["tasks"][0]["status"] = "testing"
    project = history.load(now=march(4))
    assert project.ageing()[["age", "estimate"]].to_numpy().tolist() == [[3 * DAY, True]]
    assert project.stays["status"].tolist() == ["testing"]
    assert "estimate" in charts.ageing(project).layout.title.subtitle.text


def test_the_status_wins_over_the_events(history, task):
    task.move("working", "testing")
    with editing(store(history.root)) as content:
        content["tasks"][0] |= {"status": "done", "evidenceRefs": ["suite:smoke"]}
    project = history.load()
    assert project.summary()["tasks"]["done"] == 1 and project.tasks["finished_at"].isna().all()
    assert any("T-001" in f.message for f in project.validate() if f.code == "status-disagrees")


@pytest.mark.parametrize(("zone", "monday"), [("UTC", "2026-03-02"), ("America/New_York", "2026-02-23")])
def test_weeks_are_even_in_any_time_zone(history, monkeypatch, zone, monday):
    scope = history.workflow("Weeks")
    for moment in ("2026-03-01T23:30:00-05:00", "2026-03-02T04:30:00Z"):
        scope.task("One", at="2026-02-10").finish(at=moment)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        getattr(time, "tzset", int)()
        period = history.load(now="2026-05-01").where(since="2026-02-01", until="2026-03-31", timezone=zone)
        weeks = period.throughput(zone).set_index("week")["finished"]
    getattr(time, "tzset", int)()
    assert weeks[weeks > 0].to_dict() == {pd.Timestamp(monday): 2}
    assert (
        set(weeks.index.diff()[1:]) == {7 * DAY} and set(weeks.index.day_of_week) == {0} and len(weeks) == 10
    )


def test_stays_shorter_than_a_day_count(history, task):
    task.move("working", at=march(2, 9)).move("testing", at=march(2, 11)).move("done", at=march(2, 12))
    project = history.load()
    assert project.time_in_status().loc[0, ["working", "testing"]].tolist() == [2 * HOUR, HOUR]
    assert project.summary()["cycle_hours"]["p50"] == 3 and "p50 3.0 hours" in repr(project)


def test_cancelled_work_is_not_unfinished(history, task):
    task.finish().scope.task("Two").move("cancelled")
    project = history.load()
    figures = project.summary()
    assert (figures["closeout"], figures["evidence"]["coverage"]) == ({"WF-0001": []}, 1)
    assert (figures["tasks"]["done"], figures["tasks"]["cancelled"]) == (1, 1)
    assert project.throughput()["finished"].sum() == 1


def test_what_cannot_be_measured_is_unavailable_and_not_zero(history, task):
    history.workflow("Empty")
    project = history.load()
    figures = project.summary()
    assert figures["cycle_hours"] == {"p50": None, "p85": None, "p95": None}
    assert figures["qa"]["first_pass_yield"] is None and figures["evidence"]["coverage"] is None
    assert not project.forecast_finish().available and not project.forecast_count(30).available
    assert project.cycle_times().empty and project.cycle_times()["cycle_time"].dtype.kind == "m"


def test_a_negative_duration_is_left_out_and_reported(history, task):
    task.move("working", at=march(5)).move("testing", "done")
    with editing(store(history.root)) as content:
        content["events"][-1]["at"] = "2026-03-03T00:00:00.000Z"
    figures = history.load().summary()
    assert figures["cycle_hours"]["p50"] is None and figures["left_out"]["clock_skew"] == ["WF-0001:T-001"]
