"""A reference's kind: the first row that fits."""

import json
import os
import shutil
import unicodedata

import pytest
from evidence_bench import FAILING, PACKAGE, PASSING, junit
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import find

from contextkit.evidence import results
from contextkit.evidence.references import KINDS
from contextkit.testing import History

FILES = {
    "reports/pass.xml": PASSING,
    "reports/fail.xml": FAILING,
    "reports/none.xml": junit(passing=0),
    "reports/skipped.xml": junit(passing=0, skipped=2),
    "reports/cut.xml": PASSING[:-30],
    "reports/run.md": "All well. One test failed on Monday.\n",
    "reports/approved.md": "Verdict: PASS\n",
    "reports/refused.md": "Verdict: **NEEDS-WORK**\n",
    "reports/red.log": "collected 6 items\n=== 1 failed, 5 passed in 0.1s ===\n",
    "reports/green.log": "collected 6 items\n=== 6 passed in 0.1s ===\n",
    "reports/blank.md": "\ufeff \r\n",
    "reports/failed-logins.md": "Checked.\n",
    "reports/3 failed logins.md": "Checked.\n",
    "reports/my run.xml": PASSING,
    "reports/hollow/.gitkeep": "",
    "reports/shots/login/1.png": b"\x89PNG\0",
    "reports/notes/refused.md": "Verdict: FAIL\n",
    "/test-results/unit.xml": FAILING,
    "/test-results/other.xml": PASSING,
    "/green/unit.xml": PASSING,
    "/deep/old/unit.xml": FAILING,
    "/build/.keep": "",
    "/tests/test_cart.py": "def test_sum(): ...\n",
    "/TODO": "things\n",
    "/contextkit/memory/sessions/note.txt": "Checked.\n",
}
ROWS = {
    "migrated": ["migration:v3:contextkit/pipeline/conclusion/1-card.md", "migration:v3:3 failed"],
    "url": ["https://ci.example.com/runs/1", "http://ci/3-failed.xml", " https://ci/1 "],
    "failed": [
        *(
            "npm test exit 1",
            "12 passed, 2 failed",
            "2 errors",
            "3 testes falharam",
            "\x1b[31m1 failed\x1b[0m",
        ),
        *("reports/fail.xml", "reports/cut.xml", "reports/refused.md", "reports/red.log", "test-results"),
        *("all green, see reports/fail.xml.", "reports/pass.xml and (reports/fail.xml)", "see test-results/"),
        *("see [the run](reports/fail.xml)", "pytest --junitxml=reports/fail.xml", "reports", "in reports/"),
        *("reports/pass.xml 2 failed", "reports/run.md#checks exit 1", "reports/gone.md exit 1"),
        *("tests/test_cart.py::test_sum FAILED", "build failed"),
    ],
    "result": ["reports/pass.xml", "green/unit.xml", "reports/my run.xml", "reports/my run.xml (5 passed)"],
    "empty": [
        *("TODO", "n/a", "not tested", "no tests ran", "reports/hollow", "reports/blank.md"),
        *("prd.md", "spec.md", "decisions.md", "reports/none.xml", "reports/skipped.xml"),
    ],
    "file": [
        *("reports/run.md", "reports/approved.md", "reports/green.log", "tests/test_cart.py"),
        *("reports/shots", "green/", "deep", "reports/notes", "sessions/note.txt"),
        *("reports/failed-logins.md", "reports/3 failed logins.md", "reports/3 failed logins.md by qa"),
    ],
    "missing": [
        *("reports/gone", "reports/gone.md#x", "src/gone.py:12", "gone.xml", "out/gone.xml all green"),
        *("[run](out/gone.xml)", "[the run](gone.xml)", "reports\\gone", "./reports/gone", "`gone.md`"),
        *("reports/failed-run.md", "Cart.Tests/results.trx", "/elsewhere/junit.xml", "C:\\ci\\junit.xml"),
    ],
    "statement": [
        *("12/12 passed in test_cart.py", "CartTest.testSum", "app.example.com/index.html", "org/repo#123"),
        *(
            "pytest exit 0 — 4 passed, 0 failed",
            "locks after 5 failed logins",
            "gone.md was checked",
            "41/41",
        ),
        *("localhost:3000/index.html", "s3://bucket/junit.xml", "v1.2.3", "suite:smoke-7", "and/or"),
        *("build passed", "the monthly reports look right", "checked as in reports/pass.xml"),
    ],
}


