"""Column types, and the schemas that give each column of a table its type and its meaning.

A type turns Python values into an array whose dtype does not depend on those values.
"""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from contextkit.memory.models.base import STATUSES
from contextkit.memory.models.tasks import PRIORITIES
from contextkit.memory.models.times import EPOCH

Column = Callable[[Sequence[Any]], Any]
Schema = Mapping[str, tuple[Column, str]]
"""Each column's name, with its type and its meaning. Docstrings and docs/tables.md are made from these."""
F = TypeVar("F", bound=Callable[..., Any])

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)


def text(values: Sequence[str | None]) -> Any:
    """``str``, with NaN for unknown."""
    return pd.array(pa.array(values, pa.large_string()), dtype=_TEXT)


def label(values: Sequence[str | None]) -> Any:
    """A category of ``str``, for a long table in which few values repeat."""
    return pd.Categorical(text(values))


def texts(values: Sequence[tuple[str, ...] | None]) -> Any:
    """A tuple of strings in each cell; ``DataFrame.explode`` gives a row for each."""
    return np.fromiter(values, dtype=object, count=len(values))


def time(values: Sequence[Any]) -> Any:
    """``datetime64[us, UTC]``."""
    # Arrow converts lengths of time three times faster than times with a zone.
    elapsed = duration([moment and moment - EPOCH for moment in values])
    return pd.array(elapsed.view("datetime64[us]")).view("datetime64[us, UTC]")


def day(values: Sequence[Any]) -> Any:
    """``datetime64[us]``: a calendar day, without a zone."""
    return np.array(values, dtype="datetime64[us]")


def duration(values: Sequence[Any]) -> Any:
    """``timedelta64[us]``."""
    return pa.array(values, pa.duration("us")).to_numpy(zero_copy_only=False, writable=True)


def count(values: Sequence[int]) -> Any:
    """``int64``."""
    return np.fromiter(values, dtype=np.int64, count=len(values))


def flag(values: Sequence[bool]) -> Any:
    """``bool``."""
    return np.array(values, dtype=bool)


def optional_count(values: Sequence[int | None]) -> Any:
    """``Int64``, with NA for unknown."""
    return pd.array(values, dtype="Int64")


def optional_flag(values: Sequence[bool | None]) -> Any:
    """``boolean``, with NA for unknown."""
    return pd.array(values, dtype="boolean")


def number(values: Sequence[float | None]) -> Any:
    """``float64``, with NaN for unknown."""
    return np.array(values, dtype=np.float64)


def category(names: Sequence[str]) -> Column:
    """An ordered category of these names."""
    dtype = pd.CategoricalDtype(list(names), ordered=True)
    codes: dict[str | None, int] = {None: 255, **{name: code for code, name in enumerate(names)}}

    def column(values: Sequence[str | None]) -> Any:
        numbers = np.frombuffer(bytearray([codes[value] for value in values]), dtype=np.int8)  # 255 is -1.
        return pd.Categorical.from_codes(numbers, dtype=dtype, validate=False)

    return column


status = category(STATUSES)
priority = category(PRIORITIES)

SCOPE = (text, "The id of the workflow or batch.")
TASK_ID = (text, "The task's id within its scope.")
PATH = (text, "Where it is stored, from the project's root.")


def repeated(values: Sequence[str | None], counts: Sequence[int]) -> Any:
    """A text column that holds each value so many times."""
    return text(values).take(np.repeat(np.arange(len(values)), counts))


def frame(schema: Schema, rows: Iterable[Sequence[Any]]) -> pd.DataFrame:
    """A table from rows in the schema's order."""
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    typed = {name: kind(values) for (name, (kind, _)), values in zip(schema.items(), columns, strict=True)}
    return pd.DataFrame(typed, copy=False)


def row(schema: Schema, record: object, /, **cells: Any) -> list[Any]:
    """A row with these cells. Each other column has the record's attribute of that name."""
    return [cells[name] if name in cells else getattr(record, name) for name in schema]


def pick(schema: Schema, names: str) -> Schema:
    """The columns of another table that these space-separated names give."""
    return {name: schema[name] for name in names.split()}


def returns(schema: Schema) -> Callable[[F], F]:
    """Declare the table that a function returns. Its columns join the ``Returns:`` part of its docstring."""

    def declare(function: F) -> F:
        head, mark, example = inspect.cleandoc(function.__doc__ or "").partition("\n\nExample:")
        head += "" if "\nReturns:" in head else "\n\nReturns:\n    A DataFrame."
        listed = "".join(f"\n    - ``{name}``: {meaning}" for name, (_, meaning) in schema.items())
        function.__doc__ = f"{head} Its columns are:\n{listed}{mark}{example}"
        function.schema = schema  # type: ignore[attr-defined]
        return function

    return declare
