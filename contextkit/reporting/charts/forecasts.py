"""The chance of each outcome of a forecast."""

from typing import Any

import numpy as np
import plotly.graph_objects as go

from contextkit.analysis.figures.forecast import Forecast
from contextkit.analysis.figures.stats import DAY
from contextkit.reporting import palette
from contextkit.reporting.charts import style, traces
from contextkit.support.percentile import nearest_rank


def forecast(result: Forecast) -> go.Figure:
    """A forecast as a curve of confidence, with its 50, 85 and 95% points marked.

    Args:
        result: What ``forecast_finish`` or ``forecast_count`` returned.

    Returns:
        The chance of each date or count.

    Example:
        >>> charts.forecast(project.forecast_finish()).layout.title.text
        '<b>When will the 15 open tasks be closed, if no new work is added? 85% likely by 2026-...</b>'
    """
    if not result.available:
        return style.empty_chart(result.basis)
    is_count, bands, answers = "tasks" in result.bands, result.bands.dropna(), result.answers()
    if bands.empty:
        return style.empty_chart(f"At the recent pace this takes more than five years. {result.basis}")
    levels = [level for level in range(1, 97) if level <= bands["confidence"].max() + 1]
    values = np.array([nearest_rank(result.trials, level) for level in levels])
    places: list[Any]
    marked: list[Any]
    if is_count:
        places, marked = values.astype(int).tolist(), bands["tasks"].astype(int).tolist()
        x = style.count_axis("Tasks finished", values.max() - values.min()) | {"rangemode": "normal"}
    else:
        values = np.minimum(values, 1.2 * bands["days"].max())
        places = _dates(result, values)
        marked, x = _dates(result, bands["days"]), style.date_axis("", sorted(set(places)))
    # A label goes toward the middle, on the side where the curve is not.
    sides = ("top right", "bottom left") if is_count else ("bottom right", "top left")
    is_far_right = bands["tasks" if is_count else "days"] > (values.min() + values.max()) / 2
    chances, line = [level / 100 for level in levels], {"color": palette.BLUE}
    curve = traces.points(places, chances, "lines", line=line, showlegend=False, hoverinfo="x+y")
    marks = traces.points(
        marked,
        bands["confidence"] / 100,
        "markers+text",
        showlegend=False,
        hoverinfo="skip",
        cliponaxis=False,
        text=[f" {level}%: {answers[level]} " for level in bands["confidence"]],
        textposition=[sides[bool(far)] for far in is_far_right],
        marker={"color": palette.INK, "size": 8},
    )
    title = f"{result.question} 85% likely {answers[85]}"
    return style.figure(title, result.basis, [curve, marks], x, style.share_axis("Chance", 1.08), 320)


def _dates(result: Forecast, days: traces.Values) -> list[str]:
    """The date that lies each number of days ahead, in the zone of the forecast's answers."""
    now = result.bands["date"].iloc[0] - result.bands["days"].iloc[0] * DAY
    return [f"{(now + number * DAY).tz_convert(result.timezone):%Y-%m-%d}" for number in days]
