"""The parts that a page is made of. Whatever goes in as ``str`` comes out as text, never as markup."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal
from urllib.parse import quote

from markupsafe import Markup, escape

from contextkit.support.quoting import markdown_list
from contextkit.support.text import and_more, truncate

Tone = Literal["good", "warn", "bad", "none"]
Bundle = dict[str, Any]
"""One output of a cell: its forms, by media type."""

PLOTLY = "application/vnd.plotly.v1+json"
FIGURES = "application/vnd.contextkit.figures+json"
ATTACHMENTS = "application/vnd.contextkit.attachments+json"
MARKDOWN = "application/vnd.contextkit.markdown+json"
TASK_LISTS = "application/vnd.contextkit.task-lists+json"
PAGE_VARIABLE = "CONTEXTKIT_PAGE"
"""The variable through which ``contextkit report`` tells a kernel that it is making a page."""
BUNDLED = "bundled"
"""Its value while the notebook is one of our own."""

LONG_TABLE = 20
WEB_ADDRESS = re.compile(r"https?://[^\s<>]+", re.IGNORECASE)
_LONGEST_TEXT, _MOST_MARKS = 2000, 8
# The style sheet hides this punctuation, which keeps words apart where there is no style sheet.
_COLON, _COMMA, _OPENING, _CLOSING = (f'<span class="ck-plain">{s}</span>' for s in (": ", ",", " (", ")"))
SEPARATOR = Markup('<span class="ck-plain"> · </span>')
_SIGNS = {"good": "✓", "warn": "!", "bad": "✕", "none": "–"}


@dataclass(frozen=True)
class Block:
    """A piece of a page as HTML, and as the plain text that nbval shows when it differs."""

    html: Markup
    text: str
    data: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """What travels with it to the files beside the page, by media type."""


@dataclass(frozen=True)
class Cell:
    """A table cell. ``order`` is what it sorts by, if not by its text."""

    content: str
    order: float | None = None
    style: Literal["", "number", "tight", "wordy"] = ""


@dataclass(frozen=True)
class ActionItem:
    """A thing to act on, with the command for the advice and those that reject its task or waive it."""

    words: str
    command: str | None = None
    reject: str | None = None
    waive: str | None = None

    @property
    def buttons(self) -> Markup:
        """A button for each command."""
        lines = {"command": self.command, "reject": self.reject, "waive": self.waive}
        return Markup().join(command(line, name) for name, line in lines.items() if line)


class Section:
    """Blocks that show one after another as a cell's result. Text is a paragraph, and None is left out."""

    def __init__(self, *parts: Block | str | None) -> None:
        self.parts = [paragraph(part) if isinstance(part, str) else part for part in parts if part]

    def bundles(self, *, for_page: bool = False) -> list[Bundle]:
        """The cell's outputs: one, or none if there is no block. Only those for a page carry the data."""
        html = "\n".join(block.html for block in self.parts)
        # The two classes keep JupyterLab from reading dollar signs in a title as mathematics.
        bundle: Bundle = {"text/html": f'<div class="ck tex2jax_ignore mathjax_ignore">{html}</div>'}
        bundle["text/plain"] = repr(self)
        for block in self.parts if for_page or PAGE_VARIABLE in os.environ else ():
            for kind, values in block.data.items():
                bundle.setdefault(kind, {}).update(values)
        return [bundle] if self.parts else []

    def _ipython_display_(self) -> None:
        from IPython.display import publish_display_data

        for bundle in self.bundles():
            publish_display_data(bundle)

    def __repr__(self) -> str:
        return "\n".join(block.text for block in self.parts)


def text(value: str) -> Markup:
    """Users' text, escaped and of a length that a page can hold."""
    return value if isinstance(value, Markup) else escape(truncate(value, _LONGEST_TEXT))


def chip(name: str) -> Markup:
    """A status, grade or state, with its fixed colour beside the word."""
    return Markup('<span class="ck-chip" data-name="{0}">{0}</span>').format(name)


