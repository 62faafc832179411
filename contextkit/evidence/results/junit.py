"""JUnit XML, in the dialects that runners write."""

from contextkit.evidence.results.outcome import CaseTally, Outcome, header_count

SUITES = ("testsuites", "testsuite")
_FAILED = frozenset({"fail", "failed", "failure", "error", "errored"})
_SKIPPED = frozenset({"skip", "skipped", "disabled", "notrun", "ignored", "pending", "suppressed", "todo"})
_PASSED_ON_RETRY = ("flakyFailure", "flakyError")


class JunitReader:
    """Counts cases. A suite's totals are the larger of its header and the sum of the suites inside it."""

    def __init__(self) -> None:
        self.tally = CaseTally("junit-xml")
        self._excused = 0
        self._sums = [[0, 0, 0]]
        self._headers: list[tuple[int, int, int]] = []
        self._cases: list[tuple[str, set[str]]] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        """Take in an opening tag."""
        if tag in SUITES:
            failed = header_count(attributes, "failures", "errors", "failed")
            skipped = header_count(attributes, "skipped", "skips", "skip", "disabled", "ignored")
            self._headers.append((header_count(attributes, "tests"), failed, skipped))
            self._sums.append([0, 0, 0])
            self.tally.times.add(attributes.get("timestamp"))
        elif tag == "testcase":
            marks = {attributes.get("status", "").lower(), attributes.get("result", "").lower()}
            self._cases.append((attributes.get("name", ""), marks))
        elif tag in _PASSED_ON_RETRY:
            self._excused += 1
        elif self._cases:
            self._cases[-1][1].add("todo" if attributes.get("type") == "todo" and tag == "skipped" else tag)
        elif tag in _FAILED:
            self.tally.add(attributes.get("message", "outside any test"), failed=True)

    def end(self, tag: str) -> None:
        """Take in a closing tag."""
        if tag == "testcase":
            name, marks = self._cases.pop()
            failed = not _FAILED.isdisjoint(marks) and "todo" not in marks
            self._excused += "todo" in marks and "failure" in marks
            self.tally.add(name, failed=failed, skipped=not _SKIPPED.isdisjoint(marks))
        elif tag in SUITES:
            for place, counts in enumerate(zip(self._headers.pop(), self._sums.pop(), strict=True)):
                self._sums[-1][place] += max(counts)

    def finish(self) -> Outcome:
        """The outcome of the whole file."""
        total, failed, skipped = self._sums[0]
        # Some writers count in the header a to-do test, or the failed attempts of one that passed on a retry.
        explained = self._excused if total <= self.tally.total + self._excused else 0
        self.tally.add_header(total, max(failed - explained, 0), skipped)
        return self.tally.outcome()
