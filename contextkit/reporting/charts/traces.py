"""The marks that charts are made of, as plain dicts: plotly checks them once, when it makes the figure."""

import json
from collections.abc import Iterable, Mapping
from itertools import repeat
from typing import Any

import pandas as pd

from contextkit.support.grouping import grouped

Trace = dict[str, Any]
Values = Iterable[Any]
_MOST_LISTED, _FEWEST_PER_MARK = 5000, 100


def bars(x: Values, y: Values, colour: str | list[str], **look: Any) -> Trace:
    """Upright bars, in one colour or in one each. ``look`` holds any other of plotly's properties."""
    return _trace("bar", x, y, {"marker": {"color": colour}} | look)


def horizontal_bars(x: Values, y: Values, colour: str | list[str], **look: Any) -> Trace:
    """Bars that lie on the rows of a `style.row_axis`."""
    return bars(x, y, colour, orientation="h", **look)


def points(x: Values, y: Values, mode: str = "markers", **look: Any) -> Trace:
    """Dots, or with another ``mode`` a line or labelled dots."""
    return _trace("scatter", x, y, {"mode": mode} | look)


def bar_labels(texts: Iterable[str]) -> Trace:
    """What puts a text at the end of each bar, which then needs no hover."""
    return {"text": list(texts), "textposition": "outside", "cliponaxis": False, "hoverinfo": "none"}


def links(scopes: Iterable[str], task_ids: Iterable[str] = repeat("")) -> Trace:
    """What makes each mark of a trace a link on a page: its scope and, if it stands for one, its task."""
    return {"customdata": list(map(list, zip(scopes, task_ids, strict=False))), "meta": {"links": True}}


def task_lists(tasks: pd.DataFrame, by: Values, notes: Values, marks: Mapping[Any, str]) -> Trace:
    """What makes each mark of a trace list its tasks on a page, in their order here and each with its note.

    ``by`` gives each task's key, and ``marks`` the key and the name of each mark. A mark with very many
    tasks lists the first of them.
    """
    columns = (tasks[name].tolist() for name in ("scope", "id", "title"))
    rows = grouped((key, row) for key, *row in zip(by, *columns, notes, strict=True))
    most = _MOST_LISTED if len(tasks) <= _MOST_LISTED else max(_MOST_LISTED // len(marks), _FEWEST_PER_MARK)
    listed = [
        {"name": name, "total": len(rows[key]), "tasks": rows[key][:most]} for key, name in marks.items()
    ]
    return {"meta": {"task_lists": json.dumps(listed)}}  # As text, which plotly need not check and copy.


def rounded_list(values: Values) -> list[Any]:
    """A list. A column's numbers are rounded, which keeps a notebook's stored output readable and stable."""
    if not isinstance(values, pd.Series):
        return list(values)
    return [None if value != value else round(value, 4) for value in values.tolist()]


def _trace(kind: str, x: Values, y: Values, look: Trace) -> Trace:
    hover = {"hoverinfo": "text"} if "hovertext" in look else {}
    return {"type": kind, "x": rounded_list(x), "y": rounded_list(y), **hover, **look}