def chips(*names: str | None) -> Markup:
    """Chips that follow other words. Without a style sheet, they stand in brackets."""
    return Markup(f" {_OPENING}{f'{_COMMA} '.join(chip(name) for name in names if name)}{_CLOSING}")


def mark(scope: str, task: str | None = None, words: str | None = None) -> Markup:
    """A scope or task, which a page turns into a link if the closeout is there to link to."""
    of_task = "" if task is None else f' data-task="{escape(task)}"'
    return Markup(f'<span data-scope="{escape(scope)}"{of_task}>{text(words or task or scope)}</span>')


def marks(keys: Sequence[tuple[str, str]], *, with_scope: bool = False) -> Markup:
    """The first few of some tasks, each given as its scope and id, and how many follow."""
    named = Markup(", ").join(mark(*key, " ".join(key) if with_scope else None) for key in keys[:_MOST_MARKS])
    return Markup(" ").join([named, *and_more(keys, _MOST_MARKS)])


def hidden_marks(scopes: Iterable[str]) -> Markup:
    """Marks that nobody sees, from which a chart or a search learns each scope's address."""
    marks = (Markup('<span data-scope="{}"></span>').format(scope) for scope in dict.fromkeys(scopes))
    return Markup("<span hidden>{}</span>").format(Markup().join(marks))


def anchor(task_id: str) -> str:
    """The id of a task's story in its scope's closeout."""
    return "task-" + quote(task_id, safe="", errors="replace")


def code(command: str) -> Markup:
    """A command to copy. The style sheet keeps a short word with a hyphen on one line."""
    words = (
        f"<span>{escape(w)}</span>" if "-" in w and len(w) < 25 else escape(w) for w in command.split(" ")
    )
    return Markup(f"<code>{' '.join(words)}</code>")


def linkify(words: str) -> Markup:
    """Text that starts with an ``http(s)`` address, with the address as a link. Other text stays text."""
    address = match[0].rstrip(".,;:") if (match := WEB_ADDRESS.match(words)) else ""
    if not 0 < len(address) <= _LONGEST_TEXT:
        return text(words)
    link = Markup('<a href="{0}" rel="noreferrer noopener">{0}</a>').format(address)
    return link + text(words.removeprefix(address))


def command(line: str, name: str = "command") -> Markup:
    """A command behind a button that copies it. Where scripts do not run, the command itself shows."""
    return Markup('<span class="ck-command" data-copies="{}">{}</span>').format(name, code(line))


def with_code(words: str) -> Markup:
    """A sentence, with what stands between a pair of backticks shown as a command."""
    parts = re.split(r"`([^`]+)`", words)
    return Markup().join(code(part) if n % 2 else part for n, part in enumerate(parts))


def plain(value: str) -> str:
    """Text without the markup that the functions here gave it."""
    return value.striptags() if isinstance(value, Markup) else value


def entries(items: Iterable[str], tag: str = "li") -> Markup:
    """Each text in an element of its own."""
    return Markup("".join(f"<{tag}>{text(item)}</{tag}>" for item in items))


def lines(items: Iterable[str]) -> Markup:
    """Several texts in one cell."""
    return entries(items, "div")


def title(kind: str, name: str, basis: str) -> Block:
    """The top of a page: what kind it is, what it is about, and what was measured."""
    html = Markup('<header><p class="ck-kind">{}</p><h1>{}</h1><p class="ck-note">{}</p></header>')
    return Block(html.format(kind, text(name), text(basis)), f"{kind}: {name}\n{basis}")


def heading(words: str, level: int = 3) -> Block:
    """A heading inside a section."""
    return Block(Markup("<h{0}>{1}</h{0}>").format(level, text(words)), plain(words))


def paragraph(words: str) -> Block:
    """A sentence or two."""
    return Block(Markup("<p>{}</p>").format(text(words)), plain(words))


def note(words: str) -> Block:
    """Small print."""
    return Block(Markup('<p class="ck-note">{}</p>').format(text(words)), plain(words))


