"""Each runner's JSON, and the compact runner's summary."""

import pytest
from result_samples import START, compact, ctrf, jest, mocha, playwright, read


def played(*tests, **rest):
    return playwright(False) | {"suites": [{"specs": [{"title": "a", "tests": list(tests)}]}]} | rest


UNLOADED = {"name": "C:\\shop\\b.test.js", "status": "failed", "assertionResults": []}
FLAKY = {"status": "flaky", "results": [{"status": "failed"}, {"status": "passed"}]}
STOPPED = {"status": "skipped", "results": [{"status": "interrupted"}]}
NO_MOCHA_TESTS = {"passes": 0, "failures": 0}


@pytest.mark.parametrize(
    ("document", "kind", "cause"),
    [
        (jest(False) | {"testResults": [UNLOADED]}, "failed", "1 of 1 failed: b.test.js"),
        (jest(False) | {"numFailedTests": 1}, "failed", "1 of 3 failed"),
        (jest(False) | {"numRuntimeErrorTestSuites": 1}, "failed", "the run failed outside its tests"),
        (jest(False) | {"success": False}, "failed", "the run failed outside its tests"),
        (jest(False) | {"wasInterrupted": True}, "failed", "the run was interrupted"),
        (jest(False) | {"testResults": []}, "result", "3 passed"),
        ({"numTotalTests": 0, "success": False, "testResults": []}, "empty", "no test ran"),
        (
            jest(False) | {"testResults": 3},
            "failed",
            "malformed at testResults: Input should be a valid list",
        ),
        (mocha(False) | {"failures": [{"title": "after hook"}]}, "failed", "1 of 4 failed: after hook"),
        (mocha(False) | {"stats": {"passes": 2, "failures": 1}}, "failed", "1 of 3 failed"),
        ({"stats": NO_MOCHA_TESTS | {"passes": 5}}, "result", "5 passed"),
        ({"stats": NO_MOCHA_TESTS | {"pending": 2}}, "empty", "no test ran: 2 skipped"),
        (played(FLAKY), "result", "1 passed"),
        (played(FLAKY, STOPPED), "failed", "the run was interrupted"),
        (played(FLAKY, stats={"unexpected": 1, "flaky": 1}), "failed", "1 of 2 failed"),
        (
            played(errors=[{"message": "\x1b[31mno port"}]),
            "failed",
            "the run failed outside its tests: no port",
        ),
        (played(errors=[{"message": "Error: No tests found"}]), "empty", "no test ran"),
        (played({"status": "skipped"}), "empty", "no test ran: 1 skipped"),
        ({"results": ctrf(False)["results"] | {"summary": {"failed": 1}}}, "failed", "1 of 3 failed"),
        ({"results": ctrf(False)["results"] | {"tests": []}}, "result", "2 passed, 1 skipped"),
        ({"results": {"tool": {}, "tests": [{"status": "passed", "flaky": True}]}}, "result", "1 passed"),
        ({"results": {"tool": {}, "tests": [{"status": "other"}]}}, "empty", "no test ran"),
        (compact(), "result", "exit code 0, 4 passed"),
        (compact(passed=None, failed=None), "file", "exit code 0, but no count of passes"),
        (compact(passed=0, matched=False), "file", "exit code 0, but no count of passes"),
        (compact(passed=0, matched=True), "empty", "no test ran"),
        (compact(passed=0, skipped=2), "empty", "no test ran: 2 skipped"),
        (compact(exitCode=2), "failed", "exit code 2"),
        (compact(exitCode=1, failed=1), "failed", "exit code 1, 1 of 5 failed"),
        (compact(exitCode=None), "failed", "no exit code"),
        (compact(exitCode=[]), "failed", "malformed at exitCode: Input should be a valid integer"),
        (compact(exitCode="1"), "failed", "exit code 1"),
        (compact(failed=3), "failed", "exit code 0, but 3 of 7 failed"),
        (compact(kind="lint"), "file", "exit code 0, but not a test run"),
        (compact(kind="lint", exitCode=1), "failed", "exit code 1"),
    ],
)
def test_tests_and_totals_decide(document, kind, cause):
    outcome = read(document)
    assert (outcome.kind, outcome.cause) == (kind, cause)


def test_a_cucumber_background_or_hook_that_stands_apart_fails_its_scenario():
    passed, failed = ([{"result": {"status": status}}] for status in ("passed", "failed"))
    elements = [
        {"type": "background", "steps": failed},
        {"name": "sums", "steps": [{"result": {"status": "skipped"}}]},
        {"name": "rounds", "steps": passed, "after": failed},
        {"name": "pays", "steps": passed},
    ]
    outcome = read([{"keyword": "Feature", "uri": "classpath:cart.feature", "elements": elements}])
    assert (outcome.cause, outcome.tests.ids[2]) == ("2 of 3 failed: sums, rounds", ("cart.feature", "pays"))


def test_the_compact_runner_gives_its_time_in_milliseconds():
    assert read(compact()).started == START
    assert read(compact(ts=START.timestamp())).started is None


def test_an_unknown_status_is_no_pass():
    assert read(played({"status": "lost"})).cause.startswith("malformed at suites.0.specs.0.tests.0.status")


def test_nesting_too_deep_to_parse_is_malformed():
    assert read('{"numTotalTests": ' + "[" * 100_000).cause.startswith("malformed: nested too deeply")
