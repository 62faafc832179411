"""One pass over a project: every authority, validated alone and against the others."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from contextkit.memory.loading.cycles import find_cycles
from contextkit.memory.loading.decisions import read_decisions
from contextkit.memory.loading.layout import Layout, StrPath, find_layout
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.loading.owners import check_links, check_owners_exist, folders_of, read_owners
from contextkit.memory.loading.preferences import Preferences, read_preferences
from contextkit.memory.loading.reader import Filed, Reader
from contextkit.memory.loading.scopes import Scope, read_scopes
from contextkit.memory.models.decisions import Decision
from contextkit.memory.models.findings import Finding
from contextkit.memory.models.ids import owner_id
from contextkit.memory.models.owners import Business, Operation
from contextkit.support.text import name_some

if TYPE_CHECKING:
    from contextkit.memory.models.activity import Claim, RunState
    from contextkit.memory.models.notes import Deliberation, Session

_MANY_OBJECTS = 2_000
_has_frozen = False


@dataclass(frozen=True, repr=False)
class Snapshot:
    """The typed records of a project as they were read."""

    layout: Layout
    now: datetime
    """The moment from which ages are measured."""
    scopes: tuple[Scope, ...]
    businesses: tuple[Filed[Business], ...] = ()
    operations: tuple[Filed[Operation], ...] = ()
    decisions: tuple[Filed[Decision], ...] = ()
    sessions: tuple[Filed["Session"], ...] = ()
    deliberations: tuple[Filed["Deliberation"], ...] = ()
    runs: tuple[Filed["RunState"], ...] = ()
    claims: tuple[Filed["Claim"], ...] = ()
    preferences: Preferences = field(default_factory=Preferences)
    findings: tuple[Finding, ...] = ()
    unreadable: tuple[str, ...] = ()
    """The authority files that could not be loaded."""
    whole: bool = True
    """False when only one scope and its owner were read."""
    as_of: datetime | None = None
    """Set when the records were wound back to an earlier time."""

    @property
    def owners(self) -> list[Business | Operation]:
        """The businesses and the operations."""
        return [*(filed.record for filed in self.businesses), *(filed.record for filed in self.operations)]


def load_snapshot(
    root: StrPath | Layout | None = None, *, scope: StrPath | None = None, now: datetime | None = None
) -> Snapshot:
    """Read a project, or with ``scope`` only that scope and its owner.

    Raises `InvalidAuthority` only when nothing can be read: a bad authority marker, or a 3.x project.
    """
    reader = Reader(root if isinstance(root, Layout) else find_layout(root))
    now = now or datetime.now(UTC)
    with paused_gc():
        snapshot = _load_all(reader, now) if scope is None else _load_one(reader, now, scope)
    return replace(
        snapshot, findings=tuple(reader.findings), unreadable=tuple(sorted(set(reader.unreadable)))
    )


@contextmanager
def paused_gc() -> Iterator[None]:
    """Pause the cycle collector, which triples the cost of making a million records and frees none."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            if gc.get_count()[0] > _MANY_OBJECTS and not _others_froze():
                # This pair files the new objects as old without the collector visiting each of them.
                gc.freeze()
                gc.unfreeze()
            gc.enable()


def _others_froze() -> bool:
    """Whether the program has frozen objects itself. Counting walks through them all, so a yes is kept."""
    global _has_frozen
    _has_frozen = _has_frozen or gc.get_freeze_count() > 0
    return _has_frozen


def _load_one(reader: Reader, now: datetime, reference: StrPath) -> Snapshot:
    scope = find_scope(reader.layout, reference)
    reader.findings += scope.findings
    reader.unreadable += scope.unreadable
    reader.check_checkout(scope.place.folder)
    own = folders_of(reader.layout, scope.owner) if scope.owner else []
    businesses, operations = read_owners(reader, own)
    check_owners_exist(reader, [scope], {owner_id(folder.name) or "" for folder in own})
    return Snapshot(reader.layout, now, (scope,), businesses, operations, whole=False)


def _load_all(reader: Reader, now: datetime) -> Snapshot:
    # Commands that read one scope start 2 ms sooner without these.
    from contextkit.memory.loading.activity import read_claims, read_runs
    from contextkit.memory.loading.notes import read_deliberations, read_sessions

    scopes = read_scopes(reader)
    businesses, operations = read_owners(reader, reader.owner_folders)
    decisions = read_decisions(reader)
    owner_ids = {found for folder in reader.owner_folders if (found := owner_id(folder.name))}
    for records in (businesses, operations, decisions):
        reader.check_duplicates((filed.record.id, filed.path) for filed in records)
    check_owners_exist(reader, scopes, owner_ids)
    _check_workflow_dependencies(reader, scopes)
    check_links(reader, businesses, operations, decisions, owner_ids)
    return Snapshot(
        reader.layout,
        now,
        tuple(scopes),
        businesses,
        operations,
        tuple(decisions),
        tuple(read_sessions(reader)),
        tuple(read_deliberations(reader)),
        tuple(read_runs(reader)),
        tuple(read_claims(reader, now)),
        read_preferences(reader),
    )


def _check_workflow_dependencies(reader: Reader, scopes: Sequence[Scope]) -> None:
    """Workflows wait only for workflows that exist, and not in a circle."""
    needs = {scope.definition.id: scope.definition.dependencies for scope in scopes if scope.definition}
    known = needs.keys() | {scope.id for scope in scopes}
    circles = {cycle[0]: cycle for cycle in find_cycles(needs)}
    for scope in scopes:
        if not (scope.definition and scope.definition.dependencies):
            continue
        faults = []
        if unknown := [other for other in scope.definition.dependencies if other not in known]:
            faults.append(("unknown-dependency", f"names no workflow: {name_some(unknown)}"))
        if cycle := circles.get(scope.definition.id):
            faults.append(("dependency-cycle", f"{name_some(cycle)} wait for each other in a cycle"))
        path = f"{scope.path}/workflow.json"
        reader.findings += [Finding("warning", c, path, m, None, "dependencies", scope.id) for c, m in faults]
