"""One rule for every file in the output folder: edits stay, a kill blocks nothing, git sees the user's."""

import json
import os
from contextlib import contextmanager, suppress
from itertools import count

import pytest
from repositories import Git

from contextkit.reporting.rendering.folder import OutputFolder
from contextkit.support.errors import UsageError

KINDS = ["html", "ipynb", "json", "md", "tasks.csv"]


def report(version):
    notebook = json.dumps({"cells": [{"source": version}]})
    return {f"flow.{kind}": (notebook if kind == "ipynb" else f"{version}\n").encode() for kind in KINDS}


@contextmanager
def opened(out, say=print):
    with (folder := OutputFolder(out, say)).locked(ignore=()):
        yield folder


def run(out, files, say=print):
    with opened(out, say) as folder:
        folder.replace_report("flow", None, files)


def seen_by_git(out):
    return Git.init(out)("ls-files", "-o", "--exclude-standard").splitlines()


@pytest.mark.parametrize("later", [report("two"), {}], ids=["replaced", "removed"])
@pytest.mark.parametrize("kind", KINDS)
def test_an_edited_file_is_refused_and_no_longer_hidden(out, kind, later):
    run(out, report("one"))
    (edited := out / f"flow.{kind}").write_bytes(report("mine")[edited.name])
    with pytest.raises(UsageError, match=f"flow.{kind} is yours"):
        run(out, later)
    assert b"mine" in edited.read_bytes() and seen_by_git(out) == [edited.name]
    edited.unlink()
    run(out, later)
    assert {path.name: path.read_bytes() for path in out.glob("flow*")} == later


def test_other_line_ends_and_a_notebook_that_was_run_again_are_no_edits(out):
    run(out, report("one"))
    (out / "flow.md").write_bytes(b"one\r\n")
    (out / "flow.ipynb").write_text(json.dumps({"cells": [{"source": ["one"], "outputs": [1]}]}, indent=1))
    run(out, report("two"))
    assert (out / "flow.md").read_bytes() == b"two\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("is_first_run", [True, False])
def test_a_run_that_is_killed_at_any_rename_does_not_block_the_next(tmp_path, is_first_run):
    for renames in count():
        out = tmp_path / str(renames)
        if not is_first_run:
            run(out, report("one"))
        if not (child := os.fork()):
            left, replace = count(renames, -1), os.replace
            os.replace = lambda *paths: replace(*paths) if next(left) else os._exit(9)  # noqa: B023
            with suppress(BaseException):
                run(out, report("two"))
            os._exit(0)
        was_killed = os.waitpid(child, 0)[1]
        run(out, report("three"))
        assert {path.name: path.read_bytes() for path in out.glob("[!.]*")} == report("three")
        assert not list(out.glob(".*.partial")) and seen_by_git(out) == []
        if not was_killed:
            break
    assert renames > len(KINDS)


def test_git_ignores_just_our_files_and_the_users_own_lines_stay(out):
    run(out, report("one") | {"a*[1].html": b""})
    with (out / ".gitignore").open("a") as file:
        file.write("*.tmp\n!/flow.md\n")
    run(out, {name: content for name, content in report("two").items() if name != "flow.tasks.csv"})
    mine = ["ab1.html", "flow--notes.html", "flow.tasks.csv", "index.md"]
    for name in [*mine, "scratch.tmp"]:
        (out / name).write_text("mine")
    assert seen_by_git(out) == sorted([*mine, "flow.md"])


def test_a_gitignore_that_was_deleted_or_is_the_users_is_left_so(out):
    run(out, report("one"))
    (out / ".gitignore").unlink()
    run(out, report("two"))
    assert not (out / ".gitignore").exists()
    (out / ".gitignore").write_text("mine\n")
    run(out, report("three"))
    assert (out / ".gitignore").read_text() == "mine\n"


def test_a_folder_of_version_0_2_is_taken_over_and_its_pages_are_copied_once(out):
    about = {"generator": "contextkit", "page": {"notebook": "flow", "label": "Flow", "order": 2}}
    figures = json.dumps({"report": about | {"attachments": ["flow.md", "flow.tasks.csv"]}}).encode()
    earlier = report("perhaps edited") | {"flow.json": figures}
    mine = {"flow--meeting.json": figures, "flow--meeting.html": b"mine", "index.md": b"mine"}
    ignored = b"# What `contextkit report` makes.\n/.gitignore\n/index.*\n/flow--*.html\n/flow--*.json\n"
    out.mkdir()
    for name, content in (earlier | mine | {".gitignore": ignored}).items():
        (out / name).write_bytes(content)
    said = []
    run(out, report("one"), said.append)
    run(out, report("two"), said.append)
    assert {path.name: path.read_bytes() for path in out.glob("contextkit-backup/*")} == earlier
    assert len(said) == 1 and "contextkit-backup" in said[0] and seen_by_git(out) == sorted(mine)
