"""Reads a receipt: the closing line of a test runner or build tool, or what someone typed about it."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from contextkit.evidence.receipts.rules import ReceiptClause, Says, clauses
from contextkit.evidence.receipts.tokens import Tokens, pattern, tokenise

__all__ = ["Receipt", "read_receipt", "read_summary", "strip_colours", "verdict_fails"]

_EACH_END = 4000
_QUOTED = 80
_PLACEHOLDER = re.compile(
    r"(?:todo|tbd|tba|fixme|wip|untested|a fazer|n/a)\b(?:\s*[:(—-]\s?.*)?"
    r"|n[/.]?a|n/d|none|null|nil|undefined|nothing"
    r"|x+|placeholder|later|pending|pendente|nenhuma?|nada|a definir|not applicable|not yet"
    r"|n.o (?:se aplica|aplic.vel)"
    r"|(?:no|sem) (?:evid.nc(?:e|ias?)|proof)(?: yet)?|to (?:do|be (?:done|tested|added|determined))"
    r"|coming soon|will (?:test|add) later|(?:needs|falta) (?:testing|testar)|em breve|evidence|",
    re.DOTALL,
)
# Failures that tools announce by a mark of their own, with no count and no sentence.
_TOOL_FAILURE = re.compile(
    r"^\W{0,20}(?:(?:FAIL(?:ED|URE|URES)?|BLOCKED|ERROR(?= \S+\.py\b| collecting| at ))"
    r"\b(?![-_./]\w|[:= ]*0\b)"
    r"|npm (?:ERR!|error)|ELIFECYCLE|panic:|Segmentation fault|Would reformat|Code style issues found"
    r"|Node\.js v[\d.]+$)"
    r"|\*\*\* .{0,200}(?:Error \d+|Stop\.)|\berror (?:TS|CS|MSB)\d+|\d: (?:fatal )?error: "
    r"|\b(?i:pass(?:ed)?|success|ok)\"? ?[:=] ?[Ff]alse\b",
    re.MULTILINE,
)
# Many texts never reach the next five patterns, so they are compiled on first use.
_EXCEPTION = (
    r"(?m)^\W{0,20}(?:(?:\w{1,40}\.){0,5}[A-Z]\w{0,40}(?:Error|Exception)(?::| \[|$)|Traceback \(most recent"
    r"|(?:ERROR|[Ee]rror|[Ff]atal(?: error)?)(?:\[\w+\])?: (?!0\b|none\b))"
)
_COLOUR = r"(?:\x1b|\\u001b|\\x1b|\\033|\\e|\^\[|␛)\[[0-9;?]{0,30}[A-Za-z]|\[[0-9;]{1,12}m"
_TOOL_PASS = r"\b(?:pass(?:ed)?|success|ok)\"? ?[:=] ?true\b|\bno (?:issues|problems)\b"
_VERDICT_NO = (
    r"(?:fail|reject|block|bloquead|reprovad|falh|changes[ _-]required"
    r"|needs?[ _-](?:work|fix|chang|rev|rew|impr)"
    r"|not[ _-](?:ready|approved|accepted|done)|n.o (?:aprovad|est. pront|pront))(?!\w*[:= ]+0)"
)
_VERDICT_YES = r"(?:pass|approved|aprovad[oa]|ok|lgtm|ready|go)(?![a-z]|[:= ]+\d)"


class Receipt(NamedTuple):
    """What a text says about a run.

    Attributes:
        says: ``fail``, ``pass``, ``empty`` for a placeholder or a run of no tests, or ``neither``.
        words: The part of the text that decided it.
    """

    says: Says
    words: str = ""


def read_receipt(text: str) -> Receipt:
    """Tell whether a text reports a failure, a pass, or that nothing was tested.

    Args:
        text: English or Brazilian Portuguese. Of a long text, 4,000 characters at each end are read.

    Returns:
        What it says, and the words that decide. A failure outranks a pass.

    Example:
        >>> from contextkit.evidence.receipts import read_receipt
        >>> read_receipt("10 passed, 2 failed in 3.1s")
        Receipt(says='fail', words='2 failed')
    """
    return _read(text if len(text) <= 2 * _EACH_END else f"{text[:_EACH_END]}\n{text[-_EACH_END:]}")


def read_summary(line: str) -> Receipt:
    """Read a line from inside a log, where ``payment failed`` or an exception is output and no summary."""
    return _read(line, strict=True)


def verdict_fails(text: str) -> bool:
    """Read what follows ``Verdict:``. Its first word decides if it can, and the rest is then a comment."""
    opening = re.sub(r"^[\W_]+", "", text[:200]).lower()
    if re.match(_VERDICT_NO, opening):
        return True
    return not re.match(_VERDICT_YES, opening) and read_receipt(text).says == "fail"


def strip_colours(text: str) -> str:
    """The text without a terminal's colour codes, whether they are raw or were escaped on the way."""
    return re.sub(_COLOUR, "", text) if "[" in text else text


