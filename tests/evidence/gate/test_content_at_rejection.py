import shutil

import pytest
from repositories import Git
from support import put

from contextkit.memory.git import Rejections, open_repository
from contextkit.memory.loading import load_snapshot


def play(history, steps):
    """A digit writes that version of the file. The other steps: submit, reject, again, commit, move."""
    git, scope = Git.init(history.root), history.workflow("Cart")
    task = scope.task("Sum").move("working")
    folder = load_snapshot(history.root).scopes[0].path
    for step in steps.split():
        if step.isdigit():
            put(history.root, f"{folder}/reports/run.md", step)
        elif step == "commit":
            git.commit(at=history.tick())
        elif step == "submit":
            task.move("testing", evidence="reports/run.md")
        elif step == "reject":
            task.reject("No").move("working")
        elif step == "again":
            task.move("testing", evidence="reports/run.md")
        elif step == "move":
            moved = folder.replace("workflows/", "workflows/done/")
            shutil.move(history.root / folder, history.root / moved)
            folder = moved
    return git


def remembered(root):
    (scope,) = load_snapshot(root).scopes
    file, history = f"{scope.path}/reports/run.md", scope.store.histories()["T-001"]
    rejections = Rejections(open_repository(root))
    at = rejections.find(scope.path, scope.tasks[0], history)
    return rejections.content(file, at), at.hidden


@pytest.mark.parametrize(
    ("steps", "content"),
    [
        ("1 submit commit reject commit 2 again commit", b"1"),
        ("1 submit commit reject 2 commit again", b"1"),
        ("1 submit commit reject 2 again", b"1"),
        ("1 submit reject commit 2 commit again commit", b"1"),
        ("0 commit 1 commit submit reject 2 again commit", b"1"),
        ("0 commit 1 submit commit reject again commit move commit", b"1"),
        ("commit 1 submit reject 2 again commit", None),
        ("1 submit reject 2 again", None),
    ],
)
def test_the_content_is_found_however_the_work_was_committed(history, steps, content):
    play(history, steps)
    assert remembered(history.root) == (content, False)


def test_a_shallow_clone_hides_it(history, tmp_path):
    git = play(history, "1 submit commit reject commit 2 again commit")
    assert remembered(git.clone(tmp_path / "one", "--depth=1").folder) == (None, True)
    assert remembered(git.clone(tmp_path / "all", "--depth=3").folder) == (b"1", False)
