"""The ``scopes``, ``workflows`` and ``dependencies`` tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from contextkit.loading import Scope
from contextkit.models.base import CLOSED
from contextkit.models.workflows import PHASES, QA_STATUSES
from contextkit.tables import columns as c

SCOPES: c.Schema = {
    "id": c.text,
    "kind": c.category(("workflow", "batch")),
    "title": c.text,
    "owner": c.text,
    "status": c.status,
    "active": c.flag,
    "tasks": c.optional_count,
    "open_tasks": c.optional_count,
    "task_revision": c.optional_count,
    "readable": c.flag,
    "path": c.text,
}
WORKFLOWS: c.Schema = {
    "id": c.text,
    "slug": c.text,
    "title": c.text,
    "owner": c.text,
    "objective": c.text,
    "acceptance": c.texts,
    "created_at": c.time,
    "status": c.status,
    "phase": c.category(PHASES),
    "qa_status": c.category(QA_STATUSES),
    "blockers": c.texts,
    "last_report_ref": c.text,
    "started_at": c.time,
    "completed_at": c.time,
    "revision": c.optional_count,
    "tasks": c.optional_count,
    "open_tasks": c.optional_count,
    "task_revision": c.optional_count,
    "active": c.flag,
    "misplaced": c.optional_flag,
    "path": c.text,
}
DEPENDENCIES: c.Schema = {
    "scope": c.text,
    "task_id": c.text,
    "depends_on": c.text,
    "status": c.status,
    "dependency_status": c.status,
    "settled": c.flag,
}


def scopes_table(scopes: Sequence[Scope], owner_titles: dict[str, str], present: bool) -> pd.DataFrame:
    """One row per task store: workflows and batches alike."""
    rows = (
        (
            *(
                scope.id,
                scope.kind,
                scope_title(scope, owner_titles),
                scope.owner,
                scope.status,
                scope.active,
            ),
            *(*_store_cells(scope, present), not scope.unreadable, scope.path),
        )
        for scope in scopes
    )
    return c.frame(SCOPES, rows)


def scope_title(scope: Scope, owner_titles: dict[str, str]) -> str | None:
    """A scope's own title; an owner's batch goes by its owner's."""
    card = scope.definition or scope.batch
    return card.title if card else owner_titles.get(scope.owner or "") if scope.kind == "batch" else None


def workflows_table(scopes: Sequence[Scope], present: bool) -> pd.DataFrame:
    """One row per package. What an unreadable file would have said is null."""
    return c.frame(WORKFLOWS, (_workflow(scope, present) for scope in scopes if scope.kind == "workflow"))


def is_misplaced(scope: Scope) -> bool | None:
    """Whether a package's folder disagrees with its status."""
    return (scope.state.status == "done") != scope.place.in_done if scope.state else None


def dependencies_table(scopes: Sequence[Scope], whole: Sequence[Scope]) -> pd.DataFrame:
    """One row per link between two tasks, or between two workflows (these have no ``task_id``).

    ``whole`` holds every task, since one in view may wait for one that is not.
    """
    return c.frame(DEPENDENCIES, _dependencies(scopes, {scope.id: scope for scope in whole}))


def _store_cells(scope: Scope, present: bool) -> tuple[int | None, int | None, int | None]:
    if scope.store is None:
        return None, None, None
    still_open = sum(task.status not in CLOSED for task in scope.tasks)
    return len(scope.tasks), still_open, scope.store.revision if present else None


def _workflow(scope: Scope, present: bool) -> tuple[Any, ...]:
    d, s = scope.definition, scope.state
    return (
        scope.id,
        *((d.slug, d.title, scope.owner, d.objective, d.acceptance, d.created_at) if d else ()),
        *(() if d else (None, None, scope.owner, None, None, None)),
        scope.status,
        *((s.phase, s.qa.status, s.blockers, s.last_report_ref) if s else [None] * 4),
        *((s.started_at, s.completed_at, s.revision) if s else [None] * 3),
        *_store_cells(scope, present),
        scope.active,
        is_misplaced(scope) if present else None,
        scope.path,
    )


def _dependencies(scopes: Sequence[Scope], whole: dict[str, Scope]) -> Iterator[tuple[Any, ...]]:
    for scope in scopes:
        for other in scope.definition.dependencies if scope.definition else ():
            status = whole[other].status if other in whole else None
            yield scope.id, None, other, scope.status, status, status in CLOSED
        statuses = {task.id: task.status for task in whole[scope.id].tasks}
        for task in scope.tasks:
            for other in task.depends_on:
                yield scope.id, task.id, other, task.status, statuses[other], statuses[other] in CLOSED
