"""The marks that charts are made of, as plain dicts: plotly checks them once, when it makes the figure."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any

import pandas as pd

Trace = dict[str, Any]
Values = Iterable[Any]


def bars(x: Values, y: Values, colour: str | list[str], **look: Any) -> Trace:
    """Upright bars, in one colour or in one each. ``look`` holds any other of plotly's properties."""
    return _trace("bar", x, y, {"marker": {"color": colour}} | look)


def rows(x: Values, y: Values, colour: str | list[str], **look: Any) -> Trace:
    """Bars that lie on the rows of a `style.row_axis`."""
    return bars(x, y, colour, orientation="h", **look)


def points(x: Values, y: Values, mode: str = "markers", **look: Any) -> Trace:
    """Dots, or with another ``mode`` a line or labelled dots."""
    return _trace("scatter", x, y, {"mode": mode} | look)


def labelled(texts: Iterable[str]) -> Trace:
    """What puts a text at the end of each bar, which then needs no hover."""
    return {"text": list(texts), "textposition": "outside", "cliponaxis": False, "hoverinfo": "skip"}


def links(scopes: Iterable[str], task_ids: Iterable[str] = repeat("")) -> Trace:
    """What makes each mark of a trace a link on a page: its scope and, if it stands for one, its task."""
    return {"customdata": list(map(list, zip(scopes, task_ids, strict=False))), "meta": {"links": True}}


def plain(values: Values) -> list[Any]:
    """A list. A column's numbers are rounded, which keeps a notebook's stored output readable and stable."""
    if not isinstance(values, pd.Series):
        return list(values)
    return [None if value != value else round(value, 4) for value in values.tolist()]


def _trace(kind: str, x: Values, y: Values, look: Trace) -> Trace:
    hover = {"hoverinfo": "text"} if "hovertext" in look else {}
    return {"type": kind, "x": plain(x), "y": plain(y), **hover, **look}