@pytest.fixture
def filled(bench):
    for path, content in FILES.items():
        bench.put(path, content)
    return bench


@pytest.mark.parametrize("kind", KINDS)
def test_each_row_of_the_table(filled, kind):
    judge, scope = filled.load()
    assert {text: judge.reference(scope, text).kind for text in ROWS[kind]} == dict.fromkeys(ROWS[kind], kind)


def test_causes_say_what_was_read(filled):
    causes = {
        "reports/fail.xml": "fail.xml: 1 of 6 failed: test_half_up",
        "test-results": "test-results/unit.xml: 1 of 6 failed: test_half_up",
        "reports/pass.xml": "pass.xml: 5 passed",
        "12 passed, 2 failed": "the receipt says '2 failed'",
        "reports/gone.md": "no such file",
        "reports/blank.md": "blank.md: the file is blank",
        "looks right": None,
    }
    assert {text: filled.read(text).cause for text in causes} == causes


def test_every_spelling_names_the_same_file(bench):
    name = "execução final.xml"
    file = bench.put(
        f"reports/{unicodedata.normalize('NFD', name)}", PASSING.replace("test_1", "test_1[a b]")
    )
    path = f"reports/{name}"
    spellings = [
        *(path, unicodedata.normalize("NFD", path), path.replace("/", "\\"), f"./{path}", f"`{path}`"),
        *(f"{path}{end}" for end in ("#checks", ":12", ":12-20", ":12:5", "::test_1", " all green", ".")),
        *(f"[run]({path})", f"[run](<{path}>)", f'[the run]({path}#top "Title")', f"{path}::test_1[a b]"),
        *("reports/execu%C3%A7%C3%A3o%20final.xml", f"reports/../{path}", str(file), file.as_uri()),
        *(f"{PACKAGE}/{path}", f"workflows/WF-0001-cart/{path}", f"workflows/done/WF-0001-cart/{path}"),
        f"contextkit/memory/workflows/done/WF-0001-cart/{path}",
    ]
    judge, scope = bench.load()
    found = {text: judge.reference(scope, text) for text in spellings}
    assert {text: (each.kind, each.file) for text, each in found.items()} == dict.fromkeys(
        spellings, ("result", str(file))
    )


def test_a_name_that_looks_decorated_is_tried_whole_first(bench):
    bench.put("reports/run", "Another.\n")
    bench.put("reports/run a", "Another.\n")
    for name in ("reports/run#2", "reports/run%20a"):
        assert bench.put(name, "Checked.\n").samefile(bench.read(name).file)


def test_the_scopes_folder_comes_before_the_root_and_the_memory_folder(bench):
    for path in ("/contextkit/memory/out/run.md", "/out/run.md", "out/run.md"):
        assert str(bench.put(path, "Checked.\n")) == bench.read("out/run.md").file


def test_completing_a_workflow_does_not_lose_a_path_from_the_root(bench):
    bench.put("reports/run.xml", PASSING)
    bench.add().finish(f"{PACKAGE}/reports/run.xml")
    assert (bench.grade, bench.archive().grade) == ("verified", "verified")


def test_an_owners_package_has_two_places_as_well(tmp_path):
    history = History(tmp_path / "project")
    scope = history.workflow("Cart", owner=history.operation("Upkeep"))
    scope.report("run.xml", PASSING)
    path = find(history.root, "run.xml").relative_to(history.root).as_posix()
    scope.task("Pay").finish(evidence=[path.replace("/workflows/", "/done/")])
    assert history.load().grades["grade"].tolist() == ["verified"]


def test_a_package_that_moves_while_it_is_judged_is_followed(bench):
    bench.put("reports/a.xml", PASSING)
    bench.put("reports/more/b.xml", PASSING)
    bench.put("reports/c.xml", PASSING)
    judge, scope = bench.load()
    assert judge.reference(scope, "reports/a.xml").kind == "result"
    bench.archive()
    assert [judge.reference(scope, f"reports/{name}.xml").kind for name in ("more/b", "c")] == ["result"] * 2


