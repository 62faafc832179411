"""``task list`` and ``workflow status``. They read the JSON authorities and take no lock."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic.alias_generators import to_camel

from contextkit.cli.common import AsJson, Ref, Root, ScopeName, fail_with, show, show_json
from contextkit.memory.loading.layout import find_layout
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.loading.reader import Reader
from contextkit.memory.loading.scopes import Scope, read_scopes
from contextkit.memory.models.base import CLOSED, STATUSES
from contextkit.memory.models.findings import Finding, InvalidAuthority, errors_in
from contextkit.memory.models.search import mentions
from contextkit.memory.models.tasks import Task, TaskStore
from contextkit.memory.models.times import format_instant
from contextkit.support.errors import UsageError
from contextkit.support.text import plural

_TASK_KEYS = {field.name: to_camel(field.name) for field in fields(Task)}


def list_tasks(
    scope: ScopeName = None,
    statuses: Annotated[
        list[str] | None,
        typer.Option("--status", metavar="LIST", help="Only these, such as working,blocked; or open."),
    ] = None,
    grep: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="Only tasks with all these words in id, title, criteria or notes."),
    ] = None,
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Show a scope's board and its revision, or the matching tasks of every scope.

    contextkit task list --scope WF-0003

    contextkit task list --status open --grep refund
    """
    wanted = _statuses(statuses)
    scopes, errors = _read(root, ref, scope)
    boards = [(found, found.store, _matching(found.store, wanted, grep)) for found in scopes if found.store]
    if scope is None:
        boards = [board for board in boards if board[2]]
    elif not boards:
        raise InvalidAuthority(errors)  # An unreadable store is never an empty board.
    if not as_json:
        pages = ["\n".join(board_lines(*board)) for board in boards]
        show(
            "\n\n".join(pages)
            or f"No tasks{' match' if statuses or grep else ''}{' in what could be read' if errors else ''}."
        )
    elif scope is None:
        rows = [{"scope": found.id, **_task_json(task)} for found, _, tasks in boards for task in tasks]
        revisions = {found.id: store.revision for found, store, _ in boards}
        show_json({"tasks": rows, "revisions": revisions, "errors": [error.to_json() for error in errors]})
    else:
        ((found, store, tasks),) = boards
        rows = list(map(_task_json, tasks))
        show_json({"scope": found.id, "path": found.path, "revision": store.revision, "tasks": rows})
    if scope is None:
        fail_with(errors)


def status(
    workflow: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="The workflow's id, slug or folder. Default: all.")
    ] = None,
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Show where a workflow stands, with the revisions of its state and tasks.

    contextkit workflow status WF-0003
    """
    scopes, errors = _read(root, ref, workflow)
    workflows = [scope for scope in scopes if scope.kind == "workflow"]
    if workflow is not None and not workflows:
        raise UsageError(f"{workflow} is a batch, not a workflow. Use `contextkit task list`")
    if as_json:
        facts = list(map(_status_json, workflows))
        show_json(facts if workflow is None else facts[0])
    else:
        pages = ["\n".join(_status_lines(scope)) for scope in workflows]
        show("\n\n".join(pages) or f"No workflows{' in what could be read' if errors else ''}.")
    batches = {scope.id for scope in scopes if scope.kind == "batch"}
    fail_with([error for error in errors if error.scope not in batches])


def _read(root: Path | None, ref: str | None, name: str | None) -> tuple[Sequence[Scope], list[Finding]]:
    """The scope of that name or else every scope, and the errors met on the way. No other record is read."""
    past = None
    if ref is not None:
        from contextkit.memory.history.at_commit import load_at  # 18 ms, for the other records' readers.

        past = load_at(root, ref, scope=name)
    reader = Reader(past.layout if past else find_layout(root))
    if name is None:
        scopes, findings = read_scopes(reader), reader.findings
    else:
        scopes = [past.scopes[0] if past else find_scope(reader.layout, name)]
        findings = list(scopes[0].findings)
    return scopes, errors_in(findings)


def _statuses(given: Sequence[str] | None) -> set[str]:
    names = {name.strip().lower() for entry in given or STATUSES for name in entry.split(",")}
    for unknown in sorted(names - {*STATUSES, "open"}):
        raise UsageError(f"unknown status {unknown!r}: give {', '.join(STATUSES)} or open")
    return names | (set(STATUSES) - set(CLOSED)) if "open" in names else names


def _matching(store: TaskStore, statuses: set[str], words: str | None) -> list[Task]:
    tasks = [task for task in store.tasks if task.status in statuses]
    if not words:
        return tasks
    histories = store.histories()
    return [task for task in tasks if mentions(task, histories[task.id], words)]


def _task_json(task: Task) -> dict[str, Any]:
    """A task under the keys of ``tasks.json``."""
    values = ((key, getattr(task, name)) for name, key in _TASK_KEYS.items())
    return {key: format_instant(value) if isinstance(value, datetime) else value for key, value in values}


def board_lines(scope: Scope, store: TaskStore, shown: Sequence[Task]) -> Iterator[str]:
    """The tasks by status, in stored order."""
    part = f": {len(shown)} of {plural(len(store.tasks), 'task')}" if len(shown) < len(store.tasks) else ""
    yield f"{scope.id}, revision {store.revision}{part if store.tasks else ': no tasks'}"
    width = max((len(task.id) for task in shown), default=0)
    still_open = {task.id for task in store.tasks if task.status not in CLOSED}
    for status in STATUSES:
        if tasks := [task for task in shown if task.status == status]:
            yield f"\n{status} ({len(tasks)})"
        for task in tasks:
            waiting = [other for other in task.depends_on if other in still_open and status not in CLOSED]
            remark = f"  (waits for {', '.join(waiting)})" if waiting else ""
            yield _one_line(f"  {task.id:<{width}}  {task.priority}  {task.title}{remark}")


def _status_json(scope: Scope) -> dict[str, Any]:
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
        "misplaced": state and scope.misplaced,
        "taskRevision": store and store.revision,
        "tasks": store and {status: counts[status] for status in STATUSES},
    }


def _status_lines(scope: Scope) -> Iterator[str]:
    """The same for people."""
    facts = _status_json(scope)
    yield _one_line(f"{scope.id}  {facts['title'] or ''}")
    yield f"  folder    {scope.path}{' (disagrees with its status)' if facts['misplaced'] else ''}"
    yield f"  owner     {scope.owner or 'none'}"
    if state := scope.state:
        yield f"  state     {state.status}, phase {state.phase}, revision {state.revision}"
        yield f"  QA        {state.qa.status}"
        yield from (_one_line(f"  blocker   {blocker}") for blocker in state.blockers)
    else:
        yield "  state     could not be read"
    if scope.store:
        tally = ", ".join(f"{count} {status}" for status, count in facts["tasks"].items() if count)
        yield f"  tasks     {tally or 'none'}, revision {scope.store.revision}"
    else:
        yield "  tasks     could not be read"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
