"""What needs the lead, in which order, and that each next step can be taken."""

import os
import shlex
from datetime import timedelta

import pandas as pd
import pytest
from repositories import Git
from support import editing, find, printing, store

import contextkit
from contextkit import writer

PASSING = '<testsuite tests="1"><testcase name="test_it"/></testsuite>'


def spoil(history, scope, task, ref="reports/it's gone.md"):
    """Make a done task cite something else: by default, a file that is not there."""
    with editing(store(history.root, scope.id)) as content:
        for item in (*content["tasks"], *content["events"]):
            if item.get("taskId", item["id"]) == task.id and item["evidenceRefs"]:
                item["evidenceRefs"] = [ref]


@pytest.fixture
def monday(history):
    old = history.workflow("Old")
    spoiled = old.task("Old debt").finish()
    old.complete()
    spoil(history, old, spoiled, "n/a")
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
        ["WF-0001", ("unproven-evidence",)]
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
        passing = PASSING.replace("test_it", f"test {title}")  # Another task's test would leave a doubt.
        words = shlex.split(need(title)["command"].iloc[0].replace("COMMAND", printing(passing)))[1:]
        filled = {"FILE": "junit.xml", "REPORT": report, "WHY": "Run again", "NAME": "lead"}
        call = command(*(filled.get(word, word) for word in words))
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
    spoil(history, scope, task, "n/a")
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


FAILING = '<testsuite tests="1"><testcase name="test_it"><failure/></testcase></testsuite>'


def signed_long_ago(history, *, complete):
    """A signed-off workflow with one proven P0 task, and 200 days later a blocked P0 task elsewhere."""
    scope = history.workflow("Signed")
    scope.task("Pay", priority="P0").finish(evidence=[scope.report("run.xml", PASSING)])
    if complete:
        scope.complete()
    writer.sign_off(history.root, scope.id, actor="lead", now=history.tick())
    later = history.workflow("Later", at=history.now + timedelta(days=200))
    later.task("Held", priority="P0").move("working", "blocked")
    return find(history.root, "run.xml")


@pytest.mark.parametrize("complete", [False, True])
def test_a_result_that_turned_red_leads_and_breaks_the_signoff(history, command, complete):
    signed_long_ago(history, complete=complete).write_text(FAILING)
    project = history.load()
    red, signoff, blocked = project.attention().itertuples()
    assert (red.title, red.cause, blocked.kind) == ("Pay", "Evidence shows a failure", "blocked")
    assert red.age is pd.NaT and "breaks the sign-off" in red.detail and project.old_debts().empty
    assert (signoff.kind, signoff.priority) == ("signoff", "P0") and "run.xml has changed" in signoff.why
    assert "run.xml" in command(*shlex.split(signoff.command)[1:], "--root", history.root).out
    assert "(P0, since an unknown time)" in project.digest().to_markdown()


def test_git_tells_when_a_result_turned_red(history, tmp_path_factory):
    result, git = signed_long_ago(history, complete=True), Git.init(history.root)
    git.commit(at=history.now - timedelta(days=150))
    result.write_text(FAILING)
    os.utime(result, (0, (history.now - timedelta(minutes=1)).timestamp()))
    assert history.load(history.now).attention()["age"][0] == timedelta(minutes=1)
    git.commit(at=history.now - timedelta(days=2))
    git.commit()
    assert history.load(history.now).attention()["age"][0] == timedelta(days=2)
    shallow = git.clone(tmp_path_factory.mktemp("shallow"), "--depth=1")
    assert contextkit.load(shallow.folder).attention()["age"][0] is pd.NaT


def test_a_later_failing_run_gives_its_own_date(history):
    result = signed_long_ago(history, complete=True)
    started = (history.now - timedelta(days=3)).isoformat()
    result.write_text(FAILING.replace("<testsuite ", f'<testsuite timestamp="{started}" '))
    assert history.load(history.now).attention()["age"][0] == timedelta(days=3)


