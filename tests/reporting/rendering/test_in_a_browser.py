"""The pages as a lead uses them: by mouse, finger and keyboard, in both schemes, with no network."""

import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from browsing import DESKTOP, PHONE, fits, opened, visit_and_return
from playwright.sync_api import expect
from support import HOSTILE, write_notebook

import contextkit

pytestmark = pytest.mark.sweep
DEVICES = pytest.mark.parametrize(
    "device",
    [size | {"color_scheme": scheme} for size in (DESKTOP, PHONE) for scheme in ("light", "dark")],
    ids=["desktop-light", "desktop-dark", "phone-light", "phone-dark"],
)
LINKED_CHART = ".ck-chart:has(> script:last-of-type:not([data-lists])) > div[tabindex]"
A_MARK = """plot => {
  const marks = [...plot.querySelectorAll(".trace")].filter(trace => trace.__data__[0].trace.meta?.links)
    .flatMap(trace => [...trace.querySelectorAll("path.point, .point > path")]);
  const box = marks.map(mark => mark.getBoundingClientRect()).find(box => box.width > 2 && box.height > 2);
  return [box.x + box.width / 2, box.y + box.height / 2];
}"""


@DEVICES
@pytest.mark.parametrize("name", ["index", "digest", "flow", "evidence-coverage", "qa-cycles"])
def test_a_row_and_a_chart_mark_lead_to_a_story_and_back(browser, demo, name, device):
    with opened(browser, demo / f"{name}.html", device) as page:
        is_phone, is_dark = "has_touch" in device, device["color_scheme"] == "dark"
        expect(page.locator("html")).to_have_css(
            "background-color", "rgb(20, 24, 29)" if is_dark else "rgb(255, 255, 255)"
        )
        assert fits(page)
        page.evaluate("document.querySelectorAll('.ck-folded').forEach(part => part.open = true)")
        assert fits(page)
        row = page.locator(":is(td, .ck-steps) a[href*='#task-']").first
        assert "#task-" in visit_and_return(page, row.tap if is_phone else row.click)
        row.evaluate("link => link.closest('details')?.setAttribute('open', '')")
        visit_and_return(page, lambda: row.press("Enter"))
        if name in ("index", "digest"):
            return
        chart = page.locator(LINKED_CHART).first
        expect(chart.locator(".xtick text").first).to_have_css(
            "fill", "rgb(227, 232, 238)" if is_dark else "rgb(28, 37, 48)"
        )
        chart.evaluate("plot => plot.scrollIntoView({block: 'center'})")
        press = page.touchscreen.tap if is_phone else partial(page.mouse.click, delay=100)
        visit_and_return(page, lambda: press(*chart.evaluate(A_MARK)))
        chart.press("ArrowRight")
        said = page.locator(f"{LINKED_CHART} ~ p[aria-live]").first.inner_text()
        assert "(2 of" in said and said.split()[0] in visit_and_return(page, lambda: chart.press("Enter"))


@DEVICES
def test_the_drift_page_names_no_task_and_leads_to_a_scope(browser, demo, device):
    with opened(browser, demo / "projection-drift.html", device) as page:
        assert fits(page)
        visit_and_return(page, page.locator("td a[href]").first.click)


def test_a_closeout_opens_its_own_stories_and_a_chart_is_one_stop(browser, demo):
    with opened(browser, demo / "closeout-WF-0001.html") as page:
        expect(page.locator(LINKED_CHART)).to_have_count(1)
        assert page.locator(".ck-chart :is(button, [tabindex], a[href]:not([hidden] *))").count() == 1
        for _ in range(2):  # The second time, the address is already the story's.
            page.locator("td a[href='#task-T-002']").first.click()
            expect(page.locator("#task-T-002")).to_have_attribute("open", "")
            expect(page.locator("#task-T-002 > summary")).to_be_focused()
            page.keyboard.press("Enter")
            expect(page.locator("#task-T-002")).not_to_have_attribute("open", "")
        page.locator(LINKED_CHART).press("Enter")
        expect(page.locator("#task-T-001")).to_have_attribute("open", "")


def test_a_tap_on_a_mark_starts_one_navigation(browser, demo):
    with opened(browser, demo / "evidence-coverage.html", PHONE) as page:
        page.evaluate("window.gone = []; contextkit.go = address => gone.push(address); null")
        chart = page.locator(LINKED_CHART).first
        chart.evaluate("plot => plot.scrollIntoView({block: 'center'})")
        page.touchscreen.tap(*chart.evaluate(A_MARK))
        page.wait_for_timeout(700)
        assert page.evaluate("gone.length") == 1


def test_a_swipe_on_a_chart_scrolls_the_page(browser, demo):
    with opened(browser, demo / "flow.html", PHONE) as page:
        chart = page.locator(".js-plotly-plot").first
        chart.evaluate("plot => plot.scrollIntoView({block: 'center'})")
        shown, top = chart.evaluate("plot => [...plot._fullLayout.yaxis.range]"), page.evaluate("scrollY")
        session = page.context.new_cdp_session(page)
        for kind, y in [("Start", 450), *(("Move", y) for y in range(440, 250, -10)), ("End", None)]:
            points = [{"x": 200, "y": y}] if y else []
            session.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
        assert page.evaluate("scrollY") > top + 100
        assert chart.evaluate("plot => plot._fullLayout.yaxis.range") == shown


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_index_finds_the_tasks_that_the_library_finds_also_after_back(browser, demo, device):
    expected = contextkit.load(demo / "sample").find("cards")
    with opened(browser, demo / "index.html", device) as page:
        page.get_by_label("Find a task").fill("CÁRDS")
        found = page.locator(".ck-find li a")
        expect(found).to_have_count(len(expected))
        assert set(found.all_inner_texts()) == set(expected["scope"] + " " + expected["id"]) != set()
        assert "#task-" in visit_and_return(page, found.first.click)
        expect(page.get_by_label("Find a task")).to_have_value("CÁRDS")
        expect(found).to_have_count(len(expected))


