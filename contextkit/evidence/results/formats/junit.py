"""JUnit XML, in the dialects that runners write."""

from copy import deepcopy
from functools import lru_cache
from itertools import repeat
from operator import attrgetter
from typing import cast
from xml.etree.ElementTree import Element

from contextkit.evidence.results.cases import TestId, TestOutcome, identify, is_source_file
from contextkit.evidence.results.known_cases import MOST_KNOWN, ROW
from contextkit.evidence.results.tally import INTERRUPTED, Tally, header_count

_Pass = tuple[TestId, str | None]
_FAILED = frozenset({"fail", "failed", "failure", "error", "errored"})
_SKIPPED = frozenset({"skip", "skipped", "disabled", "notrun", "ignored", "pending", "suppressed", "todo"})
_PASSED_ON_RETRY = ("flakyFailure", "flakyError")
# What Gradle, Surefire and go-junit-report call a failure of a whole class or package.
_OUTSIDE_TESTS = ("initializationError", "classMethod", "executionError", "(unnamed)", "[build failed]")
_STAND_INS = ("", "test", "[build failed]", "[setup failed]")
_REMARKS = frozenset({"system-out", "system-err", "properties"})
_TAG = attrgetter("tag")
# CTest writes `notrun` and <skipped> for a test that asked to be skipped, and for one that it cannot start.
_CTEST_SKIPS = ("SKIP_", "Disabled")


def read(root: Element, tally: Tally) -> None:
    """List the cases. A suite's totals are the larger of its header and the sum of the suites inside it."""
    reader = _JunitReader(root, tally)
    total, failed, skipped = reader.suite(root, "", None)
    # Some writers count in the header a to-do test, or the failed attempts of one that passed on a retry.
    explained = reader.excused if total <= len(tally.ids) + reader.excused else 0
    tally.totals = total, max(failed - explained, 0), skipped


