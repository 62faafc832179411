from datetime import UTC, date, datetime

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from task_histories import LIVES, SHARED_FIXTURE

import contextkit
from contextkit.analysis.parameters import Parameters
from contextkit.analysis.project import open_project
from contextkit.memory.models.base import STATUSES


@SHARED_FIXTURE
@given(LIVES, st.sampled_from(["UTC", "America/New_York"]))
def test_the_cumulative_flow_on_any_day_equals_the_counts_as_of_then(living, lives, zone):
    project = living(lives)
    for row in project.cumulative_flow(zone).to_dict("records"):
        counts = project.as_of(row["at"]).tasks["status"].value_counts()
        assert {status: row[status] for status in STATUSES} == counts.to_dict()


@SHARED_FIXTURE
@given(LIVES)
def test_a_tasks_times_in_status_add_up_to_its_age(living, lives):
    project = living(lives)
    times = project.time_in_status()[list(STATUSES)]
    assert times.sum(axis="columns").tolist() == (project.now - project.tasks["created_at"]).tolist()
    assert (times >= pd.Timedelta(0)).all(axis=None)


def test_the_past_equals_what_was_loaded_then(history):
    scope = history.workflow("Past").advance("ship")
    first, second = (
        scope.task("One").finish(evidence=["suite:a"]),
        scope.task("Two").move("working", "testing"),
    )
    moment, then = history.now, history.load()
    first.reject("Broke").finish(evidence=["reports/missing.md"])
    second.move("done")
    scope.task("Three").move("cancelled")
    scope.complete()
    history.workflow("Later").task("Four")
    past = history.load().as_of(moment)
    for name in ("tasks", "events", "cycles", "stays", "evidence", "grades"):
        pd.testing.assert_frame_equal(past.table(name), then.table(name))
    for key in ("workflows", "tasks", "qa", "cycle_hours", "evidence", "closeout"):
        assert past.summary()[key] == then.summary()[key]
    assert past.workflows["qa_status"].isna().all() and past.summary()["drift"]["edited"] is None
    assert any("no known phase" in note for note in past.not_known)


def test_what_changed_between_two_times(history):
    scope = history.workflow("Changes")
    one, two, three = (scope.task(title).move("working") for title in "abc")
    since = history.now
    one.move("testing", "done")
    two.move("testing").reject("No")
    three.move("blocked")
    scope.task("d")
    until = history.now
    two.finish()
    changes = history.load().changes(since, until)
    assert changes[["change", "title"]].to_numpy().tolist() == [
        ["finished", "a"],
        ["rejected", "b"],
        ["newly blocked", "c"],
        ["added", "d"],
    ]


def test_narrowing_gives_a_project(small_original):
    project = contextkit.load(small_original)
    assert project.where(owner=" op-0001").tasks.equals(project.where(owner=["OP-0001"]).tasks)
    assert project.where(owner="OP-0001").summary()["qa"]["first_pass_yield"] == 0.5
    assert set(project.where(owner="neutral").tasks["scope"]) == {"WF-0002", "BATCH-0001"}
    assert project.where(owner="neutral").where(priority="P0,P1").stuck()["id"].tolist() == ["T-001"]
    assert project.where(scope="checkout").where(owner="neutral").tasks.empty
    assert set(project.where(since="2026-02-01").tasks["status"]) == {"backlog", "blocked"}
    assert project.where(priority="P4").summary()["closeout"] == project.summary()["closeout"]


@pytest.mark.parametrize(
    "wrong", [{"scope": "WF-9"}, {"owner": "OP-9"}, {"priority": "high"}, {"since": "soon"}]
)
def test_a_filter_that_names_nothing_is_refused(small_original, wrong):
    with pytest.raises(contextkit.ContextKitError, match=next(iter(wrong))):
        contextkit.load(small_original).where(**wrong)


def test_a_period_shows_things_as_they_stood_at_its_end(history):
    task = history.workflow("Period").task("One", at="2026-03-02").move("working", "testing")
    task.reject("Later", at="2026-04-02").finish()
    march = history.load().where(since="2026-03-01", until="2026-03-31")
    assert march.ageing()["status"].tolist() == ["testing"] and march.summary()["qa"]["rejections"] == 0
    assert f"{march.now:%F %T}" == "2026-03-31 23:59:59"


def test_a_verdict_that_is_not_known_for_the_past_is_not_ready(history):
    scope = history.workflow("Unknown").advance("ship")
    scope.task("One").finish()
    moment = history.now
    scope.complete()
    assert history.load().as_of(moment).summary()["closeout"] == {"WF-0001": None}


def test_a_future_time_makes_nothing_older(small_original):
    project = contextkit.load(small_original, now="2026-02-01")
    future = project.as_of("2027-02-01")
    assert (
        future.ageing()["age"].tolist() == project.ageing()["age"].tolist()
        and "future" in future.not_known[0]
    )
    with pytest.raises(contextkit.ContextKitError, match="as_of"):
        project.as_of("9999-12-31")


def test_parameters_take_the_lists_and_dates_that_where_takes(small_original):
    given = {"owner": ["op-0001", "neutral"], "priority": {"P2"}, "scope": ("checkout", "search")}
    given |= {"since": date(2026, 1, 1), "until": datetime(2026, 1, 6, tzinfo=UTC)}
    opened = open_project(Parameters.checked({"root": small_original, **given}), frugal=True)
    assert len(opened.tasks) == 2 and opened.tasks.equals(
        contextkit.load(small_original).where(**given).tasks
    )
    with pytest.raises(contextkit.ContextKitError, match="priority"):
        Parameters.checked({"priority": [0]})


def test_a_scope_that_did_not_exist_yet_is_said_to_be_so(small_original):
    then = contextkit.load(small_original).where(scope="WF-0002").as_of("2026-01-05T12:00Z")
    assert "WF-0002 did not exist yet" in repr(then)
