"""Teaches a notebook's kernel to show DataFrames, charts and mistakes as the reports do."""

import os
from html import unescape
from traceback import walk_tb
from types import TracebackType
from typing import Any

import pandas as pd
from IPython.display import publish_display_data
from markupsafe import Markup

from contextkit.analysis.project import Project
from contextkit.reporting.conclusions.conclusion import none_found
from contextkit.reporting.display import assets, blocks, frames
from contextkit.reporting.display.blocks import Section
from contextkit.support.errors import ContextKitError

opened: Project | None = None
"""The project that was opened last. A DataFrame knows no time zone and no unreadable file."""


def install(shell: Any) -> None:
    """Register the displays, and give the notebook the style sheet unless a page will bring its own."""
    shell.display_formatter.mimebundle_formatter.for_type(pd.DataFrame, lambda f: table(f).bundles()[0])
    shell.display_formatter.ipython_display_formatter.for_type_by_name(
        "plotly.graph_objs._figure", "Figure", _show_chart
    )
    shell.set_custom_exc((Exception,), _show_mistake)
    if blocks.PAGE_NAME not in os.environ:
        publish_display_data({"text/html": assets.notebook_html()})


def table(
    frame: pd.DataFrame, timezone: str | None = None, empty: str = "There is nothing to list."
) -> Section:
    """A DataFrame as a table, or as a sentence if it has no rows."""
    if frame.empty:
        return Section(none_found(opened, empty))
    zone, scopes = (opened.timezone, opened.whole_scopes) if opened else ("UTC", ())
    return Section(frames.table(frame, timezone=timezone or zone, scopes=scopes))


def _show_chart(figure: Any) -> None:
    """A chart with its title as the plain form, or a sentence if it has nothing to draw."""
    spec = figure.to_plotly_json()
    title = spec["layout"].get("title", {})
    if not spec["data"] and (reason := title.get("subtitle", {}).get("text")):
        publish_display_data(Section(none_found(opened, unescape(reason))).bundles()[0])
        return
    from plotly.io.json import from_json_plotly, to_json_plotly

    spec = from_json_plotly(to_json_plotly(spec))
    spec["config"] = {"displaylogo": False, "showSendToCloud": False}
    words = Markup(title.get("text", "A chart")).striptags()
    publish_display_data({blocks.PLOTLY: spec, "text/plain": words})


def _show_mistake(
    shell: Any, kind: type, error: Any, traceback: TracebackType, tb_offset: int | None = None
) -> None:
    """An error that came through this package is one line. Any other keeps its traceback."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(traceback))
    is_short = any(name.startswith("contextkit.") for name in modules)
    if isinstance(error, ContextKitError):
        error._render_traceback_ = lambda: [str(error)]  # type: ignore[attr-defined]
        is_short = False  # Its message is all that there is to say, so IPython need not offer the traceback.
    shell.showtraceback((kind, error, traceback), None, tb_offset, is_short, running_compiled_code=True)