@pytest.mark.parametrize("text", ["reports/Run.md", "Reports/run.md#top"])
def test_letter_case_must_match_and_a_near_miss_is_named(bench, text):
    bench.put("reports/run.md", "Checked.\n")
    found = bench.read(text)
    assert (found.kind, found.cause) == (
        "missing",
        "no such file, but reports/run.md differs only in letter case",
    )


def test_a_seeded_document_is_empty_however_it_is_laid_out_until_someone_writes_in_it(bench):
    for name in ("prd.md", "spec.md", "decisions.md"):
        seed = (bench.folder / name).read_text("utf-8")
        bench.put(name, "\ufeff" + seed.replace("| --- |", "| -------- |").rstrip().replace("\n", "\r\n"))
        assert bench.read(name).kind == "empty"
        bench.put(name, seed + "Prices are rounded half up.\n")
        assert bench.read(name).kind == "file"


def test_a_file_is_judged_as_it_is_now_and_never_by_its_modification_time(bench):
    file = bench.put("reports/run.xml", PASSING)
    bench.add().finish("first").reject().finish("reports/run.xml")
    os.utime(file, (0, 0))
    assert bench.grade == "verified"
    file.write_text(FAILING)
    assert bench.grade == "broken"


def test_nothing_outside_the_project_is_opened(bench, tmp_path):
    outside = tmp_path / "outside.xml"
    outside.write_text(FAILING)
    (bench.root / "link.xml").symlink_to(outside)
    (bench.root / "out").symlink_to(tmp_path)
    for text in (str(outside), "../../../../../outside.xml", "link.xml", "out/outside.xml"):
        found = bench.read(text)
        assert (found.kind, found.outcome, found.file) == ("missing", None, None), text
        assert "not read" in found.cause
    assert bench.read(f"see {outside}").kind == "statement"


def test_a_link_in_reports_never_brings_in_another_file_of_the_project(bench):
    secret = bench.put("/.env", "TOKEN=abc\nVerdict: FAIL\n")
    (bench.folder / "reports/run.md").symlink_to(secret)
    (bench.folder / "reports/all").symlink_to(bench.root)
    judge, scope = bench.load()
    for ref in ("reports/run.md", "reports/all/.env", "../../../../.env"):
        assert (judge.report_file(scope, ref), judge.report_text(scope, ref)) == (None, None)
    found = judge.reference(scope, "reports/run.md")
    assert found.kind == "missing" and "leads out of the memory folder" in found.cause


def test_a_link_within_the_memory_folder_is_followed(bench):
    file = bench.put("reports/run-2.xml", PASSING)
    (bench.folder / "reports/latest.xml").symlink_to("run-2.xml")
    (bench.folder / "reports/loop.xml").symlink_to("loop.xml")
    assert (bench.read("reports/latest.xml").file, bench.read("reports/loop.xml").kind) == (
        str(file),
        "missing",
    )


def test_a_linked_memory_folder_is_read_like_any_other(bench):
    bench.put("reports/run.xml", PASSING)
    bench.add(reports=["reports/run.xml"]).finish("reports/run.xml")
    shutil.move(bench.root / "contextkit/memory", bench.root / "notes")
    (bench.root / "contextkit/memory").symlink_to("../notes")
    assert (bench.grade, bench.verdict().reasons, bench.codes()) == ("verified", [], [])
    spellings = (
        f"{start}/workflows/WF-0001-cart/reports/run.xml" for start in ("notes", "contextkit/memory")
    )
    assert {bench.read(text).path for text in spellings} == {f"{PACKAGE}/reports/run.xml"}


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_never_opened(bench):
    os.mkfifo(bench.folder / "reports/run.log")
    assert (bench.read("reports/run.log").kind, bench.read("reports").kind) == ("missing", "empty")


def test_a_result_over_the_size_limit_is_no_proof_but_a_large_video_is_a_file(bench):
    for name in ("reports/run.xml", "reports/demo.mp4"):
        os.truncate(bench.put(name, "x"), results.MAX_BYTES + 1)
    found = bench.read("reports/run.xml")
    assert (found.kind, "limit" in found.cause, bench.read("reports/demo.mp4").kind) == (
        "failed",
        True,
        "file",
    )


