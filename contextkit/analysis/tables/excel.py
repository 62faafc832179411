"""A table as an Excel workbook.

XlsxWriter makes the workbook and its formats. The cells are added to its XML a column at a time, since
its own call for each cell takes five times as long.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xlsxwriter
from xlsxwriter.utility import xl_col_to_name, xl_range

from contextkit.support.errors import ContextKitError

_MOST_ROWS, _LONGEST_TEXT = 1_048_575, 32_767
_ROWS_AT_ONCE = 20_000
_SHEET = "xl/worksheets/sheet1.xml"
_FORMATS = {"M": "yyyy-mm-dd hh:mm:ss", "m": "[h]:mm:ss"}
_DAY, _FIRST_DAY = pd.Timedelta(days=1), pd.Timestamp("1899-12-30")
_ENTITIES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\r", "&#13;"))
# What XML cannot hold is spelled _xHHHH_, and so is the first sign of a text that looks like that spelling.
_NOT_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_SPELLED_OUT = re.compile(f"{_NOT_XML}|_(?=x[0-9A-Fa-f]{{4}}_)")


def workbook(table: pd.DataFrame) -> bytes:
    """One sheet, with times in UTC. A table that Excel would cut short is refused."""
    if len(table) > _MOST_ROWS:
        raise ContextKitError(f"Excel holds {_MOST_ROWS:,} rows, not {len(table):,}: use .parquet or .csv")
    with xlsxwriter.Workbook(empty := io.BytesIO(), {"in_memory": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        styles = [
            book.add_format({"num_format": _FORMATS.get(kind.kind, "General")}) for kind in table.dtypes
        ]
        for place, (name, style) in enumerate(zip(table, styles, strict=True)):
            sheet.set_column(place, place, 48 if name == "title" else 19, style)
        sheet.set_row(0, None, bold)
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    header = pd.DataFrame([list(map(str, table))])
    with (
        zipfile.ZipFile(empty) as source,
        zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target,
    ):
        for name in source.namelist():
            if name != _SHEET:
                target.writestr(name, source.read(name))
        head, tail = re.split("<sheetData>.*</sheetData>", source.read(_SHEET).decode())
        head = re.sub('(?<=<dimension ref=")[^"]*', xl_range(0, 0, len(table), table.shape[1] - 1), head)
        with target.open(_SHEET, "w") as cells:
            cells.write(f"{head}<sheetData>".encode())
            cells.writelines(_rows(header, 1, [bold] * len(styles)))
            cells.writelines(_rows(table, 2, styles))
            cells.write(f"</sheetData>{tail}".encode())
    return file.getvalue()


def _rows(table: pd.DataFrame, first: int, styles: Sequence[Any]) -> Iterator[bytes]:
    table = table.set_axis(range(first, first + len(table)))
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table.iloc[start : start + _ROWS_AT_ONCE]
        numbers = part.index.to_series().astype("str")
        xml = '<row r="' + numbers + '">'
        for place, ((_, column), style) in enumerate(zip(part.items(), styles, strict=True)):
            cells = f'<c s="{style.xf_index or 0}" r="{xl_col_to_name(place)}' + numbers + _contents(column)
            xml += cells.where(column.notna(), "")
        yield "".join((xml + "</row>").tolist()).encode()


def _contents(column: "pd.Series[Any]") -> "pd.Series[str]":
    """Each cell from the end of its address on. Text is always a text cell, so it is never run."""
    kind = column.dtype.kind
    if kind == "b":
        return '" t="b"><v>' + column.astype("Int8").astype("str") + "</v></c>"
    if kind in "Mmiuf":
        number: Any = column.dt.tz_localize(None) - _FIRST_DAY if kind == "M" else column
        digits: pd.Series[str] = (number / _DAY if kind in "Mm" else number).astype("str")
        return '"><v>' + digits + "</v></c>"
    text = column.astype("str")
    for row in np.flatnonzero(text.str.len() > _LONGEST_TEXT).tolist():
        where = f"{column.name} in row {column.index[row] - 1}"
        raise ContextKitError(f"{where} is longer than an Excel cell: use .parquet or .csv")
    for sign, entity in _ENTITIES:
        text = text.str.replace(sign, entity)
    if text.str.contains(f"{_NOT_XML}|_x").any():
        text = text.str.replace(_SPELLED_OUT, lambda found: f"_x{ord(found[0]):04X}_", regex=True)
    return '" t="inlineStr"><is><t xml:space="preserve">' + text + "</t></is></c>"
