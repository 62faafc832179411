"""Which scope and task of the base is which now, though packages move and merges hand out new ids."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property

from contextkit.loading import Scope
from contextkit.models.pairing import pair, pair_tasks
from contextkit.models.tasks import Event, Task


@dataclass(frozen=True)
class ScopePair:
    """One scope before and after. None means that it did not exist yet, or no longer does."""

    old: Scope | None
    new: Scope | None

    @cached_property
    def is_untouched(self) -> bool:
        """Whether its tasks and events are just as they were."""
        return self.old is not None and self.new is not None and self.old.store == self.new.store

    @property
    def is_comparable(self) -> bool:
        """Whether its task store could be read wherever it exists."""
        return all(scope is None or scope.store is not None for scope in (self.old, self.new))

    @cached_property
    def tasks(self) -> list[tuple[Task | None, Task | None]]:
        """Each task before and after."""
        old, new = (scope.tasks if scope else () for scope in (self.old, self.new))
        return pair_tasks(old, new)

    @cached_property
    def task_ids(self) -> dict[str, str]:
        """The present id of each task of the base that is still there."""
        return {old.id: new.id for old, new in self.tasks if old and new}

    @cached_property
    def histories(self) -> tuple[dict[str, list[Event]], dict[str, list[Event]]]:
        """Each task's events, before and after."""
        old, new = (
            scope.store.histories() if scope and scope.store else {} for scope in (self.old, self.new)
        )
        return old, new


def pair_scopes(old: Sequence[Scope], new: Sequence[Scope]) -> list[ScopePair]:
    """Every scope of either side, once."""
    keys = (lambda s: (_stated_id(s), _birth(s)), _birth, _stated_id, lambda s: s.place.name)
    return [ScopePair(*both) for both in pair(old, new, *keys)]


def id_blind(pairs: Sequence[ScopePair]) -> Callable[[str], str]:
    """A function that blanks a renumbered scope's old and new id in a text, so that the two compare equal."""
    ids = [(_stated_id(p.old), _stated_id(p.new)) for p in pairs if p.old and p.new]
    changed = sorted({name for both in ids if both[0] != both[1] for name in both})
    pattern = re.compile(f"(?:{'|'.join(map(re.escape, changed)) or '(?!)'})(?![0-9])")
    return lambda text: pattern.sub("#", text)


def _stated_id(scope: Scope) -> str:
    """Where two scopes claim one id, ``scope.id`` is the folder's name."""
    card = scope.definition or (scope.batch if scope.owner is None else None)
    return card.id if card else scope.id


def _birth(scope: Scope) -> Hashable:
    if scope.definition:
        return "workflow", scope.definition.slug, scope.definition.created_at
    return ("batch", scope.batch.title, scope.batch.created_at) if scope.batch else None
