"""Which decisions bear on a piece of work."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.decisions import Decision, Standing
from contextkit.memory.models.ids import decision_id
from contextkit.memory.models.owners import Business, Operation

_RETIRED = ("superseded", "rejected")
_NAME = re.compile(r"\w[\w-]*+(?:\.md\b)?")
_SPELLED = re.compile(r"(?<![A-Za-z])ADR[- ]([0-9]{1,5})(?![0-9]|-[01][0-9]-)")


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
        self._records = {record.id: record for record in decisions}
        self.replaced = {
            old
            for old, successors in self._successors.items()
            if any(self._can_replace(self._records.get(new), self._records.get(old)) for new in successors)
        }

    def standing(self, record: Decision) -> Standing:
        """What a record means for work today. A plain one never governs."""
        if record.id in self.replaced or record.status in _RETIRED or record.legacy_stage == "retired":
            return "historical"
        if "proposed" in (record.status, record.legacy_stage):
            return "open"
        return "governing" if record.governing else "legacy"

    def bearing_on(self, scope: Scope, owners: Iterable[Business | Operation], register: str) -> set[str]:
        """The ADRs that name a scope or its owners, or that those cite, and all that replace them.

        ``register`` is the text of a workflow's ``decisions.md``. It cites by id or by file name.
        """
        found = {*self._about.get(scope.id, ()), *(scope.definition.decision_ids if scope.definition else ())}
        for name in _NAME.findall(register):
            stem = name.removesuffix(".md")
            is_cited = name.endswith(".md") or name.upper().startswith("ADR")
            record_id = stem if stem in self._records else decision_id(name) if is_cited else None
            # A dated name may be a report's, and a number a note's: only an ADR-0000 can be missed.
            if record_id and (record_id in self._records or name.startswith("ADR-")):
                found.add(record_id)
        found |= {f"ADR-{int(number):04}" for number in _SPELLED.findall(register)} & self._records.keys()
        for owner in owners:
            found |= {*owner.decision_ids, *self._about.get(owner.id, ())}
        new = found
        while new := {successor for old in new for successor in self._successors.get(old, ())} - found:
            found = found | new
        return found

    @staticmethod
    def _can_replace(new: Decision | None, old: Decision | None) -> bool:
        if new and new.format == "legacy":
            return new.legacy_stage == "accepted" and not (old and old.format == "new")
        return new is not None and new.status in ("accepted", "superseded")
