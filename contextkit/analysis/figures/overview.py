"""A project or a workflow in a few labelled lines, for the terminal and for a notebook cell."""

from collections.abc import Iterator
from html import escape
from typing import TYPE_CHECKING, Any

from contextkit.analysis.figures.changes import count_of, happenings, moves_in_words, period_of, repeated_in
from contextkit.analysis.figures.stats import percentiles
from contextkit.analysis.narrowing import not_there
from contextkit.memory.models.times import clock_and_zone
from contextkit.support.text import UNKNOWN, format_duration, name_some, percent, plural

if TYPE_CHECKING:
    from contextkit.analysis.project import Project
Lines = list[tuple[str, str]]


def project_lines(project: "Project") -> Lines:
    """The summary in words."""
    figures = project.summary()
    qa, grades, tasks = figures["qa"], figures["evidence"], figures["tasks"]
    covered = f"{percent(grades.pop('coverage'))} of {tasks['done']:,} done: {_counts(grades)}"
    first_pass = (
        f"{percent(qa['first_pass_yield'])} ({qa['first_pass']:,} of {qa['judged']:,} judged); "
        f"{plural(qa['rejections'], 'rejection')}, {plural(qa['escapes'], 'escape')}, "
        f"{plural(qa['reworks'], 'rework')}"
    )
    left_out = _sizes(figures["left_out"])
    workflows = figures["workflows"] | {"of unknown status": left_out.pop("workflows of unknown status")}
    drift = _counts(_sizes(figures["drift"] | {"unknown": figures["drift_unknown"]}))
    none = "none that could be read" if project.unreadable else "none"
    nothing = none if project.unreadable else "nothing to measure yet"
    life, in_life = (", whole life", " in their whole life") if figures["period"] else ("", "")
    lines = [
        *_caveats(project),
        ("Workflows", _counts(workflows) or none),
        ("Tasks", f"{_counts(tasks) or none}; {plural(figures['events'], 'event')}{in_life}"),
        (f"First pass{life}", first_pass if qa["judged"] else nothing),
        (f"Lead time{life}", _spread(project, "lead_time") or nothing),
        (f"Cycle time{life}", _spread(project, "cycle_time") or nothing),
        (f"Evidence{life}", covered if tasks["done"] else nothing),
        ("Drift", "not known for the past" if figures["as_of"] else drift or "none"),
        ("Closeout", _closeouts(list(figures["closeout"].values())) if figures["closeout"] else nothing),
    ]
    if any(left_out.values()):
        lines.append(("Left out of times", "; ".join(f"{name}: {n:,}" for name, n in left_out.items() if n)))
    return lines + [("Not known", note) for note in figures["not_known"]]


def workflow_lines(project: "Project") -> Lines:
    """The one scope of a narrowed project in words."""
    (verdict,) = project.verdicts()
    scope, state = verdict.scope, verdict.scope.state
    status = f"{state.status}, phase {state.phase}, QA {state.qa.status}" if state else scope.status
    readiness = {
        True: "ready",
        False: f"not ready: {', '.join(verdict.reasons)}",
        None: "no verdict, since it is cancelled" if verdict.cancelled else "not known for that time",
    }
    return [
        *([("Incomplete", f"could not read {name_some(scope.unreadable)}")] if scope.unreadable else []),
        ("Objective", scope.definition.objective if scope.definition else UNKNOWN),
        ("Owner", f"{scope.owner} {project.owner_titles.get(scope.owner, '')}" if scope.owner else "neutral"),
        ("Status", status or UNKNOWN),
        ("Tasks", (_counts(project.task_counts()) or "none") if scope.store else UNKNOWN),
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


def _caveats(project: "Project") -> Iterator[tuple[str, str]]:
    if project.unreadable:
        yield "INCOMPLETE", f"could not read {name_some(project.unreadable, 3)}"
    elif project.errors:
        yield "INVALID", f"{plural(len(project.errors), 'error')}; see `contextkit validate`"
    if project.ref:
        yield "Commit", project.ref[:12]
    if as_of := project.snapshot.as_of:
        yield "As of", clock_and_zone(as_of, project.timezone)
    if project.filters:
        yield "Narrowed to", "; ".join(project.filters)
    for sentence in not_there(project):
        yield "Not there", sentence
    if project.selection.since:
        table = happenings(project, period_of(project, None))
        n, repeated = count_of(table), repeated_in(table)
        onward = f"{n.added:,} added, {moves_in_words('finished', n.finished, repeated)}"
        back = f"{plural(n.rejections, 'rejection')}, {plural(n.escapes, 'escape')}"
        yield "In the period", f"{onward}, {back}, {moves_in_words('blocked', n.blocked, repeated)}"


def _closeouts(reasons: list[list[str] | None]) -> str:
    held = f"{sum(map(bool, reasons)):,} of {plural(len(reasons), 'scope')} with a reason not to close"
    return f"{held}; {reasons.count(None):,} not known for that time" if None in reasons else held


def _sizes(figures: dict[str, Any]) -> dict[str, int]:
    """Each count, or the length of each list, by its name in words."""
    return {name.replace("_", " "): len(v) if isinstance(v, list) else v for name, v in figures.items()}


def _counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{number:,} {name}" for name, number in counts.items() if number)


def _spread(project: "Project", column: str) -> str:
    durations = project.tasks[column]
    found = ", ".join(f"p{level} {format_duration(value)}" for level, value in percentiles(durations).items())
    return found and f"{found} ({plural(int(durations.count()), 'task')})"
