"""The XML of NUnit 2 and 3, which Pester and Unity write too."""

from xml.etree.ElementTree import Element

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.tally import OtherFormat, Tally, header_count

_PASSED = ("passed", "success", "warning")
_FAILED = ("failed", "failure", "error", "notrunnable", "cancelled", "invalid")


def read(root: Element, tally: Tally) -> None:
    """List the cases. A suite can fail while its cases pass, as when its teardown throws."""
    header = root.attrib
    for parent in root.iter():
        for case in parent.findall("test-case") + parent.findall("results/test-case"):
            if parent.tag != "results":
                _add(case, parent, tally)
    if not tally.ids and "total" not in header:
        raise OtherFormat
    total = header_count(header, "total")
    failed = header_count(header, "failed", "failures", "errors", "invalid")
    skipped = header_count(header, "skipped", "inconclusive", "ignored")
    if "passed" in header:
        skipped = max(total - failed - header_count(header, "passed"), 0)
    tally.totals = total, failed, skipped
    tally.times.add(header.get("start-time") or f"{header.get('date')}T{header.get('time')}")
    for suite in (root, *root.iter("test-suite")):
        if _outcome(suite) == "failed":
            tally.fail_outside_tests(suite.findtext("failure/message"))


def _add(case: Element, parent: Element, tally: Tally) -> None:
    name = case.get("name", "")
    # NUnit 2 has the class only as the start of the name.
    suite = case.get("classname") or case.get("fullname", name).partition("(")[0].rpartition(".")[0]
    outcome, message = _outcome(case), case.findtext("failure/message") or case.findtext("reason/message")
    tally.add(suite or parent.get("name", ""), name.removeprefix(f"{suite}."), outcome, message=message)


def _outcome(element: Element) -> TestOutcome:
    result = element.get("result", "").partition("(")[0].lower()
    if result in _FAILED or element.get("label", "").lower() in _FAILED:
        return "failed"
    if element.get("executed", "").lower() == "false":
        return "skipped"
    if not result and "success" in element.attrib:
        return "passed" if element.attrib["success"].lower() == "true" else "failed"
    return "passed" if result in _PASSED else "skipped"
