"""The forms of a receipt, as patterns over the signs that ``vocabulary`` and ``signs`` define."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from contextkit.evidence.receipts.tokens import SignRow

Says = Literal["fail", "pass", "empty", "neither"]

# What may follow a closing word. A noun may not: "5 failed logins" counts logins.
_ENDS = r"(?=[,:>pqota01%PFESXiruNhc])"
# A count and its word, in either order. Matches do not overlap, so each count is given to one word.
_COUNTS = re.compile(
    rf"""
    X:?[01](?=[PFf]:)                                                    # exitCode: 0 pass: true
    |(?P<after>
        (?:[TrC]|[PSFfEe]T?):[01](?![/o]1|T?[PFfEeS](?!:))  # Failures: 2
        |[PSFfEeTr][01](?=(?:[PSFfEeTr][01])*+[,>p])      # pass 8 fail 1
    )
    |[01u](?:[/o]1|o)?(?:w{{0,2}}T{{1,3}}(?:[op][wT])?|r)?r?             # 2 of 9 checkout tests
        (?:[PS]|[FfEe][FE]?T?){_ENDS}                                    # ... failed
    """,
    re.VERBOSE,
)
_FAILURES = re.compile(
    rf"""
    X[qC:T]{{0,3}}1(?![TPFEfe]) | 1X                   # exit 1; exited with code 2; non-zero exit
    |X(?:q[CT]|C),1(?=,) | Tn(?=,)                     # exited with status (127); the suite never finished
    |T[wi]?[qv]{{1,2}}C:?1 | Tv1(?=,) | [Ff]q?C1       # the command returned code 1
    |(?<=[,:>Ti])[FfR]{_ENDS}(?!:?0)                   # tests failed; lint: failing; NEEDS-WORK
    |(?<=[Ti])(?:[op][wTi]{{1,2}}|w|r|N)[FfR]{_ENDS}   # the test of checkout failed
    |(?<=w)F(?=[,:>pt]|1T|qT) | (?<=r)F{_ENDS} | (?<=i)FT(?=,)           # checkout failed; the run failed
    |(?<=[,:])[Ff]T(?=[,:pi])(?!:0)                    # failing tests: test_sum
    |(?<=[,:])(?:T{{1,2}}r?:?)?E(?=[,>])               # BUILD FAILURE
    |(?<=[,:])T{{1,2}}r?q?E(?=[p:])(?!:0)              # test failures in the cart
    |(?<=[,:])E[por]T | Tr?qE(?=,)                     # falha na compilação; the build ended with errors
    |n(?:Tt?)?PT?(?=[,:>pqtT01])                               # did not pass; not ok 3
    |(?<=,)nT(?=[,:pi]) | TnT(?=,)                     # could not compile; the build does not compile
    |(?<=[,:N])R(?=[Tw])                               # ✗ rounds half up
    """,
    re.VERBOSE,
)
_PASSES = re.compile(
    r"""
    X[qC:T]{0,3}0 | T[wi]?[qv]{1,2}C:?0                # exit 0
    |(?<=[,:>TiNr%])P{1,2}(?=[,:>pqoaiu01%TFfENc])(?!:?0)  # tests pass; OK
    |(?<=w)P(?=[,:>p]) | (?<=Tp)P(?=,) | T[wi]P | (?<=,)P(?=w)         # checkout passed; ✓ rounds half up
    |n[FfE](?=[,p]) | 0T?w{1,2}E(?=,)                                  # no longer fails
    """,
    re.VERBOSE,
)
_NOTHING_RAN = re.compile(
    r"""
    (?<![FfEeS]:)0T{1,2}(?:t?r|(?=[,p])) | (?<=,)0(?:r|tT)              # no tests ran; nothing tested
    |r0(?:T|w?(?=,)|o1) | Tr?:0(?=r?,) | (?<=,)T0(?=,) # collected 0 items; Tests run: 0
    |(?<=[,:T])nrT{0,2}(?=[,pqTwt])                    # not run
    |(?<=,)(?:T{0,2}S|ST{1,2}|ur?T|ur)(?=[,pq])        # tests skipped; sem testes
    """,
    re.VERBOSE,
)
_FORMS: dict[Says, re.Pattern[str]] = {"fail": _FAILURES, "empty": _NOTHING_RAN, "pass": _PASSES}
# A share with no word after it: "passed 7/9", "tests 24/24".
_BARE_SHARE = re.compile(r"(?:[PT]:?|(?<=^,))[01][/o]1T?(?=,)")
_SHARE = re.compile(r"[01][/o]1")
_DESCRIBES = re.compile(r"[cdh]|(?<![Tir])v|a$")
_EXPECTED = re.compile(r"[^,:]{0,8}?(?:h(?![01wi:])|u[wd]|,h,)")
_CONDITIONAL = re.compile(r"[^,:]{0,8}?c")
_REACH = 12


class ReceiptClause(NamedTuple):
    """One thing that a text says: the signs that say it, their words, and where they end.

    ``neither`` stands for a count of no failures, which is a pass unless nothing ran.
    """

    says: Says
    form: str
    words: str
    end: int


def clauses(row: SignRow) -> Iterator[ReceiptClause]:
    """Everything that a text says about a run."""
    signs = row.signs
    counted: set[int] = set()
    for match in _COUNTS.finditer(signs):
        counted.update(range(*match.span()))
        if (says := _count_says(row, match)) and not _is_prose(signs, match):
            yield ReceiptClause(says, match[0], row.words(*match.span()), match.end())
    for match in _BARE_SHARE.finditer(signs):
        short = _falls_short(row, match)
        if not short or match[0][0] == "P":
            yield ReceiptClause("fail" if short else "pass", match[0], row.words(*match.span()), match.end())
    for says, pattern in _FORMS.items():
        for match in pattern.finditer(signs):
            start, end = match.span()
            taken = says != "empty" and start in counted and match[0][0] != "X"
            if taken or _is_prose(signs, match):
                continue
            form, words = match[0], row.words(start, end)
            if form in "RP" and signs[end] == "w" and (words == "OK" or not _is_label(words)):
                continue  # "OK button"
            if form == "E" and signs[start - 1] == "," and not _is_label(words):
                continue  # One item of a list: "covers timeouts and failures".
            if form == "R" and signs[end] == "1" and "0E" in signs[end : end + _REACH]:
                continue  # ESLint puts its cross before a count of warnings too.
            start -= signs[start - 1] in "Tiw"
            yield ReceiptClause(says, signs[start:end], row.words(start, end), end)


def _is_label(word: str) -> bool:
    """Whether a word is written as a verdict that needs no subject, as ``PASS`` and ``✗`` are."""
    return word.isupper() or not word[:1].isalpha()


def _count_says(row: SignRow, match: re.Match[str]) -> Says | None:
    form, words = match[0], row.words(*match.span()).lower()
    some = "1" in form if match["after"] else form[0] == "1"
    if not set(form).isdisjoint("FfEe"):
        return None if re.fullmatch(r"[45]\d\d (?:error|erro)", words) else "fail" if some else "neither"
    if "P" in form:
        none_passed = not some and form[0] == "0" and words[0] != "0"
        if none_passed or (_SHARE.match(form) and _falls_short(row, match)):
            return "fail"
        return "pass" if some else "empty"
    return "empty" if "S" in form and some else None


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
    before = signs[max(start - _REACH, 0) : start]
    if match[0] == "R" and before.endswith("P,"):
        before = before[:-1]
    before = re.split("[,:>N]", before)[-1]
    if before.endswith("T") and match[0].startswith("1F"):
        return False
    if "P" in match[0] and "n" not in match[0]:
        return "c" in before and "T" not in before
    happened = "F" in match[0] or "1T" in match[0]
    conditional = not happened and _CONDITIONAL.match(signs, end)
    return bool(conditional or _DESCRIBES.search(before) or _EXPECTED.match(signs, end))
