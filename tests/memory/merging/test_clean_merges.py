"""Git commits some merges without a conflict, and wrongly. The gate says so, and its remedy works."""

import pytest
from support import put

from contextkit import writer
from contextkit.evidence.gate.checks import check_project


def rules(team, **options):
    result = check_project(team.root, **options)
    return [p.rule for check in result.checks for p in check.problems], [p.rule for p in result.warnings]


def commit_merge(team, main, work):
    team.fork(main, work, on="work")
    team.git("-c", "merge.directoryRenames=false", "merge", "--no-edit", "main")


@pytest.mark.parametrize("move", ["complete", "renumber"])
def test_a_record_that_is_left_in_the_old_folder_fails_until_it_is_carried_over(team, command, move):
    team.close()
    moves = {
        "complete": lambda: team.on().complete(),
        "renumber": lambda: writer.renumber_workflow(team.root, "shop", to="WF-0009"),
    }
    commit_merge(team, moves[move], lambda: writer.sign_off(team.root, "shop", actor="lead"))
    assert rules(team) == rules(team, base="main") == (["left-behind"], [])
    assert team.resolve(against=["main"]).changed
    assert rules(team) == ([], []) and len(list(team.file("reports/records").iterdir())) == 1
    assert command("verify", "shop", "--root", team.root).code == (move == "renumber")
    assert not writer.resolve(team.root).changed


def test_a_file_that_is_left_behind_warns_and_never_replaces_another(team):
    def complete():
        put(team.file("reports"), "new/notes.md", "Of main")
        team.on().complete()

    team.close()
    old = team.file("reports/new")
    commit_merge(team, complete, lambda: [put(old, name, "Of work") for name in ("notes.md", "more.md")])
    assert rules(team, base="main") == ([], ["left-behind"])
    assert "Give them other names" in writer.resolve(team.root).warnings[0]
    team.git("mv", old / "notes.md", old / "mine.md")
    team.resolve(against=["main"])
    assert {file.name: file.read_text() for file in team.file("reports/new").iterdir()} == {
        "notes.md": "Of main",
        "mine.md": "Of work",
        "more.md": "Of work",
    }


@pytest.mark.parametrize(("kind", "prefix", "number"), [("workflow", "WF", 2), ("batch", "BATCH", 1)])
def test_of_two_scopes_with_one_id_the_one_that_main_lacks_is_renumbered(team, kind, prefix, number):
    create = getattr(team.history, kind)
    commit_merge(
        team, lambda: create("Chores").task("Sweep"), lambda: create("Bugs").task("Fix").move("working")
    )
    assert rules(team, base="main")[0] == ["duplicate-id"]
    done = writer.renumber_workflow(team.root, f"{prefix}-000{number}")
    assert done.scope == f"{prefix}-000{number + 1}" and team.board(done.scope) == {
        "T-001": ("Fix", "working")
    }
    assert rules(team) == rules(team, base="main") == ([], [])


def break_the_store(team, how):
    """Merge a branch's first move, and then let git alone add its second, which gets the same revision."""
    for title in "ABCD":
        team.on().task(title)
    team.fork(lambda: team.call(writer.update_task, "Cards", priority="P0"), lambda: team.start("D"))
    team.git("merge", "--no-commit", "work", check=False)
    team.resolve()
    team.git.commit("Merge")
    team.git("switch", "-q", "work")
    team.call(writer.move_task, "D", "testing", actor="agent-1")
    team.git("stash") if "stash" in how else team.git.commit("Test it")
    team.git("switch", "-q", "work" if "rebase" in how else "main")
    team.git(*how.split())
    team.git("add", "-u")
    assert team.scope().store is None


@pytest.mark.parametrize("how", ["merge --no-edit work", "rebase main", "cherry-pick work", "stash pop"])
def test_a_store_that_git_broke_without_stopping_is_repaired(team, how):
    break_the_store(team, how)
    done = team.resolve(against=[])
    assert (done.merged, done.operation) == (("WF-0001",), None if "stash" in how else "committed")
    assert [(event.to_status, event.revision) for event in team.scope().events] == [
        ("working", 8),
        ("testing", 9),
    ]
    assert team.scope().tasks[0].priority == "P0" and not list(team.root.rglob("*.edited-*"))
    assert not writer.resolve(team.root).changed


def test_it_is_repaired_in_a_clone_that_lacks_the_commits_from_before_the_rebase(team, tmp_path):
    break_the_store(team, "rebase main")
    team.git = team.git.clone(tmp_path / "clone")
    team.root = team.git.folder
    assert team.resolve(against=[]).changed and team.board()["T-006"] == ("D", "testing")


def test_a_store_that_cannot_be_repaired_is_never_left_with_exit_code_0(team, command):
    team.git.commit()
    team.file("pipeline/tasks.json").write_text("{}")
    call = command("resolve", "--root", team.root)
    assert call.code == 1 and "tasks.json" in call.err


@pytest.fixture
def squashable(team):
    team.fork(lambda: team.history.workflow("Search"), lambda: team.history.workflow("Tax"))
    team.git("switch", "-qc", "newer", "main~1")
    team.history.workflow("Coupons")
    team.git.commit("Another branch")
    team.git("switch", "-q", "main")
    return team


@pytest.mark.parametrize("is_pulled", [False, True])
def test_a_squash_without_conflicts_gets_distinct_ids(squashable, tmp_path, is_pulled):
    team = squashable
    if is_pulled:
        team.git("clone", "-q", "--bare", ".", tmp_path / "fork")
        team.git("branch", "-qD", "work")
        team.git("pull", "--no-rebase", "--squash", tmp_path / "fork", "work")
    else:
        team.git("merge", "--squash", "work")
    assert team.resolve(against=["main"]).operation == "squash"
    assert (team.scope("search").id, team.scope("tax").id) == ("WF-0002", "WF-0003")
    assert not writer.resolve(team.root).changed


def test_a_squash_that_was_undone_is_not_made_again(squashable):
    squashable.git("merge", "--squash", "work")
    squashable.git("restore", "--staged", "--worktree", ".")
    squashable.start("Cards")
    squashable.git("add", "-A")
    assert writer.resolve(squashable.root) == writer.Resolution()


def test_the_revert_of_a_commit_that_left_the_memory_alone_is_not_refused(team):
    team.fork([lambda text=text: (team.root / "code.py").write_text(text) for text in "abc"], [])
    team.git("revert", "HEAD~1", check=False)
    assert writer.resolve(team.root) == writer.Resolution(remaining=("code.py",))
