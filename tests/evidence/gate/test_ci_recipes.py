"""The recipes of docs/ci-and-git.md, run as their services run them, less the installation."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from debts import move
from repositories import SETTINGS, Git
from support import TOP

GITHUB, GITLAB = map(
    yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", (TOP / "docs/ci-and-git.md").read_text("utf-8"))
)
TARGET = "release/$(id)"

pytestmark = [
    pytest.mark.sweep,
    pytest.mark.parametrize(("evidence", "code"), [("exit 0", 0), ("exit 1", 1)]),
]


def shell(script, folder, **variables):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | SETTINGS | {"PATH": path, **variables}
    return subprocess.run(
        ["bash", "-e", "-c", script], cwd=folder, env=environment, capture_output=True, text=True
    )


def runner(branch, evidence, folder):
    """An empty repository, whose origin has a request to merge ``work``."""
    move(branch.root, "WF-0002", "T-002", "done", evidence)
    branch.git.commit()
    branch.git("branch", "-m", "main", TARGET)
    git = Git.init(folder)
    git("remote", "add", "origin", branch.root.as_uri())
    return git


def closeouts(folder):
    return [page.name for page in folder.glob("closeout*.html")]


def test_github(branch, tmp_path, evidence, code):
    steps, git = GITHUB["jobs"]["gate"]["steps"], runner(branch, evidence, tmp_path / "runner")
    assert steps[0]["with"]["fetch-depth"] == 0
    git("fetch", "origin")
    git("switch", "--detach", f"origin/{TARGET}")
    git("merge", "--no-ff", "origin/work")
    (summary := tmp_path / "summary.md").write_text("Earlier\n")
    variables = {"GITHUB_ACTIONS": "true", "GITHUB_BASE_REF": TARGET, "GITHUB_STEP_SUMMARY": str(summary)}
    scripts = [step["run"] for step in steps if "run" in step and not step["run"].startswith("pip ")]
    check, report = (shell(script, git.folder, **variables) for script in scripts)
    assert (check.returncode, report.returncode) == (code, 0), check.stderr + report.stderr
    assert check.stdout.count("::error file=") == code
    assert summary.read_text().startswith("Earlier") and "1 task done" in summary.read_text()
    assert closeouts(git.folder / steps[-1]["with"]["path"]) == ["closeout-WF-0002.html"]


def test_gitlab(branch, tmp_path, evidence, code):
    job, git = GITLAB["contextkit"], runner(branch, evidence, tmp_path / "runner")
    assert job["variables"]["GIT_DEPTH"] == "0"
    git("fetch", "origin", "+refs/heads/work:refs/pipelines/1", "--refmap=")
    git("switch", "--detach", "refs/pipelines/1")
    script = "\n".join(line for line in job["script"] if not line.startswith("pip "))
    done = shell(script, git.folder, CI_MERGE_REQUEST_TARGET_BRANCH_NAME=TARGET)
    assert done.returncode == code, done.stderr
    results = ElementTree.parse(git.folder / job["artifacts"]["reports"]["junit"])
    assert len(results.findall(".//failure")) == code
    assert closeouts(git.folder / job["artifacts"]["paths"][0]) == ["closeout-WF-0002.html"]
