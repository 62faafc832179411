"""Test results for a history to cite."""

from collections.abc import Iterable
from xml.sax.saxutils import quoteattr

from contextkit.analysis.parameters import When, parse_moment
from contextkit.testing.tasks import listed


def junit(passed: int = 1, failed: Iterable[str] = (), at: When | None = None) -> str:
    """The text of a JUnit result.

    Args:
        passed: How many tests passed.
        failed: The names of those that failed.
        at: When the run started. By default the file does not say.

    Returns:
        The XML.

    Example:
        >>> from contextkit.testing import junit
        >>> 'tests="6" failures="1"' in junit(5, ["test_half_up"])
        True
    """
    failures = [
        f'<testcase name={quoteattr(name)}><failure message="assertion failed"/></testcase>\n'
        for name in listed(failed)
    ]
    cases = [*(f'<testcase name="test_{number}"/>\n' for number in range(1, passed + 1)), *failures]
    start = "" if at is None else f' timestamp="{parse_moment(at, "at").isoformat()}"'
    head = f'<testsuite name="suite" tests="{len(cases)}" failures="{len(failures)}"{start}>\n'
    return f'<?xml version="1.0" encoding="utf-8"?>\n{head}{"".join(cases)}</testsuite>\n'
