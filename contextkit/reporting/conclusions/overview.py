"""The top of the index: what needs the lead, the running workflows, and a search for any task."""

import json
import zlib
from base64 import b64encode
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from contextkit.analysis.figures.stats import plain_rows
from contextkit.analysis.project import Project
from contextkit.analysis.tables.timeline import each_history
from contextkit.memory.models.search import searched_text
from contextkit.reporting.conclusions.base import (
    NOTHING,
    NOTHING_KNOWN,
    attention_headline,
    count_in_view,
    view_labels,
)
from contextkit.reporting.display import blocks, frames
from contextkit.reporting.display.blocks import Block
from contextkit.support.grouping import grouped
from contextkit.support.text import and_more, format_duration, plural_with_verb

_MOST_DEBTS = 5
_LARGEST_SEARCH = 7_000_000
_FORECAST_NOTE = (
    "Half of the simulated futures finish by the 50% date, and 85% by the other. They assume no new work."
)


class Overview(NamedTuple):
    """What one look at a whole project, or at a view of it, found."""

    basis: str
    banner: Block
    has_needs: bool
    parts: dict[str, list[Block | None]]
    """The blocks of each part, by the name under which its table downloads."""


def overview(project: Project) -> Overview:
    """Look at the project."""
    attention, debts, progress = project.attention(), project.old_debts(), project.progress()
    parts: dict[str, list[Block | None]] = {
        "find": [_search(project)],
        "attention": [_attention(attention), _debts(debts)],
        "progress": _progress(progress, project.timezone),
    }
    if len(attention):
        banner = blocks.banner("warn", attention_headline(attention))
    elif project.tasks.empty:
        banner = blocks.banner("none", f"{NOTHING}.")
    elif project.snapshot.as_of:
        banner = blocks.banner("none", NOTHING_KNOWN)
    else:
        banner = blocks.banner("none" if len(debts) else "good", "No running work needs you.")
    basis = " · ".join([count_in_view(project), *view_labels(project)])
    return Overview(basis, banner, len(attention) > 0, parts)


def _attention(ranked: pd.DataFrame) -> Block | None:
    """A list for each cause, in the order of its gravest row."""
    if ranked.empty:
        return None
    rows, html = plain_rows(ranked.head(frames.MOST_ROWS)), Markup()
    for cause, group in grouped((row["cause"], row) for row in rows).items():
        html += blocks.heading(f"{cause} ({len(group):,})").html
        for action, some in grouped((row["action"], row) for row in group).items():
            html += blocks.action_list(action, list(map(_action_item, some))).html
    return frames.downloadable(html, ranked, len(rows))


def _action_item(row: dict[str, Any]) -> blocks.ActionItem:
    scope, task = row["scope"], row["task"]
    names = [blocks.mark(scope, each) for each in dict.fromkeys([None, task])] if scope else []
    names += [Markup("<b>{}</b>").format(row["priority"])] if row["priority"] else []
    age = "since an unknown time" if row["age"] is None else f"for {format_duration(row['age'])}"
    said = " · ".join(filter(None, [row["detail"], age * (row["kind"] != "unreadable")]))
    words = Markup(" ").join([*names, blocks.text(row["title"] or "")]) + blocks.note(said).html
    return blocks.ActionItem(words, row["command"], row["reject"], row["waive"])


def _debts(debts: pd.DataFrame) -> Block | None:
    if debts.empty:
        return None
    some = Markup(", ").join(map(blocks.mark, debts["scope"].head(_MOST_DEBTS)))
    named = Markup(" ").join([some, *and_more(debts, _MOST_DEBTS)])
    words = Markup("Old debts: {} problems or doubts in finished work ({}). {} lists each with its remedy.")
    lead = plural_with_verb(len(debts), "scope", "has", "have")
    return blocks.paragraph(words.format(lead, named, blocks.code("contextkit check")))


def _progress(running: pd.DataFrame, timezone: str) -> list[Block | None]:
    if running.empty:
        return []
    shown = running[["scope", "title", "phase", "done", "open", "stuck", "p50", "p85", "note"]]
    table = frames.table(shown, timezone=timezone)
    return [blocks.heading("Running workflows", 2), table, blocks.note(_FORECAST_NOTE)]


def _search(project: Project) -> Block | None:
    """The box is hidden until its script runs. In a very large project it searches titles only."""
    rows = [
        [scope.id, task.id, task.title, task.status, searched_text(task, history)]
        for scope, task, history in each_history(project._in_view)
    ]
    packed, fields = _compressed(rows), "title, criteria or notes"
    if len(packed) > _LARGEST_SEARCH:
        packed, fields = _compressed([row[:-1] for row in rows]), "title"
    box = Markup(
        '<div class="ck-find" role="search" data-tasks="{}" hidden>{}<input type="search" autocomplete="off" '
        'aria-label="Find a task" placeholder="Find a task by its {}">'
        '<p class="ck-note" aria-live="polite"></p><div></div></div>'
    )
    return (
        Block(box.format(packed, blocks.hidden_marks(row[0] for row in rows), fields), "") if rows else None
    )


def _compressed(rows: list[list[str]]) -> str:
    return b64encode(zlib.compress(json.dumps(rows, separators=(",", ":")).encode())).decode()
