"""Short digests of what a command relies on, so that it is refused only when that has changed.

A revision rises with every write to a scope. A digest stays the same while other tasks change. No digest has
the list of evidence: a command that adds to it is judged on the list as it is then.
"""

import json
from hashlib import sha256

from contextkit.memory.loading.scopes import Scope

_OF_A_TASK = (
    "id",
    "created_at",
    "status",
    "title",
    "priority",
    "batch_id",
    "depends_on",
    "acceptance",
    "touch_hints",
)


def of_task(scope: Scope, task_id: str) -> str:
    """Of what a task is, and where it stands."""
    task = scope.task(task_id)
    fields = task and [getattr(task, name) for name in _OF_A_TASK]
    return _digest("task", fields, scope.move_count(task_id))


def of_reports(scope: Scope, task_id: str) -> str:
    """Of the report files that a task names."""
    task = scope.task(task_id)
    return _digest("reports", task and (task.id, task.created_at, task.report_refs))


def of_task_list(scope: Scope) -> str:
    """Of which tasks there are."""
    return _digest("tasks", [task.id for task in scope.tasks])


def of_phase(scope: Scope) -> str:
    """Of how far a workflow is. Blocking it does not change that."""
    state = scope.state
    return _digest("phase", state and (state.phase, state.status == "cancelled"), of_qa(scope))


def of_qa(scope: Scope) -> str:
    """Of a workflow's QA status and its completion."""
    return _digest("qa", scope.state and (scope.state.qa.status, scope.state.completed_at))


def of_blockers(scope: Scope) -> str:
    """Of a workflow's blockers."""
    return _digest("blockers", scope.state and scope.state.blockers)


def _digest(*values: object) -> str:
    return sha256(json.dumps(values, default=str).encode()).hexdigest()[:8]
