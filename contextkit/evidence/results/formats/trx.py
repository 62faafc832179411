"""TRX, which ``dotnet test --logger trx`` writes."""

from xml.etree.ElementTree import Element

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.tally import OtherFormat, Tally, header_count
from contextkit.support.grouping import grouped

_OUTCOMES: dict[str, TestOutcome] = {
    **dict.fromkeys(("Passed", "Warning"), "passed"),
    **dict.fromkeys(("Failed", "Error", "Timeout", "Aborted", "PassedButRunAborted"), "failed"),
    **dict.fromkeys(("NotRunnable", "Disconnected", "InProgress"), "failed"),
}


def read(root: Element, tally: Tally) -> None:
    """List the results. The parent of data-driven rows is a test only if it alone failed."""
    summary, counters = root.find("{*}ResultSummary"), root.find("{*}ResultSummary/{*}Counters")
    results = root.findall("{*}Results//*[@outcome]")
    if summary is None and not results:
        raise OtherFormat
    classes = {
        test.get("id"): method.get("className", "").partition(",")[0]
        for test in root.iterfind("{*}TestDefinitions/*")
        for method in test.iterfind("{*}TestMethod")
    }
    # The rows stand inside their parent, or beside it and point to it.
    beside = grouped((result.get("parentExecutionId"), result) for result in results)
    for result in results:
        outcome = _outcome(result)
        rows = set(
            map(_outcome, result.findall("{*}InnerResults/*") or beside[result.get("executionId", "")])
        )
        if not rows or (outcome == "failed" and outcome not in rows):
            suite = classes.get(result.get("testId"), "")
            name = result.get("testName", "").removeprefix(f"{suite}.")
            tally.add(suite, name, outcome, message=result.findtext("{*}Output/{*}ErrorInfo/{*}Message"))
    tally.times.update(times.get("start") for times in root.iterfind("{*}Times"))
    if counters is not None:
        total = header_count(counters.attrib, "total")
        failed = header_count(counters.attrib, "failed", "error", "timeout", "aborted")
        tally.totals = total, failed, max(total - failed - header_count(counters.attrib, "passed"), 0)
    if summary is not None and _outcome(summary) == "failed":
        tally.fail_outside_tests(summary.findtext("{*}RunInfos/*[@outcome='Error']/{*}Text"))


def _outcome(element: Element) -> TestOutcome:
    return _OUTCOMES.get(element.get("outcome", ""), "skipped")
