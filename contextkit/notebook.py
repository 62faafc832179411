"""What a notebook needs to open a project and to look like the built-in reports.

>>> from contextkit import notebook
>>> notebook.setup()  # doctest: +SKIP
>>> project = notebook.open_project(root=None, as_of="2026-09-15")  # doctest: +SKIP
>>> project.stuck()  # doctest: +SKIP
"""

import json
import os
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import publish_display_data
from markupsafe import Markup

from contextkit import opening
from contextkit.display import assets, blocks, frames
from contextkit.display.blocks import Section
from contextkit.errors import UsageError
from contextkit.project import Project
from contextkit.reports import base

__all__ = ["figures", "open_project", "setup", "table", "tiles"]


def setup() -> None:
    """Give the notebook the reports' style, and show each DataFrame as `table` does.

    Long tables become sortable and searchable, with no network. Tag the cell ``nbval-ignore-output``.
    """
    shell = get_ipython()
    if shell is None or shell.display_formatter is None:
        raise UsageError("notebook.setup() works only in a notebook")
    formatter = shell.display_formatter.mimebundle_formatter
    formatter.for_type(pd.DataFrame, lambda frame: table(frame).bundles()[0])
    if blocks.PAGE_NAME not in os.environ:  # A page brings its own.
        html = (
            f"<style>{assets.table_style()}{assets.style()}</style><script>{assets.table_script()}</script>"
        )
        publish_display_data({"text/html": html})


def open_project(**parameters: object) -> Project:
    """The project, narrowed by the same parameters that the built-in reports take. None means the default."""
    return opening.open_project(base.read_parameters(parameters))


def table(frame: pd.DataFrame, *, timezone: str = "UTC") -> Section:
    """A DataFrame in the reports' style. nbval compares every value, where pandas would cut some."""
    has_labels = frame.index.dtype.kind != "i" or any(frame.index.names)
    frame = frame.reset_index(allow_duplicates=True) if has_labels else frame
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame]
    frame = frame.set_axis(names, axis="columns")
    # The columns keep the names that one types.
    return Section(frames.table(frame, timezone=timezone, headers={name: name for name in names}))


def tiles(*items: tuple[str, str, str]) -> Section:
    """Headline figures, each as its label, its value and what it rests on."""
    return Section(blocks.tiles(*items))


def figures(**values: Any) -> Section:
    """Show named values, and have ``contextkit report`` save them in the JSON file beside the page."""
    plain = json.loads(pd.Series(values, dtype=object).to_json(date_format="iso", double_precision=15))
    if "report" in plain:
        raise UsageError("the name 'report' is kept for the page's own details")
    shown = blocks.facts(*((name, json.dumps(value, ensure_ascii=False)) for name, value in plain.items()))
    return Section(blocks.Block(Markup(shown.html), shown.text, {blocks.FIGURES: plain}))
