"""What ``contextkit.notebook`` gives to a user's own cells."""

import inspect
import json
import re
from datetime import date

import pandas as pd
import pytest
from support import TOP, write_notebook

from contextkit import notebook
from contextkit.reporting.display import blocks, frames


@pytest.fixture(autouse=True)
def nothing_opened(monkeypatch):
    monkeypatch.setattr("contextkit.reporting.notebook._opened", None)


def html(section):
    return section.bundles()[0]["text/html"]


def opening(root, more=""):
    return f"project = notebook.open_project({str(root)!r}{more})"


def test_open_project_names_its_parameters_and_takes_lists_and_dates(small_original):
    assert {"root", "scope", "as_of", "ref", "timezone"} < set(
        inspect.signature(notebook.open_project).parameters
    )
    project = notebook.open_project(
        small_original, scope=["WF-0001", "WF-0002"], priority=["P0"], since=date(2026, 1, 5)
    )
    assert project.tasks[["scope", "id"]].to_numpy().tolist() == [["WF-0002", "T-001"]]


def test_a_users_own_parameters_comment_is_no_mistake(small_original, cells):
    executed = cells(
        first="root = None", own="# Parameters\nlimit = 3", use=f"{opening(small_original)}\nlimit"
    )
    assert executed["use"] == "3"


def test_figures_show_from_any_line(cells):
    executed = cells(twice="notebook.figures(a=1)\nnotebook.figures(b=[2])\nother = 3")
    assert executed["twice"] == "a: 1\nb: [2]"


def test_tables_follow_the_time_zone_of_the_project(small_original, cells):
    first = "\nproject.events[['at']].head(1)"
    executed = cells(
        utc=opening(small_original) + first, tokyo=opening(small_original, ", timezone='Asia/Tokyo'") + first
    )
    utc, tokyo = (
        pd.Timestamp(re.search(r">(2026[^<]*)<", executed.html(cell))[1]) for cell in ("utc", "tokyo")
    )
    assert tokyo - utc == pd.Timedelta(hours=9)


def test_a_mistake_gives_a_short_message_and_other_errors_keep_their_traceback(small_original, cells):
    executed = cells(
        start=opening(small_original),
        refused="project.where(scope='WF-9')",
        wrong="charts.ageing(project.tasks)",
        own="def mine():\n    return 1 / 0\nmine()",
    )
    refused, wrong, own = (executed.outputs[cell][-1] for cell in ("refused", "wrong", "own"))
    assert refused["ename"] == "UnknownScope" and refused["traceback"] == [refused["evalue"]]
    assert wrong["ename"] == "AttributeError" and ".py" not in "".join(wrong["traceback"])
    assert "mine" in "".join(own["traceback"])


def test_a_users_own_chart_is_shown_with_all_its_values(small_original, cells):
    line = (
        "import plotly.express as px\npx.scatter(project.tasks, x='created_at', y='cycles', color='status')"
    )
    (figure,) = cells(start=opening(small_original), chart=line).data("chart", blocks.PLOTLY)
    assert sum(len(trace["x"]) for trace in figure["data"]) == 5


def test_tiles_read_apart_without_a_style_sheet():
    text = re.sub("<[^>]*>", "", html(notebook.tiles(("Tasks done", "10 of 10", "0 open"))))
    assert text == "Tasks done: 10 of 10 (0 open)"


def test_a_diff_keeps_its_lines_without_a_style_sheet():
    assert re.sub("<[^>]*>", "", blocks.diff("-old\n+new").html) == "-old\n+new\n"


def test_only_web_addresses_among_references_are_links():
    refs = ("https://ci.example.com/1: old", "javascript:ran=1", 'http://a/"onclick="x')
    shown = html(notebook.table(pd.DataFrame({"evidence": [refs], "title": ["https://example.com"]})))
    assert re.findall('href="([^"]*)"', shown) == ["https://ci.example.com/1", "http://a/&#34;onclick=&#34;x"]


