"""A DataFrame as a table on a page."""

import hashlib
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import pandas as pd
from markupsafe import Markup

from contextkit.analysis.parameters import parse_zone
from contextkit.analysis.tables.export import plain_values, to_csv
from contextkit.memory.loading import Scope
from contextkit.memory.models.times import clock
from contextkit.reporting.display import blocks
from contextkit.reporting.display.blocks import Block, Cell
from contextkit.reporting.palette import COLOURS
from contextkit.support.text import UNKNOWN, and_more, format_duration, percent

MOST_ROWS = 1000
_MOST_ITEMS = 50
_CHIPS = ("status", "grade", "state", "severity", "verdict", "sign-off")
_SHARES = (
    *("coverage", "undoubted_share", "first_pass_yield", "efficiency"),
    *("low", "high", "share", "share_done", "escape_rate"),
)
_COMMANDS = ("command", "prove", "reject", "waive")
_NULLS = {"stands_out": "no", "note": ""} | dict.fromkeys(_COMMANDS, "")  # Where null is not "unknown".
_REFERENCES = ("ref", "evidence", "evidence_refs")
_ITEM_FORMATS: dict[str, Any] = {"scopes": blocks.mark, **dict.fromkeys(_REFERENCES, blocks.linkify)}
_DAYS = ("p50", "p85")
_NO_WRAP = ("scope", "id", "task_id", "task", "owner", "business", "priority", "band", "change")
_HEADERS = {
    "task_id": "Task",
    "ref": "Reference",
    "first_pass_yield": "First-pass yield",
    "evidence_refs": "Evidence",
    "band": "Against finished work",
    "estimate": "Start time guessed",
    "in_status": "In this status",
    "low": "Likely from",
    "high": "Likely to",
    "stands_out": "Beyond chance",
    "p50": "50% by",
    "p85": "85% by",
    "at": "When",
    "last_at": "Last seen",
    "undoubted_share": "Verified, no doubt",
}


def table(
    frame: pd.DataFrame,
    *,
    timezone: str = "UTC",
    page: int = 15,
    scopes: Sequence[Scope] = (),
    most: int = MOST_ROWS,
    cells: Mapping[str, list[Cell]] | None = None,
) -> Block:
    """The first ``most`` rows, with scopes and tasks marked, and all rows as CSV for the page.

    ``scopes`` tell what an ``id`` column holds where there is no ``scope`` column. ``cells`` replaces
    what the named columns show.
    """
    frame = _flatten_labels(frame)
    shown, zone = frame.head(most), parse_zone(timezone).key
    marked, names = _marks(shown, scopes)
    marked |= cells or {}
    names |= _HEADERS
    columns = [marked.get(str(name)) or _cells(str(name), column, zone) for name, column in shown.items()]
    labels = [names.get(name) or _header(name) for name in shown.columns]
    page = len(shown) if len(shown) <= 2 * page else page  # A few more rows are not worth a click.
    return downloadable(blocks.table(labels, list(zip(*columns, strict=True)), page), frame, len(shown))


def downloadable(html: Markup, frame: pd.DataFrame, shown: int) -> Block:
    """A table that shows a frame's first rows, with the place where a page offers all of them as CSV."""
    whole = to_csv(frame)
    digest, is_cut = hashlib.sha256(whole).hexdigest(), len(frame) > shown
    cut = f"The first {shown:,} of {len(frame):,} rows. " * is_cut
    download = Markup('<span data-csv="{}"{}></span>').format(digest[:8], " data-cut" * is_cut)
    text = (to_csv(frame.head(shown)) if is_cut else whole).decode("utf-8-sig").replace("\r\n", "\n")
    text += f"{cut}SHA-256 of all: {digest}" * is_cut  # Lets nbval see a change in a row that is not shown.
    return Block(
        html + blocks.note(cut + download).html, text, {blocks.ATTACHMENTS: {digest[:8]: whole.decode()}}
    )


