"""``task list``, ``workflow status`` and ``validate``."""

import json

import pytest
from repositories import Git
from support import editing, imported_by, store

import contextkit


def listed(command, root, *arguments):
    call = command("task", "list", "--json", "--root", root, *arguments)
    return [(task["scope"], task["id"]) for task in json.loads(call.out)["tasks"]]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["--status", "open"], [("WF-0002", "T-001"), ("WF-0002", "T-002")]),
        (["--status", "Blocked,cancelled", "--status", "testing"], [("WF-0002", "T-001")]),
        (["--grep", "VISA cárds"], [("WF-0001", "T-001")]),
        (["--grep", "onerror", "--status", "done"], [("WF-0001", "T-002")]),
        (["--grep", "T.*"], []),
    ],
)
def test_tasks_of_every_scope_by_status_and_words(small, command, arguments, expected):
    assert listed(command, small, *arguments) == expected


def test_a_filtered_board_keeps_its_revision_and_what_tasks_wait_for(small, command):
    call = command("task", "list", "--scope", "search", "--grep", "rank", "--root", small)
    assert (
        call.out == "WF-0002, revision 4: 1 of 2 tasks\n\nbacklog (1)\n  T-002  P2  Rank  (waits for T-001)\n"
    )
    assert command("task", "list", "--status", "stuck", "--root", small).code == 2


def test_a_boards_json_has_the_stored_tasks(small, command):
    call = command("task", "list", "--scope", "WF-0001", "--json", "--root", small)
    assert json.loads(call.out)["tasks"] == json.loads(store(small).read_bytes())["tasks"]


def test_an_unreadable_store_is_never_an_empty_result(small, command):
    store(small, "WF-0002").write_text("{")
    for arguments in (["--grep", "rank"], ["--scope", "WF-0002"]):
        call = command("task", "list", "--root", small, *arguments)
        assert call.code == 1 and "tasks.json" in call.err


def test_ref_reads_the_commit_and_not_the_working_tree(small, command):
    Git.init(small).commit()
    calls = (["task", "list"], ["task", "list", "--scope", "search"], ["workflow", "status"], ["validate"])
    calls += (
        ["workflow", "status", "WF-0002"],
        ["workflow", "load", "WF-0002"],
        ["workflow", "load", "WF-0001"],
    )
    before = [command(*call, "--root", small) for call in calls]
    store(small, "WF-0002").write_text("{")
    assert [command(*call, "--ref", "HEAD", "--root", small) for call in calls] == before


def test_the_command_and_the_tables_agree_on_findings(small, command):
    with editing(store(small)) as content:
        content["events"][2]["at"] = "2020-01-01T00:00:00Z"
    project, printed = contextkit.load(small), json.loads(command("validate", "--json", "--root", small).out)
    assert printed == [finding.to_json() for finding in project.validate()]
    assert [found["code"] for found in printed].count("clock-skew") == project.tasks["clock_skew"].sum() == 1


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["validate"], ["pandas", "numpy", "networkx"]),
        (
            ["task", "list", "--scope", "WF-0001"],
            ["pandas", "contextkit.memory.loading.snapshot", "contextkit.writer"],
        ),
        (
            ["workflow", "status", "WF-0001"],
            ["pandas", "contextkit.memory.loading.snapshot", "contextkit.writer"],
        ),
    ],
)
def test_quick_commands_import_nothing_slow(small, arguments, unwanted):
    imports = imported_by(*arguments, "--root", small)
    assert "pydantic" in imports and not set(unwanted) & imports
