"""Markdown and logs can show a failure, and never prove a pass."""

import pytest
from result_samples import read


@pytest.mark.parametrize(
    "page",
    [
        "Verdict: **NEEDS-WORK**",
        "- **Verdict:** ❌ FAIL",
        "## Final verdict: changes requested",
        "> __Verdict__: `BLOCKED`",
        "**Verdict:**\n\nNot ready",
        "Veredito: reprovado",
        "Verdict: PASS\n\nVerdict: FAIL, though 12 passed",
        "Verdict: FAIL\nResult: PASS",
        "Verdict: FAIL\n<!--\nVerdict: PASS\n-->",
        "Result: 2 failed, 9 passed\n\nResult: 11 passed",
        "1. Resultado: falhou",
        "Result: passed 7/9",
        "Status: FAILED",
        "- **Status:** ❌ Failed (2 of 9)",
        "## Verdict\n\nFAIL",
        "Verdict: PASS\n\n### Final verdict\n**Needs work**",
        "Result: 2 failed\n\n## Verdict\n\n| Check | Note |",
        "Result: OK for lint, but 2 tests failed",
    ],
)
def test_a_page_fails_by_its_last_verdict_or_any_result(page):
    assert read(f"# QA\n\n{page}\n", "qa.md").kind == "failed"


@pytest.mark.parametrize(
    "page",
    [
        "Verdict: **PASS**",
        "Verdict: NEEDS-WORK\n\nVerdict: PASS (2 failed at first)",
        "Result: 3 failed\n\nVeredito: aprovado",
        "Result: 12 passed, 0 failed",
        "Result: Failed: 0, Passed: 9",
        "Result: blocked users see a notice",
        "Result: failed logins are counted",
        "Expected result: FAIL",
        "Status: rejected",
        "Status: failed payments are retried",
        "```yaml\nstatus: failed\n```",
        "Status: FAILED\n\n## Verdict\n\nPASS",
        "3 failed. The old verdict: FAIL.\n\nexit 1",
    ],
)
def test_any_other_page_is_a_file(page):
    outcome = read(f"# QA\n\n{page}\n", "qa.md")
    assert outcome is None or outcome.kind == "file"


@pytest.mark.parametrize("status", ["gaps_found", '"failed"'])
def test_a_status_in_the_front_matter_outweighs_the_page(status):
    outcome = read(f"---\nphase: 2\nstatus: {status}\n---\n\nVerdict: PASS\n", "qa.md")
    assert (outcome.kind, outcome.cause) == ("failed", "its status is " + status.strip('"'))


def test_the_cause_quotes_the_verdict():
    assert read("Verdict: **NEEDS-WORK**", "qa.md").cause == "its verdict is NEEDS-WORK"


@pytest.mark.parametrize("name", ["run.log", "run.txt", "run.out"])
@pytest.mark.parametrize(
    ("log", "line"),
    [
        ("4 passed\n$ pytest\n=== 1 failed, 3 passed in 1s ===", "1 failed, 3 passed in 1s"),
        ("2 passing\n1 failing\n\n  1) tests pass\n  Error: ok\n" + "   at a.js:1\n" * 300, "1 failing"),
        (
            "Test Suites: 1 failed, 2 total\nTests: 5 passed\nSnapshots: 0 total",
            "Test Suites: 1 failed, 2 total",
        ),
        ("  1 failed\n    a.spec.ts:3 › pays\n  1 skipped\n  4 passed (2s)", "1 failed"),
        ("ℹ pass 1\nℹ fail 1\nℹ cancelled 0\nℹ todo 0\n\n✖ pays (1ms)\n  at a.js", "ℹ fail 1"),
        ("FAIL\tshop/tax\t0.1s\nok  \tshop/cart\t0.1s", "FAIL shop/tax 0.1s"),
        ("[INFO] BUILD FAILURE\n[INFO] Total time: 2 s", "[INFO] BUILD FAILURE"),
        ("2026-03-06T09:00:00.1Z \x1b[31mFAILED\x1b[0m (errors=1)\ncleaning up", "FAILED (errors=1)"),
        ("2 failed, 1 passed\n\nexit 0", "2 failed, 1 passed"),
        ("3 passed\nexit 1", "exit 1"),
        ("Traceback (most recent call last):\n  File 'a.py'\nKeyError: 'id'", "KeyError: 'id'"),
    ],
    ids=lambda value: value[:12],
)
def test_a_log_fails_by_its_closing_summary(log, line, name):
    outcome = read(log, name)
    assert (outcome.kind, outcome.cause) == ("failed", f"ends with '{line}'")


@pytest.mark.parametrize(
    "log",
    [
        "12 passed in 1s",
        "1 failed, 3 passed\n$ pytest\n4 passed",
        "1 failed, 3 passed\n4 passed",
        "ERROR payment failed\nValueError: expected\n\nRan 3 tests\n\nOK",
        "  ✔ reports 2 failures\n\n  1 passing",
        "ℹ pass 1\nℹ fail 0\nℹ todo 1\n\n✖ failing tests:\n\n✖ later (1ms) # TODO\n  Error: x\n    at a.js",
        "payment failed\nError: declined\nserver stopped",
    ],
)
def test_any_other_log_is_plain(log):
    assert read(log, "run.log") is None


def test_other_endings_are_not_read_as_logs():
    assert read("3 failed", "run.csv") is None


@pytest.mark.parametrize("name", ["qa.md", "run.log"])
def test_a_line_that_powershell_appended_is_read(name):
    appended = "Result: 2 failed\r\n".encode("utf-16-le").decode()
    assert read(f"Notes on the run\n{appended}", name).kind == "failed"


@pytest.mark.parametrize(
    ("log", "kind"),
    [
        ("collected 0 items\n\n==== no tests ran in 0.01s ====\n", "empty"),
        ("collected 2 items / 2 deselected / 0 selected\n\n==== 2 deselected in 0.01s ====\n", "empty"),
        ("ok  \tshop/cart\t0.2s\n?   \tshop/cmd\t[no test files]\n", None),
        ("Checked the cart.\nTODO: add more tests\n", None),
    ],
)
def test_a_log_of_a_run_of_no_tests_is_empty(log, kind):
    assert getattr(read(log, "run.log"), "kind", None) == kind
