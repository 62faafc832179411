"""Gives out every new id. The ids in use are the only counter."""

import re
import unicodedata
from collections.abc import Container, Iterable

from contextkit.memory.loading.layout import MEMORY, Layout
from contextkit.memory.loading.misplaced_files import taken_numbers
from contextkit.support.refusals import Refused

AREAS = {"BIZ": "business", "OP": "operations", "BATCH": "batches", "WF": "workflows"}
_LAST = 9999
"""The Node program reads exactly four digits in any id but a workflow's."""


def next_id(prefix: str, names: Iterable[str]) -> str:
    """The id after the highest that these ids or folder names hold, such as ``WF-0008`` or ``T-012``."""
    return _after(prefix, _numbers(prefix, names))


def allocate(layout: Layout, prefix: str, wanted: str | None, known: Iterable[str] = ()) -> str:
    """``wanted`` if it is free, else the next id. Call it under the project lock.

    An id is taken wherever it lies under the memory folder, also outside a sparse checkout, in any Git
    worktree, or if it is in ``known``.
    """
    digits = "4,90" if prefix == "WF" else "4"
    if wanted is not None and not re.fullmatch(rf"{prefix}-[0-9]{{{digits}}}", str(wanted)):
        raise Refused("invalid_input", f"id: should look like {prefix}-0001, not {wanted!r:.60}")
    if layout.git_refusal:
        raise layout.git_refusal
    excluded = layout.sparse_excluded(layout.memory)
    known = [*known, *(name for path in excluded for name in path.split("/")[:-1])]
    trees = layout.repository.worktrees() if layout.repository else []
    memories = {layout.memory, *(tree / MEMORY for tree in trees)}
    taken = _numbers(prefix, known).union(*(taken_numbers(memory, prefix) for memory in memories))
    if wanted is not None and _numbers(prefix, [wanted]) <= taken:
        raise Refused("duplicate", f"{wanted} is taken, here or in another Git worktree")
    if wanted is None and prefix != "WF" and max(taken, default=0) >= _LAST:
        raise Refused("invalid_input", f"ids end at {prefix}-{_LAST}. Give an id that is still free")
    return wanted or _after(prefix, taken)


def event_id(scope_ref: str, task_id: str, revision: int, taken: Container[str]) -> str:
    """The generated id of an event."""
    name = f"{scope_ref}:{task_id}:r{revision}"
    while name in taken:  # The Node program lets a caller take such an id ahead of time.
        name += "+"
    return name


def looks_generated(scope_ref: str, event_id: str) -> bool:
    """Whether an id has the form that `event_id` gives in this scope, also under an earlier id of it."""
    return bool(re.fullmatch(rf"(?s)(?:{re.escape(scope_ref)}|(?:WF|BATCH)-[0-9]+):.*:r[0-9]+\+*", event_id))


def slug_for(title: str, fallback: str) -> str:
    """The title's Latin letters and digits cut to fit, or else ``fallback``."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title)).lower()
    return re.sub("[^a-z0-9]+", "-", plain).strip("-")[:61].rstrip("-") or fallback


def _numbers(prefix: str, names: Iterable[str]) -> set[int]:
    pattern = {
        "T": r"(?:[Tt]-)?([0-9]{1,4000})\Z",
        "WF": r"(?:WF-|(?=[0-9]{4}-))([0-9]{4,})(?:-|$)",  # A 3.x folder has no prefix, and keeps its number.
    }.get(prefix, rf"{prefix}-([0-9]+)(?:-|$)")
    return {int(match[1]) for name in names if (match := re.match(pattern, name))}


def _after(prefix: str, taken: set[int]) -> str:
    return f"{prefix}-{max(taken, default=0) + 1:0{3 if prefix == 'T' else 4}}"
