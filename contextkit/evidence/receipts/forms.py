"""The forms of a receipt, as patterns over the signs that ``vocabulary`` and ``signs`` define."""

import re
from collections.abc import Iterator
from typing import Literal

from contextkit.evidence.receipts.signs import SignRow

Says = Literal["fail", "pass", "empty", "neither"]

# What may follow a closing word. A noun may not: "5 failed logins" counts logins.
_ENDS = r"(?=[,:>pqota01%PFESiruNhc])"
# A count and its word, in either order. Matches do not overlap, so each count is given to one word.
_COUNTS = re.compile(
    r"(?P<after>(?:[TrC]|[PSFfEe]T?):[01](?![/o]1|T?[PFfEeS](?!:)(?![01][,PSFfEeT]))"
    r"|(?<![01])(?<![01]T)[PSFfEeTr][01](?=(?:[PSFfEeTr][01])*+[,>pw]))"
    rf"|(?P<before>[01u](?:[/o]1)?(?:w{{0,2}}T{{1,3}}(?:[op][wT])?|r)?r?(?:[PS]|[FfEe][FE]?T?){_ENDS})"
)
_FAILURES = re.compile(
    rf"""
    X[qC:T]{{0,3}}1(?![TPFEfe])                 # exit 1; exited with code 2
    |T[wi]?[qv]{{1,2}}C:?1 | 1X | [Ff]qC1       # command ended with code 1; non-zero exit
    |(?<=[,:>Ti])(?:[Ff]|R){_ENDS}(?![:]?0)     # tests failed; lint: failing; NEEDS-WORK
    |(?<=[Ti])(?:[op][wTi]{{1,2}}|w|r|N)[FfR]{_ENDS}  # the test of checkout failed
    |(?<=w)F(?=[,:>pt]) | (?<=r)F{_ENDS}        # checkout failed; the run failed
    |(?<=[,:])[Ff]T(?=[,:pi])(?!:0)             # failing tests: test_sum
    |(?<=[,:])(?:T{{1,2}}r?:?)?E(?=[,>])        # BUILD FAILURE
    |(?<=[,:])T{{1,2}}r?q?E(?=[p:])(?!:0)       # test failures in cart
    |(?<=[,:])E[po]T | Tr?qE(?=,)               # falha nos testes; the build ended with errors
    |(?<![0u])nPT?(?=[,:>pqtT01])               # did not pass; not ok 3
    |nT(?=[,:pi])(?<=,nT) | TnT(?=,)            # could not compile; the build does not compile
    |(?<=[,:N])R(?=[Tiw]) (?#mark)              # ✗ rounds half up
    """,
    re.VERBOSE,
)
_PASSES = re.compile(
    r"""
    X[qC:T]{0,3}0 | T[wi]?[qv]{1,2}C:?0
    |(?<=[,:>TiNr%])P{1,2}(?=[,:>pqoaiu01%TFfEN])(?!:?0)
    |(?<=w)P(?=[,:>p]) | (?<=,)P(?=w)(?#mark) | T[wi]P
    |n[Ff]
    """,
    re.VERBOSE,
)
_NOTHING_RAN = re.compile(
    r"""
    0T{1,2}(?:t?r|p?(?=[,:])|p) | (?<=,)0r | r0(?:T|w(?=,)|o1|(?=,)) | T{1,2}r?:0(?=r?,) | (?<=,)T0(?=,)
    |(?<=[,:T])n(?:r|rT{1,2})(?=[,pqTwt]) | (?<=,)(?:T{0,2}S|ST{1,2}|ur?T|ur)(?=,)
    """,
    re.VERBOSE,
)
_DESCRIBES = re.compile(r"[cdh]|(?<![Tir])v|a$")
_DESCRIBED = re.compile(r"[^,]{0,8}?(?:[ch]|u[wd])|[^,]{0,8},h,")
_SHARE = re.compile(r"[01][/o]1(?:T{0,2}P)")
_SHARE_AFTER = re.compile(r"(?:P:?|T:?)[01][/o]1T?(?=,)")
_REACH = 12


def findings(row: SignRow) -> Iterator[tuple[Says, int, int]]:
    """Everything that a text says, each with its place among the signs."""
    signs = row.signs
    counted: set[int] = set()
    for match in _COUNTS.finditer(signs):
        counted.update(range(*match.span()))
        if (says := _count_says(row, match)) and not _is_prose(signs, match):
            yield says, *match.span()
    for match in _SHARE_AFTER.finditer(signs):
        if _falls_short(row, match) and signs[match.start()] == "P":
            yield "fail", *match.span()
        elif not _falls_short(row, match):
            yield "pass", *match.span()
    forms: tuple[tuple[Says, re.Pattern[str]], ...] = (
        ("fail", _FAILURES),
        ("empty", _NOTHING_RAN),
        ("pass", _PASSES),
    )
    for said, pattern in forms:
        for match in pattern.finditer(signs):
            start, end = match.span()
            if (said != "empty" and end - 1 in counted and signs[end - 1] not in "01") or _is_prose(
                signs, match
            ):
                continue
            if match[0] in "RP" and signs[end] == "w" and not _is_mark(row.words(start, end)):
                continue
            yield said, start - (signs[start - 1] in "Tiw"), end


def _is_mark(word: str) -> bool:
    """Whether a verdict stands as a label before other words, as ``PASS`` and ``✗`` do."""
    return word.isupper() or not word[:1].isalpha()


def _count_says(row: SignRow, match: re.Match[str]) -> Says | None:
    form = match[0]
    some = "1" in form if match["after"] else form[0] == "1"
    if not set(form).isdisjoint("FfEe"):
        if some and form[-1] == "E" and _is_http_error(row, match):
            return None
        return "fail" if some else "neither"
    if "P" in form:
        if _SHARE.match(form) and _falls_short(row, match):
            return "fail"
        return "pass" if some else "empty"
    return "empty" if "S" in form and some else None


def _is_http_error(row: SignRow, match: re.Match[str]) -> bool:
    """``404 error`` is one error, and no count of them."""
    return re.fullmatch(r"[45]\d\d (?:error|erro|failure)", row.words(*match.span()).lower()) is not None


def _falls_short(row: SignRow, match: re.Match[str]) -> bool:
    """Whether ``10/12 passed`` leaves tests that neither passed nor were skipped."""

    def number(place: int) -> int:
        return int(re.sub(r"\D", "", row.words(place, place + 1))[:18] or 0)

    first = match.start() + min(place for place, sign in enumerate(match[0]) if sign in "01")
    skipped = row.signs.find("1S", match.end(), match.end() + _REACH)
    return number(first) + (number(skipped) if skipped > 0 else 0) < number(first + 2)


def _is_prose(signs: str, match: re.Match[str]) -> bool:
    """Whether the clause describes what was tested, or what used to be."""
    start, end = match.span()
    before = re.split("[,:>N]", signs[max(start - _REACH, 0) : start])[-1]
    if "P" in match[0] and "n" not in match[0]:
        return "c" in before and "T" not in before
    return bool(_DESCRIBES.search(before) or _DESCRIBED.match(signs, end))
