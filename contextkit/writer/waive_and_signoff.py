"""Waives a known problem, and signs off a closeout. Each is one new record, and changes no authority."""

from collections.abc import Iterable
from datetime import date, datetime, timedelta

from contextkit.evidence import Judge
from contextkit.evidence.closeout import problems_of, withdrawable
from contextkit.evidence.proof.queries import doubts_of, open_doubts
from contextkit.evidence.proof.rule_catalog import DOUBTS, SHOWN_BY_TODAY
from contextkit.evidence.results.todays_run import read_today
from contextkit.evidence.signoff import make_signoff, says_the_same, verify
from contextkit.evidence.waivers import make_waiver
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.models.records import record_file
from contextkit.writer import inputs
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.evidence_checks import dropped_tests_if_closed
from contextkit.writer.inputs import Unchanged
from contextkit.writer.result import Result
from contextkit.writer.scopes import Current, ScopeChange, ScopeRequest, change_scope


def waive(
    root: StrPath | None,
    scope: StrPath,
    rule: str,
    *,
    reason: str,
    actor: str,
    task_id: str | None = None,
    until: date | str | None = None,
    expected_revision: int | Unchanged | None = None,
    results: StrPath | Iterable[StrPath] | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Accept one known problem or doubt, so that it no longer counts against the work. It stays visible.

    The waiver covers what is wrong now, in the task's present cycle. A problem that comes later is a new one.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        rule: A closeout reason such as `broken-evidence`, or a doubt. `unreadable` cannot be waived.
        reason: Why the problem is accepted.
        actor: Who accepts it.
        task_id: The task that has the problem. Leave it out for a problem of the scope itself.
        until: The last day, in UTC, on which the waiver works.
        expected_revision: The task store's revision as you last read it, or an `Unchanged`. By default, any.
        results: Today's test results, as files or folders, for a fault that only they show.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `created` names the record. Repeating a waiver changes nothing.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> writer.waive(root, made.id, "no-tasks", reason="Bought, not built", actor="lead").created
        ('reports/records/waiver-....json',)
    """
    reason, actor = inputs.trimmed("reason", reason), inputs.trimmed_line("actor", actor)
    last_day, today = inputs.day("until", until), read_today(results)
    hint = (
        ". If today's run shows it, give that with --results" if rule in SHOWN_BY_TODAY and not today else ""
    )

    def accept(current: Current) -> ScopeChange:
        task = None if task_id is None else current.task(task_id)
        judge = Judge(current.layout, today=today)
        problems = problems_of(judge, current.scope, current.now)
        problems = [*problems, *withdrawable(judge, current.scope, task)] if task else problems
        if task and rule == "dropped-test":
            problems = [*problems, *dropped_tests_if_closed(current, task)]
        if rule in DOUBTS:
            problems = doubts_of(judge, current.scope, current.now)
        waiver = make_waiver(
            problems, rule, task, actor=actor, reason=reason, until=last_day, now=current.now, hint=hint
        )
        if any(p.waiver and p.waiver.model_copy(update={"at": waiver.at}) == waiver for p in problems):
            return ScopeChange()
        return ScopeChange(reports=dict([record_file(waiver)]))

    request = ScopeRequest(accept, expected=inputs.optional_expected(expected_revision), task_id=task_id)
    return change_scope(root, scope, request, now, wait)


def sign_off(
    root: StrPath | None,
    scope: StrPath,
    *,
    actor: str,
    results: StrPath | Iterable[StrPath] | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Record that a scope is ready to close, with digests of everything that the verdict rests on.

    It is refused unless the scope is ready. An open doubt does not stop it, and is recorded and returned as a
    warning. `contextkit verify` later names what has changed since. The record names the commit that is
    checked out only if that contains all that was signed.

    Args:
        root: The project's folder, or None for the nearest one.
        scope: The id, slug or folder of a workflow or batch.
        actor: Who signs.
        results: Today's test results, as files or folders, to judge the scope by as well.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `created` names the record. Signing again changes nothing while the latest sign-off
        is the actor's own, and says all that a new one would.

    Example:
        >>> made = writer.create_workflow(root, "gift-cards")
        >>> waived = writer.waive(root, made.id, "no-tasks", reason="Bought, not built", actor="lead")
        >>> writer.sign_off(root, made.id, actor="lead").created
        ('reports/records/signoff-....json',)
    """
    actor, today = inputs.trimmed_line("actor", actor), read_today(results)

    def sign(current: Current) -> ScopeChange:
        judge = Judge(current.layout, today=today)
        last = verify(judge, current.scope, current.now)
        # The latest sign-off is the one that counts, even if the clock of the one before it ran ahead.
        at = max(current.now, last.signoff.at + timedelta(milliseconds=1)) if last else current.now
        signoff = make_signoff(judge, current.scope, actor, at)
        warnings = [f"signed over a doubt: {each}" for each in open_doubts(judge, current.scope, at)]
        if signoff.predicate.uncommitted:
            warnings.append(
                "the work is not committed, so the sign-off names no commit. Commit it and sign again"
            )
        if last and last.holds and says_the_same(last.signoff, signoff):
            is_committed_since = signoff.predicate.commit and not last.signoff.predicate.commit
            if not is_committed_since:
                return ScopeChange(warnings=warnings)
        return ScopeChange(reports=dict([record_file(signoff)]), warnings=warnings)

    return change_scope(root, scope, ScopeRequest(sign, whole_package=True), now, wait)
