"""Which scope and task of the base is which now, though packages move and merges hand out new ids."""

import re
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from contextkit.evidence.gate.inspection import Inspection
from contextkit.memory.loading import Scope, Snapshot
from contextkit.memory.models.pairing import pair, pair_tasks
from contextkit.memory.models.tasks import Event, Task


class TaskPair(NamedTuple):
    """One task before and after, and its events on each side."""

    old: Task | None
    new: Task | None
    before: list[Event]
    after: list[Event]


@dataclass(frozen=True)
class ScopePair:
    """One scope before and after. None means that it did not exist yet, or no longer does."""

    old: Scope | None
    new: Scope | None

    @cached_property
    def tasks(self) -> list[TaskPair]:
        """Each task before and after."""
        sides = (self.old, self.new)
        before, after = (scope.histories() if scope else {} for scope in sides)
        return [
            TaskPair(old, new, before[old.id] if old else [], after[new.id] if new else [])
            for old, new in pair_tasks(*(scope.tasks if scope else () for scope in sides))
        ]

    @cached_property
    def changed_tasks(self) -> list[TaskPair]:
        """`tasks`, or none if the task store is as it was, or cannot be read on either side."""
        old, new = self.old, self.new
        if new and new.store and (old is None or (old.store and old.store != new.store)):
            return self.tasks
        return []

    @cached_property
    def task_ids(self) -> dict[str, str]:
        """The present id of each task of the base that is still there."""
        return {old.id: new.id for old, new, _, _ in self.tasks if old and new}


@dataclass(frozen=True)
class Branch:
    """The present beside its merge base with ``ref``."""

    ref: str
    commit: str
    present: Inspection
    base: Snapshot
    """Empty if there was no project, or it could not be read."""
    untouched: frozenset[str] = frozenset()
    """The ids of the scopes that are the same today. ``base`` leaves them out."""
    is_read: bool = True

    @cached_property
    def pairs(self) -> list[ScopePair]:
        """Every other scope of either side, once."""
        touched = [scope for scope in self.present.snapshot.scopes if scope.id not in self.untouched]
        keys = (lambda s: (_stated_id(s), _birth(s)), _birth, _stated_id, lambda s: s.place.name)
        return [ScopePair(*both) for both in pair(self.base.scopes, touched, *keys)]

    @cached_property
    def kept(self) -> list[tuple[Scope, Scope]]:
        """Those that both sides have."""
        return [(each.old, each.new) for each in self.pairs if each.old and each.new]

    def asked_about(self) -> list[tuple[ScopePair, Scope]]:
        """Those that the present has and is asked about, each with its present side."""
        ids = {scope.id for scope in self.present.scopes}
        return [(each, each.new) for each in self.pairs if each.new and each.new.id in ids]

    @cached_property
    def past(self) -> Inspection:
        """The base, asked about the same scopes as the present."""
        named = self.present.named and {old.id for old, new in self.kept if new.id in self.present.named}
        return Inspection(self.base, self.present.now, named)

    def grades(self, ids: Collection[str]) -> list[str]:
        """The grades of the done tasks at the base, in the scopes that have these ids today."""
        earlier = self.past.grades({old.id for old, new in self.kept if new.id in ids})
        return earlier + self.present.grades(self.untouched.intersection(ids))

    @property
    def is_migration(self) -> bool:
        """Whether the base holds 3.x files, which the branch may have migrated."""
        return any(found.code in ("legacy-layout", "unfinished-migration") for found in self.base.findings)

    def blind(self, text: str) -> str:
        """A text with each renumbered scope's old and new id blanked, so that the two compare equal."""
        return self._renumbered.sub("#", text)

    @cached_property
    def _renumbered(self) -> re.Pattern[str]:
        ids = [(_stated_id(old), _stated_id(new)) for old, new in self.kept]
        changed = sorted({name for both in ids if both[0] != both[1] for name in both})
        return re.compile(f"(?:{'|'.join(map(re.escape, changed)) or '(?!)'})(?![0-9])")


def _stated_id(scope: Scope) -> str:
    """Where two scopes claim one id, ``scope.id`` is the folder's name."""
    return scope.id_card.id if scope.id_card else scope.id


def _birth(scope: Scope) -> Hashable:
    if scope.definition:
        return "workflow", scope.definition.slug, scope.definition.created_at
    return ("batch", scope.batch.title, scope.batch.created_at) if scope.batch else None
