"""Robot Framework's ``output.xml``."""

from xml.etree.ElementTree import Element

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.tally import OtherFormat, Tally

_OUTCOMES: dict[str, TestOutcome] = {"PASS": "passed", "FAIL": "failed"}


def read(root: Element, tally: Tally) -> None:
    """List the tests under their files, since the outer suites are named after the folders that were run."""
    if "generator" not in root.attrib:
        raise OtherFormat  # Descriptions of real robots have this root too.
    suites = root.findall(".//suite[status]")
    for suite in root.iter("suite"):
        for test in suite.iterfind("test[status]"):
            outcome = _OUTCOMES.get(_status(test), "skipped")
            if outcome == "passed" and _is_dry_run(test):
                outcome = "skipped"
            file = suite.get("source")
            tally.add(
                file or suite.get("name", ""), test.get("name", ""), outcome, file, test.findtext("status")
            )
    # A suite's teardown fails it after its tests were written as passed.
    for suite in reversed(suites):
        if _status(suite) == "FAIL":
            tally.fail_outside_tests(suite.findtext("status"))
    tally.times.update(each.get("start") or each.get("starttime") for each in root.iterfind("suite/status"))


def _status(element: Element) -> str:
    return next((each.get("status", "") for each in element.iterfind("status")), "")


def _is_dry_run(test: Element) -> bool:
    innermost = {_status(keyword) for keyword in test.iter("kw") if keyword.find(".//kw") is None}
    return bool(innermost) and innermost <= {"NOT RUN", "NOT_RUN"}
