"""What a Markdown text says, without what a formatter such as Prettier or mdformat may change.

That is white space, line breaks, table padding, rules, list numbers and markers, fences, escapes, entities
and the choice of quotes and of ``*`` or ``_``. No Markdown parser is used: parsers are slow for thousands of
files, and disagree with each other on the unescaped titles that these files hold.
"""

import html
import re
from urllib.parse import unquote

_MARKERS = re.compile(r"(?:[\s>]|(?:[-*+]|[0-9]{1,9}[.)]|#{1,6})(?!\S))*+(?:[-_*=|:\s]++\Z)?")


def normalise_line(line: str) -> str:
    """One line. A table row stands between line ends, and other lines have none, so they may be rewrapped."""
    start = markers.end() if (markers := _MARKERS.match(line)) else 0
    words = unquote(html.unescape(line[start:].replace("\\", "")))
    words = words.replace("`", "").replace("*", "_").replace("'", '"')
    if words.startswith("|"):
        return f"\n{''.join(words.split())}\n"
    # Rewrapping can move a lone sign to or from the start of a line, where it is a marker.
    return "".join(word for word in words.split() if word.strip("-+#>_="))


def normalise(text: str) -> str:
    """A whole text with LF line ends. Two texts with the same result differ only in layout."""
    return "".join(map(normalise_line, text.split("\n")))


def rows_and_rest(normalised: str) -> tuple[list[str], list[str]]:
    """A normalised text as its table rows, and the stretches around its tables."""
    parts = normalised.split("\n")
    return parts[1::2], list(filter(None, parts[::2]))