def _flatten_labels(frame: pd.DataFrame) -> pd.DataFrame:
    """Row labels as columns, and a different name of plain text for each column."""
    has_labels = frame.index.dtype.kind != "i" or any(frame.index.names)
    frame = frame.reset_index(allow_duplicates=True) if has_labels else frame
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in frame]
    if len(set(names)) < len(names):
        names = [name + " " * names[:place].count(name) for place, name in enumerate(names)]
    return frame if names == list(frame) else frame.set_axis(names, axis="columns")


def _marks(frame: pd.DataFrame, scopes: Sequence[Scope]) -> tuple[dict[str, list[Cell]], dict[str, str]]:
    """The cells of the columns that name a scope or a task, and what to call an ``id`` column."""
    name = next((n for n in ("task_id", "task", "id") if n in frame and frame[n].dtype.kind == "O"), "")
    ids = frame[name].tolist() if name else []
    given = {value for value in ids if isinstance(value, str)}
    marked = {}
    if "scope" in frame and frame["scope"].dtype.kind == "O":
        owners = frame["scope"].tolist()
        marked["scope"] = [_mark(scope, scope) for scope in owners]
    elif given and given <= {scope.id for scope in scopes}:
        return {name: [_mark(scope, scope) for scope in ids]}, {"id": "Scope"}
    elif len(scopes) == 1 and given <= {task.id for task in scopes[0].tasks}:
        owners = [scopes[0].id] * len(ids)
    else:
        return {}, {}
    if name:
        marked[name] = [_mark(task, scope, task) for scope, task in zip(owners, ids, strict=True)]
    return marked, {name: "Task"}


def _mark(value: Any, scope: Any, task: Any = None) -> Cell:
    if isinstance(value, str) and isinstance(scope, str):
        return Cell(blocks.mark(scope, task), style="tight")
    return Cell(UNKNOWN if pd.isna(value) is True else str(value))


def _header(label: str) -> str:
    words = label.replace("_", " ")
    return words[:1].upper() + words[1:]


def _cells(name: str, column: "pd.Series[Any]", zone: str) -> list[Cell]:
    is_number = column.dtype.kind in "iufm"
    # A column sorts by data-order only if every cell has one.
    unknown = Cell(_NULLS.get(name, UNKNOWN), -1e15 if is_number else None, "number" if is_number else "")
    return [unknown if value is None else _cell(name, value, zone) for value in plain_values(column)]


def _cell(name: str, value: object, zone: str) -> Cell:
    match value:
        case str() if name in _COMMANDS:
            return Cell(blocks.command(value, name) if value else "", style="wordy")
        case str() if name in _REFERENCES:
            return Cell(blocks.linkify(value), style="wordy")
        case str() if name in _CHIPS and value in COLOURS:
            return Cell(blocks.chip(value))
        case str():
            return Cell(value, style="wordy" if len(value) >= 20 else "tight" if name in _NO_WRAP else "")
        case bool():
            return Cell("yes" if value else "no")
        case int():
            return Cell(f"{value:,}" if abs(value) > 9999 else str(value), value, "number")
        case float():
            plain = f"{value:,.4f}".rstrip("0").rstrip(".") if 0.01 <= abs(value) < 1e15 else f"{value:.4g}"
            return Cell(percent(value) if name in _SHARES and 0 <= value <= 1 else plain, value, "number")
        case timedelta():
            return Cell(format_duration(value), value.total_seconds(), "number")
        case datetime():
            shown = (
                clock(value, zone) if value.tzinfo else value.isoformat(" ", "minutes").removesuffix(" 00:00")
            )
            return Cell(shown[:10] if name in _DAYS else shown, style="tight")
        case tuple() | list():
            shown_as = _ITEM_FORMATS.get(name, str)
            items = [shown_as(str(item)) for item in value[:_MOST_ITEMS]]
            return Cell(blocks.lines(items + and_more(value, _MOST_ITEMS)))
        case _:
            return Cell(str(value))
