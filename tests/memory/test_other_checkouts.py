"""Sparse checkouts, filters and repositories that git refuses, each made with real git."""

import os
import shutil

import pytest
from repositories import SETTINGS, Git
from support import put

import contextkit
from contextkit import writer
from contextkit.evidence.gate.checks import check_project
from contextkit.memory.git import GitError
from contextkit.testing import junit

WORKFLOWS = "contextkit/memory/workflows"


@pytest.fixture
def git(history, monkeypatch):
    """WF-0001 cites a result outside the memory, and WF-0002 one of its own. Nothing is committed yet."""
    for name, value in SETTINGS.items():
        monkeypatch.setenv(name, value)
    put(history.root, "out/run.xml", junit(3))
    history.workflow("Cart").task("Sum").finish(evidence="out/run.xml")
    tax = history.workflow("Tax")
    tax.task("Rate").finish(evidence=tax.report("run.xml", junit(4)))
    return Git.init(history.root)


def failures(git, **options):
    return [(each.rule, each.detail) for each in check_project(git.folder, **options).problems]


def grades(git, **options):
    return contextkit.load(git.folder, **options).grades["grade"].tolist()


@pytest.mark.parametrize("mode", [["--cone"], ["--cone", "--sparse-index"], ["--no-cone"]])
def test_a_workflow_outside_a_sparse_checkout_is_unread_and_keeps_its_id(git, mode):
    git.commit()
    git("sparse-checkout", "set", *mode, f"{WORKFLOWS}/WF-0001-cart", "out")
    for options in ({}, {"base": "main"}):
        found = failures(git, **options)
        assert {rule for rule, _ in found} == {"sparse-checkout"} and "WF-0002-tax: is left out" in str(found)
    assert grades(git, ref="HEAD") == ["verified"] * 2
    with pytest.raises(contextkit.ContextKitError, match="sparse checkout"):
        writer.add_task(git.folder, "WF-0002", "Round", expected_revision=4)
    assert writer.create_workflow(git.folder, "refunds").id == "WF-0003"
    git("sparse-checkout", "disable")
    assert failures(git, base="main") == []


def test_evidence_outside_a_sparse_checkout_says_so_and_other_code_does_not_matter(git):
    put(git.folder, "src/cart.py", "")
    git.commit()
    git("sparse-checkout", "set", "contextkit")
    ((rule, detail),) = failures(git)
    assert (rule, "git sparse-checkout add" in detail) == ("broken-evidence", True)
    git("sparse-checkout", "add", "out")
    assert failures(git) == []


def test_preferences_outside_a_sparse_checkout_are_not_started_afresh(git):
    writer.init_project(git.folder)
    git.commit()
    git("sparse-checkout", "set", WORKFLOWS)
    with pytest.raises(writer.Refused, match="sparse checkout"):
        writer.init_project(git.folder)
    with pytest.raises(writer.Refused, match="sparse checkout"):
        writer.reset_preferences(git.folder, expected_revision=0)
    assert git("status", "--short") == ""


@pytest.mark.skipif(not shutil.which("base64"), reason="needs base64")
@pytest.mark.parametrize("is_nested", [False, True])
def test_a_commit_is_read_through_smudge_filters(git, history, is_nested):
    root = git.folder
    if is_nested:
        (root / "app").mkdir()
        for name in ("contextkit", "out"):
            (root / name).rename(root / "app" / name)
        root /= "app"
    git("config", "filter.code.clean", "base64")
    git("config", "filter.code.smudge", "base64 -d")
    put(root, ".gitattributes", "/contextkit/**/*.json filter=code\n*.xml filter=code\n")
    git.commit()
    assert "testsuite" not in git("grep", "-h", "", "HEAD", "--", "*.xml")
    assert contextkit.load(root, ref="HEAD").grades["grade"].tolist() == ["verified"] * 2
    put(root, "out/run.xml", junit(2, ["test_sum"]))
    writer.add_task(root, "WF-0001", "Round", expected_revision=4)
    assert [each.rule for each in check_project(root, base="main").problems] == ["broken-evidence"]


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_large_files_are_read_at_a_commit_and_their_pointers_prove_nothing(git, tmp_path_factory):
    git("lfs", "install", "--local")
    git("lfs", "track", "*.xml")
    git.commit()
    assert grades(git, ref="HEAD") == ["verified"] * 2
    clone = git.clone(tmp_path_factory.mktemp("clone"))
    assert ["git lfs pull" in detail for _, detail in failures(clone)] == [True, True]
    clone("lfs", "install", "--local")
    clone("lfs", "pull")
    assert failures(clone) == []
    clone("remote", "remove", "origin")
    shutil.rmtree(clone.folder / clone("rev-parse", "--git-path", "lfs"))
    assert grades(clone, ref="HEAD") == ["broken"] * 2


def test_gits_refusal_of_another_users_repository_is_passed_on(git, monkeypatch):
    git.commit()
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        os.chown(git.folder, 12345, 12345)
    else:
        monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    result = check_project(git.folder)
    assert (result.passed, ["safe.directory" in each.detail for each in result.warnings]) == (True, [True])
    for call in (
        lambda: check_project(git.folder, base="main"),
        lambda: contextkit.load(git.folder, ref="HEAD"),
        lambda: writer.sign_off(git.folder, "WF-0001", actor="lead"),
        lambda: writer.create_workflow(git.folder, "refunds"),
    ):
        with pytest.raises(GitError, match=r"git config --global --add safe\.directory"):
            call()
