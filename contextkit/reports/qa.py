"""The QA-cycles report: how often work comes back, and what that costs."""

from functools import cached_property
from typing import Any

import pandas as pd

from contextkit import charts
from contextkit.analysis import qa
from contextkit.analysis.stats import HOUR, Grouping, records, rounded
from contextkit.display import blocks
from contextkit.display.blocks import Block, Section
from contextkit.reports.base import NOTHING, Conclusion, Report
from contextkit.text import format_duration, percent, plural, plural_with_verb

_NONE_JUDGED = "No task has been passed or rejected by QA."


class QaCycles(Report):
    """First-pass yield, cycles, escapes and the tasks that came back most."""

    kind = "QA cycles"
    question = "How often does work come back from QA?"

    def over_time(self) -> Section:
        """First-pass yield week by week."""
        return Section(charts.yield_by_week(self.project, self.timezone) if self._qa["judged"] else None)

    def by(self, grouping: Grouping) -> Section:
        """First-pass yield by scope, owner or priority."""
        if not self._qa["judged"]:
            return Section(self._none(_NONE_JUDGED))
        table = self._titled(self.project.qa_by(grouping), grouping)
        return Section(
            charts.yield_by(self.project, grouping),
            self._table(table, "by-scope") if grouping == "scope" else None,
        )

    def worst_tasks(self) -> Section:
        """Cycles per task, and the rejected tasks with their feedback."""
        if not self._qa["judged"]:
            return Section(self._none(_NONE_JUDGED))
        table = self.project.worst_tasks().drop(columns="escapes")
        return Section(
            charts.cycles_per_task(self.project),
            self._table(table, "worst-tasks", "No task has been rejected.", id="Task"),
        )

    def escapes(self) -> Section:
        """Tasks that were rejected after they had been marked done."""
        escaped = self._rejected[self._rejected["outcome"] == "escaped"].sort_values(
            "rejected_at", ascending=False, kind="stable"
        )
        table = escaped[["scope", "task_id", "title", "rejected_at", "feedback"]]
        return Section(self._table(table, "escapes", "No task has been rejected after it was done."))

    def figures(self) -> dict[str, Any]:
        """The QA counts overall, by scope and by week, and the time lost."""
        project, lost = self.project, self._time_lost
        return {
            "qa": self._qa,
            "hours_lost": None if lost is None else rounded(lost / HOUR, 2),
            "rejected_cycles_measured": int(self._rejected["length"].count()),
            "by_scope": records(project.qa_by("scope")),
            "by_owner": records(project.qa_by("owner")),
            "by_week": records(project.yield_by_week(self.timezone).query("judged > 0")),
        }

    @cached_property
    def _qa(self) -> dict[str, Any]:
        return qa.qa_figures(self.project)

    @cached_property
    def _rejected(self) -> pd.DataFrame:
        return qa.rejected_cycles(self.project)

    @property
    def _time_lost(self) -> pd.Timedelta | None:
        lengths = self._rejected["length"]
        is_known = lengths.count() or (self._qa["judged"] and lengths.empty)
        return pd.Timedelta(lengths.sum()) if is_known else None

    def _conclude(self) -> Conclusion:
        figures = self._qa
        if not figures["judged"]:
            return Conclusion("none", f"{NOTHING}: no task has been passed or rejected by QA.")
        points = []
        if figures["escapes"]:
            points.append(
                f"{plural_with_verb(figures['escapes'], 'rejection', 'came', 'came')} after the task had been marked "
                "done"
            )
        if figures["most_cycles"] > 2:
            worst = self.project.worst_tasks().iloc[0]
            points.append(f"{worst['scope']} {worst['id']} has had the most cycles: {worst['cycles']}")
        return Conclusion(
            "warn" if figures["rejections"] else "good",
            f"{figures['first_pass']:,} of {plural(figures['judged'], 'judged task')} passed QA first time "
            f"({percent(figures['first_pass_yield'])}).",
            tuple(points),
        )

    def _tiles(self) -> Block:
        figures, measured = self._qa, int(self._rejected["length"].count())
        unknown = figures["rejections"] - measured
        return blocks.tiles(
            (
                "First-pass yield",
                percent(figures["first_pass_yield"]),
                f"of {plural(figures['judged'], 'judged task')}",
            ),
            (
                "Rejections",
                f"{figures['rejections']:,}",
                f"and {plural(figures['reworks'], 'rework')} within a cycle",
            ),
            ("Escapes", f"{figures['escapes']:,}", "rejected after being done"),
            (
                "Time lost",
                format_duration(self._time_lost) if figures["rejections"] else "none",
                f"in {plural(measured, 'rejected cycle')}" + (f"; {unknown:,} unknown" if unknown else ""),
            ),
        )

    def _notes(self) -> list[str]:
        tasks = self.project.tasks
        silent = int(((tasks["status"] == "done") & (tasks["event_count"] == 0)).sum())
        return [
            "A rejection sends a task from testing or done back to the backlog, and starts its next cycle. "
            "A move from testing back to working is rework, and the cycle goes on.",
            f"A task is judged once it has been rejected or moved to done. Left out: "
            f"{plural(len(tasks) - self._qa['judged'], 'task')} not judged, {silent:,} of them done without "
            "any event.",
            "Time lost is calendar time, summed over rejected cycles: from a cycle's first move to working "
            "until "
            "it was done or else rejected. A cycle that never was in working has no length.",
            f"Weeks start on Monday, and times are in {self.timezone}.",
        ]
