"""From parameters to the view of a project that they ask for."""

from contextkit.parameters import Parameters
from contextkit.project import Project, load


def open_project(parameters: Parameters, *, frugal: bool = False) -> Project:
    """The project as the parameters narrow it. With ``frugal``, a named scope is the only one read."""
    only = parameters.scope if frugal and not parameters.owner else None
    return narrowed(load(parameters.root, scope=only, now=parameters.now), parameters)


def narrowed(project: Project, parameters: Parameters) -> Project:
    """A loaded project, narrowed and wound back to the earlier of ``as_of`` and ``until``."""
    p = parameters
    project = project.where(
        scope=p.scope, owner=p.owner, priority=p.priority, since=p.since, timezone=p.timezone
    )
    return (project if p.as_of is None else project.as_of(p.as_of)).where(until=p.until, timezone=p.timezone)
