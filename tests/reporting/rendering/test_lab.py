"""``contextkit lab`` and its copies of the notebooks."""

import json
import os
import re
import shutil
import subprocess

import psutil
import pytest
from playwright.sync_api import expect
from support import PROGRAM, editing, files, put

from contextkit.reporting.lab import copy_notebooks
from contextkit.reporting.rendering import notebook_files


def test_copying_keeps_the_users_edits_and_does_not_call_them_out_of_date(tmp_path):
    assert copy_notebooks(tmp_path) == []
    assert not any(c.get("outputs") for c in json.loads((tmp_path / "flow.ipynb").read_bytes())["cells"])
    with editing(tmp_path / "explore.ipynb") as notebook:
        notebook["cells"][-1]["source"] = "my_idea()"
    before = files(tmp_path)
    (tmp_path / "flow.ipynb").unlink()
    assert copy_notebooks(tmp_path) == [] and files(tmp_path) == before


def test_a_copy_is_out_of_date_once_its_original_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(
        notebook_files, "NOTEBOOKS", shutil.copytree(notebook_files.NOTEBOOKS, tmp_path / "package")
    )
    copy_notebooks(mine := tmp_path / "mine")
    with editing(tmp_path / "package/flow.ipynb") as notebook:
        notebook["cells"][-1]["source"] = "something_new()"
    with editing(mine / "closeout.ipynb") as notebook:  # As the first release left its copies.
        del notebook["metadata"]["contextkit"]
        notebook["cells"][-1]["source"] = "report.basis()"
    before = files(mine)
    assert sorted(copy_notebooks(mine)) == ["closeout.ipynb", "flow.ipynb"] and files(mine) == before


@pytest.fixture
def lab(tmp_path):
    """The address of ``contextkit lab``, started where there is no project."""
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    options = ["--no-browser", "--allow-root", "--port=0", "--ip=127.0.0.1", "--LabApp.news_url=None"]
    options.append("--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
    options.append("--LabApp.extension_manager=readonly")
    process = subprocess.Popen(
        [*PROGRAM, "lab", "--", *options],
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


@pytest.mark.sweep
def test_the_lab_runs_explore_and_imports_a_module_beside_it(browser, lab, tmp_path):
    put(tmp_path, "contextkit-notebooks/helpers.py", "WORD = 'from beside'")
    put(tmp_path, "contextkit-notebooks/plotly.py", "raise SystemExit('a module shadowed a library')")
    with editing(tmp_path / "contextkit-notebooks/explore.ipynb") as notebook:
        last = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"][-1]
        notebook["cells"].append(last | {"id": "mine", "source": "import helpers\nprint(helpers.WORD)"})
    page = browser.new_page(viewport={"width": 1300, "height": 30000})
    assert page.request.get(lab.partition("/lab")[0] + "/api/contents").status == 403
    page.goto(lab)
    expect(page.get_by_text("Python 3 | Idle")).to_be_visible(timeout=120_000)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.get_by_text("Run All Cells", exact=True).click()
    expect(page.locator(".jp-OutputArea-output").last).to_have_text("from beside", timeout=120_000)
    expect(page.locator(".js-plotly-plot .main-svg .gtitle").first).to_be_visible()
    expect(page.locator(".ck-table table[data-ready]").first).to_be_visible()
    assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
    page.evaluate("document.body.dataset.jpThemeLight = 'false'")
    expect(page.locator(".ck-table td").first).to_have_css("color", "rgb(227, 232, 238)")
    expect(page.locator(".js-plotly-plot .gtitle").first).to_have_css("fill", "rgb(227, 232, 238)")
