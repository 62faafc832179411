"""Every change to a project is made here.

A scope is named by id, slug or path. A refused call raises a `ContextKitError` and changes no byte.

>>> from contextkit import writer
>>> made = writer.create_workflow(root, "checkout")  # doctest: +SKIP
>>> added = writer.add_task(root, made.scope, title="Take cards", expected_revision=0)  # doctest: +SKIP
"""

from contextkit.writer.core.refusals import Refused, WriteFailed
from contextkit.writer.core.result import Result
from contextkit.writer.creation import create_workflow
from contextkit.writer.owners import (
    confirm_business_link,
    create_batch,
    create_business,
    create_operation,
    remove_business_link,
)
from contextkit.writer.preferences import confirm_preference, reset_preferences, set_preference
from contextkit.writer.repairs import SyncIncomplete, break_lock, sync
from contextkit.writer.reports import add_report
from contextkit.writer.seeding import init_project
from contextkit.writer.tasks import add_task, move_task, reject_task, update_task
from contextkit.writer.workflows import advance_workflow, complete_workflow, done_move, reopen_workflow

__all__ = [
    "Refused",
    "Result",
    "SyncIncomplete",
    "WriteFailed",
    "add_report",
    "add_task",
    "advance_workflow",
    "break_lock",
    "complete_workflow",
    "confirm_business_link",
    "confirm_preference",
    "create_batch",
    "create_business",
    "create_operation",
    "create_workflow",
    "done_move",
    "init_project",
    "move_task",
    "reject_task",
    "remove_business_link",
    "reopen_workflow",
    "reset_preferences",
    "set_preference",
    "sync",
    "update_task",
]
