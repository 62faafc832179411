"""``contextkit migrate``."""

from typing import Annotated

import typer

from contextkit.cli.common import AsJson, Root, show, show_json
from contextkit.cli.options import WAIT, Wait, warn
from contextkit.support.errors import UsageError


def migrate(
    apply: Annotated[
        bool, typer.Option("--apply", help="Carry the plan out, or finish an interrupted run.")
    ] = False,
    undo: Annotated[
        bool, typer.Option("--undo", help="Put the 3.x files back, unless the result has changed since.")
    ] = False,
    wait: Wait = WAIT,
    root: Root = None,
    as_json: AsJson = False,
) -> None:
    """Convert a ContextDevKit 3.x project to version 4. Only prints the plan, unless told to apply it.

    contextkit migrate --apply
    """
    if apply and undo:
        raise UsageError("give --apply or --undo, not both")
    from contextkit import migration

    outcome = migration.undo(root, wait=wait) if undo else migration.migrate(root, apply=apply, wait=wait)
    if as_json:
        show_json(outcome.to_json())
        return
    if outcome.manifest and not undo:
        lines: dict[str, list[str]] = {s.id: [f"{s.id}  {s.path}"] for s in outcome.manifest.scopes}
        for record in outcome.manifest.records:
            if record.disposition == "migrated":
                lines[record.scope].append(f"  {record.id:<10} {record.status:<9} {record.title}")
        show("\n".join(line for group in lines.values() for line in group) + "\n")
    warn(outcome.warnings)
    show(outcome.message)
