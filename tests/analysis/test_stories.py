"""A task's story, finding a task, and reading a git commit."""

import json
import pickle
import subprocess
import sys
from datetime import timedelta

import pytest
from markdown_it import MarkdownIt
from repositories import Git
from support import HOSTILE, editing, put, store

import contextkit
from contextkit.analysis.figures.ageing import usual_cycle_times
from contextkit.support.text import format_duration
from contextkit.testing import sample

FAILING = (
    '<testsuite><testcase name="test_a"/><testcase name="test_half_up"><failure/></testcase></testsuite>'
)


@pytest.fixture
def told(history):
    scope = history.workflow("Tax")
    task = scope.task("Round the totals", acceptance=["Halves go up"], touch_hints=["shop/tax.py"])
    task.move("working", "blocked", note="Falta a tabela de isenção").move("working", "testing").reject(
        "Off by one"
    )
    task.move("working", "testing", evidence=[scope.report("junit.xml", FAILING)])
    scope.task("Other")
    return history


def show(command, root, *more):
    return command("task", "show", "T-001", "--scope", "tax", "--root", root, *more)


def test_a_stuck_tasks_story_says_so_by_the_cycle_times_of_all_scopes(told, command):
    told.batch("Chores").task("Sweep").finish()
    why = "Stuck in testing, with no move for over 2.0 hours"
    assert f"\n\n**{why}.**\n\n" in show(command, told.root).out
    assert json.loads(show(command, told.root, "--json").out)["stuck"] == why
    project = told.load(now=told.tick())
    assert [story.stuck for story in project.stories()] == [None, why, None]
    assert project.where(scope="tax").story("tax", "T-001").stuck == why
    alone = contextkit.load(told.root, scope="tax", now=project.now)
    assert alone.story("tax", "T-001").stuck == alone.stuck()["why"].iloc[0] == why


@pytest.mark.parametrize("days_earlier", [0, 2])
def test_the_limit_for_stuck_is_the_p85_of_that_times_cycle_times(sample_root, days_earlier):
    project = contextkit.load(sample_root, now=sample.NOW).as_of(sample.NOW - timedelta(days=days_earlier))
    limit = format_duration(usual_cycle_times(project)[85])
    reasons = [why for why in project.stuck()["why"] if why != "Blocked"]
    assert reasons and all(why.endswith(f"over {limit}") for why in reasons)


def test_a_project_can_be_pickled_after_it_has_answered(sample_root):
    project = contextkit.load(sample_root, now=sample.NOW)
    answers = project.summary(), project.stuck().to_csv(), project.doubts.to_csv()
    restored = pickle.loads(pickle.dumps(project))
    assert (restored.summary(), restored.stuck().to_csv(), restored.doubts.to_csv()) == answers


def test_the_command_and_the_method_tell_the_same_story(told, command):
    story, printed = told.load().story("WF-0001", "T-001"), show(command, told.root, "--json").out
    found = json.loads(printed)
    assert found == story.to_json() and show(command, told.root).out == f"{story.to_markdown()}\n"
    assert [move["cycle"] for move in found["moves"]] == [1, 1, 1, 1, 1, 2, 2]
    assert [(each["outcome"], each["feedback"]) for each in found["cycles"]] == [
        ("rejected", "Off by one"),
        ("open", None),
    ]
    assert found["references"][0]["outcome"]["failing"] == ["test_half_up"] and str(told.root) not in printed
    for words in (
        "Halves go up",
        "Falta a tabela",
        "1 of 2 failed: test_half_up",
        f"revision {found['revision']}",
    ):
        assert words in story.to_markdown()


def test_a_story_of_the_past_ends_then(told):
    project = told.load()
    story = project.as_of(project.events["at"][1]).story("WF-0001", "T-001")
    assert (story.status, len(story.moves), story.references, story.revision) == ("blocked", 2, (), None)


def test_users_text_stays_text_in_a_story(told):
    with editing(store(told.root)) as content:
        content["tasks"][0] |= {
            "title": HOSTILE,
            "acceptance": ["# big", "1. first", "---", "` [a](b)", "_a_"],
        }
        content["events"][0] |= {"actor": "<b>", "note": f"a\n\n{HOSTILE}"}
    blocks = MarkdownIt().parse(told.load().story("WF-0001", "T-001").to_markdown())
    assert {part.type for block in blocks for part in block.children or ()} == {"text", "code_inline"}
    assert not {"hr", "ol"} & {block.tag for block in blocks} and [b.tag for b in blocks].count("h1") == 2


def test_an_unknown_task_and_an_unreadable_store_are_told_apart(told, command):
    call = command("task", "show", "T-009", "--scope", "tax", "--root", told.root)
    assert call.code == 2 and "T-009" in call.err
    store(told.root).write_text("{")
    call = show(command, told.root)
    assert call.code == 1 and "tasks.json" in call.err and not call.out


def test_task_show_does_not_load_pandas(told):
    words = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "contextkit",
        "task",
        "show",
        "T-001",
        "--scope",
        "tax",
    ]
    run = subprocess.run(words, cwd=told.root, capture_output=True, text=True, check=True)
    assert "pydantic" in run.stderr and "pandas" not in run.stderr and "numpy" not in run.stderr


def test_a_task_is_found_by_words(told):
    project = told.load()
    assert project.find("ISENCAO round")["id"].tolist() == ["T-001"] and project.find("round other").empty


def test_a_ref_gives_the_project_as_that_commit_has_it(told, command, tmp_path):
    git = Git.init(told.root)
    git.commit("Start")
    put(told.root, "shop/tax.py", "RATE = 1\n")
    put(told.root, "contextkit/memory/GLOSSARY.md", "Not code\n")
    git.commit("WF-0001 T-001: round halves up")
    with editing(store(told.root)) as content:
        content["tasks"][0]["title"] = "Renamed"
    now, then = contextkit.load(told.root), contextkit.load(told.root, ref="HEAD~1")
    assert (now.tasks["title"][0], then.tasks["title"][0]) == ("Renamed", "Round the totals")
    assert now.ref is None and then.ref[:12] in repr(then) and then.commits.empty
    assert now.commits["files"].tolist() == [("shop/tax.py",)]
    assert "round halves up (shop/tax.py)" in show(command, told.root).out
    assert "Round the totals" in show(command, told.root, "--ref", "HEAD").out
    for name, *more in (["summary"], ["digest"], ["export", "tasks", "--out", tmp_path / "t.csv"]):
        assert command(name, *more, "--root", told.root, "--ref", "HEAD").code == 0
        assert command(name, *more, "--root", told.root, "--ref", "nowhere").code == 2
    assert "Round the totals" in (tmp_path / "t.csv").read_text(encoding="utf-8")
