"""A table as the bytes of a CSV, JSON, Parquet or Excel file. Users' text stays text in each."""

import io
import json
from collections.abc import Callable
from typing import Any

import pandas as pd

from contextkit.errors import ContextKitError

_FORMULA = r"^(?=\s*[=+\-@＝＋－＠]|[\t\r\n]|')"
_EXCEL_ROWS, _EXCEL_CELL = 1_048_575, 32_767


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with a byte-order mark, which spreadsheets need to read it as that.

    Text that a spreadsheet would run, or that starts with an apostrophe, gets an apostrophe in front.
    """
    plain = _lists_as_text(_times_as_text(table))
    for name in plain.select_dtypes(["str", "category"]):
        plain[name] = plain[name].astype("str").str.replace(_FORMULA, "'", regex=True)
    return plain.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")


def to_json(table: pd.DataFrame) -> bytes:
    """An array with one object per row."""
    return _times_as_text(table).to_json(orient="records", force_ascii=False, double_precision=15).encode()


def to_parquet(table: pd.DataFrame) -> bytes:
    """The table with its types. A list column is a list of strings, also when it holds none."""
    import pyarrow as pa
    import pyarrow.parquet

    arrow = pa.Table.from_pandas(table, preserve_index=False)
    for position, name in enumerate(table):
        if table[name].dtype == object:
            arrow = arrow.set_column(position, str(name), arrow[name].cast(pa.list_(pa.string())))
    pyarrow.parquet.write_table(arrow, file := io.BytesIO())
    return file.getvalue()


def to_xlsx(table: pd.DataFrame) -> bytes:
    """One sheet, with times in UTC. A table that Excel would cut short is refused."""
    import xlsxwriter

    if len(table) > _EXCEL_ROWS:
        raise ContextKitError(f"Excel holds {_EXCEL_ROWS:,} rows, not {len(table):,}: use .parquet or .csv")
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, list(table), book.add_format({"bold": True}))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
        looks = {"M": "yyyy-mm-dd hh:mm:ss", "m": "[h]:mm:ss"}
        for place, (name, column) in enumerate(_lists_as_text(table).items()):
            look = book.add_format({"num_format": looks.get(column.dtype.kind, "General")})
            sheet.set_column(place, place, 48 if name == "title" else 19)
            cells = enumerate(zip(column.tolist(), column.notna().tolist(), strict=True), 1)
            for row, value in ((row, value) for row, (value, is_known) in cells if is_known):
                if isinstance(value, str) and len(value) > _EXCEL_CELL:
                    raise ContextKitError(
                        f"{name} in row {row} is longer than an Excel cell: use .parquet or .csv"
                    )
                (sheet.write_string if isinstance(value, str) else sheet.write)(row, place, value, look)
    return file.getvalue()


FORMATS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": to_csv,
    ".json": to_json,
    ".parquet": to_parquet,
    ".xlsx": to_xlsx,
}


def _times_as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Times and durations in ISO 8601."""
    kinds: dict[str, Callable[[Any], str]] = {
        "M": lambda moment: moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
        "m": pd.Timedelta.isoformat,
    }
    return _with_text(table, {name: kinds.get(dtype.kind) for name, dtype in table.dtypes.items()})


def _lists_as_text(table: pd.DataFrame) -> pd.DataFrame:
    def as_text(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)

    return _with_text(table, {name: as_text for name, dtype in table.dtypes.items() if dtype == "object"})


def _with_text(table: pd.DataFrame, converters: dict[Any, Any]) -> pd.DataFrame:
    changed = table.copy(deep=False)
    for name, convert in converters.items():
        if convert:
            changed[name] = table[name].astype(object).map(convert, na_action="ignore").astype("str")
    return changed
