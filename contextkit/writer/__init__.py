"""Every change to a project is made here.

A scope is named by id, slug or path. A refused call raises a `ContextKitError` and changes no byte.

Example:
    >>> made = writer.create_workflow(root, "gift-cards")
    >>> writer.add_task(root, made.id, title="Sell a card", expected_revision=0).revision
    1
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from contextkit.support.refusals import Refused as Refused
from contextkit.support.refusals import WriteFailed as WriteFailed

if TYPE_CHECKING:
    from contextkit.writer.amendments import amend_qa_evidence as amend_qa_evidence
    from contextkit.writer.amendments import amend_task_evidence as amend_task_evidence
    from contextkit.writer.blockers import block_workflow as block_workflow
    from contextkit.writer.blockers import cancel_workflow as cancel_workflow
    from contextkit.writer.blockers import unblock_workflow as unblock_workflow
    from contextkit.writer.creation import create_workflow as create_workflow
    from contextkit.writer.merging.renumber import renumber_workflow as renumber_workflow
    from contextkit.writer.merging.resolve import ChoiceNeeded as ChoiceNeeded
    from contextkit.writer.merging.resolve import Resolution as Resolution
    from contextkit.writer.merging.resolve import resolve as resolve
    from contextkit.writer.merging.rules.choices import Question as Question
    from contextkit.writer.moves import move_task as move_task
    from contextkit.writer.moves import reject_task as reject_task
    from contextkit.writer.owners import confirm_business_link as confirm_business_link
    from contextkit.writer.owners import create_batch as create_batch
    from contextkit.writer.owners import create_business as create_business
    from contextkit.writer.owners import create_operation as create_operation
    from contextkit.writer.owners import remove_business_link as remove_business_link
    from contextkit.writer.preferences import confirm_preference as confirm_preference
    from contextkit.writer.preferences import reset_preferences as reset_preferences
    from contextkit.writer.preferences import set_preference as set_preference
    from contextkit.writer.records import sign_off as sign_off
    from contextkit.writer.records import waive as waive
    from contextkit.writer.repairs import SyncIncomplete as SyncIncomplete
    from contextkit.writer.repairs import break_lock as break_lock
    from contextkit.writer.repairs import sync as sync
    from contextkit.writer.reports import add_report as add_report
    from contextkit.writer.result import Result as Result
    from contextkit.writer.seeding import init_project as init_project
    from contextkit.writer.tasks import add_task as add_task
    from contextkit.writer.tasks import update_task as update_task
    from contextkit.writer.workflows import advance_workflow as advance_workflow
    from contextkit.writer.workflows import complete_workflow as complete_workflow
    from contextkit.writer.workflows import done_move as done_move
    from contextkit.writer.workflows import reopen_workflow as reopen_workflow
else:
    # Each is imported on first use, so that a command starts with only the module that it needs.
    _HOMES = {
        "amendments": "amend_qa_evidence amend_task_evidence",
        "blockers": "block_workflow cancel_workflow unblock_workflow",
        "result": "Result",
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
    __all__ = sorted(["Refused", "WriteFailed", *" ".join(_HOMES.values()).split()])

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
