"""In a rebase, git applies some commits without stopping. They were written with the ids of before."""

import pytest
from support import put

from contextkit import writer


def rebase(team):
    team.git("rebase", "main", check=False)
    while not team.git("branch", "--show-current"):
        writer.resolve(team.root)
        team.git("rebase", "--continue", check=False)


def test_a_waiver_stays_with_its_task_when_that_gets_another_id(team):
    def done_on_nothing(title):
        return lambda: team.on().task(title).finish(evidence="reports/absent.md")

    def waive():
        writer.waive(team.root, "shop", "broken-evidence", task_id="T-003", reason="Later", actor="lead")

    team.fork(done_on_nothing("Coupons"), [done_on_nothing("Tax"), waive], on="work")
    rebase(team)
    assert team.board()["T-004"][0] == "Tax"
    assert team.verdicts()["Tax"] == ("broken", "broken-evidence")
    assert team.verdicts()["Coupons"] == ("broken",)


@pytest.mark.parametrize("how", ["rebase main", "rebase --apply main", "cherry-pick main..work"])
def test_a_workflow_keeps_its_id_until_the_commits_that_name_it_are_replayed(team, how):
    def create(title, task):
        return lambda: (team.history.workflow(title), team.start(task))

    def follow():
        team.history.workflow("Invoice", id="WF-0010", dependencies=["WF-0002"])

    team.fork(create("Search", "Cards"), [create("Tax", "Refund"), follow], on="work")
    if "cherry-pick" in how:
        team.git("switch", "-qc", "picked", "main")
    team.git(*how.split(), check=False)
    assert "contextkit workflow renumber WF-0002" in writer.resolve(team.root).warnings[0]
    team.git(how.split()[0], "--continue")
    assert writer.renumber_workflow(team.root, "WF-0002").path.endswith("WF-0011-tax")
    assert team.scope("invoice").definition.dependencies == ("WF-0011",)


def test_later_commits_are_not_let_into_the_other_sides_workflow_of_the_same_name(team):
    steps = [lambda: team.history.workflow("Search"), lambda: team.on("search").task("Mine")]
    team.fork(lambda: team.history.workflow("Search"), steps, on="work")
    team.git("rebase", "main", check=False)
    assert "git rebase --abort" in team.refused()["WF-0002"].problem
    team.git("rebase", "--abort")
    team.git("merge", "main", check=False)
    team.resolve()
    assert (team.board("WF-0002"), team.board("WF-0003")) == ({}, {"T-001": ("Mine", "backlog")})


def test_a_workflow_that_no_later_commit_names_is_renumbered_at_once(team):
    steps = [lambda: team.history.workflow("Search").task("Mine"), lambda: put(team.root, "code.py", "")]
    team.fork(lambda: team.history.workflow("Search"), steps, on="work")
    rebase(team)
    assert team.board("WF-0003") == {"T-001": ("Mine", "backlog")}


def test_the_commits_whose_messages_name_a_task_by_its_old_id_are_listed(team):
    team.fork(lambda: team.on().task("Coupons"), lambda: team.on().task("Tax"), on="work")
    named = team.git.commit("WF-0001 T-003: add tax")
    team.git.commit("WF-0001 T-001: take cards")
    team.git("rebase", "main", check=False)
    assert (
        writer.resolve(team.root)
        .warnings[-1]
        .endswith(f"T-004 for T-003 in the messages of these commits: {named[:9]}")
    )


@pytest.mark.parametrize("how", ["rebase main", "rebase --apply main"])
def test_git_stops_at_a_later_commit_that_would_have_the_same_revision(team, how):
    steps = [lambda: team.on().task("Tax"), lambda: team.start("Tax")]
    team.fork(lambda: team.on().task("Search"), steps, on="work")
    team.git(*how.split(), check=False)
    for _ in steps:
        team.resolve(against=["main"])
        team.git("rebase", "--continue", check=False)
    assert [event.task_id for event in team.scope().events] == ["T-004"]
    assert (team.board()["T-003"], team.board()["T-004"]) == (("Search", "backlog"), ("Tax", "working"))


def test_one_picked_commit_can_be_renumbered_although_its_branch_goes_on(team):
    steps = [lambda: team.history.workflow("Search"), lambda: team.on("search").task("Not picked")]
    team.fork(lambda: team.history.workflow("Search").task("Main's"), steps)
    team.git("cherry-pick", "work~1", check=False)
    assert list(team.refused()["WF-0002/id"].options) == ["both"]
    team.resolve(against=["main"], both=["WF-0002/id"])
    assert (team.board("WF-0002"), team.board("WF-0003")) == ({"T-001": ("Main's", "backlog")}, {})


@pytest.mark.parametrize("steps", [["stash", "switch main", "stash pop"], ["switch --merge main"]])
def test_uncommitted_work_is_carried_to_another_branch_without_the_commits_below_it(team, steps):
    team.fork(
        lambda: team.on().task("Search"), lambda: (team.on().task("Tax"), team.start("Cards")), on="work"
    )
    team.on().task("Coupons")
    for step in steps:
        team.git(*step.split(), check=False)
    team.resolve(against=["main"])
    assert list(team.board().values()) == [(t, "backlog") for t in ("Cards", "Refund", "Search", "Coupons")]
