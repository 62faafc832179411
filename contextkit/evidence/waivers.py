"""Waivers: making one for a known problem, and telling which problems each still accepts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime
from functools import partial
from typing import Literal, get_args

from contextkit.evidence.problems import Problem
from contextkit.memory.loading.reader import Filed
from contextkit.memory.models.records import WAIVABLE_RULES, WaivedFaults, Waiver
from contextkit.memory.models.tasks import Task
from contextkit.support.errors import UsageError
from contextkit.support.grouping import grouped
from contextkit.support.refusals import Refused
from contextkit.support.text import name_some

WaiverState = Literal["active", "expired", "earlier-cycle", "unused"]
WAIVER_STATES: tuple[WaiverState, ...] = get_args(WaiverState)
_refusal = partial(Refused, "nothing_to_waive")


def make_waiver(
    problems: Sequence[Problem],
    rule: str,
    task: Task | None,
    *,
    actor: str,
    reason: str,
    until: date | None,
    now: datetime,
    hint: str = "",
) -> Waiver:
    """A waiver for what is wrong right now under one rule, in one task or in the scope itself.

    ``hint`` ends the refusal if nothing is.
    """
    if rule == "unreadable":
        raise _refusal("a file that cannot be read cannot be waived. Fix it: see `contextkit validate`")
    if rule not in WAIVABLE_RULES:
        raise UsageError(
            f"{rule!r} is neither a closeout reason nor a doubt. These are: {', '.join(WAIVABLE_RULES)}"
        )
    task_id, created = (task.id, task.created_at) if task else (None, None)
    under_rule = [problem for problem in problems if problem.rule == rule]
    if not (found := [problem for problem in under_rule if problem.task_id == task_id]):
        raise _refusal(_nothing_to_waive(rule, task_id, under_rule) + hint)
    waiver = Waiver(
        schema_version=2,
        rule=rule,
        task_id=task_id,
        task_created_at=created if created and 1970 <= created.year <= 9000 else None,
        cycle=found[0].cycle,
        covers=tuple(dict.fromkeys(each.subject for each in found if each.subject)),
        faults=tuple(WaivedFaults(subject=each.subject, found=each.faults) for each in found if each.faults),
        until=until,
        actor=actor,
        reason=reason,
        at=now,
    )
    if waiver.has_expired(now):
        raise _refusal(f"the end date {until} has passed, so this waiver would do nothing")
    return waiver


def with_waivers(problems: Iterable[Problem], waivers: Sequence[Waiver], now: datetime) -> list[Problem]:
    """Problems, each with the newest of the waivers that accepts it now, or with none."""
    in_force = grouped(
        ((str(waiver.rule), waiver.task_id, waiver.cycle, subject), waiver)
        for waiver in reversed(waivers)
        if not waiver.has_expired(now)
        for subject in ("", *waiver.covers)
    )

    def waiver_of(problem: Problem) -> Waiver | None:
        fitting = in_force[problem.rule, problem.task_id, problem.cycle, problem.subject]
        return next((waiver for waiver in fitting if _covers(waiver, problem)), None)

    return [replace(problem, waiver=waiver_of(problem)) for problem in problems]


def _covers(waiver: Waiver, problem: Problem) -> bool:
    """Whether a waiver was given for a problem's subject, and for all that is now wrong with it."""
    if problem.subject not in ("", *waiver.covers):
        return False
    if waiver.schema_version == 1:
        # It does not say what was wrong, but it cannot have been given for a run that came after it.
        return problem.since is None or problem.since <= waiver.at
    accepted = {fault for each in waiver.faults if each.subject == problem.subject for fault in each.found}
    return accepted.issuperset(problem.faults)


def waiver_states(
    problems: Sequence[Problem], waivers: Iterable[Filed[Waiver]], now: datetime
) -> Iterator[tuple[str, Waiver, WaiverState]]:
    """Each of a scope's waivers with its path, and whether it accepts a problem or else why not."""
    by_place = grouped(((p.rule, p.task_id), p) for p in problems)
    for path, waiver in waivers:
        found = by_place[waiver.rule, waiver.task_id]
        if found and all(problem.cycle != waiver.cycle for problem in found):
            yield path, waiver, "earlier-cycle"
        elif not any(_covers(waiver, problem) for problem in found):
            yield path, waiver, "unused"
        else:
            yield path, waiver, "expired" if waiver.has_expired(now) else "active"


def _nothing_to_waive(rule: str, task_id: str | None, under_rule: Sequence[Problem]) -> str:
    tasks = name_some(dict.fromkeys(problem.task_id for problem in under_rule if problem.task_id))
    if task_id is None:
        advice = f". A waiver accepts one problem, so name one of these with --task: {tasks}" if tasks else ""
        return f"the scope itself has no {rule} to waive{advice}"
    advice = f". These tasks have: {tasks}" if tasks else ". The scope has: leave out --task"
    return f"task {task_id} has no {rule} to waive{advice if under_rule else ''}"
