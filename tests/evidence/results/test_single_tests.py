"""What names a test, how a result holds its tests, and the limit on them."""

import tracemalloc

import pytest
from result_samples import RUNNERS, read, sample

from contextkit.evidence.results import MAX_TESTS, identify, read_result, tally
from contextkit.testing import junit


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("/home/a b/shop/test/cart.test.ts", "cart.test.ts"),
        ("C:\\shop\\cart.test.js", "cart.test.js"),
        (".\\test\\cart.test.js", "test/cart.test.js"),
        ("/api/cart returns 404", "/api/cart returns 404"),
        ("loads lib\\config.js", "loads lib\\config.js"),
        ("sums[shop.Cart@6ea12c19]", "sums[shop.Cart@]"),
        ("sums[<Cart at 0x7f3a2c1d9e50>]", "sums[<Cart at 0x>]"),
        ("mails ana@decade.org", "mails ana@decade.org"),
        ("\x1b[32mparses x[5m]\x1b[0m", "parses x[5m]"),
        ("two\nlines \ud800", "two\\nlines \\ud800"),
    ],
    ids=ascii,
)
def test_an_identity_leaves_out_what_differs_between_runs(written, kept):
    assert identify(written, written) == (kept, kept)


def test_the_builder_names_tests_with_their_outcomes():
    tests = read(
        junit(["a.py::sums", "plain"], ["a.py::Cart::rounds"], skipped="later", flaky=["b::pays"])
    ).tests
    assert [(str(test.id), test.outcome, test.message) for test in tests] == [
        ("a.py::sums", "passed", ""),
        ("suite::plain", "passed", ""),
        ("a.py::Cart::rounds", "failed", "assertion failed"),
        ("suite::later", "skipped", ""),
        ("b::pays", "flaky", ""),
    ]
    assert {id.name for id in tests.having("passed", "flaky")} == {"sums", "plain", "pays"}


def test_a_message_is_a_failures_first_lines():
    lines = "\n\n".join(f"  {number} {'x' * 300}" for number in range(9))
    (test,) = read(f'<testsuite><testcase name="a"><failure>{lines}</failure></testcase></testsuite>').tests
    assert [(line[0], len(line)) for line in test.message.split("\n")] == [(digit, 200) for digit in "01234"]


def test_another_run_of_the_same_tests_takes_a_few_bytes_for_each():
    data = junit(2500).encode()
    read_result("run.xml", data)
    tracemalloc.start()
    try:
        kept = [read_result("run.xml", data) for _ in range(10)]
        used = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
    assert used / sum(len(each.tests) for each in kept) < 20


@pytest.mark.parametrize("format", RUNNERS)
def test_a_result_with_too_many_tests_is_not_read(format, monkeypatch):
    text, name = sample(format, fails=False)
    monkeypatch.setattr(tally, "MAX_TESTS", 3)
    assert read(text, name).kind == "result"
    monkeypatch.setattr(tally, "MAX_TESTS", 2)
    assert read(text, name)[:2] == ("failed", "unread")


def test_the_limit_is_stated_in_the_cause():
    outcome = read("<testsuite>" + "<testcase/>" * (MAX_TESTS + 1))
    assert outcome.cause.startswith("over the limit of 500,000 tests")
