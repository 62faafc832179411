"""The ``scopes``, ``workflows`` and ``dependencies`` tables."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from contextkit.loading import Scope
from contextkit.models.base import CLOSED
from contextkit.models.workflows import PHASES, QA_STATUSES
from contextkit.tables import columns as c
from contextkit.tables.tasks import TASKS

SCOPES: c.Schema = {
    "id": c.SCOPE,
    "kind": (c.category(("workflow", "batch")), "Whether the scope is a workflow or a batch."),
    "title": (c.text, "The scope's title. An owner's batch has its owner's."),
    "owner": TASKS["owner"],
    "status": (c.status, "The status in the workflow's state file; null for a batch."),
    "active": (c.flag, "False for a scope that is marked as history. It is counted all the same."),
    "tasks": (c.optional_count, "How many tasks it has; null if they could not be read."),
    "open_tasks": (c.optional_count, "How many of its tasks are neither done nor cancelled."),
    "task_revision": (c.optional_count, "The revision of its task store; null in a view of the past."),
    "readable": (c.flag, "Whether all of its authority files could be loaded."),
    "path": c.PATH,
}
WORKFLOWS: c.Schema = {
    "id": (c.text, "The workflow's id."),
    "slug": (c.text, "The short name in its folder's name."),
    "title": (c.text, "The workflow's title."),
    "owner": SCOPES["owner"],
    "objective": (c.text, "What the workflow is for."),
    "acceptance": TASKS["acceptance"],
    "created_at": (c.time, "When the workflow was created."),
    "status": (c.status, "The status in its state file. Its folder never decides it."),
    "phase": (c.category(PHASES), "The phase that the workflow has reached."),
    "qa_status": (c.category(QA_STATUSES), "The workflow's own QA result."),
    "blockers": (c.texts, "The blockers that its state lists."),
    "last_report_ref": (c.text, "The report file that was last recorded for it."),
    "started_at": (c.time, "When the workflow was started."),
    "completed_at": (c.time, "When the workflow was marked done."),
    "revision": (c.optional_count, "The revision of its state file."),
    **c.pick(SCOPES, "tasks open_tasks task_revision active"),
    "misplaced": (c.optional_flag, "Whether its place under or outside `done/` disagrees with its status."),
    "path": c.PATH,
    "waves": (c.texts, "The ids of its planned stages. The `waves` table has their titles."),
}
DEPENDENCIES: c.Schema = {
    "scope": c.SCOPE,
    "task_id": (c.text, "The task that waits; null when the workflow itself does."),
    "depends_on": (c.text, "The id of the task or workflow that is waited for."),
    "status": (c.status, "The status of the one that waits."),
    "dependency_status": (c.status, "The status of the one that is waited for; null if it is not known."),
    "settled": (c.flag, "Whether the one that is waited for is done or cancelled."),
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
        scope.misplaced if present and s else None,
        scope.path,
        tuple(wave.id for wave in d.structure.waves) if d else None,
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
