"""What `resolve` and `workflow renumber` make is no rewrite, and keeps its old debts old."""

import pytest
from debts import move

from contextkit import writer


def work(branch, name):
    """Each side adds a task under the same id, with a debt and an amendment, and a workflow likewise."""
    root = branch.root

    def revision():
        return branch.content()["revision"]

    writer.add_task(root, "WF-0002", title=f"Of {name}", expected_revision=revision())
    for status, *evidence in (["working"], ["testing"], ["done", f"reports/{name}.md"]):
        move(root, "WF-0002", "T-005", status, *evidence, at="2099-01-01T00:00:00.000Z")
    writer.amend_task_evidence(
        root, "WF-0002", "T-005", add=["Seen"], reason="More", actor="qa", expected_revision=revision()
    )
    writer.create_workflow(root, f"of-{name}", title=name)
    branch.git.commit()


@pytest.mark.sweep
@pytest.mark.parametrize("how", ["merge", "rebase", "squash", "merge into the base"])
def test_only_the_branchs_own_problem_is_new(branch, command, how):
    git = branch.git
    work(branch, "work")
    git("switch", "main")
    work(branch, "main")
    git("switch", "work")
    if how in ("merge", "rebase"):
        git(how, "main", check=False)
    else:
        git("switch", "-c", "result", "main")
        git("merge", *["--squash"] * (how == "squash"), "work", check=False)
    assert command("resolve", "--root", branch.root).code == 0
    git("rebase", "--continue") if how == "rebase" else git.commit()
    if any(failure.startswith("duplicate-id") for failure in branch.failures()):
        assert command("workflow", "renumber", "WF-0003-of-main", "--root", branch.root).code == 0
    (mine,) = (task["id"] for task in branch.content()["tasks"] if task["title"] == "Of work")
    assert branch.failures() == [f"broken-evidence WF-0002 {mine}"]
    assert not branch.check().warnings and not branch.check().comparison.fixed
