"""What intake finds in a project."""

import pytest
from support import put, tree

from contextkit import intake
from contextkit.support.errors import UsageError


def write(root, path, content):
    put(root / "contextkit/memory", path, content)


def add_business(root, id, title, status="active"):
    record = {
        "schemaVersion": 1,
        "uid": None,
        "id": id,
        "title": title,
        "slug": "b",
        "status": status,
        "kind": "FEATURE",
        "strategicFacet": "x",
        "valueIntents": {"primary": "CREATE"},
        "growth": {},
        "investment": {},
        "workflows": {},
        "decisions": {"status": "uncovered"},
        "approval": dict.fromkeys(("actor", "revision", "approvedAt", "decision")),
    }
    write(root, f"business/{id}-b/business.json", record)


def add_operation(root, id, title, tasks):
    record = {
        "schemaVersion": 1,
        "uid": None,
        "id": id,
        "title": title,
        "slug": "o",
        "kind": "MAINTENANCE",
        "executionMode": "batch",
        "valueIntents": {"primary": "IMPROVE"},
        "business": {"status": "unlinked"},
        "decisions": {"coverage": "none"},
    }
    write(root, f"operations/{id}-o/operation.json", record)
    shared = {
        "batchId": None,
        "priority": "P2",
        **{key: [] for key in ("dependsOn", "acceptance", "touchHints", "reportRefs")},
        "evidenceRefs": ["commit:abc1234"],
        **dict.fromkeys(("createdAt", "updatedAt"), "2026-01-05T10:00:00.000Z"),
    }
    rows = [
        {"id": f"T-00{n}", "title": t, "status": s, **shared} for n, (t, s) in enumerate(tasks.items(), 1)
    ]
    store = {"schemaVersion": 2, "scopeRef": id, "revision": 0, "tasks": rows, "events": []}
    write(root, f"operations/{id}-o/batch/tasks.json", store)


def add_decision(root, id, title, status="accepted", kind="ARCHITECTURE", supersedes=None):
    head = f"""---
schemaVersion: 2
id: {id}
title: {title}
status: {status}
contextType: operation
primaryContext:
  type: operation
  id: OP-0001
decisionKind: {kind}
decisionScope: operation
valueIntents:
  primary: IMPROVE
product: {{}}
approvalSource:
  type: human
  id: OP-0001
  revision: 1
  decisionHash: x
  approvedAt: 2026-01-05
  actor: human
governs:
  workflows: []
  operations: []
  business: []
supersededBy: null
createdAt: 2026-01-05
acceptedAt: 2026-01-05
updatedAt: 2026-01-05
"""
    tail = f"supersedes:\n  - {supersedes}\n" if supersedes else ""
    write(root, f"decisions/operations/{id}-d.md", f"{head}{tail}---\n")


@pytest.fixture
def root(tmp_path):
    add_business(tmp_path, "BIZ-0001", "Seed subscriptions")
    add_business(tmp_path, "BIZ-0002", "Tool rental", status="closed")
    add_operation(
        tmp_path, "OP-0001", "Greenhouse upkeep", {"Calibrate frost sensors": "backlog", "Paint shed": "done"}
    )
    add_operation(tmp_path, "OP-0002", "Orchard upkeep", {"Calibrate wind sensors": "backlog"})
    add_decision(tmp_path, "ADR-0001", "Poll valves hourly")
    add_decision(tmp_path, "ADR-0002", "Stream pump readings", supersedes="ADR-0001")
    add_decision(tmp_path, "ADR-0003", "Monthly firmware bumps", kind="ROUTINE_OPERATION_GOVERNANCE")
    add_decision(tmp_path, "ADR-0004", "Solar lamps", status="proposed")
    write(tmp_path, "decisions/legacy/0005-metric.md", "# ADR-0005: Metric units\n")
    return tmp_path


def test_a_cited_id_is_explicit_work(root):
    envelope = intake("continue t-001 in op-0002", root)
    work = envelope.existing_work
    assert (work.state, work.can_resume, work.can_create, work.degraded) == ("explicit", True, False, False)
    assert [item.title for item in work.items] == ["Calibrate wind sensors"]
    assert envelope.question is None


def test_a_task_id_of_several_scopes_is_ambiguous(root):
    envelope = intake("continue T-001", root)
    assert envelope.existing_work.state == "ambiguous"
    assert "OP-0001/T-001, OP-0002/T-001" in envelope.question


@pytest.mark.parametrize(
    ("text", "reopened"),
    [("continue T-002", False), ("reopen T-002", True), ("Finish T-002, but don't reopen it", False)],
)
def test_done_work_resumes_only_on_an_order_to_reopen(root, text, reopened):
    work = intake(text, root).existing_work
    assert (work.can_resume, work.requires_explicit_reopen) == (reopened, not reopened)


def test_an_unknown_id_is_asked_about(root):
    envelope = intake("Add a task to WF-0404", root)
    assert (envelope.existing_work.state, envelope.existing_work.can_create) == ("none", False)
    assert "WF-0404" in envelope.question


@pytest.mark.parametrize(
    ("text", "state"),
    [
        ("Fix the frost sensor", "inferred"),
        ("Calibrate the sensors", "ambiguous"),
        ("Add a rain gauge", "new"),
        ("Rename the rain gauge", "none"),
    ],
)
def test_a_similar_title_is_asked_about_and_never_resumed(root, text, state):
    envelope = intake(text, root)
    work = envelope.existing_work
    assert (work.state, work.can_resume, work.can_create) == (state, False, state == "new")
    assert (envelope.question is not None) == bool(work.items)


