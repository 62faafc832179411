"""Each closeout reason, the warnings about evidence, and the tables that show them."""

import subprocess
from collections import Counter

import pytest
from evidence_bench import FAILING, NOW, PACKAGE, PASSING
from repositories import Git

import contextkit
from contextkit.memory.loading.layout import Layout


def test_a_scope_is_ready_with_no_reason_whether_or_not_it_is_marked_done(bench):
    assert bench.verdict().reasons == ["no-tasks"]
    assert bench.add().move("working").verdict().reasons == ["open-tasks"]
    verdict = bench.move("cancelled").add().finish("checked").verdict()
    assert (verdict.reasons, verdict.ready) == ([], True)


@pytest.mark.parametrize(
    ("status", "qa", "refs", "reasons"),
    [
        ("working", "pending", [], []),
        ("done", "pending", ["checked"], ["qa-unproven"]),
        ("done", "skipped", [], []),
        ("working", "failed", [], ["qa-failed"]),
        ("working", "passed", [], ["qa-unproven"]),
        ("done", "passed", ["TODO", "spec.md"], ["qa-unproven"]),
        ("done", "passed", ["TODO", "checked"], []),
        ("done", "passed", ["exit code 2"], ["broken-evidence"]),
        ("done", "skipped", ["reports/gone.md"], ["broken-evidence"]),
    ],
)
def test_the_workflows_qa(bench, status, qa, refs, reasons):
    assert bench.add().finish("checked").state(status=status).qa(qa, *refs).verdict().reasons == reasons


def test_blockers_and_the_last_report(bench):
    bench.add().finish("checked").state(blockers=["Legal"], lastReportRef="reports/qa.md")
    assert bench.verdict().reasons == ["blockers", "missing-report"]
    bench.put("reports/qa.md", "Verdict: **NEEDS-WORK**\n")
    (obstacle,) = bench.state(blockers=[]).verdict().obstacles
    assert str(obstacle) == "qa-failed: reports/qa.md: its verdict is NEEDS-WORK"


def test_a_report_must_be_a_file_under_the_scopes_folder(bench):
    bench.put("/notes.md", "Checked.\n")
    bench.put("reports/qa/run.md", "Checked.\n")
    refs = [
        "reports\\qa\\run.md",
        "reports/qa",
        "notes.md",
        "reports/../../../../../notes.md",
        "reports/QA/run.md",
    ]
    obstacles = bench.add(reports=refs).finish("checked").verdict().obstacles
    assert [(o.reason, o.subject) for o in obstacles] == [("missing-report", ref) for ref in refs[1:]]


def test_each_bad_grade_is_a_reason_that_names_its_task_cycle_and_cause(bench):
    bench.put("reports/junit.xml", FAILING)
    bench.add().finish("reports/junit.xml").add("gh#42").finish()
    bench.add().finish("https://ci/1").reject().finish("https://ci/1")
    assert [(str(obstacle), obstacle.cycle) for obstacle in bench.verdict().obstacles] == [
        ("broken-evidence: T-001: reports/junit.xml: 1 of 6 failed: test_half_up", 1),
        ("reused-evidence: T-003: https://ci/1: already given before the rejection of 9 March", 2),
        ("unproven-evidence: T-002: gh#42: given when the task was added", 1),
    ]


def test_an_unreadable_authority_is_a_reason_and_never_an_empty_store(bench):
    bench.put("pipeline/tasks.json", "{")
    assert contextkit.load(bench.root).verdict("WF-0001").reasons == ["unreadable"]


def test_a_cancelled_workflow_has_no_verdict(bench):
    verdict = bench.add().finish("2 failed").add().state(status="cancelled").verdict()
    assert (verdict.cancelled, verdict.ready, verdict.reasons) == (True, None, [])


def test_coverage_is_the_verified_and_asserted_share_of_done_tasks(bench):
    bench.put("reports/run.xml", PASSING)
    for ref in ("reports/run.xml", "checked", "migration:v3:card.md", "TODO", "2 failed"):
        bench.add().finish(ref)
    figures = contextkit.load(bench.add().root).evidence_figures()
    assert figures == dict.fromkeys(figures, 1) | {"reused": 0, "coverage": 0.4}


