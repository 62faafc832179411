"""Load the lists of phrases under ``words/``, and match them against whole words.

Each file maps a name to phrases separated by commas. Lists of one name are joined across files and languages,
because people mix English and Portuguese in one request. A function takes the lists by name.

A phrase is a row of slots, separated by spaces:

=========  ==================================================
``a|b``    either word
``migra*`` any word that starts so
``mudar+`` a regular Portuguese verb, as infinitive or order
``@name``  any phrase of another list
``a?``     a slot that may be absent
``~``      up to four words of the same clause
``#``      a number in digits
``^ $``    the start and the end of a clause
=========  ==================================================

Nothing repeats without a bound, so the time of a search is linear in the length of the text.
"""

import tomllib
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cache, lru_cache
from importlib.resources import files

Words = tuple[str, ...]

MARKS = frozenset({".", "?", ",", ":", "_item"})
_GAP = 4


@cache
def sources() -> dict[str, list[str]]:
    """Return the phrases of every list, as written."""
    lists: dict[str, list[str]] = defaultdict(list)
    for file in sorted(files(__package__).joinpath("words").iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml"):
            for name, text in tomllib.loads(file.read_text(encoding="utf-8")).items():
                lists[name] += [phrase.strip() for phrase in text.split(",") if phrase.strip()]
    return dict(lists)


@cache
def pairs(name: str) -> dict[str, tuple[str, ...]]:
    """Return a list of ``word|word = replacement`` entries as a mapping."""
    entries = (entry.partition("=") for entry in sources()[name])
    return {word: tuple(new.split()) for old, _, new in entries for word in old.strip().split("|")}


def word_at(words: Words, at: int) -> str:
    """Return the word at a position, or an empty one past the end."""
    return words[at] if at < len(words) else ""


def split(words: Words, marks: Container[str]) -> Iterator[tuple[Words, str]]:
    """Yield the words between these marks, even if there are none, with the mark that ends them."""
    start = 0
    for at, word in enumerate((*words, "")):
        if not word or word in marks:
            yield words[start:at], word
            start = at + 1


@lru_cache(maxsize=2**14)
def is_in(word: str, *names: str) -> bool:
    """Tell whether a word is a phrase on its own."""
    return starts((word,), 0, *names)


def starts(words: Words, at: int, *names: str) -> bool:
    """Tell whether a phrase starts at a position."""
    return skip(words, at, *names) > at


def skip(words: Words, at: int, *names: str) -> int:
    """Return the end of the longest phrase that starts at a position, or that position if none does."""
    found = ends(words, at, *names)
    return max(found) if found else at


def find(words: Words, *names: str) -> str | None:
    """Return the first match."""
    return next((" ".join(words[start:end]) for start, end in spans(words, *names)), None)


def find_all(words: Words, name: str) -> list[str]:
    """Return each distinct match, in the order of the text."""
    return list(dict.fromkeys(" ".join(words[start:end]) for start, end in spans(words, name)))


def spans(words: Words, *names: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each match, longest first and without overlaps."""
    by_word, others = _index(*names)
    end = 0
    for at, word in enumerate(words):
        if at >= end and (others or word in by_word) and (end := skip(words, at, *names)) > at:
            yield at, end


def ends(words: Words, at: int, *names: str) -> set[int]:
    """Return the end of every phrase that starts at a position."""
    found: set[int] = set()
    if at >= len(words):
        return found
    by_word, others = _index(*names)
    for slots in (*by_word.get(words[at], ()), *others):
        positions = slots[0].ends(words, at)
        for slot in slots[1:]:
            if not positions:
                break
            positions = {end for start in positions for end in slot.ends(words, start)}
        found |= positions
    return found


def first_words(*names: str) -> list[str]:
    """Return the plain words that a phrase can start with."""
    return list(_index(*names)[0])


class _Slot:
    def __init__(self, text: str) -> None:
        choices = text.removesuffix("?").split("|")
        self.optional = text.endswith("?") or text == "~"
        self.lists = [choice[1:] for choice in choices if choice.startswith("@")]
        self.prefixes = tuple(choice[:-1] for choice in choices if choice.endswith("*"))
        self.words = {choice for choice in choices if choice[0] != "@" and choice[-1] not in "*+"}
        self.words.update(*(_conjugate(choice[:-1]) for choice in choices if choice.endswith("+")))

    def ends(self, words: Words, at: int) -> set[int]:
        """Return where the text goes on when this slot starts at a position."""
        found = {at} if self.optional else set()
        closed = at >= len(words) or words[at] in MARKS
        if ("$" in self.words and closed) or ("^" in self.words and (at == 0 or words[at - 1] in MARKS)):
            found.add(at)
        if closed:
            return found
        if "~" in self.words:
            gap, _ = next(split(words[at : at + _GAP], MARKS))
            found.update(range(at, at + len(gap) + 1))
        word = words[at]
        if word in self.words or word.startswith(self.prefixes) or ("#" in self.words and word.isdecimal()):
            found.add(at + 1)
        return found | ends(words, at, *self.lists) if self.lists else found


_slot = cache(_Slot)


@cache
def _index(*names: str) -> tuple[dict[str, list[list[_Slot]]], list[list[_Slot]]]:
    """Return the phrases of some lists by first word, and those that start with no plain word."""
    by_word, others = defaultdict(list), []
    for source in (source for name in names for source in sources()[name]):
        slots = [_slot(text) for text in source.split()]
        first = slots[0]
        if first.prefixes or first.lists or first.optional or first.words & {"#", "^", "$"}:
            others.append(slots)
        else:
            for word in first.words:
                by_word[word].append(slots)
    return by_word, others


def _conjugate(infinitive: str) -> set[str]:
    """Return the infinitive with the informal and the formal order: trocar, troca, troque."""
    stem = infinitive[:-2]
    if infinitive.endswith("ar"):
        hard = {"c": stem[:-1] + "qu", "g": stem + "u"}.get(stem[-1], stem)
        return {infinitive, stem + "a", stem + "e", hard + "e"}
    soft = stem[:-1] + "j" if stem.endswith("g") else stem
    return {infinitive, stem + ("i" if stem.endswith("u") else "e"), soft + "a"}
