"""The tutorial works word for word."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import TOP, write_notebook


@pytest.mark.sweep
def test_the_tutorial_ends_with_a_linked_report_of_ones_own(tmp_path):
    page = (TOP / "docs/tutorial.md").read_text("utf-8")
    sh, python, text = (re.findall(rf"(?s)```{kind}\n(.*?)```", page) for kind in ("sh", "python", "text"))
    variables = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(folder, *command):
        done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    printed = run(tmp_path, "bash", "-ec", "".join(sh[:-1]))
    assert text[0] in printed and "The gate says no." in printed
    assert re.findall(r"## Evidence: (\w+)", printed) == ["broken", "verified"]
    project = tmp_path / "tour/sample"
    run(project, sys.executable, "-c", python[0])
    write_notebook(project / "escapes.ipynb", *python[1:])
    run(project, "bash", "-ec", sh[-1])
    assert re.search(r"closeout-WF-\d+\.html#task-T-\d+", (tmp_path / "tour/escapes.html").read_text("utf-8"))
