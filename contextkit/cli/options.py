"""Options and output shared by the commands that change a scope."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from contextkit.cli.common import say, show, show_json
from contextkit.support.errors import UsageError
from contextkit.writer import Result, Unchanged
from contextkit.writer.core.locks import WAIT_SECONDS

WAIT = WAIT_SECONDS
Wait = Annotated[float, typer.Option(metavar="SECONDS", min=0, help="How long to wait for a busy lock.")]
ScopeId = Annotated[
    str, typer.Option("--scope", metavar="ID", help="The id, slug or folder of a workflow or batch.")
]
Evidence = Annotated[
    list[str] | None,
    typer.Option("--evidence", metavar="REF", help="A test receipt, file or URL. Repeat for more."),
]
Attach = Annotated[
    list[Path] | None,
    typer.Option("--attach", metavar="FILE", help="Store a file in evidence/ and cite it. Repeatable."),
]
IfUnchanged = Annotated[
    str | None,
    typer.Option(
        "--if-unchanged",
        metavar="DIGEST",
        help="From a suggested command: refuse if its subject has changed.",
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Attach a file even if git ignores it.")]
Add = Annotated[
    list[str] | None, typer.Option("--add", metavar="REF", help="A reference to add. Repeatable.")
]
Remove = Annotated[
    list[str] | None, typer.Option("--remove", metavar="REF", help="A reference to remove. Repeatable.")
]
Reason = Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why. It is kept on record.")]
Actor = Annotated[str, typer.Option("--actor", metavar="NAME", help="Who does this.")]
Acceptance = Annotated[
    list[str] | None, typer.Option("--acceptance", metavar="TEXT", help="A criterion. Repeat for more.")
]


def read_expected(revision: int | None, unchanged: str | None) -> int | Unchanged | None:
    """What ``--expect-revision`` or ``--if-unchanged`` says, if either was given."""
    if revision is not None and unchanged is not None:
        raise UsageError("give --expect-revision or --if-unchanged, not both")
    return revision if unchanged is None else Unchanged(unchanged)


def require_expected(revision: int | None, unchanged: str | None) -> int | Unchanged:
    """The same for a command that needs one."""
    if (expected := read_expected(revision, unchanged)) is None:
        raise UsageError(
            "give --expect-revision N. `task list` shows it for a task, and `workflow status` for a workflow"
        )
    return expected


def result_json(result: Result) -> dict[str, object]:
    """A result with camelCase keys, like the files."""
    return {"taskId" if key == "task_id" else key: value for key, value in asdict(result).items()}


def warn(warnings: Iterable[object]) -> None:
    """Print warnings on standard error."""
    for warning in warnings:
        say(f"warning: {warning}")


def show_result(result: Result, summary: str, as_json: bool, *, list_files: bool = True) -> None:
    """Print how a change ended, with its warnings."""
    warn(result.warnings)
    if as_json:
        show_json(result_json(result))
        return
    show(f"{summary} Revision {result.revision}.")
    for name in result.created if list_files else ():
        show(f"Saved {result.path}/{name}")
    if result.moved:
        show(f"Moved to {result.path}")
    if not result.changed:
        rest = (
            "Its generated files and folder are now up to date"
            if result.written or result.moved
            else "Nothing was written"
        )
        say(f"This change had already been made. {rest}.")
