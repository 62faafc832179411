import json
import os
import re
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect
from support import HOSTILE, write_notebook

from contextkit import workbench

DRAWN = ".js-plotly-plot .main-svg .g-gtitle"
expect.set_options(timeout=60_000)


def opened(browser, file):
    """The page, and what went wrong in it: script errors, and requests for anything but its neighbours."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda r: r.url.startswith(file.parent.as_uri()) or faults.append(r.url))
    page.goto(file.as_uri())
    return page, faults


def test_every_chart_draws_offline_and_users_text_stays_text(browser, small_original, command, tmp_path):
    mine = write_notebook(
        tmp_path / "mine.ipynb",
        "",
        "import contextkit, plotly.express as px\ntasks = contextkit.load().tasks\npx.bar(tasks, x='id', "
        "y='cycles')",
        "from IPython.display import Markdown\nprint(tasks['title'].min())\nMarkdown(tasks['title'].min())",
        "tasks",
    )
    names = ["closeout", "evidence-coverage", "qa-cycles", "projection-drift", "flow", mine]
    assert command("report", *names, "--root", small_original, "--out", tmp_path / "out").code == 0
    for file in sorted(tmp_path.glob("out/*.html")):
        page, faults = opened(browser, file)
        charts = (
            0 if file.stem == "index" else file.with_suffix(".ipynb").read_text("utf-8").count("plotly.v1")
        )
        assert charts or file.stem == "index"
        expect(page.locator(DRAWN)).to_have_count(charts)
        assert faults == [] and page.evaluate("window.ran") is None
        assert page.locator("main img, main a[href^=javascript]").count() == 0
        if file.stem in ("index", "closeout-WF-0001", "closeout-WF-0002", "qa-cycles", "flow", "mine"):
            assert HOSTILE[:60] in page.locator("main").inner_text()


def test_a_long_table_sorts_searches_and_prints_whole(browser, sample_root, command, tmp_path):
    cell = "import contextkit\ncontextkit.load().tasks[['title', 'lead_time']]"
    mine = write_notebook(tmp_path / "mine.ipynb", "", cell)
    command("report", mine, "--root", sample_root, "--out", tmp_path / "out")
    page, faults = opened(browser, tmp_path / "out/mine.html")
    rows = page.locator("table.dataTable tbody tr")
    expect(rows).to_have_count(15)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(rows).to_have_count(59)
    page.get_by_text("lead_time").click()
    page.get_by_text("lead_time").click()
    expect(rows.first).to_contain_text(re.compile(r"\d\d\.\d days"))
    page.get_by_label("Search").fill("postcode")
    expect(rows).to_have_count(2)
    assert faults == []


def test_one_report_is_one_file(browser, sample_root, command, tmp_path):
    command("report", "qa-cycles", "--root", sample_root, "--out", tmp_path / "out")
    page, faults = opened(browser, alone := (tmp_path / "out/qa-cycles.html").rename(tmp_path / "sent.html"))
    expect(page.locator(DRAWN)).to_have_count(4)
    assert faults == [] and alone.read_text("utf-8").count("* plotly.js v") == 1


def test_copying_the_notebooks_keeps_the_users_edits(tmp_path):
    assert workbench.copy_notebooks(tmp_path) == []
    assert not any(
        cell.get("outputs") for cell in json.loads((tmp_path / "flow.ipynb").read_bytes())["cells"]
    )
    (tmp_path / "explore.ipynb").write_text("mine")
    (tmp_path / "flow.ipynb").unlink()
    assert "explore.ipynb" in workbench.copy_notebooks(tmp_path)
    assert (tmp_path / "explore.ipynb").read_text() == "mine" and (tmp_path / "flow.ipynb").exists()


@pytest.fixture
def lab(tmp_path):
    """The address of ``contextkit lab``, started where there is no project."""
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--no-browser", "--allow-root", "--port=0", "--ip=127.0.0.1", "--LabApp.news_url=None"]
    options.append("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
    options.append("--LabApp.extension_manager=readonly")
    process = subprocess.Popen(
        [sys.executable, "-m", "contextkit", "lab", "--", *options],
        cwd=tmp_path,
        env=os.environ | own | {"IPYTHONDIR": str(tmp_path / "ipython")},
        stderr=(log := tmp_path / "log").open("wb"),
    )
    try:
        while not (found := re.search(r"http://127\.0\.0\.1:\d+/\S*token=\w+\s", log.read_text())):
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.2)
        yield found[0].strip()
    finally:
        for each in [*psutil.Process(process.pid).children(recursive=True), process]:
            each.terminate()
        process.wait(60)


def test_the_lab_runs_explore_and_draws_its_charts(browser, lab):
    page = browser.new_page(viewport={"width": 1300, "height": 16000})
    assert page.request.get(lab.partition("/lab")[0] + "/api/contents").status == 403
    page.goto(lab)
    expect(page.get_by_text("Python 3 | Idle")).to_be_visible(timeout=120_000)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    expect(page.locator(".jp-CodeCell").last.locator(".jp-OutputArea-output")).to_be_visible(timeout=120_000)
    expect(page.locator(DRAWN)).to_have_count(5)
    expect(page.locator("table.dataTable").first).to_be_visible()
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
