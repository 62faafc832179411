"""Options and output shared by all commands."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

Root = Annotated[
    Path | None,
    typer.Option(
        "--root",
        metavar="DIR",
        help="Project root. Default: the nearest folder that has contextkit/memory/.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]


def _option(metavar: str, words: str) -> Any:
    return typer.Option(metavar=metavar, help=words)


ScopeName = Annotated[str | None, _option("ID", "Only this workflow or batch: its id, slug or folder.")]
AsOf = Annotated[str | None, _option("TIME", "As things stood then, such as 2026-09-15T12:00Z.")]
Ref = Annotated[
    str | None,
    typer.Option("--ref", metavar="REF", help="The project as this git commit, branch or tag has it."),
]
Results = Annotated[
    list[Path] | None,
    typer.Option("--results", metavar="FILE", help="Today's test results, or a folder of them. Repeatable."),
]
Owner = Annotated[str | None, _option("IDS", "Only these owners' work, such as OP-0001,neutral.")]
Priority = Annotated[str | None, _option("LIST", "Only tasks of these priorities, such as P0,P1.")]
Since = Annotated[str | None, _option("DATE", "Only tasks that were open on or after this day.")]
Until = Annotated[str | None, _option("DATE", "As things stood at the end of this day.")]

_MOST_PROBLEMS = 20
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str) -> None:
    """Print a result on standard output."""
    typer.echo(_escape_controls(text))


def say(text: str) -> None:
    """Print a message on standard error."""
    typer.echo(_escape_controls(text), err=True)


def show_json(value: object) -> None:
    """Print the one JSON value of a ``--json`` call."""
    typer.echo(json.dumps(value, indent=2, allow_nan=False))


def fail_with(problems: Sequence[object]) -> None:
    """If there are problems, say the first few and exit with 1."""
    for problem in problems[:_MOST_PROBLEMS]:
        say(f"error: {problem}")
    if len(problems) > _MOST_PROBLEMS:
        say(f"and {len(problems) - _MOST_PROBLEMS:,} more errors")
    if problems:
        raise typer.Exit(1)


def _escape_controls(text: str) -> str:
    """Spell out control characters, so that a title cannot steer the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
