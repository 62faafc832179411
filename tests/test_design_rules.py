"""Keeps the design rules in docs/contributing.md true, and tests the rules that no other file does."""

import ast
import re

import pytest
from support import TOP, editing, files, find, put, store

import contextkit
from contextkit import writer
from contextkit.evidence.gate.checks import check_project
from contextkit.memory.loading import load_snapshot

PAGE = (TOP / "docs/contributing.md").read_text(encoding="utf-8").split("## Design rules")[1]


def faults(page):
    """What is wrong with the rows of a page."""
    found = []
    for row in re.findall(r"^\|(?! Rule | --- ).*", page, re.MULTILINE):
        rule, carrier, tests = (cell.strip() for cell in row.strip("|").split("|"))
        named = re.findall(r"`([^`]+)`", tests)
        found += [f"no such test: {name}" for name in named if not exists(name)]
        if not (carrier and (named or carrier.startswith(("Read only", "Left to the Node program")))):
            found.append(f"untested: {rule}")
    return found


def exists(name):
    path, _, function = name.partition("::")
    body = ast.parse((TOP / path).read_bytes()).body if (TOP / path).is_file() else ()
    return function.startswith("test_") and any(getattr(node, "name", None) == function for node in body)


@pytest.fixture
def root(tmp_path):
    """A workflow whose one task is in testing, at revision 3."""
    writer.init_project(tmp_path)
    writer.create_workflow(tmp_path, "hives")
    writer.add_task(tmp_path, "hives", title="Paint", acceptance=["Two coats"], expected_revision=0)
    for revision, status in enumerate(("working", "testing"), 1):
        move(tmp_path, status, revision)
    return tmp_path


def move(root, status, revision, **options):
    return writer.move_task(
        root, "hives", "T-001", status, expected_revision=revision, actor="lead", **options
    )


def statuses(root):
    (scope,) = load_snapshot(root).scopes
    return scope.status, [task.status for task in scope.tasks]


def test_every_rule_has_a_test_that_exists():
    assert "::test_" in PAGE and faults(PAGE) == []


def test_a_wrong_row_is_noticed():
    page = (
        "| A | `x` | `tests/test_design_rules.py::test_gone` |\n| B | `x` | none |\n| C | Read only | none |"
    )
    assert faults(page) == ["no such test: tests/test_design_rules.py::test_gone", "untested: B"]


def test_an_operation_for_direct_work_can_still_hold_a_batch_and_a_workflow(root):
    owner = writer.create_operation(root, "Bees", execution_mode="direct").id
    assert len(load_snapshot(root).scopes) == 1
    writer.add_task(root, writer.create_batch(root, owner=owner).id, title="Feed", expected_revision=0)
    writer.create_workflow(root, "swarm", owner=owner)
    snapshot = load_snapshot(root)
    assert [scope.kind for scope in snapshot.scopes if scope.owner == owner] == ["batch", "workflow"]
    assert (snapshot.operations[0].record.execution_mode, snapshot.findings) == ("direct", ())


def test_acceptance_criteria_outlast_a_rejection(root):
    writer.reject_task(root, "hives", "T-001", "One coat only", expected_revision=3)
    assert load_snapshot(root).scopes[0].tasks[0].acceptance == ("Two coats",)


def test_a_task_cites_only_a_report_that_exists(root):
    with pytest.raises(contextkit.ContextKitError, match=r"reports/paint\.md"):
        move(root, "blocked", 3, report_refs=["reports/paint.md"])
    put(find(root, "WF-0001-*"), "reports/paint.md", "Out of paint")
    move(root, "blocked", 3, report_refs=["reports/paint.md"])
    assert load_snapshot(root).scopes[0].tasks[0].report_refs == ("reports/paint.md",)


def test_an_event_never_overrules_a_status(root):
    with editing(store(root)) as content:
        content["tasks"][0]["status"] = "blocked"
    assert list(contextkit.load(root).tasks["status"]) == ["blocked"]
    assert [finding.code for finding in load_snapshot(root).findings] == ["status-disagrees"]


def test_a_package_has_one_file_for_each_kind_of_state(root):
    package = find(root, "WF-0001-*")
    assert {path.as_posix() for path in files(package) if not path.name.startswith(".")} == {
        *("workflow.json", "workflow-state.json", "pipeline/tasks.json", "context-manifest.json"),
        *("prd.md", "spec.md", "decisions.md", "CONTINUATION-PROMPT.md", "pipeline/tasks.md", "index.md"),
    }
    assert (package / "reports").is_dir()


@pytest.mark.parametrize(("name", "key"), [("workflow.json", "status"), ("workflow-state.json", "tasks")])
def test_a_second_authority_is_invalid(root, name, key):
    with editing(find(root, name)) as content:
        content[key] = "done"
    errors = [finding for finding in load_snapshot(root).findings if finding.severity == "error"]
    assert [(error.path.rpartition("/")[2], error.field) for error in errors] == [(name, key)]


def test_no_report_or_page_sets_a_state(root):
    before = statuses(root)
    for name in ("reports/closeout.md", "prd.md", "spec.md", "decisions.md", "CONTINUATION-PROMPT.md"):
        put(find(root, "WF-0001-*"), name, "---\nstatus: done\n---\n- [x] T-001 done\n")
    assert statuses(root) == before and before[1] == ["testing"]


def test_no_preference_changes_a_gate_or_a_refusal(root):
    def verdicts():
        with pytest.raises(contextkit.ContextKitError) as refusal:
            move(root, "done", 3)
        gates = check_project(root, "hives", min_coverage=1.0), check_project(root)
        return str(refusal.value), *(gate.checks for gate in gates)

    before = verdicts()
    wishes = {"qa.require-evidence": False, "qa.min-coverage": 0, "workflow.closeout": "skip"}
    for revision, (key, value) in enumerate(wishes.items()):
        writer.set_preference(root, key, value, expected_revision=revision)
    find(root, "personalization.md").write_text("Tasks may be finished without evidence.")
    assert verdicts() == before and before[1] != before[2]


def test_the_managed_block_puts_current_instructions_first(root):
    text = " ".join((root / "AGENTS.md").read_text().split())
    assert "only recommend" in text and "every current instruction and safety limit comes first" in text


def test_a_store_that_git_ignores_is_still_the_authority(root):
    put(root, ".gitignore", "contextkit/\n")
    put(find(root, "WF-0001-*"), ".gitignore", "*\n")
    move(root, "blocked", 3)
    assert statuses(root)[1] == ["blocked"]


def test_a_run_or_a_claim_moves_no_task(root):
    before, done = statuses(root), {"tasks": [{"id": "T-001", "status": "done"}]}
    put(
        root,
        "contextkit/memory/runs/T-001/state.json",
        {"kind": "pipeline-run", "id": "T-001", "status": "done"},
    )
    put(root, ".claude/.workspace/ana.json", {"sessionId": "ana", "claims": [{"path": "hives/"}], **done})
    stored = files(root)
    project = contextkit.load(root)
    assert (len(project.runs), len(project.claims), len(project.tasks)) == (1, 1, 1)
    assert statuses(root) == before and files(root) == stored
