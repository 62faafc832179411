"""What a lead does with a page in a browser: copy a step, search, follow a bar, sort on a phone."""

from datetime import timedelta

import pytest
from browsing import DESKTOP, PHONE, fits, opened, visit_and_return
from playwright.sync_api import expect
from support import editing, store, write_notebook

import contextkit
from contextkit.analysis.figures.proof import grades_with_doubts
from contextkit.testing import History, sample

pytestmark = pytest.mark.sweep
SIZES = pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
CENTRE_OF_WIDEST = """plot => {
  const marks = [...plot.querySelectorAll("path.point, .point > path")];
  const boxes = marks.map(mark => mark.getBoundingClientRect());
  const box = boxes.sort((a, b) => b.width * b.height - a.width * a.height)[0];
  return [box.x + box.width / 2, box.y + box.height / 2];
}"""


@pytest.fixture(scope="module")
def busy(run, tmp_path_factory):
    """The pages of 70 finished tasks, three with lost evidence, and three that have stood still since."""
    history = History(tmp_path_factory.mktemp("busy"))
    done = history.workflow("Billing")
    done.task("Cobrança").finish(evidence=[done.report("qa.md", "ok")])
    with editing(store(history.root)) as content:
        content["tasks"] += [content["tasks"][0] | {"id": f"T-{n}"} for n in range(100, 169)]
    running = history.workflow("Refunds")
    for n in range(3):
        running.task(f"Lost {n}").finish(evidence=[f"reports/gone-{n}.md"])
    waiting = history.workflow("Later")
    for n in range(3):
        waiting.task(f"Idle {n}", acceptance=["Covers cobrança"]).move("working")
    now, out = history.now + timedelta(days=9), history.root / "out"
    run("report", "closeout", "-p", f"now={now.isoformat()}", "--root", history.root, "--out", out)
    return out, contextkit.load(history.root, now=now)


@SIZES
@pytest.mark.parametrize("name", ["index", "closeout-WF-0002"])
def test_advice_stands_once_and_each_command_is_behind_a_button_that_copies_it(browser, busy, name, device):
    out, project = busy
    needs = project.attention().query("scope == 'WF-0002'")
    with opened(browser, out / f"{name}.html", device) as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        shown = page.locator("main").inner_text()
        assert len(needs) == 3 and shown.count(needs["action"].iloc[0]) == 1 and "--scope" not in shown
        row = page.locator(".ck-steps li", has_text=needs["title"].iloc[1])
        for place, column in enumerate(["command", "reject"]):
            row.get_by_role("button", name=f"Copy {column}").click()
            expect(row.locator("code").nth(place)).to_be_visible()
            expect(row.get_by_role("button").nth(place)).to_have_text("Copied")
            assert page.evaluate("navigator.clipboard.readText()") == needs[column].iloc[1] and fits(page)


def test_without_scripts_the_commands_show(browser, busy):
    commands = int(busy[1].attention()[["command", "reject", "waive"]].count().sum())
    with opened(browser, busy[0] / "index.html", DESKTOP | {"java_script_enabled": False}) as page:
        expect(page.locator(".ck-command code:visible")).to_have_count(commands)


def test_a_story_says_that_its_task_is_stuck_by_the_whole_projects_measure(browser, busy):
    with opened(browser, busy[0] / "index.html") as page:
        page.locator(".ck-steps li", has_text="Idle 1").get_by_role("link", name="T-002").click()
        expect(page.locator("#task-T-002 > summary")).to_contain_text("stuck")
        expect(page.locator("#task-T-002")).to_contain_text(busy[1].stuck()["why"].iloc[0])


def test_search_puts_open_tasks_first_and_reaches_every_match(browser, busy):
    with opened(browser, busy[0] / "index.html") as page:
        page.get_by_label("Find a task").fill("cobranca")
        found = page.locator(".ck-find li")
        expect(found).to_have_count(50)
        assert all("Idle" in text for text in found.all_inner_texts()[:3])
        page.get_by_role("button", name="Show all 73").click()
        expect(found).to_have_count(73)


def test_a_tables_search_ignores_accents_and_its_download_says_what_it_has(browser, busy):
    with opened(browser, busy[0] / "closeout-WF-0001.html") as page:
        page.get_by_label("Search").fill("cobranca T-16")
        expect(page.locator("tbody tr:visible")).to_have_count(9)
        expect(page.get_by_text("The file has every row, not only the 9")).to_be_visible()


