import json
import shutil
import subprocess
import sys

import pytest
from reading_pages import WIDE, dead_links, text_of
from repositories import Git
from support import TOP, editing, files, put, store

from contextkit.migration import migrate

pytestmark = pytest.mark.sweep


def test_every_report_is_written_and_nothing_else_changes(small, command, monkeypatch, tmp_path):
    root = small.rename(tmp_path / "my {repo} é")
    put(root, "contextkit/__init__.py", "raise SystemExit('the project shadowed the package')")
    put(root, "pandas.py", "raise SystemExit('the project shadowed a library')")
    put(tmp_path, "jupyter/kernels/python3/kernel.json", {"argv": ["no-such-python"], "display_name": "x"})
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.chdir(root / "contextkit")
    before, call = files(root), command("report")
    assert call.code == 0, call.err
    names = [*WIDE, "closeout-WF-0001", "closeout-WF-0002", "closeout-BATCH-0001"]
    made = {path.name: content for path, content in files(root).items() if path.parts[0] == "reports"}
    assert {path: content for path, content in files(root).items() if path.parts[0] != "reports"} == before
    assert {f"{name}.{kind}" for name in names for kind in ("html", "ipynb", "json")} < made.keys()
    assert not [name for name, content in made.items() if str(tmp_path).encode() in content]
    assert all(f'href="{name}.html"'.encode() in made["index.html"] for name in names)
    assert b"open_project" in made["flow.ipynb"] and b"open_project" not in made["flow.html"]
    assert made["closeout-WF-0002.md"].startswith(b"#") and not dead_links(root / "reports")
    closeout = json.loads(made["closeout-WF-0002.json"])
    assert (closeout["ready"], closeout["reasons"], closeout["revisions"]["tasks"]) == (
        False,
        ["open-tasks"],
        4,
    )
    assert json.loads(made["qa-cycles.json"])["qa"]["rejections"] == 1


def test_with_a_broken_file_the_other_scopes_are_reported_as_incomplete(small, command, tmp_path):
    store(small, "WF-0002").write_text('{"tasks": [')
    call = command("report", "--root", small, "--out", out := tmp_path / "out")
    assert call.code == 1 and "WF-0002-search/pipeline/tasks.json" in call.err and "truncated" in call.err
    pages = list(out.glob("*.html"))
    assert len(pages) == 9
    for page in pages:
        assert "incomplete" in text_of(page)[:1500] and "truncated" in text_of(page)
    assert "This scope was read whole" in text_of(out / "closeout-WF-0001.html")
    assert "This report is incomplete" in text_of(out / "closeout-WF-0002.html")
    assert "Flow Incomplete." in text_of(out / "index.html")
    assert json.loads((out / "closeout-WF-0001.json").read_bytes())["ready"] is True
    assert json.loads((out / "closeout-WF-0002.json").read_bytes())["tasks"] is None


@pytest.mark.parametrize("has_workflows", [False, True])
def test_every_report_says_when_there_is_nothing_to_measure(history, command, tmp_path, has_workflows):
    if has_workflows:
        history.workflow("Empty")
        history.workflow("Waiting").task("Later")
    out = tmp_path / "out"
    assert command("report", "--root", history.root, "--out", out).code == 0
    pages = [
        page
        for page in out.glob("*.html")
        if not (has_workflows and page.stem in ("index", "projection-drift", "digest"))
    ]
    assert len(pages) >= 5 and all("nothing to measure yet" in text_of(page).lower() for page in pages)


def test_a_report_on_the_past_holds_nothing_later(history, command, tmp_path):
    scope = history.workflow("Early").advance("ship")
    task = scope.task("First").move("working", "testing")
    moment = history.now.isoformat()
    task.reject("LATER feedback").finish(evidence=["LATER proof"])
    scope.task("LATER task").move("cancelled")
    scope.complete("LATER closeout")
    history.workflow("LATER workflow")
    assert (
        command("report", "--as-of", moment, "--root", history.root, "--out", out := tmp_path / "out").code
        == 0
    )
    assert not [path for path, content in files(out).items() if b"LATER" in content or "0002" in path.name]
    assert "not known" in text_of(*out.glob("projection-drift--as-of-*.html"))


