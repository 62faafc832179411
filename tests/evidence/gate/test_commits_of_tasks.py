import pytest
from repositories import Git
from support import editing, find, put, store

from contextkit.memory.history.task_commits import commits
from contextkit.memory.loading import load_snapshot


def links(root):
    return [f"{link.scope} {link.task_id}" for link in commits(load_snapshot(root))]


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ("WF-0001 T-001: take cards", ["WF-0001 T-001"]),
        ("Take cards (wf-0001/t-002)", ["WF-0001 T-002"]),
        ("Merge branch 'WF-0002-T-001-rank'", ["WF-0002 T-001"]),
        ("WF-0001 T-001, T-002; WF-0002 T-002", ["WF-0001 T-001", "WF-0001 T-002", "WF-0002 T-002"]),
        ("T-002 of WF-0001 and T-001 of BATCH-0001", ["WF-0001 T-002", "BATCH-0001 T-001"]),
        ("Rank\n\nScope: WF-0002\nTask: T-002", ["WF-0002 T-002"]),
        ("OP-0001 WF-0001 T-001", ["WF-0001 T-001"]),
        ("WF-0001 T-001, and WF-0404 T-002", ["WF-0001 T-001"]),
        ("fix(cart): round half up (WF-0001 T-002)", ["WF-0001 T-002"]),
        ("fix(wf-0001): round half up, T-002", ["WF-0001 T-002"]),
        ("feat(WF-0001/T-002)!: take cards", ["WF-0001 T-002"]),
        ("feat(t-002): take cards\n\nRefs: WF-0001", ["WF-0001 T-002"]),
        ("feat: add tax (WF-0001 T-002; BATCH-0001 T-001)", ["WF-0001 T-002", "BATCH-0001 T-001"]),
        ("T-001 alone", []),
        ("WF-0001 alone", []),
        ("WF-0001 T-0011 XT-001 T-001.2 T-404", []),
        ("WF-00011 T-001", []),
    ],
)
def test_a_message_names_a_scope_and_a_task(small, message, named):
    Git.init(small).commit(message)
    assert links(small) == named


def test_an_id_that_is_an_ordinary_word_must_be_introduced(history):
    history.workflow("Cart").task("Sum", id="12")
    git = Git.init(history.root)
    for message in ("WF-0001: mend 12 tests", "fix: sum (WF-0001/12)", "fix(wf-0001): sum, task 12"):
        git.commit(message)
    assert [link.subject for link in commits(load_snapshot(history.root))] == [
        "fix: sum (WF-0001/12)",
        "fix(wf-0001): sum, task 12",
    ]


def test_a_link_follows_a_task_that_took_another_id(history):
    history.workflow("Cart").task("Sum")
    git = Git.init(history.root)
    git.commit("WF-0001 T-001")
    with editing(store(history.root)) as content:
        (mine,) = content["tasks"]
        content["tasks"] = [mine | {"title": "Another"}, mine | {"id": "T-002"}]
    assert links(history.root) == ["WF-0001 T-002"]


@pytest.mark.parametrize("scope", [None, "WF-0002"])
def test_a_link_follows_a_workflow_that_took_another_id(history, scope):
    history.workflow("Cart").task("Sum")
    git = Git.init(history.root)
    git.commit("WF-0001 T-001")
    folder = find(history.root, "WF-0001-*")
    for file in folder.rglob("*.json"):
        file.write_text(file.read_text().replace("WF-0001", "WF-0002"))
    folder.rename(folder.with_name("WF-0002-cart"))
    git.commit("Renumber")
    git.commit("WF-0001 T-001 is another's by now")
    (link,) = commits(load_snapshot(history.root, scope=scope))
    assert (link.scope, link.subject) == ("WF-0002", "WF-0001 T-001")


@pytest.mark.parametrize("scope", [None, "WF-0001", "WF-0002"])
def test_a_commit_made_while_two_workflows_shared_an_id_links_to_one_of_them(history, scope):
    history.workflow("Search").task("Rank")
    git = Git.init(history.root)
    git.commit("WF-0001 T-001: rank")
    history.workflow("Cart").task("Sum")
    folder = find(history.root, "WF-0002-*")
    twin = folder.rename(folder.with_name("WF-0001-cart"))
    git.commit("WF-0001 T-001: sum")
    twin.rename(folder)
    git.commit("Renumber")
    found = {link.scope: link.subject for link in commits(load_snapshot(history.root, scope=scope))}
    expected = {"WF-0001": "WF-0001 T-001: rank", "WF-0002": "WF-0001 T-001: sum"}
    assert found == {key: subject for key, subject in expected.items() if scope in (None, key)}


def test_the_history_is_not_searched_for_former_ids_while_each_scope_has_its_own(small, monkeypatch):
    Git.init(small).commit("WF-0001 T-001")
    monkeypatch.setattr("contextkit.memory.git.touching", lambda *_: pytest.fail("it was searched"))
    assert links(small) == ["WF-0001 T-001"]


def test_files_are_named_from_the_projects_root_and_unknown_where_a_clone_ends(small, tmp_path_factory):
    git = Git.init(small.parent)
    git.commit()
    put(small, "src/cart.py", "x")
    put(small.parent, "lib/money.py", "x")
    commit = git.commit("WF-0001 T-001 --all $(touch ran)\n\nMore")
    (link,) = commits(load_snapshot(small))
    assert (link.commit, link.author, link.subject) == (commit, "lead", "WF-0001 T-001 --all $(touch ran)")
    assert link.files == ("../lib/money.py", "src/cart.py")
    clone = git.clone(tmp_path_factory.mktemp("clone"), "--depth=1")
    assert commits(load_snapshot(clone.folder / small.name))[0].files is None


def test_a_new_commit_and_a_deepened_clone_are_seen_at_once(small, tmp_path):
    git = Git.init(small)
    for count in (1, 2):
        git.commit("WF-0001 T-001")
        assert len(links(small)) == count
    clone = git.clone(tmp_path / "clone", "--depth=1")
    assert len(links(clone.folder)) == 1
    clone("fetch", "--unshallow")
    assert len(links(clone.folder)) == 2


def test_there_are_none_outside_git(small):
    assert links(small) == []