def test_the_address_follows_the_story_that_is_open(browser, busy):
    with opened(browser, file := busy[0] / "closeout-WF-0002.html") as page:
        for task in ("T-001", "T-003"):
            page.locator(f"#task-{task} > summary").click()
            expect(page).to_have_url(f"{file.as_uri()}#task-{task}")
        page.reload()
        expect(page.locator(".ck-story[open]")).to_have_id("task-T-003")
        page.locator("#task-T-003 > summary").click()
        expect(page).to_have_url(file.as_uri())


@SIZES
@pytest.mark.parametrize("name", ["evidence-coverage", "qa-cycles", "flow", "projection-drift"])
def test_each_chart_of_groups_lists_the_tasks_of_a_bar(browser, demo, name, device):
    with opened(browser, demo / f"{name}.html", device) as page:
        press, listing = page.touchscreen.tap if device is PHONE else page.mouse.click, []
        for chart in page.locator(".ck-chart").all():
            if chart.locator("script").last.text_content() == "{}":
                is_linked = chart.locator("> div[tabindex]").count()
                assert is_linked or not chart.locator(".barlayer .point, .errorbar").count()
                continue
            chart.locator("> div").first.evaluate("plot => plot.scrollIntoView({block: 'center'})")
            press(*chart.locator("> div").first.evaluate(CENTRE_OF_WIDEST))
            expect(chart.locator(".ck-listed [open] li").first).to_be_visible()
            listing.append(chart)
        link = listing[-1].locator(".ck-listed [open] li a[href]").first
        visit_and_return(page, link.click)
        expect(link).to_be_visible()


def test_a_bars_list_opens_by_keyboard_and_has_just_its_tasks(browser, demo):
    grades = grades_with_doubts(contextkit.load(demo / "sample", now=sample.NOW)).query("undoubted")
    with opened(browser, demo / "evidence-coverage.html") as page:
        page.locator(".ck-chart > div[tabindex]").first.press("Enter")
        page.locator(".ck-listed [open] button").click()
        listed = page.locator(".ck-listed [open] li a").all_inner_texts()
        assert listed == (grades["scope"] + " " + grades["id"]).tolist()


def test_the_qa_page_leads_with_its_findings_and_folds_its_tables(browser, demo):
    with opened(browser, demo / "qa-cycles.html") as page:
        expect(page.locator("h2").first).to_have_text("What stands out")
        expect(page.locator("table:visible")).to_have_count(0)
        page.get_by_text("Each scope").click()
        expect(page.locator("table:visible")).to_have_count(1)


@pytest.mark.parametrize("name", ["evidence-coverage", "flow", "qa-cycles", "closeout-WF-0001"])
def test_on_a_phone_chart_text_is_legible_whole_and_off_the_axis(browser, demo, name):
    faults = """plot => [...plot.querySelectorAll(
      ".bartext, .annotation-text, .textpoint text")].filter(text => {
      const box = text.getBoundingClientRect();
      const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
      return box.width > 0 && (box.height < 10 || box.left < area.left - 3 || box.right > innerWidth);
    }).map(text => text.textContent)"""
    with opened(browser, demo / f"{name}.html", PHONE) as page:
        assert [
            text for plot in page.locator(".js-plotly-plot").all() for text in plot.evaluate(faults)
        ] == []
        if name == "evidence-coverage":
            names = page.locator(".annotation-text").all_text_contents()
            assert "WF-0005 Order search (6)1 broken, 2 in doubt" in names


def test_on_a_phone_a_table_sorts(browser, demo):
    with opened(browser, demo / "closeout-WF-0001.html", PHONE) as page:
        page.get_by_label("Sort by").first.select_option(label="Task ↓")
        expect(page.locator("tbody tr").first).to_contain_text("T-009")


def test_an_own_chart_of_durations_draws_in_the_dark_scheme(browser, demo, run, tmp_path, out):
    start = "import contextkit, plotly.express as px\ntasks = contextkit.load().tasks"
    chart = (
        "px.bar(tasks.groupby('priority')['cycle_time'].median().reset_index(), x='priority', y='cycle_time')"
    )
    run(
        "report",
        write_notebook(tmp_path / "mine.ipynb", "", start, chart),
        "--root",
        demo / "sample",
        "--out",
        out,
    )
    with opened(browser, out / "mine.html", DESKTOP | {"color_scheme": "dark"}) as page:
        expect(page.locator(".ytitle")).to_have_text("cycle_time (days)")
        expect(page.locator(".ytitle")).to_have_css("fill", "rgb(227, 232, 238)")
        expect(page.locator(".main-svg").first).to_have_css("background-color", "rgba(0, 0, 0, 0)")
        assert "fill: rgb(229, 236, 246)" not in page.locator(".js-plotly-plot").inner_html()
