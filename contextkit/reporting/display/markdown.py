"""Markdown that users wrote, as HTML that runs nothing and fetches nothing."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from markupsafe import Markup

from contextkit.reporting.display import blocks

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_WEB = re.compile(r"https?://[^\s<>]+", re.IGNORECASE)
_LONGEST_ADDRESS = 2000


def to_html(source: str) -> Markup:
    """HTML in the source stays text. Only ``http(s)`` addresses are links; a picture is its description."""
    parser = _parser()
    tokens = parser.parse(source)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):  # Below the page's own headings.
            token.tag = "h5" if token.tag == "h1" else "h6"
        _disarm(token.children or ())
    return Markup(parser.renderer.render(tokens, parser.options, {}))


def linked(words: str) -> Markup:
    """Text that starts with an ``http(s)`` address, with the address as a link. Other text stays text."""
    address = match[0].rstrip(".,;:") if (match := _WEB.match(words)) else ""
    if not 0 < len(address) <= _LONGEST_ADDRESS:
        return blocks.text(words)
    link = Markup('<a href="{0}" rel="noreferrer noopener">{0}</a>').format(address)
    return link + blocks.text(words.removeprefix(address))


def _disarm(tokens: Sequence["Token"]) -> None:
    tag = "a"
    for token in tokens:
        if token.type == "image":
            token.type, token.content = "text", f"[picture: {token.content or token.attrs['src']}]"
        elif token.type == "link_open":
            address = str(token.attrs["href"])
            token.attrs = {"href": address, "rel": "noreferrer noopener"}
            if not _WEB.fullmatch(address):
                token.tag, token.attrs = "span", {"title": address}
            tag = token.tag
        elif token.type == "link_close":
            token.tag = tag


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # One long link definition, used many times, would make a page grow with the square of the file.
    return MarkdownIt("js-default", {"maxNesting": 20}).disable("reference")
