"""TestNG's ``testng-results.xml``."""

from xml.etree.ElementTree import Element

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.tally import Tally, header_count


def read(root: Element, tally: Tally) -> None:
    """List the methods, with their parameters. An attempt that was retried is written as skipped."""
    for group in root.iter("class"):
        methods = [(_name(each), each) for each in group.iterfind("test-method") if not each.get("is-config")]
        ran = {name for name, method in methods if method.get("status") != "SKIP"}
        retried = {name for name, method in methods if method.get("status") == "SKIP" and name in ran}
        for name, method in methods:
            status = method.get("status")
            if status != "SKIP" or name not in retried:
                passed: TestOutcome = "flaky" if name in retried else "passed"
                outcome = passed if status == "PASS" else "skipped" if status == "SKIP" else "failed"
                tally.add(group.get("name", ""), name, outcome, message=method.findtext("exception/message"))
    for method in root.iterfind(".//test-method[@is-config='true'][@status='FAIL']"):
        tally.fail_outside_tests(f"{method.get('name')} failed")
    tally.times.update(suite.get("started-at") for suite in root.iterfind("suite"))
    header = root.attrib
    skipped = header_count(header, "skipped", "ignored", "retried")
    failed = header_count(header, "failed")
    tally.totals = header_count(header, "passed") + failed + skipped, failed, skipped


def _name(method: Element) -> str:
    values = [(value.text or "").strip() for value in method.iterfind("params/param/value")]
    return method.get("name", "") + (f"[{', '.join(values)}]" if values else "")
