"""The XML of .NET's runners: TRX, NUnit 2 and 3, and xUnit.net."""

from contextkit.evidence.results.outcome import CaseTally, Outcome, header_count

FORMATS = {
    "TestRun": "trx",
    "test-run": "nunit-xml",
    "test-results": "nunit-xml",
    "assemblies": "xunit-xml",
    "assembly": "xunit-xml",
}
"""Each format, by its root element."""

_HEADERS = ("Counters", "test-run", "test-results", "assembly")
_CASES = ("UnitTestResult", "test-case", "test")
_PASSED = frozenset({"pass", "passed", "success", "warning"})
_FAILED = frozenset({"fail", "failed", "failure", "error", "timeout", "aborted", "notrunnable"})


class DotnetReader:
    """Counts cases, and adds up the headers. A case that neither passed nor failed is skipped."""

    def __init__(self, root: str) -> None:
        self.tally = CaseTally(FORMATS[root])
        self._headers: list[tuple[int, int, int]] = []
        self._run_failed = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        """Take in an opening tag."""
        said = (attributes.get("outcome") or attributes.get("result") or "").lower()
        if tag in _CASES and said:
            name = attributes.get("testName") or attributes.get("name", "")
            self.tally.add(name, failed=said in _FAILED, skipped=said not in _PASSED)
        elif tag in ("ResultSummary", "test-run"):
            self._run_failed |= said.partition("(")[0] in _FAILED
        elif tag == "Times":
            self.tally.times.add(attributes.get("start"))
        if tag in _HEADERS and "total" in attributes:
            self._add_header(attributes)

    def end(self, tag: str) -> None:
        """A closing tag adds nothing."""

    def finish(self) -> Outcome | None:
        """The outcome of the whole file. None if only its root is like that of a result."""
        if self._headers:
            self.tally.add_header(*map(sum, zip(*self._headers, strict=True)))
        if self._run_failed and not self.tally.failed:
            self.tally.fault = "the run failed outside its tests"
        return self.tally.outcome() if self._headers or self.tally.total or self._run_failed else None

    def _add_header(self, attributes: dict[str, str]) -> None:
        total = header_count(attributes, "total")
        failed = header_count(attributes, "failed", "failures", "error", "errors", "timeout", "aborted")
        skipped = header_count(attributes, "skipped", "inconclusive")
        if "passed" in attributes:
            skipped = max(total - failed - header_count(attributes, "passed"), 0)
        self._headers.append((total, failed, skipped))
        day, time = (attributes.get(f"run-{key}") or attributes.get(key) for key in ("date", "time"))
        self.tally.times.add(attributes.get("start-time") or (day and time and f"{day}T{time}"))
