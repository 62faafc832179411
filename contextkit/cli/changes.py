"""The commands that change a project."""

import typer

commands = typer.Typer()
