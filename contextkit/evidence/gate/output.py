"""The result of the gate, for a terminal, a program, a test viewer, a reviewer and GitHub's annotations."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, count, groupby
from xml.etree import ElementTree

from contextkit.evidence.gate.line_numbers import with_lines
from contextkit.evidence.gate.result import Check, GateResult
from contextkit.evidence.problems import Problem
from contextkit.support.quoting import markdown_code, markdown_text
from contextkit.support.text import plural, truncate

_NOT_XML = "[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_MOST_WARNINGS = 20
# GitHub shows this many of each level for a step, and drops the rest without a word.
_MOST_ANNOTATIONS = 10
# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_LONGEST_TEXT = 1000


def _verdict(result: GateResult) -> str:
    """How many checks failed, in a sentence."""
    failed = sum(bool(check.problems) for check in result.checks)
    made = plural(sum(not check.skipped for check in result.checks), "check")
    since = ""
    if base := result.comparison:
        words = " on what is new" if failed else ": nothing new is wrong"
        since = f"{words} since {base.ref} ({base.commit[:7] or 'no commit yet'})"
    verdict = f"Failed {failed:,} of {made}{since}." if failed else f"Passed all {made}{since}."
    doubts = plural(len(result.doubts), "new doubt" if base else "doubt")
    return f"{verdict} {doubts} to look at." if result.doubts else verdict


def _acceptance(problem: Problem) -> str:
    """Who accepted a problem, for how long and why, if anyone has."""
    return f"({problem.waiver})" if problem.waiver else ""


def as_text(result: GateResult) -> str:
    """What the branch did, what is only worth knowing, each failure with its remedy, and then the count."""
    lines = [result.comparison.summary] if result.comparison else []
    shown = _some_of_each_rule(result.warnings)
    lines += _notes(result.waived, shown)
    if hidden := len(result.warnings) - len(shown):
        lines.append(f"and {plural(hidden, 'more warning')}, which --json lists")
    doubts = _some_of_each_rule(result.doubts_that_pass)
    lines += _doubt_lines(doubts)
    if hidden := len(result.doubts_that_pass) - len(doubts):
        lines.append(f"and {plural(hidden, 'more doubt')}, which --json lists")
    for check in result.checks:
        if check.problems:
            lines += [f"FAILED: {check.wrong}", *(f"  {line}" for line in _failure_lines(check))]
        elif check.skipped:
            lines.append(f"skipped: {check.name}: {check.skipped}")
    # Every line starts with our own words, and none has `##[`: a CI runner obeys both `::` and that.
    return "\n".join(" ".join(line.splitlines()) for line in [*lines, _verdict(result)]).replace(
        "##[", "## ["
    )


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
        **{
            kind: list(map(Problem.to_json, with_lines(result.layout, getattr(result, kind))))
            for kind in ("problems", "doubts", "waived", "warnings")
        },
        "base": base
        and {
            "ref": base.ref,
            "commit": base.commit,
            "summary": base.summary,
            "old": list(map(Problem.to_json, base.old)),
            "mended": list(map(Problem.to_json, base.fixed)),
            "unjudged": base.unjudged,
        },
    }


def as_junit(result: GateResult) -> str:
    """One test case for each check. The checks are made in one pass, and share its time equally."""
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
    if notes := [*_notes(result.waived, result.warnings), *_doubt_lines(result.doubts_that_pass)]:
        ElementTree.SubElement(suite, "system-out").text = "\n".join(notes)
    ElementTree.indent(top)
    xml = ElementTree.tostring(top, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{re.sub(_NOT_XML, "?", xml)}\n'


def as_annotations(result: GateResult) -> Iterator[str]:
    """GitHub Actions' workflow commands, which mark each problem at its file and line."""
    warnings = [*result.doubts_that_pass, *result.warnings]
    levels = {"error": result.problems, "warning": warnings, "notice": result.waived}
    prefix = repository.prefix if result.layout and (repository := result.layout.repository) else ""
    for level, problems in levels.items():
        shown = problems if len(problems) <= _MOST_ANNOTATIONS else problems[: _MOST_ANNOTATIONS - 1]
        for problem in with_lines(result.layout, shown):
            file = problem.path and _encoded(prefix + problem.path, ":,")
            place = f"file={file},line={problem.line or 1}," if file else ""
            title = _encoded(f"contextkit: {problem.rule}", ":,")
            message = "\n".join(filter(None, (problem.headline, _acceptance(problem) or problem.remedy)))
            yield f"::{level} {place}title={title}::{_encoded(truncate(message, 4000))}"
        if rest := problems[len(shown) :]:
            listed = "\n".join([f"And {len(rest):,} more:", *(problem.headline for problem in rest)])
            yield f"::{level} title=contextkit::{_encoded(truncate(listed, 4000))}"


