"""Plotly figures of a project, narrowed or not. Each title states what its chart found.

With nothing to draw, a figure has no traces and its subtitle says why.
"""

from contextkit.charts.ages import ageing, cycle_time_histogram, cycle_time_scatter, time_in_status
from contextkit.charts.forecasts import forecast
from contextkit.charts.graph import dependency_graph
from contextkit.charts.qa import cycles_per_task, escapes_by_grade, yield_by, yield_by_week
from contextkit.charts.series import cumulative_flow, net_flow, throughput
from contextkit.charts.shares import grades, projection_states
from contextkit.charts.timeline import timeline

__all__ = [
    "ageing",
    "cumulative_flow",
    "cycle_time_histogram",
    "cycle_time_scatter",
    "cycles_per_task",
    "dependency_graph",
    "escapes_by_grade",
    "forecast",
    "grades",
    "net_flow",
    "projection_states",
    "throughput",
    "time_in_status",
    "timeline",
    "yield_by",
    "yield_by_week",
]