def test_a_result_that_several_tasks_cite_is_shown_as_shared(bench):
    bench.put("reports/all.xml", PASSING)
    bench.put("reports/own.xml", PASSING)
    bench.add().finish("reports/all.xml", "./reports/all.xml").add().finish("reports/all.xml#cart")
    project = contextkit.load(bench.add("reports/all.xml").finish("reports/own.xml").root)
    assert project.evidence["shared_by"].tolist() == [2, 2, 2, 2, 1]
    assert project.shared_results()[["path", "tasks"]].to_numpy().tolist() == [
        [f"{PACKAGE}/reports/all.xml", 2]
    ]


def test_the_worklist_follows_the_view_and_the_verdict_does_not(bench):
    bench.add().finish("2 failed").add().finish("TODO").task["priority"] = "P0"
    project = contextkit.load(bench.by_hand("TODO").root)
    assert project.evidence_worklist()[["id", "grade"]].to_numpy().tolist() == [
        ["T-002", "unproven"],
        ["T-001", "broken"],
    ]
    urgent = project.where(priority="P0")
    assert (urgent.evidence_worklist()["id"].tolist(), len(urgent.obstacles())) == (["T-002"], 2)


def test_the_reports_table_has_files_and_references_but_no_records(bench):
    bench.put("reports/qa/run.md", "Checked.\n")
    bench.add(reports=["reports/gone.md"]).finish("checked").amend(add=["again"])
    table = contextkit.load(bench.state(lastReportRef="reports/qa/run.md").root).reports
    assert table[["ref", "exists", "last", "cited_by"]].to_numpy().tolist() == [
        ["reports/gone.md", False, False, ("T-001",)],
        ["reports/qa/run.md", True, True, ()],
    ]


def test_validate_warns_of_what_is_not_there_but_not_of_a_failure_that_was_mended(bench):
    bench.add().finish("6 passed", tested=["2 failed"])
    assert bench.codes() == []
    bench.add("reports/later.md", reports=["reports/gone.md"]).add().finish("2 failed")
    assert bench.codes() == ["missing-evidence", "failed-evidence", "missing-report"]


def test_a_file_that_ci_will_not_see_gets_a_warning(bench):
    git = Git.init(bench.root)
    bench.put("/.gitignore", "out/\n*.log\n")
    bench.put("/out/junit.xml", PASSING)
    log, file = bench.put("reports/run.log", "Checked.\n"), bench.put("reports/run.xml", PASSING)
    bench.add().finish("out/junit.xml", "reports/run.log", str(file))
    found = bench.findings()
    assert [f.code for f in found] == ["absolute-evidence", "ignored-evidence", "ignored-evidence"]
    assert all("CI will not see it" in f.message and str(bench.root) not in f.message for f in found)
    git("add", "--force", log)
    assert bench.by_hand("reports/run.log").codes() == []


def test_each_file_is_read_once_per_load_and_only_when_evidence_is_asked_for(bench, monkeypatch):
    bench.put("reports/run.xml", PASSING)
    bench.put("reports/qa.md", "Checked.\n")
    for ref in ("reports/run.xml", "./reports/run.xml#a", "reports/qa.md", "see reports/run.xml", "reports/"):
        bench.add().finish(ref)
    bench.amend(add=["checked"]).state(lastReportRef="reports/qa.md")
    reads, read_bytes = Counter(), Layout.read_bytes

    def counting(layout, path, **options):
        reads[str(path).partition("/reports/")[2][:7]] += 1
        return read_bytes(layout, path, **options)

    monkeypatch.setattr(Layout, "read_bytes", counting)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, **__: pytest.fail("a program was started"))
    project = contextkit.load(bench.root, now=NOW)
    assert len(project.tasks) == 5 and set(reads) == {""}
    project.summary(), project.validate(), project.stories("WF-0001"), project.last_report()
    project.where(priority="P2").evidence, project.as_of(NOW).grades
    del reads[""]
    assert reads == {"run.xml": 1, "qa.md": 1, "records": 1}
