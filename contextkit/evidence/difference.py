"""What differs between two states of a project, such as a merge base and a branch, or two releases.

Scopes, tasks and records are paired by content, since packages move and merges hand out new ids.
"""

import json
import re
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from contextkit.evidence.judge import Judge
from contextkit.memory.loading import Scope, Snapshot
from contextkit.memory.loading.reader import Filed
from contextkit.memory.models.base import CLOSED, Status
from contextkit.memory.models.pairing import pair, pair_tasks
from contextkit.memory.models.record_base import Record
from contextkit.memory.models.records import R
from contextkit.memory.models.tasks import Event, Task


class TaskPair(NamedTuple):
    """One task before and after, and its events on each side. None where a side lacks it."""

    old: Task | None
    new: Task | None
    before: list[Event]
    after: list[Event]

    @property
    def moves(self) -> list[Event]:
        """The events that came since."""
        return self.after[len(self.before) :]

    @property
    def closed_as(self) -> Status | None:
        """``done`` or ``cancelled``, if it has become that since, even for a second time."""
        if not self.new or self.new.status not in CLOSED:
            return None
        return self.new.status if self.moves or not self.old or self.old.status != self.new.status else None


@dataclass(frozen=True)
class ScopePair:
    """One scope that is there afterwards, and what it was before. ``old`` is None if it is new."""

    old: Scope | None
    new: Scope

    @cached_property
    def tasks(self) -> list[TaskPair]:
        """Each task before and after."""
        before, after = self.old.histories() if self.old else {}, self.new.histories()
        return [
            TaskPair(old, new, before[old.id] if old else [], after[new.id] if new else [])
            for old, new in pair_tasks(self.old.tasks if self.old else (), self.new.tasks)
        ]

    @cached_property
    def changed_tasks(self) -> list[TaskPair]:
        """`tasks`, or none if the task store is as it was, or cannot be read on either side."""
        old, new = self.old, self.new
        return self.tasks if new.store and (old is None or (old.store and old.store != new.store)) else []

    @cached_property
    def task_ids(self) -> dict[str, str]:
        """The later id of each earlier task that is still there."""
        return {old.id: new.id for old, new, _, _ in self.tasks if old and new}


@dataclass(frozen=True)
class Difference:
    """Two states of a project, each with its judge. ``before`` may leave out the ``unchanged`` scopes."""

    before: Snapshot
    after: Snapshot
    old_judge: Judge
    new_judge: Judge
    unchanged: frozenset[str] = frozenset()

    @cached_property
    def pairs(self) -> list[ScopePair]:
        """The scopes that are there afterwards, less the ``unchanged`` ones."""
        return [ScopePair(old, new) for old, new in self._matched if new]

    @cached_property
    def kept(self) -> list[tuple[Scope, Scope]]:
        """Those of them that were there before."""
        return [(old, new) for old, new in self._matched if old and new]

    @cached_property
    def deleted(self) -> list[Scope]:
        """The scopes that are gone."""
        return [old for old, new in self._matched if old and not new]

    def added(self, scopes: ScopePair, kind: type[R]) -> list[R]:
        """The records of a kind that only the later side of a scope has."""
        before, after = self._records(scopes, kind)
        return [filed.record for content, filed in after.items() if content not in before]

    def removed(self, scopes: ScopePair, kind: type[R]) -> list[Filed[R]]:
        """Those that the later side lacks, or has with other content, each with the path that it had."""
        before, after = self._records(scopes, kind)
        return [filed for content, filed in before.items() if content not in after]

    def changed_references(
        self, old: Iterable[str], new: Iterable[str], *, but: Iterable[str] = ()
    ) -> list[str]:
        """The references that only one of two lists has, less some whose change is explained."""
        then, now, explained = (
            {self.mask_renumbered_ids(ref): ref for ref in refs} for refs in (old, new, but)
        )
        return sorted((then | now)[ref] for ref in (then.keys() ^ now.keys()) - explained.keys())

    def mask_renumbered_ids(self, text: str) -> str:
        """A text with each renumbered scope's old and new id blanked, so that the two compare equal."""
        return self._renumbered.sub("#", text)

    @cached_property
    def _matched(self) -> list[tuple[Scope | None, Scope | None]]:
        later = [scope for scope in self.after.scopes if scope.id not in self.unchanged]
        keys = (lambda s: (_stated_id(s), _creation(s)), _creation, _stated_id, lambda s: s.place.name)
        return pair(self.before.scopes, later, *keys)

    @cached_property
    def _renumbered(self) -> re.Pattern[str]:
        ids = [(_stated_id(old), _stated_id(new)) for old, new in self.kept]
        changed = sorted({name for both in ids if both[0] != both[1] for name in both})
        return re.compile(f"(?:{'|'.join(map(re.escape, changed)) or '(?!)'})(?![0-9])")

    def _records(self, scopes: ScopePair, kind: type[R]) -> tuple[dict[str, Filed[R]], dict[str, Filed[R]]]:
        before = self.old_judge.records(scopes.old).of(kind) if scopes.old else ()
        return (
            {self._content(each.record, scopes.task_ids): each for each in before},
            {self._content(each.record, {}): each for each in self.new_judge.records(scopes.new).of(kind)},
        )

    def _content(self, record: Record, later_ids: Mapping[str, str]) -> str:
        """A record less what a merge renumbers."""
        content = record.model_dump(mode="json", exclude={"revision"})
        for part in (content, *content.get("predicate", {}).get("waivers", ())):
            if task := part.get("task_id"):
                part["task_id"] = later_ids.get(task, task)
        return self.mask_renumbered_ids(json.dumps(content, sort_keys=True))


def _stated_id(scope: Scope) -> str:
    """Where two scopes claim one id, ``scope.id`` is the folder's name."""
    return scope.id_card.id if scope.id_card else scope.id


def _creation(scope: Scope) -> Hashable:
    if scope.definition:
        return "workflow", scope.definition.slug, scope.definition.created_at
    return ("batch", scope.batch.title, scope.batch.created_at) if scope.batch else None
