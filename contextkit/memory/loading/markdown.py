"""The few things that records say in plain Markdown."""

import re

from contextkit.memory.models.base import trim
from contextkit.support.text import normalise_newlines


def may_be_record(file_name: str) -> bool:
    """Whether a file is Markdown, and not the README or the template that the installer puts beside it."""
    return file_name.endswith(".md") and file_name not in ("README.md", "_TEMPLATE.md")


def evened(text: str) -> str:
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
