"""Read the verb that opens a clause, and what it asks for."""

from enum import Enum
from functools import cache
from itertools import pairwise

from contextkit.agents.intake.phrases import Words, find, first_words, is_in, pairs, skip, starts, word_at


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
    if starts(words, at, "self_contained"):
        return Form.CHANGE
    named = len(content(rest))
    if find(words[at:], "placeholder") and named <= 2:
        return Form.TARGETLESS
    if kind == "read":
        return Form.READ
    is_vague = kind == "vague" and not any(word in _PLACEHOLDERS or is_number(word) for word in rest)
    inside = content(words[at + 1 : end]) if end - at > 2 and kind != "vague" else []
    return Form.CHANGE if named + len(inside) >= (3 if is_vague else 1) else Form.TARGETLESS


def content(words: Words) -> list[str]:
    """Return the words that name something."""
    return [word for word in words if not is_in(word, "empty")]


def opens_object(words: Words, at: int) -> bool:
    """Tell whether the word at a position can only be the start of an object."""
    word = word_at(words, at)
    return word in _PLACEHOLDERS or is_in(word, "determiner", "pronoun")


def is_number(word: str) -> bool:
    """Tell whether a word is a number, in digits or spelled out."""
    return word.isdecimal() or word in pairs("numbers")


def is_listed_verb(words: Words, at: int) -> bool:
    """Tell whether a verb of the vocabulary starts at a position."""
    return _verb(words, at)[0] not in (None, "idiom")


def _verb(words: Words, at: int) -> tuple[str | None, int]:
    kind = max(_VERB_LISTS, key=lambda name: skip(words, at, name))
    end = skip(words, at, kind)
    return (kind if end > at else None), end


def _is_subject(words: Words, end: int, kind: str) -> bool:
    """Tell whether the supposed verb opens a noun phrase, as in "export button does nothing"."""
    rest = words[end : end + _REACH]
    first, second = word_at(rest, 0), word_at(rest, 1)
    if first == "esta" and (second.endswith("ndo") or is_in(second, "fault")):
        return True
    if kind == "explain" or opens_object(words, end) or is_in(first, "particle", "subordinator"):
        return False
    linked = first in ("de", "do", "da")  # "Troca de senha" is a password change, not an order.
    if linked and kind != "vague" and not any(is_in(w, "determiner") or w in ("pra", "para") for w in rest):
        return True
    noun = linked or kind in ("change_or_noun", "read")
    if noun and is_in(first, "control"):
        return True
    for offset, word in enumerate(rest):
        if starts(rest, offset, "finite") and (noun or offset <= 2) and word not in ("not", "its"):
            return True
        if word == "not" and starts(words, end + offset, "fault"):
            return True
        last = end + offset + 1 == len(words) or is_in(words[end + offset + 1], "preposition")
        if noun and last and is_in(word, "fault") and not word.startswith(("err", "bug", "exce")):
            return True
        if opens_object(rest, offset) or is_in(word, "subordinator", "joiner"):
            break
    return noun and len(words) - end <= (1 if kind == "change_or_noun" else 0)


def _base_form(words: Words, at: int, asked: bool) -> str:
    """Undo an -ing ending after "would you mind", or one slip of the keyboard."""
    word = words[at]
    if asked and word.endswith("ing"):
        stems = (word[:-3], word[:-3] + "e", word[:-4])
        return next((stem for stem in stems if is_listed_verb((stem,), 0)), word)
    is_inflected = word.endswith(("ed", "ing", "s", "ou", "ei", "o"))
    if is_inflected or not 3 <= len(word) <= 20 or _is_function_word(word):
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
    verbs = sorted(first_words("change", "repair", "mend", "read", "explain"))
    return {verb[:i] + verb[i + 1 :]: verb for verb in verbs if len(verb) >= 5 for i in range(1, len(verb))}


def _unlisted_verb(words: Words, at: int, asked: bool) -> bool:
    """Tell from its place alone whether an unknown word is a verb: "vendor the parser"."""
    word, after = words[at], word_at(words, at + 1)
    if not word.isalpha() or len(word) < 4 or _is_function_word(word):
        return False
    if word.endswith(("ed", "ing", "ly", "ou", "ei", "o", "am", "eu", "iu")) or (word[-1] == "s" != word[-2]):
        return False
    if asked and word.endswith(("ar", "ize", "ify")) and after:
        return True
    if after in ("that", "this", "esta", "as", "mais", "aqui", "ai"):
        return False
    if words[at + 1 :] in (("it",), ("them",)):
        return True
    if not opens_object(words, at + 1) or after in _PLACEHOLDERS or at + 2 >= len(words):
        return False
    return asked or not find(words[at + 1 : at + 1 + _REACH], "finite")


def _is_function_word(word: str) -> bool:
    is_grammar = is_in(word, "determiner", "preposition", "subordinator", "finite", "not_before_order")
    return is_grammar or is_in(word, "fault", "empty", "social")
