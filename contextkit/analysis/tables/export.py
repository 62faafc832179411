"""A table as the bytes of a CSV, JSON, Parquet or Excel file. Users' text stays text in each.

The Parquet and Excel libraries are imported on use, since they would add 35 ms to every summary and page.
"""

import csv
import io
import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import pyarrow as pa

# A spreadsheet that separates by semicolons or tabs ignores our quotes, and starts a cell at each of these.
_FORMULA = re.compile(r"""^(?=[\s"]*[=+\-@＝＋－＠]|[\t\r\n'])|(?<=[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])""")


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with a byte-order mark, which spreadsheets need to read it as that.

    All text is quoted. An apostrophe goes before whatever a spreadsheet could run, in the headers too, and
    before text that starts with one. A duration is a number of hours, under a header that says so.
    """
    names = [f"{name}_hours" if dtype.kind == "m" else str(name) for name, dtype in table.dtypes.items()]
    writer = csv.writer(file := io.StringIO(), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(_FORMULA.sub("'", name) for name in names)
    writer.writerows(zip(*(_csv_cells(column) for _, column in table.items()), strict=True))
    return file.getvalue().encode("utf-8-sig")


def _csv_cells(column: "pd.Series[Any]") -> list[Any]:
    cells = _cells((column.dt.total_seconds() / 3600).round(6) if column.dtype.kind == "m" else column)
    guarded: dict[Any, str] = {cell: _FORMULA.sub("'", cell) for cell in set(cells) if isinstance(cell, str)}
    return [guarded.get(cell, cell) for cell in cells]


def to_json(table: pd.DataFrame) -> bytes:
    """An array with one object per row."""
    return _with_text(table, "Mm").to_json(orient="records", force_ascii=False, double_precision=15).encode()


def to_parquet(table: pd.DataFrame) -> bytes:
    """The table with its types. A list column is a list of strings, also when it holds none."""
    import pyarrow.parquet

    arrow = pa.Table.from_pandas(table, preserve_index=False)
    for position, name in enumerate(table):
        if table[name].dtype == object:
            arrow = arrow.set_column(position, str(name), arrow[name].cast(pa.list_(pa.string())))
    pyarrow.parquet.write_table(arrow, file := io.BytesIO())
    return file.getvalue()


def to_xlsx(table: pd.DataFrame) -> bytes:
    """One sheet, with each list as plain text."""
    from contextkit.analysis.tables.excel import workbook

    return workbook(_with_text(table, "O"))


FORMATS: dict[str, Callable[[pd.DataFrame], bytes]] = {
    ".csv": to_csv,
    ".json": to_json,
    ".parquet": to_parquet,
    ".xlsx": to_xlsx,
}


_AS_TEXT: dict[str, Callable[[Any], str]] = {
    "M": lambda moment: moment.isoformat(timespec="milliseconds").replace("+00:00", "Z"),
    "m": pd.Timedelta.isoformat,
    "O": lambda value: "; ".join(map(str, value)) if isinstance(value, tuple | list) else str(value),
}


def plain_values(column: "pd.Series[Any]") -> list[Any]:
    """A column's values, with None for what is unknown."""
    cells = zip(column.tolist(), pd.isna(column.array).tolist(), strict=True)
    return [None if is_unknown else cell for cell, is_unknown in cells]


def _cells(column: "pd.Series[Any]") -> list[Any]:
    """`plain_values`, with times and durations in ISO 8601, and lists as plain text."""
    cells, spell = plain_values(column), _AS_TEXT.get(column.dtype.kind)
    return [None if cell is None else spell(cell) for cell in cells] if spell else cells


def _with_text(table: pd.DataFrame, kinds: str) -> pd.DataFrame:
    """The table with its columns of these NumPy kinds as text."""
    changed = table.copy(deep=False)
    for name, dtype in table.dtypes.items():
        if dtype.kind in kinds and not isinstance(dtype, pd.StringDtype):
            changed[name] = pd.array(_cells(table[name]), dtype="str")
    return changed
