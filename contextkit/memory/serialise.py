"""JSON as the Node program writes it."""

import json
import math
import re
from collections.abc import Collection, Iterable
from json.encoder import encode_basestring
from typing import Any

from contextkit.memory.loading.layout import MAX_FILE_BYTES
from contextkit.memory.loading.parsing import M, parse_model
from contextkit.support.refusals import Refused

Document = dict[str, Any]
"""A JSON object as it is stored."""
_ARRAY_INDEX = re.compile(r"0|[1-9][0-9]{0,9}")


def dump(value: Any, *, sort_keys: bool = False) -> bytes:
    """The bytes of ``JSON.stringify(value, null, 2)`` and a line feed. Package files sort their keys."""
    # A lone surrogate is the only thing that UTF-8 cannot hold, and JavaScript escapes it just so.
    return (_text(value, "\n", sort_keys) + "\n").encode(errors="backslashreplace")


def dump_lines(events: Iterable[Document]) -> bytes:
    """The lines of an audit stream."""
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events).encode()


def dump_valid(value: Any, model: type[M], path: str, *, sort_keys: bool = False) -> tuple[bytes, M]:
    """Serialise an authority and read it back as the loader will. ``path`` labels the errors."""
    data = dump(value, sort_keys=sort_keys)
    if len(data) > MAX_FILE_BYTES:
        raise Refused("invalid_input", f"{path}: would pass the limit of {MAX_FILE_BYTES >> 20} MiB")
    return data, parse_model(data, model, path)


def _text(value: Any, line: str, sort_keys: bool) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    inner = line + "  "
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        members = [
            f"{encode_basestring(key)}: {_text(value[key], inner, sort_keys)}"
            for key in _ordered(value, sort_keys)
        ]
        return f"{{{inner}{f',{inner}'.join(members)}{line}}}" if value else "{}"
    if isinstance(value, list | tuple):
        if not value:
            return "[]"
        return f"[{inner}{f',{inner}'.join([_text(entry, inner, sort_keys) for entry in value])}{line}]"
    if value is None:
        return "null"
    if type(value) is int:
        return str(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        from contextkit.memory.models.preferences import json_text  # No task holds a fraction.

        return json_text(float(value))  # NumPy's floats print otherwise.
    raise Refused("invalid_input", f"{value!r:.60} cannot be stored as JSON")


def _ordered(keys: Collection[str], sort_keys: bool) -> Collection[str]:
    """JavaScript sorts by UTF-16 code unit, and always lists array indexes first."""
    if sort_keys:
        keys = sorted(keys, key=lambda key: key.encode("utf-16-be", "surrogatepass"))
    if not any(map(str.isdigit, keys)):
        return keys
    indexes = sorted((key for key in keys if _ARRAY_INDEX.fullmatch(key) and int(key) < 2**32 - 1), key=int)
    return dict.fromkeys([*indexes, *keys])
