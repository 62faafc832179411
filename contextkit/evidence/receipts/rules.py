"""The rules that find what a text says about a run. `vocabulary` lists the words behind each token.

The text is read from left to right. At each place the first rule that fits takes its tokens, so no word
counts twice. What it took is dropped if it only describes what was tested.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from contextkit.evidence.receipts.tokens import Tokens, pattern

Says = Literal["fail", "pass", "empty", "neither"]


class _Rule(NamedTuple):
    """Tokens that say something, with an example that a test checks.

    ``[A B]`` is either token, and the rest is as in a regular expression. The tokens must stand just
    ``after`` one of some others, and just ``before`` one pattern but ``not_before`` another.
    A rule ``by`` a code, count or share says what its figures do.
    """

    says: Says | Literal["by code", "by count", "by share"]
    example: str
    tokens: str
    after: str = ""
    before: str = ""
    not_before: str = ""
    is_label: bool = False
    """Whether it counts only in capitals or as a symbol, as ``FAILURE`` and ``✗`` need no subject."""


NO = "ZERO NONE"
COUNT = f"[NUMBER {NO}]"
SHARE = f"{COUNT} [SLASH OF] NUMBER"
A_ZERO = f"COLON? [{NO}]"
FAILS = "[FAILED FAILING REJECTED]"
FAULT = "FAILED FAILING ERROR VIOLATION"
OUTCOME = f"PASSED SKIPPED {FAULT}"
TALLY = f"[TEST RAN {OUTCOME}] {COUNT}"
# What may follow an outcome. A noun may not: "5 failed logins" counts logins.
NO_NOUN = "[^ WORD TEST SHOWS DESCRIBES NOT CODE SLASH FAILING VIOLATION REJECTED]"
EXIT_CODE = """(EXIT [WITH CODE COLON TEST]{0,3} | EXIT (WITH [CODE TEST] | CODE) BREAK (?= . BREAK)
    | TEST [WORD NAME]? [WITH SHOWS]{1,2} CODE COLON? | [FAILED FAILING] WITH? CODE)"""

RULES = (
    # Exit codes.
    _Rule("by code", "exited with code 2", f"{EXIT_CODE} {COUNT}",
          not_before=f"(?<= NUMBER) [TEST PASSED {FAULT}] [^ COLON]"),
    _Rule("fail", "the command returned 1", "TEST SHOWS NUMBER (?= BREAK) | NUMBER EXIT"),
    # Counts.
    _Rule("empty", "Tests run: 0", f"TEST RAN? COLON? [{NO}]", before="RAN? BREAK"),
    _Rule("empty", "collected 0 items", f"RAN [{NO}] (TEST | OF NUMBER | WORD? (?= BREAK))"),
    _Rule("neither", "✖ 2 problems (0 errors, 2 warnings)", "REJECTED NUMBER WORD BREAK ZERO ERROR"),
    _Rule("by share", "passed 7/9", f"([PASSED TEST] COLON? | (?<= ^ BREAK)) {SHARE} TEST?", before="BREAK"),
    _Rule("by count", "Failures: 2",
          f"([{OUTCOME}] TEST? | [TEST RAN CODE] (?= COLON . TEST? [{OUTCOME}])) COLON {COUNT}",
          not_before=f"[SLASH OF] NUMBER | TEST? [{OUTCOME}] [^ COLON]"),
    _Rule("by count", "pass 8 fail 1", TALLY, before=f"({TALLY}){{0,20}} [BREAK ARROW IN]"),
    _Rule("by count", "2 of 9 checkout tests failed",
          f"({SHARE} | [NUMBER WITHOUT {NO}] OF?) (WORD{{0,2}} TEST{{1,3}} ([OF IN] [WORD TEST])? | RAN)? "
          f"RAN? (PASSED | SKIPPED | [{FAULT}] [FAILED ERROR]? TEST?)", before=NO_NOUN),
    # Failures.
    _Rule("fail", "lint: failing", FAILS,
          after="BREAK COLON ARROW TEST NAME RAN", before=NO_NOUN, not_before=A_ZERO),
    _Rule("fail", "the test of checkout fails", f"([OF IN] [WORD TEST NAME]{{1,2}} | [WORD RAN NOW]) {FAILS}",
          after="TEST NAME", before=NO_NOUN, not_before=A_ZERO),
    _Rule("fail", "checkout failed", "FAILED",
          after="WORD", before="[BREAK COLON ARROW IN TO] | [NUMBER WITH] TEST"),
    _Rule("fail", "failing tests: test_sum", "[FAILED FAILING] TEST",
          after="BREAK COLON NAME", before="[BREAK COLON IN NAME]"),
    _Rule("fail", "the build ended with errors", "TEST{1,2} RAN? [COLON WITH]? ERROR",
          after="BREAK COLON NAME", before="[BREAK COLON ARROW IN]", not_before=A_ZERO),
    _Rule("fail", "error in the build", "ERROR [IN OF RAN] TEST", after="BREAK COLON"),
    _Rule("fail", "staging: error", "ERROR", after="COLON", before="[BREAK ARROW]"),
    _Rule("fail", "FAILURE", "ERROR", after="BREAK", before="[BREAK ARROW]", is_label=True),
    _Rule("fail", "✗ rounds up", "REJECTED", after="BREAK COLON NOW", before="[TEST WORD]", is_label=True),
    _Rule("fail", "approved and rejected", "PASSED BREAK REJECTED", before=NO_NOUN, not_before="NUMBER"),
    _Rule("fail", "did not pass", "NOT (TEST TO?)? PASSED TEST?",
          before=f"[BREAK COLON ARROW IN WITH TO TEST NUMBER {NO}]"),
    _Rule("fail", "could not compile", "NOT TEST | (?<= TEST) NOT",
          after="BREAK TEST", before="[BREAK COLON IN NAME]"),
    # Runs of nothing.
    _Rule("empty", "no tests ran", f"[{NO}] TEST{{1,2}} (TO? RAN | (?= [BREAK IN]))"),
    _Rule("empty", "nothing to test", f"[{NO}] (RAN | TO TEST)", after="BREAK"),
    _Rule("empty", "not run", "NOT RAN TEST{0,2}",
          after="BREAK COLON TEST", before="[BREAK IN WITH TO TEST WORD]"),
    _Rule("empty", "tests skipped", "TEST{0,2} SKIPPED TEST{0,2} | WITHOUT (RAN TEST? | TEST)",
          after="BREAK", before="[BREAK IN WITH]"),
    # Passes.
    _Rule("pass", "tests pass", "PASSED{1,2}", after="BREAK COLON ARROW TEST NAME NOW RAN PERCENT",
          before="[^ WORD SHOWS DESCRIBES NOT CODE TO EXPECTED]", not_before=A_ZERO),
    _Rule("pass", "checkout passed", "[WORD NAME IN] PASSED",
          before="[BREAK COLON ARROW IN AFTER]", not_before=f"COLON {COUNT}"),
    _Rule("pass", "no longer fails", f"NOT [FAILED FAILING ERROR] | [{NO}] TEST? WORD{{1,2}} ERROR",
          before="[BREAK IN]"),
)  # fmt: skip
_ANY_RULE = "|".join(
    (f"(?<= [{rule.after}])" if rule.after else "")
    + f"(?: {rule.tokens})"
    + (f"(?= {rule.before})" if rule.before else "")
    + (f"(?! {rule.not_before})" if rule.not_before else "")
    + f"(?P<r{place}>)"  # Tells which rule it was.
    for place, rule in enumerate(RULES)
)
_REACH = 12
"""How many tokens around a clause are looked at."""


class ReceiptClause(NamedTuple):
    """One thing that a text says. ``neither`` is a count of no failures: a pass, unless nothing ran."""

    says: Says
    rule: _Rule
    names: list[str]
    words: str
    end: int


def clauses(tokens: Tokens) -> Iterator[ReceiptClause]:
    """Everything that a text says about a run."""
    for match in pattern(_ANY_RULE).finditer(tokens.encoded):
        rule, (start, end) = RULES[int(str(match.lastgroup)[1:])], match.span()
        words = tokens.words(start, end)
        if rule.is_label and words[0].isalpha() and not words.isupper():
            continue
        if (says := _says(rule, tokens, start, end)) and not _is_description(tokens, start, end):
            is_count = rule.says in ("by count", "by share")
            if not is_count and tokens.names[start - 1] in ("TEST", "NAME", "WORD"):
                start -= 1  # Its subject.
            yield ReceiptClause(says, rule, tokens.names[start:end], tokens.words(start, end), end)


def _says(rule: _Rule, tokens: Tokens, start: int, end: int) -> Says | None:
    names = tokens.names[start:end]
    if rule.says == "by code":
        return "fail" if names[-1] == "NUMBER" else "pass"
    if rule.says not in ("by count", "by share"):
        return rule.says
    count = next(name for name in names if name in ("NUMBER", "ZERO", "NONE", "WITHOUT"))
    if any(name in names for name in FAULT.split()):
        is_http_status = re.fullmatch(r"[45]\d\d error?", tokens.words(start, end).lower())
        return None if is_http_status else "fail" if count == "NUMBER" else "neither"
    if "PASSED" in names:
        if names[0] == "NONE" or _falls_short(tokens, start, end):
            return "fail"
        return "pass" if count == "NUMBER" else "empty"
    if rule.says == "by share":
        return None if _falls_short(tokens, start, end) else "pass"
    return "empty" if "SKIPPED" in names and count == "NUMBER" else None


def _falls_short(tokens: Tokens, start: int, end: int) -> bool:
    """Whether ``10/12 passed`` leaves tests that neither passed nor were skipped."""

    def number(place: int) -> int:
        return int(re.sub(r"\D", "", tokens.words(place, place + 1))[:18] or 0)

    if not (share := pattern(SHARE).search(tokens.encoded, start, end)):
        return False
    skips = pattern("NUMBER SKIPPED").search(tokens.encoded, end, end + _REACH)
    return number(share.start()) + (number(skips.start()) if skips else 0) < number(share.end() - 1)


def _is_description(tokens: Tokens, start: int, end: int) -> bool:
    """Whether a clause tells what was tested, or what used to be: ``fails when the cart is empty``."""
    encoded, names = tokens.encoded, tokens.names[start:end]
    lead_in = next(pattern("[^ BREAK COLON ARROW NOW]* $").finditer(encoded, max(start - _REACH, 0), start))
    before = tokens.names[lead_in.start() : start]
    if before[-1:] == ["TEST"] and names[:2] == ["NUMBER", "FAILED"]:
        return False
    if "PASSED" in names and {"NOT", "REJECTED"}.isdisjoint(names):
        return "IF" in before and "TEST" not in before
    if pattern("[IF DESCRIBES EXPECTED] | (?<! [TEST NAME RAN]) SHOWS | AFTER $").search(lead_in[0]):
        return True
    intended = f"EXPECTED [^ NUMBER {NO} WORD NAME COLON] | WITHOUT [WORD DESCRIBES] | BREAK EXPECTED BREAK"
    happened = pattern("FAILED | NUMBER TEST").search(encoded, start, end)
    ending = intended if happened else f"{intended} | IF"
    return bool(pattern(f"[^ BREAK COLON]{{0,8}}? ({ending})").match(encoded, end))
