"""The manual keeps up with the product."""

import re
import shlex

import command_reference
from support import TOP

from contextkit.analysis.parameters import NAMES
from contextkit.cli.app import build

PAGES = [TOP / "README.md", *sorted(TOP.glob("docs/**/*.md"))]


def page(name):
    return (TOP / "docs" / name).read_text("utf-8")


def test_the_command_reference_is_current():
    assert page("commands.md") == command_reference.page(), "run: python tests/refresh.py"


def test_help_lists_every_command_under_one_topic(command):
    listed = re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", command("--help").out)
    assert sorted(listed) == sorted(build().commands)


def test_every_option_that_the_manual_shows_exists():
    known = dict(command_reference.commands(build()))
    pattern = rf"(?m)(?:contextkit |`)({'|'.join(sorted(known, key=len, reverse=True))})( [^`#|;&\n]*)"
    for path in PAGES:
        for name, rest in re.findall(pattern, path.read_text("utf-8")):
            options = {
                spelling
                for option in known[name].params
                for spelling in (*option.opts, *option.secondary_opts)
            }
            shown = set(re.findall(r"(?<= )--[a-z-]+", rest.partition(" -- ")[0]))
            assert shown <= options | {"--help"}, f"{path.name}: {name}{rest}"


def test_every_parameter_of_the_reports_is_described():
    assert [name for name in NAMES if f"`{name}`" not in page("reports.md")] == []


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for path in (*PAGES, TOP / "CHANGELOG.md"):
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
            file = path.parent / target if target else path
            assert file.exists() and (not anchor or anchor in anchors(file)), (
                f"{path.name}: {target}#{anchor}"
            )
    readme = PAGES[0].read_text("utf-8")
    assert [path.name for path in PAGES[1:] if path.relative_to(TOP).as_posix() not in readme] == []


def anchors(file):
    headings = re.findall(r"(?m)^#+ (.*)", file.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_notebook_pages_examples_run(sample_root, tmp_path, monkeypatch):
    monkeypatch.chdir(sample_root)
    examples = re.findall(r"(?s)<!-- tested -->\n```python\n(.*?)```", page("notebooks.md"))
    names = {"tmp_path": tmp_path}
    for example in examples:
        exec(example, names)
    assert len(examples) >= 2


def test_the_changes_that_the_manual_shows_are_accepted(command, tmp_path, monkeypatch):
    """All but those that need a test run, of which the tutorial's test makes one."""
    monkeypatch.chdir(tmp_path)
    text = page("changing-a-project.md")
    shell = "".join(re.findall(r"(?s)```sh\n(.*?)```", text)).replace("\\\n", "")
    lines = [line for line in shell.splitlines() if not re.search("prove|workflow complete", line)]
    for line in ("contextkit init", *lines):
        call = command(*shlex.split(line, comments=True)[1:])
        assert call.code == 0, f"{line}: {call.err}"
    exec(re.search(r"(?s)```python\n(.*?)```", text)[1], {})
    assert "Index titles" in command("task", "list", "--scope", "search", "--status", "working").out
    assert len(lines) >= 10
