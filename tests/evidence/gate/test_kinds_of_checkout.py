import shlex
import shutil
import subprocess
import tempfile

import pytest
from debts import FAILING, PASSING, Branch, move, rebuild
from repositories import Git
from support import editing, files, put, store

from contextkit import writer
from contextkit.evidence.gate.changed import changed_scopes


def diverge(branch):
    """Each side does sound work, and ``main`` also takes on a debt, which is not the branch's."""
    move(branch.root, "WF-0002", "T-003", "working")
    branch.git.commit()
    branch.git("switch", "main")
    writer.create_batch(branch.root, "Chores")
    writer.add_task(branch.root, "BATCH-0001", title="Sweep", expected_revision=0)
    for status, *evidence in (["working"], ["testing"], ["done", "exit 1"]):
        move(branch.root, "BATCH-0001", "T-001", status, *evidence, at="2099-01-01T00:00:00.000Z")
    branch.git.commit()
    branch.git("switch", "work")


def checkout(branch, kind, folder):
    git = branch.git
    if kind == "merge":
        git("merge", "main")
    elif kind == "uncommitted merge":
        git("merge", "--no-commit", "main")
    elif kind == "rebase":
        git("rebase", "main")
    elif kind == "squash":
        git("switch", "-c", "squashed", "main")
        git("merge", "--squash", "work")
        git.commit()
    elif kind == "detached":
        git("switch", "--detach", "main")
        git("merge", "work")
    elif kind == "worktree":
        git("worktree", "add", "--detach", folder, "work")
        return Branch(folder, Git(folder))
    elif kind in ("shallow", "crlf"):
        options = ["--depth=2", "--no-single-branch"] if kind == "shallow" else ["-c", "core.autocrlf=true"]
        clone = Branch(folder, git.clone(folder, *options), "origin/main")
        assert (b"\r\n" in store(folder).read_bytes()) == (kind == "crlf")
        return clone
    return branch


KINDS = ["plain", "merge", "uncommitted merge", "rebase", "squash", "detached", "worktree", "shallow", "crlf"]


@pytest.mark.parametrize("kind", KINDS)
def test_only_the_branchs_own_faults_fail(branch, tmp_path, kind):
    diverge(branch)
    branch = checkout(branch, kind, tmp_path / "other")
    assert branch.failures() == [] and changed_scopes(branch.root, branch.base) == ["WF-0002"]
    move(branch.root, "WF-0002", "T-002", "done", "exit 1")
    with editing(store(branch.root, "WF-0001")) as content:
        content["events"][0]["actor"] = "someone else"
    assert branch.failures() == ["broken-evidence WF-0002 T-002", "event-changed WF-0001 T-001"]


def test_a_project_in_a_sub_folder_is_annotated_from_the_top(indebted, tmp_path, command, monkeypatch):
    root = shutil.copytree(indebted, tmp_path / "repo/apps/my shop, 100%")
    Git.init(tmp_path / "repo").commit()
    monkeypatch.chdir(root / "contextkit")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert command("check", "--base", "main").code == 0
    move(root, "WF-0002", "T-002", "done", "exit 1\n::error::mine ##[error]")
    call = command("check", "--base", "main")
    (annotation,) = (line for line in call.out.splitlines() if line.lstrip().startswith("::"))
    path = store(root, "WF-0002")
    line = path.read_text().splitlines().index('      "id": "T-002",') + 1
    file = f"apps/my shop%2C 100%25/{path.relative_to(root).as_posix()}"
    assert call.code == 1 and annotation.startswith(
        f"::error file={file},line={line},title=contextkit%3A broken"
    )
    assert "##[" not in call.out.replace(annotation, "")


@pytest.mark.parametrize("options", [["--depth=1"], ["--depth=1", "--no-single-branch"]])
def test_a_shallow_clone_with_no_merge_base_never_passes(branch, tmp_path, command, options):
    diverge(branch)
    clone = branch.git.clone(tmp_path / "clone", *options)
    call = command("check", "--root", clone.folder, "--base", "origin/main")
    assert call.code == 2 and "Passed" not in call.out
    advice = next(part for part in call.err.split("`") if part.startswith("git fetch"))
    clone(*shlex.split(advice)[1:])
    assert command("check", "--root", clone.folder, "--base", "origin/main").code == 0


@pytest.mark.parametrize("base", ["nowhere", "--output=ran", "", "$(touch ran)", "main -- ."])
def test_a_base_that_is_no_commit_is_a_wrong_call(branch, command, base):
    call = command("check", "--root", branch.root, f"--base={base}")
    assert call.code == 2 and "no commit named" in call.err and not list(branch.root.rglob("ran"))


def test_a_base_needs_a_repository_and_the_plain_gate_needs_no_git(indebted, command, monkeypatch):
    call = command("check", "--root", indebted, "--base", "main")
    assert call.code == 2 and "not in a git repository" in call.err
    monkeypatch.setenv("PATH", "")
    assert "FAILED: WF-0001" in command("check", "--root", indebted).out


def test_nothing_is_touched_or_left_behind(branch, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    move(branch.root, "WF-0002", "T-003", "working")
    before = files(branch.root)
    assert branch.check().passed and changed_scopes(branch.root, "main")
    assert files(branch.root) == before and not list(scratch.iterdir())


def test_the_number_of_git_processes_does_not_grow_with_the_project(branch, monkeypatch):
    def grow(count):
        for _ in range(count):
            scope = writer.create_batch(branch.root, "More").id
            writer.add_task(branch.root, scope, title="Offered twice", expected_revision=0)
            ref = put(branch.root, f"notes/{scope}.md", "Seen").relative_to(branch.root).as_posix()
            for status in ("working", "testing", "backlog", "working", "testing", "done"):
                refs = [ref] if status in ("testing", "done") else []
                move(branch.root, scope, "T-001", status, *refs, at="2099-01-01T00:00:00.000Z")
            branch.settle()
        rebuild(branch.root)
        calls = []
        with monkeypatch.context() as patch:
            start = subprocess.Popen
            patch.setattr(subprocess, "Popen", lambda *a, **k: calls.append(a) or start(*a, **k))
            assert branch.check().passed
        return len(calls)

    assert 0 < grow(1) == grow(3)


@pytest.mark.sweep
def test_the_teams_history_can_turn_the_gate_on(copy_of, command):
    root = copy_of("team-history")
    Git.init(root).commit()
    assert command("check", "--root", root).code == 1
    call = command("check", "--root", root, "--base", "main")
    assert call.code == 0 and "fixed" not in call.out and "old problems unchanged" in call.out


def test_evidence_in_a_submodule_is_read_as_the_base_had_it(branch):
    put(branch.root, "vendor/out/run.xml", PASSING)
    vendor = Git.init(branch.root / "vendor")
    vendor.commit()
    move(branch.root, "WF-0002", "T-002", "done", "vendor/out/run.xml")
    branch.settle()
    assert branch.failures() == [] and not branch.check().comparison.fixed
    put(branch.root, "vendor/out/run.xml", FAILING)
    vendor.commit()
    branch.git.commit()
    assert branch.failures() == branch.failures(ref="work") == ["broken-evidence WF-0002 T-002"]


def test_the_hook_of_a_first_commit_judges_everything(history, command):
    task = history.workflow("Shop").task("Cards")
    Git.init(history.root)
    assert command("check", "--base", "HEAD", "--root", history.root).code == 0
    task.finish(evidence="reports/absent.md")
    assert command("check", "--base", "HEAD", "--root", history.root).code == 1
