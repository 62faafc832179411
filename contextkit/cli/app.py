"""The ``contextkit`` command: finds the command called for, and turns expected errors into exit codes."""

import io
import sys
from collections.abc import Sequence
from copy import copy
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from contextkit.cli.common import say, show
from contextkit.errors import ContextKitError

# The module of each command, in the order of --help. A call imports only its own, so that it starts quickly.
_MODULES = {
    "demo": "reports",
    "report": "reports",
    "lab": "reports",
    "summary": "summary",
    "digest": "digest",
    "export": "export",
    "validate": "validate",
    "check": "check",
    "waive": "waive",
    "signoff": "waive",
    "verify": "verify",
    "task": "tasks",
    "task list": "boards",
    "task show": "story",
    "workflow": "workflows",
    "workflow status": "boards",
    "workflow load": "bundle",
    "workflow renumber": "merges",
    "resolve": "merges",
    "sync": "repairs",
    "unlock": "repairs",
    "business": "owners",
    "operation": "owners",
    "batch": "owners",
    "init": "preferences",
    "prefs": "preferences",
    "intake": "intake",
    "migrate": "migrate",
}
_WHOLE_MODULES = ("task", "workflow")


def build(arguments: Sequence[str] = ()) -> TyperGroup:
    """The command line, with at least the command that these arguments call. With none, all of it."""
    top = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)
    top.callback()(_options)
    root = get_group(top)
    for path in _needed(arguments):
        source = import_module(f"contextkit.cli.{_MODULES[path]}").commands
        source.rich_markup_mode = None
        if path in _WHOLE_MODULES and (called := _commands(path, arguments[1:2])):
            source = copy(source)
            source.registered_commands = called  # Building the group's other commands would take time.
        module, (group, _, name) = get_group(source), path.rpartition(" ")
        parent = root.commands.setdefault(group, TyperGroup(name=group)) if group else root
        assert isinstance(parent, TyperGroup)
        parent.add_command(module if path in _WHOLE_MODULES else module.commands[name], name)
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


def _needed(arguments: Sequence[str]) -> list[str]:
    if (both := " ".join(arguments[:2])) in _MODULES and len(arguments) > 1:
        return [both]
    if not arguments or arguments[0] not in _MODULES or " " in arguments[0]:
        return list(_MODULES)
    first = arguments[0]
    if first in _WHOLE_MODULES and not _commands(first, arguments[1:2]):
        return [path for path in _MODULES if path.partition(" ")[0] == first]
    return [first]


def _commands(group: str, words: Sequence[str]) -> list[Any]:
    source = import_module(f"contextkit.cli.{_MODULES[group]}").commands
    return [each for each in source.registered_commands if [each.name or each.callback.__name__] == words]


def _show_version(asked: bool) -> None:
    if asked:
        from contextkit import __version__

        show(f"contextkit {__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Study and safely change the history that ContextDevKit 4 keeps in a repository."""
