"""The base is read only for the scopes that a branch can have affected. That must never change a result."""

import shutil

import pytest
from debts import FAILING, PASSING, move, places
from support import find, put

from contextkit import writer
from contextkit.evidence import Judge
from contextkit.evidence.gate import merge_base
from contextkit.evidence.gate import output as gate_output
from contextkit.evidence.gate.changed import changed_scopes
from contextkit.evidence.gate.inspection import Inspection
from contextkit.memory.loading import load_snapshot
from contextkit.testing import History

OTHER = "contextkit/memory/workflows/done/WF-0001-checkout/reports/other.xml"
CITED = {
    "a file": ("out/run.xml", "out/run.xml"),
    "a name with spaces": ("out/my run.xml", "out/my%20run.xml#x"),
    "a folder": ("out/run.xml", "out/"),
    "a word of a sentence": ("out/run.xml", "Looked at out/run.xml with care"),
    "a link": ("out/run.xml", "latest.xml"),
    "another scope's file": (OTHER, OTHER),
    "a path that climbs": (OTHER, "../done/WF-0001-checkout/reports/other.xml"),
}
CHANGES = [(PASSING, FAILING), (FAILING, PASSING), (PASSING, None), (None, PASSING), (FAILING, FAILING)]


def untouched(branch):
    snapshot = load_snapshot(branch.root)
    with merge_base.merge_base(Inspection(snapshot, Judge(snapshot.layout)), "main") as then:
        return then.unchanged


def results(branch):
    return gate_output.as_json(branch.check(min_verified=1)), changed_scopes(branch.root, "main")


@pytest.mark.sweep
@pytest.mark.parametrize("cited", CITED)
def test_the_result_is_that_of_reading_the_whole_base(branch, monkeypatch, cited):
    path, ref = CITED[cited]
    (branch.root / "latest.xml").symlink_to("out/run.xml")
    move(branch.root, "WF-0002", "T-002", "done", ref)
    verdicts = set()
    for change in CHANGES:
        for is_base, content in zip((True, False), change, strict=True):
            file = put(branch.root, path, content or "")
            if content is None:
                shutil.rmtree(file.parent) if file.parent.name == "out" else file.unlink()
            if is_base:
                branch.settle()
        quick = results(branch)
        with monkeypatch.context() as patch:
            patch.setattr(merge_base, "with_the_same_files", lambda *_: [])
            assert quick == results(branch), change
        verdicts.add(quick[0]["passed"])
    assert verdicts == {True, False}


def test_a_change_of_any_kind_touches_its_scope_alone(branch):
    put(branch.root, "src/code.py", "x")
    assert untouched(branch) == {"WF-0001", "WF-0002"}
    file = put(find(branch.root, "WF-0001-*"), "reports/new.md", "x")
    assert untouched(branch) == {"WF-0002"}
    branch.git.commit()
    assert untouched(branch) == {"WF-0002"}
    file.unlink()
    writer.add_task(branch.root, "WF-0002", title="More", expected_revision=branch.content()["revision"])
    assert untouched(branch) == set()


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_was_told_to_overlook_is_new(branch, flag):
    file = find(branch.root, "junit.xml")
    branch.git("update-index", flag, file)
    file.write_text(FAILING)
    assert branch.failures() == ["broken-evidence WF-0002 T-001"]


def test_a_failure_that_was_only_mentioned_counts_as_mended(branch):
    put(branch.root, "out/run.xml", FAILING)
    move(branch.root, "WF-0002", "T-002", "done", "reports/junit.xml and out/run.xml")
    branch.settle()
    put(branch.root, "out/run.xml", PASSING)
    assert [problem.task_id for problem in branch.check().comparison.fixed] == ["T-002"]


def test_the_branch_that_ends_a_sign_off_is_told_and_later_ones_are_not(branch):
    put(branch.root, "docs/seen.md", "Seen to work")
    made = History(branch.root, start="2026-03-01T09:00Z").workflow("Help")
    made.task("Write").finish(evidence="docs/seen.md")
    writer.sign_off(branch.root, made.id, actor="lead")
    assert places(branch.check().warnings) == []
    branch.settle()
    put(branch.root, "docs/seen.md", "Seen once")
    assert places(branch.check().warnings) == [f"signoff-ended {made.id}"] and branch.check().passed
    branch.settle()
    assert places(branch.check().warnings) == []


@pytest.mark.parametrize(
    ("ref", "path", "content"),
    [
        ("out/run.xml", "out/run.xml", FAILING),
        ("out/run.xml", "out/run.xml", None),
        ("out/", "out/later.xml", FAILING),
        ("Passed, see out/run.xml", "out/run.xml", None),
        ("reports/junit.xml", "reports/junit.xml", FAILING),
    ],
)
def test_what_a_scope_cites_elsewhere_is_judged_however_large_the_project(
    branch, monkeypatch, ref, path, content
):
    monkeypatch.setattr("contextkit.evidence.gate.untouched._QUICKLY_READ", 0)
    put(branch.root, "out/run.xml", PASSING)
    move(branch.root, "WF-0002", "T-002", "done", ref)
    branch.settle()
    assert branch.check().comparison.unjudged == ["WF-0001", "WF-0002"]
    put(branch.root, path, content) if content else (branch.root / path).unlink()
    assert "broken-evidence WF-0002 T-002" in branch.failures()
