"""Only the writer changes a project. ``lint-imports`` checks imports; this checks calls and notebooks."""

import ast
import json
import re

import pytest
from support import TOP, files, store

from contextkit import ContextKitError
from contextkit.reporting import output

MAY_WRITE = {
    "writer/core/disk.py",
    "reporting/output.py",  # Pages and exports, outside a project's memory.
    "analysis/tables/excel.py",  # A zip archive, in memory.
    "cli/stop_hook.py",  # What an agent has been told, in the temporary folder.
    "memory/git/program.py",
    "cli/running.py",  # The command that the user gives to `prove`.
    "memory/history/checkout.py",  # A commit's files, in a temporary folder.
}
METHODS = {
    "write_text",
    "write_bytes",
    "mkdir",
    "unlink",
    "rmdir",
    "touch",
    "chmod",
    "symlink_to",
    "hardlink_to",
    "truncate",
}
FUNCTIONS = re.compile(
    r"shutil\.(?!which)\w+|subprocess\.(run|call|check_\w+|Popen)|nbformat\.write"
    r"|os\.(open|replace|renames?|remove\w*|makedirs|link|symlink|utime|chown|system)"
)


ONLY_READS = "os.open(file, _READ_BINARY)"


def writes(source):
    """The calls in some code that can change a file."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom) and node.module in ("os", "shutil", "subprocess"):
            yield ast.unparse(node)
        if isinstance(node, ast.Call) and not ast.unparse(node).startswith(ONLY_READS):
            name = ast.unparse(node.func)
            last = name.rpartition(".")[2]
            modes = [
                a.value
                for a in (*node.args, *(k.value for k in node.keywords))
                if isinstance(a, ast.Constant)
            ]
            opens = last == "open" and any(re.fullmatch(r"r?b?[wax+][bt+]*", str(mode)) for mode in modes)
            replaces = (
                last in ("replace", "rename") and len(node.args) == 1 and not node.keywords and name != last
            )
            if opens or replaces or (last in METHODS and name != last) or FUNCTIONS.fullmatch(name):
                yield name


@pytest.mark.parametrize(
    "code",
    [
        "open(p, 'w')",
        "p.open(mode='r+b')",
        "p.write_text('')",
        "os.replace(a, b)",
        "p.replace(q)",
        "shutil.rmtree(p)",
        "from os import remove",
    ],
)
def test_the_check_sees_a_write(code):
    assert list(writes(code))


def test_only_a_few_modules_can_change_a_file():
    package = TOP / "contextkit"
    writing = {
        path.relative_to(package).as_posix()
        for path in package.rglob("*.py")
        if list(writes(path.read_bytes()))
    }
    assert {"writer/core/disk.py", "reporting/output.py"} <= writing <= MAY_WRITE


def test_the_core_knows_no_task_workflow_or_command():
    for path in (TOP / "contextkit/writer/core").glob("*.py"):
        source = path.read_text(encoding="utf-8")
        assert not re.search(r"(?i)task|workflow|contextkit \w|contextkit\.writer\.(?!core)", source), (
            path.name
        )


def test_the_one_outside_the_writer_refuses_a_projects_memory(small):
    before = files(small)
    for change in (
        lambda path: output.save(path, b""),
        lambda path: output.save_as(path, b""),
    ):
        with pytest.raises(ContextKitError, match="memory"):
            change(store(small))
    assert files(small) == before


@pytest.mark.parametrize("path", sorted(TOP.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_is_executed_and_neither_writes_nor_imports_the_writer(path):
    cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    code = "\n".join("".join(cell["source"]) for cell in cells)
    assert not list(writes(code)) and not re.search(r"\b(writer|migration|testing|sample|cli)\b", code)
    assert all(cell["execution_count"] for cell in cells), "nbval passes a notebook that was never run"
