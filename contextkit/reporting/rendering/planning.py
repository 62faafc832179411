"""Reads the project once, to settle a run's moment, its scopes and its pages."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from contextkit.analysis.parameters import Parameters
from contextkit.analysis.project import Project, narrowed, open_project
from contextkit.memory.models.findings import Finding
from contextkit.memory.models.times import clock_and_zone
from contextkit.reporting.rendering.jobs import VIEW, Job, checked_parameters, make_jobs
from contextkit.reporting.rendering.sources import bundled, find_sources
from contextkit.support.errors import UsageError

if TYPE_CHECKING:
    from contextkit.reporting.rendering.run import Order


class RunPlan(NamedTuple):
    """A run that has passed its checks, and what all its pages rest on."""

    jobs: list[Job]
    view: dict[str, str] | None
    """The view that gets an overview. None if the run reads too little of the project for one."""
    now: str
    made_at: str
    errors: Sequence[Finding]
    unreadable: Sequence[str]


def plan(order: "Order") -> tuple[RunPlan, Project]:
    """The run, and the project for its overview. An unknown name, parameter, scope or owner is refused."""
    sources = find_sources(order.names)
    if order.base and not order.names:
        sources = [source for source in sources if source.settings.each]
    asked = checked_parameters(sources, order.given)
    is_frugal = not asked.owner and all(s.settings.reads or "scope" not in s.declared for s in sources)
    reading = Parameters(str(order.root), asked.scope if is_frugal else None, now=asked.now, ref=asked.ref)
    loaded = open_project(reading, frugal=True)
    view = {name: order.given[name] for name in VIEW if name in order.given}
    if loaded.snapshot.as_of:  # A clock that is set before the last change shows the past.
        view["now"] = str(asked.now)
    if "scope" in view:
        scope_ids = [scope.id for scope in loaded.where(scope=view["scope"]).whole_scopes] or [view["scope"]]
        view["scope"] = ",".join(scope_ids)
    # The scopes that get a page are those of the present, whichever day a period ends on.
    picked = narrowed(loaded, replace(asked, until=None))
    if "scope" not in view:
        scope_ids = [scope.id for scope in picked.whole_scopes]
    if order.base:
        from contextkit.evidence.gate import changed_scopes

        if asked.ref or not any(source.settings.each for source in sources):
            names = " or ".join(source.name for source in bundled() if source.settings.each)
            raise UsageError(
                f"--base picks the scopes that get a page: use it with {names}, and not with --ref"
            )
        changed = set(changed_scopes(order.root, order.base))
        scope_ids = [scope_id for scope_id in scope_ids if scope_id in changed]
    if not scope_ids and (order.base or asked.owner or asked.priority or asked.since):
        sources = [source for source in sources if not source.settings.each]
    now, made_at = loaded.now.isoformat(), clock_and_zone(loaded.now, asked.timezone)
    pinned = {**order.given, "now": now}
    if commit := loaded.ref:  # A branch may move while the pages are made.
        pinned["ref"] = commit
    jobs = make_jobs(sources, pinned, view, scope_ids)
    has_overview = not (asked.scope or order.base or (view and len(jobs) == 1))
    run = RunPlan(jobs, view if has_overview else None, now, made_at, loaded.errors, loaded.unreadable)
    return run, picked.where(until=asked.until)
