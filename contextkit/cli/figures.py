"""The commands that print or save figures: ``summary``, ``digest`` and ``export``.

Each imports the analysis when it runs, since pandas would double the time of ``--help``.
"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from contextkit.analysis.parameters import Parameters
from contextkit.cli.common import (
    AsJson,
    AsOf,
    Owner,
    Priority,
    Ref,
    Results,
    Root,
    ScopeName,
    Since,
    Until,
    fail_with,
    say,
    show,
    show_json,
)
from contextkit.support.errors import UsageError
from contextkit.support.text import plural


def summary(
    scope: ScopeName = None,
    as_of: AsOf = None,
    owner: Owner = None,
    priority: Priority = None,
    since: Since = None,
    until: Until = None,
    ref: Ref = None,
    results: Results = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Print the project's headline figures.

    contextkit summary --as-of 2026-09-15T12:00Z --json
    """
    from contextkit.analysis.project import open_project

    view = Parameters(str(root) if root else None, scope, owner, priority, since, until, as_of, ref=ref)
    project = open_project(_with_results(view, results), frugal=True)
    if as_json:
        show_json(project.summary())
    else:
        show(repr(project))
    fail_with(project.errors)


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
    results: Results = None,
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
    project = open_project(_with_results(view, results))
    if as_json:
        show_json(project.digest(since).to_json())
    else:
        show(project.digest(since).to_markdown())
    fail_with(project.errors)


def export(
    table: Annotated[
        str, typer.Argument(help="A table or list, such as tasks, events, worklist, stuck or changes.")
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .json, .parquet or .xlsx file.")],
    scope: ScopeName = None,
    as_of: AsOf = None,
    owner: Owner = None,
    priority: Priority = None,
    since: Since = None,
    until: Until = None,
    ref: Ref = None,
    results: Results = None,
    roots: Annotated[
        list[Path] | None,
        typer.Option("--root", metavar="DIR", help="Project root. Repeat it to get a project column."),
    ] = None,
) -> None:
    """Write a table to a file.

    contextkit export tasks --out tasks.xlsx
    """
    from contextkit.analysis.project import Projects, load, load_many, narrowed
    from contextkit.analysis.tables.export import FORMATS
    from contextkit.reporting import output

    if not (convert := FORMATS.get(out.suffix.lower())):
        raise UsageError(f"--out should end in {', '.join(FORMATS)}, unlike {out.name!r}")
    output.refuse_inside_memory(out)
    if results and roots and len(roots) > 1:
        raise UsageError("--results is the run of one project, so give one --root")
    loaded = (
        load_many(roots, ref=ref).projects
        if roots and len(roots) > 1
        else {"": load(roots[0] if roots else None, ref=ref, results=results)}
    )
    view = Parameters(None, scope, owner, priority, since, until, as_of)
    parts = {name: narrowed(p, view) for name, p in loaded.items()}
    rows = (parts[""] if len(parts) == 1 else Projects(parts)).table(table)
    output.save_as(out, convert(rows))
    errors = [f"{name}{name and ': '}{error}" for name, project in parts.items() for error in project.errors]
    say(f"Wrote {plural(len(rows), 'row')} to {out}{', which may be incomplete' if errors else ''}")
    fail_with(errors)


def _with_results(view: Parameters, results: list[Path] | None) -> Parameters:
    """A parameter's path starts at the project's root, and an option's at the working directory."""
    return replace(view, results=tuple(str(path.absolute()) for path in results or ()))
