"""The headline figures of a project, as plain JSON values."""

from collections import Counter
from typing import Any

from contextkit.analysis.closeout import verdicts
from contextkit.analysis.coverage import evidence_figures
from contextkit.analysis.past import assumed_statuses, not_known
from contextkit.analysis.qa import qa_figures
from contextkit.analysis.stats import hour_percentiles, tally
from contextkit.models.base import STATUSES
from contextkit.models.times import format_instant
from contextkit.tables import Tables
from contextkit.tables.scopes import is_misplaced

_NOT_CURRENT = ("stale", "edited", "missing")


def summary(project: Tables) -> dict[str, Any]:
    """Counts, QA, times, evidence, drift and closeout reasons, with what each figure left out."""
    tasks, snapshot = project.tasks, project.snapshot
    workflows = Counter(scope.status for scope in project.whole_scopes if scope.kind == "workflow")
    return {
        "workflows": {status: workflows[status] for status in STATUSES},
        "tasks": tally(tasks["status"]),
        "events": len(project.events),
        "unreadable": project.unreadable,
        "qa": qa_figures(project),
        "lead_hours": hour_percentiles(tasks["lead_time"]),
        "cycle_hours": hour_percentiles(tasks["cycle_time"]),
        "evidence": evidence_figures(project),
        **drift_figures(project),
        "closeout": {v.scope.id: None if v.ready is None else v.reasons for v in verdicts(project)},
        "measured": {
            "lead_times": int(tasks["lead_time"].count()),
            "cycle_times": int(tasks["cycle_time"].count()),
        },
        "left_out": {**left_out(project), "workflows_of_unknown_status": workflows[None]},
        "errors": len(project.errors),
        "as_of": format_instant(snapshot.as_of) if snapshot.as_of else None,
        "assumed_statuses": assumed_statuses(snapshot) if snapshot.as_of else 0,
        "not_known": not_known(snapshot),
    }


def left_out(project: Tables) -> dict[str, Any]:
    """The tasks that time figures could not use."""
    tasks = project.tasks
    keys = tasks["scope"] + ":" + tasks["id"]
    return {
        "done_without_events": int(((tasks["status"] == "done") & (tasks["event_count"] == 0)).sum()),
        "status_disagrees": sorted(keys[tasks["disagrees"]]),
        "clock_skew": sorted(keys[tasks["clock_skew"]]),
    }


def drift_figures(project: Tables) -> dict[str, Any]:
    """The paths of projections that are not current: ``drift`` for scopes, ``indexes`` for the project."""
    if project.snapshot.as_of:
        return {
            "drift": dict.fromkeys((*_NOT_CURRENT, "misplaced")),
            "indexes": dict.fromkeys(("current", *_NOT_CURRENT)),
            "drift_unknown": None,
        }
    table = project.projections
    is_index = table["scope"].isna()

    def paths(rows: Any, states: tuple[str, ...]) -> dict[str, list[str]]:
        return {state: sorted(table.loc[rows & (table["state"] == state), "path"]) for state in states}

    misplaced = sorted(scope.id for scope in project.whole_scopes if is_misplaced(scope))
    return {
        "drift": {**paths(~is_index, _NOT_CURRENT), "misplaced": misplaced},
        "indexes": paths(is_index, ("current", *_NOT_CURRENT)),
        "drift_unknown": sorted(table.loc[table["state"] == "unknown", "path"]),
    }
