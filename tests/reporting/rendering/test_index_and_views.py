"""The index, and runs that show only a part of the project or its past."""

import json
import re
import shutil
from base64 import b64decode

import pytest
from reading_pages import NOW, WIDE, dead_links, html_of, links_of, text_of
from repositories import Git
from support import HOSTILE, editing, files, find, store

import contextkit
from contextkit.testing import sample

pytestmark = pytest.mark.sweep
ALL_CLEAR = "No running work needs you"


def test_the_index_leads_with_what_needs_the_lead_in_its_order(demo):
    project = contextkit.load(demo / "sample", now=sample.NOW)
    top, _, rest = html_of(demo / "index.html").partition("Running workflows</h2>")
    stories = re.findall(r'href="closeout-([^"]*)\.html#task-([^"]*)"', top)
    needs = project.attention().dropna(subset="task")
    by_cause = needs.iloc[needs["cause"].factorize()[0].argsort(kind="stable")]
    assert stories == list(by_cause[["scope", "task"]].itertuples(False, None))
    assert all(top.count(f"<h3>{cause} (") == 1 for cause in needs["cause"])
    assert all(f"closeout-{scope}.html" in rest for scope in project.progress()["scope"])
    assert f"{project.progress()['p85'].dropna().iloc[0]:%Y-%m-%d}" in rest


def test_a_blocked_task_is_listed_with_its_note(small_pages):
    assert re.search(f"Blocked \\(1\\).*{re.escape(HOSTILE)} · for ", text_of(small_pages / "index.html"))


def test_every_page_has_the_same_navigation_and_no_dead_link_or_loose_mark(demo):
    navigations = set()
    for page in demo.glob("*.html"):
        navigation = re.search(r'<nav class="ck-pages".*?</nav>', html := html_of(page))[0]
        navigations.add(tuple(re.findall(r'href="(.*?)\.html"', navigation)))
        assert "<span data-scope" not in html and "data-csv" not in html
        assert "ck-contents" in html or html.count("<h2") < 3
    assert [sorted(names) for names in navigations] == [sorted(["index", *WIDE])] and not dead_links(demo)


def test_each_table_downloads_as_csv(demo):
    for page in demo.glob("*.html"):
        html = html_of(page)
        assert html.count('<div class="ck-table">') + (page.stem == "index") == html.count("data:text/csv"), (
            page.name
        )
    first = re.search(r'download="index.attention.csv" href="[^,]*,([^"]*)', html_of(demo / "index.html"))[1]
    assert b64decode(first).decode("utf-8-sig").replace('"', "").startswith("scope,task,title,priority")


def test_narrowed_and_past_runs_spoil_nothing(small, command, out):
    options = ["-p", NOW, "--root", small, "--out", out]
    command("report", "flow", "closeout", *options)
    before = files(out)
    assert "flow--scope-WF-0002.html" in command("report", "flow", "--scope", "search", *options).out
    command("report", "flow", "closeout", "--as-of", "2026-01-06T12:00Z", *options)
    after = files(out)
    assert [str(name) for name in before if after[name] != before[name] and name.name[0] != "."] == [
        "index.html"
    ]
    index = text_of(out / "index.html")
    assert "did not check the whole project" in index and "Blocked (1)" in index
    assert set(links_of(out / "index.html")) >= {page.name for page in out.glob("*.html")}
    past = {link.partition("#")[0] for link in links_of(out / "flow--as-of-2026-01-06T1200Z.html")}
    assert past - {""} and all("--as-of-" in file for file in past - {""}) and not dead_links(out)


def test_the_index_gives_no_all_clear_that_it_has_not_checked(history, command, out):
    scope = history.workflow("Fine")
    scope.task("Done").finish(evidence=[scope.report("qa.md", "ok")])
    scope.complete()
    options = ["-p", f"now={history.now.isoformat()}", "--root", history.root, "--out", out]
    command("report", "closeout", *options)
    assert ALL_CLEAR in text_of(out / "index.html")
    command("report", "closeout", "digest", "--as-of", "2026-01-05T12:30Z", *options)
    for page in ("index", "digest"):
        assert "Nothing that is known of that time" in text_of(*out.glob(f"{page}--as-of-*.html"))
    find(history.root, "qa.md").unlink()
    command("report", "closeout", "--scope", "fine", *options)
    assert json.loads((out / "closeout-WF-0001.json").read_bytes())["reasons"] == ["broken-evidence"]
    assert ALL_CLEAR not in text_of(out / "index.html") and "not ready" in text_of(out / "index.html")


def test_a_page_made_alone_links_only_to_itself(small_original, command, out):
    command("report", "closeout", "--scope", "WF-0002", "--root", small_original, "--out", out)
    page = out / "closeout-WF-0002.html"
    assert "#task-T-001" in links_of(page) and all(link[0] == "#" for link in links_of(page))
    assert not re.search(r"<script src|<link rel=.stylesheet", page.read_text("utf-8")) and not dead_links(
        out
    )


def test_another_projects_pages_are_listed_apart_and_never_linked_to(small_pages, history, command, out):
    shutil.copytree(small_pages, out)
    history.workflow("Other").task("Mine").move("working", "blocked")
    command("report", "flow", "--scope", "WF-0001", "--root", history.root, "--out", out)
    assert not [link for link in links_of(out / "flow--scope-WF-0001.html") if "closeout" in link]
    index = text_of(out / "index.html")
    assert "Blocked (" not in index and "QA cycles" in index.partition("From earlier runs")[2]


