"""Blocks, unblocks and cancels workflows. The state has no history, so a report file says who and why."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from contextkit.loading.layout import StrPath
from contextkit.models.base import trim
from contextkit.models.times import format_instant
from contextkit.models.workflows import WorkflowState
from contextkit.writer import inputs
from contextkit.writer.core.commit import fingerprinted
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.core.result import Result
from contextkit.writer.rules import state as rules
from contextkit.writer.scopes import Current, ScopeChange, change_scope, state_request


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

    def shows(state: WorkflowState) -> bool:
        return state.status == "blocked" and reason in state.blockers

    def rule(current: Current) -> ScopeChange:
        if shows(current.state):
            return ScopeChange()
        state = rules.block(current.document("state"), current.state, reason, current.now)
        return ScopeChange(state=state, reports=_note(current, "blocked", actor, reason))

    return change_scope(root, workflow, state_request(rule, expected_revision, shows), now, wait)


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

    def shows(state: WorkflowState) -> bool:
        return (
            set(named).isdisjoint(state.blockers)
            if named
            else not (state.blockers or state.status == "blocked")
        )

    def rule(current: Current) -> ScopeChange:
        if not named and shows(current.state):
            return ScopeChange()
        cleared = named or current.state.blockers
        state = rules.unblock(current.document("state"), current.state, cleared, current.now)
        return ScopeChange(state=state, reports=_note(current, "unblocked", actor, reason, cleared))

    return change_scope(root, workflow, state_request(rule, expected_revision, shows), now, wait)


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
    reason, actor = inputs.text("reason", reason), inputs.line("actor", actor)

    def shows(state: WorkflowState) -> bool:
        return state.status == "cancelled"

    def rule(current: Current) -> ScopeChange:
        if shows(current.state):
            return ScopeChange()
        state = rules.cancel(current.document("state"), current.state, current.now)
        return ScopeChange(state=state, reports=_note(current, "cancelled", actor, reason))

    return change_scope(root, workflow, state_request(rule, expected_revision, shows), now, wait)


def _note(
    current: Current, verb: str, actor: str, reason: str, cleared: Iterable[str] = ()
) -> dict[str, bytes]:
    facts = [("When", format_instant(current.now)), ("By", actor), *(("Cleared", each) for each in cleared)]
    listed = "".join(f"- **{name}:** {value}\n" for name, value in facts)
    data = f"# The workflow was {verb}\n\n{listed}\n{trim(reason)}\n".encode()
    return {f"reports/{fingerprinted(Path(f'{verb}.md'), data)}": data}
