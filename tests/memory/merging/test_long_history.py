"""A long history of one scope needs few versions of its store. The work is counted, and never timed."""

import pytest
from support import editing, put

from contextkit.memory.git import Rejections, Repository
from contextkit.memory.history import task_commits
from contextkit.memory.loading import load_snapshot


@pytest.fixture
def versions_read(monkeypatch):
    """The blob ids that git is asked for. Every scope counts as a large one."""
    blobs, content = set(), Repository.content
    monkeypatch.setattr(task_commits, "_SMALL_SCOPE", 0)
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


def test_commits_with_no_merge_between_them_are_linked_by_one_version(team, versions_read):
    titles = [f"Sum {number}" for number in range(12)]
    add_and_commit(team, *titles)
    assert linked_titles(team) == {title: title for title in titles}
    assert len(versions_read) == 1


@pytest.mark.parametrize("on", ["main", "work"])
@pytest.mark.parametrize("is_committed", [True, False])
def test_a_merge_that_renumbers_costs_one_version_for_each_side(team, versions_read, on, is_committed):
    ours, theirs = ([f"{side} {number}" for number in range(4)] for side in ("Tax", "Rank"))
    team.git("branch", "work", team.git.commit("Base"))
    for branch, titles in (("main", ours), ("work", theirs)):
        team.git("switch", "-q", branch)
        add_and_commit(team, *titles)
    team.git("switch", "-q", on)
    team.git("merge", "--no-commit", "work" if on == "main" else "main", check=False)
    team.resolve()
    if is_committed:
        team.git.commit("Merge")
        add_and_commit(team, "Later")
    versions_read.clear()
    expected = [*ours, *theirs, "Later"] if is_committed else ours if on == "main" else theirs
    assert linked_titles(team) == {title: title for title in expected}
    assert len(versions_read) == (3 if is_committed else 1)


def test_a_link_follows_a_task_whose_id_a_newer_one_took_by_hand(team, versions_read):
    add_and_commit(team, "Tax")
    now = team.history.tick().isoformat()
    with editing(team.file("pipeline/tasks.json")) as content:
        mine = content["tasks"].pop()
        newer = mine | {"title": "Rank", "createdAt": now, "updatedAt": now}
        content["tasks"] += [newer, mine | {"id": "T-004"}]
    team.git.commit("Make room", at=team.history.tick())
    assert linked_titles(team) == {"Tax": "Tax"}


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
