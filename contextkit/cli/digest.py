"""The ``digest`` command."""

from typing import Annotated

import typer

from contextkit.analysis.parameters import Parameters
from contextkit.cli.common import (
    AsJson,
    AsOf,
    Owner,
    Priority,
    Ref,
    Root,
    ScopeName,
    fail_with,
    show,
    show_json,
)


def digest(
    since: Annotated[
        str, typer.Option(metavar="7d|TIME", help="A length such as 7d or 24h, or when the period begins.")
    ] = "7d",
    as_of: AsOf = None,
    scope: ScopeName = None,
    owner: Owner = None,
    priority: Priority = None,
    timezone: Annotated[
        str, typer.Option(metavar="ZONE", help="For --since and the heading, such as Europe/Lisbon.")
    ] = "UTC",
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Print what happened in a period and what needs you now, as Markdown.

    contextkit digest --since 7d
    """
    from contextkit.analysis.project import open_project

    view = Parameters(
        str(root) if root else None, scope, owner, priority, as_of=as_of, timezone=timezone, ref=ref
    )
    project = open_project(view)
    if as_json:
        show_json(project.digest(since).to_json())
    else:
        show(project.digest(since).to_markdown())
    fail_with(project.errors)