def test_unreadable_records_never_count_as_no_work(root):
    write(root, "operations/OP-0002-o/batch/tasks.json", "{")
    envelope = intake("Add a rain gauge", root)
    work = envelope.existing_work
    assert (work.state, work.degraded, work.can_create) == ("none", True, False)
    assert "OP-0002-o/batch/tasks.json could not be read" in envelope.reasons[1]


def test_an_unreadable_project_degrades_the_lookup(root):
    (root / "contextkit/.contextdevkit-authority.json").write_text("{")
    envelope = intake("Add a rain gauge", root)
    assert envelope.existing_work.degraded
    assert "nothing was looked up" in envelope.reasons[1]


def test_the_nearest_project_is_the_default(root, monkeypatch):
    monkeypatch.chdir(root / "contextkit")
    assert intake("continue OP-0001").existing_work.state == "explicit"


def test_without_a_project_the_reasons_say_so(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    envelope = intake("Add a rain gauge")
    assert (envelope.nature, envelope.existing_work.state) == ("none", "none")
    assert "nothing was looked up" in envelope.reasons[1]


@pytest.mark.parametrize("text", ["Add a rain gauge", "hello"])
def test_a_root_that_is_no_project_is_an_error(tmp_path, text):
    with pytest.raises(UsageError, match="contextkit/memory"):
        intake(text, tmp_path)


@pytest.mark.parametrize("text", ["thanks", "what is left in OP-0001?", "fix it"])
def test_only_a_mutation_is_classified_further(root, text, monkeypatch):
    monkeypatch.setattr(
        "contextkit.agents.intake.project_lookup.load_snapshot", lambda _: pytest.fail("read")
    )
    filled = {key for key, value in intake(text, root).to_dict().items() if value is not None}
    assert filled - {"question"} == {"interaction", "reasons", "evidence"}


def test_intake_stores_nothing(root):

    before = tree(root)
    for text in ("Add a rain gauge", "prod is down, fix the seed subscriptions", "reopen T-002"):
        assert intake(text, root) == intake(text, root)
    assert tree(root) == before


@pytest.mark.parametrize(
    ("text", "suggested"),
    [
        ("prod is down, fix the seed subscriptions", "BIZ-0001"),
        ("Fix the outage that hits BIZ-0001", "BIZ-0001"),
        ("Under BIZ-0001, add a gift form", "BIZ-0001"),
        ("prod is down, fix the tool rental", None),
        ("prod is down, fix the mailer", None),
        ("Restyle the seed subscriptions", None),
    ],
)
def test_a_business_is_suggested_and_never_confirmed(root, text, suggested):
    match = intake(text, root).business_match
    assert (match.suggested, match.confirmed) == (suggested, None)
    assert match.status == ("suggested" if suggested else "unlinked")


@pytest.mark.parametrize(
    ("text", "coverage", "decision", "candidates"),
    [
        ("Implement ADR-0002", "COVERED_BY_ACCEPTED", "ADR-0002", ()),
        ("Implement ADR-0005", "LEGACY_GRANDFATHERED", "ADR-0005", ()),
        ("Implement ADR-0002 and ADR-0001", "SUPERSEDED_NOT_GOVERNING", "ADR-0001", ("ADR-0002",)),
        ("Implement ADR-0004", "SUPERSEDED_NOT_GOVERNING", "ADR-0004", ()),
        ("Implement ADR-0404", "NEEDS_DECISION", None, ()),
        ("Under OP-0001, compress the pump readings", "COVERED_BY_ACCEPTED", "ADR-0002", ()),
        ("Compress the pump readings", "NEEDS_DECISION", None, ("ADR-0002",)),
        ("Make the valves poll faster", "SUPERSEDED_NOT_GOVERNING", "ADR-0001", ()),
        ("Bump the firmware", "ROUTINE_COVERED", "ADR-0003", ()),
        ("Under OP-0001, migrate the database", "NEEDS_DECISION", None, ()),
    ],
)
def test_a_decision_covers_only_its_subject(root, text, coverage, decision, candidates):
    match = intake(text, root).decision_match
    assert (match.coverage, match.decision, match.candidates) == (coverage, decision, candidates)


@pytest.mark.parametrize("status", ["Rejected", "Proposed", "Deprecated"])
def test_a_plain_decision_that_is_not_in_force_covers_nothing(root, status):
    put(root, "contextkit/memory/decisions/legacy/0031-x.md", f"# X\n\n- **Status**: {status}\n")
    assert intake("Implement ADR-0031", root).decision_match.coverage == "SUPERSEDED_NOT_GOVERNING"


def test_ordinary_work_is_offered_no_decision(root):
    envelope = intake("Add a rain gauge", root)
    assert (envelope.decision_need, envelope.decision_match) == ("none", None)


def test_a_workflow_of_the_node_program_comes_before_its_owner(corpus):
    work = intake("Under BIZ-0001, continue WF-0001", corpus / "every-authority").existing_work
    assert [(item.kind, item.id) for item in work.items] == [("workflow", "WF-0001")]
    assert work.can_resume
