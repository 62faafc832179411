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
from support import TOP, put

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
    """An empty repository. Its origin has ``work``, and a target that has since gained a fault of its own."""
    move(branch.root, "WF-0002", "T-002", "done", evidence)
    put(branch.root, "test_shop.py", "def test_opens():\n    assert True\n")
    branch.git.commit()
    branch.git("branch", "-m", "main", TARGET)
    branch.git("switch", TARGET)
    with next(branch.root.rglob("WF-0001*/index.md")).open("a") as file:
        file.write("Typed by hand\n")
    branch.git.commit()
    git = Git.init(folder)
    git("remote", "add", "origin", branch.root.as_uri())
    return git


def closeouts(folder):
    return [page.name for page in folder.glob("closeout*.html")]


@pytest.mark.parametrize("event", ["pull_request", "merge_group"])
def test_github(branch, tmp_path, evidence, code, event):
    steps, git = GITHUB["jobs"]["gate"]["steps"], runner(branch, evidence, tmp_path / "runner")
    assert steps[0]["with"]["fetch-depth"] == 0
    git("fetch", "origin")
    git("switch", "--detach", f"origin/{TARGET}")
    git("merge", "--no-ff", "origin/work")
    assert event in GITHUB[True] and "vars." not in str(GITHUB)  # YAML reads the key `on` as true.
    expression = "${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}"
    assert GITHUB["jobs"]["gate"]["env"] == {"BASE": expression}
    base = git("rev-parse", "HEAD^") if event == "merge_group" else f"origin/{TARGET}"
    (summary := tmp_path / "summary.md").write_text("Earlier\n")
    variables = {"GITHUB_ACTIONS": "true", "BASE": base, "GITHUB_STEP_SUMMARY": str(summary)}
    scripts = [step["run"] for step in steps if "run" in step and not step["run"].startswith("pip ")]
    tests, check, report = (shell(script, git.folder, **variables) for script in scripts)
    assert (tests.returncode, check.returncode, report.returncode) == (0, code, 0), (
        check.stderr + report.stderr
    )
    assert check.stdout.count("::error file=") == code
    assert summary.read_text().startswith("Earlier") and "1 task done" in summary.read_text()
    assert closeouts(git.folder / steps[-1]["with"]["path"]) == ["closeout-WF-0002.html"]


@pytest.mark.parametrize("pipeline", ["in a fork", "merged results"])
def test_gitlab(branch, tmp_path, evidence, code, pipeline):
    job, git = GITLAB["contextkit"], runner(branch, evidence, tmp_path / "runner")
    assert job["variables"]["GIT_DEPTH"] == "0"
    git("fetch", "origin", "+refs/heads/work:refs/pipelines/1", "--refmap=")
    git("switch", "--detach", "refs/pipelines/1")
    target = ""
    if pipeline == "merged results":
        git("fetch", "origin", TARGET)
        git("switch", "--detach", target := git("rev-parse", "FETCH_HEAD"))
        git("merge", "--no-ff", "refs/pipelines/1")
    git("remote", "remove", "origin")  # A fork need not have the target branch.
    variables = {
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": target,
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": branch.git("merge-base", TARGET, "work"),
        "CI_PROJECT_DIR": str(git.folder),
        "GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig"),
    }
    script = "\n".join(line for line in job["script"] if not line.startswith("pip "))
    done = shell(script, git.folder, **variables)
    assert done.returncode == code, done.stderr
    results = ElementTree.parse(git.folder / job["artifacts"]["reports"]["junit"])
    assert len(results.findall(".//failure")) == code
    assert closeouts(git.folder / job["artifacts"]["paths"][0]) == ["closeout-WF-0002.html"]
