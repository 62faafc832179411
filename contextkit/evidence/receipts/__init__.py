"""Reads a receipt: the closing line of a test runner or build tool, or what someone typed about it."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from contextkit.evidence.receipts.forms import Says, findings
from contextkit.evidence.receipts.signs import SignRow, to_signs

__all__ = ["Receipt", "read_receipt", "read_verdict", "strip_colours"]

_EACH_END = 4000
_COLOUR = re.compile(r"(?:\x1b|\\u001b|\\x1b|\\033|\\e|\^\[|␛)\[[0-9;?]{0,30}[A-Za-z]|\[[0-9;]{1,12}m")
_PLACEHOLDER = re.compile(
    r"(?:todo|tbd|tba|fixme|wip|untested|a fazer)\b(?:\s*[:(—-]\s?.*)?|n[/.]?a|n/d|none|null|nil|undefined|nothing"
    r"|x+|placeholder|later|pending|pendente|nenhuma?|nada|a definir|not applicable|n.o se aplica|not yet"
    r"|(?:no|sem) (?:evid.nc(?:e|ias?)|proof)(?: yet)?|to (?:do|be (?:done|tested|added|determined))"
    r"|coming soon|will (?:test|add) later|(?:needs|falta) (?:testing|testar)|em breve|evidence|",
    re.DOTALL,
)
# Failures that tools announce by a mark of their own, with no count and no sentence.
_TOOL_FAILURE = re.compile(
    r"^\W{0,20}(?:(?:FAIL(?:ED|URE|URES)?|ERROR(?= \S+\.\w+\b| collecting| at ))\b(?![-_./]\w|[:= ]*0\b)"
    r"|(?:npm (?:ERR!|error)|ELIFECYCLE|panic:|fatal(?: error)?:|Traceback \(most recent|Segmentation fault)"
    r"|(?:\w{1,40}\.){0,5}[A-Z]\w{0,40}(?:Error|Exception)(?::| \[|$)|error(?:\[\w+\])?: |Would reformat)"
    r"|\*\*\* .{0,200}(?:Error \d+|Stop\.)|\berror (?:TS|CS|MSB)\d+|\d: (?:fatal )?error: "
    r"|\b(?i:pass(?:ed)?|success|ok)\"? ?[:=] ?[Ff]alse\b|^Code style issues found",
    re.MULTILINE,
)
_TOOL_PASS = re.compile(r"\b(?:pass(?:ed)?|success|ok)\"? ?[:=] ?true\b|\bno (?:issues|problems) found", re.I)
_VERDICT_NO = re.compile(
    r"(?:fail|reject|block|bloquead|reprovad|falh|changes[ _-]required|needs?[ _-](?:work|fix|chang|rev|rew|impr)"
    r"|not[ _-](?:ready|approved|accepted|done)|n.o (?:aprovad|est. pront|pront))(?!\w*[:= ]+0)"
)
_VERDICT_YES = re.compile(r"(?:pass|approved|aprovad[oa]|ok|lgtm|ready|go)(?![a-z]|[:= ]+\d)")


@dataclass(frozen=True, slots=True)
class Receipt:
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


def read_verdict(text: str) -> Receipt:
    """Read what follows ``Verdict:``. Its first word decides if it can, and the rest is then a comment."""
    opening = re.sub(r"^[\W_]+", "", text[:200]).lower()
    if match := _VERDICT_NO.match(opening):
        return Receipt("fail", match[0])
    if match := _VERDICT_YES.match(opening):
        return Receipt("pass", match[0])
    return read_receipt(text)


def strip_colours(text: str) -> str:
    """The text without a terminal's colour codes, whether they are raw or were escaped on the way."""
    return _COLOUR.sub("", text) if "[" in text else text


@lru_cache(maxsize=1024)
def _read(text: str) -> Receipt:
    text = unicodedata.normalize("NFC", strip_colours(text)).strip()
    if _PLACEHOLDER.fullmatch(text.lower().strip(" .-–—_?!…*`'\"<>[]()")):
        return Receipt("empty", text[:80])
    row = to_signs(text)
    found = _since_last_rerun(row, list(findings(row)))
    first = {says: row.words(start, end) for says, start, end in reversed(found)}
    if "fail" in first:
        return Receipt("fail", first["fail"])
    if mark := _TOOL_FAILURE.search(text):
        return Receipt("fail", text[mark.start() :].partition("\n")[0][:80].strip())
    counted_pass = any(
        says == "pass" and "X" not in row.signs[a:b] and row.signs[a:b] != "P" for says, a, b in found
    )
    only_skips = all("S" in row.signs[a:b] for says, a, b in found if says == "empty")
    if "empty" in first and not counted_pass and not (only_skips and _some_ran(row)):
        return Receipt("empty", first["empty"])
    if words := first.get("pass") or first.get("neither"):
        return Receipt("pass", words)
    return Receipt("pass", mark[0]) if (mark := _TOOL_PASS.search(text)) else Receipt("neither")


def _some_ran(row: SignRow) -> bool:
    """Whether a summary that counts skipped tests has others beside them."""
    counts = [row.words(*match.span()) for match in re.finditer("1", row.signs)]
    return len(set(counts)) > 1 or row.signs.startswith(",P,")


def _since_last_rerun(row: SignRow, found: list[tuple[Says, int, int]]) -> list[tuple[Says, int, int]]:
    """In ``3 failed, now 12 passed`` only the last part counts."""
    turn = max(row.signs.rfind("N"), row.signs.rfind(">"))
    return [finding for finding in found if finding[2] > turn] or found
