"""The front matter of an ADR. It looks like YAML but is not: ``title: Use X: a #1 choice`` is legal."""

import re
from typing import Any

from contextkit.loading.parsing import MAX_NESTING, refuse
from contextkit.loading.repeats import Repeat
from contextkit.models.base import trim
from contextkit.text import normalise_newlines

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_KEY = re.compile(r"#|[^\s:]+\s*:")
_WORDS: dict[str, Any] = {"": None, "~": None, "null": None, "true": True, "false": False}


def parse_front_matter(text: str, path: str) -> tuple[dict[str, Any] | None, Repeat | None]:
    """The map between the two ``---`` lines that open a text, or None; and its first repeated key."""
    lines = normalise_newlines(text).split("\n")
    fences = (number for number, line in enumerate(lines) if line.rstrip() == "---")
    if lines[0].rstrip() != "---" or (end := next((n for n in fences if n), None)) is None:
        return None, None
    parser = _Parser({n: line for n, line in enumerate(lines[1:end], 2) if trim(line)}, path)
    return parser.mapping(0, 0), parser.repeat


class _Parser:
    def __init__(self, lines: dict[int, str], path: str) -> None:
        self.rows = [(len(line) - len(line.lstrip(" ")), trim(line)) for line in lines.values()]
        self.numbers, self.path, self.next = list(lines), path, 0
        self.repeat: Repeat | None = None

    def mapping(self, indent: int, depth: int) -> dict[str, Any]:
        if depth > MAX_NESTING:
            refuse("too-deep", self.path, f"is nested more than {MAX_NESTING} levels deep")
        result = {}
        places: dict[str, int] = {}
        while self.next < len(self.rows):
            own_indent, line = self.rows[self.next]
            if own_indent < indent and not line.startswith("#"):
                break
            self.next += 1
            key, colon, value = line.partition(":")
            if own_indent == indent and colon and not line.startswith("#"):
                key, number = trim(key), self.numbers[self.next - 1]
                if places.setdefault(key, number) != number:
                    self.repeat = self.repeat or Repeat(key, places[key], number)
                result[key] = _scalar(trim(value)) if trim(value) else self.nested(indent, depth + 1)
        return result

    def nested(self, indent: int, depth: int) -> Any:
        if self.next == len(self.rows) or self.rows[self.next][0] <= indent:
            return None
        own_indent, line = self.rows[self.next]
        is_list = line == "-" or line.startswith("- ")
        if is_list or _KEY.match(line):
            return self.sequence(own_indent, depth) if is_list else self.mapping(own_indent, depth)
        start = self.next  # A long value that a formatter has folded.
        while self.next < len(self.rows) and self.rows[self.next][0] > indent:
            self.next += 1
        return _scalar(" ".join(words for _, words in self.rows[start : self.next]))

    def sequence(self, indent: int, depth: int) -> list[Any]:
        items = []
        while self.next < len(self.rows):
            own_indent, line = self.rows[self.next]
            if own_indent != indent or not line.startswith("-"):
                break
            item = trim(line[1:])
            if ":" in item:
                self.rows[self.next] = (indent + 2, item)
                items.append(self.mapping(indent + 2, depth + 1))
            else:
                self.next += 1
                items.append(_scalar(item))
        return items


def _scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text in ("[]", "{}"):
        return [] if text == "[]" else {}
    if _INTEGER.fullmatch(text):
        return int(text)
    is_quoted = len(text) > 1 and text[0] == text[-1] and text[0] in "'\""
    return text[1:-1] if is_quoted else text
