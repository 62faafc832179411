"""What 3.x workflow folders become."""

import json

import pytest

from contextkit.agents.bundle import load_bundle
from contextkit.migration import migrate

PNG = b"\x89PNG\r\n\x1a\n\xff\x00"


def test_a_continuation_prompt_is_kept_and_rendered_anew(old):
    old.put(f"{old.workflow()}/CONTINUATION-PROMPT.md", "Go on sowing")
    old.migrated()
    assert old.read("WF-0001", "reports/migrated/3x-CONTINUATION-PROMPT.md") == "Go on sowing"
    bundle = load_bundle(old.root, "WF-0001")
    assert bundle.documents["continuation"].startswith("# Continue WF-0001")
    assert (bundle.documents["prd"], bundle.diagnostics) == ("Grow beans\n", [])
    assert "had no spec.md" in bundle.documents["spec"]
    assert [report["ref"] for report in bundle.reports] == ["reports/migrated/T-W1-T1.md"]


def test_images_and_names_with_two_dots_are_kept(old):
    folder = old.workflow()
    for path in ("memory/sessions/bed..png", f"{folder}/reports/v1..v2.png"):
        old.put(path, PNG)
    old.card("001", name="001-wait..what")
    assert len(old.migrated()) == 2
    for path in ("sessions/bed..png", "workflows/WF-0001-seeds/reports/v1..v2.png"):
        assert (old.platform / "memory" / path).read_bytes() == PNG


def test_objectives_ownership_and_gates_are_kept(old):
    task = {"id": "A", "objective": "Fill the tray", "ownership": {"allowedPaths": ["tray/**"]}}
    old.workflow(
        tasks=[task, {"id": "B", "dependsOn": ["A"], "acceptance": ["Wet", "Wet", " "]}], gates=["G1"]
    )
    tasks = old.migrated()
    assert tasks["WF-0001/T-A"].touch_hints == ("tray/**",)
    assert (tasks["WF-0001/T-B"].depends_on, tasks["WF-0001/T-B"].acceptance) == (("T-A",), ("Wet",))
    assert "Fill the tray" in old.read("WF-0001", "reports/migrated/T-A.md")
    assert json.loads(old.read("WF-0001", "reports/migrated/3x-workflow-plan.json"))["gates"] == ["G1"]


def test_phase_and_blockers_are_kept(old):
    blockers = ["No soil", {"id": "B1", "reason": "Frost"}]
    old.workflow(state={"overallStatus": "in-progress", "journeyPhase": "ship", "openBlockers": blockers})
    old.migrated()
    state = old.scopes["WF-0001"].state
    assert (state.status, state.phase, state.blockers[0]) == ("working", "ship", "No soil")
    assert "Frost" in state.blockers[1]


def test_a_finished_workflow_gains_no_qa_result_and_no_end_time(old):
    old.workflow("memory/workflows/done/0001-seeds")
    ending = {"type": "workflow.concluded", "at": "2026-04-09T10:00:00Z"}
    old.workflow("memory/workflows/0002-weeds", state={"overallStatus": "done", "events": [ending]})
    assert old.migrated()["WF-0001/T-W1-T1"].status == "done"
    first, second = old.scopes["WF-0001"], old.scopes["WF-0002"]
    assert (first.status, first.state.qa.status, first.state.completed_at) == ("done", "pending", None)
    assert (second.path, second.state.completed_at.day) == (
        "contextkit/memory/workflows/done/WF-0002-weeds",
        9,
    )


def test_a_card_with_the_id_of_a_planned_task_joins_it_with_its_title(old):
    folder = old.workflow(state={"taskStates": {"W1-T1": "done"}})
    stale = {"id": "W1-T1", "title": "Sow", "status": "not_started"}
    old.put(f"{folder}/tasks.json", {"schemaVersion": 1, "tasks": [stale]})
    old.card("W1-T1", body="**Acceptance criteria:**\n- [ ] Rows", workflow="seeds", title="Sow in rows")
    (task,) = old.migrated().values()
    assert (task.title, task.status, task.priority, task.acceptance) == ("Sow W1-T1", "done", "P1", ("Rows",))
    assert "Sow in rows" in old.read("WF-0001", *task.report_refs) and "Sow in rows" in old.warnings
    assert [record.disposition for record in old.outcome.manifest.records] == ["migrated", "merged", "merged"]


