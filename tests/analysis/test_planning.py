"""Forecasts, dependencies and traceability."""

import runpy
from datetime import timedelta

import pytest
from support import TOP, adr, editing, find, store

import contextkit
from contextkit import charts
from contextkit.testing import sample


def test_a_steady_pace_gives_its_own_forecast(history):
    scope, start = history.batch("Steady"), history.now
    for day in range(29):
        scope.task("Daily", at=start + timedelta(days=day)).finish()
    for _ in range(10):
        scope.task("Open", at=history.now)
    project = history.load()
    assert project.forecast_count(14).bands["tasks"].tolist() == [14, 14, 14]
    assert project.forecast_finish().bands["days"].tolist() == [10, 10, 10]


def test_a_forecast_is_seeded_and_its_bands_are_ordered(sample_root):
    project = contextkit.load(sample_root, now=sample.NOW)
    first, again, other = (project.forecast_finish("WF-0006", seed=seed) for seed in (1, 1, 2))
    assert (first.trials == again.trials).all() and (first.trials != other.trials).any()
    assert first.bands["days"].is_monotonic_increasing
    assert project.forecast_count("2026-11-01").bands["tasks"].is_monotonic_decreasing


def test_the_pace_alone_gives_the_date_when_no_closed_task_ever_waited(history):
    scope = history.workflow("Recorded afterwards", at="2026-03-01")
    for day in range(1, 16):
        at = f"2026-03-{day:02}T12:00Z"
        task = scope.task("Done already", at=at)
        for status in ("working", "testing", "done"):
            task.move(status, at=at)
    for _ in range(3):
        scope.task("Open", at="2026-03-15T13:00Z")
    project = history.load(now="2026-03-15T18:00Z")
    assert project.forecast_finish().bands["days"].tolist() == [3, 3, 3]
    assert project.progress()["p85"].tolist() == [project.now + timedelta(days=3)]


def test_too_little_history_says_so(small_original):
    forecast = contextkit.load(small_original).forecast_finish()
    assert not forecast.available and "Too little history" in repr(forecast)


@pytest.mark.sweep
def test_the_85_percent_answer_holds_three_times_in_four(corpus):
    outcomes = runpy.run_path(str(TOP / "benchmarks/backtest.py"))["outcomes"]
    held = {}
    for question, level, did_hold in outcomes(contextkit.load(corpus / "team-history")):
        if level == 85:
            held.setdefault(question, []).append(did_hold)
    assert len(held) == 3 and all(sum(results) / len(results) >= 0.75 for results in held.values())


def test_what_is_ready_and_what_holds_up_the_rest(history):
    scope = history.workflow("Graph")
    scope.task("done").finish()
    for title, waits_for in {"a": [1], "b": [2], "c": [2], "d": [3, 4], "e": []}.items():
        scope.task(title, depends_on=[f"T-00{number}" for number in waits_for])
    project = history.load()
    assert project.ready()["title"].tolist() == ["a", "e"]
    assert project.bottlenecks().set_index("title")["holds_up"].to_dict() == {"a": 3, "b": 1, "c": 1}
    assert project.critical_path()["title"].tolist() in (["a", "b", "d"], ["a", "c", "d"])
    assert "has 3 tasks" in charts.dependency_graph(project).layout.title.text


@pytest.mark.sweep
@pytest.mark.parametrize("is_ring", [False, True])
def test_a_chain_of_ten_thousand(history, is_ring):
    history.batch("Chain").task("Link")
    with editing(store(history.root, "BATCH")) as content:
        content["tasks"] = [
            content["tasks"][0] | {"id": str(n), "dependsOn": [str((n - 1) % 10_000)] if n or is_ring else []}
            for n in range(10_000)
        ]
    project = history.load()
    assert len(project.critical_path()) == 10_000 and project.bottlenecks()["holds_up"].max() == 9_999
    assert len(project.ready()) == (0 if is_ring else 1)
    assert any(f.code == "dependency-cycle" for f in project.validate()) == is_ring
    assert "60 of them are drawn" in charts.dependency_graph(project).layout.title.subtitle.text


def test_traceability_runs_from_owner_to_evidence_and_decisions(small):
    adr(small, "0003", "superseded", by="ADR-0004")
    adr(small, "0004", "accepted", "BIZ-0001", supersedes="ADR-0003")
    adr(small, "0005", "accepted", "platform")
    find(small, "WF-0002-*/decisions.md").write_text("- ADR-0005\n")
    table = contextkit.load(small).traceability().set_index(["scope", "id"])
    columns = ["business", "owner", "acceptance", "evidence_refs", "grade", "decisions"]
    assert table.loc[("WF-0001", "T-001"), columns].tolist() == [
        "BIZ-0001", "OP-0001", ("Visa works",), ("reports/qa.md",), "asserted", ("ADR-0004",)
    ]  # fmt: skip
    assert table.loc[("WF-0002", "T-001"), "decisions"] == ("ADR-0005",)


def test_a_fresh_backlog_counts_on_a_team_that_closes_tasks_within_hours(history):
    scope, start = history.batch("Fast"), history.now
    for day in range(20):
        scope.task("Quick", at=start + timedelta(days=day)).finish()
    for _ in range(5):
        scope.task("Waiting")
    assert history.load(history.now + timedelta(days=3)).forecast_finish().left_out == ()
    assert len(history.load(history.now + timedelta(days=40)).forecast_finish().left_out) == 5


def test_a_workflow_that_is_open_or_unread_holds_back_those_that_wait_for_it(history):
    history.workflow("First")
    history.workflow("Second", dependencies=["WF-0001"]).task("Next")
    views = [history.load(), contextkit.load(history.root, scope="WF-0002")]
    find(history.root, "WF-0001-*/workflow-state.json").write_text("{")
    for project in (*views, history.load()):
        assert project.ready().empty and project.awaited_workflows()["depends_on"].tolist() == ["WF-0001"]


def test_narrowing_never_changes_whether_a_task_is_stuck(history):
    history.workflow("Quick").task("Done").finish()
    history.workflow("Slow").task("Old").move("working")
    assert history.load(history.now + timedelta(days=9)).where(scope="slow").stuck()["title"].tolist() == [
        "Old"
    ]


def test_an_owner_with_an_unreadable_store_has_no_counts(small):
    store(small).write_text("{")
    project = contextkit.load(small)
    portfolio = project.portfolio().set_index("owner")
    assert portfolio["tasks"].isna().to_dict() == {"BIZ-0001": False, "OP-0001": True, "neutral": False}
    assert portfolio["with_operations"].isna().all() and len(project.summary()["drift_unknown"]) == 3
