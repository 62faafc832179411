"""What records say in Markdown: a heading, labelled bullets and front matter."""

import re
from collections import deque
from typing import Any

from contextkit.memory.loading.parsing import MAX_NESTING, Repeat, refuse
from contextkit.memory.models.base import trim
from contextkit.support.text import normalise_newlines

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_KEY = re.compile(r"#|[^\s:]+\s*:")
_WORDS: dict[str, Any] = {"": None, "~": None, "null": None, "true": True, "false": False}


def may_be_record(file_name: str) -> bool:
    """Whether a file is Markdown, and not the README or the template that the installer puts beside it."""
    return file_name.endswith(".md") and file_name not in ("README.md", "_TEMPLATE.md")


def normalise_spaces(text: str) -> str:
    """Text with one kind of line end, and plain spaces for the no-break ones that pasting leaves."""
    return normalise_newlines(text).replace("\u00a0", " ")


def first_heading(text: str, *, skip_fences: bool = False) -> str | None:
    """The text of the first ``# `` line."""
    fenced = False
    for line in text.split("\n"):
        if skip_fences and line.startswith(("```", "~~~")):
            fenced = not fenced
        elif line.startswith("# ") and not fenced:
            return trim(line[2:])
    return None


def meta_bullet(text: str, label: str) -> str | None:
    """The value of the first ``- **Label**: value`` line, without backticks."""
    bullet = re.search(rf"^[ \t]*[-*][ \t]*\*\*{label}\*\*:[ \t]*(\S.*)", text, re.IGNORECASE | re.MULTILINE)
    return trim(bullet[1].replace("`", "")) if bullet else None


def parse_front_matter(text: str, path: str) -> tuple[dict[str, Any] | None, Repeat | None]:
    """The map between the two ``---`` lines that open a text, or None; and its first repeated key.

    It looks like YAML but is not: ``title: Use X: a #1 choice`` is legal.
    """
    lines = normalise_newlines(text).split("\n")
    fences = (number for number, line in enumerate(lines) if line.rstrip() == "---")
    if lines[0].rstrip() != "---" or (end := next((n for n in fences if n), None)) is None:
        return None, None
    parser = _Parser(lines[1:end], path)
    return parser.mapping(0, 0), parser.repeat


class _Parser:
    def __init__(self, lines: list[str], path: str) -> None:
        indented = ((len(line) - len(line.lstrip(" ")), trim(line), n) for n, line in enumerate(lines, 2))
        self.rows = deque(row for row in indented if row[1])
        """The indent, words and number of each line that is still to be read."""
        self.path = path
        self.repeat: Repeat | None = None

    def mapping(self, indent: int, depth: int) -> dict[str, Any]:
        if depth > MAX_NESTING:
            refuse("too-deep", self.path, f"is nested more than {MAX_NESTING} levels deep")
        result = {}
        places: dict[str, int] = {}
        while self.rows and (self.rows[0][0] >= indent or self.rows[0][1].startswith("#")):
            own_indent, line, number = self.rows.popleft()
            key, colon, value = map(trim, line.partition(":"))
            if own_indent == indent and colon and not line.startswith("#"):
                if places.setdefault(key, number) != number:
                    self.repeat = self.repeat or Repeat(key, places[key], number)
                result[key] = _scalar(value) if value else self.nested(indent, depth + 1)
        return result

    def nested(self, indent: int, depth: int) -> Any:
        if not self.rows or self.rows[0][0] <= indent:
            return None
        own_indent, line, _ = self.rows[0]
        if line == "-" or line.startswith("- "):
            return self.sequence(own_indent, depth)
        if _KEY.match(line):
            return self.mapping(own_indent, depth)
        folded = []  # A long value that a formatter has spread over several lines.
        while self.rows and self.rows[0][0] > indent:
            folded.append(self.rows.popleft()[1])
        return _scalar(" ".join(folded))

    def sequence(self, indent: int, depth: int) -> list[Any]:
        items = []
        while self.rows and self.rows[0][0] == indent and self.rows[0][1].startswith("-"):
            _, line, number = self.rows.popleft()
            item = trim(line[1:])
            if ":" in item:
                self.rows.appendleft((indent + 2, item, number))
            items.append(self.mapping(indent + 2, depth + 1) if ":" in item else _scalar(item))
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
