"""The result of the gate for a reviewer: a job's summary page, or a comment on a pull request."""

import re
from collections.abc import Iterator
from itertools import accumulate

from contextkit.evidence.gate.checks import GateResult
from contextkit.evidence.gate.formats import NOT_XML, acceptance, verdict
from contextkit.evidence.problems import Problem
from contextkit.support.quoting import markdown_code, markdown_text
from contextkit.support.text import plural, truncate

# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_LONGEST_TEXT = 1000


def as_markdown(result: GateResult) -> str:
    """The verdict, what the branch did, each failure with its remedy, and then what passes but matters."""
    lines = list(_lines(result))
    kept = sum(total <= _MOST_CHARACTERS for total in accumulate(len(line) + 1 for line in lines))
    more = ["", f"And {plural(len(lines) - kept, 'more line')}: see the job's log."] * (kept < len(lines))
    return "\n".join([*lines[:kept], *more]) + "\n"


def _lines(result: GateResult) -> Iterator[str]:
    base = result.comparison
    yield from ("## contextkit check", "", f"**{_text(verdict(result))}**")
    if base:
        yield from ("", base.summary)
    for check in result.checks:
        if check.problems:
            yield from ("", f"### Failed: {_text(check.wrong)}", "")
        for problem in check.problems:
            yield _item(problem)
            if problem.advice:
                command = problem.command and f": {markdown_code(_cut(problem.command, 4 * _LONGEST_TEXT))}"
                yield f"  - {_text(problem.advice)}{command}"
    lists = {
        "To look at": list(map(_item, result.warnings)),
        "Waived": list(map(_item, result.waived)),
        "Mended": list(map(_item, base.mended if base else ())),
        "Skipped": [
            f"- {_text(f'{check.name}: {check.skipped}')}" for check in result.checks if check.skipped
        ],
    }
    for title, entries in lists.items():
        if entries:
            yield from ("", f"### {title}", "", *entries)


def _item(problem: Problem) -> str:
    place = f"**{_text(problem.place)}** " if problem.place else ""
    return f"- {place}({problem.rule}) {_text(problem.detail)} {_text(acceptance(problem))}".rstrip()


def _text(text: str) -> str:
    """A message that shows as it is. What it holds in backticks, such as a command, stays code."""
    pieces = []
    for position, part in enumerate(re.split("`([^`]+)`", " ".join(_cut(text, _LONGEST_TEXT).split()))):
        shown = markdown_code(part) if position % 2 else markdown_text(part)
        # Spaces keep two code spans apart, where their backticks would run together.
        pieces.append(shown if position % 2 else (part or " ") if shown == part.strip() else f" {shown} ")
    return "".join(pieces).strip()


def _cut(text: str, most: int) -> str:
    return truncate(NOT_XML.sub("?", text), most)