def test_a_long_table_is_cut_and_saved_whole(history, command, tmp_path):
    history.batch("Many").task("Model")
    with editing(store(history.root, "BATCH")) as content:
        done = content["tasks"][0] | {"status": "done", "evidenceRefs": ["reports/none.md"]}
        content["tasks"] = [done | {"id": f"T-{number}"} for number in range(1200)]
    command("report", "evidence-coverage", "--root", history.root, "--out", out := tmp_path / "out")
    assert "The first 1,000 of 1,200 rows" in text_of(out / "evidence-coverage.html")
    assert len((out / "evidence-coverage.worklist.csv").read_bytes().splitlines()) == 1201


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["closure"], "closure"),
        (["flow", "-p", "days=soon"], "days"),
        (["flow", "-p", "days=0"], "days"),
        (["flow", "-p", "dayz=3"], "dayz"),
        (["flow", "--timezone", "Mars/Olympus"], "timezone"),
        (["--as-of", "yesterday"], "as_of"),
        (["--owner", "OP-0404"], "OP-0404"),
        (["closeout", "--priority", "P0"], "priority"),
        (["missing.ipynb"], "missing.ipynb"),
        (["--scope", "WF-0404"], "WF-0404"),
        (["flow", "--base", "main"], "--base"),
    ],
)
def test_a_wrong_name_or_parameter_is_refused(small_original, command, tmp_path, arguments, named):
    call = command("report", *arguments, "--root", small_original, "--out", tmp_path / "out")
    assert call.code == 2 and named in call.err and not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["index.html", "flow.ipynb", "flow.json"])
def test_a_file_that_we_did_not_make_is_never_overwritten(small_original, command, tmp_path, name):
    mine = put(tmp_path, f"out/{name}", {"mine": True})
    assert command("report", "flow", "--root", small_original, "--out", mine.parent).code == 2
    assert [path.name for path in mine.parent.glob("[!.]*")] == [name]
    assert mine.read_bytes() == b'{"mine": true}'


def test_pages_never_go_into_the_memory_folder(small, command):
    assert command("report", "--root", small, "--out", small / "contextkit/memory/pages").code == 2


def test_plain_papermill_runs_a_notebook(small_original, tmp_path):
    notebook = [TOP / "notebooks/closeout.ipynb", tmp_path / "out.ipynb"]
    arguments = [*notebook, "-p", "root", small_original, "-p", "scope", "WF-0001"]
    subprocess.run([sys.executable, "-m", "papermill", *arguments], capture_output=True, check=True)
    assert "Ready to close, and marked done" in notebook[1].read_text("utf-8")


def test_a_migrated_project_is_valid_and_renders_every_report(copy_of, command, tmp_path):
    migrate(root := copy_of("legacy-3x/before"), apply=True)
    assert command("validate", "--root", root).code == 0
    assert command("report", "--root", root, "--out", tmp_path / "out").code == 0
    closeouts = [json.loads(path.read_bytes()) for path in tmp_path.glob("out/closeout-*.json")]
    assert sum(sum(figures["tasks"].values()) for figures in closeouts) == 37


@pytest.mark.parametrize("file", ["digest.ipynb", "digest.md", "digest.html", "index.html"])
def test_a_file_of_ours_with_the_users_edits_is_kept(small_original, small_pages, command, out, file):
    edited = shutil.copytree(small_pages, out) / file
    edited.write_text(
        edited.read_text("utf-8").replace("# ", "# My idea ").replace("</main>", "My idea</main>"), "utf-8"
    )
    call = command("report", "digest", "--root", small_original, "--out", out)
    assert call.code == 2 and file in call.err and "My idea" in edited.read_text("utf-8")


def test_the_index_is_incomplete_whenever_one_of_its_pages_is(small, command, tmp_path):
    store(small, "BATCH").write_text("{")
    assert (
        command("report", "flow", "--scope", "WF-0001", "--root", small, "--out", tmp_path / "out").code == 1
    )
    assert "incomplete" in text_of(tmp_path / "out/index.html")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_ignores_the_pages_but_not_a_users_evidence_beside_them(small, command, monkeypatch):
    monkeypatch.chdir(small)
    command("report", "closeout", "digest")
    command("report", "qa-cycles", "closeout", "--as-of", "2026-01-06")
    put(small, "reports/closeout-notes.md", "Mine")
    listed = Git.init(small)("ls-files", "-o", "--exclude-standard", "reports")
    assert listed.split() == ["reports/closeout-notes.md"]
