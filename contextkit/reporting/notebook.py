"""The functions behind `contextkit.notebook`, and how a kernel shows tables, charts and mistakes."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from html import unescape
from traceback import walk_tb
from types import TracebackType
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display, publish_display_data
from markupsafe import Markup

from contextkit.analysis import project
from contextkit.analysis.filtering import Names
from contextkit.analysis.parameters import Parameters, When
from contextkit.analysis.project import Project
from contextkit.analysis.project.release import Release
from contextkit.evidence import Judge
from contextkit.memory.loading.layout import StrPath
from contextkit.reporting.conclusions.base import none_found
from contextkit.reporting.display import assets, blocks, chart_data, frames
from contextkit.reporting.display.blocks import Section
from contextkit.support.errors import ContextKitError, UsageError

_opened: Project | None = None
"""The project that was opened last. A DataFrame knows no time zone and no unreadable file."""
_judges: dict[object, Judge] = {}
"""What our own notebooks share within one run of `contextkit report`. They only read, unlike a user's."""


def setup() -> None:
    """Give the notebook the reports' look. Tag the cell ``nbval-ignore-output``.

    From then on a DataFrame or Series shows as `table` shows it, a chart with nothing to draw is a sentence,
    and a wrong argument to this package gives a short message. Outside a notebook this does nothing.

    Example:
        >>> notebook.setup()
    """
    if kernel := get_ipython():
        formats: Any = kernel.display_formatter
        for kind in (pd.DataFrame, pd.Series):
            formats.mimebundle_formatter.for_type(kind, lambda values: table(values).bundles()[0])
        formats.ipython_display_formatter.for_type_by_name("plotly.graph_objs._figure", "Figure", _show_chart)
        kernel.set_custom_exc((Exception,), _show_error)
        if blocks.PAGE_VARIABLE not in os.environ:  # A page brings its own style.
            publish_display_data(
                {"text/html": f"<style>{assets.style()}</style><script>{assets.script('tables')}</script>"}
            )


def open_project(
    root: StrPath | None = None,
    *,
    scope: Names = None,
    owner: Names = None,
    priority: Names = None,
    since: When | None = None,
    until: When | None = None,
    as_of: When | None = None,
    ref: str | None = None,
    results: StrPath | Sequence[StrPath] | None = None,
    now: When | None = None,
    timezone: str | None = None,
    frugal: bool = False,
) -> Project:
    """Load a project and narrow it by a report's parameters. None stands for the default.

    The tables that the notebook shows afterwards follow this project's time zone.

    Args:
        root: The project's folder. Default: ``CONTEXTKIT_ROOT``, or the nearest one from here upward.
        scope: A workflow or batch by id, slug or folder, or a list of them.
        owner: A business or operation id, or "neutral", or a list of them.
        priority: "P0" to "P4", or a list of them.
        since: Keep the tasks that were open on or after this day or time.
        until: Show the tasks as they stood at the end of this day, or at this time.
        as_of: An earlier time to show.
        ref: A git commit, branch or tag to read in place of the working tree.
        results: Today's test results: a file or folder, from the project's root, or a list of them.
        now: Replaces the clock. Default: ``CONTEXTKIT_NOW``, or the time of the call.
        timezone: The zone of days, weeks and shown times. Default: UTC.
        frugal: Read only the named scope. This is faster, and leaves out project-wide tables such as
            ``decisions``, and the other scopes' history on which forecasts and stuck work rest.

    Returns:
        The project, narrowed.

    Example:
        >>> sorted(set(notebook.open_project(root, priority=["P0", "P1"]).tasks["priority"]))
        ['P0', 'P1']
    """
    narrowing = {"scope": scope, "owner": owner, "priority": priority, "since": since, "until": until}
    reading = {"root": root, "as_of": as_of, "ref": ref, "results": results, "now": now, "timezone": timezone}
    global _opened
    _opened = None  # Frees the last project before the next is read.
    judges = _judges if os.environ.get(blocks.PAGE_VARIABLE) == blocks.BUNDLED else None
    _opened = project.open_project(Parameters.checked(narrowing | reading), frugal=frugal, judges=judges)
    return _opened


