"""Test results for a history to cite."""

from collections.abc import Iterable
from xml.sax.saxutils import quoteattr

from contextkit.analysis.parameters import When, parse_moment
from contextkit.testing.history import listed


def junit(
    passed: int | Iterable[str] = 1,
    failed: Iterable[str] = (),
    at: When | None = None,
    *,
    skipped: Iterable[str] = (),
    flaky: Iterable[str] = (),
) -> str:
    """The text of a JUnit result. A name may start with its suite, as in ``tests/test_cart.py::test_sum``.

    Args:
        passed: The names of the tests that passed, or how many did.
        failed: The names of those that failed.
        at: When the run started. By default the file does not say.
        skipped: The names of those that were skipped.
        flaky: The names of those that passed on a retry.

    Returns:
        The XML.

    Example:
        >>> from contextkit.testing import junit
        >>> 'tests="6" failures="1"' in junit(5, ["test_half_up"])
        True
        >>> print(junit(["cart::sums"], skipped=["cart::rounds"]), end="")
        <?xml version="1.0" encoding="utf-8"?>
        <testsuite name="suite" tests="2" failures="0">
        <testcase classname="cart" name="sums"/>
        <testcase classname="cart" name="rounds"><skipped/></testcase>
        </testsuite>
    """
    passes = [f"test_{number}" for number in range(1, passed + 1)] if isinstance(passed, int) else passed
    failures = _cases(failed, '<failure message="assertion failed"/>')
    cases = [*_cases(passes), *failures, *_cases(skipped, "<skipped/>"), *_cases(flaky, "<flakyFailure/>")]
    start = "" if at is None else f' timestamp="{parse_moment(at, "at").isoformat()}"'
    head = f'<testsuite name="suite" tests="{len(cases)}" failures="{len(failures)}"{start}>\n'
    return f'<?xml version="1.0" encoding="utf-8"?>\n{head}{"".join(cases)}</testsuite>\n'


def _cases(names: Iterable[str], inside: str = "") -> list[str]:
    cases = []
    for each in listed(names):
        suite, name = each.split("::", 1) if "::" in each else ("", each)
        opening = "<testcase" + (suite and f" classname={quoteattr(suite)}") + f" name={quoteattr(name)}"
        cases.append(f"{opening}>{inside}</testcase>\n" if inside else f"{opening}/>\n")
    return cases
