"""The ``scopes``, ``workflows`` and ``dependencies`` tables."""

from typing import Any

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.tasks import NEUTRAL, TASKS
from contextkit.analysis.tables.view import Rows, View, table
from contextkit.memory.loading import Scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.workflows import PHASES, QA_STATUSES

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


@table(SCOPES)
def scopes_table(view: View) -> Rows:
    """One row per task store: workflows and batches.

    Example:
        >>> project.scopes.query("open_tasks > 0")["id"].tolist()
        ['BATCH-0001', 'WF-0005', 'WF-0006']
    """
    for scope in view._in_view:
        title = scope_title(scope, view.owner_titles)
        yield c.row(SCOPES, scope, title=title, readable=not scope.unreadable, **_shared_cells(view, scope))


@table(WORKFLOWS)
def workflows_table(view: View) -> Rows:
    """One row per workflow package.

    Example:
        >>> project.workflows.query("status == 'working'")["id"].tolist()
        ['WF-0005', 'WF-0006']
    """
    for scope in view._in_view:
        if scope.kind != "workflow":
            continue
        card, state = scope.definition, scope.state
        cells = _shared_cells(view, scope) | {
            **_attributes(card, "slug title objective acceptance created_at"),
            **_attributes(state, "phase blockers last_report_ref started_at completed_at revision"),
            "qa_status": state.qa.status if state else None,
            "misplaced": scope.misplaced if state and not view.snapshot.as_of else None,
            "waves": tuple(wave.id for wave in card.structure.waves) if card else None,
        }
        yield c.row(WORKFLOWS, scope, **cells)


@table(DEPENDENCIES)
def dependencies_table(view: View) -> Rows:
    """One row per link from a task or workflow to one that it waits for.

    Example:
        >>> len(project.dependencies.query("not settled"))
        15
    """
    whole = {scope.id: scope for scope in view.snapshot.scopes}  # What is in view may wait for what is not.
    for scope in view._in_view:
        for other in scope.definition.dependencies if scope.definition else ():
            status = whole[other].status if other in whole else None
            yield scope.id, None, other, scope.status, status, status in CLOSED
        statuses = {task.id: task.status for task in whole[scope.id].tasks}
        for task in scope.tasks:
            for other in task.depends_on:
                yield scope.id, task.id, other, task.status, statuses[other], statuses[other] in CLOSED


def scope_title(scope: Scope, owner_titles: dict[str, str]) -> str | None:
    """A scope's own title; an owner's batch goes by its owner's."""
    if scope.card:
        return scope.card.title
    return owner_titles.get(scope.owner or "") if scope.kind == "batch" else None


def _shared_cells(view: View, scope: Scope) -> dict[str, Any]:
    return {
        "owner": scope.owner or NEUTRAL,
        "tasks": len(scope.tasks) if scope.store else None,
        "open_tasks": sum(task.status not in CLOSED for task in scope.tasks) if scope.store else None,
        "task_revision": scope.store.revision if scope.store and not view.snapshot.as_of else None,
    }


def _attributes(record: object | None, names: str) -> dict[str, Any]:
    """What an unreadable file would have said is null."""
    return {name: getattr(record, name) if record else None for name in names.split()}
