"""Where part of the base cannot be read, only what is known to be old may pass."""

import shlex

import pytest
from debts import FAILING, PASSING, Branch, move, places, rebuild
from repositories import Git
from support import editing, find, put, store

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
    assert result.passed and not result.comparison.fixed and places(result.warnings) == ["history-unknown"]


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


def spoil(branch, file):
    """Make a file unreadable at the base, over two commits, and sound again on the branch."""
    sound = file.read_text()
    for ending in (",", ",,"):
        file.write_text(sound + ending)
        branch.settle()
    file.write_text(sound)


@pytest.mark.parametrize("file", ["WF-0002-*/pipeline/tasks.json", "WF-0001-*/pipeline/tasks.json"])
def test_mending_a_store_brings_back_only_old_debts(branch, file):
    spoil(branch, find(branch.root, file))
    result = branch.check(min_coverage=0.9, min_verified=0.9)
    assert result.passed and result.comparison.summary.endswith("2 old problems unchanged, 1 fixed.")


def test_mending_a_state_brings_back_only_old_debts(branch):
    with editing(state := find(branch.root, "WF-0001-*/workflow-state.json")) as content:
        content["blockers"] = ["No licence"]
    rebuild(branch.root)
    branch.settle()
    spoil(branch, state)
    assert branch.failures() == []


def test_a_failure_that_comes_with_the_repair_is_new(branch):
    spoil(branch, store(branch.root, "WF-0002"))
    move(branch.root, "WF-0002", "T-002", "done", "exit 1")
    put(find(branch.root, "WF-0002-*"), "reports/junit.xml", FAILING)
    assert branch.failures() == ["broken-evidence WF-0002 T-001", *FAILURE]


def test_a_share_that_falls_with_the_repair_fails(branch):
    spoil(branch, store(branch.root, "WF-0002"))
    move(branch.root, "WF-0002", "T-002", "done", "Tried by hand")
    assert branch.failures(min_verified=0.9) == ["min-verified"]


def test_a_debt_that_was_paid_while_the_store_was_unreadable_is_new_again(branch):
    spoil(branch, file := store(branch.root, "WF-0001"))
    report = put(find(branch.root, "WF-0001-*"), "reports/cards.md", "Seen to work")
    branch.git("add", report)
    branch.git("commit", "-m", "Bring the report back")
    branch.git("branch", "-f", "main")
    assert file.read_text().endswith("}\n") and branch.failures() == []
    report.unlink()
    assert branch.failures() == ["broken-evidence WF-0001 T-001"]


def test_a_debt_is_new_where_the_clone_has_no_readable_version(branch, tmp_path):
    spoil(branch, store(branch.root, "WF-0002"))
    branch.git.commit()
    git = branch.git.clone(tmp_path / "clone", "--depth=2", "--no-single-branch")
    assert Branch(git.folder, git, "origin/main").failures() == ["broken-evidence WF-0002 T-004"]


def test_a_repair_may_not_swap_a_paid_debt_for_another_failure(branch):
    spoil(branch, file := store(branch.root, "WF-0001"))
    branch.git("add", put(find(branch.root, "WF-0001-*"), "reports/cards.md", "Seen to work"))
    branch.git("commit", "-m", "Bring the report back")
    branch.git("branch", "-f", "main")
    with editing(file) as content:
        content["tasks"][0]["evidenceRefs"] = ["npm test exit 1"]
    rebuild(branch.root)
    assert branch.failures() == ["broken-evidence WF-0001 T-001"]


def test_a_share_that_rises_with_the_repair_passes(branch):
    spoil(branch, store(branch.root, "WF-0001"))
    put(find(branch.root, "WF-0001-*"), "reports/cards.md", "Seen to work")
    assert branch.failures(min_coverage=0.9) == []


@pytest.mark.parametrize("change", [("rm", "vendor"), ("mv", "vendor", "lib")])
def test_taking_a_cited_submodule_away_fails_before_it_is_committed(branch, tmp_path, change):
    with_submodule(branch, tmp_path, PASSING, PASSING + "\n")
    branch.settle()
    branch.git(*change)
    assert branch.failures() == FAILURE
    assert not [warning for warning in branch.check().warnings if "fetch" in warning.detail]


def test_a_line_that_records_a_failure_is_old_whatever_submodule_it_names(branch, tmp_path):
    with_submodule(branch, tmp_path, PASSING, PASSING + "\n", "vendor build exit 1")
    assert cloned(branch, tmp_path).failures() == []
