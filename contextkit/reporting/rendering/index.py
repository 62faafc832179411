"""``index.html``: what needs the lead first, then every page in the folder."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import groupby
from typing import Any
from urllib.parse import quote

import pandas as pd
from markupsafe import Markup

from contextkit.reporting.conclusions.overview import Overview
from contextkit.reporting.display import blocks, frames
from contextkit.reporting.display.blocks import Block, Cell
from contextkit.reporting.rendering.links import PageAddress
from contextkit.support.text import UNKNOWN, plural, truncate

FiguresByPage = Mapping[str, Mapping[str, Any]]
Parts = dict[str, list[Block | None]]
TITLE = "Project reports"
_MOST_FAILURES = 5
# What a later run keeps of the index, if it does not look at the whole project itself.
_START, _END = "<!--overview {}-->", "<!--end of overview-->"
_KEPT = re.compile(r"<!--overview (.*?)-->.*<!--end of overview-->", re.DOTALL)


def with_overview(found: Overview, made_at: str, notice: Block | None, failed: Mapping[str, str]) -> Parts:
    """The top of the index after a look at the project. Only this can give an all-clear."""
    banner = found.banner if found.has_needs or not (notice or failed) else None
    top = [_title(f"{found.basis} · checked {made_at}"), notice, _failures(failed), banner]
    return {"top": top, "start": [_raw(_START.format(made_at))], **found.parts, "end": [_raw(_END)]}


def without_overview(earlier_index: str, notice: Block | None, failed: Mapping[str, str]) -> Parts:
    """The top of the index after a run that saw only a part. The last overview stays, with its time."""
    kept = _KEPT.search(earlier_index)
    points = [f"The overview below is that of {kept[1]}"] if kept else []
    points.append(blocks.with_code("`contextkit report` shows what needs you now"))
    banner = blocks.banner("none", "The latest run did not check the whole project as it is now.", points)
    return {"top": [_title(""), notice, _failures(failed), banner], "kept": [kept and _raw(kept[0])]}


def listings(saved: FiguresByPage, made: Collection[str], overviews: Collection[str]) -> Parts:
    """A table of this run's pages, and one of the pages that earlier runs left."""
    parts: Parts = {}
    if overviews:
        links = [_link(name, name) for name in sorted(overviews)]
        parts["views"] = [blocks.heading("Overviews of a part, or of the past", 2), blocks.bullets(links)]
    for is_new, title in ((True, "Reports"), (False, "From earlier runs")):
        if reports := {name: figures for name, figures in saved.items() if (name in made) == is_new}:
            parts["reports" if is_new else "earlier"] = [blocks.heading(title, 2), *_tables(reports, is_new)]
    return parts


def _tables(reports: FiguresByPage, is_new: bool) -> Iterator[Block]:
    """One table of single pages, and one for each notebook that gives a row for each scope."""
    addresses = {name: PageAddress.of(figures["report"]) for name, figures in reports.items()}

    def group(name: str) -> tuple[int, str, str]:
        page = addresses[name]
        has_row = page and page.scope and reports[name]["report"].get("row")
        return (page.order, page.notebook, page.label) if page and has_row else (-1, "", "")

    def place(name: str) -> tuple[Any, ...]:
        page = addresses[name]
        return group(name), reports[name]["report"].get("rank", 0), page.order if page else 0, len(name), name

    for (_, notebook, label), names in groupby(sorted(reports, key=place), key=group):
        rows = {name: _row(reports[name], bool(notebook), is_new) for name in names}
        frame = pd.DataFrame(list(rows.values()))
        frame = frame.drop(columns=[] if frame["view"].any() else "view")
        frame.insert(0, "page", [_label(name, addresses[name], bool(notebook)) for name in rows])
        links = [Cell(_link(*pair), style="tight") for pair in zip(rows, frame["page"], strict=True)]
        if notebook:
            yield blocks.heading(label)
        # Every page is listed, since a page that the index leaves out cannot be reached.
        yield frames.table(frame, page=20, most=len(frame), cells={"page": links})


def _row(figures: Mapping[str, Any], has_row: bool, is_new: bool) -> dict[str, Any]:
    about = figures["report"]
    headline = "Incomplete. " * bool(figures.get("unreadable")) + about.get("headline", "")
    row = dict(about["row"]) if has_row else {"conclusion": headline}
    return row | {"view": about.get("view", "")} | ({} if is_new else {"made": about.get("made_at", UNKNOWN)})


def _label(name: str, page: PageAddress | None, has_row: bool) -> str:
    if page is None:
        return name
    return page.scope or "" if has_row else " ".join(filter(None, [page.label, page.scope]))


def _link(name: str, words: str) -> Markup:
    return Markup('<a data-page href="{}.html">{}</a>').format(quote(name), truncate(words, 80))


def _title(basis: str) -> Block:
    return blocks.title(TITLE, "What needs you", basis)


def _failures(failed: Mapping[str, str]) -> Block | None:
    causes = [f"{name}: {cause}" for name, cause in sorted(failed.items())][:_MOST_FAILURES]
    return blocks.banner("bad", f"{plural(len(failed), 'report')} failed to run.", causes) if failed else None


def _raw(html: str) -> Block:
    return Block(Markup(html), "")
