"""Turn a request into plain words and punctuation marks.

Quoted text, code and ids each become one placeholder, so that what a request mentions is not taken for
what it says: ``Rename the "Outage" tab`` reports no outage.
"""

import re
import unicodedata
from collections.abc import Iterator

from contextkit.agents.intake.phrases import Words, is_in, pairs

_QUOTED = re.compile(r"\"[^\"\n]{1,200}\"|(?<!\w)'[^'\n]{1,120}'(?!\w)")
_INLINE_CODE = re.compile(r"`[^`\n]{1,200}`")
_BULLET = re.compile(r"^[ \t]{0,8}(?:[-*•]|\d{1,2}[.)-]|[a-h]\))[ \t]|(?<!\S)\(?\d{1,2}\)(?= )", re.MULTILINE)
_NUMBERED = re.compile(r"(?<!\S)\d{1,2}\.(?= )")
_THOUSANDS = re.compile(r"(?<=\d)[,.](?=\d{3}\b)")
_CHUNK = re.compile(r"[\n,;!?]|[^\s,;!?]+")
_CODE = re.compile(r"[a-z][A-Z]|\w_\w|[A-Za-z]\.[A-Za-z]|\w\(|^[./][A-Za-z]|^--\w|\w/$|/\w{1,40}/")
_WORD = re.compile(r"[^\W_]+")
_STRETCHED = re.compile(r"([a-z])\1\1+")
_ID = re.compile(r"(?<![A-Za-z0-9])(WF|BIZ|OP|ADR|BATCH|T)-([0-9]{3,6})(?![0-9])", re.IGNORECASE)
_SIGNS = str.maketrans(
    {"’": "'", "‘": "'", "´": "'", "“": '"', "”": '"', "—": " - ", "–": " - ", "→": " -> ", "\r": "\n"}
)
_MARKS = {"\n": ".", ";": ".", "!": ".", "?": "?", ",": ",", "-": ",", "--": ",", "+": ",", "/": ","}
_SYMBOLS = {"&": "and", "->": "then", "=>": "then"}


def read_words(text: str) -> Words:
    """Return the words of a request: lower case, without accents, with abbreviations spelled out."""
    text = unicodedata.normalize("NFC", text.translate(_SIGNS)).strip()
    if _QUOTED.fullmatch(text):
        text = text[1:-1]
    text = "\n_code\n".join(text.split("```")[::2])
    text = _QUOTED.sub(" _quote ", _INLINE_CODE.sub(" _code ", text))
    if {"1.", "2."} <= set(_NUMBERED.findall(text)):
        text = _NUMBERED.sub(" _item ", text)
    text = _THOUSANDS.sub("", _BULLET.sub(" _item ", text))
    return tuple(word for chunk in _CHUNK.findall(text) for word in _read_chunk(chunk))


def cited_ids(text: str) -> list[str]:
    """Return the ids that a request cites, in upper case and without repeats."""
    return list(dict.fromkeys(match[0].upper() for match in _ID.finditer(text)))


def topic_words(text: str) -> frozenset[str]:
    """Return the stems of the words that say what a request or a title is about."""
    words = _WORD.findall(_fold(_ID.sub(" ", text)).replace("'", ""))
    return frozenset(_stem(word) for word in words if len(word) > 1 and not is_in(word, "no_topic"))


def is_portuguese(words: Words) -> bool:
    """Tell whether common Portuguese words outnumber English ones."""
    return sum(is_in(word, "portuguese") - is_in(word, "english") for word in words) > 0


def _read_chunk(chunk: str) -> Iterator[str]:
    if chunk in _MARKS or chunk in _SYMBOLS:
        yield (_MARKS | _SYMBOLS)[chunk]
        return
    core = chunk.rstrip(".:)]\"'*").lstrip("([\"'*")
    plain = _fold(core).replace("'", "")
    if core in ("_quote", "_code", "_item"):
        yield core
    elif _ID.match(core):
        yield "_id"
    elif chunk.endswith(("Error:", "Exception:")):
        yield from ("_error", "_code")
    elif plain in pairs("spelling"):
        yield from pairs("spelling")[plain]
    elif core.lower() == "é":  # Without its accent, "is" would read as "and".
        yield "eh"
    elif _CODE.search(core) and not is_in(plain.removesuffix(".js"), "technology"):
        yield "_code"
    else:
        yield from _WORD.findall(_STRETCHED.sub(r"\1", plain.removesuffix(".js")))
    if chunk[-1] in ".:" and plain not in ("e.g", "i.e", "vs", "ex"):
        yield "," if chunk.endswith("..") else chunk[-1]


def _fold(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c))


def _stem(word: str) -> str:
    for ending in ("ing", "ies", "ed", "es", "s", "e", "y"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)
    return word
