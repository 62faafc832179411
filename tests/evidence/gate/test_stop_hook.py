"""``check --hook``, called as Claude Code and Codex call it."""

import io
import json
import os
import shutil
import subprocess
import sys
import tempfile

import pytest
from debts import FAILING, move
from repositories import SETTINGS, Git
from support import files, find, put

from contextkit import writer
from contextkit.evidence.gate import against_base


@pytest.fixture
def stop(branch, command, monkeypatch, tmp_path):
    """Stops the agent, and returns the reason for which it is sent back, if any."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def call(*options, raw=None, **fields):
        event = {"cwd": str(branch.root / "contextkit"), "transcript_path": None, "stop_hook_active": False}
        sent = json.dumps(event | fields).encode() if raw is None else raw
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(sent)))
        code, out, call.said = command("check", "--hook", *options)
        assert code == 0
        answer = json.loads(out or "{}")
        assert not out or answer == {"decision": "block", "reason": answer["reason"]}
        return answer.get("reason")

    return call


def close_on_a_failure(root):
    put(find(root, "WF-0002-*"), "reports/bad.xml", FAILING)
    move(root, "WF-0002", "T-002", "done", "reports/bad.xml")


def test_only_a_new_problem_blocks_and_the_reason_names_the_test(branch, stop, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    assert stop() is None and not stop.said
    close_on_a_failure(branch.root)
    branch.git.commit()
    reason = stop()
    assert "WF-0002 T-002" in reason and "test_sum" in reason and "blocked" in reason
    assert "T-004" not in reason and len(reason) < 800
    assert stop(stop_hook_active=True) is None


def test_the_way_out_that_it_offers_satisfies_it(branch, stop):
    close_on_a_failure(branch.root)
    task = branch.root, "WF-0002", "T-002"
    writer.reject_task(*task, "It fails", expected_revision=branch.content()["revision"])
    for status in ("working", "blocked"):
        writer.move_task(*task, status, note="No data", expected_revision=branch.content()["revision"])
    assert stop() is None and not stop.said


def test_a_finding_is_given_once_in_a_conversation_and_nothing_is_kept_in_the_project(branch, stop):
    close_on_a_failure(branch.root)
    before = files(branch.root / "contextkit"), branch.git("status", "--porcelain", "--ignored")
    assert stop(session_id="a") and stop(session_id="a") is None and stop(session_id="../b")
    assert (files(branch.root / "contextkit"), branch.git("status", "--porcelain", "--ignored")) == before
    find(branch.root, "junit.xml").unlink()
    reason = stop(session_id="a")
    assert "T-001" in reason and "T-002" not in reason


@pytest.mark.parametrize("raw", [b"not json", b"[]", b"\xff", b'{"cwd": 3}'])
def test_bad_input_does_not_block(branch, stop, raw):
    close_on_a_failure(branch.root)
    assert stop("--root", branch.root, raw=b"")
    assert stop(raw=raw) is None and "judged nothing" in stop.said


def test_an_error_of_our_own_does_not_block(branch, stop, monkeypatch):
    close_on_a_failure(branch.root)
    assert stop("--base", "nowhere") is None and "nowhere" in stop.said
    monkeypatch.setattr(against_base, "summarise", None)
    assert stop() is None and "judged nothing" in stop.said


def test_the_base_is_the_default_branch_or_else_the_head(branch, stop, tmp_path):
    branch.git("switch", "main")
    branch.git("branch", "-m", "develop")
    clone = tmp_path / "clone"
    branch.git("clone", branch.root, clone)
    for root, is_seen_once_committed in ((branch.root, False), (clone, True)):
        close_on_a_failure(root)
        assert stop(cwd=str(root))
        Git(root).commit()
        assert bool(stop(cwd=str(root))) == is_seen_once_committed
    Git(clone)("switch", "-c", "next")  # What the local default branch has is not this one's doing.
    assert stop(cwd=str(clone)) is None


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
@pytest.mark.parametrize("inside", ["", "apps/my shop"])
def test_the_installed_command_finds_the_projects_environment(indebted, tmp_path, inside):
    root = shutil.copytree(indebted, tmp_path / "top" / inside)
    git, settings = Git.init(tmp_path / "top"), put(root, ".claude/settings.json", "{}")
    writer.init_project(root, agents=True)
    git.commit()
    git("worktree", "add", tmp_path / "linked")
    (group,) = json.loads(settings.read_bytes())["hooks"]["Stop"]
    (tools := tmp_path / "bin").mkdir()
    (tools / "git").symlink_to(shutil.which("git"))

    def run(project):
        folder, environment = project / "contextkit", os.environ | SETTINGS | {"PATH": str(tools)}
        shell, sent = ["/bin/sh", "-c", group["hooks"][0]["command"]], json.dumps({"cwd": str(folder)})
        return subprocess.run(shell, cwd=folder, env=environment, input=sent, capture_output=True, text=True)

    assert run(root).returncode == 1
    put(root, ".venv/bin/contextkit", f'#!/bin/sh\nexec "{sys.executable}" -m contextkit "$@"\n').chmod(0o755)
    for project in (root, tmp_path / "linked" / inside):
        close_on_a_failure(project)
        assert json.loads(run(project).stdout)["decision"] == "block"
