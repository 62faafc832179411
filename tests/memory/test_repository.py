import pickle

import pytest
from repositories import Git
from support import put

from contextkit.memory import git as kit
from contextkit.memory.git import GitError, NoRepository, merges, open_repository

ODD = ["-rf", "a b", "*", ":(top)x", "new\nline", "ünï", "$(touch ran)"]


@pytest.fixture(params=["", "apps/-my [shop]"])
def root(tmp_path, request):
    Git.init(tmp_path / "repo")
    return put(tmp_path / "repo" / request.param, "memory/a.txt", "one\n").parents[1]


def test_there_is_none_outside_a_repository_or_without_git(tmp_path, monkeypatch):
    with pytest.raises(NoRepository, match="not in a git repository"):
        open_repository(tmp_path)
    Git.init(tmp_path)
    assert open_repository(tmp_path).head() is None
    monkeypatch.setenv("PATH", "")
    with pytest.raises(NoRepository, match="not on the PATH"):
        open_repository(tmp_path)


def test_files_are_read_whatever_their_names(root, monkeypatch):
    for name in ODD:
        put(root, f"memory/{name}", name)
    commit = Git(root).commit()
    monkeypatch.setenv("GIT_DIR", ".git")  # As in a hook.
    repository = open_repository(root)
    assert repository.head() == commit
    assert set(repository.files(commit, "memory")) == {f"memory/{name}" for name in [*ODD, "a.txt"]}
    assert [repository.read(commit, f"memory/{name}").decode() for name in ODD] == ODD
    assert repository.read(commit, "memory") is repository.read(commit, "memory/a.txt/b") is None
    assert pickle.loads(pickle.dumps(repository)).read(commit, "memory/a.txt") == b"one\n"


@pytest.mark.parametrize(
    "ref", ["--all", "--output=ran", "$(touch ran)", "main..main", "^main", "", "a\nmain"]
)
def test_a_ref_is_never_an_option_a_range_or_a_command(root, ref):
    Git(root).commit()
    with pytest.raises(GitError, match="no commit named"):
        open_repository(root).commit(ref)
    assert not list(root.rglob("ran*"))


def test_a_tag_and_an_ancestor_name_their_commit(root):
    git = Git(root)
    first = git.commit()
    git("tag", "-a", "v1", "-m", "One")
    git.commit()
    assert open_repository(root).commit("v1") == open_repository(root).commit("HEAD~1") == first
    named = git.commit("Find me")
    git.commit()
    assert open_repository(root).commit(":/Find me") == named


def test_ignored_files_are_told_from_tracked_ones(root):
    put(root, "out/kept.xml", "x")
    Git(root).commit()
    put(root, ".gitignore", "out/\n-rf\n")
    (root / "link").symlink_to("memory")
    asked = ["link/a.txt", "../x", "out/kept.xml", "out/new.xml", "memory/a.txt", *ODD]
    assert open_repository(root).ignored(asked).keys() == {"out/new.xml", "-rf"}


@pytest.mark.parametrize(
    ("operation", "call"),
    [
        ("merge", ["merge", "other"]),
        ("squash", ["merge", "--squash", "other"]),
        ("cherry-pick", ["cherry-pick", "other"]),
        ("rebase", ["rebase", "main", "other"]),
    ],
)
def test_a_conflict_has_sides_and_ends_when_staged(root, operation, call):
    git = Git(root)
    put(root, "memory/old/b.txt", "b")
    base = git.commit()
    git("switch", "-c", "other")
    put(root, "memory/a.txt", "theirs\n")
    theirs = git.commit()
    git("switch", "main")
    put(root, "memory/a.txt", "ours\n")
    ours = git.commit()
    assert merges.sides(open_repository(root)) is merges.auto_merged(open_repository(root)) is None
    git(*call, check=False)
    repository = open_repository(root)
    assert merges.sides(repository) == (operation, base, ours, theirs)
    assert list(map(repository.objects.read, merges.conflicts(repository)["memory/a.txt"])) == [
        b"one\n",
        b"ours\n",
        b"theirs\n",
    ]

    written = repository.objects.read(
        repository.files(merges.auto_merged(repository), "memory")["memory/a.txt"].id
    )
    assert written == (root / "memory/a.txt").read_bytes()

    put(root, "memory/a.txt", "both\n")
    put(root, "memory/mine.txt", "not to be staged")
    (root / "memory/old").rename(root / "memory/*")
    merges.stage(
        repository, ["memory/a.txt", "memory/old", "memory/*", "memory/mine.txt"], ["memory/*/b.txt"]
    )
    assert not merges.conflicts(repository)
    assert git("ls-files").split() == ["memory/*/b.txt", "memory/a.txt"]


def test_a_message_cannot_pass_for_a_commit_or_a_file(root):
    git = Git(root)
    git.commit("Start")
    put(root, "memory/new\nline", "x")
    (root / "memory/a.txt").unlink()
    message = f"WF-0001 --all\n\n:000000 100644 {'0' * 40} {'1' * 40} A\n%H $(touch ran)"
    commit = git.commit(message)
    repository = open_repository(root)
    (found,) = kit.log(repository, naming="wf-[0-9]+")
    assert (found.id, found.author, found.message) == (commit, "lead", message)
    (found,) = kit.with_files(repository, [commit])
    deleted = {path.removeprefix(repository.prefix): blob is None for path, blob in found.files.items()}
    assert deleted == {"memory/a.txt": True, "memory/new\nline": False}
