"""Which versions of a task store are read from its history. The work is counted, and never timed."""

import pytest
from support import put

from contextkit.memory.git import Rejections, Repository
from contextkit.memory.history import task_commits
from contextkit.memory.loading import load_snapshot


@pytest.fixture
def versions_read(monkeypatch):
    """The blob ids that git is asked for."""
    blobs, content = set(), Repository.content
    monkeypatch.setattr(
        Repository, "content", lambda self, blob, path: blobs.add(blob) or content(self, blob, path)
    )
    return blobs


def add_and_commit(team, *titles):
    for title in titles:
        task = team.on().task(title).move("working")
        team.git.commit(f"WF-0001 {task.id}: {title}", at=team.history.tick())


def linked_titles(team):
    """By the title in each commit's message, the title of the task that it links to."""
    snapshot = load_snapshot(team.root)
    links = task_commits.commits(snapshot)
    return {link.subject.partition(": ")[2]: snapshot.scopes[0].task(link.task_id).title for link in links}


@pytest.mark.parametrize(
    ("on", "arguments"),
    [("main", ["work"]), ("work", ["main"]), ("work", ["--squash", "main"])],
)
def test_a_link_outlasts_a_renumbering_and_costs_one_version(team, versions_read, on, arguments):
    ours, theirs = ([f"{side} {number}" for number in range(3)] for side in ("Tax", "Rank"))
    team.git("branch", "work", team.git.commit("Base"))
    for branch, titles in (("main", ours), ("work", theirs)):
        team.git("switch", "-q", branch)
        add_and_commit(team, *titles)
    team.git("switch", "-q", on)
    team.git("merge", "--no-commit", *arguments, check=False)
    team.resolve(against=())
    team.git.commit("Combine")
    assert team.board()["T-006"][0] == "Rank 0"
    versions_read.clear()
    expected = theirs if "--squash" in arguments else [*ours, *theirs]
    assert linked_titles(team) == {title: title for title in expected}
    assert len(versions_read) == len(expected)


def test_the_commits_between_a_submission_and_its_rejection_are_not_read(team, versions_read):
    report = f"{team.scope().path}/reports/run.md"
    team.git.commit(at=team.history.tick())
    put(team.root, report, "First run.\n")
    team.task("Cards").move("working", "testing", evidence="reports/run.md")
    team.git.commit(at=team.history.tick())
    add_and_commit(team, *(f"Sum {number}" for number in range(12)))
    team.task("Cards").reject("No")
    team.git.commit(at=team.history.tick())
    put(team.root, report, "Second run.\n")
    team.git.commit(at=team.history.tick())
    snapshot = load_snapshot(team.root)
    (scope,), rejections = snapshot.scopes, Rejections(snapshot.layout.repository)
    found = rejections.find(scope.path, scope.tasks[0], scope.histories()["T-001"])
    assert len(versions_read) == 4
    assert rejections.content(report, found) == b"First run.\n"