@lru_cache(maxsize=1024)
def _read(text: str, *, strict: bool = False) -> Receipt:
    text = unicodedata.normalize("NFC", strip_colours(text)).strip()
    if not strict and _PLACEHOLDER.fullmatch(text.lower().strip(" .-–—_?!…*`'\"<>[]()")):
        return Receipt("empty", text[:_QUOTED])
    tokens = tokenise(text)
    found = [clause for clause in clauses(tokens) if not strict or _is_summary(clause, tokens)]
    found = _since_last_rerun(found, tokens)
    found.sort(key=lambda clause: clause.rule.says != "by count")  # A count is the best thing to quote.
    first = {clause.says: clause.words for clause in reversed(found)}
    if "fail" in first:
        return Receipt("fail", first["fail"])
    if mark := _TOOL_FAILURE.search(text) or (not strict and re.search(_EXCEPTION, text)):
        return Receipt("fail", text[mark.start() :].partition("\n")[0][:_QUOTED].strip())
    if "empty" in first and not _some_ran(found, tokens):
        return Receipt("empty", first["empty"])
    if words := first.get("pass") or first.get("neither"):
        return Receipt("pass", words)
    return Receipt("pass", mark[0]) if (mark := re.search(_TOOL_PASS, text, re.I)) else Receipt("neither")


def _since_last_rerun(found: list[ReceiptClause], tokens: Tokens) -> list[ReceiptClause]:
    """In ``3 failed, now 12 passed`` and ``3 failed -> 0 failed`` only the last part counts."""
    arrows = [clause.end for clause in found if tokens.names[clause.end] == "ARROW"]
    reruns = pattern("BREAK ([NUMBER ZERO NONE] TEST?)? PASSED? NOW").finditer(tokens.encoded)
    turn = max([0, *arrows, *(rerun.start() for rerun in reruns)])
    return [clause for clause in found if clause.end > turn] or found


def _is_summary(clause: ReceiptClause, tokens: Tokens) -> bool:
    """Whether a clause has a count, an exit code or a run as its subject, or is a verdict alone."""
    opens = clause.end == len(clause.names) + 1 and tokens.names[clause.end] in ("BREAK", "NAME")
    is_verdict = opens and clause.words[:1].isalpha() and clause.names[0] not in ("ERROR", "WORD")
    return is_verdict or not {"NUMBER", "ZERO", "NONE", "TEST", "EXIT"}.isdisjoint(clause.names)


def _some_ran(found: list[ReceiptClause], tokens: Tokens) -> bool:
    """Whether tests ran, although a clause says that some did not. ``OK`` and ``exit 0`` do not show it."""
    passes = [clause.names for clause in found if clause.says == "pass"]
    if any("EXIT" not in names and names != ["PASSED"] for names in passes):
        return True
    if any("SKIPPED" not in clause.names for clause in found if clause.says == "empty"):
        return False
    counts = {tokens.words(place, place + 1) for place, name in enumerate(tokens.names) if name == "NUMBER"}
    return len(counts) > 1 or ["PASSED"] in passes
