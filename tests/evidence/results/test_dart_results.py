"""Dart's events. They are written from the protocol's field names, not by the runner."""

import json

import pytest
from result_samples import read

PATH = "test\\cart_test.dart"


def started(id, name):
    return {"test": {"id": id, "name": name, "suiteID": 0}, "type": "testStart"}


def ended(id, result="success", **flags):
    return {"testID": id, "result": result, "type": "testDone", **flags}


def error(id):
    return {"testID": id, "error": "Expected: <2>", "type": "error"}


def done(success):
    return {"success": success, "type": "done"}


def run(*events):
    opening = [
        {"protocolVersion": "0.1.1", "type": "start"},
        {"suite": {"id": 0, "path": PATH}, "type": "suite"},
        started(1, f"loading {PATH}"),
    ]
    return read("\n".join(map(json.dumps, [*opening, *events])), "run.json")


SUMS = (ended(1, hidden=True), started(2, "sums"))


@pytest.mark.parametrize(
    ("events", "kind", "cause"),
    [
        ((*SUMS, ended(2), done(True)), "result", "1 passed"),
        ((*SUMS, ended(2, skipped=True), done(True)), "empty", "no test ran: 1 skipped"),
        ((*SUMS, error(2), ended(2, "failure"), done(False)), "failed", "1 of 1 failed: sums"),
        ((*SUMS, ended(2), error(2), done(False)), "failed", "1 of 1 failed: sums"),
        ((*SUMS, ended(2), done(False)), "failed", "the run failed outside its tests"),
        ((*SUMS, ended(2), done(None)), "failed", "the run was interrupted"),
        ((*SUMS, ended(2)), "failed", "cut short"),
        ((error(1), ended(1, "error"), done(False)), "failed", "1 of 1 failed: test/cart_test.dart"),
    ],
)
def test_events_decide(events, kind, cause):
    outcome = run(*events)
    assert (outcome.format, outcome.kind, outcome.cause) == ("dart-json", kind, cause)


def test_a_pass_after_an_error_is_a_retry():
    (test,) = run(*SUMS, error(2), ended(2), done(True)).tests
    assert test == (("test/cart_test.dart", "sums"), "flaky", "test/cart_test.dart", "Expected: <2>")
