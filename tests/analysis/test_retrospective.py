"""Where rejections come from, and when a difference is only chance."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest
from support import editing, store

import contextkit
from contextkit.analysis.figures import significance
from contextkit.analysis.figures.feedback import group_similar_feedback

PASSING = '<testsuite tests="1"><testcase name="test_it"/></testsuite>'


def name_actors(history, *actors):
    with editing(store(history.root)) as content:
        for event, actor in zip(content["events"], actors, strict=True):
            event["actor"] = actor


def verdicts(*groups):
    failed, tried = (pd.Series(column) for column in zip(*groups, strict=True))
    found = significance.stands_out(failed, tried, int(failed.sum()), int(tried.sum()))
    return [None if pd.isna(mark) else mark for mark in found]


def test_only_a_difference_beyond_chance_stands_out():
    assert verdicts((33, 100), (32, 100)) == verdicts((1, 1), (1, 10)) == [None, None]
    assert verdicts((15, 20), (3, 20), (4, 20), (0, 0)) == ["worse", None, None, None]
    assert verdicts((0, 40), (20, 40)) == ["better", "worse"]
    assert significance.is_significant_lead(20, 8)
    assert not significance.is_significant_lead(20, 10) and not significance.is_significant_lead(0, 0)


def test_equal_groups_raise_a_false_alarm_at_most_one_time_in_twenty():
    draws = np.random.default_rng(0).binomial(30, 0.3, size=(200, 12))
    assert sum(any(verdicts(*((int(n), 30) for n in row))) for row in draws) <= 10


def test_intervals_are_wilsons():
    assert significance.rate(8, 10)[2:] == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)
    assert (significance.rate(0, 3).low, significance.rate(3, 3).high, significance.rate(0, 0).share) == (
        0,
        1,
        None,
    )


def test_each_attempt_counts_for_its_own_submitter(history):
    scope = history.workflow("Who")
    scope.task("One").move("working", "testing").reject("No").finish()
    scope.task("Two").finish()
    name_actors(history, "lead", "agent-1", "qa", "lead", "agent-2", "qa", "agent-2", "agent-2", "agent-2")
    project = history.load()
    table = project.qa_by("submitter")[["submitter", "judged", "first_pass", "rejections"]]
    assert table.to_numpy().tolist() == [["agent-1", 1, 0, 1], ["agent-2", 1, 1, 0]]
    assert project.self_approval()[:3] == (1, 2, 0.5)


@pytest.mark.parametrize("actors", [("auto", "auto", "qa"), ("human",) * 3, ("ana", "ana", "automated-test")])
def test_self_approval_is_unknown_under_role_names(history, actors):
    history.workflow("Who").task("One").finish()
    name_actors(history, *actors)
    assert history.load().self_approval().share is None


def test_two_people_who_check_each_other_have_no_self_approval(history):
    history.workflow("Who").task("One").finish()
    name_actors(history, "ana", "ana", "bo")
    assert history.load().self_approval()[:3] == (0, 1, 0)


@pytest.mark.parametrize("by", ["scope", "owner", "priority", "submitter", "area", "reason"])
def test_the_tasks_behind_each_group_add_up_to_it(sample_root, by):
    project = contextkit.load(sample_root)
    counts = ["rejections", "escapes"] + ([] if by == "reason" else ["judged", "first_pass", "reworks"])
    behind = project.tasks_by(by)
    assert behind.groupby(by)[counts].sum().to_dict() == project.qa_by(by).set_index(by)[counts].to_dict()
    assert behind["title"].notna().all() and behind.equals(project.table(f"tasks_by_{by}"))


def test_grouping_by_owner_keeps_neutral_work(sample_root):
    project = contextkit.load(sample_root)
    for table in (project.tasks, project.scopes, project.workflows, project.grades, project.traceability()):
        sizes = table.groupby("owner").size()
        assert sizes.sum() == len(table) and sizes["neutral"]


@pytest.mark.parametrize(("rejected", "verdict"), [(1, None), (6, "worse")])
def test_a_change_of_yield_stands_out_only_beyond_chance(history, rejected, verdict):
    scope = history.batch("Trend")
    for _ in range(6):
        scope.task("Early").finish()
    history.tick(history.now + timedelta(weeks=6))
    for number in range(6):
        task = scope.task("Late").finish()
        if number < rejected:
            task.reject("No")
    table = history.load(history.now + timedelta(weeks=9)).yield_change()
    assert table[["judged", "first_pass"]].to_numpy().tolist() == [[6, 6], [6, 6 - rejected]]
    assert table["stands_out"].dropna().tolist() == ([verdict] if verdict else [])


def test_the_tasks_that_a_figure_leaves_out_are_named(history):
    scope = history.workflow("Gaps")
    scope.task("Timed").finish()
    scope.task("Imported")
    with editing(store(history.root)) as content:
        content["tasks"][1] |= {"status": "done", "evidenceRefs": ["12 passed"]}
    table = history.load().left_out_tasks()
    assert set(zip(table["title"], table["why"], strict=True)) == {("Imported", "No move is recorded")}
    assert table["figure"].tolist() == ["lead time", "cycle time", "throughput", "first-pass yield"]


def test_a_rejection_by_an_older_version_is_one_everywhere(history):
    history.workflow("Old").task("One").move("working", "testing", "working", "testing", "done")
    name_actors(history, "agent-1", "agent-1", "qa", "agent-1", "qa")
    project = history.load()
    assert project.tasks[["rejections", "reworks", "first_pass"]].to_numpy().tolist() == [[1, 0, False]]
    assert (
        project.cycles["length"].tolist() == [pd.Timedelta(hours=2)] * 2
        and not project.cycles["reworks"].any()
    )
    assert project.digest().counts.rejections == len(project.rejections()) == 1


def test_a_task_counts_once_in_each_of_its_areas(history):
    scope = history.workflow("Where")
    hints = [
        "src/cart/a.py",
        "./src/cart/deep/b.py",
        "src\\tax\\",
        "docs/**/*.md",
        "README.md",
        "src/main.py",
    ]
    scope.task("One", touch_hints=hints).finish()
    scope.task("Two").finish()
    areas = history.load().qa_by("area").set_index("area")["judged"].to_dict()
    assert areas == dict.fromkeys(["src/cart", "src/tax", "docs", "README.md", "src", "(no touch hint)"], 1)


def test_like_feedback_is_one_reason(history):
    task = history.workflow("Why").task("One")
    for note in (
        "Acceptance item 2 not met",
        "Times out",
        "acceptance items 3 still not met.",
        "Acceptance item 2 not met",
    ):
        task.move("working", "testing").reject(note)
    table = history.load().qa_by("reason")
    assert table[["reason", "rejections", "tasks", "share"]].to_numpy().tolist() == [
        ["Acceptance item 2 not met", 3, 1, 0.75],
        ["Times out", 1, 1, 0.25],
    ]
    assert table["stands_out"].isna().all() and len(table["wordings"][0]) == 2
    different = ["Fails on an empty list", "Fails on a long name", "No test for refunds", "404", "検索"]
    assert group_similar_feedback(different) == {note: note for note in different}


def test_an_escape_counts_for_the_evidence_that_was_offered_then(history):
    scope = history.workflow("Proof")
    escaped = scope.task("One").finish(evidence=["looks right"]).reject("It is not")
    escaped.finish(evidence=[scope.report("junit.xml", PASSING)])
    scope.task("Two").finish(evidence=["tried it"])
    table = history.load().escapes_by_grade()[["grade", "finished", "escapes"]]
    assert table.to_numpy().tolist() == [["verified", 1, 0], ["asserted", 2, 1]]
    assert history.load().escapes()[["title", "feedback"]].to_numpy().tolist() == [["One", "It is not"]]
    assert history.load().time_lost() == (pd.Timedelta(hours=2), 1, 0)
