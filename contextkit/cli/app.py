"""The ``contextkit`` command: finds the command called for, and turns expected errors into exit codes."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_command, get_group

from contextkit import __version__
from contextkit.cli.common import say, show
from contextkit.support.errors import ContextKitError

TOPICS = {
    "Reports": ("demo", "report", "digest", "summary", "export", "lab"),
    "Checks": ("check", "validate", "verify", "intake"),
    "Changes": ("prove", "task", "workflow", "waive", "signoff", "business", "operation", "batch", "prefs"),
    "Maintenance": ("init", "resolve", "sync", "unlock", "migrate"),
}
"""The headings of ``--help``, each with its commands."""
# Each command's function. A call imports only its own, so that it starts quickly.
_COMMANDS = {
    "demo": "reports.demo",
    "report": "reports.report",
    "lab": "reports.lab",
    "summary": "figures.summary",
    "digest": "figures.digest",
    "export": "figures.export",
    "validate": "check.validate",
    "check": "check.check",
    "waive": "waive.waive",
    "signoff": "waive.signoff",
    "verify": "check.verify",
    "prove": "prove.prove",
    "task add": "tasks.add",
    "task update": "tasks.update",
    "task move": "tasks.move",
    "task evidence": "tasks.amend",
    "task reject": "tasks.reject",
    "task list": "boards.list_tasks",
    "task show": "story.show_task",
    "workflow create": "workflows.create",
    "workflow advance": "workflows.advance",
    "workflow complete": "workflows.complete",
    "workflow reopen": "workflows.reopen",
    "workflow evidence": "workflows.amend",
    "workflow block": "workflows.block",
    "workflow unblock": "workflows.unblock",
    "workflow cancel": "workflows.cancel",
    "workflow done-move": "workflows.done_move",
    "workflow status": "boards.status",
    "workflow load": "bundle.load",
    "workflow renumber": "merges.renumber",
    "resolve": "merges.resolve",
    "sync": "repairs.sync",
    "unlock": "repairs.unlock",
    "business create": "owners.create_business",
    "operation create": "owners.create_operation",
    "operation link": "owners.link",
    "operation unlink": "owners.unlink",
    "batch create": "owners.create_batch",
    "init": "preferences.init",
    "prefs": "preferences.prefs",
    "intake": "intake.intake",
    "migrate": "migrate.migrate",
}
_GROUPS = {
    "task": "List and change the tasks of a workflow or batch.",
    "workflow": "Create workflows and take them through their lifecycle.",
    "business": "Create a business: a lasting source of value.",
    "operation": "Create an operation, and link it to a business.",
    "batch": "Create a batch: tasks without a workflow.",
}


class _ByTopic(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for topic, names in TOPICS.items():
            rows = [(name, self.commands[name].get_short_help_str(formatter.width - 15)) for name in names]
            with formatter.section(topic):
                formatter.write_dl([(name.ljust(9), text) for name, text in rows])


def build(arguments: Sequence[str] = ()) -> TyperGroup:
    """The command line, with at least the command that these arguments call. With none, all of it."""
    top = typer.Typer(cls=_ByTopic, no_args_is_help=True, add_completion=False, rich_markup_mode=None)
    top.callback()(_options)
    root = get_group(top)
    called = [path for path in _COMMANDS if path.split() == list(arguments[:2])]
    of_its_group = [path for path in _COMMANDS if path.split()[:1] == list(arguments[:1])]
    for path in called or of_its_group or (() if "--version" in arguments[:1] else _COMMANDS):
        group, _, name = path.rpartition(" ")
        module, _, function = _COMMANDS[path].partition(".")
        command = getattr(import_module(f"contextkit.cli.{module}"), function)
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        if isinstance(command, typer.Typer):
            app = command
        else:
            app.command(name)(command)
        if group and group not in root.commands:
            root.add_command(
                TyperGroup(name=group, help=_GROUPS[group], no_args_is_help=True, rich_markup_mode=None)
            )
        parent = root.commands.get(group, root)
        assert isinstance(parent, TyperGroup)
        parent.add_command(get_command(app), name)
    return root


def main() -> None:
    """Run the command line."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A pipe on Windows would otherwise get the system's code page.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        # On Windows, Typer would put the values of $NAME and the matches of * into a title.
        build(sys.argv[1:]).main(sys.argv[1:], prog_name="contextkit", windows_expand_args=False)
    except (ContextKitError, OSError) as error:
        say(f"error: {error}")
        sys.exit(error.exit_code if isinstance(error, ContextKitError) else 1)


def _show_version(asked: bool) -> None:
    if asked:
        show(f"contextkit {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Study and safely change the history that ContextDevKit 4 keeps in a repository."""
