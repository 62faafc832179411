import csv
import io
import json
from datetime import timedelta

import duckdb
import openpyxl
import pandas as pd
import pytest
from openpyxl.utils.escape import unescape
from support import editing, files, store

import contextkit
from contextkit.analysis.project.single import EXPORT_NAMES
from contextkit.analysis.tables.export import FORMATS, to_csv, to_xlsx

TITLES = [
    "=1+1",
    "+SUM(A1)",
    "-2",
    "@x",
    "\tx",
    " =1",
    "'quoted",
    "{=1}",
    "https://example.com",
    "007",
    "<r>a & b</r>",
    'ação, "q"\nline',
]


@pytest.fixture
def formulas(history):
    history.batch("Sheet").task("Model")
    with editing(store(history.root, "BATCH")) as content:
        content["tasks"] = [content["tasks"][0] | {"id": f"T-{n}", "title": t} for n, t in enumerate(TITLES)]
    return history.root


@pytest.mark.sweep
@pytest.mark.parametrize("suffix", ["csv", "json", "parquet", "xlsx"])
def test_every_table_exports_whole_also_when_empty(small_original, history, tmp_path, suffix):
    read = {
        "csv": pd.read_csv,
        "json": lambda path: json.loads(path.read_bytes()),
        "parquet": pd.read_parquet,
        "xlsx": pd.read_excel,
    }[suffix]
    for root in (small_original, history.root):
        project = contextkit.load(root)
        for name in EXPORT_NAMES:
            (out := tmp_path / f"t.{suffix}").write_bytes(FORMATS[out.suffix](table := project.table(name)))
            assert len(read(out)) == len(table), name


@pytest.mark.parametrize(
    ("name", "rows"), [("worklist", 1), ("stuck", 1), ("changes", 10), ("qa-by-reason", 1)]
)
def test_what_a_page_lists_exports_by_name(small_original, command, tmp_path, name, rows):
    call = command(
        "export", name, "--root", small_original, "--since", "2026-01-01", "--out", tmp_path / "t.csv"
    )
    assert call.code == 0 and len(pd.read_csv(tmp_path / "t.csv")) == rows


def test_formulas_stay_text_in_csv(formulas, command, tmp_path):
    command("export", "tasks", "--root", formulas, "--out", out := tmp_path / "t.csv")
    with out.open(encoding="utf-8-sig", newline="") as file:
        titles = [row["title"] for row in csv.DictReader(file)]
    assert titles == [f"'{title}" for title in TITLES[:7]] + TITLES[7:]


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_or_header_is_a_formula_whatever_separates_them(separator):
    texts = ["a;=1+1;b", "a\t@x", 'a;"=1"', "a\n-1+1", "a; +1", "a,=1", "=1"]
    text = to_csv(pd.DataFrame([texts], columns=texts).assign(n=-1)).decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=separator) for cell in row]
    assert '"a;\'=1+1;b"' in text and text.endswith(",-1\r\n")
    assert [cell for cell in cells if cell.lstrip(' "')[:1] in tuple("=+-@")] in ([], ["-1"])


def test_excel_holds_each_type_as_that_type(small_original):
    tasks = contextkit.load(small_original).tasks
    table = tasks[["title", "finished_at", "cycle_time", "cycles", "judged", "owner", "status"]].assign(
        share=0.25, known=pd.array([None, True, False, None, True]), odd="a\x01_x0041_\r\n"
    )
    sheet = openpyxl.load_workbook(io.BytesIO(to_xlsx(table))).active
    header, *rows = sheet.values
    assert list(header) == list(table) and sheet.dimensions == sheet.auto_filter.ref == "A1:J6"
    expected = table.assign(finished_at=table["finished_at"].dt.tz_localize(None)).astype(object)
    assert [[*row[:-1], unescape(row[-1])] for row in rows] == expected.where(
        table.notna(), None
    ).values.tolist()


def test_formulas_stay_text_in_excel(formulas, command, tmp_path):
    command("export", "tasks", "--root", formulas, "--out", out := tmp_path / "t.xlsx")
    cells = openpyxl.load_workbook(out).active["C"][1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (t, "s", None) for t in TITLES
    ]


def test_text_that_excel_would_cut_is_refused(formulas, command, tmp_path):
    with editing(store(formulas, "BATCH")) as content:
        content["tasks"][0]["title"] = "x" * 40_000
    call = command("export", "tasks", "--root", formulas, "--out", out := tmp_path / "t.xlsx")
    assert call.code == 1 and "title in row 1" in call.err and not out.exists()


def test_csv_has_hours_and_plain_lists(history, command, tmp_path):
    scope = history.workflow("Sheet")
    scope.task("Timed", acceptance=["Adds up", "=Rounds"]).finish()
    scope.task("Open")
    command("export", "tasks", "--root", history.root, "--out", out := tmp_path / "t.csv")
    table = pd.read_csv(out)
    assert "cycle_time" not in table and table["cycle_time_hours"].fillna(-1).tolist() == [2.0, -1]
    assert table["acceptance"].fillna("").tolist() == ["Adds up;' =Rounds", ""]


def test_json_has_iso_times_lists_and_nulls(small_original, command, tmp_path):
    command(
        "export", "tasks", "--root", small_original, "--owner", "neutral", "--out", out := tmp_path / "t.json"
    )
    done, _, waiting = json.loads(out.read_bytes())
    assert done["cycle_time"] == "P0DT2H0M0S" and done["finished_at"].endswith(":00:00.000Z")
    assert (waiting["depends_on"], waiting["cycle_time"], waiting["owner"]) == (["T-001"], None, "neutral")


def test_duckdb_reads_the_parquet_files_of_several_projects_as_one(
    small_original, history, command, tmp_path
):
    command(
        "export",
        "tasks",
        "--root",
        small_original,
        "--root",
        history.root,
        "--out",
        tmp_path / "both.parquet",
    )
    assert pd.read_parquet(tmp_path / "both.parquet")["project"].nunique() == 1
    for name, root in (("a", history.root), ("b", small_original)):
        command("export", "tasks", "--root", root, "--out", tmp_path / "all" / f"{name}.parquet")
    query = "select count(*), sum(len(depends_on)), to_microseconds(min(cycle_time)) from read_parquet(?)"
    assert duckdb.execute(query, [str(tmp_path / "all/*.parquet")]).fetchall() == [(5, 1, timedelta(hours=2))]


def test_an_export_never_lands_among_the_authorities(small, command):
    before = files(small)
    assert command("export", "tasks", "--root", small, "--out", store(small)).code == 2
    assert command("export", "nothing", "--root", small, "--out", small / "t.csv").code == 2
    assert command("export", "tasks", "--root", small, "--out", small / "t.txt").code == 2
    assert files(small) == before


def test_an_incomplete_export_says_so(small, command, tmp_path):
    store(small).write_text("{")
    call = command("export", "tasks", "--root", small, "--out", tmp_path / "t.csv")
    assert call.code == 1 and "incomplete" in call.err and "tasks.json" in call.err
