"""A table as the bytes of a CSV, JSON, Parquet or Excel file. Users' text stays text in each."""

import csv
import io
import json
import re
from collections.abc import Callable
from typing import Any

import pandas as pd

# A spreadsheet that separates by semicolons or tabs ignores our quotes, and starts a cell at each of these.
_FORMULA = re.compile(r"""^(?=[\s"]*[=+\-@＝＋－＠]|[\t\r\n'])|(?<=[;\t\r\n])(?=[ "]*[=+\-@＝＋－＠])""")
_WORTH_A_LOOK = r"^[^0-9A-Za-z]|[;\t\r\n]"


def to_csv(table: pd.DataFrame) -> bytes:
    """UTF-8 with a byte-order mark, which spreadsheets need to read it as that.

    All text is quoted. An apostrophe goes before whatever a spreadsheet could run, in the headers too, and
    before text that starts with one.
    """
    numbered = table.set_axis(range(table.shape[1]), axis="columns").reset_index(drop=True)
    plain = _lists_as_text(_times_as_text(numbered))
    for place in plain.select_dtypes(["str", "category"]):
        text = plain[place].astype("str")
        risky = text[text.str.contains(_WORTH_A_LOOK)]
        plain[place] = text.mask(text.index.isin(risky.index), risky.str.replace(_FORMULA, "'", regex=True))
    header = [_FORMULA.sub("'", str(name)) for name in table]
    lines = plain.to_csv(index=False, header=header, lineterminator="\r\n", quoting=csv.QUOTE_NONNUMERIC)
    return lines.encode("utf-8-sig")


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
    """One sheet, with each list as JSON text."""
    from contextkit.tables.excel import workbook

    return workbook(_lists_as_text(table))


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
