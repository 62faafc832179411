"""Corrects evidence without rewriting history: one revision, no event, and a record of who, when and why."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from contextkit.evidence import Judge
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.models.records import Amendment, record_file
from contextkit.support.errors import RevisionConflict
from contextkit.support.refusals import Refused
from contextkit.writer import evidence_checks, inputs, report_files
from contextkit.writer.attachments import NewEvidence
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.inputs import Unchanged
from contextkit.writer.result import Result
from contextkit.writer.rules import state, tasks
from contextkit.writer.scopes import Authority, Current, ScopeChange, ScopeRequest, change_scope


def amend_task_evidence(
    root: StrPath | None,
    scope: StrPath,
    task_id: str,
    *,
    expected_revision: int | Unchanged,
    reason: str,
    actor: str,
    add: Iterable[str] = (),
    remove: Iterable[str] = (),
    attach: Iterable[StrPath] = (),
    force: bool = False,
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
        expected_revision: The task store's revision as you last read it, or an `Unchanged`.
        reason: Why the evidence is amended.
        actor: Who amends it.
        add: References to add. One that is already listed is offered again, so that it counts.
        remove: References to take away, exactly as they are listed.
        attach: Files to store in the scope's `evidence/` and cite. A test result becomes a run record.
        force: Attach a file even if git ignores it.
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
    task_id, expected = inputs.text("task_id", task_id), inputs.expected(expected_revision)
    request = amendment_request(task_id, expected, reason, actor, add, remove, attach, force=force)
    return change_scope(root, scope, request, now, wait)


def amend_qa_evidence(
    root: StrPath | None,
    workflow: StrPath,
    *,
    reason: str,
    actor: str,
    add: Iterable[str] = (),
    remove: Iterable[str] = (),
    attach: Iterable[StrPath] = (),
    force: bool = False,
    report_ref: str | None = None,
    expected_revision: int | Unchanged | None = None,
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
        attach: Files to store in the scope's `evidence/` and cite. A test result becomes a run record.
        force: Attach a file even if git ignores it.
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
    report, expected = inputs.optional("report_ref", report_ref), inputs.optional_expected(expected_revision)
    request = amendment_request(None, expected, reason, actor, add, remove, attach, report, force=force)
    return change_scope(root, workflow, request, now, wait)


def amendment_request(
    task_id: str | None,
    expected: inputs.Expected | None,
    reason: str,
    actor: str,
    add: Iterable[str],
    remove: Iterable[str],
    attach: Iterable[StrPath] = (),
    report: str | None = None,
    *,
    force: bool = False,
    judged: bool = True,
) -> ScopeRequest:
    """The request to amend a task, or else QA. Unless ``judged``, its evidence is stored unread."""
    # QA references go into the prompt, so each is one line.
    add = inputs.distinct("add", add, inputs.text if task_id else inputs.line)
    remove, attach = inputs.distinct("remove", remove, inputs.stored_text), inputs.paths("attach", attach)
    reason, actor = inputs.trimmed("reason", reason), inputs.trimmed_line("actor", actor)
    if not (add or remove or attach or report):
        inputs.invalid("evidence", "name something to add, remove or attach")
    authority: Authority = "store" if task_id else "state"

    def added_and_listed(current: Current) -> tuple[NewEvidence, tuple[str, ...]]:
        """What is added, and what is listed so far."""
        new = NewEvidence(current, add, attach, task_id, force=force, judged=judged)
        return new, (new.task or current.state.qa).evidence_refs

    def earlier_record(current: Current, added: tuple[str, ...], revision: int) -> Amendment | None:
        """The record that an earlier attempt at this very amendment has left, before the authority."""
        asked = (task_id, revision, added, {*remove, *added}, report, actor, reason)
        for _, r in Judge(current.layout).records(current.scope).amendments:
            if asked == (r.task_id, r.revision, r.added, {*r.removed, *r.added}, r.report, r.actor, r.reason):
                return r
        return None

    def rule(current: Current) -> ScopeChange:
        new, listed = added_and_listed(current)
        require_cited(task_id, remove, listed, expected)
        report_files.require_reports(current, report)
        removed = tuple(ref for ref in listed if ref in remove or ref in new.refs)
        refs = [*(ref for ref in listed if ref not in removed), *new.refs]
        revision = current.revision(authority) + 1
        record = earlier_record(current, new.refs, revision) or Amendment(
            schema_version=1,
            task_id=task_id,
            moves=len(new.history) if task_id else None,
            revision=revision,
            added=new.refs,
            removed=removed,
            report=report,
            previous_report=current.state.last_report_ref if report else None,
            actor=actor,
            reason=reason,
            at=current.now,
        )
        change = tasks.amend(current, task_id, refs) if task_id else state.amend(current, refs, report)
        change.reports = dict([record_file(record)])
        return new.add_to(change, evidence_checks.check_amendment if task_id else evidence_checks.check_qa)

    def is_stored(current: Current) -> bool:
        new, listed = added_and_listed(current)
        took_effect = set(listed) & {*remove, *new.refs} == set(new.refs)
        return took_effect and earlier_record(current, new.refs, current.revision(authority)) is not None

    return ScopeRequest(rule, authority, expected, is_stored, task_id=task_id)


def require_cited(
    task_id: str | None, remove: Iterable[str], listed: Sequence[str], expected: inputs.Expected | None
) -> None:
    """Refuse to remove what is not cited. With a digest, which leaves evidence out, that is a conflict."""
    for ref in remove:
        if ref not in listed:
            cited = ", ".join(map(repr, listed)) or "nothing"
            message = f"{task_id or 'its QA'} does not cite {ref!r}. It cites {cited}"
            is_stale = isinstance(expected, inputs.Unchanged)
            raise RevisionConflict(message) if is_stale else Refused("unknown_reference", message)
