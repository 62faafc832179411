"""The result of the gate, for a terminal, a program, a test viewer and GitHub's annotations."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from contextkit.evidence.gate.checks import Check, GateResult
from contextkit.evidence.problems import Problem
from contextkit.support.grouping import grouped
from contextkit.support.text import plural, truncate

NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
_MOST_WARNINGS = 20
# GitHub shows this many of each level for a step, and drops the rest without a word.
_MOST_ANNOTATIONS = 10


def verdict(result: GateResult) -> str:
    """How many checks failed, in a sentence."""
    failed = sum(bool(check.problems) for check in result.checks)
    made = plural(sum(not check.skipped for check in result.checks), "check")
    since = ""
    if base := result.comparison:
        words = " on what is new" if failed else ": nothing new is wrong"
        since = f"{words} since {base.ref} ({base.commit[:7] or 'no commit yet'})"
    return f"Failed {failed:,} of {made}{since}." if failed else f"Passed all {made}{since}."


def acceptance(problem: Problem) -> str:
    """Who accepted a problem, for how long and why, if anyone has."""
    return f"({problem.waiver})" if problem.waiver else ""


def as_text(result: GateResult) -> str:
    """What the branch did, what is only worth knowing, each failure with its remedy, and then the count."""
    lines = [result.comparison.summary] if result.comparison else []
    shown = _some_of_each_rule(result.warnings)
    lines += _notes(result.waived, shown)
    if hidden := len(result.warnings) - len(shown):
        lines.append(f"and {plural(hidden, 'more warning')}, which --json lists")
    for check in result.checks:
        if check.problems:
            lines += [f"FAILED: {check.wrong}", *(f"  {line}" for line in _failure_lines(check))]
        elif check.skipped:
            lines.append(f"skipped: {check.name}: {check.skipped}")
    # Every line starts with our own words, and none holds `##[`: a CI runner obeys both `::` and that.
    return "\n".join(" ".join(line.splitlines()) for line in [*lines, verdict(result)]).replace("##[", "## [")


def as_json(result: GateResult) -> dict[str, object]:
    """Whether all passed, each check, and the problems by kind."""
    checks = [
        {"name": check.name, "failures": [p.headline for p in check.problems], "skipped": check.skipped}
        for check in result.checks
    ]
    base = result.comparison
    return {
        "passed": result.passed,
        "checks": checks,
        "problems": list(map(Problem.to_json, result.problems)),
        "waived": list(map(Problem.to_json, result.waived)),
        "warnings": list(map(Problem.to_json, result.warnings)),
        "base": base
        and {
            "ref": base.ref,
            "commit": base.commit,
            "summary": base.summary,
            "old": list(map(Problem.to_json, base.old)),
            "mended": list(map(Problem.to_json, base.mended)),
        },
    }


def as_junit(result: GateResult) -> str:
    """One test case for each check. The checks are made in one pass, and share its time equally."""
    from xml.etree import ElementTree

    checks = result.checks
    totals = {
        "tests": str(len(checks)),
        "failures": str(sum(bool(check.problems) for check in checks)),
        "errors": "0",
        "skipped": str(sum(bool(check.skipped) for check in checks)),
        "time": f"{result.seconds:.3f}",
    }
    top = ElementTree.Element("testsuites", totals)
    suite = ElementTree.SubElement(top, "testsuite", totals, name="contextkit check")
    each = f"{result.seconds / len(checks):.3f}"
    for check in checks:
        case = ElementTree.SubElement(suite, "testcase", classname="contextkit", name=check.name, time=each)
        if check.problems:
            message = truncate(f"{check.wrong}: {check.problems[0].headline}", 300)
            ElementTree.SubElement(case, "failure", message=message).text = "\n".join(_failure_lines(check))
        elif check.skipped:
            ElementTree.SubElement(case, "skipped", message=check.skipped)
    if notes := _notes(result.waived, result.warnings):
        ElementTree.SubElement(suite, "system-out").text = "\n".join(notes)
    ElementTree.indent(top)
    xml = ElementTree.tostring(top, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{NOT_XML.sub("?", xml)}\n'


def as_annotations(result: GateResult) -> Iterator[str]:
    """GitHub Actions' workflow commands, which mark each problem at its file and line."""
    levels = {"error": result.problems, "warning": result.warnings, "notice": result.waived}
    for level, problems in levels.items():
        shown = problems if len(problems) <= _MOST_ANNOTATIONS else problems[: _MOST_ANNOTATIONS - 1]
        for problem in shown:
            file = problem.path and _encoded(result.prefix + problem.path, ":,")
            place = f"file={file},line={problem.line or 1}," if file else ""
            title = _encoded(f"contextkit: {problem.rule}", ":,")
            message = "\n".join(filter(None, (problem.headline, acceptance(problem) or problem.remedy)))
            yield f"::{level} {place}title={title}::{_encoded(truncate(message, 4000))}"
        if rest := problems[len(shown) :]:
            listed = "\n".join([f"And {len(rest):,} more:", *(problem.headline for problem in rest)])
            yield f"::{level} title=contextkit::{_encoded(truncate(listed, 4000))}"


def _notes(waived: Sequence[Problem], warnings: Sequence[Problem]) -> list[str]:
    return [
        *(f"waived: {p.headline} {acceptance(p)}" for p in waived),
        *(f"warning: {p.headline}" for p in warnings),
    ]


def _failure_lines(check: Check) -> Iterator[str]:
    for remedy, problems in groupby(check.problems, attrgetter("remedy")):
        yield from (f"- {problem.headline}" for problem in problems)
        if remedy:
            yield f"  {remedy}"


def _some_of_each_rule(warnings: Sequence[Problem]) -> list[Problem]:
    by_rule = grouped((warning.rule, warning) for warning in warnings)
    return [warning for same in by_rule.values() for warning in same[:_MOST_WARNINGS]]


def _encoded(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", text)
