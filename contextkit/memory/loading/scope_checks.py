"""Rules between the files of one scope."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter, lt

from contextkit.memory.loading.cycles import find_cycles
from contextkit.memory.loading.discovery import Place
from contextkit.memory.loading.misplaced_files import LANES
from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.tasks import Event, TaskStore
from contextkit.memory.models.workflows import WorkflowDefinition, WorkflowState
from contextkit.support.text import name_some

_OLD_LOCK_SECONDS = 60


def check_entries(reader: Reader, path: str, entries: set[str], pipeline: set[str]) -> None:
    """No second authority, and the authored documents are there."""
    lanes = {f"pipeline/{lane}" for lane in LANES if lane in pipeline}
    for name in sorted(lanes | (entries & {"workflow-plan.json", "tasks.json"})):
        message = "is a second, 3.x task authority in a 4.0 package"
        reader.error("duplicate-authority", f"{path}/{name}", message)
    for name in ("prd.md", "spec.md", "decisions.md"):
        if name not in entries:
            reader.warn("missing-document", f"{path}/{name}", "is missing")
    if "reports" not in entries:
        message = (
            "is missing, as git keeps no empty folder, so the Node program will not load this package. "
            "Create it with an empty .gitkeep inside, and commit that"
        )
        reader.warn("missing-reports-folder", f"{path}/reports", message)


def check_lock(reader: Reader, lock: str) -> None:
    """A lock that nobody released."""
    with suppress(OSError):
        if (age := time.time() - os.stat(lock).st_mtime) > _OLD_LOCK_SECONDS:
            message = f"has been held for {age / 60:.0f} minutes. If no writer runs, see `contextkit unlock`"
            reader.warn("old-lock", reader.layout.show(lock), message)


def check_store(reader: Reader, path: str, store: TaskStore) -> None:
    """Statuses against events, and dependency cycles."""
    events: Sequence[Event] = store.events
    revisions = [event.revision for event in events]
    if not all(map(lt, revisions, revisions[1:])):
        _report_shared_revisions(reader, path, events)
        events = sorted(events, key=attrgetter("revision"))
    last = {event.task_id: event.to_status for event in events}
    for position, task in enumerate(store.tasks):
        if (final := last.get(task.id, task.status)) != task.status:
            message = f"task {task.id} is {task.status}, but its last event goes to {final}"
            reader.warn("status-disagrees", path, message, f"tasks[{position}].status")
    for cycle in find_cycles({task.id: task.depends_on for task in store.tasks}):
        reader.warn("dependency-cycle", path, f"tasks {name_some(cycle)} wait for each other in a cycle")


def _report_shared_revisions(reader: Reader, path: str, events: Sequence[Event]) -> None:
    seen: dict[int, Event] = {}
    clashes = [(n, e) for n, e in enumerate(events) if seen.setdefault(e.revision, e) is not e]
    if not clashes:
        return
    position, event = clashes[0]
    more = f" ({len(clashes) - 1} more in this file)" if len(clashes) > 1 else ""
    message = (
        f"the events {seen[event.revision].id} and {event.id} share revision {event.revision}{more}, "
        "as after a merge by hand. Both count, in the file's order. `contextkit resolve` merges without this"
    )
    reader.warn("shared-revision", path, message, f"events[{position}].revision")


def check_definition(reader: Reader, place: Place, path: str, definition: WorkflowDefinition) -> None:
    """A workflow lies in the folder that its definition calls for, and its waves have no cycle."""
    if place.name != f"{definition.id}-{definition.slug}":
        reader.warn("folder-name", path, f"its folder should be named {definition.id}-{definition.slug}")
    if definition.owner.id != place.owner:
        message = f"names {definition.owner.id or 'no owner'}, but lies with {place.owner or 'neutral work'}"
        reader.warn("owner-placement", path, message, "owner")
    for cycle in find_cycles({wave.id: wave.depends_on for wave in definition.structure.waves}):
        message = f"waves {name_some(cycle)} wait for each other in a cycle"
        reader.warn("dependency-cycle", path, message, "structure.waves")


def check_state(reader: Reader, path: str, state: WorkflowState, store: TaskStore | None) -> None:
    """A workflow's state fits its tasks."""
    if store and state.active_task_ids:
        unknown = sorted(set(state.active_task_ids) - {task.id for task in store.tasks})
        if unknown:
            reader.error("unknown-active-task", path, f"names no task: {name_some(unknown)}", "activeTaskIds")
    if state.status != "done":
        return
    if state.phase != "conclusion" or state.qa.status not in ("passed", "skipped"):
        message = f"is done, but in phase {state.phase} with QA {state.qa.status}"
        reader.warn("done-without-closeout", path, message, "status")
    if store and (still_open := [task.id for task in store.tasks if task.status not in CLOSED]):
        message = f"is done, but has open tasks: {name_some(still_open)}"
        reader.warn("done-with-open-tasks", path, message, "status")
