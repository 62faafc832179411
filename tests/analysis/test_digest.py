"""The digest, a period's own counts, and the one moment that a view has."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from support import HOSTILE, editing, store
from task_histories import LIVES, SHARED_FIXTURE, START

import contextkit
from contextkit import conclusions


def plain_count(content, after, end):
    def within(text):
        return after < datetime.fromisoformat(text) <= end

    moves = [(event["from"], event["to"]) for event in content["events"] if within(event["at"])]
    return {
        "added": sum(within(task["createdAt"]) for task in content["tasks"]),
        "finished": sum(to == "done" for _, to in moves),
        "rejections": moves.count(("testing", "backlog")) + moves.count(("done", "backlog")),
        "escapes": moves.count(("done", "backlog")),
        "blocked": sum(to == "blocked" for _, to in moves),
    }


@pytest.mark.sweep
@SHARED_FIXTURE
@given(LIVES, st.integers(1, 96), st.integers(0, 7))
def test_the_counts_equal_a_plain_count_of_the_periods_events(living, history, lives, hours, day):
    end, length = START + timedelta(days=day), timedelta(hours=hours)
    found = living(lives).as_of(end).digest(f"{hours}h").to_json()
    content, end = json.loads(store(history.root).read_bytes()), datetime.fromisoformat(found["until"])
    expected = plain_count(content, end - length, end)
    assert {name: found[name] for name in expected} == expected
    assert found["previous"] == plain_count(content, end - 2 * length, end - length)


@pytest.fixture
def twice_rejected(history):
    task = history.workflow("Week").task("One", at="2026-03-01").move("working", "testing")
    task.reject("Before", at="2026-03-08T23:59Z").finish(at="2026-03-09T08:00Z")
    task.reject("Within", at="2026-03-10T00:00Z").finish(at="2026-03-12")
    history.tick("2026-03-20")
    return history


def test_a_summary_gives_the_periods_own_counts_and_labels_the_rest(twice_rejected, command):
    arguments = ("summary", "--root", twice_rejected.root, "--since", "2026-03-10", "--until", "2026-03-15")
    figures, words = json.loads(command(*arguments, "--json").out), command(*arguments).out
    assert [figures["period"][name] for name in ("added", "finished", "rejections", "escapes")] == [
        0,
        1,
        1,
        1,
    ]
    assert figures["qa"]["rejections"] == 2
    assert "1 finished, 1 rejection, 1 escape" in words and "First pass, whole life" in words


def test_a_date_includes_its_first_moment_and_a_time_does_not(twice_rejected):
    project = twice_rejected.load()
    assert project.digest("2026-03-10").counts.rejections == 1
    assert project.digest("2026-03-10T00:00Z").counts.rejections == 0
    assert project.where(timezone="Asia/Tokyo").digest("2026-03-09").counts.rejections == 2


def test_the_markdown_names_a_task_once_however_often_it_moved(twice_rejected):
    text = twice_rejected.load().digest("30d").to_markdown()
    assert "2 rejections" in text and "## Rejected: 1 task\n\n- WF-0001 T-001 One (2 times) – Within" in text


def test_a_task_that_moved_twice_is_not_called_two_tasks(twice_rejected):
    twice_rejected.workflow("Late").task("Two").move("working", "blocked", "working", "blocked")
    project = twice_rejected.load().where(since="30d")
    page, markdown = repr(conclusions.digest(project)), project.digest().to_markdown()
    assert "1 task finished (2 moves to done), 2 rejections, 1 newly blocked (2 moves to blocked)." in page
    assert "Moves to done: 2 (0 in" in page and "Moves to blocked: 2 (0 in" in page
    assert "2 moves to done (0 in the period before)" in markdown and "2 moves to blocked (0)" in markdown
    assert "2 added, 2 moves to done, 2 rejections, 1 escape, 2 moves to blocked" in repr(project)
    assert (project.digest().counts.finished, project.digest().counts.blocked) == (2, 2)


def test_moves_are_named_as_such_if_only_the_period_before_repeats_a_task(twice_rejected):
    project = twice_rejected.load().where(since="2026-03-13")
    page = repr(conclusions.digest(project))
    assert "0 tasks finished, 0 rejections, 0 newly blocked." in page and "Moves to done: 0 (2 in" in page
    assert "0 moves to done (2 in the period before)" in project.digest().to_markdown()


def test_a_views_own_period_does_not_hide_the_period_before(twice_rejected):
    digest = twice_rejected.load().where(since="2026-03-13").digest()
    assert (digest.counts.finished, digest.previous.finished, digest.previous.rejections) == (0, 2, 2)


def test_the_command_prints_the_documented_json(small_original, command):
    call = command("digest", "--root", small_original, "--as-of", "2026-01-09", "--json")
    found = json.loads(call.out)
    assert [found[name] for name in ("added", "finished", "rejections", "escapes")] == [5, 3, 1, 0]
    first = found["attention"][0]
    assert (
        (first["scope"], first["task"]) == ("WF-0002", "T-001")
        and HOSTILE in first["why"]
        and first["action"]
    )


@pytest.mark.parametrize("since", ["soon", "-3d", "2999-01-01"])
def test_a_period_that_is_none_is_refused(small_original, command, since):
    call = command("digest", "--root", small_original, "--since", since)
    assert call.code == 2 and not call.out


def test_the_markdown_is_short_and_users_text_stays_text(history):
    history.workflow("Many").task(HOSTILE).move("working", "blocked", note=f"@all\n# ``{HOSTILE}")
    with editing(store(history.root)) as content:
        content["tasks"] += [content["tasks"][0] | {"id": f"X-{n}", "title": "x" * 999} for n in range(500)]
    text = history.load().digest().to_markdown()
    inline = {part.type for block in MarkdownIt().parse(text) for part in block.children or ()}
    assert len(text) < 2000 and "and 494 more" in text and inline == {"text", "code_inline"}


def test_an_incomplete_digest_says_so_and_gives_no_all_clear(small, command):
    store(small, "WF-0002").write_text("{")
    call = command("digest", "--root", small)
    assert call.code == 1 and "**Incomplete:**" in call.out and "Nothing needs attention" not in call.out


def test_a_now_before_the_last_change_gives_the_project_as_of_then(history):
    scope = history.workflow("Moments")
    task = scope.task("One").move("working", "blocked")
    moment = history.now
    task.move("working", "testing", "done").scope.task("Two")
    project = history.load(now=moment)
    assert project.snapshot.as_of == project.now == moment
    assert project.tasks["status"].tolist() == project.stuck()["status"].tolist() == ["blocked"]
    assert project.cumulative_flow().iloc[-1][["blocked", "done"]].tolist() == [1, 0]


@pytest.mark.parametrize("ahead", [timedelta(minutes=2), timedelta(hours=9), timedelta(days=400)])
@pytest.mark.parametrize("is_given", [False, True])
def test_a_clock_that_ran_ahead_hides_no_event(history, ahead, is_given):
    clock = datetime.now(UTC)
    task = history.workflow("Fast").task("One", at=clock - timedelta(days=1))
    task.finish(at=clock + ahead).scope.task("Two", at=clock + ahead)
    project = contextkit.load(history.root, now=clock if is_given else None)
    assert project.snapshot.as_of is None and project.now - clock < timedelta(days=1)
    assert project.cumulative_flow().iloc[-1][["backlog", "done"]].tolist() == [1, 1]
    assert project.throughput()["finished"].sum() == len(project.cycle_times()) == 1
    assert project.digest().counts[:2] == (2, 1)


def test_the_past_gives_no_all_clear_on_what_it_cannot_know(history):
    workflow = history.workflow("Held")
    workflow.task("One", at="2026-03-01").finish()
    workflow.complete()
    project = history.load()
    then = project.as_of(project.scope(workflow.id).events[-1].at)
    assert "Nothing needs attention in what is known." in then.digest().to_markdown()
    assert any("blockers" in sentence for sentence in then.digest().to_json()["not_known"])
    assert "1 not known for that time" in repr(then)
    assert project.digest().not_known == ()


def test_a_scope_that_did_not_exist_yet_is_said_not_to(twice_rejected):
    project = twice_rejected.load()
    assert "WF-0001 did not exist yet" in repr(project.where(scope="WF-0001").as_of("2020-01-01").digest())
    with pytest.raises(contextkit.ContextKitError, match="that existed at 2020-01-01"):
        project.as_of("2020-01-01").where(scope="WF-0001")


def test_a_period_that_has_not_begun_is_refused_and_not_counted_as_zero(twice_rejected, command):
    for name in ("summary", "digest"):
        assert command(name, "--root", twice_rejected.root, "--since", "2900-01-01").code == 2


def test_an_unreadable_store_keeps_its_cause_however_long_its_path(history):
    workflow = history.workflow("A title that is long enough to make the name of its folder long")
    store(history.root, workflow.id).write_text("{")
    digest = history.load().digest()
    assert "it ends too early" in digest.to_markdown()
    assert digest.attention["age"].isna().all()
