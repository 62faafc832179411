"""What a notebook needs to open a project and to look like the built-in reports."""

from contextkit.reporting.notebook import figures, open_project, open_release, setup, table, tiles

__all__ = ["figures", "open_project", "open_release", "setup", "table", "tiles"]
