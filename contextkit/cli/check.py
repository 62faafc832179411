"""The ``check`` command."""

import os
from pathlib import Path
from typing import Annotated

import typer

from contextkit.cli.common import AsJson, Ref, Root, ScopeName, say, show, show_json
from contextkit.support.errors import UsageError


def check(
    scope: ScopeName = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="REF", help="Fail only on what is new since this branch left REF, and on rewrites."
        ),
    ] = None,
    min_coverage: Annotated[
        float | None, typer.Option(metavar="X", help="Fail if evidence coverage is below X, from 0 to 1.")
    ] = None,
    min_verified: Annotated[
        float | None,
        typer.Option(metavar="X", help="Fail if less than X of the done tasks have a passing test result."),
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the result as JUnit XML.")] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Add the result to the end of FILE as Markdown.")
    ] = None,
    ref: Ref = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Fail on an invalid authority, an edited projection, bad evidence or a reason not to close.

    Every done task's evidence is checked. Closeout is checked for the named scope, or else for every
    workflow that is marked done.

    contextkit check --base origin/main --junit check.xml
    """
    from contextkit.evidence.gate import check_project, formats
    from contextkit.reporting import output

    for name, share in (("--min-coverage", min_coverage), ("--min-verified", min_verified)):
        if share is not None and not 0 <= share <= 1:
            raise UsageError(f"{name} should be a share from 0 to 1, such as 0.9, not {share:g}")
    result = check_project(
        root, scope, base=base, ref=ref, min_coverage=min_coverage, min_verified=min_verified
    )
    if junit:
        output.save_as(junit, formats.as_junit(result).encode())
    if markdown:
        output.append(markdown, formats.as_markdown(result).encode())
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for annotation in formats.as_annotations(result):
            (say if as_json else show)(annotation)
    if as_json:
        show_json(formats.as_json(result))
    else:
        show(formats.as_text(result))
    raise typer.Exit(0 if result.passed else 1)
