"""The context bundle holds what bears on a workflow today, and says what it left out."""

import json
import subprocess
import sys
from functools import partial

import pytest
from support import adr, modified_times, put

from contextkit.agents.bundle import load_bundle
from contextkit.memory.models.workflows import REQUIRED_CONTEXT
from contextkit.support.errors import ContextKitError, UsageError

WHEN = "2026-03-01T09:00:00.000Z"
OWNER = "contextkit/memory/operations/OP-0001-upkeep"
PACKAGE = f"{OWNER}/workflows/WF-0001-pumps"
INTENTS = {"primary": "IMPROVE"}


def change(root, path, **keys):
    put(root, path, json.loads((root / path).read_text()) | keys)


def package(root, folder, owner=None, status="working"):
    name = folder.rpartition("/")[2]
    ids = {"schemaVersion": 2, "workflowId": name[:7]}
    files = {
        "workflow.json": {
            "schemaVersion": 2,
            "id": name[:7],
            "slug": name[8:],
            "title": name[8:].title(),
            "objective": "Keep the water running",
            "owner": {"kind": "operation" if owner else "none", "id": owner},
            "scope": {"included": [], "excluded": []},
            "acceptance": [],
            "dependencies": [],
            "structure": {"mode": "workflow", "waves": []},
            "artifacts": {name: f"{name}.md" for name in ("prd", "spec", "decisions")}
            | {"reports": "reports/", "state": "workflow-state.json", "tasks": "pipeline/tasks.json"},
            "createdAt": WHEN,
            "updatedAt": WHEN,
        },
        "workflow-state.json": ids
        | {"revision": 0, "status": status, "phase": "ship", "activeTaskIds": [], "blockers": []}
        | {"qa": {"status": "pending", "evidenceRefs": []}, "lastReportRef": None}
        | {"startedAt": None, "updatedAt": WHEN, "completedAt": None},
        "context-manifest.json": ids | {"required": REQUIRED_CONTEXT, "optional": ["reports/"]},
        "pipeline/tasks.json": {"schemaVersion": 2, "scopeRef": name[:7], "revision": 0}
        | {"tasks": [], "events": []},
    }
    for file in ("prd.md", "spec.md", "decisions.md", "CONTINUATION-PROMPT.md"):
        files[file] = f"Text of {file}\n"
    for file, content in files.items():
        put(root, f"{folder}/{file}", content)


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "project"
    common = {"schemaVersion": 1, "uid": None, "title": "Upkeep", "slug": "upkeep", "valueIntents": INTENTS}
    operation = {"id": "OP-0001", "kind": "MAINTENANCE", "executionMode": "direct"}
    links = {"business": {"status": "suggested", "suggested": "BIZ-0001"}, "decisions": {"coverage": "none"}}
    put(root, f"{OWNER}/operation.json", common | operation | links)
    business = {"id": "BIZ-0001", "status": "draft", "kind": "FEATURE", "strategicFacet": "x", "growth": {}}
    rest = {"investment": {}, "workflows": {}, "decisions": {"status": "uncovered"}}
    approval = {"approval": dict.fromkeys(("actor", "revision", "approvedAt", "decision"))}
    put(root, "contextkit/memory/business/BIZ-0001-water/business.json", common | business | rest | approval)
    package(root, PACKAGE, "OP-0001")
    return root


def standings(bundle):
    return {decision["id"]: decision["standing"] for decision in bundle.decisions}


@pytest.fixture
def run(root, command):
    return partial(command, "workflow", "load", "WF-0001", "--root", root)


def test_the_bundle_is_the_declared_package_with_its_owner(root, run):
    result = run("--json")
    bundle = json.loads(result.out)
    assert result.code == 0
    assert list(bundle)[:8] == [
        *("dir", "definition", "state", "tasks", "manifest", "documents", "reports", "diagnostics")
    ]
    assert bundle["dir"] == PACKAGE
    assert bundle["definition"] == json.loads((root / PACKAGE / "workflow.json").read_text())
    assert bundle["documents"]["continuation"] == "Text of CONTINUATION-PROMPT.md\n"
    assert bundle["owner"]["record"]["title"] == "Upkeep"
    assert {finding["code"] for finding in bundle["diagnostics"]} == {
        "projection-drift",
        "missing-reports-folder",
    }
    assert str(root) not in result.out
    assert "Text of spec.md" in run().out


@pytest.mark.parametrize("name", [*REQUIRED_CONTEXT, "context-manifest.json", "../../operation.json"])
def test_a_missing_required_file_is_an_error(root, name):
    (root / PACKAGE / name).unlink()
    with pytest.raises(ContextKitError, match=f"{name.rpartition('/')[2]}: is missing"):
        load_bundle(root, "pumps")


