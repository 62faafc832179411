"""Turns an executed notebook into a page with nbconvert, and its tables and Markdown into downloads."""

import re
from base64 import b64encode
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from markupsafe import Markup, escape
from nbconvert import TemplateExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from contextkit.reporting.display import assets, blocks
from contextkit.reporting.display.blocks import ATTACHMENTS, MARKDOWN

_HEADING = re.compile(r'<h2(?: id="([^"]*)")?>([^\n]*?)</h2>')
_FEWEST_HEADINGS = 3
_CSV_PLACEHOLDER = re.compile(r'<span data-csv="([0-9a-f]+)"( data-cut)?></span>')
_LARGEST_EMBEDDED = 1_000_000
CHARTS, STYLE = "contextkit-charts.js", "contextkit-style.css"
SHARED: dict[str, Callable[[], str]] = {
    CHARTS: assets.chart_library,
    # A strict content policy, such as Jenkins', takes a style sheet from a file only. A page that
    # does not get the last rule knows that it has left its folder.
    STYLE: lambda: assets.style() + ":root { --ck-folder: 1; }\n",
}
"""The files that the pages of a folder share."""


class PageRenderer:
    """Makes a run's pages. They carry plotly.js, or with ``share`` load it from their folder."""

    def __init__(self, made_at: str, *, share: bool) -> None:
        self._made_at, self._share = made_at, share
        self._markdown = cache(_authored)  # The same cells come back for each scope.
        filters = {"authored": self._authored, "computed": _computed, "caption": _caption, "marks": _marks}
        template = Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8")
        self._exporter = TemplateExporter(raw_template=template, filters={"text": escape, **filters})

    def draft(self, notebook: nbformat.NotebookNode, **parts: str) -> str:
        """The page without style and scripts. ``parts`` are the template's ``resources``."""
        # The exporter's own call would first copy and validate the notebook, which takes longer than this.
        html = self._exporter.template.render(nb=notebook, resources={"made_at": self._made_at, **parts})
        # Where no style applies, these still set a table's cells apart.
        ruled = '<div class="ck-table"><table border="1" cellpadding="4" cellspacing="0"'
        return with_contents(html.replace('<div class="ck-table"><table', ruled))

    def finish(self, draft: str) -> tuple[str, list[str]]:
        """The whole page, and the shared files that it needs."""
        has_charts, has_search = '<figure class="ck-chart">' in draft, 'class="ck-find"' in draft
        shared = [STYLE] * ("<a data-page" in draft) + [CHARTS] * (has_charts and self._share)
        link = f'<link rel="stylesheet" href="{STYLE}">' if STYLE in shared else ""
        page = draft.replace("</head>", f"<style>{assets.style()}</style>{link}\n</head>", 1)
        own = "".join(map(assets.script, ["page", "tables", *["find"] * has_search]))
        scripts = f"<script>{own}</script>\n"
        if has_charts:
            library = f' src="{CHARTS}">' if self._share else f">{assets.chart_library()}"
            scripts += f"<script{library}</script>\n<script>{assets.script('charts')}</script>\n"
        return f"{page}\n{scripts}</body>\n</html>\n", shared

    def _authored(self, source: str, attachments: dict[str, Any] | None, folder: str) -> str:
        return _authored(source, folder, attachments) if attachments else self._markdown(source, folder)


def with_contents(html: str) -> str:
    """A page of several sections gets a list of them, ahead of the first."""
    if len(headings := list(_HEADING.finditer(html))) < _FEWEST_HEADINGS:
        return html
    entries, parts, end = [], [], headings[0].start()
    for number, heading in enumerate(headings, 1):
        anchor = heading[1] or f"section-{number}"
        entries.append(Markup(f'<a href="#{anchor}">{escape(Markup(heading[2]).striptags())}</a>'))
        parts += [html[end : heading.start()], f'<h2 id="{anchor}">{heading[2]}</h2>']
        end = heading.end()
    listed = blocks.SEPARATOR.join(entries)
    contents = f'<nav class="ck-contents" aria-label="Contents">On this page: {listed}</nav>\n'
    return "".join([html[: headings[0].start()], contents, *parts, html[end:]])


def _caption(figure: dict[str, Any]) -> str:
    """A chart's title as text of the page, where it wraps and needs no script."""
    title = figure.get("layout", {}).get("title")
    if not isinstance(title, dict) or not title.get("text"):
        return ""
    texts = (title["text"], title.get("subtitle", {}).get("text", ""))
    words = (Markup(text.replace("<br>", " ")).striptags() for text in texts)
    return Markup("<figcaption><b>{}</b> <small>{}</small></figcaption>").format(*words)


def _marks(figure: dict[str, Any], lists: dict[str, Any]) -> str:
    """The scopes that a chart leads to, by its own marks or by the tasks that they list."""
    traces = (t for t in figure.get("data", ()) if isinstance(t.get("meta"), dict) and t["meta"].get("links"))
    rows = (row for trace in traces for row in trace.get("customdata", ()))
    listed = (task for marks in lists.values() for mark in marks for task in mark["tasks"])
    return blocks.hidden_marks(str(row[0]) for row in (*rows, *listed) if isinstance(row, list) and row)


def _authored(source: str, folder: str, attachments: dict[str, Any] | None = None) -> str:
    """A Markdown cell. Its author wrote any HTML in it, and its pictures are found in ``folder``."""
    renderer = IPythonRenderer(
        escape=False, embed_images=True, exclude_anchor_links=True, path=folder, attachments=attachments
    )
    return MarkdownWithMath(renderer=renderer).render(source)


def _computed(source: str) -> str:
    """Markdown that a cell put out. It may quote a task's title, so HTML in it is shown as text."""
    renderer = IPythonRenderer(escape=True, allow_harmful_protocols=False, exclude_anchor_links=True)
    return MarkdownWithMath(renderer=renderer).render(source)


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
            for number, (key, text) in enumerate(pop_output_data(ATTACHMENTS, cell).items(), 1):
                file = f"{name}.{label}{f'-{number}' * (number > 1)}.csv"
                self._tables.setdefault(key, (file, text.encode(errors="replace")))
        self.markdown = Markup()
        if text := pop_output_data(MARKDOWN, *notebook.cells).get("text"):
            self.files[f"{name}.md"] = content = text.encode(errors="replace")
            self.markdown = _data_link(f"{name}.md", "markdown", content, "Download as Markdown")

    def offer_tables(self, html: str) -> str:
        """The page with a link under each table."""
        return _CSV_PLACEHOLDER.sub(self._link, html)

    def _link(self, place: re.Match[str]) -> str:
        if place[1] not in self._tables:
            return ""
        file, content = self._tables[place[1]]
        if not place[2] and len(content) <= _LARGEST_EMBEDDED:
            return _data_link(file, "csv", content, "Download CSV")
        self.files[file] = content
        return Markup('All rows are in <a data-page href="{}" download>{}</a>.').format(quote(file), file)


def pop_output_data(kind: str, *cells: Any) -> dict[str, Any]:
    """Remove what the cells' outputs carry under one media type, and return it merged."""
    taken: dict[str, Any] = {}
    for cell in cells:
        for shown in cell.get("outputs", ()):
            taken |= shown.get("data", {}).pop(kind, {})
    return taken


def _data_link(file: str, kind: str, content: bytes, words: str) -> Markup:
    link = Markup('<a class="ck-download" download="{}" href="data:text/{};charset=utf-8;base64,{}">{}</a>')
    return link.format(file, kind, b64encode(content).decode(), words)
