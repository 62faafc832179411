"""TAP: plans, directives and subtests."""

import pytest
from result_samples import read


@pytest.mark.parametrize(
    ("lines", "kind", "cause"),
    [
        ("1..2|ok|ok", "result", "2 passed"),
        ("1..4|ok 1-a|ok-b|ok-# skip|not ok-d", "failed", "1 of 4 failed: d"),
        ("ok 1 - a|1..2|ok 2 - b", "result", "2 passed"),
        ("1..1|ok 1 - loads lib/config.js", "result", "1 passed"),
        ("> shop@1.0.0 test||ok 1 a|1..1", "result", "1 passed"),
        ("1..1|\x1b[31mnot ok\x1b[0m 1 - a", "failed", "1 of 1 failed: a"),
        ("1..2|ok 1|not ok 2 - b # TODO later", "result", "1 passed, 1 skipped"),
        (r"1..1|not ok 1 - b \# TODO", "failed", "1 of 1 failed: b # TODO"),
        ("1..1|ok 1 # skip no database", "empty", "no test ran: 1 skipped"),
        ("1..0 # SKIP no database", "empty", "no test ran"),
        ("1..3|ok 1|ok 2", "failed", "misses its plan: 3 planned, 2 ran"),
        ("1..1|ok 1|ok 2", "failed", "misses its plan: 1 planned, 2 ran"),
        ("1..2|ok 1|ok 1", "failed", "misses its plan: a test's number is repeated or out of range"),
        ("ok 1 - a|ok 2 - b", "failed", "has no plan, so it may be cut short"),
        ("1..1|ok 1|Bail out! no disk", "failed", "bailed out: no disk"),
        ("1..1|ok 1|  ---|  log: >|    not ok 1|  ...", "result", "1 passed"),
        ("1..1|ok 1|  ---|  log: a", "failed", "cut short"),
        ("1..1|    ok 1 - a|    not ok 2 - b|    1..2|not ok 1 - cart", "failed", "1 of 2 failed: b"),
        ("1..1|    not ok 1 - b|    1..1|ok 1 - cart", "failed", "1 of 1 failed: b"),
        ("1..1|    ok 1 - a|    1..1|not ok 1 - cart", "failed", "1 of 2 failed: cart"),
        ("1..1|    ok 1 - a|    1..2|ok 1 - cart", "failed", "misses its plan: 2 planned, 1 ran"),
        ("1..2|ok 1|    not ok 1|    1..1|not ok 2 # TODO", "result", "1 passed, 1 skipped"),
        ("1..1|    ok 1 # SKIP|    1..1|ok 1 - cart", "empty", "no test ran: 1 skipped"),
        ("1..1|ok 1 - cart|  ---|  type: 'suite'|  ...", "empty", "no test ran"),
        (
            "1..1|not ok 1 - cart # time=1ms {|    1..2|    ok 1|    not ok 2 - b|}",
            "failed",
            "1 of 2 failed: b",
        ),
        ("1..1|ok 1 - cart # time=1ms {|    1..1|    ok 1", "failed", "cut short"),
        ("1..1|ok 1|1..2|ok 1|ok 2", "result", "3 passed"),
        ("ok 1|1..1|ok 1|ok 2|1..2", "result", "3 passed"),
        ("TAP version 14|ok 1|1..1|TAP version 14", "failed", "has no plan, so it may be cut short"),
        ("1..1|ok 1|make: *** [check] Error 2", "failed", "ends with 'make: *** [check] Error 2'"),
    ],
)
def test_points_and_plans_decide(lines, kind, cause):
    outcome = read(lines.replace("|", "\n"))
    assert (outcome.format, outcome.kind, outcome.cause) == ("tap", kind, cause)


def test_a_stream_is_found_after_other_output_in_a_log():
    assert read("Compiling shop\nTAP version 13\nok 1\n1..1\n# fail 0", "run.log").kind == "result"


@pytest.mark.parametrize("log", ["Pages to print:\n1..5\nsent", "Checking the host\nok\nok 1 - disk"])
def test_a_stray_line_in_a_log_is_no_stream(log):
    assert read(log, "run.log") is None
