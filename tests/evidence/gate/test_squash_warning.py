import pytest
from repositories import Git
from support import put

from contextkit import writer
from contextkit.evidence.gate.checks import check_project


@pytest.mark.parametrize("fix", [None, "attach", "an older version on main"])
def test_the_gate_warns_exactly_when_a_squash_would_lose_the_proof(history, fix):
    git, scope = Git.init(history.root), history.workflow("Cart")
    task = scope.task("Sum")
    if fix == "an older version on main":
        put(git.folder, "docs/qa.md", "To do")
    git.commit(at=history.tick())
    git("switch", "-qc", "work")
    put(git.folder, "docs/qa.md", "First look")
    task.move("working").move("testing", evidence="docs/qa.md")
    git.commit(at=history.tick())
    task.reject("Wrong")
    git.commit(at=history.tick())
    put(git.folder, "docs/qa.md", "Second look")
    task.finish(evidence="docs/qa.md")
    if fix == "attach":
        given = {"attach": ["docs/qa.md"], "reason": "Copy", "actor": "lead", "now": history.tick()}
        writer.amend_task_evidence(git.folder, scope.id, task.id, expected_revision=scope.revision, **given)
    git.commit(at=history.tick())
    before = check_project(git.folder, base="main")
    git("switch", "-q", "main")
    git("merge", "--squash", "work")
    git.commit(at=history.tick())
    is_warned = "squash-loses-proof" in [warning.rule for warning in before.warnings]
    assert (before.passed, is_warned, check_project(git.folder).passed) == (True, not fix, bool(fix))
