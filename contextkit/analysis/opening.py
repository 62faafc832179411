"""From parameters to the view of a project that they ask for."""

from contextkit.analysis.figures.moments import parse_moment
from contextkit.analysis.parameters import Parameters
from contextkit.analysis.project import Project, load


def open_project(parameters: Parameters, *, frugal: bool = False) -> Project:
    """The project as the parameters narrow it. With ``frugal``, a named scope is the only one read."""
    p = parameters
    only = p.scope if frugal and isinstance(p.scope, str) and not p.owner else None
    return narrowed(load(p.root, scope=only, now=p.now, ref=p.ref), p)


def narrowed(project: Project, parameters: Parameters) -> Project:
    """A loaded project, narrowed and wound back to the earliest of ``now``, ``as_of`` and ``until``."""
    p = parameters
    project = project.where(scope=p.scope, owner=p.owner, priority=p.priority, timezone=p.timezone)
    if p.as_of is not None:
        moment = parse_moment(p.as_of, "as_of")
        project = project.as_of(min(moment, project.snapshot.as_of or moment))
    return project.where(since=p.since, until=p.until)
