"""TRX, NUnit and xUnit.net. The files are written from the formats' field names, not by a runner."""

from datetime import UTC, datetime

import pytest

from contextkit.evidence.results import read_result

TRX = """<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010">
<Times start="2026-03-06T10:00:00.0000000+00:00"/>
<Results><UnitTestResult testName="Sums" outcome="Passed"/>
<UnitTestResult testName="Later" outcome="NotExecuted"/>
<UnitTestResult testName="Rounds" outcome="{said}"/></Results>
<ResultSummary outcome="Completed"><Counters total="3" passed="{passed}" failed="{failed}"/></ResultSummary>
</TestRun>"""
NUNIT = """<test-run total="3" passed="{passed}" failed="{failed}" start-time="2026-03-06 10:00:00Z">
<test-suite total="3"><test-case name="Sums" result="Passed"/><test-case name="Later" result="Skipped"/>
<test-case name="Rounds" result="{said}"/></test-suite></test-run>"""
NUNIT_2 = """<test-results total="2" errors="0" failures="{failed}" date="2026-03-06" time="10:00:00">
<test-case name="Sums" result="Success"/><test-case name="Later" result="Ignored"/>
<test-case name="Rounds" result="{said}"/></test-results>"""
XUNIT = """<assemblies>
<assembly total="3" passed="{passed}" failed="{failed}" run-date="2026-03-06" run-time="10:00:00" time="0.4">
<errors/><collection total="3"><test name="Sums" result="Pass"/><test name="Later" result="Skip"/>
<test name="Rounds" result="{said}"/></collection></assembly></assemblies>"""


@pytest.mark.parametrize(
    ("form", "yes", "no", "zone"),
    [
        (TRX, "Passed", "Failed", UTC),
        (TRX, "Passed", "Timeout", UTC),
        (NUNIT, "Passed", "Failed", UTC),
        (NUNIT_2, "Success", "Error", None),
        (XUNIT, "Pass", "Fail", None),
    ],
)
def test_a_pass_a_failure_and_a_file_that_was_cut_short(form, yes, no, zone):
    passing = form.format(said=yes, passed=2, failed=0).encode()
    found = read_result("run", passing)
    assert (found.kind, found.cause) == ("result", "2 passed, 1 skipped")
    assert found.started == datetime(2026, 3, 6, 10, tzinfo=zone)
    found = read_result("run", form.format(said=no, passed=1, failed=1).encode())
    assert (found.kind, found.cause) == ("failed", "1 of 3 failed: Rounds")
    assert read_result("run", form.format(said=yes, passed=1, failed=1).encode()).kind == "failed"
    assert read_result("run", passing[:-20]).cause == "cut short"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (
            '<TestRun><ResultSummary outcome="Aborted"><Counters total="0"/></ResultSummary></TestRun>',
            "failed",
        ),
        ('<TestRun><ResultSummary><Counters total="2" passed="0"/></ResultSummary></TestRun>', "empty"),
        ('<test-run total="2" passed="2" result="Failed(Child)"/>', "failed"),
        (
            '<assemblies><assembly total="2" passed="2"/><assembly total="0" errors="1"/></assemblies>',
            "failed",
        ),
        ('<assemblies><assembly total="2" passed="2"/></assemblies>', "result"),
        ('<assembly total="many"/>', "failed"),
        ("<assembly><id>dist</id></assembly>", None),
        ('<assembly xmlns="urn:schemas-microsoft-com:asm.v1"><trustInfo/></assembly>', None),
        ('<assemblies timestamp="03/06/2026 10:00:00"/>', "empty"),
        ("<assemblies><assembly/></assemblies>", "empty"),
        ('<test-suite><results><test-case name="A.b" result="Failure"/></results></test-suite>', "failed"),
        ('<test-suite><results><test-case name="A.b" success="True"/></results></test-suite>', "result"),
        ('<test-results total="1"><test-case name="A.b" executed="False"/></test-results>', "empty"),
        ('<test-results total="1"><test-case executed="False" result="Success"/></test-results>', "empty"),
        ('<test-results total="1"><test-case executed="True" success="False"/></test-results>', "failed"),
        ('<test-run total="1"><test-case result="Skipped" label="Invalid"/></test-run>', "failed"),
    ],
)
def test_headers_alone(text, kind):
    assert getattr(read_result("run.xml", text.encode()), "kind", None) == kind


ROWS = """<UnitTestResult parentExecutionId="p" testId="t" testName="Sums (1)" outcome="Passed"/>
<UnitTestResult parentExecutionId="p" testId="t" testName="Sums (2)" outcome="{row}"/>"""
PARENT = '<UnitTestResult executionId="p" testId="t" testName="Sums" outcome="{parent}"'


@pytest.mark.parametrize(
    "results", [f"{PARENT}><InnerResults>{ROWS}</InnerResults></UnitTestResult>", f"{PARENT}/>{ROWS}"]
)
@pytest.mark.parametrize(
    ("parent", "row", "cause"),
    [
        ("Passed", "Passed", "2 passed"),
        ("Failed", "Failed", "1 of 2 failed: Sums (2)"),
        ("Failed", "Passed", "1 of 3 failed: Sums"),
    ],
)
def test_the_parent_of_data_driven_rows_counts_only_if_it_alone_failed(results, parent, row, cause):
    definition = '<UnitTest id="t"><TestMethod className="Shop.Cart, Shop, Version=1.0"/></UnitTest>'
    text = f"<TestRun><Results>{results}</Results><TestDefinitions>{definition}</TestDefinitions></TestRun>"
    outcome = read_result("run.trx", text.format(parent=parent, row=row).encode())
    assert (outcome.cause, {id.suite for id in outcome.tests.ids}) == (cause, {"Shop.Cart"})
