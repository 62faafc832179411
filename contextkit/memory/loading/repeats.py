"""Finds a key that a JSON object has twice. Parsers keep the last value, so a write would lose the first."""

import json
import re
from typing import NamedTuple

_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|[{}]')


class Repeat(NamedTuple):
    """A repeated key, with the lines of its two places."""

    key: str
    first_line: int
    line: int


def has_only(data: bytes, strings: int) -> bool:
    """Whether valid JSON has just this many strings, keys included. It costs a tenth of parsing again."""
    quotes, escape = data.count(b'"'), data.find(b"\\")
    while escape >= 0:
        quotes -= data.startswith(b'"', escape + 1)
        escape = data.find(b"\\", escape + 2)
    return quotes == 2 * strings


def find_repeat(text: str) -> Repeat | None:
    """The first repeated key of a valid JSON text."""
    try:
        _DECODER.decode(text)
    except KeyError:
        objects: list[dict[str, int]] = []
        for token in _TOKEN.finditer(text):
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
