"""Every built-in notebook, on projects and views that hold very little."""

import ast
import re
from datetime import date

import nbformat
import pytest
from support import HOSTILE, TOP, editing, find, store

from contextkit import writer

ALL = sorted(path.stem for path in TOP.glob("notebooks/*.ipynb"))
NAMES = [name for name in ALL if name != "release"]  # That needs git, and has tests of its own.
REPORTS = [name for name in NAMES if name != "explore"]


@pytest.fixture
def shown(run):
    def call(*arguments, **parameters):
        text = run(*arguments, **parameters).everything
        assert not re.search(
            r"[ >]nan\b|NaT|<NA>|&lt;NA|\b1 (task|workflow|scope|file)s\b|is in working", text
        )
        assert '"output_type": "stream"' not in text  # Such as a warning.
        return text

    return call


@pytest.mark.parametrize("name", ALL)
def test_cells_are_thin_and_use_the_public_api(name):
    notebook = nbformat.read(TOP / f"notebooks/{name}.ipynb", as_version=4)
    code = ast.parse("\n".join(cell.source for cell in notebook.cells if cell.cell_type == "code"))
    nodes = list(ast.walk(code))
    assert not any(isinstance(node, ast.For | ast.FunctionDef | ast.ClassDef) for node in nodes)
    assert not any(isinstance(node, ast.Attribute) and node.attr.startswith("_") for node in nodes)
    assert {node.module for node in nodes if isinstance(node, ast.ImportFrom)} <= {"contextkit", "datetime"}


@pytest.mark.parametrize("name", NAMES)
def test_an_empty_project_has_nothing_to_measure(history, shown, name):
    text = shown(name, history.root)
    assert "nothing to measure" in text.lower()
    assert "plotly" not in text and "<tbody>\\n</tbody>" not in text


@pytest.mark.sweep
@pytest.mark.parametrize("name", NAMES)
def test_a_project_as_it_grows(history, shown, name):
    def check():
        return shown(name, history.root, now=history.now.isoformat())

    scope = history.workflow("Tiny")
    check()
    first = scope.task("One")
    scope.task("Two", depends_on=[first.id])
    check()
    for status in ("working", "testing", "backlog", "working", "testing", "done"):
        first.move(status, at=history.now if status == "done" else None)
        check()
    find(history.root, "workflow-state.json").write_text("{")
    assert "incomplete" in check().lower()


@pytest.mark.sweep
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("moment", ["March 7", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_times_that_are_vague_or_far_away(small, shown, name, moment):
    with editing(store(small)) as content:
        content["tasks"][0]["createdAt"] = content["tasks"][0]["updatedAt"] = moment
        content["events"][2]["at"] = content["events"][3]["at"] = moment
    assert "WF-0001" in shown(name, small, scope="WF-0001", timezone="Asia/Tokyo")


@pytest.mark.sweep
@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "view",
    [
        {"scope": "BATCH-0001", "priority": "P4"},
        {"owner": "neutral", "since": "2026-09-01", "until": "2026-09-02"},
        {"scope": "WF-0001", "as_of": "2026-08-20"},
        {"owner": "OP-0002", "priority": "P0", "as_of": "2026-01-01"},
    ],
    ids=lambda view: "-".join(view),
)
def test_narrow_views_of_the_sample(sample_root, shown, name, view):
    assert "Error" not in shown(name, sample_root, now="2026-10-01", **view)


@pytest.mark.parametrize("name", REPORTS)
def test_unreadable_is_never_worded_as_empty_or_fine(history, shown, name):
    history.workflow("Only").task("One").finish()
    store(history.root).write_text("{")
    text = shown(name, history.root)
    assert "This report is incomplete" in text
    fine = (
        "ck-good",
        "ck-none",
        "No task is done.",
        "No edit was found",
        "There is nothing to list.",
        "Nothing needs",
    )
    assert not [words for words in fine if words in text]


@pytest.mark.parametrize("name", NAMES)
def test_users_text_stays_text(small_original, run, name):
    executed = run(name, small_original, scope="WF-0002" if name == "closeout" else None, since="2026-01-01")
    html = "".join(map(executed.html, executed.outputs))
    assert "<img" not in html and "</script>" not in html and 'href="javascript' not in html
    assert name in ("evidence-coverage", "projection-drift") or HOSTILE[-15:] in html


def test_drift_of_the_past_is_unknown_and_not_none(small_original, run):
    executed = run("projection-drift", small_original, as_of="2026-01-06")
    for cell in ("conclusion", "states", "repairs", "edits", "misplaced", "files"):
        assert "not known" in executed[cell], cell


def test_the_digest_counts_its_own_period(history, run):
    scope = history.workflow("Shop")
    scope.task("Old").move("working", "testing").reject("Before").finish()
    late = scope.task("New", at="2026-01-14T09:00Z").move("working", "testing").reject("Within")
    late.move("working", "blocked", note="Waits for keys")
    executed = run("digest", history.root, now="2026-01-15")
    assert "Rejections: 1 (1 in the period before)" in executed["conclusion"]
    assert "Finished: 0 (1 in the period before)" in executed["conclusion"]
    assert "Within" in executed["rejected"] and "Before" not in executed["rejected"]
    assert "Waits for keys" in executed["attention"]
    assert executed["finished"] == "There is nothing to list."


def test_the_chosen_workflow_narrows_all_of_explore_but_its_list(small_original, run):
    executed = run("explore", small_original, scope="WF-0002", now="2026-01-20", timezone="Asia/Tokyo")
    assert "WF-0001" in executed["scopes"] and "WF-0002" in executed["stuck"]
    others = [
        cell for cell, outputs in executed.outputs.items() if cell != "scopes" and "WF-0001" in str(outputs)
    ]
    assert others == []
    assert executed["worst-tasks"] == "There is nothing to list."


def test_explore_says_that_a_workflow_did_not_exist_yet(small_original, run):
    executed = run("explore", small_original, scope="WF-0002", as_of="2026-01-05T11:00Z")
    for cell in ("project", "stuck", "finish", "ready"):
        assert "WF-0002 did not exist yet" in executed[cell], cell


def test_the_digest_shows_a_waiver_with_its_end(history, run):
    history.workflow("Shop").task("One").finish(evidence=["reports/gone.md"])
    terms = {"task_id": "T-001", "reason": "Disk lost", "actor": "lead", "until": date(2026, 3, 1)}
    writer.waive(history.root, "WF-0001", "broken-evidence", now=history.tick(), **terms)
    executed = run("digest", history.root, now="2026-01-15")
    assert "1 waiver in force" in executed["conclusion"] and ">2026-03-01<" in executed.html("waivers")


def test_flow_names_the_tasks_that_its_figures_leave_out(history, run):
    history.workflow("Shop").task("Jumped").finish()
    with editing(store(history.root)) as content:
        content["events"] = []
    executed = run("flow", history.root, now="2026-01-15")
    assert "Jumped" in executed["left-out"] and "WF-0001 T-001" in executed["basis"]
