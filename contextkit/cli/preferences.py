"""Commands for preferences."""

import typer

commands = typer.Typer()
