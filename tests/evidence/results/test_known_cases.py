"""A JUnit file reads the same whether or not its cases are looked up."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from contextkit.evidence.results import known_cases, read_result, xml_files

RUNS = sorted(Path(__file__).with_name("runs").glob("*.xml"))
PADDING = f"<!--{' ' * 2**14}-->"
CASE = '<testcase classname="cart" name="sums" time="0.1"/>'
PIECES = [
    CASE,
    '<testcase classname="cart" name="rounds" time="0.2" file="a\\b.py">\n  </testcase>\n',
    '<testcase name="a &amp; b > c" time="1" classname="test" file="a.test.js" />',
    '<testcase name="gtest" status="notrun" time="0" timestamp="2026-01-05T09:00:00" classname="cart"/>',
    '<testcase time="0.1" name="first"/>',
    '<testcase other="x" time="0.1"/>',
    "<testcase name='says time=\"1\" twice'/>",
    '<testcase name="twice" name="again" time="1"/>',
    '<testcase name="&unknown;" time="1"/>',
    '<testcase name="bell\x07" time="1"/>',
    '<testcase classname="cart" name="sums" time="1"><failure message="no"/></testcase>',
    f'<testcase name="quotes" time="1"><failure><![CDATA[{CASE}]]></failure></testcase>',
    f'<testcase name="outer" time="1">{CASE}</testcase>',
    f'<testsuite name="inner" file="inner.js">{CASE}</testsuite>',
    f'<testsuite xmlns="urn:other">{CASE}</testsuite>',
    f"<!-- {CASE} -->",
    "<!-- pass 0 -->",
    "words",
    '<testcase name="closed twice" time="1"/></testcase>',
    "<testcase ",
]


def assert_same(text):
    padded = (text + PADDING).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xml_files, "parse_in_rows", lambda _: None)
        expected = read_result("run.xml", padded)
    assert read_result("run.xml", padded) == expected
    assert read_result("run.xml", padded) == expected  # Now every case is known.


@pytest.mark.parametrize("file", RUNS, ids=lambda file: file.name)
def test_real_runs(file):
    assert_same(file.read_text("utf-8"))


@given(st.lists(st.sampled_from([CASE] * 8 + PIECES), max_size=6), st.sampled_from(["pytest", "other"]))
def test_any_mix_of_cases(pieces, name):
    assert_same(f'<testsuite name="{name}" tests="2">{"".join(pieces)}</testsuite>')


def test_a_rerun_does_not_make_the_test_flaky_in_a_later_file():
    rerun, once = (f'<testsuite name="pytest" tests="1">{CASE * n}</testsuite>{PADDING}' for n in (2, 1))
    assert [test.outcome for test in read_result("a.xml", rerun.encode()).tests] == ["flaky"]
    assert [test.outcome for test in read_result("b.xml", once.encode()).tests] == ["passed"]


def test_a_later_run_parses_only_its_new_cases(monkeypatch):
    def run(tests, time):
        cases = "".join(f'<testcase name="test_{n}" time="{time}"/>' for n in range(tests))
        return read_result("run.xml", f"<testsuite>{cases}</testsuite>".encode())

    run(1000, 0.1)
    parsed, parse = [], known_cases.fromstring
    monkeypatch.setattr(
        known_cases, "fromstring", lambda text, *more: (parsed.append(text), parse(text, *more))[1]
    )
    assert run(1002, 0.2).total == 1002
    assert re.findall(r"test_\d+", "".join(parsed)) == ["test_1000", "test_1001"]
