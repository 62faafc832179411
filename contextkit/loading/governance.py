"""Which decisions bear on a piece of work."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from contextkit.models.decisions import Decision
from contextkit.models.owners import Business, Operation


class Governance:
    """The links between decisions and work. ``replaced`` holds those that another in force has replaced."""

    def __init__(self, decisions: Sequence[Decision]) -> None:
        self._about: dict[str | None, set[str]] = defaultdict(set)
        self._successors: dict[str, set[str]] = defaultdict(set)
        for record in decisions:
            for subject in (record.primary_context, *record.governs):
                self._about[subject].add(record.id)
            for old in record.supersedes:
                self._successors[old].add(record.id)
            if record.superseded_by:
                self._successors[record.id].add(record.superseded_by)
        in_force = {record.id for record in decisions if record.status in ("accepted", "superseded")}
        self.replaced = {old for old, new in self._successors.items() if new & in_force}

    def bearing_on(self, scope_id: str, owners: Iterable[Business | Operation], register: str) -> set[str]:
        """The ADRs that name a scope or its owners, or that those cite, and all that replace them.

        ``register`` is the text of a workflow's ``decisions.md``.
        """
        found = {*re.findall(r"ADR-[0-9]{4}", register), *self._about.get(scope_id, ())}
        for owner in owners:
            found |= {*owner.decision_ids, *self._about.get(owner.id, ())}
        new = found
        while new := {successor for old in new for successor in self._successors.get(old, ())} - found:
            found = found | new
        return found
