"""Joins pages into a whole: the navigation, a page's contents, and a link on each scope and task."""

import re
from collections.abc import Collection, Iterable, Mapping
from html import unescape
from urllib.parse import quote, unquote

from markupsafe import Markup, escape

from contextkit.reporting.display import blocks
from contextkit.reporting.rendering.jobs import INDEX, Address

_MARK = re.compile(r'<span data-scope="([^"]*)"(?: data-task="([^"]*)")?>([^<]*)</span>')
_LINK = re.compile(r'<a data-page href="([^"#]*)[^"]*"')
_HEADING = re.compile(r'<h2(?: id="([^"]*)")?>([^\n]*?)</h2>')
_SEPARATOR = Markup('<span class="ck-plain"> · </span>')
_MOMENT = ("as_of", "ref", "now")
_FEWEST_HEADINGS = 3


class Links:
    """Where pages lead. ``planned`` are this run's pages, and ``earlier`` those that the folder holds."""

    def __init__(self, planned: Collection[Address], earlier: Collection[Address]) -> None:
        self._planned, self._earlier = planned, earlier
        self._by_view: dict[tuple[tuple[str, str], ...], tuple[list[Address], dict[str, str]]] = {}
        pages = {address.name for address in (*planned, *earlier) if address.notebook != INDEX}
        self._is_alone = len(pages) == 1

    def navigation(self, here: Address) -> Markup:
        """The overview and each project-wide page. The only page of a folder has none, and no link out."""
        if self._is_alone and here.notebook != INDEX:
            return Markup()
        entry = Markup('<a data-page href="{}.html"{}>{}</a>')
        current = Markup(' aria-current="page"')
        pages = self._seen_from(here)[0]
        labels = [page.label for page in pages]
        entries = []
        for page in pages:
            words = page.label if labels.count(page.label) == 1 else page.notebook
            entries.append(entry.format(quote(page.name), current * (page == here), words))
        return Markup('<nav class="ck-pages" aria-label="Reports">{}</nav>').format(_SEPARATOR.join(entries))

    def resolve(self, html: str, here: Address) -> str:
        """The page with a link on each scope and task that has a page to go to."""
        pages, own = self._seen_from(here)[1], here.scope or here.view.get("scope")
        stories = set(re.findall(r' id="(task-[^"]*)"', html))

        def link(mark: re.Match[str]) -> str:
            scope, story = unescape(mark[1]), mark[2] is not None and blocks.anchor(unescape(mark[2]))
            if scope == own and (story in stories or (here.scope and not story)):
                target = f'href="#{story or "top"}"'
            elif scope in pages and not (scope == here.scope and stories):
                target = f'data-page href="{pages[scope]}{f"#{story}" if story else ""}"'
            else:
                return mark[0]
            # A mark without words is there for a script, which looks it up by its scope.
            return f"<a {target}>{mark[3]}</a>" if mark[3] else f'<a {target} data-scope="{mark[1]}"></a>'

        return _MARK.sub(link, html)

    def _seen_from(self, here: Address) -> tuple[list[Address], dict[str, str]]:
        """The project-wide pages, and each scope's file: those nearest to this page's view, at its moment."""
        key = tuple(here.view.items())
        if key not in self._by_view:
            fitting = [page for page in (*self._earlier, *self._planned) if _fits(page, here.view)]
            # Later entries win: the narrowest view that fits, and the notebook that comes first.
            fitting.sort(key=lambda page: (-page.order, len(page.view)))
            pages = [*self._planned, *fitting]
            # A notebook that runs for each scope has a page without one only while there is no scope.
            scoped = {page.notebook for page in pages if page.scope is not None}
            wide = {page.notebook: page for page in pages if page.notebook not in scoped}
            scopes = {page.scope: f"{quote(page.name)}.html" for page in pages if page.scope is not None}
            self._by_view[key] = sorted(wide.values(), key=lambda page: (page.order, page.notebook)), scopes
        return self._by_view[key]


def hidden_marks(scopes: Iterable[str]) -> Markup:
    """Marks that nobody sees, from which a chart or a search learns each scope's address."""
    marks = (Markup('<span data-scope="{}"></span>').format(scope) for scope in dict.fromkeys(scopes))
    return Markup("<span hidden>{}</span>").format(Markup().join(marks))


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
    contents = (
        f'<nav class="ck-contents" aria-label="Contents">On this page: {_SEPARATOR.join(entries)}</nav>\n'
    )
    return "".join([html[: headings[0].start()], contents, *parts, html[end:]])


def without_dead_links(html: str, files: Collection[str]) -> str:
    """The page without its links to any file that is not among ``files``."""
    return _LINK.sub(lambda link: link[0] if unquote(link[1]) in files else "<a data-page", html)


def _fits(page: Address, view: Mapping[str, str]) -> bool:
    is_same_moment = all(page.view.get(name) == view.get(name) for name in _MOMENT)
    return is_same_moment and page.view.items() <= view.items()
