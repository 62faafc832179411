"""What ``go test -v`` prints. A package's name comes after its tests."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.tally import CUT_SHORT, Tally, refuse_too_many

ENDINGS: dict[str, TestOutcome] = {"pass": "passed", "fail": "failed", "skip": "skipped"}

_SWITCH = re.compile(r"=== (RUN|CONT|NAME|PAUSE) +(\S*)")
_END = re.compile(r"--- (PASS|FAIL|SKIP): (\S+) \(")  # It may follow a test's output on the same line.
_PACKAGE = re.compile(r"(ok|FAIL|\?)\s+(\S+)\s+(?:[\d.]+s|\(cached\)|\[\w+ failed\]|\[no test files\])")


@dataclass(slots=True)
class GoPackage:
    """The tests of one package, until it ends. ``output`` has each test's lines, and the package's at ''."""

    running: dict[str, None] = field(default_factory=dict)
    ended: list[tuple[str, TestOutcome]] = field(default_factory=list)
    output: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def end(self, test: str, outcome: TestOutcome) -> None:
        """Take a test's outcome."""
        self.running.pop(test, None)
        self.ended.append((test, outcome))
        refuse_too_many(len(self.ended))

    def close(self, name: str, tally: Tally, *, failed: bool) -> None:
        """List the tests. After a panic or a timeout, those still running have failed."""
        before = tally.failures
        outcomes: defaultdict[str, set[TestOutcome]] = defaultdict(set)
        # With `-run Test/nothing` the parent passes, and the package says that it ran no test.
        ran_none = any("no tests to run" in line for line in self.output[""])
        for test, outcome in sorted(self.ended, key=lambda each: -each[0].count("/")):
            if outcome == "passed" and (ran_none or outcomes[test] == {"skipped"}):
                outcome = "skipped"
            outcomes[test.rpartition("/")[0]].add(outcome)
            tally.add(name, test, outcome, message=self._message(test) if outcome == "failed" else None)
        if failed:
            for test in self.running:
                tally.add(name, test, "failed", message=self._message(test))
            if tally.failures == before:
                tally.add(name, name, "failed", message=self._message(""))

    def _message(self, test: str) -> str:
        framing = ("=== ", "--- ", "PASS", "FAIL", "# ")
        return "\n".join(line for line in self.output[test][:50] if not line.lstrip().startswith(framing))


def read(lines: list[str], tally: Tally) -> int:
    """List each package's tests, subtests and their parents alike."""
    package, current, last = GoPackage(), "", 0
    compiler: list[str] = []
    for number, line in enumerate(lines):
        if switch := _SWITCH.search(line):
            current = switch[2]
            if switch[1] == "RUN":
                package.running[current] = None
        elif (end := _END.search(line)) and end[2] in package.running:
            current = end[2]
            package.end(current, ENDINGS[end[1].lower()])
        elif closing := _PACKAGE.match(line):
            package.output[""] += compiler[:5] if line.endswith("failed]") else [line]
            package.close(closing[2], tally, failed=closing[1] == "FAIL")
            package, current = GoPackage(), ""
        elif line == "PASS":
            current, package.output["PASS"] = "", []
        else:
            (compiler if not current and ".go:" in line else package.output[current]).append(line)
            continue
        last = number
    if package.running or package.ended:
        # A test binary that is run by itself prints no package.
        if "PASS" not in package.output:
            tally.fail(CUT_SHORT)
        package.close("", tally, failed=False)
    return last
