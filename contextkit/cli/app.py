"""The ``contextkit`` command: gathers the commands and turns expected errors into exit codes."""

import io
import sys

import typer

from contextkit.cli import changes, migrate
from contextkit.cli.common import say
from contextkit.errors import ContextKitError

app = typer.Typer(
    help="Study and safely change the history that ContextDevKit 4 keeps in a repository.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(changes.commands)
app.add_typer(migrate.commands)


def main() -> None:
    """Run the command line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="contextkit")
    except ContextKitError as error:
        say(f"error: {error}")
        sys.exit(error.exit_code)
    except OSError as error:
        say(f"error: {error}")
        sys.exit(1)
