"""What a reader takes away from a page: each table as CSV, and a report's Markdown form."""

import re
from base64 import b64encode
from typing import Any
from urllib.parse import quote

from markupsafe import Markup

from contextkit.reporting.display.blocks import ATTACHMENTS, MARKDOWN

_PLACE = re.compile(r'<span data-csv="([0-9a-f]+)"( data-cut)?></span>')
_LARGEST_INSIDE = 1_000_000


class Downloads:
    """Takes the tables and the Markdown out of a notebook's outputs, and offers them on its page.

    A download travels inside the page, so that it works wherever the page is sent. ``files`` are those
    that go beside the page: the Markdown, and each table that the page cuts short or that is very large.
    """

    def __init__(self, name: str, notebook: Any) -> None:
        self.files: dict[str, bytes] = {}
        self._tables: dict[str, tuple[str, bytes]] = {}
        for position, cell in enumerate(notebook.cells):
            is_named = re.fullmatch(r"[a-z][a-z_-]*", cell.get("id", ""))  # Not a random id.
            label = cell.id if is_named else f"table-{position}"
            for number, (key, text) in enumerate(take(ATTACHMENTS, cell).items(), 1):
                file = f"{name}.{label}{f'-{number}' * (number > 1)}.csv"
                self._tables.setdefault(key, (file, text.encode(errors="replace")))
        self.markdown = Markup()
        if text := take(MARKDOWN, *notebook.cells).get("text"):
            self.files[f"{name}.md"] = content = text.encode(errors="replace")
            self.markdown = _inside(f"{name}.md", "markdown", content, "Download as Markdown")

    def offer_tables(self, html: str) -> str:
        """The page with a link under each table."""
        return _PLACE.sub(self._link, html)

    def _link(self, place: re.Match[str]) -> str:
        if place[1] not in self._tables:
            return ""
        file, content = self._tables[place[1]]
        if not place[2] and len(content) <= _LARGEST_INSIDE:
            return _inside(file, "csv", content, "Download CSV")
        self.files[file] = content
        return Markup('All rows are in <a data-page href="{}" download>{}</a>.').format(quote(file), file)


def take(kind: str, *cells: Any) -> dict[str, Any]:
    """Remove what the cells' outputs carry under one media type, and return it merged."""
    taken: dict[str, Any] = {}
    for cell in cells:
        for shown in cell.get("outputs", ()):
            taken |= shown.get("data", {}).pop(kind, {})
    return taken


def _inside(file: str, kind: str, content: bytes, words: str) -> Markup:
    link = Markup('<a class="ck-download" download="{}" href="data:text/{};charset=utf-8;base64,{}">{}</a>')
    return link.format(file, kind, b64encode(content).decode(), words)
