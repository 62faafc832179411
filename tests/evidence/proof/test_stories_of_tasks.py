"""Every way to close a task, one after another in one repository, in each language and style of work."""

import shutil
from collections import defaultdict

import pytest
from runners import Cargo, Jest, JestJunit, Pytest, RealCargo
from team import STORIES, Team

import contextkit


def found(project):
    rules = defaultdict(set)
    for problem in project.obstacles().itertuples():
        rules[problem.task_id].add(problem.reason)
    for doubt in project.doubts.itertuples():
        rules[doubt.task_id].add(doubt.doubt)
    return rules


def style(runner, names, hints, *marks):
    return pytest.param(
        runner, names, hints, id=runner.__name__ + "_names" * names + "_hints" * hints + "_", marks=marks
    )


QUICK = [(Pytest, True, True), (Cargo, False, False)]
ALL = [(r, n, h) for r in (Pytest, Jest, JestJunit, Cargo) for n in (True, False) for h in (True, False)]
NEEDS_CARGO = pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")


@pytest.mark.parametrize(
    ("runner", "names", "hints"),
    [
        *(style(*each, *([] if each in QUICK else [pytest.mark.sweep])) for each in ALL),
        style(RealCargo, True, False, pytest.mark.sweep, NEEDS_CARGO),
    ],
)
def test_each_shortcut_is_raised_and_no_honest_task(bench, runner, names, hints):
    team, tasks = Team(bench, runner(), names=names, hints=hints), {}
    for number, (name, (tell, _)) in enumerate(STORIES.items()):
        team.add("part" + "abcdefgh"[number // 8] + "abcdefgh"[number % 8] * 2)
        tasks[name] = bench.task["id"]
        tell(team)
    project = contextkit.load(bench.root, results=team.today())
    rules = found(project)
    wrong = {
        name: sorted(rules[tasks[name]])
        for name, (_, expected) in STORIES.items()
        if not set(expected[:1]) <= rules[tasks[name]] <= set(expected)
    }
    assert wrong == {}, project.doubts[["task_id", "cause"]].to_string()

    # With no history, or only its end, honest work still gets no reason, and no doubt that git would clear.
    honest = [tasks[name] for name, (_, expected) in STORIES.items() if not expected]
    clone = team.git.clone(bench.root.parent / "shallow", "--depth=1").folder
    shutil.rmtree(bench.root / ".git")
    for root in (clone, bench.root):
        rules = found(contextkit.load(root, results=team.today()))
        assert {rule for task in honest for rule in rules[task]} <= {
            "few-tests",
            "skipped-test",
        }
        assert all(
            "dropped-test" in rules[tasks[name]] for name in ("deleted", "skipped") if runner is Pytest
        )
