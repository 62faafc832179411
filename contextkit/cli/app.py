"""The ``contextkit`` command: gathers the commands and turns expected errors into exit codes."""

import io
import sys

import typer

from contextkit.cli import (
    check,
    export,
    intake,
    migrate,
    owners,
    preferences,
    repairs,
    reports,
    summary,
    tasks,
    validate,
    workflows,
)
from contextkit.cli.common import say
from contextkit.errors import ContextKitError

app = typer.Typer(
    help="Study and safely change the history that ContextDevKit 4 keeps in a repository.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (reports, summary, validate, check, export, repairs, owners, preferences, intake, migrate):
    app.add_typer(group.commands)
app.add_typer(tasks.commands, name="task")
app.add_typer(workflows.commands, name="workflow")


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
