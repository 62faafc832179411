"""From bytes to a model, or to findings that name the line or field at fault."""

import codecs
import json
import re
from typing import Any, NamedTuple, NoReturn, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from contextkit.memory.models.base import NOT_BLANK
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.tasks import TaskStore

M = TypeVar("M", bound=BaseModel)

MAX_NESTING = 200
"""The depth at which pydantic's JSON parser stops."""
_MOST_FINDINGS = 10
_CONFLICT = r"(?m)^<{7}(?: |\r?$)"
_SURROGATE = "[\ud800-\udfff]"
_WORDING = {
    "missing": "is missing",
    "extra_forbidden": "is not a known key",
    "unexpected_keyword_argument": "is not a known key",
    "tuple_type": "should be an array",
    "list_type": "should be a list",
    "model_type": "should be an object",
    "dataclass_type": "should be an object",
}
_TOKEN = r'("(?:[^"\\]++|\\.)*+")(\s*:)?|[{}]'


class Repeat(NamedTuple):
    """A repeated key, with the lines of its two places."""

    key: str
    first_line: int
    line: int


def refuse(code: str, path: str, message: str, line: int | None = None) -> NoReturn:
    """Give up on a file."""
    raise InvalidAuthority([Finding("error", code, path, message, line)]) from None


def decode(data: bytes, path: str) -> str:
    """The text of a UTF-8 file, without a byte-order mark."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        refuse("invalid-encoding", path, "is not UTF-8 text; save it as UTF-8", line)


def refuse_conflict(text: str, path: str) -> None:
    """Refuse a file that holds both sides of a merge."""
    if marker := re.search(_CONFLICT, text):
        line = text.count("\n", 0, marker.start()) + 1
        remedy = (
            "Choose what stays" if path.endswith(".md") else "Run `contextkit resolve` to merge both sides"
        )
        refuse("merge-conflict", path, f"has an unresolved merge conflict. {remedy}", line)


def refuse_repeat(repeat: Repeat | None, path: str) -> None:
    """Refuse a file in which an object has a key twice."""
    if repeat:
        message = (
            f"repeats the key {repeat.key[:60]!r} of line {repeat.first_line}, so one value would be lost. "
            "Delete the wrong one or, if a merge ran two entries together, separate them"
        )
        refuse("repeated-key", path, message, repeat.line)


def parse_model(data: bytes, model: type[M], path: str, warnings: list[Finding] | None = None) -> M:
    """Validate JSON as ``model``, or raise `InvalidAuthority`. ``path`` only labels the findings."""
    odd_times: list[tuple[str, str]] = []
    try:
        try:
            record = model.model_validate_json(data.removeprefix(codecs.BOM_UTF8), context=odd_times)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            if first["type"] != "json_invalid":
                raise
            record = model.model_validate_json(_diagnose(data, path, first["msg"]), context=odd_times)
    except ValidationError as error:
        parse_json(data, path)  # A repeated key is the better explanation.
        raise InvalidAuthority(field_findings(error, path)) from None
    if not (isinstance(record, TaskStore) and has_string_count(data, record.string_count())):
        refuse_repeat(find_repeat(decode(data, path)), path)
    if odd_times and warnings is not None:
        name, message = odd_times[0]
        more = f" ({len(odd_times) - 1} more odd times in this file)" if len(odd_times) > 1 else ""
        warnings.append(Finding("warning", "odd-timestamp", path, message + more, field=to_camel(name or "")))
    return record


def parse_json(data: bytes, path: str, *, repeats: bool = False) -> Any:
    """Plain JSON values in their stored key order, or `InvalidAuthority`. ``repeats`` allows a key twice."""
    text = decode(data, path)
    try:
        value = json.loads(text, parse_constant=_no_constants)
        refuse_repeat(None if repeats else find_repeat(text), path)
    except json.JSONDecodeError as error:
        refuse_conflict(text, path)
        if not text.strip():
            refuse("invalid-json", path, "is empty")
        ends_early = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        found = text[error.pos : error.pos + 12].partition("\n")[0]
        cause = f"{error.msg}, but found {found!r} (column {error.colno})"
        if ends_early:
            cause = "it ends too early (truncated?)"
        elif found[:1] in ("]", "}") and text[: error.pos].rstrip().endswith(","):
            cause = f"a comma stands before the closing {found[0]}"
        refuse("invalid-json", path, f"is not valid JSON: {cause}", error.lineno)
    except RecursionError:
        refuse("too-deep", path, f"is nested more than {MAX_NESTING} levels deep")
    except ValueError as error:
        refuse("invalid-json", path, f"is not valid JSON: {error}")
    return value


def field_findings(error: ValidationError, path: str) -> list[Finding]:
    """One finding for each of the first few fields at fault."""
    by_field: dict[str, Finding] = {}
    for details in error.errors(include_url=False)[:_MOST_FINDINGS]:
        field = _field_name(details)
        code = "duplicate-id" if details["msg"].startswith("duplicate id") else "invalid-field"
        by_field.setdefault(field, Finding("error", code, path, _error_message(details), field=field or None))
    return list(by_field.values())


def _diagnose(data: bytes, path: str, complaint: str) -> str:
    """Say why JSON did not parse. The one legal cause, an escaped lone surrogate, is read as U+FFFD."""
    if "recursion limit" in complaint:
        refuse("too-deep", path, f"is nested more than {MAX_NESTING} levels deep")
    return re.sub(_SURROGATE, "\ufffd", json.dumps(parse_json(data, path), ensure_ascii=False))


def _no_constants(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON number")


def _field_name(details: ErrorDetails) -> str:
    steps = [*details["loc"], *([details["ctx"]["field"]] if details["type"] == "rule" else [])]
    # pydantic adds a step for each branch of a union that it tried.
    steps = [s for s in steps if not re.match(r"(str|int|bool|float)$|(dict|list|constrained)[\[-]", str(s))]
    return "".join(f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in steps).lstrip(".")


def _error_message(details: ErrorDetails) -> str:
    kind, message = details["type"], details["msg"]
    if kind in ("rule", "value_error"):
        return message.removeprefix("Value error, ")[:300]
    if kind == "string_pattern_mismatch" and details["ctx"]["pattern"] == NOT_BLANK:
        return "should not be blank"
    wording = _WORDING.get(kind) or re.sub(r"^(Input|String) ", "", message)
    if not wording.startswith("should"):
        return wording
    value = details["input"]
    if isinstance(value, dict | list):
        return f"{wording}, not {'an object' if isinstance(value, dict) else 'an array'}"
    return f"{wording}, not {json.dumps(value, ensure_ascii=False, default=str)[:60]}"


def has_string_count(data: bytes, strings: int) -> bool:
    """Whether valid JSON has just this many strings, keys included. It costs a tenth of parsing again."""
    quotes, escape = data.count(b'"'), data.find(b"\\")
    while escape >= 0:
        quotes -= data.startswith(b'"', escape + 1)
        escape = data.find(b"\\", escape + 2)
    return quotes == 2 * strings


def find_repeat(text: str) -> Repeat | None:
    """The first repeated key of a valid JSON text. Parsers keep the last value, so a write would lose one."""
    try:
        _DECODER.decode(text)
    except KeyError:
        objects: list[dict[str, int]] = []
        for token in re.finditer(_TOKEN, text):
            if token[0] == "{":
                objects.append({})
            elif token[0] == "}":
                objects.pop()
            elif token[2]:
                key, here = json.loads(token[1]), token.start()
                if (first := objects[-1].setdefault(key, here)) != here:
                    return Repeat(key, text.count("\n", 0, first) + 1, text.count("\n", 0, here) + 1)
    return None


def _check_keys(pairs: list[tuple[str, object]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise KeyError


_DECODER = json.JSONDecoder(object_pairs_hook=_check_keys, parse_int=len, parse_float=len)
