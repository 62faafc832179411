"""The result of the CI gate, for a terminal, a test viewer and a job's summary page."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from xml.etree import ElementTree

from contextkit.gate.checks import Check
from contextkit.text import plural, truncate

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_MOST_LINES = 500


def as_text(checks: Sequence[Check]) -> str:
    """Each check that did not pass, with why, and then the count."""
    lines = []
    for check in checks:
        if check.failures:
            lines += [f"FAILED: {check.name}", *(f"  {' '.join(why.splitlines())}" for why in check.failures)]
        elif check.skipped:
            lines.append(f"skipped: {check.name}: {check.skipped}")
    return "\n".join([*lines, _verdict(checks)])


def as_json(checks: Sequence[Check]) -> dict[str, object]:
    """Whether all passed, and each check."""
    return {"passed": not any(check.failures for check in checks), "checks": list(map(asdict, checks))}


def as_junit(checks: Sequence[Check]) -> str:
    """One test case for each check."""
    counts = {
        "tests": str(len(checks)),
        "failures": str(sum(bool(check.failures) for check in checks)),
        "errors": "0",
        "skipped": str(sum(bool(check.skipped) for check in checks)),
    }
    top = ElementTree.Element("testsuites", counts)
    suite = ElementTree.SubElement(top, "testsuite", counts, name="contextkit check")
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname="contextkit", name=check.name)
        if check.failures:
            failure = ElementTree.SubElement(case, "failure", message=truncate(check.failures[0], 200))
            failure.text = "\n".join(check.failures)
        elif check.skipped:
            ElementTree.SubElement(case, "skipped", message=check.skipped)
    ElementTree.indent(top)
    xml = ElementTree.tostring(top, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{_NOT_XML.sub("?", xml)}\n'


def as_markdown(checks: Sequence[Check]) -> str:
    """The verdict, and a list of what failed. It is kept short, since CI systems refuse a large summary."""
    lines = []
    for check in checks:
        if check.failures or check.skipped:
            lines.append(f"- **{'Failed' if check.failures else 'Skipped'}:** {_literal(check.name)}")
            lines += [f"  - {_literal(why)}" for why in check.failures or [check.skipped or ""]]
    more = [f"- and {plural(len(lines) - _MOST_LINES, 'more line')}"] if len(lines) > _MOST_LINES else []
    return "\n".join(["## contextkit check", "", _verdict(checks), "", *lines[:_MOST_LINES], *more]) + "\n"


def _verdict(checks: Sequence[Check]) -> str:
    failed, made = sum(bool(check.failures) for check in checks), sum(not check.skipped for check in checks)
    return (
        f"Failed {failed:,} of {plural(made, 'check')}." if failed else f"Passed all {plural(made, 'check')}."
    )


def _literal(text: str) -> str:
    """Text that Markdown shows as it is: no tag, link, picture, emphasis, formula or mention."""
    line = truncate(_NOT_XML.sub("?", " ".join(text.split())), 500)
    return re.sub(r"[\\`*_\[\]<>&|~$@#!]|:(?=//)|(?<=www)\.", lambda match: f"&#{ord(match[0])};", line)
