"""Read the verb that opens a clause, and what it asks for."""

from enum import Enum
from functools import cache
from itertools import pairwise

from contextkit.classification.phrases import Words
from contextkit.classification.vocabulary import pairs, phrases


class Form(Enum):
    """What a clause does."""

    CHANGE = "change"
    TARGETLESS = "targetless"
    READ = "read"
    QUESTION = "question"
    NEGATED = "negated"
    STATEMENT = "statement"


_VERB_LISTS = ("idiom", "explain", "read", "vague", "change", "change_or_noun")
_PLACEHOLDERS = ("_code", "_quote", "_id")
_REACH = 5


def read_order(words: Words, at: int, *, asked: bool) -> Form | None:
    """Return what the verb at a position asks for, or None if no order starts there.

    ``asked`` says that a frame such as "could you" came first, so that the word has to be a verb.
    """
    kind, end = _verb(words, at)
    if kind is None:
        words = (*words[:at], _base_form(words, at, asked), *words[at + 1 :])
        kind, end = _verb(words, at)
    if kind is None and _unlisted_verb(words, at, asked):
        kind, end = "change", at + 1
    if kind is None or kind == "idiom" or (not asked and _is_subject(words, end, kind)):
        return None
    if kind == "explain":
        return Form.QUESTION
    rest = words[end:]
    if phrases("self_contained").starts(words, at):
        return Form.CHANGE
    named = len(content(rest))
    if phrases("placeholder").first(words[at:]) and named <= 2:
        return Form.TARGETLESS
    if kind == "read":
        return Form.READ
    enough = (
        3 if kind == "vague" and not any(word in _PLACEHOLDERS or is_number(word) for word in rest) else 1
    )
    inside = content(words[at + 1 : end]) if end - at > 2 and kind != "vague" else []
    return Form.CHANGE if named + len(inside) >= enough else Form.TARGETLESS


def content(words: Words) -> list[str]:
    """Return the words that name something."""
    return [word for word in words if word not in phrases("empty")]


def opens_object(words: Words, at: int) -> bool:
    """Tell whether the word at a position can only be the start of an object."""
    if at >= len(words):
        return False
    word = words[at]
    return word in _PLACEHOLDERS or word in phrases("determiner") or word in phrases("pronoun")


def is_number(word: str) -> bool:
    """Tell whether a word is a number, in digits or spelled out."""
    return word.isdecimal() or word in pairs("numbers")


def is_listed_verb(words: Words, at: int) -> bool:
    """Tell whether a verb of the vocabulary starts at a position."""
    return _verb(words, at)[0] not in (None, "idiom")


def _verb(words: Words, at: int) -> tuple[str | None, int]:
    kind = max(_VERB_LISTS, key=lambda name: phrases(name).skip(words, at))
    end = phrases(kind).skip(words, at)
    return (kind if end > at else None), end


def _is_subject(words: Words, end: int, kind: str) -> bool:
    """Tell whether the supposed verb opens a noun phrase, as in "export button does nothing"."""
    rest = words[end : end + _REACH]
    if rest[:1] == ("esta",) and rest[1:2] and (rest[1].endswith("ndo") or rest[1] in phrases("fault")):
        return True
    if opens_object(words, end) or (
        rest and (rest[0] in phrases("particle") or rest[0] in phrases("subordinator"))
    ):
        return False
    if kind == "explain":
        return False
    linked = rest[:1] in (("de",), ("do",), ("da",))  # "Troca de senha" is a password change, not an order.
    if (
        linked
        and kind != "vague"
        and not any(w in phrases("determiner") or w in ("pra", "para") for w in rest)
    ):
        return True
    noun = linked or kind in ("change_or_noun", "read")
    if noun and rest[:1] and rest[0] in phrases("control"):
        return True
    for offset, word in enumerate(rest):
        if phrases("finite").starts(rest, offset) and (noun or offset <= 2) and word not in ("not", "its"):
            return True
        if word == "not" and phrases("fault").starts(words, end + offset):
            return True
        last = end + offset + 1 == len(words) or words[end + offset + 1] in phrases("preposition")
        if noun and last and word in phrases("fault") and not word.startswith(("err", "bug", "exce")):
            return True
        if opens_object(rest, offset) or word in phrases("subordinator") or word in phrases("joiner"):
            break
    return noun and len(words) - end <= (1 if kind == "change_or_noun" else 0)


def _base_form(words: Words, at: int, asked: bool) -> str:
    """Undo an -ing ending after "would you mind", or one slip of the keyboard."""
    word = words[at]
    if asked and word.endswith("ing"):
        stems = (word[:-3], word[:-3] + "e", word[:-4])
        return next((stem for stem in stems if is_listed_verb((stem,), 0)), word)
    if (
        not 3 <= len(word) <= 20
        or _is_function_word(word)
        or word.endswith(("ed", "ing", "s", "ou", "ei", "o"))
    ):
        return word
    swapped = (word[:i] + b + a + word[i + 2 :] for i, (a, b) in enumerate(pairwise(word)))
    doubled = (word[:i] + word[i + 1 :] for i, (a, b) in enumerate(pairwise(word)) if a == b)
    for candidate in (*swapped, *doubled):
        if is_listed_verb((candidate,), 0):
            return candidate
    if len(word) >= 5 or asked or opens_object(words, at + 1):
        return _missing_a_letter().get(word, word)
    return word


@cache
def _missing_a_letter() -> dict[str, str]:
    verbs = sorted(
        verb for name in ("change", "repair", "mend", "read", "explain") for verb in phrases(name).first_words
    )
    return {verb[:i] + verb[i + 1 :]: verb for verb in verbs if len(verb) >= 5 for i in range(1, len(verb))}


def _unlisted_verb(words: Words, at: int, asked: bool) -> bool:
    """Tell from its place alone whether an unknown word is a verb: "vendor the parser"."""
    word = words[at]
    if not word.isalpha() or len(word) < 4 or _is_function_word(word):
        return False
    if word.endswith(("ed", "ing", "ly", "ou", "ei", "o", "am", "eu", "iu")) or (word[-1] == "s" != word[-2]):
        return False
    if asked and word.endswith(("ar", "ize", "ify")) and at + 1 < len(words):
        return True
    if words[at + 1 : at + 2] in (("that",), ("this",), ("esta",), ("as",), ("mais",), ("aqui",), ("ai",)):
        return False
    if words[at + 1 :] in (("it",), ("them",)):
        return True
    if not opens_object(words, at + 1) or words[at + 1] in _PLACEHOLDERS or at + 2 >= len(words):
        return False
    return asked or not phrases("finite").first(words[at + 1 : at + 1 + _REACH])


def _is_function_word(word: str) -> bool:
    lists = (
        "determiner",
        "preposition",
        "subordinator",
        "finite",
        "fault",
        "empty",
        "social",
        "not_before_order",
    )
    return any(word in phrases(name) for name in lists)
