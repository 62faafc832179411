"""Merges plain JSON key by key, so that a key we know nothing of is kept like any other."""

from datetime import datetime
from typing import Any

from contextkit.memory.merging.rules.choices import FIRST, SIDES, Choices, ThreeWay, shown
from contextkit.memory.models.times import EPOCH, to_time
from contextkit.memory.serialise import Document

ABSENT: Any = object()
Clashes = dict[str, ThreeWay[Any]]
"""The values that both sides changed differently, by their dotted keys."""


def combine(versions: ThreeWay[Document], prefer: int = FIRST, within: str = "") -> tuple[Document, Clashes]:
    """Every change of either side. Where they clash, the preferred side's; a later ``updatedAt`` wins."""
    merged = {}
    clashes: Clashes = {}
    for key in {**versions.first, **versions.second}:
        values = of_key(versions, key)
        # Python takes `true` for 1.
        if side := values.map(lambda each: (each, isinstance(each, bool))).winner():
            value = values[side]
        elif key == "updatedAt" and all(isinstance(each, str) for each in values[1:]):
            value = max(values[1:], key=instant)
        elif all(isinstance(each, dict) for each in values[1:]):
            parts = values.map(lambda each: each if isinstance(each, dict) else {})
            value, inner = combine(parts, prefer, f"{within}{key}.")
            clashes |= inner
        else:
            value, clashes[within + key] = values[prefer], values
        if value is not ABSENT:
            merged[key] = value
    return merged, clashes


def merge_document(name: str, versions: ThreeWay[Document], choices: Choices) -> Document:
    """`combine`, with one question for all that clashes."""
    merged, clashes = combine(versions)
    if not clashes:
        return merged
    options = {side: kept_by(side, clashes) for side in SIDES}
    return combine(versions, choices.ask(name, f"both sides changed {', '.join(clashes)}", options))[0]


def kept_by(side: int, clashes: Clashes, story: str = "") -> str:
    """What choosing a side keeps: its story, if any, and what it has for each key that clashes."""
    values = (f"no {key}" if v[side] is ABSENT else f"{key} {shown(v[side])}" for key, v in clashes.items())
    return "; ".join(filter(None, (story, *values)))


def of_key(versions: ThreeWay[Document], key: str) -> ThreeWay[Any]:
    """One key of each version, or `ABSENT`."""
    return versions.map(lambda document: document.get(key, ABSENT))


def with_values(versions: ThreeWay[Document], values: Document) -> ThreeWay[Document]:
    """The versions with some keys already settled, which keep their places."""
    return versions.map(lambda document: document | values)


def merge_list(documents: ThreeWay[Document], key: str) -> list[str]:
    """A list of distinct texts with what either side added, and without what either took away."""
    base, first, second = (document.get(key, ()) for document in documents)
    gone = set(base) - (set(first) & set(second))
    return [entry for entry in dict.fromkeys([*first, *second]) if entry not in gone]


def revisions_of(documents: ThreeWay[Document]) -> ThreeWay[int]:
    """Each version's revision; 0 for one that is absent."""
    return documents.map(lambda document: int(document.get("revision", 0)))


def merged_revision(revisions: ThreeWay[int]) -> int:
    """As if the second side's writes had followed the first's. It is above that of either."""
    return max(revisions.first + revisions.second - revisions.base, max(revisions[1:]) + 1)


def instant(text: str) -> datetime:
    """A stored time, for putting in order. One that names no definite time comes first."""
    return to_time(text) or EPOCH