def test_the_manifest_selects_the_documents(root):
    declared = {"required": [*REQUIRED_CONTEXT, "risks.md"], "optional": ["reports/", "absent.md"]}
    change(root, f"{PACKAGE}/context-manifest.json", **declared)
    put(root, f"{PACKAGE}/undeclared.md", "Private")
    with pytest.raises(ContextKitError, match=r"risks\.md: is missing"):
        load_bundle(root, "WF-0001")
    put(root, f"{PACKAGE}/risks.md", "\ufeffFrost")
    documents = load_bundle(root, "WF-0001").documents
    assert list(documents) == ["prd", "spec", "decisions", "continuation", "risks.md"]
    assert documents["risks.md"] == "Frost"


def test_only_accepted_decisions_govern_and_superseded_ones_stay_out(root, run):
    adr(root, "0001", "superseded", by="ADR-0002")
    adr(root, "0002", "accepted", context="platform", supersedes="ADR-0001")
    adr(root, "0003", "proposed")
    adr(root, "0004", "rejected")
    adr(root, "0005", "accepted", context="platform", governs="WF-0001")
    adr(root, "0006", "accepted", context="OP-0002")
    bundle = load_bundle(root, "WF-0001")
    assert standings(bundle) == {"ADR-0002": "governing", "ADR-0003": "open", "ADR-0005": "governing"}
    assert bundle.omitted == ["ADR-0001", "ADR-0004"]
    assert "Reasons of 0001" not in json.dumps(bundle.to_json())
    asked = load_bundle(root, "WF-0001", history=True)
    assert [d["id"] for d in asked.decisions if d["historical"]] == ["ADR-0001", "ADR-0004"]
    assert "## Decision: ADR-0001 (historical)" in run("--history").out


def test_a_half_finished_supersession_retires_the_old_decision_once_the_new_is_accepted(root):
    adr(root, "0001", "accepted")
    adr(root, "0002", "proposed", supersedes="ADR-0001")
    assert standings(load_bundle(root, "WF-0001")) == {"ADR-0001": "governing", "ADR-0002": "open"}
    adr(root, "0002", "accepted", supersedes="ADR-0001")
    assert standings(load_bundle(root, "WF-0001")) == {"ADR-0002": "governing"}


def test_a_plain_decision_counts_only_when_cited_and_not_superseded(root):
    for number, status in (("0001", "Accepted"), ("0002", "Superseded by 0001"), ("0003", "Accepted")):
        put(root, f"contextkit/memory/decisions/legacy/{number}-x.md", f"# X\n\n- **Status**: {status}\n")
    put(root, f"{PACKAGE}/decisions.md", "| ADR-0001 |\n| ADR-0002 |\n")
    assert standings(load_bundle(root, "WF-0001")) == {"ADR-0001": "legacy"}


def test_a_suggested_business_is_not_an_owner(root):
    adr(root, "0001", "accepted", context="BIZ-0001")
    bundle = load_bundle(root, "WF-0001")
    assert (bundle.business, bundle.decisions) == (None, [])
    change(root, f"{OWNER}/operation.json", business={"status": "confirmed", "id": "BIZ-0001"})
    bundle = load_bundle(root, "WF-0001")
    assert (bundle.business["id"], standings(bundle)) == ("BIZ-0001", {"ADR-0001": "governing"})


def test_completed_workflows_stay_out_unless_named_or_asked_for(root):
    package(root, "contextkit/memory/workflows/WF-0002-wells", status="done")
    package(root, "contextkit/memory/workflows/done/WF-0003-pipes")
    change(root, f"{PACKAGE}/workflow.json", dependencies=["WF-0002", "WF-0003"])
    bundle = load_bundle(root, "WF-0001")
    assert ([other["id"] for other in bundle.dependencies], bundle.omitted) == (["WF-0003"], ["WF-0002"])
    assert load_bundle(root, "WF-0001", history=True).dependencies[0]["historical"]
    assert [load_bundle(root, name).historical for name in ("wells", "pipes")] == [True, False]


def test_reports_are_listed_and_migration_records_are_historical(root):
    files = {
        "last.md": "Last",
        "qa/early.md": "Early",
        "migrated/3x-index.md": "Old",
        "shot.png": b"\x89\xff",
    }
    for name, content in files.items():
        put(root, f"{PACKAGE}/reports/{name}", content)
    change(root, f"{PACKAGE}/workflow-state.json", lastReportRef="reports/last.md")

    def reports(**options):
        return {r["ref"][8:]: r["content"] for r in load_bundle(root, "WF-0001", **options).reports}

    assert reports() == {"last.md": "Last", "qa/early.md": None, "shot.png": None}
    assert reports(all_reports=True) == {"last.md": "Last", "qa/early.md": "Early", "shot.png": None}
    assert reports(all_reports=True, history=True)["migrated/3x-index.md"] == "Old"


