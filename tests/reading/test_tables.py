import pytest
from support import editing, find, put

import contextkit
from contextkit.tables import TABLE_NAMES


@pytest.mark.parametrize("name", [*TABLE_NAMES, "traceability", "portfolio"])
def test_a_table_has_the_same_columns_and_types_however_little_it_holds(small_original, tmp_path, name):
    (tmp_path / "contextkit/memory").mkdir(parents=True)
    full = contextkit.load(small_original)
    assert len(full.table(name)) > 0
    for view in (contextkit.load(tmp_path), full.where(priority="P4"), full.as_of("2020-01-01")):
        assert view.table(name).dtypes.to_dict() == full.table(name).dtypes.to_dict()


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
