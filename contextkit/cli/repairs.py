"""``contextkit sync`` and ``contextkit unlock``."""

from typing import Annotated

import typer

from contextkit import writer
from contextkit.cli.common import AsJson, Root, show, show_json
from contextkit.cli.options import WAIT, Wait, warn


def sync(
    scope: Annotated[
        str | None, typer.Option(metavar="ID", help="One workflow or batch. Default: all, and the indexes.")
    ] = None,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Rebuild generated files from their authorities. One that was edited is first copied.

    contextkit sync --scope WF-0003
    """
    incomplete = None
    try:
        done: writer.Result | writer.SyncIncomplete = writer.sync(root, scope, wait=wait)
    except writer.SyncIncomplete as error:
        done = incomplete = error
    warn(done.warnings)
    if as_json:
        problems = list(map(str, incomplete.problems if incomplete else ()))
        show_json({"written": done.written, "problems": problems})
    elif done.written or not incomplete:
        show(
            "\n".join(f"Rebuilt {path}" for path in done.written if ".edited-" not in path)
            or "Every projection is current."
        )
    if incomplete:
        raise incomplete


def unlock(
    scope: Annotated[
        str | None, typer.Option(metavar="ID", help="A workflow or batch. Default: the project's own locks.")
    ] = None,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Break a lock whose holder you know to be gone.

    contextkit unlock --scope WF-0003
    """
    removed = writer.break_lock(root, scope)
    nothing = f"{scope} is not locked." if scope else "The project has no lock. For a scope's, add --scope."
    if as_json:
        show_json({"removed": removed})
    else:
        show("\n".join(f"Removed {lock}." for lock in removed) or nothing)