def test_a_runners_summary_is_a_result_only_of_tests_that_exited_with_zero(bench):
    kinds = []
    for kind, code in (("test", 0), ("lint", 0), ("test", 1)):
        summary = {
            "id": "1",
            "ts": 1772442000000,
            "kind": kind,
            "cmd": "x",
            "exitCode": code,
            "passed": 4,
            "durationMs": 5,
        }
        bench.put("reports/summary.json", json.dumps(summary | {"summary": {"passed": 3, "failed": 0}}))
        kinds.append(bench.read("reports/summary.json").kind)
    assert kinds == ["result", "file", "failed"]


_PIECES = [
    "reports/",
    "run.md",
    "..",
    "/",
    "\\",
    "#",
    ":",
    "::",
    "1",
    "%00",
    "%2e",
    "\0",
    " ",
    "[",
    "](",
    ")",
]
_PIECES += ["@2026-13-01", "é", "workflows/", "done/", "file://", "=", "<", ">", '"', "\n", "x" * 300]


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(_PIECES), max_size=9).map("".join))
def test_any_text_has_a_kind_and_names_nothing_outside(filled, text):
    if not hasattr(filled, "loaded"):
        filled.loaded = filled.load()
    found = filled.loaded[0].reference(filled.loaded[1], text)
    assert found.kind in KINDS and (found.file is None or found.file.startswith(str(filled.root)))


@pytest.mark.parametrize("text", ["reports/run.xml", "fine, see reports/run.xml", "reports/"])
def test_a_failure_counts_in_either_of_two_files_that_a_path_fits(bench, text):
    bench.put("reports/run.xml", PASSING)
    bench.put("/reports/run.xml", FAILING)
    found = bench.read(text)
    assert (found.kind, "also fits reports" in found.cause) == ("failed", True)
    assert bench.read(f"{PACKAGE}/reports/run.xml").kind == "result"


@pytest.mark.parametrize(
    "text", ["reports/lfs/run.xml", "3 passed: reports/lfs/run.xml", "reports/lfs", "reports/"]
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_an_lfs_pointer_is_missing_however_it_is_cited(bench, text, end):
    lines = ["version https://git-lfs.github.com/spec/v1", f"oid sha256:{'0' * 64}", "size 412", ""]
    bench.put("reports/lfs/run.xml", end.join(lines))
    found = bench.read(text)
    assert (found.kind, "`git lfs pull`" in found.cause) == ("missing", True)


@pytest.mark.parametrize(
    "text",
    [
        *("all green, see reports/gone.xml", "12 passed (reports/gone.xml)", "See docs/gone.md."),
        *("12 passed; results in out/run.json", "log: build/gone.log", "checked, see [the run](gone.md)"),
        *("reports/pass.xml and reports/gone.xml", "verified with out/junit.xml", "ok - see `gone.png`"),
        *("tudo certo, veja docs/qa.md", "8 passed, see /tmp/junit.xml", "see the log in reports/Run.md"),
    ],
)
def test_words_that_point_to_a_file_that_is_not_there_are_missing(filled, text):
    found = filled.read(text)
    assert (found.kind, found.cause.startswith("points to ")) == ("missing", True)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "removed src/old.py and reports/old.xml",
            "pytest tests/test_gone.py: 12 passed",
            "see Next.js docs",
        ),
        *("pytest --junitxml=out/junit.xml ok", "pytest --junitxml out/junit.xml ok", "see reports/pass.xml"),
        *("GET /api/users.json returns 200", "the export writes reports/monthly.csv", "see /help/index.html"),
        *("guests can see shop/index.html", "bumped the version in core/pom.xml", "see reports/*.xml"),
        *("see https://ci.example.com/junit.xml", "see example.com/qa.html", "errors go to var/app.log"),
        *(
            "fine, see reports/my run.xml",
            "renamed a.md to docs/b.md",
            "12 passed in tests/unit/test_gone.py",
        ),
    ],
)
def test_a_sentence_may_name_a_file_that_is_not_there(filled, text):
    assert filled.read(text).kind == "statement"
