"""What holds for every command: arguments, encodings and start-up."""

import os
import shutil
import subprocess
import sys

import pytest
from repositories import Git
from support import TOP, files

import contextkit


def run(*arguments, before="pass", **variables):
    code = f"import sys; {before}; from contextkit.__main__ import run; run()"
    call = [sys.executable, "-P", "-c", code, *map(str, arguments)]
    return subprocess.run(call, capture_output=True, env=os.environ | variables, check=False)


def test_version(command):
    assert command("--version") == (0, f"contextkit {contextkit.__version__}\n", "")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["sumary"], "'summary'"), (["task", "lisst"], "'list'"), (["task list"], "No such command")],
)
def test_a_misspelt_command_is_a_wrong_call(command, arguments, words):
    call = command(*arguments)
    assert call.code == 2 and words in call.err


def test_a_group_lists_the_commands_of_all_its_modules(command):
    names = {line.split()[0] for line in command("workflow", "--help").out.splitlines() if line.strip()}
    assert {"create", "status", "load", "done-move"} <= names


def test_windows_does_not_rewrite_a_title(history, command, monkeypatch):
    """Simulated: Typer expands arguments where ``os.name`` is ``nt``."""
    import typer.core

    class Windows:
        name = "nt"

        def __getattr__(self, name):
            return getattr(os, name)

    history.batch("Chores")
    monkeypatch.setattr(typer.core, "os", Windows())
    monkeypatch.setenv("API_TOKEN", "secret")
    title = "Rotate $API_TOKEN"
    command("task", "add", title, "--scope", "BATCH-0001", "--expect-revision", 0, "--root", history.root)
    assert contextkit.load(history.root).tasks["title"].tolist() == [title]


def test_piped_output_is_utf_8_whatever_the_code_page(history):
    history.workflow("Café → 東京", slug="cafe")
    call = run("workflow", "load", "WF-0001", "--root", history.root, PYTHONIOENCODING="cp1252")
    assert "Café → 東京" in call.stdout.decode("utf-8")


def test_ctrl_c_during_the_imports_leaves_no_traceback():
    hook = "sys.addaudithook(lambda e, a: e == 'import' and a[0] == 'typer' and signal.raise_signal(2))"
    call = run("--version", before=f"import signal; signal.signal(2, signal.default_int_handler); {hook}")
    assert (call.returncode, call.stderr) == (130, b"")


def test_the_quick_exit_keeps_the_exit_code_and_runs_every_clean_up(history, tmp_path):
    history.workflow("Pay")
    Git.init(history.root).commit("Start")
    (temporary := tmp_path / "temporary").mkdir()
    for scope, code in (("pay", 0), ("unknown", 2)):
        call = run("workflow", "load", scope, "--ref", "HEAD", "--root", history.root, TMPDIR=str(temporary))
        assert (call.returncode, b"Pay" in call.stdout) == (code, code == 0)
        assert not list(temporary.iterdir())


@pytest.mark.parametrize("name", ["validate", "check", "init", "migrate"])
def test_a_clone_of_this_package_is_no_project(command, tmp_path, monkeypatch, name):
    shutil.copytree(TOP / "contextkit/memory/loading", tmp_path / "contextkit/memory/loading")
    monkeypatch.chdir(tmp_path)
    before = files(tmp_path)
    assert command(name).code == 2
    assert files(tmp_path) == before