def test_a_users_numbers_are_shown_as_they_are():
    frame = pd.DataFrame(
        {"year": [2026], "cost": [1234567.89], "coverage": [87.5], "slack": [pd.Timedelta(days=-3)]}
    )
    shown = html(notebook.table(frame.groupby("year").agg(["mean"])))
    assert all(f">{cell}<" in shown for cell in ("2026", "1,234,567.89", "87.5", "-3.0 days", "Cost mean"))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame([[1, 2]], columns=["a", "a"]),
        pd.DataFrame({"scope": [["x"], 2], "id": [{"k": 1}, 2]}),
        pd.DataFrame({"id": [1, 2], "scope": [1.5, 2]}),
        pd.DataFrame({0: [pd.Period("2026-01")], "task": [{1}], "n": [2]}, index=["row"]),
    ],
)
def test_odd_frames_are_shown_and_mark_nothing(frame):
    shown = html(notebook.table(frame))
    assert ">2<" in shown and "data-scope" not in shown


def test_scopes_and_tasks_are_marked_but_other_ids_are_not(small_original):
    project = notebook.open_project(small_original)
    assert '<span data-scope="WF-0001" data-task="T-002">T-002</span>' in html(notebook.table(project.events))
    assert '<span data-scope="WF-0002">WF-0002</span>' in html(notebook.table(project.workflows))
    assert "data-scope" not in html(notebook.table(project.decisions[["id", "title"]]))
    assert "data-scope" not in html(notebook.table(project.tasks[["id", "title"]]))


def test_a_page_gets_every_row_as_csv_and_the_same_html_as_a_notebook(monkeypatch):
    frame = pd.DataFrame({"title": [f"={n}" for n in range(frames.MOST_ROWS + 1)]})
    (in_lab,) = notebook.table(frame).bundles()
    monkeypatch.setenv(blocks.PAGE_VARIABLE, "1")
    (on_page,) = notebook.table(frame).bundles()
    ((key, csv),) = on_page.pop(blocks.ATTACHMENTS).items()
    assert on_page == in_lab and f'data-csv="{key}" data-cut' in in_lab["text/html"]
    assert csv.splitlines()[-1] == '"\'=1000"' and "=1000" not in in_lab["text/html"]
    frame.iloc[-1] = "changed"
    assert notebook.table(frame).bundles()[0]["text/plain"] != in_lab["text/plain"]


@pytest.mark.sweep
def test_the_manuals_own_report_becomes_a_page(small_original, command, tmp_path):
    manual = (TOP / "docs/notebooks.md").read_text("utf-8").partition("## Add a report")[2]
    mine = write_notebook(tmp_path / "mine.ipynb", *re.findall(r"(?s)```python\n(.*?)```", manual))
    call = command("report", mine, "--root", small_original, "--out", tmp_path / "out")
    assert call.code == 0, call.err
    figures = json.loads((tmp_path / "out/mine.json").read_bytes())
    assert (figures["report"]["headline"], figures["stuck"], figures["escapes"]) == ("Stuck tasks: 1.", 1, 0)
    assert "## Closeout: BATCH-0001" in (tmp_path / "out/mine.html").read_text("utf-8")


def test_a_series_is_a_table(small_original, cells):
    executed = cells(
        start=opening(small_original),
        counts="project.tasks.groupby('status').size()",
        one="project.tasks.iloc[0]",
    )
    assert 'data-name="blocked"' in executed.html("counts") and ">Value<" in executed.html("counts")
    assert "<table" in executed.html("one")


@pytest.mark.parametrize(
    "call",
    [
        "px.bar(tasks, x='id', y='cycle_time')",
        "px.scatter(tasks, x='id', y='cycle_time', facet_col='status', hover_data=['lead_time'])",
        "go.Figure(go.Bar(y=list(tasks['cycle_time'].dropna())))",
    ],
)
def test_a_chart_shows_durations_as_numbers_and_names_their_unit(small_original, cells, call):
    start = f"{opening(small_original)}\ntasks = project.tasks\n"
    start += "import plotly.express as px, plotly.graph_objects as go"
    (figure,) = cells(start=start, chart=call).data("chart", blocks.PLOTLY)
    hours = notebook.open_project(small_original).tasks["cycle_time"].dropna() / pd.Timedelta(hours=1)
    assert sorted(y for trace in figure["data"] for y in trace["y"] if y is not None) == sorted(hours)
    assert figure["layout"]["yaxis"]["title"]["text"].endswith("(hours)")
