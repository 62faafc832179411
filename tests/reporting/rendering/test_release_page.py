"""``contextkit report release``: its files, its exit code and its page."""

import json
import shutil
import subprocess
import sys

import pytest
import tagged_sample
from playwright.sync_api import expect
from repositories import Git
from support import TOP, run_program, store

from contextkit import ContextKitError
from contextkit.reporting.rendering.planning import plan
from contextkit.reporting.rendering.request import RenderRequest

PAGE = "release--base-v1.0--ref-v1.1"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return tagged_sample.build(tmp_path_factory.mktemp("tagged"))


@pytest.fixture
def root(original, tmp_path):
    return shutil.copytree(original, tmp_path / "project")


def pages(root, *names, base=None, **given):
    return [job.name for job in plan(RenderRequest(root, root / "reports", given, names, base))[0].jobs]


def test_it_is_made_only_when_named_and_each_pair_has_its_own_name(root):
    assert not [name for name in pages(root) if "release" in name]
    assert pages(root, "release") == pages(root, "release", base="v1.0", ref="v1.1") == [PAGE]
    assert pages(root, "release", ref="v1.0") == ["release--base-none--ref-v1.0"]
    assert pages(root, "release", "flow", base="v1.0") == [PAGE, "flow"]
    head = Git(root).commit()
    assert pages(root, "release") == ["release--base-v1.1"]
    assert pages(root, "release", base="HEAD", ref="main") == [f"release--base-{head[:10]}--ref-main"]


def test_base_still_picks_the_closeouts(root):
    assert pages(root, base="v1.0") == ["closeout-WF-0001", "closeout-WF-0002"]
    assert pages(root, "release", "closeout", base="v1.1") == ["release--base-v1.1--ref-v1.1"]
    for names in ((), ("flow",), ("release", "closeout")):
        with pytest.raises(ContextKitError, match="picks the scopes"):
            pages(root, *names, base="v1.0", ref="v1.1")


def test_outside_git_it_is_refused_in_one_line(small, command):
    done = command("report", "release", "--root", small, "--out", small / "out")
    assert done.code == 2 and "not in a git repository" in done.err


def test_a_broken_working_tree_has_no_bearing_and_a_broken_base_fails_the_run(root, out):
    whole = (path := store(root, "WF-0002")).read_bytes()
    path.write_text("{")
    assert run_program("report", "release", "--root", root, "--out", out).returncode == 0
    assert (out / f"{PAGE}.md").read_text("utf-8").startswith("# v1.1\n\nSince v1.0: 5 tasks finished")
    (git := Git(root)).commit()
    git("tag", "v1.2")
    path.write_bytes(whole)
    git.commit()
    assert run_program("report", "release", "--root", root, "--out", out).returncode == 1
    assert "This report is incomplete" in (out / "release--base-v1.2.html").read_text("utf-8")
    assert len(json.loads((out / f"{PAGE}.json").read_bytes())["finished"]) == 5


def test_a_lead_opens_a_tasks_criteria_and_its_story_on_a_phone(original, run, browser, out):
    run("report", "release", "closeout", "--ref", "v1.1", "--root", original, "--out", out)
    with browser.new_context(viewport={"width": 390, "height": 800}) as context:
        page = context.new_page()
        page.goto((out / f"{PAGE}.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.get_by_text("1 of 2 shown").click()
        expect(page.get_by_text("It shows the tax")).to_be_visible()
        page.get_by_role("row", name="Validate postcodes").get_by_role("link").click()
        expect(page.locator("#task-T-002")).to_contain_text("Validate postcodes")


@pytest.mark.sweep
def test_nbval_passes_the_saved_notebook_until_a_figure_changes(root, run, out):
    def nbval():
        options = ["--nbval", "--nbval-current-env", "-p", "no:cacheprovider", f"{PAGE}.ipynb"]
        return subprocess.run([sys.executable, "-m", "pytest", *options], cwd=out, capture_output=True)

    run("report", TOP / "notebooks/release.ipynb", "--root", root, "--out", out)
    assert nbval().returncode == 0
    Git(root)("tag", "-f", "v1.0", "v1.1~2")
    assert b"No task was finished" in nbval().stdout