def open_release(
    root: StrPath | None = None,
    *,
    base: str | None = None,
    ref: str | None = None,
    timezone: str | None = None,
) -> Release:
    """Compare a project at two git commits. The working tree is not read, and no date decides anything.

    Args:
        root: The project's folder. Default: ``CONTEXTKIT_ROOT``, or the nearest one from here upward.
        base: The earlier commit, branch or tag. Default: the nearest tag before ``ref``. With no such tag,
            the release is the whole history.
        ref: The later one. Default: ``HEAD``.
        timezone: The zone of shown times. Default: UTC.

    Returns:
        The release. Its DataFrames are ``finished``, ``criteria``, ``concerns``, ``reopened``,
        ``unfinished``, ``waivers``, ``signoffs`` and ``commits_without_task``. Its ``project`` is the
        project at ``ref``.

    Example:
        >>> notebook.open_release(tagged, base="v1.0").commits_without_task["subject"].tolist()
        ['Raise the time limit']
    """
    if not isinstance(base, str | None):
        raise UsageError(f"base should be text, not {base!r}. papermill keeps text as it is with -r")
    given = Parameters.checked({"root": root, "ref": ref, "timezone": timezone})
    global _opened
    _opened = (release := Release(given.root, base, given.ref, given.timezone)).project
    return release


def table(
    frame: "pd.DataFrame | pd.Series[Any]",
    *,
    timezone: str | None = None,
    empty: str = "There is nothing to list.",
    folded: str | None = None,
) -> Section:
    """A DataFrame in the reports' style. After `setup`, a bare DataFrame shows this way too.

    Up to 1,000 rows are shown, and nbval compares every value of every row. On a page, each scope and task
    is a link and the table downloads as CSV.

    Args:
        frame: Any DataFrame or Series.
        timezone: The zone of its times. Default: that of the project that was opened last.
        empty: The sentence that stands for a table without rows.
        folded: Words behind which the table stays closed until someone clicks them.

    Returns:
        Something that shows itself as a cell's last line.

    Example:
        >>> notebook.table(project.tasks.head(0), empty="No task fits.")
        No task fits.
    """
    if frame.empty:
        return Section(none_found(_opened, empty))
    zone, scopes = (_opened.timezone, _opened.whole_scopes) if _opened else ("UTC", ())
    if isinstance(frame, pd.Series):
        frame = frame.to_frame("value" if frame.name is None else frame.name)
    shown = frames.table(frame, timezone=timezone or zone, scopes=scopes)
    return Section(blocks.folded(folded, shown) if folded else shown)


def tiles(*items: tuple[str, str, str]) -> Section:
    """Headline figures.

    Args:
        *items: Each figure as its label, its value and what it rests on.

    Returns:
        Something that shows itself as a cell's last line.

    Example:
        >>> notebook.tiles(("Blocked", "3", "of 12 open tasks"))
        Blocked: 3 (of 12 open tasks)
    """
    return Section(blocks.tiles(*items))


def figures(**values: Any) -> None:
    """Show named values, and have ``contextkit report`` save them in the JSON file beside the page.

    It works on any line of a cell, and as often as you call it.

    Args:
        **values: Numbers, text, times, lists and dicts. The name ``report`` is reserved.

    Example:
        >>> notebook.figures(blocked=3, team="web")
        blocked: 3
        team: "web"
    """
    plain = json.loads(pd.Series(values, dtype=object).to_json(date_format="iso", double_precision=15))
    if "report" in plain:
        raise UsageError("the name 'report' is kept for the page's own details")
    shown = blocks.facts(*((name, json.dumps(value, ensure_ascii=False)) for name, value in plain.items()))
    display(Section(replace(shown, data={blocks.FIGURES: plain})))


def _show_chart(figure: Any) -> None:
    """A chart with its title as the plain form, or a sentence if it has nothing to draw."""
    spec = figure.to_plotly_json()
    title = spec["layout"].get("title", {})
    if not spec["data"] and (reason := title.get("subtitle", {}).get("text")):
        publish_display_data(Section(none_found(_opened, unescape(reason))).bundles()[0])
        return
    lists = chart_data.take_task_lists(spec)
    shown = {
        blocks.PLOTLY: chart_data.for_display(spec),
        "text/plain": Markup(title.get("text", "A chart")).striptags(),
    }
    publish_display_data(shown | ({blocks.TASK_LISTS: lists} if blocks.PAGE_VARIABLE in os.environ else {}))


def _show_error(
    shell: Any, kind: type, error: Any, traceback: TracebackType, tb_offset: int | None = None
) -> None:
    """An error that came through this package is one line. Any other keeps its traceback."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_tb(traceback))
    is_short = any(name.startswith("contextkit.") for name in modules)
    if isinstance(error, ContextKitError):
        error._render_traceback_ = lambda: [str(error)]  # type: ignore[attr-defined]
        is_short = False  # Its message is all that there is to say, so IPython need not offer the traceback.
    shell.showtraceback((kind, error, traceback), None, tb_offset, is_short, running_compiled_code=True)
