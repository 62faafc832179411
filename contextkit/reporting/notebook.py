"""The functions that a notebook calls, behind `contextkit.notebook`."""

import json
from dataclasses import replace
from typing import Any

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display

from contextkit.analysis import project
from contextkit.analysis.narrowing import Names
from contextkit.analysis.parameters import Parameters, When
from contextkit.analysis.project import Project
from contextkit.memory.loading.layout import StrPath
from contextkit.reporting.display import blocks, shell
from contextkit.reporting.display.blocks import Section
from contextkit.support.errors import UsageError


def setup() -> None:
    """Give the notebook the reports' look. Tag the cell ``nbval-ignore-output``.

    From then on a DataFrame shows as `table` shows it, a chart with nothing to draw is a sentence, and a
    wrong argument to this package gives a short message. Outside a notebook this does nothing.

    Example:
        >>> notebook.setup()
    """
    if kernel := get_ipython():
        shell.install(kernel)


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
        now: Replaces the clock. Default: ``CONTEXTKIT_NOW``, or the time of the call.
        timezone: The zone of days, weeks and shown times. Default: UTC.
        frugal: Read only the named scope. This is faster, and leaves out project-wide tables such as
            ``decisions``, and the other scopes' history on which forecasts and stuck work rest.

    Returns:
        The project, narrowed.

    Example:
        >>> urgent = notebook.open_project(root, priority=["P0", "P1"], timezone="Europe/Lisbon")
        >>> set(urgent.tasks["priority"]) <= {"P0", "P1"}
        True
    """
    narrowing = {"scope": scope, "owner": owner, "priority": priority, "since": since, "until": until}
    reading = {"root": root, "as_of": as_of, "ref": ref, "now": now, "timezone": timezone}
    shell.opened = None  # Frees the last project before the next is read.
    shell.opened = project.open_project(Parameters.checked(narrowing | reading), frugal=frugal)
    return shell.opened


def table(
    frame: pd.DataFrame, *, timezone: str | None = None, empty: str = "There is nothing to list."
) -> Section:
    """A DataFrame in the reports' style. After `setup`, a bare DataFrame shows this way too.

    Up to 1,000 rows are shown, and nbval compares every value of every row. On a page, each scope and task
    is a link and the table downloads as CSV.

    Args:
        frame: Any DataFrame.
        timezone: The zone of its times. Default: that of the project that was opened last.
        empty: The sentence that stands for a table without rows.

    Returns:
        Something that shows itself as a cell's last line.

    Example:
        >>> notebook.table(project.tasks.head(0), empty="No task fits.")
        No task fits.
    """
    return shell.table(frame, timezone, empty)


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
