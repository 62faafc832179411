"""Waivers: making one for a known problem, and telling which problems each still accepts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import TYPE_CHECKING, Literal, get_args

from contextkit.memory.loading.reader import Filed
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.records import WAIVABLE_RULES, Waiver
from contextkit.memory.models.tasks import Task
from contextkit.memory.models.times import format_instant
from contextkit.support.errors import ContextKitError, UsageError
from contextkit.support.grouping import grouped
from contextkit.support.text import name_some

if TYPE_CHECKING:
    from contextkit.evidence.closeout import Obstacle
    from contextkit.evidence.judge import Judge

WaiverState = Literal["active", "expired", "earlier-cycle", "unused"]
WAIVER_STATES: tuple[WaiverState, ...] = get_args(WaiverState)


def make_waiver(
    obstacles: Sequence["Obstacle"],
    rule: str,
    task_id: str | None,
    *,
    actor: str,
    reason: str,
    until: date | None,
    now: datetime,
    task_created_at: datetime | None = None,
) -> Waiver:
    """A waiver for what is wrong right now under one rule, in one task or in the scope itself."""
    if rule == "unreadable":
        raise ContextKitError(
            "a file that cannot be read cannot be waived. Mend it: see `contextkit validate`"
        )
    if rule not in WAIVABLE_RULES:
        raise UsageError(f"{rule!r} is not a closeout reason. These are: {', '.join(WAIVABLE_RULES)}")
    under_rule = [obstacle for obstacle in obstacles if obstacle.reason == rule]
    if not (found := [obstacle for obstacle in under_rule if obstacle.task_id == task_id]):
        raise ContextKitError(_nothing_to_waive(rule, task_id, under_rule))
    covers = tuple(dict.fromkeys(obstacle.subject for obstacle in found if obstacle.subject))
    born = None
    if task_created_at and 1970 <= task_created_at.year <= 9000:
        born = task_created_at - timedelta(microseconds=task_created_at.microsecond % 1000)
    problem = {"rule": rule, "task_id": task_id, "task_created_at": born, "cycle": found[0].cycle}
    terms = {"covers": covers, "until": until, "actor": actor, "reason": reason, "at": now}
    waiver = Waiver.model_validate({"schema_version": 1, **problem, **terms})
    if waiver.has_expired(now):
        raise ContextKitError(f"the end date {until} has passed, so this waiver would do nothing")
    return waiver


def with_present_ids(waivers: Iterable[Filed[Waiver]], tasks: Sequence[Task]) -> Iterator[Filed[Waiver]]:
    """Each waiver under the id that its task has now. Git replays a waiver's commit without stopping."""
    born = grouped((format_instant(task.created_at), task.id) for task in tasks if task.created_at)
    for path, waiver in waivers:
        if tasks and waiver.task_id and waiver.task_created_at:
            ids = born.get(added := format_instant(waiver.task_created_at), [])
            if waiver.task_id not in ids:
                present = ids[0] if len(ids) == 1 else f"{waiver.task_id} (the one added at {added})"
                waiver = waiver.model_copy(update={"task_id": present})
        yield Filed(path, waiver)


def with_waivers(
    found: list["Obstacle"], waivers: Iterable[Filed[Waiver]], now: datetime
) -> list["Obstacle"]:
    """Obstacles, each with the newest waiver in force for it."""
    in_force: dict[tuple[object, ...], Waiver] = {
        (waiver.rule, waiver.task_id, waiver.cycle, subject): waiver
        for _, waiver in waivers
        if not waiver.has_expired(now)
        for subject in ("", *waiver.covers)
    }
    return [replace(o, waiver=in_force.get((o.reason, o.task_id, o.cycle, o.subject))) for o in found]


def waiver_states(judge: "Judge", scope: Scope, now: datetime) -> Iterator[tuple[str, Waiver, WaiverState]]:
    """Each of a scope's waivers with its path, and whether it accepts a problem or else why not."""
    waivers = judge.records(scope).waivers
    by_place = grouped(((o.reason, o.task_id), o) for o in (judge.obstacles(scope, now) if waivers else ()))
    for path, waiver in waivers:
        found = by_place[waiver.rule, waiver.task_id]
        if found and all(obstacle.cycle != waiver.cycle for obstacle in found):
            yield path, waiver, "earlier-cycle"
        elif {"", *waiver.covers}.isdisjoint(obstacle.subject for obstacle in found):
            yield path, waiver, "unused"
        else:
            yield path, waiver, "expired" if waiver.has_expired(now) else "active"


def _nothing_to_waive(rule: str, task_id: str | None, under_rule: Sequence["Obstacle"]) -> str:
    tasks = name_some(dict.fromkeys(obstacle.task_id for obstacle in under_rule if obstacle.task_id))
    if task_id is None:
        advice = f". A waiver accepts one problem, so name one of these with --task: {tasks}" if tasks else ""
        return f"the scope itself has no {rule} to waive{advice}"
    advice = f". These tasks have: {tasks}" if tasks else ". The scope has: leave out --task"
    return f"task {task_id} has no {rule} to waive{advice if under_rule else ''}"
