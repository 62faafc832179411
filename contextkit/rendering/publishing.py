"""From executed notebooks to the files of their reports, and the index."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zlib import crc32

import nbformat

from contextkit.display.blocks import FIGURES, Section
from contextkit.display.notices import notice
from contextkit.models.findings import Finding
from contextkit.rendering import folder, index
from contextkit.rendering.downloads import Downloads, take
from contextkit.rendering.jobs import INDEX, Address, Job
from contextkit.rendering.links import Links, without_dead_links
from contextkit.rendering.overview import Overview
from contextkit.rendering.pages import SHARED, Pages
from contextkit.rendering.saving import as_cell, saved_form, way_to

_MOST_UNREADABLE = 100


def index_address(view: Mapping[str, str]) -> Address:
    """Where the overview of a view goes."""
    return Address(notebook=INDEX, label="Overview", order=-1, view=dict(view))


@dataclass(frozen=True)
class Basis:
    """What all pages of a run rest on."""

    root: Path
    now: str
    made_at: str
    errors: Sequence[Finding]
    unreadable: Sequence[str]


class Publisher:
    """Writes the pages of one run, then their index. ``view`` is that of its overview, if it makes one."""

    def __init__(
        self, out: folder.Folder, jobs: Sequence[Job], basis: Basis, view: Mapping[str, str] | None
    ) -> None:
        self._out, self._basis, self._view = out, basis, view
        self._pages = Pages(basis.made_at, share=len(jobs) > 1)
        self._notice = notice(basis.unreadable, basis.errors)
        self._elsewhere = notice(basis.unreadable, basis.errors, elsewhere=True)
        self._root = way_to(basis.root, out.path)
        self._signature = f"<!--project {crc32(os.fsencode(str(self._root))):08x}-->\n"
        self._planned = {job.name for job in jobs}
        # Pages of another project may share the folder. They are listed, and never linked to.
        earlier = (index.address_of(f) for f in out.saved.values() if f["report"].get("root") == self._root)
        indexes = [index_address({}), index_address(view or {})]
        self._links = Links([*indexes, *(job.address for job in jobs)], list(filter(None, earlier)))
        self.made: dict[str, dict[str, Any]] = {}

    def publish(self, job: Job, notebook: Any) -> None:
        """Write a report's notebook, figures, other files and page."""
        figures, downloads = take(FIGURES, *notebook.cells), Downloads(job.name, notebook)
        given = ", ".join(f"{k} {v}" for k, v in job.parameters.items() if k not in ("root", "now"))
        about: dict[str, Any] = {
            "kind": job.name,
            "title": job.name,
            "tone": None,
            "headline": "",
            "view": given,
        }
        about |= figures.pop("report", {}) | folder.GENERATOR
        # A closeout reads one scope, and a user's notebook may not look: both still say what is wrong.
        is_whole = job.address.scope is not None and figures.get("unreadable") == []
        unsaid = None if about.get("errors") else self._elsewhere if is_whole else self._notice
        notebook.cells.insert(0, as_cell(Section(unsaid), "contextkit-report"))
        if unsaid:
            figures["unreadable"] = self._basis.unreadable[:_MOST_UNREADABLE]
        title = ": ".join(dict.fromkeys(map(str, [about["kind"], about["title"]])))
        page = self._page(notebook, job.address, title, downloads, job.source.path.parent)
        about |= {
            "errors": about.get("errors") or len(self._basis.errors),
            "made_at": self._basis.made_at,
            "root": self._root,
            "page": job.address.model_dump(),
            "attachments": list(downloads.files),
            "digests": folder.digests(downloads.files),
        }
        figures = {"report": about, **figures}
        texts = {
            f"{job.name}.json": json.dumps(figures, indent=2, ensure_ascii=False) + "\n",
            f"{job.name}.ipynb": saved_form(notebook, job, self._root, self._out.path, self._basis.now),
            f"{job.name}.html": page,
        }
        files = {name: text.encode(errors="replace") for name, text in texts.items()}
        self._out.replace_report(job.name, figures, files | downloads.files)
        self.made[job.name] = about

    def publish_index(self, found: Overview | None, failed: Mapping[str, str]) -> None:
        """Write the overview that this run made, and the list of all pages in ``index.html``."""
        top = found and index.checked(found, self._basis.made_at, self._notice, failed)
        if top and self._view:
            own = {name: self._out.saved[name] for name in self.made}
            self._index(index_address(self._view), top | index.listings(own, self.made, ()))
        if not top or self._view:
            earlier = self._out.page(f"{INDEX}.html")
            top = index.unchecked(earlier if self._signature in earlier else "", self._notice, failed)
        views = [
            name[:-5]
            for name in self._out.names()
            if name.startswith(f"{INDEX}--") and name.endswith(".html")
        ]
        self._index(index_address({}), top | index.listings(self._out.saved, self.made, views))

    def drop_dead_links(self) -> None:
        """After a failure or an interruption, take the links to pages that are not there off all others."""
        if self._planned <= self.made.keys():
            return
        names = self._out.names()
        for name in (name for name in names if name.endswith(".html")):
            page = self._out.page(name)
            if (mended := without_dead_links(page, names)) != page:
                self._out.put({name: mended.encode()})

    def _index(self, address: Address, parts: index.Parts) -> None:
        cells = [as_cell(Section(*blocks), name) for name, blocks in parts.items()]
        notebook = nbformat.from_dict({"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells})
        downloads = Downloads(address.name, notebook)
        page = self._page(notebook, address, index.TITLE, downloads, self._out.path) + self._signature
        self._out.replace_index(address.name, page, downloads.files)

    def _page(self, notebook: Any, address: Address, title: str, downloads: Downloads, pictures: Path) -> str:
        navigation = self._links.navigation(address)
        draft = self._pages.draft(
            notebook, title=title, folder=str(pictures), navigation=navigation, downloads=downloads.markdown
        )
        page, shared = self._pages.finish(self._links.resolve(downloads.offer_tables(draft), address))
        for name in shared:
            self._out.share(name, SHARED[name])
        return page