class _JunitReader:
    def __init__(self, root: Element, tally: Tally) -> None:
        self._tally = tally
        names = {root.get("name"), *(suite.get("name") for suite in root.iterfind("testsuite"))}
        self._is_pytest = not names.isdisjoint(("pytest", "pytest tests"))
        self._is_playwright = root.tag == "testsuites" and {"id", "skipped"} <= root.attrib.keys()
        # Node ends the file with its totals, in comments. A suite with no test in it looks like a pass.
        notes = {child.text for child in root if not isinstance(child.tag, str)}
        self._is_node = any(" pass " in (note or "") for note in notes)
        self._none_passed = " pass 0 " in notes
        self.excused = 0

    def suite(self, element: Element, outer: str, file: str | None) -> list[int]:
        """Read a suite or a group of suites, and return its totals."""
        header, tally = element.attrib, self._tally
        title = header.get("name", "") if element.tag == "testsuite" else ""
        path = " > ".join(filter(None, (outer, title)))
        file = header.get("file") or header.get("filepath") or file
        # Playwright runs a test once in each browser, and gives the browser as the host.
        variant = header.get("hostname") if self._is_playwright and is_source_file(title) else None
        tally.times.add(header.get("timestamp"))
        if self._is_pytest and _length(element) > header_count(header, "tests") > 0:
            _merge_pytest_reruns(element)
        sums = [0, 0, 0]
        trusts_passes = not (variant or self._none_passed or (self._is_node and not path))
        for child in element:
            if child.tag == "testcase":
                if trusts_passes and (plain := _plain_pass(path, child)):
                    tally.ids.append(plain[0])
                    tally.set_file(plain[1] or file)
                else:
                    self._case(child, path, file, variant)
            elif child.tag == ROW:
                passes = list(map(_known_pass, repeat(path), child))
                if trusts_passes and all(passes):
                    tally.add_passes(cast(list[_Pass], passes), file)
                else:
                    for case in child:
                        self._case(case, path, file, variant)
            elif child.tag in _FAILED:
                tally.add(path, child.get("message", "outside any test"), "failed", file, child.text)
            elif len(child) or child.tag in ("testsuite", "testsuites"):
                sums = [a + b for a, b in zip(sums, self.suite(child, path, file), strict=True)]
        failed = header_count(header, "failures", "errors", "failed")
        skipped = header_count(header, "skipped", "skips", "skip", "disabled", "ignored")
        return list(map(max, sums, (header_count(header, "tests"), failed, skipped)))

    def _case(self, case: Element, path: str, file: str | None, variant: str | None) -> None:
        name, status = case.get("name"), case.get("status", "").lower()
        marks = {status, case.get("result", "").lower()}
        message = None
        for child in case:
            if child.tag == "testcase":
                self._case(child, path, file, variant)
            marks.add("todo" if child.tag == "skipped" and child.get("type") == "todo" else child.tag)
            self.excused += child.tag in _PASSED_ON_RETRY
            said = child.get("message", "")
            if child.tag == "skipped" and status == "notrun" and said and not said.startswith(_CTEST_SKIPS):
                marks.add("error")
                message = said
            elif child.tag in _FAILED or child.tag in _PASSED_ON_RETRY:
                message = message or f"{said}\n{child.text or child.findtext('stackTrace') or ''}"
        self.excused += "todo" in marks and "failure" in marks

        outcome: TestOutcome = "flaky" if not marks.isdisjoint(("flaky", *_PASSED_ON_RETRY)) else "passed"
        if not marks.isdisjoint(_FAILED) and "todo" not in marks:
            outcome = "failed"
        elif not marks.isdisjoint(_SKIPPED):
            outcome = "skipped"
        elif name is None and "time" in case.attrib and "classname" not in case.attrib:
            return self._tally.fail(INTERRUPTED)  # pytest names a case only once it has ended.
        name, classname = name or "", case.get("classname", "")
        if (self._is_pytest and not classname) or (self._is_node and not path and is_source_file(name)):
            suite = name  # A module that could not be collected, or a file that failed or held no test.
        else:
            # CTest names its suite after the machine's system and compiler.
            suite, name = _identify("" if status else path, classname, name)
        if outcome == "failed" and suite and name in _OUTSIDE_TESTS:
            name = suite
        if outcome == "passed" and self._is_node and (self._none_passed or (suite == name and not path)):
            outcome = "skipped"
        name = f"{name} [{variant}]" if variant else name
        return self._tally.add(suite, name, outcome, case.get("file") or file, message)


def _plain_pass(path: str, element: Element) -> _Pass | None:
    """The test and its file, if a case has no mark at all. Nearly all are such, and this is the quick way."""
    case = element.attrib
    is_unmarked = "name" in case and "status" not in case and "result" not in case
    if is_unmarked and (not len(element) or _REMARKS.issuperset(map(_TAG, element))):
        return _identify(path, case.get("classname", ""), case["name"]), case.get("file")
    return None


_known_pass = lru_cache(maxsize=MOST_KNOWN)(_plain_pass)


def _length(suite: Element) -> int:
    return len(suite) + sum(len(row) - 1 for row in suite.findall(ROW))


def _merge_pytest_reruns(suite: Element) -> None:
    """pytest-rerunfailures writes each failed attempt but the last as if it had passed."""
    suite[:] = [case for child in suite for case in (map(deepcopy, child) if child.tag == ROW else [child])]
    latest: dict[tuple[str | None, str | None], Element] = {}
    attempts = set()
    for case in suite.iterfind("testcase"):
        key = case.get("classname"), case.get("name")
        if key in latest:
            attempts.add(latest[key])
            case.set("result", "flaky")
        latest[key] = case
    suite[:] = [
        child for child in suite if child not in attempts or any(each.tag in _FAILED for each in child)
    ]


@lru_cache(maxsize=2**19)
def _identify(path: str, classname: str, name: str) -> TestId:
    """The class is the suite, unless it is a stand-in: Node writes ``test``, and others repeat the title."""
    is_stand_in = classname in _STAND_INS or f" {name}".endswith(f" {classname}")
    return identify(path if is_stand_in and path != "pytest" else classname, name)
