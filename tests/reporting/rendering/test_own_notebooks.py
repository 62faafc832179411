"""A team's own notebooks: through ``contextkit report``, and pinned with nbval."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from reading_pages import NOW, WIDE, dead_links, html_of, links_of
from support import TOP, editing, files, put, store, write_notebook

from contextkit.reporting.rendering.notebook_files import NOTEBOOKS
from contextkit.testing import sample

pytestmark = pytest.mark.sweep


def test_a_users_notebook_gets_typed_parameters_and_the_page_style(small_original, command, tmp_path):
    mine = write_notebook(
        tmp_path / "mine.ipynb",
        "root = None\nscope = None\nticket = ''\nlabel = None\ndays = 7\nlimit: int | None = None",
        "# My heading",
        "from contextkit import notebook\nproject = notebook.open_project(root=root, "
        "scope=scope)\nproject.tasks",
        "notebook.figures(ticket=ticket, label=label, days=days, limit=limit, errors=3, "
        "tasks=project.tasks['cycles'].sum())",
    )
    given = ["-p", "ticket=0007", "-p", "label=1e3", "-p", "days=30", "-p", "limit=5", "--scope", "WF-0002"]
    call = command("report", mine, *given, "--root", small_original, "--out", out := tmp_path / "out")
    assert call.code == 0, call.err
    figures = json.loads((out / "mine--scope-WF-0002.json").read_bytes())
    page = html_of(out / "mine--scope-WF-0002.html")
    del figures["report"]
    assert figures == {"ticket": "0007", "label": "1e3", "days": 30, "limit": 5, "errors": 3, "tasks": 2}
    assert "My heading</h1>" in page and 'data-name="blocked">' in page and "open_project" not in page


@pytest.mark.parametrize(
    ("given", "named"), [(["-p", "days=soon"], "days"), (["--as-of", "2026-01-01"], "as_of")]
)
def test_a_value_that_the_notebook_cannot_use_is_refused(small_original, command, tmp_path, given, named):
    mine = write_notebook(tmp_path / "mine.ipynb", "days = 7")
    call = command("report", mine, "flow", *given, "--root", small_original, "--out", tmp_path / "out")
    assert call.code == 2 and named in call.err


def test_the_source_notebook_is_never_overwritten(small_original, command, tmp_path):
    before = (mine := write_notebook(tmp_path / "mine.ipynb", "")).read_bytes()
    assert command("report", mine, "--root", small_original, "--out", tmp_path).code == 2
    assert mine.read_bytes() == before


@pytest.mark.parametrize("ending", ["import sys; sys.exit(0)", "import os; os._exit(1)"])
def test_a_notebook_that_stops_early_takes_its_old_page_away(small_original, command, tmp_path, ending):
    options = [tmp_path / "mine.ipynb", "--root", small_original, "--out", tmp_path / "out"]
    write_notebook(options[0], "", "1")
    assert command("report", *options).code == 0
    write_notebook(options[0], "", ending, "2")
    assert command("report", *options).code == 1
    assert not list(tmp_path.glob("out/mine*")) and "mine.html" not in html_of(tmp_path / "out/index.html")


def test_nbval_passes_from_another_folder_and_fails_when_one_task_changes(sample_root, tmp_path):
    root = shutil.copytree(sample_root, tmp_path / "elsewhere")
    notebook = shutil.copy(TOP / "notebooks/evidence-coverage.ipynb", tmp_path)

    def nbval():
        # The clock is the real one here, unlike when the outputs were stored.
        arguments = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", notebook]
        return subprocess.run(
            arguments, cwd=tmp_path, env=os.environ | {"CONTEXTKIT_ROOT": str(root)}, capture_output=True
        )

    assert nbval().returncode == 0
    with editing(store(root)) as content:
        content["tasks"][0]["status"] = "testing"
    changed = nbval()
    assert changed.returncode == 1 and b"Cell outputs differ" in changed.stdout


def test_the_demo_builds_the_same_sample_each_time_and_renders_it(sample_root, demo):
    assert files(demo / "sample") == files(sample_root)
    assert {page.stem for page in demo.glob("*.html")} > {"index", "closeout-WF-0001", *WIDE}
    assert json.loads((demo / "flow.json").read_bytes())["measured_at"][:10] == str(sample.NOW.date())


def test_a_renamed_copy_of_each_built_in_gives_the_same_pages(
    small_original, small_pages, run, tmp_path, out
):
    names = [*WIDE, "closeout"]
    copies = [shutil.copy(NOTEBOOKS / f"{name}.ipynb", tmp_path / f"ours_{name}.ipynb") for name in names]
    run("report", *copies, "-p", NOW, "--root", small_original, "--out", out)
    made = {page.name.removeprefix("ours_"): html_of(page) for page in out.glob("*.html")}
    assert made.keys() == {page.name for page in small_pages.glob("*.html")}
    for name, page in made.items():
        assert page.replace("ours_", "") == html_of(small_pages / name), name


def test_executed_notebooks_run_again_where_they_lie_and_pass_nbval(small, command, tmp_path):
    store(small, "BATCH").write_text("{")  # The runner then adds a notice of its own to some pages.
    put(small, "notebooks/helpers.py", "WORD = 'beside'")
    cells = [
        "import helpers\nhelpers.WORD",
        "from contextkit import notebook\nnotebook.setup()",
        "notebook.open_project().ageing()",
    ]
    mine = write_notebook(small / "notebooks/mine.ipynb", "", *cells)
    assert (
        command("report", "closeout", "flow", mine, "--root", small, "--out", small / "out/today").code == 1
    )
    moved = small.rename(tmp_path / "moved")
    saved = [moved / f"out/today/{name}.ipynb" for name in ("closeout-WF-0002", "flow", "mine")]
    assert not [path for path in saved if str(tmp_path) in path.read_text("utf-8")]
    nbval = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", *saved]
    done = subprocess.run(nbval, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout[-3000:]


def test_an_executed_notebook_as_a_source_forgets_its_run(small_pages, history, command, tmp_path, out):
    history.workflow("Another project").task("Only here")
    mine = shutil.copy(small_pages / "closeout-WF-0002.ipynb", tmp_path / "mine.ipynb")
    assert command("report", mine, "--root", history.root, "--out", out).code == 0
    assert "Only here" in html_of(out / "mine-WF-0001.html")


def test_cleared_and_updated_outputs_show_as_they_do_in_jupyter(small_original, command, tmp_path, out):
    cells = [
        "from IPython.display import clear_output\nhandle = display('STALE', display_id=True)",
        "print('CLEARED', flush=True)\nclear_output(wait=True)\n"
        "print('kept', flush=True)\nclear_output(wait=True)",
        "handle.update('fresh')",
    ]
    mine = write_notebook(tmp_path / "mine.ipynb", "", *cells)
    assert command("report", mine, "--root", small_original, "--out", out).code == 0
    page = html_of(out / "mine.html")
    assert "fresh" in page and "kept" in page and "STALE" not in page and "CLEARED" not in page


@pytest.mark.parametrize(
    ("name", "written", "edited", "page"),
    [
        ("closeout", "as_of = None", "as_of = '2026-01-06'", "closeout-WF-0001--as-of-2026-01-06"),
        ("closeout", "as_of=as_of", "as_of='2026-01-06'", "closeout-WF-0001--as-of-2026-01-06T0000Z"),
        ("qa-cycles", "priority = None", "priority = ['P0', 'P2']", "qa-cycles--priority-P0_P2"),
        ("qa-cycles", "qa(project)", "qa(project.where(scope='WF-0001'))", "qa-cycles--scope-WF-0001"),
    ],
)
def test_a_view_that_is_set_in_the_notebook_replaces_no_plain_page(
    small_original, small_pages, command, tmp_path, out, name, written, edited, page
):
    copy = put(
        tmp_path, f"{name}.ipynb", (NOTEBOOKS / f"{name}.ipynb").read_text("utf-8").replace(written, edited)
    )
    before = files(shutil.copytree(small_pages, out))
    assert command("report", copy, "-p", NOW, "--root", small_original, "--out", out).code == 0
    after = files(out)
    assert [str(file) for file in before if after[file] != before[file] and file.name[0] != "."] == [
        "index.html"
    ]
    assert f"{page}.html" in links_of(out / "index.html") and not dead_links(out)


def test_a_cell_may_raise_if_its_tag_says_so_and_else_is_named(small_original, command, tmp_path, out):
    mine = write_notebook(tmp_path / "mine.ipynb", "", "raise KeyError", "'went on'")
    call = command("report", mine, "--root", small_original, "--out", out)
    assert call.code == 1 and "mine failed in cell 2, `raise KeyError`: KeyError\n" in call.err
    assert "mine: KeyError in cell 2" in html_of(out / "index.html")
    with editing(mine) as notebook:
        notebook["cells"][1]["metadata"]["tags"] = ["raises-exception"]
    assert command("report", mine, "--root", small_original, "--out", out).code == 0
    assert "went on" in html_of(out / "mine.html") and "KeyError" in (out / "mine.ipynb").read_text("utf-8")


def test_a_slow_run_writes_no_progress_into_a_pipe(small_original, command, tmp_path, out):
    slow = write_notebook(tmp_path / "slow.ipynb", "", "import time; time.sleep(0.3)")
    call = command("report", slow, "digest", "--root", small_original, "--out", out)
    assert (call.code, call.err) == (0, "")
