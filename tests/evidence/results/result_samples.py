"""Small result files in each runner's shape. Each has a test `sums`, a test `rounds` and a skipped one."""

import json
from datetime import UTC, datetime

from contextkit.evidence.results import read_result

START = datetime(2026, 3, 6, 9, 30, tzinfo=UTC)
MILLISECONDS = int(START.timestamp() * 1000)


def read(text, name="result"):
    """The outcome of a text, or of an object saved as JSON."""
    return read_result(name, (text if isinstance(text, str) else json.dumps(text, indent=1)).encode())


def junit(fails):
    return f"""<?xml version="1.0" encoding="utf-8"?>
<testsuites>
  <testsuite name="price" tests="3" failures="{int(fails)}" timestamp="{START.isoformat()}">
    <testcase name="sums"><system-out>preço</system-out></testcase>
    <testcase name="rounds">{'<failure message="1 != 2"/>' if fails else ""}</testcase>
    <testcase name="later"><skipped/></testcase>
  </testsuite>
</testsuites>"""


def tap(fails):
    return f"TAP version 13\nok 1 - sums\n{'not ' if fails else ''}ok 2 - rounds\nok 3 - later # SKIP\n1..3"


def statuses(fails, passed="passed", failed="failed"):
    return {"sums": passed, "rounds": failed if fails else passed, "later": "skipped"}.items()


def jest(fails):
    tests = [{"fullName": name, "status": status} for name, status in statuses(fails)]
    return {
        "numFailedTests": int(fails),
        "numTotalTests": 3,
        "success": not fails,
        "startTime": MILLISECONDS,
        "testResults": [
            {"name": "/shop/a.test.js", "startTime": MILLISECONDS + 0.5, "assertionResults": tests}
        ],
    }


def mocha(fails):
    sums, rounds, later = ({"fullTitle": name, "err": {}} for name, _ in statuses(fails))
    return {
        "stats": {"tests": 3, "passes": 2 - fails, "pending": 1, "failures": int(fails), "start": str(START)},
        "tests": [sums, rounds, later],
        "pending": [later],
        "failures": [rounds] if fails else [],
        "passes": [sums] if fails else [sums, rounds],
    }


def playwright(fails):
    specs = [
        {"title": name, "ok": True, "tests": [{"status": status, "results": [{"startTime": str(START)}]}]}
        for name, status in statuses(fails, "expected", "unexpected")
    ]
    return {"config": {"forbidOnly": False, "rootDir": "/shop"}, "suites": [{"suites": [{"specs": specs}]}]}


def ctrf(fails):
    tests = [{"name": name, "status": status} for name, status in statuses(fails)]
    summary = {"passed": 2 - fails, "failed": int(fails), "skipped": 1, "start": MILLISECONDS}
    return {"results": {"tool": {"name": "any"}, "summary": summary, "tests": tests}}


def compact(**changes):
    return {
        "kind": "test",
        "exitCode": 0,
        "passed": 4,
        "failed": 0,
        "skipped": 0,
        "ts": MILLISECONDS,
    } | changes


RUNNERS = {
    "junit-xml": (junit, "run.xml"),
    "tap": (tap, "run.tap"),
    "jest-json": (jest, "run.json"),
    "mocha-json": (mocha, "run.json"),
    "playwright-json": (playwright, "run.json"),
    "ctrf": (ctrf, "run.json"),
}


def sample(format, fails):
    """A runner's file, as its text and its usual name."""
    make, name = RUNNERS[format]
    made = make(fails)
    return made if isinstance(made, str) else json.dumps(made, indent=1), name
