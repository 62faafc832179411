"""Mends evidence without rewriting history: one revision, no event, and a record of who, when and why."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from contextkit.evidence import Judge
from contextkit.loading.layout import StrPath
from contextkit.models.base import trim
from contextkit.models.records import Amendment, record_file
from contextkit.writer import attachments, inputs, proof, reports
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.core.refusals import Refused
from contextkit.writer.core.result import Result
from contextkit.writer.rules import state as state_rules
from contextkit.writer.rules import tasks as task_rules
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope


class Mending(NamedTuple):
    """A request to amend the evidence of a task, or with no ``task_id`` of the workflow's QA."""

    task_id: str | None
    add: Sequence[str]
    remove: Sequence[str]
    attach: Sequence[Path]
    reason: str
    actor: str
    report: str | None = None


def amend_task_evidence(
    root: StrPath | None,
    scope: StrPath,
    task_id: str,
    *,
    expected_revision: int,
    reason: str,
    actor: str,
    add: Iterable[str] = (),
    remove: Iterable[str] = (),
    attach: Iterable[StrPath] = (),
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Change a task's evidence without moving it, in a completed workflow too.

    No event is added and no time changes, so every QA and time figure stays as it was. A record under the
    scope's `reports/records/` says who changed what, when and why.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        task_id: The task's id.
        expected_revision: The task store's revision as you last read it.
        reason: Why the evidence is amended.
        actor: Who amends it.
        add: References to add. One that is already listed is offered again, so that it counts.
        remove: References to take away, exactly as they are listed.
        attach: Files to copy into the scope's `reports/` and cite as evidence.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the store's new `revision`. `created` names the record and any copies.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> task = writer.add_task(root, made.id, "Sell a card", expected_revision=0, evidence_refs=["old"])
        >>> writer.amend_task_evidence(
        ...     root, made.id, task.id, remove=["old"], add=["https://example.org/runs/7"],
        ...     reason="The run moved", actor="lead", expected_revision=1,
        ... ).created
        ('reports/records/amendment-....json',)
    """
    mending = checked_mending(inputs.text("task_id", task_id), add, remove, attach, reason, actor)
    return change_scope(root, scope, amending(mending, inputs.revision(expected_revision)), now, wait)


def amend_qa_evidence(
    root: StrPath | None,
    workflow: StrPath,
    *,
    reason: str,
    actor: str,
    add: Iterable[str] = (),
    remove: Iterable[str] = (),
    attach: Iterable[StrPath] = (),
    report_ref: str | None = None,
    expected_revision: int | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Change a workflow's QA references or its last report. Its status, phase and completion time stay.

    Args:
        root: The project's folder, or None for the nearest one.
        workflow: The workflow's id, slug or folder.
        reason: Why the evidence is amended.
        actor: Who amends it.
        add: References to add.
        remove: References to take away, exactly as they are listed.
        attach: Files to copy into the scope's `reports/` and cite as evidence.
        report_ref: An existing file under `reports/` to name as the workflow's last report.
        expected_revision: The state's revision as you last read it. By default, any.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the state's new `revision`. `created` names the record and any copies.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.amend_qa_evidence(root, made.id, add=["12 passed"], reason="Rerun", actor="qa").revision
        1
    """
    report = None if report_ref is None else inputs.text("report_ref", report_ref)
    mending = checked_mending(None, add, remove, attach, reason, actor, report)
    return change_scope(root, workflow, amending(mending, inputs.any_revision(expected_revision)), now, wait)


def checked_mending(
    task_id: str | None,
    add: object,
    remove: object,
    attach: object,
    reason: str,
    actor: str,
    report: str | None = None,
) -> Mending:
    """A caller's values as a request. QA references go into the prompt, so each is one line."""
    mending = Mending(
        task_id,
        inputs.distinct("add", add, inputs.text if task_id else inputs.line),
        inputs.distinct("remove", remove),
        inputs.paths("attach", attach),
        trim(inputs.text("reason", reason)),
        trim(inputs.line("actor", actor)),
        report,
    )
    if not (mending.add or mending.remove or mending.attach or report):
        inputs.invalid("evidence", "name something to add, remove or attach")
    return mending


def amending(mending: Mending, expected: int | None, *, judged: bool = True) -> ScopeRequest:
    """The request for an amendment. Unless ``judged``, its evidence is stored unread."""
    task_id = mending.task_id

    def offered(current: Current) -> attachments.Offer:
        if not judged:
            return attachments.Offer(tuple(mending.add))
        return attachments.offer(current, mending.add, mending.attach, task_id)

    def rule(current: Current) -> ScopeChange:
        offer, listed = offered(current), _listed(current, task_id)
        for ref in mending.remove:
            if ref not in listed:
                cited = ", ".join(map(repr, listed)) or "nothing"
                raise Refused(
                    "unknown_reference", f"{task_id or 'its QA'} does not cite {ref!r}. It cites {cited}"
                )
        reports.require_reports(current, [mending.report] if mending.report else [])
        removed = tuple(ref for ref in listed if ref in mending.remove or ref in offer.refs)
        refs = [*(ref for ref in listed if ref not in removed), *offer.refs]
        revision = _revision(current, task_id) + 1
        record = _stored(current, mending, offer.refs, revision) or Amendment(
            schema_version=1,
            task_id=task_id,
            moves=len(current.store.histories()[task_id]) if task_id else None,
            revision=revision,
            added=offer.refs,
            removed=removed,
            report=mending.report,
            previous_report=current.state.last_report_ref if mending.report else None,
            actor=mending.actor,
            reason=mending.reason,
            at=current.now,
        )
        change = ScopeChange(reports=dict([*offer.copies.items(), record_file(record)]))
        if task_id:
            change = change._replace(
                store=task_rules.amend(current.document("store"), current.store, task_id, refs)
            )
        else:
            state = state_rules.amend(
                current.document("state"), current.state, refs, mending.report, current.now
            )
            change = change._replace(state=state)
        if not judged:
            return change
        with offer.as_given():
            return change._replace(warnings=proof.check_amendment(current, change, task_id, offer.refs))

    def shows(current: Current) -> bool:
        added, listed = offered(current).refs, set(_listed(current, task_id))
        took_effect = listed >= set(added) and listed.isdisjoint(set(mending.remove) - set(added))
        return took_effect and _stored(current, mending, added, _revision(current, task_id)) is not None

    return ScopeRequest(rule, "store" if task_id else "state", expected, shows, task_id=task_id)


def _listed(current: Current, task_id: str | None) -> tuple[str, ...]:
    return (
        task_rules.find_task(current.store, task_id)[1].evidence_refs
        if task_id
        else current.state.qa.evidence_refs
    )


def _revision(current: Current, task_id: str | None) -> int:
    return current.store.revision if task_id else current.state.revision


def _stored(current: Current, mending: Mending, added: tuple[str, ...], revision: int) -> Amendment | None:
    """The record that an earlier attempt at this very amendment has left, before the authority."""
    asked = (
        mending.task_id,
        revision,
        added,
        {*mending.remove, *added},
        mending.report,
        mending.actor,
        mending.reason,
    )
    for _, r in Judge(current.layout).records(current.scope).amendments:
        if asked == (r.task_id, r.revision, r.added, {*r.removed, *r.added}, r.report, r.actor, r.reason):
            return r
    return None
