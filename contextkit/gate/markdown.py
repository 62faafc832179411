"""The result of the gate for a reviewer: a job's summary page, or a comment on a pull request."""

import re
from collections.abc import Iterator
from itertools import accumulate

from contextkit.gate.checks import GateResult
from contextkit.gate.formats import NOT_XML, verdict, waiver_words
from contextkit.text import plural, truncate

# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 60_000
_LONGEST_TEXT = 1000
_LIVE = re.compile(r"[\\`*_\[\]<>&|~$@#!]|:(?=//)|(?<=www)\.")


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
            yield f"- {_text(str(problem))}"
            if problem.advice:
                yield f"  - {_text(problem.advice)}{problem.command and ': ' + _code(problem.command)}"
    lists = {
        "To look at": list(map(str, result.warnings)),
        "Waived": list(map(waiver_words, result.waived)),
        "Mended": list(map(str, base.mended if base else ())),
        "Skipped": [f"{check.name}: {check.skipped}" for check in result.checks if check.skipped],
    }
    for title, entries in lists.items():
        if entries:
            yield from ("", f"### {title}", "", *(f"- {_text(entry)}" for entry in entries))


def _text(text: str) -> str:
    """Text that shows as it is: no tag, link, picture, emphasis, formula or mention. Code stays code."""
    parts = re.split("`([^`]+)`", truncate(" ".join(NOT_XML.sub("?", text).split()), _LONGEST_TEXT))
    return "".join(
        f"`{part}`" if position % 2 else _LIVE.sub(lambda match: f"&#{ord(match[0])};", part)
        for position, part in enumerate(parts)
    )


def _code(command: str) -> str:
    """A command in more backticks than it holds."""
    line = truncate(NOT_XML.sub("?", " ".join(command.splitlines())), 4 * _LONGEST_TEXT)
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"`{line}`" if fence == "`" else f"{fence} {line} {fence}"
