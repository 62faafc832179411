"""The commands that read a project with no notebook: ``summary``, ``validate``, ``check`` and ``export``."""

from pathlib import Path
from typing import Annotated

import typer

from contextkit.cli.common import (
    AsJson,
    AsOf,
    Owner,
    Priority,
    Root,
    Scope,
    Since,
    Until,
    fail_with,
    say,
    show,
    show_json,
)
from contextkit.errors import UsageError
from contextkit.reports.parameters import Parameters
from contextkit.words import counted

commands = typer.Typer()


@commands.command()
def summary(
    scope: Scope = None,
    as_of: AsOf = None,
    owner: Owner = None,
    priority: Priority = None,
    since: Since = None,
    until: Until = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Print the project's headline figures.

    contextkit summary --as-of 2026-09-15T12:00Z --json
    """
    from contextkit.reports.opening import open_project

    view = Parameters(str(root) if root else None, scope, owner, priority, since, until, as_of)
    project = open_project(view, frugal=True)
    if as_json:
        show_json(project.summary())
    else:
        show(repr(project))
    fail_with(project.errors)


@commands.command()
def validate(root: Root = None, as_json: AsJson = False) -> None:
    """List every error and warning in the project. Exits with 1 on any error.

    contextkit validate --json
    """
    from contextkit.models.findings import InvalidAuthority
    from contextkit.project import load

    try:
        findings = load(root).validate()
    except InvalidAuthority as problem:
        findings = list(problem.findings)
    errors = sum(finding.severity == "error" for finding in findings)
    if as_json:
        show_json([finding.to_json() for finding in findings])
    else:
        # Errors come last, where a long list leaves them in sight.
        for finding in [*findings[errors:], *findings[:errors]]:
            show(f"{finding.severity}: {finding} [{finding.code}]")
        show(f"{counted(errors, 'error')}, {counted(len(findings) - errors, 'warning')}")
    raise typer.Exit(1 if errors else 0)


@commands.command()
def check(
    scope: Scope = None,
    min_coverage: Annotated[
        float | None, typer.Option(metavar="X", help="Fail if evidence coverage is below X, from 0 to 1.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result as JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the result as Markdown.")
    ] = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Fail on an invalid authority, an edited projection or a reason not to close.

    Closeout is checked for the named scope, or else for every workflow that is marked done.

    contextkit check --min-coverage 0.9 --junit check.xml
    """
    from contextkit import output
    from contextkit.analysis.gate import check_project
    from contextkit.reports import gate

    if min_coverage is not None and not 0 <= min_coverage <= 1:
        raise UsageError(f"--min-coverage should be a share from 0 to 1, such as 0.9, not {min_coverage:g}")
    checks = check_project(root, scope, min_coverage)
    for file, convert in ((junit, gate.as_junit), (markdown, gate.as_markdown)):
        if file:
            output.save_as(file, convert(checks).encode())
    if as_json:
        show_json(gate.as_json(checks))
    else:
        show(gate.as_text(checks))
    raise typer.Exit(1 if any(found.failures for found in checks) else 0)


@commands.command()
def export(
    table: Annotated[str, typer.Argument(help="A table's name, such as tasks or events.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="A .csv, .json, .parquet or .xlsx file.")],
    scope: Scope = None,
    as_of: AsOf = None,
    owner: Owner = None,
    priority: Priority = None,
    since: Since = None,
    until: Until = None,
    roots: Annotated[
        list[Path] | None,
        typer.Option("--root", metavar="DIR", help="Project root. Repeat it to get a project column."),
    ] = None,
) -> None:
    """Write a table to a file.

    contextkit export tasks --out tasks.xlsx
    """
    from contextkit import output
    from contextkit.project import Projects, load, load_many
    from contextkit.reports.opening import narrowed
    from contextkit.tables.formats import FORMATS

    if not (convert := FORMATS.get(out.suffix.lower())):
        raise UsageError(f"--out should end in {', '.join(FORMATS)}, unlike {out.name!r}")
    output.refuse_inside_memory(out)
    loaded = (
        load_many(roots).projects if roots and len(roots) > 1 else {"": load(roots[0] if roots else None)}
    )
    view = Parameters(None, scope, owner, priority, since, until, as_of)
    parts = {name: narrowed(p, view) for name, p in loaded.items()}
    rows = (parts[""] if len(parts) == 1 else Projects(parts)).table(table)
    output.save_as(out, convert(rows))
    errors = [f"{name}{name and ': '}{error}" for name, project in parts.items() for error in project.errors]
    say(f"Wrote {counted(len(rows), 'row')} to {out}{', which may be incomplete' if errors else ''}")
    fail_with(errors)
