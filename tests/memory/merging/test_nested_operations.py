"""Merges, rebases, cherry-picks and stashes inside one another: all work is kept, or `resolve` refuses."""

import random
from collections import Counter

import pytest
from branches import Team

from contextkit import ContextKitError, writer
from contextkit.memory.merging.rules import stores

NEXT = {"backlog": "working", "working": "testing", "testing": "working"}
OUTER = {
    "main": ["merge --no-ff --no-commit work", "merge --squash work", "cherry-pick main..work"],
    "work": ["merge --no-ff --no-commit main", "rebase main", "rebase --apply main", "rebase -i main"],
}
INNER = ["stash pop", "cherry-pick --no-commit hot", "cherry-pick hot"]


def work_in(team):
    """Each task by its title, and each event by that and its actor, which no other event has."""
    scope = team.scope()
    titles = {task.id: task.title for task in scope.tasks}
    assert [str(finding) for finding in scope.findings if finding.code != "missing-reports-folder"] == []
    return Counter([*titles.values(), *((titles[event.task_id], event.actor) for event in scope.events)])


def is_rebasing(team):
    return not team.git("branch", "--show-current")


def has_conflicts(team):
    return bool(team.git("ls-files", "--unmerged"))


class Story:
    """Random work on ``main``, ``work``, ``hot`` and in a stash. Each moves only tasks of its own."""

    def __init__(self, team, seed):
        self.team, self.rng, self.added = team, random.Random(seed), {}
        for line in ("main", "work", "hot", "stash"):
            team.on().task(f"{line} 0")
        base = team.git.commit("Base")
        self.expected = work_in(team)
        for line, commits in (("work", self.rng.randint(1, 4)), ("hot", 1), ("stash", 1), ("main", 1)):
            team.git("switch", "-qC", "aside" if line == "stash" else line, base)
            for number in range(commits):
                for _ in range(self.rng.randint(1, 2)):
                    self.step(line)
                self.added[line] = work_in(team) - self.expected
                team.git("stash") if line == "stash" else team.git.commit(f"{line} {number}")
        self.expected += self.added["main"] + self.added["work"]
        self.inner = self.rng.sample(INNER, 2)

    def step(self, line):
        team, kind, name = self.team, self.rng.random(), f"{line} {self.team.history.tick():%j-%H%M}"
        task = self.rng.choice([task for task in team.scope().tasks if task.title.startswith(line)])
        if kind < 0.35:
            team.on().task(name)
        elif kind < 0.8:
            team.call(writer.move_task, task.title, NEXT[task.status], actor=name)
        else:
            team.call(writer.update_task, task.title, acceptance=[name])

    def run(self):
        team, on = self.team, self.rng.choice(list(OUTER))
        command = self.rng.choice(OUTER[on]).split()
        team.git("switch", "-q", on)
        team.git("-c", "sequence.editor=sed -i.old s/^pick/edit/", *command, check=False)
        while is_rebasing(team) or "Cherry-pick" in (status := team.git("status")) or "cherry-pick" in status:
            self.at_stop()
            if command[0] == "rebase" and "-i" in command and team.git("diff", "--cached"):
                team.git.commit("Edited")
            team.git(command[0], "--continue", check=False)
        self.at_stop()
        team.git.commit("End")
        self.resolve()

    def at_stop(self):
        team = self.team
        if has_conflicts(team) or self.rng.random() < 0.5:
            self.resolve()
        if self.inner and self.rng.random() < 0.6:
            command, before = self.inner.pop(), team.everything()
            if "hot" in command:
                self.inner = [other for other in self.inner if "hot" not in other]
            team.git(*command.split(), check=False)
            if team.everything() != before:  # Git does not allow each of them everywhere.
                self.expected += self.added["hot" if "hot" in command else "stash"]
                self.resolve()
                team.git("add", "-u")

    def resolve(self):
        before = self.team.everything()
        try:
            writer.resolve(self.team.root)
        except ContextKitError:
            assert self.team.everything() == before
            raise
        assert not has_conflicts(self.team)
        work_in(self.team)


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 150), marks=pytest.mark.sweep)])
def test_random_operations_keep_every_task_and_event(tmp_path, seeds):
    refusals = {}
    for seed in seeds:
        story = Story(Team(tmp_path / str(seed)), seed)
        try:
            story.run()
        except ContextKitError as refusal:
            refusals[seed] = str(refusal)
        else:
            assert work_in(story.team) == story.expected, seed
    assert len(refusals) <= len(seeds) / 10, refusals


