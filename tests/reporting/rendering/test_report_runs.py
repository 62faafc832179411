"""Many notebooks at once: kernels, failures, interruptions and other runs."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest
from reading_pages import NOW, dead_links, html_of, links_of, text_of
from support import PROGRAM, editing, files, write_notebook

from contextkit.reporting.rendering import kernel


def started(*arguments, **options):
    return subprocess.Popen([*PROGRAM, "report", *arguments], stderr=subprocess.PIPE, **options)


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.05)


@pytest.mark.sweep
def test_pages_made_in_parallel_equal_those_made_one_by_one(
    small_original, small_pages, run, tmp_path_factory
):
    out = tmp_path_factory.mktemp("serial") / "out"
    run("report", "-p", NOW, "--jobs", "1", "--root", small_original, "--out", out)
    serial, parallel = files(out), files(small_pages)
    assert serial.keys() == parallel.keys() and not [
        name for name in serial if serial[name] != parallel[name]
    ]


@pytest.mark.sweep
def test_a_failed_report_spoils_no_other(small_original, small_pages, command, tmp_path, out):
    vandal = write_notebook(
        tmp_path / "vandal.ipynb", "", "import contextkit.support.text as t; t._UNITS = ()", "1 / 0"
    )
    call = command(
        "report", vandal, "closeout", "-p", NOW, "--jobs", "1", "--root", small_original, "--out", out
    )
    assert call.code == 1 and "vandal failed in cell 3, `1 / 0`: ZeroDivisionError" in call.err
    assert len(call.err) < 1000 and not list(out.glob("vandal*")) and not dead_links(out)
    assert "1 report failed" in text_of(out / "index.html")
    ours, sound = (html_of(folder / "closeout-WF-0002.html") for folder in (out, small_pages))
    assert ours.split("</nav>", 1)[1] == sound.split("</nav>", 1)[1]


@pytest.mark.sweep
def test_a_kernel_that_dies_on_one_scope_is_replaced_for_the_next(small_original, command, tmp_path, out):
    mine = write_notebook(
        tmp_path / "mine.ipynb", "scope = None", "import os\nscope == 'WF-0001' and os._exit(1)"
    )
    with editing(mine) as notebook:
        notebook["metadata"]["contextkit"] = {"each": "scope", "shares_kernel": True}
    assert command("report", mine, "--jobs", "1", "--root", small_original, "--out", out).code == 1
    assert {page.stem for page in out.glob("*.html")} == {"index", "mine-BATCH-0001", "mine-WF-0002"}
    assert "mine-WF-0001.html" not in html_of(out / "index.html")


@pytest.mark.sweep
def test_earlier_pages_lose_their_links_to_a_page_that_now_fails(
    small_original, small_pages, command, tmp_path
):
    out = shutil.copytree(small_pages, tmp_path / "out")
    assert "flow.html" in links_of(out / "digest.html")
    broken = write_notebook(tmp_path / "flow.ipynb", "", "1 / 0")
    assert command("report", broken, "--root", small_original, "--out", out).code == 1
    assert not (out / "flow.html").exists() and not dead_links(out)


@pytest.mark.sweep
@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_leaves_no_kernel_no_half_page_and_no_dead_link(small_original, tmp_path, out):
    code = "open({!r}, 'w'); import time; time.sleep(300)"
    slow = [write_notebook(tmp_path / f"{n}.ipynb", "", code.format(str(tmp_path / n))) for n in "ab"]
    (temporary := tmp_path / "t").mkdir()
    process = started(
        *("qa-cycles", *slow, "flow", "--jobs", "2", "--root", small_original, "--out", out),
        env=os.environ | {"TMPDIR": str(temporary)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    for path in (tmp_path / "a", tmp_path / "b", out / "qa-cycles.html"):
        wait_for(path, process)
    kernels = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=60)[1] and process.returncode == 130
    assert (
        len(kernels) == 2 and not psutil.wait_procs(kernels, timeout=10)[1] and not list(temporary.iterdir())
    )
    assert {page.stem for page in out.glob("*.html")} == {"index", "qa-cycles"} and not list(
        out.glob("*.partial")
    )
    assert "</html>" in html_of(out / "qa-cycles.html") and not dead_links(out)


@pytest.mark.sweep
def test_a_second_run_into_one_folder_waits_for_the_first(small_original, tmp_path, out):
    code = f"""import os, time
open({str(tmp_path / "on")!r}, 'w')
while not os.path.exists({str(tmp_path / "go")!r}): time.sleep(0.05)"""
    names = [write_notebook(tmp_path / "slow.ipynb", "", code), "digest", "--jobs", "1"]
    first = started(*names, "-p", "now=2026-02-01", "--root", small_original, "--out", out)
    try:
        wait_for(tmp_path / "on", first)
        second = started(*names, "-p", "now=2026-03-01", "--root", small_original, "--out", out)
        assert b"Waiting" in second.stderr.readline()
    finally:
        (tmp_path / "go").touch()
    for process in (first, second):
        process.communicate(timeout=120)
        assert process.returncode == 0
    times = {json.loads(path.read_bytes())["report"]["made_at"] for path in out.glob("*.json")}
    assert times == {"2026-03-01 00:00 UTC"} and "2026-02-01" not in text_of(out / "index.html")


def test_on_simulated_windows_the_selector_loop_is_chosen_before_the_kernel_starts(monkeypatch, tmp_path):
    steps = []
    monkeypatch.setattr(asyncio, "WindowsSelectorEventLoopPolicy", lambda: "selector", raising=False)
    monkeypatch.setattr(asyncio, "set_event_loop_policy", steps.append)
    monkeypatch.setattr(kernel.Kernel, "_start", lambda _: steps.append("start"))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        kernel.Kernel(tmp_path)
    assert steps == ["selector", "start"]