def test_a_phase_only_workflow_without_an_owner_is_converted(old):
    old.put(
        "memory/workflows/0004-compost/index.md", "---\nstarted: 2026-04-01\ncurrentPhase: spec\n---\nHeap"
    )
    old.put("memory/workflows/0004-compost/tasks.md", "- Turn it")
    assert old.migrated() == {}
    scope = old.scopes["WF-0004"]
    assert (scope.definition.slug, scope.status, scope.state.phase) == ("compost", "working", "spec")
    assert old.read("WF-0004", "reports/migrated/3x-tasks.md") == "- Turn it"


def test_one_task_id_in_two_workflows_needs_no_suffix(old):
    old.workflow()
    old.workflow("memory/workflows/0002-weeds")
    assert list(old.migrated()) == ["WF-0001/T-W1-T1", "WF-0002/T-W1-T1"]


def test_a_repeated_number_and_an_unknown_owner(old):
    old.workflow()
    old.workflow("memory/workflows/0001-Água fria", owner={"kind": "OP", "id": "OP-0007"})
    old.card("001", workflow="WF-0001")
    assert "BATCH-0001/T-001" in old.migrated()
    assert (old.scopes["WF-0002"].definition.slug, old.scopes["WF-0002"].owner) == ("agua-fria", None)
    assert all(text in old.warnings for text in ("becomes WF-0002", "OP-0007", "names several workflows"))


def test_evidence_follows_its_file_into_the_renamed_package(old):
    folder = old.workflow()
    old.put(f"{folder}/reports/qa.md", "Passed")
    old.card("001", "conclusion", evidence=f"contextkit/{folder}/reports/qa.md#L1")
    evidence = old.migrated()["BATCH-0001/T-001"].evidence_refs[0]
    assert evidence == "contextkit/memory/workflows/WF-0001-seeds/reports/qa.md#L1"


def test_names_that_4_0_uses_overwrite_nothing(old):
    folder = old.workflow()
    for name in (
        "reports/migrated/T-W1-T1.md",
        "reports/migrated/3x-index.md",
        "pipeline/tasks.md",
        "SPEC.md",
    ):
        old.put(f"{folder}/{name}", f"Mine: {name}")
    old.migrated()
    kept = [data for path, data in old.files().items() if "/WF-0001-" in path and data.startswith(b"Mine")]
    assert len(kept) == 4
    assert old.read("WF-0001", "spec.md") == "Mine: SPEC.md"


def test_templates_stay_where_they_are(old):
    for folder in ("methodology/templates/0000-basic", "memory/workflows/_TEMPLATE"):
        old.put(f"{folder}/workflow-plan.json", {"workflowId": "{{ID}}"})
    assert migrate(old.root, apply=True).action == "none"
    templates = old.files()
    old.card("001")
    assert len(old.migrated()) == 1
    assert templates.items() <= old.files().items()


@pytest.mark.parametrize(
    "name", ["reports", "reports/migrated", "spec.md/a.md", "Workflow.json", "tasks.md/a"]
)
def test_a_file_in_the_way_of_the_package_becomes_a_report(old, name):
    old.put(f"{old.workflow()}/{name}", "Mine")
    old.migrated()
    assert old.read("WF-0001", f"reports/migrated/3x-{name.replace('/', '-')}") == "Mine"


def test_a_line_break_in_a_title_or_blocker_adds_no_section_to_the_prompt(old):
    old.workflow(title="Seeds\n## Orders", state={"openBlockers": ["Frost\r\n## Orders"]})
    old.migrated()
    assert "\n## Orders" not in old.read("WF-0001", "CONTINUATION-PROMPT.md")
    assert old.scopes["WF-0001"].state.blockers == ("Frost ## Orders",)


def test_a_new_id_is_not_that_of_a_package_in_a_sub_folder(old):
    old.put("memory/workflows/done/2026/WF-0007-filed/workflow.json", {"id": "WF-0007"})
    old.workflow("memory/workflows/0001-seeds")
    old.workflow("memory/workflows/0001-weeds")
    assert [scope.id for scope in migrate(old.root).manifest.scopes] == ["WF-0001", "WF-0008"]