def bullets(items: Sequence[str]) -> Block:
    """A list."""
    return Block(_list(items), markdown_list(map(plain, items)))


def action_list(advice: str, items: Sequence[ActionItem]) -> Block:
    """Things that share a piece of advice, each with its own commands, if any."""
    rows = [Markup("<div>{}</div>").format(text(item.words)) + item.buttons for item in items]
    lead = (
        Markup('<p class="ck-advice">{}.</p>').format(text(advice.removesuffix("."))) if advice else Markup()
    )
    lines = [
        " ".join(filter(None, [plain(each.words), each.command and f"`{each.command}`"])) for each in items
    ]
    html = lead + Markup('<ul class="ck-steps">{}</ul>').format(entries(rows))
    return Block(html, "\n".join(filter(None, [advice, markdown_list(lines)])))


def banner(tone: Tone, lead: str, details: Sequence[str] = ()) -> Block:
    """A conclusion or a warning. Its tone shows in a sign as well as a colour."""
    said = f"<i>{_SIGNS[tone]}</i> <strong>{text(lead)}</strong>{_list(details)}"
    html = Markup(f'<blockquote class="ck-banner ck-{tone}"><div>{said}</div></blockquote>')
    return Block(html, "\n- ".join(map(plain, [lead, *details])))


def tiles(*items: tuple[str, str, str]) -> Block:
    """Headline figures, each as its label, its value and what it rests on."""
    tile = Markup(f"<div><span>{{}}{_COLON}</span><b>{{}}</b><small>{_OPENING}{{}}{_CLOSING}</small></div>")
    html = Markup('<div class="ck-tiles">{}</div>').format(Markup().join(tile.format(*i) for i in items))
    return Block(html, "\n".join("{}: {} ({})".format(*item) for item in items))


def facts(*items: tuple[str, str]) -> Block:
    """Labelled values."""
    rows = "".join(f"<dt>{escape(label)}</dt><dd>{text(value)}</dd>" for label, value in items)
    return Block(Markup(f"<dl>{rows}</dl>"), "\n".join(f"{label}: {plain(value)}" for label, value in items))


def folded(summary: str, block: Block) -> Block:
    """A block that opens with a click on its summary."""
    html = Markup('<details class="ck-folded"><summary>{}</summary>{}</details>')
    return replace(block, html=html.format(text(summary), block.html))


def diff(content: str) -> Block:
    """A unified diff, with added and removed lines marked."""
    tags = {"+": "ins", "-": "del"}
    marked = (
        Markup("<{0}>{1}\n</{0}>").format(tags.get(x[:1], "span"), x)
        for x in content.rstrip("\n").split("\n")
    )
    return Block(Markup('<pre class="ck-diff">{}</pre>').format(Markup().join(marked)), content)


def table(headers: Sequence[str], rows: Sequence[Sequence[Cell]], page: int = 15) -> Markup:
    """A table. Where scripts run it sorts, and a long one has a search and shows ``page`` rows at a time."""
    numeric = [cell.style == "number" for cell in rows[0]] if rows else [False] * len(headers)
    head = "".join(
        f"<th{' class=ck-number' * is_number}>{text(header)}</th>"
        for header, is_number in zip(headers, numeric, strict=True)
    )
    body = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    kind = f" class=ck-long data-page-length={page}" * (len(rows) > LONG_TABLE)
    content = f"<thead><tr>{head}</tr></thead><tbody>\n{body}</tbody>"
    return Markup(f'<div class="ck-table"><table{kind}>{content}</table></div>')


def _cell(cell: Cell) -> str:
    style = f" class=ck-{cell.style}" if cell.style else ""
    order = "" if cell.order is None else f" data-order={cell.order:.15g}"
    return f"<td{style}{order}>{text(cell.content)}</td>"


def _list(items: Sequence[str]) -> Markup:
    return Markup("<ul>{}</ul>").format(entries(items)) if items else Markup()
