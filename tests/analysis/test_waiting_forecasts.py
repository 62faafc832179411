"""Forecasts respect a workflow's blockers and the workflows that it waits for."""

from datetime import timedelta

import pytest
from support import editing, find


@pytest.fixture
def team(history):
    """A steady pace, then WF-0001 with much to do, and two workflows with one task each."""
    steady, start = history.batch("Steady"), history.now
    for day in range(16):
        steady.task("Daily", at=start + timedelta(days=day)).finish()
    big = history.workflow("Big", owner=history.operation("Other"))
    for _ in range(12):
        big.task("Part")
    for title in ("Small", "Last"):
        history.workflow(title).task("Only")
    return history


def wait(history, name, *others):
    with editing(find(history.root, f"{name}-*/workflow.json")) as definition:
        definition["dependencies"] = list(others)


def block(history, name):
    with editing(find(history.root, f"{name}-*/workflow-state.json")) as state:
        state["blockers"] = ["Legal review"]


def test_no_workflow_is_dated_before_one_that_it_waits_for(team):
    alone = team.load().progress().set_index("scope")
    assert alone.loc["WF-0002", "p85"] < alone.loc["WF-0001", "p50"]
    wait(team, "WF-0002", "WF-0001")
    wait(team, "WF-0003", "WF-0002")
    project = team.load()
    table = project.progress().set_index("scope")
    for level in ("p50", "p85"):
        assert table[level].is_monotonic_increasing and table[level].is_unique
    assert table.loc["WF-0002", "note"] == "It waits for WF-0001."
    assert project.forecast_finish().bands["date"][1] >= table.loc["WF-0003", "p85"]
    for view in (project.where(scope="WF-0003"), project.where(owner="neutral")):
        assert view.forecast_finish("WF-0003").bands["date"][1] > table.loc["WF-0001", "p85"]


def test_a_blocked_workflow_and_those_behind_it_have_no_date(team):
    block(team, "WF-0001")
    wait(team, "WF-0002", "WF-0001")
    project = team.load()
    table = project.progress()
    assert table["p50"].isna().tolist() == [True, True, False]
    assert "blocked: Legal review" in table["note"][0] and "waits for WF-0001" in table["note"][1]
    assert not project.forecast_finish("WF-0001").available
    whole = project.forecast_finish()
    assert "1 of the 14 open tasks" in whole.question and "held up in WF-0001, WF-0002" in whole.basis
    left_out = project.left_out_tasks().query("figure == 'forecast'")
    assert len(left_out) == len(whole.left_out) == 13 and "Legal review" in left_out["why"].iloc[0]


@pytest.mark.parametrize("awaited", ["WF-0003", "WF-0099"])
def test_a_wait_with_no_end_gives_no_date(team, awaited):
    wait(team, "WF-0002", awaited)
    wait(team, "WF-0003", "WF-0002")
    assert team.load().progress()["p50"].isna().tolist() == [False, True, True]


def test_a_workflow_with_nothing_open_delays_nobody(team):
    team.workflow("Closable").task("Done").finish()
    wait(team, "WF-0002", "WF-0004")
    dates = team.load().progress().set_index("scope")["p85"]
    assert dates["WF-0002"] == dates["WF-0003"]