def test_preferences_come_as_recommendations(root):
    entry = {"key": "qa.depth", "value": "full", "scope": "project", "source": "explicit", "confidence": 1}
    entry |= {"firstSeenAt": WHEN, "lastConfirmedAt": None}
    store = {"schemaVersion": 1, "revision": 0, "preferences": [entry]}
    put(root, "contextkit/memory/preferences/owner-preferences.json", store)
    put(root, "contextkit/memory/preferences/personalization.md", "Be brief.")
    preferences = load_bundle(root, "WF-0001").preferences
    assert (preferences["authority"], preferences["guidance"]) == ("recommendation-only", "Be brief.")
    assert preferences["entries"][0]["value"] == "full"


@pytest.mark.parametrize("name", ["preferences/owner-preferences.json", "decisions/ADR-0001-choice.md"])
def test_an_unreadable_file_makes_the_bundle_incomplete_not_empty(root, run, name):
    put(root, f"contextkit/memory/{name}", "")
    result = run("--json")
    assert result.code == 1
    assert json.loads(result.out)["unreadable"] == [f"contextkit/memory/{name}"]
    assert name in result.err


@pytest.mark.parametrize(
    "name",
    [f"{PACKAGE}/prd.md", f"{PACKAGE}/reports/a.md", "contextkit/memory/preferences/personalization.md"],
)
@pytest.mark.parametrize(("target", "area"), [("../secret.md", "project"), (".env", "memory folder")])
def test_links_out_of_the_memory_folder_are_never_read(root, run, name, target, area):
    put(root, target, "Hidden words")
    put(root, name, "")
    (root / name).unlink()
    (root / name).symlink_to(root / target)
    result = run("--all-reports")
    assert result.code == 1
    assert f"leads out of the {area}" in result.err
    assert "Hidden words" not in result.out + result.err


def test_a_batch_has_no_bundle(root):
    store = {"schemaVersion": 2, "scopeRef": "OP-0001", "revision": 0, "tasks": [], "events": []}
    put(root, f"{OWNER}/batch/tasks.json", store)
    with pytest.raises(UsageError, match="is a batch"):
        load_bundle(root, "OP-0001")


def test_loading_writes_nothing_and_imports_neither_writer_nor_pandas(root):
    before = modified_times(root)
    code = (
        "import sys, contextkit.bundle as b; b.load_bundle(sys.argv[1], 'WF-0001');"
        "print({'pandas', 'contextkit.writer', 'contextkit.migration'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code, root], text=True).strip() == "set()"
    assert modified_times(root) == before


def test_a_project_written_by_the_node_program(corpus):
    bundle = load_bundle(corpus / "every-authority", "WF-0001")
    assert (bundle.owner["id"], standings(bundle)) == ("BIZ-0001", {"ADR-0002": "governing"})
    assert (bundle.diagnostics, len(bundle.preferences["entries"])) == ([], 2)


def test_line_ends_and_a_byte_order_mark_do_not_change_the_bundle(root):
    adr(root, "0001", "accepted")
    put(root, f"{PACKAGE}/reports/run.md", "One\nTwo\n")
    put(root, "contextkit/memory/preferences/personalization.md", "Be\nbrief\n")
    plain = load_bundle(root, "WF-0001", all_reports=True).to_json()
    for path in root.rglob("*.*"):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert load_bundle(root, "WF-0001", all_reports=True).to_json() == plain


def test_the_markdown_has_the_board_and_the_open_tasks_stories_and_the_rest_on_request(history, command):
    scope = history.workflow("Pay")
    scope.task("Take cards").move("working", note="Closed note").move(
        "testing", "done", evidence=["3 passed"]
    )
    scope.task("``` Refund", acceptance=["In full"]).move("working", "blocked", note="Waiting for the bank")
    short, full = (
        command("workflow", "load", "pay", "--root", history.root, *more).out for more in ([], ["--history"])
    )
    assert "````text\nWF-0001, revision 7\n" in short and "T-001  P2  Take cards" in short
    assert "In full" in short and "Waiting for the bank" in short
    assert ("Closed note" in short, "Closed note" in full) == (False, True)


def test_open_tasks_are_told_without_the_rules_about_tests(history):
    history.workflow("Pay").task("Refund", acceptance=["In full"]).move("working")
    command = ["-X", "importtime", "-m", "contextkit", "workflow", "load", "pay", "--root", history.root]
    call = subprocess.run([sys.executable, "-P", *command], capture_output=True, text=True, check=True)
    assert "- In full" in call.stdout and "backlog to working" in call.stdout
    assert "evidence.judge" in call.stderr and "evidence.proof" not in call.stderr


def test_the_placeholder_in_reports_is_not_listed(root):
    put(root, f"{PACKAGE}/reports/.gitkeep", "")
    assert load_bundle(root, "WF-0001").reports == []
