"""Groups QA feedback that says the same thing in nearly the same words."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from contextkit.memory.models.search import fold

_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH = "a an and are as at be by for in is it of on or still the to was when with"
_PORTUGUESE = "ainda ao com da de do e em na o os para quando que um uma"
_STOP_WORDS = frozenset(f"{_ENGLISH} {_PORTUGUESE}".split())
_STEM = 5
_MIN_SIMILARITY = 0.6
_MOST_CANDIDATES = 20
"""How many groups one word leads to. A limit keeps the time linear in the amount of feedback."""


def group_similar_feedback(notes: Iterable[str]) -> dict[str, str]:
    """For each note, the commonest note of its group.

    Two notes are alike when they share three fifths of their words. Case, accents, numbers, word order,
    word endings and filler words do not count.
    """
    counts = Counter(notes)
    words = {note: _words(note) for note in counts}
    spread = Counter(word for found in words.values() for word in found)
    leaders: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_MOST_CANDIDATES))
    groups: dict[str, str] = {}
    for note in sorted(counts, key=lambda note: (-counts[note], note)):
        own = words[note]
        # Two alike notes must share one of the rarest two fifths of each one's words.
        by_rarity = sorted(own, key=lambda word: (spread[word], word))
        rarest = by_rarity[: int(len(own) * (1 - _MIN_SIMILARITY)) + 1]
        candidates = dict.fromkeys(leader for word in rarest for leader in leaders[word])
        similarity = {other: len(own & words[other]) / len(own | words[other]) for other in candidates}
        best = max(similarity, key=similarity.__getitem__, default=note)
        groups[note] = best if similarity.get(best, 0) >= _MIN_SIMILARITY else note
        for word in rarest if groups[note] == note else ():
            leaders[word].append(note)
    return groups


def _words(note: str) -> frozenset[str]:
    found = [word.removesuffix("s")[:_STEM] for word in _WORD.findall(fold(note)) if word not in _STOP_WORDS]
    return frozenset(found or [note])
