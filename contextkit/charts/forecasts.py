"""The chance of each outcome of a forecast."""

import numpy as np
import plotly.graph_objects as go

from contextkit import palette
from contextkit.analysis.forecast import Forecast
from contextkit.analysis.stats import DAY, nearest_rank
from contextkit.charts import style


def forecast(result: Forecast) -> go.Figure:
    """A forecast as a curve of confidence, with its 50, 85 and 95% points marked.

    Args:
        result: What ``forecast_finish`` or ``forecast_count`` returned.

    Returns:
        The chance of each date or count.

    Example:
        >>> figure = charts.forecast(project.forecast_finish())
    """
    if not result.available:
        return style.nothing(result.basis)
    is_count, bands, answers = "tasks" in result.bands, result.bands.dropna(), result.answers()
    if bands.empty:
        return style.nothing(f"At the recent pace this takes more than five years. {result.basis}")
    levels = [level for level in range(1, 97) if level <= bands["confidence"].max() + 1]
    values = np.array([nearest_rank(result.trials, level) for level in levels])
    values = values if is_count else np.minimum(values, 1.2 * bands["days"].max())

    def place(value: float) -> int | str:
        return (
            int(value)
            if is_count
            else f"{bands['date'].iloc[0] + (value - bands['days'].iloc[0]) * DAY:%Y-%m-%d}"
        )

    curve = {
        "type": "scatter",
        "mode": "lines",
        "x": list(map(place, values)),
        "y": [level / 100 for level in levels],
        "line": {"color": palette.BLUE},
        "showlegend": False,
        "hoverinfo": "x+y",
    }
    marks = {
        "type": "scatter",
        "mode": "markers+text",
        "showlegend": False,
        "hoverinfo": "skip",
        "cliponaxis": False,
        "x": list(map(place, bands["tasks" if is_count else "days"])),
        "y": style.numbers(bands["confidence"] / 100),
        "text": [f" {level}%: {answers[level]} " for level in bands["confidence"]],
        "textposition": "top right" if is_count else "top left",
        "marker": {"color": palette.INK, "size": 8},
    }
    days = sorted({str(place(value)) for value in values})
    return style.figure(
        f"{result.question} 85% likely {answers[85]}",
        result.basis,
        [curve, marks],
        x=style.count_axis("Tasks finished", values.max() - values.min()) | {"rangemode": "normal"}
        if is_count
        else style.date_axis("", days),
        y={"title": {"text": "Chance"}, "range": [0, 1.08], "tickformat": ".0%"},
        height=320,
    )
