"""The commands over the writer."""

import json
import shlex

import pytest
from support import imported_by


@pytest.fixture
def run(bench, command, monkeypatch):
    """Runs a command line in the project, and gives its output; standard error if it is to fail."""
    monkeypatch.chdir(bench.memory)

    def call(line, exit_code=0):
        code, out, err = command(*shlex.split(line))
        assert code == exit_code, err
        return json.loads(out) if "--json" in line else err if exit_code else out

    return call


def test_a_whole_lifecycle(run, bench):
    scope = "--scope demo --expect-revision"
    assert "Added T-001" in run(f"task add 0007 --acceptance '[a] handles 1,000 rows' --touch src {scope} 0")
    run(f"task update T-001 --priority P0 --clear touch {scope} 1")
    run(f"task move T-001 working {scope} 2")
    run(f"task move T-001 testing --note 1e3 --actor ana --event-id e1 {scope} 3")
    assert "--evidence" in run(f"task move T-001 done {scope} 4", 1)
    assert run(f"task move T-001 done --evidence ci:1 --json {scope} 4")["revision"] == 5
    board = run("task list --scope WF-0001 --json")
    assert (board["revision"], board["tasks"]) == (5, json.loads(bench.store.read_bytes())["tasks"])
    assert [board["tasks"][0][key] for key in ("title", "acceptance", "touchHints")] == [
        "0007",
        ["[a] handles 1,000 rows"],
        [],
    ]
    for revision in range(8):
        run(f"workflow advance demo --expect-revision {revision}")
    (bench.folder / "reports" / "final.md").write_text("Text")
    receipt = "--qa passed --evidence ci:9 --report reports/final.md --expect-revision 8"
    assert "Moved to contextkit/memory/workflows/done/" in run(f"workflow complete demo {receipt}")
    status = run("workflow status demo --json")
    assert (status["status"], status["revision"], status["taskRevision"]) == ("done", 9, 5)
    assert run("workflow load demo --json")["state"]["status"] == "done"
    bench.folder.rename(bench.memory / "workflows" / bench.folder.name)
    assert "disagrees with its status" in run("workflow status")
    actions = [run(f"workflow done-move demo --json {flag}")["action"] for flag in ("", "--apply", "--apply")]
    assert actions == ["dry-run", "applied", "noop"]
    assert "is in backlog" in run(f"task reject T-001 'Fails when empty' {scope} 5")
    assert run("workflow reopen demo --json")["changed"] is False
    bench.assert_sound()


def test_create_list_and_sync(run, bench):
    made = run("workflow create shop --title Shop --acceptance Fast --include api --wave Build --json")
    assert [entry["title"] for entry in run("workflow status --json")] == ["demo", "Shop"]
    bench.add("Two\nlines \x1b[31m")
    bench.add("Later", depends_on=["T-001"])
    assert run("task list --scope demo").splitlines() == [
        "WF-0001, revision 2",
        "",
        "backlog (2)",
        "  T-001  P2  Two lines \\x1b[31m",
        "  T-002  P2  Later  (waits for T-001)",
    ]
    (bench.root / made["path"] / "index.md").unlink()
    assert run("sync --json") == {"written": [f"{made['path']}/index.md"], "problems": []}


def test_exit_codes(run, bench):
    run("task add x --scope demo", 2)
    run("task add x --scope nowhere --expect-revision 0", 2)
    run("task move T-001 review --scope demo --expect-revision 0", 2)
    run("task update T-001 --scope demo --expect-revision 0", 2)
    assert "no task 'T-001'" in run("task move T-001 working --scope demo --expect-revision 0", 1)
    assert "is at revision 0" in run("task add x --scope demo --expect-revision 1", 3)
    bench.lock.mkdir()
    assert "an unknown process" in run("task add x --scope demo --expect-revision 0 --wait 0", 3)
    assert "Removed" in run("unlock --scope demo")
    bench.store.write_text("{")
    for line in ("task list --scope demo", "workflow status demo", "sync"):
        assert "tasks.json:1: is not valid JSON" in run(line, 1)


def test_done_move_says_where_it_kept_an_edited_file(bench, command):
    bench.conclude()
    bench.complete()
    bench.folder.rename(bench.memory / "workflows" / "WF-0001-demo")
    (bench.folder / "index.md").write_text("My own notes")
    assert command("workflow", "done-move", "demo", "--root", bench.root).err == ""
    assert "index.edited-" in command("workflow", "done-move", "demo", "--apply", "--root", bench.root).err


def test_task_move_imports_no_heavy_library(bench):
    bench.add()
    options = ["--scope", "demo", "--expect-revision", "1", "--root", bench.root]
    modules = imported_by("task", "move", "T-001", "working", *options)
    assert not {"contextkit.evidence", "contextkit.memory.models.runs"} & set(modules)
    imported = {name.partition(".")[0] for name in modules}
    heavy = {"pandas", "numpy", "plotly", "networkx", "IPython", "ipykernel", "nbformat", "papermill"}
    assert "pydantic" in imported
    assert [name for name in imported if name in heavy or name.startswith("jupyter")] == []


@pytest.mark.parametrize(
    "line",
    [
        "task add x --priority P9 --scope demo --expect-revision 0",
        "business create x --kind HOBBY",
        "operation create x --mode later",
        "operation create x --intent REST",
        "prefs set qa.depth x --source dream --expect-revision 0",
        "workflow create x --owner OP-0009",
        "batch create --owner OP-0009",
        *(f"workflow {verb} BATCH-0001" for verb in ("status", "load", "advance", "reopen", "done-move")),
    ],
)
def test_a_wrong_call_exits_2_and_changes_nothing(run, bench, line):
    run("batch create chores")
    before = bench.tree()
    run(line, 2)
    assert bench.tree() == before


@pytest.mark.parametrize(
    "line",
    [
        "business create x --kind FEATURE",
        "operation create x",
        "operation link OP-0001 BIZ-0001",
        "operation unlink OP-0001",
        "batch create x",
        "init",
        "prefs set qa.depth x --expect-revision 0",
        "prefs confirm qa.depth --expect-revision 0",
        "prefs reset --expect-revision 0",
        "migrate --apply",
        "migrate --undo",
    ],
)
def test_every_change_takes_a_deadline_for_its_lock(run, bench, line):
    locks = ("memory/.project.lock", "memory/preferences/owner-preferences.json.lock")
    for folder in (*locks, "pipeline/backlog", "migration-3x"):
        (bench.memory.parent / folder).mkdir(parents=True)
    (bench.memory.parent / "pipeline" / "backlog" / "001-card.md").write_text("A card")
    assert "waited 0 seconds" in run(f"{line} --wait 0", 3)
    assert len(run("unlock --json")["removed"]) == len(locks)


@pytest.mark.parametrize("scope", ["demo", "BATCH-0001", "OP-0001"])
def test_a_foreign_lock_is_reported_with_the_command_that_breaks_it(run, bench, scope):
    run("batch create chores")
    run("operation create pumps --mode batch")
    (store,) = (bench.root / run(f"task list --scope {scope} --json")["path"]).rglob("tasks.json")
    store.with_name("tasks.json.lock").mkdir()
    add = f"task add x --scope {scope} --expect-revision 0 --wait 0"
    assert "Removed" in run(run(add, 3).split("`")[1].removeprefix("contextkit "))
    run(add)
