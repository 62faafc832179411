"""Turns a text into a row of signs, one for each word, on which a form is a short regular expression.

``3 tests failed, 0 skipped`` becomes ``1TF,0S``. Beside the signs of the vocabulary, ``0`` and ``1`` stand
for zero and any other count, ``%`` for a percentage, ``i`` for a path, a quotation or a name from code, ``:``
for a colon or an equals sign, ``/`` for a slash between counts, ``>`` for an arrow and ``,`` for the end of a
clause. Dates, durations and command options are dropped.
"""

import re
from typing import NamedTuple

from contextkit.evidence.receipts.vocabulary import ENGLISH, ONLY_PORTUGUESE, PHRASE_STARTS, PORTUGUESE

_TOKEN = re.compile(
    r"""
    (?P<dropped>ℹ|@?\d{4}-\d\d-\d\d[\w:.+-]*|\d\d?/\d\d?/\d{2,4}|\d+:\d\d[\d:.]*|\(e?s\)
        |\d[\d.,]{0,12}+[ ]?(?:m?s|secs?|seconds?|segundos?|min|m|h)\b|(?<!\S)(?:-k[ ]\w+|--?[a-z][\w=./-]*))
    |(?P<share>\d[\d.]{0,8}+%)
    |(?P<count>(?:\d{1,3}(?:[,.]\d{3})+|0x[\da-f]{1,8}|\d++)(?!\w|[.-]\w)|["“']-?\d{1,10}["”'])
    |(?P<quoted>"[^"\n]{1,80}"|“[^”\n]{1,80}”|(?<!\w)'[^'\n]{1,80}'(?!\w))
    |(?P<word>https?://\S+|\#\d+|[^\W_][\w\ufffd]*+(?:(?:[./\\'’-]|::|:(?=[a-z]+-))[\w\ufffd]++)*+
        |\$\?|[❌✗✘✖✅✓✔])
    |(?P<colon>:|(?<!=)=(?![=>]))
    |(?P<slash>(?<=\d)[ ]?/[ ]?(?=\d))
    |(?P<arrow>→|-{1,2}>|=>)
    |(?P<stop>[,;|()\[\]{}\n—–!?·•/+&]|\.(?!\w)|(?<!\S)-+(?!\S))
    """,
    re.VERBOSE | re.IGNORECASE,
)
_NAME = re.compile(r"[./\\_#]|-\d|::|^test[a-z]|^[a-z]+test$")
_MARKS = {"colon": ":", "slash": "/", "arrow": ">", "stop": ",", "quoted": "i", "dropped": "-"}
_LONGEST_PHRASE = 3


class SignRow(NamedTuple):
    """A text's signs, with a ``,`` added at each end, and the part of the text that each stands for."""

    text: str
    signs: str
    spans: list[tuple[int, int]]

    def words(self, start: int, end: int) -> str:
        """The text behind some of the signs."""
        return self.text[self.spans[start][0] : self.spans[end - 1][1]].strip(" ,;:\n")


def to_signs(text: str) -> SignRow:
    """Look up each word, taking the longest phrase first."""
    tokens = list(_TOKEN.finditer(text))
    words = [token[0].lower().replace("’", "'") for token in tokens]
    known = ENGLISH if ONLY_PORTUGUESE.isdisjoint(words) else PORTUGUESE
    signs, spans, place = [","], [(0, 0)], 0
    while place < len(tokens):
        token, word, length = tokens[place], words[place], 1
        if token.lastgroup == "word":
            if word in PHRASE_STARTS:
                lengths = range(min(_LONGEST_PHRASE, len(words) - place), 1, -1)
                length = next((n for n in lengths if " ".join(words[place : place + n]) in known), 1)
            sign = _word_sign(" ".join(words[place : place + length]), known)
        elif token.lastgroup == "quoted":
            sign = known.get(word[1:-1], "i") if text[token.end() : token.end() + 1] in ":,}" else "i"
        else:
            sign = _MARKS.get(token.lastgroup or "") or ("1" if word.strip("0.,%x\"“”'") else "0")
            sign = "%" if token.lastgroup == "share" and sign == "1" else sign
        if sign != "-" and not sign == "," == signs[-1]:
            signs.append(sign)
            spans.append((token.start(), tokens[place + length - 1].end()))
        place += length
    return SignRow(text, "".join(signs) + ",", [*spans, (len(text), len(text))])


def _word_sign(word: str, known: dict[str, str]) -> str:
    sign = known.get(word) or known.get(word.strip("_").replace("-", " ").replace("_", " "))
    return sign or ("i" if _NAME.search(word) else "w")
