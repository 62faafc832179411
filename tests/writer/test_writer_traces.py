"""Replays recordings of the Node program, and checks our better result where it is weak."""

import json
import re
from datetime import datetime
from pathlib import Path

import pytest

from contextkit import ContextKitError, RevisionConflict, writer
from contextkit.memory.loading import find_layout, load_snapshot
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.projections.prose import OWN_PROSE
from contextkit.support.errors import LockBusy, UsageError

GROUPS = (
    "add",
    "batch",
    "idempotent",
    "move",
    "reject",
    "stale",
    "store",
    "sync",
    "text",
    "update",
    "workflow",
)
RENDERING = {f"workflow.{verb}" for verb in ("create", "render", "advance", "complete", "reopen")}
EXTRA = re.compile(r"/reports/(\.gitkeep|qa-receipt-r\d+\.md)$|\.edited-\w+\.md$")
EDITED = ("sync-projection", "workflow-render")
ERRORS = {
    "stale_revision": RevisionConflict,
    "locked": LockBusy,
    "invalid_store": InvalidAuthority,
    "invalid_package": InvalidAuthority,
}


def snake(arguments):
    return {re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", key): value for key, value in arguments.items()}


def write(root, files):
    for name, text in files.items():
        text = re.sub(r"<<fixed:(.+)>>\n", lambda mask: OWN_PROSE[mask[1]], text)
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def read(root):
    files = {p.relative_to(root).as_posix(): p.read_bytes().decode() for p in root.rglob("*") if p.is_file()}
    for block, own in OWN_PROSE.items():
        files = {name: text.replace(own, f"<<fixed:{block}>>\n") for name, text in files.items()}
    return {name: text for name, text in files.items() if not EXTRA.search(name)}


def run(root, step):
    operation, arguments = step["op"], snake(step["args"])
    if operation == "file.write":
        return write(root, {arguments["path"]: arguments["text"]})
    arguments |= {"now": datetime.fromisoformat(step["now"]), "wait": 0}
    if operation == "workflow.create":
        return writer.create_workflow(root, **arguments.pop("scope", {}), **arguments)
    scope = arguments.pop("ref", None) or arguments.pop("scope")
    if operation.startswith("task."):
        store = find_scope(find_layout(root), scope).store
        arguments.setdefault("expected_revision", store.revision if store else 0)
        if operation != "task.add":
            arguments.update(task_id=arguments.pop("id"), **snake(arguments.pop("set", {})))
    noun, verb = operation.split(".")
    name = {"sync": "sync", "render": "sync", "done_move": "done_move"}.get(verb, f"{verb}_{noun}")
    return getattr(writer, name)(root, scope, **arguments)


def attempt(root, step):
    """The refusal of a step, if any. A refusal must change nothing."""
    before = read(root)
    try:
        run(root, step)
    except ContextKitError as error:
        assert read(root) == before
        return error
    return None


def replay(root, trace):
    expected = dict(trace["before"])
    write(root, expected)
    for number, step in enumerate(trace["steps"]):
        where = f"{trace['name']}, step {number}"
        error = attempt(root, step)
        assert ("refused" if error else "ok") == step["outcome"], f"{where}: {error}"
        if isinstance(error, writer.Refused):
            assert error.reason == step["reason"], where
        elif error:
            assert isinstance(error, ERRORS.get(step["reason"], UsageError)), where
        expected = {name: text for name, text in (expected | step["after"]).items() if text is not None}
        found = read(root)
        assert trace["name"] in EDITED or not list(root.rglob("*.edited-*")), where
        assert found.keys() == expected.keys(), where
        for name, text in expected.items():
            is_refreshed = Path(name).name in ("index.md", "CONTINUATION-PROMPT.md")
            if not is_refreshed or (step["op"] in RENDERING and not error):
                assert found[name] == text, f"{where}: {name}"


@pytest.fixture
def traces(corpus):
    return {path.stem: json.loads(path.read_bytes()) for path in sorted((corpus / "traces").glob("*.json"))}


@pytest.fixture
def quirk(traces, tmp_path):
    """Runs a quirk's steps, and gives each one's reason for refusal."""

    def reasons(name):
        trace = traces[f"quirk-{name}"]
        write(tmp_path, trace["before"])
        errors = [attempt(tmp_path, step) for step in trace["steps"]]
        assert [f for f in load_snapshot(tmp_path).findings if f.severity == "error"] == []
        return [error and error.reason for error in errors]

    return reasons


@pytest.mark.parametrize("group", GROUPS)
def test_traces_replay_with_the_same_outcomes_and_bytes(group, traces, tmp_path):
    names = [name for name in traces if name.startswith(f"{group}-")]
    assert names
    for name in names:
        replay(tmp_path / name, traces[name])


def test_no_trace_is_left_out(traces):
    assert {name.partition("-")[0] for name in traces} == {*GROUPS, "quirk"}
    assert sum(name.startswith("quirk-") for name in traces) == 6


def test_advance_with_a_missing_report_is_refused_and_the_package_goes_on(quirk):
    assert quirk("dangling-advance-report") == ["bad_report", None]


def test_move_with_a_missing_report_is_refused_and_the_package_goes_on(quirk):
    assert quirk("dangling-task-report") == ["bad_report", None]


def test_a_new_dependency_cycle_is_refused(quirk):
    assert quirk("dependency-cycle") == ["bad_dependency", None]


def test_a_completed_workflow_gains_no_open_task(quirk):
    assert quirk("done-workflow-mutable") == ["wrong_status", "wrong_status", None]


def test_evidence_of_an_earlier_test_run_does_not_finish_a_task(quirk):
    assert quirk("old-evidence") == [None] * 5 + ["evidence_required"]


def test_blank_feedback_reopens_nothing_and_a_rejection_can_be_repeated(quirk, tmp_path):
    assert quirk("reject-partial") == ["invalid_input", None, None]
    (scope,) = load_snapshot(tmp_path).scopes
    assert (scope.status, scope.place.in_done) == ("working", False)
    assert [event.id for event in scope.events if event.is_rejection] == ["qa-1"]


def test_what_the_node_program_leaves_after_each_quirk_can_be_written(traces, tmp_path):
    for name in (name for name in traces if name.startswith("quirk-")):
        files = dict(traces[name]["before"])
        for step in traces[name]["steps"]:
            files |= step["after"]
        write(tmp_path / name, {path: text for path, text in files.items() if text is not None})
        (scope,) = load_snapshot(tmp_path / name).scopes
        revision = scope.store.revision
        result = writer.add_report(tmp_path / name, "demo", "later.md", "Text")
        assert result.changed
        if scope.tasks:
            result = writer.update_task(
                tmp_path / name, "demo", "T-001", expected_revision=revision, title="New"
            )
            assert result.revision == revision + 1
