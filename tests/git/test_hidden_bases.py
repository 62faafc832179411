"""Where part of the base cannot be read, only what is known to be old may pass."""

import shlex

import pytest
from debts import FAILING, PASSING, Branch, move, places
from repositories import Git
from support import put

LOCAL = ("-c", "protocol.file.allow=always")
FAILURE = ["broken-evidence WF-0002 T-002"]


def with_submodule(branch, tmp_path, before, after, ref="vendor/run.xml", folder="vendor"):
    """The base cites a file of a submodule, and the branch moves that on. None deletes the file."""
    library = Git.init(tmp_path / "library")
    file = put(library.folder, "run.xml", before)
    library.commit()
    branch.git(*LOCAL, "submodule", "add", library.folder.as_uri(), folder)
    (branch.root / "latest.xml").symlink_to("vendor/run.xml")
    move(branch.root, "WF-0002", "T-002", "done", ref)
    branch.settle()
    file.write_text(after) if after else file.unlink()
    library.commit()
    Git(branch.root / folder)("pull")
    branch.git.commit()


def cloned(branch, tmp_path, *, submodules=True):
    git = branch.git.clone(tmp_path / "clone")
    if submodules:
        git(*LOCAL, "submodule", "update", "--init", "--depth=1")
    return Branch(git.folder, git, "origin/main")


@pytest.mark.parametrize("ref", ["vendor/run.xml", "latest.xml"])
@pytest.mark.parametrize("after", [FAILING, None], ids=["failing", "deleted"])
def test_a_new_failure_in_a_shallow_submodule_fails(branch, tmp_path, ref, after):
    with_submodule(branch, tmp_path, PASSING, after, ref)
    clone = cloned(branch, tmp_path)
    assert clone.failures() == clone.failures(ref="HEAD") == FAILURE
    assert clone.failures(min_verified=0.9) == [*FAILURE, "min-verified"]


def test_a_shallow_submodule_that_passes_fails_nothing_and_mends_nothing(branch, tmp_path):
    with_submodule(branch, tmp_path, PASSING, PASSING + "\n")
    result = cloned(branch, tmp_path).check()
    assert result.passed and not result.comparison.mended and places(result.warnings) == ["history-unknown"]


@pytest.mark.parametrize("submodules", [True, False])
def test_the_advised_fetch_shows_a_failure_in_a_submodule_to_be_old(branch, tmp_path, submodules):
    with_submodule(branch, tmp_path, FAILING, FAILING + "\n")
    clone = cloned(branch, tmp_path, submodules=submodules)
    assert clone.failures() == FAILURE
    (warning,) = clone.check().warnings
    for command in warning.detail.split("`")[1::2]:
        clone.git(*LOCAL, *shlex.split(command)[1:])
    assert clone.failures() == [] and not clone.check().warnings


def test_a_submodule_that_is_neither_checked_out_nor_changed_is_an_old_problem(branch, tmp_path):
    with_submodule(branch, tmp_path, PASSING, FAILING)
    branch.settle()
    move(branch.root, "WF-0002", "T-003", "working")
    branch.git.commit()
    result = cloned(branch, tmp_path, submodules=False).check()
    assert result.passed and not result.warnings and FAILURE[0] in places(result.comparison.old)


def test_a_submodule_among_the_reports_is_read_at_the_base(branch, tmp_path):
    folder = "contextkit/memory/workflows/WF-0002-search/reports/runs"
    with_submodule(branch, tmp_path, PASSING, FAILING, "reports/runs/run.xml", folder)
    assert branch.failures() == FAILURE and not branch.check().warnings
