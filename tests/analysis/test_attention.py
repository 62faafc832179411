"""What needs the lead, in which order, and that each next step can be taken."""

import shlex
from datetime import timedelta

import pytest
from support import editing, find, store

import contextkit
from contextkit import writer

PASSING = '<testsuite tests="1"><testcase name="test_it"/></testsuite>'


def spoil(history, scope, task):
    """Make a done task cite a file that is not there."""
    with editing(store(history.root, scope.id)) as content:
        for item in (*content["tasks"], *content["events"]):
            if item.get("taskId", item["id"]) == task.id and item["evidenceRefs"]:
                item["evidenceRefs"] = ["reports/it's gone.md"]


@pytest.fixture
def monday(history):
    old = history.workflow("Old")
    spoiled = old.task("Old debt").finish()
    old.complete()
    spoil(history, old, spoiled)
    history.workflow("Closable").task("Fine").finish()
    running = history.workflow("Running", at=history.now + timedelta(days=30))
    running.task("Stuck in testing", priority="P0").move("working", "testing")
    slow = running.task("Stuck working", priority="P3").move("working")
    running.task("Sent back", priority="P4").move("working", "testing").reject("No")
    running.task("Blocked", id="-x").move("working", "blocked", note="Waiting for keys")
    running.task("Waiting", depends_on=[slow.id])
    spoil(history, running, running.task("Bad proof").finish())
    history.tick(history.now + timedelta(days=3))
    return history


def test_running_work_leads_by_priority_and_old_debts_are_apart(monday):
    project = monday.load()
    table = project.attention().set_index("title")
    assert list(table["kind"].items()) == [
        ("Stuck in testing", "stuck"),
        ("Blocked", "blocked"),
        ("Bad proof", "evidence"),
        ("Stuck working", "stuck"),
        ("Sent back", "stuck"),
        ("Closable", "ready"),
    ]
    assert table.loc["Blocked", ["why", "age"]].tolist() == [
        "Blocked: Waiting for keys",
        timedelta(days=3, hours=5),
    ]
    assert project.old_debts()[["scope", "reasons"]].to_numpy().tolist() == [
        ["WF-0001", ("broken-evidence",)]
    ]
    assert project.at_risk()["title"].tolist() == ["Waiting"]
    assert project.where(priority="P0").attention()["title"].tolist() == ["Stuck in testing", "Closable"]
    assert project.as_of(project.now).attention()["command"].isna().all()


@pytest.mark.sweep
def test_each_next_step_can_be_taken(monday, command, monkeypatch):
    monkeypatch.chdir(monday.root)
    (monday.root / "junit.xml").write_text(PASSING)
    report = writer.add_report(monday.root, "WF-0002", "final.md", "All is well.") and "reports/final.md"

    def need(title):
        return monday.load("2999-01-01").attention().query("title == @title")

    def take(title):
        words = shlex.split(need(title)["command"].iloc[0])[1:]
        call = command(*({"FILE": "junit.xml", "REPORT": report}.get(word, word) for word in words))
        assert call.code == 0, call.err

    for title in ("Stuck in testing", "Blocked", "Bad proof", "Stuck working", "Sent back"):
        take(title)
    for _ in range(9):
        take("Closable")
    assert need("Closable").empty and need("Bad proof").empty and need("Stuck in testing").empty
    assert "blocked" not in set(monday.load("2999-01-01").attention()["kind"])


def test_a_workflow_that_was_just_closed_on_bad_evidence_is_no_old_debt(history):
    scope = history.workflow("Red")
    task = scope.task("Long ago").finish()
    scope.complete(at=history.now + timedelta(days=60))
    spoil(history, scope, task)
    assert history.load().attention()["task"].tolist() == [task.id] and history.load().old_debts().empty
    later = history.load(history.now + timedelta(days=15))
    assert later.attention().empty and len(later.old_debts()) == 1


def test_what_could_not_be_read_comes_first(small):
    store(small).write_text("{")
    find(small, "operation.json").write_text("{")
    table = contextkit.load(small).attention()
    assert table["kind"].tolist()[:3] == ["unreadable", "unreadable", "blocked"]


