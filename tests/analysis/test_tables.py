import shutil

import pytest
from repositories import Git
from support import adr, editing, find, put

import contextkit
from contextkit import writer
from contextkit.analysis.tables import TABLE_NAMES
from contextkit.testing import junit

APPROVAL = {
    "actor": "human",
    "revision": 1,
    "approvedAt": "2026-01-07T10:00:00-03:00",
    "decision": "ADR-0003",
}
APPROVE = {"action": "approve", "fromStatus": "proposed", "toStatus": "confirmed", "actor": "human"}


@pytest.fixture(scope="module")
def full(small_original, tmp_path_factory):
    """The small project, with a row in every table."""
    root = shutil.copytree(small_original, tmp_path_factory.mktemp("full") / "project")
    with editing(find(root, "business.json")) as business:
        business |= {"approval": APPROVAL, "revisions": [APPROVE | {"at": APPROVAL["approvedAt"]}, 7]}
    with editing(find(root, "operation.json")) as operation:
        operation |= {"urgency": "high", "severity": 2}
    with editing(find(root, "WF-0002-*/workflow.json")) as workflow:
        workflow["structure"]["waves"] = [
            {"id": "W0", "title": "Build", "gate": "G"},
            {"id": "W1", "dependsOn": ["W0"]},
        ]
    adr(root, "0003", "accepted")
    for file in (find(root, "ADR-0001-*"), find(root, "ADR-0003-*")):
        file.write_text(file.read_text().replace("acceptedAt: a", "acceptedAt: 2026-01-07"))
    why = {"reason": "Checked", "actor": "lead"}
    revision = contextkit.load(root).scope("WF-0001").store.revision
    put(
        find(root, "WF-0001-*/workflow.json").parent,
        "reports/run.xml",
        junit(["sells"], skipped=["Visa works"]),
    )
    added = ["3 passed", "reports/run.xml"]
    writer.amend_task_evidence(root, "WF-0001", "T-001", add=added, expected_revision=revision, **why)
    writer.waive(root, "BATCH-0001", "broken-evidence", task_id="T-001", **why)
    writer.sign_off(root, "WF-0001", actor="lead")
    Git.init(root).commit("WF-0001/T-001")
    return contextkit.load(root)


def test_what_the_node_program_stores_about_owners_waves_and_decisions(full):
    business, change, approved = (
        full.businesses.iloc[0],
        full.business_changes.iloc[0],
        "2026-01-07 13:00:00+00:00",
    )
    assert (business["approved_by"], business["approval_decision"]) == ("human", "ADR-0003")
    assert (str(business["approved_at"]), business["status_changes"]) == (approved, 1)
    assert (str(change["at"]), change["from_status"], change["to_status"]) == (
        approved,
        "proposed",
        "confirmed",
    )
    assert full.operations.loc[0, ["urgency", "severity"]].tolist() == ["high", "2"]
    assert full.waves.fillna("-").to_numpy().tolist() == [
        ["WF-0002", "W0", "Build", (), "G"],
        ["WF-0002", "W1", "-", ("W0",), "-"],
    ]
    accepted = full.decisions.set_index("id")["accepted_at"].dropna()
    assert accepted.dt.day.to_dict() == {"ADR-0003": 7}
    past = full.as_of("2026-01-06")
    assert past.business_changes.empty and past.businesses["approved_by"].isna().all()


@pytest.mark.parametrize("name", [*TABLE_NAMES, "traceability", "portfolio"])
def test_a_table_has_the_same_columns_and_types_however_little_it_holds(full, tmp_path, name):
    (tmp_path / "contextkit/memory").mkdir(parents=True)
    assert len(full.table(name)) > 0
    for view in (contextkit.load(tmp_path), full.where(priority="P4"), full.as_of("2020-01-01")):
        assert view.table(name).dtypes.map(str).to_dict() == full.table(name).dtypes.map(str).to_dict()


def test_times_are_utc_and_categories_are_ordered(small_original):
    tasks = contextkit.load(small_original).tasks
    assert str(tasks["created_at"].dtype) == "datetime64[us, UTC]"
    assert tasks["cycle_time"].dtype.kind == "m"
    assert tasks.loc[tasks["priority"] < "P1", "scope"].tolist() == ["WF-0002"]


def test_changing_a_table_changes_no_figure(small_original):
    project = contextkit.load(small_original)
    before, tasks = project.summary(), project.tasks
    tasks.loc[:, "status"] = "cancelled"
    assert project.summary() == before


def test_a_project_and_a_workflow_describe_themselves(small_original):
    project = contextkit.load(small_original)
    assert "1 backlog, 1 blocked, 3 done" in repr(project)
    assert "not ready: open-tasks" in repr(workflow := project.workflow("search"))
    assert workflow.store.tasks[0].status == "blocked"
    assert "<img" not in workflow._repr_html_() and "&lt;img" in workflow._repr_html_()


def test_a_suggested_business_owns_nothing(small):
    with editing(find(small, "operation.json")) as operation:
        operation["business"] = {"status": "suggested", "suggested": "BIZ-0001"}
    project = contextkit.load(small)
    assert project.operations["confirmed_business"].isna().all()
    assert project.traceability()["business"].isna().all()
    portfolio = project.portfolio().set_index("owner")
    assert portfolio.loc["BIZ-0001", "with_operations"] == 0
    assert portfolio["tasks"].to_dict() == {"BIZ-0001": 0, "OP-0001": 2, "neutral": 3}


def test_one_scope_is_read_without_the_others(small):
    find(small, "WF-0001-*/workflow.json").write_text("{")
    project = contextkit.load(small, scope="WF-0002")
    assert (project.unreadable, set(project.tasks["scope"])) == ([], {"WF-0002"})
    with pytest.raises(contextkit.ContextKitError, match="only one scope"):
        project.table("decisions")


def test_the_root_is_found_from_below(small, monkeypatch):
    monkeypatch.chdir(put(small, "src/deep/file.txt", "").parent)
    assert len(contextkit.load().tasks) == 5


def test_the_authority_marker_is_followed(small):
    (small / "contextkit/generations").mkdir()
    (moved := small / "contextkit/generations/one").mkdir()
    (small / "contextkit/memory").rename(moved / "memory")
    digest = "sha256:" + "0" * 64
    marker = {
        "schemaVersion": 1,
        "kind": "contextdevkit-authority",
        "authority": "v4",
        "oldWriterFence": True,
    }
    marker |= {
        "revision": 1,
        "generationRoot": str(moved),
        "manifestHash": digest,
        "generationDigest": digest,
    }
    put(small, "contextkit/.contextdevkit-authority.json", marker)
    assert len(contextkit.load(small).tasks) == 5
    moved.rename(moved.with_name("elsewhere"))
    with pytest.raises(contextkit.ContextKitError, match="generationRoot"):
        contextkit.load(small)


def test_several_repositories_share_tables(small_original, sample_root):
    both = contextkit.load_many({"small": small_original, "sample": sample_root})
    assert both.tasks.groupby("project").size().to_dict() == {"sample": len(both["sample"].tasks), "small": 5}
    assert both.tasks["status"].dtype == both["small"].tasks["status"].dtype
    assert contextkit.load_many([small_original, sample_root]).tasks["project"].nunique() == 2
