"""Blocks, unblocks and cancels workflows. Each leaves a report file that says who and why."""

from collections.abc import Iterable
from datetime import datetime
from functools import partial

from contextkit.memory.loading.layout import StrPath
from contextkit.memory.models.base import trim
from contextkit.writer import inputs
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.result import Result
from contextkit.writer.rules import state as rules
from contextkit.writer.scopes import Current, change_scope, state_request


def block_workflow(
    root: StrPath | None,
    workflow: StrPath,
    reason: str,
    *,
    actor: str = "human",
    expected_revision: int | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Add a blocker and mark the workflow `blocked`. It is not ready to close while it lists one.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        reason: What blocks it, in one line. This is the blocker's text.
        actor: Who says so.
        expected_revision: The state's revision as you last read it. By default, any.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the workflow's `status` and the state's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.block_workflow(root, made.id, "Waiting for legal").status
        'blocked'
    """
    reason, actor = trim(inputs.line("reason", reason)), inputs.line("actor", actor)

    def shows(current: Current) -> bool:
        return current.state.status == "blocked" and reason in current.state.blockers

    request = state_request(partial(rules.block, reason=reason, actor=actor), expected_revision, shows)
    return change_scope(root, workflow, request._replace(is_idempotent=True), now, wait)


def unblock_workflow(
    root: StrPath | None,
    workflow: StrPath,
    reason: str,
    *,
    blockers: Iterable[str] = (),
    actor: str = "human",
    expected_revision: int | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Clear a workflow's blockers. With none left, a blocked workflow goes back to work.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        reason: Why it is no longer blocked.
        blockers: The blockers to clear, exactly as they are listed. By default, all of them.
        actor: Who says so.
        expected_revision: The state's revision as you last read it. By default, any.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the workflow's `status` and the state's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> blocked = writer.block_workflow(root, made.id, "Waiting for legal")
        >>> writer.unblock_workflow(root, made.id, "Legal agreed").status
        'backlog'
    """
    reason, actor = inputs.text("reason", reason), inputs.line("actor", actor)
    named = inputs.distinct("blockers", blockers)

    def shows(current: Current) -> bool:
        if named:
            return set(named).isdisjoint(current.state.blockers)
        return not current.state.blockers and current.state.status != "blocked"

    rule = partial(rules.unblock, named=named, reason=reason, actor=actor)
    request = state_request(rule, expected_revision, shows)
    return change_scope(root, workflow, request._replace(is_idempotent=not named), now, wait)


def cancel_workflow(
    root: StrPath | None,
    workflow: StrPath,
    reason: str,
    *,
    actor: str = "human",
    expected_revision: int | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Give up a workflow. It then has no verdict. Its tasks stay as they are; `reopen_workflow` undoes it.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        reason: Why it is given up.
        actor: Who decides.
        expected_revision: The state's revision as you last read it. By default, any.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the workflow's `status` and the state's new `revision`.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.cancel_workflow(root, made.id, "Nobody asked for them").status
        'cancelled'
    """
    rule = partial(rules.cancel, reason=inputs.text("reason", reason), actor=inputs.line("actor", actor))
    request = state_request(rule, expected_revision, lambda current: current.state.status == "cancelled")
    return change_scope(root, workflow, request._replace(is_idempotent=True), now, wait)
