"""Three-way merging of plain JSON, key by key, and the questions that only a person can answer."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Generic, NamedTuple, TypeVar

from contextkit.memory.models.times import EPOCH, to_time
from contextkit.memory.serialise import Document
from contextkit.support.text import truncate

T = TypeVar("T")
U = TypeVar("U")
FIRST, SECOND, BOTH = 1, 2, 3
"""The answers. The first two are also positions in `ThreeWay`."""
SIDES = FIRST, SECOND
OTHER = {FIRST: SECOND, SECOND: FIRST}
Pairs = list[tuple[T | None, T | None]]
Matcher = Callable[[Sequence[T], Sequence[T]], Pairs[T]]


class ThreeWay(NamedTuple, Generic[T]):
    """A thing at the base and on each side. The first side keeps its ids and revisions; the second yields."""

    base: T
    first: T
    second: T

    def map(self, function: Callable[[T], U]) -> "ThreeWay[U]":
        """The function's result for each version."""
        return ThreeWay(function(self.base), function(self.first), function(self.second))

    def winner(self) -> int | None:
        """The side that has the only change. None if the two changed it differently."""
        if self.second in (self.base, self.first):
            return FIRST
        return SECOND if self.first == self.base else None


ABSENT: Any = object()
Clashes = dict[str, ThreeWay[Any]]
"""The values that both sides changed differently, by their dotted keys."""


def align(
    things: ThreeWay[Sequence[T]], match: Matcher[T], match_new: Matcher[T]
) -> list[ThreeWay[T | None]]:
    """The versions of each thing. ``match`` pairs the base with a side, and ``match_new`` what they added."""
    known = len(things.base)
    first, second = (match(things.base, side) for side in things[1:])
    old = [ThreeWay(base, a, b) for (base, a), (_, b) in zip(first[:known], second[:known], strict=True)]
    added = ([new for _, new in side[known:] if new] for side in (first, second))
    return [*old, *(ThreeWay(None, a, b) for a, b in match_new(*added))]


@dataclass(frozen=True)
class Question:
    """Something that a person must settle before a merge can be made.

    Attributes:
        name: What to give as `ours`, `theirs` or `both`, such as `WF-0003/T-002`.
        problem: What stands in the way.
        options: What each possible answer would keep. Empty if the remedy is in `problem`.

    Example:
        >>> print(writer.Question("WF-0003/T-002", "both sides moved it", {"ours": "done"}))
        WF-0003/T-002: both sides moved it
          --ours: done
    """

    name: str
    problem: str
    options: Mapping[str, str] = field(default_factory=dict)

    def __str__(self) -> str:
        answers = (answer for answer in ("ours", "theirs", "both") if answer in self.options)
        return f"{self.name}: {self.problem}" + "".join(f"\n  --{a}: {self.options[a]}" for a in answers)


@dataclass
class Choices:
    """A person's answers, and what is still open. An open question is answered provisionally, to find all."""

    answers: Mapping[str, str] = field(default_factory=dict)
    """``ours``, ``theirs`` or ``both``, by a question's name or by the scope that it starts with."""
    labels: tuple[str, ...] = ("the base", "ours", "theirs")
    """What to call each version. The sides go by git's names."""
    is_replay: bool = False
    """Whether one commit is applied to the first side, which may never have had all that the base has."""
    open: list[Question] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was decided without asking, and should be known."""
    new_ids: dict[tuple[str, str], str] = field(default_factory=dict)
    """What a task of the second side is called now, by its scope and its id there."""
    decided_tasks: set[str] = field(default_factory=set)
    """The creation times of the tasks of which a person has given up one side's work."""
    later_revisions: dict[str, set[int]] = field(default_factory=dict)
    """By scope, the revisions that its store has in the commits that git may replay after this one."""

    def ask(self, name: str, problem: str, options: Mapping[int, str]) -> int:
        """One of the options: the person's answer, or else the first while the question stays open."""
        words = (*self.labels, "both")
        answer = self.answers.get(name) or self.answers.get(name.partition("/")[0])
        for option in options:
            if words[option] == answer:
                return option
        self.open.append(Question(name, problem, {words[key]: text for key, text in options.items()}))
        return next(iter(options))

    def require_fix(self, name: str, problem: str) -> None:
        """Note something that has to be fixed by hand."""
        self.open.append(Question(name, problem))


def shown(value: object) -> str:
    """A stored value, short enough for a question."""
    return truncate(json.dumps(value, ensure_ascii=False, default=lambda _: None), 200)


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
            value = max(values[1:], key=time_key)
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


def time_key(text: str) -> datetime:
    """A stored time, for putting in order. One that names no definite time comes first."""
    return to_time(text) or EPOCH