def test_a_file_that_is_gone_from_finished_work_is_not_called_old(history):
    scope = history.workflow("Finished")
    task = scope.task("Pay").finish()
    scope.complete()
    spoil(history, scope, task)
    project = history.load(history.now + timedelta(days=90))
    (need,) = project.attention().itertuples()
    assert (need.cause, need.age) == ("Evidence is missing", pd.NaT) and project.old_debts().empty


def test_stuck_counts_from_the_last_move(history):
    scope = history.workflow("Slow")
    scope.task("Usual").finish()
    resumed = scope.task("Resumed").move("working", "blocked")
    rejected = scope.task("Rejected").move("working", "testing")
    scope.task("Forgotten").move("working")
    resumed.move("working", at=history.now + timedelta(days=21))
    rejected.reject("Totals are off")
    project = history.load(history.now)
    assert project.stuck()["title"].tolist() == project.attention()["title"].tolist() == ["Forgotten"]
    assert "sent back: Totals are off" in project.at_risk().set_index("title").loc["Rejected", "why"]
    need = history.load(history.now + timedelta(days=1)).attention().set_index("title").loc["Rejected"]
    assert (need["age"], need["detail"]) == (timedelta(days=1), "Totals are off")
    assert need["cause"].startswith("Stuck since QA sent it back")


def test_stuck_is_the_same_tasks_everywhere(monday):
    project = monday.load()
    listed = project.attention().query("kind in ('stuck', 'blocked')")
    assert set(listed["title"]) == set(project.stuck()["title"])
    assert project.progress()["stuck"].sum() == project.flow_figures()["stuck"] == len(listed) == 4


def test_rows_of_one_cause_share_their_words(monday):
    monday.workflow("More").task("Also blocked").move("working", "blocked", note="Waiting for data")
    rows = monday.load().attention().query("kind == 'blocked'")
    assert len(rows[["cause", "action"]].drop_duplicates()) == 1 and rows["command"].nunique() == 2
    assert set(rows["detail"]) == {"Waiting for keys", "Waiting for data"}


def test_a_done_task_that_depends_on_an_open_one_is_listed(history):
    scope = history.workflow("Order")
    first = scope.task("Schema").finish()
    scope.task("Import", depends_on=[first.id]).finish()
    assert "order" not in set(history.load().attention()["kind"])
    first.reject("Wrong type", at=history.now + timedelta(days=30))
    (need,) = history.load(history.now).attention().itertuples()
    assert (need.kind, need.title, need.detail, need.age) == (
        "order",
        "Import",
        "T-001 (backlog)",
        timedelta(0),
    )
    first.move("cancelled")
    assert "order" not in set(history.load().attention()["kind"])


def test_the_digest_shows_a_waiver_until_just_after_its_end(history):
    scope = history.workflow("Waived")
    spoil(history, scope, task := scope.task("Pay").finish())
    terms = {"reason": "Lost in the move", "actor": "lead", "until": "2026-02-10", "now": history.tick()}
    writer.waive(history.root, scope.id, "broken-evidence", task_id=task.id, **terms)
    digest = history.load().digest()
    text = digest.to_markdown()
    assert "nothing stands" not in text and "Ready to close, on a waiver" in text
    assert "- WF-0001 T-001 (broken-evidence, until 2026-02-10) – lead: Lost in the move" in text
    assert [each["state"] for each in digest.to_json()["waivers"]] == ["active"]
    assert "expired after 2026-02-10" in history.load("2026-02-13").digest().to_markdown()
    assert history.load("2026-03-13").digest().waivers.empty


def test_a_waived_problem_is_new_again_when_the_waiver_ends(history):
    scope = history.workflow("Waived")
    task = scope.task("Pay").finish()
    scope.complete()
    spoil(history, scope, task, "n/a")
    terms = {"reason": "Later", "actor": "lead", "until": "2026-06-10", "now": history.tick()}
    writer.waive(history.root, scope.id, "unproven-evidence", task_id=task.id, **terms)
    assert history.load("2026-06-13").attention()["age"].tolist() == [timedelta(days=2)]