def test_a_long_table_sorts_searches_prints_and_downloads(browser, demo, run, tmp_path, out):
    cell = "import contextkit\ncontextkit.load().tasks[['scope', 'id', 'title', 'lead_time']]"
    tasks = contextkit.load(demo / "sample").tasks
    run(
        "report",
        write_notebook(tmp_path / "mine.ipynb", "", cell),
        "closeout",
        "--root",
        demo / "sample",
        "--out",
        out,
    )
    with opened(browser, out / "mine.html") as page:
        rows = page.locator("tbody tr:visible")
        expect(rows).to_have_count(15)
        page.emulate_media(media="print")
        expect(rows).to_have_count(len(tasks))
        page.emulate_media(media="screen")
        page.get_by_role("button", name="Lead time").dblclick()
        expect(rows.first).to_contain_text(tasks.loc[tasks["lead_time"].idxmax(), "title"])
        page.get_by_label("Search").fill(word := "the")
        kept = rows.all_inner_texts()
        assert kept and all(word in row.lower() for row in kept)
        visit_and_return(page, rows.first.locator("a").last.click)
        expect(page.get_by_label("Search")).to_have_value(word)
        assert rows.all_inner_texts() == kept
        with page.expect_download() as download:
            page.get_by_text("Download CSV").click()
        assert len(download.value.path().read_bytes().splitlines()) == len(tasks) + 1


def test_every_chart_draws_and_users_text_stays_text(
    browser, small_original, small_pages, run, tmp_path, out
):
    mine = write_notebook(
        tmp_path / "mine.ipynb",
        "",
        "import contextkit, plotly.express as px\ntasks = contextkit.load().tasks",
        "px.bar(tasks, x='id', y='cycles')",
        "from IPython.display import Markdown\nprint(tasks['title'].min())\nMarkdown(tasks['title'].min())",
        "tasks",
    )
    run("report", mine, "--root", small_original, "--out", out)
    for file in [*sorted(small_pages.glob("*.html")), out / "mine.html"]:
        with opened(browser, file) as page:
            charts = (
                0
                if file.stem == "index"
                else file.with_suffix(".ipynb").read_text("utf-8").count("plotly.v1")
            )
            expect(page.locator(".js-plotly-plot .svg-container")).to_have_count(charts)
            page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
            if file.stem == "index":
                page.get_by_label("Find a task").fill("onerror")
                expect(page.locator(".ck-find li").first).to_contain_text(HOSTILE[:60])
            assert page.evaluate("window.ran") is None
            assert page.locator("main img, main a[href^=javascript]").count() == 0
            if file.stem in ("index", "closeout-WF-0001", "closeout-WF-0002", "qa-cycles", "flow", "mine"):
                assert HOSTILE[:60] in page.locator("main").inner_text()


def test_a_page_sent_alone_has_no_dead_link(browser, demo, run, tmp_path):
    kept = shutil.copytree(demo, tmp_path / "kept")
    run("report", "flow", "--root", kept / "sample", "--out", kept)
    assert "closeout-WF-0001.html" in (kept / "flow.html").read_text("utf-8")
    page = browser.new_page()
    page.goto(shutil.copy(demo / "closeout-WF-0001.html", tmp_path / "sent.html").as_uri())
    links = page.locator("a[href]").evaluate_all("links => links.map(link => link.getAttribute('href'))")
    assert "#task-T-001" in links and all(link.startswith(("#", "data:", "http")) for link in links)
    expect(page.get_by_text("This chart is not drawn")).to_be_visible()
    page.goto(shutil.copy(kept / "flow.html", tmp_path / "made-alone.html").as_uri())
    expect(page.locator(".js-plotly-plot .svg-container")).to_have_count(page.locator(".ck-chart").count())
    assert page.locator("a[href*='.html']").count() == 0


class Jenkins(SimpleHTTPRequestHandler):
    def end_headers(self):
        policy = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self';"
        self.send_header("Content-Security-Policy", policy)
        super().end_headers()


@pytest.mark.parametrize("has_style", [True, False])
def test_the_verdict_and_tables_read_under_a_strict_content_policy(browser, small_pages, out, has_style):
    shutil.copytree(small_pages, out, ignore=shutil.ignore_patterns(*["*.css"] * (not has_style)))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Jenkins, directory=out)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/closeout-WF-0001.html")
        shown, cell = page.locator("main").inner_text(), page.locator(".ck-table td").first
        expect(cell).to_have_css("border-bottom-width", "1px")
        page.get_by_role("link", name="Overview").click()
        expect(page.get_by_role("heading", name="What needs you")).to_be_visible()
        server.shutdown()
    assert "Ready to close" in shown and re.search(r"2 of 2\s", shown) and "customdata" not in shown
    assert "Take cards" in shown and "This chart is not drawn" in shown
