"""The commands that make pages: ``report``, ``demo`` and ``lab``."""

import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from contextkit.cli.common import (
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
)
from contextkit.reporting.rendering.request import RenderRequest
from contextkit.support.errors import UsageError
from contextkit.support.text import plural

_DEMO = Path("reports/demo")


def _out(words: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option("--out", metavar="DIR", help=words)
    return option


def report(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[NAME]...",
            help="closeout, evidence-coverage, qa-cycles, projection-drift, flow, digest, release, or a "
            "notebook's path. Default: all but release.",
        ),
    ] = None,
    scope: ScopeName = None,
    as_of: AsOf = None,
    ref: Ref = None,
    base: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help="Closeouts only of the scopes that changed since this branch or commit. For release, "
            "where it starts. Default there: the latest earlier tag.",
        ),
    ] = None,
    results: Results = None,
    owner: Owner = None,
    priority: Priority = None,
    since: Since = None,
    until: Until = None,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="For days and weeks. Default: UTC.")
    ] = None,
    parameter: Annotated[
        list[str] | None,
        typer.Option("--parameter", "-p", metavar="NAME=VALUE", help="Any other parameter of a notebook."),
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(metavar="N", min=1, help="Notebooks to run at once. Default: one for each core."),
    ] = None,
    out: Annotated[Path | None, _out("Default: reports/ in the project, or here with --root.")] = None,
    root: Root = None,
) -> None:
    """Run report notebooks and write their pages, with an index.

    contextkit report closeout --scope WF-0003
    """
    from contextkit.memory.loading.layout import find_layout
    from contextkit.reporting import output

    layout = find_layout(root)
    # The kernel runs in the project's root, and a saved notebook should hold no path of this machine.
    today = os.pathsep.join(os.path.relpath(path.resolve(), layout.root) for path in results or ())
    options = {"scope": scope, "as_of": as_of, "owner": owner, "priority": priority}
    options |= {"since": since, "until": until, "timezone": timezone, "ref": ref, "results": today or None}
    given = {name: value for name, value in options.items() if value is not None}
    for pair in parameter or ():
        name, is_pair, value = pair.partition("=")
        if not is_pair or name in given:
            raise UsageError(f"give each parameter once, as NAME=VALUE: {pair!r}")
        given[name] = value
    folder = out or (Path("reports") if root else layout.root / "reports")
    output.refuse_inside_memory(folder)
    _render(RenderRequest(layout.root, folder, given, names or [], base, jobs, ignore=None if out else ()))


def demo(
    out: Annotated[Path, _out("Where the pages go. The sample goes in sample/ there.")] = _DEMO,
) -> None:
    """Build a sample history and render every report from it.

    contextkit demo
    """
    from contextkit.testing import sample

    _render(
        RenderRequest(
            sample.ensure(out / "sample"),
            out,
            given={"now": sample.NOW.isoformat()},
            ignore=["sample/"] if out == _DEMO else None,
        )
    )


def lab(
    arguments: Annotated[list[str] | None, typer.Argument(metavar="-- ARGUMENT", hidden=True)] = None,
    out: Annotated[Path | None, _out("Where the notebooks go. Default: contextkit-notebooks/.")] = None,
    root: Root = None,
) -> None:
    """Copy the notebooks for you to edit, and open JupyterLab. Arguments after -- go to JupyterLab.

    contextkit lab -- --port 8890
    """
    from contextkit.memory.loading.layout import find_layout
    from contextkit.reporting import output
    from contextkit.reporting.lab import copy_notebooks, start
    from contextkit.testing import sample

    try:
        layout = find_layout(root)
    except UsageError:
        if root:
            raise
        layout = None
    folder = out or (layout.root if layout and not root else Path()) / "contextkit-notebooks"
    output.refuse_inside_memory(folder)
    for name in copy_notebooks(folder):
        say(f"{folder / name} is out of date and was kept. Rename or delete it to get the current notebook.")
    if layout:
        start(folder, arguments or [], layout.root)
    else:
        say("There is no project here, so the notebooks show a sample.")
        start(folder, arguments or [], sample.ensure(folder / "sample"), sample.NOW)


def _render(request: RenderRequest) -> None:
    from contextkit.memory.loading.snapshot import paused_gc
    from contextkit.reporting.rendering.kernel import SKIP_SLOW_IMPORT, Kernel

    # The notebook stack takes a second to import and makes no garbage. The kernel starts meanwhile.
    with closing(Kernel(request.root)) as kernel:
        sys.modules.setdefault(SKIP_SLOW_IMPORT, None)  # type: ignore[arg-type]
        with paused_gc():
            from contextkit.reporting.rendering.publishing import publish
        result = publish(request, kernel, say)
    if result.pages:
        show(f"Wrote {plural(len(result.pages), 'page')}. Open {result.start}")
    elif not result.problems:
        show(f"No scope has changed since {request.base}." if request.base else "No scope fits the options.")
    fail_with(result.problems)
