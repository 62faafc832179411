"""Plotly figures of a project, narrowed or not. Each title states what its chart found.

With nothing to draw, a figure has no traces and its subtitle says why.
"""

from contextkit.reporting.charts.ages import ageing, cycle_time_histogram, cycle_time_scatter, time_in_status
from contextkit.reporting.charts.forecasts import forecast
from contextkit.reporting.charts.graph import dependency_graph
from contextkit.reporting.charts.qa import cycles_per_task, escapes_by_grade, yield_by, yield_by_week
from contextkit.reporting.charts.series import criteria_with_tests, cumulative_flow, net_flow, throughput
from contextkit.reporting.charts.shares import grades, projection_states
from contextkit.reporting.charts.timeline import timeline

__all__ = [
    "ageing",
    "criteria_with_tests",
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
