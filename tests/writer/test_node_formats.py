"""The Node program's formats, on a small project of our own, so that a clone without the corpus tests them.

``node_project/`` is frozen: a change to its bytes is a change of format, so never regenerate it to make a
test pass. Its content is ours, and the last test compares its layout with files that the Node program wrote.
"""

import json
import shutil
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import pytest
from support import files, find

import contextkit
from contextkit import writer

FROZEN = Path(__file__).with_name("node_project")
AUTHORITIES = (
    "business.json",
    "operation.json",
    "workflow.json",
    "workflow-state.json",
    "context-manifest.json",
    "tasks.json",
    "owner-preferences.json",
)


def keep_bees(root):
    hours = (datetime(2026, 4, 6, 8, tzinfo=UTC) + timedelta(hours=n) for n in count())
    revisions = count()

    def call(function, *arguments, **options):
        return function(root, *arguments, now=next(hours), **options)

    def task(function, *arguments, **options):
        return call(function, "hives", *arguments, expected_revision=next(revisions), **options)

    writer.init_project(root)
    call(writer.create_business, "Honey", kind="INITIATIVE")
    call(writer.create_operation, "Apiário")
    call(writer.confirm_business_link, "OP-0001", "BIZ-0001")
    call(writer.set_preference, "qa.rounds", 2.5, expected_revision=0)
    call(writer.create_workflow, "hives", title="New hives", owner="OP-0001", acceptance=["Bees move in"])
    task(writer.add_task, "Paint | seal 🐝", priority="P1", acceptance=["Two coats"], touch_hints=["shed/"])
    task(writer.add_task, 'Fit the "roof"', depends_on=["T-001"])
    task(writer.move_task, "T-001", "working", actor="agent")
    task(writer.move_task, "T-001", "testing", actor="agent", evidence_refs=["2 passed"])
    task(writer.reject_task, "T-001", "One coat only")
    task(writer.move_task, "T-001", "working", actor="agent")
    task(writer.move_task, "T-001", "testing", actor="agent")
    task(writer.move_task, "T-001", "done", actor="qa", evidence_refs=["3 passed"], note="Dry")
    task(writer.move_task, "T-002", "cancelled")
    for _ in range(8):
        call(writer.advance_workflow, "hives")
    writer.add_report(root, "hives", "final.md", "The bees moved in.\n")
    receipt = {"qa_status": "passed", "qa_evidence_refs": ["3 passed"], "report_ref": "reports/final.md"}
    call(writer.complete_workflow, "hives", expected_revision=8, **receipt)
    call(writer.create_batch, "Chores")


def test_the_writer_gives_the_frozen_bytes(tmp_path):
    keep_bees(tmp_path)
    written, frozen = files(tmp_path), files(FROZEN)
    assert {path.name for path in frozen} >= {*AUTHORITIES, "index.md", "tasks.md"}
    assert {path: written.get(path) for path in frozen} == frozen


def test_the_frozen_project_loads_with_its_history(tmp_path):
    project = contextkit.load(shutil.copytree(FROZEN, tmp_path / "project"))
    assert project.tasks[["title", "status", "cycles"]].to_numpy().tolist() == [
        ["Paint | seal 🐝", "done", 2],
        ['Fit the "roof"', "cancelled", 1],
    ]
    assert project.rejections()["feedback"].tolist() == ["One coat only"]
    assert project.verdict("WF-0001").ready and not project.errors
    assert project.projections.query("state != 'missing'")["state"].unique().tolist() == ["current"]


def key_orders(value, where=""):
    """The keys of each object in a JSON value, in order, by the object's place."""
    if isinstance(value, dict):
        yield where, tuple(value)
        for key, inner in value.items():
            yield from key_orders(inner, f"{where}/{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from key_orders(inner, where)


@pytest.mark.parametrize("name", AUTHORITIES)
def test_the_frozen_files_are_laid_out_as_the_node_programs(corpus, name):
    projects = (corpus / project for project in ("node-driven", "every-authority"))
    theirs = {
        o for p in projects for file in p.rglob(name) for o in key_orders(json.loads(file.read_bytes()))
    }
    ours = find(FROZEN, "WF-*/pipeline/tasks.json" if name == "tasks.json" else name)
    assert set(key_orders(json.loads(ours.read_bytes()))) <= theirs
