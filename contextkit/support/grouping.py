"""Grouping of values that are in no particular order."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def grouped(pairs: Iterable[tuple[K, V]]) -> defaultdict[K, list[V]]:
    """The values of each key, all in the order in which they came. Any other key has none."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
