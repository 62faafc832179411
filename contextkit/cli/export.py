"""The ``export`` command."""

from pathlib import Path
from typing import Annotated

import typer

from contextkit.analysis.parameters import Parameters
from contextkit.cli.common import (
    AsOf,
    Owner,
    Priority,
    Ref,
    ScopeName,
    Since,
    Until,
    fail_with,
    say,
)
from contextkit.support.errors import UsageError
from contextkit.support.text import plural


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
    roots: Annotated[
        list[Path] | None,
        typer.Option("--root", metavar="DIR", help="Project root. Repeat it to get a project column."),
    ] = None,
) -> None:
    """Write a table to a file.

    contextkit export tasks --out tasks.xlsx
    """
    from contextkit.analysis.project import Projects, load, load_many, narrowed
    from contextkit.analysis.tables.formats import FORMATS
    from contextkit.reporting import output

    if not (convert := FORMATS.get(out.suffix.lower())):
        raise UsageError(f"--out should end in {', '.join(FORMATS)}, unlike {out.name!r}")
    output.refuse_inside_memory(out)
    loaded = (
        load_many(roots, ref=ref).projects
        if roots and len(roots) > 1
        else {"": load(roots[0] if roots else None, ref=ref)}
    )
    view = Parameters(None, scope, owner, priority, since, until, as_of)
    parts = {name: narrowed(p, view) for name, p in loaded.items()}
    rows = (parts[""] if len(parts) == 1 else Projects(parts)).table(table)
    output.save_as(out, convert(rows))
    errors = [f"{name}{name and ': '}{error}" for name, project in parts.items() for error in project.errors]
    say(f"Wrote {plural(len(rows), 'row')} to {out}{', which may be incomplete' if errors else ''}")
    fail_with(errors)
