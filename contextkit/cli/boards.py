"""What ``task list`` and ``workflow status`` print. They read the JSON authorities and take no lock."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from contextkit.loading import Scope, find_layout
from contextkit.loading.discovery import find_places, owner_folders
from contextkit.loading.lookup import find_scope
from contextkit.loading.reader import Reader
from contextkit.loading.scopes import read_scope
from contextkit.models.base import CLOSED, STATUSES
from contextkit.models.findings import Finding, InvalidAuthority
from contextkit.models.tasks import Task, TaskStore
from contextkit.models.times import format_instant


def read_board(root: Path | None, reference: str) -> tuple[Scope, TaskStore]:
    """A scope and its store. An unreadable store is an error, never an empty board."""
    scope = find_scope(find_layout(root), reference)
    if scope.store is None:
        raise InvalidAuthority(errors(scope))
    return scope, scope.store


def read_workflows(root: Path | None) -> tuple[list[Scope], list[Finding]]:
    """Every workflow by id, and the folders that could not be listed."""
    reader = Reader(find_layout(root))
    places = [place for place in find_places(reader, owner_folders(reader)) if place.kind == "workflow"]
    scopes = [scope for place in places if (scope := read_scope(reader.layout, place))]
    return sorted(scopes, key=lambda scope: (len(scope.id), scope.id)), reader.findings


def errors(scope: Scope) -> list[Finding]:
    """What makes a scope invalid."""
    return [finding for finding in scope.findings if finding.severity == "error"]


def board_json(scope: Scope, store: TaskStore) -> dict[str, Any]:
    """The board, with each task under the keys of ``tasks.json``."""
    adapter = TypeAdapter(Task)
    tasks = [
        adapter.dump_python(task, by_alias=True, exclude={"created_at", "updated_at"})
        | {
            "createdAt": task.created_at and format_instant(task.created_at),
            "updatedAt": task.updated_at and format_instant(task.updated_at),
        }
        for task in store.tasks
    ]
    return {"scope": scope.id, "path": scope.path, "revision": store.revision, "tasks": tasks}


def board_lines(scope: Scope, store: TaskStore) -> Iterator[str]:
    """The tasks by status, in stored order."""
    yield f"{scope.id}, revision {store.revision}{'' if store.tasks else ': no tasks'}"
    width = max((len(task.id) for task in store.tasks), default=0)
    still_open = {task.id for task in store.tasks if task.status not in CLOSED}
    for status in STATUSES:
        if tasks := [task for task in store.tasks if task.status == status]:
            yield f"\n{status} ({len(tasks)})"
        for task in tasks:
            waiting = [other for other in task.depends_on if other in still_open and status not in CLOSED]
            remark = f"  (waits for {', '.join(waiting)})" if waiting else ""
            yield _one_line(f"  {task.id:<{width}}  {task.priority}  {task.title}{remark}")


def status_json(scope: Scope) -> dict[str, Any]:
    """Where a workflow stands. What could not be read is null."""
    definition, state, store = scope.definition, scope.state, scope.store
    counts = Counter(task.status for task in scope.tasks)
    return {
        "id": scope.id,
        "slug": definition and definition.slug,
        "title": definition and definition.title,
        "owner": scope.owner,
        "path": scope.path,
        "status": scope.status,
        "phase": state and state.phase,
        "revision": state and state.revision,
        "qa": state and {"status": state.qa.status, "evidenceRefs": state.qa.evidence_refs},
        "blockers": state and state.blockers,
        "lastReportRef": state and state.last_report_ref,
        "misplaced": state and (state.status == "done") != scope.place.in_done,
        "taskRevision": store and store.revision,
        "tasks": store and {status: counts[status] for status in STATUSES},
    }


def status_lines(scope: Scope) -> Iterator[str]:
    """The same for people."""
    facts = status_json(scope)
    yield _one_line(f"{scope.id}  {facts['title'] or ''}")
    yield f"  folder    {scope.path}{' (disagrees with its status)' if facts['misplaced'] else ''}"
    yield f"  owner     {scope.owner or 'none'}"
    if state := scope.state:
        yield f"  state     {state.status}, phase {state.phase}, revision {state.revision}"
        yield f"  QA        {state.qa.status}"
        yield from (_one_line(f"  blocker   {blocker}") for blocker in state.blockers)
    if scope.store:
        tally = ", ".join(f"{count} {status}" for status, count in facts["tasks"].items() if count)
        yield f"  tasks     {tally or 'none'}, revision {scope.store.revision}"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
