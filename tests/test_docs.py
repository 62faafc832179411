"""The manual keeps up with the product."""

import re

from support import TOP

import contextkit
from contextkit.cli.app import build
from contextkit.parameters import NAMES
from contextkit.tables import TABLE_NAMES

PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/*.md"))]


def page(name):
    return (TOP / "docs" / name).read_text("utf-8")


def commands(group, words=()):
    for name, command in group.commands.items():
        yield from (
            commands(command, (*words, name)) if hasattr(command, "commands") else [((*words, name), command)]
        )


def test_every_command_has_help_and_is_in_the_manual():
    manual = "".join(path.read_text("utf-8") for path in PAGES)
    for words, command in commands(build()):
        assert command.help and re.search(rf"(`|contextkit ){' '.join(words)}\b", manual), words


def test_every_column_and_parameter_is_described(small_original):
    project, rows = contextkit.load(small_original), page("tables.md").splitlines()
    for name in TABLE_NAMES:
        (row,) = (row for row in rows if row.startswith(f"| `{name}` |"))
        assert [column for column in project.table(name) if f"`{column}`" not in row] == []
    assert all(f"`{name}`" in page("reports.md") for name in NAMES)


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for path in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", path.read_text("utf-8")):
            assert (path.parent / target).exists(), f"{path.name}: {target}"
    assert all(f"docs/{path.name}" in PAGES[0].read_text("utf-8") for path in PAGES[1:])


def test_the_workbench_examples_run(sample_root, tmp_path, monkeypatch):
    monkeypatch.chdir(sample_root)
    examples = re.findall(r"(?s)<!-- tested -->\n```python\n(.*?)```", page("workbench.md"))
    names = {"tmp_path": tmp_path}
    for example in examples:
        exec(example, names)
    assert len(examples) >= 2
