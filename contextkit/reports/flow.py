"""The flow report: how work moves, what is stuck, and when it will be done."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import pandas as pd

from contextkit import charts
from contextkit.analysis.flow import usual_cycle_times
from contextkit.analysis.forecast import Forecast
from contextkit.analysis.stats import HOUR, hour_percentiles, in_units, percentiles, records, rounded, share
from contextkit.analysis.summary import left_out
from contextkit.display import blocks
from contextkit.display.blocks import Block, Section
from contextkit.models.times import format_instant
from contextkit.opening import narrowed
from contextkit.project import Project, load
from contextkit.reports.base import NOTHING, Conclusion, Report
from contextkit.text import UNKNOWN, format_duration, name_some, percent, plural, plural_with_verb


class Flow(Report):
    """Cumulative flow, cycle times, throughput, ageing work and forecasts."""

    kind = "Flow"
    question = "How does work move?"

    def cumulative(self) -> Section:
        """Tasks in each status, day by day."""
        return Section(charts.cumulative_flow(self.project, self.timezone))

    def ageing(self) -> Section:
        """Work under way against past cycle times, and the tasks that are stuck."""
        stuck = self._stuck[
            ["scope", "id", "title", "status", "priority", "age", "band", "in_status", "estimate"]
        ]
        table = self._table(stuck, "stuck", "Nothing is stuck.", id="Task", band="Against finished work")
        return Section(charts.ageing(self.project), table if self._under_way else None)

    def cycle_times(self) -> Section:
        """The scatter of cycle times and their histogram."""
        histogram = charts.cycle_time_histogram(self.project) if len(self._durations) else None
        return Section(charts.cycle_time_scatter(self.project, self.timezone), histogram)

    def throughput(self) -> Section:
        """Tasks finished each week, and net flow."""
        net_flow = charts.net_flow(self.project, self.timezone) if len(self.project.tasks) else None
        return Section(charts.throughput(self.project, self.timezone), net_flow)

    def time_in_status(self) -> Section:
        """Where the time goes, with blocked time and flow efficiency."""
        table, efficiency = self._efficiency, self._overall_efficiency
        blocked = table.loc[table["blocked"] > pd.Timedelta(0), "blocked"]
        words = (
            f"Flow efficiency is {percent(efficiency)}: that share of all cycle time was spent in working or "
            "testing. "
            f"{len(blocked):,} of {plural(len(table), 'finished task')} had been blocked"
            + (f", for {format_duration(pd.Timedelta(blocked.sum()))} in all." if len(blocked) else ".")
        )
        return Section(
            charts.time_in_status(self.project), None if efficiency is None else blocks.paragraph(words)
        )

    def forecasts(self) -> Section:
        """When the open tasks will be closed, and how many tasks will be finished."""
        return Section(
            *(
                charts.forecast(found)
                if found.available
                else blocks.paragraph(f"{found.question} {found.basis}")
                for found in self._forecasts
            )
        )

    def figures(self) -> dict[str, Any]:
        """Percentiles, weekly counts, stuck work and forecasts."""
        finish, count = self._forecasts
        blocked = in_units(self._efficiency["blocked"], HOUR)
        return {
            "measured_at": format_instant(self.project.now),
            "timezone": self.timezone,
            "cycle_times": len(self._durations),
            "cycle_hours": hour_percentiles(self._durations),
            "under_way": self._under_way,
            "stuck": len(self._stuck),
            "flow_efficiency": rounded(self._overall_efficiency, 4),
            "blocked_hours": rounded(blocked.sum(), 2) if len(blocked) else None,
            "throughput": records(self._weeks),
            "forecast_finish": records(finish.bands) or None,
            "forecast_count": records(count.bands) or None,
        }

    def _open(self) -> Project:
        self._loaded = load(self.parameters.root, now=self.parameters.now)
        return narrowed(self._loaded, self.parameters)

    @cached_property
    def _forecasts(self) -> tuple[Forecast, Forecast]:
        """One scope has too little history, so its open tasks are judged by the whole project's."""
        p = self.parameters
        in_view = self.project.whole_scopes
        history = narrowed(self._loaded, replace(p, scope=None)) if p.scope and in_view else self.project
        return (
            history.forecast_finish(in_view[0].id if p.scope and in_view else None, seed=p.seed),
            self.project.forecast_count(p.days, seed=p.seed),
        )

    @cached_property
    def _durations(self) -> "pd.Series[Any]":
        return self.project.cycle_times()["cycle_time"]

    @cached_property
    def _stuck(self) -> pd.DataFrame:
        return self.project.stuck()

    @cached_property
    def _under_way(self) -> int:
        return len(self.project.ageing())

    @cached_property
    def _weeks(self) -> pd.DataFrame:
        return self.project.throughput(self.timezone)

    @cached_property
    def _efficiency(self) -> pd.DataFrame:
        return self.project.flow_efficiency()

    @property
    def _overall_efficiency(self) -> float | None:
        return share(
            in_units(self._efficiency["active"]).sum(), in_units(self._efficiency["cycle_time"]).sum()
        )

    def _conclude(self) -> Conclusion:
        levels, finish = percentiles(self._durations), self._forecasts[0]
        if not (levels or self._under_way):
            return Conclusion("none", f"{NOTHING}: no task is under way, and none has a known cycle time.")
        pace = (
            f"85% of tasks finish within {format_duration(levels[85])}."
            if levels
            else "No task has a known cycle time yet."
        )
        stuck, started = len(self._stuck), plural(self._under_way, "started task")
        blocked = int((self._stuck["status"] == "blocked").sum())
        old = plural_with_verb(stuck - blocked, "other task" if blocked else "task", "is", "are")
        points = (
            blocked and f"{plural_with_verb(blocked, 'task', 'is', 'are')} blocked",
            stuck > blocked and f"{old} older than 85% of the project's finished work",
            finish.available and f"{finish.question} 85% likely {finish.answers()[85]}",
        )
        said = tuple(point for point in points if isinstance(point, str))
        if not self._under_way:
            return Conclusion("good", f"{pace} Nothing is under way.", said)
        if not usual_cycle_times(self.project):
            return Conclusion("warn", f"{pace} There is nothing to judge the age of {started} by.", said)
        verb = "is" if stuck == 1 else "are"
        return Conclusion("warn" if stuck else "good", f"{pace} {stuck:,} of {started} {verb} stuck.", said)

    def _tiles(self) -> Block:
        levels, weeks = (
            percentiles(self._durations),
            self._weeks.loc[self._weeks["complete"], "finished"].tail(4),
        )
        return blocks.tiles(
            (
                "Median cycle time",
                format_duration(levels.get(50)),
                f"of {plural(len(self._durations), 'finished task')}",
            ),
            (
                "Finished a week",
                f"{weeks.mean():,.1f}" if len(weeks) else UNKNOWN,
                f"mean of the last {plural(len(weeks), 'whole week')}" if len(weeks) else "no whole week yet",
            ),
            ("Started, not closed", f"{self._under_way:,}", f"{len(self._stuck):,} blocked or old"),
            ("Flow efficiency", percent(self._overall_efficiency), "of cycle time is working or testing"),
        )

    def _notes(self) -> list[str]:
        unused = left_out(self.project)
        causes = {
            "status_disagrees": "the last event disagrees with the status",
            "clock_skew": "the task ends before it starts",
        }
        return [
            f"Ages are measured at {self._clock(self.project.now)}. Weeks start on Monday in that time zone.",
            "Cycle time runs from a task's first move to working, over all its cycles, until it is done. "
            f"Left out: {plural(unused['done_without_events'], 'done task')} without events.",
            *(
                f"Left out, because {cause}: {name_some(unused[key])}."
                for key, cause in causes.items()
                if unused[key]
            ),
            "A started task is stuck if it is blocked, or older than 85% of the project's finished tasks "
            "were when they "
            "finished.",
            f"Forecasts are seeded simulations (seed {self.parameters.seed}) and leave out work added later.",
        ]
