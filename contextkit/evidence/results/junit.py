"""JUnit XML, read as a stream by expat, so that no tree is built and no entity is expanded."""

from xml.parsers import expat

from contextkit.evidence.results.outcome import CaseTally, Outcome, one_line

_SUITES = ("testsuites", "testsuite")
_FAILED = frozenset({"fail", "failed", "failure", "error", "errored"})
_SKIPPED = frozenset({"skip", "skipped", "disabled", "notrun", "ignored", "pending", "suppressed", "todo"})
_PASSED_ON_RETRY = ("flakyFailure", "flakyError")
_CUT_SHORT = {
    expat.errors.XML_ERROR_NO_ELEMENTS,
    expat.errors.XML_ERROR_UNCLOSED_TOKEN,
    expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
}


class _OtherXml(Exception):
    """The root is no test suite."""


class _RefusedXml(Exception):
    """Well-formed XML that is no sound result."""


def read_junit(text: str, *, named: bool) -> Outcome | None:
    """The outcome, or None for other markup. ``named`` says that the file's name ends in ``.xml``."""
    reader = _JunitReader()
    parser = expat.ParserCreate()
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.EntityDeclHandler = parser.AttlistDeclHandler = parser.SkippedEntityHandler = _refuse_declaration
    try:
        parser.Parse(text, True)
    except _OtherXml:
        return None
    except _RefusedXml as error:
        if not reader.is_junit and "<testsuite" not in text:
            return None
        reader.tally.fault = str(error)
    except expat.ExpatError as error:
        problem = expat.ErrorString(error.code)
        cut = problem in _CUT_SHORT
        if not (reader.is_junit or (named and cut) or ((named or cut) and "<testsuite" in text)):
            return None
        reader.tally.fault = "cut short" if cut else f"malformed at line {error.lineno}: {problem}"
    else:
        total, failed, skipped = reader.sums[0]
        # Some writers count in the header a to-do test, or the failed attempts of one that passed on a retry.
        explained = reader.excused if total <= reader.tally.total + reader.excused else 0
        reader.tally.add_header(total, max(failed - explained, 0), skipped)
    return reader.tally.outcome()


def _refuse_declaration(*_: object) -> None:
    raise _RefusedXml("uses XML entities or default attributes of its own, which are refused")


class _JunitReader:
    """Counts cases. A suite's totals are the larger of its header and the sum of the suites inside it."""

    def __init__(self) -> None:
        self.tally = CaseTally("junit-xml")
        self.is_junit = False
        self.excused = 0
        self.sums = [[0, 0, 0]]
        self._headers: list[tuple[int, int, int]] = []
        self._cases: list[tuple[str, set[str]]] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _SUITES:
            self.is_junit = True
            self._open_suite(attributes)
        elif not self.is_junit:
            raise _OtherXml
        elif tag == "testcase":
            marks = {attributes.get("status", "").lower(), attributes.get("result", "").lower()}
            self._cases.append((attributes.get("name", ""), marks))
        elif tag in _PASSED_ON_RETRY:
            self.excused += 1
        elif self._cases:
            self._cases[-1][1].add("todo" if attributes.get("type") == "todo" and tag == "skipped" else tag)
        elif tag in _FAILED:
            self.tally.add(attributes.get("message", "outside any test"), failed=True)

    def end(self, tag: str) -> None:
        if tag == "testcase":
            name, marks = self._cases.pop()
            failed = not _FAILED.isdisjoint(marks) and "todo" not in marks
            self.excused += "todo" in marks and "failure" in marks
            self.tally.add(name, failed=failed, skipped=not _SKIPPED.isdisjoint(marks))
        elif tag in _SUITES:
            for place, counts in enumerate(zip(self._headers.pop(), self.sums.pop(), strict=True)):
                self.sums[-1][place] += max(counts)

    def _open_suite(self, attributes: dict[str, str]) -> None:
        def count(*keys: str) -> int:
            return sum(_count(key, attributes[key]) for key in keys if key in attributes)

        skipped = count("skipped", "skips", "skip", "disabled", "ignored")
        self._headers.append((count("tests"), count("failures", "errors", "failed"), skipped))
        self.sums.append([0, 0, 0])
        self.tally.times.add(attributes.get("timestamp"))


def _count(key: str, written: str) -> int:
    digits = written.strip() or "0"
    if not digits.isdecimal() or len(digits) > 18:
        raise _RefusedXml(f'malformed: {key}="{one_line(written)}" is no count')
    return int(digits)
