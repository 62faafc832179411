"""Which record of one version is which in another. The gate and `resolve` must agree on this."""

import re
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from contextkit.memory.models.tasks import Task
from contextkit.support.grouping import grouped

T = TypeVar("T")


def path_ignoring_done(path: str) -> str:
    """What a path through a package keeps when that moves to ``done/`` or back."""
    return re.sub(r"/(?:workflows/done|workflows|done)/(?=WF-)", "/", path)


def path_after_move(parts: Sequence[str]) -> list[str] | None:
    """A path from the memory folder once its package is completed or reopened; None outside a package."""
    match parts:
        case ["workflows", "done", package, *rest]:
            return ["workflows", package, *rest]
        case ["workflows", package, *rest]:
            return ["workflows", "done", package, *rest]
        case ["business" | "operations" as area, owner, "workflows" | "done" as place, package, *rest]:
            return [area, owner, "done" if place == "workflows" else "workflows", package, *rest]
    return None


def pair_tasks(old: Sequence[Task], new: Sequence[Task]) -> list[tuple[Task | None, Task | None]]:
    """Each task before and after. A merge may change its id, but not its title or its time of creation."""
    taken = {task.id for task in new}
    return pair(
        old,
        new,
        lambda task: (task.id, task.created_at, task.title),
        lambda task: (task.created_at, task.title),
        lambda task: (task.id, task.created_at),
        # Renumbered and retitled: only a task whose id another has taken gets a new one.
        lambda task: task.created_at if task.id in taken else None,
        lambda task: (task.id, task.title),
    )


def pair(
    old: Sequence[T], new: Sequence[T], *keys: Callable[[T], Hashable]
) -> list[tuple[T | None, T | None]]:
    """Match by each key in turn what earlier keys left over. A key of None matches nothing."""
    partners: dict[int, T] = {}
    left = dict(enumerate(new))
    for key in keys:
        waiting = grouped((key(left[position]), position) for position in reversed(left))
        waiting.pop(None, None)
        for position, item in enumerate(old if waiting else ()):
            if position not in partners and (candidates := waiting.get(key(item))):
                partners[position] = left.pop(candidates.pop())
    return [
        *((item, partners.get(n)) for n, item in enumerate(old)),
        *((None, item) for item in left.values()),
    ]
