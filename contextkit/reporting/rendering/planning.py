"""Settles a run's moment, scopes and pages. All is checked before any notebook runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from contextkit.analysis.parameters import NAMES, Parameters
from contextkit.analysis.project import Project, narrowed, open_project
from contextkit.evidence.gate.changed import changed_scopes
from contextkit.memory.git.releases import find_range
from contextkit.memory.history.at_commit import repository_of
from contextkit.memory.models.findings import Finding
from contextkit.memory.models.times import clock_and_zone
from contextkit.reporting.rendering.links import INDEX, PageAddress
from contextkit.reporting.rendering.notebook_files import NotebookFile, bundled, find_notebooks
from contextkit.reporting.rendering.request import RenderRequest
from contextkit.support.errors import UsageError

VIEW = ("scope", "owner", "priority", "since", "until", "as_of", "ref")
"""The parameters that narrow a page or move it into the past, and so give it a file of its own."""


@dataclass(frozen=True)
class Job:
    """One run of a notebook."""

    address: PageAddress
    source: NotebookFile
    parameters: dict[str, object]

    @cached_property
    def name(self) -> str:
        """The stem of the files that it makes."""
        return self.address.name


class RunPlan(NamedTuple):
    """A run that has passed its checks, and what all its pages rest on."""

    jobs: list[Job]
    view: dict[str, str] | None
    """The view that gets an overview. None if the run reads too little of the project for one."""
    now: str
    made_at: str
    errors: Sequence[Finding]
    unreadable: Sequence[str]
    scopes: frozenset[str] | None
    """The ids of all scopes that the project has now. None if the run does not read them."""


def plan(request: RenderRequest) -> tuple[RunPlan, Project]:
    """The run, and the project for its overview. An unknown name, parameter, scope or owner is refused."""
    sources = find_notebooks(request.names)
    if request.base and not request.names:
        sources = [source for source in sources if source.settings.each]
    asked = _checked_parameters(sources, request.given)
    is_frugal = not asked.owner and all(s.settings.reads or "scope" not in s.declared for s in sources)
    releases = [source for source in sources if source.settings.reads == "commits"]
    is_committed = releases == sources  # The working tree has no bearing on such a run.
    ref = asked.ref or ("HEAD" if is_committed else None)
    reading = Parameters(str(request.root), asked.scope if is_frugal else None, now=asked.now, ref=ref)
    loaded = open_project(replace(reading, results=asked.results), frugal=True)
    view = {name: request.given[name] for name in VIEW if name in request.given}
    if loaded.snapshot.as_of:  # A clock that is set before the last change shows the past.
        view["now"] = str(asked.now)
    if "scope" in view:
        scope_ids = [scope.id for scope in loaded.where(scope=view["scope"]).whole_scopes] or [view["scope"]]
        view["scope"] = ",".join(scope_ids)
    # The scopes that get a page are those of the present, whichever day a period ends on.
    picked = narrowed(loaded, replace(asked, until=None))
    if "scope" not in view:
        scope_ids = [scope.id for scope in picked.whole_scopes]
    is_per_scope = any(source.settings.each for source in sources)
    if request.base and (is_per_scope or not releases):
        if asked.ref or not is_per_scope:
            names = " or ".join(source.name for source in bundled() if source.settings.each)
            raise UsageError(
                f"--base picks the scopes that get a page: use it with {names}, and not with --ref. "
                "For a release, run `contextkit report release --base REF`"
            )
        changed = set(changed_scopes(request.root, request.base, loaded.judge.today))
        scope_ids = [scope_id for scope_id in scope_ids if scope_id in changed]
    if not scope_ids and (request.base or asked.owner or asked.priority or asked.since):
        sources = [source for source in sources if not source.settings.each]
    now, made_at = loaded.now.isoformat(), clock_and_zone(loaded.now, asked.timezone)
    pinned = {**request.given, "now": now}
    if commit := loaded.ref:  # A branch may move while the pages are made.
        pinned["ref"] = commit
    jobs = make_jobs(sources, pinned, view, scope_ids)
    jobs = [_between_commits(job, request) if job.source in releases else job for job in jobs]
    has_overview = not (asked.scope or request.base or is_committed or (view and len(jobs) == 1))
    is_whole = not (reading.scope or loaded.ref or loaded.snapshot.as_of)
    scopes = frozenset(scope.id for scope in loaded.whole_scopes) if is_whole else None
    run = RunPlan(
        jobs, view if has_overview else None, now, made_at, loaded.errors, loaded.unreadable, scopes
    )
    return run, picked.where(until=asked.until)


def _between_commits(job: Job, request: RenderRequest) -> Job:
    """A release's job with both ends settled, under a name that tells them."""
    defaults = job.source.defaults
    base = request.given.get("base", defaults.get("base") if request.base is None else request.base)
    ref = job.address.view.get("ref")
    start, end, *_ = find_range(repository_of(request.root), base and str(base), ref)
    names = {"base": start.name if start else "none", "ref": ref or end.tag}
    address = job.address.model_copy(update={"view": {key: name for key, name in names.items() if name}})
    ends = {"base": start and (start.tag or start.commit), "ref": end.tag or end.commit}
    return Job(address, job.source, job.parameters | ends)


