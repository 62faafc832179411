"""Commands for owners."""

import typer

commands = typer.Typer()
