"""Match lists of phrases against whole words.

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

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

Words = tuple[str, ...]

MARKS = frozenset({".", "?", ",", ":", "_item"})
_GAP = 4


@dataclass(frozen=True)
class _Slot:
    words: frozenset[str]
    prefixes: tuple[str, ...]
    lists: tuple["Phrases", ...]
    optional: bool

    def ends(self, words: Words, at: int) -> set[int]:
        """Return where the text goes on when this slot starts at a position."""
        ends = {at} if self.optional else set()
        closed = at >= len(words) or words[at] in MARKS
        if ("$" in self.words and closed) or ("^" in self.words and (at == 0 or words[at - 1] in MARKS)):
            ends.add(at)
        if closed:
            return ends
        if "~" in self.words:
            for end in range(at, min(at + _GAP, len(words))):
                if words[end] in MARKS:
                    break
                ends.add(end + 1)
        word = words[at]
        if word in self.words or word.startswith(self.prefixes) or ("#" in self.words and word.isdecimal()):
            ends.add(at + 1)
        for phrases in self.lists:
            ends |= phrases.ends(words, at)
        return ends


class Phrases:
    """A list of phrases, indexed by first word. ``resolve`` gives the list that an ``@name`` stands for."""

    def __init__(self, sources: Iterable[str], resolve: Callable[[str], "Phrases"]) -> None:
        self._by_word: dict[str, list[list[_Slot]]] = defaultdict(list)
        self._others: list[list[_Slot]] = []
        for source in sources:
            slots = [_slot(text, resolve) for text in source.split()]
            first = slots[0]
            if first.prefixes or first.lists or first.optional or first.words & {"#", "^", "$"}:
                self._others.append(slots)
            else:
                for word in first.words:
                    self._by_word[word].append(slots)

    def __contains__(self, word: str) -> bool:
        return (word in self._by_word or bool(self._others)) and self.starts((word,), 0)

    @property
    def first_words(self) -> list[str]:
        """The plain words that a phrase of this list can start with."""
        return list(self._by_word)

    def ends(self, words: Words, at: int) -> set[int]:
        """Return the end of every phrase that starts at a position."""
        found: set[int] = set()
        if at >= len(words):
            return found
        for slots in (*self._by_word.get(words[at], ()), *self._others):
            positions = slots[0].ends(words, at)
            for slot in slots[1:]:
                if not positions:
                    break
                positions = {end for start in positions for end in slot.ends(words, start)}
            found |= positions
        return found

    def skip(self, words: Words, at: int) -> int:
        """Return the end of the longest phrase that starts at a position, or that position if none does."""
        return max(self.ends(words, at), default=at)

    def starts(self, words: Words, at: int) -> bool:
        """Tell whether a phrase starts at a position."""
        return self.skip(words, at) > at

    def spans(self, words: Words) -> Iterator[tuple[int, int]]:
        """Yield the start and end of each match, longest first and without overlaps."""
        at = 0
        while at < len(words):
            end = self.skip(words, at)
            if end > at:
                yield at, end
            at = max(end, at + 1)

    def first(self, words: Words) -> str | None:
        """Return the first match."""
        return next((" ".join(words[start:end]) for start, end in self.spans(words)), None)

    def all(self, words: Words) -> list[str]:
        """Return each distinct match, in the order of the text."""
        return list(dict.fromkeys(" ".join(words[start:end]) for start, end in self.spans(words)))


def _slot(text: str, resolve: Callable[[str], Phrases]) -> _Slot:
    words: set[str] = set()
    prefixes, lists = [], []
    for choice in text.removesuffix("?").split("|"):
        if choice.startswith("@"):
            lists.append(resolve(choice[1:]))
        elif choice.endswith("*"):
            prefixes.append(choice[:-1])
        elif choice.endswith("+"):
            words |= _conjugate(choice[:-1])
        else:
            words.add(choice)
    return _Slot(frozenset(words), tuple(prefixes), tuple(lists), text.endswith("?") or text == "~")


def _conjugate(infinitive: str) -> set[str]:
    """Return the infinitive with the informal and the formal order: trocar, troca, troque."""
    stem = infinitive[:-2]
    if infinitive.endswith("ar"):
        hard = {"c": stem[:-1] + "qu", "g": stem + "u"}.get(stem[-1], stem)
        return {infinitive, stem + "a", stem + "e", hard + "e"}
    soft = stem[:-1] + "j" if stem.endswith("g") else stem
    return {infinitive, stem + ("i" if stem.endswith("u") else "e"), soft + "a"}
