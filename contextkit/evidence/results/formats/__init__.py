"""Every result format. To add one, write a module beside this file and give it a row in ``FORMATS``.

The module has one function, ``read(document, tally)``, which lists each test with ``tally.add`` and calls
``tally.fail`` if the run did not finish. It is imported when a file needs it.
"""

from importlib import import_module
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError

from contextkit.evidence.results.outcome import one_line
from contextkit.evidence.results.tally import OtherFormat, Tally, UnsoundResult


class Format(NamedTuple):
    """One way in which runners write their results.

    Attributes:
        name: What reports call it.
        module: Its reader, in this package.
        syntax: What the reader gets: the root element of ``xml``, parsed ``json``, or the ``lines`` of a
            runner's output. A reader of lines returns the number of the last line that was its own.
        mark: A pattern that recognises it, even when it is cut short: the root's tag for ``xml``, and
            otherwise some of the text. The reader raises ``OtherFormat`` if the mark misled.
    """

    name: str
    module: str
    syntax: Literal["xml", "json", "lines"]
    mark: str

    def read(self, document: Any, tally: Tally) -> int | None:
        """Run the reader. None if the document is of another format, and else its last line or 0."""
        try:
            return import_module(f"{__name__}.{self.module}").read(document, tally) or 0
        except OtherFormat:
            return None
        except ValidationError as error:
            first = error.errors()[0]
            tally.fail(f"malformed at {one_line('.'.join(map(str, first['loc'])))}: {first['msg']}")
        except RecursionError:
            tally.fail("malformed: nested too deeply")
        except UnsoundResult as error:
            tally.fail(str(error))
        return 0


def _event(*members: str) -> str:
    """The mark of a line of JSON that has all of these members, in any order."""
    return r"^\{" + "".join(f"(?=.*{member})" for member in members)


FORMATS = (
    Format("junit-xml", "junit", "xml", "testsuites?"),
    Format("trx", "trx", "xml", "TestRun"),
    Format("nunit-xml", "nunit", "xml", "test-(?:run|results|suite)"),
    Format("xunit-xml", "xunit", "xml", "assembl(?:y|ies)"),
    Format("testng-xml", "testng", "xml", "testng-results"),
    Format("robot-xml", "robot", "xml", "robot"),
    Format("jest-json", "jest", "json", r'"num(?:Total|Failed|Passed)Test(?:Suite)?s"\s*:'),
    Format("mocha-json", "mocha", "json", r'"stats"\s*:\s*\{[^{}]{0,400}"(?:suites|tests|passes|failures)"'),
    Format("playwright-json", "playwright", "json", r'"(?:forbidOnly|expectedStatus|specs|unexpected)"\s*:'),
    Format(
        "ctrf", "ctrf", "json", r'"reportFormat"\s*:\s*"CTRF"|"results"\s*:\s*\{\s*"(?:tool|summary|tests)"'
    ),
    Format("rspec-json", "rspec", "json", r'"(?:full_description|example_count)"\s*:'),
    Format("cucumber-json", "cucumber", "json", r'(?s)\A(?=.*"keyword"\s*:).*"elements"\s*:'),
    Format("run-summary", "compact_summary", "json", r'"exitCode"\s*:'),
    Format(
        "go-json",
        "go_json",
        "lines",
        _event(
            '"Action": ?"(?:start|run|output|build-output|pass|fail|skip)"', '"(?:Package|ImportPath|Test)":'
        ),
    ),
    Format("go-verbose", "go_verbose", "lines", r"^(?:=== RUN   \S|testing: warning: no tests to run)"),
    Format("cargo-test", "cargo", "lines", r"^running \d+ tests?$"),
    Format("libtest-json", "libtest", "lines", _event('"type": ?"suite"', '"event":')),
    Format("dart-json", "dart", "lines", _event('"protocolVersion":', '"type": ?"start"')),
    Format("cucumber-messages", "cucumber_messages", "lines", r'^\{"(?:meta":\{"protocolV|testRunStarted")'),
    Format("node-spec", "node_spec", "lines", r"^ℹ tests \d+$"),
    Format("tap", "tap", "lines", r"^(?:TAP version \d+ *$|1\.\.\d+ *(?:#|$)|(?:not )?ok\b)"),
)


def formats_of(syntax: str) -> list[Format]:
    """The formats that are written in one syntax."""
    return [each for each in FORMATS if each.syntax == syntax]