def test_an_invalid_project_gets_no_all_clear(history):
    history.workflow("Orphan", owner=history.operation("Gone"))
    with editing(find(history.root, "workflow.json")) as definition:
        definition["owner"]["id"] = "OP-0009"
    assert "OP-0009" in history.load().attention()["why"][0]


def test_a_blocked_workflow_ranks_with_its_most_urgent_task(monday):
    with editing(find(monday.root, "WF-0003-*/workflow-state.json")) as state:
        state["blockers"] = ["Legal review"]
    first = monday.load().attention().iloc[0]
    assert (first["title"], first["priority"], first["why"]) == (
        "Running",
        "P0",
        "The workflow is blocked: Legal review",
    )


def test_a_cancelled_workflows_tasks_are_never_ready_stuck_or_forecast(monday):
    with editing(store(monday.root, "WF-0003")) as content:
        content["tasks"].append(content["tasks"][4] | {"id": "free", "dependsOn": []})
    before = monday.load()
    with editing(find(monday.root, "WF-0003-*/workflow-state.json")) as state:
        state["status"] = "cancelled"
    project = monday.load()
    for name in ("ready", "stuck", "ageing", "at_risk", "critical_path", "bottlenecks"):
        assert project.table(name).empty and len(before.table(name)), name
    assert project.summary()["closeout"]["WF-0003"] == [] and "no verdict" in repr(
        project.workflow("WF-0003")
    )
    assert project.attention()["scope"].tolist() == project.progress()["scope"].tolist() == ["WF-0002"]
    assert (
        project.forecast_finish().basis == "Nothing is open."
        and project.task_counts() == before.task_counts()
    )


def test_progress_gives_each_running_workflow_its_own_forecast(history):
    steady, start = history.batch("Steady"), history.now
    for day in range(16):
        steady.task("Daily", at=start + timedelta(days=day)).finish()
    first, second = history.workflow("First"), history.workflow("Second")
    for scope in (first, second, first, second):
        scope.task("Open")
    first.task("Dropped").move("cancelled").scope.task("Done").finish()
    second.task("Started").move("working")
    history.workflow("Empty")
    project = history.load()
    table = project.progress(seed=3).set_index("scope")
    assert table.loc[first.id, ["done", "open", "cancelled", "share_done"]].tolist() == [1, 2, 1, 1 / 3]
    for scope in (first, second):
        for forecast in (
            project.forecast_finish(scope.id, seed=3),
            project.where(scope=scope.id).forecast_finish(seed=3),
        ):
            assert table.loc[scope.id, ["p50", "p85"]].tolist() == forecast.bands["date"].tolist()[:2]
    assert table.loc["WF-0003", "note"] == "It has no tasks yet."
    assert "if no new work" in forecast.question and "if new work" in project.forecast_count(7).question


def test_a_scope_marked_as_history_is_not_running_work(monday):
    for name in ("WF-0002", "WF-0003"):
        with editing(store(monday.root, name).parents[1] / "workflow.json") as content:
            content["active"] = False
    project = monday.load()
    assert project.attention().empty and project.at_risk().empty and project.progress().empty
    assert list(project.old_debts()["scope"]) == ["WF-0001", "WF-0003"]


def test_a_block_of_this_very_moment_has_no_age(history):
    task = history.workflow("Now").task("Slow", at="2026-03-01").move("working")
    task.move("blocked", at="2026-03-09")
    assert list(contextkit.load(history.root, now="2026-03-09").attention()["age"]) == [timedelta(0)]


def test_a_signoff_that_no_longer_holds_is_listed_until_it_is_renewed(history, command):
    scope = history.workflow("Checkout")
    scope.task("Pay").finish(evidence=[scope.report("review.md", "Looks right")])
    scope.complete()
    writer.sign_off(history.root, scope.id, actor="lead", now=history.tick())
    assert history.load().attention().empty
    find(history.root, "review.md").write_text("Rewritten")
    (need,) = history.load().attention().itertuples()
    assert (need.kind, need.why) == ("signoff", "Its sign-off no longer holds: reports/review.md has changed")
    assert command(*shlex.split(need.command.replace("NAME", "lead"))[1:], "--root", history.root).code == 0
    assert contextkit.load(history.root).attention().empty
