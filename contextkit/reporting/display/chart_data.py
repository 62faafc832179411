"""Any plotly figure as the JSON that a notebook and a page draw."""

import json
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from contextkit.reporting.palette import GREY, INK, RULE
from contextkit.support.text import format_duration

_PLOTLY_BACKGROUND = "#E5ECF6"
"""That of plotly's default template."""
_UNITS = {"days": timedelta(days=1), "hours": timedelta(hours=1), "minutes": timedelta(minutes=1)}


def time_unit(longest: timedelta) -> tuple[pd.Timedelta, str]:
    """The unit for an axis of durations, and its name."""
    name = next((name for name, unit in _UNITS.items() if longest > 2 * unit), "seconds")
    return pd.Timedelta(_UNITS.get(name, timedelta(seconds=1))), name


def take_task_lists(figure: dict[str, Any]) -> dict[str, Any]:
    """Remove what `charts.traces.task_lists` put in a figure, and return it by the number of its trace."""
    metas = {str(number): trace.get("meta") for number, trace in enumerate(figure["data"])}
    own = {n: meta for n, meta in metas.items() if isinstance(meta, dict) and "task_lists" in meta}
    return {number: json.loads(meta.pop("task_lists")) for number, meta in own.items()}


def for_display(figure: dict[str, Any]) -> Any:
    """The figure in plain values. Unless its author chose a template, it follows the page's colour scheme."""
    from plotly.io.json import from_json_plotly, to_json_plotly

    _measure_durations(figure)
    figure = from_json_plotly(to_json_plotly(figure))
    look = figure["layout"].get("template", {}).get("layout", {})
    if look.get("plot_bgcolor") == _PLOTLY_BACKGROUND:  # The style sheet repaints just these colours.
        look |= {"font": {"color": INK}, "plot_bgcolor": "white"}
        for axis in ("xaxis", "yaxis"):
            look.setdefault(axis, {}).update(gridcolor=RULE, linecolor=GREY, zerolinecolor=GREY)
    return figure | {"config": {"displaylogo": False, "showSendToCloud": False}}


def _measure_durations(figure: dict[str, Any]) -> None:
    """plotly cannot draw a duration. It becomes a number whose unit the axis names, or words in a label."""
    found = [(trace, *place) for trace in figure["data"] for place in _durations(trace)]
    unit, name = time_unit(
        max((abs(d) for *_, values in found for d in values.flat if _is_duration(d)), default=timedelta())
    )
    for trace, part, key, values in found:
        is_label = key in ("customdata", "text", "hovertext", "labels")
        convert = format_duration if is_label else lambda duration: round(duration / unit, 4)
        part[key] = values
        for place, value in np.ndenumerate(values):
            values[place] = convert(value) if _is_duration(value) else value
        if key in ("x", "y"):
            axis = figure["layout"].setdefault(f"{key}axis{trace.get(f'{key}axis', key)[1:]}", {})
            title = axis.setdefault("title", {})
            title["text"] = f"{title.get('text', '').removesuffix(f'({name})').strip()} ({name})".strip()


def _durations(part: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str, Any]]:
    """Each array with a duration in it, after the dict and the key at which it lies."""
    for key, value in part.items():
        if isinstance(value, dict):
            yield from _durations(value)
        elif isinstance(value, np.ndarray | list | tuple):
            is_numpy_time = isinstance(value, np.ndarray) and value.dtype.kind == "m"
            values = np.array(value.astype("m8[us]") if is_numpy_time else value, dtype=object)  # type: ignore[union-attr]
            if any(map(_is_duration, values.flat)):
                yield part, key, values


def _is_duration(value: object) -> bool:
    return isinstance(value, timedelta)
