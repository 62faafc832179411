"""Every change to a project is made here.

A scope is named by id, slug or path. A refused call raises a `ContextKitError` and changes no byte.

Example:
    >>> made = writer.create_workflow(root, "gift-cards")
    >>> writer.add_task(root, made.id, title="Sell a card", expected_revision=0).revision
    1
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from contextkit.writer.amendments import amend_qa_evidence, amend_task_evidence
    from contextkit.writer.blockers import block_workflow, cancel_workflow, unblock_workflow
    from contextkit.writer.core.refusals import Refused, WriteFailed
    from contextkit.writer.core.result import Result
    from contextkit.writer.creation import create_workflow
    from contextkit.writer.merging.renumber import renumber_workflow
    from contextkit.writer.merging.resolve import ChoiceNeeded, Resolution, resolve
    from contextkit.writer.merging.rules.choices import Question
    from contextkit.writer.moves import move_task, reject_task
    from contextkit.writer.owners import (
        confirm_business_link,
        create_batch,
        create_business,
        create_operation,
        remove_business_link,
    )
    from contextkit.writer.preferences import confirm_preference, reset_preferences, set_preference
    from contextkit.writer.records import sign_off, waive
    from contextkit.writer.repairs import SyncIncomplete, break_lock, sync
    from contextkit.writer.reports import add_report
    from contextkit.writer.seeding import init_project
    from contextkit.writer.tasks import add_task, update_task
    from contextkit.writer.workflows import advance_workflow, complete_workflow, done_move, reopen_workflow

__all__ = [
    "ChoiceNeeded",
    "Question",
    "Refused",
    "Resolution",
    "Result",
    "SyncIncomplete",
    "WriteFailed",
    "add_report",
    "add_task",
    "advance_workflow",
    "amend_qa_evidence",
    "amend_task_evidence",
    "block_workflow",
    "break_lock",
    "cancel_workflow",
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
    "renumber_workflow",
    "reopen_workflow",
    "reset_preferences",
    "resolve",
    "set_preference",
    "sign_off",
    "sync",
    "unblock_workflow",
    "update_task",
    "waive",
]

# Each is imported on first use, so that a command starts with only the module that it needs.
_HOMES = {
    "amendments": "amend_qa_evidence amend_task_evidence",
    "blockers": "block_workflow cancel_workflow unblock_workflow",
    "core.refusals": "Refused WriteFailed",
    "core.result": "Result",
    "creation": "create_workflow",
    "merging.renumber": "renumber_workflow",
    "merging.resolve": "ChoiceNeeded Resolution resolve",
    "merging.rules.choices": "Question",
    "moves": "move_task reject_task",
    "owners": "confirm_business_link create_batch create_business create_operation remove_business_link",
    "preferences": "confirm_preference reset_preferences set_preference",
    "records": "sign_off waive",
    "repairs": "SyncIncomplete break_lock sync",
    "reports": "add_report",
    "seeding": "init_project",
    "tasks": "add_task update_task",
    "workflows": "advance_workflow complete_workflow done_move reopen_workflow",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