def as_markdown(result: GateResult) -> str:
    """The verdict, what the branch did, each failure with its remedy, and then what passes but matters."""
    lines = list(_markdown_lines(result))
    kept = sum(total <= _MOST_CHARACTERS for total in accumulate(len(line) + 1 for line in lines))
    more = ["", f"And {plural(len(lines) - kept, 'more line')}: see the job's log."] * (kept < len(lines))
    return "\n".join([*lines[:kept], *more]) + "\n"


def _markdown_lines(result: GateResult) -> Iterator[str]:
    base = result.comparison
    yield from ("## contextkit check", "", f"**{_markdown(_verdict(result))}**")
    if base:
        yield from ("", base.summary)
    for check in result.checks:
        if check.problems:
            yield from ("", f"### Failed: {_markdown(check.wrong)}", "")
        for problem in check.problems:
            yield from _markdown_with_remedies(problem)
    lists = {
        "Doubts": [line for doubt in result.doubts_that_pass for line in _markdown_with_remedies(doubt)],
        "To look at": list(map(_markdown_item, result.warnings)),
        "Waived": list(map(_markdown_item, result.waived)),
        "Fixed": list(map(_markdown_item, base.fixed if base else ())),
        "Skipped": [
            f"- {_markdown(f'{check.name}: {check.skipped}')}" for check in result.checks if check.skipped
        ],
    }
    for title, entries in lists.items():
        if entries:
            yield from ("", f"### {title}", "", *entries)


def _markdown_with_remedies(problem: Problem) -> Iterator[str]:
    yield _markdown_item(problem)
    for advice, command in ((problem.advice, problem.command), *problem.alternatives):
        if advice:
            code = command and f": {markdown_code(_cut(command, 4 * _LONGEST_TEXT))}"
            yield f"  - {_markdown(advice)}{code}"


def _markdown_item(problem: Problem) -> str:
    place = f"**{_markdown(problem.place)}** " if problem.place else ""
    return f"- {place}({problem.rule}) {_markdown(problem.detail)} {_markdown(_acceptance(problem))}".rstrip()


def _markdown(text: str) -> str:
    """A message that shows as it is. What it has in backticks, such as a command, stays code."""
    pieces = []
    for position, part in enumerate(re.split("`([^`]+)`", " ".join(_cut(text, _LONGEST_TEXT).split()))):
        shown = markdown_code(part) if position % 2 else markdown_text(part)
        # Spaces keep two code spans apart, where their backticks would run together.
        pieces.append(shown if position % 2 else (part or " ") if shown == part.strip() else f" {shown} ")
    return "".join(pieces).strip()


def _cut(text: str, most: int) -> str:
    return truncate(re.sub(_NOT_XML, "?", text), most)


def _notes(waived: Sequence[Problem], warnings: Sequence[Problem]) -> list[str]:
    return [
        *(f"waived: {p.headline} {_acceptance(p)}" for p in waived),
        *(f"warning: {p.headline}" for p in warnings),
    ]


def _failure_lines(check: Check) -> Iterator[str]:
    for remedies, problems in groupby(check.problems, _remedy_lines):
        yield from (f"- {problem.headline}" for problem in problems)
        yield from remedies


def _doubt_lines(doubts: Sequence[Problem]) -> Iterator[str]:
    for doubt in doubts:
        yield from (f"doubt: {doubt.headline}", f"  {doubt.remedy}")
    if doubts:
        yield "A doubt also ends if you reject its task, or accept it with `contextkit waive --rule RULE`"


def _remedy_lines(problem: Problem) -> list[str]:
    return [f"  {each}" for each in (problem.remedy, *map(": ".join, problem.alternatives)) if each]


def _some_of_each_rule(warnings: Sequence[Problem]) -> list[Problem]:
    counts = {warning.rule: count() for warning in warnings}
    return [warning for warning in warnings if next(counts[warning.rule]) < _MOST_WARNINGS]


def _encoded(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda match: f"%{ord(match[0]):02X}", text)
