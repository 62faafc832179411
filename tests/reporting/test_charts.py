"""What the charts claim, and where their marks lead."""

import json
from datetime import timedelta

import pytest
from support import HOSTILE

import contextkit
from contextkit import charts
from contextkit.reporting.display.chart_data import take_task_lists
from contextkit.testing import sample

OF_A_PROJECT = [name for name in charts.__all__ if name != "forecast"]


@pytest.fixture(scope="module")
def project(sample_root):
    return contextkit.load(sample_root, now=sample.NOW)


@pytest.mark.parametrize("name", OF_A_PROJECT)
def test_a_chart_draws_the_sample_and_says_why_it_cannot_draw_nothing(name, project, history):
    assert getattr(charts, name)(project).data
    empty = getattr(charts, name)(history.load().as_of("2020-01-01"))
    assert empty.data == () and empty.layout.title.subtitle.text


@pytest.mark.parametrize("name", ["ageing", "cycle_time_scatter", "timeline", "dependency_graph"])
def test_each_mark_of_a_task_names_that_task(name, project):
    known = set(zip(project.tasks["scope"], project.tasks["id"], strict=True))
    linked = [trace for trace in getattr(charts, name)(project).data if trace.meta]
    assert linked
    for trace in linked:
        assert len(trace.customdata) == len(trace.x) and set(map(tuple, trace.customdata)) <= known


def test_a_timeline_runs_to_now_while_a_task_is_blocked(history):
    history.workflow("Shop").task("Pay").move("working", "blocked")
    figure = charts.timeline(contextkit.load(history.root, now=history.now + timedelta(days=18)))
    (blocked,) = (trace for trace in figure.data if trace.name == "blocked")
    assert blocked.x == (18 * 86_400_000,) and blocked.hovertext == ("blocked for 18.0 days so far",)


@pytest.mark.parametrize("timezone", ["UTC", "Asia/Tokyo"])
def test_a_forecast_is_marked_on_the_days_that_its_labels_name(project, timezone):
    forecast = project.where(timezone=timezone).forecast_finish()
    _, marks = charts.forecast(forecast).data
    assert [f"by {day}" for day in marks.x] == list(forecast.answers().values())


def test_cumulative_flow_starts_with_the_bands_of_open_work(project):
    shown = {trace.name for trace in charts.cumulative_flow(project).data if trace.visible is True}
    assert shown == {"backlog", "working", "blocked", "testing"}


@pytest.mark.parametrize(("rejected", "is_named"), [(1, False), (9, True)])
def test_a_scope_is_named_as_worse_only_beyond_chance(history, rejected, is_named):
    for title, bad in (("Sound", 0), ("Shaky", rejected)):
        scope = history.workflow(title)
        for number in range(9):
            task = scope.task(f"Task {number}").move("working", "testing")
            task.reject("No") if number < bad else task.finish()
    assert ("WF-0002" in charts.yield_by(history.load()).layout.title.text) == is_named


@pytest.mark.parametrize("by", ["submitter", "area"])
def test_an_actor_or_a_touch_hint_stays_text(history, by):
    scope = history.workflow(HOSTILE, slug="odd")
    for actor in ("<b>x</b>", "other"):
        for _ in range(9):
            task = scope.task(HOSTILE, touch_hints=[actor.replace("/", "")]).move(
                "working", "testing", actor=actor
            )
            task.finish() if actor == "other" else task.reject("No")
    layout = json.dumps(charts.yield_by(history.load(), by).to_plotly_json()["layout"])
    assert "&lt;b&gt;x" in layout and "<b>x" not in layout


def test_a_figure_can_be_changed_like_any_other(project):
    figure = charts.throughput(project).update_layout(xaxis_title="Week", template="plotly_dark")
    assert figure.layout.xaxis.title.text == "Week"


def test_cancelled_work_is_neither_due_nor_running(history, command):
    scope = history.workflow("Shop")
    scope.task("Pay").move("working", "blocked")
    scope.task("Dropped").move("cancelled")
    assert command("workflow", "cancel", "WF-0001", "--reason", "Replaced", "--root", history.root).code == 0
    project = contextkit.load(history.root)
    title = charts.cumulative_flow(project).layout.title
    assert title.text.count("0 of 1 task done") == title.text.count("1 more cancelled") == 1
    assert "1 task of cancelled workflows" in title.subtitle.text
    assert "up to the last change" in charts.timeline(project).layout.title.subtitle.text


def test_a_first_day_of_quick_work_can_be_seen(history):
    scope, start = history.workflow("Shop"), history.now
    scope.task("Pay").move("working", at=start + timedelta(hours=2)).move(
        "testing", at=start + timedelta(hours=2, minutes=5)
    ).move("done", at=start + timedelta(hours=2, minutes=10), evidence=[scope.report("qa.md", "ok")])
    project = history.load()
    assert all(bar.width > 12 * 3_600_000 for bar in charts.cumulative_flow(project).data)
    scatter = charts.cycle_time_scatter(project)
    assert scatter.layout.yaxis.title.text == "Cycle time (minutes)" and scatter.data[0].y == (10,)


@pytest.mark.parametrize("name", ["throughput", "cycle_time_histogram", "cycles_per_task"])
def test_a_bar_lists_as_many_tasks_as_it_counts(name, project):
    figure = getattr(charts, name)(project)
    (listed,) = take_task_lists(figure.to_plotly_json()).values()
    assert [len(mark["tasks"]) for mark in listed] == list(figure.data[0].y)
