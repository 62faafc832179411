"""A DataFrame as a table on a page."""

import hashlib
import os
from collections.abc import Mapping
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote
from zoneinfo import ZoneInfo

import pandas as pd
from markupsafe import Markup

from contextkit.analysis.moments import parse_zone
from contextkit.display import blocks
from contextkit.display.blocks import Block, Cell
from contextkit.palette import COLOURS
from contextkit.tables.formats import to_csv
from contextkit.text import UNKNOWN, format_duration, percent

MOST_ROWS = 1000
_MOST_ITEMS = 50
_CHIPS = ("status", "grade", "state", "severity")
_SHARES = ("coverage", "first_pass_yield", "efficiency")
_TIGHT = ("scope", "id", "task_id", "owner", "business", "priority", "band", "change")
_HEADERS = {
    "id": "Id",
    "task_id": "Task",
    "ref": "Reference",
    "first_pass_yield": "First-pass yield",
    "evidence_refs": "Evidence",
}


def table(
    frame: pd.DataFrame,
    name: str | None = None,
    *,
    empty: str | None = None,
    timezone: str = "UTC",
    headers: Mapping[str, str] | None = None,
    page: int = 15,
) -> Block:
    """The first `MOST_ROWS` rows. On a page, a longer table is saved whole in a CSV file called ``name``."""
    if frame.empty and empty:
        return blocks.paragraph(empty)
    shown, zone, names = frame.head(MOST_ROWS), parse_zone(timezone), _HEADERS | dict(headers or {})
    columns = [_cells(str(label), column, zone, label in _CHIPS) for label, column in shown.items()]
    labels = [names.get(label) or _header(label) for label in map(str, shown.columns)]
    html, text = blocks.table(labels, list(zip(*columns, strict=True)), page), shown.to_csv(index=False)
    if len(frame) == len(shown):
        return Block(html, text)
    whole = to_csv(frame)
    digest, stem = hashlib.sha256(whole).hexdigest(), os.environ.get(blocks.PAGE_NAME)
    cut, file = f"The first {len(shown):,} of {len(frame):,} rows.", f"{stem}.{name or digest[:8]}.csv"
    link = Markup(' All are in <a href="{}">{}</a>.').format(quote(file), file) if stem else ""
    attached = {blocks.ATTACHMENTS: {file: whole.decode()}} if stem else {}
    # The digest lets nbval see a change in a row that is not shown.
    return Block(html + blocks.note(cut + link).html, f"{text}{cut} SHA-256 of all: {digest}", attached)


def _header(label: str) -> str:
    words = label.replace("_", " ")
    return words[:1].upper() + words[1:]


def _cells(name: str, column: "pd.Series[Any]", zone: ZoneInfo, as_chips: bool) -> list[Cell]:
    is_number = column.dtype.kind in "iufm"
    # A column sorts by data-order only if every cell has one.
    unknown = Cell(UNKNOWN, -1e15 if is_number else None, "number" if is_number else "")
    return [
        unknown if is_unknown else _cell(name, value, zone, as_chips)
        for value, is_unknown in zip(column.tolist(), column.isna().tolist(), strict=True)
    ]


def _cell(name: str, value: object, zone: ZoneInfo, as_chip: bool) -> Cell:
    match value:
        case str() if as_chip and value in COLOURS:
            return Cell(blocks.chip(value))
        case str():
            return Cell(value, style="wordy" if len(value) >= 20 else "tight" if name in _TIGHT else "")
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
            local = value.astimezone(zone) if value.tzinfo else value
            return Cell(
                local.isoformat(" ", "minutes")[:16].removesuffix("" if value.tzinfo else " 00:00"),
                style="tight",
            )
        case tuple() | list():
            more = [f"and {len(value) - _MOST_ITEMS:,} more"] if len(value) > _MOST_ITEMS else []
            return Cell(
                blocks.lines([*(x if isinstance(x, str) else str(x) for x in value[:_MOST_ITEMS]), *more])
            )
        case _:
            return Cell(str(value))
