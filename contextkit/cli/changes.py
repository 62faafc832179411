"""The commands that change a project."""

import typer

from contextkit.cli import repairs, tasks, workflows

commands = typer.Typer()
commands.add_typer(tasks.commands, name="task")
commands.add_typer(workflows.commands, name="workflow")
commands.add_typer(repairs.commands)
