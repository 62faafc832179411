"""What a reader of a page gets from it, without a browser."""

import re
from html import unescape
from urllib.parse import unquote

NOW = "now=2026-02-01"
WIDE = ["digest", "flow", "evidence-coverage", "qa-cycles", "projection-drift"]


def html_of(page):
    return re.sub(r"(?s)<(script|style).*?</\1>", "", page.read_text("utf-8"))


def text_of(page):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html_of(page))).split())


def links_of(page):
    """The addresses on a page, but for downloads that it carries and evidence on the web."""
    addresses = map(unescape, re.findall(r'<a [^>]*href="([^"]*)"', html_of(page)))
    return [address for address in addresses if not address.startswith(("data:", "http"))]


def dead_links(folder):
    pages = {page.name: html_of(page) for page in folder.glob("*.html")}
    return [
        (name, link)
        for name in pages
        for link in links_of(folder / name)
        for file, _, anchor in [link.partition("#")]
        if not (folder / unquote(file or name)).is_file()
        or (anchor and f'id="{anchor}"' not in pages[unquote(file or name)])
    ]
