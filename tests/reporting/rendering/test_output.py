"""Files and streams that the user names."""

import os
import subprocess
import sys

import pytest
from support import files, store

from contextkit import ContextKitError
from contextkit.reporting import output


def test_appending_keeps_what_the_file_held(tmp_path):
    summary = tmp_path / "new/summary.md"
    output.append(summary, b"# Tests")
    output.append(summary, b"# Gate\n")
    assert summary.read_bytes() == b"# Tests\n\n# Gate\n"


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout")
@pytest.mark.parametrize(("function", "mode"), [("save_as", "wb"), ("append", "ab")])
def test_a_redirected_log_keeps_its_lines_in_order(tmp_path, function, mode):
    code = (
        "from pathlib import Path; from contextkit.reporting import output; print('before');"
        f"output.{function}(Path('/dev/stdout'), b'ours\\n'); print('after')"
    )
    with (tmp_path / "log").open(mode, buffering=0) as log:
        log.write(b"earlier\n")
        subprocess.run([sys.executable, "-c", code], stdout=log, check=True)
    assert (tmp_path / "log").read_text().split() == ["earlier", "before", "ours", "after"]


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_descriptor_that_the_shell_opened_is_not_replaced(tmp_path):
    with (tmp_path / "log").open("ab", buffering=0) as log:
        log.write(b"earlier\n")
        output.save_as(tmp_path / f"/dev/fd/{log.fileno()}", b"ours\n")
    assert (tmp_path / "log").read_text() == "earlier\nours\n"


def test_on_simulated_windows_a_page_that_is_open_elsewhere_is_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(13, "in use")] * 3, os.replace

    def busy(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", busy)
        patch.setattr(sys, "platform", "win32")
        output.save(tmp_path / "page.html", b"new")
    assert list(files(tmp_path).values()) == [b"new"]


def test_nothing_is_added_to_a_projects_memory(small):
    before = files(small)
    with pytest.raises(ContextKitError, match="memory"):
        output.append(store(small), b"x")
    with pytest.raises(ContextKitError, match="memory"):
        output.save(store(small), b"x")
    assert files(small) == before
