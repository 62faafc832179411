"""A project or a workflow in a few labelled lines, for the terminal and for a notebook cell."""

import re
from html import escape
from typing import TYPE_CHECKING, Any

from contextkit.analysis.closeout import verdicts
from contextkit.analysis.narrowing import not_there
from contextkit.analysis.stats import percentiles, tally
from contextkit.analysis.weeks import zone_of
from contextkit.text import UNKNOWN, format_duration, name_some, percent, plural

if TYPE_CHECKING:
    from contextkit.project import Project
Lines = list[tuple[str, str]]
_OVER_A_LIFE = ("First pass", "Lead time", "Cycle time", "Evidence")
_NOTHING = "nothing to measure yet"


def project_lines(project: "Project", figures: dict[str, Any]) -> Lines:
    """The summary in words."""
    qa, evidence, drift = figures["qa"], figures["evidence"], figures["drift"]
    done = figures["tasks"]["done"]
    grades = {name: number for name, number in evidence.items() if name != "coverage"}
    first_pass = (
        f"{percent(qa['first_pass_yield'])} ({qa['first_pass']:,} of {qa['judged']:,} judged); "
        f"{plural(qa['rejections'], 'rejection')}, {plural(qa['escapes'], 'escape')}, "
        f"{plural(qa['reworks'], 'rework')}"
    )
    left_out = {
        name.replace("_", " "): v if isinstance(v, int) else len(v) for name, v in figures["left_out"].items()
    }
    workflows = figures["workflows"] | {"of unknown status": left_out.pop("workflows of unknown status")}
    life = " in their whole life" if figures["period"] else ""
    lines = [
        *_caveats(project),
        *_period(figures["period"]),
        ("Workflows", _counts(workflows)),
        ("Tasks", f"{_counts(figures['tasks'])}; {plural(figures['events'], 'event')}{life}"),
        ("First pass", first_pass if qa["judged"] else _NOTHING),
        ("Lead time", _spread(project, "lead_time")),
        ("Cycle time", _spread(project, "cycle_time")),
        (
            "Evidence",
            f"{percent(evidence['coverage'])} of {done:,} done: {_counts(grades)}" if done else _NOTHING,
        ),
        (
            "Drift",
            "not known for the past"
            if figures["as_of"]
            else _counts({k: len(v) for k, v in (drift | {"unknown": figures["drift_unknown"]}).items()}),
        ),
        ("Closeout", _closeouts(list(figures["closeout"].values()))),
    ]
    if figures["period"]:
        lines = [(f"{k}, whole life" if k in _OVER_A_LIFE else k, v) for k, v in lines]
    if project.unreadable:
        lines = [
            (k, re.sub(f"^(none|{_NOTHING})", "none that could be read", v) if k != "Drift" else v)
            for k, v in lines
        ]
    if any(left_out.values()):
        lines.append(("Left out of times", "; ".join(f"{name}: {n:,}" for name, n in left_out.items() if n)))
    return lines + [("Not known", note) for note in figures["not_known"]]


def workflow_lines(project: "Project") -> Lines:
    """The one scope of a narrowed project in words."""
    (verdict,) = verdicts(project)
    scope, state = verdict.scope, verdict.scope.state
    readiness = {
        True: "ready",
        False: f"not ready: {', '.join(verdict.reasons)}",
        None: "no verdict, since it is cancelled" if verdict.cancelled else "not known for that time",
    }
    return [
        *([("Incomplete", f"could not read {name_some(scope.unreadable)}")] if scope.unreadable else []),
        ("Objective", scope.definition.objective if scope.definition else UNKNOWN),
        ("Owner", f"{scope.owner} {project.owner_titles.get(scope.owner, '')}" if scope.owner else "neutral"),
        (
            "Status",
            f"{state.status}, phase {state.phase}, QA {state.qa.status}"
            if state
            else scope.status or UNKNOWN,
        ),
        ("Tasks", _counts(tally(project.tasks["status"])) if scope.store else UNKNOWN),
        ("Closeout", readiness[verdict.ready]),
        ("Folder", scope.path),
    ]


def as_text(lines: Lines) -> str:
    """Two aligned columns."""
    width = max(len(label) for label, _ in lines)
    return "\n".join(f"{label:<{width}}  {text}" for label, text in lines)


def as_html(title: str, lines: Lines) -> str:
    """A small table in which everything is text."""
    left = 'style="text-align:left"'
    rows = "".join(
        f"<tr><th {left}>{escape(label)}</th><td {left}>{escape(text)}</td></tr>" for label, text in lines
    )
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(title)}</b><table>{rows}</table></div>'


def _caveats(project: "Project") -> Lines:
    lines = []
    if project.unreadable:
        lines.append(("INCOMPLETE", f"could not read {name_some(project.unreadable, 3)}"))
    elif project.errors:
        lines.append(("INVALID", f"{plural(len(project.errors), 'error')}; see `contextkit validate`"))
    if project.ref:
        lines.append(("Commit", project.ref[:12]))
    if as_of := project.snapshot.as_of:
        lines.append(
            ("As of", f"{as_of.astimezone(zone_of(project, None)):%Y-%m-%d %H:%M} {project.timezone}")
        )
    if project.filters:
        lines.append(("Narrowed to", "; ".join(project.filters)))
    return lines + [("Not there", sentence) for sentence in not_there(project)]


def _period(n: dict[str, Any] | None) -> Lines:
    if n is None:
        return []
    back = f"{plural(n['rejections'], 'rejection')}, {plural(n['escapes'], 'escape')}"
    return [
        (
            "In the period",
            f"{n['added']:,} added, {n['finished']:,} finished, {back}, {n['blocked']:,} blocked",
        )
    ]


def _closeouts(reasons: list[list[str] | None]) -> str:
    if not reasons:
        return _NOTHING
    unknown = f"; {n:,} not known for that time" if (n := reasons.count(None)) else ""
    return (
        f"{sum(map(bool, reasons)):,} of {plural(len(reasons), 'scope')} with a reason not to close{unknown}"
    )


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number) or "none"


def _spread(project: "Project", column: str) -> str:
    durations = project.tasks[column]
    found = ", ".join(f"p{level} {format_duration(value)}" for level, value in percentiles(durations).items())
    return f"{found} ({plural(int(durations.count()), 'task')})" if found else _NOTHING
