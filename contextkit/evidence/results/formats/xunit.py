"""The XML of xUnit.net."""

from xml.etree.ElementTree import Element

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.tally import OtherFormat, Tally, header_count

_OUTCOMES: dict[str, TestOutcome] = {"Pass": "passed", "Fail": "failed"}


def read(root: Element, tally: Tally) -> None:
    """List the tests of each assembly. With no tests to run, the runner writes no totals, or no assembly."""
    if root.tag != "assemblies" and "total" not in root.attrib and root.find(".//test") is None:
        raise OtherFormat  # Maven descriptors and Windows manifests have this root too, in a namespace.
    for test in root.iter("test"):
        suite, outcome = test.get("type", ""), _OUTCOMES.get(test.get("result", ""), "skipped")
        name = test.get("name", "").removeprefix(f"{suite}.")
        tally.add(suite, name, outcome, test.get("source-file"), test.findtext("failure/message"))
    for header in (assembly.attrib for assembly in root.iter("assembly")):
        tally.times.add(header.get("start-rtf") or f"{header.get('run-date')}T{header.get('run-time')}")
        failed, skipped = header_count(header, "failed", "errors"), header_count(header, "skipped", "not-run")
        tally.add_totals(header_count(header, "total"), failed, skipped)
    for error in root.iterfind(".//errors/error"):
        tally.fail_outside_tests(error.findtext("failure/message"))
