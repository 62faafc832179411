import gc
import json
import shutil
import tempfile

import pytest
from debts import FAILING, PASSING, move
from repositories import Git
from support import files, find, put

from contextkit import ContextKitError, load, writer
from contextkit.memory.history.at_commit import load_at
from contextkit.memory.loading import load_snapshot
from contextkit.memory.loading.layout import MARKER

LATER = "2026-03-01T00:00Z"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The temporary folder."""
    (folder := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def records(snapshot):
    scopes = [(s.id, s.path, s.store, s.state, s.definition) for s in snapshot.scopes]
    return (
        scopes,
        snapshot.owners,
        snapshot.decisions,
        snapshot.sessions,
        snapshot.preferences,
        snapshot.unreadable,
    )


@pytest.mark.parametrize("top", [".", ".."])
def test_a_commit_loads_as_its_files_did_and_nothing_is_touched_or_left(small, scratch, top):
    (small.parent / ".gitignore").write_text("scratch/\n")
    git = Git.init(small / top)
    git.commit()
    git("tag", "v1")
    then = records(load_snapshot(small))
    shutil.rmtree(small / "contextkit")
    git.commit()
    before = files(git.folder)
    snapshot = load_at(small, "v1")
    assert records(snapshot) == then and snapshot.layout.origin == small
    del snapshot
    gc.collect()
    assert files(git.folder) == before and not list(scratch.iterdir())


def test_titles_evidence_and_drift_are_those_of_the_commit(branch):
    root = branch.root
    put(root, "build/junit.xml", FAILING)
    move(root, "WF-0002", "T-002", "done", "build/junit.xml")
    (board := find(root, "WF-0002-*/index.md")).write_text("Mine")
    commit = branch.git.commit()
    names = ("tasks", "evidence", "projections", "findings")
    then = {name: getattr(load(root, now=LATER), name) for name in names}
    put(root, "build/junit.xml", PASSING)
    writer.update_task(
        root, "WF-0002", "T-003", title="Renamed", expected_revision=branch.content()["revision"]
    )
    board.unlink()
    branch.git.commit()
    past, present = load(root, ref=commit, now=LATER), load(root, now=LATER)
    for name, table in then.items():
        assert table.equals(getattr(past, name)) and not table.equals(getattr(present, name)), name


@pytest.mark.parametrize("name", ["WF-0002", "search", "path"])
def test_one_scope_can_be_read_alone(small, name):
    Git.init(small).commit()
    scope = find(small, "WF-0002-*") if name == "path" else name
    assert [scope.id for scope in load_at(small, "HEAD", scope=scope).scopes] == ["WF-0002"]


def test_unrelated_code_is_not_copied_until_it_is_read(small):
    put(small, "src/deep/code.py", "print()")
    put(small, "out/run.log", "1 failed")
    (small / "latest").symlink_to(small / "out")
    Git.init(small).commit()
    put(small, "out/run.log", "changed since")
    layout = load_at(small, "HEAD").layout
    assert layout.read_bytes(layout.root / "latest/run.log") == b"1 failed"
    assert not list((layout.root / "src").iterdir())


def test_a_link_in_a_commit_reaches_nothing_outside_it(small, tmp_path):
    (small / "secret").symlink_to(put(tmp_path, "outside.txt", "secret"))
    (small / "loop").symlink_to("loop")
    Git.init(small).commit()
    layout = load_at(small, "HEAD").layout
    for name in ("secret", "loop"):
        with pytest.raises(ContextKitError):
            layout.read_bytes(layout.root / name)


@pytest.mark.parametrize("how", ["link", "relative marker", "absolute marker"])
def test_a_memory_folder_that_lies_elsewhere_comes_from_the_commit_too(small, how):
    moved = small / "contextkit/generations/1/memory"
    moved.parent.mkdir(parents=True)
    (small / "contextkit/memory").rename(moved)
    if how == "link":
        (small / "contextkit/memory").symlink_to("generations/1/memory")
    else:
        digest = "sha256:" + "0" * 64
        marker = {"schemaVersion": 1, "kind": "contextdevkit-authority", "authority": "v4", "revision": 1}
        marker |= {"oldWriterFence": True, "manifestHash": digest, "generationDigest": digest}
        place = "generations/1" if how == "relative marker" else str(moved.parent)
        put(small, MARKER, json.dumps(marker | {"generationRoot": place}))
    Git.init(small).commit()
    then = records(load_snapshot(small))
    shutil.rmtree(moved / "workflows")
    assert records(load_at(small, "HEAD")) == then


def test_a_commit_without_the_project_is_no_empty_project(small):
    git = Git.init(small)
    git("commit", "--allow-empty", "-m", "Start")
    with pytest.raises(ContextKitError, match="HEAD has no contextkit/memory/"):
        load_at(small, "HEAD")
