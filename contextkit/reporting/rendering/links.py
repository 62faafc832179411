"""The names of pages and the links between them: the navigation, and a link on each scope and task."""

import hashlib
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from html import unescape
from typing import Any
from urllib.parse import quote, unquote

from markupsafe import Markup
from pydantic import BaseModel, ValidationError

from contextkit.reporting.display import blocks

INDEX = "index"
_LONGEST_PART = 100
_MARK = re.compile(r'<span data-scope="([^"]*)"(?: data-task="([^"]*)")?>([^<]*)</span>')
_LINK = re.compile(r'<a data-page href="([^"#]*)[^"]*"')
_MOMENT = ("as_of", "ref", "now")


class PageAddress(BaseModel, frozen=True):
    """Which page this is. Its JSON file keeps this, so that later runs can list the page and link to it."""

    notebook: str
    label: str
    order: int
    scope: str | None = None
    """Set when the notebook runs once for each scope."""
    view: dict[str, str] = {}
    suffix: str = ""
    """Keeps apart two scopes whose ids differ only in case, as many file systems do not."""

    @classmethod
    def of(cls, about: Mapping[str, Any]) -> "PageAddress | None":
        """The address in the ``report`` entry of a page's JSON file, if it has one."""
        with suppress(ValidationError):
            return cls.model_validate(about.get("page"))
        return None

    @property
    def moment(self) -> tuple[str | None, ...]:
        """What puts the page in the past. All is None for a page of the present."""
        return tuple(map(self.view.get, _MOMENT))

    @property
    def name(self) -> str:
        """The stem of the page's files, such as ``flow--owner-OP-0001``."""
        scope = "" if self.scope is None else f"-{_safe_file_name(self.scope)}{self.suffix}"
        view = "--".join(f"{name.replace('_', '-')}-{value}" for name, value in self.view.items())
        view = view.replace(":", "").replace(",", "_")
        # A release is looked for by its versions, so its name keeps their dots.
        view = view and f"--{_safe_file_name(view, also='.' if 'base' in self.view else '')}"
        return self.notebook + scope + view


def _safe_file_name(text: str, also: str = "") -> str:
    """Text that any file system takes. Where that loses something, a digest keeps two texts apart."""
    safe = re.sub(rf"[^A-Za-z0-9{also}_+-]+", "-", text)[-_LONGEST_PART:]
    return text if safe == text else f"{safe}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}"


class Links:
    """Where pages lead. ``planned`` are this run's pages, and ``earlier`` those in the folder."""

    def __init__(self, planned: Collection[PageAddress], earlier: Collection[PageAddress]) -> None:
        self._planned, self._earlier = planned, earlier
        self._by_view: dict[tuple[tuple[str, str], ...], tuple[list[PageAddress], dict[str, str]]] = {}
        pages = {address.name for address in (*planned, *earlier) if address.notebook != INDEX}
        self._is_alone = len(pages) == 1

    def navigation(self, here: PageAddress) -> Markup:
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
        return Markup('<nav class="ck-pages" aria-label="Reports">{}</nav>').format(
            blocks.SEPARATOR.join(entries)
        )

    def resolve(self, html: str, here: PageAddress) -> str:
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

    def _seen_from(self, here: PageAddress) -> tuple[list[PageAddress], dict[str, str]]:
        """The project-wide pages, and each scope's file: those nearest to this page's view, at its moment."""
        key = tuple(here.view.items())
        if key not in self._by_view:
            fitting = [page for page in (*self._earlier, *self._planned) if _fits(page, here)]
            # Later entries win: the narrowest view that fits, and the notebook that comes first.
            fitting.sort(key=lambda page: (-page.order, len(page.view)))
            pages = [*self._planned, *fitting]
            # A notebook that runs for each scope has a page without one only while there is no scope.
            scoped = {page.notebook for page in pages if page.scope is not None}
            wide = {page.notebook: page for page in pages if page.notebook not in scoped}
            scopes = {
                page.scope: f"{quote(page.name)}.html"
                for page in pages
                if page.scope is not None and page.moment == here.moment
            }
            self._by_view[key] = sorted(wide.values(), key=lambda page: (page.order, page.notebook)), scopes
        return self._by_view[key]


def without_dead_links(html: str, files: Collection[str]) -> str:
    """The page without its links to any file that is not among ``files``."""
    return _LINK.sub(lambda link: link[0] if unquote(link[1]) in files else "<a data-page", html)


def _fits(page: PageAddress, here: PageAddress) -> bool:
    return page.moment == here.moment and page.view.items() <= here.view.items()
