from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import editing, store

import contextkit
from contextkit.models.base import STATUSES
from contextkit.models.tasks import LEGAL_MOVES

START = datetime(2026, 3, 5, tzinfo=UTC)  # New York's clocks change three days later.
MINUTES = st.one_of(st.integers(-600, 3000), st.sampled_from([0, 1440]))  # A negative step is clock skew.
LIVES = st.lists(
    st.tuples(st.integers(0, 3000), st.lists(st.tuples(st.integers(0, 9), MINUTES), max_size=6)),
    min_size=1,
    max_size=4,
)
SHARED_FIXTURE = settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def living(history):
    """Gives a project whose tasks have lived the given lives."""
    history.workflow("Random", at=START).task("Model").move("working")
    with editing(store(history.root)) as content:
        task, event = content["tasks"][0], content["events"][0]

    def build(lives):
        tasks, events = [], []
        for number, (born, moves) in enumerate(lives):
            status, at = "backlog", START + timedelta(minutes=born)
            times = {"createdAt": at.isoformat(), "updatedAt": at.isoformat()}
            for choice, minutes in moves:
                if options := LEGAL_MOVES[status]:
                    at, move = (
                        at + timedelta(minutes=minutes),
                        {"from": status, "to": options[choice % len(options)]},
                    )
                    events.append(
                        event
                        | move
                        | {
                            "id": str(len(events)),
                            "taskId": str(number),
                            "at": at.isoformat(),
                            "revision": len(events) + 1,
                        }
                    )
                    status = move["to"]
            tasks.append(task | times | {"id": str(number), "status": status, "evidenceRefs": ["suite:x"]})
        with editing(store(history.root)) as content:
            content |= {"tasks": tasks, "events": events, "revision": len(events)}
        project = history.load(now=START + timedelta(days=7))
        assert not project.errors
        return project

    return build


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
