"""Options and output shared by all commands."""

import json
import re
from pathlib import Path
from typing import Annotated

import typer

Root = Annotated[
    Path | None,
    typer.Option(
        "--root",
        metavar="DIR",
        help="Project root. Default: the nearest folder that holds contextkit/memory/.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def show(text: str) -> None:
    """Print a result on standard output."""
    typer.echo(_inert(text))


def say(text: str) -> None:
    """Print a message on standard error."""
    typer.echo(_inert(text), err=True)


def show_json(value: object) -> None:
    """Print the one JSON value of a ``--json`` call."""
    typer.echo(json.dumps(value, indent=2, allow_nan=False))


def _inert(text: str) -> str:
    """Spell out control characters, so that a title cannot steer the terminal."""
    return _CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)
