"""The ``summary`` command."""

from contextkit.analysis.parameters import Parameters
from contextkit.cli.common import (
    AsJson,
    AsOf,
    Owner,
    Priority,
    Ref,
    Root,
    ScopeName,
    Since,
    Until,
    fail_with,
    show,
    show_json,
)


def summary(
    scope: ScopeName = None,
    as_of: AsOf = None,
    owner: Owner = None,
    priority: Priority = None,
    since: Since = None,
    until: Until = None,
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Print the project's headline figures.

    contextkit summary --as-of 2026-09-15T12:00Z --json
    """
    from contextkit.analysis.project import open_project

    view = Parameters(str(root) if root else None, scope, owner, priority, since, until, as_of, ref=ref)
    project = open_project(view, frugal=True)
    if as_json:
        show_json(project.summary())
    else:
        show(repr(project))
    fail_with(project.errors)
