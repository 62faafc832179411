"""The verdict of a Markdown page and the closing summary of a log. Neither can prove a pass."""

import re
from typing import Literal

from contextkit.evidence.receipts import read_receipt, read_summary, strip_colours, verdict_fails
from contextkit.evidence.results.outcome import Outcome, one_line

_COMMENT = re.compile(r"<!--(?:(?!<!--|-->).){0,4000}+-->", re.DOTALL)
_LABELLED = re.compile(
    r"^(?:[^\w\n]|_|\d+\.){0,20}+(?:(?:qa|final|overall|review|test)[ ]){0,2}"
    r"(?:(?P<verdict>verdict|veredic?to)|result|resultado)(?:[ ](?:final|geral|d[eo][ ]qa))?"
    r"[*_` ]{0,6}:(?:[*_` \t]{0,6}\n{1,2}(?![#\n]))?(?P<value>.*)",
    re.IGNORECASE | re.MULTILINE,
)
_UNDER_HEADING = re.compile(
    r"^#{1,6} [^\w\n]{0,9}(?:(?:qa|final|overall) )?(?:verdict|veredic?to)(?: final)?[*_ ]*"
    r"\n\s*+(?P<value>[^#].*)",
    re.IGNORECASE | re.MULTILINE,
)
# Tasks and decisions have a status too, so only words that judge a check count.
_FAILED_STATUS = re.compile(
    r"^(?:[^\w\n]|_){0,20}+(?:(?:qa|final|overall|verification|test)[ _]){0,2}"
    r"status[*_` ]{0,6}:[^\w\n]{0,20}+_*"
    r"(?P<value>fail(?:ed|ing|ure)?|gaps[ _-]found|needs[ _-]work|falhou|reprovad[oa])(?! *[a-z]|[:= ]+0)",
    re.IGNORECASE | re.MULTILINE,
)
_FENCED = re.compile(r"^ *```.*?(?:^ *```|\Z)", re.DOTALL | re.MULTILINE)
_FRONT_MATTER = re.compile(r"---\n.*?\n---", re.DOTALL)

_LAST_LINES = 5000
_LAST_CHARACTERS = 2**19
_LONGEST_LINE = 1000
_SUMMARY_LINES = 200
_TIME_STAMP = r"^\[?(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d[.,\d]*Z?\]? "
# One test's own line, a stack frame or quoted source: its words describe a case and sum nothing up.
_DETAIL = (
    r"\s*+(?:[✓✔√] (?! ?\d+ (?:tests?|pass)| ?[Aa]ll )"
    r"|(?:\d+\)|at|ok \d+|--- PASS:|# Subtest:|E  |[-+]|>? ?\d+ ?\|) )"
    r"|.*(?:\.\.\. ok|PASSED +\[ *\d+%\]|# TODO)$"
)
# A line of a summary that has several, each with one count or for one package.
_SUMMARY_PART = (
    r"(?i)[\Wℹ]*+(?:(?:test suites|test files|snapshots)\b|(?:ok|fail|\?) *\t"
    r"|(?:\d+ [a-z ]{1,20}|[a-z_ ]{1,20}[:=]? *[\d.]+)(?: \([\w. ]+\))?\s*$)"
)


def read_markdown(text: str) -> Outcome | None:
    """Judge a page by its front matter, then its last verdict, then any status or result. Or None."""
    text = _COMMENT.sub("", text)
    lines = list(_LABELLED.finditer(text))
    verdicts = [line for line in lines if line["verdict"]] + [
        line
        for line in _UNDER_HEADING.finditer(text)
        if verdict_fails(line["value"]) or read_receipt(line["value"]).says == "pass"
    ]
    front = _FRONT_MATTER.match(text)
    if status := _FAILED_STATUS.search(_FENCED.sub("", text) if not verdicts else front[0] if front else ""):
        return Outcome("failed", "markdown", cause=f"its status is {status['value']}")
    if verdicts:
        verdict = max(verdicts, key=lambda line: line.start())["value"]
        cause = f"its verdict is {_plain(verdict) or 'blank'}"
        return Outcome("failed" if verdict_fails(verdict) else "file", "markdown", cause=cause)
    for line in lines:
        if read_receipt(line["value"].strip("_* ")).says == "fail":
            return Outcome("failed", "markdown", cause=f"it has the result {_plain(line['value'])}")
    return None


def _plain(value: str) -> str:
    return one_line(value.replace("*", "").replace("`", "").strip("_ "))


def read_log(text: str) -> Outcome | None:
    """What a log's last line or closing summary records, if that is a failure or a run of no tests."""
    tail = strip_colours(text.rstrip()[-_LAST_CHARACTERS:]).split("\n")[-_LAST_LINES:]
    lines = [re.sub(_TIME_STAMP, "", line[:_LONGEST_LINE]).rstrip() for line in reversed(tail)]
    for place, line in enumerate(lines):
        if not line or re.match(_DETAIL, line):
            continue
        says = (read_summary if place else read_receipt)(line).says
        if says == "fail":
            return _ends_with(line)
        if says == "pass":
            return _failure_above(lines[place : place + _SUMMARY_LINES])
    return _ends_with(lines[0], "empty") if read_summary(lines[0]).says == "empty" else None


def _failure_above(lines: list[str]) -> Outcome | None:
    """A failure in the earlier lines of a summary whose last line, given first, is a pass."""
    only_exit = lines[0].lower().lstrip().startswith("exit")  # A pipe hides the runner's own exit code.
    for line in lines[1:]:
        is_part = only_exit or re.match(_SUMMARY_PART, line)
        if is_part and not re.match(_DETAIL, line) and read_summary(line).says == "fail":
            return _ends_with(line)
        if not is_part and not line.startswith(" "):
            break
        only_exit = only_exit and not line
    return None


def _ends_with(line: str, kind: Literal["failed", "empty"] = "failed") -> Outcome:
    return Outcome(kind, "log", cause=f"ends with '{one_line(line.strip('= '))}'")
