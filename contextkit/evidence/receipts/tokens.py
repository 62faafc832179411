"""Turns a text into named tokens, and matches patterns of tokens.

``3 tests failed, 0 skipped`` becomes ``BREAK NUMBER TEST FAILED BREAK ZERO SKIPPED BREAK``. Words get their
tokens from the vocabulary. ``ZERO`` is the figure 0, ``NUMBER`` any other count, ``NAME`` a path, a quotation
or a name from code, and ``BREAK`` either end of a clause. Dates, durations and command options are dropped.
"""

import re
from functools import cache
from typing import NamedTuple

from contextkit.evidence.receipts.vocabulary import ENGLISH, ONLY_PORTUGUESE, PHRASE_STARTS, PORTUGUESE

_TOKEN = re.compile(
    r"""
    (?P<FILLER>ℹ|@?\d{4}-\d\d-\d\d[\w:.+-]*|\d\d?/\d\d?/\d{2,4}|\d+:\d\d[\d:.]*|\(e?s\)
        |\d[\d.,]{0,12}+[ ]?(?:m?s|secs?|seconds?|segundos?|min|m|h)\b|(?<!\S)(?:-k[ ]\w+|--?[a-z][\w=./-]*))
    |(?P<PERCENT>\d[\d.]{0,8}+%)
    |(?P<NUMBER>(?:\d{1,3}(?:[,.]\d{3})+|0x[\da-f]{1,8}|\d++)(?!\w|[.-]\w)|["“']-?\d{1,10}["”'])
    |(?P<NAME>"[^"\n]{1,80}"|“[^”\n]{1,80}”|(?<!\w)'[^'\n]{1,80}'(?!\w))
    |(?P<WORD>https?://\S+|\#\d+|[^\W_][\w\ufffd]*+(?:(?:[./\\'’-]|::|:(?=[a-z]+-))[\w\ufffd]++)*+
        |\$\?|[❌✗✘✖✅✓✔])
    |(?P<COLON>:|(?<!=)=(?![=>]))
    |(?P<SLASH>(?<=\d)[ ]?/[ ]?(?=\d))
    |(?P<ARROW>→|-{1,2}>|=>)
    |(?P<BREAK>[,;|()\[\]{}\n—–!?·•/+&]|\.(?!\w)|(?<!\S)-+(?!\S))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAME = re.compile(r"[./\\_#]|-\d|::|^test[a-z]|^[a-z]+test$")
_LONGEST_PHRASE = 3
# So that `re` can do the matching, a character stands for each token. No other module sees which.
_CHARACTERS = {name: chr(n) for n, name in enumerate({*ENGLISH.values(), *_TOKEN.groupindex, "ZERO"}, 0xC0)}


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compile a regular expression over token names, such as ``NUMBER TEST? [PASSED FAILED]``."""
    return re.compile(re.sub(r"[A-Z]{2,}|\s", lambda name: name[0].strip() and _CHARACTERS[name[0]], source))


class Tokens(NamedTuple):
    """A text's tokens: their names, their places in the text, and the string that a `pattern` searches."""

    text: str
    names: list[str]
    spans: list[tuple[int, int]]
    encoded: str

    def words(self, start: int, end: int) -> str:
        """The text behind some of the tokens."""
        return self.text[self.spans[start][0] : self.spans[end - 1][1]].strip(" ,;:\n")


def tokenise(text: str) -> Tokens:
    """Look up each word, taking the longest phrase first."""
    pieces = list(_TOKEN.finditer(text))
    words = [piece[0].lower().replace("’", "'") for piece in pieces]
    known = ENGLISH if ONLY_PORTUGUESE.isdisjoint(words) else PORTUGUESE
    names, spans, place = ["BREAK"], [(0, 0)], 0
    while place < len(pieces):
        piece, word, length = pieces[place], words[place], 1
        name = str(piece.lastgroup)
        if name == "WORD":
            if word in PHRASE_STARTS:
                lengths = range(min(_LONGEST_PHRASE, len(words) - place), 1, -1)
                length = next((n for n in lengths if " ".join(words[place : place + n]) in known), 1)
            name = _look_up(" ".join(words[place : place + length]), known)
        elif name == "NAME" and text[piece.end() : piece.end() + 1] in ":,}":  # A key or value of JSON.
            name = known.get(word[1:-1], name)
        elif name in ("NUMBER", "PERCENT") and not word.strip("0.,%x\"“”'"):
            name = "ZERO"
        if name != "FILLER" and not name == "BREAK" == names[-1]:
            names.append(name)
            spans.append((piece.start(), pieces[place + length - 1].end()))
        place += length
    names.append("BREAK")
    return Tokens(text, names, [*spans, (len(text), len(text))], "".join(_CHARACTERS[n] for n in names))


def _look_up(word: str, known: dict[str, str]) -> str:
    name = known.get(word) or known.get(word.strip("_").replace("-", " ").replace("_", " "))
    return name or ("NAME" if _NAME.search(word) else "WORD")