@pytest.mark.parametrize("outer", ["merge --squash work", "merge --no-ff --no-commit work"])
def test_records_of_the_outer_merge_stay_with_their_tasks_when_a_stash_is_applied(team, outer):
    def waived(title):
        team.on().task(title).finish(evidence=["reports/lost.md"])
        writer.waive(team.root, "shop", "broken-evidence", task_id="T-003", reason=title, actor="lead")

    team.fork([], lambda: waived("Tax"))
    team.on().task("Search").finish(evidence=["reports/lost.md"])
    team.git("stash")
    team.git(*outer.split())
    team.git("stash", "pop", check=False)
    assert team.resolve(against=["main"]).operation == "stash"
    assert (team.verdicts()["Tax"], team.verdicts()["Search"]) == (("broken", "broken-evidence"), ("broken",))


def test_a_stash_that_applies_cleanly_on_a_stopped_merge_is_not_merged_away(team):
    for title in "ABCDEFGHIJKL":
        team.on().task(title)

    def retitle(title):
        return lambda: team.call(writer.update_task, title, title=f"{title} again")

    team.fork(retitle("A"), retitle("F"))
    team.git("switch", "-q", "--detach", "main~1")
    retitle("L")()
    team.git("stash")
    team.git("switch", "-q", "main")
    team.git("merge", "--no-commit", "work")
    team.git("stash", "pop")
    writer.resolve(team.root)
    assert {"A again", "F again", "L again"} <= {title for title, _ in team.board().values()}


def test_a_fault_in_the_rules_that_would_lose_work_is_refused(team, monkeypatch):
    team.merge(lambda: team.start("Cards"), lambda: team.on().task("Tax").move("working"))
    monkeypatch.setattr(stores, "merge_stores", lambda _, sides, __: stores.take_whole(sides.first, sides))
    problem = team.refused()["WF-0001"].problem
    assert 'would lose the task "Tax"' in problem and "the move of T-003 to working" in problem


@pytest.mark.parametrize("how", ["rebase main", "rebase --apply main", "cherry-pick main..work"])
def test_a_repository_that_keeps_its_refs_in_a_reftable(tmp_path, monkeypatch, how):
    team = Team(tmp_path / "repository")
    steps = [lambda: team.on().task("Tax"), lambda: team.start("Tax"), lambda: team.start("Refund")]
    team.fork(lambda: team.on().task("Search"), steps, on="main" if "cherry" in how else "work")
    team.git("refs", "migrate", "--ref-format=reftable", check=False)
    if team.git("rev-parse", "--show-ref-format") != "reftable":
        pytest.skip("this git has no reftable")
    team.git(*how.split(), check=False)
    while has_conflicts(team):
        assert team.resolve(against=["main"]).operation == how.split()[0]
        team.git(how.split()[0], "--continue", check=False)
    assert [team.board()[task] for task in ("T-002", "T-003", "T-004")] == [
        ("Refund", "working"),
        ("Search", "backlog"),
        ("Tax", "working"),
    ]


def test_a_rebase_of_a_detached_head_in_a_second_worktree(team, tmp_path):
    team.fork(lambda: team.on().task("Search"), [lambda: team.on().task("Tax"), lambda: team.start("Tax")])
    team.git("worktree", "add", "-q", "--detach", tmp_path / "tree", "work")
    team.root = team.git.folder = tmp_path / "tree"
    team.git("rebase", "main", check=False)
    while has_conflicts(team):
        assert team.resolve(against=["main"]).operation == "rebase"
        team.git("rebase", "--continue", check=False)
    assert team.board()["T-004"] == ("Tax", "working")


def test_sides_that_only_the_index_knows(team):
    team.fork(lambda: team.on().task("Search"), [], on="work")
    team.on().task("Tax").move("working")
    nameless = team.git("stash", "create")
    team.git("switch", "-qf", "main")
    team.git("stash", "apply", nameless, check=False)
    team.resolve(against=["main"])
    assert (team.board()["T-003"], team.board()["T-004"]) == (("Search", "backlog"), ("Tax", "working"))
