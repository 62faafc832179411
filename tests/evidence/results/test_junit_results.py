"""JUnit XML: cases, headers, retries, times and entities."""

from datetime import UTC, datetime

import pytest
from result_samples import read

from contextkit.evidence.results import read_result

RERUN = "a later pass has the same name, so it may be a rerun"
PASS = '<testcase name="a"/>'


def suite(cases="", header=""):
    return f"<testsuite {header}>{cases}</testsuite>"


def case(inside):
    return f'<testcase name="b">{inside}</testcase>'


@pytest.mark.parametrize(
    ("text", "kind", "cause"),
    [
        (suite(PASS + case("<error/>")), "failed", "1 of 2 failed: b"),
        (suite(case("<skipped/><failure/>")), "failed", "1 of 1 failed: b"),
        (suite('<testcase name="b" status="failed"/>'), "failed", "1 of 1 failed: b"),
        (suite(case("<failure/>"), 'failures="0"'), "failed", "1 of 1 failed: b"),
        (suite(PASS, 'tests="2" errors="1"'), "failed", "1 of 2 failed"),
        (suite(suite(PASS, 'failures="1"'), 'failures="0"'), "failed", "1 of 1 failed"),
        (suite(PASS + '<error message="setup"/>'), "failed", "1 of 2 failed: setup"),
        (suite(case("<failure/>") + case("")), "failed", f"1 of 1 failed: b; {RERUN}"),
        (suite(case("<failure/><rerunFailure/>")), "failed", "1 of 1 failed: b"),
        (suite(case("<failure/>") * 3 + PASS, 'tests="4" failures="3"'), "failed", "1 of 2 failed: b"),
        (suite(case("<flakyFailure/>" * 2), 'tests="3" failures="2"'), "result", "1 passed"),
        (suite(case("<system-out>\x1b[32mok&#27;[0m&#x0;\x07</system-out>")), "result", "1 passed"),
        (
            suite('<testcase classname="A" name="classMethod"><failure/></testcase>'),
            "failed",
            "1 of 1 failed: A",
        ),
        (suite(case("<flakyFailure/>")), "result", "1 passed"),
        (suite(case("<flakyError/>"), 'tests="1" errors="1"'), "result", "1 passed"),
        (suite(case("<flakyError/>"), 'tests="1" errors="2"'), "failed", "1 of 1 failed"),
        (suite(PASS + case('<skipped type="todo"/><failure/>')), "result", "1 passed, 1 skipped"),
        (suite(case("<system-out><![CDATA[<failure/> <!ENTITY]]></system-out>")), "result", "1 passed"),
        (suite(header='tests="6" skipped="2"'), "result", "4 passed, 2 skipped"),
        (suite(header='tests="6" failures="1"'), "failed", "1 of 6 failed"),
        (suite(suite(header='tests="2"') * 2, 'tests="4"'), "result", "4 passed"),
        (suite(header='tests="2" skipped="2"'), "empty", "no test ran: 2 skipped"),
        (suite(case("<skipped/>") + '<testcase status="notrun"/>'), "empty", "no test ran: 2 skipped"),
        ("<testsuites/>", "empty", "no test ran"),
        (suite(PASS, 'failures="some"'), "failed", 'malformed: failures="some" is no count'),
        (suite("<testcase>"), "failed", "malformed at line 1: mismatched tag"),
    ],
)
def test_cases_and_headers_decide(text, kind, cause):
    outcome = read(text)
    assert (outcome.kind, outcome.cause) == (kind, cause)


def test_a_cause_names_three_tests_and_the_outcome_all():
    outcome = read(suite("".join(f'<testcase name="t{n}"><failure/></testcase>' for n in range(5))))
    assert outcome.cause == "5 of 5 failed: t0, t1, t2 and 2 more"
    assert len(outcome.failing) == 5


@pytest.mark.parametrize(
    ("written", "started"),
    [
        (["2026-03-06T10:00:00Z", "2026-03-06T12:00:00+03:00"], datetime(2026, 3, 6, 9, tzinfo=UTC)),
        (["2026-03-06T09:00:00", "2026-03-06T10:00:00Z"], datetime.fromisoformat("2026-03-06T09:00")),
        (["2026-03-06T09:00:00 UTC"], datetime(2026, 3, 6, 9, tzinfo=UTC)),
        (["Fri, 06 Mar 2026 09:00:00 GMT"], datetime(2026, 3, 6, 9, tzinfo=UTC)),
        (["1970-01-01T00:00:00", "2000-01-01T00:00:00Z"], datetime(2000, 1, 1, tzinfo=UTC)),
        (["1999-12-31T23:59:59", "soon", ""], None),
    ],
)
def test_the_start_is_the_earliest_time_since_2000(written, started):
    assert read(suite("".join(suite(PASS, f'timestamp="{time}"') for time in written))).started == started


@pytest.mark.parametrize(
    "declaration",
    [
        '<!ENTITY a "aaaa"><!ENTITY b "&a;&a;&a;&a;">',
        '<!ENTITY b SYSTEM "other.txt">',
        '<!ENTITY % p SYSTEM "other.dtd">%p;',
        '<!ATTLIST testcase status CDATA "passed">',
    ],
)
def test_entities_are_refused(declaration):
    outcome = read(f"<!DOCTYPE testsuite [{declaration}]>{suite(case('&b;'))}")
    assert outcome.kind == "failed"
    assert "entities" in outcome.cause


def test_an_entity_cannot_hide_in_an_outside_definition():
    assert "undefined entity" in read(f'<!DOCTYPE testsuite SYSTEM "other.dtd">{suite(case("&b;"))}').cause


def test_a_name_that_fails_and_then_passes_is_flaky_if_the_run_exited_with_zero():
    data = suite(case('<failure message="late"/>') + case(""), 'tests="2" failures="1"').encode()
    outcome = read_result("run.xml", data, exited_ok=True)
    assert (outcome.kind, list(outcome.tests)) == ("result", [(("", "b"), "flaky", None, "late")])


def test_the_case_in_which_a_file_ends_is_not_listed_as_passed():
    assert read("<testsuite>" + PASS + '<testcase name="b"><system-out>').tests.ids == (("", "a"),)


def test_a_case_has_its_own_file_or_its_suites():
    tests = read(suite(PASS + '<testcase name="b" file="./b.rb"/>' + case("<skipped/>"), 'file="a.rb"')).tests
    assert tests.files == ("a.rb", "b.rb", "a.rb")
