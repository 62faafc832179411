"""Helpers that run the program, look at files, and change them as editors, merges and other programs do."""

import json
import os
import shlex
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

TOP = Path(__file__).resolve().parents[1]
PROGRAM = (sys.executable, "-m", "contextkit")
HOSTILE = '</script><img src=x onerror="window.ran=1"> **b** [l](javascript:ran=1) $x$ {{ 7*7 }} =1+1'


def find(root, pattern):
    """The one file or folder in a project's memory that fits a pattern."""
    (found,) = (root / "contextkit/memory").rglob(pattern)
    return found


def store(root, scope="WF-0001"):
    return find(root, f"{scope}-*/pipeline/tasks.json" if scope.startswith("WF") else f"{scope}-*/tasks.json")


@contextmanager
def editing(path):
    content = json.loads(path.read_bytes())
    yield content
    path.write_text(json.dumps(content, indent=2), encoding="utf-8")


def files(root):
    return {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def tree(root):
    """Every file's bytes and every folder, by path."""
    paths = sorted(root.rglob("*"))
    return {p.relative_to(root).as_posix(): p.read_bytes() if p.is_file() else None for p in paths}


def modified_times(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*")}


def run_program(*arguments, **options):
    """Run the command line in a process of its own. The `command` fixture runs it in this one."""
    return subprocess.run([*PROGRAM, *arguments], capture_output=True, encoding="utf-8", **options)


def imported_by(*arguments):
    """The modules that a command imports. It has to succeed."""
    log = run_program(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


def codes(project, severity=None):
    return {finding.code for finding in project.validate() if severity in (None, finding.severity)}


def write_notebook(path, parameters, *cells):
    import nbformat
    from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

    made = [new_code_cell(parameters, metadata={"tags": ["parameters"]})]
    made += [new_markdown_cell(cell) if cell.startswith("# ") else new_code_cell(cell) for cell in cells]
    nbformat.write(new_notebook(cells=made), path)
    return path


def put(root, path, content):
    file = root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(content) if isinstance(content, dict) else content
    file.write_bytes(text.encode() if isinstance(text, str) else text)
    return file


def adr(root, number, status, context="OP-0001", governs=None, supersedes=None, by="null"):
    """Write a decision record with front matter."""
    kind = {"OP": "operation", "BI": "business"}.get(context[:2], "platform")
    workflows, replaced = (f"\n    - {entry}" if entry else "[]" for entry in (governs, supersedes))
    put(
        root,
        f"contextkit/memory/decisions/ADR-{number}-choice.md",
        f"---\nschemaVersion: 2\nid: ADR-{number}\ntitle: Choice\nstatus: {status}\ncontextType: {kind}\n"
        f"primaryContext:\n  type: {kind}\n  id: {context}\ndecisionKind: POLICY\ndecisionScope: platform\n"
        "valueIntents:\n  primary: IMPROVE\nproduct: {}\napprovalSource:\n  type: human\n  id: x\n"
        "  revision: 1\n  decisionHash: x\n  approvedAt: x\n  actor: human\n"
        f"governs:\n  workflows: {workflows}\n  operations: []\n  business: []\nsupersedes: {replaced}\n"
        f"supersededBy: {by}\ncreatedAt: a\nacceptedAt: a\nupdatedAt: a\n---\nReasons of {number}\n",
    )


def printing(result):
    """A command for `prove` that stands in for a runner: it prints a result."""
    return shlex.join([sys.executable, "-c", f"print({result!r})"])
