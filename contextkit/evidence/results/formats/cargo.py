"""What ``cargo test`` prints. Cargo names each test binary on standard error, and that is the suite."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from contextkit.evidence.results.cases import TestOutcome
from contextkit.evidence.results.tally import CUT_SHORT, Tally, refuse_too_many

_BINARY = re.compile(
    r" *(?:Running (?:(?P<unit>unittests )?(?P<file>\S+\.rs) \()?.*[\\/]deps[\\/](?P<name>\w+)-[0-9a-f]{16}"
    r"|Doc-tests (?P<docs>\S+))"
)
_ERROR = re.compile(r"error: (?:(?:doc)?test failed|could not compile|\d+ targets? failed)")
_DOC_TEST = re.compile(r"(\S+\.(?:rs|md)) - .*?( ?\(line \d+\))")
_MODE = re.compile(r" - (?:should panic|compile fail|compile)$")
_START = re.compile(r"running \d+ tests?$")
_TEST = re.compile(r"test (\S+(?: - .{0,500}?)?) \.\.\. ?(ok$|ok <|FAILED|ignored)?")
_OUTPUT = re.compile(r"---- (.+) stdout ----$")
_SUMMARY = re.compile(r"test result: (ok|FAILED)\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored")
_OUTCOMES: dict[str, TestOutcome] = {"ok": "passed", "FA": "failed", "ig": "skipped"}


@dataclass(slots=True)
class Binary:
    """A test binary, without the hash in its name. Only an integration test's has one file."""

    name: str = ""
    file: str | None = None

    def add(self, tally: Tally, test: str, outcome: TestOutcome, output: str = "") -> None:
        """List a test. The line in a documentation test's name moves with every edit, so it is left out."""
        test, file = _MODE.sub("", test), self.file
        if doc := _DOC_TEST.match(test):
            test, file = test.replace(doc[2], "").replace("\\", "/"), doc[1]
        tally.add(self.name, test, outcome, file, output.partition("stack backtrace:")[0])


def binaries(lines: list[str], tally: Tally) -> Iterator[Binary]:
    """The binary that each line belongs to. Cargo's own errors fail the run."""
    binary, announced = Binary(), False
    for line in lines:
        named = _BINARY.match(line)
        if named:
            name = named["name"] or f"{named['docs']} (docs)"
            binary = Binary(name, None if named["unit"] else named["file"])
        elif _ERROR.match(line):
            tally.fail_outside_tests(line)
        announced = bool(named) or (announced and not line)
        yield binary
    if announced:
        tally.fail(CUT_SHORT)


@dataclass(slots=True)
class _Run:
    """What one binary has printed. With ``--nocapture``, an outcome may be lost in a test's own output."""

    binary: Binary
    tests: list[tuple[str, TestOutcome | None]] = field(default_factory=list)
    outputs: dict[str, list[str]] = field(default_factory=dict)
    section: list[str] | None = None
    failures: list[str] = field(default_factory=list)

    def read(self, line: str) -> None:
        if line in ("failures:", "successes:"):
            self.section = []
            self.failures = self.section if line == "failures:" else []
        elif output := _OUTPUT.match(line):
            self.section = self.outputs[output[1]] = []
        elif self.section is not None:
            self.section.append(line)
        elif test := _TEST.search(line):
            self.tests.append((_MODE.sub("", test[1]), _OUTCOMES.get((test[2] or "")[:2])))
            refuse_too_many(len(self.tests))

    def close(self, tally: Tally, passed: int | None) -> None:
        failed = dict.fromkeys(line.strip() for line in self.failures if line.startswith("    "))
        failed |= {name: None for name, outcome in self.tests if outcome == "failed"}
        others = [(name, outcome) for name, outcome in self.tests if name not in failed]
        rest_passed = passed == sum(outcome != "skipped" for _, outcome in others)
        for name, outcome in others:
            if outcome or rest_passed:
                self.binary.add(tally, name, outcome or "passed")
        for name in failed:
            self.binary.add(tally, name, "failed", "\n".join(self.outputs.get(name, ())))


def read(lines: list[str], tally: Tally) -> int:
    """List each binary's tests. One that prints no summary has crashed or was cut off."""
    runs: list[_Run] = []
    last = 0
    for number, (binary, line) in enumerate(zip(binaries(lines, tally), lines, strict=True)):
        if _START.match(line):
            runs.append(_Run(binary))
        elif runs and (summary := _SUMMARY.match(line)):
            last, (passed, failed, skipped) = number, map(int, summary.groups()[1:])
            tally.add_totals(passed + failed + skipped, failed, skipped)
            runs.pop().close(tally, passed)
            if summary[1] != "ok":
                tally.fail_outside_tests()
        elif runs:
            runs[-1].read(line)
    for run in runs:
        tally.fail(CUT_SHORT)
        run.close(tally, None)
    return last
