"""The value types that the formats share: text, lists, integers, statuses."""

from collections.abc import Sequence
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, GetPydanticSchema, StringConstraints
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError, core_schema

Status = Literal["backlog", "working", "blocked", "testing", "done", "cancelled"]
STATUSES: tuple[Status, ...] = get_args(Status)
CLOSED: tuple[Status, ...] = ("done", "cancelled")

# JavaScript's white space. Python's differs: it keeps U+FEFF and also strips U+001C to U+001F and U+0085.
_SPACE = (
    "\t\n\v\f\r \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000\ufeff"
)
NOT_BLANK = f"[^{_SPACE}]"
_LARGEST_INTEGER = 2**53


def trim(text: str) -> str:
    """Trim as the Node program does."""
    return text.strip(_SPACE)


def rule_error(field: str, message: str) -> PydanticCustomError:
    """The error for a rule that spans several fields, pointing at the one to fix."""
    return PydanticCustomError("rule", "{message}", {"field": field, "message": message})


def first_repeat(entries: Sequence[str]) -> tuple[int, int] | None:
    """The positions of the first entry that occurs twice."""
    seen: dict[str, int] = {}
    for position, entry in enumerate(entries):
        if seen.setdefault(entry, position) != position:
            return seen[entry], position
    return None


def _distinct(entries: tuple[str, ...]) -> tuple[str, ...]:
    if len(set(entries)) < len(entries) and (repeat := first_repeat(entries)):
        raise ValueError(f"repeats the entry {entries[repeat[0]]!r}")
    return entries


def _whole_number(least: int) -> GetPydanticSchema:
    """An integer as JavaScript sees it: ``2.0`` is one, ``true`` and ``"2"`` are not."""
    as_float = core_schema.float_schema(strict=True, ge=least, le=_LARGEST_INTEGER, allow_inf_nan=False)
    schema = core_schema.union_schema(
        [
            core_schema.int_schema(strict=True, ge=least, le=_LARGEST_INTEGER),
            core_schema.no_info_after_validator_function(_exactly_whole, as_float),
        ],
        mode="left_to_right",
        custom_error_type="whole_number",
        custom_error_message=f"should be a whole number, {least} or more",
    )
    return GetPydanticSchema(lambda *_: schema.copy(), lambda *_: {"type": "integer", "minimum": least})


def _exactly_whole(number: float) -> int:
    if not number.is_integer():
        raise ValueError
    return int(number)


def _version(*known: int) -> AfterValidator:
    def check(number: int) -> int:
        if number not in known:
            raise ValueError(f"should be {' or '.join(map(str, known))}, not {number}")
        return number

    return AfterValidator(check)


Text = Annotated[str, StringConstraints(pattern=NOT_BLANK)]
Texts = Annotated[tuple[Text, ...], Field(fail_fast=True, json_schema_extra={"uniqueItems": True})]
"""A list whose owner checks it for repeats: cheaper than `TextList` where there are very many."""
TextList = Annotated[Texts, AfterValidator(_distinct)]
Count = Annotated[int, _whole_number(0)]
Positive = Annotated[int, _whole_number(1)]
Version1 = Annotated[Positive, _version(1), Field(json_schema_extra={"const": 1})]
Version2 = Annotated[Positive, _version(2), Field(json_schema_extra={"const": 2})]
Version1Or2 = Annotated[Positive, _version(1, 2), Field(json_schema_extra={"enum": [1, 2]})]

CLOSED_SHAPE = ConfigDict(strict=True, extra="forbid", alias_generator=to_camel, defer_build=True)


class Model(BaseModel):
    """A frozen record with camelCase keys on disk. Unknown keys are legal and stay in ``model_extra``."""

    model_config = ConfigDict(
        strict=True, frozen=True, extra="allow", alias_generator=to_camel, defer_build=True
    )
