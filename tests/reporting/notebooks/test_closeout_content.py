"""What a closeout says: stories, report files, waivers, sign-offs and its Markdown form."""

from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt
from repositories import Git
from support import HOSTILE, editing, find, put, store

from contextkit import conclusions, load, writer
from contextkit.reporting.display import stories
from contextkit.support.errors import UsageError
from contextkit.testing import junit

PNG = b"\x89PNG\r\n\x1a\n" + bytes(20)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.html, self.tags, self.text = html, [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data

    def values(self, name):
        return [attributes[name] for _, attributes in self.tags if name in attributes]


def page(history, part=conclusions.stories, **view):
    return Page("".join(bundle["text/html"] for bundle in part(history.load().where(**view)).bundles()))


def test_a_story_has_criteria_moves_cycles_and_what_was_read(history):
    scope = history.workflow("Shop")
    task = scope.task("Round", acceptance=["Half goes up"], at="2026-03-02T09:00Z")
    task.move("working", "testing", actor="agent-1").reject("Rounds down")
    names = [f"test_{letter}" for letter in "abcde"]
    task.finish(evidence=[scope.report("junit.xml", junit(1, names)), "https://ci.example.com/7?a=1&b=2"])
    told = page(history, timezone="Asia/Tokyo")
    assert told.values("id") == ["task-T-001"]
    assert told.values("href") == ["https://ci.example.com/7?a=1&b=2"]
    for words in (
        "Half goes up",
        "Cycle 1: rejected",
        "2026-03-02 19:00 backlog to working by agent-1",
        "rejected by qa: Rounds down",
        "Cycle 2: done",
        "Evidence: broken",
        "5 of 6 failed",
        "test_e",
    ):
        assert words in told.text
    assert "testsuite" not in told.text


def test_a_result_that_several_tasks_cite_is_shown_as_shared(history):
    scope = history.workflow("Shop")
    result = scope.report("junit.xml", junit(3))
    for title in ("One", "Two"):
        scope.task(title).finish(evidence=[result])
    assert page(history).text.count("3 passed; shared by 2 tasks") == 2


def test_only_files_under_the_scopes_reports_are_embedded(history):
    other, scope = history.workflow("Other"), history.workflow("Shop")
    other.report("theirs.md", "SECRET")
    folder = store(history.root, scope.id).parents[1]
    outside = put(history.root, "src/settings.md", "SECRET")
    put(folder, "prd.md", "SECRET")
    put(folder, "reports/shot.png", PNG)
    put(folder, "reports/run.log", "\x1b[32mall green\x1b[0m")
    put(folder, "reports/dump.bin", b"SECRET\0")
    (folder / "reports/link.md").symlink_to(outside)
    (folder / "reports/linked").symlink_to(outside.parent)
    theirs = find(history.root, "theirs.md").relative_to(history.root).as_posix()
    cited = [
        "src/settings.md",
        "prd.md",
        "reports/../prd.md",
        "reports/link.md",
        "reports/linked/settings.md",
    ]
    own = [
        scope.report("qa.md", "**Checked** by hand"),
        "reports/shot.png",
        "reports/run.log",
        "reports/dump.bin",
    ]
    scope.task("One").finish(evidence=[*cited, theirs, *own])
    with editing(store(history.root, scope.id)) as content:
        content["tasks"][0]["reportRefs"] = cited[1:]
    with editing(folder / "workflow-state.json") as content:
        content["lastReportRef"] = "reports/link.md"
    told = page(history, scope=scope.id)
    assert "SECRET" not in told.html + page(history, conclusions.receipt, scope=scope.id).html
    assert "<strong>Checked</strong>" in told.html and "\nall green<" in told.html
    assert [source[:22] for source in told.values("src")] == ["data:image/png;base64,"]


@pytest.mark.parametrize(
    "source",
    [
        HOSTILE,
        "<script>ran=1</script>\n\n<div onclick=x>",
        "![t](https://example.com/pixel.png) ![](file:///x)",
        "[a](data:text/html,x) [b](//example.com) [c](../../.env) <ftp://example.com> [d](JAVASCRIPT:x)",
        '<span data-scope="WF-0001">x</span>\n\n```"><script>\nx\n```',
        "# Title\n\n[a]\n\n[a]: javascript:x",
    ],
)
def test_report_markdown_runs_nothing_fetches_nothing_and_stays_below_our_headings(source):
    tags = Page(stories.markdown_to_html(source)).tags
    assert {tag for tag, _ in tags} <= {"p", "strong", "span", "pre", "code", "h5"}
    assert {name for _, attributes in tags for name in attributes} <= {"title", "class"}


def test_report_markdown_keeps_tables_and_web_links():
    shown = Page(stories.markdown_to_html("| a |\n| - |\n| [run](https://ci.example.com/1) |"))
    assert ("table", {}) in shown.tags and shown.values("href") == ["https://ci.example.com/1"]


def test_a_page_stops_embedding_when_it_is_full(history, monkeypatch):
    monkeypatch.setattr(stories, "PAGE_ROOM", stories.LONGEST_FILE)
    scope = history.workflow("Shop")
    log = scope.report("run.log", "START" + "x" * stories.LONGEST_FILE + "END")
    for title in ("One", "Two"):
        scope.task(title).finish(evidence=[log])
    told = page(history).text
    assert told.count("END") == 1 and "START" not in told and "the page is full" in told


def test_a_story_lists_commits_and_the_notebook_reads_a_ref(history, run):
    task = history.workflow("Shop").task("One").move("working")
    git = Git.init(history.root)
    git("add", ".")
    git("commit", "-m", "Start")
    put(history.root, "cart.py", "")
    git("add", ".")
    git("commit", "-m", "WF-0001 T-001: add <b>the cart</b>")
    task.move("testing", "done")
    told = Page(conclusions.stories(load(history.root)).bundles()[0]["text/html"]).text
    assert "add <b>the cart</b>" in told and "(cart.py)" in told
    verdict = run("closeout", history.root, scope="WF-0001", ref="HEAD")["verdict"]
    assert "at commit" in verdict and "Tasks are still open" in verdict


def test_a_cited_file_that_git_ignores_gets_a_warning(history):
    Git.init(history.root)
    put(history.root, "build/junit.xml", junit(3))
    history.workflow("Shop").task("One").finish(evidence=["build/junit.xml"])
    assert page(history, conclusions.obstacles).text == ""
    put(history.root, ".gitignore", "build/\n")
    assert "git ignores, so CI will not see it" in page(history, conclusions.obstacles).text


def test_cancelled_tasks_are_not_work_that_is_left(history):
    scope = history.workflow("Shop")
    scope.task("Kept").finish()
    scope.task("Dropped").move("cancelled")
    found = conclusions.closeout(history.load())
    assert found.figures["verdict"] == "ready" and "Tasks done: 1 of 1 (0 open; 1 more cancelled)" in repr(
        found
    )


def test_a_cancelled_workflow_has_no_verdict(history):
    history.workflow("Shop").task("One")
    writer.cancel_workflow(history.root, "WF-0001", reason="Not needed", now=history.tick())
    found = conclusions.closeout(history.load())
    assert (found.figures["verdict"], found.figures["ready"], found.tone) == ("cancelled", None, "none")


def test_a_blocked_task_says_why(history):
    history.workflow("Shop").task("One").move("working", "blocked", note="Waits for keys")
    assert page(history, conclusions.obstacles).text.count("Waits for keys") == 1


def test_a_qa_pass_that_its_evidence_contradicts_is_not_shown_as_one(history):
    scope = history.workflow("Shop")
    scope.task("One").finish()
    scope.complete("Verdict: NEEDS-WORK")
    found = conclusions.closeout(history.load())
    assert "Workflow QA: in doubt" in repr(found) and "NEEDS-WORK" in found.points[0]


def test_a_waived_problem_stays_visible_and_a_signoff_says_whether_it_holds(history):
    scope = history.workflow("Shop")
    scope.task("One").finish(evidence=["reports/gone.md"])
    scope.task("Two").finish(evidence=[scope.report("qa.md", "Fine")])
    assert "contextkit prove T-001" in page(history, conclusions.obstacles).text
    signed = {"actor": "lead", "now": history.tick()}
    writer.waive(history.root, scope.id, "broken-evidence", task_id="T-001", reason="Disk lost", **signed)
    writer.sign_off(history.root, scope.id, **signed)
    found = conclusions.closeout(history.load())
    assert (found.tone, found.figures["signoff"], found.figures["evidence"]["coverage"]) == (
        "good",
        "holds",
        0.5,
    )
    assert "1 problem is waived" in found.points and "Disk lost" in found.markdown
    assert "Waived by lead on 2026-01-05: Disk lost" in page(history, conclusions.obstacles).text

    find(history.root, "qa.md").write_text("Rewritten")
    found = conclusions.closeout(history.load())
    assert (found.tone, found.figures["signoff"]) == ("warn", "changed since")
    assert "reports/qa.md has changed" in found.points[-1] and "reports/qa.md has changed" in found.markdown


def test_the_markdown_form_is_small_and_keeps_users_text_as_text(history):
    scope = history.workflow(HOSTILE, slug="shop")
    scope.task(HOSTILE).finish(evidence=["reports/gone.md"])
    with editing(store(history.root)) as content:
        content["tasks"] += [content["tasks"][0] | {"id": f"X-{n}"} for n in range(500)]
    text = conclusions.closeout(history.load()).markdown
    assert len(text) < 8000 and "and 491 more" in text and "**Not ready to close.**" in text
    assert {tag for tag, _ in Page(MarkdownIt().render(text)).tags} <= {
        "h2",
        "h3",
        "p",
        "strong",
        "ul",
        "li",
        "code",
    }


def test_a_closeout_of_several_scopes_is_refused(small_original):
    with pytest.raises(UsageError, match=r"where\(scope="):
        conclusions.closeout(load(small_original))


@pytest.mark.sweep
@pytest.mark.parametrize(
    ("rejected", "words"),
    [(4, "Nothing stands out beyond chance by submitter"), (12, "submitter agent-2 does worse")],
)
def test_the_retrospective_names_only_what_chance_does_not_explain(history, rejected, words):
    scope = history.workflow("Shop")
    for actor, failures in (("agent-1", 2), ("agent-2", rejected)):
        for n in range(12):
            task = scope.task("Work").move("working", "testing", actor=actor)
            task.reject("No") if n < failures else task.move("done", actor="qa")
    assert words in repr(conclusions.retrospective(history.load()))


def test_a_task_that_is_done_before_what_it_depends_on_is_named(history):
    scope = history.workflow("Shop")
    first = scope.task("First")
    scope.task("Second", depends_on=[first.id]).finish()
    assert "Done, but depending on an open task: T-002" in conclusions.closeout(history.load()).points
    first.finish()
    assert conclusions.closeout(history.load()).points == ("QA is pending, which is not a pass",)


def test_a_story_is_stuck_by_the_whole_projects_measure_at_a_commit_too(history):
    history.workflow("Quick").task("Done").finish()
    history.workflow("Slow").task("Idle").move("working")
    Git.init(history.root).commit("Start")
    alone = load(history.root, scope="WF-0002", ref="HEAD", now="2100-01-01")
    assert "working, stuck" in repr(conclusions.stories(alone))


def test_an_attachment_is_embedded_and_a_run_record_is_shown_by_its_counts(history):
    scope = history.workflow("Shop")
    task = scope.task("Round").move("working", "testing")
    files = {"qa.md": "Looked **fine**.", "page.png": PNG, "out.xml": junit(3)}
    attach = [put(history.root, name, content) for name, content in files.items()]
    writer.move_task(
        history.root,
        scope.id,
        task.id,
        "done",
        attach=attach,
        now=history.tick(),
        expected_revision=scope.revision,
    )
    told = page(history)
    assert "<strong>fine</strong>" in told.html and told.values("src")[0].startswith("data:image/png")
    assert "3 passed" in told.text and "schemaVersion" not in told.text
