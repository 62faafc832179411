"""Users' text inside Markdown and suggested commands, where it must stay text."""

import re
import shlex
from collections.abc import Iterable, Sequence

# Signs that start a tag, link, emphasis, formula, mention or, at the start of a line, a block.
_MARKUP = re.compile(r"[\\`*\[\]<>&|~$@#]|\b_|_\b|://|www\.|^[-+=]|^[0-9]+[.)]")
PLACEHOLDERS = ("COMMAND", "FILE", "NAME", "REPORT", "TITLE", "WHY")
"""What a printed command leaves to its reader. The writer refuses them, so a bare paste changes nothing."""


def markdown_text(text: str) -> str:
    """Text on one line that Markdown shows as it is. It reads the same unrendered, as in a mail."""
    line = " ".join(text.split())
    return markdown_code(line) if _MARKUP.search(line) else line


def markdown_code(text: str) -> str:
    """A code span that nothing in the text can end."""
    fence = _fence(text, 1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}"


def markdown_list(lines: Iterable[str]) -> str:
    """A bullet for each line, which is Markdown already."""
    return "\n".join(f"- {line}" for line in lines)


def markdown_section(heading: str, lines: Sequence[str]) -> list[str]:
    """The paragraphs of a list under a heading; none if the list is empty."""
    return [heading, markdown_list(lines)] if lines else []


def fenced(text: str, language: str = "text") -> str:
    """A Markdown code block that ``text`` cannot end."""
    fence = _fence(text, 3)
    return f"{fence}{language}\n{text}\n{fence}"


def _fence(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def command_line(name: str, *arguments: str, **options: object) -> str:
    """A ``contextkit`` command for a POSIX shell. No value is run, expanded or taken for an option.

    An option that is True is a bare flag, and one that is a list is repeated.
    """
    flags = [
        word
        for key, value in options.items()
        for flag in [f"--{key.replace('_', '-')}"]
        for each in (value if isinstance(value, list) else [value])
        for word in ([flag] if each is True else [flag, str(each)])
    ]
    is_plain = not any(argument.startswith("-") for argument in arguments)
    words = [*arguments, *flags] if is_plain else [*flags, "--", *arguments]
    return shlex.join(["contextkit", *name.split(), *words])
