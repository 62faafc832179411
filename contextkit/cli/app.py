"""The ``contextkit`` command: gathers the commands and turns expected errors into exit codes."""

import io
import sys

import typer

from contextkit.cli import changes, figures, intake, migrate, owners, preferences, reports
from contextkit.cli.common import say
from contextkit.errors import ContextKitError

app = typer.Typer(
    help="Study and safely change the history that ContextDevKit 4 keeps in a repository.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (reports, figures, changes, owners, preferences, intake, migrate):
    app.add_typer(group.commands)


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
