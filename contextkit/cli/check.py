"""The ``check`` command."""

from pathlib import Path
from typing import Annotated

import typer

from contextkit.cli.common import (
    AsJson,
    Root,
    Scope,
    show,
    show_json,
)
from contextkit.errors import UsageError

commands = typer.Typer()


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
    from contextkit.gate import formats as gate
    from contextkit.gate.checks import check_project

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