def test_a_page_has_one_moment(history, command, out):
    scope = history.workflow("Early")
    task = scope.task("First").move("working", "blocked")
    moment = history.now.isoformat()
    task.finish()
    scope.task("LATER task")
    history.workflow("LATER workflow")
    assert command("report", "-p", f"now={moment}", "--root", history.root, "--out", out).code == 0
    assert not [path for path, content in files(out).items() if b"LATER" in content or "0002" in path.name]
    assert "Needs attention: 1 task blocked." in text_of(*out.glob("index--now-*.html"))


def test_a_clock_set_before_the_last_change_replaces_no_present_page(
    small_pages, small_original, command, out
):
    shutil.copytree(small_pages, out)
    before = files(out)
    call = command(
        "report", "flow", "closeout", "-p", "now=2026-01-06", "--root", small_original, "--out", out
    )
    assert call.code == 0 and "index--now-2026-01-06.html" in call.out
    after = files(out)
    assert [str(name) for name in before if after[name] != before[name] and name.name[0] != "."] == [
        "index.html"
    ]
    assert "did not check the whole project" in text_of(out / "index.html")
    past = {link.partition("#")[0] for link in links_of(out / "flow--now-2026-01-06.html")} - {""}
    assert past and all("--now-" in file for file in past) and not dead_links(out)


def test_the_closeout_of_an_empty_project_leaves_the_navigation_once_there_is_a_scope(history, command, out):
    command("report", "closeout", "--root", history.root, "--out", out)
    history.workflow("First")
    command("report", "closeout", "flow", "--root", history.root, "--out", out)
    assert (out / "closeout.html").exists() and "closeout.html" not in links_of(out / "flow.html")


def test_waivers_stale_signoffs_and_the_reason_for_cancelling_are_in_sight(history, command, out):
    for title in ("Waived", "Signed"):
        scope = history.workflow(title)
        scope.task("Done").finish(evidence=[scope.report(f"{title}.md", "ok")])
        scope.complete()
    history.workflow("Given up").task("Open")
    find(history.root, "Waived.md").unlink()
    waive = "waive --scope WF-0001 --task T-001 --rule broken-evidence --reason Lost --actor lead"
    for call in (waive, "signoff WF-0002 --actor lead", "workflow cancel WF-0003 --reason <i>Replaced"):
        assert command(*call.split(), "--root", history.root).code == 0
    find(history.root, "Signed.md").write_text("rewritten")
    command("report", "closeout", "--root", history.root, "--out", out)
    rows = text_of(out / "index.html").partition("Sign-off")[2]
    assert rows.index("broken sign-off") < rows.index("changed since") < rows.index("1 waived")
    assert "1 workflow changed since sign-off" in text_of(out / "index.html")
    signed = text_of(out / "closeout-WF-0002.html")
    assert "Its sign-off no longer holds. Ready to close" in signed and "contextkit signoff WF-0002" in signed
    assert re.search("Why it was cancelled.*<i>Replaced", text_of(out / "closeout-WF-0003.html"))


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_base_picks_the_scopes_that_changed_and_ref_shows_a_commit(small, command, out):
    Git.init(small).commit("Start")
    options = ["--root", small, "--out", out]
    call = command("report", "--base", "main", *options)
    assert call.code == 0 and "No scope has changed" in call.out and (out / "index.html").exists()
    with editing(store(small, "WF-0002")) as content:
        content["tasks"][1]["title"] = "Not committed"
    assert command("report", "--base", "main", *options).code == 0
    assert {page.stem for page in out.glob("*.html")} == {"index", "closeout-WF-0002"}
    assert command("report", "closeout", "--scope", "WF-0002", "--ref", "main", *options).code == 0
    assert "Not committed" in text_of(out / "closeout-WF-0002.html")
    assert "Not committed" not in text_of(out / "closeout-WF-0002--ref-main.html")
    assert command("report", "--ref", "no-such-branch", *options).code == 2


def test_an_owner_without_scopes_gets_no_closeout_of_someone_elses(history, command, out):
    history.workflow("Neutral work")
    history.operation("Idle")
    call = command("report", "closeout", "--owner", "OP-0001", "--root", history.root, "--out", out)
    assert call.code == 0 and "No scope fits" in call.out and not list(out.glob("closeout*"))


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_deleted_workflows_page_goes_with_the_links_to_it(small, command, out, is_edited):
    options = ["-p", NOW, "--root", small, "--out", out]
    command("report", "closeout", "qa-cycles", *options)
    command("report", "closeout", "--scope", "WF-0001", "--as-of", "2026-01-20", *options)
    if is_edited:
        (out / "closeout-WF-0001.md").write_text("My notes")
    shutil.rmtree(store(small, "WF-0001").parents[1])
    call = command("report", "digest", *options)
    assert call.code == 0 and "Removed closeout-WF-0001," in call.err and not dead_links(out)
    assert [path.name for path in out.glob("closeout-WF-0001.*")] == ["closeout-WF-0001.md"] * is_edited
    assert (out / "closeout-WF-0002.html").exists() and list(out.glob("closeout-WF-0001--as-of-*.html"))