def _checked_parameters(sources: Sequence[NotebookFile], given: Mapping[str, str]) -> Parameters:
    """The values that select a part of the project. A value that would go nowhere is refused."""
    if "root" in given:
        raise UsageError("give the project's root with --root")
    for name in sorted(given.keys() - {"now"}):
        # A notebook that runs for each scope takes an owner by running for that owner's scopes.
        lacking = [s for s in sources if name not in s.declared and not (s.settings.each and name == "owner")]
        # A notebook with our metadata omits what does not apply to it. Another would only look narrowed.
        plain = [source for source in lacking if name in NAMES and not source.settings.version]
        if plain or len(lacking) == len(sources):
            source = (plain or lacking)[0]
            known = ", ".join(source.declared) or "none"
            raise UsageError(f"unknown parameter {name!r}: the parameters of {source.name} are {known}")
    values: dict[str, object] = {name: given[name] for name in (*VIEW, "now", "timezone") if name in given}
    for source in sources:
        typed = source.typed(given)
        values |= {name: typed[name] for name in NAMES if name in typed and source.settings.version}
    return Parameters.checked(values)


def _own_view(source: NotebookFile) -> dict[str, str]:
    """The view that a notebook's own parameters select. The digest's usual period narrows nothing."""
    values = {name: source.defaults.get(name) for name in VIEW}
    return {
        name: ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for name, value in values.items()
        if value and (name, value) != ("since", "7d")
    }


def make_jobs(
    sources: Sequence[NotebookFile],
    given: Mapping[str, str],
    view: Mapping[str, str],
    scope_ids: Sequence[str],
) -> list[Job]:
    """A job for each notebook, or for each scope where the notebook asks for that."""
    jobs: list[Job] = []
    taken = {INDEX}
    for source in sources:
        settings = source.settings
        if settings.each and "scope" not in source.declared:
            raise UsageError(f"{source.path.name} runs for each scope, so it needs a parameter called scope")
        # The kernel runs in the project's root, so no path of this machine gets into a saved notebook.
        values = source.typed(given) | {"root": "."}
        # The clock reaches a notebook through the environment, even if it declares no such parameter.
        takes = {*source.declared, "now"} - ({"scope"} if settings.each else set())
        shown = _own_view(source) | dict(view)
        own = {name: shown[name] for name in (*VIEW, "now") if name in shown and name in takes}
        label = settings.title or source.name
        # Without any scope, the notebook runs once and says that there is nothing to measure.
        scopes: Sequence[str | None] = scope_ids if settings.each and scope_ids else [None]
        for scope in scopes:
            address = PageAddress(
                notebook=source.name, label=label, order=settings.order, scope=scope, view=own
            )
            if scope and address.name.casefold() in taken and address.name not in (job.name for job in jobs):
                address = address.model_copy(update={"suffix": f"-{len(jobs)}"})
            if (name := address.name).casefold() in taken:
                raise UsageError(f"two pages would be called {name}.html: rename {source.path.name}")
            taken.add(name.casefold())
            jobs.append(Job(address, source, values | ({"scope": scope} if scope else {})))
    return jobs
